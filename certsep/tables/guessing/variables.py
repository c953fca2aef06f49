"""Telling whether a column holds numbers or levels, and which of its cells are missing."""

import numpy as np

from certsep.errors import InputError
from certsep.exact.arguments import rational
from certsep.exact.matrix import Indices, Mask, Matrix
from certsep.exact.numbers import DECIMAL, NumberError, split_decimal
from certsep.runtime.text import option, quoted
from certsep.tables import spelling
from certsep.tables.table import Declaration, Table

_GAP = "(missing)"


class Variable:
    """A column of a table, looked at closely. `gaps` replace the usual texts for a missing cell."""

    def __init__(self, table: Table, column: int, gaps: tuple[str, ...]) -> None:
        self.table, self.column, self.name = table, column, table.title(column)
        self.title = f"column {quoted(self.name)}"
        self.declared = declared = table.declared.get(column, Declaration())
        self.has_levels = declared.kind in ("levels", "ordered")  # by the file's own word
        is_number, is_text = table.cells.are_numbers(column), declared.kind == "text"
        self._rows = np.flatnonzero(~is_number | is_text)  # of the cells that are taken as text
        self._texts = [""] * len(self._rows) if declared.width else self.texts(self._rows)
        stated, texts = {"", *declared.gaps, *gaps}, set(self._texts)
        self.is_blank = not is_number.any() and texts == {""}
        # The words are the distinct cells that could not stand in a column of numbers.
        self.words = texts - stated
        if not self.has_levels and (declared.kind == "numbers" or not gaps):
            self.words = {text for text in self.words if not spelling.is_missing_number(text)}
            stated |= spelling.MISSING_AMONG_WORDS if self.words else texts
        self.missing = np.zeros(table.n_rows, dtype=bool)
        self.missing[self._rows] = [text in stated for text in self._texts]
        for fill in filter(DECIMAL.fullmatch, (*gaps, *declared.gaps)) if is_number.any() else ():
            self.missing[is_number] |= self._equal(np.flatnonzero(is_number), fill)
        self.present = np.flatnonzero(~self.missing)
        self._is_numeric = bool(is_number[self.present].all())
        self.n_numbers = 0 if is_text else int(is_number[self.present].sum())
        self.has_strays = bool(self.words) and 2 * self.n_numbers > len(self.present)

    def _equal(self, rows: Indices, fill: str) -> Mask:
        """Mark a fill value however it is written, as -999 or as -999.0."""
        found = self.numbers(rows)
        wanted = rational("missing", fill) * found.denominator
        value = wanted.numerator if wanted.denominator == 1 else wanted
        with np.errstate(over="ignore"):
            is_equal = found.values == (found.values.dtype.type(fill) if found.is_float else value)
        return np.asarray(is_equal.any(axis=1))

    @property
    def reference(self) -> str:
        return self.table.reference(self.column)

    def texts(self, rows: Indices) -> list[str]:
        """Return cells as they are written."""
        return self.table.cells.texts(rows, self.column)

    def numbers(self, rows: Indices) -> Matrix:
        """Return cells that are numbers, as one column."""
        binary = self.table.is_binary and self.declared.kind in (None, "numbers")
        return self.table.numbers(rows, [self.column], binary).dense()

    def whole_numbers(self, rows: Indices) -> list[int] | None:
        """Return the cells as ints, if they all are whole numbers."""
        if self.declared.width or not (len(rows) and self._is_numeric):
            return None
        found = self.numbers(rows)
        cells, unit = found.values[:, 0].tolist(), found.denominator
        return None if any(cell % unit for cell in cells) else [int(cell) // unit for cell in cells]

    def levels(self, rows: Indices) -> tuple[list[str], list[str]]:
        """Return each cell as a level, and the levels in order. A gap is the last of them."""
        if (gaps := self.missing[rows]).any():
            cells, levels = ([], []) if gaps.all() else self.levels(rows[~gaps])
            filled = iter(cells)
            return [_GAP if gap else next(filled) for gap in gaps], [*levels, _GAP]
        texts, is_text = self.texts(rows), self.declared.kind in ("text", "numerals")
        if self._is_numeric and not self.has_levels:
            found = self.numbers(rows)
            values = (found.values if found.is_float else found.to_objects())[:, 0].tolist()
            written = dict(zip(values, texts, strict=True)) if self.declared.kind == "text" else {}
            names = {v: written.get(v) or spelling.number_text(v) for v in set(values)}
            if not is_text or len(names) == len(set(texts)):  # as text, 01 is not 1
                return [names[value] for value in values], [names[v] for v in sorted(names)]
        declared, seen = dict.fromkeys(self.declared.levels), set(texts)
        return texts, [*filter(seen.__contains__, declared), *sorted(seen.difference(declared))]

    def stray_word_error(self) -> InputError:
        """Return the error for the first word in what should be a column of numbers."""
        at, text = next(cell for cell in enumerate(self._texts) if cell[1] in self.words)
        table, row = self.table, self._rows[at]
        why = f"{quoted(text)} has a point where the file has decimal commas"
        try:
            split_decimal(text)
            why += f" (see {option('decimal')})"
        except NumberError as error:
            why = str(error)
        levels = f"{option('categorical')} for a column of levels"
        if row == 0 and table.lines and isinstance(table.names, range) and spelling.is_word(text):
            why += f" (if this {table.unit} is a header, say {option('header', True)})"
        elif not spelling.looks_like_number(text) and spelling.is_number_with_unit(text):
            why += f" (save it as a plain number, or see {levels})"
        elif not spelling.looks_like_number(text):
            why += f" (see {option('missing')} for a gap, or {levels})"
        return InputError(f"{table.place(row, self.column)}: {why}")
