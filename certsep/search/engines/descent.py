"""A scout for an argmax layer: L-BFGS (Liu and Nocedal, 1989) on the loss of a softmax.

The points are whitened, without which it takes many times the steps.
"""

import contextlib
from typing import Any, cast

import numpy as np
from scipy import sparse

from certsep.exact.float_view import Floats
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.argmax.floats import ArgmaxFloats, Cells
from certsep.search.engines.lbfgs import descend
from certsep.search.float_system import Proposal
from certsep.search.subproblem import Subproblem


def solve(problem: Subproblem) -> Proposal:
    """Descend until every row is right, or the loss stalls. Only the normal is new."""
    loss = _Loss(cast(ArgmaxFloats, problem.system).cells, problem.deadline)
    with contextlib.suppress(StopIteration):
        descend(loss, loss.normal, tuning.DESCENT_STEPS)
    return Proposal(problem.start.rows, problem.start.weights, loss.normal)


class _Loss:
    """The objective, which keeps the normal with the fewest wrong rows, and ends the descent."""

    def __init__(self, cells: Cells, deadline: Deadline) -> None:
        self._cells, self._deadline, self._whitening = cells, deadline, _whitening(cells.points)
        self._least = [np.inf] * tuning.DESCENT_PATIENCE
        self.normal, self._n_wrong = np.zeros(cells.shape[1]), cells.shape[0]

    def __call__(self, whitened: Floats) -> tuple[float, Floats]:
        self._deadline.tick(f"training a layer, with {self._n_wrong:,} comparisons wrong")
        points, (codes, n_classes) = self._cells.points, self._cells.rivals
        layer, own = (
            whitened.reshape(n_classes, -1) @ self._whitening,
            (np.arange(len(codes)), codes),
        )
        scores = points @ layer.T
        scores -= scores[own][:, None]
        if (n_wrong := int((scores >= 0).sum()) - len(codes)) < self._n_wrong:
            self.normal, self._n_wrong = layer.ravel(), n_wrong
        top = scores.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(scores - top, -100))
        totals = shares.sum(axis=1, keepdims=True)
        self._least.append(min(loss := float((top + np.log(totals)).sum()), self._least[-1]))
        earlier = self._least[-1 - tuning.DESCENT_PATIENCE]
        if not n_wrong or self._least[-1] > tuning.DESCENT_STALL * earlier:
            raise StopIteration
        shares /= totals
        shares[own] -= 1
        return loss, ((shares.T @ points) @ self._whitening.T).ravel()


def _whitening(points: Any) -> Any:
    """Return T, under which ``points @ T.T`` has about the identity as its second moments."""
    n_rows, n_columns = points.shape
    if n_columns > tuning.MOST_FACTORED:
        return sparse.eye_array(n_columns, format="csr")
    moments = points.T @ points / n_rows
    moments = moments if isinstance(moments, np.ndarray) else moments.toarray()
    moments[np.diag_indices(n_columns)] += tuning.DESCENT_RIDGE * moments.diagonal().max()
    return np.linalg.inv(np.linalg.cholesky(moments))
