"""Integers cut into limbs, which floats hold and BLAS multiplies without rounding.

This is the error-free splitting of Ozaki, Ogita, Oishi and Rump (2012), on integers.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.runtime.deadline import Deadline

Integers = NDArray[Any]  # a fixed-width integer dtype, or Python ints as objects

MOST_TERMS = 2**20
_BLOCK_CELLS, _MOST_SUMS = 2**15, 2**19
_FEW_LIMBS, _FEW_CELLS = 2, 300  # up to which Python's own shifts join limbs sooner


def bit_length(integers: Integers) -> int:
    """Return the length of the longest entry."""
    if not integers.size:
        return 0
    return max(int(integers.max()), -int(integers.min())).bit_length()


def n_needed(bits: int, width: int) -> int:
    """Return the fewest limbs into which `split` can cut integers of this length."""
    return max(bits - 1, 0) // width + 1


def split(integers: Integers, width: int, count: int) -> Integers:
    """Return this many limbs along a new first axis, lowest first, as machine numbers.

    The last has the sign and all that is left, which must be at most one bit more than the width.
    Whole floats give limbs that all have their sign.
    """
    places = width * np.arange(count)
    if integers.dtype.kind == "f":  # every step is exact, and rounds towards zero to stay so
        parts = np.empty((count, *integers.shape), integers.dtype)
        parts[0] = integers
        for low, high in itertools.pairwise(parts):
            np.trunc(np.multiply(low, 2.0**-width, out=high), out=high)
            low -= high * 2.0**width
        return parts
    if np.can_cast(integers.dtype, np.int64):
        shifts = np.minimum(places, 63).reshape(-1, *[1] * integers.ndim)
        limbs = integers.astype(np.int64, copy=False) >> shifts
        limbs[:-1] &= (1 << width) - 1
        return np.asarray(limbs)
    # Shifting a long integer once for each limb would take quadratic time, so its bytes are read.
    size, cells = int(places[-1]) // 8 + 8, integers.ravel().tolist()
    data = b"".join([cell.to_bytes(size, "little", signed=True) for cell in cells])
    words = np.ndarray((size - 7, len(cells)), "<i8", data, strides=(1, size))
    limbs = words[places // 8] >> places[:, None] % 8
    limbs[:-1] &= (1 << width) - 1
    return np.asarray(limbs.reshape(count, *integers.shape))


def join(limbs: NDArray[np.int64], width: int) -> list[int]:
    """Undo `split` for each column, where a limb may be of either sign and of up to 62 bits."""
    count, spare = len(limbs), 63 // width + 1
    if count <= _FEW_LIMBS or count * limbs.shape[1] <= _FEW_CELLS:
        total = limbs[-1].astype(object)
        for limb in limbs[-2::-1]:
            total = (total << width) + limb
        return list(total)
    short = np.zeros((count + spare, limbs.shape[1]), np.int64)
    short[:count] = limbs
    while bit_length(short) > 28:  # so that several can share a word, wherever they start in it
        carry = short[:-1] >> width
        short[:-1] &= (1 << width) - 1
        short[1:] += carry
    at, shifts = np.divmod(width * np.arange(len(short)), 32)
    short <<= shifts[:, None]
    words, apart = np.zeros((at[-1] + 3, limbs.shape[1]), np.int64), 31 // width + 1
    for first in range(apart):  # limbs this far apart start in different words
        words[at[first::apart]] += short[first::apart]
    for low, high in itertools.pairwise(words):
        high += low >> 32
    numbers = np.ascontiguousarray(words.T, "<u4").view(f"V{4 * len(words)}").ravel().tolist()
    return [int.from_bytes(number, "little", signed=True) for number in numbers]


def product(left: Integers, right: Integers, left_bits: int, right_bits: int) -> Integers:
    """Multiply matrices of integers of these lengths, to Python ints."""
    (m, n), c, width = left.shape, right.shape[1], exact_width(len(right))
    n_left, n_right = left_bits // width + 1, right_bits // width + 1
    if m > 256 and m * c * n_right > _MOST_SUMS:
        halves = np.array_split(left, 2)
        return np.vstack([product(half, right, left_bits, right_bits) for half in halves])
    pieces = split(right, width, n_right).swapaxes(1, 2).astype(np.float64, order="C")
    step, found = max(_BLOCK_CELLS // max(n, c * n_right), 4 if c * n_right < 16 else 256), []
    for start in range(0, m, step):
        band = left[start : start + step]
        sums = np.zeros((n_left + n_right - 1, c, len(band)), dtype=np.int64)
        for place, limb in enumerate(band[None] if n_left == 1 else split(band, width, n_left)):
            if n_right > 8 and not limb.any():  # as in floats with few digits
                continue
            terms = pieces.reshape(-1, n) @ limb.astype(np.float64, copy=False).T
            sums[place : place + n_right] += terms.astype(np.int64).reshape(n_right, c, -1)
        found.append(sums.swapaxes(1, 2).reshape(len(sums), -1))
    return np.array(join(np.hstack(found), width), dtype=object).reshape(m, c)


def gram(rows: Integers, bits: int, deadline: Deadline) -> Integers:
    """Multiply rows of integers of this length with each other, to Python ints.

    All limbs of all rows make one symmetric product.
    """
    (m, n), width = rows.shape, exact_width(rows.shape[1])
    count, step = bits // width + 1, max(4 * _BLOCK_CELLS // m, 256)
    products = np.zeros((count * m, count * m))
    for start in range(0, n, step):
        deadline.tick()
        band = split(rows[:, start : start + step], width, count).reshape(count * m, -1)
        used = np.flatnonzero(band.any(axis=1))  # few rows of floats reach the top limb
        band = band[used].astype(np.float64, copy=False)
        products[np.ix_(used, used)] += band @ band.T
    blocks, upper = products.reshape(count, m, count, m), np.triu_indices(m)
    sums = np.zeros((2 * count - 1, m, m), dtype=np.int64)
    for place, block in enumerate(blocks):
        sums[place : place + count] += block.swapaxes(0, 1).astype(np.int64)
    total = np.empty((m, m), dtype=object)
    total[upper] = total.T[upper] = np.array(join(sums[:, *upper], width), dtype=object)
    return total


def exact_width(n_terms: int) -> int:
    """Return the bits of two limbs whose products, this many of them, sum to below 2**53."""
    return min((53 - n_terms.bit_length()) // 2, 24)
