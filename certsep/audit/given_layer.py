"""Findings on a user's own ReLU layer: the events B_i, and Claim A.6 of the first paper."""

from __future__ import annotations

from certsep.arguments import shown
from certsep.audit.best import BestMargins
from certsep.audit.findings import (
    PROVED,
    UNDECIDED,
    VIOLATED,
    Finding,
    LayerAudit,
    not_applicable,
)
from certsep.certificate import Margin
from certsep.exact.real import sqrt
from certsep.exact.roots import decimal_root
from certsep.network import Network
from certsep.theory.bounds import random_margin_bound, readout_bound_squared
from certsep.theory.events import events_of
from certsep.theory.quantity import Quantity, root
from certsep.theory.sample import Sample, Scales

_PRINTED, _MEASURED = "Claim A.6 as printed", "Claim A.6 with L (certsep)"


def audit_layer(
    sample: Sample, scales: Scales, layer: Network, best: BestMargins
) -> tuple[LayerAudit, list[Finding]]:
    """Find which rows the layer serves, and judge the margins that would follow."""
    events, n = events_of(sample, scales, layer.layers[0]), len(sample)
    margin = best.after(layer)
    printed = random_margin_bound(gamma=scales.gamma, n_points=n, radius=scales.radius)
    if events.unserved:
        why = f"{len(events.unserved):,} of {n:,} points have no neuron that meets their event"
        achieved = root(margin.lower_squared) if margin else None
        findings = [
            not_applicable(_PRINTED, "best margin", why, printed, achieved),
            not_applicable(_MEASURED, "best margin", why, None, achieved),
        ]
    else:
        peak, longest = events.greatest_feature, events.greatest_squared_norm
        measured = Quantity(sqrt(readout_bound_squared(scales.gamma, n, peak) / n), "down")
        if any(_status(margin, bound) == UNDECIDED for bound in (printed, measured)):
            margin = best.after(layer, exact=True) or margin
        met = "every point has a neuron"
        norms = f"{met}, of norm at most {decimal_root(longest, 4, 'up')}"
        findings = [
            _against(_PRINTED, norms, printed, margin),
            _against(
                _MEASURED,
                f"{met}, whose features are at most L = {shown(peak, 'up')}",
                measured,
                margin,
            ),
        ]
        if longest > 1 and scales.gamma * 2 * sample.points.dimension != scales.sharp_gamma:
            why = "for weights longer than 1 it is stated only at γ = δ²/8Rd"
            findings[0] = not_applicable(
                _PRINTED, "best margin", why, printed, findings[0].achieved
            )
    width = layer.layers[0]._weight.n_rows
    summary = LayerAudit(width, events.neurons, events.greatest_feature, events.best_gamma, margin)
    return summary, findings


def _against(statement: str, hypotheses: str, bound: Quantity, margin: Margin | None) -> Finding:
    achieved = root(margin.lower_squared) if margin else None
    status = _status(margin, bound)
    return Finding(statement, "best margin", True, hypotheses, bound, achieved, status)


def _status(margin: Margin | None, bound: Quantity) -> str:
    if margin is None:
        return UNDECIDED
    if root(margin.lower_squared) >= bound:
        return PROVED
    return VIOLATED if root(margin.upper_squared) < bound else UNDECIDED
