"""A scout for large problems: Newton's method on a soft margin that is made ever harder."""

import numpy as np

from certsep.exact.matrix import Indices
from certsep.search import tuning
from certsep.search.engines.ridge import Fit, Ridge, ridge_for
from certsep.search.float_system import Proposal
from certsep.search.hinge import Iterate, newton_steps
from certsep.search.subproblem import Subproblem, is_near_support


def solve(problem: Subproblem, ridge: Ridge | None = None) -> Proposal:
    """Find nearly the support, or rows among which the classes overlap."""
    fit = _Continuation(problem, ridge or ridge_for(problem.system, problem.deadline)).run()
    used = fit.weights > 0
    return Proposal(fit.rows[used], fit.weights[used], fit.normal)


class _Continuation:
    """Minimises ``softness·‖w‖² + Σ max(1 - score, 0)²`` for a falling softness."""

    def __init__(self, problem: Subproblem, ridge: Ridge) -> None:
        self._problem, self._ridge = problem, ridge
        self._is_used = np.zeros(len(problem.rows), dtype=bool)
        self._is_used[np.concatenate(problem.system.distinct)] = True
        self._softness = self._ridge.typical_square
        self._has_intercept = len(problem.system.distinct) > 1

    def run(self) -> Fit:
        now, loss, is_last = self._regress(self._ridge.first_rows), np.inf, self._ridge.is_last
        for _ in range(tuning.NEWTON_STAGES):
            inside, now = len(self._fit.rows), self._stage(now)
            if self._seems_decided() or self._can_hand_over(inside):
                break
            if now.scores.min() > tuning.NEWTON_HARD:
                return self._hardened() if is_last else self._fit
            before, loss = loss, float((np.maximum(1 - now.scores, 0) ** 2).sum())
            if now.scores.min() <= tuning.NEWTON_OVERLAP and loss > 0.9 * before:
                break  # hardening no longer helps, so the classes seem to overlap
            self._softness /= 10
        weights = self._fit.weights
        if is_last and self._least <= tuning.NEWTON_OVERLAP:  # keep those that grew without bound
            weights = weights * (weights > weights.max() / 100)
        return self._fit._replace(weights=weights)

    def _can_hand_over(self, rows_before: int) -> bool:
        """Whether the rows inside the margin are few, and no longer falling quickly."""
        inside, problem = len(self._fit.rows), self._problem
        has_levelled = inside > tuning.NEWTON_LEVELLED * rows_before
        is_wanted = problem.norm == 2 and not (problem.verdict_only or self._ridge.is_last)
        return is_wanted and has_levelled and is_near_support(inside, len(problem.scales))

    def _seems_decided(self) -> bool:
        return self._problem.verdict_only and self._least > 0

    def _regress(self, rows: Indices) -> Iterate:
        """Fit these rows, and keep the fit with its least score."""
        system = self._problem.system
        self._problem.deadline.tick(f"hardening a soft margin on {len(rows):,} rows")
        fit = self._ridge.fit(rows, self._softness)
        scores = system.scores(fit.normal) + fit.intercept * system.signs
        scores = np.where(self._is_used, scores, 2)
        self._fit: Fit = fit._replace(weights=1 - scores[rows]) if fit.weights is None else fit
        self._least = float(scores.min())
        return Iterate(fit.normal, scores)

    def _stage(self, start: Iterate) -> Iterate:
        """Nearly solve at this softness."""
        steps = newton_steps(self._regress, self._softness / self._ridge.scales**2, start)
        for _ in range(tuning.NEWTON_STEPS):
            now, n_moved = next(steps)
            if n_moved <= tuning.NEWTON_SETTLED * len(self._fit.rows) or self._seems_decided():
                break
        return now

    def _hardened(self) -> Fit:
        """Make the margin hard, exchanging rows of negative weight for those inside it."""
        self._softness, rows = 0, self._fit.rows
        for _ in range(tuning.NEWTON_STEPS):
            if len(rows) > len(self._problem.scales) + self._has_intercept:
                break  # so many cannot all be on the margin, and the exchanges would diverge
            inside = np.flatnonzero(self._regress(rows).scores < 1 - 1e-11)
            rows = np.union1d(rows[self._fit.weights > 0], inside)
            if np.array_equal(rows, self._fit.rows):
                break
        return self._fit
