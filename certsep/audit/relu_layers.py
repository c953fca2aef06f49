"""Findings on ReLU layers: those built by Theorems 2.3 and 2.4, and a user's own (Claim A.6)."""

from collections.abc import Iterable, Iterator, Sequence

from certsep.audit.auditor import Auditor, why_too_large
from certsep.audit.findings import (
    NOT_APPLICABLE,
    PROVED,
    UNDECIDED,
    VIOLATED,
    Finding,
    LayerAudit,
    MethodAudit,
    judged,
)
from certsep.claims.margin import Margin
from certsep.exact.arguments import shown
from certsep.exact.matrix import Matrix
from certsep.exact.roots import decimal_root
from certsep.network.layer import Layer, parameters_of
from certsep.network.model import Network, assemble
from certsep.theory.quantity import Quantity, root, rounded_down, rounded_up
from certsep.theory.relu import neurons
from certsep.theory.relu.bounds import random_margin_bound, readout_bound_squared
from certsep.theory.relu.construction import METHODS, Construction, TooLargeError
from certsep.theory.relu.cover import build_on_balls
from certsep.theory.relu.events import events_of
from certsep.theory.sample import Sample, Scales

_PRINTED, _MEASURED = "Claim A.6 as printed", "Claim A.6 with L (certsep)"
LAYER_ROWS = dict.fromkeys((_PRINTED, _MEASURED), "best margin")
PAPERS_ROWS = {
    "Algorithm 1": "least gap",
    "Inequality A.15": "greatest feature",
    "Claim A.4": "least score",
    "Claim A.5": "1/‖a‖",
    "Theorem 2.3": "margin",
}
_MORE_NEURONS = 4
_MOST_FEATURES = 2 * 10**5  # rows times neurons, whose maximum margin is found unasked


def compare_methods(auditor: Auditor) -> Iterable[Finding]:
    """Fill the table of each construction's three margins."""
    for method in METHODS:
        try:
            built = auditor.built(method)
        except TooLargeError as error:
            auditor.notes.append(f"The method {method} is left out: {why_too_large(error)}.")
            continue
        own, margin = min(built.margins_squared), None
        try:
            cells = len(auditor.sample) * built.width * len(built.readouts)
            auditor.require_brief(cells, _MOST_FEATURES, f"it has {built.width:,} neurons")
            margin = auditor.best_margin(method, built.network)
        except TooLargeError as error:
            auditor.notes.append(f"The maximum after {method} is left out: {error}.")
        if margin is not None and margin.lower_squared < own:  # only a search that was cut short
            margin = Margin(own, margin.upper_squared, 2)
        bound = root(built.bound_squared)
        auditor.methods.append(MethodAudit(method, built.width, bound, root(own), margin))
    return ()


def of_the_papers_layer(auditor: Auditor) -> Iterator[Finding]:
    """Judge Algorithms 1 and 2, step by step."""
    built, scales = auditor.built("lp"), auditor.scales
    is_papers = scales.gamma <= auditor.paper_scales.gamma
    in_range = "δ > 0 and 0 < γ ≤ " + ("δ²/8Rd" if is_papers else "δ²/4R, certsep's wider range")
    longest = max(each.squared_norm for each in built.readouts)
    figures = [
        (rounded_down(scales.gamma), rounded_down(built.least_gap or 0)),
        (rounded_up(2 * scales.radius), rounded_up(built.greatest_feature)),
        (rounded_down(1), rounded_down(min(built.least_scores))),
        (root(built.bound_squared), root(1 / longest)),
    ]
    for row, (bound, achieved) in zip(PAPERS_ROWS.items(), figures, strict=False):
        yield judged(*row, in_range, bound, achieved)
    yield _margin("Theorem 2.3", in_range, built)


def of_method(name: str, method: str, auditor: Auditor) -> Iterator[Finding]:
    """Judge the margin of one of certsep's own constructions."""
    yield _margin(name, "δ > 0 and 0 < γ ≤ δ²/4R", auditor.built(method))


def on_balls(auditor: Auditor) -> Iterator[Finding]:
    """Judge Theorem 2.4 on a cover. The closed-form neurons are an output of Algorithm 1."""
    cover = auditor.cover(auditor.scales)
    auditor.require_brief_layer("closed-form", len(cover), cover.radii)
    built = build_on_balls(cover, "closed-form", auditor.deadline)
    hypotheses = f"{len(cover):,} balls are a (δ, 8R²/γ)-mutual cover"
    yield _margin("Theorem 2.4", hypotheses, built, "margin on balls")


def with_more_neurons(auditor: Auditor) -> Iterator[Finding]:
    """Judge Lemma 2.1, with the compact layer as the chosen coordinates of a wider one."""
    name, built = "Lemma 2.1", auditor.built("compact")
    more = neurons.as_network(neurons.closed_form(auditor.sample, auditor.scales)[:_MORE_NEURONS])
    parts = zip(*(parameters_of(each.layers[0]) for each in (built.network, more)), strict=True)
    weight, bias = (Matrix.stack([each.dense() for each in pair]) for pair in parts)
    layer, bound = assemble([(weight, bias, "relu")]), root(min(built.margins_squared))
    margin = _settled(name, layer, [bound], auditor)
    why = f"the bound is the compact margin, on {built.width:,} of {weight.n_rows:,} neurons"
    yield _of_best_margin(name, True, why, bound, margin)


def _settled(
    name: str, layer: Network, bounds: Sequence[Quantity], auditor: Auditor
) -> Margin | None:
    """Bound the maximum margin, and make it exact if that leaves a comparison open."""
    margin = auditor.best_margin(name, layer)
    if any(_status(margin, bound) == UNDECIDED for bound in bounds):
        return auditor.best_margin(name, layer, "exact") or margin
    return margin


def _margin(statement: str, hypotheses: str, built: Construction, about: str = "margin") -> Finding:
    if built.greatest_squared_norm > 1:  # longer weights would inflate the margin
        raise RuntimeError("certsep built a neuron whose norm is above 1")
    return judged(
        statement, about, hypotheses, root(built.bound_squared), root(min(built.margins_squared))
    )


def of_given_layer(auditor: Auditor) -> Iterator[Finding]:
    """Find which rows the user's layer serves, and judge the margins that would follow."""
    sample, scales, layer = auditor.sample, auditor.scales, auditor.subject.layer
    dense, n = layer.layers[0], len(sample)
    events = events_of(sample, scales, dense)
    printed = random_margin_bound(gamma=scales.gamma, n_points=n, radius=scales.radius)
    claims: list[tuple[str, bool, str, Quantity | None]]
    if events.unserved:
        why = f"{len(events.unserved):,} of {n:,} points have no neuron that meets their event"
        claims = [(_PRINTED, False, why, printed), (_MEASURED, False, why, None)]
    else:
        peak = events.greatest_feature
        measured = root(readout_bound_squared(scales.gamma, n, peak) / n)
        met = f"every point has a neuron, whose features are at most L = {shown(peak, 'up')}"
        claims = [
            (_PRINTED, *_as_printed(sample, scales, dense), printed),
            (_MEASURED, True, met, measured),
        ]
    bounds = [bound for _, is_met, _, bound in claims if is_met and bound is not None]
    margin = _settled("your layer", layer, bounds, auditor)
    served = events.neurons, events.greatest_feature, events.best_gamma
    auditor.layer = LayerAudit(dense.n_outputs, *served, margin)
    yield from (_of_best_margin(*each, margin) for each in claims)


def _as_printed(sample: Sample, scales: Scales, layer: Layer) -> tuple[bool, str]:
    """Say whether the rest of the claim's own hypotheses are met, and why."""
    events = events_of(sample, scales, layer, within_ball=True)
    if events.unserved:
        why = "a point without opponents has only neurons that are positive on the whole ball"
        return False, why
    longest = events.greatest_squared_norm
    if longest > 1 and scales.gamma * 2 * sample.points.dimension != scales.sharp_gamma:
        return False, "for weights longer than 1 it is stated only at γ = δ²/8Rd"
    return True, f"every point has a neuron, of norm at most {decimal_root(longest, 4, 'up')}"


def _of_best_margin(
    statement: str, is_met: bool, why: str, bound: Quantity | None, margin: Margin | None
) -> Finding:
    achieved = root(margin.lower_squared) if margin else None
    status = _status(margin, bound) if is_met and bound is not None else NOT_APPLICABLE
    return Finding(statement, "best margin", is_met, why, bound, achieved, status)


def _status(margin: Margin | None, bound: Quantity) -> str:
    if margin is None:
        return UNDECIDED
    if root(margin.lower_squared) >= bound:
        return PROVED
    return VIOLATED if root(margin.upper_squared) < bound else UNDECIDED
