"""The two tests of a system of rows a, which a claim builds: of a direction, and of weights."""

import collections
import itertools
import operator
from collections.abc import Callable, Container, Iterable
from fractions import Fraction

from certsep.trusted.base import Box, Problem, Vector, require

INTERCEPT = -1  # the column of the constant 1


def at_both_ends(rule: Callable[[Vector, Vector], Vector], box: Box, scale: int = 1) -> Box:
    """Return the box from rule(low, high) to rule(high, low), over `scale`. A point stays one."""
    low, high, bottom = box
    least = rule(low, high)
    return least, least if low is high else rule(high, low), bottom * scale


def least_product(vector: Vector, low: Vector, high: Vector) -> int:
    """Return the least of vector . x for x from low to high; with those swapped, the greatest."""
    if low is not high:
        return sum([w * (low if w > 0 else high).get(j, 0) for j, w in vector.items()])
    short, long = (vector, low) if len(vector) < len(low) else (low, vector)
    return int(sum(map(operator.mul, short.values(), map(long.get, short, itertools.repeat(0)))))


def signed_row(problem: Problem, row: int, sign: int, fit_intercept: bool, bits: int = 0) -> Box:
    """Return a = sign * (x, 1), or sign * x, where x encloses a point after every layer."""
    values, bottom = problem.point(row)
    boxes = [box := (values, values, bottom)]
    for layer in problem.layers:
        boxes.append(box := layer.enclose(boxes, bits))
    one = {INTERCEPT: box[2]} if fit_intercept else {}
    if sign > 0:
        return at_both_ends(lambda end, _: end | one, box)
    return at_both_ends(lambda _, other: {j: -x for j, x in (other | one).items()}, box)


def least_score(
    direction: Vector, rows: Iterable[tuple[int, Box]], zero: Container[int], condition: str
) -> Fraction:
    """Show that direction . a is 0 on the `zero` rows and positive on the rest, at least this."""
    least = 1, 0  # a numerator and a denominator, so this is infinite
    for row, (low, high, bottom) in rows:
        score = least_product(direction, low, high)
        if row in zero:
            is_zero = score == 0 and (low is high or least_product(direction, high, low) == 0)
            require(is_zero, condition, f"row {row} is not on the plane")
        else:
            require(score > 0, condition, f"row {row} is not strictly on its own side of the plane")
            if score * least[1] <= least[0] * bottom:
                least = score, bottom
    return Fraction(*least) if least[1] else Fraction(0)


def weighted_sum(terms: Iterable[tuple[int, int, Box]], condition: str) -> dict[int, Fraction]:
    """Show that each row's weight is positive; return |sum of weight * a|, at its greatest."""
    sums: dict[tuple[int, int], Vector] = {}  # of the low and of the high ends, by denominator
    for row, weight, (low, high, bottom) in terms:
        require(weight > 0, condition, f"the weight of row {row} is not positive")
        for end, values in enumerate((low, high)):
            total = sums.setdefault((end, bottom), {})
            for column, value in values.items():
                total[column] = total.get(column, 0) + weight * value
    ends: dict[int, list[Fraction]] = collections.defaultdict(lambda: [Fraction(0), Fraction(0)])
    for (end, bottom), total in sums.items():
        for column, value in total.items():
            ends[column][end] += Fraction(value, bottom)
    return {column: max(-least, most) for column, (least, most) in ends.items()}
