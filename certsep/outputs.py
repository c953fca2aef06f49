"""A ReLU network's outputs in floats with a proved error bound, and exactly only row by row.

Most rows are far from any plane that matters, so their exact features are never needed.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from certsep.evaluation import forward
from certsep.exact.image import Floats, Image
from certsep.exact.intervals import Affine, Intervals
from certsep.exact.linear import Integers
from certsep.exact.matrix import ExactRows, Matrix, Rows
from certsep.network import Network
from certsep.watch import Watch

_HUGE, _UNDERFLOW = 2.0**200, 2.0**-700  # the second exceeds all that is lost below the first
_SHARP = 2.0**-30  # a column's error beside its spread, past which floats are little help


class Outputs(ExactRows):
    """The exact outputs, each row computed when it is first asked for."""

    denominator = 1

    def __init__(self, network: Network, points: Matrix) -> None:
        self._points = points
        self._maps = [
            (Affine(each._weight, each._bias), each.activation) for each in network.layers
        ]
        self._common = points.unit.denominator * math.prod(step.common for step, _ in self._maps)
        self._width = network.layers[-1]._weight.n_rows
        self._known: dict[int, tuple[Integers, int]] = {}

    @property
    def n_rows(self) -> int:
        return self._points.n_rows

    @property
    def n_columns(self) -> int:
        return self._width

    @property
    def unit(self) -> Fraction:
        return Fraction(1, self._common)

    def integer_rows(self, rows: Rows | slice) -> tuple[Integers, list[int]]:
        wanted = range(self.n_rows)[rows] if isinstance(rows, slice) else list(map(int, rows))
        if missing := [row for row in wanted if row not in self._known]:
            box = Intervals.of(self._points, np.array(missing))
            for affine, activation in self._maps:
                box = affine(box).activated(activation, 0)
            rest = (box.denominators[:, 0] // self._common).tolist()
            self._known.update(zip(missing, zip(box.low, rest, strict=True), strict=True))
        found = [self._known[row] for row in wanted]
        integers = np.array([each for each, _ in found], dtype=object).reshape(-1, self._width)
        return integers, [each for _, each in found]


def features(
    network: Network, points: Matrix, watch: Watch, *, shift: bool
) -> tuple[ExactRows, Image]:
    """Return the exact outputs and their picture: lazily, wherever floats show them sharply."""
    if network.layers and (near := estimate(network, points)) is not None:
        values, errors = near
        low, high = values.min(axis=0), values.max(axis=0)
        # This also keeps a column from being left out as constant unless it is exactly zero.
        if (errors <= _SHARP * (high - low)).all():
            return Outputs(network, points), Image.of(Matrix(values), shift=shift).blurred(errors)
    exact = forward(network, points, watch)
    return exact, Image.of(exact, shift=shift)


@np.errstate(all="ignore")
def estimate(network: Network, points: Matrix) -> tuple[Floats, Floats] | None:
    """Return the outputs in floats with each column's error bound, or None if they are huge."""
    if (values := _as_floats(points)) is None:
        return None
    errors = np.zeros(points.n_columns)
    for layer in network.layers:
        weight, bias = _as_floats(layer._weight), _as_floats(layer._bias)
        sizes = np.maximum(values.max(axis=0), -values.min(axis=0)) + errors
        if weight is None or bias is None or not sizes.max() < _HUGE:
            return None
        # With u = 2**-53, inputs and weights are each rounded by at most 3u, and a sum of d + 1
        # terms in any order errs by about (d + 1)u. This has a factor of four to spare.
        slack = 4 * (len(sizes) + 8) * 2.0**-53
        errors = np.abs(weight) @ (errors + slack * sizes) + slack * np.abs(bias[:, 0])
        errors = (errors + _UNDERFLOW) * (1 + slack)
        values = values @ weight.T
        values += bias[:, 0]
        if layer.activation == "relu":
            errors[values.max(axis=0) <= -errors] = 0
            np.maximum(values, 0, out=values)
    return values, errors


def _as_floats(matrix: Matrix) -> Floats | None:
    try:
        values = matrix.values.astype(np.float64, copy=False)
        values = values if matrix.denominator == 1 else values / float(matrix.denominator)
    except OverflowError:
        return None
    return values if max(values.max(), -values.min()) < _HUGE else None
