"""A regression as users have it, and the fit on what is kept."""

import formulaic
import numpy as np
import pandas as pd
import patsy
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers import as_document, failed_condition
from statsmodels.miscmodels.ordinal_model import OrderedModel

import certsep
from certsep import InputError, detect_separation

pytestmark = pytest.mark.usefixtures("workspace")
LINKS = sm.families.links


@pytest.fixture
def frame():
    """Every level of a and of b has every outcome, but their cell (q, 2) has only the lowest."""
    rng = np.random.default_rng(0)
    a, b = np.repeat(["p", "q"], 30), np.tile([1, 2, 3], 20)
    count = rng.integers(0, 3, 60) * ((a != "q") | (b != 2))
    rank = pd.Categorical.from_codes(count, ["none", "few", "many"], ordered=True)
    columns = {"a": a, "b": b, "x": rng.normal(size=60), "count": count, "rank": rank}
    columns |= {"y": (count > 0).astype(int), "word": np.where(count > 0, "yes", "no")}
    return pd.DataFrame(columns, index=range(100, 160))


CELL = tuple(range(31, 60, 3))


@pytest.mark.parametrize(
    ("outcome", "family", "lowest"),
    [
        ("y", "binomial", "0"),
        ("word", "binomial", "no"),
        ("I(count > 0)", "binomial", "0"),
        ("C(word)", "binomial", "no"),
        ("count", "poisson", "0"),
        ("rank", "ordinal", "none"),
        ("rank", "multinomial", "none"),
    ],
)
def test_an_interaction_with_a_pure_cell(frame, outcome, family, lowest):
    assert (
        detect_separation(f"{outcome} ~ a + C(b) + x", data=frame, family=family).kind == "overlap"
    )
    formula = f"{outcome} ~ a * C(b) + x"
    result = detect_separation(formula, data=frame, family=family)
    assert (result.separated_rows, result.variables) == (CELL, ("a:C(b)",))
    assert result.separated_index == tuple(100 + row for row in CELL)
    assert result.levels == (f"a = q with b = 2 has {outcome} = {lowest} in all 10 rows",)
    infinite = {
        name.rpartition("a[")[2]: s for name, s in result.coefficients.items() if s != "finite"
    }
    assert infinite == {"T.q]:C(b)[T.2]": "-inf"}
    result.save("c", version=2)
    loaded = certsep.Certificate.load("c")
    assert certsep.check(loaded, formula, data=frame).coefficients == result.coefficients
    with pytest.raises(certsep.InvalidCertificateError, match="digest"):
        certsep.check(loaded, formula.replace("*", "+"), data=frame)


def test_a_formulas_certificate_is_about_its_design(frame):
    result = detect_separation("y ~ a * C(b) + np.exp(x)", frame)
    X = formulaic.model_matrix("a * C(b) + np.exp(x)", frame)
    assert result.columns == tuple(X.columns)
    assert failed_condition(as_document(result, 2), X.to_numpy(), frame["y"].to_numpy()) is None


def test_a_certificate_cannot_add_an_intercept_to_a_formula():
    frame = pd.DataFrame({"x": [1, 2], "y": [0, 1]})
    result = detect_separation("y ~ 0 + x", frame)
    assert certsep.check(result, "y ~ 0 + x", data=frame).kind == "overlap"
    with pytest.raises(certsep.InvalidCertificateError, match="adds an intercept"):
        certsep.check(detect_separation(frame[["x"]], frame["y"]), "y ~ 0 + x", data=frame)


@pytest.mark.parametrize(("family", "model"), [("binomial", sm.MNLogit), ("multinomial", sm.Logit)])
def test_a_certificate_cannot_change_a_models_family(family, model):
    X, y = np.array([[1.0], [2.0]]), np.array([0, 1])
    result = detect_separation(X, y, False, family=family)
    with pytest.raises(certsep.InvalidCertificateError, match=f"the certificate is {family}"):
        certsep.check(result, model(y, X))


def test_gaps_weights_polars_and_counts_in_a_formula(frame):
    frame.loc[131, "x"], frame.loc[100, "word"] = np.nan, None
    weights = (frame.index != 134).astype(int)
    formula = "y + I(1 - y) ~ a * C(b) + I(x > 0)"  # a comparison would hide the gap
    for data in (frame, pl.from_pandas(frame)):
        result = detect_separation(formula, data=data, sample_weight=weights)
        assert result.separated_rows == CELL[2:]
        assert np.flatnonzero(~result.keep).tolist() == list(CELL)
        assert "missing cells in column 'x'" in str(result)
    assert detect_separation("y ~ .", data=frame[["y", "a", "b"]]).columns[1:] == ("a[T.q]", "b")


def test_narrow_integers_do_not_overflow_in_a_product():
    frame = pd.DataFrame({"u": [1, 2, 16], "v": [1, 2, 16], "y": [0, 0, 1]}, dtype=np.int8)
    assert detect_separation("y ~ u:v", frame).coefficients["u:v"] == "+inf"


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("a + x", {}, "needs an outcome"),
        ("y ~ x | a", {}, r"fixed effects as \+ C\(name\)"),
        ("y ~ (x", {}, "cannot be evaluated"),
        ("y ~ dose", {}, "cannot be evaluated: .*dose"),
        ("z ~ x", {}, "cannot be evaluated: .*z"),
        ("y ~ np.log(x)", {}, "cannot be evaluated: .*null"),
        ("y ~ I(1 / (b - 1))", {}, "is not always finite"),
        ("y ~ C(a, levels=['p'])", {}, "cannot be evaluated"),
        ("y + x + b ~ a", {}, "one column, or successes"),
        ("word ~ x", {"family": "ordinal"}, "have no order"),
        ("y ~ x", {"data": {"y": [0], "x": [0]}}, "needs a data frame as data, not dict"),
        ("y ~ x", {"data": pd.DataFrame({"y": [0], "x": [2**60]})}, "float64 would round"),
        ("y ~ x", {"data": pd.DataFrame({"y": [0], "x": [None]})}, "no row is left"),
        ("y ~ x", {"fit_intercept": False}, "fit_intercept does not go with a formula"),
        ("y ~ x", {"categorical": "b"}, "categorical does not go"),
        ("y ~ x", {"y": [0, 1]}, "y does not go"),
    ],
)
def test_a_bad_formula(frame, formula, options, message):
    with pytest.raises(InputError, match=message):
        detect_separation(formula, **{"data": frame} | options)


TERMS = " ~ a * C(b) + x"
MODELS = {
    "logit": ("binomial", lambda f: smf.logit("y" + TERMS, f)),
    "probit": ("binomial", lambda f: smf.probit("y" + TERMS, f)),
    "fractional": ("binomial", lambda f: smf.logit("I(count / 2)" + TERMS, f)),
    "cloglog": (
        "binomial",
        lambda f: smf.glm("y" + TERMS, f, family=sm.families.Binomial(LINKS.CLogLog())),
    ),
    "grouped": (
        "binomial",
        lambda f: smf.glm("count + I(2 - count)" + TERMS, f, family=sm.families.Binomial()),
    ),
    "mnlogit": ("multinomial", lambda f: smf.mnlogit("count" + TERMS, f)),
    "ordered": ("ordinal", lambda f: OrderedModel.from_formula("rank" + TERMS, f)),
    "poisson": ("poisson", lambda f: smf.poisson("count" + TERMS, f, offset=f["b"])),
    "glm": ("poisson", lambda f: smf.glm("count" + TERMS, f, family=sm.families.Poisson())),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_of_statsmodels(frame, name):
    family, build = MODELS[name]
    frame.loc[100, "x"] = np.nan
    result = detect_separation(model := build(frame))
    assert (result.family, result.variables) == (family, ("a:C(b)",))
    assert result.separated_index == tuple(100 + row for row in CELL)
    assert set(result.coefficients.values()) == {"finite", "-inf"}
    assert certsep.check(result, model).coefficients == result.coefficients
    if family == "ordinal":
        assert result.classes == ("none", "few", "many")


def test_models_of_arrays_and_their_weights(frame):
    X, y = np.c_[np.ones(4), [0, 1, 2, 3]], np.array([0, 1, 0, 1])
    family = sm.families.Binomial()
    assert detect_separation(sm.Logit(y, X).fit(disp=0)).kind == "overlap"
    assert detect_separation(sm.Logit(y[:2], X[:2, 1:] + 1)).kind == "overlap"  # no intercept
    for weights in ("freq_weights", "var_weights"):
        model = sm.GLM(y, X, family, **{weights: np.array([1, 0, 1, 1])})
        assert detect_separation(model).separated_rows == (0, 2, 3)
    gappy = frame[["x"]].where(frame["x"] > -1)
    ranks = frame["rank"].cat.set_categories(["none", "unused", "few", "many"])
    assert detect_separation(sm.MNLogit(ranks, frame[["x"]])).classes == ("none", "few", "many")
    dropping = sm.MNLogit(10 * frame["count"], gappy, missing="drop")
    assert detect_separation(dropping).classes == (0, 10, 20)
    ordered = OrderedModel(frame["rank"], frame[["x"]])
    assert detect_separation(ordered).classes == ("none", "few", "many")
    assert detect_separation(OrderedModel(y * 10, X[:, 1:])).classes == (0, 10)
    with pytest.raises(certsep.InvalidCertificateError, match="the certificate is binomial"):
        certsep.check(detect_separation(sm.Logit(y, X)), sm.Poisson(y, X))


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.DomainWarning")
@pytest.mark.parametrize(
    ("build", "options", "message"),
    [
        (lambda y, X: sm.OLS(y, X), {}, "OLS is not covered"),
        (lambda y, X: sm.GLM(y, X), {}, "Gaussian GLM"),
        (lambda y, X: sm.GLM(y, X, sm.families.Binomial(LINKS.Log())), {}, "the link Log is not"),
        (lambda y, X: sm.GLM(y, X, sm.families.Poisson(LINKS.Identity())), {}, "link Identity"),
        (lambda y, X: sm.GLM(3 * y, X, sm.families.Binomial()), {}, "use a Poisson model"),
        (lambda y, X: sm.Poisson(y, X), {"family": "ordinal"}, "of the poisson family"),
        (lambda y, X: sm.Logit(y, X), {"y": [0, 1, 0]}, "y does not go with a model"),
    ],
)
def test_a_model_that_is_not_covered(build, options, message):
    model = build(np.array([0, 1, 0]), np.array([[1.0], [2], [4]]))
    with pytest.raises(InputError, match=message):
        detect_separation(model, **options)


@pytest.mark.parametrize("kind", ["matrix", "dataframe", "model"])
def test_two_indicator_columns_are_announced(frame, kind):
    if kind == "model":
        given = [smf.glm("word" + TERMS, frame, family=sm.families.Binomial())]
    else:
        given = patsy.dmatrices("word" + TERMS, frame, return_type=kind)[::-1]
    result = detect_separation(*given)
    assert set(result.coefficients.values()) == {"finite", "+inf"}
    assert "of which 'word[no]' is the success; the signs for 'word[yes]' are the" in str(result)
    assert "indicators" not in str(detect_separation([[0], [1]], [[1, 0], [1, 1]]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("family", "fit"), [("binomial", sm.Logit), ("poisson", sm.Poisson)])
def test_statsmodels_converges_on_what_is_kept(family, fit, seed):
    rng = np.random.default_rng(seed)
    site, x = rng.integers(0, 8, 90), rng.normal(size=90)
    y = rng.integers(0, 2 if family == "binomial" else 4, 90) * ~np.isin(site, [seed % 2, 5])
    X = np.c_[site[:, None] == np.arange(1, 8), x, 2 * x]
    result = detect_separation(X, y, family=family)
    exog = sm.add_constant(X[result.keep][:, result.keep_columns], has_constant="add")
    fitted = fit(y[result.keep], exog).fit(disp=0)  # any warning would be an error
    assert (result.kind, fitted.mle_retvals["converged"]) == ("quasi-complete", True)
    assert max(*abs(fitted.params), *fitted.bse) < 5
    whole = sm.add_constant(X, has_constant="add")[result.keep]
    assert np.linalg.matrix_rank(whole) == np.linalg.matrix_rank(exog) == exog.shape[1]
