"""The default searches refute false variants of the papers' bounds, and report what they saw."""

import json
import pickle
from fractions import Fraction as F
from pathlib import Path

import false_bounds
import pytest
from helpers import python, run
from hypothesis import assume

from certsep import InputError, audit, testing, theory

pytestmark = pytest.mark.usefixtures("workspace")


class Refuted(BaseException):
    """Spares the rest of a search, which could only lower the least ratio."""


@pytest.mark.slow
@pytest.mark.parametrize("ratio", false_bounds.FALSE_BOUNDS)
def test_the_default_search_refutes_a_false_bound(ratio):
    def watched(X, y):
        if (value := ratio(X, y)) < 1:
            raise Refuted
        return value

    with pytest.raises(Refuted):
        audit.tighten(watched)


def test_a_plain_hunt_refutes_the_exponent_n_plus_one():
    ratio = false_bounds.exponent_n_plus_one
    assert ratio([[x] for x in range(1000, 1006)], [0, 1] * 3) < 1
    (found,) = audit.hunt(lambda X, y: ratio(X, y) >= 1)
    assert ratio(*found.counterexample) < 1


def spread(X, y):
    """No two classes are nearer than a millionth of the radius."""
    found = theory.geometry(X, y)
    return 10**12 * found.delta_squared / found.radius_squared


def test_the_least_ratio_is_the_least_seen_and_its_counterexample_is_shrunk():
    seen = []

    def recorded(X, y):
        seen.append(spread(X, y))
        return seen[-1]

    found = pickle.loads(pickle.dumps(audit.tighten(recorded, examples=20)))
    assert found.least == min(seen) == spread(*found.example) < 1
    assert len(found.counterexample[1]) <= 3
    assert spread(*found.counterexample) < 1
    assert (found.examples, found.steps) == (20, 40)


def test_the_local_search_improves_on_the_draws_and_keeps_to_the_hypotheses():
    def ratio(X, y):
        assume(len(y) <= 4)
        assert set(y) == {0, 1}
        return 1 + abs(max(abs(x[0]) for x in X) - F(37, 10))

    assert audit.tighten(ratio, examples=10, steps=0).least >= F(37, 10)
    assert audit.tighten(ratio, examples=10, steps=300).least < F(11, 10)


def test_your_own_data_are_not_left_unless_you_ask():
    arrays = testing.separable_datasets(dtype=float, max_dimension=2)

    def ratio(X, y):
        return 1 + X.shape[0] / 100

    assert audit.tighten(ratio, examples=10, datasets=arrays).steps == 0
    assert audit.tighten(spread, examples=5, datasets=arrays, steps=20).steps == 20


def test_a_violation_too_slight_for_a_float_is_found():
    found = audit.tighten(lambda X, y: 1 - F(len(y) == 3, 10**30), examples=30)
    assert found.least == 1 - F(1, 10**30)
    assert len(found.counterexample[1]) == 3


def test_a_built_in_statement_can_be_chosen():
    (found,) = audit.hunt(only=["2.3"], examples=8)
    assert found.statement.startswith("Theorem 2.3")
    assert 1 <= found.least < 100


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: audit.tighten(lambda X, y: True), "must be a number, not True"),
        (lambda: audit.tighten(lambda X, y: float("nan")), "the ratio that <lambda> returns"),
        (lambda: audit.tighten(None), "must be a function"),
        (lambda: audit.tighten(spread, steps=-1), "steps must be"),
        (lambda: audit.tighten(spread, datasets=[1]), "Hypothesis strategy"),
        (lambda: audit.hunt(spread, only=["2.3"]), "takes no statement"),
        (lambda: audit.hunt(only=[]), "no statement is named"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_tightening_and_checking_a_solver_from_the_command_line():
    Path("own.py").write_text("def few(X, y): return 3 / len(y)\ndef never(X, y): return None\n")
    result = run("audit", "--tighten", "own.py:few", "--examples", 10, "--json")
    (record,) = json.loads(result.out)["hunts"]
    assert (result.code, len(record["counterexample"]["y"])) == (1, 4)
    assert float(record["least"]["decimal"]) == pytest.approx(3 / len(record["example"]["y"]))
    Path("again.py").write_text(record["reproduction"])
    assert python("again.py").err.endswith("AssertionError\n")
    flags = "audit", "--solver", "own.py:never", "--examples", 3, "--only"
    assert run(*flags, "both labels").code == 0
    result = run(*flags, "both labels,separable", "--json")
    assert (result.code, list(json.loads(result.out)["failures"])) == (1, ["separable"])
