"""The constructions stay exact and valid when their searches in floats lie, give NaN or crash."""

from unittest import mock

import highspy
import numpy as np
import pytest
from helpers import dot, features, rings

import certsep
from certsep import theory
from certsep.runtime.deadline import OutOfTimeError
from certsep.search import hinge
from certsep.search.engines import highs_maximin
from certsep.theory.relu import caps
from certsep.theory.sigmoid import components, directions, grid


def crashes(length):
    raise ZeroDivisionError


FAULTS = {
    "crashes": crashes,
    "nothing": lambda length: None,
    "nan": lambda length: np.full(length, np.nan),
    "infinite": lambda length: np.full(length, np.inf),
    "zeros": np.zeros,
    "longer than 1": np.ones,
    "vast": lambda length: np.full(length, -1e300),
    "wrong shape": lambda length: np.ones(length + 3),
    "random": lambda length: np.random.default_rng(0).normal(size=length),
}
each_fault = pytest.mark.parametrize("fault", FAULTS)


def lying(owner, name, fault):
    """Replace a search by a fault. Every search here works in the plane, but for `fit_plane`."""

    def answer(*arguments):
        return FAULTS[fault](len(arguments[1]) if name == "fit_plane" else 2)

    return mock.patch.object(owner, name, side_effect=answer)


def assert_separates(built, X, y):
    assert all(dot(w, w) <= 1 for w in built.network.layers[0].weight)
    for x, label in zip(X.tolist(), y, strict=True):
        score = dot(built.readout, features(built.network, x))
        assert score >= 1 if label == built.classes[1] else score <= -1
    assert built.margin >= built.bound


def assert_classifies(built, X, y):
    assert certsep.check(built.certificate, X, y, network=built.network).is_decisive
    assert built.predict(X).tolist() == y.tolist()


def few_rings():
    return (part[::10] for part in rings(0))


def chequered():
    board = theory.Structure(np.eye(2), [[0, 1, 2], [0, 1, 2]], 0.1, [[0, 1], [1, 0]])
    return theory.sample_structure(board, 120)


@each_fault
@pytest.mark.parametrize(
    ("method", "owner", "name"),
    [
        ("lp", highs_maximin, "over_box"),
        ("compact", caps.CapSearch, "propose"),
        ("compact", hinge, "fit_plane"),
    ],
)
def test_a_relu_layer_survives_a_faulty_search(method, owner, name, fault):
    X, y = few_rings()
    with lying(owner, name, fault) as liar:
        assert_separates(theory.relu_separator(X, y, method), X, y)
    assert liar.called


def test_a_relu_layer_survives_highs_itself(monkeypatch):
    monkeypatch.setattr(highspy.Highs, "run", lambda highs: highspy.HighsStatus.kOk)
    X, y = few_rings()
    assert_separates(theory.relu_separator(X, y), X, y)


def test_a_good_direction_that_is_too_long_is_not_used():
    X, y = np.array([[3, 1], [1, 3], [2, 2], [0, 0]]), [1, 1, 1, 0]
    with lying(caps.CapSearch, "propose", "longer than 1"):
        assert_separates(theory.relu_separator(X, y, "compact"), X, y)


@each_fault
@pytest.mark.parametrize(
    ("owner", "name"), [(directions.DirectionSearch, "run"), (hinge, "fit_plane")]
)
def test_one_projection_survives_a_faulty_search(owner, name, fault):
    X, y = theory.sample_structure(theory.random_structure(4), 60)
    X = np.c_[X, X[:, 0]]  # in the plane itself, every direction is tried exactly
    with lying(owner, name, fault) as liar:
        built = theory.sigmoid_classifier(X, y, max_projections=1)
    assert liar.called
    assert_classifies(built, X, y)
    assert built.n_intervals <= 4 or not built.is_least


@each_fault
@pytest.mark.parametrize(
    ("owner", "name"), [(directions.DirectionSearch, "promising"), (hinge, "fit_plane")]
)
def test_several_projections_survive_a_faulty_search(owner, name, fault):
    X, y = chequered()
    with lying(owner, name, fault) as liar:
        built = theory.sigmoid_classifier(X, y, max_intervals=1)
    assert liar.called
    assert_classifies(built, X, y)


@each_fault
def test_several_projections_survive_a_faulty_search_for_gaps(fault):
    X, y = chequered()
    with lying(components, "gapped_directions", fault) as liar:
        built = theory.sigmoid_classifier(X, y, max_intervals=1)
    assert liar.called
    assert_classifies(built, X, y)


FALSE_GRIDS = {
    "crashes": crashes,
    "nothing": lambda found: None,
    "nan": lambda found: [(way * np.nan, places) for way, places in found],
    "reversed": lambda found: [(-way, places) for way, places in found],
    "one interval": lambda found: [(way, 0 * places) for way, places in found],
    "empty intervals": lambda found: [(way, 3 * places - 1) for way, places in found],
    "a row short": lambda found: [(way, places[1:]) for way, places in found],
    "shuffled": lambda found: [(way, places[::-1]) for way, places in found],
    "mixed cells": lambda found: [found[0], found[0]],
}


@pytest.mark.parametrize("fault", FALSE_GRIDS)
def test_a_false_grid_is_not_believed(fault, monkeypatch):
    (X, y), honest = chequered(), grid.find_grid
    assert len(theory.sigmoid_classifier(X, y, max_intervals=1).structure.shape) == 2
    monkeypatch.setattr(grid, "find_grid", lambda *given: FALSE_GRIDS[fault](honest(*given)))
    assert_classifies(theory.sigmoid_classifier(X, y, max_intervals=1), X, y)


@pytest.mark.parametrize("error", [OutOfTimeError, MemoryError, ImportError])
def test_a_limit_or_a_missing_library_is_not_taken_for_a_failed_search(error):
    with mock.patch.object(highs_maximin, "over_box", side_effect=error), pytest.raises(error):
        theory.relu_separator(*few_rings())
