"""Separation in logistic regression: verdicts, causes, inputs and forgeries."""

import json
import pickle
from fractions import Fraction as F
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from forged_fields import REGRESSION as FORGERIES
from helpers import as_document, dot, failed_condition, run, run_copied_checker
from hypothesis import given
from hypothesis import strategies as st
from lying import replace_engine, weighs_every_row_alike
from scipy.optimize import linprog

import certsep
from certsep import InputError, detect_separation
from certsep.exact import linear
from certsep.runtime.deadline import OutOfTimeError
from certsep.search import plan, tuning
from certsep.search.engines import registry

pytestmark = pytest.mark.usefixtures("workspace")
QUASI = [[0, 1], [0, 2], [0, 3], [0, 4], [1, 1], [1, 5]], [0, 1, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("positive", "negative", "kind", "rows", "statuses"),
    [
        ([4, 5, 7], [1, 2, 3], "complete", range(6), "-inf +inf"),
        ([0, 0, 1, 1], [0, 0, 0], "quasi-complete", [2, 3], "finite +inf"),
        ([0, 1, 1, 1], [0, 0, 0, 1], "overlap", [], "finite finite"),
        ([1, 2], [0, 1.00000001], "overlap", [], "finite finite"),
        ([1, 2], [0, 1], "quasi-complete", [1, 2], "-inf +inf"),
        ([1], [-1], "complete", [0, 1], "either +inf"),
        (*[[(0, 0, 0), (0, 1, 0), (1, 0, 0)]] * 2, "overlap", [], "finite " * 3 + "unidentified"),
    ],
)
def test_known_cases(positive, negative, kind, rows, statuses):
    X = np.reshape(positive + negative, (len(positive + negative), -1)).tolist()
    y = [1] * len(positive) + [0] * len(negative)
    result = pickle.loads(pickle.dumps(detect_separation(X, y)))
    assert (result.kind, result.separated_rows) == (kind, tuple(rows))
    assert list(result.coefficients.values()) == statuses.split()
    assert failed_condition(as_document(result), X, y) is None


@st.composite
def planted(draw):
    """Rows on a plane that cancel each other, and rows strictly on their own sides of it."""
    d = draw(st.integers(1, 4))
    vectors = st.lists(st.integers(-9, 9), min_size=d, max_size=d).map(np.array)
    rows = []
    for _ in range(draw(st.integers(0, 3))):  # a point between two of the other class
        centre, step, label = draw(vectors), draw(vectors), draw(st.booleans())
        rows += [([*centre + k * step, 0], label ^ (k == 0)) for k in (-1, 0, 2)]
    heights = draw(st.lists(st.integers(-9, 9).filter(bool), min_size=not rows, max_size=6))
    rows = draw(st.permutations(rows + [([*draw(vectors), h], h > 0) for h in heights]))
    mixing = np.eye(d + 1, dtype=int)
    mixing[-1, :-1], mixing[:-1, -1] = 0, draw(vectors)
    X = np.array([x for x, _ in rows]) @ mixing + draw(st.integers(-9, 9))
    powers = draw(st.lists(st.integers(-12, 12), min_size=d + 1, max_size=d + 1))
    X = X.astype(object) * [F(10) ** power for power in powers]
    return X, [int(y) for _, y in rows], tuple(k for k, (x, _) in enumerate(rows) if x[-1])


@given(planted())
def test_planted_rows_are_found_at_any_scale(problem):
    X, y, separated = problem
    result = detect_separation(X, y)
    assert result.separated_rows == separated
    if separated:
        scores = [dot(result.direction, x) + result.intercept for x in X]
        assert [k for k, score in enumerate(scores) if score] == list(separated)
        assert all(score * (2 * label - 1) >= 0 for score, label in zip(scores, y, strict=True))
    assert certsep.check(result, X, y).kind == result.kind


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_level_among_many_floats(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(3000, 6)), rng.integers(0, 2, 3000)
    X[:, 2], y[7:10] = np.isin(range(3000), [7, 8, 9]), 0
    X *= 10.0 ** rng.integers(-12, 13, 6)
    result = detect_separation(X, y)
    assert (result.separated_rows, result.variables) == ((7, 8, 9), ("x2",))
    assert result.coefficients["x2"] == "-inf"
    assert failed_condition(as_document(result), X, y) is None


@pytest.mark.parametrize("lies", [False, True])
def test_a_factor_with_many_levels(lies, monkeypatch):
    if lies:
        replace_engine(monkeypatch, "balance", weighs_every_row_alike)
    rng = np.random.default_rng(0)
    site, y = rng.integers(0, 25, 250), rng.random(250) < 0.2
    X = pd.DataFrame({"site": pd.Categorical(site), "dose": rng.normal(size=250)})
    pure = [level for level in range(25) if not np.ptp(y[site == level].astype(int))]
    assert detect_separation(X, y).separated_rows == tuple(np.flatnonzero(np.isin(site, pure)))


def by_linprog(Z):
    n, d = Z.shape
    bounds = [(None, None)] * d + [(0, 1)] * n
    found = linprog(
        np.r_[np.zeros(d), -np.ones(n)], np.c_[-Z, np.eye(n)], np.zeros(n), bounds=bounds
    )
    return tuple(np.flatnonzero(found.x[d:] > 0.5))


@pytest.mark.parametrize("seed", range(40))
def test_small_integers_agree_with_linear_programmes(seed):
    rng, fit_intercept = np.random.default_rng(seed), seed % 4 > 0
    X = rng.choice([-1, 0, 0, 0, 1, 2], (rng.integers(5, 14), rng.integers(1, 6)))
    y = np.r_[0, 1, rng.integers(0, 2, len(X) - 2)]
    result = detect_separation(X, y, fit_intercept)
    ones = int("(Intercept)" in result.coefficients)
    Z = np.c_[np.ones((len(X), ones)), X] * (2 * y[:, None] - 1)
    assert result.separated_rows == by_linprog(Z)
    for status, unit in zip(result.coefficients.values(), np.eye(Z.shape[1]), strict=True):
        signs = tuple(linprog(s * unit, -Z, 0 * y, bounds=(-1, 1)).fun < -1e-9 for s in (-1, 1))
        expected = {(0, 0): "finite", (1, 0): "+inf", (0, 1): "-inf", (1, 1): "either"}[signs]
        is_free = np.linalg.matrix_rank(np.vstack([Z, unit])) > np.linalg.matrix_rank(Z)
        assert status == ("unidentified" if is_free else expected)
    used = [int(name[1:]) + ones for name in result.variables]
    assert by_linprog(Z[:, [*range(ones), *used]]) == result.separated_rows
    for column in used:
        assert by_linprog(Z[:, [*range(ones), *set(used) - {column}]]) != result.separated_rows
    assert failed_condition(as_document(result), X, y) is None


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_with_a_categorical_column(library):
    frame = library.read_csv("data/trial.csv")
    X, y = frame[["site", "dose"]], frame["recovered"]
    result = detect_separation(X, y)
    assert result.columns == ("site=B", "site=C", "site=D", "dose")
    assert result.levels == ("site = D has recovered = 1 in all 6 rows",)
    assert (result.variables, result.coefficients["site=D"]) == (("site",), "+inf")
    result.save("cert.json")
    loaded = certsep.Certificate.load("cert.json")
    assert (loaded, str(loaded)) == (result, str(result))
    assert certsep.check(loaded, X, y).separated_rows == tuple(range(12, 18))
    assert detect_separation(X, y, False).columns[0] == "site=A"


def test_an_index_a_gap_and_a_separated_reference_level():
    frame = pd.read_csv("data/trial.csv").set_axis(list("abcdefghijklmnopqr"))
    frame["site"], frame.loc["m", "dose"] = (
        frame["site"].map({"A": 4, "B": 3, "C": 2, "D": 1}),
        np.nan,
    )
    result = detect_separation(frame[["site", "dose"]], frame["recovered"], categorical="site")
    assert (result.separated_rows, result.separated_index) == (tuple(range(13, 18)), tuple("nopqr"))
    assert list(result.coefficients.values()) == ["+inf", "-inf", "-inf", "-inf", "finite"]
    assert result.levels == ("site = 1 has recovered = 1 in all 5 rows",)
    given = frame[["site", "dose"]], frame["recovered"]
    assert certsep.check(result, *given, categorical="site").kind == result.kind
    with pytest.raises(certsep.InvalidCertificateError, match="digest"):
        certsep.check(result, *given)


def test_codes_in_an_array():
    X, y = [[1], [1], [2], [2], [3], [3]], [0, 1, 1, 1, 0, 1]
    assert detect_separation(X, y).kind == "overlap"
    assert detect_separation(X, y, categorical=0).separated_rows == (2, 3)


def test_a_constant_column_is_the_intercept():
    result = detect_separation(np.c_[np.full(6, 2), QUASI[0]], QUASI[1])
    assert dict(result.coefficients) == {"x0": "finite", "x1": "+inf", "x2": "finite"}


def test_grouped_rows_and_zero_weights():
    assert detect_separation([[0], [1]], [[1, 3], [3, 1]]).kind == "overlap"
    X, counts = [[0], [1], [2], [3], [4]], np.array([[0, 3], [2, 2], [4, 0], [0, 0], [0, 1]])
    assert detect_separation(X, counts).kind == "overlap"
    result = detect_separation(X, counts, sample_weight=[1, 1, 0.5, 1, 0])
    assert (result.kind, result.separated_rows) == ("quasi-complete", (0, 2))
    assert certsep.check(result, X, counts, sample_weight=[3, 3, 3, 0, 0]).kind == result.kind
    with pytest.raises(certsep.InvalidCertificateError, match="digest"):
        certsep.check(result, X, counts)


@pytest.mark.parametrize(("label", "sign"), [(1, 1), (0, -1), ("sick", 1)])
def test_an_outcome_with_one_value_is_explained(label, sign):
    result = detect_separation(QUASI[0], [label] * 6)
    assert (result.kind, result.intercept, result.direction) == ("complete", sign, (0, 0))
    assert "The outcome is the same in every row" in str(result)
    assert failed_condition(as_document(result), QUASI[0], [label] * 6) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [0, 1, 2, 0, 1, 2]}, '3 values .* choose the family: family="poisson"'),
        ({"y": [0.25, 0.75] * 3}, "proportions"),
        ({"y": [0, 1]}, "6 rows but y has 2"),
        ({"y": [[1, 1]] * 5 + [[1, -1]]}, "row 5: the count of failures is negative"),
        ({"sample_weight": [1, -1, 1, 1, 1, 1]}, "row 1: the weight is negative"),
        ({"sample_weight": [0] * 6}, "no row is left"),
        ({"sample_weight": 3}, "one number a row"),
        ({"categorical": "site"}, "no column 'site'"),
        ({"fit_intercept": "yes"}, "True or False"),
        ({"X": pd.DataFrame(QUASI[0]), "y": pd.Series(QUASI[1])[::-1]}, "different indexes"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        detect_separation(**{"X": QUASI[0], "y": QUASI[1]} | options)


def test_every_column_of_a_frame_counts():
    y = [0, 0, 0, 1, 1, 1]
    assert (
        detect_separation(pd.DataFrame({"index": range(6), "z": [1, 2, 3] * 2}), y).kind
        == "complete"
    )
    with pytest.raises(InputError, match="'day' holds times"):
        detect_separation(pd.DataFrame({"day": pd.date_range("2020", periods=6)}), y)


@pytest.mark.parametrize("library", [pd, pl])
def test_digits_as_text_are_levels_and_gaps_are_reported(library):
    X = library.DataFrame({"site": ["01", "01", "02", "02", "10", "10", None, "02"]})
    result = detect_separation(X, library.Series([0, 1, 1, 1, 0, 1, 0, None]))
    assert result.separated_rows == (2, 3)
    assert "2 of 8 rows left out" in str(result)


def test_a_number_that_labels_a_column_names_it():
    X = pd.DataFrame({1: [1.5, 2.5, 3.5] * 2, 0: [1, 1, 2, 2, 3, 3]})
    assert detect_separation(X, [0, 1, 1, 1, 0, 1], categorical=[0]).columns == ("1", "0=2", "0=3")


@pytest.mark.parametrize("is_alone", [False, True])
def test_far_more_columns_than_rows(is_alone):
    X = np.random.default_rng(0).normal(size=(6, 40))
    X[0, 1:] *= not is_alone  # then only the first column reaches that row
    statuses = list(detect_separation(X, [1, 0] * 3, False).coefficients.values())
    assert statuses == ["+inf" if is_alone else "unidentified", *["unidentified"] * 39]


def test_the_verdict_outlives_a_diagnosis_that_runs_out_of_time(monkeypatch):
    def too_slow(_):
        raise OutOfTimeError

    monkeypatch.setattr("certsep.claims.regression.causes.Causes.statuses", too_slow)
    result = run("detect", "data/trial.csv", "-o", "c", "--time-limit", 99, "--report", "r.html")
    assert (result.code, result.out.startswith("Quasi-complete")) == (3, True)
    assert run("check", "c", "data/trial.csv").code == 0


def test_a_time_limit():
    with pytest.raises(certsep.UndecidedError, match="time limit"):
        detect_separation(*QUASI, time_limit=0)


@pytest.mark.parametrize(("condition", "forge"), [(c, f) for c in FORGERIES for f in FORGERIES[c]])
def test_a_forgery_is_rejected(condition, forge):
    document = as_document(detect_separation(*QUASI))
    forge(document["claim"], document["witness"])
    assert failed_condition(document, *QUASI) == condition


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        ("--successes s --failures f --drop n,w", []),
        ("--successes s --trials n --drop f --weights w", [2, 4]),
        ("--successes s --failures f --drop n,w --categorical x --no-intercept", [2, 4, 6]),
    ],
)
def test_grouped_data_on_the_command_line(flags, lines):
    Path("g.csv").write_text("x,s,f,n,w\n0,0,3,3,1\n1,2,2,4,1\n2,4,0,4,1\n3,0,0,0,1\n4,0,1,1,0\n")
    result = run("detect", "g.csv", *flags.split(), "-o", "c", "--problem", "p", "--json")
    assert (result.code, json.loads(result.out)["lines"]) == (0, lines)
    assert (run("check", "c", "g.csv").code, run_copied_checker("c", "p").code) == (0, 0)
    assert "--successes s" in run("check", "c", "g.csv").out
    document = json.loads(Path("c").read_text())
    document["claim"].update(kind="quasi-complete", separated_rows=[1])  # it has both outcomes
    Path("c").write_text(json.dumps(document))
    assert "separated-rows" in run("check", "c", "g.csv").out
    assert "separated-rows" in run_copied_checker("c", "p").out


@pytest.mark.parametrize(
    ("y", "classes"), [([1, 1], ["other", "1"]), ([[1, 1], [0, 0]], ["p", "q", "1"])]
)
def test_a_certificate_cannot_drop_rows_or_invent_outcomes(y, classes):
    document = as_document(detect_separation([[0], [1]], y))
    document["claim"]["classes"], document["notes"]["class_types"] = classes, ["Fraction"] * 3
    assert failed_condition(document, [[0], [1], [0], [1]], [1, 1, 0, 0]) == "classes"


def test_a_certificate_cannot_drop_the_rows_with_both_outcomes():
    X, counts = [[0], [3], [1], [2]], [[0, 1], [1, 0], [1, 1], [1, 1]]
    document = as_document(detect_separation(X[:2], counts[:2]))
    document["claim"]["classes"].pop()
    Path("c").write_text(json.dumps(document))
    with pytest.raises(certsep.InvalidCertificateError, match="classes"):
        certsep.check(certsep.Certificate.load("c"), X, counts)


def test_the_claim_says_whether_a_reference_level_goes():
    Path("s.csv").write_text("s,y\nA,1\nA,1\nB,0\nB,1\n")
    detect_separation([[0], [0], [1], [1]], [1, 1, 0, 1], False).save("c")
    assert run("check", "c", "s.csv").out.startswith("Rejected. digest")


def test_notes_cannot_type_a_class_that_is_absent():
    document = as_document(detect_separation([[0], [1]], [1, 1]))
    document["notes"]["class_types"] = ["Fraction", "int"]
    assert failed_condition(document, [[0], [1]], [1, 1]) is None


def test_two_classes_of_three_and_an_expectation():
    command = ["detect", "data/iris.csv", "--classes", "setosa", "virginica", "-o", "c"]
    assert [run(*command, "--expect", kind).code for kind in ("complete", "overlap")] == [0, 1]
    assert run("check", "c", "data/iris.csv").code == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("data/iris.csv", "choose two with --classes"),
        ("data/trial.csv --successes recovered", "either --failures or --trials"),
        (
            "data/trial.csv --successes dose --trials recovered",
            "line 2 of data/trial.csv: the count",
        ),
        ("data/rings.csv --network data/rings_network.npz", "no network"),
    ],
)
def test_bad_commands(command, message):
    result = run("detect", *command.split())
    assert (result.code, message in result.err) == (2, True)


def separated_by_a_plane(n, d, whole=False):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, (n, d)) if whole else rng.standard_normal((n, d))
    return X, X @ rng.standard_normal(d) > 0.1


@pytest.mark.parametrize("whole", [False, True])
def test_a_nearby_start_changes_no_diagnosis(whole, monkeypatch):
    X, y = separated_by_a_plane(200, 12, whole)
    monkeypatch.setattr("certsep.search.tuning.NEARBY_INVERSE_ROWS", 2)
    quick = detect_separation(X, y)
    assert {"+inf", "-inf", "either"} == set(quick.coefficients.values())
    for name in quick.variables:
        kept = [int(other[1:]) for other in quick.variables if other != name]
        assert not certsep.certify(X[:, kept], y, margin="skip").separable
    monkeypatch.setattr("certsep.search.plan.PLAN", plan.PLAN[1:])
    slow = detect_separation(X, y)
    assert (quick.coefficients, quick.variables) == (slow.coefficients, slow.variables)


@pytest.mark.parametrize("scale", [1, 1e-20, 1e20])
def test_a_diagnosis_needs_neither_a_large_exact_solve_nor_a_slow_engine(scale, monkeypatch):
    X, y = separated_by_a_plane(1000, 66)
    solve, load = mock.Mock(wraps=linear.solve), mock.Mock(wraps=registry.load)
    monkeypatch.setattr(linear, "solve", solve)
    monkeypatch.setattr(registry, "load", load)
    assert {"+inf", "-inf", "either"} == set(detect_separation(X * scale, y).coefficients.values())
    assert all(len(call.args[0]) < tuning.NEARBY_INVERSE_ROWS for call in solve.call_args_list)
    assert {call.args[0] for call in load.call_args_list[1:]} == {"cone"}


@pytest.mark.parametrize("is_tied", [False, True])
def test_long_integers_have_the_diagnosis_of_short_ones(is_tied):
    X, y = separated_by_a_plane(200, 12, whole=True)
    if is_tied:  # on the plane that the rest are separated by
        X[:2], y[:2] = np.r_[1, 1, [0] * 10], (False, True)
        y[2:] = X[2:] @ np.r_[9, -9, 1:11] > 0
    short, long = (detect_separation(table, y) for table in (X, X.astype(object) * 3**70))
    assert short.kind == ("quasi-complete" if is_tied else "complete")
    assert (long.coefficients, long.variables) == (short.coefficients, short.variables)
