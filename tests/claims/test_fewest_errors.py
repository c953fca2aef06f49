"""The fewest errors agree with brute force, whatever the floats do and wherever the search ends."""

import functools
import itertools
import pickle
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from graphs import op, saved, weights
from helpers import (
    PUBLIC_DATA,
    as_document,
    dot,
    failed_condition,
    features,
    gaussian,
    problems,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import certsep
from certsep.exact.circuits import is_minimal_overlap, minimal_overlap
from certsep.exact.matrix import Matrix
from certsep.exact.system import ExactSystem, Weights
from certsep.runtime import deadline
from certsep.search import tuning
from certsep.search.engines import highs_removal

cells = st.integers(0, 3)
grids = st.lists(st.tuples(cells, cells, st.integers(0, 1)), min_size=4, max_size=30).map(
    lambda rows: ([[0, 0], [3, 1], *([u, v] for u, v, _ in rows)], [0, 1, *(r[2] for r in rows)])
)


def by_removing_rows(X, y):
    """Some row of any overlap must go, so try each in turn."""

    @functools.cache
    def fewest(rows):
        if len({y[row] for row in rows}) < 2:
            return 0
        cert = certsep.certify([X[row] for row in rows], [y[row] for row in rows], margin="skip")
        return 0 if cert.separable else 1 + min(fewest(rows[:k] + rows[k + 1 :]) for k in cert.rows)

    return fewest(tuple(range(len(y))))


def by_trying_planes(X, y):
    """On a grid of 4 x 4, these normals give the points in every order that any normal does."""
    heights = np.array(list(itertools.product(range(-6, 7), repeat=2))) @ np.array(X).T
    levels = np.arange(-37, 37)[:, None, None] + 0.5
    return int(((heights > levels) != np.array(y, dtype=bool)).sum(axis=2).min())


def assert_sound(found, X, y, network=None):
    """The plane errs on just the rows named, worst first, and both verifiers accept the proof."""
    points = [features(network, x) for x in X] if network else X
    signs = [1 if label == found.classes[1] else -1 for label in y]
    scores = [
        s * (dot(found.coef, x) + found.intercept) for s, x in zip(signs, points, strict=True)
    ]
    assert all(scores)
    assert list(found.rows) == sorted(np.flatnonzero(np.array(scores) < 0), key=scores.__getitem__)
    assert found.lower <= found.upper == len(found.rows)
    assert found.is_exact == (found.lower == found.upper)
    assert failed_condition(as_document(found), X, y, network) is None


def noisy(n, d, seed=0):
    random = np.random.default_rng(seed)
    X = random.integers(-99, 100, (n, d))
    return X.tolist(), (X[:, 0] + random.normal(0, 60, n) > 0).astype(int).tolist()


@given(problems())
def test_any_cells_agree_with_brute_force(problem):
    X, y = (list(each)[:9] for each in problem)
    if len(set(y)) < 2:
        y[0] = next(label for label in problem[1] if label != y[0])
    X = [np.asarray(x, dtype=object).tolist() for x in X]
    found = certsep.fewest_errors(X, y)
    assert found.lower == found.upper == by_removing_rows(X, y)
    assert_sound(found, X, y)


@given(grids)
def test_duplicates_and_ties_agree_with_brute_force(problem):
    found = certsep.fewest_errors(*problem)
    assert found.lower == found.upper == by_trying_planes(*problem)
    assert_sound(found, *problem)


@given(grids, st.integers(0, 300))
def test_any_effort_gives_a_true_interval(problem, effort):
    found = certsep.fewest_errors(*problem, effort=effort)
    assert found.lower <= by_trying_planes(*problem) <= found.upper
    assert found.is_exact or f"the effort of {effort} steps was spent" in str(found)
    assert_sound(found, *problem)


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_agrees_with_every_line_through_two_points(seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 10**6, (40, 2)), random.integers(0, 2, 40)
    fewest = len(y)
    for i, j in itertools.permutations(range(len(y)), 2):  # a nudge puts both on their own sides
        sides = (X - X[i]) @ [X[j, 1] - X[i, 1], X[i, 0] - X[j, 0]]
        assert (sides == 0).sum() == 2
        fewest = min(fewest, (sides * (2 * y - 1) < 0).sum())
    found = certsep.fewest_errors(X, y)
    assert found.lower == found.upper == fewest
    assert_sound(found, X.tolist(), y)


def falls_over(highs, _deadline):
    raise RuntimeError("the solver fell over")


def answering(draw):
    def run(highs, _deadline):
        return SimpleNamespace(col_value=draw(highs.getNumCol()), row_dual=-draw(highs.getNumRow()))

    return run


@pytest.mark.parametrize(
    "fault",
    [
        falls_over,
        answering(np.zeros),
        answering(np.ones),
        answering(lambda n: np.full(n, np.nan)),
        answering(lambda n: np.random.default_rng(n).uniform(-0.5, 1.5, n)),
    ],
)
def test_a_faulty_solver_changes_no_answer(fault, monkeypatch):
    X = [[0, 0], [3, 1], [1, 1], [1, 1], [2, 2], [0, 3], [3, 3], [2, 0], [1, 2]]
    y = [0, 1] * 4 + [1]
    monkeypatch.setattr(highs_removal, "run", fault)
    monkeypatch.setattr(tuning, "ELASTIC_ROUNDS", 3)
    found = certsep.fewest_errors(X, y)
    assert found.lower == found.upper == by_trying_planes(X, y) > 1
    assert_sound(found, X, y)


def test_more_effort_narrows_the_interval_and_a_run_can_be_repeated():
    X, y = noisy(80, 4)
    none, some, enough = (certsep.fewest_errors(X, y, effort=e) for e in (0, 1000, None))
    assert none.lower == 1 < some.lower < enough.lower == enough.upper <= some.upper < none.upper
    assert 1000 <= some.notes["steps"] < 1500
    assert some == certsep.fewest_errors(X, y, effort=1000) != enough


def test_a_time_limit_gives_the_interval_so_far(monkeypatch):
    X, y = noisy(40, 3)
    fewest, widths = certsep.fewest_errors(X, y).upper, []
    monkeypatch.setattr(deadline, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    for readings in (0, 3, 10, 20, 40, 80, 160, 320):
        found = certsep.fewest_errors(X, y, time_limit=readings)
        assert found.lower <= fewest <= found.upper
        assert found.is_exact or f"the time limit of {readings} s was reached" in str(found)
        assert_sound(found, X, y)
        widths.append(found.upper - found.lower)
    assert widths == sorted(widths, reverse=True)
    assert len(set(widths)) > 2


def test_flipped_labels_are_named_beyond_the_working_set():
    X, y = gaussian(2 * tuning.REMOVAL_WORKING_ROWS + 1, 5)
    flipped = np.argsort(np.abs(X).sum(axis=1))[-4:]
    y[flipped] ^= True
    found = certsep.fewest_errors(X, y)
    assert (found.lower, sorted(found.rows)) == (4, sorted(flipped))


def test_thousands_of_copies_cost_no_more_than_one():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1], [1, 1]], [0, 1, 1, 0, 1]
    counts = [900, 700, 800, 1000, 150]
    X, y = np.repeat(X, counts, axis=0), np.repeat(y, counts)
    found = certsep.fewest_errors(X, y, effort=500)
    assert found.lower == found.upper == 700 + 150


def test_a_wide_sparse_table_gives_what_its_dense_copy_does():
    random = np.random.default_rng(0)
    X = sparse.random_array((300, 1000), density=0.001, random_state=random, format="csr").ceil()
    y = random.integers(0, 2, 300)
    found, dense = certsep.fewest_errors(X, y), certsep.fewest_errors(X.toarray(), y)
    assert found.lower == found.upper == dense.lower == dense.upper > 10
    assert certsep.check(found, X.toarray(), y).rows == found.rows


def test_a_fill_value_hides_nothing():
    X, y = noisy(40, 2)
    X[0][1] = 1e30
    found = certsep.fewest_errors(X, y)
    assert found.is_exact
    assert_sound(found, X, y)


def test_points_that_are_all_alike_get_the_commoner_class():
    found = certsep.fewest_errors([[5]] * 5, list("ababa"))
    assert (found.lower, found.rows, found.coef, found.intercept) == (2, (1, 3), (0,), -1)
    assert "giving every row a" in str(found)


def test_separable_classes_get_the_plane_of_greatest_margin():
    X, y = gaussian(30, 3)
    found, cert = certsep.fewest_errors(X, y), certsep.certify(X, y)
    assert (found.lower, found.rows, found.is_exact) == (0, (), True)
    assert (found.coef, found.intercept) == (cert.coef, cert.intercept)


def layer(n_inputs, n_outputs, seed):
    random = np.random.default_rng(seed)
    return random.normal(0, 0.02, (n_outputs, n_inputs)), random.normal(0, 1, n_outputs)


def test_after_a_relu_network_it_is_about_the_features():
    X, y = noisy(30, 2)
    network = certsep.Network.dense([layer(2, 3, 0)])
    found = certsep.fewest_errors(X, y, network=network)
    assert found.lower == certsep.fewest_errors([features(network, x) for x in X], y).upper
    assert "after 1 layer" in str(found)
    assert_sound(found, X, y, network)


@pytest.mark.parametrize("closing", [None, 1, 3])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_after_a_smooth_network_it_closes_on_enclosures(activation, closing):
    X, y = noisy(20, 2)
    X, y = [*X, X[0], X[1]], [*y, 1 - y[0], y[1]]
    layers = [layer(2, 2, 1), *([layer(2, closing, 2)] if closing else [])]
    network = certsep.Network.dense(layers, [activation, "linear"][: len(layers)])
    found = certsep.fewest_errors(X, y, network=network)
    floats = (network if closing == 1 else network[:1])(X).astype(float)
    assert found.lower == found.upper == certsep.fewest_errors(floats, y).upper > 1
    assert failed_condition(as_document(found), X, y, network) is None


@pytest.mark.parametrize("activation", ["Relu", "Sigmoid"])
def test_after_a_graph_with_a_skip_connection(activation, tmp_path):
    branch = (
        op("MatMul", weights(2, 2) / 64),
        op(activation),
        op("MatMul", 64 * weights(2, 2, seed=1)),
    )
    network = certsep.Network.load(saved(tmp_path, [1, 2], *branch, op("Add", "t0", "t3")))
    X, y = noisy(20, 2)
    found = certsep.fewest_errors(X, y, network=network)
    assert found.lower == found.upper == certsep.fewest_errors(network(X), y).upper > 1
    assert failed_condition(as_document(found), X, y, network) is None


def test_enclosures_that_show_nothing_leave_an_honest_interval():
    network = certsep.Network.dense([([[1]], [10**5])], "sigmoid")
    X, y = [[0], [1], [2]], [0, 0, 1]
    found = certsep.fewest_errors(X, y, network=network)
    assert (found.lower, found.upper) == (0, 1)
    assert "enclosures" in str(found)
    assert failed_condition(as_document(found), X, y, network) is None


def test_an_overlap_is_thinned_to_a_minimal_one():
    points = Matrix.of([[0, 0], [2, 2], [0, 2], [2, 0], [1, 1], [Fraction(1, 2), Fraction(1, 2)]])
    system = ExactSystem(points, np.array([1, 1, -1, -1, -1, 1], dtype=np.int8), True)
    every = Weights(tuple(range(6)), (1, 2, 2, 2, 1, 2), 5)
    assert not any(system.residual(every).integers)
    assert not is_minimal_overlap(system, np.arange(6))
    assert is_minimal_overlap(system, minimal_overlap(system, every))


def test_a_result_is_a_value(tmp_path):
    X, y = noisy(30, 2)
    found = certsep.fewest_errors(X, y)
    found.save(path := tmp_path / "cert.json")
    for copy in (pickle.loads(pickle.dumps(found)), certsep.Certificate.load(path, X=X, y=y)):
        assert (copy, hash(copy), str(copy), copy.coef) == (
            found,
            hash(found),
            str(found),
            found.coef,
        )
    assert repr(found) == f"<FewestErrors: {certsep.check(found, X, y)}>"
    with pytest.raises(AttributeError):
        found.lower = 0
    with pytest.raises(TypeError, match="is_exact"):
        bool(found)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1, 2], {}, "there are 3 classes"),
        ([0, 0, 0], {}, "only one class"),
        ([0, 1, 0], {"effort": -1}, "effort must be an integer of at least 0"),
        ([0, 1, 0], {"effort": 1.5}, "effort must be an integer"),
        ([0, 1, 0], {"time_limit": -1}, "time_limit must be"),
    ],
)
def test_bad_input_is_refused(y, options, message):
    with pytest.raises(certsep.InputError, match=message):
        certsep.fewest_errors([[0], [1], [2]], y, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "label", "classes", "fewest"),
    [
        ("iris.data", None, ["Iris-versicolor", "Iris-virginica"], 1),
        ("banknote_authentication.csv", None, None, 7),
        ("voicepath.csv", None, None, 19),
        ("winequality-red.csv", "quality", ["4", "7"], 11),
    ],
)
def test_public_tables_give_their_known_answers(name, label, classes, fewest):
    if not (path := PUBLIC_DATA / "tables" / name).exists():
        pytest.skip(f"{name} is not distributed here")
    data = certsep.load_data(path, label=label)
    rows = np.isin(data.y.astype(str), classes) if classes else slice(None)
    X, y = data.X[rows], data.y[rows]
    found = certsep.fewest_errors(X, y)
    assert found.lower == found.upper == fewest
    assert failed_condition(as_document(found), X, y) is None
