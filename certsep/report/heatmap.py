"""A grid of answers on Matplotlib's axes, with each cell shaded by its margin."""

import math
from typing import Any

import numpy as np

from certsep.exact.roots import decimal_root
from certsep.report.figures import INK, axes_for, set_title
from certsep.report.grids import Results, marks_of, verdict_of
from certsep.runtime.text import printable

_MOST_LABELLED = 15  # classes, up to which each cell holds its margin


def plot_grid(results: Results, ax: Any) -> Any:
    """Draw one cell a pair of classes, or one a class against the rest. Return the axes."""
    names = [printable(label)[:24] for label in results.batch.problem.classes]
    is_pairs = results.batch.scheme == "ovo"
    down, across = (names[1:], names[:-1]) if is_pairs else (names, ["against the rest"])
    ax = axes_for(ax, (min(3.6 + 0.55 * len(across), 12), min(1.8 + 0.5 * len(down), 11)))
    logs, overlaps = np.full((2, len(down), len(across)), math.nan)
    cells = []
    for answer in results.answers:
        place = answer.task.positive - is_pairs, answer.task.negative or 0
        if verdict_of(answer) == "separable" and (margin := answer.proved.margin):
            logs[place], text = margin.log10, decimal_root(margin.lower_squared, 3)
        else:
            overlaps[place], text = 0.18, "overlap"
        cells.append((place, text + marks_of(results.cautions[answer.task])))
    ax.imshow(overlaps, cmap="Reds", vmin=0, vmax=1, aspect="auto")
    if not np.isnan(logs).all():
        low, span = np.nanmin(logs), np.nanmax(logs) - np.nanmin(logs) or 1
        # Only the lighter half of the colours is used, so that the text stays readable.
        ax.imshow(logs, cmap="Greens", vmin=low - span / 4, vmax=low + 2 * span, aspect="auto")
    for (y, x), text in cells if len(names) <= _MOST_LABELLED else ():
        ax.text(x, y, text, ha="center", va="center", color=INK, fontsize="small")
    slant = {"rotation": 45, "ha": "right"} if sum(map(len, across)) > 30 else {}
    size = {"fontsize": "medium" if len(names) <= 40 else 5, "parse_math": False}
    ax.set_xticks(range(len(across)), across, **slant, **size)
    ax.set_yticks(range(len(down)), down, **size)
    ax.set_frame_on(False)
    ax.set_xlabel("\n".join(["margin: the darker, the wider", *results.short_legend()]))
    set_title(ax, results.summary())
    return ax
