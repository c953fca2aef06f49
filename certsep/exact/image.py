"""A well-scaled float64 picture of an exact matrix, with a proved error bound."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.matrix import Indices, Matrix
from certsep.exact.numbers import binary_exponent

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Image:
    """A matrix, moved towards the origin and scaled to [-1, 1] column by column.

    With ``j = columns[k]`` and ``cell`` the matrix's own ``values``, ``values[i, k]`` is within
    2**-51 of ``(cell[i, j] - origin[j]) / 2**(exponents[k] + remoteness[i])``. Columns that would
    be all zero are left out. Remoteness is 0 but for a few outliers, such as rows with a fill
    value of 1e30, which are pulled in so that they do not flatten all the others.
    """

    values: Floats
    columns: Indices
    exponents: NDArray[np.int64]
    remoteness: NDArray[np.int64]
    n_columns: int
    blur: Floats | None = None  # a further error in each column, if the cells were only estimates

    @classmethod
    def of(cls, matrix: Matrix, *, shift: bool) -> Image:
        """Picture a matrix. Without `shift` the origin stays where it is."""
        cells = matrix.values
        low, high = cells.min(axis=0), cells.max(axis=0)
        # The point of each range nearest to zero: nothing overflows, and zeros stay zeros.
        zero = np.zeros_like(low)
        origin = np.minimum(np.maximum(zero, low), high) if shift else zero
        columns = np.flatnonzero((low != origin) | (high != origin))
        origin = origin[columns].astype(np.float64 if matrix.is_float else cells.dtype)
        ends = zip((low[columns] - origin).tolist(), (high[columns] - origin).tolist(), strict=True)
        exponents = np.array([binary_exponent(max(-a, b)) for a, b in ends], dtype=np.int64)
        values = np.empty((matrix.n_rows, len(columns)))
        kept = slice(None) if len(columns) == matrix.n_columns else columns
        with np.errstate(under="ignore"):
            for block in matrix.blocks():
                values[block] = _scaled(cells[block, kept] - origin, exponents)
            zoom, remoteness = _pull_in_outliers(values)
        return cls(values, columns, exponents - zoom, remoteness, matrix.n_columns)

    def blurred(self, errors: Floats) -> Image:
        """Allow for cells that were each within their column's error of the truth."""
        blur = np.ldexp(errors[self.columns], -self.exponents.astype(np.int32))
        return dataclasses.replace(self, blur=blur)

    def scores(self, direction: Sequence[int]) -> tuple[Floats, float]:
        """Return each row's product with the direction, and a bound on the error of any one.

        The products share an unknown positive factor and an unknown offset, so they serve only
        to compare rows, and only those that are not remote.
        """
        terms = [
            (direction[column], exponent)
            for column, exponent in zip(self.columns.tolist(), self.exponents.tolist(), strict=True)
        ]
        top = max((value.bit_length() + exponent for value, exponent in terms if value), default=0)
        normal = np.array([_to_float(value, exponent - top) for value, exponent in terms])
        # With u = 2**-53, cells err by 4u, the normal by 2u, and a sum of d products in any order
        # by about du, each relative to sum|normal| as no cell exceeds 1. That sum is 0 or at
        # least 1/2, so it dwarfs underflow. The factor 4 to spare covers higher-order terms and
        # the rounding of this line and of the caller's comparison.
        error = 4 * (len(terms) + 8) * 2.0**-53 * float(np.abs(normal).sum())
        with np.errstate(under="ignore"):
            error += 0 if self.blur is None else 2 * float(np.abs(normal) @ self.blur)
            return self.values @ normal, error

    def direction(self, normal: Floats) -> list[int]:
        """Turn a normal in the picture into an integer direction on the matrix's own columns."""
        direction = [0] * self.n_columns
        rounded = np.rint(np.ldexp(normal, 62 - math.frexp(np.abs(normal).max(initial=0))[1]))
        shifts = max(self.exponents, default=0) - self.exponents
        for column, value, shift in zip(self.columns, rounded, shifts.tolist(), strict=True):
            direction[column] = int(value) << shift
        return direction


def _scaled(cells: NDArray[Any], exponents: NDArray[np.int64]) -> Floats:
    if cells.dtype == object and ((exponents < -50) | (exponents > 900)).any():
        # These could overflow, or lose digits to underflow, if converted before they are scaled.
        factors = np.array([Fraction(2) ** -e for e in exponents.tolist()], dtype=object)
        return np.asarray(cells * factors, dtype=np.float64)
    return np.ldexp(cells.astype(np.float64, copy=False), -exponents.astype(np.int32))


def _pull_in_outliers(values: Floats) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Magnify the columns that a few rows dominate and shrink those rows, by powers of two.

    Return the powers, one a column and one a row. The values change in place.
    """
    zoom, remoteness = np.zeros(values.shape[1], np.int64), np.zeros(len(values), np.int64)
    sample = np.abs(values[:: len(values) // 1000 + 1])
    flat = np.flatnonzero(10 * (sample > 2.0**-26).sum(axis=0) < (sample > 0).sum(axis=0))
    if not len(flat):
        return zoom, remoteness
    usual = np.nanquantile(np.where(sample[:, flat] > 0, sample[:, flat], np.nan), 0.8, axis=0)
    # At most 900, so that what was lost to underflow stays far below 2**-51.
    powers = np.clip(-np.frexp(usual)[1] - 14, 0, 900)
    magnified = np.ldexp(values[:, flat], powers)
    reach = np.abs(magnified).max(axis=1)
    remote = np.flatnonzero(reach > 1)
    if 10 * len(remote) <= len(values):
        zoom[flat], remoteness[remote] = powers, np.frexp(reach[remote])[1]
        values[:, flat] = magnified
        values[remote] = np.ldexp(values[remote], -remoteness[remote, None])
    return zoom, remoteness


def _to_float(integer: int, exponent: int) -> float:
    surplus = max(integer.bit_length() - 64, 0)
    return math.ldexp(integer >> surplus, exponent + surplus)
