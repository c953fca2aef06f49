"""A network's outputs: exact through ReLU and linear layers, and enclosed through the others."""

from __future__ import annotations

import dataclasses

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact import linear
from certsep.exact.intervals import Affine, Intervals
from certsep.exact.matrix import Matrix
from certsep.limits import MAX_PRECISION
from certsep.network import SMOOTH, Dense, Network
from certsep.watch import Watch


def forward(network: Network, points: Matrix, watch: Watch) -> Matrix:
    """Return the network's exact output on every point."""
    if (number := first_smooth(network)) is not None:
        name = network.layers[number].activation
        raise InputError(f"layer {number + 1} is {name}, so its outputs are not exact numbers")
    for number, layer in enumerate(network.layers, start=1):
        points = _apply(layer, points, watch, f"exact forward pass, layer {number}")
    return points


def first_smooth(network: Network) -> int | None:
    """Return the position of the first sigmoid or tanh layer."""
    return next((at for at, each in enumerate(network.layers) if each.activation in SMOOTH), None)


def exact_part(network: Network, points: Matrix, watch: Watch) -> Matrix:
    """Go as far as is exact: to just before the first smooth activation, or to the end."""
    if (at := first_smooth(network)) is not None:
        last = dataclasses.replace(network.layers[at], activation="linear")
        network = Network((*network.layers[:at], last))
    return forward(network, points, watch)


def enclose(network: Network, points: Matrix, precision: int, watch: Watch) -> Intervals:
    """Enclose the network's output on every point."""
    return enclose_from(network, exact_part(network, points, watch), precision, watch)


def enclose_from(network: Network, start: Matrix, precision: int, watch: Watch) -> Intervals:
    """Enclose the output, given `exact_part`."""
    if (at := first_smooth(network)) is None:
        return Intervals.of(start)
    parts = []
    for block in start.blocks():
        watch.tick(f"enclosing to {precision:,} bits, row {block.start:,} of {start.n_rows:,}")
        parts.append(Intervals.of(start, block).activated(network.layers[at].activation, precision))
    return enclose_boxes(network[at + 1 :], Intervals.stack(parts), precision, watch)


def enclose_boxes(network: Network, boxes: Intervals, precision: int, watch: Watch) -> Intervals:
    """Enclose the output over each row's whole box."""
    maps = [(Affine(layer._weight, layer._bias), layer.activation) for layer in network.layers]
    widest = max((layer._weight.n_rows for layer in network.layers), default=1)
    parts, count = [], len(boxes.low)
    for rows in np.array_split(np.arange(count), min(count * widest // 2**17 + 1, count)):
        watch.tick(f"enclosing to {precision:,} bits, row {rows[0]:,} of {count:,}")
        box = boxes.take(rows)
        for affine, activation in maps:
            box = affine(box).activated(activation, precision)
        parts.append(box)
    return Intervals.stack(parts)


def leaders(network: Network, points: Matrix) -> NDArray[np.bool_]:
    """Mark the outputs that may be each point's greatest, at rising precision while several may."""
    rows, precision, marks = np.arange(points.n_rows), 128, None
    while len(rows) and precision <= MAX_PRECISION:
        box = enclose(network, points.take(rows), precision, Watch())
        may_lead = np.asarray(box.high >= box.low.max(axis=1, keepdims=True))
        marks = may_lead.copy() if marks is None else marks
        marks[rows] = may_lead
        rows = rows[(may_lead.sum(axis=1) > 1) & (may_lead & (box.low != box.high)).any(axis=1)]
        precision *= 8
    return np.asarray(marks)


def _apply(layer: Dense, points: Matrix, watch: Watch, activity: str) -> Matrix:
    weight, weight_denominator = layer._weight.over_one_denominator()
    bias, bias_denominator = layer._bias.over_one_denominator()
    # With x = unit * a / q, the output is (ratio * Wa + q * b) / (q * bias_denominator).
    ratio = points.unit * bias_denominator / weight_denominator
    common = ratio.denominator * bias_denominator
    numerators, denominators = [], []
    for block in points.blocks():
        watch.tick(f"{activity}, row {block.start:,} of {points.n_rows:,}")
        integers, row_denominators = points.integer_rows(block)
        q = linear.objects(row_denominators)[:, None]
        sums = linear.multiply(integers, weight.T) * ratio.numerator
        sums += q * (bias.T * ratio.denominator)
        numerators.append(np.maximum(sums, 0) if layer.activation == "relu" else sums)
        denominators.append(q * common)
    return Matrix.from_ratios(np.concatenate(numerators), np.concatenate(denominators))
