"""Gauss-Jordan elimination on rows that have few non-zeros, in integers or modulo a prime."""

from __future__ import annotations

import collections
import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from certsep.exact.matrix import ExactRows, Rows
from certsep.runtime.deadline import Deadline

Vector = dict[int, int]  # the non-zeros, by column


class Echelon:
    """A reduced echelon form, whose pivots are the columns that come first by some `order`.

    A negative column is never a pivot, so it can carry a right-hand side or a row's name.
    """

    def __init__(self, order: Callable[[int], float], modulus: int = 0) -> None:
        self.rows: dict[
            int, Vector
        ] = {}  # by pivot, where each is positive; never changed in place
        self._order, self._modulus = order, modulus
        self._holders: dict[int, set[int]] = collections.defaultdict(set)  # of a column, or once so

    def copy(self) -> Echelon:
        """Return the same form, to grow on its own."""
        other = Echelon(self._order, self._modulus)
        for pivot, row in self.rows.items():
            other._store(pivot, row)
        return other

    def null_vectors(self, free: Iterable[int]) -> list[Vector]:
        """Return for each free column the least integers, zero in the others, that no row sees."""
        found = []
        for own in free:
            rows = {j: self.rows[j] for j in sorted(self._holders[own]) if own in self.rows[j]}
            scale = math.lcm(*{row[j] for j, row in rows.items()})
            others = {j: -row[own] * (scale // row[j]) for j, row in rows.items()}
            found.append(lowest_terms({own: scale} | others))
        return found

    def reduce(self, vector: Vector) -> Vector:
        """Return a positive multiple of the vector, less the rows that clear its pivot columns."""
        return self._cleared(vector, [column for column in vector if column in self.rows])

    def add(self, vector: Vector) -> bool:
        """Take in a row, and say whether it is independent of those before."""
        rest = self.reduce(vector)
        if not (columns := [column for column in rest if column >= 0]):
            return False
        pivot = min(columns, key=lambda column: (self._order(column), column))
        self._store(pivot, rest)
        for holder in self._holders.pop(pivot) - {pivot}:
            if pivot in self.rows[holder]:
                self._store(holder, self._cleared(self.rows[holder], [pivot]))
        return True

    def _cleared(self, vector: Vector, pivots: Sequence[int]) -> Vector:
        scale = math.lcm(*{self.rows[pivot][pivot] for pivot in pivots})
        total = {column: value * scale for column, value in vector.items()}
        for pivot in pivots:
            row = self.rows[pivot]
            factor = vector[pivot] * (scale // row[pivot])
            for column, value in row.items():
                total[column] = total.get(column, 0) - factor * value
        if modulus := self._modulus:
            return {column: rest for column, value in total.items() if (rest := value % modulus)}
        return {column: value for column, value in total.items() if value}

    def _store(self, pivot: int, row: Vector) -> None:
        if not self._modulus:
            row = scaled(lowest_terms(row), 1 if row[pivot] > 0 else -1)
        elif row[pivot] != 1:
            inverse = pow(row[pivot], -1, self._modulus)
            row = {column: value * inverse % self._modulus for column, value in row.items()}
        self.rows[pivot] = row
        for column in row:
            self._holders[column].add(pivot)


def scaled(vector: Vector, factor: int) -> Vector:
    """Multiply by an integer that is not zero."""
    return vector if factor == 1 else {column: value * factor for column, value in vector.items()}


def lowest_terms(vector: Vector) -> Vector:
    """Divide by the greatest common divisor, so that vectors which point one way become equal."""
    divisor = math.gcd(*vector.values())
    return vector if divisor < 2 else {column: value // divisor for column, value in vector.items()}


def combination(weights: Vector, vectors: Mapping[int, Vector]) -> Vector:
    """Sum some vectors under weights. A vector that is absent is zero."""
    total: Vector = {}
    for name, weight in weights.items():
        for column, value in vectors.get(name, {}).items():
            total[column] = total.get(column, 0) + weight * value
    return {column: value for column, value in total.items() if value}


def by_column(vectors: Iterable[Vector]) -> dict[int, Vector]:
    """Transpose."""
    columns: dict[int, Vector] = {}
    for row, vector in enumerate(vectors):
        for column, value in vector.items():
            columns.setdefault(column, {})[row] = value
    return columns


def vectors_of(matrix: ExactRows, rows: Rows | None = None) -> tuple[list[Vector], list[int]]:
    """Return what `integer_rows` does, without the zeros."""
    rows = np.arange(matrix.n_rows) if rows is None else rows
    if not len(rows):
        return [], []
    integers, denominators = matrix.integer_matrix(rows, np.arange(matrix.n_columns))
    entries = ((columns.tolist(), cells.tolist()) for columns, cells in integers.nonzeros())
    return [dict(zip(*each, strict=True)) for each in entries], denominators


def sparsest_first(vectors: Iterable[Vector]) -> Callable[[int], int]:
    """Order the columns by their non-zeros, which keeps fill-in low (Markowitz, 1957)."""
    return collections.Counter(column for vector in vectors for column in vector).__getitem__


def independent(vectors: Sequence[Vector], modulus: int, deadline: Deadline) -> list[int]:
    """Select the earliest vectors that are independent modulo a prime, and so also without it."""
    echelon, chosen = Echelon(sparsest_first(vectors), modulus), []
    for at, vector in enumerate(vectors):
        deadline.tick()
        if echelon.add(vector):
            chosen.append(at)
    return chosen
