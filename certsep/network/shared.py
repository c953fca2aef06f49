"""One evaluation of a network that serves many questions, each about some rows at some depth.

Asked in order of depth, it takes no row through an operator twice: once in floats, and once
exactly, at a given precision, if that row's exact features are wanted at all.
"""

from __future__ import annotations

import collections
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from certsep.exact.estimates import Estimate
from certsep.exact.intervals import Intervals
from certsep.exact.matrix import ExactMatrix, ExactRows, Indices, Mask
from certsep.network.evaluation import gained_denominator, row_blocks
from certsep.network.graph import Graph
from certsep.network.model import Network, cuts_of
from certsep.runtime.deadline import Deadline

_MOST_PRECISIONS = 3  # that are remembered, since a deeper cut may need a higher one

_Reached = dict[int, Intervals]  # a row's latest tensor, and the earlier ones that are still needed


class SharedEvaluation:
    """The latest tensors of each row, from which a deeper cut goes on.

    Floats are kept by group of rows, such as a class, because a bound on a column's error and the
    knowledge that it is constant are the sharper the fewer rows they cover.
    """

    def __init__(self, network: Network, points: ExactMatrix, groups: Indices) -> None:
        self._network, self._points, self._groups = network, points.afresh(), groups
        self._graph, self._ends = cuts_of(network)
        self._floats: dict[int, dict[int, Estimate]] = {}
        self._boxes: dict[int, dict[int, _Reached]] = {}  # by precision, and then by row
        self._gained: dict[tuple[int, int], int] = {}  # by tensor and precision

    def cut(self, network: Network, rows: Indices) -> Cut | None:
        """Return the outputs on the rows of whole groups, if the network is a start of this one."""
        if not network.layers or _ids(network) != _ids(self._network)[: len(network)]:
            return None
        return Cut(self, Graph(self._graph.nodes[: self._ends[len(network)]]), rows)

    def gained_denominator(self, graph: Graph, n_inputs: int, precision: int) -> int:
        """Do what the function of this name does, once for each cut."""
        if (key := (len(graph.nodes), precision)) not in self._gained:
            self._gained[key] = gained_denominator(graph, n_inputs, precision)
        return self._gained[key]

    def boxes(self, tensor: int, rows: Indices, precision: int) -> Intervals:
        """Enclose a tensor on a few rows."""
        known = self._boxes[precision] = self._boxes.pop(precision, {})
        for stale in list(self._boxes)[:-_MOST_PRECISIONS]:
            del self._boxes[stale]
        by_latest = collections.defaultdict(list)
        for row in rows.tolist():
            if row not in known or max(known[row]) > tensor:
                known[row] = {0: Intervals.of(self._points, np.array([row]))}
            by_latest[max(known[row])].append(row)
        by_latest.pop(tensor, None)
        for alike in by_latest.values():
            start = {k: Intervals.stack([known[row][k] for row in alike]) for k in known[alike[0]]}
            found = self._graph.advance(
                start, tensor, lambda each, *boxes: each.enclose(*boxes, precision=precision)
            )
            for at, row in enumerate(alike):
                known[row] = {k: box.take(slice(at, at + 1)) for k, box in found.items()}
        return Intervals.stack([known[row][tensor] for row in rows.tolist()])

    def estimate(self, tensor: int, rows: Indices, precision: int) -> Estimate | None:
        """Give a tensor in floats on the rows of whole groups, unless some number is huge."""
        groups, firsts = np.unique(own := self._groups[rows], return_index=True)
        try:
            parts = [self._in_floats(tensor, group) for group in groups.tolist()]
        except OverflowError:
            return None
        varies = np.any([part.varies for part in parts], axis=0)
        if parts[1:] and not varies.all():  # a column may hold another constant in each group
            varies |= _differs(self.boxes(tensor, rows[firsts], precision))
        values = np.empty((len(rows), len(varies)))
        for group, part in zip(groups, parts, strict=True):
            values[own == group] = part.values
        values[:, ~varies] = values[0, ~varies]  # BLAS may round equal rows apart
        return Estimate(values, np.max([part.errors for part in parts], axis=0), varies)

    @np.errstate(all="ignore")
    def _in_floats(self, tensor: int, group: int) -> Estimate:
        known = self._floats.get(group)
        if known is None or max(known) > tensor:
            points = self._points.take(np.flatnonzero(self._groups == group))
            known = {0: Estimate.of(points.dense())}
        known = self._graph.advance(known, tensor, lambda each, *given: each.estimate(*given))
        self._floats[group] = known
        return known[tensor]


def _ids(network: Network) -> list[int]:
    return list(map(id, network.layers))  # equal layers may yet be enclosed by other operators


def _differs(box: Intervals) -> Mask:
    """Mark the columns in which some row's interval is not the first row's."""
    below = box.denominators
    low, high = ((end * below[0] != end[0] * below).any(axis=0) for end in (box.low, box.high))
    return np.asarray(low | high)


@dataclass(frozen=True, eq=False)
class Cut:
    """The outputs of a graph on some rows, which a shared evaluation gives."""

    evaluation: SharedEvaluation
    graph: Graph
    rows: Indices

    def estimate(self, precision: int) -> Estimate | None:
        """Do what `evaluation.estimate` does, for enclosures of this precision."""
        return self.evaluation.estimate(len(self.graph.nodes), self.rows, precision)

    def in_blocks(
        self, points: ExactRows, precision: int, deadline: Deadline, rows: Indices | None
    ) -> Iterator[Intervals]:
        """Do what `evaluation.in_blocks` does, given the points of this cut's rows."""
        for block in row_blocks(self.graph, points, precision, deadline, rows):
            yield self.evaluation.boxes(len(self.graph.nodes), self.rows[block], precision)

    def enclose(self, points: ExactRows, precision: int, deadline: Deadline) -> Intervals:
        """Enclose every row."""
        return Intervals.stack(list(self.in_blocks(points, precision, deadline, None)))
