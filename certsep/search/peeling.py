"""A verdict on a sparse system, after setting aside the rows that one coefficient can satisfy.

If a column has one sign, a large enough coefficient makes its rows positive and touches no other.
So those rows can go, and then more columns may have one sign. A level with one outcome is such a
column. In presolving these are called dominated columns (Andersen and Andersen, 1995).
"""

import math
from fractions import Fraction

import numpy as np

from certsep.exact.assemble import without_empty_columns
from certsep.exact.matrix import ExactMatrix, Indices
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.exact.system import Signs
from certsep.runtime.deadline import Deadline
from certsep.search.plan import decide

_Layer = tuple[Indices, list[int]]  # rows, and a direction that is positive on them


def decide_peeled(
    points: ExactMatrix, signs: Signs, deadline: Deadline
) -> tuple[list[int] | None, dict[int, int]]:
    """Return a direction that gives each row its sign strictly, or None and weights that cancel."""
    rows, columns = np.arange(points.n_rows), np.arange(points.n_columns)
    core, layers, direction = points, list[_Layer](), np.zeros(points.n_columns, dtype=object)
    if isinstance(points, SparseMatrix):
        rows, layers = _peel(points, signs, deadline)
        core, columns = without_empty_columns(points.take(rows))
    if len(rows):
        found = decide(core, signs[rows], deadline)
        if (plane := found.plane) is None:
            pairs = zip(
                found.support, found.weights.numerators if found.weights else (), strict=True
            )
            return None, {int(rows[at]): weight for at, weight in pairs}
        direction[columns] = plane.coef
    for rows, push in reversed(layers):
        scores, gains = (points.dot(rows, each, deadline) for each in (list(direction), push))
        needs = (Fraction(-p * s, q * r) for (p, q), (r, s) in zip(scores, gains, strict=True))
        direction += np.array(push, dtype=object) * (math.floor(max([Fraction(0), *needs])) + 1)
    return list(direction), {}


def _peel(points: SparseMatrix, signs: Signs, deadline: Deadline) -> tuple[Indices, list[_Layer]]:
    """Return the rows that stay, and the layers in the order in which they went."""
    rows, columns, layers = points.rows, points.columns, list[_Layer]()
    is_positive, stays = (points.cells > 0) == (signs[rows] > 0), np.ones(points.n_rows, dtype=bool)
    while True:
        deadline.tick()
        rises, falls = (
            np.bincount(columns[stays[rows] & (is_positive == side)], minlength=points.n_columns)
            > 0
            for side in (True, False)
        )
        push = rises.astype(int) - falls
        if not len(gone := np.unique(rows[stays[rows] & (push[columns] != 0)])):
            return np.flatnonzero(stays), layers
        stays[gone] = False
        layers.append((gone, push.tolist()))
