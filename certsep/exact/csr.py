"""Exact matrices that are mostly zeros, kept as their non-zeros."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact import linear
from certsep.exact.linear import Integers
from certsep.exact.matrix import Indices, Matrix, Rows, float_rows
from certsep.limits import require_cells
from certsep.watch import Watch


class SparseMatrix(Matrix):
    """The matrix ``cells / denominator``, for a CSR array of float64 or int64.

    Its indices are sorted and it stores no zero. Proving and checking never ask for ``values``,
    which makes it dense for everything else.
    """

    cells: Any

    def __init__(self, cells: Any, denominator: int = 1) -> None:
        vars(self).update(cells=cells, denominator=denominator)

    @cached_property
    def values(self) -> NDArray[Any]:
        require_cells(self.cells.shape, "the sparse table, made dense for this,")
        return np.asarray(self.cells.toarray())

    @cached_property
    def non_zeros(self) -> Matrix:
        """The stored values, as one row."""
        return Matrix(self.cells.data[None, :], self.denominator)

    @property
    def n_rows(self) -> int:
        return int(self.cells.shape[0])

    @property
    def n_columns(self) -> int:
        return int(self.cells.shape[1])

    @property
    def is_float(self) -> bool:
        return self.non_zeros.is_float

    @property
    def is_native(self) -> bool:
        return self.denominator == 1

    @cached_property
    def _top_exponent(self) -> int:
        return self.non_zeros._top_exponent if self.cells.nnz else 0

    def __reduce__(self) -> tuple[type[Matrix], tuple[Any, int]]:
        return SparseMatrix, (self.cells, self.denominator)

    def take(self, rows: Indices) -> SparseMatrix:
        return SparseMatrix(self.cells[rows], self.denominator)

    def integer_rows(self, rows: Rows | slice) -> tuple[Integers, list[int]]:
        block = SparseMatrix(
            self.cells[rows if isinstance(rows, slice) else np.asarray(rows)]
        ).values
        return float_rows(block, self._top_exponent) if self.is_float else (block, [1] * len(block))

    def dot(self, rows: Rows, vector: Sequence[int], watch: Watch) -> Iterator[Fraction]:
        watch.tick()
        products, denominator = self._products(self.cells[np.asarray(rows)], vector)
        return (Fraction(each, denominator) for each in products)

    def combine(self, rows: Rows, weights: Sequence[int]) -> tuple[list[int], Fraction]:
        sums, denominator = self._products(self.cells[np.asarray(rows)].T.tocsr(), weights)
        return sums, self.unit / denominator

    def _products(self, cells: Any, vector: Sequence[int]) -> tuple[list[int], int]:
        """Multiply a CSR array by a vector, in multiples of `unit` over one denominator."""
        integers, denominators = cells.data[None, :], [1]
        if self.is_float and cells.nnz:
            integers, denominators = float_rows(integers, self._top_exponent)
        entries, sums = linear.objects(list(map(int, vector))), []
        for start, stop in zip(cells.indptr[:-1], cells.indptr[1:], strict=True):
            sums.append(integers[0, start:stop].astype(object) @ entries[cells.indices[start:stop]])
        return sums, denominators[0]
