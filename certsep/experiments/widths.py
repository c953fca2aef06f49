"""How wide a random layer must be, by each theorem and by experiment."""

import bisect
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.errors import InputError
from certsep.exact.arguments import choice, positive, probability, shown, whole
from certsep.exact.float_view import Floats
from certsep.exact.real import compare, real, to_fraction, total
from certsep.experiments.chances import least_chances
from certsep.experiments.experiment import (
    SEPARABLE,
    WEIGHTS,
    Experiment,
    NetworkLaw,
    WeightLaw,
    as_size,
)
from certsep.experiments.rates import clopper_pearson
from certsep.problem import Problem
from certsep.runtime.text import table
from certsep.runtime.workers import Workers, workers_for
from certsep.theory.quantity import Quantity, figure, rounded_up
from certsep.theory.relu import bounds
from certsep.theory.relu.events import planar_probability
from certsep.theory.relu.gaussian_width import width_of
from certsep.theory.sample import Sample, Scales

_MOST_PLANAR_ROWS = 3000  # the exact probabilities take quadratic time
_PROMISED = "a theorem"
WIDTH_TITLES = "How wide?", "Weights", "λ", "Width", "Basis"


@dataclass(frozen=True)
class Width:
    """A width at which one random layer separates the classes with probability 1 - η.

    Attributes
    ----------
    source : str
        A bound that is not a paper's is marked "(certsep)".
    weights, max_bias : str
        The law that it is about. Biases are uniform on [-λ, λ].
    width : Quantity or None
    is_statistical : bool
        Whether it holds only with the stated confidence.
    remark : str
        How it was found, or why it was not.
    """

    source: str
    weights: str
    max_bias: str
    width: Quantity | None
    is_statistical: bool
    remark: str


class WidthOptions:
    """The validated options of `required_widths`."""

    def __init__(
        self,
        eta: Any,
        constant: Any,
        weights: Any,
        max_bias: Any,
        trials: Any,
        confidence: Any,
        max_width: Any,
        *,
        least_trials: int = 1,
    ) -> None:
        self.eta = probability("eta", eta)
        self.constant = positive("constant", constant)
        self.weights = choice("weights", weights, WEIGHTS)
        self.max_bias = None if max_bias is None else as_size("max_bias", max_bias)
        self.trials = whole("trials", trials, least_trials)
        self.confidence = probability("confidence", confidence)
        self.max_width = whole("max_width", max_width, 1)


def required_widths(
    X: Any,
    y: Any,
    *,
    eta: Any = Fraction(1, 10),
    weights: WeightLaw = "gaussian",
    max_bias: Any = None,
    constant: Any = 48,
    trials: int = 1000,
    seed: int = 0,
    confidence: float = 0.95,
    max_width: int = 1024,
    executor: Any = None,
) -> tuple[Width, ...]:
    """Answer "how wide must one random layer be?" by each theorem, from the data, and by trial.

    Parameters
    ----------
    X, y
        Two classes, with no point in both.
    eta : number
        The probability of failure that is allowed.
    weights, max_bias
        The law of the experiment; `max_bias` is also that of the data-dependent widths, and by
        default is R. Each theorem uses its own law, at its least λ.
    constant : number
        C, in Theorem 1.4.
    trials, seed, confidence, executor
        As for `separation_probability`. The confidence is one-sided here.
    max_width : int
        The widest layer that the experiment tries.
    """
    options = WidthOptions(eta, constant, weights, max_bias, trials, confidence, max_width)
    problem = Problem.of(X, y)
    experiment, sample = Experiment.of(problem.only_pair(), seed), Sample.of(problem)
    return all_widths(sample, Scales.of(sample.geometry), options, experiment, executor)


def all_widths(
    sample: Sample, scales: Scales, options: WidthOptions, experiment: Experiment, executor: Any
) -> tuple[Width, ...]:
    """Give every width for two classes."""
    return (
        *by_theorems(sample, scales, options),
        *from_the_data(sample, scales, options, experiment.seed),
        by_experiment(sample, scales, options, experiment, executor),
    )


def by_theorems(sample: Sample, scales: Scales, options: WidthOptions) -> Iterator[Width]:
    """Yield the widths that depend only on the data's sizes."""
    d, eta = sample.points.dimension, options.eta
    given: dict[str, Any] = {"delta_squared": scales.delta_squared, "radius": scales.radius}
    given |= {"n_points": len(sample), "eta": eta}
    laws = [
        ("Theorem 1.3(i)", "sphere", "R"),
        ("Theorem 1.3(ii)", "gaussian", "3R√d"),
        ("Theorem 1.4", "gaussian", "9R√k/8"),
    ]
    if d == 1:
        yield from (Width(*law, None, False, "it is stated for d ≥ 2, and d = 1") for law in laws)
    else:
        yield Width(*laws[0], bounds.sphere_layer_width(**given, dimension=d), False, _PROMISED)
        yield Width(*laws[1], bounds.gaussian_layer_width(**given, dimension=d), False, _PROMISED)
        try:
            k, remark = reduced_dimension(sample, scales, options.constant)
            yield Width(*laws[2], bounds.projected_layer_width(**given, k=k), False, remark)
        except InputError as error:
            yield Width(*laws[2], None, False, str(error))
    # Each class against the rest is its own task, and they share the risk.
    sizes = np.bincount(sample.codes)
    smaller = int(np.minimum(sizes, len(sample) - sizes).max())
    given["eta"] = eta / len(sample.positives)
    width = bounds.dimension_free_layer_width(**given, n_smaller=smaller)
    yield Width("Dimension-free (certsep)", "gaussian", "3R", width, False, "argued in the docs")


def reduced_dimension(sample: Sample, scales: Scales, constant: Fraction) -> tuple[int, str]:
    """Return Theorem 1.4's k, and how it came about."""
    spread = rounded_up(width_of(sample))
    k = bounds.projection_dimension(
        delta_squared=scales.delta_squared,
        radius=scales.radius,
        gaussian_width=spread,
        constant=constant,
    )
    return k, f"C = {shown(constant)} and ω ≤ {spread.digits(4)} give k = {shown(k, 'up')}"


def from_the_data(
    sample: Sample, scales: Scales, options: WidthOptions, seed: int
) -> Iterator[Width]:
    """Yield the least n at which the sum of (1 - P(B_i))^n is at most η, with γ = 0."""
    reach, name = options.max_bias or scales.radius, "Data-dependent (certsep)"
    risk = float(1 - options.confidence)
    for weights in WEIGHTS[::-1]:
        law = name, weights, shown(reach) if options.max_bias else "R"
        if weights == "sphere" and is_planar(sample) and reach >= scales.radius:
            yield Width(*law, _planar_width(sample, reach, options.eta), False, "closed form")
            continue
        sample.deadline.tick(f"sampling {weights} neurons")
        chances = least_chances(sample, weights, Fraction(0), reach, risk, seed)
        if (n := _least_power(chances, options.eta)) is None:
            yield Width(*law, None, True, "too few sampled neurons served some point")
        else:
            yield Width(*law, rounded_up(n), True, f"Monte Carlo, {_percent(options)}")


def is_planar(sample: Sample) -> bool:
    """Whether each P(B_i) can be integrated exactly, in a reasonable time."""
    return sample.points.dimension == 2 and len(sample) <= _MOST_PLANAR_ROWS


def _planar_width(sample: Sample, reach: Fraction, eta: Fraction) -> Quantity | None:
    exact = (planar_probability(sample, at, Fraction(0), reach) for at in range(len(sample)))
    chances = [to_fraction(chance, "down") for chance in exact]
    if (n := _least_power(np.array(chances, dtype=float), eta)) is None:
        return None
    while compare(total(real(1 - chance) ** n for chance in chances), eta) > 0:
        n += n // 10**12 + 1
    return rounded_up(n)


@np.errstate(all="ignore")
def _least_power(chances: Floats, eta: Fraction) -> int | None:
    if not chances.min() > 1e-290:
        return None
    log_eta = math.log(eta.numerator) - math.log(eta.denominator)
    low, high = 0, math.ceil((math.log(len(chances)) - log_eta) / chances.min())
    while high - low > 1:
        middle = (low + high) // 2
        is_enough = np.logaddexp.reduce(np.log1p(-chances) * float(middle)) <= log_eta
        low, high = (low, middle) if is_enough else (middle, high)
    return int(high)


def by_experiment(
    sample: Sample, scales: Scales, options: WidthOptions, experiment: Experiment, executor: Any
) -> Width:
    """Find the least width at which the trials show a rate of 1 - η.

    A wider layer starts with the same neurons, so a trial that separates stays separable. The
    result is therefore one order statistic, and trying many widths costs no confidence.
    """
    law = NetworkLaw(1, options.max_bias or scales.radius, weights=options.weights, scaled=False)
    about = "Experiment", law.weights, shown(law.max_bias) if options.max_bias else "R"
    trials, risk, wanted = options.trials, float(1 - options.confidence), 1 - options.eta
    enough = bisect.bisect_left(
        range(trials + 1), True, key=lambda count: clopper_pearson(count, trials, risk) >= wanted
    )
    spare = trials - enough
    if spare < 0:
        return Width(*about, None, True, f"{trials:,} trials are too few to show so small an η")
    with workers_for(experiment, executor) as workers:
        search = _WidthSearch(workers, law, trials, spare, sample)
        low, high = 0, 1
        while not search.is_enough(high):
            if high >= options.max_width:
                remark = f"{high:,}, the most that was tried, is too narrow"
                return Width(*about, None, True, remark)
            low, high = high, min(2 * high, options.max_width)
        least = bisect.bisect_left(range(high), True, low + 1, key=search.is_enough)
    remark = f"at most {spare:,} of {trials:,} proved trials fail, {_percent(options)}"
    return Width(*about, rounded_up(least), True, remark)


class _WidthSearch:
    """Remembers, for each trial, the widest layer that failed and the narrowest that did not."""

    def __init__(
        self, workers: Workers, law: NetworkLaw, trials: int, spare: int, sample: Sample
    ) -> None:
        self._workers, self._law, self._spare, self._sample = workers, law, spare, sample
        self._fails_at, self._works_at = np.zeros(trials), np.full(trials, np.inf)

    def is_enough(self, width: int) -> bool:
        law = replace(self._law, width=width)
        law.require_room(len(self._sample), self._sample.points.dimension)
        unknown = np.flatnonzero((self._fails_at < width) & (width < self._works_at)).tolist()
        failures, left = int((self._fails_at >= width).sum()), len(unknown)
        trials = self._workers.run([(law, unknown)], left)
        while failures <= self._spare < failures + left:
            self._sample.deadline.tick(f"trying width {width:,}, with {left:,} trials left")
            trial, left = next(trials)[1], left - 1
            failures += trial.verdict != SEPARABLE
            (self._works_at if trial.verdict == SEPARABLE else self._fails_at)[trial.number] = width
        return failures <= self._spare


def _percent(options: WidthOptions) -> str:
    return f"with {100 * float(options.confidence):g}% confidence"


def describe_widths(widths: Sequence[Width]) -> str:
    """Lay widths out as a table."""
    return table(WIDTH_TITLES, list(map(width_cells, widths)))


def width_cells(each: Width) -> list[str]:
    """Write a width as a row."""
    basis = f"statistical: {each.remark}" if each.is_statistical and each.width else each.remark
    return [each.source, each.weights, each.max_bias, figure(each.width), basis]
