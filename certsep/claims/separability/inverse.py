"""Inseparability of irrational features, by a square system whose solution is provably positive.

The weights on some rows must sum to 1 in each group and cancel in each feature. If a matrix R is
near enough to the inverse of every system within the enclosures, the true system has a solution
near R's own, and so positive too. The test is that of Krawczyk (1969) and Rump (1983).
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from certsep.claims.separability.claim import Inverse
from certsep.exact import linear
from certsep.exact.intervals import Intervals
from certsep.exact.linear import Integers
from certsep.exact.matrix import Indices
from certsep.network import Network
from certsep.network.evaluation import identified
from certsep.network.model import graph_of
from certsep.network.ops.operator import Names
from certsep.problem import Pair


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


def _independent(names: Names, balanced: bool) -> Sequence[int]:
    """Leave out the columns that repeat another, are zero or, with balanced classes, constant."""
    first_with: dict[tuple[Hashable, ...], int] = {}
    for column, cells in enumerate(map(tuple, names.T)):
        if set(cells) != {0} and not (balanced and len(set(cells)) == 1):
            first_with.setdefault(cells, column)
    return list(first_with.values())
