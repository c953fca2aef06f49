"""Blocks of a table's cells, which are held as text or as numbers."""

from __future__ import annotations

import abc
import functools
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact import decimals
from certsep.exact.convert import Place, as_matrix
from certsep.exact.matrix import ExactMatrix, Indices, Mask, Matrix
from certsep.exact.numbers import NumberError, split_decimal
from certsep.runtime import limits
from certsep.runtime.text import option, quoted
from certsep.tables import spelling


class Cells(abc.ABC):
    """Cells of which each is a finite number or is not. Any cell can be seen as text."""

    shape: tuple[int, ...]
    non_numbers: Mask | None = None  # marks the other cells, if there can be any

    def columns(self) -> list[tuple[Cells, int]]:
        """List the columns as a `Table` holds them."""
        return [(self, offset) for offset in range(self.shape[1])]

    def all_numbers(self) -> Mask:
        """Mark the columns that hold nothing but numbers."""
        marks = self.non_numbers
        return np.ones(self.shape[1], bool) if marks is None else ~np.asarray(marks.any(axis=0))

    def are_numbers(self, column: int) -> Mask:
        """Mark the numbers in a column."""
        marks = self.non_numbers
        return np.ones(self.shape[0], bool) if marks is None else ~marks[:, column]

    @abc.abstractmethod
    def texts(self, rows: Indices, column: int) -> list[str]:
        """Return cells as text without spaces around it. A cell with no value is empty."""

    @abc.abstractmethod
    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        """Return cells that are numbers. The rows ascend; `binary` rounds text to float64."""

    def _index(self, rows: Indices, columns: Indices) -> Any:
        """Index a selection so that it is not copied if it need not be."""
        is_run = bool((np.diff(columns) == 1).all())
        across = slice(columns[0], columns[-1] + 1) if is_run else columns
        if len(rows) == self.shape[0]:
            return slice(None), across
        return (rows, across) if is_run else np.ix_(rows, columns)


class TextCells(Cells):
    """Text in one buffer, where each cell has a NUL on both sides. The buffer is taken over."""

    def __init__(self, text: bytearray, width: int, mark: str | None = None) -> None:
        """Read the numbers. Their thousands may be set apart only if the decimal mark is known."""
        size = len(text)
        text.extend(bytes(decimals.LONGEST))
        characters = np.frombuffer(text, dtype=np.uint8)
        self._text, self._bounds = text, np.flatnonzero(characters[:size] == 0)
        self._bounds += 1
        self.shape = ((len(self._bounds) - 1) // width, width)
        self.grouped: str | None = None  # the first number that had its thousands set apart
        flat = decimals.scan(characters, self._bounds, mark or ".")
        self._read_unusual(flat, mark)
        self._numbers = flat.reshaped(self.shape)
        self.non_numbers = self._numbers.signs == 0

    @classmethod
    def of(cls, texts: Iterable[str], width: int = 1) -> TextCells:
        """Hold these cells, which are given row by row."""
        joined = "\0".join(["", *(text.replace("\0", "\u2400") for text in texts), ""])
        return cls(bytearray(joined, "utf-8", "backslashreplace"), width)

    def _read_unusual(self, flat: decimals.Decimals, mark: str | None) -> None:
        """Read, one by one, the numbers that are too long or too ornate for the bulk scan."""

        @functools.lru_cache(maxsize=2**12)
        def read(text: str) -> tuple[int, int] | None:
            if mark and self.grouped is None and spelling.has_grouped_digits(text, mark):
                self.grouped = text
            try:
                return split_decimal(spelling.plain_number(text, mark) if mark else text)
            except NumberError:
                return None

        skipped = np.flatnonzero(flat.signs == 0)
        first = np.frombuffer(self._text, dtype=np.uint8)[self._bounds[skipped]]
        skipped = skipped[(first != 0) & ((first < ord("A")) | (first > ord("z")))]
        for start in range(0, len(skipped), 2**16):
            block = skipped[start : start + 2**16]
            for position, text in zip(block.tolist(), self._at(block), strict=True):
                if (number := read(text)) is not None:
                    flat.put(position, *number)

    def _at(self, positions: Indices) -> list[str]:
        starts, stops = self._bounds[positions].tolist(), (self._bounds[positions + 1] - 1).tolist()
        cells = (self._text[start:stop].decode() for start, stop in zip(starts, stops, strict=True))
        return [unicodedata.normalize("NFC", cell).strip() for cell in cells]

    def texts(self, rows: Indices, column: int) -> list[str]:
        return self._at(rows * self.shape[1] + column)

    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        chosen = self._numbers[self._index(rows, columns)]
        sizes = np.abs(chosen.exponents)
        if int(sizes.sum(dtype=np.int64)) > limits.MAX_FILE_BYTES + 40 * sizes.size:
            row, column = np.unravel_index(sizes.argmax(), sizes.shape)
            raise InputError(
                f"{place(rows[row], columns[column])}: with exponents like this one, the numbers "
                f"expand past the limit of {limits.MAX_FILE_BYTES:,} digits"
            )
        if not binary:
            return chosen.exactly()
        values = chosen.rounded()
        for row, column in np.argwhere(np.isinf(values))[:1]:
            [text] = self.texts(rows[[row]], columns[column])
            where = place(rows[row], columns[column])
            raise InputError(f"{where}: {quoted(text)} is infinite as a float64")
        return Matrix(values)


class NumberCells(Cells):
    """The numbers ``values / denominator``, but for NaNs, infinities and those marked `absent`."""

    def __init__(
        self, values: NDArray[Any], denominator: int = 1, absent: Mask | None = None
    ) -> None:
        self._values = values.astype(np.uint8) if values.dtype.kind == "b" else values
        self._denominator, self.shape, self.non_numbers = denominator, values.shape, absent
        if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
            self.non_numbers = ~finite if absent is None else absent | ~finite

    def texts(self, rows: Indices, column: int) -> list[str]:
        cells = zip(
            self._values[rows, column].tolist(), self.are_numbers(column)[rows], strict=True
        )
        return [self._text(x) if is_number or abs(x) == np.inf else "" for x, is_number in cells]

    def _text(self, cell: Any) -> str:
        if self._values.dtype.kind == "f":
            return str(cell).removesuffix(".0")
        return number_text(Fraction(cell, self._denominator))

    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        values = self._values[self._index(rows, columns)]
        if values.dtype.kind == "f" and values.dtype.itemsize > 8:
            return as_matrix(values, place(rows[0], columns[0]))
        return Matrix(values, self._denominator)


class ListCells(Cells):
    """One column whose cells are the rows of another block. A list with a gap is itself one."""

    def __init__(self, items: Cells) -> None:
        self._items, self.shape = items, (items.shape[0], 1)
        if items.non_numbers is not None:
            self.non_numbers = np.asarray(items.non_numbers.any(axis=1, keepdims=True))

    def texts(self, rows: Indices, column: int) -> list[str]:
        return [""] * len(rows)

    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        every = np.arange(self._items.shape[1])
        return self._items.numbers(rows, every, lambda row, _: place(row, 0), binary)


def why_not_number(text: str) -> str:
    """Say why a cell is not a number."""
    try:
        split_decimal(text)
    except NumberError as error:
        return str(error)
    return f"{quoted(text)} has a point where the file has decimal commas (see {option('decimal')})"


def number_text(value: Fraction) -> str:
    """Write a number as a level or a class. Different numbers get different texts."""
    if max(abs(value.numerator), value.denominator).bit_length() > 2000:  # str() may refuse it
        return f"{value.numerator:#x}/{value.denominator:#x}"
    if value.denominator > 1 and abs(value) < 2**53 and Fraction(str(float(value))) == value:
        return str(float(value))
    return str(value)
