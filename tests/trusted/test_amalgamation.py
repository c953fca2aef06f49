"""The checker is its parts and no more, and a reduced one refuses what it lacks."""

import ast
import json
import sys
from pathlib import Path

import pytest
from helpers import ROOT, python, run

from certsep.trusted.amalgamation import FULL_CHECKER, PARTS, amalgamate

pytestmark = pytest.mark.usefixtures("workspace")
FROZEN = ROOT / "tests/frozen/1"
TREE = ast.parse(amalgamate())


def ask(script, *arguments):
    return python("-I", "-S", script, *arguments)


def test_the_committed_checker_is_not_stale():
    assert FULL_CHECKER.read_text("utf-8") == amalgamate(), "python -m certsep.trusted.amalgamation"


def test_every_part_is_listed():
    files = {path.stem for path in (ROOT / "certsep/trusted").glob("*.py")}
    assert files == {*PARTS, "__init__", "amalgamation"}
    with pytest.raises(ValueError, match="no part named 'pair'"):
        amalgamate(["pair"])


def test_no_part_replaces_a_name_or_a_rule_of_another():
    defined = []
    for node in TREE.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            defined += map(ast.unparse, getattr(node, "targets", None) or [node.target])
    assert [name for name in defined if defined.count(name) > 1] == []


def test_the_checker_uses_no_assert_no_float_and_only_the_standard_library():
    for node in ast.walk(TREE):
        assert not isinstance(node, ast.Assert | ast.Div)
        assert not isinstance(getattr(node, "value", None), float)
        assert getattr(node, "id", None) != "float"
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", node.names[0].name)
            assert module.split(".")[0] in sys.stdlib_module_names


def test_every_function_says_what_it_establishes():
    functions = [node for node in ast.walk(TREE) if isinstance(node, ast.FunctionDef)]
    assert [node.name for node in functions if not ast.get_docstring(node)] == []


@pytest.mark.parametrize("part", PARTS)
def test_a_part_brings_what_it_imports(part):
    names = {"__name__": "reduced"}
    exec(amalgamate([part]), names)
    assert names["IS_REDUCED"]


@pytest.mark.parametrize(
    ("part", "cert", "named"),
    [
        ("problem_file", "separable", "a problem file"),
        ("dense", "separable", "dense"),
        ("pooling", "pooled/separable", "maxpool"),
        ("inverse", "overlap/inverse", "inverse"),
        ("cells", "smooth/cells", "cells"),
    ],
)
def test_a_reduced_checker_names_what_it_lacks(part, cert, named):
    cert = FROZEN / f"{cert}.json"
    # These import some of those parts.
    later = {"graph", "functions", "piecewise", "enclosed_joint", "enclosed_errors"}
    parts = {"pairs"} if part == "problem_file" else set(PARTS) - {part, *later}
    Path("reduced.py").write_text(amalgamate(parts))
    assert ask(FULL_CHECKER, cert, cert.with_name("problem.json")).code == 0
    result = ask("reduced.py", cert, cert.with_name("problem.json"))
    assert (result.code, result.out) == (2, "")
    assert "no part for" in result.err
    assert f"'{named}'" in result.err


@pytest.mark.parametrize("activation", ["softplus", "sigmoid 2", "relu ", "Tanh"])
def test_an_activation_without_a_rule_is_an_error(activation):
    problem = json.loads((FROZEN / "smooth/problem.json").read_text())
    problem["layers"][0]["activation"] = activation
    Path("p").write_text(json.dumps(problem))
    result = ask(FULL_CHECKER, FROZEN / "smooth/enclosure.json", "p")
    assert (result.code, result.out) == (2, "")
    assert "expected one of" in result.err


def test_a_plain_table_needs_no_problem_file():
    run("certify", "data/breast_cancer.csv", "-o", "c")
    record = json.loads(run("export", "data/breast_cancer.csv", "--checker", "k.py", "--json").out)
    assert (record["checker"], record["output"], record["reads_data"]) == ("k.py", None, True)
    assert Path("k.py").read_text() == amalgamate(["pairs", "plain_csv"])
    assert "0.0000413713684254524 (exact)" in ask("k.py", "c", "data/breast_cancer.csv").out


def test_a_tables_checker_takes_bundles_only_for_many_classes_and_no_regression():
    run("certify", "data/iris.csv", "-o", "c")
    run("export", "data/iris.csv", "--checker", "all.py", "-o", "p")
    for data in ("data/iris.csv", "p"):
        assert ask("all.py", "c", data).out.count("covers 3 of 3 pairs") == 3
    run("export", "data/iris.csv", "--classes", "setosa", "virginica", "--checker", "two.py")
    assert "no part for 'certsep-bundle'" in ask("two.py", "c", "data/iris.csv").err
    run("detect", "data/corner.csv", "-o", "c")
    assert "no part for ('complete', 'balance')" in ask("all.py", "c", "data/corner.csv").err
    assert "complete separation" in ask(FULL_CHECKER, "c", "data/corner.csv").out


@pytest.mark.parametrize(
    "cert", ["pooled/separable", "smooth/cells", "smooth/enclosure", "overlap/inverse"]
)
def test_a_networks_checker_has_the_parts_of_its_layers(cert):
    cert = FROZEN / f"{cert}.json"
    inputs = cert.with_name("points.csv"), "--network", cert.with_name("network.npz")
    assert "can hold a network" in run("export", *inputs, "-o", "p", "--checker", "k.py").out
    assert ask("k.py", cert, "p").code == 0
    assert ("def max_pool" in Path("k.py").read_text()) == (cert.parent.name == "pooled")


@pytest.mark.parametrize(
    ("text", "flags", "reason"),
    [
        ("x;y\n0;a\n1;b\n", "", "is not a plain CSV (line 1: "),
        ("x,label\n0,a\n1,b\n2,b\n", "--missing 2", "other rows or labels"),
        ("x,label\n0,a\n1,b\n", "--divide 3", "other columns or numbers"),
        ("x,label\n0,a\n0.1,b\n", "--numbers binary", "other columns or numbers"),
        ("x,z,label\n0,0,a\n1,1,b\n", "--drop z", "other columns or numbers"),
    ],
)
def test_export_says_when_the_checker_would_read_something_else(text, flags, reason):
    Path("t.csv").write_text(text)
    result = run("export", "t.csv", *flags.split(), "--checker", "k.py")
    assert reason in result.out
    assert "-o PROBLEM" in result.out
    run("certify", "t.csv", *flags.split(), "-o", "c")
    run("export", "t.csv", *flags.split(), "-o", "p")
    assert (ask("k.py", "c", "p").code, ask("k.py", "c", "t.csv").code) == (0, 2)


@pytest.mark.parametrize("flags", ["", "--checker data/corner.csv", "--checker k -o k"])
def test_export_needs_an_output_that_replaces_nothing_it_uses(flags):
    before = Path("data/corner.csv").read_bytes()
    assert run("export", "data/corner.csv", *flags.split()).code == 2
    assert Path("data/corner.csv").read_bytes() == before
    assert not Path("k").exists()
