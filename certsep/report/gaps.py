"""A plot of bounds beside what is achieved, over any number of orders of magnitude."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from certsep.audit.findings import orders_of
from certsep.report.figures import COLOURS, INK, Figure, Ticks
from certsep.theory.quantity import Quantity, figure

CAPTION = (
    "A square is a bound, and a dot is what was achieved. The axis is logarithmic near 1 and ever "
    "more compressed away from it. A value past 1e-1000 or 1e1000 is drawn at that mark."
)
_MOST_ORDERS = 1000  # a value further from 1 is drawn at the edge
_TICKS = 1, 3, 10, 30, 100, 300, 1000
_LABEL_ROOM = 0.11  # of the axis


class Mark(NamedTuple):
    """A value's place on the axis, and its digits."""

    place: float
    tip: str


@dataclass(frozen=True)
class Line:
    """One line of the plot. Only a value above zero is drawn."""

    name: str
    bound: Quantity | None
    achieved: Quantity | None
    is_violated: bool = False

    @property
    def title(self) -> str:
        return f"{self.name}: fails" if self.is_violated else self.name

    @cached_property
    def marks(self) -> list[Mark | None]:
        return [
            None
            if value is None or value <= 0
            else Mark(_squeezed(orders_of(value, _MOST_ORDERS)), figure(value))
            for value in (self.bound, self.achieved)
        ]


@dataclass(frozen=True)
class Gaps(Figure):
    """Each bound as a square and what is achieved as a dot, on a doubly logarithmic axis."""

    template = "gaps.svg"
    lines: Sequence[Line]
    description: str

    @property
    def size(self) -> tuple[float, float]:
        return 8, 1.8 + 0.26 * len(self.lines)

    @property
    def limits(self) -> tuple[float, float]:
        drawn = [mark.place for line in self.lines for mark in line.marks if mark]
        return min([*drawn, -0.4]), max([*drawn, 0.4])

    @property
    def ticks(self) -> Ticks:
        (low, high), ticks, last = self.limits, [], -math.inf
        for orders in (*(-tick for tick in _TICKS[::-1]), 0, *_TICKS):
            at = _squeezed(orders)
            is_clear = min(at - last, abs(at)) >= _LABEL_ROOM * (high - low)
            if not orders or (is_clear and low <= at <= high):
                ticks.append((last := at, f"1e{orders}" if orders else "1"))
        return ticks

    def draw(self, ax: Any) -> None:
        for y, line in enumerate(self.lines):
            places = [mark.place if mark else math.nan for mark in line.marks]
            ax.plot(places, [y, y], color=INK, linewidth=0.8)
            bound = ax.plot(places[0], y, "s", color=COLOURS["negative"], markersize=9)
            achieved = ax.plot(places[1], y, "o", color=COLOURS["positive"], mec=INK)
        ax.set_xticks(*zip(*self.ticks, strict=True))
        ax.set_yticks(range(len(self.lines)), [line.title for line in self.lines], parse_math=False)
        ax.set(xlabel="value, on a doubly logarithmic scale", ylim=(len(self.lines) - 0.4, -0.6))
        ax.grid(axis="x", alpha=0.3)
        ax.legend(bound + achieved, ["bound", "achieved"], loc="upper left", bbox_to_anchor=(1, 1))


def _squeezed(orders: float) -> float:
    return math.copysign(math.log10(1 + abs(orders)), orders)
