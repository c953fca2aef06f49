"""A network as a graph of operators, and the one walk that evaluates it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from certsep.network.ops.operator import Operator

_Value = TypeVar("_Value")

# A few bytes of a model can describe a convolution of any size.
MAX_WIDTH = 2**20
MAX_CONNECTIONS = 5 * 10**7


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
        return next(self.tensors(start, rule, [len(self.nodes)]))

    def tensors(
        self, start: _Value, rule: Callable[..., _Value], wanted: Sequence[int]
    ) -> Iterator[_Value]:
        """Yield these tensors in order, from one walk that keeps only what it still needs."""
        last_use = {given: at for at, node in enumerate(self.nodes) for given in node.inputs}
        tensors = {0: start}
        if 0 in wanted:
            yield start
        for at, (operator, inputs) in enumerate(self.nodes):
            tensors[at + 1] = rule(operator, *(tensors[given] for given in inputs))
            for given in {given for given in inputs if last_use[given] == at}:
                del tensors[given]
            if at + 1 in wanted:
                yield tensors[at + 1]

    def widths(self, n_inputs: int) -> list[int]:
        """Return the width of every tensor, the input first."""
        found = [n_inputs]
        for operator, inputs in self.nodes:
            found.append(operator.width(*(found[given] for given in inputs)))
        return found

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
