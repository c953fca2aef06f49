"""Leaving out the rows that have a missing cell, and saying what goes with them."""

import numpy as np

from certsep.exact.matrix import Indices
from certsep.runtime.text import listing, named, option, quoted
from certsep.tables.guessing.variables import Variable
from certsep.tables.reading import Reading
from certsep.tables.spelling import likeness
from certsep.tables.table import Table

_MOST_CLASSES = 20  # of which the loss of one is worth a warning


def complete_rows(
    table: Table, label: Variable | None, others: list[Variable], reading: Reading
) -> Indices:
    """Return the rows that have a cell in each of these columns."""
    gappy = [each for each in (label, *others) if each and each.missing.any()]
    if not gappy:
        return np.arange(table.n_rows)
    is_short = np.logical_or.reduce([variable.missing for variable in gappy])
    short, rows = np.flatnonzero(is_short).tolist(), np.flatnonzero(~is_short)
    first = next(variable for variable in gappy if variable.missing[short[0]])
    gap = f"{table.unit} {table.line(short[0])}, {first.title} is missing"
    if reading.options.on_missing == "error":
        reading.refuse(reading.error(f"{gap}, and {option('on_missing', 'error')} allows no gap"))
    elif reading.options.on_missing is None:
        reading.refuse_if_strict(gap, "fill it in, or say ", on_missing="drop-rows")
    if 2 * len(short) > table.n_rows:
        worst = [each for each in gappy if 2 * len(each.present) < table.n_rows]
        worst = worst or [min(gappy, key=lambda each: len(each.present))]
        lacks = listing([f"{v.title} lacks {table.n_rows - len(v.present):,}" for v in worst])
        cause = f"{lacks} (see {option('drop')}, {option('missing')}, {option('on_missing')})"
        reading.settings += [("drop", each.reference) for each in worst if each is not label]
        if not len(rows):
            raise reading.error(f"every row has a missing cell; {cause}")
        reading.warnings.append(f"most rows are left out for a missing cell; {cause}")
    cells = f"missing cells in {named('column', [quoted(each.name) for each in gappy])}"
    lines = named(table.unit, [table.line(row) for row in short])
    reading.notices.append(
        f"left out {len(short):,} of {table.n_rows:,} rows for {cells} ({lines})"
    )
    if label and len(classes := label.levels(label.present)[1]) <= _MOST_CLASSES:
        left = set(map(likeness, label.levels(rows)[1]))
        for lost in (each for each in classes if likeness(each) not in left):
            loss = f"{cells} removed the class {quoted(lost)}"
            reading.warnings.append(f"{loss}; see {option('on_missing')}")
    return rows
