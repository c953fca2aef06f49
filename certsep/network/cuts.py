"""Parting a model's graph into layers.

A layer starts at a matrix product, a convolution or a pool. While the model is a *chain* of those,
of constants and of plain activations, it ends with one activation, and later constants go into the
next product. From the first other operator on, it takes all that follows up to the next product.
"""

import enum
from collections.abc import Collection, Iterable, Mapping

from certsep.network import folding
from certsep.network.builder import Builder, Tensor
from certsep.network.graph import Graph, Node
from certsep.network.layer import Layer, Layers, Name, stated_layer
from certsep.network.ops.cells import Scale, Select
from certsep.network.ops.conv import Conv


class Role(enum.Enum):
    """What an operation means for the layers."""

    PRODUCT = enum.auto()
    POOL = enum.auto()
    CONSTANT = enum.auto()  # a product or sum with one
    ACTIVATION = enum.auto()
    MOVE = enum.auto()
    OTHER = enum.auto()


class Cuts:
    """The tensors at which layers end, as operations are added to a builder."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.ends: list[int] = []
        self.is_chain = True
        self.has_product = False  # whether the last layer starts with one, or with a pool
        self.takes: tuple[Role, ...] = ()  # what the chain's last layer can still take
        self._n_chained = self.n_fixed = 0  # layers; the second can no longer grow
        self._steps: dict[int, str] = {}  # the operation that ends at each tensor

    @property
    def last(self) -> int:
        return self.ends[-1] if self.ends else 0

    @property
    def may_grow(self) -> bool:
        return len(self.ends) > self.n_fixed

    def leave_chain(self, *, fixed: bool) -> None:
        """Go on by the general rule. If `fixed`, the layers so far stay as they are."""
        self.is_chain, self._n_chained = False, len(self.ends)
        self.n_fixed = len(self.ends) if fixed else max(len(self.ends) - 1, 0)

    def prepared(self, role: Role, x: Tensor) -> Tensor:
        """Return the tensor for a chain's next operation, which may need it in order."""
        if role is Role.ACTIVATION and not self._takes(role, x):
            return self._builder.settled(x)
        if role is Role.POOL and x.node != self.last:
            self.ends.append((x := self._builder.settled(x)).node)
        return x

    def follow(self, role: Role, step: str, inputs: Collection[Tensor], output: Tensor) -> None:
        """Take in an operation that has just been built."""
        if output.node in {each.node for each in inputs}:
            return
        self._steps[output.node] = step
        if role in (Role.PRODUCT, Role.POOL):
            self.ends.append(output.node)
            self.has_product = True
            self.takes = (
                (Role.ACTIVATION,) if role is Role.POOL else (Role.ACTIVATION, Role.CONSTANT)
            )
        elif any(self._takes(role, each) for each in inputs):
            self.ends[-1] = output.node
        elif role is Role.ACTIVATION if self.is_chain else self._starts(role):
            self.ends.append(output.node)
            self.has_product = False
        if role in (Role.ACTIVATION, Role.OTHER):
            self.takes = ()

    def _takes(self, role: Role, x: Tensor) -> bool:
        if x.node != self.last or not self.may_grow:
            return False
        return role in self.takes if self.is_chain else role is not Role.MOVE

    def _starts(self, role: Role) -> bool:
        return not self.may_grow and role not in (Role.CONSTANT, Role.MOVE)

    def keep(self, outputs: Iterable[Tensor]) -> None:
        """End a layer at each of a model's other outputs, but not inside the fixed layers."""
        fixed = self.ends[self.n_fixed - 1] if self.n_fixed else 0
        self.ends = sorted({*self.ends, *(each.node for each in outputs if each.node > fixed)})

    def finish(self, output: Tensor) -> Tensor:
        """Make the last layer's outputs this tensor's cells, in order."""
        is_last = output.node == self.last and self.may_grow
        if output.node < self.last:  # what came later was needed only for its shape
            output = self._builder.apply(Select(output.layout.ravel()), output.shape, output)
        if (output := self._builder.settled(output)).node > self.last:
            self.ends[len(self.ends) - is_last :] = [output.node]
        return output

    def layers(self, names: Mapping[str, Tensor]) -> Layers:
        """Make the layers, each with the names of its tensors."""
        bodies, builder, found = self._bodies(), self._builder, list[Layer]()
        ends = [0, *bodies]
        homes = {node: end for end, body in reversed(bodies.items()) for node in body}
        homes |= {end: end for end in bodies} | {0: ends[1] if bodies else 0}
        named: dict[int, list[tuple[str, Tensor]]] = {}
        for text, x in names.items():
            named.setdefault(homes.get(x.node, -1), []).append((text, x))
        for depth, (end, body) in enumerate(bodies.items()):
            local = {node: k - depth for k, node in enumerate(ends[: depth + 1])}
            local |= {node: k for k, node in enumerate(body, start=1)}
            nodes = (builder.nodes[node - 1] for node in body)
            graph = Graph(tuple(Node(op, tuple(map(local.__getitem__, xs))) for op, xs in nodes))
            own = tuple(
                Name(text, local[x.node], None if builder.is_settled(x) else x.layout.ravel())
                for text, x in named.get(end, [])
            )
            steps = " ".join(self._steps[node] for node in body if node in self._steps)
            may_fold = self.is_chain or depth < self._n_chained or _is_quick_to_fold(graph)
            widths = builder.widths[ends[depth]], builder.widths[end]
            found.append(stated_layer(graph, widths, own, steps, may_fold=may_fold))
        return tuple(found)

    def _bodies(self) -> dict[int, list[int]]:
        """List each layer's tensors. One that two layers need becomes the end of a layer itself."""
        ends, fixed = set(self.ends), self.ends[self.n_fixed - 1] if self.n_fixed else 0
        users: dict[int, set[int]] = {}
        for node in range(self.last, 0, -1):
            if node in ends or (len(users.get(node, ())) > 1 and node > fixed):
                ends.add(node)
                users[node] = {node}
            for given in self._builder.nodes[node - 1].inputs:
                users.setdefault(given, set()).update(users.get(node, ()))
        bodies: dict[int, list[int]] = {end: [] for end in sorted(ends)}
        for node in sorted(users.keys() - {0}):
            for end in users[node]:
                bodies[end].append(node)
        return bodies


def _is_quick_to_fold(graph: Graph) -> bool:
    """Whether it has neither a convolution nor a fraction, which would lengthen every weight."""
    return not any(
        isinstance(each, Conv) or (isinstance(each, Scale) and not folding.has_floats(each))
        for each, _ in graph.nodes
    )
