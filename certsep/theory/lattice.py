"""Exact lengths and distances between points, and the closest two of different classes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from certsep.exact import linear
from certsep.exact.float_view import Floats
from certsep.exact.linear import Integers
from certsep.exact.matrix import ExactMatrix, Indices
from certsep.exact.twins import distinct_rows
from certsep.runtime.deadline import Deadline

_BLOCK_ROWS = 512
_UNDERFLOW = 2.0**-900  # above all that underflow can lose, as no cell of `floats` exceeds 1


@dataclass(frozen=True, eq=False)
class Lattice:
    """A matrix's rows as ``unit * integers``, so that every squared distance is a whole number.

    The integers are int64 only if their differences fit too.
    """

    integers: Integers
    unit: Fraction

    @classmethod
    def of(cls, matrix: ExactMatrix) -> Lattice:
        """Put a matrix over one denominator."""
        integers, unit = matrix.dense().multiples()
        return cls(_narrowed(integers), unit)

    def __reduce__(self) -> tuple[type[Lattice], tuple[Integers, Fraction]]:
        return Lattice, (self.integers, self.unit)  # without the caches

    def __len__(self) -> int:
        return len(self.integers)

    @property
    def dimension(self) -> int:
        return int(self.integers.shape[1])

    def take(self, rows: Indices) -> Lattice:
        """Return these rows."""
        return Lattice(self.integers[rows], self.unit)

    def point(self, row: int) -> tuple[Fraction, ...]:
        """Return one point's coordinates."""
        return tuple(self.unit * value for value in self.integers[row].tolist())

    @cached_property
    def centred(self) -> Lattice:
        """The same points, moved so that a sample's median is the origin."""
        sample = np.sort(self.integers[:: len(self) // 100 + 1], axis=0)
        return Lattice(_narrowed(self.integers - sample[len(sample) // 2]), self.unit)

    @cached_property
    def bits(self) -> int:
        """The length of the longest integer."""
        return linear.bit_length(self.integers)

    @cached_property
    def floats(self) -> Floats:
        """``integers / 2**bits``, each correctly rounded."""
        if self.integers.dtype == object:
            return np.asarray(self.integers / (1 << self.bits), dtype=np.float64)
        return self.integers / 2.0**self.bits

    @property
    def float_unit(self) -> Fraction:
        """The length that 1 stands for in `floats`."""
        return self.unit * (1 << self.bits)

    @cached_property
    def squared_norms(self) -> Integers:
        """Each row's sum of squares, as Python ints."""
        fits = 2 * self.bits + self.dimension.bit_length() <= 62
        integers = self.integers if fits else self.integers.astype(object)
        return np.asarray((integers * integers).sum(axis=1), dtype=object)

    @cached_property
    def _factor(self) -> linear.Factor:
        return linear.Factor(self.integers)

    def products(self, vectors: Integers) -> Integers:
        """Return the integers' products with some vectors: one row a vector, one column a point."""
        return self._factor.times(vectors.T).T

    def heights(self, direction: Integers) -> Integers:
        """Return each point's product with one vector."""
        return np.asarray(self.products(direction[None])[0])

    def squared_distances_to(self, point: Integers) -> Integers:
        """Return, in the unit squared, each point's distance to one on the same unit."""
        return np.asarray(self.squared_distances(Lattice(point[None], self.unit))[0])

    def squared_distances(self, others: Lattice) -> Integers:
        """Return, in the unit squared, one row of distances for each other point on this unit."""
        products = self.products(others.integers)
        return np.asarray(others.squared_norms[:, None] + self.squared_norms - 2 * products)


def _narrowed(integers: Integers) -> Integers:
    return integers.astype(np.int64 if linear.bit_length(integers) <= 61 else object, copy=False)


class Closest(NamedTuple):
    """A squared distance in the lattice's unit squared, and the two rows in order."""

    squared: int
    rows: tuple[int, int]


@np.errstate(under="ignore")
def closest_pair(points: Lattice, codes: Indices, deadline: Deadline) -> Closest:
    """Return a closest pair of rows whose codes differ, in linear memory. There must be one.

    Floats with a proved error bound rule out most pairs, and integers compare the rest. The blocks
    are the leaves of a k-d tree (Bentley, 1975).
    """
    distinct, twins = distinct_rows(points.integers, codes)
    if twins:
        return Closest(0, twins)
    return _BlockSearch(points.centred, codes).run(distinct, deadline)


class _BlockSearch:
    """Compares blocks of nearby rows, skipping those whose bounding boxes are far apart."""

    def __init__(self, points: Lattice, codes: Indices) -> None:
        self._points, self._codes, self._floats = points, codes, points.floats
        # With u = 2**-53, |p|^2 + |q|^2 - 2 p.q errs by at most (2d + 14)u (|p|^2 + |q|^2), the
        # rounding of the cells included. This has a factor of four to spare.
        self._slack = 8 * (points.dimension + 8) * 2.0**-53
        self._norms = np.einsum("ij,ij->i", self._floats, self._floats)
        self._best = self._exactly(np.array([0]), np.flatnonzero(codes != codes[0])[:1])

    def run(self, rows: Indices, deadline: Deadline) -> Closest:
        blocks = list(self._blocks(rows))
        low = np.array([self._floats[block].min(axis=0) for block in blocks])
        high = np.array([self._floats[block].max(axis=0) for block in blocks])
        low, high = low - np.abs(low) * 2.0**-50, high + np.abs(high) * 2.0**-50
        codes = [self._codes[block] for block in blocks]
        pure = np.array([own[0] if (own == own[0]).all() else -1 for own in codes])
        for at, block in enumerate(blocks):
            deadline.tick(f"finding the closest pair, block {at + 1:,} of {len(blocks):,}")
            others = at + np.flatnonzero((pure[at:] != pure[at]) | (pure[at] < 0))
            gaps = np.maximum(np.maximum(low[others] - high[at], low[at] - high[others]), 0)
            floors = (gaps * gaps).sum(axis=1) * (1 - self._slack)
            for other in np.argsort(floors):
                if floors[other] > self._ceiling():
                    break
                self._compare(block, blocks[others[other]])
        return self._best

    def _blocks(self, rows: Indices) -> Iterator[Indices]:
        """Split rows by class and then along their widest coordinate, until each part is small."""
        if len(rows) <= _BLOCK_ROWS:
            yield rows
            return
        codes = self._codes[rows]
        if codes.min() < codes.max():
            is_low = codes <= (codes.min() + codes.max()) // 2
            parts = [rows[is_low], rows[~is_low]]
        else:
            axis = np.ptp(self._floats[rows[:: len(rows) // 256 + 1]], axis=0).argmax()
            parts = np.array_split(rows[np.argsort(self._floats[rows, axis], kind="stable")], 2)
        for part in parts:
            yield from self._blocks(part)

    def _ceiling(self) -> float:
        """Bound, in `floats`, the squared distance of any pair that beats the best so far."""
        return (self._best.squared - 1) / (1 << 2 * self._points.bits) * (1 + 2.0**-50) + _UNDERFLOW

    def _compare(self, first: Indices, second: Indices) -> None:
        sums = (self._norms[first, None] + self._norms[second]) * (1 - self._slack)
        floors: Floats = sums - 2 * (self._floats[first] @ self._floats[second].T)
        floors[self._codes[first, None] == self._codes[second]] = np.inf
        i, j = np.unravel_index(floors.argmin(), floors.shape)
        if floors[i, j] > self._ceiling():
            return
        self._best = min(self._best, self._exactly(first[[i]], second[[j]]))
        is_open = floors <= self._ceiling()
        if is_open.any():
            rivals = first[is_open.any(axis=1)], second[is_open.any(axis=0)]
            self._best = min(self._best, self._exactly(*rivals))

    def _exactly(self, first: Indices, second: Indices) -> Closest:
        squares = self._points.take(second).squared_distances(self._points.take(first))
        i, j = np.nonzero(self._codes[first, None] != self._codes[second])
        at = squares[i, j].argmin()
        low, high = sorted((int(first[i[at]]), int(second[j[at]])))
        return Closest(squares[i[at], j[at]], (low, high))
