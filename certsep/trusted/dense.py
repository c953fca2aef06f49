"""Dense layers, and the activations that are linear on each side of zero."""

import functools
import math
from collections.abc import Callable, Iterable

from certsep.trusted.base import Box, Vector, expect
from certsep.trusted.kernel import at_both_ends, least_product
from certsep.trusted.problem_file import ACTIVATIONS, LAYERS, Activate, Matrix, Ratio, cell

Neurons = Callable[[], Iterable[tuple[Vector, int]]]  # lists each output's weights and bias


def whole_neurons(weight: Matrix, bias: Matrix) -> tuple[list[tuple[Vector, int]], int]:
    """Return each output's weights and bias in whole numbers, and their denominator."""
    expect(bias.width == 1 and len(bias.rows) == len(weight.rows) > 0, "one bias an output")
    common = math.lcm(*{bottom for _, bottom in weight.rows + bias.rows})
    weights, biases = (
        [{j: top * (common // bottom) for j, top in row.items()} for row, bottom in matrix.rows]
        for matrix in (weight, bias)
    )
    return [(row, own.get(0, 0)) for row, own in zip(weights, biases, strict=True)], common


def dense_layer(weight: Matrix, bias: Matrix) -> Callable[[Box], Box]:
    """Return the rule that bounds weight . x + bias."""
    neurons, common = whole_neurons(weight, bias)
    return functools.partial(affine, lambda: neurons, common)


def affine(neurons: Neurons, common: int, box: Box) -> Box:
    """Return each neuron's least and greatest sum over a box."""
    one = box[2]
    return at_both_ends(
        lambda *ends: {i: least_product(w, *ends) + b * one for i, (w, b) in enumerate(neurons())},
        box,
        common,
    )


def bend(slope: Ratio, box: Box, _precision: int) -> Box:
    """Multiply what is below zero by a slope. That is not negative, so the ends stay the ends."""
    rise, run = slope
    return at_both_ends(
        lambda end, _: {j: t * (run if t > 0 else rise) for j, t in end.items() if t > 0 or rise},
        box,
        run,
    )


def leaky(slope: str) -> tuple[Activate, bool]:
    """Return the rule of a leaky ReLU, whose slope is positive."""
    expect(cell(slope)[0] > 0, "a positive slope")
    return functools.partial(bend, cell(slope)), True


LAYERS["dense"] = dense_layer
ACTIVATIONS["linear"] = lambda _: (functools.partial(bend, (1, 1)), True)
ACTIVATIONS["relu"] = lambda _: (functools.partial(bend, (0, 1)), True)
ACTIVATIONS["leaky "] = leaky
