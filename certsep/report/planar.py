"""Points with two features, drawn with a classifier's regions or with the classes' convex hulls.

The geometry is exact, so that huge, tiny and crowded coordinates are drawn like any others.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from certsep.exact.roots import log10_root, rounded_decimal
from certsep.report.figures import COLOURS, GREY, INK, Dot, Figure, Ticks, kind_of, scatter

Point = tuple[Fraction, Fraction]
Score = tuple[Fraction, ...]  # two coefficients and an intercept

_MOST_STRETCH = 4  # of one axis against the other, below which both get the same scale
_MOST_NAMES = 12


class Area(NamedTuple):
    """A "hull", or a class's region within its "boundary" or past its "margin"."""

    role: str
    kind: str
    corners: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Planar(Figure):
    """Dots over polygons, and any point that the hulls share."""

    template = "planar.svg"
    dots: Sequence[Dot]
    areas: Sequence[Area]
    common: tuple[float, float] | None
    key: Sequence[tuple[str, str]]  # the classes' names and colours
    axes: Sequence[str]
    limits: Sequence[tuple[float, float]]

    @property
    def size(self) -> tuple[float, float]:
        return 7, 5.6

    def ticks(self, axis: int) -> Ticks:
        """Return round values along an axis."""
        low, high = self.limits[axis]
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(k * power for k in (1, 2, 5, 10) if k * power * 6 >= high - low)
        multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
        return [(k * step, f"{k * step:.6g}") for k in multiples]

    def draw(self, ax: Any) -> None:
        for role, kind, corners in self.areas:
            style = {"facecolor": (COLOURS[kind], 0.13), "edgecolor": GREY, "linewidth": 1}
            if role == "boundary":
                style = {"facecolor": "none", "edgecolor": INK, "linewidth": 1.3}
            dashes = "--" if role == "margin" else "-"
            ax.fill(*zip(*corners, strict=True), linestyle=dashes, gid=role, **style)
        scatter(ax, self.dots)
        names = [name[:30] for name, _ in self.key]
        marks = [ax.plot([], [], "o", color=COLOURS[kind])[0] for _, kind in self.key]
        if self.common:
            marks += ax.plot(*self.common, "x", color=INK, markersize=11, mew=2.5, zorder=4)
            names.append("common point")
        if len(names) <= _MOST_NAMES:
            legend = ax.legend(marks, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
            for text in legend.get_texts():
                text.set_parse_math(False)
        ax.set(xlim=self.limits[0], ylim=self.limits[1], box_aspect=1)
        ax.set_xlabel(self.axes[0], parse_math=False)
        ax.set_ylabel(self.axes[1], parse_math=False)


class Canvas:
    """Labelled points and a box around them, on which a figure is built."""

    def __init__(
        self,
        points: Sequence[Point],
        codes: Sequence[int],
        tips: Sequence[str],
        names: Sequence[str],
        axes: Sequence[str],
    ) -> None:
        self._points, self._codes, self._tips, self._names = points, codes, tips, names
        ends = [(min(values), max(values)) for values in zip(*points, strict=True)]
        spans = [high - low for low, high in ends]
        if not min(spans) or max(spans) <= _MOST_STRETCH * min(spans):
            spans = [max(spans) or Fraction(1)] * 2
        self._middles = [(low + high) / 2 for low, high in ends]
        self._halves = [span * Fraction(11, 20) for span in spans]
        self._axes = list(map(_Axis.of, axes, self._middles, self._halves))

    def with_hulls(self, caption: str, common: Point | None) -> Planar:
        """Draw each class's convex hull, and any point in them all."""
        members: list[list[Point]] = [[] for _ in self._names]
        for point, code in zip(self._points, self._codes, strict=True):
            members[code].append(point)
        hulls = [("hull", code, _hull(own)) for code, own in enumerate(members)]
        return self._figure(caption, hulls, common)

    def with_regions(self, caption: str, scores: Sequence[Score], lead: Fraction) -> Planar:
        """Draw where each class's score is greatest, and where it is so by this much."""
        (x, y), (dx, dy) = self._middles, (2 * half for half in self._halves)
        box = [(x - dx, y - dy), (x + dx, y - dy), (x + dx, y + dy), (x - dx, y + dy)]
        areas = []
        for role, least in (("margin", lead), ("boundary", Fraction(0))):
            for code, own in enumerate(scores):
                region = box
                for rival in (*scores[:code], *scores[code + 1 :]):
                    a, b, c = (ours - theirs for ours, theirs in zip(own, rival, strict=True))
                    region = _clipped(region, (a, b, c - least))
                areas.append((role, code, region))
        return self._figure(caption, areas, None)

    def _figure(
        self, caption: str, areas: Sequence[tuple[str, int, Sequence[Point]]], common: Point | None
    ) -> Planar:
        def place(point: Point) -> tuple[float, float]:
            return self._axes[0].place(point[0]), self._axes[1].place(point[1])

        labelled = zip(self._points, self._codes, self._tips, strict=True)
        boxed = zip(self._axes, self._middles, self._halves, strict=True)
        return Planar(
            caption,
            [Dot(*place(point), kind_of(code), tip) for point, code, tip in labelled],
            [Area(role, kind_of(code), list(map(place, own))) for role, code, own in areas if own],
            common and place(common),
            [(name, kind_of(code)) for code, name in enumerate(self._names) if name],
            [axis.name for axis in self._axes],
            [(axis.place(mid - half), axis.place(mid + half)) for axis, mid, half in boxed],
        )


class _Axis(NamedTuple):
    """An axis, which is moved and rescaled if floats or short labels could not show it."""

    name: str
    origin: Fraction
    unit: Fraction

    @classmethod
    def of(cls, name: str, middle: Fraction, half: Fraction) -> _Axis:
        origin, unit, power = Fraction(0), Fraction(1), math.floor(log10_root(half**2))
        if abs(middle) > 1000 * half:
            origin, name = middle, f"{name}, from about {rounded_decimal(middle, 6)}"
        if abs(power) > 3:
            unit, name = Fraction(10) ** power, f"{name}, in units of 1e{power}"
        return cls(name, origin, unit)

    def place(self, value: Fraction) -> float:
        return float((value - self.origin) / self.unit)


def _clipped(polygon: Sequence[Point], score: Score) -> list[Point]:
    """Keep the part of a convex polygon where a score is not negative (Sutherland and Hodgman)."""
    values = [score[0] * x + score[1] * y + score[2] for x, y in polygon]
    kept = []
    for k, (point, value) in enumerate(zip(polygon, values, strict=True)):
        (x, y), before = polygon[k - 1], values[k - 1]
        if (before < 0) != (value < 0):
            share = before / (before - value)
            kept.append((x + share * (point[0] - x), y + share * (point[1] - y)))
        if value >= 0:
            kept.append(point)
    return kept


def _hull(points: Sequence[Point]) -> list[Point]:
    """Return the corners of the convex hull, by Andrew's monotone chain."""
    ordered, corners = sorted(set(points)), []
    for half in (ordered, ordered[::-1]):
        chain: list[Point] = []
        for x, y in half:
            while chain[1:]:
                (a, b), (c, d) = chain[-2:]
                if (c - a) * (y - b) > (d - b) * (x - a):
                    break
                chain.pop()
            chain.append((x, y))
        corners += chain[:-1]
    return corners
