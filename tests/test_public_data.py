"""Published data sets with known answers. They are not distributed, so these tests may skip."""

import json
import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, run, run_copied_checker

FOLDER = Path(os.environ.get("CERTSEP_PUBLIC_DATA", ROOT.parent / "shared/data"))
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="CERTSEP_PUBLIC_DATA is not a folder")


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tables/sonar.csv", "0.00108045313530046"),
        ("tables/wdbc.data --label 1 --drop 0", "0.0000413713684254524"),
        ("tables/wine.data --label 0 --classes 2 3", "0.308824520159437"),
        ("tables/iris.data --classes Iris-setosa Iris-versicolor", Fraction(10427, 15600)),
        ("tables/iris.data --classes Iris-setosa Iris-virginica", Fraction(2823, 1150)),
        ("tables/iris.data --classes Iris-versicolor Iris-virginica", None),
        ("tables/banknote_authentication.csv", None),
        ("tables/ionosphere.csv", None),
        ("mnist.npz --label y_train --classes 2 7", "5.19025521303470"),
        ("mnist.npz --label y_train --classes 3 8", None),
    ],
)
def test_known_answers(command, expected):
    name, *flags = command.split()
    [result] = json.loads(run("certify", FOLDER / name, *flags, "-o", "c", "--json").out)["results"]
    margin = result["margin"]
    assert result["separable"] is (expected is not None)
    assert margin is None or margin["exact"]
    if isinstance(expected, Fraction):
        assert margin["lower_squared"] == f"{expected.numerator:x}/{expected.denominator:x}"
    else:
        assert (margin and margin["decimal"]) == expected
    run("export", FOLDER / name, *flags, "-o", "p")
    assert run_copied_checker("c", "p").code == 0


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    "name", ["tables/sonar.csv", "tables/banknote_authentication.csv", "mnist.npz"]
)
def test_compact_layers(name):
    path = FOLDER / name
    if name == "mnist.npz":
        with np.load(path) as mnist:
            rows = np.flatnonzero(np.isin(mnist["y_train"], (3, 8)))[:5000]
            np.savez(path := "pair.npz", X=mnist["X_train"][rows], y=mnist["y_train"][rows])
    assert run("construct", "relu", path, "--method", "compact", "-o", "net.npz").code == 0
    assert run("certify", path, "--network", "net.npz", "--expect", "separable").code == 0


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize("command", ["iris.data", "wine.data --label 0"])
def test_sigmoid_classifiers(command):
    name, *flags = command.split()
    given = FOLDER / "tables" / name, *flags
    result = run("construct", "sigmoid", *given, "-o", "n.npz", "--certificate", "c", "--json")
    assert json.loads(result.out)["shape"][0] <= 7
    run("export", *given, "--network", "n.npz", "-o", "p")
    assert run_copied_checker("c", "p").code == 0
