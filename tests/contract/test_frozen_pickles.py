"""Pickles of the first release keep loading, and behave as they did.

Commit 6bcd7f8 wrote the files in frozen/1/pickles. Each name there is two files. The pickle holds
the object as it was returned and, where using it fills caches, as it was after `behaviour` had used
it. The JSON is what `behaviour` gave for it at that commit. Neither is ever to be written again.
So that it is small, the sparse dataset was read with the least size for sparse storage lowered.
"""

import json
import pickle
import tempfile
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import certsep
from certsep import audit, experiments, testing, theory

FOLDER = Path(__file__).parents[1] / "frozen/1/pickles"
NAMES = sorted(path.stem for path in FOLDER.glob("*.pickle"))

ATTRIBUTES = {
    certsep.Certificate: "separable classes margin coef intercept rows weights notes",
    certsep.Claim: "classes fit_intercept margin separable",
    certsep.Dataset: "X y feature_names origins label_name rows lines left_out notices warnings",
    certsep.InputError: "args",
    certsep.InvalidCertificateError: "args condition row",
    certsep.Margin: "lower_squared upper_squared norm is_exact log10",
    certsep.Network: "layers",
    certsep.Separation: "kind classes separated_rows separated_index direction intercept columns "
    "coefficients variables levels notes",
    certsep.UndecidedError: "args partial",
    theory.CellCertificate: "claim classes notes",
    theory.CellClaim: "structure targets error classes is_decisive",
    theory.Cover: "centres radii labels delta_squared gamma mu radius",
    theory.Geometry: "delta_squared radius_squared closest_rows n_points dimension delta radius",
    theory.Quantity: "rounding",
    theory.ReluSeparator: "classes bound bound_squared classifier gamma margin margin_squared "
    "method network radius readout rows width",
    theory.SigmoidClassifier: "network certificate classes epsilon is_least memorises n_intervals "
    "n_parameters scales structure",
    theory.Structure: "projections boundaries delta classes dimension labels shape",
    audit.Audit: "geometry gamma radius findings methods layer widths violations",
    audit.Finding: "statement about hypotheses_met hypotheses bound achieved status gap",
    audit.Hunt: "statement examples counterexample reproduction",
    audit.LayerAudit: "width neurons greatest_feature best_gamma best_margin",
    audit.MethodAudit: "method width bound readout_margin best_margin",
    experiments.Margins: "least mean_log10 bound below_bound",
    experiments.Rate: "separable inseparable undecided confidence margins depth interval max_bias "
    "rate trials width",
    experiments.Width: "source weights max_bias width is_statistical remark",
    testing.Example: "X y separable margin_squared delta_squared radius shape structure",
}
# Results whose types have no public name are known by their attributes.
UNNAMED = [
    "kind activation weight bias n_inputs n_outputs",  # a layer
    "kind classes fit_intercept separated_rows",  # what `check` returns for a regression
    "margin certificate",  # UndecidedError.partial
]

CORNER = [[1, 1], [1, 1.5], [1.5, 1], [2, 2]], ["yes", "no", "no", "no"]
LINE = [[1], [2], [3]], ["ends", "middle", "ends"]
DOSES = [[0], [0], [0], [1]], [0, 1, 1, 1]
SIGMOID = certsep.Network.dense([([[1]], [-2])], "sigmoid")
PROOFS = {
    "certificate_separable": (*CORNER, None),
    "certificate_inseparable": (*LINE, None),
    "certificate_enclosure": (LINE[0], [0, 0, 1], SIGMOID),
    "certificate_inverse": (*LINE, SIGMOID),
    "separation": (*DOSES, None),
}

# The one change of wording since the release: an overlap's rows are now listed by weight.
IN_ORDER = "3 points: rows 0, 1, 2"
BY_WEIGHT = {
    "certificate_inseparable": "3 points, heaviest first: rows 1, 0, 2",
    "certificates_of_many_classes": "3 points, heaviest first: rows 0, 1, 2",
}


def load(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def saved(proof):
    with tempfile.TemporaryDirectory() as folder:
        proof.save(path := Path(folder) / "proof.json")
        return json.loads(path.read_text())


def behaviour(value):
    """All that a value shows through public names, as JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return behaviour(value.tolist())
    if isinstance(value, float):
        return f"{value:.9g}"  # the last digits of a logarithm depend on the platform
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, Fraction):
        return value.numerator if value.denominator == 1 else str(value)
    if isinstance(value, Mapping):
        return {str(key): behaviour(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [behaviour(each) for each in value]
    names = ATTRIBUTES.get(type(value))
    shown = {"str": str(value)} if names else {}
    if names is None:
        names = next(each for each in UNNAMED if all(hasattr(value, n) for n in each.split()))
    shown |= {name: behaviour(getattr(value, name)) for name in names.split()}
    if isinstance(value, certsep.Network) and value.layers:
        shown["outputs"] = behaviour(value([range(1, value.layers[0].n_inputs + 1)]))
    elif isinstance(value, certsep.Certificate | certsep.Separation | theory.CellCertificate):
        shown["saved"] = saved(value)
    return shown


@pytest.mark.parametrize("name", NAMES)
def test_it_behaves_as_it_did_and_pickles_again(name):
    text = (FOLDER / f"{name}.json").read_text()
    recorded = json.loads(
        text.replace(f"caused by {IN_ORDER}", f"caused by {BY_WEIGHT.get(name, IN_ORDER)}")
    )
    for value in load(name):
        assert behaviour(value) == recorded
        assert behaviour(pickle.loads(pickle.dumps(value))) == recorded
        assert " object at 0x" not in repr(value)


@pytest.mark.parametrize("name", PROOFS)
def test_a_proof_is_confirmed_about_its_own_data_only(name, tmp_path):
    X, y, network = PROOFS[name]
    for proof in load(name):
        assert certsep.check(proof, X, y, network=network).classes == proof.classes
        proof.save(tmp_path / "proof.json")
        loaded = certsep.Certificate.load(tmp_path / "proof.json")
        assert certsep.check(loaded, X, y, network=network) == certsep.check(
            proof, X, y, network=network
        )
        with pytest.raises(certsep.InvalidCertificateError, match="digest"):
            certsep.check(proof, np.add(X, 1), y, network=network)


def test_claims_equal_those_of_today():
    assert load("claim")[0] == certsep.check(load("certificate_separable")[0], *CORNER)
    assert load("claim_regression")[0] == certsep.check(load("separation")[0], *DOSES)
    built = load("sigmoid_classifier")[0]
    assert load("claim_cells")[0] == certsep.check(built.certificate, *LINE, network=built.network)


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("dataset")])
def test_a_dataset_can_be_certified(name):
    for data in load(name):
        assert certsep.check(certsep.certify(data.X, data.y), data.X, data.y).separable


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("network")])
def test_a_network_saves_and_carries_a_proof(name, tmp_path):
    for network in load(name):
        network.save(tmp_path / "network.npz")
        copy = certsep.Network.load(tmp_path / "network.npz")
        assert copy == network
        assert hash(copy) == hash(network)
        X = np.outer([1, 2], range(1, network.layers[0].n_inputs + 1))
        proof = certsep.certify(X, [0, 1], network=network)
        assert certsep.check(proof, X, [0, 1], network=copy).separable


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("relu_separator")])
def test_a_relu_separator_separates(name):
    for built in load(name):
        best = certsep.certify(*LINE, network=built.network).margin
        assert best.upper_squared >= built.margin_squared
        assert built.margin >= built.bound


def test_a_cover_gives_a_separator():
    for cover in load("cover"):
        assert certsep.certify(*LINE, network=theory.cover_separator(cover).network).separable


def test_a_sigmoid_classifier_predicts():
    for built in load("sigmoid_classifier"):
        assert built.predict(LINE[0]).tolist() == LINE[1]


def test_a_structure_gives_samples_and_a_network():
    for structure in load("structure"):
        X, y = theory.sample_structure(structure, 8)
        assert len(structure.verify(X, y)) == 8
        assert theory.sigmoid_network(structure).predict(X).tolist() == y.tolist()


def test_quantities_compare_and_round():
    for quantities in load("quantities"):
        probability = theory.neuron_probability(delta_squared=4, radius=1, dimension=2)
        assert quantities["neuron_probability"].digits(30) == probability.digits(30)
        assert quantities["deterministic_margin_bound"] < quantities["random_margin_bound"]
        assert quantities["random_margin_bound"] == Fraction(1, 4)


@pytest.mark.parametrize("name", ["rate", "rate_two_layers"])
def test_a_rate_replays_its_trials(name):
    for rate in load(name):
        trials = [rate.replay(trial) for trial in range(rate.trials)]
        verdicts = [
            certsep.check(proof, *LINE, network=network).separable for network, proof in trials
        ]
        assert 0 < sum(verdicts) == rate.separable < rate.trials
