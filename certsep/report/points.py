"""An answer's labelled points, drawn in their plane if they have two features and else by score."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.claims.joint.codec import by_class
from certsep.claims.joint.rows import Sample
from certsep.exact.matrix import ExactRows, Indices
from certsep.exact.roots import rounded_decimal
from certsep.exact.system import Plane
from certsep.network.model import Network, graph_of
from certsep.problem import Pair
from certsep.report.features import near_features
from certsep.report.figures import Bar, Bars, Figure, kind_of, on_sampling, shown_of
from certsep.report.layout import Part, Setting
from certsep.report.planar import Canvas, Point
from certsep.report.strips import Strips, jittered, score_axis
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import count, printable

MOST_ROWS, _MOST_BARS, _MOST_COLUMNS, _WIDEST_SHOWN = 200, 16, 8, 200


@dataclass(frozen=True, eq=False)
class Points:
    """Rows with the codes and the names of their classes, and what gives their features."""

    pair: Pair
    codes: Indices
    names: Sequence[str]
    network: Network
    precision: int | None
    setting: Setting

    @classmethod
    def of_pair(
        cls, pair: Pair, network: Network, precision: int | None, setting: Setting
    ) -> Points:
        """Take two classes."""
        names = ["the rest" if label is None else printable(label) for label in pair.classes]
        return cls(pair, (pair.signs > 0).astype(np.intp), names, network, precision, setting)

    @classmethod
    def of_sample(
        cls, sample: Sample, network: Network, precision: int | None, setting: Setting
    ) -> Points:
        """Take any number of classes."""
        names = list(map(printable, sample.classes))
        return cls(sample.points, sample.rivals.codes, names, network, precision, setting)

    @property
    def is_planar(self) -> bool:
        return graph_of(self.network).widths(self.pair.points.n_columns)[-1] == 2

    def codes_of(self, rows: Sequence[int]) -> list[int]:
        """Return the classes of these rows of X."""
        return list(self.codes[np.searchsorted(self.pair.rows, rows)].tolist())

    def scored(
        self, plane: Plane, marked: Collection[int], ringed: str, *, has_margin: bool
    ) -> Figure:
        """Draw a plane or an argmax layer. The sentence `ringed` says what the marked rows are."""
        shown, tips = shown_of(self.pair, marked, self.setting.name_rows)
        features, codes = self._features(shown), self.codes[shown].tolist()
        is_pair = not isinstance(plane.intercept, tuple)
        if is_pair:
            plane = Plane((0,) * len(plane.coef) + plane.coef, (0, plane.intercept))
        layer = list(zip(by_class(plane.coef, len(self.names)), plane.intercept, strict=True))
        scores = zip(*(_scores(features, *own) for own in layer), strict=True)
        leads = [own[k] - max(own[:k] + own[k + 1 :]) for k, own in zip(codes, scores, strict=True)]
        ending = f"{ringed}{on_sampling(self.pair, shown)}"
        if self.is_planar:
            lines = [tuple(map(Fraction, (*coef, intercept))) for coef, intercept in layer]
            gap = " The unshaded gap is the margin." if has_margin else ""
            return self._canvas(features, codes, tips).with_regions(
                f"A solid line parts the classes' regions.{gap} {ending}",
                lines,
                min(leads) if has_margin else Fraction(0),
            )
        if is_pair:
            leads = [lead if code else -lead for lead, code in zip(leads, codes, strict=True)]
            kinds, names = list(map(kind_of, codes)), self.names[::-1]
            codes, axis = [1 - code for code in codes], "distance from the plane"
        else:
            kinds, names = ["negative" if lead > 0 else "positive" for lead in leads], self.names
            axis = "lead over the nearest rival"
        places, ticks, limits = score_axis(leads, is_centred=is_pair)
        unit = "in margins" if has_margin else "in units of the least that is not zero"
        band = " The shaded band is the margin." if has_margin else ""
        return Strips(
            f"Each point's {axis}, on a logarithmic scale.{band} {ending}",
            jittered(places, codes, kinds, tips),
            names,
            f"{axis}, {unit}",
            ticks,
            limits,
            (max(-1, limits[0]), 1) if has_margin else None,
        )

    def overlapping(self, weights: Mapping[int, Fraction], *, has_common_point: bool) -> Figure:
        """Draw rows that overlap, which come heaviest first. Irrational weights are given as 0."""
        rows = list(weights)
        if self.is_planar:
            common = self._mean(weights) if has_common_point and any(weights.values()) else None
            return self.hulls(rows, "The ringed points cause the overlap.", common)
        if not any(weights.values()):
            return self.tally(rows, "rows in the overlap")
        bars = []
        for row, code in zip(rows[:_MOST_BARS], self.codes_of(rows), strict=False):
            name = f"{self.names[code]}: {self.setting.name_rows([row])}"
            text = rounded_decimal(weights[row], 3)
            bars.append(Bar(name, float(weights[row]), text, kind_of(code)))
        which = f"the {len(bars)} heaviest of " if len(bars) < len(rows) else ""
        axis = f"weights of {which}the {count(len(rows), 'row')} in the overlap"
        return Bars(f"The {axis}.", bars, axis)

    def hulls(self, marked: Collection[int], ringed: str, common: Point | None = None) -> Figure:
        """Draw planar points in their classes' convex hulls."""
        shown, tips = shown_of(self.pair, marked, self.setting.name_rows)
        cross = " The cross is a weighted average of either class." if common else ""
        caption = f"Each class in its convex hull. {ringed}{cross}{on_sampling(self.pair, shown)}"
        canvas = self._canvas(self._features(shown), self.codes[shown].tolist(), tips)
        return canvas.with_hulls(caption, common)

    def tally(self, rows: Sequence[int], what: str) -> Figure:
        """Draw how many rows of each class are among these."""
        sizes = np.bincount(self.codes, minlength=len(self.names)).tolist()
        among = np.bincount(self.codes[np.isin(self.pair.rows, rows)], minlength=len(self.names))
        bars = [
            Bar(name, part, f"{part:,} of {size:,}", kind_of(code))
            for code, (name, part, size) in enumerate(
                zip(self.names, among.tolist(), sizes, strict=True)
            )
            if size
        ]
        return Bars(f"The {what}, by class.", bars, what)

    def table(
        self, titles: Sequence[str], starts: Sequence[Sequence[str]], rows: Sequence[int]
    ) -> Part:
        """Tabulate the first of some rows, each with its start and its first few cells."""
        points = self.pair.points.take(np.searchsorted(self.pair.rows, rows[: len(starts)]))
        width = min(points.n_columns, _MOST_COLUMNS) if points.n_columns <= _WIDEST_SHOWN else 0
        cells = points.dense().to_objects()[:, :width] if width else [()] * len(starts)
        body = [
            [*start, *(rounded_decimal(Fraction(cell), 6) for cell in own)]
            for start, own in zip(starts, cells, strict=True)
        ]
        more = (
            [f"These are the first {len(starts)} of {len(rows):,}."] if rows[len(starts) :] else []
        )
        titles = [*titles, *map(printable, self.setting.columns[:width])]
        return Part(table=(titles, body), notes=more)

    def _features(self, positions: Indices) -> ExactRows:
        return near_features(self.network, self.pair.points.take(positions), self.precision)[0]

    def _canvas(self, features: ExactRows, codes: Sequence[int], tips: Sequence[str]) -> Canvas:
        axes = list(map(printable, self.setting.columns[:2]))
        if self.network.layers:
            axes = [f"feature {k} after the network" for k in range(2)]
        return Canvas(_as_points(features), codes, tips, self.names, axes)

    def _mean(self, weights: Mapping[int, Fraction]) -> Point:
        """Return the weighted mean of both classes' rows, which is that of either's."""
        points = _as_points(self._features(np.searchsorted(self.pair.rows, list(weights))))
        x, y = (np.dot(np.array(points).T, np.array(list(weights.values())))) / sum(
            weights.values()
        )
        return x, y


def _as_points(features: ExactRows) -> list[Point]:
    return [(Fraction(x), Fraction(y)) for x, y in features.dense().to_objects()]


def _scores(features: ExactRows, coef: Sequence[int], intercept: int) -> list[Fraction]:
    if not any(coef):
        return [Fraction(intercept)] * features.n_rows
    products = features.dot(np.arange(features.n_rows), coef, Deadline())
    return [Fraction(*product) * features.unit + intercept for product in products]
