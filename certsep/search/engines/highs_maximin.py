"""Two linear programmes that raise the least of ``table @ x``, for the layers that are built.

Their answers may miss, even widely.
"""

from typing import NamedTuple

import highspy
import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Mask
from certsep.runtime.deadline import Deadline
from certsep.search.engines.highs_calls import (
    FREE,
    add_columns,
    are_basic,
    require,
    run,
    use_primal_simplex,
    with_rows,
)

_Status = highspy.HighsBasisStatus


class Basis(NamedTuple):
    """The rows that are held at the least value, and the columns that are in use."""

    rows: Mask
    columns: Mask


class Mixture(NamedTuple):
    """The optimum over mixtures of columns, with its dual weights on the rows."""

    shares: Floats
    intercept: float
    weights: Floats
    basis: Basis
    n_steps: int


def over_box(table: Floats, deadline: Deadline) -> Floats:
    """Return the best x in [-1, 1]."""
    n, sizes = len(table), np.abs(table).max(axis=1, keepdims=True)
    if not sizes.all():
        return np.zeros(table.shape[1])
    highs = with_rows(deadline, np.zeros(n), np.full(n, np.inf), {})
    add_columns(highs, -sizes.min() / sizes, -1, FREE)
    add_columns(highs, table / sizes, bounds=(-1, 1))
    return np.array(run(highs, deadline).col_value[1:])


def over_mixtures(
    table: Floats, signs: Floats, start: Basis, deadline: Deadline, *, is_feasible: bool
) -> Mixture:
    """Raise the least of ``table @ x + signs * intercept``, over x ≥ 0 that sum to 1.

    The start may be empty. If it is feasible, as after columns are added, the primal simplex
    method resumes from it, and otherwise the dual one.
    """
    n = len(table)
    highs = with_rows(deadline, np.r_[np.zeros(n), 1], np.r_[np.full(n, np.inf), 1], {})
    if is_feasible:
        use_primal_simplex(highs)
    add_columns(highs, -np.ones((n, 1)), -1, FREE)
    add_columns(highs, signs[:, None], 0, FREE)
    add_columns(highs, np.vstack([table, np.ones(table.shape[1])]))
    if start.rows.any():
        basis = highspy.HighsBasis()
        basis.col_status = _statuses(np.r_[True, True, start.columns])
        basis.row_status = _statuses(np.r_[~start.rows, False])
        require(highs.setBasis(basis))
    solution, basis = run(highs, deadline), highs.getBasis()
    values, weights = np.array(solution.col_value), np.array(solution.row_dual[:n])
    rows, columns = ~are_basic(basis.row_status[:n]), are_basic(basis.col_status[2:])
    n_steps = highs.getInfo().simplex_iteration_count
    return Mixture(values[2:], values[1], weights, Basis(rows, columns), n_steps)


def _statuses(is_basic: Mask) -> list[highspy.HighsBasisStatus]:
    return [_Status.kBasic if each else _Status.kLower for each in is_basic]
