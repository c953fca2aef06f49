"""What a proof should not stand on: columns such as indices and IDs, and rows with a gap."""

import re
from collections.abc import Callable
from itertools import filterfalse

import numpy as np

from certsep.exact.matrix import Indices
from certsep.runtime.text import listing, named, option, quoted
from certsep.tables.guessing.variables import Variable
from certsep.tables.reading import Reading
from certsep.tables.spelling import is_number_with_unit, likeness
from certsep.tables.table import Table, plain_name

_INDEX = re.compile(r"|unnamed:\d+(\.\d+)?|index|row\.?names?|indexlevel\d+|level0|\.\.\.1")
_ID = re.compile(r"(?i:(.*[\W_])?(id|identifier|index|no|nr|key)\.?)|.*[a-z]I[dD]|#")
_ENOUGH_ROWS = 20  # to tell an ID by its values alone
_MOST_CLASSES = 20  # of which the loss of one is worth a warning


def suspects(table: Table) -> list[int]:
    """List the columns whose name or place suits an index or ID, which can separate any labels."""
    names = enumerate(table.names if isinstance(table.names, list) else ())
    return [0, *(j for j, x in names if _ID.fullmatch(x) or _INDEX.fullmatch(plain_name(x)))]


def features_among(variables: list[Variable], wanted: set[int], reading: Reading) -> list[Variable]:
    """Drop the columns of each kind that is no feature, unless the user named them."""
    drops_gaps = reading.options.on_missing == "drop-columns"
    kinds: dict[str, Callable[[Variable], object]] = {
        "meta": lambda variable: variable.declared.role,
        "empty": lambda variable: not len(variable.present),
        "index": _is_index,
        "row-name": _is_row_names,
        "incomplete": lambda variable: drops_gaps and variable.missing.any(),
    }
    for kind, test in kinds.items():
        free = (each for each in variables if each.column not in wanted or kind == "incomplete")
        if found := sorted(filter(test, free), key=lambda variable: variable.column):
            titles = named(f"{kind} column", [quoted(variable.name) for variable in found])
            numbers = [each.table.reference(each.column, by_name=False) for each in found]
            if kind not in ("meta", "incomplete"):
                doubt, keep = f"it seems to have the {titles}", option("columns")
                reading.refuse_if_strict(doubt, f"say {keep}, or ", drop=",".join(numbers))
            reading.notices.append(f"dropped the {titles}")
            reading.guessed.setdefault("drop", []).extend(numbers)
            variables = list(filterfalse(set(found).__contains__, variables))
    return variables


def _is_index(variable: Variable) -> bool:
    """Whether a column numbers the rows, under a name that a data frame gives to its index."""
    name = variable.table.names[variable.column]
    is_named = _INDEX.fullmatch(plain_name(name)) and (name or variable.column == 0)
    whole = variable.whole_numbers(variable.present) if is_named else None
    return len(set(whole or ())) == variable.table.n_rows


def _is_row_names(variable: Variable) -> bool:
    """Whether a column is text that never repeats."""
    words, kind = variable.words, variable.declared.kind
    is_text = kind in (None, "numerals") and not any(map(is_number_with_unit, words))
    return (is_text or kind == "text") and len(words) == len(variable.present) > 1


def warn_of_id(variable: Variable, reading: Reading) -> None:
    """Warn of a column without a name, or of nearly distinct whole numbers where an ID would be."""
    table, name = variable.table, variable.table.names[variable.column]
    is_named = isinstance(name, str) and _ID.fullmatch(name) is not None
    is_first = variable.column == 0 and table.labels is None and table.n_rows >= _ENOUGH_ROWS
    whole = variable.whole_numbers(variable.present) if is_named or is_first else None
    if name == "":
        remedy = f"if it is an index, {option('drop', variable.reference)} leaves it out"
        reading.warn(f"{variable.title} has no name", remedy)
    elif whole and 10 * len(set(whole)) >= 9 * table.n_rows:
        is_counter = whole[0] in (0, 1) and whole == list(range(whole[0], whole[0] + len(whole)))
        if is_named or is_counter or (not isinstance(name, str) and min(whole) >= 1000):
            drop = variable.reference
            remedy = f"{option('drop', drop)} leaves it out, and {option('columns')} keeps it"
            reading.warn(f"{variable.title} looks like an ID but is a feature", remedy, drop=drop)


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
    share = f"{len(short):,} of {table.n_rows:,} rows"
    reading.notices.append(f"left out {share} for {cells} ({lines})")
    if label and len(classes := label.levels(label.present)[1]) <= _MOST_CLASSES:
        left = set(map(likeness, label.levels(rows)[1]))
        for lost in (each for each in classes if likeness(each) not in left):
            loss = f"{cells} removed the class {quoted(lost)}"
            reading.warnings.append(f"{loss}; see {option('on_missing')}")
    return rows
