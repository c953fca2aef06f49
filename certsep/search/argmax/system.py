"""The argmax system as the search uses it, with exact rows on request and its best intercepts."""

from __future__ import annotations

import collections
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from certsep.exact.argmax import ArgmaxSystem, Rivals
from certsep.exact.assemble import with_ones
from certsep.exact.cycles import Cycle, Edge, circulation_within, least_mean_cycle
from certsep.exact.linear import Integers, negatable
from certsep.exact.matrix import ExactMatrix, ExactRows, Indices, Mask, Matrix, Rows
from certsep.exact.sparse_matrix import require_room
from certsep.exact.system import FilteredSystem, Plane, Residual, Weights
from certsep.runtime.deadline import Deadline
from certsep.search.argmax.floats import ArgmaxFloats, view_of_rows


class _Selection(ExactRows):
    """Some rows of a table that computes each when it is wanted."""

    def __init__(self, table: ExactRows, rows: Indices) -> None:
        self._table, self._rows, self.n_columns = table, rows, table.n_columns

    @property
    def n_rows(self) -> int:
        return len(self._rows)

    @property
    def unit(self) -> Fraction:
        return self._table.unit

    def integer_rows(self, rows: Rows | slice) -> tuple[Integers, list[int]]:
        wanted = rows if isinstance(rows, slice) else np.asarray(rows, dtype=np.intp)
        return self._table.integer_rows(self._rows[wanted])


def _spread(cells: Integers, rivals: Rivals, rows: Rows) -> Integers:
    """Put each row's point in the place of its class, and negated in that of its rival."""
    cells = negatable(cells)
    _, own, others = rivals.parts(rows)
    table = np.zeros((len(rows), rivals.n_classes, cells.shape[1]), dtype=cells.dtype)
    table[range(len(rows)), own], table[range(len(rows)), others] = cells, -cells
    return table.reshape(len(rows), -1)


class _KeslerRows(ExactRows):
    """The rows (e_y - e_k) ⊗ x, of which only those that are asked for are written."""

    def __init__(self, points: ExactRows, rivals: Rivals) -> None:
        self._points, self._rivals = points, rivals
        self.n_columns = rivals.n_classes * points.n_columns

    @property
    def n_rows(self) -> int:
        return self._rivals.n_rows

    @property
    def unit(self) -> Fraction:
        return self._points.unit

    def integer_rows(self, rows: Rows | slice) -> tuple[Integers, list[int]]:
        rows = np.arange(self.n_rows)[rows] if isinstance(rows, slice) else rows
        require_room((len(rows), self.n_columns))
        cells, denominators = self._points.integer_rows(self._rivals.parts(rows)[0])
        return _spread(cells, self._rivals, rows), denominators

    def products(
        self, rows: Rows, others: Rows | None, columns: Indices, deadline: Deadline
    ) -> tuple[Integers, list[int]]:
        """Multiply the points, in the columns that every class has, and then the differences."""
        rivals, right = self._rivals, rows if others is None else others
        products, denominators = self._points.products(
            rivals.parts(rows)[0],
            None if others is None else rivals.parts(others)[0],
            columns[columns < self._points.n_columns],
            deadline,
        )
        return products * (rivals.differences(rows) @ rivals.differences(right).T), denominators

    def bit_length(self, rows: Rows) -> int:
        return self._points.bit_length(self._rivals.parts(rows)[0])


@dataclass(frozen=True, eq=False)
class FilteredArgmax(FilteredSystem):
    """With intercepts, each class and rival make a group, and each class has a level.

    A row's membership is 1 + e_y - e_k. Weights give a sum of 1 in every level just if they sum
    to 1 and cancel in every intercept, which for two classes is the usual rule, halved.
    """

    points: FilteredSystem
    whole: ArgmaxSystem
    is_joint: ClassVar[bool] = True

    @classmethod
    def over(cls, points: FilteredSystem, rivals: Rivals) -> FilteredArgmax:
        """Take the points' own system, whose signs are all positive."""
        whole, rows = ArgmaxSystem.of(points, rivals), _KeslerRows(points.features, rivals)
        view = view_of_rows(points.view, rivals)
        return cls(rows, whole.signs, points.has_intercept, view, points, whole)

    def floats(self) -> ArgmaxFloats:
        """Return the system as the engines see it."""
        return ArgmaxFloats.over(self.points.view, self.rivals, self.has_intercept)

    @property
    def rivals(self) -> Rivals:
        return self.whole.rivals

    @property
    def n_groups(self) -> int:
        return self.n_levels * (self.n_levels - 1) or 1

    @property
    def n_levels(self) -> int:
        return self.rivals.n_classes if self.has_intercept else 1

    @property
    def most_rows(self) -> int:
        return self.whole.most_rows

    @cached_property
    def groups(self) -> Indices:
        others = self.rivals.n_classes - 1
        return (self.rivals.codes[:, None] * others + np.arange(others)).ravel() % self.n_groups

    def membership(self, rows: Rows) -> Integers:
        if not self.has_intercept:
            return super().membership(rows)
        return 1 + self.rivals.differences(rows)

    @cached_property
    def edges(self) -> list[Edge]:
        """The class and the rival of each group."""
        codes = range(self.rivals.n_classes)
        return [(own, rival) for own in codes for rival in codes if rival != own]

    def lowest(
        self, direction: Sequence[int], deadline: Deadline, among: Mask | None = None
    ) -> list[tuple[Fraction, int]]:
        leads = self.whole.least_leads(direction, deadline, among)
        found = [(lead / self.features.unit, row) for _, lead, row in leads]
        return found if self.has_intercept else [min(found)]

    def least_score(self, plane: Plane, among: Mask | None = None) -> tuple[Fraction, int]:
        return self.whole.least_score(plane, among)

    def combine(self, rows: Rows, weights: Sequence[int]) -> Residual:
        return self.whole.residual(Weights(tuple(rows), tuple(weights), 1))

    def lower_squared(self, score: Fraction, coef: Sequence[int], norm: float) -> Fraction:
        return self.whole.lower_squared(score, coef, norm)

    def upper_squared(self, residual: Residual, norm: float) -> Fraction:
        return self.whole.upper_squared(residual, norm)

    def placed(self, coef: Sequence[int], lows: Sequence[Fraction]) -> tuple[Fraction, Plane]:
        """The intercepts cancel round any cycle of classes, so the least mean there is the best."""
        n_classes = self.rivals.n_classes
        if not self.has_intercept:
            return lows[0], Plane(tuple(coef), (0,) * n_classes)
        # Each search leaves a class with room to spare at one end of it, so the two are averaged.
        forth, back = (
            cast(Cycle, least_mean_cycle(dict(zip(edges, lows, strict=True)), n_classes))
            for edges in (self.edges, [(rival, own) for own, rival in self.edges])
        )
        middles = (np.array(forth.potentials) - np.array(back.potentials)) / 2
        intercepts = middles - middles.mean()
        scale = math.lcm(*(value.denominator for value in intercepts))
        whole = tuple(int(value * scale) for value in intercepts)
        return forth.mean, Plane(tuple(value * scale for value in coef), whole)

    def convex(self, rows: Rows, weights: Sequence[int]) -> Weights | None:
        """Lower the positive weights, the heaviest first, to a circulation on the classes."""
        if not self.has_intercept:
            return super().convex(rows, weights)
        kept = {int(row): weight for row, weight in zip(rows, weights, strict=True) if weight > 0}
        order = sorted(kept, key=kept.__getitem__, reverse=True)
        edges, excess = self.rivals.edges(order), collections.Counter[Edge]()
        for row, edge in zip(order, edges, strict=True):
            excess[edge] += kept[row]
        excess.subtract(circulation_within(excess))
        for row, edge in zip(order, edges, strict=True):
            cut = min(excess[edge], kept[row])
            excess[edge] -= cut
            kept[row] -= cut
        support = {row: kept[row] for row in sorted(kept) if kept[row]}
        return Weights.of(support, sum(support.values())) if support else None

    def cycle_among(self, rows: Sequence[int]) -> list[int]:
        """Return early ones of these rows that lead from class to rival in a ring, or else none."""
        first = dict(zip(self.rivals.edges(rows)[::-1], range(len(rows))[::-1], strict=True))
        cycle = least_mean_cycle({e: Fraction(at) for e, at in first.items()}, self.n_levels)
        return [rows[first[edge]] for edge in cycle.edges] if cycle else []

    def written_out(self) -> Matrix:
        """Return every row, with any intercept after each class's coefficients."""
        points, rows = self.points.features.dense(), np.arange(self.rivals.n_rows)
        points = with_ones(points).dense() if self.has_intercept else points
        cells = points.values[self.rivals.parts(rows)[0]]
        return Matrix(_spread(cells, self.rivals, rows), points.denominator)

    def pair(self, negative: int, positive: int) -> tuple[FilteredSystem, Indices]:
        """Return the system of two classes alone, and the row here that each of its rows is."""
        codes, features = self.rivals.codes, self.points.features
        points = np.flatnonzero((codes == negative) | (codes == positive))
        signs = np.where(codes[points] == positive, 1, -1).astype(np.int8)
        rows = self.rivals.rows(points, np.where(signs > 0, negative, positive))
        if isinstance(features, ExactMatrix):
            return FilteredSystem.of(features.take(points), signs, self.has_intercept), rows
        view = self.points.view.take(points)
        return FilteredSystem(_Selection(features, points), signs, self.has_intercept, view), rows
