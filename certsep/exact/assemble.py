"""Matrices made out of entries and out of other matrices, in bulk and without rounding."""

import dataclasses
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact import linear
from certsep.exact.matrix import ExactMatrix, Indices, Matrix
from certsep.exact.sparse_matrix import SparseMatrix, is_better_sparse
from certsep.runtime.limits import MAX_CELLS, require_cells


def densify(
    shape: tuple[int, int], rows: Indices, columns: Indices, values: NDArray[Any], name: str
) -> NDArray[Any]:
    """Spread entries, no two in one place, over zeros."""
    require_cells(shape, name)
    cells = np.zeros(shape, dtype=values.dtype)
    cells[rows, columns] = values
    return cells


def from_entries(
    numbers: Matrix, rows: Indices, columns: Indices, shape: tuple[int, int], name: str
) -> ExactMatrix:
    """Store a row of numbers at these places, no two the same, in whichever way suits them."""
    if not is_better_sparse(shape, len(rows)):
        cells = densify(shape, rows, columns, numbers.values[0], name)
        return Matrix(cells, numbers.denominator)
    return SparseMatrix.of_entries(numbers, rows, columns, shape)


def entries_of(matrix: ExactMatrix) -> tuple[Indices, Indices, NDArray[Any]]:
    """Return the row and column of each non-zero, and its cell before the denominator."""
    if isinstance(matrix, SparseMatrix):
        return matrix.rows, matrix.columns.astype(np.intp), matrix.cells
    rows, columns = np.nonzero(matrix.numbers.values)
    return rows, columns, matrix.numbers.values[rows, columns]


def without_empty_columns(matrix: SparseMatrix) -> tuple[ExactMatrix, Indices]:
    """Return the columns that have entries, or else the first, and their numbers."""
    is_used = np.bincount(matrix.columns, minlength=1) > 0
    is_used[0] |= not is_used.any()
    kept, places = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[matrix.columns]
    narrow = dataclasses.replace(matrix, columns=places, n_columns=len(kept))
    stays = is_better_sparse((matrix.n_rows, len(kept)), len(places))
    return narrow if stays else narrow.dense(MAX_CELLS), kept


def one_above_another(matrices: Sequence[ExactMatrix]) -> ExactMatrix:
    """Join matrices that have the same columns."""
    if any(isinstance(matrix, SparseMatrix) for matrix in matrices):
        return _joined_sparsely(matrices, 0)
    return Matrix.stack([matrix.dense() for matrix in matrices])


def _joined_sparsely(matrices: Sequence[ExactMatrix], axis: int) -> ExactMatrix:
    numbers, places, shape = [], [], [matrices[0].n_rows, matrices[0].n_columns]
    shape[axis] = 0
    for matrix in matrices:
        rows, columns, cells = entries_of(matrix)
        at = np.array([rows, columns])
        at[axis] += shape[axis]
        shape[axis] += matrix.n_columns if axis else matrix.n_rows
        places.append(at)
        if len(cells):
            numbers.append(Matrix(cells[None, :], matrix.numbers.denominator))
    joined = side_by_side(numbers).dense() if numbers else Matrix(np.zeros((1, 0)))
    rows, columns = np.hstack(places)
    return from_entries(joined, rows, columns, (shape[0], shape[1]), "the table")


def side_by_side(matrices: Sequence[ExactMatrix]) -> ExactMatrix:
    """Join matrices that have the same rows."""
    if len(matrices) == 1:
        return matrices[0]
    if any(isinstance(matrix, SparseMatrix) for matrix in matrices):
        return _joined_sparsely(matrices, 1)
    parts = [matrix.dense() for matrix in matrices]
    common = math.lcm(*{part.denominator for part in parts})
    if 1 < common < 2**256 and not any(part.is_float for part in parts):
        scaled = [_times(part.values, common // part.denominator) for part in parts]
        return Matrix(np.concatenate(scaled, axis=1), common)
    return Matrix.stack(parts, axis=1)


def with_ones(matrix: ExactMatrix) -> ExactMatrix:
    """Append a column of ones."""
    ones = np.ones((matrix.n_rows, 1), dtype=matrix.numbers.values.dtype)
    return side_by_side([matrix, Matrix(ones)])


def divided(matrix: ExactMatrix, divisor: Fraction) -> ExactMatrix:
    """Divide by a positive number. Integers divided by an integer are not even copied."""
    if divisor == 1:
        return matrix
    values, denominator = matrix.numbers.values, matrix.numbers.denominator
    if matrix.numbers.is_float:
        values, denominator = _as_integers(matrix.numbers)
    if divisor.denominator > 1:
        values = _times(values, divisor.denominator)
    return matrix.with_numbers(Matrix(values, denominator * divisor.numerator))


def _as_integers(floats: Matrix) -> tuple[NDArray[Any], int]:
    values = floats.values
    if float(np.abs(values).max()) < 2.0**63 and (values == np.trunc(values)).all():
        return values.astype(np.int64), 1
    integers, denominator = floats.over_one_denominator()
    return integers.astype(np.int64) if linear.bit_length(integers) < 64 else integers, denominator


def _times(values: NDArray[Any], factor: int) -> NDArray[Any]:
    fits = values.dtype != object and linear.bit_length(values) + factor.bit_length() < 64
    widened = values.astype(np.int64 if fits else object, copy=False)
    return widened if factor == 1 else widened * factor
