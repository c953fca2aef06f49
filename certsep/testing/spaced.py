"""Classes that keep their distance inside a ball, as the theorems on ReLU layers ask."""

import itertools
import math
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from certsep.errors import InputError
from certsep.exact.arguments import positive, shown, whole
from certsep.testing.example import Example, Point, Row, Sizes, dot, moved, shuffled

_GRIDS = st.sampled_from([1, 2, 4, 8, 64, 2**20])
_PLACES = "anywhere", "mirrored", "near", "on the sphere"


def delta_separated_datasets(
    *,
    delta: Any = None,
    radius: Any = 1,
    n_classes: int = 2,
    min_size: int | None = None,
    max_size: int | None = None,
    min_dimension: int = 1,
    max_dimension: int | None = None,
) -> st.SearchStrategy[Example]:
    """Draw classes 0, 1, ... inside a ball around the origin, with no point shared between them.

    The examples have `radius` and the exact `delta_squared`. They favour what is hard for the
    theorems: equal norms, repeated points, the origin, the sphere itself and close pairs.

    Parameters
    ----------
    delta : number, optional
        Plant two points of different classes exactly this far apart, and none nearer. The classes'
        first points lie on a line, so it can be at most ``2 * radius / (n_classes - 1)``.
    radius : number
    n_classes : int
        Each has at least one row.
    min_size, max_size, min_dimension, max_dimension
        As for `separable_datasets`.
    """
    size, count = positive("radius", radius), whole("n_classes", n_classes, 2)
    rows = count if min_size is None else whole("min_size", min_size, count)
    sizes = Sizes.of(rows, max_size, min_dimension, max_dimension)
    gap = None if delta is None else positive("delta", delta) / size
    if gap is not None and gap * (count - 1) > 2:
        raise InputError(
            f"delta can be at most {shown(2 * size / (count - 1), 'down')} for {count} classes "
            f"within the radius {shown(size)}"
        )
    return _spaced(sizes, gap, size, count)


@st.composite
def _spaced(
    draw: st.DrawFn, sizes: Sizes, gap: Fraction | None, radius: Fraction, n_classes: int
) -> Example:
    """Draw in the unit ball, and scale at the end."""
    d, grid = draw(sizes.dimensions()), draw(_GRIDS)
    cells = range(-grid, grid + 1)
    rows: list[Row] = []
    if gap is None:
        rows = [(_inside(draw(sizes.points(cells, d)), grid), label) for label in range(n_classes)]
    if len({tuple(point) for point, _ in rows}) < n_classes:
        step = gap or Fraction(2, n_classes - 1)
        slack = 1 - step * (n_classes - 1) / 2
        first = slack * Fraction(draw(st.integers(-grid, grid)), grid) + slack - 1
        rows = [([first + k * step, *[0] * (d - 1)], k) for k in range(n_classes)]
    for integers, label, place in sizes.rest(draw, len(rows), cells, d, range(n_classes), _PLACES):
        point = _placed(integers, grid, place, rows[-1][0])
        near = [row for row in rows if _is_near(point, row[0], gap)]
        labels = {label for _, label in near} or {label}
        # A point that is too near a class joins it, or if there are two, repeats a row.
        rows.append((point, labels.pop()) if len(labels) == 1 else near[0])
    scaled: list[Row] = [([radius * cell for cell in point], label) for point, label in rows]
    return shuffled(draw, scaled, delta_squared=_least_squared(scaled), radius=radius)


def _inside(integers: list[int], grid: int) -> Point:
    """Take a point of the cube's grid, and halve it until it is in the unit ball."""
    while dot(integers, integers) > grid**2:
        grid *= 2
    return [Fraction(value, grid) for value in integers]


def _placed(integers: list[int], grid: int, place: str, last: Point) -> Point:
    point = _inside(integers, grid)
    if place == "mirrored":
        return [
            -cell if value < 0 else cell for cell, value in zip(last[::-1], integers, strict=True)
        ]
    if place == "near":
        return moved(last, Fraction(1, 64), moved(point, -1, last))
    if place == "on the sphere":  # the inverse of the stereographic projection
        rest, square = point[1:], Fraction(dot(point[1:], point[1:]))
        pole = int(math.copysign(1, integers[0]))
        return [pole * (1 - square) / (1 + square), *(2 * cell / (1 + square) for cell in rest)]
    return point


def _least_squared(rows: list[Row]) -> Fraction:
    """Compare all pairs in integers, apart from the code that these examples are used to test."""
    wholes = []
    for point, label in rows:
        bottom = math.lcm(*(cell.denominator for cell in point))
        tops = [cell.numerator * bottom // cell.denominator for cell in point]
        wholes.append((tops, bottom, label))
    return min(
        Fraction(sum((s * n - t * m) ** 2 for s, t in zip(p, q, strict=True)), (m * n) ** 2)
        for (p, m, a), (q, n, b) in itertools.combinations(wholes, 2)
        if a != b
    )


def _is_near(first: Point, second: Point, gap: Fraction | None) -> bool:
    if gap is None:
        return first == second
    squares = itertools.accumulate((a - b) ** 2 for a, b in zip(first, second, strict=True))
    return all(partial_sum < gap**2 for partial_sum in squares)
