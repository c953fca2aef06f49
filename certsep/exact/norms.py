"""The three norms in which a margin is measured, by their exact squares."""

import math
import operator
from collections.abc import Sequence
from fractions import Fraction

from certsep.exact.numbers import fraction, sum_of_squares

NORMS = {"1": 1, "2": 2, "inf": math.inf}
DUAL_NORM: dict[float, float] = {1: math.inf, 2: 2, math.inf: 1}


def norm_name(norm: float) -> str:
    """Return the key of `NORMS` for a norm."""
    return f"{norm:g}"


def squared_norm(vector: Sequence[int], norm: float) -> int:
    """Return the square of the norm, which is whole for all three norms."""
    vector = list(filter(None, vector)) or [0]  # a sparse table's normal is mostly zeros
    if norm == 2:
        is_short = max(max(vector), -min(vector)) < 2**2000
        values = list(map(int, vector))
        return sum(map(operator.mul, values, values)) if is_short else sum_of_squares(values)
    return (sum(map(abs, vector)) if norm == 1 else max(map(abs, vector))) ** 2


def squared_distance(score: Fraction, coef: Sequence[int], norm: float) -> Fraction:
    """Return the squared distance from a plane to a point at which the plane has this value."""
    return fraction(score.numerator**2, score.denominator**2 * squared_norm(coef, DUAL_NORM[norm]))
