"""The argmax system in floats, where it looks like any sparse system without an intercept.

Each intercept is a constant column, so large that using it adds next to nothing to a normal's
length. The engines need to know no more, and the exact test then chooses the true intercepts.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from certsep.exact.argmax import Rivals
from certsep.exact.float_view import Floats, FloatView
from certsep.exact.matrix import Indices
from certsep.exact.sparse_matrix import require_room
from certsep.search import tuning
from certsep.search.float_system import FloatSystem, Proposal


class Cells:
    """The rows (e_y - e_k) ⊗ point, with as much of a SciPy array's interface as a view uses."""

    dtype = np.dtype(np.float64)
    __array_ufunc__ = None  # so that NumPy leaves ``weights @ cells`` to this class

    def __init__(self, points: FloatView, rivals: Rivals) -> None:
        self._view, self.rivals = points, rivals
        self._is_own = rivals.codes[:, None] == np.arange(rivals.n_classes)
        self.shape = rivals.n_rows, rivals.n_classes * points.shape[1]

    @cached_property
    def points(self) -> Any:
        """The points' view in float64, which is made only for a system that is multiplied."""
        return self._view.block(slice(None))

    @property
    def size(self) -> int:
        return 2 * (self.rivals.n_classes - 1) * int(self.points.size)

    def __matmul__(self, normal: Floats) -> Floats:
        scores = self.points @ normal.reshape(self.rivals.n_classes, -1).T
        return np.asarray((scores[self._is_own][:, None] - scores)[~self._is_own])

    def __rmatmul__(self, weights: Floats) -> Floats:
        table = np.zeros(self._is_own.shape)
        table[~self._is_own] = -weights
        table[self._is_own] = -table.sum(axis=1)
        return np.asarray(table.T @ self.points).ravel()

    def __getitem__(self, rows: Indices | slice) -> Any:
        from scipy import sparse

        rows = np.arange(self.shape[0])[rows] if isinstance(rows, slice) else rows
        points, own, rivals = self.rivals.parts(rows)
        some, width = sparse.coo_array(self.points[points]), self.points.shape[1]
        columns = np.r_[own[some.row] * width + some.col, rivals[some.row] * width + some.col]
        entries = np.r_[some.data, -some.data], (np.tile(some.row, 2), columns)
        return sparse.csr_array(entries, shape=(len(rows), self.shape[1]))


def view_of_rows(points: FloatView, rivals: Rivals) -> FloatView:
    """Return the view of the rows without their intercepts. It only proposes."""
    n_classes, width = rivals.n_classes, points.n_columns
    return FloatView(
        Cells(points, rivals),
        True,
        (np.arange(n_classes)[:, None] * width + points.columns).ravel(),
        np.tile(points.exponents, n_classes),
        np.repeat(points.row_exponents, n_classes - 1),
        n_classes * width,
        points.denominator,
    )


@dataclass(frozen=True, eq=False)
class _WithConstants(FloatView):
    """A view in which each class's last column is a constant, which the exact rows lack."""

    n_classes: int = field(kw_only=True)

    def direction(self, normal: Floats) -> list[int]:
        """Turn a normal into an integer direction, leaving out its intercepts."""
        whole = np.array(super().direction(normal), dtype=object)
        return list(whole.reshape(self.n_classes, -1)[:, :-1].ravel())


@dataclass(frozen=True, eq=False)
class ArgmaxFloats(FloatSystem):
    """The rows in one group. With intercepts, the last column of `cells.points` is the constant."""

    cells: Cells = field(kw_only=True)
    has_constant: bool = field(kw_only=True)

    @classmethod
    def over(cls, points: FloatView, rivals: Rivals, has_intercept: bool) -> ArgmaxFloats:
        """Take the points' own view."""
        table = np.c_[points.row_hashes(), rivals.codes]
        is_first = np.zeros(len(table), dtype=bool)
        is_first[np.unique(table, axis=0, return_index=True)[1]] = True
        distinct = np.flatnonzero(np.repeat(is_first, rivals.n_classes - 1))
        wider = _in_float64(points, has_intercept)
        view = view_of_rows(wider, rivals)
        if has_intercept:
            view = _WithConstants(**vars(view), n_classes=rivals.n_classes)
        signs, groups = np.ones(rivals.n_rows, np.int8), np.zeros(rivals.n_rows, np.intp)
        cells = Cells(wider, rivals)
        return cls(view, signs, groups, (distinct,), (), cells=cells, has_constant=has_intercept)

    def gram(self, rows: Indices, scales: Floats) -> Floats:
        """Multiply the points, and then the differences. Every class has the same scales."""
        require_room((len(rows), len(rows)))
        points, rivals = self.cells.points, self.cells.rivals
        some = points[rivals.parts(rows)[0]] * scales[: points.shape[1]]
        differences = rivals.differences(rows).astype(np.float32)
        gram = some @ some.T if isinstance(some, np.ndarray) else (some @ some.T).toarray()
        gram *= differences @ differences.T
        return np.asarray(gram)

    def first_guess(self) -> Proposal:
        """Propose the classes' sums, and the worst rows of the first two against each other."""
        rivals, normal = self.cells.rivals, super().first_guess().normal
        scores = self.scores(normal)
        members = [rivals.rows(np.flatnonzero(rivals.codes == k), 1 - k) for k in (0, 1)]
        return Proposal(np.array([at[scores[at].argmin()] for at in members]), np.ones(2), normal)


def _in_float64(points: FloatView, has_constant: bool) -> FloatView:
    """Copy a view once, with any constant as its last column."""
    from scipy import sparse

    (n_rows, width), extra = points.shape, np.ones(int(has_constant), dtype=np.intp)
    constant = np.exp2(-points.row_exponents)[:, None] * extra
    cells: Any
    if points.is_sparse:
        cells = sparse.hstack([points.block(slice(None)), sparse.csr_array(constant)], "csr")
    else:
        cells, step = np.empty((n_rows, width + len(extra))), 2**18 // (width + 1) + 1
        cells[:, width:] = constant
        for band in (slice(start, start + step) for start in range(0, n_rows, step)):
            cells[band, :width] = points.block(band)
    exponent = (points.exponents.max() if width else 0) + tuning.FREE_CONSTANT_BITS
    return FloatView(
        cells,
        True,
        np.r_[points.columns, points.n_columns * extra],
        np.r_[points.exponents, exponent * extra],
        points.row_exponents,
        points.n_columns + len(extra),
        points.denominator,
    )
