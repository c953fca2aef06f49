"""Overlaps among features that ReLUs have made dependent."""

import itertools
import json

import numpy as np
import pytest
from graphs import op, saved, weights
from helpers import as_document, failed_condition, run, run_copied_checker, to_hex

import certsep
from certsep import Network


def noisy(seed, n_classes=2):
    random = np.random.default_rng(seed)
    X = random.normal(size=(100, 2))
    return X, np.digitize(X[:, 0] + random.normal(size=100), [0, 1][: n_classes - 1])


def tanh_then(*widths, activation="relu"):
    shapes = itertools.pairwise((2, 3, *widths))
    pairs = [(weights(m, n), weights(m) + 2) for n, m in shapes]
    return Network.dense(pairs, ["tanh"] + [activation] * len(widths))


@pytest.fixture
def normalised(tmp_path):
    """A BatchNorm makes the factors of the dependence irrational."""
    norm = op("BatchNormalization", weights(12), weights(12) + 2, weights(12), weights(12) ** 2)
    steps = op("Gemm", weights(2, 12), weights(12)), norm, op("Relu")
    return Network.load(saved(tmp_path, ["N", 2], *steps))


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    "network", [tanh_then(8), tanh_then(8, 12), tanh_then(12, activation="leaky_relu")]
)
def test_relations_make_the_equations_square(network, fit_intercept):
    X, y = noisy(0)
    document = as_document(certsep.certify(X, y, network=network, fit_intercept=fit_intercept))
    assert (document["version"], document["witness"]["kind"]) == (2, "piecewise")
    assert document["witness"]["relations"]
    assert failed_condition(document, X, y, network) is None


def test_the_joint_claim_has_them_too(tmp_path):
    (X, y), network = noisy(1, 3), tanh_then(8)
    document = as_document(certsep.certify_joint(X, y, network=network))
    assert document["witness"]["kind"] == "piecewise"
    assert failed_condition(document, X, y, network) is None


def test_rows_on_one_piece_overlap_at_an_earlier_cut(normalised):
    X, y = noisy(0)
    document = as_document(certsep.certify(X, y, network=normalised))
    assert (document["witness"]["layers"], document["witness"]["relations"]) == (0, [])
    assert failed_condition(document, X, y, normalised) is None


def test_closing_layers_may_have_irrational_constants(tmp_path):
    steps = op("Gemm", weights(2, 6)), op("BatchNormalization", *weights(3, 6), weights(6) ** 2)
    network, (X, y) = Network.load(saved(tmp_path, ["N", 2], *steps)), noisy(0)
    document = as_document(certsep.certify(X, y, network=network))
    assert (document["version"], document["witness"]["kind"]) == (1, "inverse")
    assert failed_condition(document, X, y, network) is None
    fewest = certsep.fewest_errors(X[:12], y[:12], network=network)
    assert fewest.lower == fewest.upper == certsep.fewest_errors(X[:12], y[:12]).upper > 0
    assert failed_condition(as_document(fewest), X[:12], y[:12], network) is None


def false_overlap(network, relations=(), layers=0):
    """The middle of three points lies between the others, before a network that parts them."""
    X, y, line = [[-1], [0], [2]], [0, 1, 0], Network.dense([([[1]], [0])], "tanh")
    document = as_document(certsep.certify(X, y, network=line))
    separable = as_document(certsep.certify(X, y, network=network))
    assert separable["claim"]["kind"] == "separable"
    if not layers:
        document["witness"] |= {"inverse": [["0", "3", "0"], ["2", "0", "1"], ["1", "0", "-1"]]}
        document["witness"] |= {"denominator": "3"}
    document |= {"version": 2, "problem_sha256": separable["problem_sha256"]}
    listed = [list(map(to_hex, each)) for each in relations]
    document["witness"] |= {"kind": "piecewise", "layers": layers, "relations": listed}
    return failed_condition(document, X, y, network)


FOLD = Network.dense([([[1]], [0]), ([[1], [1]], [1, 0])], ["tanh", "relu"])


@pytest.mark.parametrize(
    ("network", "relations", "layers"),
    [
        (FOLD, [], 1),  # the rows are on two pieces
        (Network.dense([([[1], [-1]], [0, 0])], "relu"), [], 0),
        (Network.dense([([[1], [-1]], [0, 0])], "leaky_relu(2)"), [], 0),
        (Network.dense([([[1], [1]], [0, 1])], "tanh"), [], 0),  # which is no piece at all
        (Network.dense([([[1], [-1]], [0, 0])], "silu"), [], 0),
        (FOLD, [(1, -1, 1)], 2),  # it fails on the first row
        (FOLD, [(0, 0, 0)], 2),
        (FOLD, [(1, -1)], 2),
    ],
)
def test_what_is_left_out_must_follow(network, relations, layers):
    assert false_overlap(network, relations, layers) == "square"


def test_a_relation_must_hold_on_the_whole_enclosure():
    X, y, network = *noisy(0), tanh_then(8)
    document = as_document(certsep.certify(X, y, network=network))
    witness = document["witness"]
    assert failed_condition(document | {"version": 1}, X, y, network) == "form"
    for change, condition in [
        ({"precision": 1}, "square"),  # a ReLU's side is then in doubt
        ({"relations": witness["relations"][1:]}, "square"),
        ({"relations": [["1", *each[1:]] for each in witness["relations"]]}, "square"),
        ({"balanced": False}, "form"),
        ({"layers": 3}, "layers"),
    ]:
        assert (
            failed_condition(document | {"witness": witness | change}, X, y, network) == condition
        )


@pytest.mark.usefixtures("workspace")
def test_a_bundle_with_one_is_of_version_2():
    X, y = noisy(0)
    np.savetxt("a.csv", np.c_[X, y], "%g", ",")
    tanh_then(8).save("net.npz")
    inputs = "a.csv", "--network", "net.npz"
    run("certify", *inputs, "--layer", "all", "-o", "c")
    run("export", *inputs, "-o", "p")
    with open("c") as file:
        assert json.load(file)["version"] == 2
    assert run("check", "c", *inputs).code == run_copied_checker("c", "p").code == 0
