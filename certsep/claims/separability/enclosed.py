"""Deciding on irrational features: the plan runs on midpoints, and enclosures judge its answer."""

import dataclasses
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.claims.margin import Margin
from certsep.claims.separability.claim import Witness
from certsep.claims.separability.inverse import Equations
from certsep.claims.separability.outcome import Outcome, outcome_of
from certsep.claims.separability.rows import interval_system, midpoint_system
from certsep.exact.matrix import Indices
from certsep.exact.system import FilteredSystem, IntervalSystem, System, Weights
from certsep.network.evaluation import forward
from certsep.network.graph import Graph
from certsep.network.layer import is_affine
from certsep.network.model import Network, first_precision, graph_of
from certsep.network.outputs import may_repeat
from certsep.problem import Pair
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_PRECISION
from certsep.search import tuning
from certsep.search.options import Options
from certsep.search.plan import follow
from certsep.search.run import Run

_PLACES = 64  # that the first enclosures of the features should have


class EnclosedSearch:
    """Runs of the plan at rising precision. `best` holds what is proved so far."""

    def __init__(self, pair: Pair, network: Network, options: Options, deadline: Deadline) -> None:
        self._pair, self._network, self._options, self._deadline = pair, network, options, deadline
        self.best: Outcome | None = None
        self._precision = self._first = 0

    def search(self) -> str | None:
        """Answer the question, or return the limit that prevents it."""
        twins = _twins(graph_of(self._network).split()[0], self._pair, self._deadline)
        for precision in self._precisions():
            self._precision = precision
            if twins and self._by_inverse(twins, self._network, balanced=True):
                return None
            if self._attempt():
                margin = self.best.margin if self.best else None
                falls_short = self._options.margin == "exact" and margin and not margin.is_exact
                return "irrational features left only bounds" if falls_short else None
        return f"the limit of {self._precision:,} bits of precision was reached"

    def _precisions(self) -> Iterator[int]:
        size = min(len(self._pair.rows), self._network.layers[-1].n_outputs)
        self._first = first_precision(self._network, self._pair.points, _PLACES, self._deadline)
        places, lost = _PLACES, self._first - _PLACES
        while places <= 128 or size**3 * places**2 <= tuning.ENCLOSURE_BUDGET:
            yield min(places + lost, MAX_PRECISION)
            if places + lost >= MAX_PRECISION:
                return
            places *= 2

    def _attempt(self) -> bool:
        options, network = self._options, self._network
        boxes, run = self._start_run(network, options)
        try:
            # What floats cannot see, the first enclosures are too wide to prove.
            follow(run, unless_faint=self._precision == self._first)
        finally:
            self._judge(boxes, run)
        if self.best and self.best.has_verdict:
            margin = self.best.margin
            is_tight = not margin or margin.upper_squared <= tuning.TIGHT**2 * margin.lower_squared
            return is_tight or options.margin == "skip"
        if not run.best.is_inseparable:
            return False
        if self._by_inverse(run.best.support, network, options.fit_intercept):
            return True
        balanced = dataclasses.replace(options, fit_intercept=True, margin="skip")
        for earlier in self._fallbacks():
            follow(run := self._start_run(earlier, balanced)[1])
            if not run.best.is_inseparable:
                break
            if self._by_inverse(run.best.support, earlier, balanced=True):
                return True
        return False

    def _fallbacks(self) -> Iterator[Network]:
        """Yield networks after which hulls that meet would prove the claim too.

        Closing linear layers cannot part such hulls, and may have made the features dependent.
        """
        network = self._network
        if not self._options.fit_intercept:
            yield network
        while network.layers and is_affine(network.layers[-1]):
            yield (network := network[:-1])

    def _start_run(self, network: Network, options: Options) -> tuple[System, Run]:
        boxes = interval_system(
            self._pair, network, options.fit_intercept, self._precision, self._deadline
        )
        goal = dataclasses.replace(options, margin="skip" if options.margin == "skip" else "bounds")
        enclosed, midpoints = self._systems(boxes)
        return enclosed, Run(midpoints, goal, self._deadline)

    def _systems(self, boxes: IntervalSystem) -> tuple[System, FilteredSystem]:
        """Return the system that judges, and the one that is searched."""
        return boxes, midpoint_system(boxes)

    def _equations(self, rows: Indices, network: Network, balanced: bool) -> Equations:
        return Equations(self._pair, rows, network, self._precision, balanced)

    def _judge(self, boxes: System, run: Run) -> None:
        """Keep what the midpoints' plane and weights prove about the boxes, unless it is less."""
        if (found := outcome_of(run)) is None:
            return
        plane, weights, norm = found.witness.plane, found.witness.weights, self._options.norm
        lower = Fraction(0)
        if plane is not None and (score := boxes.least_score(plane)[0]) > 0:
            lower = boxes.lower_squared(score, plane.coef, norm)
        upper = boxes.upper_squared(boxes.residual(weights), norm)
        witness = Witness(plane if lower else None, weights, self._precision)
        found = Outcome(Margin(lower, upper, norm) if upper else None, witness, found.notes)
        if self.best is None or _merit(found) > _merit(self.best):
            self.best = found

    def _by_inverse(self, rows: tuple[int, ...], network: Network, balanced: bool) -> bool:
        self._deadline.tick(f"enclosing the overlap of {len(rows):,} rows")
        equations = self._equations(np.array(rows), network, balanced)
        if inverse := equations.inverse(len(network), self._precision):
            witness = Witness(None, Weights(rows, (), 1), self._precision, inverse)
            self.best = Outcome(None, witness, {})
        return inverse is not None


def _merit(outcome: Outcome) -> tuple[bool, Fraction]:
    margin = outcome.margin
    width = margin.upper_squared - margin.lower_squared if margin else Fraction(0)
    return outcome.has_verdict, -width


def _twins(exact: Graph, pair: Pair, deadline: Deadline) -> tuple[int, ...]:
    """Return two rows of different classes that are one point where the exact part ends, if any."""
    if not len(rows := may_repeat(exact, pair.points, pair.signs)):
        return ()
    start = forward(exact, pair.points.take(rows), deadline).dense()
    first_with: dict[tuple[Any, ...], int] = {}
    for row, cells in zip(rows.tolist(), start.values.tolist(), strict=True):
        if pair.signs[first := first_with.setdefault(tuple(cells), row)] != pair.signs[row]:
            return first, row
    return ()
