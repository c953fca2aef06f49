"""The table that every format is read into, before any column has a role."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from certsep.exact.assemble import side_by_side
from certsep.exact.matrix import ExactMatrix, Indices
from certsep.runtime.text import quoted
from certsep.tables.cells import Cells
from certsep.tables.lazy import Mapped
from certsep.tables.options import Column

# Numerals are text that is taken for the numbers that it spells, unless it is made categorical.
Kind = Literal["numbers", "numerals", "text", "levels", "ordered"]


class Declaration(NamedTuple):
    """What a file says about one of its columns, which outranks any guess."""

    kind: Kind | None = None
    levels: Sequence[str] = ()  # in their order; others may occur
    role: str | None = None  # "label", or "meta" for a column that is no feature
    gaps: Collection[str] = ()  # the texts that the format has for a missing cell
    width: int = 0  # of a column whose cells are lists of numbers
    fault: str | None = None  # what the column holds, if that cannot be used


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, which are kept in blocks so that a wide table is handled in bulk."""

    where: str
    names: Sequence[Column]  # positions, if the file has no names
    columns: Sequence[tuple[Cells, int]]  # the block of each, and its offset there
    lines: Sequence[int] | None = None
    unit: str = "row"  # what `lines` counts
    declared: Mapping[int, Declaration] = field(default_factory=dict)
    labels: Table | None = None  # if they are kept apart
    indexed: Cells | None = None  # the only block, if the names are no more than its indices

    @classmethod
    def of_indexed(cls, where: str, names: Sequence[Column], block: Cells) -> Table:
        """Hold a sparse block, without an object for each of its columns."""
        return cls(where, names, Mapped(lambda at: (block, at), range(len(names))), indexed=block)

    @property
    def n_rows(self) -> int:
        return self.columns[0][0].shape[0]

    def not_all_numbers(self) -> list[int]:
        """List the columns that hold something other than a number."""
        if self.indexed:
            return list(np.flatnonzero(~self.indexed.all_numbers()).tolist())
        marks = {block: block.all_numbers().tolist() for block in dict(self.columns)}
        return [j for j, (block, offset) in enumerate(self.columns) if not marks[block][offset]]

    def numbers(self, rows: Indices, columns: Sequence[int], binary: bool = False) -> ExactMatrix:
        """Return columns that are known to be numbers, sparsely if the file holds them so."""
        if self.indexed:
            return self.indexed.numbers(rows, np.asarray(columns), self.place, binary)
        runs = itertools.groupby(columns, lambda column: self.columns[column][0])
        return side_by_side([self._run(block, rows, list(run), binary) for block, run in runs])

    def _run(self, block: Cells, rows: Indices, columns: list[int], binary: bool) -> ExactMatrix:
        at = {self.columns[column][1]: column for column in columns}
        return block.numbers(rows, np.array([*at]), lambda i, k: self.place(i, at[k]), binary)

    def line(self, row: int) -> int:
        """Return the number by which the user knows a row."""
        return int(row) if self.lines is None else self.lines[row]

    def title(self, column: int) -> Column:
        """Return a column's name, or its position if it has none."""
        return self.names[column] or column

    def place(self, row: int, column: int) -> str:
        """Name a cell."""
        return f"{self.where}, {self.unit} {self.line(row)}, column {quoted(self.title(column))}"
