"""A graph's outputs as features: in floats for all rows, and exactly for a few.

Most rows are far from any plane that matters, so their exact features are never needed.
"""

import functools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certsep.exact.estimates import LEAST_PRECISION, ROUNDOFF, UNDERFLOW, Estimate
from certsep.exact.float_view import FloatView
from certsep.exact.intervals import Intervals
from certsep.exact.limbs import Integers
from certsep.exact.matrix import ExactMatrix, ExactRows, Indices, Matrix, Rows
from certsep.exact.scaling import view_of
from certsep.network.evaluation import enclose, estimate, forward, gained_denominator, in_blocks
from certsep.network.graph import Graph
from certsep.network.shared import Cut
from certsep.runtime.deadline import Deadline

_SHARP = 2.0**-16  # a column's error bound beside its spread, past which floats are little help


class _Row(NamedTuple):
    box: Intervals
    integers: Integers
    denominator: int


class Outputs(ExactRows):
    """The exact outputs, or the midpoints of their enclosures, each row found when it is wanted."""

    def __init__(
        self, graph: Graph, points: ExactRows, precision: int = 0, cut: Cut | None = None
    ) -> None:
        self._points, self._precision = points, precision
        self._in_blocks = cut.in_blocks if cut else functools.partial(in_blocks, graph)
        self.n_columns = graph.widths(points.n_columns)[-1]
        # The factor that all rows' denominators gain is kept apart, as the unit.
        gained = (cut.evaluation.gained_denominator if cut else gained_denominator)(
            graph, points.n_columns, precision
        )
        self._common = gained * (2 if precision else points.unit.denominator)
        self._known: dict[int, _Row] = {}

    @property
    def n_rows(self) -> int:
        return self._points.n_rows

    @property
    def unit(self) -> Fraction:
        return Fraction(1, self._common)

    def take(self, rows: Indices) -> Intervals:
        """Return the enclosures of some rows."""
        return Intervals.stack([each.box for each in self._rows(rows.tolist())])

    def integer_rows(self, rows: Rows | slice) -> tuple[Integers, list[int]]:
        found = self._rows(range(self.n_rows)[rows] if isinstance(rows, slice) else list(rows))
        integers = np.array([each.integers for each in found], dtype=object)
        return integers.reshape(-1, self.n_columns), [each.denominator for each in found]

    def _rows(self, wanted: Sequence[int]) -> list[_Row]:
        if missing := [row for row in wanted if row not in self._known]:
            at = np.array(missing)
            blocks = self._in_blocks(self._points, self._precision, Deadline(), at)
            boxes = (each.take(slice(k, k + 1)) for each in blocks for k in range(each.n_rows))
            self._known.update(zip(missing, map(self._row, boxes), strict=True))
        return [self._known[row] for row in wanted]

    def _row(self, box: Intervals) -> _Row:
        integers, denominator = box.low[0], box.denominators[0, 0]
        if self._precision:
            integers, denominator = integers + box.high[0], 2 * denominator
        shared = math.gcd(denominator, self._common)
        scaled = integers if shared == self._common else integers * (self._common // shared)
        return _Row(box, scaled, denominator // shared)


def features(
    graph: Graph, points: ExactMatrix, deadline: Deadline, *, shift: bool, cut: Cut | None = None
) -> tuple[ExactRows, FloatView]:
    """Return the exact outputs and their view: lazily, wherever floats show them sharply.

    A cut, if there is one, gives this graph's outputs on these points.
    """
    if graph.nodes and (view := _sharp_view(graph, points, shift, 0, cut)):
        return Outputs(graph, points, 0, cut), view
    if cut is None:
        exact = forward(graph, points, deadline)
    else:
        box = cut.enclose(points, 0, deadline)
        exact = Matrix.from_ratios(box.low, box.denominators)
    return exact, view_of(exact, shift=shift)


def enclosures(
    graph: Graph,
    points: ExactMatrix,
    precision: int,
    deadline: Deadline,
    *,
    shift: bool,
    cut: Cut | None = None,
) -> tuple[Outputs | Intervals, FloatView | None]:
    """Return the outputs' enclosures: lazily, if there is a sharp view that covers them whole."""
    if precision >= LEAST_PRECISION and (view := _sharp_view(graph, points, shift, precision, cut)):
        return Outputs(graph, points, precision, cut), view
    if cut is None:
        return enclose(graph, points, precision, deadline), None
    return cut.enclose(points, precision, deadline), None


@np.errstate(under="ignore")
def _sharp_view(
    graph: Graph, points: ExactMatrix, shift: bool, precision: int, cut: Cut | None
) -> FloatView | None:
    near = cut.estimate(precision) if cut else estimate(graph, points)
    if near is None or not _is_sharp(near, shift):
        return None
    return view_of(Matrix(near.values), shift=shift).with_errors(near.errors)


def _is_sharp(near: Estimate, shift: bool) -> bool:
    """Whether a view would show every column, and leave out only those that add nothing."""
    low, high = near.values.min(axis=0), near.values.max(axis=0)
    constants = np.inf if shift else np.abs(high)
    return bool((near.errors <= _SHARP * np.where(near.varies, high - low, constants)).all())


def may_repeat(graph: Graph, points: ExactMatrix, signs: NDArray[np.int8]) -> Indices:
    """Return the rows whose outputs floats cannot tell from those of all rows of the other sign."""
    if (near := estimate(graph, points)) is None:
        return np.arange(len(signs))
    mix = np.random.default_rng(0).uniform(1, 2, len(near.errors))
    error = (near.errors + 4 * (len(mix) + 8) * ROUNDOFF * near.sizes + UNDERFLOW) @ mix
    order = np.argsort(hashes := near.values @ mix)
    runs = np.empty_like(order)
    runs[order] = np.r_[0, np.cumsum(np.diff(hashes[order]) > 4 * error)]
    return np.flatnonzero(np.isin(runs, np.intersect1d(runs[signs < 0], runs[signs > 0])))
