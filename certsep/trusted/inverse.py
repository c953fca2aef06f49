"""Two classes are inseparable by irrational weights, which a near inverse shows to be positive."""

import math
import operator
from fractions import Fraction
from typing import Any

from certsep.trusted.base import KINDS, Box, Certificate, Kind, Problem, expect, integer, require
from certsep.trusted.pairs import PAIR, check_rows, signs_of, verdict
from certsep.trusted.problem_file import Node
from certsep.trusted.smooth import read_precision

INVERSE = {"rows": [int], "inverse": [[integer]], "denominator": integer}
INVERSE |= {"layers": int, "balanced": bool, "precision": read_precision}
Named = tuple[Box, list[Any]]
Equations = tuple[list[list[int]], list[list[int]], int]  # A's low and high ends, by column


def validate_inverse(cert: Certificate) -> None:
    """Show that there are two classes, and a square matrix with one row a row."""
    expect(list(map(type, cert.classes)) in ([str, str], [type(None), str]), "two classes")
    expect({len(cert.inverse), *map(len, cert.inverse)} == {len(cert.rows)}, "a square inverse")
    expect(cert.denominator > 0, "a positive denominator")


def require_linear_ending(cert: Certificate, problem: Problem) -> None:
    """Show condition 4 for an inverse: the weights still cancel after the layers left out."""
    rest = problem.layers[cert.layers :]
    is_affine = all(n.shape == "line" and min(n.inputs) >= 0 for x in rest for n in x.nodes)
    fits = 0 <= cert.layers <= len(problem.layers) and (is_affine or hasattr(cert, "implied"))
    require(fits, "layers", "only closing linear layers may be left out")
    needs_balance = cert.fit_intercept or bool(rest)
    require(cert.balanced or not needs_balance, "layers", "the classes must balance")


def exact_value(box: Box, column: int) -> Fraction | None:
    """Return the value in a column, if its two ends meet."""
    low, high = box[0].get(column, 0), box[1].get(column, 0)
    return Fraction(low, box[2]) if low == high else None


def unrounded(node: Node, boxes: list[Box], precision: int) -> Box:
    """Enclose a node's outputs, without rounding them if it is exact."""
    return node.enclose(boxes, 0 if node.is_exact else precision)


def named_features(cert: Certificate, problem: Problem) -> tuple[list[Box], list[list[Any]]]:
    """Enclose the rows' features, and name each so that features of one name are equal."""
    numbers: dict[Any, int] = {}  # which stand for long keys

    def number(*key: Any) -> int:
        """Return the same number for the same key."""
        return numbers.setdefault(key, len(numbers))

    def rule(node: Node, given: list[Named]) -> Named:
        """Name a cell by its value, or else by its node, what that computes, and from what."""
        box = unrounded(node, [box for box, _ in given], cert.precision)
        inputs = [name for _, names in given for name in names]
        names, whole = list[Any](exact_value(box, j) for j in range(node.width)), number(*inputs)
        for j, (key, cells) in ((j, node.label(j)) for j, x in enumerate(names) if x is None):
            names[j] = (
                number(id(node), key, whole if cells is None else (*(inputs[k] for k in cells),)),
            )
        return box, names

    # A piecewise witness shows that some features follow from earlier ones. They count as zero.
    found, implied = [], cert.implied(cert, problem) if hasattr(cert, "implied") else []
    for values, bottom in map(problem.point, cert.rows):
        box = values, values, bottom
        tensors: list[Named] = [(box, [exact_value(box, j) for j in range(problem.width)])]
        for layer in problem.layers[: cert.layers]:
            tensors.append(layer.walk(tensors, rule))
        box, names = tensors[-1]
        found.append((box, [0 if j in implied else name for j, name in enumerate(names)]))
    return [box for box, _ in found], [names for _, names in found]


def check_square(cert: Certificate, problem: Problem, signs: dict[int, int]) -> Equations:
    """9. The equations for the weights are as many as the rows. Return their ends and scale."""
    boxes, names = named_features(cert, problem)
    kept: dict[Any, int] = {}
    for column, cells in enumerate(zip(*names, strict=True)):
        if set(cells) != {0} and not (cert.balanced and len(set(cells)) == 1):
            kept.setdefault(cells, column)
    count = 1 + cert.balanced + len(kept)
    require(count == len(boxes), "square", f"there are {count} equations for {len(boxes)} rows")
    scale, lows, highs = math.lcm(*(box[2] for box in boxes)), [], []
    for row, (low, high, bottom) in zip(cert.rows, boxes, strict=True):
        sums = [scale * (signs[row] == s) for s in (-1, 1)] if cert.balanced else [scale]
        factor = signs[row] * scale // bottom
        ends = [sorted(factor * end.get(j, 0) for end in (low, high)) for j in kept.values()]
        lows.append(sums + [a for a, _ in ends])
        highs.append(sums + [b for _, b in ends])
    return lows, highs, scale


def check_positive_solution(cert: Certificate, equations: Equations) -> None:
    """10. R's weights are positive, and alpha * (greatest + least) < least."""
    lows, highs, scale = equations
    middles = [list(map(operator.add, *ends)) for ends in zip(lows, highs, strict=True)]
    widths = [list(map(operator.sub, *ends)) for ends in zip(highs, lows, strict=True)]
    spreads, one = list(map(sum, zip(*widths, strict=True))), 2 * scale * cert.denominator
    alpha = max(  # bounds the greatest row sum of |I - RA|, in multiples of 1 / one
        sum(abs(sum(map(operator.mul, row, m)) - one * (i == j)) for j, m in enumerate(middles))
        + sum(map(operator.mul, map(abs, row), spreads))
        for i, row in enumerate(cert.inverse)
    )
    weights = [sum(row[: 1 + cert.balanced]) for row in cert.inverse]
    holds = min(weights) > 0 and alpha * (max(weights) + min(weights)) < one * min(weights)
    require(holds, "positive-solution", "the inverse does not show that the weights are positive")


def confirm_inverse(cert: Certificate, problem: Problem) -> list[str]:
    """Hold the claim to all of its conditions, in order, and say what is proved."""
    signs = signs_of(cert, problem)
    require_linear_ending(cert, problem)
    check_rows(cert, signs)
    check_positive_solution(cert, check_square(cert, problem, signs))
    return [verdict(cert, problem)]


KINDS["inseparable", "inverse"] = Kind(PAIR, INVERSE, validate_inverse, confirm_inverse)
