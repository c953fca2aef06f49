"""Bounds on the margin from float products and their proved errors.

They are a little wider than the exact test's, and cost a small part of it. The verifier still
confirms them in integers.
"""

from fractions import Fraction

import numpy as np

from certsep.exact.float_view import Floats, to_integers
from certsep.exact.matrix import Indices
from certsep.exact.norms import DUAL_NORM
from certsep.exact.numbers import fraction
from certsep.exact.system import FilteredSystem, Plane, Weights
from certsep.runtime.deadline import Deadline
from certsep.search.float_system import FloatSystem

PLACES = 52  # of weights and normals, which floats then hold exactly
_MOST_SPREAD = 200  # bits between the columns' sizes, within which no square leaves the range


class FloatBounds:
    """Squared bounds for a system whose view has no outliers. All rounding is outwards."""

    def __init__(self, system: FilteredSystem, floats: FloatSystem, norm: float) -> None:
        self._system, self._floats, self._view, self._norm = system, floats, system.view, norm
        top = int(system.view.exponents.max())
        self._sizes = np.exp2(system.view.exponents - top)
        self._unit = Fraction(2) ** top / system.view.denominator

    @staticmethod
    def applies(system: FilteredSystem) -> bool:
        """Whether the view suits these bounds."""
        view = system.view
        if system.is_joint:
            return False
        return not view.row_exponents.any() and bool(np.ptp(view.exponents) <= _MOST_SPREAD)

    def upper(self, weights: Weights) -> Fraction:
        """Take weights that sum to 1 in each group, with at most `PLACES` binary places."""
        rows, view, n_groups = np.array(weights.rows), self._view, self._system.n_groups
        shares = np.array(weights.numerators) / weights.denominator
        gap = view.weighted_sum(shares * self._system.signs[rows], rows)
        # No cell exceeds 1, each errs by 4u, and their sum by u more for each row.
        further = 0 if view.column_errors is None else 2 * view.column_errors
        errors = n_groups * ((len(rows) + 8) * 2.0**-52 + further)
        length = _norm_above((np.abs(gap) + errors) * self._sizes, self._norm)
        return (length * self._unit / n_groups) ** 2

    def lower(self, normal: Floats, deadline: Deadline) -> tuple[Plane, Fraction]:
        """Return a plane with nearly this normal, and its bound: 0 unless it surely separates."""
        system, view = self._system, self._view
        rounded = to_integers(normal, PLACES)
        coef, rows = view.unscaled(rounded), self._lowest_rows(normal, rounded)
        pairs = zip(system.features.dot(rows, coef, deadline), system.signs[rows], strict=True)
        lows = [int(sign) * fraction(*product) * system.features.unit for product, sign in pairs]
        # A row that seemed higher can be lower by two errors, and the view's bound is over two.
        doubt = Fraction(view.error(rounded, in_float64=True)) * self._unit
        room, intercept = sum(lows, Fraction(0)) / len(lows) - doubt, (lows[0] - lows[-1]) / 2
        if doubt > 8:  # a whole intercept then costs little, and keeps the coefficients short
            room, intercept = room - 1, Fraction(round(intercept))
        length = _norm_above(rounded / self._sizes, DUAL_NORM[self._norm])
        return Plane.of(coef, intercept), (max(room, Fraction(0)) / length) ** 2

    def _lowest_rows(self, normal: Floats, rounded: Floats) -> Indices:
        """Return the row of each group that is lowest in float64."""
        scores, error, found = self._floats.scores(normal), self._view.error(normal), []
        for group in range(self._system.n_groups):
            own = np.where(self._system.groups == group, scores, np.inf)
            rows = np.flatnonzero(own <= own.min() + 3 * error)  # the third is for the rounding
            found.append(rows[self._floats.scores_of(rows, rounded).argmin()])
        return np.array(found)


def _norm_above(vector: Floats, norm: float) -> Fraction:
    return Fraction(float(np.linalg.norm(vector, norm)) * (1 + (len(vector) + 8) * 2.0**-52))
