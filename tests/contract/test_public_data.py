"""Published data sets with known answers. They are not distributed, so these tests may skip."""

import json
from fractions import Fraction

import numpy as np
import pytest
from helpers import PUBLIC_DATA as FOLDER
from helpers import run, run_copied_checker, to_hex

from certsep import certify, load_data

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not FOLDER.is_dir(), reason="CERTSEP_PUBLIC_DATA is not a folder"),
]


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
        ("tables/agaricus-lepiota.data --label 0", "0.274959710564587"),
        ("tables/heart_scale", None),
        ("tables/a1a", None),
        ("tables/weather.numeric.arff", None),
        ("tables/winequality-red.csv --classes 3 8", "0.405608944536742"),
        (
            "tables/penguins.csv --label species --columns 2,3,4,5 --classes Adelie Chinstrap",
            Fraction(10030022500, 676704033769),
        ),
        ("tables/Raisin_Dataset.xlsx", None),
        ("tables/titanic.tab", None),
        ("tables/heart_disease.tab", None),
        ("tables/voicepath.csv", None),
        ("tables/iris.sav --classes versicolor virginica", None),
        ("tables/iris.dta --classes versicolor virginica", None),
        ("tables/colon.mat", "6.64886191180769"),
        ("separation/endometrial.csv", None),
        ("separation/silvapulle1981.csv", None),
        ("separation/csepdat1.csv", Fraction(1, 4)),
        ("separation/ovldat1.csv", None),
        ("separation/glmdr_complete.txt.gz", Fraction(100)),
        ("separation/glmdr_quasi.txt.gz", None),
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
        assert margin["lower_squared"] == to_hex(expected)
    else:
        assert (margin and margin["decimal"]) == expected
    assert run("check", "c", FOLDER / name).code == 0
    run("export", FOLDER / name, *flags, "-o", "p")
    assert run_copied_checker("c", "p").code == 0


@pytest.mark.parametrize(
    ("name", "label", "shape", "label_name"),
    [
        ("tables/agaricus-lepiota.data", 0, (8124, 117), 0),
        ("tables/heart_scale", None, (270, 13), "label"),
        ("tables/a1a", None, (1605, 119), "label"),
        ("tables/weather.numeric.arff", None, (14, 7), "play"),
        ("tables/winequality-red.csv", None, (1599, 11), "quality"),
        ("tables/penguins.csv", "species", (333, 10), "species"),
        ("tables/Raisin_Dataset.xlsx", None, (900, 7), "Class"),
        ("tables/titanic.tab", None, (2201, 8), "survived"),
        ("tables/heart_disease.tab", None, (297, 25), "diameter narrowing"),
        ("separation/HDSS.rda", "WTSSHI", (300, 14), "WTSSHI"),
        ("tables/colon.mat", None, (62, 2000), "Y"),
        ("tables/ionosphere.csv", None, (351, 34), 34),
        ("tables/banknote_authentication.csv", None, (1372, 4), 4),
        ("separation/endometrial.csv", None, (79, 3), "HG"),
        ("separation/silvapulle1981.csv", None, (35, 1), "y"),
        ("separation/ovldat1.csv", None, (25, 2), "y"),
        ("separation/glmdr_quasi.txt.gz", None, (10, 1), "y"),
        ("mnist.npz", "y_test", (10_000, 784), "y_test"),
    ],
)
def test_every_row_and_column_is_read(name, label, shape, label_name):
    data = load_data(FOLDER / name, label)
    assert (data.X.shape, data.label_name, data.warnings) == (shape, label_name, ())


@pytest.mark.parametrize(("name", "kind"), [("iris.sav", np.float64), ("iris.dta", np.float32)])
def test_iris_as_statistical_packages_store_it(name, kind):
    stored, text = load_data(FOLDER / "tables" / name), load_data("data/iris.csv")
    assert stored.X.tolist() == text.X.astype(float).astype(kind).tolist()
    assert stored.y.tolist() == text.y.tolist()


@pytest.mark.parametrize(("other", "margin"), [(2, "0.387513808164848"), (3, "1.32880814515306")])
def test_margins_that_were_published_rounded_to_nearest(other, margin):
    wine = load_data(FOLDER / "tables/wine.data", 0)
    rows = np.isin(wine.y, (1, other))
    squared = certify(wine.X[rows], wine.y[rows]).margin.lower_squared
    half_a_digit = Fraction(5, 10 ** (len(margin) - 1))
    assert (Fraction(margin) - half_a_digit) ** 2 < squared < (Fraction(margin) + half_a_digit) ** 2


def test_a_wrong_default_is_pointed_out():
    assert "perhaps column 0 (3 values)" in run("certify", FOLDER / "tables/wine.data").err
    assert "looks like an ID" in load_data(FOLDER / "tables/wdbc.data", 1).warnings[0]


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


@pytest.mark.usefixtures("workspace")
@pytest.mark.parametrize(
    ("command", "kind", "n_rows", "infinite"),
    [
        ("separation/endometrial.csv", "quasi-complete", 13, {"NV": "+inf"}),
        (
            "separation/silvapulle1981.csv",
            "quasi-complete",
            33,
            {"(Intercept)": "-inf", "ghqs": "+inf"},
        ),
        ("separation/csepdat1.csv", "complete", 25, None),
        ("separation/ovldat1.csv", "overlap", 0, {}),
        ("separation/glmdr_complete.txt.gz", "complete", 8, None),
        ("separation/glmdr_quasi.txt.gz", "quasi-complete", 8, None),
        ("tables/ionosphere.csv", "quasi-complete", 38, None),
        ("tables/a1a", "quasi-complete", 187, None),
        ("tables/weather.numeric.arff", "quasi-complete", 4, {"outlook=overcast": "+inf"}),
        ("tables/banknote_authentication.csv", "overlap", 0, {}),
        ("tables/heart_scale", "overlap", 0, {}),
        ("tables/Raisin_Dataset.xlsx", "overlap", 0, {}),
    ],
)
def test_regressions(command, kind, n_rows, infinite):
    found = json.loads(run("detect", FOLDER / command, "-o", "c", "--problem", "p", "--json").out)
    assert (found["kind"], len(found["separated_rows"])) == (kind, n_rows)
    assert infinite in (
        None,
        {name: s for name, s in found["coefficients"].items() if s != "finite"},
    )
    assert run_copied_checker("c", "p").code == 0
