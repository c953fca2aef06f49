"""A certificate chooses its classes' order and its sums, so no sentence may rest on them unsaid.

Each forgery here has a valid witness. It is true of another model than a reader would assume.
"""

import json
import tracemalloc
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from forging import checker_answer, written
from helpers import as_document, exported, run

import certsep
from certsep import Network, certify_classifier, detect_separation

LINE, SIDES = [[0], [1]], ["a", "b"]
BACKWARDS = Network.dense([([[1], [-1]], [-0.5, 0.5])], "linear")  # wrong on both rows


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def by_library(document, X, y, network=None, flags=()):
    lines = [[*(f"x{j}" for j in range(len(X[0]))), "y"], *np.c_[np.array(X, object), y]]
    Path("d.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    Path("c.json").write_text(json.dumps(document))
    if network:
        network.save("n.npz")
    return run("check", "c.json", "d.csv", *(["--network", "n.npz"] if network else []), *flags).out


def by_checker(document, X, y, network=None):
    return checker_answer(document, exported(X, y, network), Path())[1]


def loaded(document):
    Path("loaded.json").write_text(json.dumps(document))
    return certsep.Certificate.load("loaded.json")


def with_first(first, X, y, family):
    """The honest certificate of the model in which this class comes first."""
    renamed = ["!" if label == first else label for label in y]
    document = as_document(detect_separation(X, renamed, family=family), 2)
    document["claim"]["classes"][0] = first
    return document


def test_swapping_success_and_failure_does_not_confirm_the_opposite_signs():
    X, y = [[0], [0], [1], [1]], ["no", "yes", "yes", "yes"]
    assert "coefficients +∞: x0" in by_library(with_first("no", X, y, "binomial"), X, y)
    forged = with_first("yes", X, y, "binomial")
    assert forged["claim"]["statuses"][0] == "-inf"
    assert by_library(forged, X, y).startswith("Rejected. classes")
    with pytest.raises(certsep.InvalidCertificateError, match="not in its order"):
        certsep.check(loaded(forged), X, y)
    said = by_checker(forged, X, y)  # to which labels have no order
    assert said.startswith("Confirmed: 'yes' (3 rows) and 'no' (1 row)")
    assert "with the first class as the reference" in said


def test_nor_does_calling_the_only_outcome_a_failure():
    forged = as_document(detect_separation([[1], [2]], ["no", "no"], fit_intercept=False), 2)
    forged["claim"]["classes"][0] = "yes"
    assert forged["claim"]["statuses"] == ["-inf"]
    with pytest.raises(certsep.InvalidCertificateError, match="not in its order"):
        certsep.check(loaded(forged), [[1], [2]], ["yes", "yes"])


def test_without_statuses_either_order_says_the_same():
    X, y = [[0], [0], [1]], ["no", "yes", "yes"]
    document = as_document(detect_separation(X, ["no", "a", "a"]))
    document["claim"]["classes"][0] = "yes"
    assert certsep.check(loaded(document), X, y).separated_rows == (2,)


@pytest.mark.parametrize(("first", "status"), [("bus", "finite"), ("foot", "+inf")])
def test_multinomial_statuses_come_with_their_reference(first, status):
    X, y = [[0], [0], [0], [1], [1]], ["bus", "car", "foot", "bus", "car"]
    document = with_first(first, X, y, "multinomial")
    assert certsep.check(loaded(document), X, y).coefficients["car:x0"] == status
    assert f"multinomial model with the reference class {first} on" in by_library(document, X, y)
    assert "with the first class as the reference" in by_checker(document, X, y)


def test_a_rounded_factor_is_not_passed_off_as_exact():
    X, y = [[0, 0], [0, 0], [1, 1], [1, 1], [0, 1]], [0, 1, 0, 1, 1]
    document = as_document(detect_separation(X, y), 2)
    up = document["witness"]["combinations"][1]
    for factors, status, weights in [
        ([1, 1], "finite", {"at": [], "values": []}),
        ([10**9, 10**9 + 1], "+inf", up),
    ]:
        vector = {"at": [0, 1], "values": written(factors)}
        document["claim"]["sums"].append({"factors": vector, "status": status})
        document["witness"]["combinations"].append(weights)
    said = by_library(document, X, y)
    assert "the sum x0 + x1 is finite" in said
    assert "the sum x0 + about 1.00000 * x1 is +∞" in said


def test_ordinal_rows_are_counted_by_their_neighbouring_classes():
    # Rows 1 and 2 are one point, so at both the chance of class 0 goes to zero.
    X, y = [[0], [1], [1]], [0, 1, 2]
    result = detect_separation(X, y, family="ordinal")
    assert result.separated_rows == (0, 1)
    said = by_library(as_document(result), X, y)
    assert "exactly 2 of these rows can have a neighbouring class ruled out" in said


def for_classes(network, classes):
    [layer] = network.layers
    model = SimpleNamespace(coef_=layer.weight, intercept_=layer.bias, classes_=classes)
    return as_document(certify_classifier(model, LINE, SIDES))


def test_a_network_is_right_only_in_a_stated_order_of_the_classes():
    assert certify_classifier(BACKWARDS, LINE, SIDES).wrong_rows == (0, 1)
    case = for_classes(BACKWARDS, ["b", "a"]), LINE, SIDES, BACKWARDS
    assert "b and a, in the order of its scores, the network makes no error" in by_library(*case)
    assert "with scores in the order of those classes, the network" in by_checker(*case)


def test_that_order_is_given_whole_with_the_places_of_absent_classes():
    network = Network.dense([([[0]] * 12 + [[-1], [1]], [-9] * 12 + [0.5, -0.5])], "linear")
    document = for_classes(network, [*(f"injected {k}" for k in range(12)), *SIDES])
    said = by_library(document, LINE, SIDES, network)
    assert f"for the classes {'(one with no row), ' * 12}a and b, in the order" in said


def test_scores_on_a_networks_outputs_are_not_taken_for_the_network():
    mended = certify_classifier(([[-1, 0], [0, -1]], [0, 0]), LINE, SIDES, network=BACKWARDS)
    honest = certify_classifier(BACKWARDS, LINE, SIDES)
    for found in (mended, honest):
        said = by_library(as_document(found), LINE, SIDES, BACKWARDS, ["--json"])
        assert json.loads(said)["results"][0]["is_last_layer"] == (found is honest)


def test_the_notes_of_the_best_margin_do_not_reach_the_confirmed_claim():
    document = as_document(certify_classifier(([1], Fraction(-1, 2)), LINE, SIDES))
    document["witness"]["best"][0]["notes"]["layers"] = 7
    assert "layers" not in str(certsep.check(loaded(document), LINE, SIDES).optimum)


def test_a_short_file_cannot_ask_for_a_name_for_each_class_and_column():
    document = as_document(detect_separation([[0], [0], [1]], [0, 1, 2], family="multinomial"))
    document["claim"]["classes"] = document["notes"]["columns"] = list(map(str, range(1000)))
    tracemalloc.start()
    try:
        loaded(document)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10**7
