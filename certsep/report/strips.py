"""A strip plot of points, with one strip a class, placed by their scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.exact.roots import log10_root
from certsep.report.figures import GREY, INK, Dot, Figure, Ticks, scatter


@dataclass(frozen=True)
class Strips(Figure):
    """Strip k, from the top, holds the dots whose y is between k and k + 1."""

    template = "strips.svg"
    dots: Sequence[Dot]
    names: Sequence[str]
    axis: str
    ticks: Ticks
    limits: tuple[float, float]
    band: tuple[float, float] | None = None

    @property
    def size(self) -> tuple[float, float]:
        return 8, max(3.4, 1.5 + 0.45 * len(self.names))

    def draw(self, ax: Any) -> None:
        if self.band:
            ax.axvspan(*self.band, color=GREY, alpha=0.15, linewidth=0)
        for place, text in self.ticks:
            ax.axvline(
                place, color=INK if text == "0" else GREY, linewidth=1 if text == "0" else 0.3
            )
        for line in range(1, len(self.names)):
            ax.axhline(line, color=GREY, linewidth=0.5)
        scatter(ax, self.dots)
        ax.set_xticks(*zip(*self.ticks, strict=True))
        middles = np.arange(len(self.names)) + 0.6
        ax.set_yticks(middles, [name[:40] for name in self.names], parse_math=False)
        room = (self.limits[1] - self.limits[0]) / 30
        limits = self.limits[0] - room, self.limits[1] + room
        ax.set(xlabel=self.axis, xlim=limits, ylim=(len(self.names), 0.2))


def jittered(
    places: Sequence[float], strips: Sequence[int], kinds: Sequence[str], tips: Sequence[str]
) -> list[Dot]:
    """Spread each dot over the height of its strip, below the name."""
    heights = strips + np.random.default_rng(0).uniform(0.35, 0.88, len(places))
    return list(map(Dot, places, heights.tolist(), kinds, tips))


def score_axis(
    scores: Sequence[Fraction], *, is_centred: bool
) -> tuple[list[float], Ticks, tuple[float, float]]:
    """Return places, ticks and limits, with the least score at 1 and ten times it at 2."""
    logs = [2 * log10_root(abs(score)) if score else None for score in scores]
    least = min((log for log in logs if log is not None), default=0)
    places = [
        0 if log is None else (1 + log - least) * (1 if score > 0 else -1)
        for score, log in zip(scores, logs, strict=True)
    ]
    left, right = min(*places, -0.1), max(*places, 1.5 if is_centred else 2)
    reach = max(-left, right)
    if is_centred:
        left, right = -reach, reach
    powers = range(0, int(reach), math.ceil(reach / 6))
    texts = [(1 + power, f"{10**power:,}" if power < 4 else f"1e{power}") for power in powers]
    ticks = [(0, "0"), *texts, *((-place, f"-{text}") for place, text in texts)]
    return places, sorted(tick for tick in ticks if left <= tick[0] <= right), (left, right)
