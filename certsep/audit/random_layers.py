"""Findings on random layers: Theorems 1.3, 1.4 and 2.2 of the first paper."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from certsep.arguments import shown
from certsep.audit.findings import Finding, judged, not_applicable, out_of_reach
from certsep.errors import InputError
from certsep.exact.real import least, real
from certsep.theory import bounds
from certsep.theory.events import planar_probability
from certsep.theory.quantity import Quantity
from certsep.theory.sample import Sample, Scales
from certsep.theory.spread import width_of

_MOST_PLANAR_ROWS = 3000  # the exact probabilities take quadratic time
_WIDTHS = ("Theorem 1.3(i)", "Theorem 1.3(ii)", "Theorem 1.4")


def findings(
    sample: Sample, scales: Scales, eta: Fraction, constant: Fraction, built_width: int
) -> Iterator[Finding]:
    """Set each promised width beside that of the narrowest layer that was built."""
    d = sample.points.dimension
    if d == 1:
        yield not_applicable("Theorem 2.2(i)", "least P(B_i)", "p divides by d - 1, and d = 1")
        for statement in _WIDTHS:
            yield not_applicable(statement, "width", "it is stated for d ≥ 2, and d = 1")
        return
    lengths: dict[str, Any] = {"delta_squared": scales.delta_squared, "radius": scales.radius}
    yield _probability(sample, scales, bounds.neuron_probability(**lengths, dimension=d))
    given: dict[str, Any] = lengths | {"n_points": len(sample), "eta": eta}
    why = f"no random layer that wide was drawn (η = {shown(eta)}, least λ)"
    achieved = Quantity(real(built_width), "up")
    sphere, gaussian, projected = _WIDTHS
    for statement, width in (
        (sphere, bounds.sphere_layer_width),
        (gaussian, bounds.gaussian_layer_width),
    ):
        yield not_applicable(statement, "width", why, width(**given, dimension=d), achieved)
    spread = Quantity(width_of(sample), "up")
    try:
        k = bounds.projection_dimension(**lengths, gaussian_width=spread, constant=constant)
    except InputError as error:
        yield not_applicable(projected, "width", str(error))
        return
    why += f"; C = {shown(constant)} and ω ≤ {spread.digits(4)} give k = {shown(k, 'up')}"
    yield not_applicable(
        projected, "width", why, bounds.projected_layer_width(**given, k=k), achieved
    )


def _probability(sample: Sample, scales: Scales, p: Quantity) -> Finding:
    statement, about = "Theorem 2.2(i)", "least P(B_i)"
    if sample.points.dimension > 2 or len(sample) > _MOST_PLANAR_ROWS:
        why = f"P(B_i) is computed only in the plane, for up to {_MOST_PLANAR_ROWS:,} points"
        return out_of_reach(statement, about, why, p)
    gamma = min(scales.gamma, scales.sharp_gamma / 4)
    chances = []
    for position in range(len(sample)):
        sample.watch.tick(f"integrating over neurons, point {position + 1:,} of {len(sample):,}")
        chances.append(planar_probability(sample, position, gamma, scales.radius))
    hypotheses = f"d = 2, unit weights, λ = R and γ = {shown(gamma)} ≤ δ²/8Rd"
    return judged(statement, about, hypotheses, p, Quantity(least(*chances), "down"))
