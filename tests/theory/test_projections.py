"""Finding a structure for given points."""

import itertools
import json
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, dot, run, run_copied_checker, squared_margin
from hypothesis import given, settings
from hypothesis import strategies as st

import certsep
from certsep import InputError, audit, testing, theory
from certsep.exact.real import log10
from certsep.runtime.deadline import Deadline
from certsep.theory.sigmoid import plane_sweep, stages

fewer = settings(max_examples=settings.default.max_examples // 2)


def runs_along(direction, X, y):
    """The number of runs, or None if two classes tie."""
    rows = sorted({(dot(direction, x), label) for x, label in zip(X, y, strict=True)})
    if len(dict(rows)) < len(rows):
        return None
    return len(list(itertools.groupby(label for _, label in rows)))


@given(
    st.dictionaries(st.tuples(*[st.integers(-3, 3)] * 2), st.integers(0, 2), min_size=1, max_size=9)
)
def test_the_sweep_finds_what_trying_every_direction_finds(labelled):
    X, y = list(labelled), list(labelled.values())
    # Differences have entries up to 6, so the sums of two of their normals have entries up to 12.
    counts = (
        runs_along((a, b), X, y) for a in range(13) for b in range(-12, 13) if np.gcd(a, b) == 1
    )
    least, direction = plane_sweep.fewest_runs(X, y, Deadline())
    assert least == runs_along(direction, X, y) == min(filter(None, counts))


@fewer
@given(
    st.integers(2, 3).flatmap(lambda k: testing.delta_separated_datasets(n_classes=k))
    | testing.structured_datasets()
)
def test_any_points_get_a_proved_classifier(data):
    built = theory.sigmoid_classifier(*data)
    built.structure.verify(*data)
    assert built.predict(data.X).tolist() == data.y
    assert built.certificate.claim.error < F(1, 2) or len(built.classes) == 1
    assert built.n_intervals == runs_along(built.structure.projections[0], *data)
    assert dot(*built.structure.projections * 2) <= 1
    assert built.is_least or len(data.X[0]) > 2


@fewer
@given(testing.separable_datasets())
def test_with_two_intervals_delta_is_the_maximum_margin(data):
    built = theory.sigmoid_classifier(*data)
    assert (built.n_intervals, built.is_least) == (2, True)
    assert 1 - F(1, 10**4) < built.structure.delta**2 / data.margin_squared < 1


@pytest.mark.parametrize("seed", range(3))
def test_delta_is_the_greatest_for_the_intervals_found(seed):
    X, y = theory.sample_structure(
        theory.random_structure(5, dimension=3, seed=seed), 60, seed=seed
    )
    structure = theory.sigmoid_classifier(X, y).structure
    at = np.ravel(structure.verify(X, y))
    gaps = [X[i] - X[j] for i, j in itertools.permutations(range(60), 2) if at[i] == at[j] + 1]
    best = squared_margin([-gaps[0], *gaps], [0] + [1] * len(gaps), fit_intercept=False) / 4
    assert float(structure.delta**2 / best) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("k", "d", "n_classes"), [(20, 2, 10), (8, 5, 2), (6, 10, 2), (7, 10, 3)])
def test_planted_structures_are_recovered(k, d, n_classes):
    planted = theory.random_structure(k, dimension=d, n_classes=n_classes, seed=k)
    X, y = theory.sample_structure(planted, 2000)
    built = theory.sigmoid_classifier(X * 10.0 ** np.arange(d) + 1e3, y)
    assert (built.structure.shape, built.is_least, built.memorises) == ((k,), False, False)


def test_a_chequerboard_takes_two_projections():
    planted = theory.random_structure((3, 4))
    board = theory.Structure(
        planted.projections,
        planted.boundaries,
        planted.delta,
        {c: sum(c) % 2 for c in planted.labels},
    )
    X, y = theory.sample_structure(board, 1200)
    built = theory.sigmoid_classifier(X, y)
    assert (sorted(built.structure.shape), len(built.network)) == ([3, 4], 4)
    fresh = theory.sample_structure(board, 200, seed=1)
    assert (built.predict(fresh[0]) == fresh[1]).mean() > 0.97
    assert len(theory.sigmoid_classifier(X[:200], y[:200], max_projections=1).network) == 2


def test_a_given_direction_is_kept_and_its_boundaries_are_midway():
    built = theory.sigmoid_classifier(
        [[0, 5], [1, 0], [4, 1], [6, 1]], list("aaba"), direction=[2, 0]
    )
    assert (built.structure.projections, built.structure.boundaries[0][1:3]) == (((2, 0),), (5, 10))
    assert (1.9999 < built.structure.delta < 2, built.is_least) == (True, None)


def test_one_interval_a_class_is_found_or_proved_impossible():
    X = np.vstack([np.eye(3), -np.eye(3), np.zeros((1, 3))])
    assert theory.sigmoid_classifier(X[:4], list("abca")).n_intervals == 3
    built = theory.sigmoid_classifier(X, [0] * 6 + [1])
    assert (built.n_intervals, built.is_least) == (3, True)


@pytest.mark.parametrize("scale", [F(1, 10**400), 10**400])
def test_numbers_outside_float64(scale):
    X = [[scale * a, b, scale * c] for a, b, c in itertools.product([0, 1], repeat=3)]
    y = [0, 1, 1, 0, 1, 0, 0, 1]
    assert theory.sigmoid_classifier(X, y).predict(X).tolist() == y


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": [[0, 0], [1, 0], [0, 0]]}, "labels 0 and 1 in rows 0 and 2"),
        ({"direction": [0, 1]}, "rows 1 and 2 have different labels but the same height"),
        ({"direction": [1]}, "must have 2 entries"),
        ({"direction": [0, 0]}, "not all zero"),
        ({"epsilon": -1}, "epsilon must be positive"),
        ({"max_projections": 0}, "at least 1"),
        ({"rule": "best"}, "one of paper"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        theory.sigmoid_classifier(**{"X": [[0, 0], [1, 0], [2, 0]], "y": [0, 0, 1], **options})


@pytest.mark.usefixtures("workspace")
def test_iris_from_the_command_line_to_the_standalone_checker():
    result = run(
        "construct",
        "sigmoid",
        "data/iris.csv",
        "--drop",
        1,
        "-o",
        "n.npz",
        "--certificate",
        "c",
        "--json",
    )
    record = json.loads(result.out)
    assert (result.code, record["is_least"], record["memorises"]) == (0, False, False)
    assert record["shape"][0] <= 7
    assert "Each of the 150 rows" in run("check", "c", "data/iris.csv", "--network", "n.npz").out
    assert "give --network" in run("check", "c", "data/iris.csv").err
    run("export", "data/iris.csv", "--drop", 1, "--network", "n.npz", "-o", "p")
    assert run_copied_checker("c", "p").code == 0
    assert (
        "different files"
        in run("construct", "sigmoid", "data/iris.csv", "-o", "x", "--certificate", "./x").err
    )


@pytest.mark.usefixtures("workspace")
def test_memorising_draws_a_warning():
    rng = np.random.default_rng(0)
    np.save("noise.npy", np.c_[rng.normal(size=(60, 2)), rng.integers(0, 2, 60)])
    result = run("construct", "sigmoid", "noise.npy")
    assert "merely memorise" in result.err
    assert "no single projection has fewer (proved)" in result.out
    assert not list(Path().glob("*.npz"))


def test_the_audit_orders_the_scales():
    data = certsep.load_data(ROOT / "data/rings.csv")
    rows = audit.audit_data(data.X, data.y, only=["Min-Chung 2.1", "Min-Chung 3.2"]).findings
    assert [each.status for each in rows] == ["proved here"] * 8
    for paper, by_range, one_hot, by_widths in (rows[:4], rows[4:]):
        scales = [float(each.bound) for each in (by_widths, by_range, one_hot, paper)]
        assert scales == sorted(scales)
        assert 0.5 * scales[0] < paper.achieved < 1.001 * scales[0]


def test_the_audit_sees_a_base_ten_scale_fail(monkeypatch):
    def in_base_ten(targets, delta, epsilon, rule, width):
        return theory.Quantity(log10(6) / delta, "up")

    monkeypatch.setattr(stages, "sigmoid_scale", in_base_ten)
    found = audit.audit_data([[-1], [0], [1]], ["A", "B", "A"], only="Min-Chung")
    assert "Min-Chung 2.1" in [each.statement for each in found.violations]


@pytest.mark.parametrize(
    ("shape", "seed"),
    [((4, 3), 1), pytest.param((3, 3, 2), 2, marks=pytest.mark.slow)],
)
def test_a_grid_in_ten_dimensions_is_recovered(shape, seed):
    planted = theory.random_structure(shape, dimension=10, n_classes=10, seed=seed)
    X, y = theory.sample_structure(planted, 900, seed=seed)
    built = theory.sigmoid_classifier(X, y)
    assert sorted(built.structure.shape) == sorted(shape)
    fresh, labels = theory.sample_structure(planted, 200, seed=seed + 1)
    assert built.predict(fresh).tolist() == labels.tolist()
