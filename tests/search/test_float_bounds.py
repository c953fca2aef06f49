"""Bounds from float products are never better than the exact test's, whatever is proposed."""

import math
from fractions import Fraction

import numpy as np
import pytest
from helpers import gaussian
from scipy import sparse

import certsep
from certsep.exact.convert import as_matrix
from certsep.exact.norms import squared_distance
from certsep.exact.system import ExactSystem, FilteredSystem, Weights
from certsep.runtime.deadline import Deadline
from certsep.search import support, tuning
from certsep.search.float_bounds import PLACES, FloatBounds
from certsep.search.float_system import FloatSystem, Proposal

KINDS = {
    "float64": lambda X: X,
    "float32, used in place": lambda X: np.tile(X, (60, 1)).astype("f4"),
    "tiny": lambda X: X * 1e-200,
    "far off": lambda X: X + 1e6,
    "unlike columns": lambda X: X * 2.0 ** np.linspace(0, 90, X.shape[1]),
    "thirds": lambda X: np.rint(X * 99).astype(int).astype(object) * Fraction(1, 3),
    "sparse": lambda X: sparse.csr_array(X * (np.abs(X) > 1)),
}


@pytest.mark.parametrize("norm", [1, 2, math.inf])
@pytest.mark.parametrize("has_intercept", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_float_bounds_lie_outside_the_exact_ones(kind, has_intercept, norm):
    random = np.random.default_rng(len(kind))
    points = as_matrix(KINDS[kind](random.standard_normal((40, 30))), "X")
    view = FilteredSystem.of(points, np.ones(points.n_rows, np.int8), has_intercept).view
    normal = random.standard_normal(view.shape[1])
    if not has_intercept:  # so that far-off points are on both sides too
        normal -= normal.mean()
    scores = view.times(normal)
    signs = np.where(scores > scores.mean() * has_intercept, 1, -1).astype(np.int8)
    system = FilteredSystem(points, signs, has_intercept, view)
    floats, exact = FloatSystem.of(system), ExactSystem(points, signs, has_intercept)
    assert FloatBounds.applies(system)
    bounds = FloatBounds(system, floats, norm)

    plane, lower = bounds.lower(normal, Deadline())
    score, _ = exact.least_score(plane)
    true_lower = squared_distance(max(score, Fraction(0)), plane.coef, norm)
    assert true_lower * Fraction(99, 100) <= lower <= true_lower
    assert bounds.lower(-normal, Deadline())[1] == 0

    shares, groups = random.random(40), system.groups[:40]
    shares /= np.bincount(groups, shares)[groups]
    rounded = support.in_floats(floats, Proposal(np.arange(40), shares, normal))
    assert np.bincount(groups, rounded.weights).tolist() == [2**PLACES] * system.n_groups
    weights = Weights(tuple(rounded.rows), tuple(rounded.weights), 2**PLACES)
    true_upper = exact.upper_squared(exact.residual(weights), norm)
    assert true_upper <= bounds.upper(weights) <= true_upper * Fraction(101, 100)


@pytest.mark.parametrize("shear", [0, 1e7])
def test_bounds_are_tight_whether_or_not_floats_suffice(shear):
    X, y = gaussian(400, 30, gap=0.1)
    X[:, 0] += shear * X[:, 1]
    bounds, exact = (certsep.certify(X, y, margin=mode).margin for mode in ("bounds", "exact"))
    assert bounds.lower_squared <= exact.lower_squared <= bounds.upper_squared
    assert bounds.upper_squared <= tuning.TIGHT * bounds.lower_squared


def test_a_false_float_bound_is_caught_by_the_verifier(monkeypatch):
    upper = FloatBounds.upper
    monkeypatch.setattr(FloatBounds, "upper", lambda *given: upper(*given) * Fraction(999, 1000))
    with pytest.raises(RuntimeError, match="further apart"):
        certsep.certify(*gaussian(400, 30), margin="bounds")
