"""Tensor operations, lowered exactly to a graph's few operators.

Reshaping moves no data. It changes only a tensor's `layout`, until an operator needs its cells in
order.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.exact.limbs import Integers
from certsep.exact.matrix import Matrix
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network import folding
from certsep.network.folding import ONE, ZERO, Numbers
from certsep.network.graph import Node, UnsupportedError
from certsep.network.ops.affine import Affine
from certsep.network.ops.cells import Add, Join, Product, Scale, Select
from certsep.network.ops.conv import Conv
from certsep.network.ops.functions import Erf, InverseRoot
from certsep.network.ops.operator import Activation, Operator
from certsep.network.ops.pool import MaxPool
from certsep.network.ops.relu import Relu
from certsep.network.ops.sigmoid import Sigmoid
from certsep.network.ops.windows import Axis, n_cells
from certsep.runtime.limits import (
    MAX_CELLS,
    MAX_CONNECTIONS,
    MAX_PRODUCTS,
    MAX_TENSOR_CELLS,
    MAX_WIDTH,
)

RELU = Relu(Fraction(0))


@dataclass(frozen=True, eq=False)
class Tensor:
    """One example's tensor, whose cells are these outputs of a node."""

    node: int
    layout: Integers
    least: Fraction | None = None  # a lower bound on every cell, where one is evident

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.layout.shape)

    def laid_out(self, layout: Integers) -> Tensor:
        """Return the tensor of these outputs of the same node."""
        return Tensor(self.node, np.asarray(layout), self.least)

    def at_least(self, least: Fraction | None) -> Tensor:
        """Return the same tensor, now known to have this bound."""
        return Tensor(self.node, self.layout, least)


Value = Tensor | Numbers


class Builder:
    """The nodes so far. Tensor 0 is the input, and tensor k the output of node k - 1."""

    def __init__(self, shape: Sequence[int]) -> None:
        self.nodes: list[Node] = []
        self.widths = [require_width(shape)]
        self.input = Tensor(0, _in_order(shape))
        self._counts: dict[str, int] = {}

    def apply(self, operator: Operator, shape: Sequence[int], *inputs: Tensor) -> Tensor:
        """Add a node that takes the nodes of these tensors, whatever their layouts."""
        self._count("numbers in all tensors", require_width(shape), MAX_TENSOR_CELLS)
        self.nodes.append(Node(operator, tuple(each.node for each in inputs)))
        self.widths.append(math.prod(shape))
        return Tensor(len(self.nodes), _in_order(shape))

    def is_settled(self, x: Tensor) -> bool:
        """Whether a tensor is all of its node's outputs, in their order."""
        return np.array_equal(x.layout.ravel(), np.arange(self.widths[x.node]))

    def settled(self, x: Tensor) -> Tensor:
        """Make it so. In a layout that is not yet settled, -1 stands for zero."""
        if self.is_settled(x):
            return x
        require_width(x.shape)
        return self.apply(Select(x.layout.ravel()), x.shape, x).at_least(x.least)

    def _whole(self, x: Tensor) -> Tensor:
        """Return the tensor as all of some node's outputs, in any order."""
        return x if folding.is_permutation(x.layout, self.widths[x.node]) else self.settled(x)

    def constant(self, numbers: Numbers, like: Tensor) -> Tensor:
        """Return numbers as a tensor. It hangs on another, from which it takes nothing."""
        require_width(numbers.shape)
        zeros = self.apply(Select(np.full(numbers.size, -1, np.int32)), numbers.shape, like)
        return self.scale(zeros.at_least(Fraction(0)), offsets=numbers)

    def activate(self, x: Tensor, activation: Activation) -> Tensor:
        """Apply a function to each cell."""
        x = self._whole(x)
        return self.apply(activation, x.shape, x).laid_out(x.layout)

    def scale(self, x: Tensor, factors: Numbers = ONE, offsets: Numbers = ZERO) -> Tensor:
        """Multiply by constants and add constants, with broadcasting."""
        shape = broadcast_shape(x.shape, factors.shape, offsets.shape)
        x = x.laid_out(np.broadcast_to(x.layout, shape))
        if (factors == 1).all() and not offsets.any():
            return x
        x = self._whole(x)
        order = np.argsort(x.layout.ravel())
        rows = (np.broadcast_to(each, shape).ravel()[None, order] for each in (factors, offsets))
        found = self.apply(Scale(*map(folding.to_matrix, rows)), shape, x).laid_out(x.layout)
        if x.least is None or x.least < 0 or factors.min() < 0:
            return found
        return found.at_least(x.least * folding.least(factors) + folding.least(offsets))

    def add(self, x: Tensor, y: Value) -> Tensor:
        """Add, with broadcasting."""
        return self._paired(Add(), x, y) if isinstance(y, Tensor) else self.scale(x, offsets=y)

    def negated(self, x: Tensor) -> Tensor:
        """Change the sign."""
        return self.scale(x, folding.negated(ONE))

    def multiply(self, x: Tensor, y: Value) -> Tensor:
        """Multiply, with broadcasting."""
        if not isinstance(y, Tensor):
            return self.scale(x, y)
        if x.node == y.node and np.array_equal(x.layout, y.layout):
            x = self._whole(x)
            square = self.apply(Product(), x.shape, x, x).laid_out(x.layout)
            return square.at_least(max(x.least or Fraction(0), Fraction(0)) ** 2)
        return self._paired(Product(), x, y)

    def _paired(self, operator: Operator, x: Tensor, y: Tensor) -> Tensor:
        shape = broadcast_shape(x.shape, y.shape)
        pair = [self.settled(each.laid_out(np.broadcast_to(each.layout, shape))) for each in (x, y)]
        return self.apply(operator, shape, *pair)

    def joined(self, values: Sequence[Value]) -> list[Tensor]:
        """Return several values, of which one is a tensor, as parts of one node."""
        like = next(each for each in values if isinstance(each, Tensor))
        parts = [x if isinstance(x, Tensor) else self.constant(x, like) for x in values]
        distinct = {each.node: each for each in parts}
        if len(distinct) == 1:
            return parts
        stops = np.cumsum([self.widths[node] for node in distinct]).tolist()
        node = self.apply(Join(), stops[-1:], *distinct.values()).node
        starts = dict(zip(distinct, [0, *stops], strict=False))
        return [Tensor(node, each.layout + starts[each.node]) for each in parts]

    def transform(self, x: Tensor, weight: Numbers) -> Tensor:
        """Apply weights, outputs x inputs, along the last axis."""
        *leading, width = x.shape
        if width != weight.shape[1]:
            raise UnsupportedError(f"has weights for {weight.shape[1]} inputs but is given {width}")
        shape, zeros = (*leading, len(weight)), np.zeros(len(weight), dtype=np.float32)
        if math.prod(leading) > 1:
            rows = x.laid_out(x.layout.reshape(-1, width))
            return self.convolve(rows, weight, zeros, 1, ()).laid_out(_in_order(shape))
        self._count("dense weights", weight.size, MAX_CELLS)
        affine = Affine(folding.to_matrix(weight), folding.to_matrix(zeros[:, None]))
        return self.apply(affine, shape, self.settled(x))

    def convolve(
        self, x: Tensor, kernel: Numbers, bias: Numbers, n_groups: int, axes: Sequence[Axis]
    ) -> Tensor:
        """Apply a kernel of shape (filters, channels a group, ...) to (images, channels, ...)."""
        (n_images, channels), (n_filters, depth) = x.shape[:2], kernel.shape[:2]
        if n_groups < 1 or channels != depth * n_groups or n_filters % n_groups:
            raise UnsupportedError(f"has a kernel that does not fit {channels} channels")
        shape = (n_images, n_filters, *(axis.n_windows for axis in axes))
        self._count("products in convolutions", require_width(shape) * kernel[0].size, MAX_PRODUCTS)
        self.count_connections(n_cells(axes))
        matrices = map(folding.to_matrix, (kernel.reshape(n_filters, -1), bias[:, None]))
        conv = Conv(next(matrices), next(matrices), n_images, n_groups, tuple(axes))
        return self.apply(conv, shape, self.settled(x))

    def pooled(self, x: Tensor, groups: Integers, *, greatest: bool = False) -> Tensor:
        """Sum, or take the greatest of, the node's outputs along the last axis; -1 is none."""
        shape, width = groups.shape[:-1], self.widths[x.node]
        table = groups.reshape(require_width(shape), -1)
        if (table.max(axis=1) < 0).any():
            raise UnsupportedError("has a window that holds only padding")
        ones, zeros = SparseMatrix.of_groups(table, width), np.zeros((len(table), 1), np.float32)
        found = self.apply(MaxPool(ones) if greatest else Affine(ones, Matrix(zeros)), shape, x)
        return found.at_least(x.least if x.least is not None and x.least >= 0 else None)

    def reduced(self, x: Tensor, axes: Sequence[int], *, greatest: bool = False) -> Tensor:
        """Do the same along some axes, which stay with the size 1."""
        x = self._whole(x)  # a cell that is repeated must count each time
        shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
        groups = np.moveaxis(x.layout, axes, range(-len(axes), 0)).reshape(*shape, -1)
        return self.pooled(x, groups, greatest=greatest)

    def mean(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        """Average along some axes, which stay with the size 1."""
        size = math.prod(x.shape[axis] for axis in axes)
        return self.scale(self.reduced(x, axes), folding.inverted(np.array(size, dtype=object)))

    def at_least(self, x: Tensor, bound: Numbers) -> Tensor:
        """Return max(x, bound)."""
        excess = self.activate(self.scale(x, offsets=folding.negated(bound)), RELU)
        return self.scale(excess.at_least(Fraction(0)), offsets=bound)

    def at_most(self, x: Tensor, bound: Numbers) -> Tensor:
        """Return min(x, bound)."""
        minus = folding.negated(ONE)
        return self.scale(self.activate(self.scale(x, minus, bound), RELU), minus, bound)

    def inverse_root(self, x: Tensor) -> Tensor:
        """Return 1 / √x, of a tensor that is evidently positive."""
        if x.least is None or x.least <= 0:
            raise UnsupportedError(
                "needs a tensor that is evidently positive, such as a variance plus a constant"
            )
        # A power of two keeps the bound short, whatever arithmetic gave it.
        least = Fraction(2) ** (
            x.least.numerator.bit_length() - x.least.denominator.bit_length() - 1
        )
        return self.activate(x, InverseRoot(least))

    def reciprocal(self, x: Tensor) -> Tensor:
        """Return 1 / x, of such a tensor."""
        root = self.inverse_root(x)
        return self.multiply(root, root)

    def normalised(self, x: Tensor, axes: Sequence[int], epsilon: Numbers) -> Tensor:
        """Take away the mean along some axes, and divide by √(variance + epsilon)."""
        centred = self.add(x, self.negated(self.mean(x, axes)))
        variance = self.mean(self.multiply(centred, centred), axes)
        return self.multiply(centred, self.inverse_root(self.add(variance, epsilon)))

    def softmax(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        """Use exp(-t) = 1 / sigmoid(t) - 1 for each gap t to the greatest cell."""
        # The ReLU changes no true value, and keeps the enclosures where the sigmoid is large.
        gap = self.add(self.reduced(x, axes, greatest=True), self.negated(x))
        sigmoid = self.activate(self.activate(gap, RELU), Sigmoid()).at_least(Fraction(1, 2))
        powers = self.add(self.reciprocal(sigmoid), folding.negated(ONE))
        total = self.reduced(powers, axes).at_least(Fraction(1))
        return self.multiply(powers, self.reciprocal(total))

    def silu(self, x: Tensor, slope: Numbers = ONE) -> Tensor:
        """Return x sigmoid(slope x)."""
        return self.multiply(x, self.activate(self.scale(x, slope), Sigmoid()))

    def gelu(self, x: Tensor) -> Tensor:
        """Return x (1 + erf(x / √2)) / 2."""
        root = self.inverse_root(self.constant(np.array(2, dtype=np.float32), x))
        half = np.array(0.5, dtype=np.float32)
        return self.multiply(
            x, self.scale(self.activate(self.multiply(x, root), Erf()), half, half)
        )

    def count_connections(self, count: int) -> None:
        """Refuse windows past the limit, before they are listed."""
        self._count("connections in windows", count, MAX_CONNECTIONS)

    def _count(self, what: str, more: int, most: int) -> None:
        self._counts[what] = total = self._counts.get(what, 0) + more
        if total > most:
            raise UnsupportedError(f"makes {total:,} {what} so far; the limit is {most:,}")


def require_width(shape: Sequence[int]) -> int:
    """Return the number of cells in a tensor, unless it has none or too many."""
    if (width := math.prod(shape)) > MAX_WIDTH:
        raise UnsupportedError(
            f"makes {width:,} numbers for each example; the limit is {MAX_WIDTH:,}"
        )
    if not width:
        raise UnsupportedError("makes an empty tensor")
    return width


def broadcast_shape(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape that these broadcast to, which must be within the limit."""
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(str(each) for each in shapes if each)
        raise UnsupportedError(f"has the shapes {listed}, which do not fit") from None
    require_width(shape)
    return shape


def _in_order(shape: Sequence[int]) -> Integers:
    return np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
