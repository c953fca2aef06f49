"""Each false claim is rejected by both verifiers, under the condition that it breaks."""

import json

import oracle
import pytest
from false_cases import CASES, RELU
from forging import (
    VERIFIERS,
    bundle,
    checker_verdict,
    complete,
    condition_in,
    data,
    document_of,
    inseparable,
    library_verdict,
    save_network,
    sealed,
    separable,
)
from helpers import run

import certsep

NAMES = [(condition, name) for condition, cases in CASES.items() for name in cases]


@pytest.mark.parametrize("condition", CASES)
def test_the_claims_are_false(condition):
    assert [name for name, case in CASES[condition].items() if oracle.holds(*case)] == []


@pytest.mark.parametrize("verdict", VERIFIERS)
@pytest.mark.parametrize(("condition", "name"), NAMES)
def test_a_false_claim_is_rejected(condition, name, verdict, tmp_path):
    assert verdict(*CASES[condition][name], tmp_path) == condition


# Cases that `certsep.check` cannot be asked, or that it must be asked in another way

JOINED = data([-3, -1], "ab", RELU)
BEFORE, AFTER = separable(oracle.cut(JOINED, 0), [1, 2])[0], inseparable(JOINED)[0]
BUNDLES = {
    "the first is false": ("separation", [(1, BEFORE), (1, AFTER)]),
    "the last is false": ("separation", [(0, BEFORE), (1, BEFORE)]),
    "true only after a layer": ("common-point", [(0, BEFORE), (0, AFTER)]),
    "a layer that is not there": ("layers", [(0, BEFORE), (2, AFTER)]),
    "a layer counted from the end": ("form", [(-1, BEFORE)]),
    "one of two counted from the end": ("form", [(0, BEFORE), (-1, BEFORE)]),
}


@pytest.mark.parametrize("name", BUNDLES)
def test_one_false_claim_spoils_a_bundle(name, tmp_path):
    condition, entries = BUNDLES[name]
    document = sealed(bundle(*entries), JOINED)
    assert not oracle.holds(document, JOINED)
    assert checker_verdict(document, JOINED, tmp_path) == condition
    paths = [tmp_path / each for each in ("bundle.json", "data.csv", "network.npz")]
    paths[0].write_text(json.dumps(document))
    paths[1].write_text("x,label\n-3,a\n-1,b\n")
    save_network(JOINED.layers, paths[2])
    answer = run("check", *paths[:2], "--network", paths[2])
    assert condition_in(answer.code, answer.out) == condition


def test_the_checker_refuses_a_regression_after_a_layer(tmp_path):
    case = complete(data([-3, -1], "01", RELU), [1, 2])
    assert not oracle.holds(*case)
    assert checker_verdict(*case, tmp_path) == "separated-rows"


@pytest.mark.parametrize(
    ("condition", "case"),
    [
        ("rows", inseparable(data([0, 0, 1], ["a", None, "b"]))),
        ("rows", inseparable(data([0, 1, 1], ["a", None, "b"]), [0, 1, 1], classes=[None, "b"])),
        ("classes", inseparable(data([1, 1], [None, "b"]), classes=[None, "b"])),
    ],
)
def test_the_checker_gives_no_class_to_a_row_that_was_left_out(condition, case, tmp_path):
    assert not oracle.holds(*case)
    assert checker_verdict(*case, tmp_path) == condition


def test_only_the_library_can_tell_a_plain_outcome_called_both_from_counts(tmp_path):
    problem = data([-1, 1], ["both", "success"])
    result = certsep.detect_separation(problem.points, problem.labels)
    assert certsep.check(result, problem.points, problem.labels).kind == "complete"
    assert checker_verdict(document_of(result), problem, tmp_path) == "classes"
    assert library_verdict(document_of(result), problem, tmp_path) == "classes"  # given as counts
