"""Labelled points with what the theorems measure: the class distance δ, radius R and gap γ."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from certsep.errors import InputError
from certsep.exact.arguments import rational, shown
from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices, Mask, Matrix
from certsep.exact.roots import rational_root
from certsep.exact.twins import distinct_rows
from certsep.problem import Label, Problem, positive_codes
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import NameRows, argument, quoted
from certsep.theory.lattice import Closest, Lattice, closest_pair


def _by_number(rows: Sequence[int]) -> str:
    """Name one or two rows by their positions."""
    return f"rows {rows[0]} and {rows[1]}" if len(rows) > 1 else f"row {rows[0]}"


@dataclass(frozen=True)
class Geometry:
    """The two lengths on which the bounds on ReLU layers depend.

    Attributes
    ----------
    delta_squared, radius_squared : Fraction
        Exactly the least squared distance between classes, and the greatest squared norm.
    closest_rows : (int, int)
        Two rows at that distance.
    n_points, dimension : int
    """

    delta_squared: Fraction
    radius_squared: Fraction
    closest_rows: tuple[int, int]
    n_points: int
    dimension: int

    @property
    def delta(self) -> Fraction:
        """δ, if it is rational, and otherwise rounded down to six digits."""
        return rational_root(self.delta_squared, "down")

    @property
    def radius(self) -> Fraction:
        """R, if it is rational, and otherwise rounded up to six digits."""
        return rational_root(self.radius_squared, "up")

    def __repr__(self) -> str:
        lengths = f"delta {shown(self.delta, 'down')}, radius {shown(self.radius, 'up')}"
        return f"<Geometry of {self.n_points:,} x {self.dimension:,} points: {lengths}>"


def geometry(X: Any, y: Any) -> Geometry:
    """Measure δ, the least distance between classes, and R, the greatest norm.

    Both are exact, and the memory used is linear in the number of rows. There may be any number
    of classes. A point with two labels is an error.

    Examples
    --------
    >>> found = geometry([[3, 4], [0, 4], [0, 0]], ["a", "b", "a"])
    >>> found.delta_squared, found.radius, found.closest_rows
    (Fraction(9, 1), Fraction(5, 1), (0, 1))
    """
    return Sample.of(Problem.of(X, y)).geometry


@dataclass(frozen=True, eq=False)
class Sample:
    """Labelled points. What is measured about them is measured once."""

    points: Lattice
    classes: tuple[Label, ...]
    codes: Indices
    name_rows: NameRows = _by_number
    deadline: Deadline = field(default_factory=Deadline)

    @classmethod
    def of(
        cls,
        problem: Problem,
        name_rows: NameRows = _by_number,
        deadline: Deadline | None = None,
        *,
        may_be_one_class: bool = False,
    ) -> Sample:
        """Take a problem's points exactly."""
        if len(problem.classes) < 2 and not may_be_one_class:
            raise InputError(f"there is only one class, {problem.listing()}; two are needed")
        points = Lattice.of(problem.points)
        return cls(points, problem.classes, problem.codes, name_rows, deadline or Deadline())

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def problem(self) -> Problem:
        """The same points and labels, to certify."""
        integers, (top, bottom) = self.points.integers, self.points.unit.as_integer_ratio()
        points = Matrix(integers if top == 1 else integers.astype(object) * top, bottom)
        return Problem(points, self.classes, self.codes)

    @property
    def signs(self) -> Floats:
        """±1 for each row, with one column for each class that gets a readout."""
        return np.where(self.codes[:, None] == np.array(self.positives), 1.0, -1.0)

    @property
    def positives(self) -> range:
        """The codes that get a readout."""
        return positive_codes(self.classes)

    @cached_property
    def order(self) -> Indices:
        """The rows by falling norm, with ties in the order given."""
        return np.argsort(-self.points.squared_norms, kind="stable")

    def opponents(self, position: int) -> Indices:
        """Return the rows of other classes that come after this position in the order."""
        later = self.order[position + 1 :]
        return np.asarray(later[self.codes[later] != self.codes[self.order[position]]])

    @property
    def is_unopposed(self) -> Mask:
        """Marks the positions in the order that have no opponents."""
        codes = self.codes[self.order]
        return np.asarray(np.arange(len(codes)) > np.flatnonzero(codes != codes[-1]).max())

    @cached_property
    def closest(self) -> Closest:
        return closest_pair(self.points, self.codes, self.deadline)

    @property
    def float_delta(self) -> float:
        """δ, in the scale of the centred points' floats."""
        return math.sqrt(self.closest.squared / (1 << 2 * self.points.centred.bits))

    def require_no_twins(self) -> None:
        """Refuse a point that has two labels."""
        if rows := distinct_rows(self.points.integers, self.codes)[1]:
            labels = " and ".join(quoted(self.classes[self.codes[row]]) for row in rows)
            raise InputError(
                f"the same point has the labels {labels} in {self.name_rows(rows)}, "
                "so no network can separate them"
            )

    @cached_property
    def geometry(self) -> Geometry:
        squared, rows = self.closest
        if not squared:
            self.require_no_twins()
        area, greatest = self.points.unit**2, self.points.squared_norms.max()
        return Geometry(squared * area, greatest * area, rows, len(self), self.points.dimension)


@dataclass(frozen=True)
class Scales:
    """The δ², R and γ that a construction works with."""

    delta_squared: Fraction
    radius: Fraction
    gamma: Fraction

    @classmethod
    def of(cls, found: Geometry, gamma: Any = None, radius: Any = None) -> Scales:
        """Validate a user's γ and R against the data, or choose them."""
        size = found.radius if radius is None else rational("radius", radius)
        if size < 0 or size**2 < found.radius_squared:
            raise InputError(
                f"{argument('radius')} must be at least the greatest norm, "
                f"{shown(found.radius, 'up')}, not {shown(size, 'down')}"
            )
        sharp = found.delta_squared / (4 * size)
        named = {"paper": sharp / (2 * found.dimension), "sharp": sharp}
        gamma = "paper" if gamma is None else gamma
        is_named = isinstance(gamma, str) and gamma in named
        name = f"{argument('gamma')} (a number, paper or sharp)"
        gap = named[gamma] if is_named else rational(name, gamma)
        if not 0 < gap <= sharp:
            raise InputError(
                f"{argument('gamma')} must be in (0, {shown(sharp, 'down')}], up to δ²/4R, "
                f"not {shown(gap, 'up')}; the name 'sharp' gives that end exactly"
            )
        return cls(found.delta_squared, size, gap)

    @property
    def sharp_gamma(self) -> Fraction:
        return self.delta_squared / (4 * self.radius)
