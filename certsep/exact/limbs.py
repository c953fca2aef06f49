"""Integers cut into limbs, which floats hold and BLAS multiplies without rounding."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[Any]  # a fixed-width integer dtype, or Python ints as objects

MOST_TERMS = 2**20
_BLOCK_CELLS = 2**17


def split(integers: Integers, width: int, count: int) -> list[NDArray[np.float64]]:
    """Return this many limbs, lowest first. The last has the sign and all that is left."""
    limbs = []
    for _ in range(count - 1):
        limbs.append((integers & (1 << width) - 1).astype(np.float64))
        integers = integers >> width
    return [*limbs, integers.astype(np.float64)]


def product(left: Integers, right: Integers, left_bits: int, right_bits: int) -> Integers:
    """Multiply matrices of integers of these lengths, to Python ints.

    Two limbs of 16 bits leave room for a sum of `MOST_TERMS` products below 2**53.
    """
    (m, n), c = left.shape, right.shape[1]
    n_left, n_right = left_bits // 16 + 1, right_bits // 16 + 1
    pieces = _as_floats(right, n_right).reshape(n, c * n_right)
    step, found = max(_BLOCK_CELLS // max(n, c * n_right), 16 if c * n_right < 16 else 256), []
    for start in range(0, m, step):
        band = left[start : start + step]
        sums = np.zeros((n_left + n_right + 2, c, len(band)), dtype=np.int64)
        for place, limb in enumerate(_each_limb(band, n_left)):
            terms = (pieces.T @ limb.T).reshape(c, n_right, -1).swapaxes(0, 1)
            sums[place : place + n_right] += terms.astype(np.int64)
        found += _carried(sums)
    return np.array(found, dtype=object).reshape(m, c)


def _words(integers: Integers, count: int) -> NDArray[np.uint16]:
    """Return each integer's two's complement in this many words, along a new last axis."""
    if integers.dtype == object or count > 4:
        data = b"".join(
            v.to_bytes(2 * count, "little", signed=True) for v in integers.ravel().tolist()
        )
        return np.frombuffer(data, dtype="<u2").reshape(*integers.shape, count)
    return integers.astype("<i8", copy=False)[..., None].view("<u2")[..., :count]


def _as_floats(integers: Integers, count: int) -> NDArray[np.float64]:
    words = _words(integers, count)
    floats = words.astype(np.float64, order="C")
    floats[..., -1] = words[..., -1].view("<i2")
    return floats


def _each_limb(integers: Integers, count: int) -> Iterator[NDArray[np.float64]]:
    if count == 1:
        yield integers.astype(np.float64)
        return
    words = _words(integers, count)
    for place in range(count):
        yield words[..., place].view("<i2" if place == count - 1 else "<u2").astype(np.float64)


def _carried(sums: NDArray[np.int64]) -> list[int]:
    """Add up limbs along the first axis, which has room at its end for the carries and a sign."""
    for low, high in itertools.pairwise(sums):
        high += low >> 16
    data, size = sums.astype("<u2").T.tobytes(), 2 * len(sums)
    return [
        int.from_bytes(data[at : at + size], "little", signed=True)
        for at in range(0, len(data), size)
    ]
