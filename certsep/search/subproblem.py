"""The margin programme, which every engine solves.

With z the points times their signs, minimise the norm of ``weights @ z`` over weights that are not
negative and sum to 1 in each group. The groups are the two classes, or without an intercept all
rows together. It is always feasible, and its optimum is the distance between the convex hulls
(Bennett and Bredensteiner, 2000; for the other norms, Mangasarian, 1999).

For norms 1 and infinity it is a linear programme, whose rows are numbered alike in floats and in
exact arithmetic: one for each group, one for each coordinate and, for infinity, one more for each
negated coordinate.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.float_system import FloatSystem, Proposal


@dataclass(frozen=True, eq=False)
class Subproblem:
    """The programme on some rows. Distances are measured between ``points * scales``."""

    system: FloatSystem
    rows: Indices
    scales: Floats
    norm: float
    verdict_only: bool  # whether any plane that separates will do
    start: Proposal  # which, like the answer, names rows by their positions in `rows`
    deadline: Deadline
    is_scouted: bool = False  # whether the start is nearly the support
    slacks: Floats | None = None  # the start's exact ones, if only its ties are to be broken

    @classmethod
    def whole(
        cls,
        system: FloatSystem,
        norm: float,
        verdict_only: bool,
        start: Proposal,
        deadline: Deadline,
    ) -> Subproblem:
        """Take every row, with all columns the same size."""
        n_rows, n_columns = system.view.shape
        return cls(
            system, np.arange(n_rows), np.ones(n_columns), norm, verdict_only, start, deadline
        )

    @cached_property
    def points(self) -> Floats:
        """The rows times their signs."""
        return self.system.points(self.rows)

    @cached_property
    def block(self) -> Any:
        """The same, sparse if the matrix is."""
        return self.system.block(self.rows) if self.system.view.is_sparse else self.points

    @cached_property
    def groups(self) -> Indices:
        return self.system.groups[self.rows]

    @property
    def intercept_column(self) -> Floats:
        """Each row's coefficient of the intercept: its sign, or zero if there is no intercept."""
        return np.asarray(self.system.signs[self.rows] * float(len(self.system.distinct) > 1))

    @property
    def membership(self) -> Floats:
        """One row a group, with a 1 for each of its points."""
        return np.eye(self.groups.max() + 1)[:, self.groups]


def solve_euclidean(
    problem: Subproblem, nearest: Callable[[Subproblem, Floats], tuple[Indices, Floats, Floats]]
) -> Proposal:
    """Run a method that knows nothing of scales, in no more dimensions than there are points."""
    n_rows, n_columns = len(problem.rows), len(problem.scales)
    if n_columns > 2 * n_rows and n_rows * n_columns > tuning.SPAN_CELLS:
        points, back = _in_their_span(problem)
    else:
        points, back = problem.points * problem.scales, None
    rows, weights, normal = nearest(problem, points)
    return Proposal(rows, weights, (back(normal) if back else normal) * problem.scales)


def _in_their_span(problem: Subproblem) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Return the points in an orthonormal basis of their span, and the way back for a normal."""
    system, rows, scales = problem.system, problem.rows, problem.scales
    gram, is_sparse = system.gram(rows, scales), system.view.is_sparse

    def combined(weights: Any) -> Floats:
        return system.view.weighted_sum(weights * system.signs[rows], rows) * scales

    with contextlib.suppress(np.linalg.LinAlgError):
        root = np.asarray(np.linalg.cholesky(gram), dtype=np.float64)
        if root.diagonal().min() > tuning.LEAST_CHOLESKY_PIVOT * root.diagonal().max():
            return root, lambda normal: combined(np.linalg.solve(root.T, normal))
    if is_sparse and len(rows) * len(scales) > tuning.MOST_CELLS_FOR_QR:
        # Sparse rows are seldom nearly dependent without being so exactly.
        squares, vectors = np.linalg.eigh(gram)
        kept = squares > tuning.GRAM_NOISE * squares[-1]
        lengths, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        return vectors * lengths, lambda normal: combined(vectors @ (normal / lengths))
    # The Gram matrix squares the conditioning, which these points cannot afford.
    basis, triangle = np.linalg.qr((problem.points * scales).T)
    return triangle.T, lambda normal: basis @ normal


def is_near_support(n_rows: int, n_columns: int) -> bool:
    """Whether rows inside a soft margin are so few that the active-set scout should take over."""
    return n_columns <= tuning.DAQP_COLUMNS and n_rows <= tuning.NEWTON_NEAR * n_columns
