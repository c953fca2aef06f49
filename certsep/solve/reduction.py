"""The problem as the float engines see it: shifted, scaled and without repeated rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from certsep.exact.image import Floats, Image
from certsep.exact.matrix import Indices
from certsep.solve.model import Proposal


@dataclass(frozen=True, eq=False)
class Reduction:
    """An image with its signs and groups. Rows keep their numbers, so no way back is needed.

    ``distinct`` lists each group's rows without those that seem to repeat an earlier one, and
    ``twins`` is a negative and a positive row that seem to be the same point, or empty.
    """

    image: Image
    signs: NDArray[np.int8]
    groups: Indices
    distinct: tuple[Indices, ...]
    twins: tuple[int, ...]

    @classmethod
    def of(cls, image: Image, signs: NDArray[np.int8], groups: Indices) -> Reduction:
        """Find repeated rows by one random projection. A false match only weakens a proposal."""
        projection = np.random.default_rng(0).uniform(1, 2, len(image.columns))
        marks = np.einsum("ij,j->i", image.values, projection)  # BLAS may round equal rows apart
        negative, positive = (_first_of_each(marks, signs == sign) for sign in (-1, 1))
        _, in_negative, in_positive = np.intersect1d(
            marks[negative], marks[positive], assume_unique=True, return_indices=True
        )
        twins = (*negative[in_negative[:1]].tolist(), *positive[in_positive[:1]].tolist())
        distinct = (negative, positive) if groups.any() else (np.r_[negative, positive],)
        return cls(image, signs, groups, distinct, twins)

    def points(self, rows: Indices) -> Floats:
        """Return these rows times their signs."""
        return self.image.values[rows] * self.signs[rows, None]

    def scores(self, normal: Floats) -> Floats:
        """Return every signed row's product with a normal."""
        return self.image.values @ normal * self.signs

    def first_guess(self) -> Proposal:
        """Propose the line between the classes' means, and each group's worst row along it."""
        normal = (self.signs / np.bincount(self.groups)[self.groups]) @ self.image.values
        scores = self.scores(normal)
        rows = np.array([members[scores[members].argmin()] for members in self.distinct])
        return Proposal(rows, np.ones(len(rows)), normal)


def _first_of_each(marks: Floats, among: NDArray[np.bool_]) -> Indices:
    rows = np.flatnonzero(among)
    return np.sort(rows[np.unique(marks[rows], return_index=True)[1]])
