"""The margin programme for HiGHS: quadratic in norm 2, and linear in the others."""

import highspy
import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.search import tuning
from certsep.search.engines import highs_linear
from certsep.search.engines.highs_calls import FREE, add_columns, require, run, with_rows
from certsep.search.float_system import Proposal
from certsep.search.subproblem import Subproblem, solve_euclidean

_STATUS = highspy.HighsBasisStatus


def solve(problem: Subproblem) -> Proposal:
    """Use the active-set method for norm 2, and otherwise the simplex method."""
    return (
        solve_euclidean(problem, _primal)
        if problem.norm == 2
        else highs_linear.solve_linear(problem)
    )


def _primal(problem: Subproblem, points: Floats) -> tuple[Indices, Floats, Floats]:
    """Minimise ‖w‖²/2 with every score at least 1.

    The first row is made the origin and the rest are rotated into a triangle. That changes no
    distance, and since the start's rows come first, their basis needs no elimination.
    """
    signs = problem.intercept_column
    n_free = int(signs.any())
    rotation, triangle = np.linalg.qr((points - np.outer(signs * signs[0], points[0]))[n_free:].T)
    size, (d, n) = float(np.abs(triangle).max()), (len(triangle), len(points))
    table = np.zeros((n, n_free + d))
    table[:, :n_free], table[n_free:, n_free:] = signs[:, None], triangle.T / size
    options = {
        "qp_iteration_limit": tuning.HIGHS_QP_ITERATIONS * (10 + d),
        **tuning.HIGHS_QP_OPTIONS,
    }
    highs = with_rows(problem.deadline, np.ones(n), np.full(n, np.inf), options)
    add_columns(highs, table, bounds=FREE)
    starts, columns = np.maximum(np.arange(n_free + d) - n_free, 0), n_free + np.arange(d)
    shape = int(highspy.HessianFormat.kTriangular)
    require(highs.passHessian(n_free + d, d, shape, starts, columns, np.ones(d)))
    if np.array_equal(problem.start.rows, np.arange(k := len(problem.start.rows))):
        _start_from_face(highs, table, k)
    solution = run(highs, problem.deadline)
    weights, plane = np.array(solution.row_dual), np.array(solution.col_value)
    rows = np.flatnonzero(weights > tuning.HIGHS_ZERO * weights.max())
    return rows, weights[rows], rotation @ plane[n_free:]


def _start_from_face(highs: highspy.Highs, table: Floats, k: int) -> None:
    """Start where the first k rows are active, if they are independent and that is feasible.

    From a singular basis HiGHS has been seen to call a wrong answer optimal.
    """
    n, width = table.shape
    if k > width or np.abs(table.diagonal()[:k]).min() < tuning.HIGHS_LEAST_PIVOT:
        return
    plane = np.r_[np.linalg.solve(table[:k, :k], np.ones(k)), np.zeros(width - k)]
    if (scores := table @ plane)[k:].min(initial=1) < 1 - tuning.HIGHS_FEASIBLE:
        return
    solution, basis = highspy.HighsSolution(), highspy.HighsBasis()
    solution.col_value, solution.row_value, solution.value_valid = plane, scores, True
    basis.col_status = [_STATUS.kBasic] * k + [_STATUS.kNonbasic] * (width - k)
    basis.row_status = [_STATUS.kLower] * k + [_STATUS.kBasic] * (n - k)
    basis.valid, basis.alien = True, False
    require(highs.setSolution(solution))
    require(highs.setBasis(basis))
