"""An SVG plot of bounds beside what is achieved, over any number of orders of magnitude."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from certsep.audit.findings import orders_of
from certsep.report.markup import Html, tag
from certsep.theory.quantity import Quantity, figure

_WIDTH, _LEFT, _RIGHT, _LINE, _TOP = 860, 250, 70, 22, 10
_MOST_ORDERS = 1000  # a value further from 1 is drawn at the edge
_TICKS = 1, 3, 10, 30, 100, 300, 1000
_LABEL_ROOM = 58


class Line(NamedTuple):
    """One line of the plot. Only a value above zero is drawn."""

    name: str
    bound: Quantity | None
    achieved: Quantity | None
    is_violated: bool = False


def gaps(lines: Sequence[Line], description: str) -> Html:
    """Draw each bound as a square and what is achieved as a dot, on a doubly logarithmic axis."""
    places = [(_place(line.bound), _place(line.achieved)) for line in lines]
    drawn = [place for pair in places for place in pair if place is not None]
    low, high = min([*drawn, -0.4]), max([*drawn, 0.4])

    def x(place: float) -> float:
        return round(_LEFT + (place - low) / (high - low) * (_WIDTH - _LEFT - _RIGHT), 1)

    bottom, parts, last = _TOP + _LINE * len(lines), [], -math.inf
    for orders in (*(-tick for tick in _TICKS[::-1]), 0, *_TICKS):
        at = x(_squeezed(orders))
        is_clear = at - last >= _LABEL_ROOM and abs(at - x(0)) >= _LABEL_ROOM
        if not orders or (is_clear and x(low) <= at <= x(high)):
            text, last = f"1e{orders}" if orders else "1", at
            parts.append(tag("line", x1=at, x2=at, y1=_TOP, y2=bottom))
            parts.append(tag("text", text, x=at, y=bottom + 18, text_anchor="middle"))
    for number, (line, (bound, achieved)) in enumerate(zip(lines, places, strict=True)):
        y = _TOP + _LINE * number + _LINE // 2
        name = f"{line.name}: fails" if line.is_violated else line.name
        weight = "bold" if line.is_violated else "normal"
        parts.append(
            tag("text", name, x=_LEFT - 16, y=y + 4, text_anchor="end", font_weight=weight)
        )
        if bound is not None and achieved is not None:
            parts.append(tag("line", x1=x(bound), x2=x(achieved), y1=y, y2=y, class_="plane"))
        if bound is not None:
            tip, corner = tag("title", figure(line.bound)), {"x": x(bound) - 6, "y": y - 6}
            parts.append(tag("rect", tip, **corner, width=12, height=12, class_="negative"))
        if achieved is not None:
            tip = tag("title", figure(line.achieved))
            parts.append(tag("circle", tip, cx=x(achieved), cy=y, r=4, class_="positive marked"))
    box = f"0 0 {_WIDTH} {bottom + 26}"
    return tag(
        "div", tag("svg", *parts, viewBox=box, role="img", aria_label=description), class_="wide"
    )


def _place(value: Quantity | None) -> float | None:
    if value is None or value <= 0:
        return None
    return _squeezed(orders_of(value, _MOST_ORDERS))


def _squeezed(orders: float) -> float:
    return math.copysign(math.log10(1 + abs(orders)), orders)
