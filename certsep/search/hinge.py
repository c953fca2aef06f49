"""Newton's method on the squared hinge loss, ``Σ penalties·w² + Σ max(1 - score, 0)²``.

Each step is a ridge regression on the rows inside the margin and then a line search, so hundreds of
rows enter or leave at once where pivoting moves one (Keerthi and DeCoste, 2005).
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.search import tuning


class Iterate(NamedTuple):
    """A normal, and the score that its plane gives each row."""

    normal: Floats
    scores: Floats


def newton_steps(
    regress: Callable[[Indices], Iterate], penalties: Floats, now: Iterate
) -> Iterator[tuple[Iterate, int]]:
    """Yield each iterate, with how many rows the step's regression moved across the margin."""
    while True:
        if np.count_nonzero(now.scores < 1) > tuning.STRETCH_ROWS_A_COLUMN * len(now.normal):
            now = _stretched(now, penalties)
        target = regress(np.flatnonzero(inside := now.scores < 1))
        way, gains = target.normal - now.normal, target.scores - now.scores
        pull = penalties * way
        step = _line_search(1 - now.scores, gains, float(pull @ now.normal), float(pull @ way))
        now = Iterate(now.normal + step * way, now.scores + step * gains)
        yield now, int((inside != (target.scores < 1)).sum())


def _stretched(now: Iterate, penalties: Floats) -> Iterate:
    """Lengthen a normal as far as pays, which takes many rows out of the margin for nothing."""
    square, factor = float(penalties @ now.normal**2), 1.0
    scores = now.scores
    for _ in range(tuning.STRETCH_STEPS):
        scores = scores[factor * scores < 1]
        factor = max(float(scores.sum() / (scores @ scores + square or 1)), factor)
    return Iterate(factor * now.normal, factor * now.scores)


@np.errstate(all="ignore")
def fit_plane(signed: Floats, plane: Floats, ridge: float, deadline: Deadline) -> Floats:
    """Take a few steps from a plane, on a small table of signed rows."""

    def regress(rows: Indices) -> Iterate:
        deadline.tick()
        inside = signed[rows]
        normal = np.linalg.solve(inside.T @ inside + ridge * np.eye(len(plane)), inside.sum(axis=0))
        return Iterate(normal, signed @ normal)

    steps = newton_steps(regress, np.full(len(plane), ridge), Iterate(plane, signed @ plane))
    with contextlib.suppress(np.linalg.LinAlgError):
        for now, n_moved in itertools.islice(steps, tuning.PLANE_STEPS):
            plane = now.normal
            if not n_moved:
                break
    return plane


def _line_search(shortfalls: Floats, gains: Floats, slope: float, curvature: float) -> float:
    """Minimise along a line, where the objective is piecewise quadratic."""
    matters = (shortfalls > 0) | (shortfalls > gains)
    shortfalls, gains, step = shortfalls[matters], gains[matters], 1.0
    for _ in range(12):
        left = np.maximum(shortfalls - step * gains, 0)
        change = (left @ gains - slope - step * curvature) / (gains**2 @ (left > 0) + curvature)
        if not abs(change) > 1e-3 * step or (step == 1 and change > 0):
            break
        step = float(np.clip(step + change, step / 10, 1))
    return step
