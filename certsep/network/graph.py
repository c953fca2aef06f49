"""A network as a graph of operators, and the one walk that evaluates it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from certsep.network.ops.cells import Product, Select
from certsep.network.ops.operator import Operator
from certsep.network.ops.relu import Relu

_Value = TypeVar("_Value")


class UnsupportedError(Exception):
    """A model goes on in a way that cannot be followed. The layers so far are good."""


class Node(NamedTuple):
    """An operator and the tensors that it takes: 0 is the input, and k the output of node k - 1.

    Within a layer, 0 is the output of the layer before, -1 that of the one before that, and so on.
    """

    operator: Operator
    inputs: tuple[int, ...]


@dataclass(frozen=True)
class Graph:
    """Nodes in an order of evaluation. The last one's tensor is the output."""

    nodes: tuple[Node, ...]

    @classmethod
    def chain(cls, operators: Iterable[Operator]) -> Graph:
        """Apply each operator to the output of the one before."""
        return cls(tuple(Node(each, (number,)) for number, each in enumerate(operators)))

    @property
    def is_rational(self) -> bool:
        """Whether its outputs are exact numbers."""
        return all(node.operator.is_rational for node in self.nodes)

    def walk(self, start: _Value, rule: Callable[..., _Value]) -> _Value:
        """Apply ``rule(operator, *inputs)`` at each node, and return the output."""
        return self.advance({0: start}, len(self.nodes), rule)[len(self.nodes)]

    def advance(
        self, known: Mapping[int, _Value], tensor: int, rule: Callable[..., _Value]
    ) -> dict[int, _Value]:
        """Walk on from the latest known tensor. Return this one, and any that later nodes need."""
        last_use = {given: at for at, node in enumerate(self.nodes) for given in node.inputs}
        tensors = dict(known)
        for at in range(max(known), tensor):
            operator, inputs = self.nodes[at]
            found = rule(operator, *(tensors[given] for given in inputs))
            tensors = {k: value for k, value in tensors.items() if last_use.get(k, at) > at}
            tensors[at + 1] = found
        return tensors

    def widths(self, n_inputs: int) -> list[int]:
        """Return the width of every tensor, the input first."""
        found = [n_inputs]
        for operator, inputs in self.nodes:
            found.append(operator.width(*(found[given] for given in inputs)))
        return found

    def bends(self, cuts: Sequence[int]) -> list[int] | None:
        """List the tensors that enter a ReLU after the first of the cuts between layers.

        Return None unless the rest is a function of that one alone, and is affine but for those.
        """
        found, constants = set[int](), set[int]()
        for at, (each, inputs) in enumerate(self.nodes[cuts[0] :], start=cuts[0] + 1):
            n_varying = sum(given not in constants for given in inputs)
            is_line = each.is_linear or n_varying <= isinstance(each, Product)
            if min(inputs) < cuts[0] or not (is_line or isinstance(each, Relu)):
                return None
            found.update(() if is_line else inputs)
            if at not in cuts and (
                not n_varying or (isinstance(each, Select) and each.columns.max() < 0)
            ):
                constants.add(at)
        return sorted(found)

    def up_to(self, tensor: int) -> tuple[Graph, dict[int, int]]:
        """Keep only what leads to a tensor. Return that, and each kept tensor's new number."""
        needed = {tensor}
        for at in range(tensor, 0, -1):
            needed.update(self.nodes[at - 1].inputs if at in needed else ())
        numbers = {at: k for k, at in enumerate(sorted(at for at in needed if at > 0), start=1)}
        nodes = (self.nodes[at - 1] for at in numbers)
        kept = (Node(each, tuple(numbers.get(k, k) for k in inputs)) for each, inputs in nodes)
        return Graph(tuple(kept)), numbers

    def split(self) -> tuple[Graph, Graph]:
        """Cut at the last exact tensor on which all the rest depends alone."""
        at = next((k for k, n in enumerate(self.nodes) if not n.operator.is_rational), None)
        if at is None:
            return self, Graph(())
        while (first := min(given for node in self.nodes[at:] for given in node.inputs)) < at:
            at = first
        rest = (Node(each, tuple(k - at for k in inputs)) for each, inputs in self.nodes[at:])
        return Graph(self.nodes[:at]), Graph(tuple(rest))
