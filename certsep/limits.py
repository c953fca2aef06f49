"""Sizes past which input is refused at once. ``docs/limits.md`` lists them for users."""

from __future__ import annotations

import math
from collections.abc import Sequence

from certsep.errors import InputError

MAX_CELLS = 10**9
MAX_DIGITS = 10_000
MAX_EXPONENT = 10_000
MAX_BITS = 2**20
MAX_FILE_BYTES = 2**30
MAX_HEX_DIGITS = 2**22
MAX_READOUT_BITS = 2**29
MAX_PRECISION = 2**13
MAX_GRID_CELLS = 2**12
MAX_RANDOM_CELLS = 10**8


def require_cells(shape: Sequence[int], what: str) -> None:
    """Refuse an array of this shape if it would pass the limit on cells."""
    if math.prod(shape) > MAX_CELLS:
        size = " x ".join(f"{length:,}" for length in shape)
        raise InputError(f"{what} has {size} cells; the limit is {MAX_CELLS:,}")
