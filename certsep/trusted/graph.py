"""Version 2's layers: graphs of operators, each of which takes its inputs joined end to end."""

import functools
import hashlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from certsep.trusted.base import Box, Point, Vector, expect, read, rule_for
from certsep.trusted.dense import Neurons, affine, whole_neurons
from certsep.trusted.digest import hash_matrix
from certsep.trusted.problem_file import (
    ACTIVATIONS,
    LAYERS,
    STATED,
    Activate,
    Label,
    Layer,
    Matrix,
    Node,
    by_cell,
    by_neuron,
    make_layer,
    read_matrix,
    shape_of,
)

MOST_CELLS = 5 * 10**7  # in the windows of a convolution
MOST_WIDTH = 2**21  # of a node's inputs together, and of its outputs


class Operator(NamedTuple):
    """An operator on inputs of known widths. A linear one has neurons, over one denominator."""

    enclose: Activate
    width: int
    label: Label
    is_exact: bool = True
    linear: tuple[Neurons, int] | None = None


# By name: a function of the inputs' widths, and then of the node's matrices and lists of indices.
OPERATORS: dict[str, Callable[..., Operator]] = {}
FUNCTIONS: dict[str, Callable[[str], tuple[Activate, bool]]] = {}  # further activations


def linear(neurons: Neurons, common: int, width: int, label: Label) -> Operator:
    """Return the operator that bounds these neurons' sums."""
    rule = functools.partial(affine, neurons, common)
    return Operator(lambda box, _: rule(box), width, label, linear=(neurons, common))


def cellwise(neurons: list[tuple[Vector, int]], common: int = 1) -> Operator:
    """Return a linear operator whose outputs are told apart by the few cells that each takes."""
    expect(bool(neurons), "an output")
    labels = [((*weights.values(), bias), list(weights)) for weights, bias in neurons]
    return linear(lambda: neurons, common, len(neurons), labels.__getitem__)


def select(widths: list[int], columns: list[int]) -> Operator:
    """Each output is one input, or zero for -1."""
    expect(len(widths) == 1 and all(-1 <= j < widths[0] for j in columns), "columns of one input")
    return cellwise([({j: 1} if j >= 0 else {}, 0) for j in columns])


def add(widths: list[int]) -> Operator:
    """The sum of two tensors."""
    expect(len(widths) == 2 and widths[0] == widths[1], "two inputs of one width")
    return cellwise([({j: 1, j + widths[0]: 1}, 0) for j in range(widths[0])])


def scale(widths: list[int], factors: Matrix, offsets: Matrix) -> Operator:
    """Each cell times its factor, plus its offset."""
    expect(all([x.width] == widths and len(x.rows) == 1 for x in (factors, offsets)), "two rows")
    [(tops, p)], [(shifts, q)] = factors.rows, offsets.rows
    columns = range(widths[0])
    return cellwise([({j: tops.get(j, 0) * q}, shifts.get(j, 0) * p) for j in columns], p * q)


def dense(widths: list[int], weight: Matrix, bias: Matrix) -> Operator:
    """Weights and a bias, as in a layer."""
    expect([weight.width] == widths, "weights for the input")
    neurons, common = whole_neurons(weight, bias)
    return linear(lambda: neurons, common, len(neurons), by_neuron(weight, bias))


def maxpool(widths: list[int], groups: Matrix) -> Operator:
    """The greatest of each group, as in a layer."""
    expect([groups.width] == widths and bool(groups.rows), "groups of the input")
    bias = Matrix(1, [({}, 1)] * len(groups.rows))
    rule = rule_for("maxpool", LAYERS)(groups, bias)
    return Operator(lambda box, _: rule(box), len(groups.rows), by_neuron(groups, bias))


def windows_over(axes: Sequence[list[int]]) -> list[list[int]]:
    """Return each window's places in one channel, with -1 for padding."""
    windows = [[0]]
    for size, kernel, stride, dilation, before, after in axes:
        expect(min(size, kernel, stride, dilation) > 0 <= min(before, after), "positive sizes")
        starts = range(-before, size + after - (kernel - 1) * dilation, stride)
        expect(0 < len(windows) * len(windows[0]) * len(starts) * kernel <= MOST_CELLS, "windows")
        along = [range(start, start + kernel * dilation, dilation) for start in starts]
        windows = [
            [p * size + q if p >= 0 <= q < size else -1 for p in window for q in places]
            for window, places in itertools.product(windows, along)
        ]
    return windows


def conv(
    widths: list[int], weight: Matrix, bias: Matrix, counts: list[int], *axes: Any
) -> Operator:
    """Filters on cells in the order (image, channel, place), giving (image, filter, window)."""
    (filters, common), (images, groups) = whole_neurons(weight, bias), counts
    windows, places = windows_over(axes), math.prod(axis[0] for axis in axes)
    depth, rest = divmod(weight.width, len(windows[0]))
    expect(min(counts) > 0 and rest == len(filters) % groups == 0, "filters that fit")
    expect([images * groups * depth * places] == widths, "a convolution that fits its input")
    share = len(filters) // groups

    def neurons() -> Iterator[tuple[Vector, int]]:
        """Yield each output's weights by column. Padding gets -1, which no box has."""
        for part in range(images * groups):
            firsts = range(part * depth * places, (part + 1) * depth * places, places)
            patches = [[at + p if p >= 0 else -1 for at in firsts for p in w] for w in windows]
            for weights, own in filters[part % groups * share :][:share]:
                row = [weights.get(k, 0) for k in range(weight.width)]
                yield from ((dict(zip(patch, row, strict=True)), own) for patch in patches)

    return linear(neurons, common, images * len(filters) * len(windows), lambda j: (j, None))


def rounded(box: Box, precision: int) -> Box:
    """Round outwards to multiples of 2**-precision or, for a precision of 0, not at all."""
    if not precision:
        return box
    low, high, bottom = box
    least = {j: (t << precision) // bottom for j, t in low.items()}
    return least, {j: -((-t << precision) // bottom) for j, t in high.items()}, 1 << precision


def joined(boxes: Sequence[Box], widths: Sequence[int]) -> Box:
    """Return boxes end to end, over one denominator, with every column listed."""
    common = math.lcm(*(box[2] for box in boxes))

    def ends(side: int) -> Vector:
        """Return the low or the high ends."""
        parts = ((box[:2][side], common // box[2], n) for box, n in zip(boxes, widths, strict=True))
        return dict(enumerate(end.get(j, 0) * by for end, by, n in parts for j in range(n)))

    low = ends(0)
    return low, low if all(box[0] is box[1] for box in boxes) else ends(1), common


def make_operator(entry: dict[str, Any], widths: list[int]) -> Operator:
    """Return a node's operator, which must fit its inputs."""
    name, space, parameter = entry["operator"].partition(" ")
    rule_for(name + space, {**OPERATORS, **ACTIVATIONS, **FUNCTIONS})
    if name + space not in OPERATORS:
        expect(len(widths) == 1 and not entry["matrices"] + entry["indices"], "only one input")
        activate, is_exact = (ACTIVATIONS | FUNCTIONS)[name + space](parameter)
        return Operator(activate, widths[0], by_cell, is_exact)
    counts = len(entry["matrices"]), min(len(entry["indices"]), 1 if name == "conv" else 2)
    expect(counts == PARTS_OF.get(name, (0, 0)), f"the matrices and indices of {name}")
    return OPERATORS[name](widths, *entry["matrices"], *entry["indices"])


def node_of(operator: Operator, inputs: list[int], widths: list[int], shape: str) -> Node:
    """Return the node that applies an operator to its inputs, joined."""
    return Node(
        lambda boxes, precision: operator.enclose(joined(boxes, widths), precision),
        inputs,
        operator.width,
        operator.label,
        operator.is_exact,
        shape,
    )


def in_lowest_terms(values: Vector, bottom: int) -> Point:
    """Return a row as a problem file would hold it."""
    shared = math.gcd(bottom, *values.values())
    return {j: values[j] // shared for j in sorted(values) if values[j]}, bottom // shared


def folded(operators: list[Operator], width: int) -> tuple[Matrix, Matrix]:
    """Return the weights and the bias that a chain of linear operators equals."""
    expect(width <= MOST_WIDTH, "narrower inputs")
    sums, bottom = [({j: 1}, 0) for j in range(width)], 1
    for each in operators:
        expect(each.linear is not None, "only linear operators to be folded")
        (neurons, common), earlier, sums = each.linear or (list, 1), sums, []
        for weights, bias in neurons():
            row, bias = dict[int, int](), bias * bottom
            for (terms, own), weight in ((earlier[j], w) for j, w in weights.items() if j >= 0):
                bias += weight * own
                for column, term in terms.items():
                    row[column] = row.get(column, 0) + weight * term
            sums.append((row, bias))
        bottom *= common
    biases = [in_lowest_terms({0: bias}, bottom) for _, bias in sums]
    return Matrix(width, [in_lowest_terms(row, bottom) for row, _ in sums]), Matrix(1, biases)


def stated_layer(document: dict[str, Any], earlier: Sequence[Layer], width: int) -> Layer:
    """Return a graph layer, or the dense one that a chain of nodes and an activation equal."""
    node = {"operator": str, "inputs": [int], "indices": [[int]], "matrices": [read_matrix]}
    is_folded = document.get("kind") == "dense"
    form = {"kind": ("graph", "dense"), "nodes": [node]} | (
        {"activation": str} if is_folded else {}
    )
    entries, digest = read(document, form)["nodes"], hashlib.sha256()
    outputs = [width, *(len(layer.weight.rows) for layer in earlier)]
    widths, operators, nodes = dict(enumerate(outputs, -len(earlier))), [], []
    constants = set[int]()  # the nodes that are the same for every point
    for at, entry in enumerate(entries, start=1):
        name, inputs, indices, matrices = entry.values()
        expect(set() < set(inputs) <= widths.keys(), "a node's inputs to come before it")
        expect(inputs == [at - 1] or not is_folded, "a chain to be folded")
        expect(sum(given := [widths[k] for k in inputs]) <= MOST_WIDTH, "narrower inputs")
        operators.append(each := make_operator(entry, given))
        expect(each.width <= MOST_WIDTH, f"at most {MOST_WIDTH} outputs")
        n_varying = sum(k not in constants for k in inputs)
        is_line = each.linear or n_varying <= (name == "product")
        nodes.append(node_of(each, inputs, given, "line" if is_line else shape_of(name.split()[0])))
        if not n_varying or (name == "select" and max(indices[0]) < 0):
            constants.add(at)
        widths[at] = each.width
        digest.update(f"{name} {inputs} {indices}\n".encode())
        digest.update(b"".join(hash_matrix(*matrix) for matrix in matrices))
    if is_folded:
        return make_layer("dense", document["activation"], *folded(operators, widths[0]))
    expect(bool(nodes), "a node")
    last, is_exact = nodes[-1].width, all(each.is_exact for each in operators)
    if is_exact and all(layer.is_exact for layer in earlier):
        keep = Operator(rounded, last, by_cell)
        nodes.append(node_of(keep, [len(nodes)], [last], "line"))
    zeros: list[Point] = [({}, 1)] * last  # which state only the layer's shape
    shape = Matrix(widths[0], zeros), Matrix(1, zeros)
    return Layer("graph", digest.hexdigest(), *shape, nodes)


PARTS_OF = {"select": (0, 1), "scale": (2, 0), "dense": (2, 0), "maxpool": (1, 0), "conv": (2, 1)}
OPERATORS.update(select=select, add=add, scale=scale, dense=dense, maxpool=maxpool, conv=conv)
OPERATORS["join"] = lambda widths: cellwise([({j: 1}, 0) for j in range(sum(widths))])
STATED["nodes"] = stated_layer
