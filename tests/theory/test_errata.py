"""The counterexamples of docs/errata.md, in plain Fractions and then through the product."""

from fractions import Fraction as F

import numpy as np
import pytest
from helpers import dot, features, squared_margin

import certsep
from certsep import audit, theory

TWO = [[1, 0], [-1, 0]], [1, -1]


def layer(*neurons):
    return certsep.Network.dense(
        [([each[:-1] for each in neurons], [each[-1] for each in neurons])]
    )


def algorithm_2(network, X, signs, gamma):
    weights = [0] * len(X)
    for i in reversed(range(len(X))):
        weights[i] = signs[i] * (1 + abs(dot(weights, features(network, X[i])))) / gamma
    return weights


def own_margin_squared(weights, network, X, signs):
    least = min(s * dot(weights, features(network, x)) for s, x in zip(signs, X, strict=True))
    assert least > 0
    return least**2 / dot(weights, weights)


def test_c1_gamma_zero_allows_a_layer_that_merges_the_points():
    network = layer([0, 1, 0], [0, 1, 0])
    assert [features(network, x) for x in TWO[0]] == [[0, 0], [0, 0]]
    assert not certsep.certify(*TWO, network=network).separable
    with pytest.raises(certsep.InputError, match=r"gamma must be in \(0, 1\]"):
        theory.relu_separator(*TWO, gamma=0)


def test_c2_long_weights_meet_every_event_and_miss_the_margin():
    X, y = [[0, 1], [1, 0], [0, 0]], [1, -1, 1]
    network = layer([0, F(1, 8), F(-1, 16)], [F(1, 8), 100, F(-1, 16)], [0, F(1, 16), F(1, 16)])
    rows = [features(network, x) for x in X]
    assert [[16 * value for value in row] for row in rows] == [[1, 1599, 2], [0, 1, 1], [0, 0, 1]]
    gap = [(a + 1598 * c) / 1599 - b for a, b, c in zip(*rows, strict=True)]
    assert squared_margin(X, y, network=network) <= dot(gap, gap) / 4 == F(1, 1309082112)
    found = audit.audit_data(X, y, network=network, only="A.6")
    printed, measured = found.findings[-2:]
    assert (found.gamma, found.layer.neurons) == (F(1, 16), (0, 1, 2))
    assert found.violations == (printed,)
    assert printed.bound.squared == F(1, 911624448)
    assert (measured.status, found.layer.greatest_feature) == ("proved here", F(1599, 16))


@pytest.mark.parametrize(
    ("second", "weights", "squared", "is_in_ball"),
    [
        pytest.param([0, 1, 3], [52, -4], F(1, 2720), False, id="c3 without the ball clause"),
        pytest.param([1, 1, F(7, 5)], [F(212, 5), -4], F(25, 45344), True, id="c4 in the unit box"),
    ],
)
def test_looser_neurons_break_the_bound(second, weights, squared, is_in_ball):
    network, gamma = layer([1, 0, F(-3, 4)], second), F(1, 4)
    assert algorithm_2(network, *TWO, gamma) == weights
    assert own_margin_squared(weights, network, *TWO) == squared
    assert squared < theory.relu_separator(*TWO).bound_squared == F(1, 1312)
    printed, measured = audit.audit_data(*TWO, network=network, only="A.6").findings[-2:]
    assert (printed.hypotheses_met, measured.status) == (is_in_ball, "proved here")


def test_c5_algorithm_2_on_centres_misclassifies_a_point_of_a_ball():
    network, inner = layer([1, 0, F(-7, 8)], [0, 1, F(1, 2)]), [F(15, 16), 0]
    weights = algorithm_2(network, *TWO, F(1, 8))
    assert (weights, dot(weights, features(network, inner))) == ([40, -8], F(-3, 2))
    X, y = [*TWO[0], inner], [1, -1, 1]
    cover = theory.verify_cover(X, y, TWO[0], [F(1, 16), 0], TWO[1], gamma=F(1, 8))
    for method in ("lp", "closed-form"):
        assert features(theory.cover_separator(cover, method).classifier, inner)[0] >= 1


def test_algorithm_2_does_not_survive_rounding_to_floats():
    def survives(n):
        X, gamma = [[x] for x in range(n, 0, -1)], F(1, 8 * n)
        signs = [(-1) ** x for (x,) in X]
        network = layer(*([1, gamma - x] for (x,) in X))
        rounded = np.array(algorithm_2(network, X, signs, gamma), dtype=float)
        return all(
            s * dot(rounded, features(network, x)) > 0 for s, x in zip(signs, X, strict=True)
        )

    assert [n for n in range(2, 11) if not survives(n)] == [10]


def test_the_printed_scale_is_a_base_ten_logarithm():
    runs, cycle = np.eye(10)[np.arange(20) // 2], np.eye(10)[np.arange(20) % 10]
    right = [float(theory.sigmoid_scale(targets, "0.1", 0.5)) for targets in (runs, cycle)]
    assert np.round(right, 2).tolist() == [25.38, 28.84]
    assert round(right[0] / np.log(10), 2) == 11.02


def test_a_base_ten_scale_misclassifies_three_intervals():
    structure = theory.Structure([1], [-10, 0, "0.201", 10], "0.1", ["A", "B", "A"])
    point, right = [["0.1005"]], theory.sigmoid_network(structure)
    wrong = theory.sigmoid_network(structure, scale=10 * np.log10(6))
    assert structure.verify(point, ["B"]) == ((1,),)
    assert wrong.network(point).round(3).tolist() == [[0.628, 0.372]]
    assert (wrong.predict(point)[0], wrong.certificate, right.predict(point)[0]) == ("A", None, "B")
    assert theory.sigmoid_network(structure, scale=10.9).predict(point)[0] == "A"
    assert theory.sigmoid_network(structure, scale=10.986).certificate
