"""Each verifier's graph layers, as docs/format.md has them, against plain arithmetic."""

import itertools
import math
from fractions import Fraction as F
from unittest import mock

import mpmath
import numpy as np
import pytest
from helpers import FROZEN
from stated import folded, graph, matrix, network, node, problem, select

from certsep import InputError, Network, checker
from certsep.exact.convert import as_matrix
from certsep.exact.intervals import Intervals
from certsep.network.evaluation import enclose, identified
from certsep.network.model import graph_of
from certsep.network.ops.cells import Round, Select
from certsep.network.ops.operator import Parts
from certsep.network.ops.registry import operator_of
from certsep.network.ops.windows import Axis, cells_under, n_cells
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_CONNECTIONS

mp = mpmath.mp.clone()
mp.dps = 120


def by_checker(ends, precision, *layers):
    bottom = math.lcm(*(F(x).denominator for pair in ends for x in pair))
    low, high = ({j: int(x[k] * bottom) for j, x in enumerate(ends) if x[k]} for k in (0, 1))
    boxes = [(low, low if low == high else high, bottom)]
    for layer in problem([[1] * len(ends)], *layers).layers:
        boxes.append(layer.enclose(boxes, precision))
    low, high, bottom = boxes[-1]
    columns = range(len(layer.weight.rows))
    return [(F(low.get(j, 0), bottom), F(high.get(j, 0), bottom)) for j in columns]


def by_library(ends, precision, *layers):
    box = Intervals.between([[tuple(map(F, pair)) for pair in ends]])
    if (box.low == box.high).all():
        box = Intervals(box.low, box.low, box.denominators)
    found = network(len(ends), *layers)
    box = enclose(graph_of(found), box, precision, Deadline())
    assert box.n_columns == found.layers[-1].n_outputs
    return [box.ends(0, j) for j in range(box.n_columns)]


both = pytest.mark.parametrize("enclosed", [by_checker, by_library])


def outwards(ends, precision):
    one = 2**precision
    return [(F(math.floor(a * one), one), F(math.ceil(b * one), one)) for a, b in ends]


BOX = [(F(-2, 3), F(1, 5)), (F(0), F(3, 7)), (F(-5), F(-4, 3))]
POINT = [(x, x) for x in (F(-2, 3), F(0), F(5, 7))]
DENSE = node("dense", matrices=[[[F(1, 2), -3, 0], [0, 0, F(2, 7)]], [[F(1, 5)], [0]]])
SCALE = node("scale", matrices=[[[F(-2, 3), 0, 5]], [[F(1, 7), 2, 0]]])
POOL = node("maxpool", matrices=[[[1, 0, 1], [0, 1, 1]]])
EXACT = [
    ([DENSE], lambda a, b, c: [a / 2 - 3 * b + F(1, 5), 2 * c / 7]),
    ([SCALE], lambda a, b, c: [F(1, 7) - 2 * a / 3, 2, 5 * c]),
    ([node("scale", matrices=[[[0, 0, 0]], [[1, 2, 3]]])], lambda *_: [1, 2, 3]),
    ([node("scale", matrices=[[[1, 2, 3]], [[0, 0, 0]]])], lambda a, b, c: [a, 2 * b, 3 * c]),
    ([POOL], lambda a, b, c: [max(a, c), max(b, c)]),
    ([select(2, -1, 0, 2)], lambda a, b, c: [c, 0, a, c]),
    ([select(1, 2, 0), node("add", 0, 1)], lambda a, b, c: [a + b, b + c, c + a]),
    ([DENSE, node("join", 1, 0)], lambda a, b, c: [a / 2 - 3 * b + F(1, 5), 2 * c / 7, a, b, c]),
    ([node("relu")], lambda *x: [max(t, 0) for t in x]),
    ([node("leaky 1/4")], lambda *x: [max(t, t / 4) for t in x]),
]


def over_corners(function, ends):
    values = zip(*(function(*corner) for corner in itertools.product(*ends)), strict=True)
    return [(min(each), max(each)) for each in values]


@both
@pytest.mark.parametrize(("nodes", "function"), EXACT)
def test_an_exact_operator_gives_its_least_and_greatest_value(nodes, function, enclosed):
    for ends in (BOX, POINT):
        expected = over_corners(function, ends)
        assert enclosed(ends, 0, graph(*nodes)) == expected
        assert enclosed(ends, 3, graph(*nodes)) == outwards(expected, 3)


@both
def test_a_point_is_joined_to_both_ends_of_a_box(enclosed):
    expected = [*POINT, *enclosed(POINT, 4, graph(node("tanh")))]
    assert enclosed(POINT, 4, graph(node("tanh"), node("join", 0, 1))) == expected


def test_each_row_is_rounded_over_its_own_denominator():
    rows = [[(F(-5, 16), F(3, 16))], [(F(-5, 21), F(8, 21))]]
    box = Round().enclose(Intervals.between(rows), precision=2)
    assert [[box.ends(row, 0)] for row in range(2)] == [outwards(row, 2) for row in rows]


@both
def test_nothing_more_is_rounded_once_a_layer_is_enclosed(enclosed):
    tanh, after = node("tanh"), SCALE | {"inputs": [1]}
    expected = over_corners(EXACT[1][1], enclosed(BOX, 4, graph(tanh)))
    assert enclosed(BOX, 4, graph(tanh, after)) == expected
    assert enclosed(BOX, 4, graph(tanh), graph(node("linear")), graph(SCALE)) == expected


@both
def test_an_input_below_zero_is_an_earlier_layer(enclosed):
    layers = graph(select(2)), graph(select(0, 0)), graph(node("join", -2, -1, 0))
    assert enclosed(BOX, 0, *layers) == [*BOX, *[BOX[2]] * 3]


WHOLE = list(itertools.combinations_with_replacement([-3, -1, 0, 1, 2], 2))


@both
@pytest.mark.parametrize("ends", [BOX + POINT[::2], WHOLE], ids=["fractions", "whole"])
def test_a_product_has_the_least_and_the_greatest_of_four(ends, enclosed):
    pairs = list(itertools.product(range(len(ends)), repeat=2))
    layer = graph(*(select(*side) for side in zip(*pairs, strict=True)), node("product", 1, 2))
    four = [[x * y for x in ends[i] for y in ends[j]] for i, j in pairs]
    assert enclosed(ends, 5, layer) == outwards([(min(x), max(x)) for x in four], 5)
    assert not problem([[1] * len(ends)], layer).layers[0].is_exact


@pytest.mark.parametrize(
    ("enclosed", "limit", "error"),
    [
        (by_checker, "certsep.checker.MOST_BITS", ValueError),
        (by_library, "certsep.network.ops.cells.MAX_BITS", InputError),
    ],
)
@pytest.mark.parametrize("cell", [(0, 16), (-16, 0), (15, 16), (-16, -15)])
def test_either_end_of_any_product_meets_the_limit(cell, enclosed, limit, error):
    layer = graph(select(2, 2), select(0, 1), node("product", 1, 2))
    with mock.patch(limit, 6):
        assert enclosed([(0, 0), cell, (1, 1)], 1, layer) == [(0, 0), cell]
    with mock.patch(limit, 5), pytest.raises(error, match=r"(at most|limit of) 5 bits"):
        enclosed([(0, 0), cell, (1, 1)], 1, layer)


@pytest.mark.parametrize(
    ("limit", "size", "layer"),
    [
        ("MOST_WIDTH", 3, folded()),
        ("MOST_WIDTH", 3, graph(select(0))),
        ("MOST_WIDTH", 4, graph(select(0, 1, 2, 0))),
        ("MOST_CELLS", 36, None),
    ],
)
def test_a_layer_may_reach_its_limit_but_not_pass_it(limit, size, layer):
    layer = layer or graph(conv([1, 1], [[3, 2, 1, 1, 1, 0], [1, 2, 1, 1, 2, 1]], 1, 1)[0])
    with mock.patch.object(checker, limit, size):
        assert len(problem([[1, 2, 3]], layer).layers) == 1
    with mock.patch.object(checker, limit, size - 1), pytest.raises(ValueError, match="expected"):
        problem([[1, 2, 3]], layer)


def test_the_limits_are_those_of_the_specification():
    assert (checker.MOST_WIDTH, checker.MOST_BITS) == (2**21, 2**20)
    assert checker.MOST_CELLS == MAX_CONNECTIONS
    assert problem([[1]], graph(node("relu"))).layers


def conv(counts, axes, n_filters, depth):
    size = depth * math.prod(axis[1] for axis in axes)
    filters = [[F((f * size + k) ** 2 % 11 - 4, 3) for k in range(size)] for f in range(n_filters)]
    biases = [[F(f, 2)] for f in range(n_filters)]
    return node("conv", indices=[counts, *axes], matrices=[filters, biases]), filters


CONVS = [
    ([2, 2], [[3, 2, 1, 1, 0, 0]], 4, 2),
    ([1, 1], [[4, 2, 2, 2, 1, 2], [3, 2, 1, 1, 1, 0]], 2, 3),
    ([1, 1], [[2, 2, 1, 1, 1, 1], [2, 2, 1, 1, 1, 1]], 1, 2),
    ([3, 1], [], 2, 2),
    ([1, 1], [[1, 1, 1, 1, 0, 0]], 1, 1),
]


@both
@pytest.mark.parametrize(("counts", "axes", "n_filters", "depth"), CONVS)
def test_a_convolution_is_its_sums_whether_folded_or_not(counts, axes, n_filters, depth, enclosed):
    (stated, filters), (images, groups) = conv(counts, axes, n_filters, depth), counts
    cells = itertools.product(range(images), range(groups * depth), *(range(x[0]) for x in axes))
    values, expected = {cell: F(k * k % 17 + 1, 5) for k, cell in enumerate(cells)}, []
    starts = [range(-a, n + b - (k - 1) * d, s) for n, k, s, d, a, b in axes]
    offsets = [range(0, k * d, d) for _, k, _, d, _, _ in axes]
    for image, f, *start in itertools.product(range(images), range(n_filters), *starts):
        first, total = f * groups // n_filters * depth, F(f, 2)
        taps = itertools.product(range(first, first + depth), *offsets)
        for weight, (channel, *offset) in zip(filters[f], taps, strict=True):
            place = map(sum, zip(start, offset, strict=True))
            total += weight * values.get((image, channel, *place), 0)
        expected.append((total, total))
    ends = [(x, x) for x in values.values()]
    assert enclosed(ends, 0, graph(stated)) == expected
    assert enclosed(ends, 0, folded(stated)) == expected
    # After a layer that may round, the library too takes the one matrix.
    assert enclosed(ends, 0, graph(node("linear")), folded(stated)) == expected


def test_the_cells_under_the_windows_of_each_channel():
    axes, layout = [Axis(3, 2, 1, 2, 1, 1)], np.arange(6).reshape(1, 2, 3)
    expected = [[[-1, 1], [0, 2], [1, -1]], [[-1, 4], [3, 5], [4, -1]]]
    assert (cells_under(axes, layout).tolist(), n_cells(axes)) == ([expected], 6)


def test_a_chain_is_folded_into_the_layer_of_version_1():
    chain = select(2, 1, 0), SCALE | {"inputs": [1]}, DENSE | {"inputs": [2]}
    weight, bias = [[0, 0, F(-1, 3)], [F(10, 7), 0, 0]], [[F(1, 14) - 6 + F(1, 5)], [0]]
    plain = {"kind": "dense", "activation": "linear", "weight": matrix(*weight)}
    forms = folded(*chain), plain | {"bias": matrix(*bias)}
    ours, theirs = (problem([[1, 2, 3]], layer).layers[0] for layer in forms)
    assert ours[:4] == theirs[:4]
    [row] = problem([[1, 2]], folded(select(1, 0), DOUBLE)).layers[0].weight.rows
    assert list(row[0].items()) == [(0, 2), (1, 1)]


DOUBLE = node("dense", 1, matrices=[[[1, 2]], [[0]]])
AXIS = [3, 2, 1, 1, 0, 0]
MALFORMED = [
    graph(),
    graph(select()),
    graph(select(0, 3)),
    graph(select(-2)),
    graph(node("select", 0, 0, indices=[[0]])),
    graph(node("select", indices=[[0], [0]])),
    graph(node("select")),
    graph(node("relu", 1)),
    graph(node("relu", -1)),
    graph(node("join") | {"inputs": []}),
    graph(node("join", indices=[[0]])),
    graph(node("relu", 0, 0)),
    graph(node("relu", indices=[[0]])),
    graph(node("relu", matrices=[[[1]]])),
    graph(node("mish")),
    graph(node("join 1")),
    *(graph(node(name)) for name in ("rsqrt", "rsqrt -1", "rsqrt 0")),
    *(
        graph(select(0), node(name, *inputs))
        for name in ("add", "product")
        for inputs in ([0], [0, 1], [1, 0], [0, 0, 0])
    ),
    *(graph(each | {"inputs": [0, 0]}) for each in (DENSE, SCALE, POOL)),
    *(
        graph(select(*columns), each | {"inputs": [1]})
        for each in (DENSE, SCALE, POOL, conv([1, 1], [AXIS], 1, 1)[0])
        for columns in ([0, 1], [0, 1, 2, 2])
    ),
    graph(node("scale", matrices=[[[1, 1, 1]], [[1, 1]]])),
    graph(node("scale", matrices=[[[1, 1, 1]] * 2, [[1, 1, 1]]])),
    graph(POOL | {"matrices": [{"width": 3, "rows": []}]}),
    graph(DENSE | {"matrices": [{"width": 3, "rows": []}, {"width": 1, "rows": []}]}),
    *(
        graph(node("dense", matrices=[[[1, 1, 1]] * 2, bias]))
        for bias in ([[0]], [[0]] * 3, [[0, 0]] * 2)
    ),
    *(
        graph(conv([1, 1], [AXIS], 1, 1)[0] | {"indices": indices})
        for indices in (
            *([[1, 1], [*AXIS[:k], -(k > 3), *AXIS[k + 1 :]]] for k in range(6)),
            [[1, 1], [3, 2, 1, 3, 0, 0]],
            [[-1, -1], AXIS],
            [[1, 0], AXIS],
            [[1, 3], [1, 2, 1, 1, 1, 0]],
            [[1, 1], [3, 2, 1, 1, 10**8, 0]],
        )
    ),
    graph(node("conv", indices=[[1, 1], AXIS], matrices=[[[1, 1, 1]], [[0]]])),
    *(
        graph(conv([1, 1], [[1, 1, 1, 1, 0, 0]], n, 1)[0] | {"indices": [[1, 3]]})
        for n in (1, 2, 4)
    ),
    graph(node("conv", indices=[[1, 3], [1, 2, 1, 1, 1, 0]], matrices=[[[1, 1, 1]], [[0]]])),
    folded(node("relu")),
    folded(node("relu"), SCALE | {"inputs": [1]}),
    folded(POOL),
    folded(SCALE, SCALE),
    folded(SCALE, node("add", 1, 1)),
]


@pytest.mark.parametrize("layer", MALFORMED)
def test_a_node_that_does_not_fit_is_refused(layer):
    with pytest.raises(ValueError, match="expected"):
        problem([[1, 2, 3]], layer)
    if layer["kind"] == "graph":  # the library decides for itself what can be folded
        with pytest.raises(InputError):
            network(3, layer)


def test_a_problem_of_version_1_has_no_nodes():
    with pytest.raises(ValueError, match="just the fields"):
        problem([[1]], graph(node("relu")), version=1)


def operator(each):
    return graph_of(network(3, graph(each))).nodes[0].operator


@pytest.mark.parametrize(
    ("each", "widths"),
    [
        *((each, [(3,)]) for each in (DENSE, SCALE, POOL, conv([1, 1], [AXIS], 1, 1)[0])),
        (select(-1, 2, 0), [(3,), (4,)]),
        (node("relu"), [(2,), (3,), (4,)]),
        (node("add", 0, 0), [(2, 2), (3, 3), (4, 4)]),
    ],
)
def test_the_widths_that_an_operator_of_the_library_takes(each, widths):
    every = (x for n in range(4) for x in itertools.product((2, 3, 4), repeat=n))
    fits = operator(each).fits
    assert [x for x in every if fits(*x)] == widths
    assert not Select(np.array([-2, 0])).fits(3)


def parts(name, *matrices, indices=()):
    return Parts(name, tuple(map(np.array, indices)), tuple(as_matrix(x, "W") for x in matrices))


def filters(*indices, height=2, width=2):
    return parts("conv", np.ones((height, width)), np.ones((height, 1)), indices=indices)


REFUSED = {
    "an operator": [parts("leaky"), parts("join 1"), parts("mish")],
    "the name": [parts("rsqrt 2/4"), parts("rsqrt 10/8")],
    "other matrices or indices": [parts("leaky 1/2", [[1]]), parts("tanh", indices=[[0]])],
    "a column": [parts("select", indices=[[]])],
    "one bias": [parts("dense", [[1], [1]], x) for x in ([[1]], [[1]] * 3, [[1, 1]] * 2)],
    "two rows": [
        *(parts("scale", [[1, 1]], x) for x in ([[1]], [[1, 1, 1]], [[1, 1]] * 2)),
        *(parts("scale", [[1]] * 2, x) for x in ([[1]], [[1]] * 2)),
    ],
    "positive sizes": [
        *(filters(counts, AXIS) for counts in ([0, 1], [1, 0])),
        *(filters([1, 1], [*AXIS[:k], 0, *AXIS[k + 1 :]]) for k in range(4)),
    ],
    "windows that fit": [
        filters([1, 1], [1, 1, 1, 1, 0, 0], axis)
        for axis in ([3, 2, 1, 1, -1, 0], [3, 2, 1, 1, 0, -1], [1, 2, 1, 1, 0, 0])
    ],
    "filters that fit": [
        filters([1, 2], AXIS, height=height, width=width)
        for height, width in ((3, 2), (2, 3), (3, 3))
    ],
}


@pytest.mark.parametrize("expected", REFUSED)
def test_the_library_says_what_a_malformed_operator_lacks(expected):
    for each in REFUSED[expected]:
        with pytest.raises(ValueError, match=f"expected {expected}"):
            operator_of(each)


@pytest.mark.parametrize("last", [[0, 0, 0], [1, 2, 0], [1, -1, 0], None])
def test_a_pool_marks_each_of_its_groups_with_ones(last):
    halves = [[F(1, 2), F(1, 2), 0]]
    layer = graph(node("maxpool", matrices=[[[1, 0, 1], last] if last else halves]))
    with pytest.raises(ValueError, match="expected ones"):
        problem([[1, 2, 3]], layer)
    with pytest.raises(InputError, match="expected ones"):
        network(3, layer)


def test_a_node_is_affine_only_if_it_is_linear_in_all_that_varies():
    zero, one = select(-1, -1, -1), node("sigmoid", 1)
    shapes = [
        *[(each, "line") for each in (SCALE, select(0, -1, -1), select(-1, -1, -1, given=3))],
        *[(node("product", *inputs), "line") for inputs in ([0, 2], [2, 0], [2, 5])],
        *[(node("product", *inputs), "curve") for inputs in ([0, 0], [0, 3], [4, 0], [6, 0])],
        *[(node(name, 2), "line") for name in ("relu", "erf")],
        *[(node(name, 4), "bend") for name in ("relu", "leaky 1/2")],
        *[(each, "curve") for each in (POOL, node("erf"), node("rsqrt 1"))],
    ]
    [layer] = problem([[1, 2, 3]], graph(zero, one, *(each for each, _ in shapes))).layers
    assert [each.shape for each in layer.nodes] == ["line"] * 2 + [shape for _, shape in shapes]


def checkers_names(points, layer):
    cert = checker.Certificate(rows=range(len(points)), layers=1, precision=20)
    return checker.named_features(cert, problem(points, layer))[1]


def librarys_names(points, layer):
    operators = graph_of(network(len(points[0]), layer))
    return identified(operators, Intervals.of(as_matrix(points, "X")), 20)[1].tolist()


@pytest.mark.parametrize(
    ("nodes", "groups"),
    [
        ([select(2, 1, 0, 2, given=1)], [0, 0, 2, 0]),
        ([select(0, 1, 1, given=1), node("add", 1, 2)], [0, 1, 1]),
        ([select(1, 0, 1, given=1), node("add", 1, 2)], [0, 1, 2]),
        ([select(1, 1, 0, given=1), node("add", 1, 2)], [0, 1, 2]),
        ([select(0, 1, 1, given=1), node("product", 1, 2)], [0, 1, 1]),
        ([select(1, 1, 0, given=1), node("product", 1, 2)], [0, 1, 2]),
        ([node("scale", 1, matrices=[[[2, 2, 2]], [[1, 1, 1]]])], [0, 1, 1]),
        ([node("scale", 1, matrices=[[[2, 2, 3]], [[1, 1, 1]]])], [0, 1, 2]),
        ([node("scale", 1, matrices=[[[2, 2, 2]], [[1, 1, 0]]])], [0, 1, 2]),
        ([conv([1, 1], [AXIS], 1, 1)[0] | {"inputs": [1]}], [0, 1]),
        ([node("maxpool", 1, matrices=[[[1, 0, 0], [0, 1, 1], [0, 1, 1]]])], [0, 1, 1]),
    ],
)
@pytest.mark.parametrize("names", [checkers_names, librarys_names])
def test_only_equal_features_share_a_name(nodes, groups, names):
    first, second = names([[1, 2, 2], [3, 4, 5]], graph(node("tanh"), *nodes))
    assert list(map(first.index, first)) == groups
    assert not {*first} & {*second}


def gate(t):
    return (1 + mp.tanh(mp.sqrt(2 / mp.pi) * (t + mp.mpf("0.044715") * t**3))) / 2


def floor_of(function, t, precision):
    one = 2**precision
    return F(int(mp.floor(function(mp.mpf(t.numerator) / t.denominator) * one)), one)


def by_floors(function, a, b, precision):
    step = F(b != 0, 2**precision)
    return floor_of(function, a, precision), floor_of(function, b, precision) + step


def softplus(a, b, precision):
    [(low, high)] = outwards([(max(a, 0), max(b, 0))], precision)
    excess = (floor_of(lambda t: mp.log1p(mp.exp(-abs(t))), t, precision) for t in (a, b))
    return low + next(excess), high + next(excess) + F(1, 2**precision)


def gelu_tanh(a, b, precision):
    four = [t * g for t in (a, b) for g in by_floors(gate, a, b, precision)]
    return outwards([(min(four), max(four))], precision)[0]


def rsqrt(a, b, precision):
    least, most = (4**precision / max(t, F(3, 64)) for t in (b, a))
    high = math.isqrt(math.ceil(most) - 1) + 1
    return F(math.isqrt(math.floor(least)), 2**precision), F(high, 2**precision)


RULES = {
    "erf": lambda *given: by_floors(mp.erf, *given),
    "softplus": softplus,
    "gelu_tanh": gelu_tanh,
    "rsqrt 3/40": rsqrt,
}
STOPS = list(map(F, ["-7", "-5/2", "-1", "-1/3", "0", "1/1000", "1/4", "5/7", "1", "2", "13/3"]))
ENDS = [*itertools.pairwise(STOPS), *((t, t) for t in STOPS), (STOPS[1], STOPS[-2])]
EXPECTED = {(name, p): [RULES[name](*x, p) for x in ENDS] for name in RULES for p in (1, 6, 70)}


@both
@pytest.mark.parametrize(("name", "precision"), EXPECTED)
def test_an_enclosed_function_has_the_prescribed_ends(name, precision, enclosed):
    assert enclosed(ENDS, precision, graph(node(name))) == EXPECTED[name, precision]
    for t in map(F, (-1, 0, 1)):  # with no other cell's denominator
        at = ENDS.index((t, t))
        assert enclosed([(t, t)], precision, graph(node(name))) == [EXPECTED[name, precision][at]]
    assert not problem([[1]], graph(node(name))).layers[0].is_exact


def crossing(function, level):
    """Two rationals that are far nearer than the first bits can tell, on each side of a step."""
    middle = int(mp.floor(mp.findroot(lambda t: function(t) - mp.mpf(level) / 64, 0.5) * 2**150))
    return [(F(middle + k, 2**150),) * 2 for k in (0, 1)]


NEAR = {
    "erf": [x for level in (5, 33, 63) for x in crossing(mp.erf, level)],
    "softplus": [x for k in range(1, 44, 3) for x in crossing(lambda t: mp.log1p(mp.exp(-t)), k)],
    "gelu_tanh": [x for level in (9, 40, 60) for x in crossing(gate, level)],
}
EXPECTED_NEAR = {name: [RULES[name](*x, 6) for x in NEAR[name]] for name in NEAR}


@both
@pytest.mark.parametrize("name", NEAR)
def test_a_floor_is_right_beside_its_step(name, enclosed):
    assert enclosed(NEAR[name], 6, graph(node(name))) == EXPECTED_NEAR[name]


@both
def test_an_inverse_root_just_above_a_step_is_rounded_up(enclosed):
    assert enclosed([(15, 15)], 2, graph(node("rsqrt 1"))) == [(F(1, 4), F(1, 2))]


def test_a_series_lies_between_its_bounds():
    for bits, first in itertools.product(range(12), range(1, 8)):
        slow = lambda k: (1 + 99 * (k < 60), 2 + 98 * (k < 60)), 61  # sixty terms are equal
        for step, total in [(lambda k: (1, 2), 2), (lambda k: (5, k), mp.exp(5)), slow]:
            low, high = checker.series_bounds((first, 7), step, bits)
            assert 7 * low <= total * first * 2**bits <= 7 * high


@pytest.mark.parametrize("name", ["separable", "piecewise"])
def test_the_digest_of_the_frozen_graphs(name):
    cert, found = (FROZEN / "2/graph" / name / f"{x}.json" for x in ("cert", "problem"))
    proved = checker.check_form(cert.read_bytes()), checker.read_problem(found.read_bytes())
    [sentence] = checker.check(*proved)
    assert ("not separable" in sentence.replace("linearly ", "")) == (name == "piecewise")


def test_layers_are_equal_just_if_their_weights_are():
    weights = 1, F(1, 2), F(1, 3), 0.5
    layers = [Network.dense([([[weight]], [0])]).layers[0] for weight in weights]
    assert list(map(layers.index, layers)) == [0, 1, 2, 1]
