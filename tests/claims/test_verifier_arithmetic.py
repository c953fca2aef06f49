"""Each verifier's arithmetic, at the edges of its cases, against values found otherwise."""

import decimal
import functools
import itertools
import math
from fractions import Fraction
from unittest import mock

import forging
import numpy as np
import oracle
import pytest
import stated
from helpers import failed_condition

import certsep
from certsep import checker
from certsep.claims.digest import matrix_digest, network_digest
from certsep.exact import matrix
from certsep.exact.convert import as_matrix
from certsep.exact.intervals import Intervals
from certsep.exact.matrix import Matrix
from certsep.exact.norms import squared_norm
from certsep.exact.scaling import view_of
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.exact.system import ExactSystem, IntervalSystem, Plane, Weights

# The digest


def by_checker(rows, bottom):
    points = [({j: top for j, top in enumerate(row) if top}, bottom) for row in rows]
    return checker.hash_matrix(len(rows[0]), points)


def by_library(rows, bottom):
    is_short = all(-(2**63) <= top < 2**63 for row in rows for top in row)
    return matrix_digest(Matrix(np.array(rows, np.int64 if is_short else object), bottom))


def by_library_from_fractions(rows, bottom):
    return matrix_digest(Matrix(np.array([[Fraction(top, bottom) for top in row] for row in rows])))


@functools.cache
def by_the_format(rows, bottom):
    values = [[Fraction(top, bottom) for top in row] for row in rows]
    return forging.matrix_digest(values, len(rows[0]))


SHORT = [
    1,
    3,
    5,
    7,
    10,
    21,
    25,
    30,
    1000,
    2**52 + 1,
    2**53 - 1,
    2**53,
    2**53 + 1,
    2**54 + 2,
    2**54 - 2,
]
SHORT += [10**18 + 10, 5 * (2**53 - 1), 5 * (2**53 + 1), 2**63 // 5, 2**63 // 5 + 1, 2**63 - 1]
LONG = [2**63, 10**19 - 1, 10**19 + 1, 10**20 - 10, 10**22, 10**23, 5**30, 3 * 5**99, 2**1023]
LONG += [top * 10**k for top in (1, 10**19 - 1) for k in (98, 99, 100, 101)]
LONG += [2**1024 - 2**971, 2**1024 - 2**970, 2**1024]
BOTTOMS = [1, 2, 3, 5, 6, 10, 11, 1000, 10**18, 10**19, 2**99, 5**99, 10**99, 10**100, 3 * 10**20]
BOTTOMS += [2**1022, 2**1023, 2**1074, 2**1075]
DIGESTS = [by_checker, by_library, by_library_from_fractions]


@pytest.mark.parametrize("digest", DIGESTS)
@pytest.mark.parametrize("bottom", BOTTOMS, ids=range(len(BOTTOMS)))
def test_the_digest_of_each_kind_of_number(bottom, digest):
    alone = [
        (sign * top,)
        for top in (1, 5, 2**62, 2**63 // 5, 2**63 // 5 + 1, 2**63)
        for sign in (1, -1)
    ]
    together = [(*tops, *(-top for top in tops)) for tops in (SHORT, SHORT + LONG)]
    for row in [*alone, *together, (0,), (1, 2**63 - 1), (1, 1 - 2**63)]:
        assert digest((row,), bottom) == by_the_format((row,), bottom), row


@pytest.mark.parametrize("digest", DIGESTS)
def test_the_digest_of_a_number_too_long_to_write_in_decimal(digest):
    rows = ((10**4400 + 1,),)
    assert digest(rows, 10) == by_the_format(rows, 10)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "u8"])
def test_the_digest_of_other_integer_types(dtype):
    rows = ((1, int(np.iinfo(dtype).max)),)
    for bottom in (2, 10):
        assert matrix_digest(Matrix(np.array(rows, dtype), bottom)) == by_the_format(rows, bottom)


def test_the_digest_of_fractions_over_a_denominator():
    cells = np.array([[3, Fraction(1, 3)]])
    assert matrix_digest(Matrix(cells, 10)) == by_the_format(((9, 1),), 30)


def by_library_in_blocks(rows, bottom):
    with mock.patch.object(matrix, "_BLOCK_CELLS", 1):
        return by_library(rows, bottom)


def by_library_sparse(rows, bottom):
    cells = np.array(rows)
    at = np.nonzero(cells)
    numbers = Matrix(np.append(cells[at], 1)[None], bottom)  # with one that no entry takes
    return matrix_digest(SparseMatrix.of_entries(numbers, *at, cells.shape))


@pytest.mark.parametrize("digest", [by_checker, by_library_in_blocks, by_library_sparse])
def test_the_digest_of_each_pattern_of_zeros(digest):
    for cells in itertools.product((0, -3), repeat=6):
        rows = cells[:3], cells[3:]
        assert digest(rows, 1) == by_the_format(rows, 1), rows


# The sigmoid


def checkers_sigmoid(t, precision):
    point = {0: t.numerator}
    low, high, bottom = checker.sigmoid((point, point, t.denominator), precision)
    return [Fraction(low[0], bottom), Fraction(high[0], bottom)]


def librarys_sigmoid(t, precision):
    return list(Intervals.between([[(t, t)]]).sigmoid(precision).ends(0, 0))


@functools.cache
def sigmoids(precision):
    """At points near 0, where the sigmoid saturates, and a hair from where its rounding steps."""
    points = [Fraction(k, 2**precision) for k in range(10)]
    points += [Fraction(k * precision, 20) for k in (1, 10, 12, 13, 14, 15, 19, 20, 21)]
    points += [Fraction(k) for k in (precision * 7 // 10, precision - 1)]
    for odds in (3, 2**precision - 1):
        step = Fraction(decimal.Context(prec=70).ln(odds))
        points += [step - forging.TINY, step + forging.TINY]
    return {s * t: oracle.rounded("sigmoid", s * t, precision) for t in points for s in (1, -1)}


@pytest.mark.parametrize("sigmoid", [checkers_sigmoid, librarys_sigmoid])
@pytest.mark.parametrize("precision", [1, 2, 3, 8, 64])
def test_the_sigmoid_is_rounded_to_the_next_multiples(precision, sigmoid):
    assert {t: sigmoid(t, precision) for t in sigmoids(precision)} == sigmoids(precision)


@functools.cache
def exponential(top, bottom):
    context = decimal.Context(prec=60)
    return Fraction(context.exp(context.divide(top, bottom)))


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 6, 10, 40])
def test_the_exponential_is_between_its_bounds(bits):
    for top, bottom in itertools.product(range(20), (1, 3, 16, 41, 1000)):
        low, high = checker.exp_bounds(top, bottom, bits)
        assert low <= exponential(top, bottom) * 2**bits <= high, (top, bottom)


def test_the_exponentials_roundings_by_hand():
    # In sixteenths, exp(1/4) is from 16 + 4 + 0 to 16 + 6 + 1, with 1 for the rest of the series.
    assert checker.exp_bounds(1, 2, 4) == (20**2 // 16, 24**2 // 16 + 1)


# Roots and norms


@pytest.mark.parametrize(
    ("square", "down", "up"),
    [
        (0, "0", "0"),
        (Fraction(9, 4), "1.5", "1.5"),
        (2, "1.41421356237309", "1.41421356237310"),
        (1 + forging.TINY, "1.00000000000000", "1.00000000000001"),
        (1 + Fraction(1, 10**40), "1.00000000000000", "1.00000000000001"),
        (1 - forging.TINY, "0.999999999999999", "1.00000000000000"),
        (Fraction(1, 10**12), "0.000001", "0.000001"),
        (Fraction(1, 10**14), "1e-7", "1e-7"),
        (10**28, "100000000000000", "100000000000000"),
        (10**30, "1e+15", "1e+15"),
        (10**600 + 1, "1.00000000000000e+300", "1.00000000000001e+300"),
        (Fraction(2, 10**600), "1.41421356237309e-300", "1.41421356237310e-300"),
    ],
    ids=range(12),
)
def test_a_root_is_rounded_as_asked(square, down, up):
    assert [checker.root(Fraction(square), way) for way in ("ROUND_DOWN", "ROUND_UP")] == [down, up]


@pytest.mark.parametrize("unit", [1, 2**3000], ids=["short", "long"])
def test_the_three_norms(unit):
    squares = [squared_norm([3 * unit, -4 * unit], norm) for norm in (1, 2, math.inf)]
    assert squares == [k * unit**2 for k in (49, 25, 16)]


# Boxes, in ways that no small certificate reaches

BOXES = Intervals.between([[(1, 1), (-2, 3)], [(1, 1), (0, 2)], [(1, 1), (-4, 0)]])
SYSTEM = IntervalSystem(BOXES, np.array([1, -1, -1], dtype=np.int8), True)


def test_the_library_proves_neither_a_zero_score_nor_a_default_weight_on_boxes():
    among = np.array([False, True, False])
    assert SYSTEM.off_plane(Plane((2, 1), -2), among) == 1
    with pytest.raises(TypeError, match="listed"):
        SYSTEM.residual(Weights((0,), (1,), 2), among)


@pytest.mark.parametrize("ends", [(0, 1), (-1, 0)])
def test_the_checker_puts_a_box_on_a_plane_only_if_all_of_it_is(ends):
    rows = [(7, ({0: 1, 1: ends[0]}, {0: 1, 1: ends[1]}, 1))]
    assert checker.least_score({1: 0}, rows, [7], "id") == 0
    for sign in (1, -1):
        with pytest.raises(checker.RejectedError, match="row 7"):
            checker.least_score({1: sign}, rows, [7], "id")


@pytest.mark.parametrize("is_filtered", [False, True])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("intercept", [100, -100])
def test_either_class_may_hold_the_lowest_box(intercept, direction, is_filtered):
    x, signs = np.array([3, 5, 4, 6, 8, 7]), np.array([1, 1, 1, -1, -1, -1], np.int8)
    points, plane = Matrix(x[:, None]), Plane((direction,), intercept)
    view = view_of(points, shift=True) if is_filtered else None
    system = IntervalSystem(Intervals.of(points), signs, True, view)
    scores = list(zip(signs * (direction * x + intercept), range(6), strict=True))
    assert system.least_score(plane) == min(scores)
    assert system.least_score(plane, np.arange(6) % 3 == 2) == min(scores[2::3])


@pytest.mark.parametrize("weight", [1.0, 2.0, 12.0, 2.0**80])
def test_float_weights_keep_their_common_factor(weight):
    network = certsep.Network.dense([([[weight]], [0.0])], "linear")
    margin = certsep.certify([[-1], [1]], [0, 1], network=network).margin
    assert margin.lower_squared == Fraction(weight) ** 2


def test_the_checker_makes_no_equation_of_a_stored_zero():
    first, second = {0: 0, 1: 3}, {0: 1}
    support = {4: (first, first, 2), 7: (second, second, 3)}
    assert checker.on_one_scale(support) == ([{1: 9}, {0: 2}], 6)


def test_every_norm_of_zero_is_zero():
    assert [squared_norm([0, 0], norm) for norm in (1, 2, math.inf)] == [0, 0, 0]


def test_blocks_of_boxes_are_joined_end_for_end():
    joined = Intervals.stack([BOXES.take([2]), BOXES.take([0])])
    assert [joined.ends(row, 1) for row in range(joined.n_rows)] == [(-4, 0), (-2, 3)]
    point = Intervals.of(Matrix(np.array([[1, 5]]), 2))
    for last, ends in ((point, (2.5, 2.5)), (BOXES.take([0]), (-2, 3))):
        joined = Intervals.stack([point, last])
        assert [joined.ends(row, 1) for row in range(joined.n_rows)] == [(2.5, 2.5), ends]


def test_no_layer_of_a_certificate_of_cells_is_a_graph():
    identity = forging.dense("linear")
    document, _ = forging.cells(forging.data([2], "a", identity, identity), [2], 1)
    same = stated.node("linear")
    for last, condition in ((stated.folded(same), None), (stated.graph(same), "ridges")):
        network = stated.network(1, stated.folded(same), last)
        document["problem_sha256"] = network_digest(network, 1)
        assert failed_condition(document, [[2]], ["a"], network) == condition


# Exact rows, however their numbers are stored

STORED = {
    "whole": [[3], [1], [-2]],
    "large floats": [[3 * 2.0**80], [2.0**80], [-(2.0**81)]],
    "small floats": [[0.375], [0.125], [-0.25]],
    "unlike fractions": [[Fraction(2, 3**3000)], [Fraction(5, 7**3000)], [Fraction(-1, 5**3000)]],
}


@pytest.mark.parametrize("name", STORED)
def test_scores_and_sums_of_exact_rows(name):
    rows, x = as_matrix(STORED[name], "X"), [Fraction(value) for [value] in STORED[name]]
    system, every = ExactSystem(rows, np.array([1, 1, -1], np.int8), True), np.ones(3, bool)
    assert [Intervals.of(rows).ends(row, 0) for row in range(3)] == [(v, v) for v in x]
    assert system.least_score(Plane((1,), 0), every) == (x[1], 1)
    assert system.least_score(Plane((-1,), 0), every) == (-x[0], 0)
    for row, value in enumerate(x):
        through = Plane((value.denominator,), -value.numerator)
        assert system.off_plane(through, np.arange(3) == row) is None
        assert system.off_plane(through, every) == int(row == 0)
    total = (x[0] - 2 * x[2]) / 5
    assert system.residual(Weights((0, 2), (1, 2), 5)).squared_norm(2) == total**2
    sizes, factor = system.residual(Weights((), (), 1), every)
    assert [size * factor for size in sizes] == [x[0] + x[1] - x[2]]
