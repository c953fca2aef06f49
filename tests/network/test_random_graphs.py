"""Random graphs, held to onnxruntime, to the checker, to finer enclosures and to their files."""

import warnings
from fractions import Fraction

import numpy as np
import onnx
import pytest
from graphs import by_runtime
from helpers import as_document, exported, failed_condition
from random_graphs import ENCLOSED, EXACT, RandomGraph

import certsep
from certsep import Network, checker
from certsep.claims.digest import network_digest
from certsep.exact.convert import as_matrix
from certsep.network.evaluation import enclose, estimate
from certsep.network.model import graph_of
from certsep.network.shared import SharedEvaluation
from certsep.runtime.deadline import Deadline

SEEDS = [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 40))]


@pytest.fixture(params=SEEDS)
def drawn(request, tmp_path):
    graph = RandomGraph(request.param, EXACT + ENCLOSED * 2 * (request.param % 2), 6)
    onnx.save(graph.onnx(), path := tmp_path / "model.onnx")
    return path, Network.load(path), graph.points(4)


def ends(box):
    return [[box.ends(i, j) for j in range(box.n_columns)] for i in range(box.n_rows)]


def test_the_function_is_onnxruntimes_and_survives_its_files(drawn, tmp_path):
    path, network, X = drawn
    outputs = network(X)
    np.testing.assert_allclose(outputs, by_runtime(path, X), rtol=1e-3, atol=1e-4)
    network.save(tmp_path / "copy.npz", version=2)
    copy = Network.load(tmp_path / "copy.npz")
    assert (copy, repr(copy), copy.names) == (network, repr(network), network.names)
    assert network_digest(copy, 1) == network_digest(network, 1)
    with warnings.catch_warnings(action="error"):  # nothing is rounded
        network.save(again := tmp_path / "again.onnx")
    np.testing.assert_allclose(by_runtime(again, X), outputs, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(Network.load(again)(X), outputs, rtol=1e-15, atol=1e-30)


def test_both_verifiers_find_the_same_ends_and_they_hold_the_finer_ones(drawn):
    _, network, X = drawn
    points, problem = as_matrix(X, "X"), checker.read_problem(exported(X, [0, 1, 0, 1], network))
    finest = ends(enclose(graph_of(network), points, 300, Deadline()))
    for precision in (3, 53):
        found = ends(enclose(graph_of(network), points, precision, Deadline()))
        low, high, bottom = checker.signed_row(problem, 0, 1, False, precision)
        pairs = [(low.get(j, 0), high.get(j, 0)) for j in range(len(found[0]))]
        assert found[0] == [(Fraction(a, bottom), Fraction(b, bottom)) for a, b in pairs]
        outer, inner = np.array(found), np.array(finest)
        assert (outer[..., 0] <= inner[..., 0]).all()
        assert (inner[..., 1] <= outer[..., 1]).all()
    values, errors, varies = estimate(graph_of(network), points)
    as_fractions = np.frompyfunc(Fraction, 1, 1)
    assert (np.abs(outer - as_fractions(values)[..., None]) <= as_fractions(errors)[:, None]).all()
    assert (inner[:, ~varies, 0].max(axis=0) <= inner[:, ~varies, 1].min(axis=0)).all()


def test_every_cut_comes_from_one_evaluation_and_certificates_check(drawn):
    _, network, X = drawn
    points, rows = as_matrix(X, "X"), np.arange(len(X))
    shared = SharedEvaluation(network, points, 0 * rows)
    for depth in (1, len(network) // 2 + 1, len(network)):
        found = shared.cut(network[:depth], rows).enclose(points, 40, Deadline())
        assert ends(found) == ends(enclose(graph_of(network[:depth]), points, 40, Deadline()))
    for rows in ([0, 1, 2, 3], [0, 1, 2, 0]):
        cert = certsep.certify(X[rows], y := [0, 1, 0, 1], network=network, margin="bounds")
        assert failed_condition(as_document(cert), X[rows], y, network) is None
    assert not cert.separable
