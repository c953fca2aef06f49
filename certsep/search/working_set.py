"""Solve on a few rows, add the rows that the answer treats worst, and repeat.

This is row generation, which for support vector machines is Vapnik's chunking (1982).
"""

import dataclasses
import math

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.search import tuning
from certsep.search.engines import registry
from certsep.search.float_system import FloatSystem, Proposal
from certsep.search.subproblem import Subproblem


def solve(engine: str, whole: Subproblem) -> Proposal:
    """Improve on the proposal that a problem starts from.

    Floats can weigh only a window of column sizes against each other. Columns far above the sizes
    that decide the margin cost nothing to use and those far below are useless, so it does no harm
    to clip them, once bisection has found where the window belongs. A verdict does not depend on
    the sizes, so for that they are made equal.
    """
    system, proposal, window = whole.system, whole.start, tuning.SCALE_WINDOW
    exponents = system.view.exponents * (not whole.verdict_only)
    floor = high = int(exponents.max()) - window
    low = min(int(exponents.min()), high)
    while low <= high:
        scales = np.asarray(2.0 ** np.clip(exponents - floor - window, -window, 0))
        proposal = _rounds(engine, dataclasses.replace(whole, scales=scales, start=proposal))
        if low == high:
            break
        shares = proposal.normal * (proposal.weights @ system.block(proposal.rows))
        height = exponents[shares.argmax()] - floor
        if height < window / 3:
            high = floor - 1
        elif height > 2 * window / 3:
            low = floor + 1
        else:
            break
        floor = (low + high) // 2
    return proposal


def _rounds(engine: str, whole: Subproblem) -> Proposal:
    system, start = whole.system, whole.start
    least = max(tuning.LEAST_BATCH, len(whole.rows) // tuning.ROWS_A_BATCH_ROW)
    batch = first = min(max(len(whole.scales), least), tuning.MOST_BATCH)
    if whole.is_scouted and (share := registry.ENGINES[engine].spare_rows):
        first = math.ceil(share * len(start.rows) / len(system.distinct))
    elif engine == "daqp" and len(whole.rows) <= tuning.ALL_AT_ONCE:
        first = tuning.ALL_AT_ONCE
    elif engine == "daqp":  # its rounds are quick, and it works in the span of the rows
        batch = first = min(batch, max(least, len(whole.scales) // 6))
    pricing = _Pricing(system, batch)
    rows = np.concatenate([start.rows, pricing.first(start, first, whole.is_scouted)])
    local = Proposal(np.arange(len(start.rows)), start.weights, start.normal)
    aim = "verdict" if whole.verdict_only else "margin"
    for round_ in range(1, tuning.MOST_ROUNDS + 1):
        whole.deadline.show(f"searching for the {aim}, round {round_} on {len(rows):,} rows")
        part = dataclasses.replace(whole, rows=rows, start=local)
        local = registry.call(engine, part)
        if len(rows) == len(whole.rows):
            break
        own = system.scores_of(rows, local.normal)
        levels = [own[part.groups == group].min() for group in range(len(system.distinct))]
        if sum(levels) <= 0:  # even these rows overlap, or floats cannot tell
            break
        if not len(worst := pricing.entering(rows, local.normal, levels, whole.verdict_only)):
            break
        spare = np.delete(np.arange(len(rows)), local.rows)
        if engine == "daqp" and round_ <= tuning.FORGETFUL_ROUNDS:
            heights = own[spare] - np.array(levels)[part.groups[spare]]
            spare = spare[np.argsort(heights)[:batch]]
        # The support comes first, which lets an engine start from it.
        rows = np.concatenate([rows[local.rows], rows[spare], worst])
        local = dataclasses.replace(local, rows=np.arange(len(local.rows)))
    return dataclasses.replace(local, rows=rows[local.rows])


class _Pricing:
    """Finds the rows to add. On a tall table it tries a pool of low rows before a whole pass."""

    def __init__(self, system: FloatSystem, batch: int) -> None:
        self._system, self._batch = system, batch
        self._pool: list[Indices] = []  # of each group

    def first(self, start: Proposal, count: int, is_scouted: bool) -> Indices:
        """Return this many of each group's lowest rows, besides those of a proposal."""
        scores = self._system.scores(start.normal)
        if not is_scouted:
            self._refill(scores)
        scores[start.rows] = np.inf
        groups = self._pool if count <= self._batch and self._pool else self._system.distinct
        return np.concatenate([_lowest(rows, scores[rows], np.inf, count) for rows in groups])

    def entering(
        self, known: Indices, normal: Floats, levels: list[float], verdict_only: bool
    ) -> Indices:
        """Return a batch of each group's rows below its level, or none if the normal will do."""
        system, found = self._system, []
        for rows, level in zip(self._pool, levels, strict=False):
            rows = np.setdiff1d(rows, known, assume_unique=True)
            found.append(_lowest(rows, system.scores_of(rows, normal), level, self._batch))
        if any(map(len, found)):
            return np.concatenate(found)
        scores = system.sharpened(system.scores(normal), normal, levels)
        if verdict_only and sum(scores[rows].min() for rows in system.distinct) > 0:
            return known[:0]
        scores[known] = np.array(levels)[system.groups[known]]
        pairs = zip(system.distinct, levels, strict=True)
        found = [_lowest(rows, scores[rows], level, self._batch) for rows, level in pairs]
        if any(map(len, found)):
            self._refill(scores)
        return np.concatenate(found)

    def _refill(self, scores: Floats) -> None:
        size = tuning.POOL_BATCHES * self._batch
        if len(scores) >= tuning.ROWS_A_POOL_ROW * size:
            self._pool = [
                _lowest(each, scores[each], np.inf, size) for each in self._system.distinct
            ]


def _lowest(rows: Indices, scores: Floats, level: float, count: int) -> Indices:
    """Return at most this many rows, the lowest of those below a level."""
    below = np.flatnonzero(scores < level)
    if len(below) > count:
        below = below[np.argpartition(scores[below], count)[:count]]
    return rows[below]
