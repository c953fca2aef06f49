"""What all figures share. Each is drawn as SVG by a template, and on axes by Matplotlib."""

import abc
import itertools
import math
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from certsep.exact.matrix import Indices
from certsep.problem import Pair
from certsep.runtime.files import import_extra
from certsep.runtime.text import NameRows

# By the names of their classes in templates/style.css.
COLOURS = {
    "negative": "#1f6fb8",
    "positive": "#d0670a",
    "c2": "#2f9e5b",
    "c3": "#c8436f",
    "c4": "#8a63c9",
    "c5": "#9c6b4e",
    "c6": "#1aa5b8",
    "c7": "#a8a21c",
    "c8": "#7f8896",
    "c9": "#e07bd0",
}
INK, GREY = "#1c2330", "#8a93a3"
SHORT_CAVEAT = "Proved about the stored floats of the activations"
_MOST_POINTS = 1500

Ticks = Sequence[tuple[float, str]]


@dataclass(frozen=True)
class Figure(abc.ABC):
    """What to draw, and how to read it."""

    template: ClassVar[str]
    caption: str

    @abc.abstractmethod
    def draw(self, ax: Any) -> None:
        """Draw on Matplotlib's axes. Users' text must not be parsed as mathematics."""

    @property
    def size(self) -> tuple[float, float]:
        """The width and the height of a new figure, in inches."""
        return 8, 4.8

    def plot(self, ax: Any, title: str) -> Any:
        """Draw under a title, on these axes or on new ones, and return them."""
        ax = axes_for(ax, self.size)
        self.draw(ax)
        set_title(ax, title)
        return ax


def axes_for(ax: Any, size: tuple[float, float]) -> Any:
    """Return the user's axes, or those of a new figure."""
    if ax is not None:
        return ax
    pyplot = import_extra("matplotlib.pyplot", "plot", "plot")
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def set_title(ax: Any, title: str) -> None:
    """Write a title, with each of its lines wrapped to the width of the axes."""
    letters = max(round(11 * ax.bbox.width / ax.figure.dpi), 24)
    lines = (textwrap.fill(line, letters, max_lines=4) for line in title.split("\n"))
    ax.set_title("\n".join(lines), parse_math=False, fontsize="medium")


def kind_of(code: int) -> str:
    """Name the colour of a class."""
    return list(COLOURS)[code % len(COLOURS)]


class Dot(NamedTuple):
    """A point's place, the name of its colour, and a tip if it is ringed."""

    x: float
    y: float
    kind: str
    tip: str


def scatter(ax: Any, dots: Sequence[Dot]) -> None:
    """Draw the plain points, and the ringed ones over them."""
    plain = {"s": 18, "alpha": 0.55, "linewidths": 0}
    ringed = {"s": 42, "edgecolors": INK, "linewidths": 1.3}
    for is_ringed, style in ((False, plain), (True, ringed)):
        if own := [dot for dot in dots if bool(dot.tip) == is_ringed]:
            x, y, kinds, _ = zip(*own, strict=True)
            ax.scatter(x, y, c=[COLOURS[kind] for kind in kinds], zorder=3, **style)


def shown_of(pair: Pair, marked: Collection[int], name_rows: NameRows) -> tuple[Indices, list[str]]:
    """Choose the points to draw, with the marked ones last, and name those."""
    is_marked = np.isin(pair.rows, list(marked))
    plain, ringed = _sample(np.flatnonzero(~is_marked)), _sample(np.flatnonzero(is_marked))
    tips = [name_rows([row]) for row in pair.rows[ringed].tolist()]
    return np.r_[plain, ringed], [""] * len(plain) + tips


def _sample(rows: Indices) -> Indices:
    # A whole step would miss classes whose rows take turns.
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_POINTS)).astype(np.intp)]


def on_sampling(pair: Pair, shown: Indices) -> str:
    """Go on with a caption, if not every point is drawn."""
    is_all = len(shown) == len(pair.rows)
    return "" if is_all else f" Of {len(pair.rows):,} points, an even sample is drawn."


def log_ticks(logs: Sequence[float]) -> list[tuple[float, str]]:
    """Return round logarithms and their labels, from below the least to above the greatest."""
    low, high = min(logs, default=-1), max(logs, default=0)
    step = max(math.ceil((high - low) / 7), 1)
    digits = (1, 2, 5) if high - low < 2 else (1,)
    powers = range(math.floor(low) - step, math.ceil(high) + 2 * step, step)
    ticks = [
        (math.log10(d) + k, f"{d * 10.0**k:g}" if abs(k) < 5 else f"{d}e{k}")
        for k, d in itertools.product(powers, digits)
    ]
    first = max(at for at, (height, _) in enumerate(ticks) if height < low)
    last = min(at for at, (height, _) in enumerate(ticks) if height >= high)
    return ticks[first : last + 1]


class Bar(NamedTuple):
    """A bar, with the text at its end and the name of its colour."""

    name: str
    length: float
    text: str
    kind: str


@dataclass(frozen=True)
class Bars(Figure):
    """Horizontal bars, from the top."""

    template = "bars.svg"
    bars: Sequence[Bar]
    axis: str

    @property
    def longest(self) -> float:
        return max(bar.length for bar in self.bars) or 1

    @property
    def size(self) -> tuple[float, float]:
        return 8, 1.6 + 0.28 * len(self.bars)

    def draw(self, ax: Any) -> None:
        names, lengths, texts, kinds = zip(*self.bars, strict=True)
        drawn = ax.barh(range(len(names)), lengths, color=[COLOURS[kind] for kind in kinds])
        ax.bar_label(drawn, texts, padding=3)
        ax.set_yticks(range(len(names)), [name[:40] for name in names], parse_math=False)
        ax.set(xlabel=self.axis, xlim=(0, 1.2 * self.longest), ylim=(len(names) - 0.4, -0.6))
