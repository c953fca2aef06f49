"""A stored layer's exact values before the activation, one neuron at a time.

The network's evaluator gives all neurons on a block of rows, with a denominator a row. A readout
needs one neuron on all rows, in the coarsest common step, since each neuron lengthens the weights
by that step's denominator.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from certsep.exact.linear import Integers, objects
from certsep.exact.numbers import common_step
from certsep.network.layer import Layer, parameters_of
from certsep.runtime.deadline import Deadline
from certsep.theory.lattice import Lattice

NORM_GRID = 2**8  # over a ball, a neuron's norm is rounded up to a multiple of 1 over this
_BLOCK_CELLS = 2**17
_KEPT_CELLS = 2**19  # a layer with no more values than this computes them only once


class Responses:
    """The values of w·x + b, as whole multiples of `step`, on points or on balls around them."""

    def __init__(
        self, layer: Layer, points: Lattice, deadline: Deadline, radii: Sequence[Fraction] = ()
    ) -> None:
        self._points, self._deadline = points, deadline
        self._weights, bias = map(Lattice.of, parameters_of(layer))
        self.squared_norms: list[Fraction] = [
            value * self._weights.unit**2 for value in self._weights.squared_norms
        ]
        self.biases = [value * bias.unit for value in bias.integers[:, 0].tolist()]
        divisor = math.gcd(*self._weights.integers.ravel().tolist())
        self._divisor, product_step = divisor or 1, self._weights.unit * divisor * points.unit
        reaches = [radius / NORM_GRID for radius in radii]
        self.step = common_step([product_step, *self.biases, *reaches])
        self._factor = int(product_step / self.step)
        self._reaches = objects([int(reach / self.step) for reach in reaches])
        self._kept: dict[int, Integers] = {}

    def __len__(self) -> int:
        return len(self.biases)

    def backwards(self, activity: str) -> Iterator[tuple[int, Integers]]:
        """Yield each neuron's number and its value on every point, from the last to the first."""
        size = _BLOCK_CELLS // len(self._points) + 1
        for stop in range(len(self), 0, -size):
            start = max(stop - size, 0)
            if (products := self._kept.get(stop)) is None:
                weights = self._weights.integers[start:stop].astype(object) // self._divisor
                products = self._points.products(weights)
            if len(self) * len(self._points) <= _KEPT_CELLS:
                self._kept[stop] = products
            for neuron in reversed(range(start, stop)):
                self._deadline.tick(f"{activity}, neuron {len(self) - neuron:,} of {len(self):,}")
                bias = int(self.biases[neuron] / self.step)
                yield neuron, products[neuron - start] * self._factor + bias

    def spread(self, neuron: int) -> Integers | None:
        """Bound how far a neuron strays, within each ball, from its value at the centre."""
        if not self._reaches.any():
            return None
        square = math.ceil(self.squared_norms[neuron] * NORM_GRID**2)
        return self._reaches * (math.isqrt(square - 1) + 1 if square else 0)
