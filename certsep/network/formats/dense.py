"""A fully connected layer from its weights and the name of its activation."""

from collections.abc import Callable
from typing import Any

from certsep.exact.matrix import Matrix
from certsep.network.builder import Builder, Tensor
from certsep.network.graph import Graph
from certsep.network.layer import Layer, Name, stated_layer
from certsep.network.ops.affine import Affine
from certsep.network.ops.functions import GeluTanh, Softplus
from certsep.network.ops.registry import activation_named

# The activations that need a graph.
_COMPOSED: dict[str, Callable[[Builder, Tensor], Tensor]] = {
    "gelu": Builder.gelu,
    "silu": Builder.silu,
    "gelu_tanh": lambda builder, x: builder.activate(x, GeluTanh()),
    "softplus": lambda builder, x: builder.activate(x, Softplus()),
}


def layer(weight: Matrix, bias: Matrix, activation: Any, name: str | None = None) -> Layer:
    """Make a layer. One that is malformed is left for `join` to refuse by its number."""
    is_composed = isinstance(activation, str) and activation in _COMPOSED
    plain = Layer(weight, bias, "linear" if is_composed else activation)
    if bias.n_rows != weight.n_rows or not (is_composed or name):
        return plain
    if is_composed:
        builder = Builder([weight.n_columns])
        sums = builder.apply(Affine(weight, bias), [weight.n_rows], builder.input)
        _COMPOSED[activation](builder, sums)
        graph = Graph(tuple(builder.nodes))
    else:
        graph = Graph.chain(
            [Affine(weight, bias), activation_named(activation, f"the module {name!r}")]
        )
    names = (Name(name, len(graph.nodes)),) if name else ()
    return stated_layer(graph, (weight.n_columns, weight.n_rows), names, activation, may_fold=True)
