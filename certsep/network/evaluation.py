"""A graph's outputs: exact where they are rational, enclosed where not, or estimated in floats."""

import itertools
import math
from collections.abc import Hashable, Iterator

import numpy as np

from certsep.exact.estimates import Estimate
from certsep.exact.intervals import Intervals
from certsep.exact.matrix import ExactMatrix, ExactRows, Indices, Mask, Matrix
from certsep.network.graph import Graph
from certsep.network.ops.operator import MissingRuleError, Names, Operator
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_PRECISION

_BLOCK_CELLS = 2**17


def in_blocks(
    graph: Graph,
    inputs: ExactRows | Intervals,
    precision: int,
    deadline: Deadline,
    rows: Indices | None = None,
) -> Iterator[Intervals]:
    """Enclose the outputs on some rows, or on all, in blocks that keep temporaries small."""
    for block in row_blocks(graph, inputs, precision, deadline, rows):
        start = inputs.take(block) if isinstance(inputs, Intervals) else Intervals.of(inputs, block)
        yield graph.walk(start, lambda each, *boxes: each.enclose(*boxes, precision=precision))


def row_blocks(
    graph: Graph,
    inputs: ExactRows | Intervals,
    precision: int,
    deadline: Deadline,
    rows: Indices | None = None,
) -> Iterator[Indices]:
    """Cut some rows, or all, into blocks, and show the progress."""
    rows = np.arange(inputs.n_rows) if rows is None else rows
    count = len(rows) * max(graph.widths(inputs.n_columns)) // _BLOCK_CELLS + 1
    activity = f"enclosing to {precision:,} bits" if precision else "exact forward pass"
    for block in np.array_split(rows, min(count, len(rows))):
        deadline.tick(f"{activity}, row {block[0]:,} of {inputs.n_rows:,}")
        yield block


def enclose(
    graph: Graph, inputs: ExactRows | Intervals, precision: int, deadline: Deadline
) -> Intervals:
    """Enclose the outputs at each point, or over each row's whole box."""
    return Intervals.stack(list(in_blocks(graph, inputs, precision, deadline)))


def gained_denominator(graph: Graph, n_inputs: int, precision: int) -> int:
    """Return the factor that every row's denominator gains, which is the origin's own."""
    origin = enclose(graph, Matrix(np.zeros((1, n_inputs), int)), precision, Deadline())
    return int(origin.denominators[0, 0])


def lost_bits(graph: Graph, points: ExactMatrix, deadline: Deadline) -> int:
    """Return about how many binary places the enclosures lose on the way, judged by one row.

    Worst-case errors grow at each layer, by some 2**90 through a deep network in all.
    """
    precision = 128
    while True:
        box = enclose(graph, points.take(np.arange(1)), precision, deadline)
        width = int((box.high - box.low).max()) << precision
        lost = (width // box.denominators[0, 0]).bit_length()
        # Enclosures that are as wide as the values say nothing of how narrow ones would grow.
        if lost + 16 < precision or 2 * precision > MAX_PRECISION:
            return int(lost)
        precision *= 2


def forward(graph: Graph, points: ExactMatrix, deadline: Deadline) -> ExactMatrix:
    """Return the exact outputs of a rational graph."""
    if not graph.is_rational:
        raise MissingRuleError("the outputs are not exact numbers")
    if not graph.nodes:
        return points
    box = enclose(graph, points, 0, deadline)
    return Matrix.from_ratios(box.low, box.denominators)


@np.errstate(all="ignore")
def estimate(graph: Graph, points: ExactMatrix) -> Estimate | None:
    """Run a graph in floats, unless some number is huge."""
    try:
        near = graph.walk(Estimate.of(points.dense()), lambda each, *given: each.estimate(*given))
    except OverflowError:
        return None
    # BLAS may round equal rows apart.
    return near._replace(values=np.where(near.varies, near.values, near.values[0]))


def identified(graph: Graph, start: Intervals, precision: int) -> tuple[Intervals, Names]:
    """Enclose the outputs at points, and give each a name that only equal ones share."""
    numbers, node = dict[Hashable, int](), itertools.count()

    def by_value(box: Intervals, names: Names) -> tuple[Intervals, Names]:
        rows, columns = np.nonzero(box.low == box.high)
        names[rows, columns] = _value_names(box.low[rows, columns], box.denominators[rows, 0])
        return box, names

    def rule(operator: Operator, *given: tuple[Intervals, Names]) -> tuple[Intervals, Names]:
        (boxes, names), tag = zip(*given, strict=True), next(node)
        # Numbers stand for names, which would otherwise nest as deep as the network.
        number = np.frompyfunc(lambda x: numbers.setdefault((tag, x), len(numbers) + 1), 1, 1)
        box = operator.enclose(*boxes, precision=precision)
        return by_value(box, number(operator.identify(*names)))

    exact, rest = graph.split()
    start = exact.walk(start, lambda each, *boxes: each.enclose(*boxes, precision=0))
    return rest.walk(by_value(start, np.empty(start.low.shape, dtype=object)), rule)


def _value_name(numerator: int, denominator: int) -> Hashable:
    """Name a number, with zero as itself. A Fraction would be far slower to make and to hash."""
    shared = math.gcd(numerator, denominator)
    return numerator and (numerator // shared, "/", denominator // shared)


_value_names = np.frompyfunc(_value_name, 2, 1)


def leaders(graph: Graph, points: ExactMatrix) -> Mask:
    """Mark the outputs that may be each point's greatest, at rising precision while several may."""
    rows, precision, marks = np.arange(points.n_rows), 128, None
    while len(rows) and precision <= MAX_PRECISION:
        box = enclose(graph, points.take(rows), 0 if graph.is_rational else precision, Deadline())
        may_lead = np.asarray(box.high >= box.low.max(axis=1, keepdims=True))
        marks = may_lead.copy() if marks is None else marks
        marks[rows] = may_lead
        rows = rows[(may_lead.sum(axis=1) > 1) & (may_lead & (box.low != box.high)).any(axis=1)]
        precision *= 8
    return np.asarray(marks)
