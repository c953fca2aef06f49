"""Findings on the auxiliary lemmas of Ghosal, Mahankali and Sun, where their proofs use them."""

from collections.abc import Iterator
from fractions import Fraction

from certsep.audit.auditor import Auditor
from certsep.audit.findings import ONLY_ABOVE_A_LINE, Finding, judged, not_applicable
from certsep.exact.arguments import shown
from certsep.exact.numbers import sum_of_squares
from certsep.exact.real import Number, Real, beta_share, exp, gamma_share, real, sqrt
from certsep.theory.quantity import Quantity, root, rounded_down, rounded_up
from certsep.theory.sample import Sample

_CAP, _HULL, _ANNULUS = "Lemma A.1(1)", "Lemma A.1(2)", "Proposition A.3"
_UPPER, _LOWER = "Lemma A.2(2), upper", "Lemma A.2(2), lower"
ROWS = {
    _CAP: "cap's share",
    _HULL: "height along c",
    _UPPER: "tail of χ²",
    _LOWER: "tail of χ²",
    _ANNULUS: "P(1 ≤ χ² ≤ 9d)",
}


def findings(auditor: Auditor) -> Iterator[Finding]:
    """Judge each lemma in this dimension, by enclosing the exact probabilities."""
    d, scales = auditor.sample.points.dimension, auditor.scales
    if d == 1:
        yield from (not_applicable(name, about, ONLY_ABOVE_A_LINE) for name, about in ROWS.items())
        return
    r = scales.delta_squared / (4 * scales.radius**2) * Fraction(d - 1, d)
    # The cap's half-angle is below a right angle, and has this squared sine (Li, 2011).
    cap = beta_share(r**2 * (1 - r**2 / 4), Fraction(d - 1, 2), Fraction(1, 2)) / 2
    why = f"r = (1 - 1/d)δ²/4R² = {shown(r)}, as in the proof of Theorem 2.2(i)"
    yield judged(_CAP, ROWS[_CAP], why, rounded_down(real(r / 2) ** (d - 1) / 2), rounded_down(cap))
    why = "c is the mean of the first class, and g = c/‖c‖, which implies the claim on norms"
    yield judged(_HULL, ROWS[_HULL], why, *_along_the_mean(auditor.sample))
    why = "d ≥ 2; x is 9/2 above and (d - 1)²/4d below, as in the proof of Proposition A.3"
    above = real(1) - _chi_squared_below(sqrt(18 * d) + d + 9, d)
    for name, x, tail in (
        (_UPPER, Fraction(9, 2), above),
        (_LOWER, Fraction((d - 1) ** 2, 4 * d), _chi_squared_below(1, d)),
    ):
        yield judged(name, ROWS[name], why, rounded_up(exp(-x)), rounded_up(tail))
    inside = _chi_squared_below(9 * d, d) - _chi_squared_below(1, d)
    yield judged(_ANNULUS, ROWS[_ANNULUS], why, rounded_down(Fraction(1, 10)), rounded_down(inside))


def _chi_squared_below(value: Number, d: int) -> Real:
    return gamma_share(real(value) / 2, Fraction(d, 2))


def _along_the_mean(sample: Sample) -> tuple[Quantity, Quantity]:
    """Return the length of a class's mean, and the greatest height of its points that way."""
    points, is_own = sample.points, sample.codes == 0
    total = points.integers[is_own].astype(object).sum(axis=0)
    square, highest = sum_of_squares(total), max(points.heights(total)[is_own].tolist())
    length = root(square * (points.unit / int(is_own.sum())) ** 2)
    return length, root(highest * abs(highest) * points.unit**2 / (square or 1))
