"""`certify_classifier` and `margin_rows` against plain Fractions and scikit-learn."""

import math
import pickle
import warnings
from fractions import Fraction
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from argmax_oracle import labelled_points, leads
from helpers import as_document, dot, failed_condition, norms, problems
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import certsep
from certsep import InputError, Network, UndecidedError, certify_classifier, margin_rows

IRIS = load_iris().data, np.array(["z", "m", "a"])[load_iris().target]
LINE = [[0], [1], [5]], ["a", "a", "b"]


def assert_as_defined(found, coef, intercept, X, y):
    own = leads(coef, intercept, X, y, sorted(set(y)))
    assert found.wrong_rows == tuple(row for row, lead in enumerate(own) if lead <= 0)
    if found.wrong_rows:
        assert found.margin is None
        return
    mean = [sum(column) / Fraction(len(coef)) for column in zip(*coef, strict=True)]
    centred = [value - m for row in coef for value, m in zip(row, mean, strict=True)]
    assert found.margin.is_exact
    assert found.margin.lower_squared == min(own) ** 2 / (2 * dot(centred, centred))
    assert found.margin.lower_squared <= found.best.lower_squared
    assert margin_rows(found, X, y) == tuple(i for i, lead in enumerate(own) if lead == min(own))


@given(labelled_points(), st.data())
def test_any_layer_meets_the_definition(problem, data):
    (X, y), small = problem, st.integers(-2, 2)
    row = st.lists(small, min_size=len(X[0]) + 1, max_size=len(X[0]) + 1)
    table = data.draw(st.lists(row, min_size=len(set(y)), max_size=len(set(y))))
    coef, intercept = [each[1:] for each in table], [each[0] for each in table]
    found = certify_classifier((coef, intercept), X, y)
    assert_as_defined(found, coef, intercept, X, y)
    assert found.best == certsep.certify_joint(X, y).margin
    assert failed_condition(as_document(found), X, y) is None


@given(labelled_points(), st.integers(-3, 3))
@pytest.mark.slow
def test_the_best_layer_has_the_best_margin_however_it_is_shifted(problem, shift):
    best = certsep.certify_joint(*problem)
    assume(best.separable)
    coef = [[value + shift for value in row] for row in best.coef]
    found = certify_classifier((coef, best.intercept), *problem)
    assert_as_defined(found, coef, best.intercept, *problem)
    assert found.margin == found.best == best.margin
    assert set(best.rows) <= set(margin_rows(best, *problem)) == set(margin_rows(found, *problem))
    assert failed_condition(as_document(found), *problem) is None


@given(problems(separable=True), norms, st.booleans())
def test_two_classes_in_any_norm(problem, norm, fit_intercept):
    (X, y), cert = problem, certsep.certify(*problem, norm=norm, fit_intercept=fit_intercept)
    found = certify_classifier((cert.coef, cert.intercept), X, y, norm=norm)
    assert (found.margin, found.best) == (cert.margin, certsep.certify(X, y, norm=norm).margin)
    assert failed_condition(as_document(found), X, y) is None
    sizes = [abs(dot(cert.coef, x) + cert.intercept) for x in X]
    assert margin_rows(cert, X, y) == tuple(i for i, s in enumerate(sizes) if s == min(sizes))


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(max_iter=500),
        LinearSVC(fit_intercept=False),
        RidgeClassifier(),
        LinearDiscriminantAnalysis(),
        MLPClassifier((6,), solver="lbfgs", max_iter=9, random_state=0),
        MLPClassifier((2,), "tanh", solver="lbfgs", max_iter=9, random_state=0),
        make_pipeline(StandardScaler(), MLPClassifier((3,), max_iter=9, random_state=0)),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("start", [0, 50])
def test_the_order_and_signs_are_those_of_scikit_learn(model, start):
    X, y = (part[start:] for part in IRIS)
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, y)
    found = certify_classifier(model, X, y)
    assert found.classes == tuple(model.classes_)
    assert found.wrong_rows == tuple(np.flatnonzero(model.predict(X) != y)) != ()
    network = Network.from_sklearn(model) if not hasattr(model, "coef_") else None
    assert failed_condition(as_document(found), X, y, network) is None


def test_a_model_may_know_classes_that_no_row_has():
    model = LogisticRegression(max_iter=500).fit(*IRIS)
    X, y = (part[:60] for part in IRIS)
    found = certify_classifier(model, X, y)
    assert (found.classes, found.wrong_rows) == (("a", "m", "z"), ())
    assert found.margin.lower_squared < found.best.lower_squared
    assert found.best == certsep.certify(X, y).margin
    assert failed_condition(as_document(found), X, y) is None


@pytest.mark.parametrize("n", [1, 3000])
@pytest.mark.parametrize("as_table", [np.array, sparse.csr_array])
def test_scores_are_in_real_arithmetic(n, as_table):
    X = np.zeros((3 * n, 100))
    X[:, :3] = np.tile([[1e16, 1, -1e16], [1e16, -1, -1e16], [1, 0, -1]], (n, 1))
    found = certify_classifier((np.ones(100), 0), as_table(X), np.tile([1, 0, 1], n), margin="skip")
    assert found.wrong_rows == tuple(range(2, 3 * n, 3))


@pytest.mark.parametrize(
    "classifier",
    [
        ([1], -2),
        ([[1]], [-2]),
        [np.array([0.5], "f4"), np.array(-1)],
        (pd.Series([3]), pd.Series([-6])),
        (sparse.csr_array([[1]]), np.array([-2])),
        ([[4], [5]], [1, -1]),
        ([Fraction(1, 10**400)], Fraction(-2, 10**400)),
        Network.dense([([[1]], [-2])], "sigmoid"),
    ],
)
def test_each_way_to_write_one_plane(classifier):
    assert certify_classifier(classifier, *LINE).margin.lower_squared == 1


NETWORK = Network.dense([([[1], [-1]], [0, 3]), ([[1, -1]], [-1])], ["relu", "linear"])


def test_a_network_is_its_last_layer_on_the_others():
    found = certify_classifier(NETWORK, *LINE)
    assert found.margin.lower_squared == 2
    assert found.best == certsep.certify(*LINE, network=NETWORK[:1]).margin
    for classifier in (NETWORK[1:], ([1, -1], -1)):
        assert certify_classifier(classifier, *LINE, network=NETWORK[:1]) == found
    for network in (NETWORK, NETWORK[:1]):
        assert certsep.check(found, *LINE, network).is_last_layer == (network is NETWORK)
        assert failed_condition(as_document(found), *LINE, network) is None
        assert margin_rows(found, *LINE, network) == (1,)


@pytest.mark.parametrize("activation", ["gelu", "softplus"])
def test_a_network_of_other_irrational_layers(activation):
    layers = [([[1], [-1]], [0, 3]), ([[1, -1]], [-1])]
    network = Network.dense(layers, [activation, "linear"])
    found = certify_classifier(network, *LINE)
    nearest = np.abs(network(LINE[0])).min() / math.sqrt(2)
    assert float(found.margin) == pytest.approx(nearest, rel=1e-9)
    assert failed_condition(as_document(found), *LINE, network) is None


def test_enclosures_get_as_many_places_as_a_near_tie_needs():
    network, tiny = Network.dense([([[1]], [0])], "tanh"), Fraction(1, 2**100)
    X, y = [[-1], [tiny], [1]], [0, 1, 1]
    found = certify_classifier(([1], 0), X, y, network=network)
    assert found.margin.lower_squared < found.margin.upper_squared
    assert float(found.margin) == pytest.approx(float(tiny), rel=1e-9)
    wrong = certify_classifier(([1], -tiny), X, y, network=network)
    assert wrong.wrong_rows == (1,)
    for each in (found, wrong):
        assert failed_condition(as_document(each), X, y, network) is None
    with pytest.raises(InputError, match="only bounds"):
        margin_rows(found, X, y, network)


def test_an_irrational_tie_is_undecided():
    network = Network.dense([([[1], [-1]], [0, 0])], "sigmoid")
    with pytest.raises(UndecidedError, match="before row 1 was told from a tie"):
        certify_classifier(([1, 1], -1), [[0], [1]], [0, 1], network=network)


def test_a_time_limit_keeps_the_wrong_rows():
    with pytest.raises(UndecidedError, match="before anything"):
        certify_classifier(([1], -1), *LINE, time_limit=0)
    late = mock.patch(
        "certsep.claims.separability.prove.follow",
        side_effect=certsep.runtime.deadline.OutOfTimeError,
    )
    with late, pytest.raises(UndecidedError, match="for the best margin") as raised:
        certify_classifier(([1], -1), *LINE, time_limit=1000)
    found = raised.value.partial.certificate
    assert (found.wrong_rows, found.best) == ((1,), None)
    assert str(certsep.check(found, *LINE)) == "the classifier makes 1 error on the classes a and b"
    assert failed_condition(as_document(found), *LINE) is None


@pytest.mark.parametrize("intercept", [-1, -2])
def test_it_is_saved_and_pickles(intercept, tmp_path):
    found = certify_classifier(([1], intercept), *LINE, norm=math.inf)
    found.save(tmp_path / "c")
    for copy in (certsep.Certificate.load(tmp_path / "c"), pickle.loads(pickle.dumps(found))):
        assert (copy, hash(copy), str(copy)) == (found, hash(found), str(found))
        assert (copy.coef, copy.intercept) == (((1,),), (intercept,))
    with pytest.raises(TypeError, match="wrong_rows"):
        bool(found)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: np.ones((2, 4)), "must be a pair .* not ndarray"),
        (lambda: ([1, 2], 0), "takes 2 inputs but the data has 4 columns"),
        (lambda: ([1, 2, 3, 4], 0), "gives 1 score but the labels have 3 classes"),
        (lambda: (np.ones((4, 3)), [0] * 3), "coef has 4 rows but there are 3 intercepts"),
        (lambda: (np.full((3, 4), np.nan), 0), "coef, row 0, column 0"),
        (lambda: (np.ones((3, 4)), "no"), "intercept, row 0"),
        (lambda: (np.ones((101, 4)), 0), "the limit is 100"),
        (LogisticRegression, "not fitted"),
        (lambda: LinearRegression().fit(IRIS[0], range(150)), "no classifier"),
        (lambda: SVC(kernel="linear").fit(*IRIS), "votes pair by pair"),
        (lambda: make_pipeline(RidgeClassifier()).fit(*IRIS), r"pass model\[-1\]"),
        (lambda: RidgeClassifier().fit(*(p[50:] for p in IRIS)), "does not know the class 'z'"),
        (lambda: Network.dense([(np.ones((3, 4)), [0] * 3)]), "relu.*not in scores"),
        (lambda: Network(()), "no layers"),
    ],
)
def test_bad_classifiers(make, message):
    with pytest.raises(InputError, match=message):
        certify_classifier(make(), *IRIS)


def test_many_classes_have_one_norm():
    with pytest.raises(InputError, match="norm 2 only"):
        certify_classifier((np.ones((3, 4)), 0), *IRIS, norm=1)


@pytest.mark.parametrize("width", [2, 600])
def test_margin_rows_finds_every_tie_that_the_weights_leave_out(width, tmp_path):
    X = np.zeros((4000 // width + 30, width), dtype=int)
    X[:, 0], X[:, 1] = np.resize([0, 2, 3, -1, 9], len(X)), np.arange(len(X))
    y = np.resize(["a", "b", "b", "a", "c"], len(X))
    expected = tuple(np.flatnonzero(np.isin(X[:, 0], (0, 2))))
    certsep.certify_multiclass(X, y)["a", "b"].save(tmp_path / "c", version=2)
    cert = certsep.Certificate.load(tmp_path / "c")
    assert len(cert.rows) <= 3
    assert margin_rows(cert, X, y) == expected
    assert margin_rows(certsep.certify_multiclass(X, y, "ovr")["a"], X, y) == expected
    with pytest.raises(certsep.InvalidCertificateError, match="digest"):
        margin_rows(cert, X + 1, y)


def test_margin_rows_needs_an_exact_margin():
    X, y = IRIS[0][:100], IRIS[1][:100]
    for cert, message in [
        (certsep.certify(X, y, margin="skip"), "only bounds"),
        (certsep.certify_joint(*IRIS), "no margin"),
        (certsep.detect_separation(X, y), "not Separation"),
    ]:
        with pytest.raises(InputError, match=message):
            margin_rows(cert, X, y)
