"""Each back end does the work when it is asked to, and no answer depends on it."""

import _thread
import signal
import threading
from unittest import mock

import hard_cases
import highspy
import numpy as np
import pytest
from helpers import NORMS, ROOT, gaussian, problems, python, squared_margin
from hypothesis import given
from hypothesis import strategies as st
from lying import FAULTS, crashes, every_engine

import certsep
from certsep.exact.system import FilteredSystem
from certsep.runtime.deadline import Deadline
from certsep.search import euclidean, tuning
from certsep.search.engines import registry as engines
from certsep.search.hinge import fit_plane


def factor_with_many_levels():
    """Each level overlaps on its own, but for the last, so overlaps are found one at a time."""
    levels = np.repeat(np.arange(12), 2)
    return np.eye(12)[levels], np.r_[np.resize([0, 1], 22), 1, 1]


def margin_by(**options):
    return lambda: certsep.certify(*gaussian(60, 4), **options).margin


def large_overlap():
    X = np.random.default_rng(0).standard_normal((1010, 128))
    with mock.patch("certsep.search.tuning.VERTEX_COLUMNS", 128):
        return certsep.certify(X, np.arange(1010) % 2).separable


def joint_margin():
    rng = np.random.default_rng(0)
    codes = np.arange(240) % 4
    X = rng.integers(-9, 10, (240, 40)) + 20 * np.eye(4, 40, dtype=int)[codes]
    with mock.patch("certsep.search.tuning.GRAM_NEWTON_FROM", 100):
        return certsep.certify_joint(X, codes).margin


# For each engine, a question that reaches it.
QUESTIONS = {
    "highs": margin_by(norm=1),
    "cvxpy": margin_by(solver="cvxpy"),
    "wolfe": lambda: certsep.certify(*gaussian(300, 70, gap=-1)).separable,
    "daqp": margin_by(),
    "newton": lambda: certsep.certify(*gaussian(1010, 128, gap=0.1), margin="skip").separable,
    "descent": joint_margin,
    "gram_newton": joint_margin,
    "vertex": large_overlap,
    "nnls": lambda: certsep.certify(*gaussian(60, 4), margin="skip").separable,
    "balance": lambda: certsep.detect_separation(*factor_with_many_levels()).separated_rows,
    "cone": lambda: certsep.detect_separation(*gaussian(60, 4)).coefficients,
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("engine", engines.ENGINES)
def test_each_engine_may_lie_alone(engine, fault, monkeypatch):
    expected, load, liar = QUESTIONS[engine](), engines.load, mock.Mock(side_effect=fault)
    monkeypatch.setattr(engines, "load", lambda name: liar if name == engine else load(name))
    assert QUESTIONS[engine]() == expected
    assert liar.called


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.slow
def test_exact_pivoting_alone_decides_the_hard_cases(norm, monkeypatch):
    pivot = euclidean.Face.pivot
    cases = list(hard_cases.cases(1))
    expected = [squared_margin(case.X, case.y, norm=norm) for case in cases]
    monkeypatch.setattr(
        euclidean.Face, "pivot", lambda face, precision=None: () if precision else pivot(face)
    )
    with every_engine(crashes):
        assert [squared_margin(case.X, case.y, norm=norm) for case in cases] == expected


@given(problems(), st.integers(2, 12))
def test_too_low_a_precision_changes_no_answer(problem, bits):
    expected, pivot = squared_margin(*problem), euclidean.Face.pivot

    def coarse(face, precision=None):
        return pivot(face, precision and bits)

    with every_engine(crashes), mock.patch.object(euclidean.Face, "pivot", coarse):
        assert squared_margin(*problem) == expected


@pytest.mark.parametrize("norm", NORMS)
def test_highs_itself_may_fail(norm, monkeypatch):
    X, y = gaussian(60, 4)
    expected = certsep.certify(X, y, norm=norm).margin
    monkeypatch.setattr(highspy.Highs, "run", lambda highs: highspy.HighsStatus.kOk)
    cert = certsep.certify(X, y, norm=norm, solver="highs")
    assert cert.margin == expected
    assert any("highs" in rung and "failed" in rung for rung in cert.notes["rungs"])


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("solver", ["highs", "cvxpy"])
def test_each_back_end_finds_the_support_unaided(solver, norm, fit_intercept):
    cert = certsep.certify(
        *gaussian(2000, 15), solver=solver, norm=norm, fit_intercept=fit_intercept
    )
    steps = cert.notes["rungs"]
    assert {step.split()[0] for step in steps if " for the " in step} == {solver}
    assert not any(word in step for step in steps for word in ("failed", "pivoting", "simplex"))


@pytest.mark.parametrize("solver", ["auto", "highs", "cvxpy"])
def test_solvers_see_only_a_working_set(solver, monkeypatch):
    sizes, load = [], engines.load

    def counting(name):
        return lambda model: (sizes.append(len(model.points)), load(name)(model))[1]

    monkeypatch.setattr(engines, "load", counting)
    assert certsep.certify(*gaussian(20_000, 15), solver=solver).margin.is_exact
    assert 0 < max(sizes) < 1000


def test_a_false_certificate_is_never_returned(monkeypatch):
    monkeypatch.setattr(FilteredSystem, "lower_squared", lambda *_: 10**6)
    with pytest.raises(RuntimeError, match="lower-bound"):
        certsep.certify(*gaussian(50, 3), margin="skip")


@pytest.mark.parametrize(
    ("code", "loaded"),
    [
        ("", "[]"),
        ("from certsep.cli.main import main; main(['--help'])", "[]"),
        ("certsep.certify([[0, 0], [3, 1], [1, 5], [9, 9]], [0, 0, 1, 1])", "['highspy']"),
        ("certsep.certify([[0, 0], [3, 1], [1, 5], [9, 9]], [0, 0, 1, 1], norm=1)", "['highspy']"),
    ],
)
def test_a_solver_is_imported_only_when_it_runs(code, loaded):
    heavy = "sorted({'cvxpy', 'highspy', 'hypothesis', 'scipy'} & set(sys.modules))"
    assert python("-c", f"import sys, certsep\n{code}\nprint({heavy})").out.endswith(loaded + "\n")


def breast_cancer():
    data = certsep.load_data(ROOT / "data/breast_cancer.csv")
    return data.X, data.y


@pytest.mark.parametrize("solver", ["auto", "highs"])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    "table", [breast_cancer, lambda: gaussian(300, 20), lambda: gaussian(20, 300)]
)
def test_highs_finishes_the_euclidean_margin(table, fit_intercept, solver):
    cert = certsep.certify(*table(), solver=solver, fit_intercept=fit_intercept)
    assert (cert.margin.is_exact, cert.notes["finished_by"]) == (True, "highs")
    engines_used = {step.split()[0] for step in cert.notes["rungs"] if " for the " in step}
    assert solver == "auto" or engines_used == {"highs"}


@pytest.mark.parametrize("limit", [("HIGHS_MOST_ROWS", 3), ("HIGHS_QP_ITERATIONS", -(10**6))])
def test_another_engine_finishes_only_past_a_limit_and_says_so(limit, monkeypatch):
    expected = certsep.certify(*gaussian(300, 20)).margin
    monkeypatch.setattr(tuning, *limit)
    cert = certsep.certify(*gaussian(300, 20))
    assert (cert.margin, cert.notes["finished_by"]) == (expected, "wolfe")


def test_ctrl_c_does_not_wait_for_highs(monkeypatch):
    """HiGHS is held until the interrupt has come through, so waiting for it would never end."""
    release = threading.Event()

    def stalls(highs):
        assert threading.current_thread() is not threading.main_thread()
        _thread.interrupt_main()
        release.wait()

    monkeypatch.setattr(highspy.Highs, "run", stalls)
    monkeypatch.setattr(tuning, "HIGHS_BRIEF", 0)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            certsep.certify(*gaussian(60, 4))
    finally:
        release.set()
        signal.signal(signal.SIGINT, handler)


def test_newtons_method_can_start_from_a_zero_plane():
    X, y = gaussian(200, 3, gap=0.5)
    signed = np.where(y, 1, -1)[:, None] * np.c_[X, np.ones(len(X))]
    assert (signed @ fit_plane(signed, np.zeros(4), 1e-3, Deadline()) > 0).all()
