"""One linear programme that proposes every row that overlaps, with weights that balance them.

It is the dual of maximising the sum of t, with each score at least t and 0 <= t <= 1, as in
Freund, Roundy and Todd (1985).
"""

import numpy as np

from certsep.search import tuning
from certsep.search.engines.highs_calls import add_columns, run, with_rows
from certsep.search.float_system import Proposal
from certsep.search.subproblem import Subproblem


def solve(problem: Subproblem) -> Proposal:
    """Return rows of a sample that seem to cancel with weights of 1 or more."""
    zeros = np.zeros(len(problem.scales))
    some = problem.rows[:: len(problem.rows) // (tuning.BALANCE_ROWS_A_COLUMN * len(zeros)) + 1]
    signed = problem.system.block(some)
    highs = with_rows(problem.deadline, zeros, zeros, {})
    add_columns(highs, signed.T, -1, (0, 1))
    add_columns(highs, signed.T)
    weights = np.reshape(run(highs, problem.deadline).col_value, (2, -1)).sum(axis=0)
    return Proposal(some[weights > 0.5], weights[weights > 0.5], zeros)
