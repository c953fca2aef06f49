"""What the search and the verifier both ask of rows: which are copies, and which overlap."""

from collections.abc import Hashable

import numpy as np

from certsep.claims.fewest_errors.claim import Enclosures
from certsep.claims.separability.claim import Inverse
from certsep.claims.separability.inverse import Equations
from certsep.exact.circuits import exact_inverse
from certsep.exact.matrix import Indices
from certsep.network import Network
from certsep.problem import Pair


def first_copies(pair: Pair) -> Indices:
    """Return, for each row, the first that has the same point and class."""
    firsts: dict[Hashable, int] = {}
    found = np.empty(len(pair.rows), dtype=np.intp)
    for row, (columns, cells) in enumerate(pair.points.nonzeros()):
        values = tuple(cells) if cells.dtype == object else cells.tobytes()
        found[row] = firsts.setdefault((pair.signs[row], columns.tobytes(), values), row)
    return found


def fault_in_enclosed(pair: Pair, network: Network, boxes: Enclosures, rows: Indices) -> str | None:
    """Return the condition that keeps irrational rows from being shown to overlap, if any."""
    if not len(rows):
        return "square"
    equations = Equations(pair, rows, network[: boxes.layers], boxes.precision, True)
    if not equations.is_square:
        return "square"
    try:
        integers, denominator = exact_inverse(equations.low + equations.high)
    except ZeroDivisionError:
        return "positive-solution"
    matrix = tuple(map(tuple, integers * (2 * equations.scale)))
    is_solved = equations.is_solved_by(Inverse(matrix, denominator, boxes.layers, True))
    return None if is_solved else "positive-solution"
