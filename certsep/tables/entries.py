"""The entries of a sparse table, which for LIBSVM and ARFF are gathered by row and read in bulk."""

import collections
import re
from collections.abc import Callable, Iterable

import numpy as np

from certsep.errors import InputError
from certsep.exact.assemble import densify
from certsep.exact.convert import Place
from certsep.exact.matrix import ExactMatrix, Indices, Mask, Matrix
from certsep.exact.sparse_matrix import SparseMatrix, is_better_sparse
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables import spelling
from certsep.tables.cells import Cells, NumberCells, TextCells, why_not_number
from certsep.tables.reading import Reading


class Entries:
    """Cells by row and column. Those that are never added are zero."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        self.rows: list[int] = []
        self.columns: list[int] = []
        self.texts: list[str] = []

    def add(self, line: int, row: dict[int, str]) -> None:
        """Add the next row, whose entries are given by column."""
        self.rows += [len(self.lines)] * len(row)
        self.columns += row
        self.texts += row.values()
        self.lines.append(line)

    def cells(self, width: int, title: Callable[[int], str], reading: Reading) -> Cells:
        """Return the whole table. `title` names a column in an error."""

        def place(row: int, column: int) -> str:
            return f"{reading.where}, line {self.lines[row]}, {title(column)}"

        at = np.array([self.rows, self.columns], dtype=np.intp)
        return spread(
            TextCells.of([*self.texts, "0"]), at, (len(self.lines), width), place, reading
        )


def spread(
    entries: Cells, at: Indices, shape: tuple[int, int], place: Place, reading: Reading
) -> Cells:
    """Put entries at their rows and columns. They end in a spare zero, since there may be none."""
    limits.require_sides(*shape, reading.where)
    rows, columns = at
    is_number, gaps = entries.are_numbers(0)[:-1], collections.defaultdict(list)
    others = np.flatnonzero(~is_number)
    for (row, column), text in zip(at.T[others].tolist(), entries.texts(others, 0), strict=True):
        if not spelling.is_missing_number(text):
            raise InputError(f"{place(row, column)}: {why_not_number(text)}")
        gaps[column].append(row)
    every, binary = np.arange(entries.shape[0]), reading.options.numbers == "binary"
    found = entries.numbers(every, every[:1], lambda k, _: place(*at.T[k]), binary).dense()
    stored = Matrix(np.where(is_number, found.values[:-1].T, 0), found.denominator)
    if is_better_sparse(shape, len(rows)):
        return SparseCells(SparseMatrix.of_entries(stored, columns, rows, shape[::-1]), dict(gaps))
    limits.require_table(*shape, reading.where)
    absent = densify(shape, rows, columns, ~is_number, reading.where) if gaps else None
    values = densify(shape, rows, columns, stored.values[0], reading.where)
    return NumberCells(values, stored.denominator, absent)


def indexed(
    items: Iterable[str], pattern: re.Pattern[str], form: str, where: str
) -> dict[int, str]:
    """Read a row's items, each of which `pattern` cuts into an index and a value."""
    row: dict[int, str] = {}
    for item in items:
        if not (found := pattern.fullmatch(item)):
            raise InputError(f"{where}: expected {form}, not {quoted(item)}")
        if (index := int(found[1])) in row:
            raise InputError(f"{where}: index {index} is given twice")
        row[index] = found[2]
    return row


class SparseCells(Cells):
    """Numbers that are mostly zeros, held by column. `gaps` lists each column's missing rows."""

    def __init__(self, by_column: SparseMatrix, gaps: dict[int, list[int]]) -> None:
        self._by_column, self._gaps = by_column, gaps
        self.shape = (by_column.n_columns, by_column.n_rows)

    def all_numbers(self) -> Mask:
        return _all_but(list(self._gaps), self.shape[1])

    def are_numbers(self, column: int) -> Mask:
        return _all_but(self._gaps.get(column, []), self.shape[0])

    def texts(self, rows: Indices, column: int) -> list[str]:
        cells, absent = self._by_column.take([column]).dense(), ~self.are_numbers(column)
        return NumberCells(cells.values.T, cells.denominator, absent[:, None]).texts(rows, 0)

    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        return self._by_column.take(columns).transposed().take(rows)


def _all_but(positions: list[int], size: int) -> Mask:
    marks = np.ones(size, dtype=bool)
    marks[positions] = False
    return marks
