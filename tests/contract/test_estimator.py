"""MaxMarginClassifier is the hard-margin SVC, and behaves as scikit-learn expects."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import gaussian, python
from sklearn.datasets import load_iris, load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import certsep


def test_two_classes_give_the_limit_of_svc():
    X, y = gaussian(80, 4, gap=0.3)
    ours = certsep.MaxMarginClassifier().fit(X, y)
    theirs = SVC(kernel="linear", C=1e9, tol=1e-9).fit(X, y)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-4)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-4)
    assert ours.support_.tolist() == sorted(theirs.support_)
    assert certsep.check(ours.certificate_, X, y).margin.is_exact


def test_many_classes_lead_by_one_at_the_support():
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), certsep.MaxMarginClassifier()).fit(X, y)
    scores = np.sort(pipeline.decision_function(X), axis=1)
    leads = scores[:, -1] - scores[:, -2]
    assert pipeline.score(X, y) == 1
    assert leads.min() == pytest.approx(1)
    assert leads[pipeline[-1].support_] == pytest.approx(1)


def test_an_overlap_raises_with_its_rows_or_gives_the_fewest_errors():
    X, y = [[0], [1], [2], [3], [4], [5], [6]], [0, 1, 0, 0, 1, 1, 1]
    with pytest.raises(certsep.InputError, match=r"all of the rows .*1.* right"):
        certsep.MaxMarginClassifier().fit(X, y)
    model = certsep.MaxMarginClassifier(on_overlap="fewest-errors").fit(X, y)
    assert model.predict(X).tolist() == [0, 0, 0, 0, 1, 1, 1]
    assert (model.support_.tolist(), model.certificate_.is_exact) == ([1], True)
    with pytest.raises(certsep.InputError, match="needs fit_intercept=True"):
        model.set_params(fit_intercept=False).fit(X, y)
    with pytest.raises(certsep.InputError, match="no linear classifier"):
        certsep.MaxMarginClassifier().fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"id": [2**60, 2**60 + 1], "x": [0.5, 0.5]}),
        [[2**60, 0.5], [2**60 + 1, 0.5]],
        np.array([[2**60], [2**60 + 1]]),
        np.array([[Fraction(2**60)], [Fraction(2**60 + 1)]]),
    ],
)
def test_the_proof_is_about_numbers_that_floats_would_round(X):
    with pytest.warns(UserWarning, match="too small for floats"):
        model = certsep.MaxMarginClassifier().fit(X, [0, 1])
    assert certsep.check(model.certificate_, X, [0, 1]).margin.lower_squared == Fraction(1, 4)


@pytest.mark.slow
@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("on_overlap", ["raise", "fewest-errors"])
def test_scikit_learns_checks_fail_only_where_their_classes_overlap(on_overlap):
    model = certsep.MaxMarginClassifier(on_overlap=on_overlap, effort=200)
    results = check_estimator(model, on_fail=None, on_skip=None)
    errors = [each["exception"] for each in results if each["status"] == "failed"]
    causes = [str(error.__cause__ or error) for error in errors]
    assert [cause for cause in causes if "no linear classifier" not in cause] == []
    assert len(results) > 40
    assert bool(errors) == (on_overlap == "raise")


def test_scikit_learn_is_imported_only_on_use():
    code = "from certsep import *; import sys; print('sklearn' in sys.modules)"
    assert python("-c", code).out == "False\n"
