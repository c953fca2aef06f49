"""The system for one argmax layer: the rows (e_y - e_k) ⊗ (x, 1), for each rival k of a class y.

This is Kesler's construction (Duda and Hart, 1973, §5.12). Each of its products is a product with
the points, so it adds no arithmetic to theirs.
"""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from certsep.exact.cycles import Edge
from certsep.exact.float_view import FloatView
from certsep.exact.linear import Integers, objects
from certsep.exact.matrix import Indices, Mask, Rows
from certsep.exact.norms import squared_distance
from certsep.exact.numbers import common_step
from certsep.exact.system import ExactSystem, IntervalSystem, Plane, Residual, System, Weights
from certsep.runtime.deadline import Deadline


class Rivals(NamedTuple):
    """The numbering of the rows: by point, and then by rival. Point i has the class `codes[i]`."""

    codes: Indices
    n_classes: int

    @property
    def n_rows(self) -> int:
        return len(self.codes) * (self.n_classes - 1)

    def rows(self, points: Any, rivals: Any) -> Indices:
        """Return the row of each point against its rival."""
        return np.asarray(points * (self.n_classes - 1) + rivals - (rivals > self.codes[points]))

    def parts(self, rows: Rows) -> tuple[Indices, Indices, Indices]:
        """Return each row's point, class and rival."""
        points, place = np.divmod(np.asarray(rows, dtype=np.intp), self.n_classes - 1)
        return points, self.codes[points], place + (place >= self.codes[points])

    def edges(self, rows: Rows) -> list[Edge]:
        """Return each row's class and rival."""
        _, own, rivals = self.parts(rows)
        return list(zip(own.tolist(), rivals.tolist(), strict=True))

    def differences(self, rows: Rows) -> Integers:
        """Return each row's e_y - e_k."""
        _, own, rivals = self.parts(rows)
        units = np.eye(self.n_classes, dtype=np.int64)
        return np.asarray(units[own] - units[rivals])


@dataclass(frozen=True, eq=False)
class ArgmaxSystem(System):
    """A plane for it has the coefficients of each class in turn, and a tuple of intercepts.

    A row's score is the *lead* of its class's score over its rival's.
    """

    points: System  # with every sign positive, and no filter
    view: FloatView | None  # of the points
    rivals: Rivals
    is_joint: ClassVar[bool] = True

    @classmethod
    def of(cls, points: System, rivals: Rivals) -> ArgmaxSystem:
        """Take the points' own system, exact or enclosed, whose signs are all positive."""
        kind = IntervalSystem if isinstance(points, IntervalSystem) else ExactSystem
        plain = kind(points.features, points.signs, points.has_intercept)
        signs, view = np.ones(rivals.n_rows, dtype=np.int8), getattr(points, "view", None)
        return cls(points.features, signs, points.has_intercept, plain, view, rivals)

    @property
    def dimension(self) -> int:
        return self.rivals.n_classes * self.points.dimension

    @property
    def most_rows(self) -> int:
        return (self.rivals.n_classes - 1) * (self.points.dimension + self.has_intercept) + 1

    @cached_property
    def _by_class(self) -> list[tuple[Indices, FloatView | None]]:
        members = (np.flatnonzero(self.rivals.codes == k) for k in range(self.rivals.n_classes))
        return [(rows, self.view.take(rows) if self.view else None) for rows in members]

    def _contenders(
        self, coef: Sequence[int], among: Mask | None
    ) -> Iterator[tuple[Edge, tuple[int, ...], Indices]]:
        """Yield each class and rival, their normal, and the points that may be lowest along it."""
        table = objects(coef).reshape(self.rivals.n_classes, -1)
        for own, (members, view) in enumerate(self._by_class):
            for rival in np.delete(np.arange(len(table)), own).tolist():
                at = np.arange(len(members))
                if among is not None:
                    at = at[among[self.rivals.rows(members, rival)]]
                if len(at):
                    normal = tuple(table[own] - table[rival])
                    if view:
                        [at] = view.contenders(normal, self.points.signs[members], [at])
                    yield (own, rival), normal, members[at]

    def least_leads(
        self, coef: Sequence[int], deadline: Deadline, among: Mask | None = None
    ) -> Iterator[tuple[Edge, Fraction, int]]:
        """Yield each class and rival, their least lead without intercepts, and a row with it."""
        for edge, normal, points in self._contenders(coef, among):
            deadline.tick()
            chosen = np.zeros(len(self.rivals.codes), dtype=bool)
            chosen[points] = True
            lead, point = self.points.least_score(Plane(normal, 0), chosen)
            yield edge, lead, int(self.rivals.rows(point, edge[1]))

    def nearest_points(self, plane: Plane) -> Indices:
        """Return every point that has the least lead of all. The features must be exact."""
        least, found = self.least_score(plane)[0], set[int]()
        for (own, rival), normal, points in self._contenders(plane.coef, None):
            level = (least - plane.intercept[own] + plane.intercept[rival]) / self.features.unit
            top, bottom = level.as_integer_ratio()
            products = zip(points, self.features.dot(points, normal, Deadline()), strict=True)
            found.update(point for point, (p, q) in products if p * bottom == top * q)
        return np.array(sorted(found))

    def least_score(self, plane: Plane, among: Mask | None = None) -> tuple[Fraction, int]:
        leads, intercepts = self.least_leads(plane.coef, Deadline(), among), plane.intercept
        return min((lead + intercepts[y] - intercepts[k], row) for (y, k), lead, row in leads)

    def off_plane(self, plane: Plane, among: Mask) -> int | None:
        return int(among.argmax())  # no claim needs a zero lead, so none is proved

    def residual(self, weights: Weights, ones: Mask | None = None) -> Residual:
        if ones is not None:
            raise TypeError("weights on an argmax system must all be listed")
        totals = [collections.Counter[int]() for _ in range(self.rivals.n_classes)]
        points, own, rivals = (each.tolist() for each in self.rivals.parts(weights.rows))
        for point, y, k, weight in zip(points, own, rivals, weights.numerators, strict=True):
            totals[y][point] += weight
            totals[k][point] += weight
        sums = [self._class_sum(code, total) for code, total in enumerate(totals)]
        step = common_step(each.factor for each in sums)
        integers = np.concatenate([objects(part) * int(factor / step) for part, factor in sums])
        return Residual(list(integers), step / weights.denominator)

    def _class_sum(self, code: int, weights: dict[int, int]) -> Residual:
        """Add the points of this class, and subtract those that have it as a rival."""
        if not weights:
            return Residual([0] * self.points.dimension, Fraction(1))
        signs = np.where(self.rivals.codes == code, 1, -1).astype(np.int8)
        signed = dataclasses.replace(self.points, signs=signs)
        return signed.residual(Weights(tuple(weights), tuple(weights.values()), 1))

    def is_balanced(self, weights: Weights, ones: Mask | None = None) -> bool:
        sums = objects(weights.numerators) @ self.rivals.differences(weights.rows).astype(object)
        return not (self.has_intercept and sums.any())

    def lower_squared(self, score: Fraction, coef: Sequence[int], norm: float) -> Fraction:
        return squared_distance(score, coef, norm) / 2

    def upper_squared(self, residual: Residual, norm: float) -> Fraction:
        """Return the squared bound on the margin from balanced weights that sum to 1."""
        return residual.squared_norm(norm) / 2
