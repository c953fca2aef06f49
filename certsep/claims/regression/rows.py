"""The row builders: each family's system, in which a direction must leave no row negative.

binomial      s(x, 1), once for each outcome of a row
Poisson       -(x, 1) for a zero, and both signs for a positive count
multinomial   (e_y - e_k) ⊗ (x, 1) for each other class k, where e is zero for the first class
ordinal       (x, -e) for the threshold below a row's class, and -(x, -e) for the one above
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from certsep.claims.digest import problem_digest
from certsep.claims.regression.claim import MANY_CLASSES, MULTINOMIAL, ORDINAL, POISSON
from certsep.claims.regression.design import Design
from certsep.exact import linear
from certsep.exact.assemble import entries_of, from_entries, side_by_side, with_ones
from certsep.exact.matrix import ExactMatrix, Indices, Mask, Matrix
from certsep.exact.system import ExactSystem, Signs, Weights
from certsep.network.model import Network
from certsep.problem import Label, Pair
from certsep.runtime import limits


@dataclass(frozen=True, eq=False)
class Rows:
    """A system's rows, each with the number by which a certificate knows it.

    That is its row of X, which a row with both signs shares with its negative twin before it. With
    many classes it is the row of X times their count, plus the rival class's position.
    """

    family: str
    classes: tuple[Label, ...]
    numbers: Indices
    signs: Signs
    points: ExactMatrix
    has_intercept: bool  # beside the points
    digested: Pair

    @classmethod
    def of(cls, design: Design, classes: Sequence[Label], fit_intercept: bool) -> Rows:
        """Build the system of the kept rows. A class that is None is one that no row has."""
        family, classes = design.outcome.family, tuple(classes)
        kept, own = np.flatnonzero(design.outcome.kept), design.outcome.places(classes)
        points = design.problem.points.afresh()
        if family not in MANY_CLASSES:
            is_negative = (own != 1) | (family == POISSON)
            at, sides = np.nonzero(np.c_[is_negative, own > 0])
            pair = _pair(classes, kept[at], (2 * sides - 1).astype(np.int8), points, kept[at])
            return cls(family, classes, pair.rows, pair.signs, pair.points, fit_intercept, pair)
        n = len(classes)
        limits.require_cells(
            (len(kept), n), "the table of rows by classes", limits.MAX_ROWS_BY_CLASSES
        )
        pair = _pair(classes, kept * n + own, np.ones(len(kept), np.int8), points, kept)
        distances = np.abs(own[:, None] - np.arange(n))
        at, rivals = np.nonzero(distances == 1 if family == ORDINAL else distances)
        if family == MULTINOMIAL:
            features = with_ones(pair.points) if fit_intercept else pair.points
            signs, table = np.ones_like(at), _differences(features, at, own[at], rivals, n)
        else:
            signs, between = own[at] - rivals, np.minimum(own[at], rivals)
            minus = Matrix(np.full((1, len(at)), -1, dtype=np.int64))
            steps = from_entries(minus, np.arange(len(at)), between, (len(at), n - 1), "the design")
            table = side_by_side([pair.points.take(at), steps])
        numbers = kept[at] * n + rivals
        return cls(family, classes, numbers, signs.astype(np.int8), table, False, pair)

    def system(self) -> ExactSystem:
        """Return the system, with nothing that has been computed from it."""
        return ExactSystem(self.points.afresh(), self.signs, self.has_intercept)

    def digest(self) -> str:
        """Return the digest of the rows and their outcomes."""
        return problem_digest(self.digested, Network(()))

    @cached_property
    def origins(self) -> Indices:
        """The row of X behind each row."""
        return self.numbers // len(self.classes) if self.family in MANY_CLASSES else self.numbers

    @cached_property
    def is_twin(self) -> Mask:
        """Marks both rows of each pair that differ only in sign."""
        repeats = np.diff(self.numbers) == 0
        return np.asarray(np.r_[repeats, False] | np.r_[False, repeats])

    def rivals(self) -> Indices:
        """Return the class that each row, if it is positive, rules out."""
        if self.family in MANY_CLASSES:
            return self.numbers % len(self.classes)
        return (self.signs < 0).astype(np.intp)

    def excluded(self, positive: Indices) -> dict[int, tuple[int, ...]]:
        """Return, by row of X, the classes that these rows rule out: if ordinal, all beyond too."""
        found: dict[int, tuple[int, ...]] = {}
        parts = (each[positive].tolist() for each in (self.origins, self.rivals(), self.signs))
        for row, rival, sign in zip(*parts, strict=True):
            beyond = range(rival + 1) if sign > 0 else range(rival, len(self.classes))
            found[row] = (*found.get(row, ()), *(beyond if self.family == ORDINAL else [rival]))
        return found

    def by_number(self, weights: Mapping[int, Fraction]) -> Weights:
        """Give twins the difference of their two weights, each 1 unless listed."""
        merged: dict[int, Fraction] = {}
        for at, weight in sorted(weights.items()):
            number, sign = int(self.numbers[at]), int(self.signs[at])
            is_twin = self.is_twin[at]
            merged[number] = merged.get(number, 0) + sign * (weight - 1) if is_twin else weight
        common = math.lcm(*{weight.denominator for weight in merged.values()})
        return Weights(tuple(merged), tuple(int(each * common) for each in merged.values()), common)

    def by_position(self, weights: Weights, positions: Indices) -> Weights:
        """Undo `by_number`, given each listed number's last row. The other twin keeps its 1."""
        found = {}
        for at, weight in zip(positions.tolist(), weights.numerators, strict=True):
            if self.is_twin[at]:
                found[at if weight > 0 else at - 1] = weights.denominator + abs(weight)
            else:
                found[at] = weight
        return Weights(tuple(found), tuple(found.values()), weights.denominator)


def _pair(
    classes: Sequence[Label], numbers: Indices, signs: Signs, points: ExactMatrix, rows: Indices
) -> Pair:
    is_all = np.array_equal(rows, np.arange(points.n_rows))
    return Pair((classes[0], classes[1]), numbers, signs, points if is_all else points.take(rows))


def _differences(
    features: ExactMatrix, at: Indices, own: Indices, rivals: Indices, n_classes: int
) -> ExactMatrix:
    """Put each of these rows in its own class's block of columns, and its negative in a rival's."""
    width, n_entries = features.n_columns, len(entries_of(features)[0])
    limits.require_cells((2 * n_classes, n_entries), "the model", limits.MAX_TABLE_CELLS)
    rows, columns, cells = entries_of(features.take(at))
    cells = linear.negatable(cells)
    blocks = np.r_[own[rows], rivals[rows]] - 1
    rows, columns, stays = np.tile(rows, 2), np.tile(columns, 2) + blocks * width, blocks >= 0
    numbers = Matrix(np.concatenate([cells, -cells])[None, stays], features.numbers.denominator)
    shape = len(at), (n_classes - 1) * width
    return from_entries(numbers, rows[stays], columns[stays], shape, "the model")
