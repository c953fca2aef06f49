"""Networks: their exact forward pass, their files and their errors."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import as_document, assert_proved, cell_kinds, dot, failed_condition, scratch_file
from hypothesis import given
from hypothesis import strategies as st

import certsep
from certsep import Network

XOR = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]
LAYERS = [([[1, 1], [1, 1]], [0, -1]), ([[1, -2]], [0])]


@st.composite
def networks_with_points(draw):
    def table(height, width):
        row = st.lists(draw(cell_kinds), min_size=width, max_size=width)
        return draw(st.lists(row, min_size=height, max_size=height))

    widths = draw(st.lists(st.integers(1, 3), min_size=2, max_size=4))
    layers = [(table(b, a), table(1, b)[0]) for a, b in itertools.pairwise(widths)]
    names = [draw(st.sampled_from(["relu", "linear"])) for _ in layers]
    return layers, names, table(4, widths[0])


@given(networks_with_points(), st.booleans())
def test_certificates_are_about_the_exact_forward_pass(drawn, fit_intercept):
    layers, names, X = drawn
    features, y, network = X, [0, 1, 0, 1], Network.dense(layers, names)
    for (W, b), name in zip(layers, names, strict=True):
        sums = [[dot(w, x) + Fraction(c) for w, c in zip(W, b, strict=True)] for x in features]
        features = [[max(s, 0) for s in row] for row in sums] if name == "relu" else sums
    cert = certsep.certify(X, y, network=network, fit_intercept=fit_intercept)
    assert_proved(cert, features, y, fit_intercept=fit_intercept)
    assert failed_condition(as_document(cert), X, y, network) is None


@given(networks_with_points())
def test_a_network_saves_and_pickles_without_loss(drawn):
    layers, names, _ = drawn
    with scratch_file() as path:
        Network.dense(layers, names).save(path)
        network = pickle.loads(pickle.dumps(Network.load(path)))
    assert [(list(map(list, each.weight)), list(each.bias)) for each in network.layers] == layers
    assert [layer.activation for layer in network.layers] == names


def test_rounded_activations_can_be_separable_where_the_true_ones_are_not():
    X, y = np.float32([[1], [2], [3]]), [0, 1, 0]
    W, b = np.float32([[0.1], [0.7]]), np.float32([0.3, 0.2])
    assert certsep.certify(np.maximum(X @ W.T + b, 0), y).separable
    assert not certsep.certify(X, y, network=Network.dense([(W, b)])).separable


def test_slices_are_the_first_layers():
    network = Network.dense(LAYERS, ["relu", "linear"])
    verdicts = [certsep.certify(*XOR, network=network[:k]).separable for k in range(3)]
    assert verdicts == [False, True, True]
    assert "after 2 layers" in str(
        certsep.check(certsep.certify(*XOR, network=network), *XOR, network)
    )
    assert network[:1] == Network.dense(LAYERS[:1]) != network
    with pytest.raises(TypeError, match=r"network\[:k\]"):
        network[0]


def test_a_certificate_is_tied_to_its_network():
    network = Network.dense(LAYERS)
    document = as_document(certsep.certify(*XOR, network=network))
    others = [None, network[:1], Network.dense(LAYERS, ["relu", "linear"])]
    others.append(Network.dense([LAYERS[0], ([[1, -2]], [1e-300])]))
    assert {failed_condition(document, *XOR, other) for other in others} == {"digest"}


def test_the_weights_are_copied():
    W, b = np.ones((1, 2)), np.ones(1)
    network = Network.dense([(W, b)])
    W[:], b[:] = 5, 5
    assert (network.layers[0].weight, network.layers[0].bias) == (((1, 1),), (1,))


@pytest.mark.parametrize(
    ("layers", "activation", "message"),
    [
        (LAYERS, "mish", "layer 1 has the activation 'mish'"),
        (LAYERS, ["relu"], "2 layers but 1 activations"),
        (LAYERS[::-1], "relu", "layer 2 takes 2 inputs but layer 1 gives 1"),
        ([([[1, 2]], [1, 2])], "relu", "1 rows of weights but 2 biases"),
        ([([[1, np.nan]], [1])], "relu", "W of layer 1, row 0, column 1: NaN"),
        ([([[1, 2]], pd.DataFrame([[5]]))], "relu", "must be a pair"),
        ([([[1, 2]], 0)], "relu", "must be a pair"),
        ([([[1, 2, 3]], [0])], "relu", "takes 3 inputs but the data has 2 columns"),
        (None, "relu", "list of"),
    ],
)
def test_bad_networks(layers, activation, message):
    with pytest.raises(certsep.InputError, match=message):
        certsep.certify(*XOR, network=Network.dense(layers, activation))


def test_a_file_of_plain_arrays(tmp_path):
    (W1, b1), (W2, b2) = LAYERS
    np.savez(tmp_path / "a.npz", W1=W1, b1=b1, W2=W2, b2=b2, activations="linear")
    assert Network.load(tmp_path / "a.npz") == Network.dense(LAYERS, "linear")
    Network(()).save(tmp_path / "a.npz")
    assert len(Network.load(tmp_path / "a.npz")) == 0


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": [1]}, "is not a network"),
        ({"W0": [[1]]}, "is not a network"),
        ({"W0": [[1]], "b0": [1], "W2": [[1]], "b2": [1]}, "is not a network"),
        ({"W0": [[1]], "b0": [1], "version": 3}, "has the version 3"),
        ({"W0": [[1]], "b0": [1], "activations": ["relu"] * 2}, "1 layers but 2 activations"),
        ({"W0": [[1]], "b0": [1, 2]}, "net.npz: layer 1 has 1 rows"),
        ({"W0": np.array([[Fraction(1)]]), "b0": [1]}, "pickled"),
        ({"W0_exact": np.frombuffer(b"1 1/0", "u1"), "b0": [1]}, "row 0, column 1"),
        ({"W0_exact": np.frombuffer(b"1 1\n1", "u1"), "b0": [1]}, "differ in length"),
    ],
)
def test_bad_files(arrays, message, tmp_path):
    np.savez(tmp_path / "net.npz", **arrays)
    with pytest.raises(certsep.InputError, match=message):
        Network.load(tmp_path / "net.npz")
