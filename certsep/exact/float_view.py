"""A well-scaled float64 view of an exact matrix, with a proved error bound.

The bound on a product is that of Higham, Accuracy and Stability of Numerical Algorithms, §3.1.
"""

from __future__ import annotations

import dataclasses
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.matrix import Indices
from certsep.exact.sparse_matrix import require_room

Floats = NDArray[np.float64]

_BLOCK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class FloatView:
    """A matrix, moved towards the origin and scaled to [-1, 1] column by column.

    With ``j = columns[k]`` and ``cell`` the matrix's own ``values``, the view's entry (i, k) is
    within 2**-51 of ``(cell[i, j] - origin[j]) / 2**(exponents[k] + row_exponents[i])``. Columns
    that would be all zero are left out. A row's exponent is 0 but for a few outliers, such as rows
    with a fill value of 1e30, which are pulled in so that they do not flatten all the others.

    The view is ``_cells`` or, where those are the matrix's own floats, ``_cells[:, columns]``
    times powers of two. It is then never made whole: a normal is scaled instead.
    """

    _cells: Any  # float32 or float64, dense or CSR
    _is_scaled: bool
    columns: Indices
    exponents: NDArray[np.int64]
    row_exponents: NDArray[np.int64]
    n_columns: int
    denominator: int  # of the matrix
    column_errors: Floats | None = None  # further ones, if the cells were only estimates

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_exponents), len(self.columns)

    @property
    def is_float32(self) -> bool:
        """Whether a pass over all rows runs in float32."""
        return bool(self._cells.dtype == np.float32)

    @property
    def is_sparse(self) -> bool:
        """Whether the cells are in a SciPy array."""
        return not isinstance(self._cells, np.ndarray)

    @cached_property
    def _factors(self) -> Floats:
        return np.ldexp(1.0, -self.exponents.astype(np.int32))

    def block(self, rows: Indices | slice, scales: Floats | None = None) -> Any:
        """Return these rows of the view in float64, times any scales, sparse if the matrix is."""
        cells = self._cells[rows]
        if self._is_scaled:
            return cells if scales is None else cells * scales
        is_whole = len(self.columns) == self.n_columns
        factors = self._factors if scales is None else self._factors * scales
        return (cells if is_whole else cells.take(self.columns, axis=1)) * factors

    def rows(self, rows: Indices | slice) -> Floats:
        """Return these rows of the view, as a dense array."""
        if isinstance(block := self.block(rows), np.ndarray):
            return block
        require_room(block.shape)
        return np.asarray(block.toarray())

    def take(self, rows: Indices) -> FloatView:
        """Return the view of these rows alone, with the same columns and scales."""
        cells, row_exponents = self._cells[rows], self.row_exponents[rows]
        return dataclasses.replace(self, _cells=cells, row_exponents=row_exponents)

    def used_columns(self, rows: Indices) -> Indices:
        """Return `columns`, without those of a sparse matrix in which these rows have nothing."""
        return (
            self.columns[np.unique(self._cells[rows].indices)] if self.is_sparse else self.columns
        )

    def _on_cells(self, normal: Floats) -> Floats:
        if self._is_scaled:
            return normal
        spread = np.zeros(self.n_columns)
        spread[self.columns] = normal * self._factors
        return spread

    def _batches(self, rows: Indices) -> Iterator[Indices]:
        step = _BLOCK_CELLS * self.shape[0] // (self._cells.size + 1) + 1  # by the stored cells
        return (rows[start : start + step] for start in range(0, len(rows) or 1, step))

    @np.errstate(under="ignore")
    def times(self, normal: Floats, rows: Indices | None = None) -> Floats:
        """Return every row's product with a normal in one BLAS call, or some rows' in float64."""
        if rows is not None:
            spread = self._on_cells(normal)
            return np.concatenate([self._cells[some] @ spread for some in self._batches(rows)])
        size = math.ldexp(1, math.frexp(np.abs(normal).max(initial=0))[1] - 1)
        spread = self._on_cells(normal / size).astype(self._cells.dtype)
        return np.asarray(np.multiply(self._cells @ spread, size, dtype=np.float64))

    def error(self, normal: Floats, *, in_float64: bool = False) -> float:
        """Bound the error of any one product from `times`."""
        # With the unit roundoff u, cells err by 4u, the normal by 2u, and a sum of d products in
        # any order by about du, each relative to sum|normal| as no cell exceeds 1. The greatest
        # entry is scaled to at least 1/2, so it dwarfs underflow. The factor 4 to spare covers
        # higher-order terms and the rounding of this line and of the caller's comparison.
        roundoff = 2.0**-24 if self.is_float32 and not in_float64 else 2.0**-53
        error = 4 * (len(normal) + 8) * roundoff * float(np.abs(normal).sum())
        with np.errstate(under="ignore"):
            further = self.column_errors
            return error if further is None else error + 2 * float(np.abs(normal) @ further)

    def weighted_sum(self, weights: Floats, rows: Indices | None = None) -> Floats:
        """Return the sum of all rows times these weights, roughly, or of some rows in float64."""
        if rows is None:
            sums = (weights.astype(self._cells.dtype) @ self._cells).astype(np.float64)
        else:
            batches = self._batches(np.arange(len(rows)))
            sums = sum(weights[some] @ self._cells[rows[some]] for some in batches)
        return np.asarray(sums if self._is_scaled else sums[self.columns] * self._factors)

    def row_hashes(self, among: slice = slice(None)) -> Floats:
        """Return a random projection of each row, the same for equal rows.

        For dense cells it may be of some columns only.
        """
        projection = self._on_cells(_projection(len(self.columns)))
        if self.is_sparse:
            return np.asarray(self._cells @ projection)
        # BLAS would round each row according to its position.
        return np.asarray(np.einsum("ij,j->i", self._cells[:, among], projection[among]))

    def radius(self, norm: float, *, centred: bool) -> Fraction:
        """Estimate the greatest distance from the mean or from the origin."""
        widest, farthest = int(self.exponents.max()), int(self.row_exponents.max())
        across, down = np.exp2(self.exponents - widest), np.exp2(self.row_exponents - farthest)
        centre, rows = self.weighted_sum(down) / len(down) * centred, np.arange(len(down))
        if self.is_sparse:
            rough = self._sparse_distances(across, down, centre, min(norm, 16))
            rows = np.argsort(-rough)[:8]
        elif norm == 2 and not farthest and len(rows) > 32 and self._cells.size > _BLOCK_CELLS:
            rows = np.argpartition(-self._rough_squares(across, centre), 8)[:8]
        parts = (self.rows(some) * down[some, None] - centre for some in self._batches(rows))
        radius = max(np.linalg.norm(part * across, norm, axis=1).max() for part in parts)
        return Fraction(radius) * Fraction(2) ** (widest + farthest) / self.denominator

    @np.errstate(under="ignore")
    def _sparse_distances(self, across: Floats, down: Floats, centre: Floats, p: float) -> Floats:
        """Return the pth powers of the rows' distances in norm p, less that of an empty row."""
        cells = self._cells.tocoo()
        sizes = np.abs(cells.data * down[cells.row] - centre[cells.col]) * across[cells.col]
        changes = sizes**p - (np.abs(centre * across) ** p)[cells.col]
        return np.asarray(np.bincount(cells.row, changes, len(down)), dtype=np.float64)

    def _rough_squares(self, across: Floats, centre: Floats) -> Floats:
        """Return the rows' squared distances from a centre, less that of a row of zeros."""
        cells, step = self._cells, _BLOCK_CELLS // (4 * self._cells.shape[1]) + 1
        weights = (self._on_cells(across) ** 2).astype(cells.dtype)
        pull = self._on_cells(2 * centre * across**2).astype(cells.dtype)
        bands = (cells[at : at + step] for at in range(0, len(cells), step))
        return np.concatenate([np.square(band) @ weights - band @ pull for band in bands])

    def with_errors(self, errors: Floats) -> FloatView:
        """Allow for cells that were each within their column's error of the truth."""
        scaled = np.ldexp(errors[self.columns], -self.exponents.astype(np.int32))
        return dataclasses.replace(self, column_errors=scaled)

    def normal(self, direction: Sequence[int]) -> Floats:
        """Round a direction on the matrix's own columns to a normal in the view.

        Its products share an unknown positive factor and offset, so they serve only to compare
        rows, and only those that are no outliers.
        """
        values, exponents = [direction[j] for j in self.columns.tolist()], self.exponents
        lengths = np.array([value.bit_length() for value in values], dtype=np.int64)
        top = (lengths + exponents)[lengths > 0].max() if lengths.any() else 0
        surplus = np.maximum(lengths - 64, 0)
        leading = np.array(list(map(operator.rshift, values, surplus.tolist())), dtype=np.float64)
        with np.errstate(under="ignore"):
            return np.ldexp(leading, np.clip(exponents + surplus - top, -2000, 0).astype(np.int32))

    def contenders(
        self, direction: Sequence[int], signs: NDArray[np.int8], groups: Sequence[Indices]
    ) -> Iterator[Indices]:
        """Yield the rows of each group that floats cannot prove to be above its lowest."""
        normal = self.normal(direction)

        def lowest(rows: Indices, scores: Floats, error: float) -> Indices:
            is_outlier = self.row_exponents[rows] > 0
            ceiling = scores.min(where=~is_outlier, initial=np.inf) + 2 * error
            return np.asarray(rows[is_outlier | (scores <= ceiling)])

        scores, error = self.times(normal) * signs, self.error(normal)
        for members in groups:
            rows = lowest(members, scores[members], error)
            if self.is_float32:
                finer = self.times(normal, rows) * signs[rows]
                rows = lowest(rows, finer, self.error(normal, in_float64=True))
            yield rows

    def direction(self, normal: Floats) -> list[int]:
        """Turn a normal in the view into an integer direction on the matrix's own columns."""
        return self.unscaled(to_integers(normal, 62))

    def unscaled(self, normal: Floats) -> list[int]:
        """Do the same exactly, for a normal of whole numbers. Scores gain the greatest scale."""
        shifts = (self.exponents.max() if len(normal) else 0) - self.exponents
        kind = np.int64 if (np.frexp(normal)[1] + shifts).max(initial=0) <= 62 else object
        direction = np.zeros(self.n_columns, dtype=kind)
        direction[self.columns] = normal.astype(np.int64).astype(kind) << shifts.astype(kind)
        return list(direction.tolist())


def to_integers(normal: Floats, bits: int) -> Floats:
    """Scale by a power of two so that the greatest entry has this many bits, and round."""
    return np.rint(np.ldexp(normal, bits - math.frexp(np.abs(normal).max(initial=0))[1]))


@lru_cache(maxsize=1)  # seeding costs more than hashing a small table
def _projection(size: int) -> Floats:
    return np.random.default_rng(0).uniform(1, 2, size)
