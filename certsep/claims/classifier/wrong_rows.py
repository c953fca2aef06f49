"""Finding the rows that a classifier gets wrong: in floats where that is clear, or else exactly."""

import numpy as np

from certsep.claims.joint.rows import Sample
from certsep.exact.estimates import ROUNDOFF, UNDERFLOW, as_floats
from certsep.exact.float_view import Floats
from certsep.exact.intervals import Intervals
from certsep.exact.linear import Integers, bit_length
from certsep.exact.matrix import ExactMatrix, Indices, Matrix
from certsep.network.evaluation import estimate, in_blocks
from certsep.network.graph import Graph
from certsep.network.ops.affine import Affine
from certsep.runtime.deadline import Deadline

RIGHT, UNSURE = -1, -2  # in place of the rival that a wrong row does not lead


def in_floats(sample: Sample, table: Integers, graph: Graph) -> Indices:
    """Return the greatest rival of each row that is clearly wrong, and mark the others."""
    codes = sample.rivals.codes
    if (near := _near_scores(sample.points.points, table, graph)) is None:
        return np.full(len(codes), UNSURE)
    (scores, errors), own = near, (np.arange(len(codes)), codes)
    leads, doubt = scores[own][:, None] - scores, 2 * errors.max(axis=1)
    leads[own] = np.inf
    least = leads.min(axis=1)
    return np.select([least > doubt, least < -doubt], [RIGHT, leads.argmin(axis=1)], UNSURE)


@np.errstate(all="ignore")
def _near_scores(
    points: ExactMatrix, table: Integers, graph: Graph
) -> tuple[Floats, Floats] | None:
    """Return the scores and twice the usual bounds on their errors, unless some number is huge."""
    if graph.nodes:
        if (near := estimate(graph, points)) is None:
            return None
        cells, errors = near.values, near.errors
    else:
        try:
            cells, errors = (
                points.filled_with(as_floats(points.numbers)),
                np.zeros(points.n_columns),
            )
        except OverflowError:
            return None
    scaled = (table / (1 << bit_length(table))).astype(np.float64)
    weights, biases = scaled[:, :-1].T, scaled[:, -1]
    sizes = abs(cells) @ np.abs(weights) + np.abs(biases)
    rounding = (len(weights) + 8) * ROUNDOFF * sizes + UNDERFLOW
    return cells @ weights + biases, 2 * (rounding + errors @ np.abs(weights))


def settle(
    rivals: Indices,
    sample: Sample,
    table: Integers,
    graph: Graph,
    precision: int,
    deadline: Deadline,
) -> None:
    """Replace each mark `UNSURE` that the enclosures of the features decide."""
    for code in np.unique(sample.rivals.codes[rivals == UNSURE]).tolist():
        rows = np.flatnonzero((rivals == UNSURE) & (sample.rivals.codes == code))
        others = np.delete(np.arange(len(table)), code)
        differences = table[code] - table[others]
        leads = Affine(Matrix(differences[:, :-1]), Matrix(differences[:, -1:]))
        blocks = in_blocks(graph, sample.points.points, precision, deadline, rows)
        box = Intervals.stack([leads.enclose(each, precision=precision) for each in blocks])
        cases = [box.low.min(axis=1) > 0, box.high.min(axis=1) <= 0]
        rivals[rows] = np.select(cases, [RIGHT, others[box.high.argmin(axis=1)]], UNSURE)
