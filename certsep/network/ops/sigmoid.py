"""The sigmoid and tanh, whose values are irrational and so are enclosed."""

from certsep.exact.estimates import LEAST_PRECISION, ROUNDOFF, Estimate
from certsep.exact.intervals import Intervals
from certsep.exact.sigmoid import FLOAT_ERROR, sigmoid_in_floats
from certsep.network.ops.operator import Activation


class Sigmoid(Activation):
    """1 / (1 + exp(-t))."""

    name, is_rational = "sigmoid", False

    def as_onnx(self) -> tuple[Activation, str | None, dict[str, float | str]]:
        return self, "Sigmoid", {}

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        return boxes[0].sigmoid(precision)

    def estimate(self, *estimates: Estimate) -> Estimate:
        values, errors, varies = estimates[0]
        errors = errors / 4 + FLOAT_ERROR + 2.0**-LEAST_PRECISION  # the slope is at most 1/4
        return Estimate(sigmoid_in_floats(values), errors * (1 + 8 * ROUNDOFF), varies)


class Tanh(Activation):
    """2 sigmoid(2t) - 1."""

    name, is_rational = "tanh", False

    def as_onnx(self) -> tuple[Activation, str | None, dict[str, float | str]]:
        return self, "Tanh", {}

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        box = boxes[0].through(lambda ends: 2 * ends).sigmoid(precision)
        return box.through(lambda ends: 2 * ends - box.denominators)

    def estimate(self, *estimates: Estimate) -> Estimate:
        values, errors, varies = estimates[0]
        half = Sigmoid().estimate(Estimate(2 * values, 2 * errors, varies))
        # The sigmoid's error has room for the one rounding that this adds.
        return Estimate(2 * half.values - 1, 2 * half.errors, varies)
