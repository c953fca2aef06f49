"""The system of rows that every linear question is about, and its two witnesses.

Row i is aᵢ = sᵢ(xᵢ, 1), or sᵢxᵢ without an intercept, for features xᵢ and a sign sᵢ. A `Plane`
gives each row a score, and `Weights` give the rows a sum. By the theorems of the alternative of
Gordan (1873) and Stiemke (1915), one or the other settles each question about the scores' signs.
"""

from __future__ import annotations

import abc
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certsep.exact.float_view import FloatView
from certsep.exact.intervals import Boxes
from certsep.exact.linear import Integers, objects
from certsep.exact.matrix import ExactMatrix, ExactRows, Indices, Mask, Matrix, Rows
from certsep.exact.norms import squared_distance, squared_norm
from certsep.exact.numbers import Ratio, fraction, primitive
from certsep.exact.scaling import view_of
from certsep.exact.sums import signed_sum
from certsep.runtime.deadline import Deadline

Signs = NDArray[np.int8]


@dataclass(frozen=True)
class Plane:
    """The hyperplane ``coef @ x + intercept = 0``, which is a direction for the system's rows."""

    coef: tuple[int, ...]
    intercept: Any  # an int or, for an argmax layer, a tuple with one a class

    @classmethod
    def of(cls, coef: Sequence[int], intercept: Fraction) -> Plane:
        """Scale a plane so that its intercept is whole too."""
        top, bottom = intercept.as_integer_ratio()
        return cls(tuple(coef if bottom == 1 else [value * bottom for value in coef]), top)

    def normalised(self, values: Iterable[int]) -> tuple[Fraction, ...]:
        """Divide by the size of the largest coefficient."""
        scale, zero = max(map(abs, self.coef), default=0) or 1, Fraction(0)
        return tuple(fraction(value, scale) if value else zero for value in values)


@dataclass(frozen=True)
class Weights:
    """Row ``rows[k]`` has the weight ``numerators[k] / denominator``."""

    rows: tuple[int, ...]
    numerators: tuple[int, ...]
    denominator: int

    @classmethod
    def of(cls, by_row: Mapping[int, int], denominator: int) -> Weights:
        """Put whole weights over a denominator, in lowest terms."""
        denominator, *numerators = primitive([denominator, *by_row.values()])
        return cls(tuple(by_row), tuple(numerators), denominator)


class Residual(NamedTuple):
    """The weighted sum of signed features, ``integers * factor``, or bounds on its sizes."""

    integers: Sequence[int]
    factor: Fraction

    def squared_norm(self, norm: float) -> Fraction:
        top, bottom = self.factor.as_integer_ratio()
        return fraction(squared_norm(self.integers, norm) * top**2, bottom**2)


@dataclass(frozen=True, eq=False)
class System(abc.ABC):
    """Signed rows. They are never written out: a system offers only products with them.

    Rows are in *groups* that share their coefficient of the intercept: the negative and the
    positive rows or, without an intercept, all rows. Weights must meet one equation for each
    *level*, which here says that they sum to 1 in a group. `exact.argmax` has several intercepts.
    """

    features: Any
    signs: Signs
    has_intercept: bool
    is_joint: ClassVar[bool] = False  # whether it is an argmax layer's

    @property
    def dimension(self) -> int:
        return int(self.features.n_columns)

    @property
    def n_groups(self) -> int:
        return 1 + self.has_intercept

    @property
    def n_levels(self) -> int:
        return self.n_groups

    @property
    def most_rows(self) -> int:
        """How many rows an overlap can need, by Carathéodory's theorem."""
        return self.dimension + self.n_groups

    @cached_property
    def groups(self) -> Indices:
        """The group of each row."""
        return ((self.signs > 0) & self.has_intercept).astype(np.intp)

    def membership(self, rows: Rows) -> Integers:
        """Return these rows' coefficients in each level's equation, whose right side is 1."""
        return np.eye(self.n_levels, dtype=np.int64)[self.groups[np.asarray(rows, dtype=np.intp)]]

    def is_balanced(self, weights: Weights, ones: Mask | None = None) -> bool:
        """Whether these weights, with a weight of 1 on `ones`, cancel in every intercept."""
        balance = 0 if ones is None else int(self.signs[ones].sum(dtype=int)) * weights.denominator
        signs = self.signs[list(weights.rows)].tolist()
        balance += sum(w * s for w, s in zip(weights.numerators, signs, strict=True))
        return not (self.has_intercept and balance)

    @abc.abstractmethod
    def least_score(self, plane: Plane, among: Mask | None = None) -> tuple[Fraction, int]:
        """Bound from below the scores of some rows, or of all, and name a row at that bound."""

    @abc.abstractmethod
    def off_plane(self, plane: Plane, among: Mask) -> int | None:
        """Return one of these rows whose score may not be zero, if there is one."""

    @abc.abstractmethod
    def residual(self, weights: Weights, ones: Mask | None = None) -> Residual:
        """Sum the signed features under these weights, and under a weight of 1 on `ones`."""

    def lower_squared(self, score: Fraction, coef: Sequence[int], norm: float) -> Fraction:
        """Return the squared margin of a plane that has this least score."""
        return squared_distance(score, coef, norm)

    def upper_squared(self, residual: Residual, norm: float) -> Fraction:
        """Return the squared bound on the margin from weights that sum to 1 in each group."""
        return residual.squared_norm(norm) / self.n_groups**2


@dataclass(frozen=True, eq=False)
class ExactSystem(System):
    """A system with rational features, which scores every row in integers."""

    features: ExactRows

    def lowest(
        self, direction: Sequence[int], deadline: Deadline, among: Mask | None = None
    ) -> list[tuple[Fraction, int]]:
        """Return each group's least signed product with a direction, and a row that has it.

        Products are in multiples of ``features.unit``.
        """
        groups = self.groups if among is None else np.where(among, self.groups, -1)
        members = [np.flatnonzero(groups == group) for group in range(self.n_groups)]
        parts = list(self._contenders(direction, [rows for rows in members if len(rows)]))
        products, found = self.features.dot(np.concatenate(parts), direction, deadline), []
        for rows in parts:
            pairs = zip(self.signs[rows].tolist(), products, strict=False)
            least, at = least_ratio((sign * top, bottom) for sign, (top, bottom) in pairs)
            found.append((fraction(*least), int(rows[at])))
        return found

    def _contenders(self, direction: Sequence[int], groups: list[Indices]) -> Iterable[Indices]:
        return groups

    def least_score(self, plane: Plane, among: Mask | None = None) -> tuple[Fraction, int]:
        return min(
            (product * self.features.unit + int(self.signs[row]) * plane.intercept, row)
            for product, row in self.lowest(plane.coef, Deadline(), among)
        )

    def off_plane(self, plane: Plane, among: Mask) -> int | None:
        rows = np.flatnonzero(among)
        top, bottom = (-plane.intercept / self.features.unit).as_integer_ratio()
        products = zip(rows.tolist(), self.features.dot(rows, plane.coef, Deadline()), strict=True)
        return next((row for row, (p, q) in products if p * bottom != top * q), None)

    def placed(self, coef: Sequence[int], lows: Sequence[Fraction]) -> tuple[Fraction, Plane]:
        """Choose the best intercept, given each group's least product. Return the least score too.

        The score is that of `coef` itself, while the plane may be a multiple of it.
        """
        intercept = (lows[0] - lows[-1]) / 2  # midway between the classes, or 0 for one group
        return sum(lows) / Fraction(len(lows)), Plane.of(coef, intercept)

    def convex(self, rows: Rows, weights: Sequence[int]) -> Weights | None:
        """Scale the positive weights to sum to 1 in each group, if each has any."""
        triples = zip(rows, weights, self.groups[list(rows)].tolist(), strict=True)
        kept = sorted(triple for triple in triples if triple[1] > 0)
        totals = [sum(w for _, w, g in kept if g == group) for group in range(self.n_groups)]
        if not all(totals):
            return None
        shares = primitive(totals)
        factors = [math.prod(shares) // share for share in shares]
        return Weights.of({row: w * factors[g] for row, w, g in kept}, totals[0] * factors[0])

    def combine(self, rows: Rows, weights: Sequence[int]) -> Residual:
        """Sum these rows' signed features under whole weights."""
        if not len(rows):
            return Residual([0] * self.dimension, Fraction(1))
        signed = [w * s for w, s in zip(weights, self.signs[list(rows)].tolist(), strict=True)]
        return Residual(*self.features.combine(list(rows), signed))

    def residual(self, weights: Weights, ones: Mask | None = None) -> Residual:
        integers, factor = self.combine(weights.rows, weights.numerators)
        listed = Residual(integers, factor * Fraction(1, weights.denominator))
        if ones is None:
            return listed
        sums = signed_sum(self.features.dense(), self.signs * ones)
        return _over_one_denominator(objects(integers) * listed.factor + np.array(sums))


@dataclass(frozen=True, eq=False)
class FilteredSystem(ExactSystem):
    """A system with a floating-point filter: rows that are provably not the lowest are skipped.

    The technique is that of Fortune and Van Wyk (1993) for geometric predicates.
    """

    view: FloatView

    @classmethod
    def of(cls, features: ExactMatrix, signs: Signs, has_intercept: bool) -> FilteredSystem:
        """Take stored features."""
        return cls(features, signs, has_intercept, view_of(features, shift=has_intercept))

    def _contenders(self, direction: Sequence[int], groups: list[Indices]) -> Iterable[Indices]:
        return self.view.contenders(direction, self.signs, groups)


@dataclass(frozen=True, eq=False)
class IntervalSystem(System):
    """A system whose features lie in intervals. Each answer is the worst that they allow."""

    features: Boxes
    view: FloatView | None = None  # a filter, whose errors cover the intervals whole

    def least_score(self, plane: Plane, among: Mask | None = None) -> tuple[Fraction, int]:
        rows = np.arange(len(self.signs)) if among is None else np.flatnonzero(among)
        if self.view:
            groups = [rows[self.groups[rows] == group] for group in np.unique(self.groups[rows])]
            rows = np.concatenate(list(self.view.contenders(plane.coef, self.signs, groups)))
        signs = self.signs[rows]
        corners = self.features.take(rows).corners(
            (signs[:, None] > 0) != (objects(plane.coef) > 0)
        )
        score, at = ExactSystem(corners, signs, self.has_intercept).least_score(plane)
        return score, int(rows[at])

    def off_plane(self, plane: Plane, among: Mask) -> int | None:
        return int(among.argmax())  # no claim needs a zero score on enclosures, so none is proved

    def residual(self, weights: Weights, ones: Mask | None = None) -> Residual:
        if ones is not None:
            raise TypeError("weights on enclosures must all be listed")
        rows, ends = np.array(weights.rows, dtype=np.intp), []
        boxes, signs = self.features.take(rows), self.signs[rows]
        for side in (1, -1):
            corners = ExactSystem(boxes.corners(signs[:, None] == side), signs, self.has_intercept)
            integers, factor = corners.combine(range(len(rows)), weights.numerators)
            ends.append(objects(integers) * (side * factor))
        sizes, factor = _over_one_denominator(np.maximum(*ends))
        return Residual(sizes, factor / weights.denominator)


def least_ratio(ratios: Iterable[Ratio]) -> tuple[Ratio, int]:
    """Return the least of some ratios and its position, without reducing any."""
    least, below, lowest = 1, 0, 0  # 1/0 is above every ratio
    for at, (top, bottom) in enumerate(ratios):
        if top * below < least * bottom:
            least, below, lowest = top, bottom, at
    return (least, below), lowest


def _over_one_denominator(vector: NDArray[Any]) -> Residual:
    [integers], denominator = Matrix(vector[None, :]).over_one_denominator()
    return Residual(list(integers), Fraction(1, denominator))
