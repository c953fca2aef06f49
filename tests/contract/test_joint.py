"""`certify_joint` against brute force, its definition and the two-class margin."""

import pickle
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from argmax_oracle import assert_jointly_proved, labelled_points, leads, squared_joint_margin
from helpers import PUBLIC_DATA, as_document, failed_condition, features, problems, squared_margin
from hypothesis import given
from hypothesis import strategies as st
from lying import FAULTS, every_engine
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.linear_model import RidgeClassifier
from sklearn.neural_network import MLPClassifier

import certsep
from certsep import InputError, Network, UndecidedError, certify_joint

LINE = [[0], [1], [3]], ["a", "b", "c"]
# Each pair is separable, but the boundaries would have to turn like a pinwheel.
PINWHEEL = (
    [[2, 1], [-30, 1], [-2, 0], [14, -32], [2, -2], [14, 22]],
    ["a", "a", "b", "b", "c", "c"],
)


def squared(cert):
    assert cert.margin is None or cert.margin.is_exact
    return cert.margin.lower_squared if cert.separable else 0


def blobs(n, d, n_classes, spread=4.0):
    rng, y = np.random.default_rng(0), np.arange(n) % n_classes
    return rng.normal(size=(n, d)) + spread * rng.normal(size=(n_classes, d))[y], y


@given(labelled_points(most_rows=4, most_classes=3), st.booleans())
def test_the_margin_is_that_of_brute_force(problem, fit_intercept):
    cert = certify_joint(*problem, fit_intercept=fit_intercept)
    assert squared(cert) == squared_joint_margin(*problem, fit_intercept)


@given(labelled_points(), st.booleans(), st.sampled_from(FAULTS))
def test_it_meets_its_definition_even_if_every_engine_lies(problem, fit_intercept, fault):
    cert = certify_joint(*problem, fit_intercept=fit_intercept)
    with every_engine(fault):
        unaided = certify_joint(*problem, fit_intercept=fit_intercept)
    for each in (cert, unaided):
        assert_jointly_proved(each, *problem, fit_intercept)
    assert squared(cert) == squared(unaided)
    assert failed_condition(as_document(cert), *problem) is None


@pytest.mark.parametrize("precision", [None, 200])
@pytest.mark.slow
def test_pivoting_alone_links_and_parts_many_classes(precision):
    X, y = blobs(42, 3, 7, spread=9)
    X, pivot = np.rint(4 * X).astype(int).tolist(), certsep.search.euclidean.Face.pivot
    only = mock.patch(
        "certsep.search.euclidean.Face.pivot",
        lambda face, precision=None, wanted=precision: (
            pivot(face, precision) if wanted or not precision else ()
        ),
    )
    with every_engine(FAULTS[0]), only:
        cert = certify_joint(X, y)
    assert_jointly_proved(cert, X, y.tolist())
    assert squared(cert) == squared(certify_joint(X, y)) > 0


@given(problems(), st.booleans())
def test_two_classes_have_the_usual_margin(problem, fit_intercept):
    cert = certify_joint(*problem, fit_intercept=fit_intercept)
    assert squared(cert) == squared_margin(*problem, fit_intercept=fit_intercept)


@given(labelled_points(), st.sampled_from(["skip", "bounds"]), st.sampled_from(["auto", "highs"]))
@pytest.mark.slow
def test_every_effort_gives_true_bounds(problem, margin, solver):
    cert, exact = certify_joint(*problem, margin=margin, solver=solver), certify_joint(*problem)
    assert_jointly_proved(cert, *problem)
    assert cert.separable == exact.separable
    if cert.separable:
        low, high = cert.margin.lower_squared, cert.margin.upper_squared
        assert low <= squared(exact) <= high
        assert margin == "skip" or high <= low * (1 + Fraction(1, 10**9))


def test_classes_may_overlap_jointly_and_in_no_pair():
    assert all(each.separable for each in certsep.certify_multiclass(*PINWHEEL).values())
    cert = certify_joint(*PINWHEEL)
    assert not cert.separable
    assert_jointly_proved(cert, *PINWHEEL)
    assert {rival for _, rival in cert.weights} == {"a", "b", "c"}


@pytest.mark.parametrize("tiny", [0, Fraction(1, 10**30)])
def test_a_difference_that_floats_cannot_see_decides(tiny):
    points, y = PINWHEEL
    X = [[u, v, u + v + tiny * (label == "a")] for (u, v), label in zip(points, y, strict=True)]
    cert = certify_joint(X, y, margin="skip")
    assert cert.separable == bool(tiny) == ("the rows written out" in cert.notes["rungs"])
    assert_jointly_proved(cert, X, y)


def test_an_overlapping_pair_is_the_witness():
    X, y = load_iris(return_X_y=True)
    cert = certify_joint(X, y)
    assert {rival for _, rival in cert.weights} == {y[row] for row in cert.rows} == {1, 2}
    assert "only 1 and 2 as rivals" in str(cert)


@pytest.mark.parametrize("load", [load_wine, pytest.param(load_digits, marks=pytest.mark.slow)])
def test_real_tables_need_no_pivoting(load):
    X, y = load(return_X_y=True)
    cert = certify_joint(X, y)
    assert cert.margin.is_exact
    assert cert.notes["rungs"][-1] == "exact solve on the support"
    scores = X @ np.array(cert.coef, dtype=float).T + np.array(cert.intercept, dtype=float)
    top = np.sort(scores, axis=1)
    assert (scores.argmax(axis=1) == y).all()
    length = np.sqrt(2) * np.linalg.norm(np.array(cert.coef, dtype=float))
    assert (top[:, -1] - top[:, -2]).min() / length == pytest.approx(float(cert.margin))


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_sparse_rows_have_the_margin_of_dense_ones(fit_intercept):
    rng = np.random.default_rng(0)
    X = sparse.random_array(
        (30, 9000), density=0.002, rng=rng, data_sampler=lambda size: np.ones(size)
    )
    y, used = np.arange(30) % 3, np.unique(X.tocoo().col)
    found, expected = (
        certify_joint(table, y, fit_intercept=fit_intercept) for table in (X, X.toarray()[:, used])
    )
    assert found.margin == expected.margin
    assert len(found.coef[0]) == 9000


@pytest.mark.parametrize("n", [12, 1500])
def test_after_a_network(n):
    X, y = blobs(n, 2, 3, spread=30)
    rng = np.random.default_rng(1)
    network = Network.dense([(rng.normal(size=(5, 2)), rng.normal(size=5))], "leaky_relu(0.25)")
    cert = certify_joint(X, y, network=network)
    assert cert.margin == certify_joint([features(network, x) for x in X.tolist()], y).margin
    assert "after 1 layer" in str(certsep.check(cert, X, y, network))
    X[0] = X[1]
    assert not certify_joint(X, y, network=network).separable


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_enclosed_features_bound_the_margin(activation, fit_intercept):
    network = Network.dense([([[1], [-1], [2]], [-1, 2, -3])], activation)
    cert = certify_joint(*LINE, network=network, fit_intercept=fit_intercept)
    near = certify_joint(network(LINE[0]), LINE[1], fit_intercept=fit_intercept).margin
    assert cert.margin.lower_squared < cert.margin.upper_squared
    assert float(cert.margin) == pytest.approx(float(near), rel=1e-9)
    assert min(leads(cert.coef, cert.intercept, network(LINE[0]), LINE[1], "abc")) > 0
    assert failed_condition(as_document(cert), *LINE, network) is None
    with pytest.raises(UndecidedError, match="only bounds"):
        certify_joint(*LINE, network=network, margin="exact")


SQUASH = [([[0.01, 0.002], [0.001, 0.01]], [0.01, 0.02])]
WIDEN = [([[1, 2], [3, 1], [1, 1]], [0, 1, 2])]


@pytest.mark.parametrize(
    ("X", "y", "network"),
    [
        (*PINWHEEL, Network.dense(SQUASH, "tanh")),
        (*PINWHEEL, Network.dense(SQUASH + WIDEN, ["sigmoid", "linear"])),
        ([[0, 1], [5, 5], [0, 1]], [0, 1, 2], Network.dense(SQUASH, "sigmoid")),
        ([[0], [1], [2], [9]], [0, 1, 0, 2], Network.dense([([[1]], [1])], "sigmoid")),
    ],
)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_enclosed_features_may_be_proved_to_overlap(X, y, network, fit_intercept):
    cert = certify_joint(X, y, network=network, fit_intercept=fit_intercept)
    assert (cert.separable, cert.weights) == (False, None)
    assert failed_condition(as_document(cert), X, y, network) is None


def test_a_classifier_given_as_the_network_gets_a_hint(caplog):
    model = MLPClassifier((3,), solver="lbfgs", tol=1, random_state=0).fit(*LINE)
    for ask in (certify_joint, certsep.certify_multiclass):
        caplog.clear()
        ask(*LINE, network=model)
        assert "certify_classifier" in caplog.text
        with pytest.raises(InputError, match="use certify_classifier"):
            ask(*LINE, network=RidgeClassifier().fit(*LINE))


def test_it_is_saved_as_version_2_and_pickles(tmp_path):
    for problem in (LINE, PINWHEEL):
        cert = certify_joint(*problem)
        cert.save(tmp_path / "c")
        loaded = certsep.Certificate.load(tmp_path / "c", X=problem[0], y=problem[1])
        assert as_document(cert)["version"] == 2
        for copy in (loaded, pickle.loads(pickle.dumps(loaded))):
            assert (copy, hash(copy), str(copy)) == (cert, hash(cert), str(cert))
            assert (copy.coef, copy.weights) == (cert.coef, cert.weights)
        with pytest.raises(TypeError, match="separable"):
            bool(cert)


@pytest.mark.slow
def test_a_time_limit_leaves_what_was_proved():
    X, y = blobs(60, 4, 3)
    exact, seen = squared(certify_joint(X, y)), set()
    for ticks in range(0, 400, 7):
        times = [1.0] * ticks + [0.0] * 10
        left = lambda deadline, times=times: times.pop(0) if deadline.seconds == 1 else 9  # noqa: E731
        with mock.patch("certsep.runtime.deadline.Deadline.remaining", left):
            try:
                certify_joint(X, y, time_limit=1)
                break
            except UndecidedError as error:
                partial = error.partial
        seen.add((partial.margin is not None, partial.certificate is not None))
        if partial.margin:
            assert partial.margin.lower_squared <= exact <= partial.margin.upper_squared
    assert seen >= {(False, False), (True, True)}


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0] * 101, {}, "only one class"),
        (range(101), {}, "101 classes .* the limit for one argmax layer is 100"),
        ([0, 1], {}, "101 rows but y has 2"),
        ([0] * 100 + [1], {"margin": "best"}, "margin must be"),
    ],
)
def test_bad_input(y, options, message):
    with pytest.raises(InputError, match=message):
        certify_joint(np.arange(101)[:, None], list(y), **options)


@pytest.mark.slow
def test_the_public_test_set_of_mnist_is_jointly_separable():
    if not (path := PUBLIC_DATA / "mnist.npz").exists():
        pytest.skip("the public data is absent")
    with np.load(path) as arrays:
        X, y = arrays["X_test"].reshape(10_000, -1), arrays["y_test"]
    assert certify_joint(X, y, margin="skip").separable
