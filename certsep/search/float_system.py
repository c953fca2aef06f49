"""A system as the engines see it: shifted, scaled and without repeated rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.float_view import Floats, FloatView
from certsep.exact.matrix import Indices
from certsep.exact.simplex import Slack
from certsep.exact.sparse_matrix import require_room
from certsep.exact.system import FilteredSystem
from certsep.search import tuning


@dataclass(frozen=True, eq=False)
class Proposal:
    """A guess at the support with its weights, and at the normal in the view's coordinates.

    For a linear programme the rows and slacks are a guess at the basis, so a weight may be zero.
    """

    rows: Indices
    weights: Floats
    normal: Floats
    slacks: tuple[Slack, ...] | None = None


@dataclass(frozen=True, eq=False)
class FloatSystem:
    """A view with its signs and groups. Rows keep their numbers, so no way back is needed.

    ``distinct`` lists each group's rows without those that seem to repeat an earlier one, and
    ``twins`` is a negative and a positive row that seem to be the same point, or empty.
    """

    view: FloatView
    signs: NDArray[np.int8]
    groups: Indices
    distinct: tuple[Indices, ...]
    twins: tuple[int, ...]
    _last_gram: list[tuple[Indices, Floats, Floats]] = field(default_factory=list, init=False)
    _last_scores: list[tuple[Floats, Floats]] = field(default_factory=list, init=False)

    @classmethod
    def of(cls, system: FilteredSystem) -> FloatSystem:
        """Find repeated rows by one random projection. A false match only weakens a proposal."""
        view, signs, groups = system.view, system.signs, system.groups
        negative, positive = (np.flatnonzero(signs == sign) for sign in (-1, 1))
        twins: tuple[int, ...] = ()
        if (hashes := _repeated_hashes(view)) is not None:
            negative, positive = (_first_of_each(hashes, rows) for rows in (negative, positive))
            _, in_negative, in_positive = np.intersect1d(
                hashes[negative], hashes[positive], assume_unique=True, return_indices=True
            )
            twins = (*negative[in_negative[:1]].tolist(), *positive[in_positive[:1]].tolist())
        distinct = (negative, positive) if groups.any() else (np.r_[negative, positive],)
        return cls(view, signs, groups, distinct, twins)

    def points(self, rows: Indices) -> Floats:
        """Return these rows times their signs."""
        points = self.view.rows(rows)
        points *= self.signs[rows, None]
        return points

    def block(self, rows: Indices) -> Any:
        """Do the same, sparsely if the matrix is sparse."""
        if not self.view.is_sparse:
            return self.points(rows)
        return (self.view.block(rows) * self.signs[rows, None]).tocsr()

    def gram(self, rows: Indices, scales: Floats) -> Floats:
        """Return the products of these signed rows, with their columns scaled.

        The last answer is kept, since an engine that finishes asks for some of its scout's rows.
        """
        for known, known_scales, gram in self._last_gram:
            if np.isin(rows, known).all() and np.array_equal(scales, known_scales):
                order = known.argsort()
                at = order[known.searchsorted(rows, sorter=order)]
                return gram[np.ix_(at, at)]
        if self.view.is_sparse:
            require_room((len(rows), len(rows)))
        cells = self.view.block(rows, scales)
        gram = (cells @ cells.T).toarray() if self.view.is_sparse else cells @ cells.T
        gram *= np.outer(self.signs[rows], self.signs[rows])
        self._last_gram[:] = [(rows, scales, gram)]
        return np.asarray(gram)

    def scores_of(self, rows: Indices, normal: Floats) -> Floats:
        """Return these signed rows' products with a normal, in float64."""
        return self.view.times(normal, rows) * self.signs[rows]

    def scores(self, normal: Floats) -> Floats:
        """Return every signed row's product with a normal, as precisely as the cells are stored.

        The last answer is kept, since each engine starts from the normal at which another ended.
        """
        if not any(np.array_equal(normal, known) for known, _ in self._last_scores):
            self._last_scores[:] = [(normal.copy(), self.view.times(normal) * self.signs)]
        return self._last_scores[0][1].copy()

    def sharpened(self, scores: Floats, normal: Floats, levels: Sequence[float]) -> Floats:
        """Redo in float64 the scores that might be on either side of their group's level."""
        if self.view.is_float32:
            distances = np.abs(scores - np.array(levels)[self.groups])
            unsure = np.flatnonzero(distances <= self.view.error(normal))
            scores[unsure] = self.scores_of(unsure, normal)
        return scores

    def is_separated_by(self, proposal: Proposal) -> bool:
        """Whether a proposal's normal seems to separate its own rows."""
        scores, groups = self.scores_of(proposal.rows, proposal.normal), self.groups[proposal.rows]
        return bool(sum(scores[groups == group].min() for group in set(groups.tolist())) > 0)

    def first_guess(self) -> Proposal:
        """Propose the line between the classes' means, and each group's worst row along it."""
        normal = self.view.weighted_sum(self.signs / np.bincount(self.groups)[self.groups])
        scores = self.scores(normal)
        rows = np.array([members[scores[members].argmin()] for members in self.distinct])
        return Proposal(rows, np.ones(len(rows)), normal)


def _repeated_hashes(view: FloatView) -> Floats | None:
    """Return the rows' hashes, unless all differ. Mostly a few columns show that they do."""
    for among in (slice(tuning.HASHED_COLUMNS), slice(None)):
        if np.diff(np.sort(hashes := view.row_hashes(among))).all():
            return None
    return hashes


def _first_of_each(hashes: Floats, rows: Indices) -> Indices:
    return np.sort(rows[np.unique(hashes[rows], return_index=True)[1]])
