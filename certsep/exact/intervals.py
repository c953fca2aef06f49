"""Matrices of intervals with rational ends.

A sigmoid is rounded outwards to multiples of 2**-precision, so that any correct program finds the
very same ends.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

import numpy as np

from certsep.exact import linear
from certsep.exact.linear import Integers
from certsep.exact.matrix import ExactRows, Indices, Matrix
from certsep.exact.sigmoid import sigmoid_floors


class Boxes(Protocol):
    """Rows of intervals, which need not be known before they are asked for."""

    @property
    def n_columns(self) -> int: ...

    def take(self, rows: Indices) -> Intervals: ...


@dataclass(frozen=True, eq=False)
class Intervals:
    """Cell (i, j) runs from ``low[i, j]`` to ``high[i, j]``, both over ``denominators[i, 0]``."""

    low: Integers
    high: Integers
    denominators: Integers

    @classmethod
    def of(cls, matrix: ExactRows, rows: Indices | slice = slice(None)) -> Intervals:
        """Take some rows of an exact matrix."""
        integers, denominators = matrix.integer_rows(rows)
        values = integers.astype(object) * matrix.unit.numerator
        return cls(values, values, linear.objects(denominators)[:, None] * matrix.unit.denominator)

    @classmethod
    def between(cls, rows: Sequence[Sequence[tuple[Fraction, Fraction]]]) -> Intervals:
        """Take a table of pairs of ends."""
        commons = [math.lcm(*(end.denominator for ends in row for end in ends)) for row in rows]
        denominators = linear.objects(commons)[:, None]
        ends = np.array(rows, dtype=object) * denominators[:, :, None] // 1
        return cls(ends[:, :, 0], ends[:, :, 1], denominators)

    @classmethod
    def stack(cls, parts: Sequence[Intervals]) -> Intervals:
        """Join rows."""
        if len(parts) == 1:
            return parts[0]
        if all(each.is_point for each in parts):
            low = np.concatenate([each.low for each in parts])
            return cls(low, low, np.concatenate([each.denominators for each in parts]))
        columns = zip(*((each.low, each.high, each.denominators) for each in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @property
    def n_rows(self) -> int:
        return len(self.low)

    @property
    def n_columns(self) -> int:
        return int(self.low.shape[1])

    @property
    def is_point(self) -> bool:
        """Whether the ends are known to coincide, so that work on one serves for both."""
        return self.high is self.low

    def take(self, rows: Indices | slice) -> Intervals:
        """Return these rows."""
        low = self.low[rows]
        return Intervals(low, low if self.is_point else self.high[rows], self.denominators[rows])

    def ends(self, row: int, column: int) -> tuple[Fraction, Fraction]:
        """Return one cell."""
        common = self.denominators[row, 0]
        return Fraction(self.low[row, column], common), Fraction(self.high[row, column], common)

    def middles(self) -> Matrix:
        """Return the midpoints."""
        return Matrix.from_ratios(self.low + self.high, 2 * self.denominators)

    def corners(self, is_high: Integers) -> Matrix:
        """Return one end of each cell."""
        return Matrix.from_ratios(np.where(is_high, self.high, self.low), self.denominators)

    def through(self, increasing: Callable[[Integers], Integers], divisor: int = 1) -> Intervals:
        """Apply an increasing map to the numerators, and then divide."""
        low = increasing(self.low)
        high = low if self.is_point else increasing(self.high)
        return Intervals(low, high, self.denominators * divisor)

    def sigmoid(self, precision: int) -> Intervals:
        """Apply the sigmoid, rounding outwards to multiples of 2**-precision."""
        low = sigmoid_floors(self.low, self.denominators, precision)
        high = low if self.is_point else sigmoid_floors(self.high, self.denominators, precision)
        high = high + (self.high != 0)  # only at 0 is the sigmoid of a rational number rational
        return Intervals(low, high, np.full(self.denominators.shape, 1 << precision, dtype=object))
