"""The strategies reach what is hard, and `check_solver` finds the solvers that it is hard for."""

import itertools
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from helpers import squared_margin
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st
from scipy import sparse

import certsep
from certsep import InputError, testing
from certsep.testing.solvers import FAMILIES

FIRST = settings(max_examples=300, derandomize=True, database=None, phases=[Phase.generate])
PLANTED = testing.separable_datasets, testing.inseparable_datasets, testing.degenerate_datasets
DTYPES = st.sampled_from([np.float32, float])


def last_place(data):
    return F(float(np.spacing(np.abs(data.X).max())))


@given(st.sampled_from(PLANTED), DTYPES, st.data())
def test_arrays_have_the_planted_answer(strategy, dtype, draws):
    data = draws.draw(strategy(dtype=dtype, max_dimension=7))
    assert (data.X.dtype, data.y.shape) == (dtype, (len(data.X),))
    assert squared_margin(*data) == data.margin_squared


@given(testing.separable_datasets() | testing.inseparable_datasets())
def test_the_default_cells_are_exact_in_float32(data):
    assert np.array(data.X, dtype=np.float32).tolist() == data.X


@given(st.integers(1, 8), st.data())
def test_a_full_support_needs_each_of_its_rows(d, draws):
    sizes = {"max_size": d + 1, "min_dimension": d, "max_dimension": d}
    data = draws.draw(testing.degenerate_datasets(shapes=["full support"], **sizes))
    assert len(certsep.certify(*data).rows) == d + 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_margins_reach_one_unit_in_the_last_place(dtype):
    thin = testing.degenerate_datasets(shapes=["last place"], dtype=dtype)
    data = find(thin, lambda data: data.margin_squared <= last_place(data) ** 2, settings=FIRST)
    assert squared_margin(*data) == data.margin_squared
    drawn = testing.separable_datasets(dtype=dtype)
    find(drawn, lambda data: data.margin_squared <= 99 * last_place(data) ** 2, settings=FIRST)


def test_supports_reach_their_greatest_size():
    for strategy, rows in ((testing.separable_datasets, 7), (testing.inseparable_datasets, 8)):
        drawn = strategy(min_dimension=6, max_dimension=6)
        find(drawn, lambda data, n=rows: len(certsep.certify(*data).rows) == n, settings=FIRST)


def test_classes_may_be_unbalanced():
    find(testing.separable_datasets(min_size=50), lambda data: sum(data.y) == 1, settings=FIRST)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in testing.__all__ if name.endswith("_datasets")])
def test_hundreds_by_tens_pass_the_health_checks(name):
    @settings(max_examples=12, suppress_health_check=[HealthCheck.too_slow])
    @given(getattr(testing, name)(min_size=200, min_dimension=20))
    def test(data):
        assert len(data.X) >= 200
        assert len(data.X[0]) >= 20
        if data.separable is not None:
            assert squared_margin(*data) == data.margin_squared

    test()


def test_a_plane_is_judged_exactly():
    X, y = [[0.1, 0.2], [1, 1]], ["no", "yes"]
    assert np.dot(X[0], [1, 1]) - (0.1 + 0.2) == 0  # floats see a tie
    assert 0 < testing.assert_separates([1, 1], -(0.1 + 0.2), X, y) < 1e-16
    with pytest.raises(
        AssertionError, match=r"fails on 1 row of 2:\n  row 0, class no, score 2\.7"
    ):
        testing.assert_separates([1, 1], -0.3, X, y)
    with pytest.raises(AssertionError, match="fails on 2 rows"):
        testing.assert_separates([0, 0], 0, X, y)


def test_a_plane_is_held_to_a_margin():
    plane, y = (np.float32([[1.5, 2]]), np.array([-2.5])), [0, 1]
    for X in ([[0, 0], [3, 4]], sparse.csr_array([[0, 0], [3, 4]])):
        assert testing.assert_separates(*plane, X, y, at_least=1) == 1
        with pytest.raises(AssertionError, match=r"at least 1\.0+2.*has 1:\n  row 0, class 0"):
            testing.assert_separates(*plane, X, y, at_least=np.nextafter(1, 2))


def exact(X, y):
    found = certsep.certify(X, y)
    return (found.coef, found.intercept) if found.separable else None


def by_pairs_and_edges(X, y):
    """The best plane among those that three rows or fewer support."""
    for rows in itertools.combinations(range(len(y)), min(len(y), 3)):
        if len(set(y[list(rows)])) == 2 and (plane := exact(X[list(rows)], y[list(rows)])):
            scores = np.vectorize(F)(X) @ plane[0] + plane[1]
            signed = np.where(y, scores, -scores)
            if signed.min() == signed[list(rows)].min():
                return plane
    return None


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", testing.check_solver(exact, examples=8, margin_share=1, run=False)
)
def test_an_exact_solver_passes_every_family(check):
    assert check.__name__ in FAMILIES
    check()


@pytest.mark.slow
def test_a_solver_of_pairs_and_edges_fails_on_a_full_support():
    report = testing.check_solver(by_pairs_and_edges, families=["full support"])
    assert report.failures["full support"].example.X.shape == (4, 3)


@pytest.mark.parametrize(
    ("solve", "family", "reason"),
    [
        (lambda X, y: None, "separable", "found no plane, but one has the margin 1"),
        (lambda X, y: (X[0], 0), "inseparable", "gave a plane, but the 2 rows are not separable"),
        (lambda X, y: (X[0], 0), "separable", "fails on 2 rows of 2"),
        (lambda X, y: ([1], 0.5), "separable", r"margin at least 0\.75, but the plane has 0\.5"),
        (lambda X, y: ([np.nan], 0), "separable", "malformed: coef"),
        (lambda X, y: 1 / 0, "separable", "raised ZeroDivisionError"),
    ],
)
def test_each_kind_of_failure_is_named(solve, family, reason):
    options = {"families": [family], "margin_share": 0.75}
    report = pickle.loads(pickle.dumps(testing.check_solver(solve, **options)))
    assert report.failures[family].example.X.shape == (2, 1)
    assert f"{family}  fails at example 1" in str(report)
    (check,) = testing.check_solver(solve, run=False, **options)
    with pytest.raises(AssertionError, match=rf"(?s){reason}.*X = numpy\.array"):
        check()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: testing.separable_datasets(dtype=np.float16), "float32 or float64"),
        (lambda: testing.separable_datasets(dtype=float, elements=st.just(1)), "does not go with"),
        (lambda: testing.assert_separates([1], 0, [[0, 0], [1, 1]], [0, 1]), "hold 2 numbers"),
        (lambda: testing.assert_separates([1], [0, 1], [[0], [1]], [0, 1]), "hold 1 number"),
        (lambda: testing.assert_separates([1], np.inf, [[0], [1]], [0, 1]), "intercept"),
        (lambda: testing.assert_separates([1], 0, [[0], [1], [2]], [0, 1, 2]), "two are needed"),
        (lambda: testing.check_solver(3), "must be a function"),
        (lambda: testing.check_solver(exact, families="large"), "must be a list"),
        (lambda: testing.check_solver(exact, families=["huge"]), "one of separable"),
        (lambda: testing.check_solver(exact, margin_share=2), "from 0 to 1"),
        (lambda: testing.check_solver(lambda X, y: True), r"must return \(coef, intercept\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
