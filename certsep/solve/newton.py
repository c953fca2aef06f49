"""A scout for large problems: Newton's method on a soft margin that is made ever harder.

It minimises ``softness·‖w‖² + Σ max(1 - score, 0)²``. Each step is a ridge regression on the rows
inside the margin, so hundreds of rows enter or leave at once where pivoting moves one.
"""

from __future__ import annotations

import numpy as np

from certsep.exact.image import Floats
from certsep.solve.model import Proposal
from certsep.solve.reduction import Reduction
from certsep.solve.ridge import Fit, ridge_for
from certsep.watch import Watch

_STAGES, _MOST_STEPS, _SETTLED = 14, 40, 0.03


@np.errstate(all="ignore")
def propose(reduction: Reduction, verdict_only: bool, watch: Watch) -> Proposal | None:
    """Find nearly the support, or rows among which the classes overlap."""
    try:
        fit = _harden(reduction, verdict_only, watch)
    except np.linalg.LinAlgError:
        return None
    order = np.argsort(-fit.weights)
    order = order[fit.weights[order] > 0]
    return reduction.proposal(fit.rows[order], fit.weights[order], fit.normal)


def _harden(reduction: Reduction, verdict_only: bool, watch: Watch) -> Fit:
    ridge, is_used = ridge_for(reduction, watch), np.zeros(len(reduction.signs), dtype=bool)
    is_used[np.concatenate(reduction.distinct)] = True

    def scores_of(fit: Fit) -> Floats:
        return np.where(is_used, reduction.scores(fit.normal) + fit.intercept * reduction.signs, 2)

    softness, loss = ridge.typical_square, np.inf
    fit = ridge.fit(ridge.first_rows, softness)
    normal, scores = fit.normal, scores_of(fit)
    for stage in range(_STAGES):
        for _ in range(_MOST_STEPS):
            watch.tick(f"hardening a soft margin, stage {stage + 1} on {len(fit.rows):,} rows")
            fit = ridge.fit(np.flatnonzero(scores < 1), softness)
            target = scores_of(fit)
            if fit.weights is None:
                fit = fit._replace(weights=1 - target[fit.rows])
            if verdict_only and target.min() > 0:
                return fit
            moved = len(np.setxor1d(fit.rows, np.flatnonzero(target < 1), assume_unique=True))
            here, way = normal / ridge.scales, (fit.normal - normal) / ridge.scales
            step = _best_step(
                1 - scores, target - scores, softness * here @ way, softness * way @ way
            )
            normal, scores = (
                normal + step * (fit.normal - normal),
                scores + step * (target - scores),
            )
            if moved <= _SETTLED * len(fit.rows):
                break
        before, loss = loss, float((np.maximum(1 - scores, 0) ** 2).sum())
        overlaps = scores.min() < 0 and loss > 0.9 * before
        if overlaps or scores.min() > 1 - ridge.closeness:
            break
        softness /= 10
    return fit


def _best_step(shortfalls: Floats, gains: Floats, slope: float, curvature: float) -> float:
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
