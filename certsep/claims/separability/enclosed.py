"""Deciding on irrational features: the plan runs on midpoints, and enclosures judge its answer."""

import dataclasses
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from certsep.claims.margin import Margin
from certsep.claims.separability.claim import Witness
from certsep.claims.separability.inverse import Equations, implied_by, relations_in
from certsep.claims.separability.outcome import Outcome, outcome_of
from certsep.claims.separability.rows import interval_system, midpoint_system
from certsep.exact.matrix import Indices
from certsep.exact.system import FilteredSystem, IntervalSystem, System, Weights
from certsep.exact.twins import distinct_rows
from certsep.network.evaluation import forward
from certsep.network.graph import Graph
from certsep.network.layer import is_affine, is_folded
from certsep.network.model import Network, first_precision, graph_of
from certsep.network.outputs import may_repeat
from certsep.network.pieces import last_irrational, sides, spanning_table, without_features
from certsep.problem import Pair
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_PRECISION
from certsep.search import tuning
from certsep.search.options import Options
from certsep.search.plan import follow
from certsep.search.run import Run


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
        self._first = first_precision(
            self._network, self._pair.points, tuning.FIRST_PLACES, self._deadline
        )
        places, lost = tuning.FIRST_PLACES, self._first - tuning.FIRST_PLACES
        while places <= 128 or size**3 * places**2 <= tuning.ENCLOSURE_BUDGET:
            yield min(places + lost, MAX_PRECISION)
            if places + lost >= MAX_PRECISION:
                return
            places *= 2

    def bounds_suffice(self) -> bool:
        """Try the first enclosures alone, where exact features would be far longer."""
        self._precision = next(self._precisions())
        self._run()
        return self._is_answered()

    def _run(self) -> Run:
        boxes, run = self._start_run(self._network, self._options)
        try:
            # What floats cannot see, the first enclosures are too wide to prove.
            follow(run, unless_faint=self._precision == self._first)
        finally:
            self._judge(boxes, run)
        return run

    def _is_answered(self) -> bool:
        if not (self.best and self.best.has_verdict):
            return False
        margin = self.best.margin
        is_tight = not margin or margin.upper_squared <= tuning.TIGHT**2 * margin.lower_squared
        return is_tight or self._options.margin == "skip"

    def _attempt(self) -> bool:
        options, network, run = self._options, self._network, self._run()
        if self.best and self.best.has_verdict:
            return self._is_answered()
        if run.best.is_inseparable and self._by_inverse(
            run.best.support, network, options.fit_intercept
        ):
            return True
        # Rounding makes dependent features independent, so their midpoints may seem separable.
        if not run.best.is_inseparable and all(map(is_folded, network.layers)):
            return False
        overlaps = (
            [(run.best.support, network)]
            if run.best.is_inseparable and options.fit_intercept
            else []
        )
        balanced = dataclasses.replace(options, fit_intercept=True, margin="skip")
        for earlier in self._fallbacks():
            follow(run := self._start_run(earlier, balanced)[1])
            if not run.best.is_inseparable:
                break
            if self._by_inverse(run.best.support, earlier, balanced=True):
                return True
            overlaps.append((run.best.support, earlier))
        return any(self._by_relations(*each) for each in overlaps) or self._by_one_piece(balanced)

    def _fallbacks(self) -> Iterator[Network]:
        """Yield networks after which hulls that meet would prove the claim too.

        Closing linear layers cannot part such hulls, and may have made the features dependent.
        """
        network = self._network
        if not self._options.fit_intercept:
            yield network
        while network.layers and is_affine(network.layers[-1]):
            yield (network := network[:-1])

    def _by_relations(self, rows: tuple[int, ...], network: Network) -> bool:
        """Leave out the features that follow from others on these rows."""
        depth, points = (
            last_irrational(network),
            self._pair.points.take(self._data_rows(np.array(rows))),
        )
        widths = [points.n_columns, *(layer.n_outputs for layer in network.layers)]
        if (
            depth == len(network)
            or len(rows) * widths[depth] * sum(widths[depth + 1 :]) > tuning.MOST_CORNERS
        ):
            return False
        table = spanning_table(network, points, self._precision, self._deadline)
        relations = () if table is None else relations_in(table, self._deadline)
        return bool(relations) and self._by_inverse(rows, network, True, relations)

    def _by_one_piece(self, options: Options) -> bool:
        """Seek an overlap at an earlier cut, among rows on which the rest is one affine map.

        That serves where the dependence has irrational factors, as after a BatchNorm.
        """
        pair, network = self._pair, self._network
        widths = [pair.points.n_columns, *(layer.n_outputs for layer in network.layers[:-1])]
        for depth in np.argsort(widths, kind="stable")[: tuning.MOST_CUTS].tolist():
            found = sides(network, depth, pair.points, self._precision, self._deadline)
            if found is None or not found[0].size:  # closing linear layers were tried before
                continue
            is_sure = (found[0] | found[1]).all(axis=1)
            _, pieces, sizes = np.unique(found[0], axis=0, return_inverse=True, return_counts=True)
            for piece in np.argsort(-sizes, kind="stable")[: tuning.MOST_PIECES]:
                rows = np.flatnonzero(is_sure & (pieces == piece))
                if len(set(pair.signs[rows])) < 2:
                    continue
                part = Pair(pair.classes, pair.rows[rows], pair.signs[rows], pair.points.take(rows))
                boxes = interval_system(
                    part, network[:depth], True, self._precision, self._deadline
                )
                follow(run := Run(midpoint_system(boxes), options, self._deadline))
                if run.best.is_inseparable:
                    support = tuple(rows[list(run.best.support)].tolist())
                    if self._by_inverse(support, network[:depth], True, ()):
                        return True
        return False

    def _data_rows(self, rows: Indices) -> Indices:
        """Return the point behind each row of the system."""
        return rows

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

    def _by_inverse(
        self,
        rows: tuple[int, ...],
        network: Network,
        balanced: bool,
        relations: tuple[tuple[int, ...], ...] | None = None,
    ) -> bool:
        self._deadline.tick(f"enclosing the overlap of {len(rows):,} rows")
        kept = without_features(network, implied_by(relations or ()))
        equations = self._equations(np.array(rows), kept, balanced)
        if inverse := equations.inverse(len(network), self._precision):
            inverse = dataclasses.replace(inverse, relations=relations)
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
    twins = distinct_rows(start.values, pair.signs[rows])[1]
    return tuple(rows[list(twins)].tolist()) if twins else ()
