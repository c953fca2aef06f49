"""The span of some rows, in reduced echelon form, and what is left of other rows beside it."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpz_mat

from certsep.exact import linear
from certsep.exact.assemble import entries_of, from_entries
from certsep.exact.echelon import (
    Echelon,
    Vector,
    by_column,
    combination,
    independent,
    lowest_terms,
    sparsest_first,
    vectors_of,
)
from certsep.exact.linear import Integers
from certsep.exact.matrix import ExactMatrix, Indices, Mask, Matrix
from certsep.exact.numbers import primitive
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.runtime.deadline import Deadline

PRIME = 2**61 - 1
_RIGHT = -1  # the column of a right-hand side


class Span(abc.ABC):
    """A subspace, with one *null vector* for each of its `free` columns.

    Those vectors are a basis of the directions that are zero on the span. The *remainder* of a row
    is its products with them, so it is zero exactly for rows in the span, and such a direction
    sees a row only through it.
    """

    n_columns: int
    free: Indices

    @staticmethod
    def empty(matrix: ExactMatrix) -> Span:
        """Span nothing, in the way that suits this matrix's rows."""
        if isinstance(matrix, SparseMatrix):
            counts = np.bincount(matrix.columns, minlength=matrix.n_columns)
            return SparseSpan(Echelon(counts.tolist().__getitem__), matrix.n_columns)
        return DenseSpan(np.zeros((0, matrix.n_columns), dtype=object))

    @abc.abstractmethod
    def including(self, matrix: ExactMatrix, deadline: Deadline) -> tuple[Span, list[int]]:
        """Return the span of every row of a matrix too, however tall, and a few rows that do."""

    @abc.abstractmethod
    def within(self, columns: Indices) -> Span:
        """Return the span of the same rows in only these columns."""

    @abc.abstractmethod
    def remainders(self, matrix: ExactMatrix, deadline: Deadline) -> tuple[ExactMatrix, list[int]]:
        """Return the rows' remainders, each times a factor of its own and one that all share."""

    @property
    @abc.abstractmethod
    def basis(self) -> list[Vector]:
        """The rows of the echelon form."""

    @property
    @abc.abstractmethod
    def null_vectors(self) -> list[Vector]:
        """Each is positive in its own free column, and zero in the others."""

    @cached_property
    def _by_column(self) -> dict[int, Vector]:
        return by_column(self.null_vectors)

    def remainder(self, row: Vector) -> Vector:
        """Return one row's remainder."""
        return combination(row, self._by_column)

    def direction(self, normal: Sequence[int]) -> list[int]:
        """Return the direction that is zero on the span, and this normal on the remainders."""
        full = combination(dict(enumerate(map(int, normal))), dict(enumerate(self.null_vectors)))
        return primitive([full.get(column, 0) for column in range(self.n_columns)])


class DenseSpan(Span):
    """Its rows are a common multiple of 1 at their own pivot and 0 at others."""

    def __init__(self, rows: Integers) -> None:
        self._rows, self._pivots = _echelon(rows)
        self.n_columns = rows.shape[1]
        self.free = np.setdiff1d(np.arange(self.n_columns), self._pivots)
        self._lead = self._rows[0, self._pivots[0]] if len(self._pivots) else 1

    def including(self, matrix: ExactMatrix, deadline: Deadline) -> tuple[Span, list[int]]:
        span, outside, used = self, np.arange(matrix.n_rows), []
        while len(outside) and len(span.free):
            some = outside[:: len(outside) // (2 * matrix.n_columns) + 1]
            integers = matrix.integer_rows(some)[0]
            chosen = linear.independent_columns(integers.T) or [0]
            deadline.tick()
            span = DenseSpan(np.vstack([span._rows, integers[chosen].astype(object)]))
            used += some[chosen].tolist()
            if len(span.free):
                outside = outside[is_not_zero(span.remainders(matrix.take(outside), deadline)[0])]
        return span, used

    def within(self, columns: Indices) -> Span:
        return DenseSpan(self._rows[:, columns])

    @property
    def is_mixing(self) -> bool:
        """Whether a remainder is anything but a row's own cells in the free columns."""
        return bool(self._rows[:, self.free].any())

    def remainders(self, matrix: ExactMatrix, deadline: Deadline) -> tuple[ExactMatrix, list[int]]:
        mixing, cells = self._rows[:, self.free], matrix.dense().values
        is_mixed = (mixing != 0).any(axis=1)
        if not is_mixed.any():
            return Matrix(cells[:, self.free] if len(self._pivots) else cells), [1] * len(cells)
        used = Matrix(cells[:, np.r_[self.free, self._pivots[is_mixed]]])
        parts, factors = [], []
        for block in used.blocks():
            deadline.tick()
            integers, own = used.integer_rows(block)
            free, pivotal = np.hsplit(integers, [len(self.free)])
            parts.append(
                free.astype(object) * self._lead - linear.multiply(pivotal, mixing[is_mixed])
            )
            factors += own
        return _narrowed(np.vstack(parts)), factors

    @property
    def basis(self) -> list[Vector]:
        return vectors_of(Matrix(self._rows))[0]

    @cached_property
    def null_vectors(self) -> list[Vector]:
        pivots, columns = self._pivots.tolist(), self._rows[:, self.free].T.tolist()
        return [
            {own: self._lead} | {j: -value for j, value in zip(pivots, cells, strict=True) if value}
            for own, cells in zip(self.free.tolist(), columns, strict=True)
        ]


class SparseSpan(Span):
    """For fixed effects: each level is eliminated by one row, and only the rest fills in."""

    def __init__(self, echelon: Echelon, n_columns: int) -> None:
        self._echelon, self.n_columns = echelon, n_columns
        self.free = np.setdiff1d(np.arange(n_columns), list(echelon.rows)).astype(np.intp)

    def including(self, matrix: ExactMatrix, deadline: Deadline) -> tuple[Span, list[int]]:
        echelon, used, vectors = self._echelon.copy(), [], vectors_of(matrix)[0]
        for at in by_level(matrix).tolist():  # shared columns are settled while few rows hold them
            deadline.tick()
            if echelon.add(vectors[at]):
                used.append(at)
        return SparseSpan(echelon, self.n_columns), used

    def within(self, columns: Indices) -> Span:
        places = {column: place for place, column in enumerate(columns.tolist())}
        rows = [{places[j]: value for j, value in row.items() if j in places} for row in self.basis]
        echelon = Echelon(sparsest_first(rows))
        for row in sorted(rows, key=len):
            echelon.add(row)
        return SparseSpan(echelon, len(columns))

    def remainders(self, matrix: ExactMatrix, deadline: Deadline) -> tuple[ExactMatrix, list[int]]:
        deadline.tick()
        vectors, factors = vectors_of(matrix)
        return matrix_of(list(map(self.remainder, vectors)), len(self.free)), factors

    @property
    def basis(self) -> list[Vector]:
        return list(self._echelon.rows.values())

    @cached_property
    def null_vectors(self) -> list[Vector]:
        return self._echelon.null_vectors(self.free.tolist())


def by_level(matrix: ExactMatrix) -> Indices:
    """Order the rows by their rarest column, which brings those of each small level together."""
    rows, columns, _ = entries_of(matrix)
    ranks = np.argsort(np.argsort(np.bincount(columns), kind="stable"))
    rarest = np.full(matrix.n_rows, len(ranks))
    np.minimum.at(rarest, rows, ranks[columns])
    return np.argsort(-rarest, kind="stable")


def matrix_of(vectors: Sequence[Vector], n_columns: int) -> ExactMatrix:
    """Store vectors as the rows of a matrix."""
    rows = np.repeat(np.arange(len(vectors)), np.array(list(map(len, vectors)), dtype=np.intp))
    columns = np.array([column for vector in vectors for column in vector], dtype=np.intp)
    cells = linear.objects([value for vector in vectors for value in vector.values()])
    shape = len(vectors), n_columns
    return from_entries(_narrowed(cells[None, :]), rows, columns, shape, "the reduced design")


def _narrowed(values: Integers) -> Matrix:
    return Matrix(values.astype(np.int64) if linear.bit_length(values) < 63 else values)


def is_not_zero(matrix: ExactMatrix) -> Mask:
    """Mark the rows that have a non-zero."""
    if isinstance(matrix, SparseMatrix):
        return np.asarray(np.diff(matrix.starts) > 0)
    return np.asarray((matrix.numbers.values != 0).any(axis=1))


def coordinates(
    rows: ExactMatrix, vector: Sequence[Fraction], deadline: Deadline
) -> list[Fraction] | None:
    """Return weights, on the earliest rows, under which they sum to a vector, if there are any."""
    target, common = Matrix(np.array([vector], dtype=object)).over_one_denominator()
    if isinstance(rows, SparseMatrix):
        return _sparse_coordinates(rows, target[0].tolist(), common, deadline)
    integers, unit = rows.dense().over_one_denominator()
    for used in (linear.independent_columns(integers.T), list(range(rows.n_rows))):
        reduced, pivots = _echelon(np.vstack([integers[used], target]).T)
        if len(used) not in pivots:
            weights = [Fraction(0)] * rows.n_rows
            for row, pivot in zip(reduced, pivots.tolist(), strict=True):
                weights[used[pivot]] = Fraction(row[-1] * unit, row[pivot] * common)
            return weights
    return None


def _sparse_coordinates(
    rows: SparseMatrix, target: list[int], common: int, deadline: Deadline
) -> list[Fraction] | None:
    vectors, denominators = vectors_of(rows)
    shortened = list(map(lowest_terms, vectors))
    for used in (independent(shortened, PRIME, deadline), list(range(rows.n_rows))):
        columns = by_column(vectors[at] for at in used)
        equations = [columns.get(j, {}) | {_RIGHT: value} for j, value in enumerate(target)]
        echelon = Echelon(sparsest_first(equations))
        for equation in sorted(equations, key=len):
            deadline.tick()
            if not echelon.add(equation) and echelon.reduce(equation):
                break
        else:
            weights, unit = [Fraction(0)] * rows.n_rows, rows.unit * common
            for pivot, row in echelon.rows.items():
                at = used[pivot]
                weights[at] = Fraction(row.get(_RIGHT, 0) * denominators[at], row[pivot]) / unit
            return weights
    return None


def _echelon(rows: Integers) -> tuple[Integers, Indices]:
    """Return the reduced form's non-zero rows, with the least positive lead, and its pivots."""
    reduced, lead, rank = fmpz_mat(len(rows), rows.shape[1], rows.ravel().tolist()).rref()
    entries = [int(entry) for entry in reduced.entries()[: rank * rows.shape[1]]]
    basis = linear.objects(primitive(entries)).reshape(rank, rows.shape[1])
    return -basis if lead < 0 else basis, (basis != 0).argmax(axis=1)
