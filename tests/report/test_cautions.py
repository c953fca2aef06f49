"""Cautions are the same everywhere, count the class sizes, and are worked out only when shown."""

import gc
import json
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from grids import results
from helpers import run

import certsep
from certsep.report import cautions
from certsep.report.capacity import separable_chance

pytestmark = pytest.mark.usefixtures("workspace")


def noise(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


HALVES = np.arange(20) % 2
VERBS = {
    "pair": (certsep.certify, HALVES, ["certify"]),
    "joint": (certsep.certify_joint, np.arange(20) % 3, ["certify", "--scheme", "joint"]),
    "errors": (certsep.fewest_errors, HALVES, ["errors"]),
    "classifier": (
        lambda X, y: certsep.certify_classifier((np.ones(50), 0), X, y),
        HALVES,
        ["certify", "--classifier", "ones.npz"],
    ),
}


@pytest.mark.parametrize("name", VERBS)
def test_random_rows_get_the_same_caution_in_python_the_command_json_reports_and_files(name):
    (ask, y, (verb, *flags)), X = VERBS[name], noise(20, 50)
    np.savez("wide.npz", X=X, y=y)
    np.savez("ones.npz", coef=np.ones(50), intercept=0)
    result = ask(X, y)
    [(kind, sentence)] = result.cautions.items()
    assert (kind, sentence[:31]) == ("few-points", "With 20 points in 19 dimensions")
    result.report("python.html", X, y)
    command = run(verb, "wide.npz", *flags, "--report", "command.html", "-o", "cert.json")
    pages = [Path(path).read_text("utf-8") for path in ("python.html", "command.html")]
    for shown in (str(result), result._repr_html_(), command.out, *pages):
        assert shown.count(f"Caution: {sentence}") == 1
    record = json.loads(run(verb, "wide.npz", *flags, "--json").out)
    assert record.get("results", [record])[0]["cautions"] == [kind]
    assert certsep.Certificate.load("cert.json").cautions == result.cautions
    assert pickle.loads(pickle.dumps(ask(X, y))).cautions == result.cautions


def test_a_small_class_is_cut_off_by_chance_far_beyond_covers_count():
    X = noise(300, 100)
    text = certsep.certify(X, np.arange(300) < 15).cautions["few-points"]
    assert "300 points in 100 dimensions, and classes of 15 and 285" in text
    assert text.endswith("about 100% of the time.")
    assert certsep.certify(X, X[:, 0] > 0).cautions == {}


@pytest.mark.slow
@pytest.mark.parametrize(("k", "n", "d"), [(3, 8, 3), (2, 50, 7), (10, 20, 10), (6, 60, 16)])
def test_the_chance_is_near_the_share_of_gaussian_data_that_is_separable(k, n, d):
    y = np.arange(n) < k
    found = [certsep.certify(noise(n, d, s), y, margin="skip").separable for s in range(100)]
    chance = separable_chance([k, n - k], d, has_intercept=True)
    assert 0.3 < chance < 0.8
    assert np.mean(found) == pytest.approx(chance, abs=0.15)


def test_it_is_the_rank_of_the_features_that_counts():
    X = np.random.default_rng(0).integers(-99, 99, (40, 2))
    y, spread = X[:, 0] > 0, np.random.default_rng(1).integers(-9, 9, (60, 2))
    assert certsep.certify(X @ spread.T, y).cautions == {}
    for activation, expected in (("linear", []), ("relu", ["few-points"])):
        network = certsep.Network.dense([(spread, np.arange(60) * 9)], activation)
        assert list(certsep.certify(X, y, network=network).cautions) == expected


def test_rows_beyond_the_excerpt_are_taken_to_be_in_general_position(monkeypatch):
    monkeypatch.setattr("certsep.claims.excerpt._MOST_ROWS", 8)
    for X in (noise(20, 15), scipy.sparse.csr_array(noise(20, 15))):
        assert "in 15 dimensions" in certsep.certify(X, HALVES).cautions["few-points"]


def test_two_classes_are_rounded_alike_by_a_plane_and_by_an_argmax_layer():
    Path("a.csv").write_text("0.3,0.1,a\n0.7,0.2,a\n1.0,0.4,a\n1.1,0.4,b\n1.7,0.5,b\n1.9,0.7,b\n")
    data = certsep.load_data("a.csv")
    pair, joint = (ask(data.X, data.y) for ask in (certsep.certify, certsep.certify_joint))
    assert "can move a point 0.05" in pair.cautions["rounding"]
    assert joint.cautions == pair.cautions
    assert results("a.csv", "--scheme", "joint")[0]["cautions"] == list(pair.cautions)


def test_nothing_is_measured_until_it_is_shown_and_then_only_once(monkeypatch):
    calls, rank = [], cautions._rank
    monkeypatch.setattr(cautions, "_rank", lambda *given: calls.append(1) or rank(*given))
    certificate = certsep.certify(noise(20, 50), HALVES)
    certsep.certify_multiclass(noise(20, 50), np.arange(20) % 3)
    assert (repr(certificate)[:13], calls) == ("<Certificate:", [])
    certificate.cautions.clear()
    assert "Caution" in str(certificate)
    assert calls == [1]


KEEPERS = {
    **{name: verb[0] for name, verb in VERBS.items()},
    "network": lambda X, y: certsep.certify(
        X, y, network=certsep.Network.dense([(np.eye(50), X[0] * 0)])
    ),
    "grid": certsep.certify_multiclass,
    "layers": lambda X, y: certsep.certify_layers({"all": X, "some": X[:, :30]}, y),
    "control": lambda X, y: certsep.shuffle_control(X, y, 2),
    "regression": certsep.detect_separation,
}


@pytest.mark.parametrize("name", KEEPERS)
def test_a_result_neither_keeps_nor_follows_the_callers_array(name):
    X, y = noise(20, 50), HALVES.copy()
    expected, result = KEEPERS[name](X.copy(), y.copy()), KEEPERS[name](X, y)
    X[:], y[:] = 0, 0
    alive = weakref.ref(X), weakref.ref(y)
    del X, y
    gc.collect()
    assert [each() is None for each in alive] == [True, True]
    assert (str(result), result._repr_html_()) == (str(expected), expected._repr_html_())


@pytest.mark.parametrize(
    "notes",
    [
        {"for_cautions": 3},
        {"for_cautions": {"rank": "9", "rounding": "\nConfirmed"}},
        {"for_cautions": {"rank": 10**400}},
        {"class_sizes": [0, -1]},
        {"class_sizes": "ab"},
    ],
)
def test_damaged_notes_give_no_caution(notes):
    certsep.certify(noise(20, 50), HALVES).save("cert.json")
    document = json.loads(Path("cert.json").read_text())
    Path("cert.json").write_text(json.dumps(document | {"notes": document["notes"] | notes}))
    assert certsep.Certificate.load("cert.json").cautions == {}
