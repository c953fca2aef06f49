"""Turning the chosen columns into points and labels, with categories one-hot encoded."""

from collections.abc import Sequence

import numpy as np

from certsep.errors import InputError
from certsep.exact.arguments import shown
from certsep.exact.assemble import divided, from_entries, side_by_side
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.sparse_matrix import is_better_sparse
from certsep.runtime import limits
from certsep.runtime.text import option, quoted
from certsep.tables.dataset import Dataset, Details, Origin
from certsep.tables.guessing.roles import Roles
from certsep.tables.lazy import Mapped
from certsep.tables.table import plain_name


def encode(files: Sequence[Roles]) -> list[Dataset]:
    """Encode one table, or two sets of points, which must get the same features."""
    for other in files[1:]:
        _require_same_columns(files[0], other)
    alike = zip(*(roles.categorical.values() for roles in files), strict=True)
    levels = [list(dict.fromkeys(x for _, own in column for x in own)) for column in alike]
    return [_dataset(roles, dict(zip(roles.categorical, levels, strict=True))) for roles in files]


def _require_same_columns(first: Roles, second: Roles) -> None:
    if len(second.table.names) == 1 < len(first.features) and len(first.rows) == len(second.rows):
        raise second.reading.error(f"its one column may be labels; give it as {option('labels')}")
    names = [[each.table.names[j] for j in each.features] for each in (first, second)]
    is_guessed = "drop" in first.reading.guessed | second.reading.guessed
    if first.widths != second.widths or (is_guessed and names[0] != names[1]):
        cause = "the two files do not have their numbers, text and lists in the same columns"
        raise InputError(f"{cause}; settle it with {option('columns')} and {option('categorical')}")
    for spelt in (str, plain_name) if names[0] != names[1] else ():
        a, b = ({(spelt(x), k) for k, x in enumerate(own) if isinstance(x, str)} for own in names)
        if moved := sorted(filter(None, dict(a - b).keys() & dict(b - a).keys())):
            cause = f"the two files name columns such as {quoted(moved[0])} in different orders"
            raise InputError(f"{cause}; rename them, or give one order with {option('columns')}")


def _dataset(roles: Roles, levels: dict[int, list[str]]) -> Dataset:
    table, rows, label, reading = roles.table, roles.rows, roles.label, roles.reading
    origins, divisor = _origins(roles, levels), reading.options.divide
    if divisor != 1:
        reading.notices.append(f"divided by {shown(divisor)}")
    points = divided(_points(roles, levels, origins), divisor)
    counts = table.numbers(rows, roles.counts).dense() if roles.counts else None
    extent = len(roles.features), roles.n_columns, reading.set_aside
    order = roles.classes, label is not None and label.declared.kind == "ordered"
    left_out = np.setdiff1d(np.arange(table.n_rows), rows, assume_unique=True)
    roles.y.flags.writeable = False
    return Dataset(
        Details(points, origins, table.unit, counts, *extent, *order),
        reading.guessed,
        y=roles.y,
        label_name=None if label is None else label.name,
        rows=tuple(rows.tolist()),
        lines=None if table.lines is None else tuple(map(table.line, rows.tolist())),
        left_out=tuple(map(table.line, left_out.tolist())),
        notices=tuple(reading.notices),
        warnings=tuple(reading.warnings),
    )


def _origins(roles: Roles, levels: dict[int, list[str]]) -> Sequence[Origin]:
    title, origins = roles.table.title, []
    if not roles.widths:
        return Mapped(lambda column: Origin(title(column), None), roles.features)
    for k, column in enumerate(roles.features):
        items = [Origin(f"{title(column)}[{i}]", None) for i in range(roles.widths.get(k, 0))]
        origins += items or [Origin(title(column), level) for level in levels.get(column, (None,))]
    return origins


def _points(roles: Roles, levels: dict[int, list[str]], origins: Sequence[Origin]) -> ExactMatrix:
    """Read all the numbers at once, and then put each one-hot block in its column's place."""
    table, binary = roles.table, roles.reading.options.numbers == "binary"
    if not levels:
        return table.numbers(roles.rows, roles.features, binary)
    numeric = [column for column in roles.features if column not in levels]
    parts = [table.numbers(roles.rows, numeric, binary)] if numeric else []
    n_rows, what = len(roles.rows), f"{table.where}, one-hot encoded,"
    limits.require_sides(n_rows, len(origins), what)
    widths = [n for n in map(len, levels.values()) if not is_better_sparse((n_rows, n), n_rows)]
    limits.require_table(n_rows, sum(widths), what)
    ones = Matrix(np.ones((1, n_rows), np.int64))
    for column, (cells, _) in roles.categorical.items():
        code = {level: k for k, level in enumerate(levels[column])}
        hot = np.array([code[cell] for cell in cells])
        parts.append(from_entries(ones, np.arange(n_rows), hot, (n_rows, len(code)), what))
    places = np.argsort([origin.level is not None for origin in origins], kind="stable")
    return side_by_side(parts).take_columns(np.argsort(places))
