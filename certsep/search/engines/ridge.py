"""Ridge regression of the signs on a changing set of rows. The intercept is not penalised."""

import abc
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtrsv
from scipy.sparse.linalg import LinearOperator, cg

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.float_system import FloatSystem


class Fit(NamedTuple):
    """A plane in the view's coordinates, and weights on the rows in proportion to their errors."""

    rows: Indices
    weights: Any  # None where they are simply the errors
    normal: Floats
    intercept: float


class Ridge(abc.ABC):
    """Fits in the columns' true sizes, which are the view's times `scales`."""

    is_last: bool  # whether the support is too large for an engine to take over

    def __init__(self, system: FloatSystem, deadline: Deadline) -> None:
        self._system, self._deadline, exponents = system, deadline, system.view.exponents
        self._has_intercept = len(system.distinct) > 1
        self.scales = 2.0 ** np.maximum(exponents - exponents.max(), -tuning.SCALE_WINDOW)
        self.first_rows = self._spread(len(exponents))
        sample = system.points(self._spread(16)) * self.scales
        self.typical_square = float((sample**2).sum(axis=1).mean())

    def _spread(self, count: int) -> Indices:
        return np.concatenate([rows[:: len(rows) // count + 1] for rows in self._system.distinct])

    @abc.abstractmethod
    def fit(self, rows: Indices, softness: float) -> Fit:
        """Bring the scores of these rows as near to 1 as the penalty allows."""


def ridge_for(system: FloatSystem, deadline: Deadline) -> Ridge:
    """Choose by the number of columns."""
    is_narrow = len(system.view.columns) <= tuning.MOST_FACTORED
    return (_Factored if is_narrow else _Iterated)(system, deadline)


class _Factored(Ridge):
    """Cholesky on the normal equations, which are updated for the rows that come and go."""

    is_last = False

    def __init__(self, system: FloatSystem, deadline: Deadline) -> None:
        super().__init__(system, deadline)
        size = len(self.scales) + self._has_intercept
        self._rows, self._kind = np.zeros(0, dtype=np.intp), cast(type, np.float64)
        self._moments, self._sums = np.zeros((size, size)), np.zeros(size)

    def _add(self, rows: Indices, sign: int) -> None:
        table: NDArray[Any] = np.ones((len(rows), len(self._sums)), dtype=self._kind)
        table[:, : len(self.scales)] = self._system.view.rows(rows)
        (np.add if sign > 0 else np.subtract)(self._moments, table.T @ table, out=self._moments)
        self._sums += (sign * self._system.signs[rows]) @ table

    def fit(self, rows: Indices, softness: float) -> Fit:
        # While the penalty dwarfs float32's rounding, the long sums take half the time in it.
        kind = np.float32 if softness > tuning.SOFT_ENOUGH * self.typical_square else np.float64
        changes = [(1, np.setdiff1d(rows, self._rows)), (-1, np.setdiff1d(self._rows, rows))]
        if sum(len(changed) for _, changed in changes) > len(rows) or kind != self._kind:
            self._moments[:], self._sums[:], self._kind, changes = 0, 0, kind, [(1, rows)]
        for sign, changed in changes:
            for start in range(0, len(changed), 1024):
                self._add(changed[start : start + 1024], sign)
        self._rows, d, system = rows, len(self.scales), self._moments.copy()
        system[range(d), range(d)] += softness / self.scales**2
        # NumPy's and SciPy's BLAS have a thread pool each, and the two fight if both are used.
        # So SciPy gets only the triangular solves, which start no thread.
        root = np.linalg.cholesky(system).T
        plane = dtrsv(root, dtrsv(root, self._sums, trans=1))
        return Fit(rows, None, plane[:d], plane[d:].sum())


class _Iterated(Ridge):
    """Conjugate gradients on the rows' weights, which needs only products with the rows."""

    is_last = True

    def __init__(self, system: FloatSystem, deadline: Deadline) -> None:
        super().__init__(system, deadline)
        self._weights = np.zeros(len(system.signs))

    def fit(self, rows: Indices, softness: float) -> Fit:
        signs, squares = self._system.signs[rows].astype(np.float64), self.scales**2
        points = self._system.view.block(rows)
        across = signs * self._has_intercept / max(len(rows), 1)

        def balanced(weights: Floats) -> Floats:
            return np.asarray(weights - signs * (across @ weights))

        def scores(weights: Floats) -> Floats:
            self._deadline.tick()
            return np.asarray(
                points @ (squares * ((weights * signs) @ points)) * signs + softness * weights
            )

        operator = LinearOperator(
            (len(rows),) * 2, lambda v: balanced(scores(balanced(v))), dtype=float
        )
        start, wanted = balanced(self._weights[rows]), balanced(np.ones(len(rows)))
        tolerance = min(max(softness / self.typical_square / 100, 1e-14), 1e-3)
        weights = balanced(cg(operator, wanted, start, rtol=tolerance, maxiter=2000)[0])
        self._weights[:], self._weights[rows] = 0, weights
        return Fit(
            rows,
            weights,
            squares * ((weights * signs) @ points),
            float(across @ (1 - scores(weights))),
        )
