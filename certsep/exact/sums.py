"""Exact sums of very many rows."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.limbs import split
from certsep.exact.matrix import ExactMatrix, Matrix

_HALF = 26  # bits; a block's halves of mantissas add up in floats without rounding
_LOWEST = -1126  # the last place of the least float64, were it normalised


def signed_sum(matrix: ExactMatrix, signs: NDArray[np.int8]) -> list[Fraction]:
    """Return the sum of the rows, each times its sign of -1, 0 or 1."""
    if not isinstance(matrix, Matrix):
        integers, factor = matrix.combine(np.arange(len(signs)), signs.tolist())
        return [value * factor for value in integers]
    total = np.zeros(matrix.n_columns, dtype=object)
    for block in matrix.blocks():
        cells, own = matrix.values[block], signs[block]
        if matrix.is_float:
            total += _float_sum(cells.astype(np.float64) * own[:, None])
        else:
            total += own.astype(object) @ cells.astype(object)
    unit = Fraction(2) ** _LOWEST if matrix.is_float else Fraction(1, matrix.denominator)
    return [value * unit for value in total]


def _float_sum(cells: NDArray[np.float64]) -> NDArray[Any]:
    """Add mantissas by column and exponent, to multiples of 2**_LOWEST."""
    fractions, exponents = np.frexp(cells)
    whole, least, width = (fractions * 2.0**53).astype(np.int64), exponents.min(), cells.shape[1]
    bins, total = (
        ((exponents - least).astype(np.intp) * width + np.arange(width)).ravel(),
        [0] * width,
    )
    for shift, half in zip((0, _HALF), split(whole, _HALF, 2), strict=True):
        sums = np.bincount(bins, half.ravel())
        for at in np.flatnonzero(sums).tolist():
            total[at % width] += int(sums[at]) << at // width + int(least) - 53 - _LOWEST + shift
    return np.array(total, dtype=object)
