"""Layers, by which users count and cut a network. Each is a few operators."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

from certsep.errors import InputError
from certsep.exact.limbs import Integers
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network import folding
from certsep.network.graph import Graph, Node
from certsep.network.ops.affine import Affine, neuron_keys, row_keys
from certsep.network.ops.cells import Select
from certsep.network.ops.conv import Conv
from certsep.network.ops.pool import MaxPool
from certsep.network.ops.registry import activation_named
from certsep.runtime.limits import (
    MAX_CELLS,
    MAX_WIDTH,
)

KINDS = ("dense", "conv", "sparse", "maxpool")


class Name(NamedTuple):
    """What a model calls a tensor of a layer's graph, or some of its cells."""

    text: str
    tensor: int
    columns: Integers | None = None


class Stated(NamedTuple):
    """A layer's operators as the model states them."""

    graph: Graph
    n_inputs: int
    n_outputs: int
    names: tuple[Name, ...]
    is_folded: bool  # whether its digest and enclosures are those of the one matrix that it equals


@dataclass(frozen=True, eq=False, repr=False)
class Layer:
    """The layer ``activation(weight @ x + bias)``, a pool, or a graph of operators.

    Attributes
    ----------
    activation : str
        For a graph, the names of the model's operators.
    kind : {"dense", "conv", "sparse", "maxpool", "graph"}
        The first three differ only in how they are stored. Each output of a pool is the activation
        of the greatest input among those that its row of `weight` marks with a 1. A graph has no
        `weight` or `bias`, and may take the outputs of any earlier layers.
    """

    _matrix: ExactMatrix | None  # None if it is stated
    _bias: Matrix | None  # one column
    activation: str
    kind: str = "dense"
    _stated: Stated | None = None

    @cached_property
    def _parameters(self) -> tuple[ExactMatrix, Matrix]:
        if self._stated is None:
            return cast(ExactMatrix, self._matrix), cast(Matrix, self._bias)
        if (chain := folding.as_chain(self._stated.graph, self.n_inputs)) is None:
            raise InputError(f"the layer {self!r} has no single matrix of weights")
        return folding.folded(chain, self.n_inputs)

    @cached_property
    def weight(self) -> tuple[tuple[int | Fraction, ...], ...]:
        """The exact weights, one row an output."""
        return tuple(map(tuple, self._parameters[0].dense(MAX_CELLS).to_objects()))

    @cached_property
    def bias(self) -> tuple[int | Fraction, ...]:
        """The exact biases."""
        return tuple(self._parameters[1].to_objects()[:, 0])

    @property
    def n_inputs(self) -> int:
        """The number of outputs of the layer before."""
        return self._stated.n_inputs if self._stated else self._parameters[0].n_columns

    @property
    def n_outputs(self) -> int:
        """The number of outputs."""
        return self._stated.n_outputs if self._stated else self._parameters[0].n_rows

    @property
    def names(self) -> tuple[str, ...]:
        """What the model calls its outputs: modules from the outermost in, and then tensors."""
        graph, _, _, names, _ = stated(self)
        return tuple(x.text for x in names if x.tensor == len(graph.nodes) and x.columns is None)

    def __eq__(self, other: object) -> bool:
        return _key(self) == _key(other) if isinstance(other, Layer) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.n_inputs, self.n_outputs))

    def __repr__(self) -> str:
        activation = "" if is_pool(self) and self.activation == "linear" else f", {self.activation}"
        return f"<{self.kind} {self.n_inputs} -> {self.n_outputs}{activation}>"


Layers = tuple[Layer, ...]


def parameters_of(layer: Layer) -> tuple[ExactMatrix, Matrix]:
    """Return the weights as they are stored, and the biases as a column."""
    return layer._parameters


def is_pool(layer: Layer) -> bool:
    """Whether it takes maxima in place of sums."""
    return layer.kind == "maxpool"


def is_folded(layer: Layer) -> bool:
    """Whether proofs take it as one matrix and an activation, as version 1 of the files does."""
    return layer._stated is None or layer._stated.is_folded


def is_rational(layer: Layer) -> bool:
    """Whether it takes exact numbers to exact numbers."""
    return stated(layer).graph.is_rational


def reach(layer: Layer) -> int:
    """Return how many layers it reaches back past the one before."""
    return -min(0, *(given for node in stated(layer).graph.nodes for given in node.inputs))


def is_affine(layer: Layer) -> bool:
    """Whether it is a linear map of the layer before and a shift, which may be irrational."""
    return stated(layer).graph.bends([0]) == []


def names_in_problem(layer: Layer) -> tuple[str, str]:
    """Return its kind and any one activation, as the problem file and the digest write them."""
    if not is_folded(layer):
        return "graph", ""
    kind = "maxpool" if is_pool(layer) else "dense"
    return kind, activation_named(layer.activation).name_in_problem


def stated(layer: Layer) -> Stated:
    """Return its operators as they were given."""
    return layer._stated or Stated(folded_graph(layer), layer.n_inputs, layer.n_outputs, (), True)


def folded_graph(layer: Layer) -> Graph:
    """Return its one matrix or pool, and its activation."""
    weight, bias = layer._parameters
    first = MaxPool(cast(SparseMatrix, weight)) if is_pool(layer) else Affine(weight, bias)
    return Graph.chain([first, activation_named(layer.activation)])


def stated_layer(
    graph: Graph, widths: tuple[int, int], names: tuple[Name, ...], steps: str, *, may_fold: bool
) -> Layer:
    """Make a layer of a graph. `steps` names its operators, unless it equals a plainer layer."""
    if (chain := folding.as_chain(graph, widths[0])) is None:
        return Layer(None, None, steps, "graph", Stated(graph, *widths, names, False))
    if isinstance(chain.main, MaxPool):
        kind = "maxpool"
    elif isinstance(chain.main, Conv):
        kind = "conv" if chain.main.axes else "sparse"
    else:
        kind = "dense" if chain.main and isinstance(chain.main.weight, Matrix) else "sparse"
    activation = chain.activation.name if chain.activation else "linear"
    return Layer(None, None, activation, kind, Stated(graph, *widths, names, may_fold))


def until(layers: Layers, text: str) -> Layers | None:
    """Return the layers up to a named tensor, of which the last may be only a part of one."""
    for depth, layer in enumerate(layers):
        graph, n_inputs, _, names, may_fold = stated(layer)
        if (name := next((x for x in names if x.text == text), None)) is None:
            continue
        if name.columns is None and name.tensor in (0, len(graph.nodes)):
            return layers[: depth + bool(name.tensor)]
        graph, numbers = graph.up_to(name.tensor)
        if name.columns is not None:
            graph = Graph((*graph.nodes, Node(Select(name.columns), (len(graph.nodes),))))
        kept = [x._replace(tensor=numbers[x.tensor]) for x in names if x.tensor in numbers]
        names = (Name(text, len(graph.nodes)), *(x for x in kept if x.text != text))
        earlier = [layers[0].n_inputs, *(each.n_outputs for each in layers[:depth])]
        widths = n_inputs, checked_widths(graph, earlier, text)[-1]
        return (
            *layers[:depth],
            stated_layer(graph, widths, names, f"up to {text}", may_fold=may_fold),
        )
    return None


def join(layers: Iterable[Layer]) -> Layers:
    """Line up layers, whose activations must be known and whose shapes must fit."""
    built, widths = list[Layer](), list[int]()
    for number, layer in enumerate(layers, start=1):
        if widths and widths[-1] != layer.n_inputs:
            raise InputError(
                f"layer {number} takes {layer.n_inputs} inputs "
                f"but layer {number - 1} gives {widths[-1]}"
            )
        widths = widths or [layer.n_inputs]
        if layer._stated is None:
            activation = activation_named(layer.activation, f"layer {number}").name
            if (bias := layer._parameters[1].values).shape != (layer.n_outputs, 1):
                raise InputError(
                    f"layer {number} has {layer.n_outputs} rows of weights but "
                    f"{bias.size} biases; W must be outputs x inputs"
                )
            layer = dataclasses.replace(layer, activation=activation)
        built.append(layer)
        widths.append(layer.n_outputs)
    return tuple(built)


def checked_widths(graph: Graph, earlier: Sequence[int], where: str) -> list[int]:
    """Return the widths of a layer's tensors after the earlier layers', if its nodes all fit."""
    widths = list(earlier)
    for at, (each, inputs) in enumerate(graph.nodes):
        is_placed = all(-len(earlier) < given <= at for given in inputs)
        given = [widths[len(earlier) - 1 + k] for k in inputs] if is_placed else []
        if not each.fits(*given):
            raise InputError(f"{where}, node {at + 1} does not fit its inputs")
        if (width := each.width(*given)) > MAX_WIDTH and type(each) is not Affine:
            raise InputError(f"{where}, node {at + 1} has more than {MAX_WIDTH:,} outputs")
        widths.append(width)
    return widths[len(earlier) - 1 :]


def _key(layer: Layer) -> Hashable:
    """Return what equal layers share: all that the digest holds."""
    if is_folded(layer):
        return is_pool(layer), layer.activation, layer.n_inputs, *neuron_keys(*layer._parameters)
    nodes = ((node.operator.parts(), node.inputs) for node in stated(layer).graph.nodes)
    return layer.n_inputs, *(
        (name, inputs, *(tuple(x.tolist()) for x in lists), *(tuple(row_keys(x)) for x in matrices))
        for (name, lists, matrices), inputs in nodes
    )
