"""A message names the keyword in Python, and the flag in the command."""

import ast
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from helpers import ROOT, run

import certsep
from certsep import InputError
from certsep.runtime.isolation import isolated
from certsep.runtime.text import Caller, argument, called_as, option
from certsep.runtime.workers import LocalProcesses, workers_for

pytestmark = pytest.mark.usefixtures("workspace")
COMMAND = Caller(is_command=True)
# Not the variables of a style sheet, which are written "--ink:" and "var(--ink)".
FLAG = re.compile(r"(?<![\w-])(?<!var\()--(?:[a-z][a-z-]*+(?!:)|$)")


def flags_spelt_in(source):
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    parts = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    texts = [node for node in texts if node.value != "--" or node in parts]  # alone, a line style
    return [flag for node in texts for flag in FLAG.findall(str(node.value))]


def test_the_rule_sees_a_flag_in_a_message_and_nowhere_else():
    source = '"""As --json."""\nf("--drop", f"{a} (see --on-missing)", f"say --{b}")\n'
    assert sorted(flags_spelt_in(source)) == ["--", "--drop", "--on-missing"]
    assert flags_spelt_in('f("a { --ink: red; color: var(--ink) }", "--")') == []


def test_only_the_commands_spell_a_flag_by_hand():
    found = {
        str(path): flags_spelt_in(path.read_text("utf-8"))
        for path in ROOT.glob("certsep/**/*.py")
        if path.relative_to(ROOT).parts[1] not in ("cli", "trusted", "checker.py")
        and path != ROOT / "certsep/runtime/text.py"
    }
    assert {path: flags for path, flags in found.items() if flags} == {}


@pytest.mark.parametrize(
    "arguments",
    [
        "certify data/iris.csv --time-limit -1",
        "certify data/iris.csv --jobs 0",
        "certify data/iris.csv --skip -1",
        "certify data/iris.csv --divide 0",
        "certify data/iris.csv --separator ab",
        "certify data/iris.csv --encoding none",
        "certify data/iris.csv --sheet 1",
        "errors data/cross.csv --effort -1",
        "detect data/trial.csv --time-limit -1",
        "construct relu data/cross.csv --gamma 99",
        "construct relu data/cross.csv --gamma wide",
        "construct relu data/cross.csv --radius 0.001",
        "construct relu data/cross.csv --method max-margin --width 0",
        "construct relu data/cross.csv --method compact --width 3",
        "construct sigmoid data/cross.csv --epsilon 0",
        "construct sigmoid data/cross.csv --max-intervals 0",
        "construct sigmoid data/cross.csv --direction 0,0",
        "sweep data/cross.csv --widths 0",
        "sweep data/cross.csv --widths 2 --depths 0",
        "sweep data/cross.csv --widths 2 --max-biases 0",
        "sweep data/cross.csv --widths 2 --second-bias none",
        "sweep data/cross.csv --widths 2 --confidence 2",
        "sweep data/cross.csv --how-wide --max-width 0",
        "audit data/cross.csv --eta 2",
        "audit data/cross.csv --total-time-limit -1",
    ],
)
def test_the_command_names_the_flag_with_the_bad_value(arguments):
    words = arguments.split()
    result = run(*words)
    assert result.code == 2
    assert result.err.splitlines()[-1].startswith(f"error: {words[-2]} ")


def test_python_names_the_keyword_even_after_a_command_failed():
    assert run("certify", "data/iris.csv", "--time-limit", -1).code == 2
    with pytest.raises(InputError, match=r"^time_limit must be"):
        certsep.certify([[0], [1]], [0, 1], time_limit=-1)


def test_a_name_that_is_no_flag_of_the_verb_stays_as_it_is():
    with called_as(Caller(is_command=True, takes={"max_width"})):
        assert [argument("max_width"), argument("delta")] == ["--max-width", "delta"]


@pytest.mark.parametrize("name", ["--drop", "time_limit", "it's", 'a "b" c', "a\\n", "größe m"])
def test_the_advice_works_as_it_is_written_and_leaves_the_users_text_alone(name):
    cells = {"u": [1, 2, 4], name: ["1", "x", "3"], "v": ["4", "5", "z"], "w": [7, 9, 8]}
    pd.DataFrame(cells | {"label": ["a", "b", "a"]}).to_csv("a.csv", index=False)
    with pytest.raises(InputError, match=re.escape(f"column {name!r}")) as caught:
        certsep.load_data("a.csv", drop="w")
    keywords = re.search(r"try (.*?)( \(read so far|$)", str(caught.value))[1]
    assert eval(f"certsep.load_data('a.csv', {keywords})").X.tolist() == [[1], [2], [4]]
    message = run("certify", "a.csv").err.strip()
    assert f"column {name!r}" in message
    flags = shlex.split(re.search(r"try (.*?)( \(read so far|$)", message)[1])
    assert flags == ["--drop", name, "--drop", "v"]
    assert run("certify", "a.csv", *flags).code == 0


def test_advice_on_an_option_that_the_function_lacks_names_the_one_that_has_it():
    X = pd.DataFrame({"u": [1, 2, None, None, None], "v": [None, None, 3, 4, 5]})
    with pytest.raises(InputError, match=re.escape("see load_data(..., drop=...)")):
        certsep.detect_separation(X, [0, 1, 0, 1, 0])
    with called_as(Caller(takes=["categorical"], otherwise="load_data")):
        assert option("categorical", "u") == 'categorical="u"'


def test_the_readers_helper_follows_each_call():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet()):
        for row in (["u", "label"], [1, "a"], [2, "b"]):
            sheet.append(row)
    book.save(Path("a.xlsx"))
    assert "choose with --sheet" in run("certify", "a.xlsx").err
    with pytest.raises(InputError, match=r"choose with sheet=\.\.\."):
        certsep.load_data("a.xlsx")
    with called_as(COMMAND):
        assert isolated(option, "header", False) == "--no-header"


class Advice:
    def run(self, kind, number):
        return option(kind, number)


def test_workers_follow_the_caller():
    with ThreadPoolExecutor(1) as threads:
        for executor in (threads, LocalProcesses(1)):
            with workers_for(Advice(), executor) as workers:
                with called_as(COMMAND):
                    assert list(workers.run([("skip", [2])], 1)) == [("skip", "--skip 2")]
                assert list(workers.run([("skip", [2])], 1)) == [("skip", "skip=2")]
