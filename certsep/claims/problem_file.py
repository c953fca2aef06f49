"""The canonical problem that the standalone checker reads. See ``docs/format.md``."""

import functools
import json
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from certsep.exact.matrix import ExactMatrix
from certsep.exact.numbers import to_hex
from certsep.network import Network
from certsep.network.graph import Graph, Node
from certsep.network.layer import (
    Layer,
    is_folded,
    is_pool,
    is_rational,
    names_in_problem,
    parameters_of,
    stated,
)
from certsep.network.model import is_deep
from certsep.network.ops.affine import Affine
from certsep.network.ops.operator import Activation
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.files import PathLike, writing


def write_problem(
    problem: Problem,
    network: Network,
    path: PathLike,
    kept: NDArray[np.bool_],
    deadline: Deadline,
    version: int = 1,
) -> None:
    """Write a problem. Rows that are not kept stay in their places, empty and unlabelled."""
    with writing(path) as file:
        for text in _document(problem, network, kept, deadline, version):
            file.write(text.encode())


def rules_needed(network: Network, version: int = 1) -> set[str]:
    """Return the first word of every kind, activation and operator that the file would have."""
    found = set[str]()
    for layer, nodes in zip(network.layers, _nodes_by_layer(network, version), strict=True):
        found.update(names_in_problem(layer))
        if nodes is not None:
            found.update(["nodes", *(each.operator.parts().name for each in nodes)])
    found = {name.partition(" ")[0] for name in found}
    # Whatever is enclosed has the same witnesses as a sigmoid.
    is_exact = all(map(is_rational, network.layers)) and not is_deep(network)
    return found if is_exact else found | {"sigmoid"}


def _nodes_by_layer(network: Network, version: int) -> list[Sequence[Node] | None]:
    """Return the nodes of each layer that is written as nodes, which version 1 has none of."""
    if version == 1 and all(map(is_folded, network.layers)):
        return [None] * len(network)
    return list(map(_nodes, network.layers))


def _nodes(layer: Layer) -> Sequence[Node] | None:
    graph = stated(layer).graph
    if not is_folded(layer):
        return graph.nodes
    # The checker folds these itself, so the certificate is the same as with version 1.
    steps = [each for each, _ in graph.nodes if not isinstance(each, Activation)]
    is_plain = is_pool(layer) or list(map(type, steps)) == [Affine]
    return None if is_plain else Graph.chain(steps).nodes


def _document(
    problem: Problem, network: Network, kept: NDArray[np.bool_], deadline: Deadline, version: int
) -> Iterator[str]:
    by_layer = _nodes_by_layer(network, version)
    version = 1 if all(nodes is None for nodes in by_layer) else 2
    names = np.array(problem.names, dtype=object)[problem.codes]
    names[~kept] = None
    yield f'{{"format": "certsep-problem", "version": {version},\n'
    yield f'"labels": {json.dumps(names.tolist())},\n"points": '
    yield from _matrix(problem.points, deadline, kept)
    yield ',\n"layers": ['
    for number, (layer, nodes) in enumerate(zip(network.layers, by_layer, strict=True)):
        kind, activation = names_in_problem(layer)
        yield f'{"," if number else ""}\n{{"kind": "{kind}", '
        yield f'"activation": "{activation}", ' if activation else ""
        yield from _weights(layer, deadline) if nodes is None else _graph(nodes, deadline)
        yield "}"
    yield "]}\n"


def _weights(layer: Layer, deadline: Deadline) -> Iterator[str]:
    for start, matrix in zip(('"weight": ', ', "bias": '), parameters_of(layer), strict=True):
        yield start
        yield from _matrix(matrix, deadline)


def _graph(nodes: Sequence[Node], deadline: Deadline) -> Iterator[str]:
    yield '"nodes": ['
    for number, (operator, inputs) in enumerate(nodes):
        name, indices, matrices = operator.parts()
        yield f'{"," if number else ""}\n{{"operator": "{name}", "inputs": {list(inputs)}, '
        yield f'"indices": {[each.tolist() for each in indices]}, "matrices": ['
        for k, matrix in enumerate(matrices):
            yield ", " if k else ""
            yield from _matrix(matrix, deadline)
        yield "]}"
    yield "]"


def _matrix(
    matrix: ExactMatrix, deadline: Deadline, kept: NDArray[np.bool_] | None = None
) -> Iterator[str]:
    common = matrix.numbers.denominator

    @functools.lru_cache(maxsize=2**16)
    def written(cell: float | Fraction) -> str:
        numerator, denominator = cell.as_integer_ratio()
        return to_hex(Fraction(numerator, denominator * common))

    yield f'{{"width": {matrix.n_columns}, "rows": ['
    for number, (columns, cells) in enumerate(matrix.nonzeros()):
        deadline.tick(f"writing row {number:,} of {matrix.n_rows:,}")
        if kept is not None and not kept[number]:
            columns, cells = columns[:0], cells[:0]
        entry = {"columns": columns.tolist(), "values": list(map(written, cells.tolist()))}
        yield (",\n" if number else "\n") + json.dumps(entry, separators=(",", ":"))
    yield "]}"
