"""Search in floats for the mixture of unit neurons with the greatest least score.

That score is the variation-norm margin of Chizat and Bach (2020). A linear programme over the
neurons so far gives weights on the rows, and the neurons that gain most from those weights join it
(column generation; for boosting, Demiriz, Bennett and Shawe-Taylor, 2002).
"""

from collections.abc import Iterator

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices, Mask
from certsep.runtime.deadline import Deadline
from certsep.search.engines import highs_maximin
from certsep.theory.relu import pricing
from certsep.theory.relu.training import FloatLayer, activations

_GAP = 1.002  # between the greatest gain and the least score, at which the search ends
_ROUNDS, _BATCH = 60, 40
_SPARE = 100  # rows and neurons that the programme holds beyond those in use
_WORK = 3 * 10**9  # simplex steps times cells, a few seconds: for growing, and again for thinning
_TINY = 1e-9


class ColumnGeneration:
    """One class against the rest, on points of size about 1.

    Attributes
    ----------
    weights : array
        The signed weights on the rows from which the best neuron that was found gains least.
    """

    def __init__(self, points: Floats, signs: Floats, deadline: Deadline) -> None:
        self._points, self._signs, self._deadline = points, signs, deadline
        self._random, self._work = np.random.default_rng(0), 0
        self._neurons, self._sides = np.zeros((0, points.shape[1] + 1)), np.zeros(0)
        self._columns, self._shares = np.zeros((len(signs), 0)), np.zeros(0)
        self._is_tight, self._is_used = np.zeros(len(signs), bool), np.zeros(0, bool)
        self._scores, self._intercept = self._random.random(len(signs)), 0.0
        some = self._lowest(_SPARE)
        counts = np.where(signs > 0, some[signs > 0].sum(), some[signs < 0].sum())
        self.weights = self._duals = some * signs / (2 * counts)

    def add(self, neurons: Floats, sides: Floats) -> None:
        """Offer neurons, each with the sign of its readout."""
        neurons = pricing.with_unit_weights(neurons)
        columns = activations(self._points, neurons) * np.outer(self._signs, sides)
        self._neurons, self._sides = np.vstack([self._neurons, neurons]), np.r_[self._sides, sides]
        self._columns = np.hstack([self._columns, columns])
        self._shares = np.r_[self._shares, np.zeros(len(sides))]
        self._is_used = np.r_[self._is_used, np.zeros(len(sides), bool)]

    def grow(self) -> None:
        """Add neurons until none is found to raise the least score, or the work is spent."""
        least_gain = np.inf
        self._add_best(self._duals)
        for number in range(_ROUNDS):
            self._deadline.tick(f"generating neurons, round {number + 1:,}")
            self._solve(is_feasible=number > 0)
            nearness = np.where(self._is_used, np.inf, abs(self._duals) @ self._columns)
            self._keep(np.argsort(-nearness)[: self._is_used.sum() + _SPARE])
            # Weights near the best so far swing less than the programme's own (Wentges, 1997).
            rivals = self._duals, (3 * self.weights + self._duals) / 4
            gains = [self._add_best(weights) for weights in rivals]
            if min(gains) < least_gain:
                least_gain, self.weights = min(gains), rivals[np.argmin(gains)]
            if gains[0] <= _GAP * self._scores.min() or self._work > _WORK:
                return

    def thinned(self) -> Iterator[tuple[FloatLayer, float]]:
        """Yield the mixture, then ones of ever fewer of its neurons, each with its least score."""
        self._work = 0
        while self._scores.min() > _TINY and self._work <= _WORK:
            self._keep(np.flatnonzero(self._shares > _TINY))
            readout = self._shares * self._sides
            layer = FloatLayer(self._neurons, readout[:, None], np.array([self._intercept]))
            yield layer, self._scores.min()
            if len(readout) == 1:
                return
            self._deadline.tick(f"thinning a layer of {len(readout):,} neurons")
            self._keep(np.argsort(self._shares)[len(readout) // 16 + 1 :])
            self._solve(is_feasible=False)

    def _add_best(self, weights: Floats) -> float:
        """Add a batch of the neurons that gain most from these weights, and return that gain."""
        points, weights = self._points[weights != 0], weights[weights != 0]
        if points.shape[1] == 2:
            found = pricing.best_in_plane(points, weights)
        else:
            tails, heads = self._random.choice(points, (2, _BATCH))
            used = self._random.permutation(self._neurons[self._is_used, :-1])[:_BATCH]
            starts = np.vstack([weights @ points, heads - tails, used])
            found = pricing.best_nearby(points, weights, starts)
            self._work += 2 * len(starts) * points.size  # about as long as so many steps take
        best = np.unique(-abs(found.gains).astype(np.float32), return_index=True)[1][:_BATCH]
        self.add(found.neurons[best], np.sign(found.gains[best]))
        return float(abs(found.gains).max())

    def _keep(self, neurons: Indices) -> None:
        self._neurons, self._sides = self._neurons[neurons], self._sides[neurons]
        self._columns, self._shares = self._columns[:, neurons], self._shares[neurons]
        self._is_used = self._is_used[neurons]

    def _lowest(self, count: int) -> Mask:
        """Mark this many rows of each class, those that score least."""
        order, marks = np.argsort(self._scores), np.zeros(len(self._signs), bool)
        for sign in (-1, 1):
            marks[order[self._signs[order] == sign][:count]] = True
        return marks

    def _solve(self, *, is_feasible: bool) -> None:
        """Solve on the rows that scored least, and add others while any scores less still."""
        rows = self._is_tight | self._lowest((self._is_tight.sum() + _SPARE) // 2)
        while True:
            table, signs = self._columns[rows], self._signs[rows]
            start = highs_maximin.Basis(self._is_tight[rows], self._is_used)
            found = highs_maximin.over_mixtures(
                table, signs, start, self._deadline, is_feasible=is_feasible
            )
            self._work += (found.n_steps + 10) * table.size
            self._duals = np.zeros(len(rows))
            self._duals[rows] = found.weights * signs
            self._is_tight[rows], self._is_used = found.basis
            self._shares, self._intercept = found.shares, found.intercept
            self._scores = self._columns @ found.shares + self._signs * found.intercept
            missed = np.flatnonzero(self._scores < self._scores[rows].min() - _TINY)
            if not len(missed) or self._work > 2 * _WORK:
                return
            rows[missed[np.argsort(self._scores[missed])[:_SPARE]]], is_feasible = True, False
