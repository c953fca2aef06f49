"""The statements that a hunt tries to refute. Each gives achieved / bound on one data set.

What certsep builds is judged here in plain fractions, without its own verification, so that a fault
in either shows as a counterexample.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from certsep.claims.separability.api import certify
from certsep.exact.real import Real, exp, greatest, least, log, sqrt, total
from certsep.problem import Problem
from certsep.theory.quantity import Quantity, formula_of, root, rounded_down
from certsep.theory.relu.bounds import neuron_probability
from certsep.theory.relu.construction import Construction, build
from certsep.theory.relu.cover import build_on_balls, cover_of
from certsep.theory.relu.events import planar_probability
from certsep.theory.sample import Sample, Scales


def lp_neurons(X: Any, y: Any) -> Fraction:
    """Algorithm 1: the LP's neurons meet both γ inequalities, with norm ≤ 1 and features ≤ 2R."""
    return min(_of_neurons(*case) for case in _built(X, y, "lp"))


def closed_form_neurons(X: Any, y: Any) -> Fraction:
    """Closed form (certsep): the neurons x/R meet the same conditions."""
    return min(_of_neurons(*case) for case in _built(X, y, "closed-form"))


def readout_margin(X: Any, y: Any) -> Quantity:
    """Theorem 2.3: Algorithm 2's scores are at least 1, and 1/‖a‖ ≥ √N·M(γ, N)."""
    cases = itertools.chain(_built(X, y, "lp"), _built(X, y, "closed-form"))
    return root(min(_of_readouts(sample, built, built.scales.gamma) for sample, built in cases))


def compact_margin(X: Any, y: Any) -> Quantity:
    """Shared neurons (certsep): lazy weights on n neurons score 1, and 1/‖a‖ ≥ √n·M(γ, n)."""
    cases = _built(X, y, "compact")
    return root(min(_of_readouts(sample, built, built.scales.gamma) for sample, built in cases))


def cover_margin(X: Any, y: Any) -> Quantity:
    """Theorem 2.4: the weights for a cover of N balls score 1, and 1/‖a‖ ≥ √N·M(γ/2, N)."""
    squares = []
    for sample, scales in _settings(X, y):
        built = build_on_balls(cover_of(sample, scales), "lp", sample.deadline)
        square = _of_readouts(sample, built, scales.gamma / 2)
        squares.append(_provided(min(built.least_scores), square))
    return root(min(squares))


def more_coordinates(X: Any, y: Any) -> Quantity:
    """Lemma 2.1: putting the inputs beside a layer's features does not lower the margin."""
    sample, built = next(_built(X, y, "closed-form"))
    features, is_first = _features(sample, built), sample.codes == 0
    joined = [[*row, *x] for row, x in zip(features, X, strict=True)]
    more, fewer = (certify(each, is_first, margin="exact").margin for each in (joined, features))
    return root(more.lower_squared / fewer.lower_squared if more and fewer else 0)


def event_probability(X: Any, y: Any) -> Quantity:
    """Theorem 2.2(i): in the plane, P(B_i) ≥ p."""
    sample, scales = next(_settings(X, y))
    p = neuron_probability(delta_squared=scales.delta_squared, radius=scales.radius, dimension=2)
    return rounded_down(_least_chance(sample, scales) / formula_of(p))


def better_event_probability(X: Any, y: Any) -> Quantity:
    """A better p (certsep): in the plane, P(B_i) ≥ δ³/256R³."""
    sample, scales = next(_settings(X, y))
    p = sqrt(scales.delta_squared**3) / (256 * scales.radius**3)
    return rounded_down(_least_chance(sample, scales) / p)


def sigmoid_error(X: Any, y: Any) -> Quantity:
    """Min-Chung 2.1: with the natural logarithm in equation (4), the error is at most ε."""
    line, ratios = _Line.of([t for (t,) in X], y), []
    for epsilon in (Fraction(1, 2), Fraction(1, 100)):
        errors = [line.output(epsilon, t) - label for (t,), label in zip(X, y, strict=True)]
        ratios.append(epsilon / _largest(errors))
    return rounded_down(least(*ratios))


def sigmoid_argmax(X: Any, y: Any) -> Quantity:
    """One-hot scale (certsep): ln 3/δ gives each point's own class more than half the output."""
    line, owns = _Line.of([t for (t,) in X], y), []
    for (t,), label in zip(X, y, strict=True):
        shares = itertools.pairwise([*line.hidden(log(3) / line.delta * _JUST_OVER, t), 0])
        pairs = zip(shares, line.labels, strict=True)
        owns.append(total(a - b for (a, b), each in pairs if each == label))
    return rounded_down(2 * least(*owns))


def cell_numbers(X: Any, y: Any) -> Quantity:
    """Min-Chung 3.1: on the grid of the points' coordinates, each cell's number is within 1/4."""
    axes = [column for column in zip(*X, strict=True) if len(set(column)) > 1]
    place, numbered = 1, []
    for column in axes:
        values = sorted(set(column))
        numbered.append([place * values.index(t) for t in column])
        place *= len(values)
    lines = [_Line.of(*each) for each in zip(axes, numbered, strict=True)]
    delta, epsilon = min(line.delta for line in lines), Fraction(1, 4 * len(axes))
    errors = [
        total(
            line._replace(delta=delta).output(epsilon, column[row]) - numbers[row]
            for line, column, numbers in zip(lines, axes, numbered, strict=True)
        )
        for row in range(len(y))
    ]
    return rounded_down(Fraction(1, 4) / _largest(errors))


_JUST_OVER = 1 + Fraction(1, 2**64)  # the intervals are open, so δ is just below half a gap


class _Line(NamedTuple):
    """Runs of one label on a line: where each starts, and half the least gap between them."""

    boundaries: list[Fraction]
    labels: list[int]
    delta: Fraction

    @classmethod
    def of(cls, heights: Sequence[Any], y: Any) -> _Line:
        rows = sorted(zip(map(Fraction, heights), y, strict=True))
        changes = [(a, b) for a, b in itertools.pairwise(rows) if a[1] != b[1]]
        delta = min(b[0] - a[0] for a, b in changes) / 2
        boundaries = [rows[0][0] - delta, *((a[0] + b[0]) / 2 for a, b in changes)]
        return cls(boundaries, [rows[0][1], *(b[1] for _, b in changes)], delta)

    def hidden(self, scale: Real, t: Fraction) -> list[Any]:
        return [1 / (exp(scale * (boundary - t)) + 1) for boundary in self.boundaries]

    def output(self, epsilon: Fraction, t: Fraction) -> Real:
        """Run the network whose targets are the labels, at the scale of equation (4)."""
        steps = [b - a for a, b in itertools.pairwise([0, *self.labels])]
        scale = log(sqrt(len(steps) * _dot(steps, steps)) / epsilon) / self.delta
        return total(step * high for step, high in zip(steps, self.hidden(scale, t), strict=True))


def _largest(errors: Sequence[Real]) -> Real:
    return greatest(*errors, *(error * -1 for error in errors))


def _settings(X: Any, y: Any) -> Iterator[tuple[Sample, Scales]]:
    sample = Sample.of(Problem.of(X, y))
    for gamma in ("paper", "sharp", Scales.of(sample.geometry).gamma / 1000):
        yield sample, Scales.of(sample.geometry, gamma)


def _built(X: Any, y: Any, method: str) -> Iterator[tuple[Sample, Construction]]:
    return ((sample, build(sample, scales, method)) for sample, scales in _settings(X, y))


def _values(sample: Sample, built: Construction) -> list[list[Fraction]]:
    """Return w·x + b, with one row a point."""
    layer = built.network.layers[0]
    return [
        [_dot(w, x) + b for w, b in zip(layer.weight, layer.bias, strict=True)]
        for x in map(sample.points.point, range(len(sample)))
    ]


def _dot(first: Sequence[Any], second: Sequence[Any]) -> Fraction:
    return sum((a * b for a, b in zip(first, second, strict=True)), Fraction(0))


def _features(sample: Sample, built: Construction) -> list[list[Fraction]]:
    return [[max(value, Fraction(0)) for value in row] for row in _values(sample, built)]


def _provided(condition: Fraction, ratio: Fraction) -> Fraction:
    """Count a ratio that is 1 by design only if it fails, since it could not steer a search."""
    return ratio if condition >= 1 else max(condition, Fraction(0))


def _of_neurons(sample: Sample, built: Construction) -> Fraction:
    values, gamma, rows = _values(sample, built), built.scales.gamma, built.rows
    own = min(values[row][neuron] for neuron, row in enumerate(rows))
    opposed = max(
        values[later][neuron]
        for neuron, row in enumerate(rows)
        for later in rows[neuron:]
        if sample.codes[later] != sample.codes[row]
    )
    longest = max(Fraction(1), *(_dot(w, w) for w in built.network.layers[0].weight))
    highest = max(gamma, *map(max, values))
    ratio = min(-opposed / gamma, 2 * built.scales.radius / highest)
    return _provided(min(own / gamma, 1 / longest), ratio)


def _of_readouts(sample: Sample, built: Construction, gamma: Fraction) -> Fraction:
    """Return 1/‖a‖² over its bound, provided that the scores reach 1."""
    radius, features, ratios = built.scales.radius, _features(sample, built), []
    bound = 4 * radius * (radius + gamma) / ((1 + 2 * radius / gamma) ** (2 * built.width) - 1)
    for code, readout in zip(sample.positives, built.readouts, strict=True):
        signs = [1 if each == code else -1 for each in sample.codes]
        scores = (s * _dot(readout.weights, row) for s, row in zip(signs, features, strict=True))
        ratios.append(_provided(min(scores), 1 / (_dot(readout.weights, readout.weights) * bound)))
    return min(ratios)


def _least_chance(sample: Sample, scales: Scales) -> Real:
    gamma, radius = scales.gamma, scales.radius
    return least(*(planar_probability(sample, at, gamma, radius) for at in range(len(sample))))


# Each with the dimension that it is about, if it is about only one.
STATEMENTS: dict[Callable[[Any, Any], Fraction | Quantity], int | None] = {
    lp_neurons: None,
    closed_form_neurons: None,
    readout_margin: None,
    compact_margin: None,
    cover_margin: None,
    more_coordinates: None,
    event_probability: 2,
    better_event_probability: 2,
    sigmoid_error: 1,
    sigmoid_argmax: 1,
    cell_numbers: None,
}
