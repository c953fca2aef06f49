"""Data whose verdict and margin are known without solving anything."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from certsep.errors import InputError
from certsep.exact.arguments import rational
from certsep.testing.example import (
    Cell,
    Cells,
    Example,
    Point,
    Row,
    Sizes,
    as_arrays,
    dot,
    largest,
    moved,
    shuffled,
)

SMALL_INTEGERS = range(-9, 10)
BALANCED = ((0, 1),)
UNBALANCED = (0,), (1,), (0,) * 15 + (1,), (1,) * 15 + (0,)


class Hardness(NamedTuple):
    """What makes planted data hard. One of each field is drawn, and shrinks to the first.

    Attributes
    ----------
    is_full
        Whether the support has as many rows as it can.
    thinness
        The share of a float's bits by which the points spread beyond the margin.
    labels
        What the rows outside the support draw their labels from.
    """

    is_full: tuple[bool, ...] = (False, True)
    thinness: tuple[float, ...] = (0,)
    labels: tuple[tuple[int, ...], ...] = BALANCED * 4 + UNBALANCED


ANY_THINNESS = Hardness(thinness=(0, 0, 0, 0.125, 0.25, 0.5, 0.75, 1))


def separable_datasets(
    *,
    min_size: int = 2,
    max_size: int | None = None,
    min_dimension: int = 1,
    max_dimension: int | None = None,
    elements: st.SearchStrategy[Any] | None = None,
    fit_intercept: bool = True,
    dtype: Any = None,
) -> st.SearchStrategy[Example]:
    """Draw linearly separable classes 0 and 1, whose exact `margin_squared` is known.

    A point of each hull is planted, facing the other across a plane, and no other point is nearer
    that plane. The support has up to d + 1 rows, the margin is as thin as one unit in the last
    place, and the classes may be unbalanced. It shrinks towards two points on a line.

    Parameters
    ----------
    min_size, max_size : int
        The number of rows. By default the most is the least plus 10.
    min_dimension, max_dimension : int
        The number of columns. By default the most is the least plus 3.
    elements : strategy of finite numbers, optional
        What the points are made from, by exact sums. Without it, every cell is exact in float32,
        or in `dtype`.
    fit_intercept : bool
        If False, the best plane passes through the origin.
    dtype : float32 or float64, optional
        Give X as an array of this type, using all of its bits, and y as an array.

    Examples
    --------
    >>> from hypothesis import given
    >>> from certsep.testing import assert_margin
    >>> @given(separable_datasets(max_size=5))
    ... def test(data):
    ...     assert_margin(data.X, data.y, equal_to=data.margin_squared, squared=True)
    >>> test()
    """
    sizes = Sizes.of(min_size, max_size, min_dimension, max_dimension)
    return as_arrays(separable(*_settings(sizes, elements, dtype), fit_intercept), dtype)


def inseparable_datasets(
    *,
    min_size: int = 2,
    max_size: int | None = None,
    min_dimension: int = 1,
    max_dimension: int | None = None,
    elements: st.SearchStrategy[Any] | None = None,
    distinct: bool = False,
    dtype: Any = None,
) -> st.SearchStrategy[Example]:
    """Draw classes 0 and 1 whose convex hulls share a planted point.

    Some overlap widely. Others overlap by as little as one unit in the last place, and only
    through up to d + 2 rows together.

    The options are those of `separable_datasets`. With `distinct`, no point has both labels, so a
    network can still separate the classes; that takes at least three rows.
    """
    sizes = Sizes.of(min_size, max_size, min_dimension, max_dimension)
    if distinct and sizes.max_size < 3:
        raise InputError("two distinct points are always separable, so max_size must be 3 or more")
    sizes, cells, hardness = _settings(sizes, elements, dtype)
    examples = inseparable(sizes, cells, distinct)
    if sizes.max_size >= 3:
        examples |= barely_inseparable(sizes, cells, hardness)
    return as_arrays(examples, dtype)


def _settings(sizes: Sizes, elements: Any, dtype: Any) -> tuple[Sizes, Cells, Hardness]:
    if elements is None:
        return sizes.held_by(np.float32 if dtype is None else dtype), SMALL_INTEGERS, ANY_THINNESS
    if not isinstance(elements, st.SearchStrategy):
        raise InputError(f"elements must be a Hypothesis strategy, not {type(elements).__name__}")
    if dtype is not None:
        raise InputError("dtype does not go with elements, whose sums a float may not hold")
    return sizes, elements.map(lambda value: rational("an element", value)), Hardness()


class _Placed(NamedTuple):
    """The point ``centre + steps * normal + stretch * offset``, for a stretch chosen later."""

    steps: int
    offset: Point
    label: int


@st.composite
def separable(
    draw: st.DrawFn, sizes: Sizes, cells: Cells, hardness: Hardness, fit_intercept: bool = True
) -> Example:
    """Draw classes whose supports have the means centre ± normal, so the margin is its length."""
    d = draw(sizes.dimensions())
    normal = _not_zero(draw(sizes.points(cells, d)))
    centre = draw(sizes.points(cells, d)) if fit_intercept else [0] * d
    placed = _support(draw, sizes, normal, hardness, sizes.max_size)
    placed += _others(draw, sizes, cells, normal, hardness, len(placed), 1)
    rows, unit = _stretched(draw, sizes, centre, normal, placed, hardness)
    return shuffled(draw, rows, separable=True, margin_squared=dot(normal, normal) * unit**2)


@st.composite
def barely_inseparable(draw: st.DrawFn, sizes: Sizes, cells: Cells, hardness: Hardness) -> Example:
    """Swap the sides of two supports, and put one point straight behind them.

    The mean of class 0's support then lies between that point and the mean of class 1's.
    """
    d = draw(sizes.dimensions())
    normal, centre = _not_zero(draw(sizes.points(cells, d))), draw(sizes.points(cells, d))
    support = _support(draw, sizes, normal, hardness, sizes.max_size - 1)
    placed = [*(each._replace(steps=-each.steps) for each in support), _Placed(1, normal, 1)]
    placed += _others(draw, sizes, cells, normal, hardness, len(placed), 2)
    rows, _ = _stretched(draw, sizes, centre, normal, placed, hardness)
    return shuffled(draw, rows, separable=False, margin_squared=Fraction(0))


def _support(
    draw: st.DrawFn, sizes: Sizes, normal: Point, hardness: Hardness, most_rows: int
) -> list[_Placed]:
    """Place a simplex of each class along the plane. Their sides are independent."""
    most = min(len(normal) - 1, most_rows - 2)
    is_full = draw(st.sampled_from(hardness.is_full))
    count = most if is_full else min(draw(st.integers(0, sizes.max_dimension - 1)), most)
    lines = sizes.table(draw, (count, count), range(-2, 3), len(normal), (1, 2, 3), (0, 1))
    offsets: tuple[list[Point], list[Point]] = [], []
    for at, (mix, length, label) in enumerate(lines):
        triangular = [*mix[:at], length, *[0] * (len(normal) - at - 2)]
        offsets[label].append(_along(normal, triangular))
    return [
        _Placed(2 * label - 1, offset, label)
        for label, own in enumerate(offsets)
        for offset in _closed(own, len(normal))
    ]


def _others(
    draw: st.DrawFn,
    sizes: Sizes,
    cells: Cells,
    normal: Point,
    hardness: Hardness,
    taken: int,
    least_steps: int,
) -> list[_Placed]:
    """Place the remaining rows on their own sides: most anywhere, and some close to the plane."""
    labels, placed = draw(st.sampled_from(hardness.labels)), []
    depths = None, None, None, 0, 1, 2
    for offset, label, depth in sizes.rest(draw, taken, cells, len(normal), labels, depths):
        sign = 2 * label - 1
        if depth is not None:
            offset = _along(normal, offset[1:])
        elif sign * dot(offset, normal) < 0:
            offset = [-cell for cell in offset]
        placed.append(_Placed(sign * (least_steps + (depth or 0)), offset, label))
    return placed


def _stretched(
    draw: st.DrawFn,
    sizes: Sizes,
    centre: Point,
    normal: Point,
    placed: list[_Placed],
    hardness: Hardness,
) -> tuple[list[Row], Fraction]:
    """Spread the points as far as the floats' bits allow, and give the unit that they are in."""
    feet = [moved(centre, each.steps, normal) for each in placed]
    thinness, stretch, unit = draw(st.sampled_from(hardness.thinness)), 1, Fraction(1)
    if thinness:
        bits = round(thinness * sizes.bits)
        room = 2**bits - largest(*feet)
        stretch = max(room // (largest(*(each.offset for each in placed)) or 1), 1)
        if draw(st.booleans()):  # a tiny gap among points of size 1, not a gap of 1 among vast ones
            unit /= 2**bits
    points = [moved(foot, stretch, each.offset) for foot, each in zip(feet, placed, strict=True)]
    if unit != 1:
        points = [[cell * unit for cell in point] for point in points]
    return [(point, each.label) for point, each in zip(points, placed, strict=True)], unit


@st.composite
def inseparable(draw: st.DrawFn, sizes: Sizes, cells: Cells, distinct: bool) -> Example:
    """Draw a few points of each class with the same mean, and the rest anywhere."""
    d = draw(sizes.dimensions())
    points = sizes.points(cells, d)
    common, rows = draw(points), list[Row]()
    for label in (1, 0):
        least = int(distinct and label == 1)
        most = min(sizes.max_dimension, sizes.max_size - len(rows) - 1 - label)
        offsets = [offset for (offset,) in sizes.table(draw, (least, most), cells, d)]
        offsets[:1] = map(_not_zero, offsets[:1])
        rows += [(moved(common, 1, offset), label) for offset in _closed(offsets, d)]
    if distinct and any((point, 1 - label) in rows for point, label in rows):
        step = _not_zero(draw(points))
        rows = [(moved(common, times, step), abs(times)) for times in (1, -1, 0)]
    for point, label in sizes.rest(draw, len(rows), cells, d, (0, 1)):
        rows.append((point, 1 - label if distinct and (point, 1 - label) in rows else label))
    return shuffled(draw, rows, separable=False, margin_squared=Fraction(0))


def _not_zero(vector: list[Cell]) -> list[Cell]:
    return vector if any(vector) else [1, *vector[1:]]


def _closed(offsets: list[Point], dimension: int) -> list[Point]:
    """Add the offset that makes their sum zero."""
    return [*offsets, [-sum(offset[k] for offset in offsets) for k in range(dimension)]]


def _along(normal: Point, amounts: Point) -> Point:
    """Map d - 1 numbers, one to one, to a vector at right angles to the normal."""
    pivot = next(k for k, value in enumerate(normal) if value)
    vector = [amount * normal[pivot] for amount in amounts]
    vector.insert(pivot, -dot(amounts, normal[:pivot] + normal[pivot + 1 :]))
    return vector
