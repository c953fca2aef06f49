"""Minimal overlaps whose rows are cheap, since those are the ones that can add to a packing.

The overlaps are the vertices of the polytope of weights that cancel (Gleeson and Ryan, 1990). To
find the cheapest is NP-hard. A linear programme finds a cheap one through a given row, much as in
Pfetsch, Branch-and-cut for the maximum feasible subsystem problem (2008), and a walk along the
polytope's edges then exchanges its dear rows for cheaper ones.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dger

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices, Mask
from certsep.search import tuning
from certsep.search.effort import Effort
from certsep.search.engines.highs_removal import CancellingProgramme
from certsep.search.engines.registry import EngineError
from certsep.search.removal.table import Table


class Pool:
    """Every set of rows that was proposed, by number. The caller tests those that it uses."""

    def __init__(self, n_rows: int) -> None:
        self.sets: list[Indices] = []
        self._numbers: dict[bytes, int] = {}
        self._incidence = sparse.csr_array((0, n_rows))

    def number(self, rows: Indices) -> int:
        """Return the number of a set, which is the last if the set is new."""
        rows = np.sort(rows)
        number = self._numbers.setdefault(rows.tobytes(), len(self.sets))
        if number == len(self.sets):
            self.sets.append(rows)
        return number

    def incidence(self, numbers: Sequence[int]) -> sparse.csr_array:
        """Return a row for each of these sets, with a 1 for each member."""
        members = [np.zeros(0, dtype=np.intp), *(self.sets[number] for number in numbers)]
        columns, starts = np.concatenate(members), np.cumsum(list(map(len, members)))
        entries = np.ones(len(columns), dtype=np.int64), columns, starts
        return sparse.csr_array(entries, shape=(len(numbers), self._incidence.shape[1]))

    def index(self) -> None:
        """Let `cheapest` see the sets that have come since the last call."""
        if new := range(self._incidence.shape[0], len(self.sets)):
            self._incidence = sparse.vstack([self._incidence, self.incidence(new)], format="csr")

    def cheapest(self, prices: Floats) -> list[int]:
        """Return the sets whose rows' prices sum to clearly less than 1, cheapest first."""
        costs = np.asarray(self._incidence @ prices)
        cheap = np.flatnonzero(costs < tuning.POOL_CHEAP)
        return list(cheap[np.argsort(costs[cheap], kind="stable")].tolist())


class Scout:
    """Proposes overlaps, in floats."""

    def __init__(self, table: Table, effort: Effort) -> None:
        self._rows, self._effort = table.rows, effort
        self._programme = CancellingProgramme(table.rows, effort)
        self._random = np.random.default_rng(0)
        self._toll = tuning.SPARSE_TOLL if table.is_sparse else tuning.TOLL
        self._was_anchor = np.zeros(len(table.counts), dtype=bool)

    def through(
        self, suspects: Mask, prices: Floats, loads: Floats, capacities: Floats
    ) -> Iterator[Indices]:
        """Yield overlaps through some of the rows that a plane gets wrong, as each one must be.

        `loads` is the share of each row's capacity that is used. Those of no capacity are avoided.
        """
        loads, is_limited = loads.copy(), capacities < np.inf
        for anchor in self._anchors(suspects & (capacities > 0), prices, loads):
            is_fresh = is_limited[anchor] and not (loads[anchor] and self._was_anchor[anchor])
            self._was_anchor[anchor] = True
            # An overlap that shares no row, and has no other suspect, would add a whole 1.
            costs = prices + loads + suspects * is_limited if is_fresh else prices
            if (rows := self._solve(anchor, costs, loads, capacities)) is not None:
                loads[rows] = is_limited[rows]
                yield rows if is_fresh else next(self.near([rows], prices, capacities), rows)

    def _anchors(self, suspects: Mask, prices: Floats, loads: Floats) -> Indices:
        """Draw some suspects, and prefer those that are cheap, have room or are untried."""
        if not len(rows := np.flatnonzero(suspects & (prices < 1))):
            return rows
        promise = (1 - prices[rows]) ** 2 * (1.1 - loads[rows]) + 10 * ~self._was_anchor[rows]
        order = np.argsort(self._random.exponential(size=len(rows)) / promise)
        least, most = tuning.ANCHORS
        return np.resize(rows[order], min(max(len(rows) // 10, least), most))

    def _solve(
        self, anchor: int, prices: Floats, loads: Floats, capacities: Floats
    ) -> Indices | None:
        """Cancel one row with others, at the least sum of their prices times their weights."""
        # A toll on every row keeps the overlap small, and away from the rows of the others.
        tolls = (loads + self._random.uniform(0, 0.5, len(loads))) * (capacities < np.inf)
        costs, limits = prices + self._toll * tolls + 1e-5, np.where(capacities > 0, np.inf, 0)
        costs[anchor], limits[anchor] = -tuning.ANCHOR_REWARD, 1
        self._programme.include(np.array([anchor]))
        rows = None
        with contextlib.suppress(EngineError):
            for weights, _ in self._programme.rounds(costs, limits):
                if weights[anchor] > 0.5:
                    rows = np.flatnonzero(weights > tuning.REMOVAL_ZERO)
                    if prices[rows].sum() - prices[anchor] < tuning.CHEAP_ENOUGH:
                        break
        return rows

    def near(
        self, starts: Iterable[Indices], prices: Floats, capacities: Floats
    ) -> Iterator[Indices]:
        """Yield the cheapest overlap on a short walk from each of these, unless rows are wide."""
        if self._rows.shape[1] > tuning.WALK_COLUMNS:
            return
        others = self._programme.working_set
        others = others[capacities[others] > 0]
        points = np.column_stack([self._rows[others], np.ones(len(others))])
        for rows in starts:
            with contextlib.suppress(np.linalg.LinAlgError):
                yield self._walk(rows.copy(), others, points, prices)

    def _walk(self, rows: Indices, others: Indices, points: Floats, prices: Floats) -> Indices:
        """Take the simplex step that most lowers the rows' prices, give or take some noise."""
        self._effort.begin(1)
        basis = np.column_stack([self._rows[rows], np.ones(len(rows))])
        inverse = np.linalg.solve(basis @ basis.T, basis).T
        tableau, weights, entering = points @ inverse, inverse[-1].copy(), prices[others]
        if len(rows) < points.shape[1]:  # only a row in their span can take the place of one
            entering[np.abs(tableau @ basis - points).sum(axis=1) > tuning.WALK_SPAN] = np.inf
        entering[np.isin(others, rows, kind="table")] = np.inf
        best, least, idle = rows.copy(), prices[rows].sum(), 0
        while idle < tuning.WALK_IDLE and weights.min() > tuning.REMOVAL_ZERO:
            self._effort.spent += 1
            leaving = (tableau / weights).argmax(axis=1)
            noise = tuning.WALK_NOISE * self._random.random(len(others))
            new = (prices[rows][leaving] - entering + noise).argmax()
            if entering[new] == np.inf:
                break
            old, column = leaving[new], tableau[new].copy()
            shares, step = tableau[:, old] / column[old], weights[old] / column[old]
            tableau = dger(-1, column, shares, a=tableau.T, overwrite_a=True).T
            weights -= step * column
            tableau[:, old], weights[old] = shares, step
            rows[old], entering[new], idle = others[new], np.inf, idle + 1
            if (cost := prices[found := rows[weights > tuning.REMOVAL_ZERO]].sum()) < least:
                best, least, idle = found, cost, 0
        return best
