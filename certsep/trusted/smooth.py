"""Enclosures of the sigmoid and tanh, and claims about two classes that hold throughout them."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from certsep.trusted.base import KINDS, Box, Kind, expect, read
from certsep.trusted.pairs import MARGIN, PAIR, PLANE, WEIGHTS, confirm_pair, validate_pair
from certsep.trusted.problem_file import ACTIVATIONS

MAX_PRECISION = 2**13


def read_precision(value: Any) -> int:
    """Return a number of binary places that is within the limit."""
    expect(1 <= read(value, int, "precision") <= MAX_PRECISION, f"1 to {MAX_PRECISION} bits")
    return int(value)


def exp_bounds(top: int, bottom: int, bits: int) -> tuple[int, int]:
    """Bound exp(top / bottom) * 2**bits from both sides, for top >= 0, by its Taylor series."""
    halvings = (top // bottom).bit_length() + 1
    x = (top << bits) // (bottom << halvings)  # at most a half, so each term halves the next
    low = high = small = large = 1 << bits
    for k in itertools.count(1):
        small, large = small * x // (k << bits), large * (x + 1) // (k << bits) + 1
        low, high = low + small, high + large
        if large == 1:
            break
    high += 1  # the rest of the series is less than its last term
    for _ in range(halvings):
        low, high = low * low >> bits, (high * high >> bits) + 1
    return low, high


@functools.lru_cache(maxsize=2**12)
def sigmoid_floor(top: int, bottom: int, precision: int) -> int:
    """Return floor(sigmoid(top / bottom) * 2**precision)."""
    if top < 0:  # sigmoid(-t) = 1 - sigmoid(t), which is irrational
        return (1 << precision) - 1 - sigmoid_floor(-top, bottom, precision)
    if top >= precision * bottom:  # 1 - sigmoid(t) < exp(-t)
        return (1 << precision) - 1
    if top << precision < bottom:  # 0 <= sigmoid(t) - 1/2 <= t
        return 1 << precision - 1
    bits = precision + 32
    while True:
        low, high = ((e << precision) // (e + (1 << bits)) for e in exp_bounds(top, bottom, bits))
        if low == high:
            return low
        bits *= 2


def increasing(floor: Callable[[int, int, int], int], box: Box, precision: int) -> Box:
    """Enclose an increasing function by its floors, of which only that at zero is the value."""
    low, high, bottom = box
    least = {j: floor(t, bottom, precision) for j, t in low.items()}
    most = {j: floor(t, bottom, precision) + (t != 0) for j, t in high.items()}
    return least, most, 1 << precision


def sigmoid(box: Box, precision: int) -> Box:
    """Enclose the sigmoid, rounding outwards."""
    return increasing(sigmoid_floor, box, precision)


def tanh(box: Box, precision: int) -> Box:
    """Enclose tanh(t), which is 2 sigmoid(2t) - 1."""
    low, high = ({j: 2 * t for j, t in end.items()} for end in box[:2])
    low, high, one = sigmoid((low, high, box[2]), precision)
    low, high = ({j: 2 * s - one for j, s in end.items()} for end in (low, high))
    return low, high, one


ACTIVATIONS["sigmoid"] = lambda _: (sigmoid, False)
ACTIVATIONS["tanh"] = lambda _: (tanh, False)
ENCLOSED = WEIGHTS | {"precision": read_precision}
KINDS["inseparable", "enclosure"] = Kind(PAIR, ENCLOSED, validate_pair, confirm_pair)
KINDS["separable", "enclosure"] = Kind(PAIR | MARGIN, ENCLOSED | PLANE, validate_pair, confirm_pair)
