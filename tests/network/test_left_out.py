"""What an overlap by an inverse leaves out must follow, and what it keeps must be the equations."""

import functools
import itertools
import json
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import stated
from helpers import as_document, exported, failed_condition, scratch_file, to_hex
from stated import graph, node, select

import certsep
from certsep import Network, checker
from certsep.claims.digest import problem_digest
from certsep.claims.joint.rows import JointEquations, Sample
from certsep.claims.separability.claim import Inverse
from certsep.claims.separability.inverse import features_of
from certsep.exact.convert import as_matrix
from certsep.network import pieces
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline

X, Y = [[-1], [0], [2]], [0, 1, 0]
FIRST = [[1]], [0]
# Each is a ReLU of sign * tanh(u) + bias. With no bias, the middle row is on its kink.
NEURONS = [(1, 2), (-1, 2), (1, 0), (-1, 0), (1, -2), (1, 0.5), (-1, 0.5)]


def bent(*neurons):
    second = [[sign] for sign, _ in neurons], [bias for _, bias in neurons]
    return Network.dense([FIRST, second], ["tanh", "relu"])


def is_on_the_segment(neurons):
    """Brute force: whether the middle row's features are between those of the other two."""
    with mpmath.workdps(60):
        a, m, b = ([max(s * mpmath.tanh(u) + c, 0) for s, c in neurons] for [u] in X)
        left, right, whole = (
            mpmath.norm([p - q for p, q in zip(*ends, strict=True)])
            for ends in ((a, m), (m, b), (a, b))
        )
        return left + right - whole < 1e-50


@functools.cache
def forgery(neurons, certify):
    """The overlap after the first layer, passed off as one after both."""
    document = as_document(certify(X, Y, network=Network.dense([FIRST], "tanh")))
    digest = as_document(certify(X, Y, network=bent(*neurons)))["problem_sha256"]
    document["witness"] |= {"kind": "piecewise", "layers": 1, "relations": []}
    return json.dumps(document | {"version": 2, "problem_sha256": digest}).encode()


@pytest.mark.parametrize("certify", [certsep.certify, certsep.certify_joint])
@pytest.mark.parametrize("neuron", NEURONS)
def test_layers_may_be_left_out_just_if_the_overlap_outlives_them(neuron, certify):
    neurons = (1, 3), neuron
    expected = None if is_on_the_segment(neurons) else "square"
    assert failed_condition(forgery(neurons, certify), X, Y, bent(*neurons)) == expected


@pytest.mark.parametrize("certify", [certsep.certify, certsep.certify_joint])
def test_a_piecewise_witness_needs_a_row(certify):
    neurons = (1, 3), (1, 2)
    document = json.loads(forgery(neurons, certify))
    witness = document["witness"]
    witness |= {name: [] for name in witness.keys() & {"rows", "rivals", "inverse"}}
    expected = "square" if certify is certsep.certify else "joint-square"
    assert failed_condition(document, X, Y, bent(*neurons)) == expected


@pytest.mark.parametrize("certify", [certsep.certify, certsep.certify_joint])
def test_an_inverse_is_read_as_it_was_written_and_never_proves_a_margin(certify):
    line = Network.dense([FIRST], "tanh")
    found = certify(X, Y, network=line)
    with scratch_file() as path:
        found.save(path)
        assert certsep.Certificate.load(path) == found
    document = as_document(found, 2)
    claim, witness = document["claim"], document["witness"]
    claim["kind"] = claim["kind"].replace("inseparable", "separable")
    claim |= {"norm": "2", "lower_squared": "1", "upper_squared": "1"}
    plane = {"coef": [["0"], ["1"]], "intercept": ["0", "0"]} if "rivals" in witness else {}
    for more in ({}, {"kind": "piecewise", "relations": []}):
        edited = document | {"witness": witness | plane | more, "version": 2}
        assert failed_condition(edited, X, Y, line) == "form"


THIRDS = [[Fraction(-1, 3)], [0], [Fraction(2, 3)]]


def overlap_of_thirds(network, layers):
    """The verdict on the inverse that the points themselves have, offered after a network."""
    document = as_document(certsep.certify(THIRDS, Y))
    document["problem_sha256"] = problem_digest(Problem.of(THIRDS, Y).only_pair(), network)
    inverse = [["2", "0", "3"], ["0", "3", "0"], ["1", "0", "-3"]]
    document["witness"] = {"kind": "inverse", "rows": [0, 1, 2], "precision": 30, "layers": layers}
    document["witness"] |= {"balanced": True, "inverse": inverse, "denominator": "3"}
    return failed_condition(document, THIRDS, Y, network)


def test_an_exact_feature_is_not_rounded_before_it_is_named():
    constant = select(-1, given=-1), node("tanh", 1)
    network = stated.network(1, graph(select(0)), graph(*constant, node("join", -1, 0, 2)))
    assert overlap_of_thirds(network, 2) is None


@pytest.mark.parametrize(("inputs", "condition"), [([0, 0], None), ([0, -1], "layers")])
def test_a_closing_layer_takes_nothing_from_before_the_cut(inputs, condition):
    network = stated.network(1, graph(select(0)), graph(node("join", *inputs)))
    assert overlap_of_thirds(network, 1) == condition


@functools.cache
def problem(points, *layers):
    network = Network.dense([x[:2] for x in layers], [x[2] for x in layers])
    return exported(points, [k % 2 for k in range(len(points))], network)


def implied(data, layers, relations=(), precision=30):
    found = checker.read_problem(data)
    rows = range(len(found.labels))
    cert = checker.Certificate(rows=rows, layers=layers, relations=relations, precision=precision)
    try:
        return checker.implied_features(cert, found)
    except checker.RejectedError as error:
        return error.args[1]


EYE = ((1, 0), (0, 1)), (0, 0)
# The features are s, t, 2s - t + 5, s again, 0 and 3, if s and t are positive.
MIX = ((1, 0), (0, 1), (2, -1), (1, 0), (-1, 0), (0, 0)), (0, 0, 5, 0, 0, 3), "relu"
TRUE = [(5, 2, -1, -1, 0, 0, 0), (0, 1, 0, 0, -1, 0, 0), (-3, 0, 0, 0, 0, 0, 1)]


def test_a_relation_is_accepted_just_if_it_holds():
    data = problem(((1, 2), (3, 0.5)), (*EYE, "tanh"), MIX)
    assert implied(data, 2, TRUE) == [2, 3, 5]
    for relation, at, step in itertools.product(TRUE, range(7), (-1, 1)):
        edited = [x + step * (k == at) for k, x in enumerate(relation)]
        found = implied(data, 2, [TRUE[0], edited])
        assert isinstance(found, list) == (at == 5)  # that feature is zero
    for unfit in (TRUE[0][:-1], (*TRUE[0], 0), (0,) * 7, (1, *[0] * 6)):
        assert "does not fit" in implied(data, 2, [TRUE[0], unfit])
    assert "does not fit" in implied(problem(((1, 2), (3, 1)), (*EYE, "relu")), 0, [(0, 1)])


def test_a_relation_at_one_corner_or_along_the_diagonal_is_not_enough():
    close = problem(((1, 1 + 2**-40), (2, 2 + 2**-40)), (*EYE, "tanh"))
    assert implied(close, 1, [(0, 1, -1)]) == "a relation does not hold"
    small = problem(((2**-40, 1), (2**-41, 2)), (*EYE, "tanh"))  # whose low ends are 0
    assert implied(small, 1, [(0, 1, 0)]) == "a relation does not hold"
    small = problem(((-(2**-40), 1), (-(2**-41), 2)), (*EYE, "tanh"))  # whose high ends are
    assert implied(small, 1, [(0, 1, 0)]) == "a relation does not hold"


def test_a_relation_needs_its_box_on_one_piece():
    kink = ((1, -1), (0, 1)), (0, 0), "relu"
    data = problem(((1, 1 + 2**-40), (2, 2 + 2**-40)), (*EYE, "tanh"), kink)
    assert "not on one piece" in implied(data, 2, [(0, 1, 0)])
    data = problem(((0, 1), (0, 2)), (*EYE, "tanh"), (*EYE, "tanh"))
    assert implied(data, 2, [(0, 1, 0)]) == [0]
    assert "not piecewise linear" in implied(data, 1)


def test_rational_layers_may_have_relations_too():
    data = problem(((1, 2), (3, 0.5)), MIX)
    assert implied(data, 1, TRUE) == [2, 3, 5]
    assert implied(data, 1, [(0, 1, 0, 0, 0, 0, 0)]) == "a relation does not hold"


def in_library(points, *layers):
    network = Network.dense([x[:2] for x in layers], [x[2] for x in layers])
    return network, as_matrix(points, "X")


def holds_in_library(relation, points, *layers):
    table = pieces.spanning_table(*in_library(points, *layers), 30, Deadline())
    return None if table is None else not any(table @ np.array(relation, dtype=object))


def test_the_library_holds_a_relation_to_the_whole_of_each_box():
    tanh, given = (*EYE, "tanh"), ((1, 2), (3, 0.5))
    for relation, at, step in itertools.product(TRUE, range(7), (-1, 0, 1)):
        edited = [x + step * (k == at) for k, x in enumerate(relation)]
        assert holds_in_library(edited, given, tanh, MIX) == (at == 5 or not step)
        assert holds_in_library(edited, given, MIX) == (at == 5 or not step)
    close = (1, 1 + 2**-40), (2, 2 + 2**-40)
    assert holds_in_library((0, 1, -1), close, tanh) is False
    for sign in (1, -1):  # the low ends are 0, or the high ones
        assert holds_in_library((0, 1, 0), ((sign * 2**-40, 1), (sign * 2**-41, 2)), tanh) is False
    assert holds_in_library((0, 1, 0), ((0, 1), (0, 2)), tanh, tanh)
    kink = ((1, -1), (0, 1)), (0, 0), "relu"
    assert holds_in_library((0, 1, 0), close, tanh, kink) is None


def left_by_library(relations, depth, points, *layers):
    network, points = in_library(points, *layers)
    try:
        return features_of(Inverse((), 1, depth, True, relations), 30, points, network)
    except certsep.InvalidCertificateError as error:
        return str(error)


def test_the_library_needs_every_relation_to_fit():
    given = ((-1, 2), (-3, 0.5)), (*EYE, "relu")
    assert left_by_library([(0, 1, 0)], 1, *given)([[5, 7]]).tolist() == [[0, 7]]
    for unfit in ((0, 1), (0, 1, 0, 0), (0, 0, 0), (1, 0, 0)):
        assert "does not fit" in left_by_library([(0, 1, 0), unfit], 1, *given)
    assert "does not fit" in left_by_library([(0, 1)], 0, [[0], [0]], (*FIRST, "relu"))


def test_the_library_rounds_nothing_exact_on_its_way_to_a_kink_or_a_relation():
    points, shift = as_matrix([[Fraction(1, 3)]], "X"), node("scale", matrices=[[[3]], [[-1]]])
    kink, curve = (
        stated.network(1, graph(select(0)), graph(shift, node(name, 1)))
        for name in ("relu", "tanh")
    )
    assert [side.tolist() for side in pieces.sides(kink, 1, points, 30, Deadline())] == [[[1]]] * 2
    assert not pieces.spanning_table(curve, points, 30, Deadline())[:, 1].any()


def test_no_table_spans_features_that_skip_the_last_irrational_layer():
    network = stated.network(1, graph(node("tanh")), graph(node("join", -1, 0)))
    assert pieces.spanning_table(network, as_matrix(X, "X"), 30, Deadline()) is None


def test_the_library_puts_a_row_on_a_side_only_if_its_whole_box_is_there():
    tiny, tanh = 2**-40, (((1,),), (0,), "tanh")
    shifted = ((1,), (1,)), (0, -(2**-35)), "relu"
    network, points = in_library([[-1], [-tiny], [0], [tiny], [1]], tanh, shifted)
    up, down = pieces.sides(network, 1, points, 30, Deadline())
    assert up.T.tolist() == [[0, 0, 1, 1, 1], [0, 0, 0, 0, 1]]
    assert down.T.tolist() == [[1, 1, 1, 0, 0], [1, 1, 1, 0, 0]]
    assert pieces.sides(network, 0, points, 30, Deadline()) is None
    assert [x.shape for x in pieces.sides(network, 2, points, 30, Deadline())] == [(5, 0)] * 2


def test_one_unit_off_the_kink_is_on_one_side_only():
    network, points = in_library([[-1], [0], [1]], (((1,),), (0,), "relu"))
    up, down = pieces.sides(network, 0, points, 30, Deadline())
    assert (up.ravel().tolist(), down.ravel().tolist()) == ([0, 1, 1], [1, 1, 0])
    assert pieces.last_irrational(network) == 0


def test_features_that_are_left_out_become_zeros():
    network, _ = in_library([[0, 0]], MIX)
    assert pieces.without_features(network, [0, 2])([[1, 2]]).tolist() == [[0, 2, 0, 1, 0, 3]]
    assert pieces.without_features(Network.dense([FIRST]), [0])([[1]]).tolist() == [[0]]
    assert pieces.without_features(network, []) is network
    assert not pieces.without_features(network[:0], [0]).layers


def test_the_corners_of_a_box_are_not_rounded():
    document = json.loads(
        problem(((Fraction(1, 3),), (Fraction(2, 3),)), (((3,),), (0,), "linear"))
    )
    twice = {"operator": "select", "inputs": [0], "indices": [[0, -1]], "matrices": []}
    document |= {"version": 2, "layers": [{"kind": "graph", "nodes": [twice]}]}
    assert implied(json.dumps(document).encode(), 1, [(0, 0, 1)]) == [1]
    document["points"]["rows"].pop()  # which leaves 1/3, whose low end would round to 0
    document["labels"].pop()
    assert implied(json.dumps(document).encode(), 1, [(-1, 3, 0)]) == [0]


@pytest.mark.parametrize("other", [-1, 0, 1])
@pytest.mark.parametrize("first", [-1, 0, 1])
def test_a_row_on_the_kink_is_on_both_pieces(first, other):
    data = problem(((first, 1), (other, 1)), (*EYE, "relu"))
    assert (implied(data, 0) == []) == (first * other >= 0)
    assert implied(data, 1) == []
    assert implied(data, 1, [(-1, 0, 1)]) == [1]


def implied_in_graph(points, layer, layers, relations=()):
    data = exported(points, Y[: len(points)], stated.network(1, layer))
    return implied(data, layers, relations)


@pytest.mark.parametrize("other", [-1, 1])
def test_a_cell_that_a_point_does_not_list_is_on_the_kink(other):
    assert implied_in_graph([[0], [other]], graph(node("relu")), 0) == []


def test_a_relation_must_hold_where_only_the_high_end_is_not_zero():
    tiny, layer = [[2**-40], [2**-41]], graph(node("tanh"), node("relu", 1))
    assert implied_in_graph(tiny, layer, 1, [(0, 1)]) == "a relation does not hold"


@pytest.mark.parametrize(("inputs", "is_allowed"), [([0], True), ([0, -1], False)])
def test_what_is_left_out_takes_nothing_from_before_it(inputs, is_allowed):
    document = json.loads(problem(((1, 2), (3, 1)), (*EYE, "tanh"))) | {"version": 2}
    join = {"operator": "join", "inputs": inputs, "indices": [], "matrices": []}
    document["layers"].append({"kind": "graph", "nodes": [join]})
    assert (implied(json.dumps(document).encode(), 1) == []) == is_allowed


@pytest.mark.parametrize("balanced", [True, False])
def test_the_joint_equations_are_those_of_the_specification(balanced):
    size = 5 if balanced else 7
    points = tuple((Fraction(k + 1, k + 2),) for k in range(size))
    tanh = ((1,), (0,), (1,)), (0, 0, 0), "tanh"
    spread = ((1, 0, 0), (0, 0, 0), (1, 0, 0), (0, 0, 0), (0, 0, 0)), (0, 0, 0, 1, -1), "linear"
    found = checker.read_problem(problem(points, tanh, spread))
    codes, rivals = dict(enumerate([0, 1, 3, 1, 0, 3, 1])), [1, 3, 0, 0, 3, 1, 0][:size]
    fields = {"rivals": rivals, "layers": 2, "precision": 9, "balanced": balanced}
    cert = checker.Certificate(rows=range(size), **fields)
    lows, highs, scale = checker.check_joint_square(cert, found, codes)
    network, _ = in_library(points, tanh, spread)
    sample = Sample.of(Problem.of(points, [codes[row] for row in range(size)]), range(4))
    rows = sample.rivals.rows(np.arange(size), np.array(rivals))
    ours = JointEquations(sample, rows, network, 9, balanced)
    for end, theirs in ((ours.low, lows), (ours.high, highs)):
        assert (end.T * Fraction(scale, ours.scale)).tolist() == theirs
    for row, rival in enumerate(rivals):
        low, high, bottom = checker.signed_row(found, row, 1, False, 9)
        cell = Fraction(low[0], bottom), Fraction(high[0], bottom)
        cells = [(1, 1), cell] if balanced else [cell, (1, 1), (-1, -1)]
        signs = [(c == codes[row]) - (c == rival) for c in (0, 1)]
        expected = [[1, 1], *(sorted([s * a, s * b]) for s in signs for a, b in cells)]
        ends = zip(lows[row], highs[row], strict=True)
        assert [[Fraction(a, scale), Fraction(b, scale)] for a, b in ends] == expected
    for rows in (range(size - 1), [*range(size), 0]):
        cert.rows, cert.rivals = rows, [rivals[row] for row in rows]
        with pytest.raises(checker.RejectedError, match="joint-square"):
            checker.check_joint_square(cert, found, codes)


def test_the_joint_equations_share_one_denominator():
    points = tuple((Fraction(1, k),) for k in (2, 3, 5))
    found = checker.read_problem(problem(points, (((1,),), (0,), "linear")))
    fields = {"rivals": [1, 0, 1], "layers": 0, "precision": 9, "balanced": True}
    cert = checker.Certificate(rows=range(3), **fields)
    columns = [[30, 30, 15], [30, -30, -10], [30, 30, 6]]
    assert checker.check_joint_square(cert, found, dict(enumerate(Y))) == (columns, columns, 30)


@pytest.mark.parametrize("kind", ["inverse", "piecewise"])
def test_a_joint_inverse_has_its_form(kind):
    neurons, certify = ((1, 3), (1, 2)), certsep.certify_joint
    document, network = json.loads(forgery(neurons, certify)), bent(*neurons)
    if kind == "inverse":
        document = as_document(certify(X, Y, network=(network := network[:1])))
    witness, zero = document["witness"], to_hex(0)
    assert failed_condition(document, X, Y, network) is None
    assert failed_condition(document | {"version": 1}, X, Y, network) == "form"
    for change in [
        {"rivals": witness["rivals"][1:]},
        {"inverse": []},
        {"inverse": witness["inverse"][1:]},
        {"inverse": [[*row, zero] for row in witness["inverse"]]},
        {"denominator": zero},
        *[{"balanced": False}] * (kind == "piecewise"),
    ]:
        assert failed_condition(document | {"witness": witness | change}, X, Y, network) == "form"


def test_a_cell_that_a_point_does_not_list_is_zero_in_the_joint_equations():
    found = checker.read_problem(exported(X, Y))
    fields = {"rivals": [1, 0, 1], "layers": 0, "precision": 9, "balanced": True}
    cert = checker.Certificate(rows=range(3), **fields)
    columns = [[1, 1, -1], [1, -1, 0], [1, 1, 2]]
    assert checker.check_joint_square(cert, found, dict(enumerate(Y))) == (columns, columns, 1)


def test_a_relation_at_the_highest_corner_is_not_enough():
    data = problem(((2**-40,), (2**-42,)), (((1,),), (0,), "tanh"))
    assert implied(data, 1, [(-1, 2**29)]) == "a relation does not hold"


def test_with_no_relations_a_kink_before_the_cut_does_no_harm():
    kink = ((1, -1), (0, 1)), (0, 0), "relu"
    assert implied(problem(((1, 1 + 2**-40), (2, 2 + 2**-40)), (*EYE, "tanh"), kink), 2) == []


def test_the_box_of_rational_layers_is_the_point_itself():
    """So a later layer may take any earlier one, but none may be a pool."""
    document = json.loads(problem(((1, 2), (3, 1)), (*EYE, "linear"), (*EYE, "linear")))
    join = {"operator": "join", "inputs": [-1, 0], "indices": [], "matrices": []}
    document |= {"version": 2}
    document["layers"][1] = {"kind": "graph", "nodes": [join]}
    assert implied(json.dumps(document).encode(), 2, [(0, 1, 0, -1, 0)]) == [2]
    document["layers"][0]["kind"] = "maxpool"
    assert "not piecewise" in implied(json.dumps(document).encode(), 2, [(0, 1, 0, -1, 0)])


def test_a_piecewise_witness_needs_version_2():
    data = forgery(((1, 3), (1, 2)), certsep.certify)
    assert checker.check_form(data).relations == []
    with pytest.raises(checker.RejectedError, match="version 2"):
        checker.check_form(data.replace(b'"version": 2', b'"version": 1'))
