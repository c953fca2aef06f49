"""Newton's scout for an argmax layer, whose rows have a Gram matrix that is cheap to form."""

from typing import cast

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse.linalg import LinearOperator, cg

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.argmax.floats import ArgmaxFloats
from certsep.search.engines import newton
from certsep.search.engines.ridge import Fit, Ridge
from certsep.search.float_system import Proposal
from certsep.search.subproblem import Subproblem


def solve(problem: Subproblem) -> Proposal:
    """Find the support, or rows among which the classes overlap."""
    return newton.solve(problem, _Ridge(cast(ArgmaxFloats, problem.system), problem.deadline))


class _Ridge(Ridge):
    """Fits the rows' weights by Cholesky or, while they are many, the normal by iteration.

    The intercepts are entries of the normal, and are not penalised.
    """

    is_last = True
    _system: ArgmaxFloats

    def __init__(self, system: ArgmaxFloats, deadline: Deadline) -> None:
        super().__init__(system, deadline)
        width = system.cells.points.shape[1]
        self._is_free = (np.arange(len(self.scales)) % width == width - 1) & system.has_constant
        self._bound_scales = np.where(self._is_free, 0, self.scales)
        sample = system.block(self._spread(64)) * self._bound_scales
        self.typical_square = float((sample**2).sum() / sample.shape[0])
        self.first_rows, self._normal = system.distinct[0], np.zeros(len(self.scales))
        self._is_stiff = False  # whether the last iteration ran out of steps

    def fit(self, rows: Indices, softness: float) -> Fit:
        most = tuning.GRAM_MOST_ROWS if self._is_stiff else tuning.GRAM_FEW_ROWS
        is_few = len(rows) <= min(most, tuning.GRAM_ROWS_A_COLUMN * len(self.scales))
        found = self._by_weights(rows, softness) if is_few else self._by_normal(rows, softness)
        self._normal = found.normal
        return found

    def _spread_out(self, rows: Indices, weights: Floats) -> Floats:
        every = np.zeros(len(self._system.signs))
        every[rows] = weights
        return self._system.view.weighted_sum(every)

    def _by_normal(self, rows: Indices, softness: float) -> Fit:
        system, penalties = self._system, softness / self.scales**2

        def curvature(normal: Floats) -> Floats:
            self._deadline.tick()
            pull = self._spread_out(rows, system.scores(normal)[rows])
            return np.asarray(pull + penalties * normal)

        operator = LinearOperator((len(penalties),) * 2, curvature, dtype=float)
        slope = self._spread_out(rows, np.ones(len(rows))) - curvature(self._normal)
        step, failed = cg(operator, slope, rtol=tuning.GRAM_CG_GAIN, maxiter=tuning.GRAM_CG_STEPS)
        self._is_stiff = bool(failed)
        return Fit(rows, None, self._normal + step, 0)

    def _by_weights(self, rows: Indices, softness: float) -> Fit:
        """Solve (G + softness) λ + Db = 1 with Dᵀλ = 0, and refine that once.

        Intercepts that these rows leave free stay where they were.
        """
        system, is_free = self._system, self._is_free
        gram = system.gram(rows, self._bound_scales)
        constants = system.block(rows)[:, np.flatnonzero(is_free)].toarray()
        gram += (self.typical_square * constants) @ constants.T  # zero on λ, but it adds rank
        gram[np.diag_indices(len(rows))] += softness + tuning.GRAM_JITTER * self.typical_square
        self._deadline.tick()
        root = np.linalg.cholesky(gram)
        across = solve_triangular(root, constants, lower=True, check_finite=False)
        weights, normal = np.zeros(len(rows)), self._normal * is_free
        for _ in range(2):
            errors = 1 - system.scores(normal)[rows] - softness * weights
            along = solve_triangular(root, errors, lower=True, check_finite=False)
            shift = np.linalg.lstsq(across, along, rcond=1e-9)[0]
            rest = along - across @ shift
            change = solve_triangular(root, rest, lower=True, trans="T", check_finite=False)
            weights += change
            normal += self._bound_scales**2 * self._spread_out(rows, change)
            normal[is_free] += shift
        return Fit(rows, weights, normal, 0)
