"""The row builder for two classes: aᵢ = sᵢ(xᵢ, 1), on the features after a network."""

from dataclasses import dataclass, replace

import numpy as np

from certsep.claims.separability.claim import Witness
from certsep.exact.system import ExactSystem, FilteredSystem, IntervalSystem, System
from certsep.network.evaluation import enclose
from certsep.network.graph import Graph
from certsep.network.model import Network, graph_of
from certsep.network.outputs import Outputs, enclosures, features
from certsep.network.shared import Cut, SharedEvaluation
from certsep.problem import Pair
from certsep.runtime.deadline import Deadline

_SMALL = 2**12  # cells in all tensors, up to which a verification uses no rounded float
_SPARE = 1.1  # rows for each weighted one, below which a filter would rule out next to none


@dataclass(frozen=True, eq=False)
class EvaluatedPair(Pair):
    """A pair among many. Their searches share one evaluation, and their verifications another."""

    evaluation: SharedEvaluation
    verifiers: SharedEvaluation


def _graph_and_cut(pair: Pair, network: Network) -> tuple[Graph, Cut | None]:
    cut = pair.evaluation.cut(network, pair.rows) if isinstance(pair, EvaluatedPair) else None
    return cut.graph if cut else graph_of(network), cut


def filtered_system(
    pair: Pair, network: Network, has_intercept: bool, deadline: Deadline
) -> FilteredSystem:
    """Build the system on rational features, with their view in floats."""
    graph, cut = _graph_and_cut(pair, network)
    exact, view = features(graph, pair.points, deadline, shift=has_intercept, cut=cut)
    return FilteredSystem(exact, pair.signs, has_intercept, view)


def exact_system(pair: Pair, network: Network, has_intercept: bool) -> ExactSystem:
    """Build the system on rational features, of which each row is computed when it is wanted."""
    (graph, cut), points = _graph_and_cut(pair, network), pair.points.afresh()
    rows = Outputs(graph, points, 0, cut) if graph.nodes else points
    return ExactSystem(rows, pair.signs, has_intercept)


def interval_system(
    pair: Pair, network: Network, has_intercept: bool, precision: int, deadline: Deadline
) -> IntervalSystem:
    """Build the system on enclosures, with a view in floats if they show them sharply."""
    (graph, cut), points = _graph_and_cut(pair, network), pair.points.afresh()
    boxes, view = enclosures(graph, points, precision, deadline, shift=has_intercept, cut=cut)
    return IntervalSystem(boxes, pair.signs, has_intercept, view)


def midpoint_system(system: IntervalSystem) -> FilteredSystem:
    """Build the system on the midpoints of enclosures."""
    boxes, rest = system.features, (system.signs, system.has_intercept)
    if isinstance(boxes, Outputs) and system.view:
        return FilteredSystem(boxes, *rest, system.view)
    return FilteredSystem.of(boxes.take(np.arange(len(system.signs))).middles(), *rest)


def system_to_verify(
    pair: Pair, network: Network, has_intercept: bool, witness: Witness, deadline: Deadline
) -> System:
    """Build the system from the points alone. Floats help only to score a plane on many cells."""
    if isinstance(pair, EvaluatedPair):  # nothing that a search has computed goes further
        pair = replace(pair, evaluation=pair.verifiers)
    graph, points = graph_of(network), pair.points.afresh()
    if witness.precision is not None:
        if points.n_rows * sum(graph.widths(points.n_columns)) <= _SMALL:
            boxes = enclose(graph, points, witness.precision, deadline)
            return IntervalSystem(boxes, pair.signs, has_intercept)
        return interval_system(pair, network, has_intercept, witness.precision, deadline)
    has_spare_rows = points.n_rows > _SPARE * len(witness.weights.rows)
    is_scanned = (witness.plane or witness.is_bisected) and has_spare_rows
    if is_scanned and points.n_rows * sum(graph.widths(points.n_columns)) > _SMALL:
        return filtered_system(replace(pair, points=points), network, has_intercept, deadline)
    return exact_system(pair, network, has_intercept)
