"""Wolfe's nearest-point method on a QR factorisation that is updated, for norm 2."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr_delete, solve_triangular

from certsep.exact.image import Floats
from certsep.exact.matrix import Indices
from certsep.solve.model import Model, Proposal, solve_euclidean

_NOISE = 2.0**-50


def solve(model: Model) -> Proposal:
    """Find the nearest points of the hulls, starting from the last support."""
    return solve_euclidean(model, _nearest)


class _Face:
    """Independent rows of ``[points, membership]``, with a QR factorisation of their transpose."""

    def __init__(self, table: Floats, n_groups: int, rows: Indices) -> None:
        self._table, self._n_groups = table, n_groups
        rows = rows[: table.shape[1]]
        q, r = np.linalg.qr(table[rows].T)
        while (dependent := np.abs(r.diagonal()) < 16 * _NOISE).any():
            rows = rows[~dependent]
            q, r = np.linalg.qr(table[rows].T)
        self.rows: list[int] = rows.tolist()
        room = min(table.shape)
        self._q = np.zeros((table.shape[1], room), order="F")
        self._r = np.zeros((room, room), order="F")
        self._store(q, r)

    def _store(self, q: NDArray[Any], r: NDArray[Any]) -> None:
        k = len(self.rows)
        self._q[:, :k], self._r[:k, :k] = q[:, :k], r[:k]

    def add(self, row: int) -> bool:
        """Add a row, unless it depends on the others."""
        k, q = len(self.rows), self._q[:, : len(self.rows)]
        rest, along = self._table[row], np.zeros(k)
        for _ in range(2):  # Gram-Schmidt needs a second pass to stay orthogonal
            step = rest @ q
            rest, along = rest - q @ step, along + step
        length = np.linalg.norm(rest)
        if k == len(self._r) or length < _NOISE:
            return False
        self._q[:, k], self._r[:k, k], self._r[k, :k] = rest / length, along, 0
        self._r[k, k] = length
        self.rows.append(row)
        return True

    def remove(self, position: int) -> None:
        """Remove the row at this position."""
        k = len(self.rows)
        q, r = self._q[:, :k], self._r[:k, :k]
        del self.rows[position]
        self._store(*qr_delete(q, r, position, which="col", overwrite_qr=True, check_finite=False))

    def _multipliers(self) -> tuple[Floats, Floats]:
        sums = self._q[-self._n_groups :, : len(self.rows)]
        multipliers = np.linalg.solve(sums @ sums.T, np.ones(self._n_groups))
        return multipliers, multipliers @ sums

    def weights(self) -> Floats:
        """Return the weights, of either sign, that give the shortest sum."""
        k = len(self.rows)
        return solve_triangular(self._r[:k, :k], self._multipliers()[1], check_finite=False)

    def plane(self) -> Floats:
        """Return that sum followed by minus each group's level: it is zero on the face's rows."""
        q = self._q[:, : len(self.rows)]
        multipliers, coordinates = self._multipliers()
        plane = q @ coordinates
        plane[-self._n_groups :] -= multipliers
        # The sum is tiny after cancellation. Projecting again makes it good relative to its size.
        return np.asarray(plane - q @ (plane @ q))


def _nearest(model: Model) -> tuple[Indices, Floats, Floats]:
    table = np.hstack([model.points, model.membership.T])
    d = model.points.shape[1]
    heaviest = np.unique(model.groups[model.start.rows], return_index=True)[1]
    rows = np.r_[model.start.rows[heaviest], np.delete(model.start.rows, heaviest)]
    face = _Face(table, len(heaviest), rows)
    while (weights := face.weights()).min() <= 0:
        model.watch.tick()
        face.remove(int(weights.argmin()))
    for _ in range(200 + 50 * min(table.shape)):
        model.watch.tick()
        plane = face.plane()
        heights, length = table @ plane, np.linalg.norm(plane[:d])
        entering = int(heights.argmin())
        noise = 4 * np.abs(heights[face.rows]).max() + _NOISE * length
        if length < _NOISE or heights[entering] >= -noise or not face.add(entering):
            break
        weights = _descend(face, np.r_[weights, 0])
        if face.rows[-1] != entering:  # only rounding can push it straight out again
            break
    return np.array(face.rows), weights, face.plane()[:d]


def _descend(face: _Face, weights: Floats) -> Floats:
    """Move towards the face's best weights, dropping each row whose weight reaches zero."""
    while (target := face.weights()).min() <= 0:
        blocking = np.flatnonzero(target <= 0)
        steps = weights[blocking] / (weights[blocking] - target[blocking] + 1e-300)
        leaving = int(blocking[steps.argmin()])
        weights = np.delete(weights + steps.min() * (target - weights), leaving)
        face.remove(leaving)
    return target
