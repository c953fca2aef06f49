"""Rows of floats as rows of integers, each over a power of two."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.limbs import Integers

_BAND_CELLS = 2**15  # which stay in the cache


def float_rows(block: NDArray[Any], top: int) -> tuple[Integers, list[int]]:
    """Scale each row by the least power of two that makes it whole. All are below 2**top."""
    if block.dtype.itemsize < 8 and block.size and (short := _short_float_rows(block, top)):
        return short
    odd, last_bit = _odd_parts(block, top)
    lowest = last_bit.min(axis=1, keepdims=True)
    shifts = np.where(odd == 0, 0, last_bit - lowest)
    if (np.frexp(odd)[1] + shifts).max(initial=0) > 62:
        odd, shifts = odd.astype(object), shifts.astype(object)
    return odd << shifts, [1 << (top - bit) for bit in lowest.ravel().tolist()]


def extents(values: NDArray[Any], rows: Integers, top: int) -> tuple[Integers, Integers]:
    """Return the exponent of the last bit in each of these rows, and its length as integers."""
    step, lowest, lengths = _BAND_CELLS // values.shape[1] + 1, [], []
    for start in range(0, len(rows), step):
        band = values[rows[start : start + step]]
        lowest.append(_odd_parts(band, top)[1].min(axis=1))
        sizes = np.abs(band).max(axis=1)
        lengths.append(np.where(sizes > 0, np.frexp(sizes)[1] - lowest[-1], 0))
    return np.concatenate(lowest), np.concatenate(lengths)


def _odd_parts(block: NDArray[Any], top: int) -> tuple[Integers, NDArray[Any]]:
    """Write each float as an odd number times 2**e, or as 0 times 2**top."""
    fractions, exponents = np.frexp(block.astype(np.float64, copy=False))
    mantissas = (fractions * 2.0**53).astype(np.int64)
    zero_bits = np.bitwise_count(~mantissas & mantissas - 1)
    return mantissas >> zero_bits, np.where(mantissas == 0, top, exponents - 53 + zero_bits)


def _short_float_rows(block: NDArray[Any], top: int) -> tuple[Integers, list[int]] | None:
    """Do the same in a few passes, where each row fits 62 bits below its greatest cell."""
    integers, powers, step = np.empty(block.shape, np.int64), [], _BAND_CELLS // block.shape[1] + 1
    for start in range(0, len(block), step):
        band, whole = block[start : start + step], integers[start : start + step]
        shifts = 62 - np.frexp(np.abs(band).max(axis=1, keepdims=True))[1]
        whole[:] = scaled = band * np.ldexp(1.0, shifts)
        if (np.rint(scaled) != scaled).any():
            return None
        used = np.bitwise_or.reduce(whole, axis=1, keepdims=True)
        spare = np.frexp(used & -used)[1] - 1
        whole >>= np.maximum(spare, 0)
        powers += np.where(used == 0, 0, top + shifts - spare).ravel().tolist()
    return integers, [1 << power for power in powers]
