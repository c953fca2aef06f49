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

    def through(
        self, suspects: Mask, prices: Floats, loads: Floats, capacities: Floats
    ) -> Iterator[Indices]:
        """Yield overlaps through some of the rows that a plane gets wrong, as each one must be.

        `loads` is the share of each row's capacity that is used. Those of no capacity are avoided.
        """
        random, loads, is_limited = self._random, loads.copy(), capacities < np.inf
        anchors = np.flatnonzero(suspects & (prices < 1) & (capacities > 0))
        if not len(anchors):
            return
        promise = (1 - prices[anchors]) ** 2 * (1.1 - loads[anchors])
        order = np.argsort(random.exponential(size=len(anchors)) / promise)
        least, most = tuning.ANCHORS
        toll = tuning.SPARSE_TOLL if sparse.issparse(self._rows) else tuning.TOLL
        for anchor in np.resize(anchors[order], min(max(len(anchors) // 10, least), most)):
            # A toll on every row keeps the overlap small, and away from the rows of the others.
            costs = prices + toll * (loads + random.uniform(0, 0.5, len(loads))) * is_limited
            is_unused = is_limited[anchor] and not loads[anchor]
            if is_unused:  # an overlap that shares no row, and has no other suspect, would add 1
                costs += loads + suspects * is_limited
            costs += 1e-5
            limits = np.where(capacities > 0, np.inf, 0)
            costs[anchor], limits[anchor] = -tuning.ANCHOR_REWARD, 1
            with contextlib.suppress(EngineError):
                weights = self._programme.solve(costs, limits).weights
                if weights[anchor] > 0.5:
                    rows = np.flatnonzero(weights > tuning.REMOVAL_ZERO)
                    loads[rows] = is_limited[rows]
                    yield rows if is_unused else next(self.near([rows], prices, capacities), rows)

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
