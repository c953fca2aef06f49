"""A scout for the Euclidean margin: DAQP's dual active-set method (Arnström and others, 2022)."""

import math

import daqp
import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.search import tuning
from certsep.search.float_system import Proposal
from certsep.search.subproblem import Subproblem, solve_euclidean

_ACTIVE_AT_LOWER, _INFEASIBLE = 3, -1


def solve(problem: Subproblem) -> Proposal:
    """Find nearly the support or, if the rows seem to overlap, give a zero normal."""
    return solve_euclidean(problem, _primal)


def _primal(problem: Subproblem, points: Floats) -> tuple[Indices, Floats, Floats]:
    """Minimise ‖w‖²/2 with every score at least 1.

    DAQP needs a penalty on every variable. The intercept's is made negligible by centring on the
    start's weights, where the best intercept is zero, and by a large constant column.
    """
    (n, d), start, signs = points.shape, problem.start, problem.intercept_column
    centre = (start.weights * signs[start.rows]) @ points[start.rows] / start.weights.sum()
    table = np.empty((n, d + 1))
    table[:, :d] = points - np.outer(signs, centre)
    table[:, :d] /= np.linalg.norm(table[:, :d]) / math.sqrt(n)
    table[:, d] = tuning.DAQP_CONSTANT * signs
    sense = np.zeros(n, dtype=np.int32)
    if len(start.rows) <= d + signs.any():  # more could be dependent, which it refuses
        sense[start.rows] = _ACTIVE_AT_LOWER
    bounds, limit = (np.full(n, 1e30), np.ones(n)), tuning.DAQP_ITERATIONS * (10 + d)
    cost, feasible = (np.eye(d + 1), np.zeros(d + 1)), tuning.DAQP_FEASIBLE
    plane, _, status, info = daqp.solve(
        *cost, table, *bounds, sense, primal_tol=feasible, iter_limit=limit
    )
    if status < _INFEASIBLE:
        raise RuntimeError(f"DAQP stopped with the status {status}")
    if status == _INFEASIBLE:  # it then leaves its multipliers unset
        return start.rows, start.weights, np.zeros(d)
    rows = np.flatnonzero(weights := np.abs(info["lam"]))
    return rows, weights[rows], plane[:d]
