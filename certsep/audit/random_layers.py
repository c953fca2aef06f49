"""Findings on one random neuron: Theorem 2.2 and Claim A.7 of Ghosal, Mahankali and Sun."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from certsep.audit.auditor import Auditor
from certsep.audit.findings import (
    NOT_APPLICABLE,
    ONLY_ABOVE_A_LINE,
    STATISTICAL,
    VIOLATED,
    Finding,
    judged,
    not_applicable,
    out_of_reach,
)
from certsep.errors import InputError
from certsep.exact.arguments import shown
from certsep.exact.real import ceil, least, log
from certsep.exact.roots import rational_root
from certsep.experiments import widths
from certsep.experiments.chances import least_chances
from certsep.experiments.experiment import Experiment, as_size
from certsep.experiments.widths import Width, WidthOptions
from certsep.theory.quantity import Quantity, formula_of, rounded_down, rounded_up
from certsep.theory.relu import bounds
from certsep.theory.relu.events import planar_probability

CONFIDENCE = Fraction(95, 100)
_ABOUT, _ALL_EVENTS = "least P(B_i)", "Claim A.7"
_DIGITS = 30  # of a root in λ or γ
_MOST_NEURONS, _MOST_OUTPUTS = 256, 4 * 10**4  # in the experiment, which must stay brief


class Law(NamedTuple):
    """One of the paper's three laws of a random neuron, and the theorems about it."""

    on_events: str
    on_layers: str
    weights: str
    words: str


SPHERE, GAUSSIAN, PROJECTED = LAWS = (
    Law("Theorem 2.2(i)", "Theorem 1.3(i)", "sphere", "λ = R and γ = δ²/8Rd"),
    Law("Theorem 2.2(ii)", "Theorem 1.3(ii)", "gaussian", "λ = 3R√d and γ = δ²/8Rd"),
    Law("Theorem 2.2(iii)", "Theorem 1.4", "gaussian", "λ = 9R√k/8 and γ = δ²/18R√k"),
)


class Promise(NamedTuple):
    """A law's λ and γ on some data, the least chance of an event, and where they come from."""

    max_bias: Fraction
    gamma: Fraction
    chance: Quantity
    remark: str = ""


def promise_of(law: Law, auditor: Auditor) -> Promise:
    """Work out a law at its least λ, or raise InputError with why it has none."""
    scales, d = auditor.paper_scales, auditor.sample.points.dimension
    if d == 1:
        raise InputError(ONLY_ABOVE_A_LINE)
    radius = scales.radius
    lengths: dict[str, Any] = {"delta_squared": scales.delta_squared, "radius": radius}
    if law == SPHERE:
        return Promise(radius, scales.gamma, bounds.neuron_probability(**lengths, dimension=d))
    if law == GAUSSIAN:
        reach = 3 * radius * rational_root(Fraction(d), "up", _DIGITS)
        p = bounds.neuron_probability(**lengths, dimension=d, max_bias=reach)
        return Promise(reach, scales.gamma, p / 10)
    k, remark = widths.reduced_dimension(auditor.sample, scales, auditor.options.constant)
    reach = 9 * radius * rational_root(Fraction(k), "up", _DIGITS) / 8
    gamma = scales.delta_squared / (18 * radius * rational_root(Fraction(k), "down", _DIGITS))
    q = bounds.projected_neuron_probability(**lengths, k=k, max_bias=reach)
    return Promise(reach, gamma, q, remark)


def width_for(chance: Quantity, n_events: int, eta: Fraction) -> Quantity:
    """Return a width at which this many events, each so likely, all occur but for η."""
    return rounded_up(ceil(log(n_events / eta) / formula_of(chance)))


def rows_of(law: Law) -> dict[str, str]:
    """Name the rows of `of_events`."""
    return {law.on_events: _ABOUT} | ({_ALL_EVENTS: "width"} if law == SPHERE else {})


def of_events(law: Law, auditor: Auditor) -> Iterator[Finding]:
    """Set the least chance of a point's event beside p, p/10 or q, and the width that follows."""
    try:
        promise = promise_of(law, auditor)
    except InputError as error:
        yield from (not_applicable(*row, str(error)) for row in rows_of(law).items())
        return
    is_exact = law == SPHERE and widths.is_planar(auditor.sample)
    yield (found := (_integrated if is_exact else _sampled)(law, promise, auditor))
    if law == SPHERE:  # with λ = R, every unit neuron is at most 0 somewhere in the ball
        promised, enough = (
            chance and width_for(chance, len(auditor.sample), auditor.options.eta)
            for chance in (promise.chance, found.achieved)
        )
        status = NOT_APPLICABLE if found.status == VIOLATED else found.status  # a union bound
        yield Finding(_ALL_EVENTS, "width", True, found.hypotheses, promised, enough, status)


def _integrated(law: Law, promise: Promise, auditor: Auditor) -> Finding:
    sample, gap = auditor.sample, min(auditor.scales.gamma, promise.gamma)
    chances = (planar_probability(sample, at, gap, promise.max_bias) for at in range(len(sample)))
    hypotheses = f"d = 2, unit weights, λ = R and γ = {shown(gap)} ≤ δ²/8Rd"
    return judged(law.on_events, _ABOUT, hypotheses, promise.chance, rounded_down(least(*chances)))


def _sampled(law: Law, promise: Promise, auditor: Auditor) -> Finding:
    """Judge by Monte Carlo, which can support a lower bound but never shows it violated."""
    auditor.deadline.tick(f"sampling neurons for {law.on_events}")
    risk, bound = float(1 - CONFIDENCE), promise.chance
    chances = least_chances(auditor.sample, law.weights, promise.gamma, promise.max_bias, risk, 0)
    achieved = rounded_down(Fraction(float(np.min(chances))))
    if achieved < bound:
        unseen = f"{max(int((chances == 0).sum()), 1):,} of {len(chances):,} points"
        why = f"for {unseen}, no sampled neuron was seen to meet the event, or too few"
        return out_of_reach(law.on_events, _ABOUT, why, bound)
    how = f"{law.weights} weights, {law.words}; achieved is a Monte Carlo bound with 95% confidence"
    return Finding(law.on_events, _ABOUT, True, how, bound, achieved, STATISTICAL)


def how_wide(auditor: Auditor) -> Iterable[Finding]:
    """Fill the table of how wide a random layer must be, with a short experiment."""
    sample, scales, given = auditor.sample, auditor.scales, auditor.options
    widest = max(min(_MOST_NEURONS, _MOST_OUTPUTS // len(sample)), 1)
    asked = given.eta, given.constant, "gaussian", None, given.trials, CONFIDENCE, widest
    options = WidthOptions(*asked, least_trials=0)
    auditor.widths += widths.by_theorems(sample, scales, options)
    auditor.widths += widths.from_the_data(sample, scales, options, seed=0)
    try:
        experiment = Experiment.of(auditor.problem.only_pair(), seed=0)
        as_size("max_bias", scales.radius)  # floats must be able to draw with it
        auditor.widths.append(widths.by_experiment(sample, scales, options, experiment, None))
    except InputError as error:
        auditor.widths.append(Width("Experiment", "gaussian", "R", None, True, str(error)))
    return ()
