"""The layers that are searched for, their certificates, and the ceiling that none of them beats."""

import itertools
import json
import pickle
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from helpers import (
    ROOT,
    as_document,
    cell_kinds,
    dot,
    failed_condition,
    features,
    gaussian,
    rings,
    run,
    run_copied_checker,
)
from hypothesis import example, given, settings
from hypothesis import strategies as st

import certsep
from certsep import InputError, UndecidedError, testing, theory
from certsep.runtime.deadline import Deadline, OutOfTimeError
from certsep.search.engines import highs_maximin, lbfgs
from certsep.theory.lattice import Lattice
from certsep.theory.relu import ceiling, fitted, separator, training
from certsep.theory.sample import Sample

FITTED = ("max-margin", "narrowest", "projection")
XOR = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]
datasets = st.one_of(
    st.integers(2, 3).flatmap(lambda k: testing.delta_separated_datasets(n_classes=k, radius=k)),
    cell_kinds.flatmap(lambda cells: testing.inseparable_datasets(elements=cells, distinct=True)),
)


@pytest.fixture
def hasty(monkeypatch):
    """Train briefly, where only what is proved matters."""
    monkeypatch.setattr(training, "STEPS", 5)


def iris_pair():
    iris = certsep.load_data(ROOT / "data/iris.csv")
    return iris.X[50:], iris.y[50:]


def alternating(first, last):
    x = np.arange(first, last + 1)
    return x[:, None], x % 2


def by_class(built, value):
    return value if len(built.classes) > 2 else {built.classes[1]: value}


def assert_holds(built, X, y):
    """Hold the readouts to their definitions, and the certificates to both verifiers."""
    rows = [features(built.network, x) for x in X]
    outputs = [features(built.classifier, x) for x in X]
    assert all(dot(w, w) <= 1 for w in built.network.layers[0].weight)
    for at, (label, weights) in enumerate(by_class(built, built.readout).items()):
        scores = [dot(weights, row) + by_class(built, built.intercept)[label] for row in rows]
        least = min(s if own == label else -s for s, own in zip(scores, y, strict=True))
        squared = by_class(built, built.margin_squared)[label]
        assert scores == [each[at] for each in outputs]
        assert least >= 1
        assert squared == least**2 / dot(weights, weights)
        assert len(weights) == built.width
        proof = by_class(built, built.certificate)[label]
        assert proof.classes[1] == label
        assert proof.margin.upper_squared >= squared
        assert failed_condition(as_document(proof), X, y, built.network) is None


def least_margin(built):
    return min(each.margin.lower_squared for each in by_class(built, built.certificate).values())


@settings(max_examples=20)
@given(datasets, st.sampled_from(separator.METHODS))
def test_every_layer_is_certified_and_below_the_ceiling(data, method):
    with mock.patch.object(training, "STEPS", 5):
        built = theory.relu_separator(*data, method)
    assert_holds(built, *data)
    assert least_margin(built) <= theory.margin_ceiling(*data, width=built.width).squared
    if method in FITTED:
        assert (built.gamma, built.bound, built.bound_squared, built.rows) == (None,) * 4
    else:
        assert not any(by_class(built, built.intercept).values())


@pytest.mark.usefixtures("hasty")
@pytest.mark.parametrize("method", FITTED)
@pytest.mark.parametrize("scale", [5e-324, 2.0**1000, Fraction(1, 3)])
def test_numbers_of_any_size(method, scale):
    X, y = np.array([[0, 1], [2, 3], [4, 5], [1, 7], [3, 0]]) * scale, [0, 1, 0, 1, 2]
    with np.errstate(all="raise"):
        built = theory.relu_separator(X, y, method)
        highest = theory.margin_ceiling(X, y, width=built.width)
    assert_holds(built, X.tolist(), y)
    assert least_margin(built) <= highest.squared


@pytest.mark.usefixtures("hasty")
@pytest.mark.parametrize("method", FITTED)
@pytest.mark.parametrize("d", [1, 3])
def test_gaps_that_floats_cannot_see(method, d):
    X, y = [[x] * d for x in (0, 1, 1 + Fraction(1, 10**400), 2)], [0, 1, 0, 1]
    built = theory.relu_separator(X, y, method)
    assert_holds(built, X, y)
    assert least_margin(built) <= theory.margin_ceiling(X, y, width=built.width).squared


@pytest.mark.parametrize(
    "data",
    [
        alternating(1, 20),
        alternating(0, 39),
        alternating(-9, 9),
        iris_pair(),
        pytest.param(rings(0), marks=pytest.mark.slow),
    ],
)
def test_the_lp_leaves_a_good_margin(data):
    built, formula = (theory.relu_separator(*data, method) for method in ("lp", "closed-form"))
    assert least_margin(built) >= max(least_margin(formula) / 4, Fraction(1, 30**2))
    assert (built.n_repaired, formula.n_repaired) == (0, None)


@pytest.mark.slow
def test_on_the_rings_the_best_layer_nearly_meets_the_ceiling():
    data = certsep.load_data(ROOT / "data/three_rings.csv")
    built = theory.relu_separator(data.X, data.y, "max-margin", width=300)
    highest = theory.margin_ceiling(data.X, data.y, width=300).squared
    assert built.width == 300
    assert Fraction(97, 100) ** 2 * highest <= built.margin_squared <= highest


def test_the_ceiling_of_three_points_on_a_line():
    # |x - 1| - 1/2 scores 1/2 with ‖a‖₁ = 2, and the weights (1, -2, 1)/4 allow no more.
    assert 1 <= theory.margin_ceiling([[0], [1], [2]], [0, 1, 0], width=16) < 1.003
    assert theory.margin_ceiling([[0, 0, 0], [2, 3, 6]], [0, 1], width=4) == 7
    assert theory.margin_ceiling([[1], [1], [2]], [0, 1, 0], width=4) == 0


def test_beyond_the_plane_the_ceiling_is_between_a_layer_and_the_closest_pair():
    X, y = iris_pair()
    built, highest = (
        theory.relu_separator(X, y, "max-margin", width=64),
        theory.margin_ceiling(X, y, width=64),
    )
    assert 0.22 < built.margin <= highest < 0.7 * 4 * theory.geometry(X, y).delta


@given(st.lists(st.tuples(*[st.integers(-3, 3)] * 3), min_size=2, max_size=7))
def test_the_greatest_gain_in_the_plane_against_brute_force(rows):
    points, weights = np.array(rows)[:, :2], np.array(rows, dtype=object)[:, 2]
    weights[0] -= weights.sum()
    found = ceiling.greatest_gain_squared(Lattice(points, Fraction(1)), weights, Deadline())
    # Every peak is across a difference of two points, or along a sum over some active points.
    greatest = Fraction(0)
    for gaps in (points - pivot for pivot in points):
        subsets = np.array(list(itertools.product([0, 1], repeat=len(points))))
        ways = np.vstack([gaps[:, ::-1] * [1, -1], subsets * weights.astype(int) @ gaps])
        for way in np.unique(np.vstack([ways, -ways]), axis=0):
            gain = weights @ np.maximum(gaps @ way, 0)
            greatest = max(greatest, Fraction(int(gain) ** 2, int(way @ way) or 1))
    assert found == greatest
    for factor, kind in ((2**58, np.int64), (10**40, object)):
        large = Lattice(points.astype(kind) * factor, Fraction(1))
        assert ceiling.greatest_gain_squared(large, weights, Deadline()) == greatest * factor**2


@pytest.mark.parametrize("d", [1, 2, 3, 6])
@pytest.mark.parametrize("seed", range(3))
def test_no_mixture_of_many_random_neurons_beats_the_ceiling(d, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(8, d)), np.arange(8) % 2
    ways = rng.normal(size=(150, d))
    heights = X @ (ways / np.linalg.norm(ways, axis=1)[:, None]).T
    table = np.maximum(heights[:, None] - heights, 0).reshape(8, -1)
    mixed = float(certsep.certify(table, y, norm="inf", margin="bounds").margin)
    highest = float(theory.margin_ceiling(X, y, width=1))
    assert mixed <= highest * (1 + 1e-12)  # the table is rounded
    assert highest < mixed * (1.05 if d <= 2 else 3)


@given(st.lists(st.integers(-(10**30), 10**30), min_size=3, max_size=3))
@example([1, 10, 4])
def test_the_bound_on_an_eigenvalue_is_above_it_and_tight(entries):
    a, b, c = entries
    top, off, bottom = a * a, a * b, b * b + c * c
    found = ceiling.greatest_eigenvalue(np.array([[top, off], [off, bottom]], dtype=object))
    assert found >= max(top, bottom)
    assert (found - top) * (found - bottom) >= off**2
    assert found <= 1.001 * np.linalg.eigvalsh(np.array([[top, off], [off, bottom]], float))[1] + 1


def test_the_narrowest_layer_says_when_it_is_least():
    X, y = gaussian(40, 5)
    one = theory.relu_separator(X, y, "narrowest")
    assert (one.width, one.is_least) == (1, True)
    assert float(one.margin) == pytest.approx(float(certsep.certify(X, y).margin))
    two = theory.relu_separator(*iris_pair(), "narrowest")
    assert "width 2 (proved least)" in repr(two)
    assert_holds(two, *iris_pair())
    assert "(best found)" in repr(theory.relu_separator(*alternating(1, 5), "narrowest"))


@pytest.mark.slow
def test_the_narrowest_layer_on_the_rings():
    data = certsep.load_data(ROOT / "data/three_rings.csv")
    built = theory.relu_separator(data.X, data.y, "narrowest")
    assert built.width <= 7
    assert built.is_least is False


@given(datasets)
def test_the_projection_keeps_its_polynomial_margin(data):
    built, n = theory.relu_separator(*data, "projection"), len(data.y)
    found = theory.geometry(*data)
    pairs = sum(a != b for a, b in itertools.combinations(data.y, 2))
    promised = found.delta_squared / (32 * pairs**2 * found.dimension * (4 * built.width - 3))
    assert min(by_class(built, built.margin_squared).values()) >= promised
    assert len(built.classes) > 2 or built.width < n


def test_the_projection_on_a_line_is_the_zigzag():
    built = theory.relu_separator(*alternating(0, 39), "projection")
    assert (built.width, built.margin_squared) == (39, Fraction(1, 4 * (4 * 39 - 3)))


def crashes(*_, **__):
    raise ZeroDivisionError


def random_mixture(table, *_, **__):
    rng, (n, k) = np.random.default_rng(0), table.shape
    basis = highs_maximin.Basis(rng.random(n) < 0.5, rng.random(k) < 0.5)
    return highs_maximin.Mixture(rng.random(k), 1.0, rng.normal(size=n), basis, 10**9)


@pytest.mark.usefixtures("hasty")
@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (highs_maximin, "over_mixtures", crashes),
        (highs_maximin, "over_mixtures", random_mixture),
        (lbfgs, "descend", crashes),
        (lbfgs, "descend", lambda _, start, __: start * np.nan),
        (lbfgs, "descend", lambda _, start, __: start * 0),
        (training.Trainer, "least_scores", lambda *_: np.ones(1)),
    ],
)
@pytest.mark.parametrize("d", [2, 3])
def test_a_faulty_search_costs_only_quality(owner, name, fault, d):
    X, y = (part[::30] for part in rings(0, d))
    honest = theory.relu_separator(X, y, "max-margin", width=40)
    with mock.patch.object(owner, name, side_effect=fault) as liar:
        assert_holds(theory.relu_separator(X, y, "narrowest"), X.tolist(), y)
        assert_holds(built := theory.relu_separator(X, y, "max-margin", width=40), X.tolist(), y)
        assert theory.margin_ceiling(X, y, width=40) >= honest.margin
    assert liar.called
    assert built.width == 40


@pytest.mark.parametrize("fault", ["norm", "sign"])
def test_a_faulty_layer_is_never_returned(fault, monkeypatch):
    honest = fitted.unit_scale
    monkeypatch.setattr(fitted, "unit_scale", lambda w: honest(w) * (2 if fault == "norm" else -1))
    with pytest.raises(RuntimeError, match="certsep built a network that fails"):
        theory.relu_separator(*XOR, "projection")


@pytest.mark.parametrize("method", FITTED)
def test_a_time_limit_is_obeyed(method):
    sample = Sample.of(certsep.problem.Problem.of(*XOR), deadline=Deadline(0))
    with pytest.raises((OutOfTimeError, UndecidedError)):
        separator.separate(sample, method)


@pytest.mark.usefixtures("hasty")
@pytest.mark.parametrize("method", separator.METHODS)
def test_a_pickle_keeps_the_certificate_of_the_rows_as_they_were(method):
    X, y = np.array(XOR[0]), np.array(XOR[1])
    built = theory.relu_separator(X, y, method)
    X[:], y[:] = 7, 0
    assert_holds(pickle.loads(pickle.dumps(built)), *XOR)


def test_a_cover_has_a_certificate_of_its_rows():
    X, y = [[1, 0], [0.9375, 0], [-1, 0]], [1, 1, 0]
    given = theory.verify_cover(X, y, [[1, 0], [-1, 0]], [0.0625, 0], [1, 0], gamma=0.125)
    for cover in (given, theory.mutual_cover(X, y)):
        built = theory.cover_separator(cover)
        assert failed_condition(as_document(built.certificate), X, y, built.network) is None


@pytest.mark.parametrize("name", ["lp", "closed_form", "of_a_cover"])
def test_a_released_pickle_has_the_new_attributes(name):
    path = ROOT / f"tests/frozen/1/pickles/relu_separator_{name}.pickle"
    for built in pickle.loads(path.read_bytes()):
        assert (built.intercept, built.certificate, built.is_least) == (0, None, None)
        assert built.n_repaired == (0 if built.method == "lp" else None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 0}, "width must be an integer of at least 1, not 0"),
        ({"width": 2.5}, "width must be an integer"),
        ({"width": 1}, "at least 2, since no one plane"),
        ({"width": 10**9}, "the limit is 10,000"),
        ({"gamma": "sharp"}, "gamma does not go with the method 'max-margin'"),
        ({"method": "projection", "radius": 9}, "radius does not go with"),
        ({"method": "lp", "width": 3}, "width goes only with the method 'max-margin'"),
        ({"X": [[0], [1], [0], [2]]}, "the same point has the labels 0 and 1 in rows 0 and 2"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        theory.relu_separator(**{"X": XOR[0], "y": XOR[1], "method": "max-margin", **options})


@pytest.mark.usefixtures("hasty")
def test_a_width_that_is_not_reached_is_undecided():
    with pytest.raises(UndecidedError, match=r"width 2 was found; the narrowest found has \d"):
        theory.relu_separator(*alternating(1, 8), "max-margin", width=2)
    with pytest.raises(InputError, match="width must be an integer of at least 1"):
        theory.margin_ceiling(*XOR, width=0)


@pytest.mark.usefixtures("workspace", "hasty")
@pytest.mark.parametrize(
    ("reading", "options"),
    [
        ("data/cross.csv", "--method max-margin --width 9 --ceiling"),
        ("data/cross.csv", "--method narrowest --with-readout --format-version 2"),
        ("data/cross.csv", "--cover"),
        ("data/iris.csv", "--method compact"),
        ("data/iris.csv", "--method projection --classes virginica versicolor"),
        ("data/rings.csv", "--method narrowest --network data/rings_network.npz"),
    ],
)
def test_the_command_saves_what_both_verifiers_take(reading, options):
    saving = "-o net.npz --certificate cert.json --json"
    made = run("construct", "relu", *f"{reading} {options} {saving}".split())
    assert made.code == 0, made.err
    record = json.loads(made.out)
    checked = run("check", "cert.json", reading, "--network", "net.npz", "--json")
    margins = [each["margin"] for each in json.loads(checked.out)["results"]]
    assert margins == [each["maximum_margin"] for each in record["readouts"]]
    assert run("export", reading, "--network", "net.npz", "-o", "problem.json").code == 0
    assert run_copied_checker("cert.json", "problem.json").code == 0
    assert (record["ceiling"] is not None) == ("--ceiling" in options)
    assert (record["is_least"] is not None) == ("narrowest" in options)


@pytest.mark.usefixtures("workspace", "hasty")
@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("", 0, "LP answers that needed repair: 0"),
        ("--width 4", 2, "width goes only with"),
        ("--method narrowest --cover", 2, "--cover needs"),
        ("--format-version 2", 2, "needs --certificate"),
        ("-o same.npz --certificate same.npz", 2, "same.npz"),
    ],
)
def test_what_the_command_says(options, code, message):
    result = run("construct", "relu", "data/cross.csv", *options.split())
    assert result.code == code
    assert message in result.out + result.err
