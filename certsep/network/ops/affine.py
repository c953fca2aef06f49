"""Weights and a bias: a dense layer, or any other linear map as a sparse matrix."""

import dataclasses
import math
from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.estimates import ROUNDOFF, UNDERFLOW, Estimate, as_floats, moderate
from certsep.exact.float_view import Floats
from certsep.exact.intervals import Intervals
from certsep.exact.limbs import Integers
from certsep.exact.linear import Factor
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.network.ops.operator import Names, Operator, Parts, by_row_and_neuron


@dataclass(frozen=True, eq=False)
class Affine(Operator):
    """The map ``weight @ x + bias``."""

    weight: ExactMatrix
    bias: Matrix  # one column
    is_rational = is_linear = True

    def parts(self) -> Parts:
        return Parts("dense", (), (self.weight, self.bias))

    def afresh(self) -> Operator:
        return dataclasses.replace(
            self, weight=self.weight.afresh(), bias=self.bias.afresh().dense()
        )

    def fits(self, *widths: int) -> bool:
        return widths == (self.weight.n_columns,)

    def width(self, *widths: int) -> int:
        return self.weight.n_rows

    @cached_property
    def _integers(self) -> tuple[Integers, int]:
        return whole_numbers(self.weight.numbers)

    @cached_property
    def _weights(self) -> Factor:
        return self._factor(self._integers[0])

    @cached_property
    def _sizes(self) -> Factor:
        return self._factor(np.abs(self._integers[0]))

    @cached_property
    def _biases(self) -> tuple[Integers, int]:
        """The biases, over a denominator that suits the weights too."""
        integers, own = self.bias.over_one_denominator()
        common = math.lcm(self._integers[1], own)
        return self._by_output(integers[:, 0] * (common // own)), common

    def _factor(self, integers: Integers) -> Factor:
        return self.weight.factor(integers)

    def _by_output(self, biases: NDArray[Any]) -> NDArray[Any]:
        return biases

    def _times(self, numbers: Floats, rows: Floats) -> Floats:
        """Multiply in floats, with these numbers in the weights' places."""
        return np.asarray(rows @ self.weight.filled_with(numbers).T)

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        [box], (biases, common) = boxes, self._biases
        stretch = common // self._integers[1]
        if box.is_point:
            low = self._weights.times(box.low.T).T
        else:  # by midpoint and radius, which takes two products where the ends would take four
            spread = self._sizes.times((box.high - box.low).T).T
            low = self._weights.times((box.low + box.high).T).T - spread >> 1
        low = stretched(low, stretch)
        if biases.any():
            low = low + box.denominators * biases
        high = low if box.is_point else low + stretched(spread, stretch)
        return Intervals(low, high, box.denominators * common)

    def identify(self, *names: Names) -> Names:
        return by_row_and_neuron(names[0], neuron_keys(self.weight, self.bias))

    def estimate(self, *estimates: Estimate) -> Estimate:
        [near], numbers = estimates, self.weight.numbers
        weight, bias = as_floats(numbers), self._by_output(as_floats(self.bias)[:, 0])
        # Each weight was rounded by at most 3u, and a sum of d + 1 terms in any order errs by about
        # (d + 1)u. This has a factor of four to spare, which covers the rounding of the bound.
        slack = 4 * (self.weight.most_terms + 8) * ROUNDOFF
        [errors] = self._times(np.abs(weight), (near.errors + slack * moderate(near.sizes))[None])
        errors += slack * np.abs(bias)
        values = self._times(weight, near.values)
        values += bias
        links = (numbers.values != 0).astype(np.float32)  # the floats may have underflowed
        [varies] = self._times(links, near.varies[None].astype(np.float32)) > 0
        return Estimate(values, (errors + UNDERFLOW) * (1 + slack), varies)


def whole_numbers(matrix: Matrix) -> tuple[Integers, int]:
    """Put a matrix over one denominator: in int64, which is quick to cut up, if it fits."""
    integers, unit = matrix.multiples()
    if unit.numerator > 1:
        integers = integers.astype(object) * unit.numerator
    return integers, unit.denominator


def stretched(integers: Integers, factors: Integers | int) -> Integers:
    """Multiply, unless by 1, which takes as long on Python's integers."""
    return integers if np.all(factors == 1) else integers * factors


def neuron_keys(weight: ExactMatrix, bias: Matrix) -> list[Hashable]:
    """Give each output a key, shared with those that have the same weights and bias."""
    return list(zip(row_keys(weight), bias.to_objects()[:, 0], strict=True))


def row_keys(matrix: ExactMatrix) -> list[Hashable]:
    """Give each row a key, shared with those that equal it."""
    denominator = matrix.numbers.denominator

    def values(cells: list[float | Fraction]) -> tuple[float | Fraction, ...]:
        return tuple(cells if denominator == 1 else (Fraction(c) / denominator for c in cells))

    return [(tuple(at.tolist()), values(cells.tolist())) for at, cells in matrix.nonzeros()]
