"""How often random networks separate two classes, with every trial proved."""

import contextlib
import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from certsep.claims.digest import network_digest, problem_digest
from certsep.errors import InputError
from certsep.exact.arguments import probability, shown, whole
from certsep.exact.convert import is_sequence
from certsep.exact.numbers import to_hex
from certsep.experiments import journal
from certsep.experiments.experiment import BiasLaw, Experiment, NetworkLaw, WeightLaw
from certsep.experiments.rates import Rate, Tally
from certsep.network import Network
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.files import PathLike
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import argument
from certsep.runtime.workers import workers_for
from certsep.theory.quantity import Quantity, formula_of, rounded_down
from certsep.theory.relu.bounds import random_margin_bound
from certsep.theory.sample import Sample, Scales


@shows_progress
def separation_probability(
    X: Any,
    y: Any,
    *,
    width: int,
    max_bias: Any = None,
    depth: int = 1,
    weights: WeightLaw = "gaussian",
    biases: BiasLaw = "symmetric",
    second_bias: Any = "paper",
    trials: int = 1000,
    seed: int = 0,
    executor: Any = None,
    margins: bool = False,
    confidence: float = 0.95,
    time_limit: float | None = None,
) -> Rate:
    """Estimate how often a random network makes two classes linearly separable.

    Each trial ends in a verified certificate, and depends only on the seed and its own number.

    Parameters
    ----------
    X, y
        As for `certsep.certify`.
    width, max_bias, depth, weights, biases, second_bias
        As for `random_network`. By default `max_bias` is the data's radius R.
    trials, seed : int
    executor : concurrent.futures.Executor or Dask client, optional
        Where to run the trials. The result is the same anywhere.
    margins : bool
        Also prove each margin, which is slower.
    confidence : float
        Of the interval.
    time_limit : float, optional
        Seconds for each trial, after which it counts as undecided.

    Examples
    --------
    >>> from certsep.experiments import rings
    >>> rate = separation_probability(*rings(), width=100, trials=20)
    >>> rate.separable, rate.undecided, round(rate.interval[0], 3)
    (20, 0, 0.832)
    """
    experiment = Experiment.of(Problem.of(X, y).only_pair(), seed, margins, time_limit)
    axes, shared = ([depth], [max_bias], [width]), (weights, biases, second_bias)
    return Sweep(experiment, axes, shared, trials, confidence).run(executor, None, Deadline())[0]


@shows_progress
def sweep(
    X: Any,
    y: Any,
    *,
    widths: Sequence[int],
    max_biases: Sequence[Any] = (None,),
    depths: Sequence[int] = (1,),
    weights: WeightLaw = "gaussian",
    biases: BiasLaw = "symmetric",
    second_bias: Any = "paper",
    trials: int = 1000,
    seed: int = 0,
    executor: Any = None,
    margins: bool = False,
    confidence: float = 0.95,
    time_limit: float | None = None,
    output: PathLike | None = None,
) -> tuple[Rate, ...]:
    """Run `separation_probability` for every depth, then bias, then width.

    With `output`, each trial is appended to that file as it ends. A sweep that was stopped resumes
    from it, and one with other data or settings is refused.
    """
    experiment = Experiment.of(Problem.of(X, y).only_pair(), seed, margins, time_limit)
    axes, shared = (depths, max_biases, widths), (weights, biases, second_bias)
    return Sweep(experiment, axes, shared, trials, confidence).run(executor, output, Deadline())


class Sweep:
    """The trials of one experiment at every depth, bias and width."""

    def __init__(
        self,
        experiment: Experiment,
        axes: tuple[Any, Any, Any],
        shared: tuple[Any, Any, Any],
        trials: Any,
        confidence: Any,
    ) -> None:
        """Validate the axes (depths, max_biases, widths) and (weights, biases, second_bias)."""
        lists = [list(values) if is_sequence(values) else [] for values in axes]
        for name, values in zip(("depths", "max_biases", "widths"), lists, strict=True):
            if not values:
                raise InputError(f"{argument(name)} must be a list of one or more numbers")
        laws = dict.fromkeys(
            NetworkLaw.of(width, (experiment.radius or 1) if bias is None else bias, depth, *shared)
            for depth, bias, width in itertools.product(*lists)
        )
        for law in laws:
            law.require_room(experiment.pair.points.n_rows, experiment.pair.points.n_columns)
        self.experiment, self.laws = experiment, tuple(laws)
        self.trials = whole("trials", trials, 1)
        self.confidence = float(probability("confidence", confidence))

    def run(self, executor: Any, output: PathLike | None, deadline: Deadline) -> tuple[Rate, ...]:
        """Run whichever trials the output does not hold yet."""
        margin = self._margin_bound(deadline) if self.experiment.margins else None
        tallies = {law: Tally(_scaled(margin, law)) for law in self.laws}
        total = self.trials * len(self.laws)
        with contextlib.ExitStack() as stack:
            record = None
            if output is not None:
                record = stack.enter_context(
                    journal.opened(output, self._settings(), self._names())
                )
                for law, trial in record.recorded():
                    tallies[law].add(trial)
            done = sum(sum(tally.counts.values()) for tally in tallies.values())
            work = [(law, tally.missing(self.trials)) for law, tally in tallies.items()]
            executor = executor if done < total else None
            workers = stack.enter_context(workers_for(self.experiment, executor))
            for count, (law, trial) in enumerate(workers.run(work, total - done), start=done + 1):
                tallies[law].add(trial)
                if record:
                    record.append(law, trial)
                deadline.show(f"trial {count:,} of {total:,}")
        return tuple(tallies[law].rate(law, self.experiment, self.confidence) for law in self.laws)

    def _margin_bound(self, deadline: Deadline) -> Quantity | None:
        pair = self.experiment.pair
        sample = Sample.of(Problem.labelled(pair.points, pair.signs), deadline=deadline)
        if not sample.closest.squared:
            return None
        scales = Scales.of(sample.geometry)
        return random_margin_bound(gamma=scales.gamma, n_points=len(sample), radius=scales.radius)

    def _names(self) -> dict[NetworkLaw, str]:
        """Name each law in a row of the file, by its bias in full if rounding would confuse two."""
        biases = {law.max_bias for law in self.laws}
        write = shown if len(set(map(shown, biases))) == len(biases) else str
        return {law: f"{law.width},{write(law.max_bias)},{law.depth}" for law in self.laws}

    def _settings(self) -> dict[str, Any]:
        experiment, first = self.experiment, self.laws[0]
        second, probe = first.second_bias, NetworkLaw(8, Fraction(1)).draw(8, Fraction(1), 0, 0)
        return {
            "data_sha256": problem_digest(experiment.pair, Network(())),
            "widths": sorted({law.width for law in self.laws}),
            "max_biases": list(map(to_hex, sorted({law.max_bias for law in self.laws}))),
            "depths": sorted({law.depth for law in self.laws}),
            "weights": first.weights,
            "biases": first.biases,
            "second_bias": second if isinstance(second, str) else to_hex(second),
            "trials": self.trials,
            "seed": experiment.seed,
            "margins": experiment.margins,
            "time_limit": experiment.time_limit,
            "draws_sha256": network_digest(probe, 8),
        }


def _scaled(margin: Quantity | None, law: NetworkLaw) -> Quantity | None:
    if margin is None or law.depth > 1:
        return None
    return rounded_down(formula_of(margin) * Fraction(law.scale))
