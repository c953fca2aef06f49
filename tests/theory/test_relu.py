"""The separating layer: its promises, its repairs, its files and its refusals."""

import dataclasses
import pickle
from fractions import Fraction

import numpy as np
import pytest
from helpers import ROOT, as_document, cell_kinds, dot, failed_condition, features, rings
from hypothesis import given
from hypothesis import strategies as st

import certsep
from certsep import InputError, testing, theory
from certsep.search.engines import highs_maximin
from certsep.theory.relu import caps, construction, neurons, readout
from certsep.theory.relu.construction import METHODS

each_method = pytest.mark.parametrize("method", METHODS)
datasets = st.one_of(
    st.integers(2, 4).flatmap(lambda k: testing.delta_separated_datasets(n_classes=k, radius=k)),
    cell_kinds.flatmap(lambda cells: testing.inseparable_datasets(elements=cells, distinct=True)),
)


def assert_separates(built, X, y):
    """Hold every public field to its definition."""
    is_many = len(built.classes) > 2
    rows = [features(built.network, x) for x in X]
    assert all(dot(w, w) <= 1 for w in built.network.layers[0].weight)
    assert max(map(max, rows)) <= 2 * built.radius
    for label in built.classes[not is_many :]:
        weights = built.readout[label] if is_many else built.readout
        least = min(
            dot(weights, row) * (1 if own == label else -1)
            for row, own in zip(rows, y, strict=True)
        )
        squared = built.margin_squared[label] if is_many else built.margin_squared
        assert least >= 1
        assert squared == least**2 / dot(weights, weights) >= built.bound_squared
        assert len(weights) == built.width


@given(datasets, st.sampled_from(METHODS), st.sampled_from(["paper", "sharp"]))
def test_every_method_keeps_its_promises(data, method, gamma):
    built = theory.relu_separator(*data, method, gamma)
    assert_separates(built, *data)
    assert built.width == len(data.y) or (method == "compact" and built.width < len(data.y))


@each_method
def test_the_network_saves_loads_and_is_certified_by_both_verifiers(method, tmp_path):
    data = certsep.load_data(ROOT / "data/rings.csv")
    X, y = data.X[::4], data.y[::4]
    built = pickle.loads(pickle.dumps(theory.relu_separator(X, y, method)))
    for network in (built.classifier, built.network):
        network.save(tmp_path / "net.npz")
        loaded = certsep.Network.load(tmp_path / "net.npz")
        assert loaded == network
    cert = testing.assert_margin(X, y, at_least=built.margin, network=loaded)
    assert failed_condition(as_document(cert), X, y, loaded) is None
    assert testing.assert_separable(X, y, network=built.classifier).separable


@each_method
@pytest.mark.parametrize("scale", [5e-324, 1.0, 2.0**1000])
def test_floats_of_any_size(method, scale):
    X, y = np.array([[0, 1], [2, 3], [4, 5], [1, 7], [3, 0]]) * scale, [0, 1, 0, 1, 2]
    with np.errstate(all="raise"):
        assert_separates(theory.relu_separator(X, y, method), X.tolist(), y)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u8", "i8"])
def test_integers_at_the_ends_of_their_type(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    X, y = [[low, high], [high, low], [high, high], [low, low], [1, 1]], [0, 0, 1, 1, 0]
    for method in METHODS:
        assert_separates(theory.relu_separator(np.array(X, dtype), y, method), X, y)


@pytest.mark.parametrize("answer", [None, -1.0, 0.0, 0.3])
@pytest.mark.parametrize("gamma", ["paper", "sharp"])
def test_an_lp_answer_that_misses_is_repaired(monkeypatch, answer, gamma):
    wrong = None if answer is None else np.array([answer, -answer])
    monkeypatch.setattr(highs_maximin, "over_box", lambda *_: wrong)
    X, y = (part[::10] for part in rings(0))
    built = theory.relu_separator(X, y, gamma=gamma)
    assert built.n_repaired
    assert_separates(built, X.tolist(), y)


def test_the_lp_is_what_chooses_the_neurons():
    X, y = (part[::10] for part in rings(0))
    built = theory.relu_separator(X, y)
    assert built.n_repaired == 0
    formula = theory.relu_separator(X, y, "closed-form").network.layers[0].weight
    assert built.network.layers[0].weight[:10] != formula[:10]


@pytest.mark.parametrize("seed", range(5))
def test_compact_needs_few_neurons_on_the_rings(seed):
    X, y = rings(seed)
    built = theory.relu_separator(X, y, "compact")
    assert built.width <= 15
    assert max(max(abs(a.numerator), a.denominator).bit_length() for a in built.readout) <= 96
    assert_separates(built, X.tolist(), y)


def test_better_directions_shrink_the_layer_and_useless_ones_do_no_harm(monkeypatch):
    X, y = rings(0, d=100)
    searched = theory.relu_separator(X, y, "compact").width
    monkeypatch.setattr(caps.CapSearch, "propose", lambda *_: np.zeros(100))
    assert 4 * searched < theory.relu_separator(X, y, "compact").width


def test_many_classes_share_one_layer():
    iris = certsep.load_data(ROOT / "data/iris.csv")
    built = theory.relu_separator(iris.X, iris.y, "compact")
    assert list(built.readout) == list(built.margin) == ["setosa", "versicolor", "virginica"]
    assert_separates(built, iris.X, iris.y)
    winners = [built.classes[np.argmax(features(built.classifier, x))] for x in iris.X]
    assert winners == list(iris.y)


def test_a_larger_radius_is_used_as_given():
    built = theory.relu_separator([[1, 1], [0, 0]], [0, 1], radius=10)
    assert (built.radius, built.gamma) == (10, Fraction(1, 80))
    assert theory.relu_separator([[1, 1], [0, 0]], [0, 1]).radius == Fraction("1.41422")


@pytest.mark.parametrize("fault", ["readout", "norm", "gap"])
def test_a_faulty_construction_is_never_returned(monkeypatch, fault):
    honest_readouts, honest_neurons = readout.papers_readouts, neurons.closed_form

    def halved(*arguments):
        return [
            readout.Readout(r.numerators, 2 * r.denominator) for r in honest_readouts(*arguments)
        ]

    def changed(sample, scales):
        first, *rest = honest_neurons(sample, scales)
        change = {"scale": first.scale * 2} if fault == "norm" else {"bias": first.bias + 1}
        return [dataclasses.replace(first, **change), *rest]

    if fault == "readout":
        monkeypatch.setattr(readout, "papers_readouts", halved)
    else:
        monkeypatch.setattr(neurons, "closed_form", changed)
    with pytest.raises(RuntimeError, match="certsep built a network that fails"):
        theory.relu_separator([[1, 0], [-1, 0]], [1, 0], "closed-form", "sharp")


@given(datasets, st.sampled_from(METHODS[:2]), st.sampled_from(["paper", "sharp"]))
def test_the_size_rule_bounds_the_real_size(data, method, gamma):
    sample = theory.sample.Sample.of(certsep.problem.Problem.of(*data))
    scales = theory.sample.Scales.of(sample.geometry, gamma)
    allowed = len(sample) * construction.bits_a_point(sample, scales, method, None)
    for each in construction.build(sample, scales, method).readouts:
        assert (
            max(abs(n // scales.gamma.denominator).bit_length() for n in each.numerators) <= allowed
        )


@pytest.mark.parametrize("n", [5000, 30_000])
def test_too_many_points_are_refused_before_any_neuron_is_made(monkeypatch, n):
    monkeypatch.delattr(neurons, "by_programme")
    X = np.random.default_rng(0).normal(size=(n, 2))
    with pytest.raises(InputError, match=r"could take .* bits.*'compact'"):
        theory.relu_separator(X, X[:, 0] > 0)
    assert theory.relu_separator(X, X[:, 0] > 0, "compact").width < 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": [[0], [1], [0]]}, "the same point has the labels 'a' and 'b' in rows 0 and 2"),
        ({"y": ["a"] * 3}, "only one class"),
        ({"method": "fast"}, "one of lp, closed-form, compact, max-margin"),
        ({"gamma": 0}, r"\(0, 0.125\], up to δ²/4R, not 0"),
        ({"gamma": -1}, "not -1"),
        ({"gamma": Fraction(1, 8) + Fraction(1, 10**30)}, r"\(0, 0.125\].*not 0.125001"),
        ({"gamma": float("nan")}, "NaN"),
        ({"gamma": "big"}, "paper or sharp"),
        ({"gamma": True}, "must be a number"),
        ({"gamma": "1/0"}, "divides by zero"),
        ({"radius": 1.99}, "at least the greatest norm, 2,"),
        ({"radius": -3}, "at least the greatest norm"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        theory.relu_separator(**{"X": [[0], [1], [2]], "y": ["a", "a", "b"], **options})
