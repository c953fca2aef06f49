"""``certify --scheme joint`` and ``certify --classifier``, from the files to a check."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import python, run

from certsep import Network

pytestmark = pytest.mark.usefixtures("workspace")
SIZES, JOINT = "data/sizes.csv", ["--scheme", "joint"]
SCORES = Network.dense(
    [([[1], [-1]], [0, 3]), ([[2, 0], [1, 0], [0, 0]], [-3, -0.5, 0])], ["relu", "linear"]
)


def result_of(*arguments):
    [result] = json.loads(run("certify", *arguments, "--json").out)["results"]
    return result


def test_the_joint_record_names_each_rival():
    found = result_of("data/iris.csv", *JOINT)
    assert (found["scheme"], found["separable"], found["undecided"]) == ("joint", False, None)
    assert found["lines"] == [row + 2 for row in found["rows"]]
    assert found["rivals"] == ["virginica" if row < 100 else "versicolor" for row in found["rows"]]
    assert result_of(SIZES, *JOINT)["margin"]["lower_squared"] == "3/1c"
    assert not result_of(SIZES, *JOINT, "--no-intercept")["separable"]


def test_exit_codes():
    assert run("certify", SIZES, *JOINT, "--expect", "separable").code == 0
    assert run("certify", SIZES, *JOINT, "--expect", "inseparable").code == 1
    SCORES.save("net.npz")
    for question in (JOINT, ["--classifier", "net.npz"]):
        late = run("certify", SIZES, *question, "--time-limit", 0, "-o", "c", "--report", "r")
        assert (late.code, late.out[:10], Path("c").exists()) == (3, "Undecided:", False)
        assert "Undecided" in Path("r").read_text("utf-8")
        assert "time limit" in result_of(SIZES, *question, "--time-limit", 0)["undecided"]


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.slow
def test_a_reduced_checker_confirms_both_after_a_network(activation):
    Network.dense([([[1], [-1]], [0, 3])], activation).save("net.npz")
    np.savez("scores.npz", coef=[[2, 0], [1, 0], [0, 0]], intercept=[-3, -0.5, 0])
    inputs = SIZES, "--network", "net.npz"
    run("export", *inputs, "-o", "p", "--checker", "k.py", "--format-version", 2)
    for question in (JOINT, ["--classifier", "scores.npz"]):
        assert run("certify", *inputs, *question, "-o", "c").code == 0
        assert json.loads(run("check", "c", *inputs, "--json").out)["results"][0]["layers"] == 1
        assert python("-I", "-S", "k.py", "c", "p").code == 0
        assert "give --network" in run("check", "c", SIZES).err


@pytest.mark.parametrize("name", ["net.npz", "net.onnx"])
def test_a_network_as_the_classifier_is_the_network_that_check_takes(name):
    SCORES.save(name)
    assert (
        run("certify", SIZES, "--classifier", name, "-o", "c", "--report", "r").out[:6] == "Right:"
    )
    assert f"certsep check c {SIZES} --network {name}" in Path("r").read_text("utf-8")
    assert "the network makes no error" in run("check", "c", SIZES, "--network", name).out
    assert '"is_last_layer": true' in run("check", "c", SIZES, "--network", name, "--json").out
    run("export", SIZES, "--network", name, "-o", "p", "--checker", "k.py", "--format-version", 2)
    assert "the network makes no error" in python("-I", "-S", "k.py", "c", "p").out


def test_arrays_may_name_their_classes_and_be_judged_on_two():
    np.savez(
        "m.npz",
        coef_=[[0], [1], [2]],
        intercept_=[0, -1, -3],
        classes_=["small", "medium", "large"],
    )
    found = result_of(SIZES, "--classifier", "m.npz")
    assert (found["wrong_rows"], found["lines"], found["rivals"]) == ([1], [3], ["small"])
    assert (found["margin"], found["separable"]) == (None, True)
    np.savez("two.npz", coef=[-1], intercept=2)
    two = "--classes", "small", "large"
    assert run("certify", SIZES, "--classifier", "two.npz", *two, "--norm", 1, "-o", "c").code == 0
    assert "on 2 of the 3 rows" in run("check", "c", SIZES, *two).out


def test_a_classifier_of_three_classes_is_not_judged_on_two():
    np.savez(
        "m.npz", coef=[[0], [1], [2]], intercept=[0, -1, -3], classes=["small", "medium", "large"]
    )
    result = run("certify", SIZES, "--classifier", "m.npz", "--classes", "small", "large")
    assert (result.code, "of two classes" in result.err) == (2, True)


def test_hints():
    SCORES.save("net.npz")
    assert "--scheme joint" in run("certify", SIZES, "--scheme", "ovr").out
    assert "--scheme joint" not in run("certify", "data/iris.csv").out
    assert "--scheme joint" not in run("certify", "data/cross.csv", "--scheme", "ovr").out
    for scheme in ("ovo", "joint"):
        asked = "certify", SIZES, "--network", "net.npz", "--scheme", scheme
        assert "give it as --classifier" in run(*asked).out
        assert "--classifier" not in run(*asked, "--layer", 1).out


@pytest.mark.parametrize("question", [JOINT, ["--classifier", "m.npz"]])
@pytest.mark.parametrize("last", ["3,<b>", "0,<b>"])
def test_a_report_keeps_text_as_text(question, last):
    Path("t.csv").write_text(f"<i>,y\n0,a\n1,b\n{last}\n")
    np.savez("m.npz", coef=[[2], [0], [1]], intercept=[-3, 0, -0.5])
    assert run("certify", "t.csv", *question, "--report", "r").code == 0
    page = Path("r").read_text("utf-8")
    assert ("<b>" in page, "<i>" in page, "&lt;b&gt;" in page) == (False, False, True)
    assert ("<th>Rival</th>" in page) == last.startswith("0")
    assert page.count("<circle") == (0 if question is JOINT and last.startswith("0") else 3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--scheme joint --norm 1", "norm 2 only"),
        ("--scheme joint --classes small large", "--classes does not go with"),
        ("--scheme joint --jobs 2", "--jobs does not go with"),
        ("--classifier net.npz --layer all", "--layer all does not go with"),
        ("--classifier net.npz --scheme ovr", "--scheme does not go with"),
        ("--classifier net.npz --no-intercept", "--no-intercept does not go with"),
        ("--classifier net.npz --layer 1", "not in scores"),
        ("--classifier net.npz --network net.npz", "must be one layer"),
        ("--classifier net.npz -o net.npz", "one of the inputs"),
        ("--classifier absent.npz", "absent.npz"),
        ("--classifier bare.npz", "needs the arrays coef, intercept"),
        ("--classifier nan.npz", "nan.npz: coef, row 0, column 0"),
        ("--classifier data/iris.csv", "cannot be read as"),
    ],
)
def test_bad_input(flags, message):
    SCORES.save("net.npz")
    np.savez("bare.npz", coef=[1])
    np.savez("nan.npz", coef=[np.nan], intercept=0)
    result = run("certify", SIZES, *flags.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err
