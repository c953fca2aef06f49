"""The sparse exact matrix: tables that are mostly zeros, convolutions and pools."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from certsep.exact import limbs, linear
from certsep.exact.limbs import Integers
from certsep.exact.matrix import ExactMatrix, Indices, Matrix, Rows
from certsep.exact.numbers import Ratio
from certsep.runtime import limits
from certsep.runtime.deadline import Deadline, OutOfRoomError

_LARGE, _THIN = 2**18, 8  # cells, and cells for each non-zero; dense is quicker below either
_BATCH, _SHORT = 2**12, 256  # entries multiplied as Python ints at once; bits that suit limbs
_SUMMED = 4  # products of arrays of limbs that are added before Python ints take over
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def require_room(shape: Sequence[int]) -> None:
    """End a search that would make this much of a sparse table dense."""
    if shape[0] * shape[1] > limits.MAX_TABLE_CELLS:
        raise OutOfRoomError


def is_better_sparse(shape: tuple[int, int], n_entries: int) -> bool:
    """Whether a table is large, and mostly but not only zeros."""
    return n_entries > 0 and shape[0] * shape[1] >= max(_LARGE, _THIN * n_entries)


@dataclass(frozen=True, eq=False)
class SparseMatrix(ExactMatrix):
    """Compressed sparse rows, whose entries point into a list of numbers, as a kernel's do.

    Entry k is ``numbers[0, picks[k]]``, never zero, and lies in column ``columns[k]``. Row i has
    the entries from ``starts[i]`` to ``starts[i + 1]``, in increasing order of column.
    """

    numbers: Matrix  # one row
    picks: Integers
    columns: Integers
    starts: Integers
    n_columns: int

    @classmethod
    def of(
        cls, numbers: Matrix, picks: Integers, columns: Integers, rows: Integers, shape: Any
    ) -> SparseMatrix:
        """Take entries that are in order, leaving out those that are zero."""
        kept = (numbers.values[0] != 0)[picks]
        starts = np.searchsorted(rows[kept], np.arange(shape[0] + 1, dtype=rows.dtype))
        return cls(numbers, picks[kept], columns[kept], starts, int(shape[1]))

    @classmethod
    def of_entries(
        cls, numbers: Matrix, rows: Indices, columns: Indices, shape: Any
    ) -> SparseMatrix:
        """Take one number an entry, in any order. No two may share a place."""
        order = np.argsort(rows * shape[1] + columns, kind="stable")
        return cls.of(numbers, order, columns[order], rows[order], shape)

    @classmethod
    def of_taps(
        cls, numbers: Matrix, picks: Integers, taps: Integers, n_columns: int
    ) -> SparseMatrix:
        """Take two tables with a row an output: its picks, and their columns or -1 for none."""
        order = np.argsort(taps, axis=1)
        picks, taps = (np.take_along_axis(each, order, axis=1) for each in (picks, taps))
        kept = np.diff(taps, axis=1, prepend=np.int32(-1)) > 0
        rows = np.repeat(np.arange(len(taps), dtype=np.int32), kept.sum(axis=1))
        return cls.of(numbers, picks[kept], taps[kept], rows, (len(taps), n_columns))

    @classmethod
    def of_groups(cls, groups: Integers, n_columns: int) -> SparseMatrix:
        """Put ones in each row's listed columns. A column may repeat, and -1 is none."""
        one = Matrix(np.ones((1, 1), dtype=np.int8))
        return cls.of_taps(one, np.zeros(groups.shape, dtype=np.int8), groups, n_columns)

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def rows(self) -> Indices:
        """The row of each entry."""
        return np.repeat(np.arange(self.n_rows), np.diff(self.starts))

    @property
    def cells(self) -> NDArray[Any]:
        """The value of each entry, before the denominator."""
        return np.asarray(self.numbers.values[0, self.picks])

    @property
    def unit(self) -> Fraction:
        return self.numbers.unit

    @property
    def most_terms(self) -> int:
        return int(np.diff(self.starts).max(initial=0))

    def with_numbers(self, numbers: Matrix) -> SparseMatrix:
        return dataclasses.replace(self, numbers=numbers)

    def take(self, rows: Rows | slice) -> SparseMatrix:
        rows = rows if isinstance(rows, slice) else np.asarray(rows, dtype=np.intp)
        firsts = self.starts[:-1][rows]
        counts = self.starts[1:][rows] - firsts
        starts, entries = np.r_[0, np.cumsum(counts)], _ranges(firsts, counts)
        picks, columns = self.picks[entries], self.columns[entries]
        return SparseMatrix(self.numbers, picks, columns, starts, self.n_columns)

    def copy_of(self, rows: Indices) -> SparseMatrix:
        some = self.take(rows)
        cells = np.append(some.cells, self.numbers.values[0, :1])  # lest there be no number
        numbers = Matrix(cells[None, :], self.numbers.denominator)
        return dataclasses.replace(some, numbers=numbers, picks=np.arange(len(some.picks)))

    def used_columns(self, rows: Indices) -> Indices:
        """Return the columns in which these rows have entries, or else the first."""
        columns = np.unique(self.take(rows).columns).astype(np.intp)
        return columns if len(columns) else np.zeros(1, dtype=np.intp)

    def take_columns(self, columns: Indices) -> SparseMatrix:
        order = np.argsort(columns, kind="stable")
        firsts, lasts = (np.searchsorted(columns[order], self.columns, side) for side in _SIDES)
        entries = np.repeat(np.arange(len(self.picks)), lasts - firsts)
        places, rows = order[_ranges(firsts, lasts - firsts)], self.rows[entries]
        order = np.argsort(rows * len(columns) + places, kind="stable")
        shape = self.n_rows, len(columns)
        return SparseMatrix.of(self.numbers, self.picks[entries[order]], places[order], rows, shape)

    def transposed(self) -> SparseMatrix:
        """Exchange rows and columns."""
        order, shape = np.argsort(self.columns, kind="stable"), (self.n_columns, self.n_rows)
        entries = self.picks[order], self.rows[order], self.columns[order]
        return SparseMatrix.of(self.numbers, *entries, shape)

    def dense(self, most_cells: int | None = None) -> Matrix:
        shape, what = (self.n_rows, self.n_columns), "the sparse table, which this needs in full,"
        limits.require_cells(shape, what, most_cells or limits.MAX_TABLE_CELLS)
        values = np.zeros(shape, dtype=self.numbers.values.dtype)
        values[self.rows, self.columns] = self.cells
        return Matrix(values, self.numbers.denominator)

    def nonzeros(self) -> Iterator[tuple[Indices, NDArray[Any]]]:
        for entries in map(slice, self.starts, self.starts[1:]):
            yield self.columns[entries], self.numbers.values[0, self.picks[entries]]

    def filled_with(self, numbers: NDArray[Any]) -> Any:
        return self.with_cells(numbers[0, self.picks])

    def with_cells(self, cells: NDArray[Any]) -> Any:
        """Return a SciPy array that has one of these machine numbers for each entry."""
        from scipy.sparse import csr_array

        kind = np.int32 if max(len(cells), self.n_columns) < 2**31 else np.int64  # for speed
        return csr_array(
            (cells, self.columns.astype(kind), self.starts.astype(kind)),
            shape=(self.n_rows, self.n_columns),
        )

    def factor(self, integers: Integers) -> linear.Factor:
        width = _limb_width(self.most_terms)
        return _SparseFactor([self.filled_with(limb) for limb in _split(integers, width)], width)

    def integer_rows(self, rows: Rows | slice) -> tuple[Integers, list[int]]:
        some, denominators = self.take(rows)._whole()
        require_room((some.n_rows, some.n_columns))
        return some.dense().values, denominators

    def integer_matrix(self, rows: Rows, columns: Indices) -> tuple[SparseMatrix, list[int]]:
        some, denominators = self.take(rows)._whole()
        return some.take_columns(columns), denominators

    def bit_length(self, rows: Rows) -> int:
        return linear.bit_length(self.take(rows)._whole()[0].cells)

    def row_products(self, other: ExactMatrix, deadline: Deadline) -> Integers:
        require_room(shape := (self.n_rows, other.n_rows))
        right = cast(SparseMatrix, other)
        width, total = _limb_width(self.most_terms), np.zeros(shape, dtype=object)
        columns = [right.with_cells(limb).T.tocsr() for limb in _split(right.cells, width)]
        for i, limb in enumerate(map(self.with_cells, _split(self.cells, width))):
            for j, column in enumerate(columns):
                deadline.tick()
                part = (limb @ column).tocoo()
                total[part.row, part.col] += part.data.astype(object) << (i + j) * width
        return total

    def _whole(self) -> tuple[SparseMatrix, list[int]]:
        """Do what `integer_rows` does, without writing out the zeros."""
        found, denominators, step = [], [], 2**18 // (self.most_terms + 1) + 1
        for start in range(0, self.n_rows or 1, step):
            some = self.take(slice(start, start + step))
            is_entry = np.arange(some.most_terms + 1) < np.diff(some.starts)[:, None]
            packed = np.zeros(is_entry.shape, dtype=self.numbers.values.dtype)
            packed[is_entry] = some.cells
            integers, own = self.numbers.as_integers(packed)
            found.append(integers[is_entry])
            denominators += own
        numbers = Matrix(np.concatenate(found)[None, :])
        picks = np.arange(len(self.picks))
        return dataclasses.replace(self, numbers=numbers, picks=picks), denominators

    def dot(self, rows: Rows, vector: Sequence[int], deadline: Deadline) -> Iterator[Ratio]:
        products, denominator = self.take(rows)._times(vector, deadline, transpose=False)
        return ((each, denominator) for each in products)

    def combine(self, rows: Rows, weights: Sequence[int]) -> tuple[list[int], Fraction]:
        sums, denominator = self.take(rows)._times(weights, Deadline(), transpose=True)
        return sums, self.unit / denominator

    def _times(
        self, vector: Sequence[int], deadline: Deadline, *, transpose: bool
    ) -> tuple[list[int], int]:
        """Return the product with a vector, in multiples of `unit` over one denominator."""
        deadline.tick()
        terms, sums = (self.rows, self.columns) if transpose else (self.columns, self.rows)
        used = np.flatnonzero(np.bincount(terms))
        factors = np.zeros(len(vector), dtype=object)
        factors[used] = linear.objects([int(vector[at]) for at in used.tolist()])
        is_many = len(terms) > max(_BATCH, 4 * (self.n_rows + self.n_columns))
        if is_many and linear.bit_length(factors) < _SHORT:
            width = _limb_width(int(np.bincount(sums).max()))
            pieces, denominator = self._limbs(width)
            arrays = [each.T if transpose else each for each in map(self.with_cells, pieces)]
            return list(_SparseFactor(arrays, width).times(factors[:, None])[:, 0]), denominator
        [integers], [denominator] = self.numbers.as_integers(self.cells[None, :])
        total = np.zeros(self.n_columns if transpose else self.n_rows, dtype=object)
        needed = np.flatnonzero(factors[terms] != 0)
        for at in np.array_split(needed, len(needed) // _BATCH + 1):
            deadline.tick()
            np.add.at(total, sums[at], integers[at].astype(object) * factors[terms[at]])
        return total.tolist(), denominator

    def _limbs(self, width: int) -> tuple[Sequence[Integers], int]:
        """Cut the entries, as multiples of `unit` over one denominator, into limbs."""
        cells = self.cells
        if self.numbers.is_float:
            # Each limb is the next bits below the greatest cell's, so no Python int is made.
            rest, pieces = cells.astype(np.float64), []
            top = math.frexp(np.abs(rest).max())[1]
            if top - math.frexp(np.abs(rest).min())[1] < _SHORT:
                rest = np.ldexp(rest, -top)
                while rest.any():
                    rest *= 2.0**width
                    pieces.append(whole := rest.astype(np.int64))
                    rest -= whole
                return pieces[::-1], int(self.unit / Fraction(2) ** (top - width * len(pieces)))
        [integers], [denominator] = self.numbers.as_integers(cells[None, :])
        return list(_split(integers, width)), denominator


class _SparseFactor(linear.Factor):
    """SciPy arrays of limbs, lowest first."""

    def __init__(self, arrays: list[Any], width: int) -> None:
        self._arrays, self._width = arrays, width

    def times(self, right: Integers) -> Integers:
        pieces = _split(right, self._width)
        shape = len(pieces) + len(self._arrays) - 1, self._arrays[0].shape[0], right.shape[1]
        total, sums = np.zeros(shape[1:], dtype=object), np.zeros(shape, dtype=np.int64)
        for i, array in enumerate(self._arrays):
            for j, piece in enumerate(pieces):
                sums[i + j] += array @ piece
            if i % _SUMMED == _SUMMED - 1 or i == len(self._arrays) - 1:
                for place in range(i - i % _SUMMED, i + len(pieces)):
                    total += sums[place].astype(object) << place * self._width
                sums[:] = 0
        return total


def _limb_width(n_terms: int) -> int:
    """Return a width at which `_SUMMED` sums of this many products of limbs fit in 63 bits."""
    return (63 - (_SUMMED * n_terms).bit_length()) // 2


def _split(integers: Integers, width: int) -> Integers:
    count = limbs.n_needed(linear.bit_length(integers), width)
    return limbs.split(integers, width, count).astype(np.int64, order="C")


def _ranges(firsts: Integers, counts: Integers) -> Indices:
    """Join the ranges that have these starts and lengths."""
    offsets = np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    return np.asarray(np.arange(len(offsets)) + offsets)


def from_released_pickle(picks: Any, numbers: Matrix) -> SparseMatrix:
    """Take a SciPy array whose entry k stands for the kth number, counted from 1."""
    picks = picks.sorted_indices()
    return SparseMatrix(numbers, picks.data - 1, picks.indices, picks.indptr, picks.shape[1])
