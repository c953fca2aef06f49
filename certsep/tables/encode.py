"""Turning the chosen columns into points and labels, with categories one-hot encoded."""

from collections.abc import Sequence

import numpy as np

from certsep.errors import InputError
from certsep.exact.arguments import shown
from certsep.exact.assemble import divided, from_entries, side_by_side
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.sparse_matrix import is_better_sparse
from certsep.runtime import limits
from certsep.runtime.text import option
from certsep.tables.dataset import Dataset, Details, Extent, Origin, dataset_of
from certsep.tables.guessing.roles import Roles
from certsep.tables.lazy import Mapped

_Levels = dict[int, list[str]]  # by a feature's place among the features


def encode(files: Sequence[Roles]) -> list[Dataset]:
    """Encode one table, or two sets of points, which must get the same features."""
    for other in files[1:]:
        _require_same_columns(files[0], other)
    levels: _Levels = {}
    cells: list[_Levels] = []
    for roles in files:
        cells.append({})
        for k, column in enumerate(roles.features if roles.categorical else ()):
            if column in roles.categorical:
                cells[-1][k], own = roles.categorical[column].levels(roles.rows)
                levels[k] = list(dict.fromkeys([*levels.get(k, ()), *own]))
    return [_dataset(roles, own, levels) for roles, own in zip(files, cells, strict=True)]


def _require_same_columns(first: Roles, second: Roles) -> None:
    if len(second.table.names) == 1 < len(first.features) and len(first.rows) == len(second.rows):
        raise second.reading.error(f"its one column may be labels; give it as {option('labels')}")
    names, others = ([each.table.names[j] for j in each.features] for each in (first, second))
    are_named = isinstance(names[0], str) and isinstance(others[0], str)
    if are_named and names != others and set(names) == set(others):
        raise InputError("the two files name the same columns in different orders")
    kinds = [[k for k, j in enumerate(e.features) if j in e.categorical] for e in (first, second)]
    is_guessed = "drop" in first.reading.guessed | second.reading.guessed
    if kinds[0] != kinds[1] or (is_guessed and names != others):
        raise InputError(
            "the two files do not have their numbers and their text in the same columns; "
            f"settle it with {option('columns')} and {option('categorical')}"
        )


def _dataset(roles: Roles, cells: _Levels, levels: _Levels) -> Dataset:
    table, rows, label, reading = roles.table, roles.rows, roles.label, roles.reading
    origins = _origins(roles, levels)
    is_ordered = label is not None and label.declared.kind == "ordered"
    divisor = roles.options.divide
    points = divided(_points(roles, cells, levels), divisor)
    if divisor != 1:
        reading.notices.append(f"divided by {shown(divisor)}")
    left_out = np.setdiff1d(np.arange(table.n_rows), rows, assume_unique=True)
    counts = table.numbers(rows, roles.counts).dense() if roles.counts else None
    extent = Extent(len(roles.features), roles.n_columns, tuple(reading.set_aside.items()))
    return dataset_of(
        Details(
            points, table.unit, reading.guessed, counts, extent, origins, roles.classes, is_ordered
        ),
        y=roles.y,
        label_name=None if label is None else label.name,
        rows=tuple(rows.tolist()),
        lines=None if table.lines is None else tuple(map(table.line, rows.tolist())),
        left_out=tuple(map(table.line, left_out.tolist())),
        notices=tuple(reading.notices),
        warnings=tuple(reading.warnings),
    )


def _origins(roles: Roles, levels: _Levels) -> Sequence[Origin]:
    title, origins = roles.table.title, []
    if not (levels or roles.widths):
        return Mapped(lambda column: Origin(title(column), None), roles.features)
    for k, column in enumerate(roles.features):
        items = [Origin(f"{title(column)}[{i}]", None) for i in range(roles.widths.get(column, 0))]
        origins += items or [Origin(title(column), level) for level in levels.get(k, (None,))]
    return origins


def _points(roles: Roles, cells: _Levels, levels: _Levels) -> ExactMatrix:
    """Read all the numbers at once, and then put each one-hot block in its column's place."""
    table, rows, binary = roles.table, roles.rows, roles.options.numbers == "binary"
    if not levels:
        return table.numbers(rows, roles.features, binary)
    numeric = {k: column for k, column in enumerate(roles.features) if k not in levels}
    parts = [table.numbers(rows, list(numeric.values()), binary)] if numeric else []
    places = [k for k, column in numeric.items() for _ in range(roles.widths.get(column, 1))]
    places += [k for k, own in levels.items() for _ in own]
    n_rows, what = len(rows), f"{table.where}, one-hot encoded,"
    limits.require_sides(n_rows, len(places), what)
    widths = [n for n in map(len, levels.values()) if not is_better_sparse((n_rows, n), n_rows)]
    limits.require_table(n_rows, sum(widths), what)
    parts += [_one_hot(cells[k], own, what) for k, own in levels.items()]
    return side_by_side(parts).take_columns(np.argsort(places, kind="stable"))


def _one_hot(cells: list[str], levels: list[str], what: str) -> ExactMatrix:
    code, rows = {level: k for k, level in enumerate(levels)}, np.arange(len(cells))
    ones, columns = Matrix(np.ones((1, len(rows)), np.int64)), np.array([code[c] for c in cells])
    return from_entries(ones, rows, columns, (len(rows), len(levels)), what)
