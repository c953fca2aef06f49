"""The upper bound: planes with few errors, from elastic linear programmes.

A descent minimises the rows' total shortfall from a margin, removes those that cost the most, and
repeats until none falls short (Chinneck, Fast heuristics for the maximum feasible subsystem
problem, 2001). Each later one starts from part of the best so far, with random weights on rows.

On a large table one such programme can take minutes. There the first descent is on the squared
shortfall, by Newton's method, so that a good plane is known early.
"""

import contextlib
import math

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Mask
from certsep.search import tuning
from certsep.search.effort import Effort
from certsep.search.engines.highs_removal import CancellingProgramme
from certsep.search.engines.registry import EngineError
from certsep.search.hinge import fit_plane
from certsep.search.removal.referee import Referee
from certsep.search.removal.table import Table


class Descents:
    """An iterated local search, which offers each of its planes to the referee."""

    def __init__(self, table: Table, referee: Referee, effort: Effort) -> None:
        self._table, self._referee, self._effort = table, referee, effort
        self._programme = CancellingProgramme(table.rows, effort)
        self._random = np.random.default_rng(0)
        self._removed = np.zeros(len(table.counts), dtype=bool)  # by the best descent
        self._spent = self._n_idle = 0

    def keep_up(self) -> None:
        """Descend until this search has had its share of the effort so far."""
        while self._spent <= self._share * self._effort.spent:
            before, upper = self._effort.spent, self._referee.upper
            with contextlib.suppress(EngineError):
                if not self._spent and self._suits_newton:
                    self._descend_softly()
                else:
                    self._descend(*self._start())
            self._spent += self._effort.spent - before
            self._n_idle = 0 if self._referee.upper < upper else self._n_idle + 1

    @property
    def _share(self) -> float:
        is_gaining = self._n_idle < tuning.ELASTIC_PATIENCE
        return tuning.GAINING_SHARE if is_gaining else tuning.ELASTIC_SHARE

    @property
    def _suits_newton(self) -> bool:
        n_rows, width = self._table.rows.shape
        return bool(n_rows > tuning.REMOVAL_WORKING_ROWS and width <= tuning.MOST_FACTORED)

    def _descend_softly(self) -> None:
        """Harden a soft margin, and remove the worst of the rows that it still gets wrong."""
        rows, removed = self._table.rows, self._removed.copy()
        if self._table.is_sparse and math.prod(rows.shape) <= tuning.MOST_CELLS_MADE_DENSE:
            rows = rows.toarray()
        plane = rows.mean(axis=0)
        for ridge in np.geomspace(*tuning.SOFT_RIDGES):
            self._effort.begin(tuning.STEPS_A_START * tuning.PLANE_STEPS)
            plane = fit_plane(rows[~removed], plane, ridge, self._effort.deadline)
            self._referee.offer_normal(self._table.normal(plane))
            scores = rows @ plane
            self._removed = scores <= 0
            if not (left := self._removed & ~removed).any():
                break
            removed = self._removed & (
                removed | (scores <= np.quantile(scores[left], tuning.SOFT_PACE))
            )
        # The rows that are nearest the plane, on either side, are those that programmes will need.
        self._programme.include(np.argsort(np.abs(scores))[: tuning.REMOVAL_WORKING_ROWS // 2])

    def _start(self) -> tuple[Floats, Mask]:
        """Put back some of the removed rows, and favour one of those."""
        random, penalties = self._random, self._table.counts.astype(np.float64)
        removed = self._removed.copy()
        if self._spent:
            penalties *= random.uniform(*tuning.ELASTIC_WEIGHTS, len(penalties))
        if removed.any():
            favoured = random.choice(np.flatnonzero(removed))
            share = random.random() ** 2 * min(tuning.MOST_RESTORED / removed.sum(), 1)
            removed &= random.random(len(removed)) > share
            removed[favoured] = False
            penalties[favoured] *= tuning.ELASTIC_FAVOUR
        return penalties, removed

    def _descend(self, penalties: Floats, removed: Mask) -> None:
        table, costs = self._table, -np.ones(len(penalties))
        for _ in range(tuning.ELASTIC_ROUNDS):
            *_, (weights, plane) = self._programme.rounds(costs, penalties * ~removed)
            shortfalls = 1 - table.rows @ plane
            self._referee.offer_normal(table.normal(plane))
            removed &= shortfalls > 0
            # A row's share of its penalty and its shortfall estimate what its removal would save.
            savings = np.where(removed, 0, weights / penalties * np.maximum(shortfalls, 1e-6))
            if weights.sum() < tuning.REMOVAL_GAIN:
                is_first, wrong = not self._removed.any(), shortfalls >= 1
                if is_first or table.counts[wrong].sum() <= table.counts[self._removed].sum():
                    self._removed = wrong
                return
            n_removed = 1 + int(tuning.ELASTIC_PACE * (savings > 1e-3).sum())
            dearest = np.argsort(-savings, kind="stable")[:n_removed]
            removed[dearest[savings[dearest] >= tuning.ELASTIC_PEERS * savings.max()]] = True
