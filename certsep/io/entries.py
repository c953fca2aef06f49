"""The numbers of a sparse text file, gathered one by one and then read in bulk."""

from __future__ import annotations

import numpy as np

from certsep.errors import InputError
from certsep.exact.assemble import densify
from certsep.exact.convert import Place
from certsep.io import spelling
from certsep.io.cells import NumberCells, TextCells


class Entries:
    """Cells by row and column. Those that are never added are zero."""

    def __init__(self) -> None:
        self.rows: list[int] = []
        self.columns: list[int] = []
        self.texts: list[str] = []

    def add(self, row: int, columns: list[int], texts: list[str]) -> None:
        """Add the entries of one row, of which no two share a column."""
        self.rows += [row] * len(columns)
        self.columns += columns
        self.texts += texts

    def cells(self, shape: tuple[int, int], where: str, place: Place, binary: bool) -> NumberCells:
        """Return the whole table."""

        def entry_place(entry: int, _: int = 0) -> str:
            return place(self.rows[entry], self.columns[entry])

        cells = TextCells.of([*self.texts, "0"])  # so that there is a number even with no entries
        is_number = cells.are_numbers(0)[:-1]
        for entry in np.flatnonzero(~is_number).tolist():
            if not spelling.is_missing_number(text := self.texts[entry]):
                raise InputError(f"{entry_place(entry)}: {cells.why_not_number(text)}")
        found = cells.numbers(np.arange(cells.shape[0]), np.arange(1), entry_place, binary)
        at = np.array(self.rows, dtype=np.intp), np.array(self.columns, dtype=np.intp)
        absent = None if is_number.all() else densify(shape, *at, ~is_number, where)
        values = densify(shape, *at, found.values[:-1, 0], where)
        return NumberCells(values, found.denominator, absent)
