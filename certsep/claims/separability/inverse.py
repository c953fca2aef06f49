"""Inseparability of irrational features, by a square system whose solution is provably positive.

The weights on some rows must sum to 1 in each group and cancel in each feature. If a matrix R is
near enough to the inverse of every system within the enclosures, the true system has a solution
near R's own, and so positive too. The test is that of Krawczyk (1969) and Rump (1983).

ReLUs make features dependent, so that no system is square. A *piecewise* witness then leaves out
layers that are one affine map on its rows, and features that follow from others by a relation.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from certsep.claims.kernel import require
from certsep.claims.separability.claim import Inverse
from certsep.exact import linear
from certsep.exact.intervals import Intervals
from certsep.exact.linear import Integers
from certsep.exact.matrix import ExactMatrix, Indices
from certsep.exact.numbers import primitive
from certsep.network import Network
from certsep.network.evaluation import identified
from certsep.network.model import graph_of
from certsep.network.ops.operator import Names
from certsep.network.pieces import sides, spanning_table, without_features
from certsep.problem import Pair
from certsep.runtime.deadline import Deadline


class Equations:
    """The equations, between ``low / scale`` and ``high / scale``, with one column a row."""

    def __init__(
        self, pair: Pair, rows: Indices, network: Network, precision: int, balanced: bool
    ) -> None:
        box, names = identified(
            graph_of(network, rounds=False), Intervals.of(pair.points.afresh(), rows), precision
        )
        kept, self._is_balanced = _independent(names, balanced), balanced
        self.scale = math.lcm(*box.denominators.ravel())
        signs, factors = pair.signs[rows], self.scale // box.denominators
        groups = np.array([signs < 0, signs > 0] if balanced else [signs != 0])
        sums, self.n_groups = groups.astype(np.int64).astype(object) * self.scale, len(groups)
        low, high = ((end[:, kept] * factors).T for end in (box.low, box.high))
        self.low: Integers = np.vstack([sums, np.where(signs > 0, low, -high)])
        self.high: Integers = np.vstack([sums, np.where(signs > 0, high, -low)])

    @property
    def is_square(self) -> bool:
        return len(self.low) == len(self.low.T)

    def is_solved_by(self, inverse: Inverse) -> bool:
        """Test that α(greatest + least) < least, for R's weights and α ≥ ‖I - RA‖∞."""
        near, one = np.array(inverse.matrix, dtype=object), 2 * self.scale * inverse.denominator
        residue = linear.multiply(near, self.low + self.high)
        residue[np.diag_indices(len(near))] -= one
        spread = linear.apply(np.abs(near), (self.high - self.low).sum(axis=1).tolist())
        alpha = (np.abs(residue).sum(axis=1) + linear.objects(spread)).max()
        weights = near[:, : self.n_groups].sum(axis=1)
        return bool(
            weights.min() > 0 and alpha * (weights.max() + weights.min()) < one * weights.min()
        )

    def inverse(self, layers: int, precision: int) -> Inverse | None:
        """Seek an R that passes, with short entries if those will do."""
        if not self.is_square:
            return None
        middles = self.low + self.high
        size = linear.bit_length(middles) - self.scale.bit_length() + len(middles).bit_length()
        for places in (max(size, 0) + 48, max(size, 0) + precision):
            near = linear.approximate_inverse(middles, 2 * self.scale << places, 2 * precision + 64)
            if near is not None:
                found = Inverse(tuple(map(tuple, near)), 1 << places, layers, self._is_balanced)
                if self.is_solved_by(found):
                    return found
        return None


def features_of(inverse: Inverse, precision: int, points: ExactMatrix, network: Network) -> Network:
    """Return the network on whose outputs the equations stand, once what it leaves out follows."""
    start, relations, points = network[: inverse.layers], inverse.relations, points.afresh()
    if relations is None:
        return start
    found = sides(network, inverse.layers, points, precision, Deadline())
    is_shared = found and (found[0].all(axis=0) | found[1].all(axis=0)).all()
    require(is_shared, "square", "the rows are not on one affine piece of the layers left out")
    if not relations:
        return start
    width = start.layers[-1].n_outputs if start.layers else 0
    fits = all(len(each) == width + 1 and any(each[1:]) for each in relations)
    require(fits, "square", "a relation does not fit the features")
    table = spanning_table(start, points, precision, Deadline())
    holds = (
        table is not None and not linear.multiply(table, np.array(relations, dtype=object).T).any()
    )
    require(holds, "square", "a relation is not shown to hold on the rows")
    return without_features(start, implied_by(relations))


def implied_by(relations: Sequence[Sequence[int]]) -> list[int]:
    """Return the last feature of each relation, which starts with its constant."""
    return [max(j for j, factor in enumerate(each[1:]) if factor) for each in relations]


def relations_in(table: Integers, deadline: Deadline) -> tuple[tuple[int, ...], ...]:
    """Express each column that is not zero by the independent ones before it, if it is not one."""
    (rows, columns), found = linear.nonsingular_block(table), []
    for column in sorted(set(np.flatnonzero((table != 0).any(axis=0))) - set(columns)):
        relation, right = np.zeros(table.shape[1], dtype=object), table[rows, column].tolist()
        solution, denominator = linear.solve(table[np.ix_(rows, columns)], right, deadline)
        relation[columns], relation[column] = linear.objects(solution), -denominator
        found.append(tuple(primitive(relation.tolist())))
    # The rank was found modulo a prime, which may be unlucky.
    return tuple(each for each in found if not any(linear.apply(table, each)))


def _independent(names: Names, balanced: bool) -> Sequence[int]:
    """Leave out the columns that repeat another, are zero or, with balanced classes, constant."""
    first_with: dict[tuple[Hashable, ...], int] = {}
    for column, cells in enumerate(map(tuple, names.T)):
        if set(cells) != {0} and not (balanced and len(set(cells)) == 1):
            first_with.setdefault(cells, column)
    return list(first_with.values())
