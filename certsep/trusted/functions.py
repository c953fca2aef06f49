"""Version 2's enclosed operators: the product, 1/sqrt, erf, softplus and GELU by tanh."""

import functools
import itertools
import math
from collections.abc import Callable

from certsep.trusted.base import Box, expect
from certsep.trusted.graph import FUNCTIONS, OPERATORS, Operator, joined, rounded
from certsep.trusted.problem_file import Activate, Ratio, cell
from certsep.trusted.smooth import exp_bounds, increasing, sigmoid_floor

MOST_BITS = 2**20  # since a chain of squares would double them without end


def times_halves(box: Box, precision: int) -> Box:
    """Enclose the first half of a box times the second, cell by cell, and round outwards."""
    low, high, bottom = box
    half = len(low) // 2
    corners = [[a[j] * b[j + half] for a in (low, high) for b in (low, high)] for j in range(half)]
    least, most = (dict(enumerate(map(pick, corners))) for pick in (min, max))
    low, high, one = rounded((least, most, bottom**2), precision)
    longest = max(*high.values(), -min(low.values())).bit_length()
    expect(longest <= MOST_BITS, f"products of at most {MOST_BITS} bits")
    return low, high, one


def product(widths: list[int]) -> Operator:
    """The product of two tensors."""
    expect(len(widths) == 2 and widths[0] == widths[1], "two inputs of one width")
    return Operator(times_halves, widths[0], lambda j: (None, [j, j + widths[0]]), is_exact=False)


def inverse_root(least: Ratio, box: Box, precision: int) -> Box:
    """Enclose 1 / sqrt(max(t, least)), which falls as t rises."""
    low, high = ({j: max(t * least[1], least[0] * box[2]) for j, t in x.items()} for x in box[:2])
    one = box[2] * least[1] << 2 * precision
    floors = {j: math.isqrt(one // t) for j, t in high.items()}
    return floors, {j: math.isqrt((one - 1) // t) + 1 for j, t in low.items()}, 1 << precision


def rsqrt(least: str) -> tuple[Activate, bool]:
    """Return that rule, whose bound is positive."""
    expect(cell(least)[0] > 0, "a positive bound")
    return functools.partial(inverse_root, cell(least)), False


def series_bounds(first: Ratio, step: Callable[[int], Ratio], bits: int) -> tuple[int, int]:
    """Bound a sum of positive terms times 2**bits. After a step of at most 1/2, all must be."""
    low = small = (first[0] << bits) // first[1]
    high = large = small + 1
    for top, bottom in map(step, itertools.count(1)):
        if large <= 2 and 2 * top <= bottom:
            break
        small, large = small * top // bottom, large * top // bottom + 1
        low, high = low + small, high + large
    return low, high + large  # the rest is at most the last term


@functools.cache
def half_pi_bounds(bits: int) -> tuple[int, int]:
    """Bound pi / 2, which is the sum of k! / (1 * 3 * ... * (2k + 1)), times 2**bits."""
    return series_bounds((1, 1), lambda k: (k, 2 * k + 1), bits)


def settled(bounds: Callable[[int], tuple[int, int]], precision: int) -> int:
    """Return a floor, once its two bounds from ever more bits agree."""
    bits = precision + 32
    while (found := bounds(bits))[0] != found[1]:
        bits *= 2
    return found[0]


def erf_floor(top: int, bottom: int, precision: int) -> int:
    """Use erf(t) = 2 / sqrt(pi) * exp(-t^2) * the sum of t (2t^2)^k / (1 * 3 * ... * (2k + 1))."""
    if top <= 0:
        return top and -1 - erf_floor(-top, bottom, precision)
    if top**2 >= precision * bottom**2:  # 1 - erf(t) < exp(-t^2)
        return (1 << precision) - 1

    def bounds(bits: int) -> tuple[int, int]:
        """Bound the floor by way of the square."""
        sums = series_bounds((top, bottom), lambda k: (2 * top**2, (2 * k + 1) * bottom**2), bits)
        below = zip(exp_bounds(top**2, bottom**2, bits), half_pi_bounds(bits), strict=True)
        least, most = (e * e * half_pi for e, half_pi in below)
        low, high = (2 * s * s << 2 * precision + bits for s in sums)
        return math.isqrt(low // most), math.isqrt(high // least)

    return settled(bounds, precision)


def excess_floor(top: int, bottom: int, precision: int) -> int:
    """Use log(1 + exp(-|t|)) = 2 atanh(y), for y = 1 / (2 exp(|t|) + 1), which is at most 1/3."""
    if abs(top) >= precision * bottom:
        return 0

    def log_bounds(e: int, bits: int) -> tuple[int, int]:
        """Bound 2 atanh(y) * 2**bits, if exp(|t|) is e / 2**bits."""
        p, q = 1 << bits, 2 * e + (1 << bits)
        return series_bounds((2 * p, q), lambda k: (p * p * (2 * k - 1), q * q * (2 * k + 1)), bits)

    def bounds(bits: int) -> tuple[int, int]:
        """Bound the floor. The logarithm falls as exp(|t|) rises."""
        low, high = exp_bounds(abs(top), bottom, bits)
        spare = bits - precision
        return log_bounds(high, bits)[0] >> spare, log_bounds(low, bits)[1] >> spare

    return settled(bounds, precision)


def gate_floor(top: int, bottom: int, precision: int) -> int:
    """Use (1 + tanh(u)) / 2 = sigmoid(2u), for u = (t + 0.044715 t^3) / sqrt(pi / 2)."""
    cubic, below = 2 * (10**6 * top * bottom**2 + 44715 * top**3), 10**6 * bottom**3

    def bounds(bits: int) -> tuple[int, int]:
        """Return the floors at both ends of the root's enclosure."""
        low, high = (math.isqrt(end << bits) for end in half_pi_bounds(bits))
        a, b = (sigmoid_floor(cubic << bits, below * end, precision) for end in (low, high + 1))
        return a, b

    return settled(bounds, precision)


def softplus(box: Box, precision: int) -> Box:
    """Enclose log(1 + exp(t)), which increases, and is max(t, 0) + log(1 + exp(-|t|))."""
    (low, high, one), bottom = rounded(box, precision), box[2]
    least = {j: max(low[j], 0) + excess_floor(t, bottom, precision) for j, t in box[0].items()}
    most = {j: max(high[j], 0) + excess_floor(t, bottom, precision) + 1 for j, t in box[1].items()}
    return least, most, one


def gelu_tanh(box: Box, precision: int) -> Box:
    """Enclose t times its gate."""
    gate = increasing(gate_floor, box, precision)
    return times_halves(joined([box, gate], [len(box[0])] * 2), precision)


OPERATORS["product"] = product
FUNCTIONS["rsqrt "] = rsqrt
FUNCTIONS["erf"] = lambda _: (functools.partial(increasing, erf_floor), False)
FUNCTIONS["softplus"] = lambda _: (softplus, False)
FUNCTIONS["gelu_tanh"] = lambda _: (gelu_tanh, False)
