"""What `export --coq` writes and refuses, and what the sources hold. None of it needs Coq."""

import json
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from graphs import X, op, saved, weights
from helpers import FROZEN, ROOT, floats, rationals, run
from hypothesis import given
from hypothesis import strategies as st

import certsep
from certsep.audit.parts import PARTS
from certsep.audit.statements import STATEMENTS
from certsep.coq.proved import MACHINE_CHECKED, SOURCES, source
from certsep.coq.syntax import comment, decimal
from certsep.runtime import limits

pytestmark = pytest.mark.usefixtures("workspace")


def export(*reading, verb="certify", options=(), flags=()):
    assert run(verb, *reading, *options, "-o", "cert.json").code == 0
    return run("export", *reading, "--certificate", "cert.json", "--coq", "claim.v", *flags)


def written():
    return Path("claim.v").read_text("utf-8")


def assert_refused(result, words):
    assert result.code == 2
    assert words in result.err
    assert not Path("claim.v").exists()


@pytest.mark.parametrize(
    ("name", "options", "statement"),
    [
        ("corner", [], "maximum_squared_is (margin L2 AnyPlane (points [] data)) (1 # 32)"),
        (
            "corner",
            ["--norm", "1"],
            "maximum_squared_is (margin L1 AnyPlane (points [] data)) (1 # 16)",
        ),
        ("corner", ["--no-intercept"], "~ separable ThroughOrigin (points [] data)"),
        ("cross", [], "~ separable AnyPlane (points [] data)"),
    ],
)
def test_the_file_ends_in_the_claim(name, options, statement):
    result = export(f"data/{name}.csv", options=options, flags=["--json"])
    assert json.loads(result.out)["theorems"] == [statement]
    assert f"Theorem certified : {statement}." in " ".join(written().split())
    assert "Certsep" not in written()


def test_bounds_are_stated_as_bounds():
    export("data/breast_cancer.csv", options=["--margin", "bounds"])
    margin = certsep.Certificate.load("cert.json").margin
    ends = (
        f"({x.numerator} # {x.denominator})" for x in (margin.lower_squared, margin.upper_squared)
    )
    assert not margin.is_exact
    assert "_between (margin L2 AnyPlane (points [] data)) " + " ".join(ends) in " ".join(
        written().split()
    )
    rows = re.findall(r"\(\* \d+ \*\) \((\w+), \[(.*?)\]\)", written())
    lines = [line.split(",") for line in Path("data/breast_cancer.csv").read_text().split()[1:]]
    sides = {"benign": "Negative", "malignant": "Positive"}
    assert [(side, list(map(Fraction, x.split(";")))) for side, x in rows] == [
        (sides[line[-1]], list(map(Fraction, line[:-1]))) for line in lines
    ]
    assert "(Positive, [17.99; 10.38; 122.8; 1001; 0.1184;" in written()


def test_the_data_is_read_as_the_notes_ask_and_the_answer_says_so():
    run(
        "certify",
        "data/iris.csv",
        "--classes",
        "setosa",
        "virginica",
        "--drop",
        "0",
        "-o",
        "cert.json",
    )
    command = ["export", "data/iris.csv", "--certificate", "cert.json", "--coq", "claim.v"]
    assert run(*command, "--ignore-notes").code == 1
    assert not Path("claim.v").exists()
    assert "3 of the 4 columns" in run(*command).out
    assert "(* 100 *) (Positive, [3.3; 6; 2.5])" in written()
    assert "(* 50 *)" not in written()


@pytest.mark.parametrize(("kind", "test"), [("bisector", "margin"), ("near", "inseparable")])
def test_a_short_witness_is_written_out(kind, test):
    [cert] = (folder := FROZEN / "2" / kind).glob("*.json")
    assert run("export", folder / "points.csv", "--certificate", cert, "--coq", "claim.v").code == 0
    assert f"refine (Proofs.{test}_sound" in written()


def test_a_certificate_about_other_data_is_rejected():
    run("certify", "data/corner.csv", "-o", "cert.json")
    result = run("export", "data/cross.csv", "--certificate", "cert.json", "--coq", "claim.v")
    assert (result.code, result.out[:17]) == (1, "Rejected. digest:")
    assert not Path("claim.v").exists()


def test_what_is_not_covered_is_refused_by_name():
    certsep.Network.dense([([[1, 0], [0, 1]], [0, 0])], "tanh").save("net.npz")
    assert_refused(export("data/corner.csv", "--network", "net.npz"), "the kind 'enclosure'")
    np.savez("net.npz", kinds=["maxpool"], activations=["linear"], groups0=[[0, 1]], inputs0=2)
    assert_refused(export("data/corner.csv", "--network", "net.npz"), "layer 1 is <maxpool 2 -> 1>")
    steps = op("MatMul", weights(2, 2)), op("Relu"), op("Add", X, "t0")
    model = saved(Path(), [None, 2], *steps)
    assert_refused(export("data/corner.csv", "--network", model), "<graph 2 -> 2, Add")
    result = export("data/iris.csv", verb="detect", options=["--family", "multinomial"])
    assert_refused(result, "the multinomial family")
    assert_refused(export("data/cross.csv", verb="errors"), "the kind 'fewest-errors'")
    structure = certsep.theory.Structure([1, 0], [0, 1, 2], "1/4", ["a", "b"])
    certsep.theory.sigmoid_network(structure).certificate.save("cells.json")
    result = run("export", "data/corner.csv", "--certificate", "cells.json", "--coq", "claim.v")
    assert_refused(result, "a claim of the kind 'cells'")


@pytest.mark.parametrize(
    ("limit", "most", "words"),
    [
        ("MAX_COQ_NUMBERS", 7, "8 numbers or more, and the limit is 7"),
        ("MAX_COQ_BITS", 3, "4 bits in one number, and the limit is 3; --margin bounds"),
        ("MAX_COQ_TOTAL_BITS", 10, "bits or more in its numbers"),
        ("MAX_COQ_THEOREMS", 0, "theorems"),
        ("MAX_COQ_WORK", 10, "bit products"),
    ],
)
def test_what_is_too_large_is_refused(monkeypatch, limit, most, words):
    assert f"{getattr(limits, limit):,}" in (ROOT / "docs/coq.md").read_text("utf-8")
    monkeypatch.setattr(limits, limit, most)
    Path("line.csv").write_text("x,y\n1,a\n2,a\n3,a\n4,a\n5,b\n6,b\n7,b\n7,b\n")
    assert_refused(export("line.csv"), words)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--coq claim.v", "--coq needs --certificate"),
        ("--certificate cert.v -o problem.json", "--certificate needs --coq"),
        ("--certificate cert.v --coq claim.v -o problem.json", "--output does not go with --coq"),
        ("--certificate cert.v --coq my-claim.v", "letters, digits and underscores"),
        ("--certificate cert.v --coq claim.txt", "ends in .v"),
        ("--certificate cert.v --coq cert.v", "it is one of the inputs"),
        ("--certificate absent.json --coq claim.v", "absent.json"),
    ],
)
def test_flags_that_do_not_fit(flags, words):
    run("certify", "data/corner.csv", "-o", "cert.v")
    assert_refused(run("export", "data/corner.csv", *flags.split()), words)


@given(floats.map(Fraction) | rationals | st.decimals(-9, 9, places=30).map(Fraction))
def test_a_number_is_written_exactly(value):
    parts = [Fraction(int(x, 16) if "x" in x else x) for x in decimal(value).split(" # ")]
    assert parts[0] / [*parts, 1][1] == value


@given(st.text() | st.text('(*)" \n'))
def test_no_text_ends_its_comment(text):
    inside = comment(text).removeprefix("(* ").removesuffix(" *)\n")
    assert not set('*"') & set(inside)
    assert inside.replace("\n", "").isprintable()


def test_the_sources_are_all_listed_and_assume_nothing():
    assert {path.stem for path in ROOT.glob("certsep/coq/*.v")} == set(SOURCES)
    unproved = r"\b(Admitted|admit|Abort|Axioms?|Parameters?|Conjecture|Unset|bypass_check)\b"
    assert not re.search(unproved, "".join(map(source, SOURCES)))
    assert not re.search(r"\b(Proof|Lemma|Qed)\b", source("Statements"))


def test_each_soundness_theorem_has_an_example():
    tests = re.findall(r"Theorem (\w+_sound) [^.]*_test ", source("Kernel") + source("Claims"))
    assert len(tests) == 10
    assert [name for name in tests if not re.search(rf" {name}\b", source("Examples"))] == []


def test_what_is_marked_as_machine_checked_is_a_theorem_of_a_statement():
    hunts = {statement.__doc__.partition(":")[0] for statement in STATEMENTS}
    assert set(MACHINE_CHECKED) <= hunts.union(*(part.rows for part in PARTS))
    proved = dict(re.findall(r"(?m)^Theorem (\w+) : (\w+)\.$", "".join(map(source, SOURCES))))
    assert set(proved) == set(MACHINE_CHECKED.values())
    for theorem, statement in proved.items():
        assert f"Definition {statement} := forall" in source("Statements")
        assert f"`{theorem}`" in (ROOT / "docs/coq.md").read_text("utf-8")
