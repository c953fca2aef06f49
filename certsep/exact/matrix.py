"""The interface of exact matrices, and the dense one, which leaves a user's array as it is."""

from __future__ import annotations

import abc
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact import limbs, linear
from certsep.exact.float_rows import extents, float_rows
from certsep.exact.limbs import MOST_TERMS
from certsep.exact.linear import Integers
from certsep.exact.numbers import Ratio
from certsep.exact.rounding import require_ieee_mode
from certsep.runtime.deadline import Deadline

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Rows = Sequence[int] | Indices

_BLOCK_CELLS = 2**18
_FEW_CELLS, _MOST_FLOAT_BITS = 400, 112  # limbs pay from the first; float32 holds the second
_as_fractions: Callable[[Any, Any], NDArray[Any]] = np.frompyfunc(Fraction, 2, 1)


class ExactRows(abc.ABC):
    """A table of rational numbers that gives its rows as integers."""

    n_columns: int

    @property
    @abc.abstractmethod
    def n_rows(self) -> int: ...

    @property
    @abc.abstractmethod
    def unit(self) -> Fraction:
        """The factor that `integer_rows` leaves out, so that huge or tiny floats stay short."""

    @abc.abstractmethod
    def integer_rows(self, rows: Rows | slice) -> tuple[Integers, list[int]]:
        """Return integers and a denominator a row: row i is ``unit * integers[i] / q[i]``.

        A row gets the same integers whichever rows are asked for with it.
        """

    def integer_matrix(self, rows: Rows, columns: Indices) -> tuple[ExactMatrix, list[int]]:
        """Return some columns of `integer_rows`, sparsely if they are stored so."""
        integers, denominators = self.integer_rows(rows)
        is_all = np.array_equal(columns, np.arange(self.n_columns))
        return Matrix(integers if is_all else integers[:, columns]), denominators

    def products(
        self, rows: Rows, others: Rows | None, columns: Indices, deadline: Deadline
    ) -> tuple[Integers, list[int]]:
        """Multiply each row of that matrix by each of these others, or of its own.

        Its denominators come with the products.
        """
        left, denominators = self.integer_matrix(rows, columns)
        right = left if others is None else self.integer_matrix(others, columns)[0]
        return left.row_products(right, deadline), denominators

    def blocks(self, n_rows: int | None = None, times: int = 1) -> Iterator[slice]:
        """Cut this many rows (by default all) into slices that keep temporaries small."""
        step = times * _BLOCK_CELLS // self.n_columns + 1
        stop = self.n_rows if n_rows is None else n_rows
        return (slice(start, start + step) for start in range(0, stop, step))

    def bit_length(self, rows: Rows) -> int:
        """Return the length of the longest integer of these rows."""
        blocks = (self.integer_rows(rows[block])[0] for block in self.blocks(len(rows)))
        return max(map(linear.bit_length, blocks))

    def _whole_rows(self, rows: Rows) -> tuple[Integers, list[int]]:
        """Return what `integer_rows` does, in any form that `linear.apply` takes."""
        return self.integer_rows(rows)

    def dot(self, rows: Rows, vector: Sequence[int], deadline: Deadline) -> Iterator[Ratio]:
        """Yield the product of each of these rows with the vector, in multiples of `unit`.

        Each comes over a positive denominator, and is not reduced.
        """
        for block in self.blocks(len(rows), times=8):  # each cuts the vector up again
            deadline.tick()
            integers, denominators = self._whole_rows(rows[block])
            yield from zip(linear.apply(integers, vector), denominators, strict=True)

    def combine(self, rows: Rows, weights: Sequence[int]) -> tuple[list[int], Fraction]:
        """Return the weighted sum of these rows, as integers and their common factor."""
        integers, denominators = self._whole_rows(rows)
        common = math.lcm(*set(denominators))
        scaled = [w * (common // q) for w, q in zip(weights, denominators, strict=True)]
        return linear.apply(integers.T, scaled), self.unit / common

    def dense(self, most_cells: int | None = None) -> Matrix:
        """Write out every cell. A sparse matrix refuses past a limit, by default a table's."""
        integers, denominators = self.integer_rows(slice(None))
        top, bottom = self.unit.as_integer_ratio()
        below = linear.objects(denominators)[:, None] * bottom
        return Matrix.from_ratios(integers.astype(object) * top, below)


class ExactMatrix(ExactRows):
    """Rows that are stored, densely or sparsely."""

    numbers: Matrix  # what is stored

    @property
    @abc.abstractmethod
    def most_terms(self) -> int:
        """The greatest number of stored cells in a row."""

    @abc.abstractmethod
    def with_numbers(self, numbers: Matrix) -> ExactMatrix:
        """Put other numbers in the places of the stored ones."""

    @abc.abstractmethod
    def filled_with(self, numbers: NDArray[Any]) -> Any:
        """Do the same with machine numbers, giving an array of NumPy's or SciPy's."""

    @abc.abstractmethod
    def factor(self, integers: Integers) -> linear.Factor:
        """Do the same with integers of any length, giving the left side of exact products."""

    @abc.abstractmethod
    def take(self, rows: Indices) -> ExactMatrix:
        """Return these rows."""

    @abc.abstractmethod
    def take_columns(self, columns: Indices) -> ExactMatrix:
        """Return these columns."""

    @abc.abstractmethod
    def nonzeros(self) -> Iterator[tuple[Indices, NDArray[Any]]]:
        """Yield each row's columns that are not zero, and their cells before the denominator."""

    def row_products(self, other: ExactMatrix, deadline: Deadline) -> Integers:
        """Multiply each row by each of another matrix's. Both come from `integer_matrix`."""
        if other is self:
            return linear.gram(self.numbers.values, deadline)
        deadline.tick()
        return linear.multiply(self.numbers.values, other.numbers.values.T)

    def copy_of(self, rows: Indices) -> ExactMatrix:
        """Return these rows, sharing no memory with this matrix."""
        return self.take(rows)

    def afresh(self) -> ExactMatrix:
        """Return the same matrix, with nothing that has been computed from it."""
        return self.with_numbers(Matrix(self.numbers.values, self.numbers.denominator))


@dataclass(frozen=True, eq=False)
class Matrix(ExactMatrix):
    """The matrix ``values / denominator``.

    The values are finite floats of at most 64 bits, fixed-width integers, or objects that are
    ints and Fractions. Floats always have the denominator 1.
    """

    values: NDArray[Any]
    denominator: int = 1

    def __post_init__(self) -> None:
        require_ieee_mode()  # all data passes here, and so does every verification

    @classmethod
    def from_ratios(cls, numerators: Integers, denominators: Integers) -> Matrix:
        """Build from two arrays of Python ints; the denominators broadcast."""
        distinct = set(denominators.ravel().tolist())
        sample = denominators.ravel()[:: denominators.size // 1000 + 1]
        affordable = 256 + 2 * sorted(sample)[len(sample) // 2].bit_length()
        common = 1
        for denominator in distinct:
            common = math.lcm(common, denominator)
            if common.bit_length() > affordable:  # sharing it would lengthen every cell
                return cls(_as_fractions(numerators, denominators))
        values = numerators * (common // denominators) if len(distinct) > 1 else numerators
        return cls(values.astype(np.int64) if linear.bit_length(values) < 64 else values, common)

    @classmethod
    def stack(cls, matrices: Sequence[Matrix], axis: int = 0) -> Matrix:
        """Join matrices along an axis without changing any value."""
        if len({(part.values.dtype, part.denominator) for part in matrices}) == 1:
            values = np.concatenate([part.values for part in matrices], axis=axis)
            return cls(values, matrices[0].denominator)
        if all(part.fits_float64() for part in matrices):
            return cls(np.concatenate([p.values for p in matrices], axis=axis, dtype=np.float64))
        return cls.of(np.concatenate([part.to_objects() for part in matrices], axis=axis))

    @classmethod
    def of(cls, table: Any) -> Matrix:
        """Take rows of ints and Fractions, over one denominator where that is short."""
        cells = np.asarray(table, dtype=object)
        return cls.from_ratios(*np.frompyfunc(lambda cell: cell.as_integer_ratio(), 1, 2)(cells))

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @property
    def n_columns(self) -> int:  # type: ignore[override]
        return int(self.values.shape[1])

    @property
    def numbers(self) -> Matrix:  # type: ignore[override]
        return self

    @property
    def most_terms(self) -> int:
        return self.n_columns

    @property
    def is_float(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def is_native(self) -> bool:
        """Whether ``values`` alone is the matrix, in one of NumPy's own number types."""
        return self.denominator == 1 and self.values.dtype != object

    def fits_float64(self) -> bool:
        """Whether ``values.astype(float64)`` is sure to be this matrix exactly."""
        return self.is_float or (self.is_native and linear.bit_length(self.values) <= 53)

    def __reduce__(self) -> tuple[type[Matrix], tuple[NDArray[Any], int]]:
        return Matrix, (self.values, self.denominator)

    def with_numbers(self, numbers: Matrix) -> Matrix:
        return numbers

    def filled_with(self, numbers: NDArray[Any]) -> Any:
        return numbers

    def factor(self, integers: Integers) -> linear.Factor:
        return linear.Factor(integers)

    def take(self, rows: Indices) -> Matrix:
        return Matrix(self.values[rows], self.denominator)

    def take_columns(self, columns: Indices) -> Matrix:
        return Matrix(self.values.take(columns, 1), self.denominator)

    def nonzeros(self) -> Iterator[tuple[Indices, NDArray[Any]]]:
        for row in self.values:
            yield (columns := np.flatnonzero(row)), row[columns]

    def dense(self, most_cells: int | None = None) -> Matrix:
        return self

    def to_objects(self) -> NDArray[Any]:
        """Return every cell as an int or a Fraction."""
        cells = self.values.astype(object)
        if self.is_float:
            return np.asarray(np.frompyfunc(Fraction, 1, 1)(cells))
        return cells if self.denominator == 1 else _as_fractions(cells, self.denominator)

    @cached_property
    def ranges(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each column's least and greatest value."""
        return _ranges(self.values)

    @cached_property
    def _top_exponent(self) -> int:
        low, high = self.ranges
        return math.frexp(max(float(high.max()), -float(low.min())))[1]

    @cached_property
    def unit(self) -> Fraction:
        return Fraction(2) ** self._top_exponent if self.is_float else Fraction(1, self.denominator)

    def integer_rows(self, rows: Rows | slice) -> tuple[Integers, list[int]]:
        wanted = rows if isinstance(rows, slice) else np.asarray(rows, dtype=np.intp)
        return self.as_integers(self.values[wanted])

    def _whole_rows(self, rows: Rows) -> tuple[Integers, list[int]]:
        """Scale floats to whole floats where their range allows, which spares converting them."""
        is_long = max(len(rows), self.n_columns) > MOST_TERMS
        if not self.is_float or len(rows) * self.n_columns < _FEW_CELLS or is_long:
            return self.integer_rows(rows)
        block = self.values[np.asarray(rows)].astype(
            np.promote_types(self.values.dtype, "f4"), copy=False
        )
        sizes, top = np.abs(block), self._top_exponent
        least = math.frexp(sizes.min() or sizes.min(where=sizes > 0, initial=sizes.max()))[1]
        lowest = min(least - np.finfo(self.values.dtype).nmant - 1, top)
        if max(top - lowest, abs(lowest)) > _MOST_FLOAT_BITS:
            return self.as_integers(block)
        block *= 2.0**-lowest
        return block, [1 << top - lowest] * len(block)

    def _extents(self, rows: Rows) -> tuple[NDArray[Any], NDArray[Any]]:
        return extents(self.values, np.asarray(rows), self._top_exponent)

    def bit_length(self, rows: Rows) -> int:
        return int(self._extents(rows)[1].max()) if self.is_float else super().bit_length(rows)

    def products(
        self, rows: Rows, others: Rows | None, columns: Indices, deadline: Deadline
    ) -> tuple[Integers, list[int]]:
        """Multiply rows of floats as whole floats, which spares making Python ints of them."""
        if self.is_float and others is None and linear.suits_gram(len(rows), len(columns)):
            lowest, lengths = self._extents(rows)
            if (bits := int(lengths.max())) <= _MOST_FLOAT_BITS:
                block = self.values[np.asarray(rows)]
                block = block if len(columns) == self.n_columns else block[:, columns]
                whole = np.ldexp(block, -lowest[:, None], dtype=np.promote_types(block.dtype, "f4"))
                denominators = [1 << self._top_exponent - bit for bit in lowest.tolist()]
                return limbs.gram(whole, bits, deadline), denominators
        return super().products(rows, others, columns, deadline)

    def as_integers(self, block: NDArray[Any]) -> tuple[Integers, list[int]]:
        """Do what `integer_rows` does, for any rows made of this matrix's values and zeros."""
        if self.is_float and block.size:
            return float_rows(block, self._top_exponent)
        if block.dtype != object or set(map(type, block.flat)) <= {int}:
            return block, [1] * len(block)
        denominators = [math.lcm(*(cell.denominator for cell in row)) for row in block]
        integers = [
            [cell.numerator * (common // cell.denominator) for cell in row]
            for row, common in zip(block, denominators, strict=True)
        ]
        return np.array(integers, dtype=object), denominators

    def dot(self, rows: Rows, vector: Sequence[int], deadline: Deadline) -> Iterator[Ratio]:
        if 2 * vector.count(0) <= len(vector) or not len(rows):
            return super().dot(rows, vector, deadline)
        if not (used := [column for column, value in enumerate(vector) if value]):
            return itertools.repeat((0, 1), len(rows))
        part = Matrix(self.values[np.ix_(np.asarray(rows), np.array(used))], self.denominator)
        products = part.dot(np.arange(len(rows)), [vector[column] for column in used], deadline)
        top, bottom = (part.unit / self.unit).as_integer_ratio()
        return ((product * top, denominator * bottom) for product, denominator in products)

    def multiples(self) -> tuple[Integers, Fraction]:
        """Return the whole matrix as multiples of one unit, in int64 if they have 62 bits."""
        integers, denominators = self.integer_rows(slice(None))
        common = math.lcm(*set(denominators))
        factors = linear.objects([common // each for each in denominators])[:, None]
        kind = (
            np.int64 if linear.bit_length(integers) + linear.bit_length(factors) <= 62 else object
        )
        return integers.astype(kind) * factors.astype(kind), self.unit / common

    def over_one_denominator(self) -> tuple[Integers, int]:
        """Return the whole matrix as Python ints over their least common denominator."""
        integers, unit = self.multiples()
        return integers.astype(object) * unit.numerator, unit.denominator


def _ranges(cells: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Short rows are first laid side by side, since NumPy reduces long ones far more quickly."""
    fold = 2048 // cells.shape[1] + 1
    if len(cells) > 64 * fold and cells.flags.c_contiguous and cells.dtype != object:
        wide, rest = np.split(cells, [len(cells) // fold * fold])
        wide = wide.reshape(-1, fold * cells.shape[1])
        bands = (wide[start : start + 32] for start in range(0, len(wide), 32))  # each in the cache
        low, high = wide[0].copy(), wide[0].copy()
        for band in bands:
            np.minimum(low, band.min(axis=0), out=low)
            np.maximum(high, band.max(axis=0), out=high)
        cells = np.vstack([low.reshape(fold, -1), high.reshape(fold, -1), rest])
    return cells.min(axis=0), cells.max(axis=0)
