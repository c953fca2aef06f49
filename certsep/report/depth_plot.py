"""A plot of the relative margin by depth."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from certsep.report.depth import Profile
from certsep.report.figures import COLOURS, GREY, Figure, Ticks, log_ticks
from certsep.report.grids import log_relative_margin

_LONGEST_TITLE = 24


@dataclass(frozen=True)
class DepthPlot(Figure):
    """Heights are base-10 logarithms, or NaN where there is no margin."""

    template = "depth.svg"
    axis = "margin / radius"
    titles: list[str]
    curves: list[tuple[str, list[float]]]  # one a task, if there are several
    least: list[float]
    failures: dict[str, dict[int, str]]  # by verdict, a mark at each depth that has it
    ticks: Ticks

    @classmethod
    def of(cls, profile: Profile) -> DepthPlot:
        """Gather what to draw."""
        curves = [
            (profile.batch.name(row[0].task), list(map(log_relative_margin, row)))
            for row in zip(*profile.by_depth.values(), strict=True)
        ]
        tallies, failures = list(map(profile.tally, profile.depths)), {}
        for verdict, sign in (("inseparable", "\N{MULTIPLICATION SIGN}"), ("undecided", "?")):
            counts = {place: own[verdict] for place, own in enumerate(tallies) if own[verdict]}
            if counts:
                failures[verdict] = {
                    place: sign if profile.has_one_task else f"{n:,}" for place, n in counts.items()
                }
        caption = "The proved margin over the radius of the features, on a logarithmic scale."
        if not profile.has_one_task:
            caption += (
                " Each thin line is a question, and the thick one is the least, if all have one."
            )
        titles = map(profile.title, profile.depths)
        return cls(
            caption,
            [
                each if len(each) <= _LONGEST_TITLE else f"…{each[-_LONGEST_TITLE:]}"
                for each in titles
            ],
            [] if profile.has_one_task else curves,
            [log_relative_margin(profile.hardest(depth)) for depth in profile.depths],
            failures,
            log_ticks(
                [height for _, curve in curves for height in curve if not math.isnan(height)]
            ),
        )

    @property
    def is_crowded(self) -> bool:
        return len(self.titles) * (max(map(len, self.titles)) + 2) > 80

    @staticmethod
    def runs(heights: Sequence[float]) -> list[list[tuple[int, float]]]:
        """Cut a curve at its gaps."""
        pieces = itertools.groupby(enumerate(heights), lambda each: math.isnan(each[1]))
        return [list(run) for is_gap, run in pieces if not is_gap]

    def draw(self, ax: Any) -> None:
        places, low, high = range(len(self.titles)), self.ticks[0][0], self.ticks[-1][0]
        for number, (_, curve) in enumerate(self.curves):
            label = None if number else "each question"
            ax.plot(places, curve, ".-", color=GREY, alpha=0.5, linewidth=0.8, label=label)
        ax.plot(
            places, self.least, "o-", color=COLOURS["negative"], linewidth=2.5, label="the least"
        )
        ticks, gap = list(self.ticks), (high - low) / 9
        style = {"color": COLOURS["positive"], "ha": "center", "va": "center", "weight": "bold"}
        for number, (verdict, marks) in enumerate(self.failures.items(), start=1):
            ticks.append((height := low - number * gap, verdict))
            for place, mark in marks.items():
                ax.text(place, height, mark, **style)
        ax.set_yticks(*zip(*ticks, strict=True))
        slant = {"rotation": 35, "ha": "right"} if self.is_crowded else {}
        ax.set_xticks(places, self.titles, parse_math=False, **slant)
        limits = low - (len(self.failures) + 0.5) * gap, high + gap / 2
        ax.set(xlabel="layer", ylabel=self.axis, xlim=(-0.5, len(places) - 0.5), ylim=limits)
        ax.grid(axis="y", alpha=0.3)
        if self.curves:
            ax.legend()
