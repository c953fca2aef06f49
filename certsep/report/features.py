"""A network's features as a report needs them, which is without proof."""

from certsep.exact.float_view import FloatView
from certsep.exact.matrix import ExactMatrix, ExactRows
from certsep.exact.scaling import view_of
from certsep.network.evaluation import enclose
from certsep.network.model import Network, graph_of
from certsep.network.outputs import features
from certsep.runtime.deadline import Deadline


def near_features(
    network: Network, points: ExactMatrix, precision: int | None, *, shift: bool = False
) -> tuple[ExactRows, FloatView]:
    """Return the features, or the middles of their enclosures, and their view."""
    if (graph := graph_of(network)).is_rational:
        return features(graph, points, Deadline(), shift=shift)
    middles = enclose(graph, points, precision or 64, Deadline()).middles()
    return middles, view_of(middles, shift=shift)
