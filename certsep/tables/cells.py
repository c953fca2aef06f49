"""The cells of a table, which are held as text, as numbers, column by column or sparsely."""

import abc
import functools
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact import decimals
from certsep.exact.assemble import from_entries, side_by_side
from certsep.exact.convert import Place, from_cells
from certsep.exact.matrix import ExactMatrix, Indices, Mask, Matrix
from certsep.exact.numbers import NumberError, as_ratio, split_decimal
from certsep.exact.sparse_matrix import SparseMatrix, is_better_sparse
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables import spelling


class Cells(abc.ABC):
    """Cells of which each is a finite number or is not. Any cell can be seen as text."""

    shape: tuple[int, ...]
    non_numbers: Mapping[int, Indices]  # their rows, for each column that has any

    def are_numbers(self, column: int) -> Mask:
        """Mark the numbers in a column."""
        marks = np.ones(self.shape[0], dtype=bool)
        marks[self.non_numbers.get(column, [])] = False
        return marks

    @abc.abstractmethod
    def texts(self, rows: Indices, column: int) -> list[str]:
        """Return cells as text without spaces around it. A cell with no value is empty."""

    @abc.abstractmethod
    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        """Return cells that are numbers. `binary` rounds text to float64."""


class TextCells(Cells):
    """Text in one buffer, where each cell has a NUL on both sides. The buffer is taken over."""

    def __init__(self, text: bytearray, width: int, mark: str | None = None) -> None:
        """Read the numbers. Their thousands may be set apart only if the decimal mark is known."""
        text.extend(bytes(decimals.LONGEST))
        characters = np.frombuffer(text, dtype=np.uint8)
        self._text, self._bounds = text, np.flatnonzero(characters[: -decimals.LONGEST] == 0)
        self._bounds += 1
        self.shape = ((len(self._bounds) - 1) // width, width)
        self.grouped: str | None = None  # the first number that had its thousands set apart
        flat = decimals.scan(characters, self._bounds, mark or ".")
        self._read_unusual(flat, mark)
        self._numbers = flat.reshaped(self.shape)
        self.non_numbers = _by_column(self._numbers.signs == 0)

    @classmethod
    def of(cls, texts: Iterable[str], width: int = 1) -> Self:
        """Hold these cells, which are given row by row."""
        joined = "\0".join(["", *(text.replace("\0", "\u2400") for text in texts), ""])
        return cls(bytearray(joined, "utf-8", "backslashreplace"), width)

    def _read_unusual(self, flat: decimals.Decimals, mark: str | None) -> None:
        """Read, one by one, the numbers that are too long or too ornate for the bulk scan."""

        @functools.lru_cache(maxsize=2**12)
        def read(text: str) -> tuple[int, int] | None:
            plain, is_grouped = spelling.plain_number(text, mark) if mark else (text, False)
            self.grouped = self.grouped or (text if is_grouped else None)
            try:
                return split_decimal(plain)
            except NumberError:
                return None

        skipped = np.flatnonzero(flat.signs == 0)
        first = np.frombuffer(self._text, dtype=np.uint8)[self._bounds[skipped]]
        skipped = skipped[(first != 0) & ((first < ord("A")) | (first > ord("z")))]
        for block in np.array_split(skipped, len(skipped) // 2**16 + 1):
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
        chosen = self._numbers[:, _as_slice(columns)][_as_slice(rows)]
        sizes, most = np.abs(chosen.exponents), limits.MAX_FILE_BYTES
        if int(sizes.sum(dtype=np.int64)) > most + 40 * sizes.size:
            i, j = np.unravel_index(sizes.argmax(), sizes.shape)
            cause = f"with such exponents, the numbers expand past the limit of {most:,} digits"
            raise InputError(f"{place(rows[i], columns[j])}: {cause}")
        if not binary:
            return chosen.exactly()
        for i, j in np.argwhere(np.isinf(values := chosen.rounded()))[:1]:
            text = quoted(self.texts(rows[[i]], columns[j])[0])
            raise InputError(f"{place(rows[i], columns[j])}: {text} is infinite as a float64")
        return Matrix(values)


class NumberCells(Cells):
    """An array of real numbers of any type, in which NaN marks a gap."""

    def __init__(self, values: NDArray[Any]) -> None:
        self._values = values.astype(np.uint8) if values.dtype.kind == "b" else values
        if values.dtype == object:
            values = np.where((values != values) | np.isin(values, (np.inf, -np.inf)), np.nan, 0)
        self.shape, self.non_numbers = values.shape, _by_column(~np.isfinite(values))

    def texts(self, rows: Indices, column: int) -> list[str]:
        return [spelling.number_text(x) for x in self._values[rows, column].tolist()]

    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        values = self._values[:, _as_slice(columns)][_as_slice(rows)]
        if values.dtype == object or values.dtype.itemsize > 8:
            cells = values.astype(object)
            return from_cells(cells, as_ratio, lambda i, j: place(rows[i], columns[j]))
        return Matrix(values)


class ColumnCells(Cells):
    """A block for each column. A wider one holds a list in each row, which a gap makes missing."""

    def __init__(self, blocks: Sequence[Cells]) -> None:
        self._blocks, self.shape = blocks, (blocks[0].shape[0], len(blocks))
        found = {j: [*block.non_numbers.values()] for j, block in enumerate(blocks)}
        self.non_numbers = {j: np.concatenate(rows) for j, rows in found.items() if rows}

    def texts(self, rows: Indices, column: int) -> list[str]:
        return self._blocks[column].texts(rows, 0)

    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        def of(column: int) -> ExactMatrix:
            items = np.arange((block := self._blocks[column]).shape[1])
            return block.numbers(rows, items, lambda row, _: place(row, column), binary)

        return side_by_side(list(map(of, columns.tolist())))


class SparseCells(Cells):
    """One column of entries, spread to the rows and columns `at`. A zero comes before the first."""

    def __init__(self, entries: Cells, at: Indices, shape: tuple[int, int], where: str) -> None:
        self._entries, self._at, self.shape, self._where = entries, at, shape, where
        is_sparse = is_better_sparse(shape, at.shape[1])
        (limits.require_sides if is_sparse else limits.require_table)(*shape, where)
        positions = Matrix(np.arange(1, entries.shape[0])[None, :])
        self._by_column = SparseMatrix.of_entries(positions, at[1], at[0], shape[::-1])
        is_other = ~entries.are_numbers(0)
        found = {j: self._by_column.take([j]) for j in np.unique(at[1, is_other[1:]]).tolist()}
        self.non_numbers = {j: own.columns[is_other[own.cells]] for j, own in found.items()}

    @classmethod
    def of(cls, rows: Collection[dict[int, str]], columns: range, where: str) -> Self:
        """Hold rows that give their entries by column."""
        texts = ["0", *(text for row in rows for text in row.values())]
        limits.require_expansion(sum(map(len, texts)), where)
        down = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        at = np.array([down, [column - columns.start for row in rows for column in row]], np.intp)
        return cls(TextCells.of(texts), at, (len(rows), len(columns)), where)

    def texts(self, rows: Indices, column: int) -> list[str]:
        return self._entries.texts(self._by_column.take([column]).dense().values[0, rows], 0)

    def numbers(self, rows: Indices, columns: Indices, place: Place, binary: bool) -> ExactMatrix:
        chosen = self._by_column.take(columns).transposed().take(rows)
        positions, first = np.append(0, chosen.cells), np.zeros(1, np.intp)
        found = self._entries.numbers(
            positions, first, lambda position, _: place(*self._at.T[position - 1]), binary
        ).dense()
        numbers, shape = Matrix(found.values[1:].T, found.denominator), (len(rows), len(columns))
        return from_entries(numbers, chosen.rows, chosen.columns, shape, self._where)


def _by_column(marks: Mask) -> dict[int, Indices]:
    return {j: np.flatnonzero(marks[:, j]) for j in np.flatnonzero(marks.any(axis=0)).tolist()}


def _as_slice(at: Indices) -> Indices | slice:
    """Let consecutive positions index an array without copying it."""
    return slice(at[0], at[-1] + 1) if (np.diff(at) == 1).all() else at
