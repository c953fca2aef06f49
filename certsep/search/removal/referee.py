"""The exact tests of planes and of overlaps, and the plane with the fewest errors so far."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.exact.circuits import minimal_overlap, with_flipped
from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices, Mask
from certsep.exact.numbers import primitive
from certsep.exact.system import FilteredSystem, Plane, Signs, System
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.options import Options
from certsep.search.plan import follow
from certsep.search.run import Run


@dataclass(frozen=True, eq=False)
class Features:
    """The rows of two classes. Where they are irrational, `system` is only their midpoints."""

    system: FilteredSystem
    judge: System  # the same system, or the enclosures
    subsystem: Callable[[Indices], FilteredSystem]
    is_overlap: Callable[[Indices], bool]  # by the verifier's own test


@dataclass(frozen=True, eq=False)
class Errors:
    """A plane, and the rows that it gets wrong, worst first. No row lies on it."""

    plane: Plane
    rows: Indices
    scores: Sequence[Fraction]  # their sizes, unless the plane is a constant

    @classmethod
    def of_majority(cls, signs: Signs, width: int) -> Errors:
        """Give every row the commoner sign."""
        sign = 1 if signs.sum(dtype=int) > 0 else -1
        return cls(Plane((0,) * width, sign), np.flatnonzero(signs != sign), ())


class Referee:
    """Nothing that is offered to it need be true. `best` holds what has passed."""

    def __init__(self, features: Features, deadline: Deadline) -> None:
        self.features, self._deadline = features, deadline
        self.best = Errors.of_majority(features.system.signs, features.system.dimension)

    @property
    def upper(self) -> int:
        """The number of errors of the best plane."""
        return len(self.best.rows)

    @property
    def is_wrong(self) -> Mask:
        """The rows that it gets wrong."""
        return np.isin(np.arange(len(self.features.system.signs)), self.best.rows)

    def offer_normal(self, normal: Floats) -> None:
        """Take the best intercept for a normal in the view, and test it if it seems to gain."""
        view, signs = self.features.system.view, self.features.system.signs
        heights = np.ldexp(view.times(normal, np.arange(len(signs))), view.row_exponents)
        order = np.argsort(heights, kind="stable")
        errors = (signs < 0).sum() + np.cumsum(signs[order[:-1]], dtype=int)  # by the cut's place
        is_gap = np.diff(heights[order]) > tuning.REMOVAL_TIED * np.abs(normal).sum()
        cut = np.where(is_gap, errors, len(signs)).argmin()
        if is_gap[cut] and errors[cut] < self.upper:
            self._offer(view.direction(normal), (heights > heights[order[cut]]) != (signs > 0))

    def decide(self, is_removed: Mask, margin: str = "skip") -> Indices | None:
        """Return a minimal overlap among the other rows, or else test a plane that parts them."""
        rows = np.flatnonzero(~is_removed)
        if len(np.unique(self.features.system.signs[rows])) < 2:
            return None  # and the first plane of all was no worse
        system = self.features.subsystem(rows) if is_removed.any() else self.features.system
        follow(run := Run(system, Options(margin=margin), self._deadline, needs_weights=False))
        if run.best.plane:
            self._offer(run.best.plane.coef, is_removed)
            return None
        if run.best.near_inverse or run.best.weights is None:  # square equations leave no choice
            return rows[list(run.best.support)]
        return rows[minimal_overlap(system, run.best.weights)]

    def widen(self) -> None:
        """Turn the best plane to the greatest margin on the rows that it gets right."""
        is_narrow = self.features.system.dimension <= tuning.REMOVAL_EXACT_COLUMNS
        before = None
        while before != self.upper:
            before = self.upper
            self.decide(self.is_wrong, "exact" if is_narrow else "bounds")

    def _offer(self, direction: Sequence[int], is_removed: Mask) -> None:
        """Keep a direction that parts all the other rows, unless it makes more errors."""
        system, coef = self.features.system, primitive(direction)
        (negative, _), (high, _) = system.lowest(coef, self._deadline, ~is_removed)
        if (low := -negative) >= high:
            return
        rows = np.flatnonzero(is_removed)
        heights = [Fraction(*each) for each in system.features.dot(rows, coef, self._deadline)]
        levels = sorted({low, high, *(each for each in heights if low < each < high)})
        low, high = max(itertools.pairwise(levels), key=lambda ends: ends[1] - ends[0])
        level = (low + high) / 2
        pairs = zip(system.signs[rows].tolist(), heights, rows.tolist(), strict=True)
        scored = [(sign * (height - level), row) for sign, height, row in pairs]
        wrong = sorted(each for each in scored if each[0] < 0)
        intercept = -level * system.features.unit
        factor = -system.features.unit * intercept.denominator
        found = Errors(
            Plane.of(coef, intercept),
            np.array([row for _, row in wrong], dtype=np.intp),
            [score * factor for score, _ in wrong],
        )
        if len(wrong) <= self.upper and self._holds_throughout(found):
            self.best = found

    def _holds_throughout(self, errors: Errors) -> bool:
        """Whether what holds at the midpoints holds on any enclosures."""
        if (judge := self.features.judge) is self.features.system:
            return True
        return with_flipped(judge, errors.rows).least_score(errors.plane)[0] > 0
