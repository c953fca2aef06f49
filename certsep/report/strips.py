"""An SVG strip plot of points, with one strip a class, placed by their scores."""

import math
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from certsep.exact.matrix import Indices
from certsep.exact.roots import log10_root
from certsep.exact.system import Plane
from certsep.network import Network
from certsep.problem import Pair
from certsep.report.features import near_features
from certsep.report.markup import Html, tag
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import NameRows

_MOST_POINTS = 1500
_WIDTH, _HEIGHT, _LEAST_STRIP, _EDGE, _TOP = 860, 220, 52, 30, 8


class Dot(NamedTuple):
    """A point's score, its strip from the top, its colour's class, and a tip if it is ringed."""

    score: Fraction
    strip: int
    kind: str
    tip: str


def strips(
    pair: Pair,
    network: Network,
    plane: Plane,
    precision: int | None,
    marked: Collection[int],
    names: Sequence[str],
    name_rows: NameRows,
) -> Html:
    """Draw two classes by their scores along a plane's normal."""
    shown, tips = shown_of(pair, marked, name_rows)
    points = near_features(network, pair.points.take(shown), precision)[0]
    products, dots = points.dot(np.arange(len(shown)), plane.coef, Deadline()), []
    for product, sign, tip in zip(products, pair.signs[shown], tips, strict=True):
        score = Fraction(*product) * points.unit + plane.intercept
        dots.append(Dot(score, int(sign < 0), "positive" if sign > 0 else "negative", tip))
    return draw(dots, names[::-1], is_centred=True)


def shown_of(pair: Pair, marked: Collection[int], name_rows: NameRows) -> tuple[Indices, list[str]]:
    """Choose the points to draw, with the marked ones last, and name those."""
    is_marked = np.isin(pair.rows, list(marked))
    plain, ringed = _sample(np.flatnonzero(~is_marked)), _sample(np.flatnonzero(is_marked))
    tips = [name_rows([row]) for row in pair.rows[ringed].tolist()]
    return np.r_[plain, ringed], [""] * len(plain) + tips


def draw(dots: Sequence[Dot], names: Sequence[str], *, is_centred: bool) -> Html:
    """Draw the scores in units of the least that is not zero, and logarithmically beyond it."""
    places = _places([dot.score for dot in dots])
    left, right = min(*places, -0.1), max(*places, 1.5 if is_centred else 2)
    reach = max(-left, right)
    if is_centred:
        left, right = -reach, reach

    def x(place: float) -> float:
        return round(_EDGE + (max(place, left) - left) / (right - left) * (_WIDTH - 2 * _EDGE), 1)

    strip = max(_HEIGHT // len(names), _LEAST_STRIP)
    bottom, width = _TOP + len(names) * strip, round(x(1) - x(-1), 1)
    parts = [tag("rect", x=x(-1), y=_TOP, width=width, height=bottom - _TOP, class_="band")]
    for tick, text in _ticks(reach):
        if left <= tick <= right:
            kind = "" if tick else "plane"
            parts.append(tag("line", x1=x(tick), x2=x(tick), y1=_TOP, y2=bottom, class_=kind))
            parts.append(tag("text", text, x=x(tick), y=bottom + 18, text_anchor="middle"))
    heights = np.random.default_rng(0).uniform(24, strip - 8, len(dots))
    for dot, place, height in zip(dots, places, heights, strict=True):
        y, kind, tip = round(_TOP + height + dot.strip * strip, 1), dot.kind, []
        if dot.tip:
            kind, tip = f"{kind} marked", [tag("title", dot.tip)]
        parts.append(tag("circle", *tip, cx=x(place), cy=y, r=4 if tip else 3, class_=kind))
    for number, name in enumerate(names):
        top = _TOP + number * strip
        parts.append(tag("text", name[:60], x=4, y=top + 14, font_weight="bold"))
        if number:
            parts.append(tag("line", x1=0, x2=_WIDTH, y1=top, y2=top))
    box = f"0 0 {_WIDTH} {bottom + 26}"
    figure = tag("svg", *parts, viewBox=box, role="img", aria_label="scores by class")
    return tag("div", figure, class_="wide")


def caption_of(pair: Pair, caption: str) -> Html:
    """Write the plot's caption, which says so if not every point is drawn."""
    if len(pair.rows) > _MOST_POINTS:
        caption += f" Of {len(pair.rows):,} points, an even sample is drawn."
    return tag("p", caption, class_="faint")


def _sample(rows: Indices) -> Indices:
    # A whole step would miss classes whose rows take turns.
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_POINTS)).astype(np.intp)]


def _places(scores: Sequence[Fraction]) -> list[float]:
    """Put the least score at 1, ten times it at 2, and so on."""
    logs = [2 * log10_root(abs(score)) if score else None for score in scores]
    least = min((log for log in logs if log is not None), default=0)
    pairs = zip(scores, logs, strict=True)
    return [
        0 if log is None else (1 + log - least) * (1 if score > 0 else -1) for score, log in pairs
    ]


def _ticks(reach: float) -> list[tuple[int, str]]:
    powers = range(0, int(reach), math.ceil(reach / 6))
    texts = [(1 + power, f"{10**power:,}" if power < 4 else f"1e{power}") for power in powers]
    return [(0, "0"), *texts, *((-place, f"-{text}") for place, text in texts)]
