"""An audit's choice of statements, its limits, its newer rows, and what it writes."""

import html
import json
import math
import re
import shlex
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest
from helpers import run
from scipy import stats

import certsep
from certsep import UndecidedError, theory
from certsep.audit import audit_data, drawn_layers, lemmas
from certsep.cli import console
from certsep.runtime.deadline import Deadline
from certsep.theory.quantity import rounded_down
from certsep.theory.sigmoid import stages

pytestmark = pytest.mark.usefixtures("workspace")
PAIR = [[1, 0], [-1, 0]], [1, 0]
LINE = [[1], [2], [3]], [1, 0, 1]


def by_name(*data, **options):
    return {each.statement: each for each in audit_data(*data, **options).findings}


@pytest.mark.parametrize(
    ("data", "separable", "words"),
    [
        (PAIR, True, "are linearly separable, with the margin 1."),
        (LINE, False, "are not linearly separable."),
        ((LINE[0], [0, 1, 2]), False, "are not linearly separable, each class against the rest."),
    ],
)
def test_it_opens_with_the_raw_verdict(data, separable, words):
    found = audit_data(*data, only="A.3")
    assert (found.separable, str(found).splitlines()[0]) == (separable, f"The raw data {words}")


def test_statements_are_chosen_by_whole_words_and_told_as_they_come():
    told = []
    found = audit_data(*PAIR, only=["theorem 2.2(i)", "A.5", "Methods"], on_finding=told.append)
    assert [each.statement for each in told] == ["Claim A.5", "Theorem 2.2(i)"]
    assert (found.findings, len(found.methods), found.widths) == (tuple(told), 3, ())


def test_every_quantity_has_a_logarithm():
    found = audit_data(*PAIR, trials=5)
    values = [q for each in found.findings for q in (each.bound, each.achieved, each.gap)]
    assert all(q.log10 < math.inf for q in values if q is not None)
    with pytest.raises(ValueError, match="negative"):
        _ = rounded_down(-1).log10


def test_the_time_limit_keeps_what_was_found(monkeypatch):
    def stop(finding):
        if finding.statement == "Theorem 2.4":
            monkeypatch.setattr(Deadline, "remaining", lambda _: 0.0)

    found = audit_data(*PAIR, total_time_limit=10**6, on_finding=stop)
    statuses = [each.status for each in found.findings]
    assert statuses == ["proved here"] * 6 + ["undecided"] * (len(statuses) - 6)
    assert (found.is_cut_short, found.separable) == (True, True)
    assert "The table of widths is unfinished: the time limit of 1e+06 s" in str(found)
    with pytest.raises(UndecidedError, match="before δ was measured"):
        audit_data(*PAIR, total_time_limit=0)


def test_the_command_prints_each_row_before_the_next_part_and_saves_at_a_limit(monkeypatch):
    honest = console.answer

    def stop(text, *rest):
        honest(text, *rest)
        if text.startswith("Theorem 2.3"):
            monkeypatch.setattr(Deadline, "remaining", lambda _: 0.0)

    monkeypatch.setattr(console, "answer", stop)
    result = run("audit", "data/cross.csv", "--total-time-limit", 10**6, "-o", "proofs")
    assert (result.code, result.out.count("proved here")) == (3, 5)
    assert [path.name for path in Path("proofs").iterdir()] == ["data.json"]


def test_slow_parts_are_marked_unless_they_are_chosen(monkeypatch):
    monkeypatch.setattr("certsep.audit.auditor._MOST_READOUT_WORK", 1)
    found = audit_data(*LINE, trials=0)
    assert found.findings[4].hypotheses.startswith("not measured: too large")
    assert (found.margins.algorithm_2, len(found.methods), len(found.notes)) == (None, 1, 2)
    assert by_name(*LINE, only="2.3")["Theorem 2.3"].status == "proved here"


def test_the_four_margins_rise():
    found = audit_data(*LINE, only="Ceiling", width=16).margins
    bound, own, best, ceiling = found.bound, found.algorithm_2, found.best, found.ceiling
    built = theory.relu_separator(*LINE)
    assert (bound, own) == (built.bound, built.margin)
    assert bound < own < 0.97 < best <= 1 <= ceiling < 1.01


def test_the_promised_width_is_drawn_whole_on_small_data():
    found = audit_data(*PAIR, only=["1.3(i)"])
    width, margin, chance, on_cover = found.findings
    assert {each.status for each in found.findings} == {"holds statistically"}
    assert (width.bound, margin.bound.squared) == (96, F(1, 2624))
    assert float(chance.achieved) == float(on_cover.achieved) == pytest.approx(0.05 ** (1 / 29))
    (worst,) = (each for each in found.evidence if each.name == "Theorem 1.3(i)")
    assert worst.network.layers[0].n_outputs == 96
    claim = certsep.check(worst.certificates[0], *PAIR, network=worst.network)
    assert claim.margin.lower_squared == margin.achieved.squared


def test_a_vast_width_is_judged_by_its_first_neurons():
    found = by_name(*PAIR, only="1.4", eta=F(1, 2))["Theorem 1.4"]
    assert (found.status, found.bound > 10**3000) == ("holds statistically", True)
    assert "5 of 5" in found.hypotheses


def test_few_trials_show_nothing_and_a_false_margin_fails(monkeypatch):
    assert by_name(*PAIR, only="1.3(i)", trials=3)["Theorem 1.3(i)"].status == "not applicable"
    monkeypatch.setattr(drawn_layers, "random_margin_bound", lambda **_: rounded_down(100))
    found = audit_data(*PAIR, only="1.3(i)")
    assert [each.status for each in found.violations] == ["fails statistically"] * 4


@pytest.mark.parametrize("d", [2, 3, 40])
def test_the_lemmas_agree_with_scipy(d):
    X = np.pad([[4, 0], [0, 4], [-4, 0]], ((0, 0), (0, d - 2)))
    found, r = by_name(X, [0, 0, 1], only=["Lemma", "Proposition"]), (1 - 1 / d) / 2
    chi, half = stats.chi2(d), (d - 1) / 2
    expected = {
        "Lemma A.1(1)": stats.beta(half, half).cdf(r**2 / 4),
        "Lemma A.1(2)": math.sqrt(8),
        "Lemma A.2(2), upper": chi.sf(d + 2 * math.sqrt(4.5 * d) + 9),
        "Lemma A.2(2), lower": chi.cdf(1),
        "Proposition A.3": chi.cdf(9 * d) - chi.cdf(1),
    }
    achieved = {name: float(found[name].achieved) for name in lemmas.ROWS}
    assert achieved == pytest.approx(expected, rel=1e-9, abs=0)
    assert {each.status for each in found.values()} == {"proved here"}


def test_lemma_3_1_is_judged_and_can_fail(monkeypatch):
    X, y = theory.sample_structure(theory.random_structure((3, 3), dimension=2, n_classes=4), 80)
    assert by_name(X, y, only="3.1")["Min-Chung 3.1"].status == "proved here"
    monkeypatch.setattr(stages, "sigmoid_scale", lambda *_, **__: rounded_down(F(1, 10)))
    assert by_name(X, y, only="3.1")["Min-Chung 3.1"].status == "violated"


@pytest.mark.parametrize(
    "flags",
    [
        "data/cross.csv --trials 2",
        pytest.param(
            "data/iris.csv --classes virginica versicolor --only Methods,Min-Chung",
            marks=pytest.mark.slow,
        ),
        pytest.param("data/iris.csv --only Lemma", marks=pytest.mark.slow),
        "data/cross.csv --network two.npz --layer 2 --only A.6,Min-Chung,Methods",
    ],
)
def test_each_command_on_the_page_confirms_a_saved_certificate(flags):
    first = np.vstack([np.eye(2), -np.eye(2)]), [0] * 4
    certsep.Network.dense([first, (np.eye(4), [-0.5] * 4)]).save("two.npz")
    result = run("audit", *flags.split(), "-o", "my <proofs>", "--report", "page.html", "--json")
    page, record = Path("page.html").read_text("utf-8"), json.loads(result.out)
    assert (result.code, "<proofs>" in page) == (0, False)
    commands = html.unescape(re.search(r"(?s)<pre>(.*)</pre>", page)[1]).splitlines()
    assert len(commands) == len(list(Path("my <proofs>").glob("*.json"))) > 1
    for command in commands:
        assert run(*shlex.split(command)[1:]).code == 0, command
    plotted = sum(bool(each["bound"] and each["achieved"]) for each in record["findings"])
    assert page.count("<rect") == plotted + 2 * bool(record["margins"])
