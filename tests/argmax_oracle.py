"""Argmax layers by their definitions, in plain Fractions, and small problems to try them on."""

import itertools
from fractions import Fraction

from flint import fmpq, fmpq_mat
from helpers import cell_kinds, dot
from hypothesis import strategies as st


@st.composite
def labelled_points(draw, most_rows=9, most_classes=4):
    """Pairs (X, y) with two classes or more, most of them labelled by a layer."""
    d, cells = draw(st.integers(1, 3)), draw(st.just(st.integers(-3, 3)) | cell_kinds).map(Fraction)
    n = draw(st.integers(min(4, most_rows - 1), most_rows))
    X = draw(st.lists(st.lists(cells, min_size=d, max_size=d), min_size=n, max_size=n))
    if draw(st.integers(0, 3)):  # by the nearest of the first few points
        centres = X[: draw(st.sampled_from(range(most_classes, 1, -1)))]
        y = [max(range(len(centres)), key=lambda k: nearness(x, centres[k])) for x in X]
    else:
        y = draw(st.lists(st.integers(0, most_classes - 1), min_size=n, max_size=n))
    return X, y if len(set(y)) > 1 else [y[0] + 1, *y[1:]]


def nearness(x, centre):
    return 2 * dot(x, centre) - dot(centre, centre)


def leads(coef, intercept, X, y, classes):
    """Each row's least lead over another class."""
    found = []
    for x, label in zip(X, y, strict=True):
        scores = [dot(w, x) + Fraction(b) for w, b in zip(coef, intercept, strict=True)]
        found.append(scores.pop(list(classes).index(label)) - max(scores))
    return found


def system_row(x, own, rival, classes):
    """The row's features and its coefficients of the intercepts."""
    signs = [(label == own) - (label == rival) for label in classes]
    return [sign * Fraction(value) for sign in signs for value in x], signs


def assert_jointly_proved(cert, X, y, fit_intercept=True):
    """Hold a certificate's public fields to their definitions."""
    weights, classes = cert.weights, cert.classes
    assert classes == tuple(sorted(set(y)))
    assert min(weights.values()) > 0
    assert sum(weights.values()) == 1
    assert all(rival in classes and rival != y[row] for row, rival in weights)
    assert cert.rows == tuple(sorted({row for row, _ in weights}))
    rows = zip(*(system_row(X[row], y[row], rival, classes) for row, rival in weights), strict=True)
    gap, balance = ([dot(weights.values(), c) for c in zip(*part, strict=True)] for part in rows)
    assert not (fit_intercept and any(balance))
    if not cert.separable:
        assert not any(gap)
        assert cert.coef is cert.intercept is cert.margin is None
        return
    least = min(leads(cert.coef, cert.intercept, X, y, classes))
    assert least > 0
    assert fit_intercept or not any(cert.intercept)
    assert cert.margin.lower_squared == least**2 / (2 * sum(dot(w, w) for w in cert.coef))
    assert cert.margin.upper_squared == dot(gap, gap) / 2


def squared_joint_margin(X, y, fit_intercept=True):
    """Try every support: the margin is the least bound that any weights give, or 0."""
    classes = sorted(set(y))
    pairs = [(x, own, k) for x, own in zip(X, y, strict=True) for k in classes if k != own]
    rows = [system_row(*each, classes) for each in pairs]
    gram = [[dot(a, b) for b, _ in rows] for a, _ in rows]
    sums = [[1, *(signs if fit_intercept else ())] for _, signs in rows]
    supports = (
        s for size in range(len(rows)) for s in itertools.combinations(range(len(rows)), size + 1)
    )
    return min(bound for s in supports if (bound := best_bound_on(s, gram, sums)) is not None)


def best_bound_on(support, gram, sums):
    size, width = len(support), len(sums[0])
    table = [[*(gram[i][j] for j in support), *sums[i], 0] for i in support]
    table += [[*(sums[i][k] for i in support), *[0] * width, int(not k)] for k in range(width)]
    exact = fmpq_mat([[fmpq(*value.as_integer_ratio()) for value in row] for row in table])
    reduced, rank = exact.rref()
    values = [Fraction(0)] * (size + width + 1)
    for row in reduced.tolist()[:rank]:
        values[next(j for j, v in enumerate(row) if v)] = Fraction(int(row[-1].p), int(row[-1].q))
    if values[-1] or min(values[:size]) < 0:
        return None
    return -values[size] / 2  # the multiplier of the sum is minus the squared length
