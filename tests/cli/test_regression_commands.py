"""Families, formulas and flagged copies on the command line, and the published cases."""

import csv
import io
import json
from pathlib import Path

import pytest
from helpers import PUBLIC_DATA, python, run, run_copied_checker

pytestmark = pytest.mark.usefixtures("workspace")
RANKS = "x,y\n0,low\n0,mid\n1,mid\n1,high\n2,high\n"
COUNTS = "x,y\n0,0\n0,2.5\n0,0.25\n1,0\n"


def detect(text, *flags):
    Path("t.csv").write_text(text)
    result = run("detect", "t.csv", *flags, "-o", "c", "--problem", "p", "--json")
    assert result.code == 0, result.err
    return json.loads(result.out)


@pytest.mark.parametrize(
    ("text", "flags", "rows"),
    [
        (RANKS, "--family ordinal --order low,mid,high", [1, 2, 4]),
        (RANKS, "--family ordinal --order high --order mid --order low", [1, 2, 4]),
        (RANKS, "--family multinomial", [0, 1, 2, 3, 4]),
        ("x,y\n0,9.5\n0,10.5\n1,10.5\n1,11\n", "--family ordinal", [1, 2]),
        (COUNTS, "--family poisson", [3]),
        (COUNTS, "--family poisson --no-intercept", [3]),
        ("x,y\n0,0\n0,1\n1,1\n", "--family binomial", [2]),
    ],
)
def test_every_checker_confirms_every_family(text, flags, rows):
    found = detect(text, *flags.split(), "--report", "r.html")
    assert found["separated_rows"] == rows
    [confirmed] = json.loads(run("check", "c", "t.csv", "--json").out)["results"]
    assert (confirmed["family"], confirmed["ruled_out"]) == (found["family"], found["ruled_out"])
    assert confirmed["coefficients"] == ({} if "binomial" in flags else found["coefficients"])
    assert run_copied_checker("c", "p").code == 0
    exported = run("export", "t.csv", *flags.split(), "--checker", "k.py", "-o", "q", "--json")
    assert (json.loads(exported.out)["reads_data"], Path("q").read_text()) == (
        True,
        Path("p").read_text(),
    )
    assert "are a case of quasi-complete" in python("-I", "-S", "k.py", "c", "t.csv").out
    assert "Separated rows" in Path("r.html").read_text()


def test_the_short_checker_has_only_the_parts_that_are_asked_for():
    detect("x,y\n0,0\n0,1\n1,1\n", "--format-version", "2")
    for version, code in ((1, 2), (2, 0)):
        run(
            "export",
            "t.csv",
            "--family",
            "binomial",
            "--checker",
            "k.py",
            "--format-version",
            version,
        )
        assert python("-I", "-S", "k.py", "c", "t.csv").code == code
    assert "is for a regression" in run("export", "t.csv", "--no-intercept", "-o", "p").err


def test_coq_gets_a_binomial_models_rows_and_no_other_family():
    command = "export", "t.csv", "--certificate", "c", "--coq", "Claim.v"
    detect(COUNTS, "--family", "poisson")
    assert "do not cover the poisson family" in run(*command).err
    detect("x,y\n0,0\n0,1\n1,1\n", "--format-version", "2")
    assert (run(*command).code, "coefficients +" in Path("Claim.v").read_text("utf-8")) == (
        0,
        False,
    )


@pytest.mark.parametrize("label", ["-1", "0.0x", "1e", "some"])
def test_the_checker_takes_no_other_label_for_a_count(label):
    detect(COUNTS, "--family", "poisson")
    Path("t.csv").write_text(COUNTS.replace("2.5", label))
    assert run_copied_checker("c", "t.csv").out.startswith("Rejected. classes")


def test_a_measured_y_is_the_outcome_though_another_column_looks_like_a_label():
    found = detect("y,a,b\n0.5,0,0\n1.5,1,0\n2.5,3,0\n0,2,1\n", "--family", "poisson")
    assert (found["columns"], found["separated_rows"]) == (["a", "b"], [3])


def test_the_confirmation_states_the_order():
    detect(RANKS, "--family", "ordinal", "--order", "mid,low,high")
    assert (
        "(mid < low < high) in an ordinal model" in run("check", "c", "t.csv", "--ignore-notes").out
    )
    assert run("check", "c", "t.csv", "--order", "low,mid,high").out.startswith("Rejected. classes")
    assert run("check", "c", "t.csv", "--family", "multinomial", "--ignore-notes").code == 1


TRIAL = "arm,site,note,dose,y\n" + "".join(
    f"{arm},{site},,{dose},{'no' if dose == 0.2 and (arm, site) != ('b', 2) else 'yes'}\n"
    for arm in "ab"
    for site in (1, 2)
    for dose in (0.1, 0.2, 0.3)
)


@pytest.mark.parametrize("outcome", ["y", "I(y == 'yes')", "I(y == 'yes') + I(y == 'no')"])
def test_a_formula_on_a_file(outcome):
    formula = f"{outcome} ~ arm * C(site) + dose"
    found = detect(TRIAL, "--formula", formula, "--report", "r.html")
    assert (found["lines"], found["variables"]) == ([11, 12, 13], ["arm:C(site)"])
    assert "read with --formula" in run("check", "c", "t.csv", "--formula", formula).out
    assert run("check", "c", "t.csv", "--formula", formula.replace("*", "+")).code == 1
    assert run("export", "t.csv", "--formula", formula, "-o", "q", "--checker", "k.py").code == 0
    assert python("-I", "-S", "k.py", "c", "q").code == 0
    assert "check c t.csv --formula" in Path("r.html").read_text()


def test_a_formula_keeps_the_files_decimals():
    text = "u,v,y\n0.2,0.8,1\n0.1,0.9,0\n0.3,0.7,0\n"
    assert detect(text, "--formula", "y ~ .")["kind"] == "overlap"
    assert detect(text, "--formula", "y ~ u + v", "--numbers", "binary")["kind"] == "complete"


def test_a_formula_in_the_notes_is_never_evaluated():
    detect(TRIAL, "--formula", "y ~ dose")
    document, code = json.loads(Path("c").read_text()), "y ~ I(dose + (np.save('ran', 0) is None))"
    document["notes"]["terms"]["formula"] = document["notes"]["reading"]["formula"] = code
    Path("c").write_text(json.dumps(document))
    result = run("check", "c", "t.csv")
    assert (result.code, "give yours again with --formula" in result.err) == (2, True)
    assert run("check", "c", "t.csv", "--formula", "y ~ dose").code == 0
    assert not Path("ran.npy").exists()
    run("check", "c", "t.csv", "--formula", code)  # whereas one that is given does run
    assert Path("ran.npy").exists()


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (RANKS, [], "choose the family: --family ordinal for ranks, or --family multinomial"),
        ("x,y\n0,0\n1,0\n1,2\n2,5\n0,1\n", [], "choose the family: --family poisson for counts"),
        (COUNTS, ["--label", "y"], "--family poisson for counts"),
        (
            RANKS,
            ["--family", "ordinal"],
            "have no order; list them from lowest to highest with --order",
        ),
        (RANKS, ["--family", "multinomial", "--order", "a,b"], "--order is for --family ordinal"),
        (TRIAL, ["--family", "poisson", "--formula", "site + dose ~ arm"], "for --family binomial"),
        (TRIAL, ["--formula", "y ~ dose", "--label", "y"], "--label does not go with --formula"),
        (TRIAL, ["--formula", "y ~ dose", "--no-intercept"], "--no-intercept does not go"),
        (TRIAL, ["--formula", "y ~ age"], "has no column 'age'"),
        ("x,y\n0.1,0\n0.1000000000000000001,1\n", ["--formula", "y ~ x"], "cannot tell apart"),
        (TRIAL, ["--flagged", "t.csv"], "it is one of the inputs"),
        (TRIAL, ["--flagged", "f.xlsx"], "is CSV"),
    ],
)
def test_a_bad_command(text, flags, message):
    Path("t.csv").write_text(text)
    result = run("detect", "t.csv", *flags)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def flagged():
    with open("f.csv", newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("is_piped", [False, True])
def test_the_flagged_copy_has_every_cell_and_keeps_text_as_text(is_piped, monkeypatch):
    text = "=name,x,separated,w,y\n=1+1,-1.50,a,1,0\n@b,-1.50,b,1,1\n"
    text += '"-c, d",,c,1,1\n+é,2,d,1,1\n007,3,e,0,0\n'
    Path("t.csv").write_text(text, encoding="utf-8")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    flags = "--columns", "x", "--weights", "w", "--flagged", "f.csv"
    assert (
        "the column separated_ of f.csv" in run("detect", "-" if is_piped else "t.csv", *flags).out
    )
    assert flagged() == [
        ["'=name", "x", "separated", "w", "y", "separated_"],
        ["'=1+1", "-1.50", "a", "1", "0", "0"],
        ["'@b", "-1.50", "b", "1", "1", "0"],
        ["'-c, d", "", "c", "1", "1", ""],
        ["'+é", "2", "d", "1", "1", "1"],
        ["007", "3", "e", "0", "0", ""],
    ]


def test_the_flagged_copy_names_the_classes_that_are_ruled_out():
    detect("x,y\n0,=a\n0,b\n1,c\n", "--family", "multinomial", "--flagged", "f.csv")
    assert [row[2:] for row in flagged()] == [
        ["separated", "ruled_out"],
        *[["1", "c"]] * 2,
        ["1", "'=a; b"],
    ]


FOLDER = PUBLIC_DATA / "separation"
needs_public_data = pytest.mark.skipif(not FOLDER.is_dir(), reason="the public data is absent")


def confirmed(name, *flags):
    """Return what `detect` finds in a published file, once both verifiers have confirmed it."""
    saving = "-o", "c", "--problem", "p", "--format-version", 2
    found = json.loads(run("detect", FOLDER / name, *flags, *saving, "--json").out)
    again = flags[flags.index("--formula") :] if "--formula" in flags else ()
    [result] = json.loads(run("check", "c", FOLDER / name, *again, "--json").out)["results"]
    assert (result["coefficients"], run_copied_checker("c", "p").code) == (found["coefficients"], 0)
    return found


@needs_public_data
@pytest.mark.slow
@pytest.mark.parametrize("number", range(1, 13))
def test_public_poisson_cases(number):
    with open(FOLDER / (name := f"poisson/{number:02}.csv")) as file:
        table = list(csv.DictReader(file))
    factors = [f"--categorical={column}" for column in table[0] if column.startswith("id")]
    found = confirmed(name, "--family", "poisson", "--drop", "separated", *factors)
    assert found["separated_rows"] == [k for k, row in enumerate(table) if row["separated"] == "1"]


@needs_public_data
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "family", "formula", "kind", "rows"),
    [
        ("endometrial.csv", "binomial", "HG ~ .", "quasi-complete", 13),
        ("silvapulle1981.csv", "binomial", "y ~ .", "quasi-complete", 33),
        ("csepdatm.rda", "multinomial", None, "complete", None),
        ("qcsepdatm.rda", "multinomial", None, "quasi-complete", None),
        ("csepdato.rda", "ordinal", None, "complete", None),
        ("ovldato.rda", "ordinal", None, "overlap", 0),
        ("HDSS.rda", "ordinal", "WTSSHI ~ trustSHI + knowledge + gender + chronic", "overlap", 0),
        (
            "HDSS.rda",
            "ordinal",
            "WTSSHI ~ trustSHI * knowledge + gender + chronic",
            "quasi-complete",
            [55, 74, 89, 130],
        ),
        ("Alligators.rda", "multinomial", "foodchoice ~ size + lake + sex", "overlap", 0),
        ("Alligators.rda", "multinomial", "foodchoice ~ size + lake * sex", "quasi-complete", 114),
    ],
)
def test_public_models(name, family, formula, kind, rows):
    found = confirmed(name, "--family", family, *(["--formula", formula] if formula else []))
    assert found["kind"] == kind
    assert rows in (None, found["separated_rows"], len(found["separated_rows"]))
