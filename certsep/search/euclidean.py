"""The Euclidean margin by Wolfe's nearest-point method (1976), exactly or at a high precision.

Each step adds a row on the wrong side of the current plane and strictly shortens the gap, so in
exact arithmetic no face comes twice and the method ends at the optimum.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from certsep.exact import linear
from certsep.exact.gap import Gram
from certsep.exact.linear import Integers
from certsep.exact.matrix import Indices
from certsep.exact.numbers import fraction, primitive
from certsep.exact.system import FilteredSystem
from certsep.exact.updated_inverse import UpdatedInverse
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.incumbent import Candidate, Incumbent
from certsep.search.support import membership_of, unsigned_table


def _with_gram(
    system: FilteredSystem, rows: list[int], deadline: Deadline, others: list[int] | None = None
) -> tuple[Integers, Integers]:
    """Return some rows' memberships, and their signed products with others or with themselves."""
    gram = Gram.of(system, rows, others, deadline, system.view.columns)
    return membership_of(system, rows, gram.denominators), gram.products


class Face:
    """Affinely independent rows, at least one from each group, and their Gram matrix.

    They are selected from the rows that are given, the earlier ones first, when it is solved.
    Its values are weights on `unsigned_table`'s rows, as integers up to a positive factor.
    """

    def __init__(self, best: Incumbent, rows: Sequence[int], deadline: Deadline) -> None:
        system = self._system = best.system
        self._best, self._deadline = best, deadline
        self._inverse: UpdatedInverse | None = None
        self._n_solves = 0
        among = np.asarray(rows)
        heads = self._heads(among)
        self.rows = list(dict.fromkeys(heads + among[: 2 * system.most_rows].tolist()))
        self._membership, self._gram = _with_gram(system, self.rows, deadline)
        self._n_heads = len(heads)

    def _keep_independent(self) -> None:
        kept = linear.independent_columns(self._gram + self._membership @ self._membership.T)
        # Rank selection may miss a row, even one of the heads, which are always independent.
        heads = list(range(self._n_heads))
        self._keep(np.isin(range(len(self.rows)), kept if kept[: len(heads)] == heads else heads))

    def _heads(self, among: Indices) -> list[int]:
        """Return the fewest rows on which some weights meet the levels' equations."""
        return list(among[np.unique(self._system.groups[among], return_index=True)[1]].tolist())

    @property
    def bits(self) -> int:
        """The length of the longest coordinate."""
        return linear.bit_length(unsigned_table(self._system, self.rows)[1].numbers.values)

    def solve(self) -> Candidate:
        """Return the weights and the direction that are best on this face alone."""
        # An engine's rows are nearly always independent, and lifting succeeds only if they are.
        if found := linear.solve_by_lifting(self._equations(), self._right(), self._deadline):
            values = linear.objects(found[0][: len(self.rows)])
        else:
            self._keep_independent()
            values = self._nearest()
        weights = self._weights(values)
        if min(values) > 0 or self._best.is_wide(self.rows):
            gram = Gram(self._gram, list(self._membership.sum(axis=1)))
            return Candidate(self.rows, weights, None, gram)
        return self._candidate(values)

    def pivot(self, precision: int | None = None) -> Iterator[Candidate]:
        """Yield ever shorter gaps. In exact arithmetic the last is the shortest of all."""
        self._keep_independent()
        values = self._start(precision)
        seen: set[frozenset[int]] = set()
        shortlist: _Shortlist | None = None
        while frozenset(self.rows) not in seen:  # only rounding can bring a face back
            seen.add(frozenset(self.rows))
            arithmetic = f"at {precision:,} bits" if precision else "exactly"
            self._deadline.tick(
                f"pivoting {arithmetic}, step {len(seen)} on {len(self.rows):,} rows"
            )
            entering = shortlist.entering(self.rows, values) if shortlist else []
            if not entering:
                yield (candidate := self._candidate(values))
                entering = self._entering(direction := primitive(candidate.direction or ()))
                if not entering:
                    return
                if precision and len(seen) >= tuning.AFRESH_STEPS:
                    shortlist = self._shortlist(entering, direction)
            for row in entering:
                self._add(row, shortlist)
            values = self._descend(np.r_[values, linear.objects([0] * len(entering))], precision)

    def _start(self, precision: int | None) -> Integers:
        """Drop rows until the face's nearest point has positive values, and return those."""
        while min(values := self._nearest(precision)) <= 0:
            self._keep(values > 0)
        return values

    def _shortlist(self, entering: list[int], direction: list[int]) -> _Shortlist | None:
        return _Shortlist(self._system, self.rows + entering, direction, self._deadline)

    def _weights(self, values: Integers) -> list[int]:
        return list(values * self._membership.sum(axis=1))

    def _candidate(self, values: Integers) -> Candidate:
        """Return the weights and the gap that these values give."""
        weights = self._weights(values)
        return Candidate(
            list(self.rows), weights, self._system.combine(self.rows, weights).integers
        )

    def _nearest(self, precision: int | None = None) -> Integers:
        """Solve the optimality equations: the values, of either sign, with the shortest gap."""
        right = self._right()
        self._deadline.tick()
        self._n_solves += 1
        if precision and self._n_solves > tuning.AFRESH_STEPS:
            self._inverse = self._inverse or UpdatedInverse(self._equations(), precision)
            values = self._inverse.solve(right)
        else:
            values, _ = linear.solve(self._equations(), right, self._deadline, precision)
        return linear.objects(values[: len(self.rows)])

    def _right(self) -> list[int]:
        return [0] * len(self.rows) + [1] * self._system.n_levels

    def _equations(self) -> Integers:
        corner = np.zeros((self._system.n_levels,) * 2, dtype=object)
        return np.block([[self._gram, self._membership], [self._membership.T, corner]])

    def _scores(self, direction: list[int]) -> Integers:
        """Return the signed products of the face's rows with a direction."""
        products = self._system.features.dot(self.rows, direction, self._deadline)
        signs = self._system.signs[self.rows].astype(object)
        return np.asarray(np.array([fraction(*each) for each in products]) * signs)

    def _entering(self, direction: list[int]) -> list[int]:
        """Return the row furthest below its group's level, if any is below."""
        system, rows, scores = self._system, self.rows, self._scores(direction)
        levels = [scores[system.groups[rows] == group] for group in range(system.n_groups)]
        noise = max(max(level) - min(level) for level in levels)  # zero in exact arithmetic
        if sum(map(min, levels)) <= 0:
            return []
        lowest = self._best.lowest(direction)
        depth, row = max(
            (min(level) - score, row) for level, (score, row) in zip(levels, lowest, strict=True)
        )
        return [row] if depth > 1024 * noise else []

    def _descend(self, values: Integers, precision: int | None) -> Integers:
        """Move towards the face's nearest point, dropping each row whose value reaches zero."""
        while min(target := self._nearest(precision)) <= 0:
            pairs = zip(values, target, strict=True)
            step = min(fraction(now, now - then or 1) for now, then in pairs if then <= 0)
            values = values * (step.denominator - step.numerator) + target * step.numerator
            kept = values > 0
            self._keep(kept)
            values = linear.objects(primitive(list(values[kept])))
        return target

    def _add(self, row: int, shortlist: _Shortlist | None) -> None:
        self.rows.append(row)
        if shortlist:
            self._membership, products = shortlist.with_products(self.rows)
        else:
            self._membership, column = _with_gram(self._system, self.rows, self._deadline, [row])
            products = column.T
        self._gram = np.vstack([np.hstack([self._gram, products[:, :-1].T]), products])
        if self._inverse and self._inverse.has_room:
            border = [*products[0, :-1], *self._membership[-1]]
            self._inverse.insert(len(self.rows) - 1, border, products[0, -1])
        else:
            self._inverse = None

    def _keep(self, kept: Integers) -> None:
        if not self._membership[kept].any(axis=0).all():
            raise ZeroDivisionError("rounding has emptied a group")
        self.rows = [row for row, keep in zip(self.rows, kept, strict=True) if keep]
        self._membership = self._membership[kept]
        self._gram = self._gram[kept][:, kept]
        if self._inverse:
            for position in np.flatnonzero(~kept)[::-1]:
                self._inverse.remove(position)


class _Shortlist:
    """A face's rows and the worst of the others, scored through their Gram matrix."""

    def __init__(
        self, system: FilteredSystem, face: list[int], direction: list[int], deadline: Deadline
    ) -> None:
        members = [np.flatnonzero(system.groups == group) for group in range(system.n_groups)]
        chosen = set(face)
        for unsure in system.view.contenders(direction, system.signs, members):
            rows = np.setdiff1d(unsure, face)
            products = system.features.dot(rows, direction, deadline)
            scores = linear.objects([top // bottom for top, bottom in products])
            chosen.update(
                rows[np.argsort(scores * system.signs[rows])[: tuning.SHORTLIST]].tolist()
            )
        self._rows = np.array(sorted(chosen))
        self._membership, self._gram = _with_gram(system, self._rows.tolist(), deadline)
        self._groups, self._factor = system.groups[self._rows], linear.Factor(self._gram)

    def with_products(self, face: list[int]) -> tuple[Integers, Integers]:
        """Return a face's memberships, and its last row of the Gram matrix."""
        at = np.searchsorted(self._rows, face)
        return self._membership[at], self._gram[np.ix_(at[-1:], at)]

    def entering(self, face: list[int], values: Integers) -> list[int]:
        """Return the row furthest below its group's level, if any is clearly below."""
        at, spread = np.searchsorted(self._rows, face), np.zeros((len(self._rows), 1), dtype=object)
        spread[at, 0] = values
        scores = self._factor.times(spread)[:, 0] // self._membership.sum(axis=1)
        levels = dict(zip(self._groups[at].tolist(), scores[at], strict=True))
        depths = linear.objects([levels[group] for group in self._groups.tolist()]) - scores
        noise = np.abs(depths[at]).max() + 1
        return [int(self._rows[depths.argmax()])] if depths.max() > 1024 * noise else []
