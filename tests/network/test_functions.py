"""Each enclosed function, in the library, in floats and in the checker, against 600 digits."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from graphs import X, op, saved, weights
from helpers import exported

from certsep import Network, checker
from certsep.exact.convert import as_matrix
from certsep.exact.intervals import Intervals
from certsep.exact.limbs import bit_length
from certsep.exact.matrix import Matrix
from certsep.network.evaluation import enclose, estimate
from certsep.network.model import graph_of
from certsep.network.ops.affine import Affine
from certsep.network.ops.conv import Conv
from certsep.network.ops.windows import Axis
from certsep.runtime.deadline import Deadline

mp = mpmath.mp.clone()
mp.dps = 600
EPSILON = np.float32(1e-5)
NORM = [*weights(3, 3), weights(3) ** 2]


def real(value):
    top, bottom = (value.item() if isinstance(value, np.generic) else value).as_integer_ratio()
    return mp.mpf(top) / bottom


def each(function):
    return lambda row: list(map(function, row))


def layer_norm(row):
    centred = [t - sum(row) / 3 for t in row]
    return [t / mp.sqrt(sum(c * c for c in centred) / 3 + real(EPSILON)) for t in centred]


def batch_norm(row):
    columns = zip(row, *(map(real, numbers) for numbers in NORM), strict=True)
    return [(t - m) / mp.sqrt(v + real(EPSILON)) * g + b for t, g, b, m, v in columns]


def gate(t):
    return (1 + mp.tanh(mp.sqrt(2 / mp.pi) * (t + mp.mpf("0.044715") * t**3))) / 2


ONES, AXIS = np.ones(3, np.float32), np.array([1])
FUNCTIONS = {
    "erf": (each(mp.erf), op("Erf")),
    "softplus": (each(lambda t: mp.log1p(mp.exp(t))), op("Softplus")),
    "gelu": (each(lambda t: t * mp.ncdf(t)), op("Gelu")),
    "gelu by tanh": (each(lambda t: t * gate(t)), op("Gelu", approximate="tanh")),
    "silu": (each(lambda t: t / (1 + mp.exp(-t))), op("Sigmoid"), op("Mul", "t0", X)),
    "cube": (each(lambda t: t**3), op("Pow", np.float32(3))),
    "softmax": (
        lambda row: [-mp.exp(t) / sum(map(mp.exp, row)) for t in row],
        *(op("Softmax"), op("Neg")),
    ),
    "batch norm": (batch_norm, op("BatchNormalization", *NORM)),
    "layer norm": (layer_norm, op("LayerNormalization", ONES)),
    "layer norm in steps": (
        layer_norm,
        *(op("ReduceMean", AXIS), op("Sub", "t0", X), op("Pow", np.float32(2))),
        *(op("ReduceMean", AXIS), op("Add", EPSILON), op("Sqrt"), op("Div", "t2", X)),
    ),
}
ROWS = [
    [0, 0, 0],
    [Fraction(1, 3), -0.75, -1.28],  # near where GELU and SiLU turn
    [2.0**-80, -(2.0**-300), 1e-3],
    [5.9, -6.9375, 7.1],
    [-11, 43.99, 63],
    [64, -300, 300],
    *(3 * weights(4, 3)).tolist(),
]


@pytest.fixture(params=FUNCTIONS)
def case(request, tmp_path):
    function, *steps = FUNCTIONS[request.param]
    network = Network.load(saved(tmp_path, ["N", 3], *steps, opset=20))
    assert len(network) == 1
    return network, function


@pytest.mark.parametrize("precision", [1, 64, pytest.param(300, marks=pytest.mark.slow)])
def test_an_enclosure_holds_the_truth_and_is_the_checkers(case, precision):
    (network, function), slack = case, mp.mpf(10) ** -590
    box = enclose(graph_of(network), as_matrix(ROWS, "X"), precision, Deadline())
    problem = checker.read_problem(exported(ROWS, [0, 1] * 5, network))
    for i, row in enumerate(ROWS):
        low, high, bottom = checker.signed_row(problem, i, 1, False, precision)
        for j, truth in enumerate(function(list(map(real, row)))):
            least, most = box.ends(i, j)
            assert (least, most) == (Fraction(low[j], bottom), Fraction(high[j], bottom))
            assert real(least) - slack <= truth <= real(most) + slack
            assert precision < 64 or most - least < Fraction(2**32, 2**precision)


def test_floats_are_within_their_bound_of_the_truth(case):
    network, function = case
    for row in ROWS:
        [values], errors, _ = estimate(graph_of(network), as_matrix([row], "X"))
        for value, error, truth in zip(values, errors, function(list(map(real, row))), strict=True):
            assert abs(real(value) - truth) <= real(error) < 1e-5


def test_a_wide_box_is_enclosed_although_the_function_turns(case):
    network, function = case
    ends = [
        (Fraction(-3), Fraction(1, 2)),
        (Fraction(-1), Fraction(-1, 2)),
        (Fraction(0), Fraction(2)),
    ]
    box = enclose(graph_of(network), Intervals.between([ends]), 30, Deadline())
    for shares in np.random.default_rng(0).integers(0, 9, (20, 3)).tolist():
        point = [real(a + (b - a) * k / 8) for (a, b), k in zip(ends, shares, strict=True)]
        for j, truth in enumerate(function(point)):
            assert real(box.ends(0, j)[0]) <= truth <= real(box.ends(0, j)[1])


@pytest.mark.parametrize("kind", ["float32", "range", "float64", "thirds", "bytes", "full", "zero"])
def test_a_convolution_in_limbs_is_the_matrix_that_it_equals(kind):
    random, shape = np.random.default_rng(0), (24, 32 * 6)
    filters = random.normal(size=shape)
    filters[0, :2] *= 2.0 ** np.array([-120, 20]) if kind == "range" else 1
    filters = {"full": np.full(shape, 1 - 2.0**-24), "zero": 0 * filters}.get(kind, filters)
    weight = Matrix(filters if kind == "float64" else filters.astype(np.float32))
    if kind in ("thirds", "bytes"):
        weight = Matrix((filters * 9).astype(int if kind == "thirds" else np.int8), 3)
    axes = Axis(3, 2, 2, 1, 1, 0), Axis(4, 3, 1, 2, 2, 1)
    conv = Conv(weight, Matrix(random.normal(size=(24, 1))), 2, 1, axes)
    for bits in (1, 63, 64, 168):
        low = random.integers(-1, 2, (2, 2 * 32 * 12)).astype(object) * (2**bits - 1)
        assert bit_length(low) == bits
        box = Intervals(low, low + 2 ** (bits // 2), np.array([[1], [7]], dtype=object))
        ours, plain = (x.enclose(box, precision=0) for x in (conv, Affine(*conv.written_out())))
        assert (ours.low * plain.denominators == plain.low * ours.denominators).all()
        assert (ours.high * plain.denominators == plain.high * ours.denominators).all()
