"""Rows that are one point, and whether their classes differ."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.matrix import Indices


def distinct_rows(
    table: NDArray[Any], codes: NDArray[Any]
) -> tuple[Indices, tuple[int, int] | None]:
    """Return the first row of each point, and the first two rows of one point in two classes."""
    first_with: dict[Hashable, int] = {}
    twins = None
    for row, cells in enumerate(table):
        # Equal floats may differ in their bytes, as the two zeros do.
        key = cells.tobytes() if cells.dtype.kind in "iu" else tuple(cells.tolist())
        if codes[first := first_with.setdefault(key, row)] != codes[row]:
            twins = twins or (first, row)
    return np.fromiter(first_with.values(), dtype=np.intp), twins
