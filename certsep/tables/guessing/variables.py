"""Telling whether a column holds numbers or levels, and which of its cells are missing."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from certsep.errors import InputError
from certsep.exact.arguments import rational
from certsep.exact.matrix import Indices, Mask, Matrix
from certsep.exact.numbers import DECIMAL
from certsep.runtime.text import option, quoted
from certsep.tables import spelling
from certsep.tables.cells import number_text, why_not_number
from certsep.tables.columns import references
from certsep.tables.options import Column, ReadOptions
from certsep.tables.table import Declaration, Table

_GAP = "(missing)"


@dataclass(frozen=True, eq=False)
class Variable:
    """A column of a table, looked at closely."""

    table: Table
    column: int
    options: ReadOptions

    @property
    def name(self) -> Column:
        return self.table.title(self.column)

    @property
    def title(self) -> str:
        return f"column {quoted(self.name)}"

    @property
    def reference(self) -> str:
        """The text by which an option finds the column."""
        name, names = self.table.names[self.column], self.table.names
        is_clear = isinstance(name, str) and name and names.count(name) == 1
        return str(name) if is_clear else references([self.column], names)[0]

    @property
    def declared(self) -> Declaration:
        return self.table.declared.get(self.column, Declaration())

    @property
    def has_levels(self) -> bool:
        """Whether the file itself says that the column is categorical."""
        return self.declared.kind in ("levels", "ordered")

    @property
    def is_empty(self) -> bool:
        """Whether every cell is missing."""
        return not len(self.present)

    @property
    def is_blank(self) -> bool:
        """Whether nothing at all is written in the column."""
        return not self._are_numbers.any() and not any(self._others.values())

    @cached_property
    def _are_numbers(self) -> Mask:
        block, offset = self.table.columns[self.column]
        return block.are_numbers(offset)

    @cached_property
    def _others(self) -> dict[int, str]:
        """The cells that are not numbers, by row. In a column of text, that is all of them."""
        rows = np.flatnonzero(~self._are_numbers | (self.declared.kind == "text"))
        return dict(zip(rows.tolist(), self.texts(rows), strict=True))

    @cached_property
    def words(self) -> set[str]:
        """The distinct cells that could not stand in a column of numbers."""
        others = set(self._others.values()).difference(["", *self.declared.gaps])
        if self.has_levels or self.options.missing:
            return others.difference(self.options.missing)
        return {text for text in others if not spelling.is_missing_number(text)}

    @cached_property
    def missing(self) -> Mask:
        """Marks the missing cells. Among words, "?" is one more word."""
        gaps = spelling.MISSING_AMONG_WORDS
        if self.options.missing or self.has_levels:
            gaps = {"", *self.options.missing}
        elif not self.words:
            return ~self._are_numbers
        missing, gaps = self._fill_values(), {*gaps, *self.declared.gaps}
        missing[[row for row, text in self._others.items() if text in gaps]] = True
        return missing

    def _fill_values(self) -> Mask:
        """Mark the numbers that stand for a gap, however they are written: -999 or -999.0."""
        marked = np.zeros(self.table.n_rows, dtype=bool)
        rows = np.flatnonzero(self._are_numbers)
        fills = [
            text for text in (*self.options.missing, *self.declared.gaps) if DECIMAL.fullmatch(text)
        ]
        if fills and len(rows):
            found = self.numbers(rows)
            for text in fills:
                marked[rows] |= _equal(found, text).any(axis=1)
        return marked

    @cached_property
    def present(self) -> Indices:
        return np.flatnonzero(~self.missing)

    @property
    def n_numbers(self) -> int:
        return 0 if self.declared.kind == "text" else int(self._are_numbers[self.present].sum())

    def texts(self, rows: Indices) -> list[str]:
        """Return cells as they are written."""
        block, offset = self.table.columns[self.column]
        return block.texts(rows, offset)

    def numbers(self, rows: Indices) -> Matrix:
        """Return cells that are numbers, as one column."""
        return self.table.numbers(rows, [self.column]).dense()

    def whole_numbers(self, rows: Indices) -> list[int] | None:
        """Return the cells as ints, if they all are whole numbers."""
        if self.declared.width or not (len(rows) and self._are_numbers[self.present].all()):
            return None
        found = self.numbers(rows)
        cells, unit = found.values[:, 0].tolist(), found.denominator
        if any(cell % unit for cell in cells):
            return None
        return [int(cell) // unit for cell in cells]

    def levels(self, rows: Indices) -> tuple[list[str], list[str]]:
        """Return each cell as a level, and the levels in order. A gap is the last of them."""
        gaps = self.missing[rows]
        cells, levels = ([], []) if gaps.all() else self._levels(rows[~gaps])
        if not gaps.any():
            return cells, levels
        filled = iter(cells)
        return [_GAP if gap else next(filled) for gap in gaps], [*levels, _GAP]

    def _levels(self, rows: Indices) -> tuple[list[str], list[str]]:
        texts, is_text = self.texts(rows), self.declared.kind in ("text", "numerals")
        if self._are_numbers[self.present].all() and not self.has_levels:
            found = self.numbers(rows)
            values = found.to_objects()[:, 0].tolist()
            # A float is named as it prints; a decimal, by its value, so that 1.50 is 1.5.
            is_written = found.is_float or self.declared.kind == "text"
            written = dict(zip(values, texts, strict=True)) if is_written else {}
            names = {v: written.get(v) or number_text(Fraction(v)) for v in sorted(set(values))}
            if not is_text or len(names) == len(set(texts)):  # as text, 01 is not 1
                return [names[value] for value in values], list(names.values())
        declared, seen = dict.fromkeys(self.declared.levels), set(texts)
        return texts, [*filter(seen.__contains__, declared), *sorted(seen.difference(declared))]

    def stray_word_error(self) -> InputError:
        """Return the error for the first word in what should be a column of numbers."""
        row, text = next(cell for cell in self._others.items() if cell[1] in self.words)
        has_header = isinstance(self.table.names[0], str)
        levels = f"{option('categorical')} for a column of levels"
        if row == 0 and self.table.lines and not has_header and spelling.is_word(text):
            hint = f" (if this {self.table.unit} is a header, say {option('header', True)})"
        elif spelling.looks_like_number(text):
            hint = ""
        elif spelling.is_number_with_unit(text):
            hint = f" (save it as a plain number, or see {levels})"
        else:
            hint = f" (see {option('missing')} for a gap, or {levels})"
        return InputError(f"{self.table.place(row, self.column)}: {why_not_number(text)}{hint}")


def _equal(column: Matrix, text: str) -> Mask:
    cells = column.values
    if column.is_float:
        with np.errstate(over="ignore"):
            return np.asarray(cells == cells.dtype.type(text))
    wanted = rational("missing", text) * column.denominator
    return np.asarray(cells == (wanted.numerator if wanted.denominator == 1 else wanted))


def lookalikes(texts: Iterable[str]) -> list[list[str]]:
    """Group the spellings that differ only in case or spaces, each with its commonest first."""
    groups = collections.defaultdict(list)
    for text, _ in collections.Counter(texts).most_common():
        groups[spelling.likeness(text)].append(text)
    return [group for group in groups.values() if len(group) > 1]
