"""A result's own copy of a few rows, from which its cautions are worked out if they are shown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from certsep.exact.matrix import ExactMatrix
from certsep.network.model import Network

_FEW_ROWS, _FEW_CELLS, _LEAST_ROWS = 200, 2**15, 64  # enough to see how each column is rounded
_MOST_ROWS, _MOST_CELLS = 2**10, 2**21  # on which a rank is estimated


@dataclass(eq=False)
class Excerpt:
    """Evenly spaced rows, the network that gives their features, and what was measured on them."""

    points: ExactMatrix
    network: Network
    measured: dict[str, Any] | None = None


def excerpt_of(points: ExactMatrix, network: Network, notes: Mapping[str, Any]) -> Excerpt:
    """Copy a few rows or, where a class is so small that the features' rank matters, more."""
    freedom, width = notes["dimension"] + 1, points.most_terms + 1
    n_rows = min(_FEW_ROWS, max(_FEW_CELLS // width, _LEAST_ROWS))
    if min(notes["class_sizes"]) <= freedom:
        n_rows = min(n_rows + 2 * freedom, _MOST_ROWS)
    if network.layers:
        width = max(width, freedom)
    n_rows = min(n_rows, max(_MOST_CELLS // width, 2))
    step = math.ceil(points.n_rows / n_rows)
    return Excerpt(points.copy_of(np.arange(0, points.n_rows, step)), network)
