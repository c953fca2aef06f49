"""The piecewise-linear activations: ReLU, leaky ReLU and the identity."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np

from certsep.exact.estimates import ROUNDOFF, UNDERFLOW, Estimate, moderate
from certsep.exact.intervals import Intervals
from certsep.exact.numbers import NumberError, parse_decimal, to_hex
from certsep.network.ops.operator import Activation

_PLAIN = {"relu": Fraction(0), "linear": Fraction(1)}
_LEAKY = re.compile(r"leaky_relu(?:\(([^/]+?)(?:/([1-9][0-9]{0,599}))?\))?")
_MOST_SLOPE_BITS = 1200  # room for any float, and short enough to write in decimal


@dataclass(frozen=True)
class Relu(Activation):
    """The slope is 1 above zero and `slope`, which is never negative, below it."""

    slope: Fraction
    is_rational = True

    @property
    def is_linear(self) -> bool:  # type: ignore[override]
        return self.slope == 1

    @classmethod
    def parse(cls, name: str) -> Self | None:
        if (match := _LEAKY.fullmatch(name)) is None:
            return cls(_PLAIN[name]) if name in _PLAIN else None
        try:
            slope = Fraction(*parse_decimal(match[1] or "0.01")) / int(match[2] or 1)
        except NumberError:
            return None
        is_short = max(slope.as_integer_ratio()).bit_length() <= _MOST_SLOPE_BITS
        return cls(slope) if slope >= 0 and is_short else None

    @property
    def name(self) -> str:
        plain = (name for name, slope in _PLAIN.items() if slope == self.slope)
        return next(plain, f"leaky_relu({self.slope})")

    @property
    def name_in_problem(self) -> str:
        return self.name if self.name in _PLAIN else f"leaky {to_hex(self.slope)}"

    def as_onnx(self) -> tuple[Activation, str | None, dict[str, float | str]]:
        with np.errstate(all="ignore"):
            near = Relu(Fraction(float(np.float32(float(self.slope)))))
        if near.name in _PLAIN:
            return near, None if near.slope else "Relu", {}
        return near, "LeakyRelu", {"alpha": float(near.slope)}

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        [box], (rise, run) = boxes, self.slope.as_integer_ratio()
        if self.slope == 1:
            return box
        if self.slope == 0:
            return box.through(lambda ends: np.maximum(ends, 0))
        return box.through(lambda ends: np.where(ends > 0, ends * run, ends * rise), run)

    def estimate(self, *estimates: Estimate) -> Estimate:
        values, errors, varies = near = estimates[0]
        if self.slope == 1:
            return near
        if self.slope == 0:
            may_fire = values.max(axis=0) > -errors
            return Estimate(np.maximum(values, 0), errors * may_fire, varies & may_fire)
        factor = moderate(np.array(float(self.slope)))
        errors = max(1.0, float(factor)) * errors + 4 * ROUNDOFF * factor * moderate(near.sizes)
        values = np.where(values < 0, values * factor, values)
        return Estimate(values, (errors + UNDERFLOW) * (1 + 16 * ROUNDOFF), varies)
