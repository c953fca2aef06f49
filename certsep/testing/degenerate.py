"""Shapes that trouble floating-point solvers, each made from planted data with its answer kept."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from certsep.errors import InputError
from certsep.exact.arguments import choice
from certsep.exact.convert import is_sequence
from certsep.testing import planted
from certsep.testing.example import Example, Point, Row, Sizes, as_arrays, shuffled
from certsep.testing.planted import SMALL_INTEGERS, UNBALANCED, Hardness

_Shape = Callable[[st.DrawFn, Sizes], Example]


def degenerate_datasets(
    *,
    shapes: Sequence[str] | None = None,
    min_size: int = 2,
    max_size: int | None = None,
    min_dimension: int = 1,
    max_dimension: int | None = None,
    dtype: Any = None,
) -> st.SearchStrategy[Example]:
    """Draw degenerate data of either verdict, with its `shape` and exact `margin_squared`.

    Every cell is exact in float64, or in `dtype`, so the answer survives conversion.

    Parameters
    ----------
    shapes : list of str, optional
        Some of ``"repeated rows"``, ``"constant columns"``, ``"collinear"``, ``"all on the
        margin"``, ``"touching hulls"``, ``"both labels"``, ``"thin gap"``, ``"far from the
        origin"``, ``"extreme scale"``, ``"full support"``, ``"unbalanced"``, ``"last place"`` and
        ``"thin overlap"``. By default all.
    min_size, max_size, min_dimension, max_dimension, dtype
        As for `separable_datasets`.
    """
    sizes = Sizes.of(min_size, max_size, min_dimension, max_dimension)
    sizes = sizes.held_by(float if dtype is None else dtype)
    names = list(SHAPES) if shapes is None else list(shapes) if is_sequence(shapes) else []
    if not names:
        raise InputError(f"shapes must be a list of some of: {', '.join(SHAPES)}")
    shaped = [_shaped(choice("a shape", name, list(SHAPES)), sizes) for name in names]
    return as_arrays(st.one_of(shaped), dtype)


@st.composite
def _shaped(draw: st.DrawFn, name: str, sizes: Sizes) -> Example:
    return replace(SHAPES[name](draw, sizes), shape=name)


def _either(draw: st.DrawFn, sizes: Sizes) -> Example:
    separable = planted.separable(sizes, SMALL_INTEGERS, Hardness())
    return draw(separable | planted.inseparable(sizes, SMALL_INTEGERS, False))


def _mapped(base: Example, change: Callable[[Point], Point], stretch: Fraction | int) -> Example:
    """Map every point in a way that multiplies squared distances by one number."""
    margin_squared = stretch * Fraction(base.margin_squared or 0)
    return replace(base, X=list(map(change, base.X)), margin_squared=margin_squared)


def _repeated_rows(draw: st.DrawFn, sizes: Sizes) -> Example:
    base = _either(draw, sizes._replace(min_size=2, max_size=max(sizes.max_size // 2, 2)))
    rows = list(zip(base.X, base.y, strict=True))
    sizes = sizes._replace(min_size=max(sizes.min_size, min(len(rows) + 1, sizes.max_size)))
    rows += [row for _, row in sizes.rest(draw, len(rows), SMALL_INTEGERS, 0, rows)]
    return shuffled(draw, rows, separable=base.separable, margin_squared=base.margin_squared)


def _constant_columns(draw: st.DrawFn, sizes: Sizes) -> Example:
    d = max(draw(sizes.dimensions()), min(2, sizes.max_dimension))
    base = _either(draw, sizes._replace(min_dimension=1, max_dimension=max(d - 1, 1)))
    constants = draw(sizes.points(SMALL_INTEGERS, d - len(base.X[0])))
    at = draw(st.integers(0, len(base.X[0])))
    return _mapped(base, lambda point: point[:at] + constants + point[at:], 1)


def _collinear(draw: st.DrawFn, sizes: Sizes) -> Example:
    way = [1, *draw(sizes.points(SMALL_INTEGERS, draw(sizes.dimensions()) - 1))]
    base = _either(draw, sizes._replace(min_dimension=1, max_dimension=1))
    return _mapped(base, lambda point: [point[0] * k for k in way], sum(k * k for k in way))


def _facing(draw: st.DrawFn, sizes: Sizes, half_gap: Fraction, most_depth: int) -> Example:
    """Put the classes either side of a plane, with a planted pair straight across it."""
    foot = draw(sizes.points(SMALL_INTEGERS, draw(sizes.dimensions()) - 1))
    placed = [(foot, 0, 0), (foot, 1, 0)]
    if foot and sizes.max_size > 2:  # a corner then faces the middle of an edge
        placed[1:] = [([foot[0] + way, *foot[1:]], 1, 0) for way in (-1, 1)]
    depths = range(most_depth + 1)
    placed += sizes.rest(draw, len(placed), SMALL_INTEGERS, len(foot), (0, 1), depths)
    rows: list[Row] = [
        ([1 + (2 * label - 1) * (half_gap + depth), *others], label)
        for others, label, depth in placed
    ]
    return shuffled(draw, rows, separable=half_gap > 0, margin_squared=half_gap**2)


def _touching_hulls(draw: st.DrawFn, sizes: Sizes) -> Example:
    return _facing(draw, sizes, Fraction(0), 9)


def _all_on_the_margin(draw: st.DrawFn, sizes: Sizes) -> Example:
    return _facing(draw, sizes, Fraction(draw(st.integers(1, 9))), 0)


def _thin_gap(draw: st.DrawFn, sizes: Sizes) -> Example:
    bits = draw(st.integers(sizes.bits // 2 - 2, sizes.bits - 4))  # the whole part takes four
    return _facing(draw, sizes, Fraction(1, 2**bits), 9)


def _both_labels(draw: st.DrawFn, sizes: Sizes) -> Example:
    base = draw(planted.separable(sizes, SMALL_INTEGERS, Hardness()))
    X, first = list(base.X), base.y.index(0)
    X[base.y.index(1)] = list(X[first])
    return Example(X, base.y, separable=False, margin_squared=Fraction(0))


def _far_from_the_origin(draw: st.DrawFn, sizes: Sizes) -> Example:
    offset = draw(st.sampled_from([1, -1])) * 2 ** draw(
        st.integers(sizes.bits // 2 + 4, sizes.bits - 1)
    )
    return _mapped(_either(draw, sizes), lambda point: [cell + offset for cell in point], 1)


def _extreme_scale(draw: st.DrawFn, sizes: Sizes) -> Example:
    exponent = draw(st.integers(40, sizes.floats.maxexp - 24))
    factor = Fraction(2) ** (draw(st.sampled_from([-1, 1])) * exponent)
    return _mapped(_either(draw, sizes), lambda point: [cell * factor for cell in point], factor**2)


def _full_support(draw: st.DrawFn, sizes: Sizes) -> Example:
    hardness = Hardness(is_full=(True,), thinness=(0, 0.125))
    return draw(planted.separable(sizes, SMALL_INTEGERS, hardness))


def _unbalanced(draw: st.DrawFn, sizes: Sizes) -> Example:
    sizes = sizes._replace(min_size=(sizes.min_size + sizes.max_size) // 2)
    return draw(planted.separable(sizes, SMALL_INTEGERS, Hardness((False,), labels=UNBALANCED)))


def _last_place(draw: st.DrawFn, sizes: Sizes) -> Example:
    """Cells of -1, 0 and 1 make a short normal, and so a margin of a few units at most."""
    return draw(planted.separable(sizes, range(-1, 2), Hardness(thinness=(1,))))


def _thin_overlap(draw: st.DrawFn, sizes: Sizes) -> Example:
    if sizes.max_size < 3:
        return _both_labels(draw, sizes)
    hardness = Hardness(thinness=(0.5, 0.75, 1))
    return draw(planted.barely_inseparable(sizes, range(-1, 2), hardness))


SHAPES: dict[str, _Shape] = {
    "repeated rows": _repeated_rows,
    "constant columns": _constant_columns,
    "collinear": _collinear,
    "all on the margin": _all_on_the_margin,
    "touching hulls": _touching_hulls,
    "both labels": _both_labels,
    "thin gap": _thin_gap,
    "far from the origin": _far_from_the_origin,
    "extreme scale": _extreme_scale,
    "full support": _full_support,
    "unbalanced": _unbalanced,
    "last place": _last_place,
    "thin overlap": _thin_overlap,
}
