"""The programme for norm 1 or infinity, as a linear programme for HiGHS.

HiGHS gets the dual, which seeks the plane: maximise the sum of the groups' levels, with no point
scoring below its level and the normal in the dual norm's ball. That has a row for each point and a
column for each coordinate. On wide data all but a few coordinates end at a bound, so they are held
there, and join the model only if their price asks for it (column generation).
"""

from typing import Any

import highspy
import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.exact.simplex import Slack
from certsep.search import tuning
from certsep.search.engines.barrier import near_plane
from certsep.search.engines.highs_calls import (
    FREE,
    add_columns,
    are_basic,
    require,
    run,
    use_primal_simplex,
    with_rows,
)
from certsep.search.float_system import Proposal
from certsep.search.subproblem import Subproblem

_Status = highspy.HighsBasisStatus


def solve_linear(problem: Subproblem) -> Proposal:
    """Solve on a growing set of columns, in one model that keeps its basis between rounds."""
    model = _Model(problem)
    if problem.slacks is not None:
        return model.break_ties(problem.slacks)
    model.add(model.first_columns())
    if problem.start.slacks is not None and not model.is_scouted:
        model.resume()
    while len(wanted := model.solve()):
        model.add(wanted)
        if problem.norm != 1:  # new columns at zero leave the basis feasible
            use_primal_simplex(model.highs)
    if model.highs.getInfo().simplex_iteration_count > tuning.STALE_STEPS:
        require(model.highs.setBasis(model.highs.getBasis()))  # which is then factored afresh
        model.solve()
    return model.proposal()


class _Model:
    """The programme on some columns, while `_values` holds each of the others at a bound.

    In norm 1 a column is an entry of the normal, within a box. In norm infinity it is an entry's
    positive or negative part, and a last row bounds their sum.
    """

    def __init__(self, problem: Subproblem) -> None:
        self._problem, self._points, scales = problem, problem.block, problem.scales
        (n, d), self._n_groups = self._points.shape, len(problem.membership)
        self._is_box = problem.norm == 1
        self._is_wide = d > tuning.WIDE * n
        self.is_scouted = self._is_box and self._is_wide and n <= tuning.MOST_FACTORED
        lower, upper = np.zeros(n), np.full(n, np.inf)
        if self._is_box:
            self._sizes = scales / scales.min()
        else:
            self._sizes = np.tile(np.sqrt(scales.min()) / scales, 2)
            lower, upper = np.r_[lower, -np.inf], np.r_[upper, self._sizes.max()]
        self.highs = with_rows(problem.deadline, lower, upper, {})
        add_columns(self.highs, -problem.membership.T, -1, FREE)
        self._values, self._columns = np.zeros(len(self._sizes)), np.zeros(0, dtype=np.intp)
        self._weights = np.zeros(n)

    def first_columns(self) -> Indices:
        """Guess which columns will leave their bounds, and place the others."""
        problem, n, start = self._problem, len(self._weights), self._problem.start
        if self.is_scouted:
            normal = near_plane(self._points, problem.membership, self._sizes, problem.deadline)
            self._values = np.where(normal < 0, -self._sizes, self._sizes)
            room = 1 - np.abs(normal) / self._sizes
            return _greatest(room, max(n + n // 4, int((room > tuning.BARRIER_INSIDE).sum())))
        if self._is_box or not self._is_wide:
            return np.arange(len(self._sizes))
        if start.slacks is not None:
            loose = [slack.row - self._n_groups for slack in start.slacks]
            return np.setdiff1d(np.arange(len(self._sizes)), loose)
        gap = (1 / problem.membership.sum(axis=1))[problem.groups] @ self._points
        return _greatest(np.r_[gap, -gap] / self._sizes, n)

    def add(self, columns: Indices) -> None:
        """Let these columns vary."""
        (n, d), count, sizes = self._points.shape, len(columns), self._sizes[columns]
        block: Any = self._points[:, columns % d].T
        at, rows = block.nonzero()
        entries = block[at, rows] if len(at) else np.zeros(0)
        entries = np.where(columns[at] < d, entries, -entries)
        self._columns = np.r_[self._columns, columns]
        self._values[self._columns] = 0
        if self._is_box:
            bounds, held = (-sizes, sizes), self._points @ self._values
            self._bound_rows(np.arange(n), -held, np.full(n, np.inf))
        else:
            bounds = np.zeros(count), np.full(count, np.inf)
            at, rows = np.r_[at, np.arange(count)], np.r_[rows, np.full(count, n)]
            entries = np.r_[entries, sizes]
        order = np.argsort(at, kind="stable")
        starts = np.searchsorted(at[order], np.arange(count))
        matrix: tuple[Any, Any, Any] = starts, rows[order], entries[order]
        require(self.highs.addCols(count, np.zeros(count), *bounds, len(at), *matrix))

    def _bound_rows(self, rows: Indices, lower: Floats, upper: Floats) -> None:
        change = self.highs.changeRowsBounds  # type: ignore[attr-defined]
        require(change(len(rows), rows, lower, upper))

    def resume(self) -> None:
        """Start from the basis of the last working set, which new rows leave dual feasible."""
        start, basis = self._problem.start, highspy.HighsBasis()
        sides, support = dict(start.slacks or ()), set(start.rows.tolist())
        rows = [*range(self._n_groups), *(self._columns + self._n_groups).tolist()]
        statuses = {None: _Status.kBasic, -1: _Status.kLower, 0: _Status.kZero, 1: _Status.kUpper}
        basis.col_status = [statuses[sides.get(row)] for row in rows]
        points = [statuses[-1 if row in support else None] for row in range(len(self._weights))]
        if not self._is_box:
            is_spent = len(support) < sum(row not in sides for row in rows)
            points.append(statuses[1 if is_spent else None])
        basis.row_status = points
        require(self.highs.setBasis(basis))

    def solve(self) -> Indices:
        """Run HiGHS, and return a batch of the other columns that would gain most by moving."""
        solution, n = run(self.highs, self._problem.deadline), len(self._weights)
        self._values[self._columns] = solution.col_value[self._n_groups :]
        prices = np.array(solution.row_dual)
        self._weights, gap = prices[:n], prices[:n] @ self._points
        if self._is_box:
            gains = -gap * np.sign(self._values)
        else:
            gains = np.r_[gap, -gap] + prices[n] * self._sizes
        gains[self._columns] = 0
        count = min(int((gains > tuning.HIGHS_ZERO).sum()), max(n, len(self._columns) // 2))
        return _greatest(gains * self._sizes if self._is_box else gains / self._sizes, count)

    def break_ties(self, slacks: Floats) -> Proposal:
        """Resume on the nearly optimal face, with the start's exact errors magnified as costs.

        This is iterative refinement, as in Gleixner, Steffy and Wolter (2016).
        """
        problem, n, sides = self._problem, len(self._weights), np.full(len(slacks), -1)
        rows, weights = problem.start.rows, problem.start.weights
        if self._is_box:
            sides = np.where(problem.start.normal > 0, 1, -1)
            self._values = sides * self._sizes
        self.add(np.flatnonzero(slacks < tuning.TIED))
        is_tied, faint = weights < tuning.TIED, np.zeros(n)
        faint[rows[is_tied]] = weights[is_tied]
        pull = faint @ self._points
        costs = (pull if self._is_box else np.r_[pull, -pull]) - sides * slacks
        costs = np.r_[-problem.membership @ faint, costs[self._columns]]
        costs /= max(-min(slacks.min(), weights.min()), np.abs(costs).max() / 10**7)
        require(self.highs.changeColsCost(len(costs), np.arange(len(costs)), costs))
        firm = np.sort(rows[~is_tied])  # which stay on their level, as the budget stays spent
        if self._is_box:
            bounds = -(self._points @ self._values)[firm]
        else:
            firm, bounds = np.r_[firm, n], np.r_[np.zeros(len(firm)), self._sizes.max()]
        self._bound_rows(firm, bounds, bounds)
        use_primal_simplex(self.highs)
        self.resume()
        self.solve()
        self._weights = np.zeros(n)
        self._weights[rows] = weights
        return self.proposal()

    def proposal(self) -> Proposal:
        """Read off the basis of the weights' programme, which is the complement of this one."""
        basis, values, (n, d) = self.highs.getBasis(), self._values, self._points.shape
        sides = np.r_[
            np.zeros(self._n_groups, dtype=int), np.where(self._is_box & (values > 0), 1, -1)
        ]
        listed = np.r_[np.arange(self._n_groups), self._columns + self._n_groups]
        loose = np.delete(np.arange(len(sides)), listed[are_basic(basis.col_status)])
        slacks = tuple(map(Slack, loose.tolist(), sides[loose].tolist()))
        rows = np.flatnonzero(~are_basic(basis.row_status[:n]))
        normal = values if self._is_box else values[:d] - values[d:]
        return Proposal(rows, self._weights[rows], normal, slacks)


def _greatest(values: Floats, count: int) -> Indices:
    return np.sort(np.argsort(-values)[:count])
