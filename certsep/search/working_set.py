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
    unlimited, scores = [np.inf] * len(system.distinct), system.scores(start.normal)
    scores[start.rows] = np.inf
    rows = np.concatenate([start.rows, _worst(system, scores, unlimited, first)])
    local = Proposal(np.arange(len(start.rows)), start.weights, start.normal)
    aim = "verdict" if whole.verdict_only else "margin"
    for round_ in range(1, tuning.MOST_ROUNDS + 1):
        whole.deadline.show(f"searching for the {aim}, round {round_} on {len(rows):,} rows")
        part = dataclasses.replace(whole, rows=rows, start=local)
        local = registry.call(engine, part)
        own = system.scores_of(rows, local.normal)
        levels = [own[part.groups == group].min() for group in range(len(unlimited))]
        if sum(levels) <= 0:  # even these rows overlap, or floats cannot tell
            break
        if len(rows) == len(whole.rows):
            break
        scores = system.sharpened(system.scores(local.normal), local.normal, levels)
        scores[rows] = own
        worst = _worst(system, scores, levels, batch)
        if not len(worst):
            break
        if whole.verdict_only and sum(scores[m].min() for m in system.distinct) > 0:
            break
        # The support comes first, which lets an engine start from it.
        spare = np.delete(np.arange(len(rows)), local.rows)
        if engine == "daqp" and round_ <= tuning.FORGETFUL_ROUNDS:
            heights = own[spare] - np.array(levels)[part.groups[spare]]
            spare = spare[np.argsort(heights)[:batch]]
        rows = np.concatenate([rows[local.rows], rows[spare], worst])
        local = dataclasses.replace(local, rows=np.arange(len(local.rows)))
    return dataclasses.replace(local, rows=rows[local.rows])


def _worst(system: FloatSystem, scores: Floats, levels: list[float], batch: int) -> Indices:
    """Return a batch of each group's lowest rows, among those below the group's level."""
    chosen = []
    for members, level in zip(system.distinct, levels, strict=True):
        below = members[np.flatnonzero(scores.take(members) < level)]
        if len(below) > batch:
            below = below[np.argpartition(scores[below], batch)[:batch]]
        chosen.append(below)
    return np.concatenate(chosen)
