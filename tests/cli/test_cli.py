"""The command: its verbs, exit codes and streams."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import gaussian, python, run, run_copied_checker

import certsep
from certsep.search import plan

pytestmark = pytest.mark.usefixtures("workspace")
RINGS = ["data/rings.csv", "--network", "data/rings_network.npz"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a terminal")


def result_of(*arguments):
    result = run(*arguments, "--json")
    document = json.loads(result.out)
    assert (result.code, document["format"]) == (0, 1)
    [record] = document["results"]
    return record


def test_the_json_answer():
    assert result_of("certify", "data/corner.csv") == {
        "classes": ["no", "yes"],
        "separable": True,
        "fit_intercept": True,
        "margin": {
            "decimal": "0.176776695296636",
            "exact": True,
            "log10": pytest.approx(np.log10(32**-0.5)),
            "norm": "2",
            "lower_squared": "1/20",
            "upper_squared": "1/20",
        },
        "layers": 0,
        "cautions": ["few-points"],
        "radius": "0.883883",
        "relative_margin": "0.200",
        "rows": [0, 1, 2],
        "lines": [2, 3, 4],
        "undecided": None,
    }


@pytest.mark.parametrize(
    ("reading", "model", "separable"),
    [
        (["data/breast_cancer.csv"], ["--solver", "highs"], True),
        (["data/breast_cancer.csv", "--drop", "0,worst_area"], ["--margin", "skip"], False),
        (["data/iris.csv", "--classes", "virginica", "setosa"], ["--norm", "inf"], True),
        (["data/iris.csv", "--classes", "versicolor", "virginica"], ["--no-intercept"], False),
        (["data/collinear.csv"], [], False),
        (["data/collinear.csv", "--numbers", "binary"], ["--norm", "1"], True),
        (RINGS, ["--solver", "cvxpy", "--margin", "bounds"], True),
        ([*RINGS, "--layer", "0"], [], False),
    ],
)
def test_certify_then_check_both_ways(reading, model, separable):
    made = result_of("certify", *reading, *model, "-o", "cert.json")
    checked = result_of("check", "cert.json", *(RINGS if "--network" in reading else reading[:1]))
    assert made["separable"] is separable
    assert checked.pop("scope")["layers"] in (None, made["layers"])
    assert checked.items() <= made.items()
    assert json.loads(run("export", *reading, "-o", "problem.json", "--json").out)["format"] == 1
    assert run_copied_checker("cert.json", "problem.json").code == 0


def test_one_problem_file_serves_every_pair_and_rows_count_in_the_whole_file():
    run("export", "data/iris.csv", "-o", "problem.json")
    made = result_of("certify", "data/iris.csv", "--classes", "versicolor", "virginica", "-o", "c")
    assert min(made["rows"]) >= 50
    assert run_copied_checker("c", "problem.json").code == 0
    iris = certsep.load_data("data/iris.csv")
    assert not certsep.check(certsep.Certificate.load("c"), iris.X, iris.y).separable
    assert run("check", "c", "data/iris.csv", "--classes", "setosa", "virginica").code == 1


def test_two_files_are_the_two_sets():
    Path("p.csv").write_text("u,v\n5,5\n1.1,1\n")
    np.save("n.npy", [[0.5, 1]])
    result = run("certify", "p.csv", "n.npy", "-o", "c")
    assert "0.3 (exact)" in result.out
    assert "line 3 of p.csv; row 0 (counted from 0) of n.npy" in result.out
    assert certsep.Certificate.load("c").coef == (1, 0)
    codes = [run("check", "c", *files).code for files in (["p.csv", "n.npy"], ["n.npy", "p.csv"])]
    assert codes == [0, 1]
    assert "give both" in run("check", "c", "p.csv").err
    Path("n.csv").write_text("v,u\n1,0.5\n")
    assert "different orders" in run("certify", "p.csv", "n.csv").err


def test_numeric_classes_are_chosen_by_value():
    Path("a.csv").write_text("1,-1\n2,+1\n3,2\n")
    assert result_of("certify", "a.csv", "--classes", "+1", "-1")["classes"] == [-1, 1]


def test_expect():
    codes = [
        run("certify", "data/cross.csv", "--expect", e).code for e in ("inseparable", "separable")
    ]
    assert codes == [0, 1]


def test_a_rejected_certificate_exits_with_1():
    run("certify", "data/corner.csv", "-o", "c")
    result = run("check", "c", "data/cross.csv", "--json")
    assert result.code == 1
    assert json.loads(result.out).items() >= {"valid": False, "condition": "digest"}.items()
    assert run("check", "data/cross.csv", "data/cross.csv").code == 1


def test_check_names_the_flags_that_the_notes_chose():
    run("certify", *RINGS, "--layer", 0, "--drop", "u", "-o", "c")
    scope = (
        "after 0 of the 1 layer of the network, read as the certificate's notes ask with --drop u"
    )
    assert scope in run("check", "c", *RINGS).out
    assert json.loads(run("check", "c", *RINGS, "--json").out)["reading"][:2] == ["--drop", "u"]
    assert "the certificate asks for --drop u" in run("check", "c", "data/iris.csv").err


def test_check_says_what_is_probably_missing():
    run("certify", *RINGS, "-o", "c")
    assert "give --network" in run("check", "c", RINGS[0]).err
    certsep.certify([[0.2, 0.8], [0.1, 0.9], [0.3, 0.7]], ["middle", "ends", "ends"]).save("c")
    assert "--numbers binary" in run("check", "c", "data/collinear.csv").err
    assert run("check", "c", "data/collinear.csv", "--numbers", "binary").code == 0


@pytest.mark.parametrize("junk", [None, 7, "x", [{}], {"drop": [{}], "numbers": [], "layer": "1"}])
def test_notes_cannot_change_what_is_confirmed(junk):
    run("certify", "data/corner.csv", "-o", "c")
    expected, document = run("check", "c", "data/corner.csv"), json.loads(Path("c").read_text())
    document["notes"] = dict.fromkeys([*document["notes"], "common_point"], junk)
    Path("c").write_text(json.dumps(document))
    assert run("check", "c", "data/corner.csv") == expected
    assert "0.176776695296636" in str(certsep.Certificate.load("c"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("certify absent.csv", "cannot read absent.csv"),
        ("certify data", "cannot read data"),
        ("sweep data/iris.csv --widths 3", "--classes A B"),
        ("certify data/iris.csv --classes setosa rose", "no class 'rose'"),
        ("certify data/iris.csv --classes setosa setosa", "two different"),
        ("certify one.csv", "only one class"),
        ("export one.csv -o p", "only one class"),
        ("certify one.csv one.csv --label 0", "no --label"),
        ("certify data/breast_cancer.csv --network data/rings_network.npz", "takes 2 inputs"),
        ("certify data/rings.csv --network data/rings.csv", "cannot be read as an .npz"),
        ("certify data/rings.csv --network data/rings_network.npz --layer 2", "from 0 to 1"),
        ("certify data/rings.csv --layer 1", "needs --network"),
        ("certify data/rings.csv -o absent/c", "cannot write absent/c"),
        ("certify data/rings.csv -o data", "it is a folder"),
        ("export data/rings.csv -o data/rings.csv", "one of the inputs"),
        ("certify data/rings.csv --time-limit -1", "--time-limit must be"),
        ("certify data/rings.csv --norm 3", "--norm"),
        ("certify", "DATA"),
        ("export data/rings.csv", "--output"),
        ("check absent.json data/rings.csv", "cannot read absent.json"),
        ("prove", "No such command"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(command, message):
    Path("one.csv").write_text("1,a\n2,a\n")
    before = sorted(Path().rglob("*"))
    result = run(*command.split())
    assert (result.code, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert message in result.err
    assert sorted(Path().rglob("*")) == before


def test_a_defect_is_one_line_and_exit_4(monkeypatch):
    monkeypatch.setattr(plan, "PLAN", [plan.Step(lambda _: 1 / 0, list)])
    result = run("certify", "data/corner.csv")
    assert (result.code, result.out) == (4, "")
    assert result.err.splitlines()[-1].startswith("internal error")


def test_odd_labels_cannot_break_the_output(monkeypatch):
    Path("a.csv").write_text("1,\u732b\n2,\x1b[2J\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    result = python("-m", "certsep", "certify", "a.csv")
    assert (result.code, "'\\x1b[2J' and \\u732b are" in result.out) == (0, True)


@posix_only
def test_a_long_run_shows_progress_and_ctrl_c_leaves_no_file():
    np.savez("a.npz", **dict(zip("Xy", gaussian(100, 3), strict=True)))
    stalled = (
        "import signal, time, certsep.search.engines.highs as highs\n"
        "from certsep.cli.main import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "highs.solve = lambda model: time.sleep(60)\n"
        "main(['certify', 'a.npz', '--solver', 'highs', '-o', 'cert.json'])"
    )
    screen, terminal = os.openpty()
    with subprocess.Popen([sys.executable, "-c", stalled], stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"searching for the" not in shown:
            shown += os.read(screen, 1000) or pytest.fail("no progress was shown")
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert process.returncode == -signal.SIGINT
    assert sorted(path.name for path in Path().iterdir()) == ["a.npz", "data"]


def test_certify_imports_no_other_verb_or_claim():
    script = (
        "import sys; from certsep.cli.main import main; main(['certify', 'data/iris.csv']);"
        "print(*sys.modules)"
    )
    loaded = set(python("-c", script).out.split())
    assert "certsep.cli.certify" in loaded
    others = ["cli.check", "theory", "claims.cells", "claims.regression.prove"]
    assert not loaded & {"multiprocessing", *(f"certsep.{name}" for name in others)}


def test_deferred_names_are_listed_like_the_others():
    assert set(certsep.__all__) <= set(dir(certsep))
