"""Audits of data and of layers, hunts, and their commands. Each must be able to fail."""

import json
import pickle
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from helpers import dot, features, python, run
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import certsep
from certsep import InputError, audit, testing, theory
from certsep.audit import statements
from certsep.problem import Problem
from certsep.theory.relu import construction, events, readout
from certsep.theory.sample import Sample, Scales

pytestmark = pytest.mark.usefixtures("workspace")
SQUARE = [[1, 0], [-1, 0], [0, 1], [0, -1]], [1, 1, 0, 0]
FACTOR = F(1, 2)


def statuses(found):
    return {each.statement: each.status for each in found.findings}


@pytest.mark.slow
def test_the_three_rings():
    result = run("audit", "data/three_rings.csv", "--trials", 0, "--json")
    record = json.loads(result.out)
    assert result.code == 0
    assert [each["status"] for each in record["findings"]].count("proved here") >= 9
    lp, closed, compact = record["methods"]
    assert lp["width"] == closed["width"] == 300
    assert compact["width"] <= 15
    assert -950 < lp["bound"]["log10"] < -850
    for each in record["methods"]:
        assert (
            each["bound"]["log10"] < each["readout_margin"]["log10"] < each["best_margin"]["log10"]
        )


def test_findings_hold_exact_figures():
    found = pickle.loads(pickle.dumps(audit.audit_data(*SQUARE, trials=0)))
    by_name = {each.statement: each for each in found.findings}
    closed = by_name["Closed form (certsep)"]
    assert (closed.bound.squared, closed.achieved.squared) == (F(1, 1550168320), F(1, 16))
    assert float(closed.gap) == pytest.approx(np.log10(1550168320 / 16) / 2)
    assert (by_name["Theorem 1.3(i)"].bound, by_name["Theorem 1.3(i)"].achieved) == (473, 3)
    assert found.methods[1].best_margin.lower_squared == F(1, 16)


def test_a_line_says_why_the_random_theorems_do_not_apply():
    found = audit.audit_data([[3], [2], [1]], [1, 0, 1], only="Theorem")
    assert statuses(found)["Theorem 2.3"] == statuses(found)["Theorem 2.4"] == "proved here"
    for name in ("Theorem 2.2(i)", "Theorem 1.3(i)", "Theorem 1.3(ii)", "Theorem 1.4"):
        (finding,) = (each for each in found.findings if each.statement == name)
        assert (finding.status, finding.bound) == ("not applicable", None)
        assert "d = 1" in finding.hypotheses


def test_data_too_large_for_the_paper_still_gets_the_compact_layer(monkeypatch):
    monkeypatch.setattr("certsep.theory.relu.construction.MAX_READOUT_BITS", 10)
    found = audit.audit_data(*SQUARE, trials=0)
    assert [each.method for each in found.methods] == ["compact"]
    assert statuses(found)["Theorem 2.3"] == statuses(found)["Theorem 2.4"] == "not applicable"
    assert "would not fit" in str(found)


def test_a_bound_that_is_too_strong_is_reported_violated(monkeypatch):
    monkeypatch.setattr(
        construction, "readout_bound_squared", lambda *_: certsep.exact.real.real(9)
    )
    result = run("audit", "data/cross.csv", "--only", "2.3")
    assert result.code == 1
    assert any(
        line.startswith("Theorem 2.3") and line.endswith("violated")
        for line in result.out.splitlines()
    )


@given(testing.delta_separated_datasets(n_classes=3, max_size=7), st.data())
def test_events_match_their_definition(data, draws):
    sample, d = Sample.of(Problem.of(*data)), len(data.X[0])
    scales, X = Scales.of(sample.geometry), data.X
    row = st.lists(st.fractions(-2, 2, max_denominator=4), min_size=d + 1, max_size=d + 1)
    neurons = draws.draw(st.lists(row, min_size=1, max_size=8))
    network = certsep.Network.dense([([n[1:] for n in neurons], [n[0] for n in neurons])])
    within_ball = draws.draw(st.booleans())
    found = events.events_of(sample, scales, network.layers[0], within_ball=within_ball)
    order = sorted(range(len(X)), key=lambda i: -dot(X[i], X[i]))
    for at, i in enumerate(order):
        later = [X[j] for j in order[at:] if data.y[j] != data.y[i]]
        meeting = [
            k
            for k, (b, *w) in enumerate(neurons)
            if dot(w, X[i]) + b >= scales.gamma
            and all(dot(w, z) + b <= -scales.gamma for z in later)
            and (later or not within_ball or b <= 0 or b * b <= scales.radius**2 * dot(w, w))
        ]
        assert found.neurons[i] in (meeting or [None])
    peaks = [features(network, x)[k] for x in X for k in found.neurons if k is not None]
    assert found.greatest_feature == max(peaks, default=0)
    assert (found.best_gamma >= scales.gamma) == (not found.unserved)


@pytest.mark.parametrize("method", ["lp", "closed-form"])
def test_a_built_layer_meets_every_event(method):
    X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1], [0, 0]], [0, 0, 1, 1, 0]
    found = audit.audit_data(X, y, network=theory.relu_separator(X, y, method).network, only="A.6")
    assert None not in found.layer.neurons
    assert found.findings[-1].status == "proved here"


def test_symmetric_data_whose_k_is_a_whole_number_in_disguise():
    X = np.vstack([np.eye(3), -np.eye(3), np.zeros((1, 3))])
    finding = audit.audit_data(X, [0] * 6 + [1], only="1.4", trials=0).findings[0]
    assert "k = 196609" in finding.hypotheses


def test_a_statement_that_needs_its_own_folder_is_reproduced():
    Path("mine").mkdir()
    Path("mine/sibling.py").write_text("MOST = 2\n")
    lines = ["import sibling", "class Rule: spare = 1", "def few(X, y, *, k=0):"]
    Path("mine/rule.py").write_text(
        "\n".join(lines) + " return len(y) <= sibling.MOST + Rule.spare"
    )
    result = run("audit", "--statement", "mine/rule.py:few", "--json")
    assert fails_when_run(json.loads(result.out)["hunts"][0]["reproduction"])


def test_a_layer_is_told_which_gamma_it_would_meet():
    network = certsep.Network.dense([(SQUARE[0], ["-0.99"] * 4)])
    found = audit.audit_data(*SQUARE, network=network, only="A.6")
    assert (found.layer.neurons, found.layer.best_gamma) == ((None,) * 4, F(1, 100))
    assert "Every point has one at γ = 0.01" in str(found)
    found = audit.audit_data(*SQUARE, network=network, gamma="0.01", only="A.6")
    assert [each.status for each in found.findings[-2:]] == ["proved here"] * 2


@pytest.mark.slow
def test_layers_on_the_command_line():
    Path("c2.csv").write_text("u,v,y\n5,5,z\n0,1,a\n1,0,b\n0,0,a\n")
    first = {"W0": [[0, 1 / 8], [1 / 8, 100], [0, 1 / 16]], "b0": [-1 / 16, -1 / 16, 1 / 16]}
    np.savez("c2.npz", **first, W1=np.eye(3), b1=np.zeros(3), activations=["relu", "linear"])
    flags = ["audit", "c2.csv", "--classes", "a", "b", "--network", "c2.npz", "--trials", 0]
    result = run(*flags, "--json")
    record = json.loads(result.out)
    assert result.code == 1
    assert (record["layer"]["rows"], record["layer"]["neurons"]) == ([1, 2, 3], [0, 1, 2])
    assert [each["status"] for each in record["findings"][-2:]] == ["violated", "proved here"]
    assert "must be relu, not linear" in run(*flags, "--layer", 2).err
    assert run(*flags, "--gamma", "1/32").code == 0
    assert run(*flags, "--time-limit", 0).code == 3
    assert (
        "Without a neuron: lines 62,"
        in run(
            "audit", "data/rings.csv", "--network", "data/rings_network.npz", "--only", "A.6"
        ).out
    )


@pytest.mark.slow
def test_the_statements_survive_a_hunt():
    examples = settings.default.max_examples // 5
    hunts = audit.hunt(examples=examples)
    assert len(hunts) == len(statements.STATEMENTS)
    for each in hunts:
        assert f"none in {examples:,} examples" in str(each)
        assert "verified" not in str(each)
        assert each.least >= 1


def too_strong(X, y):
    """The margin is at least half of gamma."""
    built = theory.relu_separator(X, y, "closed-form")
    return built.margin >= FACTOR * built.gamma


def fails_when_run(program):
    Path("reproduce.py").write_text(program)
    result = python("reproduce.py")
    return result.code == 1 and result.err.splitlines()[-1].startswith("AssertionError")


def test_a_hunt_refutes_a_bound_that_is_too_strong():
    (found,) = audit.hunt(too_strong)
    assert found.statement == "The margin is at least half of gamma."
    assert not too_strong(*found.counterexample)
    assert np.shape(found.counterexample[0]) in ((2, 1), (3, 1))
    assert fails_when_run(found.reproduction)


def test_lambdas_closures_and_arrays_are_reproduced():
    most = 3

    def few(X, y, *rest):
        assert len(X) <= most
        return True

    arrays = testing.separable_datasets().map(lambda data: (np.float32(data.X), data.y))
    for statement in (few, lambda X, y: np.size(y) <= most):
        (found,) = audit.hunt(statement, datasets=arrays)
        assert len(found.counterexample[1]) == 4
        assert fails_when_run(found.reproduction)


@pytest.mark.parametrize(
    ("statement", "module", "name", "fault"),
    [
        (
            "readout_margin",
            readout,
            "papers_readouts",
            lambda rs: [readout.Readout(r.numerators, 9 * r.denominator) for r in rs],
        ),
        ("compact_margin", readout, "_shortened", lambda size: size * F(99, 100)),
        ("event_probability", statements, "planar_probability", lambda chance: chance / 100),
        ("sigmoid_error", statements, "log", lambda value: value / 3),
        ("sigmoid_argmax", statements, "log", lambda value: value * F(9, 10)),
    ],
)
def test_the_built_in_statements_can_fail(monkeypatch, statement, module, name, fault):
    honest, statement = getattr(module, name), getattr(statements, statement)
    monkeypatch.setattr(module, name, lambda *arguments: fault(honest(*arguments)))
    d = statements.STATEMENTS[statement] or 1
    datasets = testing.delta_separated_datasets(min_dimension=d, max_dimension=d, max_size=6)
    found = audit.tighten(statement, examples=10, datasets=datasets)
    assert f"from certsep.audit.statements import {statement.__name__}" in found.reproduction


@pytest.mark.slow
def test_examples_that_miss_the_hypotheses_are_not_counted():
    met = []

    def of_pairs(X, y):
        assume(len(y) == 2)
        met.append(X)
        return True

    assert audit.hunt(of_pairs, examples=20)[0].examples == len(met) <= 20
    with pytest.raises(InputError, match="no generated data set met"):
        audit.hunt(lambda X, y: assume(False), examples=2)
    with pytest.raises(InputError, match="must return True or False, not None"):
        audit.hunt(lambda X, y: None)


def test_hunting_from_the_command_line(workspace):
    Path("mine.py").write_text(
        "def few(X, y):\n    return len(y) < 3\n\ndef broken(X, y):\n    return 1 / 0\n"
    )
    result = python("-m", "certsep", "audit", "--statement", "mine.py:few", "--json")
    (record,) = json.loads(result.out)["hunts"]
    assert (result.code, len(record["counterexample"]["y"])) == (1, 3)
    assert not Path(".hypothesis").exists()
    assert fails_when_run(record["reproduction"])
    assert "ZeroDivisionError" in run("audit", "--statement", "mine.py:broken").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("audit --gamma 1", "--gamma needs DATA"),
        ("audit --label x", "--label needs DATA"),
        ("audit data/cross.csv --seed 0", "--seed is for a hunt"),
        ("audit --report page.html", "--report needs DATA"),
        ("audit --only 9.9", "no statement is named '9.9'; there are: Algorithm 1;"),
        ("audit data/cross.csv --only Theorem,A.6", "no statement is named 'A.6'"),
        ("audit data/cross.csv --width 1", "at least 2"),
        ("audit data/cross.csv --total-time-limit -1", "zero or more seconds"),
        ("audit data/cross.csv -o twins.csv", "takes a folder"),
        ("audit data/cross.csv -o no/such/folder", "cannot write"),
        ("audit data/cross.csv --report data/cross.csv", "one of the inputs"),
        ("audit --statement a:b --tighten a:b", "--tighten does not go with --statement"),
        ("audit --statement a:b --steps 3", "--steps does not go with --statement"),
        ("audit --margin-share 1", "needs --solver"),
        ("audit --solver nowhere.py:f", "--solver must be FILE:FUNCTION"),
        ("audit --examples 0", "at least 1"),
        ("audit --statement nowhere.py:f", "no file 'nowhere.py'"),
        ("audit --statement data/cross.csv:f", "does not load"),
        ("audit data/cross.csv --eta 2", "below 1"),
        ("audit twins.csv", "labels 'a' and 'b' in lines 2, 4 of twins.csv"),
        ("construct relu twins.csv -o net.npz", "labels 'a' and 'b' in lines 2, 4 of twins.csv"),
        ("construct relu data/cross.csv --gamma 9 -o net.npz", "gamma must be in (0, "),
        ("construct relu data/cross.csv --cover --method compact", "lp or closed-form"),
        ("construct relu data/cross.csv -o data/cross.csv", "one of the inputs"),
    ],
)
def test_bad_commands(arguments, message):
    Path("twins.csv").write_text("x,y\n1,a\n2,a\n1.0,b\n")
    result = run(*arguments.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert not Path("net.npz").exists()


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--method closed-form --cover",
        "--method compact --with-readout",
        "--network data/rings_network.npz --method compact",
    ],
)
def test_a_constructed_network_is_one_that_certify_takes(flags):
    result = run("construct", "relu", "data/rings.csv", *flags.split(), "-o", "net.npz", "--json")
    record, network = json.loads(result.out), certsep.Network.load("net.npz")
    assert record["readouts"][0]["margin"]["log10"] >= record["bound"]["log10"]
    assert len(network) == 1 + ("--with-readout" in flags or "--network" in flags)
    assert (
        run(
            "certify",
            "data/rings.csv",
            "--network",
            "net.npz",
            "--margin",
            "skip",
            "--expect",
            "separable",
        ).code
        == 0
    )
