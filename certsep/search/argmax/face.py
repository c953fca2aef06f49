"""Wolfe's method with one intercept a class, where rows enter a cycle at a time.

A face's rows link the classes into components. The intercepts of one component can move against
another's, so a row between two is no use alone: only a cycle of such rows can take any weight.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import cast

import numpy as np

from certsep.exact import linear
from certsep.exact.cycles import Edge, least_mean_cycle
from certsep.exact.linear import Integers
from certsep.exact.matrix import Indices
from certsep.search.argmax.system import FilteredArgmax
from certsep.search.euclidean import Face


class CycleFace(Face):
    """Independent rows of an argmax system, among which there is a cycle."""

    _system: FilteredArgmax

    def _heads(self, among: Indices) -> list[int]:
        system = self._system
        if cycle := system.cycle_among(among.tolist()):
            return cycle
        return [int((system.groups == system.edges.index(e)).argmax()) for e in ((0, 1), (1, 0))]

    def _start(self, precision: int | None) -> Integers:
        """Descend from a circulation, since dropping the negative values might leave no cycle."""
        system, cycle = self._system, self._system.cycle_among(self.rows)
        found = system.convex(self.rows, self._weights(self._nearest(precision)))
        shares = dict.fromkeys(cycle, 1)
        if found:
            shares = dict(zip(found.rows, found.numerators, strict=True))
        self._keep(np.isin(self.rows, list(shares)))
        scales = self._membership.sum(axis=1)
        values = linear.objects([shares[row] for row in self.rows]) * (math.lcm(*scales) // scales)
        return self._descend(values, precision)

    def _implied(self, rows: list[int]) -> list[int]:
        """List the levels whose equations follow from the others', as with several components."""
        kept = linear.independent_columns(self._system.membership(rows))
        return [level for level in range(self._system.n_levels) if level not in kept]

    def _equations(self) -> Integers:
        """Give an implied equation a slack, which makes the matrix invertible and stays zero."""
        equations = super()._equations()
        for level in self._implied(self.rows):
            equations[len(self.rows) + level, len(self.rows) + level] = -1
        return equations

    def _nearest(self, precision: int | None = None) -> Integers:
        if self._implied(self.rows):  # an inverse is not updated as the slacks come and go
            self._inverse, self._n_solves = None, 0
        return super()._nearest(precision)

    def _keep(self, kept: Integers) -> None:
        rows = np.array(self.rows)[kept].tolist()
        if not self._system.cycle_among(rows):
            raise ZeroDivisionError("rounding has broken the last cycle")
        if self._implied(rows):
            self._inverse = None
        super()._keep(kept)

    def _shortlist(self, entering: list[int], direction: list[int]) -> None:
        return None

    def _entering(self, direction: list[int]) -> list[int]:
        """Return rows that make a cycle of components, and on average lie below the face's level.

        The intercepts that put the face's rows on their level are fixed within each component.
        """
        system, scores = self._system, dict(zip(self.rows, self._scores(direction), strict=True))
        cycle = system.cycle_among(self.rows)
        if (level := sum(scores[row] for row in cycle) / Fraction(len(cycle))) <= 0:
            return []
        heights = list(zip(system.rivals.edges(self.rows), scores.values(), strict=True))
        roots, intercepts = _levelled(heights, level, system.n_levels)

        def depth(edge: Edge, score: Fraction) -> Fraction:
            return cast(Fraction, level - score - intercepts[edge[0]] + intercepts[edge[1]])

        noise = max(abs(depth(*each)) for each in heights)  # zero in exact arithmetic
        lowest = zip(system.edges, self._best.lowest(direction), strict=True)
        ranked = sorted((depth(edge, score), edge, row) for edge, (score, row) in lowest)
        deepest = {(roots[y], roots[k]): (value, row) for value, (y, k), row in ranked}
        found = least_mean_cycle({e: -value for e, (value, _) in deepest.items()}, len(roots))
        if found is None or -found.mean <= 1024 * noise:
            return []
        return [deepest[edge][1] for edge in found.edges]


def _levelled(
    scores: list[tuple[Edge, Fraction]], level: Fraction, n_classes: int
) -> tuple[list[int], list[Fraction]]:
    """Return each class's component, and intercepts that give a spanning forest this level."""
    roots, intercepts = list(range(n_classes)), [Fraction(0)] * n_classes
    for (own, rival), score in scores:
        if (moved := roots[rival]) != (root := roots[own]):
            shift = score + intercepts[own] - intercepts[rival] - level
            for code in range(n_classes):
                if roots[code] == moved:
                    roots[code] = root
                    intercepts[code] += shift
    return roots, intercepts
