"""Both verifiers hold argmax layers and classifiers to each condition, and agree on any file."""

import functools
import json

import forged_joint
import numpy as np
import pytest
from helpers import FROZEN, as_document, failed_condition, from_hex, run, run_copied_checker, to_hex

import certsep
from certsep import Network

X, Y = [[0, 1], [1, 3], [3, 1], [4, 0], [-1, -3], [2, -2]], ["a", "a", "b", "b", "c", "c"]
NETWORKS = {
    "none": None,
    "relu": Network.dense([([[1, 0], [0, 1], [0, -1]], [0, 0, 0])]),
    "tanh": Network.dense([([[0.25, 0], [0, 0.25]], [0, 0])], "tanh"),
    "flat": Network.dense([([[1, 0]], [0])], "sigmoid"),
}
SEPARATING = ["none", "relu", "tanh"]
ON_A_LINE = [[0], [1], [2], [9]], ["a", "b", "a", "c"], Network.dense([([[1]], [1])], "sigmoid")


@functools.cache
def proof(kind, network="none", n=6, fit_intercept=True):
    options = {"network": NETWORKS[network]}
    found = certsep.certify_joint(X[:n], Y[:n], fit_intercept=fit_intercept, **options)
    if kind != "joint":
        intercept = np.add(found.intercept, 9 * (kind == "wrong") * (np.arange(n // 2) == 0))
        found = certsep.certify_classifier((found.coef, intercept), X[:n], Y[:n], **options)
    return json.dumps(as_document(found))


def forged(text, forge, k):
    document = json.loads(text)
    forge(document["claim"], document["witness"], k)
    return document


@pytest.mark.parametrize("network", SEPARATING)
@pytest.mark.parametrize("condition", forged_joint.JOINT)
def test_a_forged_layer(condition, network):
    for k in range(8):
        document = forged(proof("joint", network, 6, k < 4), forged_joint.JOINT[condition], k)
        assert failed_condition(document, X, Y, NETWORKS[network]) == condition


@pytest.mark.parametrize("network", SEPARATING)
@pytest.mark.parametrize("condition", forged_joint.CLASSIFIER)
def test_a_forged_classifier(condition, network):
    for k, n in enumerate([6, 4, 6, 4, 6]):
        document = forged(proof("right", network, n), forged_joint.CLASSIFIER[condition], k)
        assert failed_condition(document, X[:n], Y[:n], NETWORKS[network]) == condition


def test_a_forged_inverse():
    points, labels, network = ON_A_LINE
    text = json.dumps(as_document(certsep.certify_joint(points, labels, network=network)))
    for condition, forge in [
        ("joint-square", forged_joint.joint_square),
        ("rivals", forged_joint.rivals),
        (
            "layers",
            lambda _, witness, k: witness.update([("layers", 0), ("balanced", False)][k:][:1]),
        ),
        ("positive-solution", lambda _, witness, k: witness["inverse"][k].reverse()),
    ]:
        for k in range(2):
            assert failed_condition(forged(text, forge, k), *ON_A_LINE) == condition


def test_a_row_cannot_be_its_own_rival_or_be_wrong_twice():
    document = json.loads(proof("joint"))
    document["witness"]["rivals"][0] = "abc".index(Y[document["witness"]["rows"][0]])
    assert failed_condition(document, X, Y) == "rivals"
    document = as_document(certsep.certify_classifier((np.zeros((3, 2)), 0), X, Y))
    document["claim"]["wrong_rows"].insert(0, 0)
    document["witness"]["rivals"][:1] = [1, 2]
    assert failed_condition(document, X, Y) == "misclassified"


@pytest.mark.parametrize(
    ("coef", "intercept", "activation", "condition"),
    [
        ([1, 0], -2, "linear", None),
        ([1, 0], -2, "tanh", None),
        ([1, 0], -2, "relu", "classifier"),
        ([1, 1], -2, "linear", "classifier"),
        ([1, -1], -2, "linear", "classifier"),
        ([1, 0], -1, "linear", "classifier"),
        ([1, 0], -3, "linear", "classifier"),
    ],
)
def test_a_network_must_end_in_that_very_classifier(coef, intercept, activation, condition):
    document = as_document(certsep.certify_classifier(([1, 0], -2), X[:4], Y[:4]))
    network = Network.dense([([coef], [intercept])], activation)
    assert failed_condition(document, X[:4], Y[:4], network) == condition


def test_a_classifier_follows_just_as_many_layers_as_it_says():
    twice = Network.dense([([[1, 0], [0, 1]], [0, 0])] * 2)
    document = as_document(certsep.certify_classifier(([1, 0], -2), X[:4], Y[:4], network=twice))
    document["claim"]["layers"] = 0
    assert failed_condition(document, X[:4], Y[:4], twice) == "classifier"


@pytest.mark.parametrize("kind", ["joint", "right", "wrong"])
def test_it_is_about_these_rows_in_this_version(kind):
    document = json.loads(proof(kind))
    assert failed_condition(document, [*X, [7, 7]], [*Y, "d"]) is None
    assert failed_condition(document, X, ["a", "b", *Y[2:]]) == "digest"
    assert failed_condition(document, [[0, 2], *X[1:]], Y) == "digest"
    assert failed_condition(document, X, [*"aaaaaa"]) == "classes"
    assert failed_condition(document, X, [*"aabbbb"]) == (
        "classes" if kind == "joint" else "digest"
    )
    assert failed_condition(document | {"version": 1}, X, Y) == "form"
    smooth = json.loads(proof(kind, "tanh"))
    smooth["witness"].update(kind="exact")
    del smooth["witness"]["precision"]
    assert failed_condition(smooth, X, Y, NETWORKS["tanh"]) == "layers"


def edits(value):
    """Yield every small change to a part of a file, of a value or of its form."""
    if isinstance(value, dict):
        for name in value.keys() - {"notes"}:
            yield {key: each for key, each in value.items() if key != name}
            yield from (value | {name: edit} for edit in edits(value[name]))
    elif isinstance(value, list):
        yield from ([], value[1:], value[::-1], [*value, *value[-1:]])
        yield from ([*value[:-1], edit] for last in value[-1:] for edit in edits(last))
    elif isinstance(value, str):
        is_number = len(value) != 64 and set(value) <= set("0123456789abcdef-/")
        yield from (to_hex(from_hex(value) + d) for d in (-1, 1)) if is_number else ["", "exact"]
    elif value is not None:
        yield from [not value] if isinstance(value, bool) else [value - 1, value + 1]
    yield from (None, 1.0, [[]])


@pytest.mark.parametrize(
    ("kind", "network"),
    [
        ("joint", "none"),
        pytest.param("wrong", "none", marks=pytest.mark.slow),
        pytest.param("right", "tanh", marks=pytest.mark.slow),
        pytest.param("joint", "flat", marks=pytest.mark.slow),
    ],
)
def test_the_verifiers_agree_on_every_small_edit(kind, network):
    document = json.loads(proof(kind, network))
    found = {failed_condition(e, X, Y, NETWORKS[network]) for e in edits(document)}
    assert found >= {None, "form", "classes", "digest", "rivals"}


@pytest.mark.parametrize(
    ("name", "network", "words"),
    [
        ("separable", None, "are separable by one argmax layer"),
        ("inseparable", "flat", "are not separable by one argmax layer"),
        ("enclosure", "smooth", "the joint margin is between"),
        ("inverse", "flat_smooth", "are not separable by one argmax layer"),
        ("classifier", None, "the classifier in the certificate makes 1 error"),
        ("network", "scores", "the network makes no error"),
    ],
)
def test_frozen_files_are_confirmed(name, network, words):
    folder = FROZEN / "2/joint"
    cert, flags = (
        folder / f"{name}.json",
        ["--network", folder / f"{network}.npz"] if network else [],
    )
    data = folder / (f"{network}_problem.json" if network else "points.csv")
    assert words in run("check", cert, folder / "points.csv", *flags).out
    assert words in run_copied_checker(cert, data).out
