"""The exact test that every candidate meets, and the best witnesses that have passed it."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.exact.common_point import CommonPoint, NearInverse
from certsep.exact.float_view import Floats
from certsep.exact.gap import Gap, Gram
from certsep.exact.numbers import primitive
from certsep.exact.system import FilteredSystem, Plane, Weights
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.float_bounds import PLACES, FloatBounds
from certsep.search.float_system import FloatSystem

NEAR_PLACES = 64


@dataclass(frozen=True)
class Candidate:
    """Weights on some rows, at any scale within a group, and perhaps a direction.

    Nothing about it need be true.
    """

    rows: Sequence[int]
    weights: Sequence[int]
    direction: Sequence[int] | None = ()  # None for the weighted sum of the rows itself
    gram: Gram | None = None  # of its rows, if that is at hand
    near_inverse: NearInverse | None = None  # with it, weights have `NEAR_PLACES` binary places
    normal: Floats | None = None  # in the view; it counts only if floats prove tight bounds


class Incumbent:
    """The best plane and the best weights so far, with the squared bounds that they prove."""

    def __init__(
        self, system: FilteredSystem, floats: FloatSystem, norm: float, deadline: Deadline
    ) -> None:
        self.system, self._floats, self._norm, self._deadline = system, floats, norm, deadline
        self._plane: Plane | Gap | None = None
        self.weights: Weights | None = None
        self.near_inverse: NearInverse | None = None  # with it, the weights are only near
        self.lower = self.upper = Fraction(0)
        self._last: tuple[list[int], list[tuple[Fraction, int]]] = [], []

    @property
    def plane(self) -> Plane | None:
        """The plane, which is only now written out if it is known by its weights."""
        return self._plane.bisector() if isinstance(self._plane, Gap) else self._plane

    def is_wide(self, rows: Sized) -> bool:
        """Whether the best plane on these rows is better named by its weights than written out."""
        least = max(tuning.WIDE_COLUMNS, tuning.WIDE_COLUMNS_A_ROW * len(rows))
        return self._norm == 2 and self.system.dimension >= least and not self.system.is_joint

    @property
    def support(self) -> tuple[int, ...]:
        """The rows that have weights."""
        return self.weights.rows if self.weights else ()

    @property
    def is_inseparable(self) -> bool:
        return self.weights is not None and not self.upper

    @property
    def has_verdict(self) -> bool:
        return self.is_inseparable or self._plane is not None

    def test(self, candidate: Candidate) -> None:
        """Keep whatever part of a candidate proves more than was known."""
        if candidate.near_inverse:
            self._test_near_solution(candidate, candidate.near_inverse)
            return
        weights = self.system.convex(candidate.rows, candidate.weights)
        direction = candidate.direction
        if candidate.normal is not None:
            self._test_in_floats(weights, candidate.normal)
        elif weights is not None and direction is None and self.is_wide(weights.rows):
            self._test_gap(weights, candidate)
        elif weights is not None:
            residual = self.system.residual(weights)
            direction = residual.integers if direction is None else direction
            self._keep_weights(weights, self.system.upper_squared(residual, self._norm))
        if direction and any(direction) and not self.is_inseparable:
            self._test_direction(primitive(direction))

    def _keep_weights(self, weights: Weights, upper: Fraction) -> None:
        is_short = bool(upper) or len(weights.rows) <= self.system.most_rows
        if is_short and (self.weights is None or upper <= self.upper):
            self.weights, self.upper, self.near_inverse = weights, upper, None

    def _test_in_floats(self, weights: Weights | None, normal: Floats) -> None:
        if weights is None or 2**PLACES % weights.denominator or not normal.any():
            return
        bounds = FloatBounds(self.system, self._floats, self._norm)
        (plane, lower), upper = bounds.lower(normal, self._deadline), bounds.upper(weights)
        if upper <= tuning.TIGHT * lower:
            self._plane, self.lower, self.weights, self.upper = plane, lower, weights, upper

    def _test_gap(self, weights: Weights, candidate: Candidate) -> None:
        """Score through the Gram matrix, and keep the plane only if it is the best of all."""
        gram = candidate.gram
        if gram is not None:
            at = [list(candidate.rows).index(row) for row in weights.rows]
            gram = Gram(gram.products[np.ix_(at, at)], [gram.denominators[k] for k in at])
        gap = Gap(self.system, weights, self._deadline, gram)
        self._keep_weights(weights, upper := gap.squared_length / self.system.n_groups**2)
        if upper and gap.least_score()[0] == upper * self.system.n_groups:
            self._plane, self.lower = gap, upper

    def _test_near_solution(self, candidate: Candidate, inverse: NearInverse) -> None:
        near = Weights(tuple(candidate.rows), tuple(candidate.weights), 1 << NEAR_PLACES)
        equations = CommonPoint(self.system, near.rows)
        if (
            equations.is_square
            and equations.is_inverted_by(inverse)
            and equations.has_positive_solution(near, inverse)
        ):
            self.weights, self.upper, self.near_inverse = near, Fraction(0), inverse

    def lowest(self, direction: list[int]) -> list[tuple[Fraction, int]]:
        """Ask the system, unless this is the direction that has just been tested."""
        if direction != self._last[0]:
            self._last = direction, self.system.lowest(direction, self._deadline)
        return self._last[1]

    def _test_direction(self, coef: list[int]) -> None:
        system = self.system
        lows = [score * system.features.unit for score, _ in self.lowest(coef)]
        room, plane = system.placed(coef, lows)
        if room > 0 and (lower := system.lower_squared(room, coef, self._norm)) >= self.lower:
            self._plane, self.lower = plane, lower
