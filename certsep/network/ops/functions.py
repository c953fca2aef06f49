"""The enclosed functions that only graph layers have: erf, softplus, GELU by tanh, and 1/√t."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.exact import special
from certsep.exact.estimates import ROUNDOFF, Estimate, moderate
from certsep.exact.intervals import Intervals
from certsep.exact.limbs import Integers
from certsep.exact.numbers import to_hex
from certsep.exact.sigmoid import FLOAT_ERROR
from certsep.network.ops.cells import STEP, Product, rounded
from certsep.network.ops.operator import Activation
from certsep.network.ops.sigmoid import Sigmoid

_Floor = Callable[[int, int, int], int]  # of a function of top / bottom, times 2**precision


class Erf(Activation):
    """The error function."""

    name, is_rational = "erf", False

    def as_onnx(self) -> tuple[Activation, str | None, dict[str, float | str]]:
        return self, "Erf", {}

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        return _increasing(special.erf_floor, boxes[0], precision)

    def estimate(self, *estimates: Estimate) -> Estimate:
        values, errors, varies = estimates[0]
        errors = 1.13 * errors + FLOAT_ERROR + STEP  # the slope is at most 2/√π
        return Estimate(special.erf_in_floats(values), errors, varies)


class Softplus(Activation):
    """log(1 + exp(t)), which is ReLU plus log(1 + exp(-|t|)). Each term is rounded by itself."""

    name, is_rational = "softplus", False

    def as_onnx(self) -> tuple[Activation, str | None, dict[str, float | str]]:
        return self, "Softplus", {}

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        [box] = boxes
        relu = rounded(box.through(lambda ends: np.maximum(ends, 0)), precision)
        low, high = _floors(special.excess_floor, box, precision)
        return Intervals(relu.low + low, relu.high + high + 1, relu.denominators)

    def estimate(self, *estimates: Estimate) -> Estimate:
        values, errors, varies = near = estimates[0]
        errors = errors + FLOAT_ERROR + 2 * STEP + 2 * ROUNDOFF * moderate(near.sizes)
        values = np.maximum(values, 0) + special.excess_in_floats(values)
        return Estimate(values, errors * (1 + 8 * ROUNDOFF), varies)


class GeluTanh(Activation):
    """t times the increasing gate (1 + tanh(√(2/π) (t + 0.044715 t³))) / 2."""

    name, is_rational = "gelu_tanh", False

    def as_onnx(self) -> tuple[Activation, str | None, dict[str, float | str]]:
        return self, "Gelu", {"approximate": "tanh"}

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        gate = _increasing(special.gate_floor, boxes[0], precision)
        return Product().enclose(boxes[0], gate, precision=precision)

    def estimate(self, *estimates: Estimate) -> Estimate:
        values, errors, varies = near = estimates[0]
        # The gate is the sigmoid of u, whose rounding is under 16u of itself. As |u| times the
        # sigmoid's slope is below 1/4, that adds under 8u. The gate's own slope is below 1/2.
        t = values.clip(-64, 64)
        u = math.sqrt(8 / math.pi) * (t + 0.044715 * t * t * t)
        gate = Sigmoid().estimate(Estimate(u, 2 * errors + 32 * ROUNDOFF, varies))
        return Product().estimate(near, gate)


@dataclass(frozen=True)
class InverseRoot(Activation):
    """1 / √max(t, least), where `least` is positive. Only an end, never the true t, is below it."""

    least: Fraction
    is_rational = False

    @property
    def name(self) -> str:
        return f"rsqrt {to_hex(self.least)}"

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        [box], (top, bottom), root = boxes, self.least.as_integer_ratio(), _square_roots
        below = box.denominators * bottom << 2 * precision
        low, high = (np.maximum(x * bottom, top * box.denominators) for x in (box.low, box.high))
        ends = root(below // high), root((below - 1) // low) + 1
        return Intervals(*ends, np.full(below.shape, 1 << precision, dtype=object))

    def estimate(self, *estimates: Estimate) -> Estimate:
        values, errors, varies = estimates[0]
        least = moderate(np.array([self.least, 1 / self.least], dtype=np.float64))[0]
        greatest = 1 / np.sqrt(np.maximum(values.min(axis=0) - errors, least))
        errors = greatest**3 * errors / 2 + 8 * ROUNDOFF * greatest + STEP
        found = 1 / np.sqrt(np.maximum(values, least))
        return Estimate(found, errors * (1 + 64 * ROUNDOFF), varies)


_square_roots = np.frompyfunc(math.isqrt, 1, 1)


def _floors(floor: _Floor, box: Intervals, precision: int) -> tuple[Integers, Integers]:
    each: np.ufunc = np.frompyfunc(functools.cache(floor), 3, 1)  # the two ends may be one
    return each(box.low, box.denominators, precision), each(box.high, box.denominators, precision)


def _increasing(floor: _Floor, box: Intervals, precision: int) -> Intervals:
    """Enclose an increasing function by its floors, of which only that at zero is the value."""
    low, high = _floors(floor, box, precision)
    below = np.full(box.denominators.shape, 1 << precision, dtype=object)
    return Intervals(low, high + (box.high != 0), below)
