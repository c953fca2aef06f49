"""Findings on whole random layers: Theorems 1.3 and 1.4, tested by drawing what they promise.

A layer that is too wide to certify whole is judged by some of its first neurons. By Lemma 2.1 their
margin is a lower bound on its own, and the neurons are independent, so the rest need not be drawn.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from certsep.audit.auditor import Auditor
from certsep.audit.findings import (
    NOT_APPLICABLE,
    STATISTICAL,
    UNLIKELY,
    Evidence,
    Finding,
    not_applicable,
)
from certsep.audit.random_layers import CONFIDENCE, Law, Promise, promise_of, width_for
from certsep.claims.margin import Margin, Partial
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import shown
from certsep.experiments.experiment import NetworkLaw, as_size
from certsep.experiments.rates import clopper_pearson
from certsep.network.layer import parameters_of
from certsep.network.model import Network
from certsep.theory.quantity import Quantity, figure, root, rounded_down, rounded_up
from certsep.theory.relu.bounds import random_margin_bound
from certsep.theory.relu.construction import TooLargeError
from certsep.theory.relu.fitted import with_neurons

_MOST_OUTPUTS = 4096  # of a layer that is certified whole
_MOST_WEIGHTS = 2**18  # that are drawn of a wider one
_MOST_WORK = 6 * 10**6  # rows times the squared number of neurons that are then certified
_FIRST_NEURONS = 32  # that can be expected to cross the ball
_FALSE_ALARM = 1e-9  # the greatest chance that a true theorem is said to fail


class _Outcome(NamedTuple):
    """What the trials showed. The figures are None if they showed nothing."""

    is_drawn: bool
    note: str
    status: str = NOT_APPLICABLE
    least_margin: Quantity | None = None
    chance: Quantity | None = None


class _Trial(NamedTuple):
    margin: Margin
    evidence: Evidence
    drawn: int


def rows_of(law: Law) -> dict[str, str]:
    """Name the rows of `on_points`."""
    name = law.on_layers
    return {name: "width", f"{name}, margin": "least margin", f"{name}, chance": "P(margin)"}


def row_of_covers(law: Law) -> dict[str, str]:
    """Name the row of `on_covers`."""
    return {f"{law.on_layers} on a cover": "P(margin)"}


def on_points(law: Law, auditor: Auditor) -> Iterator[Finding]:
    """Set the promised width beside the compact layer's, and test its margin and probability."""
    of_width, of_margin, of_chance = rows_of(law).items()
    try:
        promise = promise_of(law, auditor)
    except InputError as error:
        yield from (not_applicable(*row, str(error)) for row in rows_of(law).items())
        return
    n, eta = len(auditor.sample), auditor.options.eta
    width = width_for(promise.chance, n, eta)
    bound = random_margin_bound(gamma=promise.gamma, n_points=n, radius=auditor.scales.radius)
    found = _tested(law.on_layers, law, promise, width, bound, auditor)
    note = f"{found.note}; {promise.remark}" if promise.remark else found.note
    for row, promised, achieved in (
        (of_width, width, rounded_up(auditor.built("compact").width)),
        (of_margin, bound, found.least_margin),
        (of_chance, rounded_down(1 - eta), found.chance),
    ):
        yield Finding(*row, found.is_drawn, note, promised, achieved, found.status)


def on_covers(law: Law, auditor: Auditor) -> Iterator[Finding]:
    """Test the case of arbitrary sets, in which N counts balls and γ is halved."""
    ((name, about),), eta = row_of_covers(law).items(), auditor.options.eta
    try:
        promise, n = promise_of(law, auditor), len(auditor.cover(auditor.paper_scales))
    except TooLargeError:
        raise
    except InputError as error:
        yield not_applicable(name, about, str(error))
        return
    width = width_for(promise.chance, n, eta)
    bound = random_margin_bound(gamma=promise.gamma / 2, n_points=n, radius=auditor.scales.radius)
    found = _tested(name, law, promise, width, bound, auditor)
    note = f"{n:,} balls give the margin M(γ/2, {n:,}) = {figure(bound)}; {found.note}"
    yield Finding(
        name, about, found.is_drawn, note, rounded_down(1 - eta), found.chance, found.status
    )


def _tested(
    name: str, law: Law, promise: Promise, width: Quantity, bound: Quantity, auditor: Auditor
) -> _Outcome:
    """Draw just enough layers that, if all reach the margin, the probability is shown."""
    eta, risk = auditor.options.eta, float(1 - CONFIDENCE)
    enough = math.log(risk) / math.log1p(-min(max(float(eta), 1e-100), 0.99))
    count = min(auditor.options.trials, math.ceil(enough))
    # A cover with one ball a point asks less of the same layers.
    if (key := (law, str(width))) not in auditor.trials:
        auditor.trials[key] = _trials(name, law, promise, width, bound, auditor, count)
    if not (trials := auditor.trials[key]):
        note = f"no random layer that wide was drawn (η = {shown(eta)}, least λ)"
        return _Outcome(False, f"too large, so {note}" if count else note)
    least = min(trials, key=lambda trial: trial.margin.lower_squared)
    auditor.keep(least.evidence)
    reached = sum(root(trial.margin.lower_squared) >= bound for trial in trials)
    missed = sum(root(trial.margin.upper_squared) < bound for trial in trials)
    chance = Fraction(clopper_pearson(reached, count, risk))
    note = f"{reached:,} of {count:,} layers of width {figure(width)} are proved to have the margin"
    if not _is_whole(width, auditor):
        note += f", by some of their first {max(trial.drawn for trial in trials):,} neurons"
    margin = root(least.margin.lower_squared)
    if chance >= 1 - eta:
        return _Outcome(True, note, STATISTICAL, margin, rounded_down(chance))
    if clopper_pearson(missed, count, _FALSE_ALARM) > eta:
        return _Outcome(True, note, UNLIKELY, margin, rounded_down(Fraction(reached, count)))
    return _Outcome(True, f"{note}, which is too few to judge", NOT_APPLICABLE, margin)


def _is_whole(width: Quantity, auditor: Auditor) -> bool:
    return width <= _MOST_OUTPUTS // len(auditor.sample)


def _trials(
    name: str,
    law: Law,
    promise: Promise,
    width: Quantity,
    bound: Quantity,
    auditor: Auditor,
    count: int,
) -> list[_Trial]:
    """Certify each layer. Give none if one cannot be settled, since that would bias the rest."""
    radius, d, n = auditor.scales.radius, auditor.sample.points.dimension, len(auditor.sample)
    try:
        as_size("R", radius), as_size("λ", promise.max_bias)  # floats must be able to draw
    except InputError:
        return []
    is_whole = _is_whole(width, auditor)
    most = int(min(width, rounded_up(_MOST_OUTPUTS if is_whole else _MOST_WEIGHTS // d)))
    drawn = most if is_whole else math.ceil(_FIRST_NEURONS * promise.max_bias / radius / d**0.5)
    trials: list[_Trial] = []
    while len(trials) < count:
        auditor.deadline.tick(f"{name}: random layer {len(trials) + 1:,} of {count:,}")
        drawn = min(drawn, most)
        how = NetworkLaw(drawn, promise.max_bias, weights=law.weights, scaled=False)
        layer = how.draw(d, radius, 0, len(trials))
        if not is_whole:
            layer = _crossing(layer, radius)
            if n * layer.layers[0].n_outputs ** 2 > _MOST_WORK:
                return []
        margin, evidence = auditor.certified(name, layer, "bounds" if is_whole else "skip")
        if margin is None:
            raise UndecidedError("the time limit left a random layer's margin open", Partial())
        if is_whole or root(margin.lower_squared) >= bound:
            trials.append(_Trial(margin, evidence, drawn))
        elif drawn == most:
            return []
        else:
            drawn *= 2
    return trials


@np.errstate(all="ignore")
def _crossing(layer: Network, radius: Fraction) -> Network:
    """Keep the first neuron, and those that bend within the ball. The rest add little."""
    weights, biases = (part.dense().values for part in parameters_of(layer.layers[0]))
    is_kept = np.abs(biases[:, 0]) < np.linalg.norm(weights, axis=1) * float(radius)
    is_kept[0] = True
    return with_neurons(layer, np.flatnonzero(is_kept))
