"""Multinomial, ordinal and Poisson models, sparse designs, and the proofs of the statuses."""

import contextlib
import copy
import pickle
from decimal import Decimal
from fractions import Fraction
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from forged_regressions import EXAMPLES, FORGERIES, MALFORMED
from helpers import FROZEN, as_document, failed_condition, run, run_copied_checker
from hypothesis import assume, given
from hypothesis import strategies as st
from lying import replace_engine, weighs_every_row_alike
from regressions import brute_force, generators, inequalities

import certsep
from certsep import InputError, detect_separation
from certsep.exact.sparse_matrix import SparseMatrix

pytestmark = pytest.mark.usefixtures("workspace")
FAMILIES = ["binomial", "multinomial", "ordinal", "poisson"]


@st.composite
def designs(draw, family):
    """Few rows of small integers, mostly zeros, so that ties and collinear columns are usual."""
    d = draw(st.integers(1, 2 if family == "multinomial" else 3))
    row = st.lists(st.sampled_from([0, 0, 1, 1, -1, 2]), min_size=d, max_size=d)
    X = draw(st.lists(row, min_size=2, max_size=6 if family == "multinomial" else 8))
    labels = st.sampled_from({"binomial": [0, 1], "poisson": [0, 0, 3]}.get(family, [0, 1, 2]))
    y = draw(st.lists(labels, min_size=len(X), max_size=len(X)))
    assume(len(set(y)) > 1 or family in ("binomial", "poisson"))
    assume(not any(len(set(column)) == 1 and column[0] for column in zip(*X, strict=True)))
    return X, y, family == "ordinal" or draw(st.booleans())


def always_sparse():
    return mock.patch.multiple("certsep.exact.sparse_matrix", _LARGE=1, _THIN=1)


@pytest.mark.parametrize(
    "storage", [pytest.param(contextlib.nullcontext, marks=pytest.mark.slow), always_sparse]
)
@pytest.mark.parametrize("family", FAMILIES)
@given(data=st.data())
def test_small_designs_agree_with_brute_force(family, storage, data):
    X, y, intercept = data.draw(designs(family))
    kind, ruled_out, statuses = brute_force(family, X, y, intercept)
    unit = data.draw(st.sampled_from([1, 0.25, Fraction(1, 3), 3**50]))  # which changes no answer
    given_X = [[cell * unit for cell in row] for row in X]
    with storage():
        result = detect_separation(given_X, y, intercept, family=family)
        document = as_document(result, 2)
    assert (result.kind, result.separated_rows) == (kind, tuple(ruled_out))
    assert document["claim"]["statuses"] == statuses
    assert sorted(result.coefficients.values()) == sorted(statuses)
    assert failed_condition(document, given_X, y) is None
    if family in ("multinomial", "ordinal"):
        assert (result.ruled_out, result.keep, result.keep_columns) == (ruled_out, None, None)
    elif result.keep.any() and (intercept or result.keep_columns.any()):
        kept = np.array(X)[result.keep][:, result.keep_columns]
        after = brute_force(family, kept, np.array(y)[result.keep], intercept)
        assert (after[0], set(after[2])) == ("overlap", {"finite"})
        whole = np.c_[np.array(X), np.ones((len(X), int(intercept)))][result.keep]
        assert len(after[2]) == np.linalg.matrix_rank(whole)

    def separated_by(variables):
        fewer = np.array(X) * [f"x{j}" in variables for j in range(len(X[0]))]
        return brute_force(family, fewer, y, intercept)[1]

    assert separated_by(result.variables) == ruled_out
    assert all(separated_by({*result.variables} - {v}) != ruled_out for v in result.variables)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
@given(data=st.data())
def test_no_other_status_is_confirmed(family, data):
    X, y, intercept = data.draw(designs(family))
    document = as_document(detect_separation(X, y, intercept, family=family), 2)
    statuses, weights = document["claim"]["statuses"], document["witness"]["combinations"]
    j = data.draw(st.integers(0, len(statuses) - 1))
    others = sorted({"finite", "+inf", "-inf", "either", "unidentified"} - {statuses[j]})
    statuses[j] = data.draw(st.sampled_from(others))
    weights[j] = data.draw(st.sampled_from([weights[j], {"at": [], "values": []}, *weights]))
    assert failed_condition(document, X, y) in ("combinations", "signs")


@pytest.mark.parametrize("family", ["multinomial", "ordinal"])
def test_the_direction_is_positive_just_where_a_class_is_ruled_out(family):
    X, y = [[0], [0], [1], [1], [2]], [0, 1, 1, 2, 2]
    result = detect_separation(X, y, family=family)
    direction = [*result.direction, *result.intercept]
    if family == "multinomial":
        assert (result.direction[0], result.intercept[0]) == ((0,), 0)
        pairs = zip(result.direction[1:], result.intercept[1:], strict=True)
        direction = [value for row, intercept in pairs for value in (*row, intercept)]
    for a, row, out in inequalities(family, X, y, True):
        score = a @ np.array(direction)
        assert score >= 0
        assert (score > 0) == (out[0] in result.ruled_out.get(row, ()))


def test_every_row_can_be_separated_without_complete_separation():
    X, y = [[0], [0], [1]], ["a", "b", "c"]
    result = detect_separation(X, y, family="multinomial")
    assert (result.kind, result.ruled_out) == (
        "quasi-complete",
        {0: ("c",), 1: ("c",), 2: (*"ab",)},
    )
    assert list(result.coefficients) == ["b:(Intercept)", "b:x0", "c:(Intercept)", "c:x0"]
    assert result.levels == (
        "x0 = 0 has no y = c in any of its 2 rows",
        "x0 = 1 has y = c in its one row",
    )
    assert "Ruling out c: rows 0, 1 (counted from 0)" in str(result)
    assert "merge such levels or classes, drop x0, or use a penalty" in str(result)


RANKS = ["low", "low", "mid", "mid", "high", "high"]
SCALE = ["low", "mid", "top", "high"]
STEPS = [[1], [2], [3], [4], [5], [6]]


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (pd.Series(pd.Categorical(RANKS, SCALE, ordered=True)), {}),
        (pd.Categorical(RANKS, SCALE, ordered=True), {}),
        (pl.Series(RANKS, dtype=pl.Enum(SCALE)), {}),
        (RANKS, {"order": SCALE}),
    ],
)
def test_an_order_comes_from_the_type_or_an_option(y, options):
    result = detect_separation(STEPS, y, family="ordinal", **options)
    assert (result.kind, result.classes) == ("complete", ("low", "mid", "high"))
    assert list(result.coefficients) == ["x0", "low|mid", "mid|high"]
    assert "y is never top, so the model has no such class" in str(result)
    assert certsep.check(result, STEPS, y).ruled_out[0] == ("mid", "high")
    with pytest.raises(certsep.InvalidCertificateError, match="not in its order"):
        certsep.check(result, STEPS, y, order=["mid", "low", "high"])


@pytest.mark.parametrize(
    "y", [[2, 2, 9, 9, 10, 10], [Decimal(k) / 4 for k in (2, 2, 9, 9, 41, 41)]]
)
def test_numbers_rank_by_value(y):
    assert detect_separation(STEPS, y, family="ordinal").kind == "complete"


def test_thresholds_replace_a_constant():
    result = detect_separation(np.c_[np.ones(6), STEPS], [0, 1, 0, 2, 1, 2], family="ordinal")
    assert dict(result.coefficients) == dict.fromkeys(["x1", "0|1", "1|2"], "finite")


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 0, 2, 5, 1, 1], {}, 'needs two; choose the family: family="poisson" for counts'),
        (RANKS, {}, 'family: family="ordinal" for ranks, or family="multinomial" for'),
        (pd.Categorical(RANKS, SCALE, ordered=True), {}, 'family: family="ordinal" for ranks$'),
        ([0, 0.5, 1] * 2, {}, "proportions; give successes and failures"),
        (RANKS, {"family": "ordinal"}, r"\(high, low, mid\) have no order; list them"),
        (pd.Categorical(RANKS), {"family": "ordinal"}, "have no order"),
        (["1", "2", "10"] * 2, {"family": "ordinal"}, "have no order"),
        (RANKS, {"family": "ordinal", "order": ["low", "high"]}, "leaves out 'mid'"),
        (RANKS, {"family": "ordinal", "order": [*SCALE, "low"]}, "names a class twice"),
        (RANKS, {"family": "ordinal", "order": "low,mid,high"}, "order lists the classes"),
        (RANKS, {"family": "multinomial", "order": SCALE}, 'for family="ordinal"'),
        ([1, 2, 3] * 2, {"family": "ordinal", "fit_intercept": False}, "thresholds"),
        (RANKS, {"family": "poisson"}, "'high', which is no count; .*multinomial"),
        (["no", "yes"] * 3, {"family": "poisson"}, 'no count; .*family="binomial"$'),
        ([-1, 0, 4] * 2, {"family": "poisson"}, "holds -1, which is no count"),
        ([np.inf, 0, 4] * 2, {"family": "poisson"}, "holds inf, which is no count"),
        ([0.5, 1.5, 7] * 2, {"family": "multinomial"}, 'measurements.*family="poisson"'),
        (["a"] * 6, {"family": "multinomial"}, "always 'a'"),
        ([[1, 2]] * 6, {"family": "poisson"}, 'for family="binomial"'),
        (RANKS, {"family": "gamma"}, "family must be"),
        (None, {}, "give the outcome y"),
        (RANKS, {"data": pd.DataFrame()}, "data goes with a formula"),
    ],
)
def test_an_outcome_that_does_not_suit_the_family(y, options, message):
    with pytest.raises(InputError, match=message):
        detect_separation(STEPS, y, **options)


def test_too_many_classes_are_refused_at_once():
    with pytest.raises(InputError, match="rows by classes has 4,000 x 4,000 cells"):
        detect_separation(np.arange(4000)[:, None], np.arange(4000), family="ordinal")


def test_counts():
    X = [[0], [1], [1], [2], [0]]
    assert detect_separation(X, [0, 0, 2, 5, 1], family="poisson").kind == "overlap"
    result = detect_separation(
        X, [0, 0, 0, 2.5, 0], family="poisson", sample_weight=[1, 0, 1, 1, 1]
    )
    assert (result.kind, result.separated_rows) == ("quasi-complete", (0, 2, 4))
    assert (result.keep.tolist(), result.keep_columns.tolist()) == ([0, 0, 0, 1, 0], [False])
    assert "a fit needs a positive count" in str(detect_separation(X, [0] * 5, family="poisson"))


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 1, 0, 2]])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_level_that_dummies_leave_out_is_blamed(family, order):
    site, y = np.repeat(list("ABCD"), 4), [0] * 4 + [0, 1, 1, 0] * 3
    X = pd.get_dummies(site, drop_first=True).assign(dose=[1, 2, 3, 4] * 4).iloc[:, order]
    result = detect_separation(X, y, family=family)
    names = ", ".join(name for name in X if name != "dose")
    assert result.levels == (f"the left-out level of {names} has y = 0 in all 4 rows",)
    assert f"Cause: the left-out level of {names}.\n" in str(result)
    assert "merge or leave out such levels" in str(result)


@pytest.mark.parametrize(("factor", "text"), [(1, "x0 + x2"), (-2.5, "x0 - 2.5 * x2")])
def test_a_column_that_is_present_twice_has_an_infinite_sum(factor, text):
    x, y = np.array([0, 0, 0, 0, 1, 1]), [0, 1, 0, 1, 1, 1]
    X = np.c_[x, [1, 2, 3, 4, 1, 5], factor * x]
    result = detect_separation(X, y)
    assert list(result.coefficients.values()) == [
        "finite",
        "unidentified",
        "finite",
        "unidentified",
    ]
    assert f"The sum {text} is +∞" in str(result)
    document = as_document(result, 2)
    assert failed_condition(document, X, y) is None
    document["claim"]["sums"][0]["status"] = "-inf"
    assert failed_condition(document, X, y) == "combinations"


@pytest.mark.parametrize(("n", "d"), [(6, 40), (12, 15), (150, 8)])
def test_the_statuses_of_floats_are_proved(n, d):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    y = X @ rng.normal(size=d) > 0
    result = detect_separation(X, y, False)
    before, X[0] = X.copy(), 0  # the proof is written later, and must not see this
    assert failed_condition(as_document(result, 2), before, y.astype(int)) is None
    assert certsep.check(result, before, y).coefficients == result.coefficients


def test_another_modulus_is_taken_if_the_first_hides_the_rank():
    X, y = [[1, 0], [1, 2**31 - 1]] * 2, [0, 0, 1, 1]
    document = as_document(detect_separation(X, y), 2)
    assert failed_condition(document, X, y) is None
    document["witness"]["modulus"] = 2**31 - 1
    assert failed_condition(document, X, y) == "null-space"


@pytest.mark.parametrize("family", FAMILIES)
def test_a_result_survives_a_pickle_and_a_file(family):
    X, y = EXAMPLES[family]
    result = detect_separation(X, y, family=family)
    result.save("c", version=2)
    for other in (pickle.loads(pickle.dumps(result)), certsep.Certificate.load("c")):
        assert (other, str(other), other.ruled_out) == (result, str(result), result.ruled_out)
        assert np.array_equal(other.keep, result.keep)
        assert np.array_equal(other.keep_columns, result.keep_columns)
        assert certsep.check(other, X, y).coefficients == result.coefficients
    assert as_document(result)["version"] == (1 if family == "binomial" else 2)


def test_notes_cannot_change_a_status_that_is_proved():
    X, y = EXAMPLES["binomial"]
    result = detect_separation(X, y)
    result.save("c", version=2)
    with open("c") as file:
        head, notes = file.read().split('"notes"')
    with open("c", "w") as file:
        file.write(f'{head}"notes"{notes.replace("+inf", "finite")}')
    assert certsep.Certificate.load("c").coefficients == result.coefficients
    result.save("c")
    assert not certsep.check(certsep.Certificate.load("c"), X, y).coefficients


CASES = [(c, *case) for c, cases in {**FORGERIES, **MALFORMED}.items() for case in cases]


@pytest.fixture(scope="module")
def documents():
    return {f: as_document(detect_separation(*EXAMPLES[f], family=f), 2) for f in FAMILIES}


@pytest.mark.parametrize(("condition", "family", "fields"), CASES)
def test_a_forgery_is_rejected(condition, family, fields, documents):
    document = copy.deepcopy(documents[family])
    for name, value in fields.items():
        part = next(p for p in (document["claim"], document["witness"], document) if name in p)
        part[name] = value(part[name]) if callable(value) else value
    assert failed_condition(document, *EXAMPLES[family]) == condition


@pytest.mark.parametrize("family", ["multinomial", "ordinal", "poisson"])
def test_other_outcomes_are_rejected(family, documents):
    X, y = EXAMPLES[family]
    assert failed_condition(documents[family], X, [*y[1:], y[0]]) == "digest"


@pytest.mark.parametrize("family", FAMILIES)
def test_frozen_certificates_are_confirmed(family):
    cert, data = FROZEN / f"2/regression/{family}.json", FROZEN / f"2/regression/{family}.csv"
    assert "Confirmed: coefficients " in run("check", cert, data).out
    assert "the coefficients, counted from 0" in run_copied_checker(cert, data).out


def fixed_effects(family, is_reference_pure, n=3000, levels=120):
    rng = np.random.default_rng(1)
    firm, year = rng.integers(0, levels, n), rng.integers(0, 6, n)
    y = rng.integers(0, 2 if family == "binomial" else 3, n)
    pure = [0, 5, 7] if is_reference_pure else [5, 7]
    y[np.isin(firm, pure)] = 0
    X = pd.DataFrame({"x": rng.normal(size=n), "firm": firm, "year": year})
    return X, y, pure


@pytest.mark.parametrize("is_reference_pure", [pytest.param(False, marks=pytest.mark.slow), True])
@pytest.mark.parametrize("family", FAMILIES)
def test_fixed_effects_are_never_made_dense(family, is_reference_pure, monkeypatch):
    X, y, pure = fixed_effects(family, is_reference_pure)
    dense = SparseMatrix.dense

    def small_only(matrix, most_cells=None):
        assert matrix.n_rows * matrix.n_columns < 50_000
        return dense(matrix, most_cells)

    monkeypatch.setattr(SparseMatrix, "dense", small_only)
    result = detect_separation(X, y, family=family, categorical=["firm", "year"])
    assert result.separated_rows == tuple(np.flatnonzero(X["firm"].isin(pure)))
    assert (result.variables, len(result.levels)) == (("firm",), len(pure))
    confirmed = certsep.check(result, X, y, categorical=["firm", "year"]).coefficients
    prefix = "1:" if family == "multinomial" else ""
    found = [confirmed[f"{prefix}{name}"] for name in ("x", "firm=1", "firm=5")]
    assert found == (
        ["finite", "+inf", "either"] if is_reference_pure else ["finite"] * 2 + ["-inf"]
    )


@pytest.mark.parametrize("lies", [False, True])
def test_sparse_dummies_have_the_answer_of_dense_ones(lies, monkeypatch):
    X, y, _ = fixed_effects("binomial", True, n=200, levels=25)
    table = pd.get_dummies(X, columns=["firm", "year"], dtype=float).to_numpy()
    expected = detect_separation(table, y)
    if lies:
        replace_engine(monkeypatch, "balance", weighs_every_row_alike)
    with always_sparse():
        found = detect_separation(scipy.sparse.csr_array(table), y)
        assert failed_condition(as_document(found, 2), table, y) is None
    assert (found.separated_rows, found.coefficients) == (
        expected.separated_rows,
        expected.coefficients,
    )
    assert found.keep_columns.tolist() == expected.keep_columns.tolist()


def test_the_brute_force_finds_a_known_cone():
    lines, rays = generators(np.array([[1, 0, 0], [-1, 1, 0]]))
    assert [tuple(np.sign(abs(line))) for line in lines] == [(0, 0, 1)]
    assert {tuple(np.sign(ray)) for ray in rays} == {(0, 1, 0), (1, 1, 0)}
