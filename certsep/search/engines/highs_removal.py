"""The two linear programmes behind the fewest errors, which HiGHS solves again and again.

Each keeps its model between solves, so that the last basis is the next start.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import highspy
import numpy as np
from scipy import sparse

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices, Mask
from certsep.search import tuning
from certsep.search.effort import Effort
from certsep.search.engines.highs_calls import require, run, use_primal_simplex, with_rows
from certsep.search.engines.registry import EngineError


class Solution(NamedTuple):
    """The value of each column, and the price of each row."""

    weights: Floats
    prices: Floats


class CancellingProgramme:
    """Minimise ``costs @ weights``, where the weights are from 0 to their limits and rows cancel.

    The prices are a plane. Of a tall table only a working set is in the model, and a row joins it
    when that plane shows that it would lower the cost.
    """

    def __init__(self, rows: Any, effort: Effort) -> None:
        self._rows, self._effort = rows, effort
        n_rows, width = rows.shape
        self._highs = with_rows(effort.deadline, np.zeros(width), np.zeros(width), {})
        self.working_set: Indices = np.zeros(0, dtype=np.intp)
        self.include(np.arange(0, n_rows, n_rows // tuning.REMOVAL_WORKING_ROWS + 1))

    def rounds(self, costs: Floats, limits: Floats) -> Iterator[Solution]:
        """Yield a weight for every row, and the plane, on ever more rows. The last is optimal."""
        while True:
            used, size = self.working_set, len(self.working_set)
            columns = np.arange(size, dtype=np.int32)
            require(self._highs.changeColsCost(size, columns, costs[used]))
            require(self._highs.changeColsBounds(size, columns, np.zeros(size), limits[used]))
            found, weights = _solve(self._highs, self._effort), np.zeros(len(costs))
            weights[used] = found.weights
            yield Solution(weights, -found.prices)
            gains = np.where(limits > 0, self._rows @ found.prices - costs, 0)
            gains[used] = 0
            if not len(wanted := np.flatnonzero(gains > tuning.REMOVAL_GAIN)):
                return
            self.include(wanted[np.argsort(-gains[wanted])[: size // 4]])

    def include(self, rows: Indices) -> None:
        """Add rows to the working set, unless they are in it."""
        if not len(rows := rows[~np.isin(rows, self.working_set)]):
            return
        block, zeros = sparse.csr_array(self._rows[rows]), np.zeros(len(rows))
        entries = block.nnz, block.indptr[:-1], block.indices, block.data
        require(self._highs.addCols(len(rows), zeros, zeros, zeros, *entries))
        self.working_set = np.r_[self.working_set, rows]


class PackingProgramme:
    """Maximise the total weight on some sets of rows, where no row carries more than its capacity.

    The prices are a fractional cover: those of each set's rows sum to 1 or more.
    """

    def __init__(self, capacities: Floats, most: int, effort: Effort) -> None:
        self._capacities, self._most, self._effort = capacities, most, effort
        self._highs = with_rows(effort.deadline, np.zeros(0), np.zeros(0), {})
        self._rows: Indices = np.zeros(0, dtype=np.intp)  # those that are in some set
        self._places = np.full(len(capacities), -1, dtype=np.int32)

    def add(self, sets: Sequence[Indices]) -> None:
        """Add sets, each of which may weigh up to `most`."""
        if not sets:
            return
        sets = [rows[self._capacities[rows] < np.inf] for rows in sets]
        members = np.concatenate(sets)
        new = np.unique(members[self._places[members] < 0])
        self._places[new] = len(self._rows) + np.arange(len(new))
        self._rows, none = np.r_[self._rows, new], np.zeros(0, dtype=np.int32)
        bounds = np.full(len(new), -np.inf), self._capacities[new]
        require(self._highs.addRows(len(new), *bounds, 0, none, none, np.zeros(0)))
        ones, starts = np.ones(len(sets)), np.cumsum([0, *map(len, sets[:-1])])
        entries = len(members), starts, self._places[members], np.ones(len(members))
        require(self._highs.addCols(len(sets), -ones, 0 * ones, self._most * ones, *entries))

    def drop(self, is_dropped: Mask) -> None:
        """Take some of the sets out."""
        columns = np.flatnonzero(is_dropped).astype(np.int32)
        require(self._highs.deleteCols(len(columns), columns))

    def solve(self) -> Solution:
        """Return a weight for each set, in the order of adding, and a price for every row."""
        prices = np.zeros(len(self._capacities))
        if not self._highs.getNumCol():
            return Solution(np.zeros(0), prices)
        found = _solve(self._highs, self._effort)
        use_primal_simplex(self._highs)  # new sets leave the last weights feasible
        prices[self._rows] = np.clip(-found.prices, 0, 1)
        return Solution(np.clip(found.weights, 0, self._most), prices)


def _solve(highs: highspy.Highs, effort: Effort) -> Solution:
    effort.begin(tuning.STEPS_A_START)
    try:
        answer = run(highs, effort.deadline)
    except RuntimeError as error:
        raise EngineError(str(error)) from error
    effort.spent += max(highs.getInfo().simplex_iteration_count, 0)
    found = Solution(np.array(answer.col_value), np.array(answer.row_dual))
    if not (np.isfinite(found.weights).all() and np.isfinite(found.prices).all()):
        raise EngineError("no usable solution")
    return found
