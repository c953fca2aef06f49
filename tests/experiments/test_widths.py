"""How wide a random layer must be."""

import json
import math
from fractions import Fraction as F

import numpy as np
import pytest
from helpers import run
from scipy import stats

from certsep import audit, experiments, theory
from certsep.experiments.chances import least_chances
from certsep.experiments.experiment import Experiment, NetworkLaw
from certsep.problem import Problem
from certsep.theory.quantity import Quantity
from certsep.theory.relu.events import planar_probability
from certsep.theory.sample import Sample

X, Y = experiments.rings(n_each=5)


def test_two_points_by_hand():
    *_, free, closed, sampled, tried = experiments.required_widths(
        [[1, 0], [-1, 0]], [1, 0], trials=60
    )
    assert free.width == math.ceil(32 / 3 * 3 / 2 * (2 + math.log(10)))
    # The first point's event has the chance 1/π, and the second's 1/2.
    assert closed.width == next(n for n in range(99) if (1 - 1 / math.pi) ** n + 0.5**n <= 0.1)
    assert [each.is_statistical for each in (free, closed, sampled, tried)] == [0, 0, 1, 1]
    assert tried.width < sampled.width < free.width


@pytest.mark.parametrize("gamma", [F(0), F(5)])
def test_sampled_chances_lie_just_below_the_exact_ones(gamma):
    sample, reach = Sample.of(Problem.of(X, Y)), F(400)
    exact = [
        float(Quantity(planar_probability(sample, at, gamma, reach), "down"))
        for at in range(len(X))
    ]
    sampled = least_chances(sample, "sphere", gamma, reach, 0.05, seed=0)
    assert (sampled <= np.array(exact) + 1e-12).all()
    assert (sampled > 0.7 * np.array(exact)).all()


def test_a_rare_event_is_bounded_closely_or_not_at_all():
    """The middle point is served by few directions, and then by very few biases."""
    X = [[1, 0], *([F(63, 65), F(16, 65) * way] for way in (1, -1))]
    for scale, is_seen in ((1, True), (F(1, 10**5), False)):
        sample = Sample.of(
            Problem.of([[1 + (u - 1) * scale**2, v * scale] for u, v in X], [1, 0, 0])
        )
        exact = float(Quantity(planar_probability(sample, 0, F(0), F(1000)), "down"))
        bound = least_chances(sample, "sphere", F(0), F(1000), 0.05, seed=0)[0]
        assert exact / 2 < bound <= exact if is_seen else bound == 0


def test_biases_too_wide_for_floats_claim_nothing():
    sample = Sample.of(Problem.of(X, Y))
    assert not least_chances(sample, "gaussian", F(0), F(10**400), 0.05, seed=0).any()


def test_the_experiment_finds_the_least_width():
    width = int(experiments.required_widths(X, Y, eta=F(1, 4), max_bias=300, trials=40)[-1].width)
    job = Experiment.of(Problem.of(X, Y).only_pair(), 0)

    def is_shown(n):
        count = sum(
            job.run(NetworkLaw(n, F(300), scaled=False), k).verdict == "separable"
            for k in range(40)
        )
        return stats.binomtest(count, 40, 0.75, "greater").pvalue <= 0.05

    assert (is_shown(width - 1), is_shown(width)) == (False, True)


@pytest.mark.parametrize(
    ("options", "remark"), [({"trials": 5}, "too few"), ({"max_width": 2}, "too narrow")]
)
def test_the_experiment_says_why_it_has_no_width(options, remark):
    tried = experiments.required_widths(X, Y, **options)[-1]
    assert tried.width is None
    assert remark in tried.remark


def test_the_dimension_free_bound_on_the_papers_rings():
    sizes = {"n_points": 300, "n_smaller": 100, "delta_squared": 63.07**2, "radius": 359.42}
    assert theory.dimension_free_layer_width(**sizes, eta=0.1).digits(2) == "5600000"


def test_the_audit_marks_what_is_statistical():
    found = audit.audit_data(np.c_[X, np.ones(len(X))], Y, trials=30, only=["2.2", "Widths"])
    chances = [each for each in found.findings if each.statement.startswith("Theorem 2.2")]
    assert [each.status for each in chances] == ["holds statistically"] * 3
    assert chances[0].bound > chances[1].bound > chances[2].bound
    assert [each.is_statistical for each in found.widths] == [False] * 4 + [True] * 3


@pytest.mark.usefixtures("workspace")
def test_the_command():
    command = ["sweep", "data/cross.csv", "--how-wide", "--trials", 30]
    widths = json.loads(run(*command, "--json").out)["widths"]
    assert [each["width"]["decimal"] for each in widths[:2]] == ["40560", "1720809"]
    assert run(*command, "--csv").out.splitlines()[1].startswith("Theorem 1.3(i),sphere,R,40560,")
