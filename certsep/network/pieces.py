"""The pieces on which the end of a network is affine, and relations among its features there."""

import numpy as np

from certsep.exact.limbs import Integers
from certsep.exact.matrix import ExactMatrix, Mask, Matrix
from certsep.network.evaluation import enclose, in_blocks
from certsep.network.graph import Graph, Node
from certsep.network.layer import is_rational, stated_layer
from certsep.network.model import Network, cuts_of, graph_of
from certsep.network.ops.cells import Join, Select
from certsep.runtime.deadline import Deadline


def sides(
    network: Network, depth: int, points: ExactMatrix, precision: int, deadline: Deadline
) -> tuple[Mask, Mask] | None:
    """Mark the ReLUs after this depth that are surely not below zero, and not above, on each row.

    Return None unless the later layers take only that one, and are linear but for ReLUs.
    """
    graph, ends = cuts_of(network, rounds=False)
    if (bends := graph.bends(ends[depth:])) is None:
        return None
    up, down = np.ones((2, points.n_rows, 0), dtype=bool)
    if bends:
        # One more node gathers what enters every ReLU.
        gathered = Graph((*graph.nodes[: bends[-1]], Node(Join(), tuple(bends))))
        blocks = in_blocks(gathered, points, precision, deadline)
        marks = [(box.low >= 0, box.high <= 0) for box in blocks]
        up, down = map(np.vstack, zip(*marks, strict=True))
    return up, down


def last_irrational(network: Network) -> int:
    """Return the least depth after which every layer is rational."""
    return max((k for k, x in enumerate(network.layers, 1) if not is_rational(x)), default=0)


def spanning_table(
    network: Network, points: ExactMatrix, precision: int, deadline: Deadline
) -> Integers | None:
    """Return rows (1, features), up to positive factors, whose span holds each point's true one.

    Each point is enclosed after the last irrational layer. If the rest is affine on that box, its
    exact values at one corner and at that corner's neighbours span all that it takes there.
    """
    depth = last_irrational(network)
    found = sides(network, depth, points, precision, deadline)
    if found is None or not (found[0] | found[1]).all():
        return None
    box, table = enclose(graph_of(network[:depth], rounds=False), points, precision, deadline), []
    rest = graph_of(network[depth:], rounds=False)
    for low, high, below in zip(box.low, box.high, box.denominators, strict=True):
        wide = np.flatnonzero(low != high)
        corners = np.tile(low, (len(wide) + 1, 1))
        corners[np.arange(len(wide)), wide] = high[wide]
        values = enclose(rest, Matrix.from_ratios(corners, below[None]), 0, deadline)
        table.append(np.hstack([values.denominators, values.low]))
    return np.vstack(table)


def with_rational_ending(
    network: Network, depth: int, precision: int, deadline: Deadline
) -> Network:
    """Replace the affine layers after a depth, if they are irrational, by one that is near them.

    Rounding would make their dependent features independent, and so mislead a search.
    """
    if (graph := graph_of(ending := network[depth:])).is_rational:
        return network
    corners = Matrix(np.eye((width := ending.layers[0].n_inputs) + 1, width, dtype=np.int8))
    *images, origin = enclose(graph, corners, precision, deadline).middles().to_objects()
    near = Network.dense([((np.array(images) - origin).T, origin)], "linear")
    return Network(network.layers[:depth] + near.layers)


def without_features(network: Network, columns: list[int]) -> Network:
    """Return the network with zeros in the place of these outputs."""
    if not columns or not network.layers:
        return network
    kept = np.arange(width := network.layers[-1].n_outputs)
    kept[columns] = -1
    last = stated_layer(Graph((Node(Select(kept), (0,)),)), (width, width), (), "", may_fold=False)
    return Network((*network.layers, last))
