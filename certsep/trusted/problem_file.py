"""The problem file: labels, sparse rational points, and layers."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

from certsep.trusted.base import (
    READERS,
    Box,
    Point,
    Problem,
    T,
    expect,
    integer,
    parse_json,
    read,
    rule_for,
)
from certsep.trusted.words import count

Ratio = tuple[int, int]  # a numerator and a positive denominator
Row = tuple[list[int], list[int], int]  # a Point as two lists, which take less memory
Activate = Callable[[Box, int], Box]  # encloses an activation, to so many binary places
# Of an output: what it computes, and from which input cells, or None for all.
Label = Callable[[int], tuple[Any, list[int] | None]]


class Matrix(NamedTuple):
    """A layer's weights, one row an output, or its column of biases."""

    width: int
    rows: list[Point]


class Node(NamedTuple):
    """An operator in a layer. It takes node k from 1, the layer before as 0, and so on back."""

    enclose: Callable[[list[Box], int], Box]
    inputs: list[int]
    width: int
    label: Label
    is_exact: bool  # whether, given a precision of 0, a point stays a point
    shape: str  # as the point moves: a "line" if affine, a "bend" if a ReLU, or else a "curve"


class Layer(NamedTuple):
    """A layer as the digest states it, and the nodes that enclose its outputs."""

    kind: str
    activation: str
    weight: Matrix
    bias: Matrix
    nodes: list[Node]

    @property
    def is_exact(self) -> bool:
        """Whether its outputs are rational."""
        return all(node.is_exact for node in self.nodes)

    def walk(self, earlier: list[T], rule: Callable[[Node, list[T]], T]) -> T:
        """Apply a rule at each node, after the point and the earlier layers gave these."""
        own: list[T] = []
        for node in self.nodes:
            own.append(rule(node, [(own if k > 0 else earlier)[k - 1] for k in node.inputs]))
        return own[-1]

    def enclose(self, earlier: list[Box], precision: int) -> Box:
        """Enclose its outputs."""
        return self.walk(earlier, lambda node, boxes: node.enclose(boxes, precision))


LAYERS: dict[str, Callable[[Matrix, Matrix], Callable[[Box], Box]]] = {}  # each lists every output
# By an activation's first word, with the space if a parameter follows: its rule, and `is_exact`.
ACTIVATIONS: dict[str, Callable[[str], tuple[Activate, bool]]] = {}
STATED: dict[str, Callable[[Any, list[Layer], int], Layer]] = {}  # reads a layer that has nodes


def by_neuron(weight: Matrix, bias: Matrix) -> Label:
    """Label each output by its weights and bias, as a function of all the inputs."""
    return lambda j: (tuple((*row.items(), q) for row, q in (weight.rows[j], bias.rows[j])), None)


def make_layer(kind: str, activation: str, weight: Matrix, bias: Matrix) -> Layer:
    """Return a layer with the rules of its own kind and activation, which must have them."""
    expect(bias.width == 1 and len(bias.rows) == len(weight.rows) > 0, "one bias an output")
    name, space, parameter = activation.partition(" ")
    weigh, width = rule_for(kind, LAYERS)(weight, bias), len(weight.rows)
    activate, is_exact = rule_for(name + space, ACTIVATIONS)(parameter)
    label = by_neuron(weight, bias)
    nodes = [
        Node(lambda boxes, _: weigh(boxes[0]), [0], width, label, True, shape_of(kind)),
        Node(
            lambda boxes, bits: activate(boxes[0], bits),
            [1],
            width,
            by_cell,
            is_exact,
            shape_of(name),
        ),
    ]
    return Layer(kind, activation, weight, bias, nodes)


def shape_of(name: str) -> str:
    """Return the shape of a kind of layer, or of an activation by its first word."""
    return {"dense": "line", "linear": "line", "relu": "bend", "leaky": "bend"}.get(name, "curve")


def by_cell(column: int) -> tuple[None, list[int]]:
    """Label an activation's output, which is the one function of the cell in its place."""
    return None, [column]


@functools.lru_cache(maxsize=2**16)
def cell(text: str) -> Ratio:
    """Return a value that is not zero, and is written in lowest terms."""
    top, slash, bottom = text.partition("/")
    numerator, denominator = integer(top), integer(bottom) if slash else 1
    is_lowest = denominator > 0 and math.gcd(numerator, denominator) == 1
    expect(numerator != 0 and is_lowest, "non-zeros in lowest terms")
    return numerator, denominator


def read_row(entry: Any, width: int) -> Row:
    """Return a row's non-zeros, whose columns increase within the width."""
    expect(type(entry) is dict and entry.keys() == {"columns", "values"}, "columns and values")
    columns, values = entry["columns"], entry["values"]
    expect(type(columns) is list and set(map(type, columns)) <= {int}, "a list of columns")
    expect(type(values) is list and set(map(type, values)) <= {str}, "a list of numbers")
    expect(all(map(operator.lt, [-1, *columns], [*columns, width])), "increasing columns")
    expect(len(values) == len(columns), "one value a column")
    ratios = list(map(cell, values))
    common = math.lcm(*{bottom for _, bottom in ratios})
    return columns, [top * (common // bottom) for top, bottom in ratios], common


def read_rows(matrix: Any) -> tuple[int, list[Row]]:
    """Return a matrix's width and its rows."""
    width, entries = read(matrix, {"width": int, "rows": list}, "a matrix").values()
    expect(0 < width < 2**32, "a width from 1 to 2**32 - 1")
    return width, [read_row(entry, width) for entry in entries]


def to_point(row: Row) -> Point:
    """Return a row's values by column."""
    columns, numerators, denominator = row
    return dict(zip(columns, numerators, strict=True)), denominator


def read_matrix(matrix: Any) -> Matrix:
    """Return a matrix of a layer."""
    width, rows = read_rows(matrix)
    return Matrix(width, list(map(to_point, rows)))


def read_problem(data: bytes) -> Problem:
    """Return a problem with one label a row, whose layers fit one after another."""
    layer = {"kind": str, "activation": str, "weight": read_matrix, "bias": read_matrix}
    envelope = {"format": ("certsep-problem",), "version": (1, 2)}
    form = envelope | {"labels": list, "points": read_rows, "layers": [dict]}
    _, version, labels, (width, rows), entries = read(parse_json(data), form).values()
    expect(len(labels) == len(rows), "one label a row")
    expect(all(label is None or type(label) is str for label in labels), "labels as strings")
    layers, inputs = list[Layer](), width
    for entry in entries:
        if version > 1 and "nodes" in entry:
            layers.append(each := rule_for("nodes", STATED)(entry, layers, width))
        else:
            layers.append(each := make_layer(**read(entry, layer)))
        expect(each.weight.width == inputs, "each layer to take the outputs of the one before")
        inputs = len(each.weight.rows)
    depth = f"after its {count(len(layers), 'layer')}" if layers else "with no layers"
    about = f"its {count(width, 'column')}, {depth}"
    return Problem(labels, width, lambda row: to_point(rows[row]), about, layers)


def read_problem_file(file: BinaryIO, label: str | None) -> Problem:
    """Return the problem in an open file, which states its own labels."""
    expect(label is None, "no --label with a problem file")
    return read_problem(file.read())


READERS["a problem file"] = read_problem_file
