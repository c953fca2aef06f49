"""Deliberately false variants of the papers' bounds. Each gives achieved / bound."""

import itertools
from fractions import Fraction as F

import numpy as np
from hypothesis import assume

import certsep
from certsep import theory
from certsep.audit import statements


def closed_form_over(X, y, gamma, exponent):
    built = theory.relu_separator(X, y, "closed-form", gamma)
    R, gamma = built.radius, built.gamma
    return built.margin_squared * ((1 + 2 * R / gamma) ** exponent - 1) / (4 * R * (R + gamma))


def exponent_n_plus_one(X, y):
    """Theorem 2.3 with N + 1 in place of 2N."""
    return closed_form_over(X, y, "paper", len(y) + 1)


def exponent_three_halves_n(X, y):
    """Theorem 2.3 at the sharp γ, with ⌈3N/2⌉ + 1 in place of 2N."""
    return closed_form_over(X, y, "sharp", -(-3 * len(y) // 2) + 1)


def polynomial_margin(X, y):
    """Algorithm 2 keeps a margin of γ/N⁹."""
    built = theory.relu_separator(X, y, "closed-form")
    return built.margin_squared / (built.gamma / len(y) ** 9) ** 2


def widest_gamma(X, y):
    """The greatest γ, squared, at which Algorithm 1 can serve the outermost point."""
    first = max(range(len(y)), key=lambda row: sum(cell**2 for cell in X[row]))
    others = [x for x, label in zip(X, y, strict=True) if label != y[first]]
    return certsep.certify_sets([X[first]], others).margin.lower_squared


def gamma_past_the_sharp_one(X, y):
    """Algorithm 1 is feasible at γ = δ²/3.9R, if δ < R."""
    found = theory.geometry(X, y)
    assume(found.delta_squared < found.radius_squared)
    return widest_gamma(X, y) * F(39, 10) ** 2 * found.radius_squared / found.delta_squared**2


def gamma_without_the_radius(X, y):
    """Algorithm 1 is feasible at γ = δ²/8d."""
    return widest_gamma(X, y) / (theory.geometry(X, y).delta_squared / (8 * len(X[0]))) ** 2


def gamma_linear_in_delta(X, y):
    """Algorithm 1 is feasible at γ = δ/100d."""
    return widest_gamma(X, y) * (100 * len(X[0])) ** 2 / theory.geometry(X, y).delta_squared


def in_the_plane(X):
    assume(len(X[0]) <= 2)
    return [[*x, 0][:2] for x in X]


def six_times_p(X, y):
    """Theorem 2.2(i) with 6p."""
    return statements.event_probability(in_the_plane(X), y) / 6


def p_with_a_lower_power(X, y):
    """Theorem 2.2(i) with the power d - 1 in place of d, and a hundredth of the constant."""
    found = theory.geometry(X, y)
    lost = 8 * found.radius**2 / found.delta_squared
    return statements.event_probability(in_the_plane(X), y) / (lost / 100)


def runs(X, y):
    """The runs of one label on a line, and the points' distances past each start, over δ."""
    assume(len(X[0]) == 1)
    rows = sorted((F(t), label) for (t,), label in zip(X, y, strict=True))
    changes = [(a, b) for a, b in itertools.pairwise(rows) if a[1] != b[1]]
    delta = min(b[0] - a[0] for a, b in changes) / 2
    starts = [rows[0][0] - delta, *((a[0] + b[0]) / 2 for a, b in changes)]
    past = [[float((t - start) / delta) for start in starts] for (t,) in X]
    return np.array([rows[0][1], *(b[1] for _, b in changes)]), np.array(past)


def sigmoid(t):
    return (1 + np.tanh(t / 2)) / 2


def base_ten(X, y):
    """Min and Chung's equation (4) with the logarithm in base 10, at ε = 1/10."""
    labels, past = runs(X, y)
    steps = np.diff(labels, prepend=0)
    scale = np.log10(10 * np.sqrt(len(steps)) * np.linalg.norm(steps))
    return 0.1 / np.abs(sigmoid(scale * past) @ steps - y).max()


def one_hot_below_ln_three(X, y):
    """The scale ln 2.9/δ gives each point's own class half the output."""
    labels, past = runs(X, y)
    shares = -np.diff(sigmoid(np.log(2.9) * past), append=0)
    return 2 * (shares * (labels == np.c_[y])).sum(axis=1).min()


def cell_numbers_within_a_seventh(X, y):
    """Min and Chung's Lemma 3.1 with an error of 1/7 in place of 1/4."""
    return statements.cell_numbers(X, y) / F(7, 4)


FALSE_BOUNDS = [
    exponent_n_plus_one,
    exponent_three_halves_n,
    polynomial_margin,
    gamma_past_the_sharp_one,
    gamma_without_the_radius,
    gamma_linear_in_delta,
    six_times_p,
    p_with_a_lower_power,
    base_ten,
    one_hot_below_ln_three,
    cell_numbers_within_a_seventh,
]
