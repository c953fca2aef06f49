"""Both verifiers reject false claims about the fewest errors, and for the same condition."""

import copy
import functools
import itertools
import json
from fractions import Fraction

import numpy as np
import pytest
from forged_errors import FORGERIES
from helpers import as_document, exported, failed_condition, scratch_file
from hypothesis import given
from hypothesis import strategies as st

import certsep
from certsep import checker

SMOOTH = certsep.Network.dense(
    [([[1, -1], [2, 1]], [0, -1]), ([[1, 0], [0, 1], [1, 1]], [0, 0, 0])], ["tanh", "linear"]
)
RELU = certsep.Network.dense(
    [([[1, 0], [0, 1], [1, -1]], [0, 0, 0]), ([[1, 0, 1], [0, 1, 1]], [0, -1]), ([[1, -1]], [0])]
)
EMPTY = {"rows": [], "weights": [], "denominator": "1"}


@functools.cache
def _solved(network):
    random = np.random.default_rng(1)
    X, y = random.integers(-99, 100, (24, 2)) / 128, random.integers(0, 2, 24)
    found = certsep.fewest_errors(X, y, network=network)
    assert found.is_exact
    document = as_document(found)
    witness = document["witness"]
    if (
        network is None and not witness["tree"][1:]
    ):  # make it branch, on a row that no overlap needs
        spare = min(set(range(len(y))).difference(*witness["overlaps"]))
        witness["tree"] = [spare, *witness["tree"], *copy.deepcopy(witness["tree"])]
    return document, X, y


def solved(network=None):
    return copy.deepcopy(_solved(network))


@pytest.mark.parametrize("condition", FORGERIES)
def test_each_forgery_fails_its_own_condition(condition):
    assert failed_condition(*solved()) is None
    for k in range(6):
        document, X, y = solved()
        FORGERIES[condition](document, k)
        assert failed_condition(document, X, y) == condition, k


@pytest.mark.parametrize(
    ("condition", "part", "fields"),
    [
        ("form", "claim", {"lower": -1}),
        ("form", "claim", {"lower": True}),
        ("form", "claim", {"classes": [None, "1"]}),
        ("form", "claim", {"classes": ["0", "1", "2"]}),
        ("form", "claim", {"classes": ["0"]}),
        ("form", "witness", {"tree": [EMPTY | {"weights": ["1"]}]}),
        ("errors-plane", "witness", {"coef": []}),
        ("form", "claim", {"wrong_rows": ["1"]}),
        ("form", "witness", {"overlaps": [[0, True]]}),
        ("form", "witness", {"tree": [True]}),
        ("form", "witness", {"tree": [EMPTY | {"more": 1}]}),
        ("form", "witness", {"tree": [EMPTY | {"rows": [0]}]}),
        ("form", "witness", {"tree": [EMPTY | {"denominator": "0"}]}),
        ("form", "witness", {"precision": 64}),
        ("classes", "claim", {"classes": ["0", "0"]}),
        ("digest", "claim", {"classes": ["1", "0"]}),
        ("rows", "claim", {"wrong_rows": [1, 1]}),
        ("rows", "claim", {"wrong_rows": [24]}),
        ("rows", "witness", {"overlaps": [[1, 0]]}),
        ("errors-plane", "witness", {"coef": ["0", "0"], "intercept": "0"}),
    ],
)
def test_malformed_fields(condition, part, fields):
    document, X, y = solved()
    document[part].update(fields)
    assert failed_condition(document, X, y) == condition


@pytest.mark.parametrize("network", [None, SMOOTH])
def test_version_1_cannot_hold_it(network):
    document, X, y = solved(network)
    assert document["version"] == 2
    assert failed_condition(document | {"version": 1}, X, y, network) == "form"


def test_an_enclosed_tree_meets_the_conditions_of_an_inverse():
    document, X, y = solved(SMOOTH)
    witness, [first, *_] = document["witness"], document["witness"]["overlaps"]
    one_class = np.flatnonzero(y == 0)[:4].tolist()
    lopsided = sorted([*one_class[:3], int(np.flatnonzero(y == 1)[0])])
    assert certsep.certify(X[lopsided], y[lopsided], network=SMOOTH).separable
    for condition, fields in [
        (None, {}),
        ("layers", {"layers": 0}),
        ("layers", {"layers": 3}),
        ("errors-plane", {"precision": 1}),
        ("square", {"layers": 2}),
        ("square", {"overlaps": [*witness["overlaps"], first[1:]]}),
        ("square", {"overlaps": [*witness["overlaps"], []]}),
        ("positive-solution", {"overlaps": [*witness["overlaps"], one_class]}),
        ("positive-solution", {"overlaps": [*witness["overlaps"], lopsided]}),
    ]:
        assert failed_condition(document | {"witness": witness | fields}, X, y, SMOOTH) == condition
    del witness["precision"], witness["layers"]
    assert (
        failed_condition(document | {"witness": witness | {"kind": "tree"}}, X, y, SMOOTH)
        == "layers"
    )


@pytest.mark.parametrize(("network", "sign"), [(None, 1), (None, -1), (RELU, 1)])
def test_an_overlap_is_accepted_just_if_it_is_minimal(network, sign):
    X, y = [[0, 0], [2, 0], [1, 0], [0, 2], [2, 2], [1, 0], [0, 3]], [0, 0, 1, 1, 0, 0, 0]
    X = [[sign * u, sign * v][::sign] for u, v in X]

    @functools.cache
    def overlaps(rows):
        part = [X[row] for row in rows], [y[row] for row in rows]
        if len(set(part[1])) < 2:
            return False
        return not certsep.certify(*part, network=network, margin="skip").separable

    document, n_minimal = as_document(certsep.fewest_errors(X, y, network=network)), 0
    document["claim"]["lower"] = 0
    for rows in (each for k in range(6) for each in itertools.combinations(range(len(y)), k)):
        parts = (rows[:k] + rows[k + 1 :] for k in range(len(rows)))
        n_minimal += (is_minimal := overlaps(rows) and not any(map(overlaps, parts)))
        document["witness"].update(overlaps=[rows], tree=[EMPTY])
        assert failed_condition(document, X, y, network) == (None if is_minimal else "overlap")
    assert n_minimal > 2


def test_enclosures_serve_rational_layers_too():
    X, y = [[0], [1], [2]], [0, 1, 0]
    network = certsep.Network.dense([([[2]], [1])], "linear")
    document = as_document(certsep.fewest_errors(X, y, network=network))
    for layers, condition in [(0, None), (1, None), (-1, "layers")]:
        document["witness"].update(kind="enclosed-tree", precision=8, layers=layers)
        assert failed_condition(document, X, y, network) == condition


def test_an_enclosed_overlap_is_tested_with_the_inverse_of_its_midpoints():
    X, y = [[-4], [-3], [3]], [0, 1, 0]  # at 5 places, that of either end is too far off
    network = certsep.Network.dense([([[0.25]], [0])], "tanh")
    document = as_document(certsep.fewest_errors(X, y, network=network))
    document["claim"]["wrong_rows"] = [1]
    for precision, condition in [(5, None), (4, "positive-solution")]:
        document["witness"].update(coef=["0"], intercept="-1", precision=precision)
        assert failed_condition(document, X, y, network) == condition


@pytest.mark.parametrize(("cell", "condition"), [(-3.5, None), (-4, "errors-plane")])
def test_a_wrong_row_hides_no_other_that_is_on_the_plane(cell, condition):
    X, y = [[-3], [cell], [-9]], [0, 1, 0]
    document = as_document(certsep.fewest_errors(X, y))
    document["claim"]["wrong_rows"] = [0]
    document["witness"].update(coef=["1"], intercept="4")
    assert failed_condition(document, X, y) == condition


def test_a_plane_needs_even_its_zero_coefficients():
    X, y = [[0, 0], [1, 0]], [0, 1]
    document = as_document(certsep.fewest_errors(X, y))
    assert document["witness"]["coef"].pop() == "0"
    assert failed_condition(document, X, y) == "errors-plane"


def test_a_branch_needs_no_overlap():
    document, X, y = solved()
    document["claim"]["lower"] = 0
    document["witness"].update(overlaps=[], tree=[0, EMPTY, EMPTY])
    assert failed_condition(document, X, y) is None


@pytest.mark.parametrize(("lower", "bounds"), [(2, "exactly 2"), (1, "between 1 and 2")])
def test_what_is_said_to_be_proved(lower, bounds):
    X, y = [[0], [0], [1], [1]], [0, 1, 0, 1]
    network = certsep.Network.dense([([[2]], [1])])
    document = as_document(certsep.fewest_errors(X, y, network=network))
    document["claim"]["lower"] = lower
    problem = checker.read_problem(exported(X, y, network))
    [sentence] = checker.check(checker.check_form(json.dumps(document).encode()), problem)
    assert sentence.endswith(f"the best plane makes {bounds} errors")
    for notes, after in [(document["notes"], " after 1 layer"), ({}, "")]:
        with scratch_file() as path:
            path.write_text(json.dumps(document | {"notes": notes}))
            text = str(certsep.Certificate.load(path))
        assert text.startswith(f"For 0 and 1{after}, the best plane makes {bounds} errors.")


@pytest.mark.parametrize("unit", [1.0, Fraction(10**30, 7)])
def test_copies_count_once_and_only_the_first_has_the_count(unit):
    X, y = [[unit * u] for u in (0, 1, 0, 1, 2, 2, 1)], [0, 1, 0, 1, 0, 0, 1]
    X[2] = [-X[2][0]]
    document = as_document(certsep.fewest_errors(X, y))
    assert document["claim"]["lower"] == 2

    def verdict(overlaps, *tree, lower=2):
        document["claim"]["lower"] = lower
        document["witness"].update(overlaps=overlaps, tree=tree)
        return failed_condition(document, X, y)

    def leaf(weight, denominator="1"):
        return {"rows": [0], "weights": [weight], "denominator": denominator}

    assert verdict([[0, 1, 4]], leaf("2")) is None
    assert verdict([[0, 1, 4]], leaf("65", "64")) is None
    assert verdict([[0, 1, 4]], leaf("1")) == "count"
    assert verdict([[0, 1, 4]], leaf("c9", "64"), lower=3) == "packing"
    assert verdict([[1, 2, 4]], leaf("1"), lower=1) == "packing"
    assert verdict([[0, 1, 4]], 0, EMPTY, 1, EMPTY, 4, EMPTY, leaf("9")) is None
    assert verdict([[0, 1, 4]], 0, EMPTY, 1, EMPTY, 4, EMPTY, leaf("9"), lower=3) == "count"
    assert verdict([[0, 1, 4]], 2, EMPTY, leaf("2")) == "count"
    assert verdict([[0, 1, 4]], 0, EMPTY | {"denominator": "9"}, leaf("2")) is None
    assert verdict([[0, 1, 4]], leaf("2") | {"rows": [-1]}) == "packing"


def test_a_plain_csv_may_spell_copies_differently():
    lines = [b"u,label", b"0.5,0", b"0.50,0", b".5,1", b"5e-1,1"]
    document = as_document(certsep.fewest_errors([[0.5]] * 4, [0, 0, 1, 1]))
    cert = checker.check_form(json.dumps(document).encode())
    [sentence] = checker.check(cert, checker.read_csv(iter(lines), None))
    assert sentence.endswith("exactly 2 errors")


@given(st.data())
def test_no_edit_proves_one_more_error(data):
    document, X, y = solved()
    document["claim"]["lower"] += 1
    witness = document["witness"]
    leaves = [node for node in witness["tree"] if isinstance(node, dict) and node["rows"]]
    for leaf in leaves:
        factor = data.draw(st.sampled_from([1, 2, 50]))
        leaf["weights"] = [f"{int(weight, 16) * factor:x}" for weight in leaf["weights"]]
    most = data.draw(st.integers(0, 4))
    witness["overlaps"] = [rows[:most] for rows in witness["overlaps"]]
    assert failed_condition(document, X, y) in ("packing", "count", "overlap")


@pytest.mark.parametrize("notes", [{}, {"sides": 3, "distances": [[]]}, {"stopped": "\x1b[2J"}])
def test_any_notes_can_be_printed(notes):
    document, _, _ = solved()
    document["claim"]["lower"] = 0
    with scratch_file() as path:
        path.write_text(json.dumps(document | {"notes": notes}))
        text = str(certsep.Certificate.load(path))
    assert "between 0 and" in text
    assert "\x1b" not in text


def test_elimination_passes_over_a_zero_for_a_pivot_of_either_sign():
    assert checker.eliminate([[0, 2, 6], [3, 1, 9]], 2) == ([[12], [18]], 6)
    assert checker.eliminate([[0, 2, 6], [-3, 1, 9]], 2) == ([[-12], [18]], 6)
    assert checker.eliminate([[1, 2, 3], [2, 4, 6]], 2) == ([], 0)
    assert checker.eliminate([[1, 2, 3], [2, 4, 7]], 1) == ([], 0)
