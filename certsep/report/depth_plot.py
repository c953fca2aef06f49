"""The relative margin by depth: drawn by Matplotlib, or as SVG for a page that needs no library."""

import itertools
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from certsep.report.depth import Profile, log_relative_margin
from certsep.report.markup import Html, tag

_AXIS = "margin / radius"
_LONGEST_TITLE = 24
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 860, 96, 20, 14, 280
_BLUE, _GREY, _ORANGE = "#1f6fb8", "#8a93a3", "#d0670a"


class _Chart(NamedTuple):
    """What both drawings show. Heights are base-10 logarithms, or NaN where there is no margin."""

    titles: list[str]
    curves: list[list[float]]  # one a task, if there are several
    least: list[float]
    failures: dict[str, list[int]]  # how many questions at each depth, by verdict
    ticks: list[tuple[float, str]]


def _chart(profile: Profile) -> _Chart:
    depths, columns = profile.depths, profile.by_depth.values()
    curves = [list(map(log_relative_margin, row)) for row in zip(*columns, strict=True)]
    failures = {
        verdict: counts
        for verdict in ("inseparable", "undecided")
        if any(counts := [profile.tally(depth)[verdict] for depth in depths])
    }
    titles = [profile.title(depth) for depth in depths]
    return _Chart(
        [text if len(text) <= _LONGEST_TITLE else f"…{text[-_LONGEST_TITLE:]}" for text in titles],
        [] if profile.has_one_task else curves,
        [log_relative_margin(profile.hardest(depth)) for depth in depths],
        failures,
        _ticks([height for curve in curves for height in curve if not math.isnan(height)]),
    )


def _ticks(heights: Sequence[float]) -> list[tuple[float, str]]:
    """Return round heights and their labels, from below the least to above the greatest."""
    low, high = min(heights, default=-1), max(heights, default=0)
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


def caption_of(profile: Profile) -> str:
    """Say how to read the drawing."""
    text = "The proved margin over the radius of the features, on a logarithmic scale."
    if profile.has_one_task:
        return text
    return f"{text} Each thin line is a question, and the thick one is the least, if all have one."


def plot_profile(profile: Profile, ax: Any) -> None:
    """Draw on Matplotlib's axes, with the questions that have no margin counted below."""
    chart = _chart(profile)
    places, low, high = range(len(chart.titles)), chart.ticks[0][0], chart.ticks[-1][0]
    for number, curve in enumerate(chart.curves):
        label = None if number else "each question"
        ax.plot(places, curve, ".-", color=_GREY, alpha=0.5, linewidth=0.8, label=label)
    ax.plot(places, chart.least, "o-", color=_BLUE, linewidth=2.5, label="the least")
    ticks, gap = list(chart.ticks), (high - low) / 9
    for number, (verdict, counts) in enumerate(chart.failures.items(), start=1):
        ticks.append((height := low - number * gap, verdict))
        for place in (place for place in places if counts[place]):
            mark = _mark(profile, verdict, counts[place])
            ax.text(place, height, mark, color=_ORANGE, ha="center", va="center", weight="bold")
    ax.set_yticks(*zip(*ticks, strict=True))
    slant = {"rotation": 35, "ha": "right"} if _is_crowded(chart.titles) else {}
    ax.set_xticks(places, chart.titles, parse_math=False, **slant)
    limits = low - (len(chart.failures) + 0.5) * gap, high + gap / 2
    ax.set(xlabel="layer", ylabel=_AXIS, xlim=(-0.5, len(places) - 0.5), ylim=limits)
    stored = "\nProved about the stored floats of the activations" * profile.is_about_floats
    ax.set_title(textwrap.fill(profile.verdict(), 70) + stored, parse_math=False)
    ax.grid(axis="y", alpha=0.3)
    if chart.curves:
        ax.legend()


def _mark(profile: Profile, verdict: str, number: int) -> str:
    if profile.has_one_task:
        return "?" if verdict == "undecided" else "\N{MULTIPLICATION SIGN}"
    return f"{number:,}"


def _is_crowded(titles: Sequence[str]) -> bool:
    return len(titles) * (max(map(len, titles)) + 2) > 80


def draw_profile(profile: Profile) -> Html:
    """Draw the same as SVG."""
    chart = _chart(profile)
    low, high, right = chart.ticks[0][0], chart.ticks[-1][0], _WIDTH - _RIGHT
    step = (right - _LEFT) / len(chart.titles)
    xs = [round(_LEFT + (place + 0.5) * step, 1) for place in range(len(chart.titles))]

    def y(height: float) -> float:
        return round(_TOP + (high - height) / (high - low) * (_BOTTOM - _TOP), 1)

    def line(curve: Sequence[float], kind: str, radius: int) -> Iterator[Html]:
        for is_gap, run in itertools.groupby(enumerate(curve), lambda each: math.isnan(each[1])):
            if not is_gap:
                points = [(xs[place], y(height)) for place, height in run]
                yield tag("polyline", points=" ".join(f"{a},{b}" for a, b in points), class_=kind)
                yield from (tag("circle", cx=a, cy=b, r=radius, class_=kind) for a, b in points)

    turned = f"translate(16 {(_TOP + _BOTTOM) // 2}) rotate(-90)"
    parts = [tag("text", _AXIS, transform=turned, text_anchor="middle")]
    for height, text in chart.ticks:
        parts.append(tag("line", x1=_LEFT, x2=right, y1=y(height), y2=y(height)))
        parts.append(tag("text", text, x=_LEFT - 8, y=y(height) + 4, text_anchor="end"))
    for curve, answer in zip(chart.curves, profile.by_depth[profile.depths[0]], strict=False):
        parts.append(
            tag("g", tag("title", profile.batch.name(answer.task)), *line(curve, "each", 2))
        )
    parts += line(chart.least, "least", 5)
    level = _BOTTOM + 26
    for verdict, counts in chart.failures.items():
        parts.append(tag("text", verdict, x=_LEFT - 8, y=level, text_anchor="end"))
        for x, number in zip(xs, counts, strict=True):
            if number:
                mark = _mark(profile, verdict, number)
                parts.append(tag("text", mark, x=x, y=level, text_anchor="middle", class_="failed"))
        level += 24
    is_slanted = _is_crowded(chart.titles)
    for x, title in zip(xs, chart.titles, strict=True):
        place = f"translate({x} {level}) rotate({-45 if is_slanted else 0})"
        anchor = "end" if is_slanted else "middle"
        parts.append(tag("text", title, transform=place, text_anchor=anchor))
    level += 12 + (6 * max(map(len, chart.titles)) if is_slanted else 0)
    box, label = f"0 0 {_WIDTH} {level}", "relative margin by depth"
    return tag("div", tag("svg", *parts, viewBox=box, role="img", aria_label=label), class_="wide")
