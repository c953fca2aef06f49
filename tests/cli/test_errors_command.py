"""`certsep errors`, its files and its report; and the frozen samples of its certificates."""

import json
import pickle
from pathlib import Path

import pytest
from helpers import FROZEN, python, run, run_copied_checker

import certsep

pytestmark = pytest.mark.usefixtures("workspace")
TABLE = "u,kind\n0,<i>\n1,<i>\n,b\n9,<i>\n2,<i>\n5,c\n4,b\n5,b\n6,b\n7,b\n8,b\n0.5,b\n"
CHOSEN = ["table.csv", "--classes", "<i>", "b", "--missing", "drop"]


@pytest.fixture(autouse=True)
def _table(workspace):
    Path("table.csv").write_text(TABLE)


def test_the_suspects_come_worst_first_with_their_lines():
    result = run("errors", *CHOSEN)
    lines = result.out.splitlines()
    assert result.code == 0
    assert lines[0].startswith("For <i> and b, the best plane makes exactly 2 errors, on ")
    assert "not a proved mistake" in lines[1]
    assert [line.split() for line in lines[4:]] == [
        ["line", "5", "of", "table.csv", "<i>", "6"],
        ["line", "13", "of", "table.csv", "b", "2.5"],
    ]


def test_json_and_check_agree():
    record = json.loads(run("errors", *CHOSEN, "--json", "-o", "cert.json").out)
    assert (record["lower"], record["upper"], record["is_exact"]) == (2, 2, True)
    assert (record["lines"], record["distances"], record["stopped"]) == (
        [5, 13],
        ["6", "2.5"],
        None,
    )
    assert (record["coef"], record["intercept"]) == (["1"], "-3")
    [checked] = json.loads(run("check", "cert.json", "table.csv", "--json").out)["results"]
    assert checked.pop("scope")["rows"] == 10
    assert checked.items() <= record.items()
    Path("table.csv").write_text(TABLE.replace("9,", "3,"))
    assert run("check", "cert.json", "table.csv").code == 1


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--effort", 0], "the effort of 0 steps"), (["--time-limit", 0], "the time limit of 0 s")],
)
def test_an_open_interval_is_an_answer(flags, reason):
    result = run("errors", *CHOSEN, *flags, "-o", "cert.json", "--report", "page.html")
    assert result.code == 0
    assert f"The interval is open because {reason}" in result.out
    assert reason in Path("page.html").read_text()
    assert "between" in run("check", "cert.json", "table.csv").out


def test_a_long_list_is_cut_short_in_text_alone():
    flags = ["data/three_rings.csv", "--effort", 3000]
    record = json.loads(run("errors", *flags, "--json").out)
    assert len(record["lines"]) == record["upper"] > 30
    assert f"and {record['upper'] - 30} more" in run("errors", *flags).out


def test_the_report_rings_the_suspects_and_keeps_labels_as_text():
    assert run("errors", *CHOSEN, "--report", "page.html").code == 0
    page = Path("page.html").read_text()
    assert "<i>" not in page
    assert page.count(' marked"') == 2
    assert "<td>line 5 of table.csv</td><td>&lt;i&gt;</td><td>6</td><td>9</td>" in page


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["data/iris.csv"], "choose them with --classes"),
        ([*CHOSEN, "--effort", -1], "--effort must be an integer of at least 0"),
        ([*CHOSEN, "-o", "table.csv"], "it is one of the inputs"),
    ],
)
def test_bad_input(flags, message):
    result = run("errors", *flags)
    assert result.code == 2
    assert message in result.err


def test_only_an_inseparable_answer_points_here():
    assert "`certsep errors`" in run("certify", "data/cross.csv").out
    assert "`certsep errors`" not in run("certify", "data/corner.csv").out
    assert "`certsep errors`" not in run("certify", "data/cross.csv", "--no-intercept").out


@pytest.mark.parametrize(("name", "fewest"), [("errors", 10), ("enclosed_errors", 4)])
def test_frozen_files_are_confirmed_by_every_checker(name, fewest):
    folder, sentence = FROZEN / "2" / name, f"exactly {fewest} errors."
    cert, data = folder / "cert.json", [folder / "points.csv"]
    if (folder / "network.npz").exists():
        data += ["--network", folder / "network.npz"]
    assert sentence in run("check", cert, *data).out
    run("export", *data, "-o", "problem.json", "--checker", "small.py", "--format-version", 2)
    assert sentence in python("-I", "-S", "small.py", cert, "problem.json").out
    assert sentence in run_copied_checker(cert, "problem.json").out


def test_the_frozen_pickle_is_the_frozen_certificate():
    folder = FROZEN / "2/errors"
    found = pickle.loads((folder / "result.pickle").read_bytes())
    assert found == certsep.Certificate.load(folder / "cert.json")
