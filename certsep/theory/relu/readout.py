"""The linear weights that separate a class after a ReLU layer, and the scores that they give."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from certsep.exact.linear import Integers, long_integer
from certsep.exact.matrix import Indices, Mask
from certsep.exact.numbers import binary_exponent, fraction, sum_of_squares
from certsep.theory.relu.responses import Responses
from certsep.theory.sample import Sample

_SHORT_BITS, _KEPT_BITS = 96, 32  # a lazy weight longer than the first is rounded to the second


@dataclass(frozen=True)
class Readout:
    """Neuron l has the weight ``numerators[l] / denominator``, and the intercept is added."""

    numerators: tuple[int, ...]
    denominator: int
    intercept: Fraction = Fraction(0)

    @classmethod
    def of(cls, weights: Sequence[Fraction], intercept: Fraction = Fraction(0)) -> Readout:
        """Put weights over one denominator."""
        common = math.lcm(*{weight.denominator for weight in weights})
        numerators = tuple(w.numerator * (common // w.denominator) for w in weights)
        return cls(numerators, common, intercept)

    @cached_property
    def weights(self) -> tuple[Fraction, ...]:
        return tuple(fraction(value, self.denominator) for value in self.numerators)

    @cached_property
    def squared_norm(self) -> Fraction:
        return fraction(sum_of_squares(self.numerators), self.denominator**2)

    def margin_squared(self, least_score: Fraction) -> Fraction:
        """Return the squared margin that a least score amounts to, or 0 if it is not positive."""
        return fraction(
            max(least_score.numerator, 0) ** 2 * self.squared_norm.denominator,
            least_score.denominator**2 * self.squared_norm.numerator or 1,
        )


class _Sums:
    """Running sums of weight times feature. Over balls, `low` and `high` enclose them."""

    def __init__(self, n_rows: int) -> None:
        self.low = self.high = np.zeros(n_rows, dtype=object)

    def add(
        self, weight: int, values: Integers, spread: Integers | None, wanted: Mask | bool = True
    ) -> None:
        if spread is None:
            _add(self.low, weight, values, wanted)
            return
        if self.high is self.low:
            self.high = self.low.copy()
        spread = spread if weight > 0 else -spread
        _add(self.low, weight, values - spread, wanted)
        _add(self.high, weight, values + spread, wanted)


def _add(sums: Integers, weight: int, values: Integers, wanted: Mask | bool) -> None:
    rows = np.flatnonzero((values > 0) & wanted)
    sums[rows] += values[rows] * np.array([long_integer(weight)], dtype=object)


def papers_readouts(sample: Sample, responses: Responses, gamma: Fraction) -> list[Readout]:
    """Run Algorithm 2: from the last neuron back, a = s(1 + |score so far|)/γ.

    Over balls, the score so far is bounded over the whole ball, as Theorem 2.4 asks.
    """
    ratio, n = responses.step / gamma, len(sample)
    # Each step divides by the ratio's denominator once, so this many keep γa whole throughout.
    one = long_integer(ratio.denominator) ** (n - 1)
    positions = np.argsort(sample.order)
    tasks = [(code, _Sums(n), [0] * n) for code in sample.positives]
    for neuron, values in responses.backwards("computing the readout"):
        row, spread = sample.order[neuron], responses.spread(neuron)
        for code, sums, weights in tasks:
            reach = max(abs(sums.low[row]), abs(sums.high[row]))
            size = int(one + reach * ratio.numerator // ratio.denominator)
            weights[neuron] = size if sample.codes[row] == code else -size
            sums.add(weights[neuron], values, spread, positions < neuron)
    return [
        Readout(tuple(w * gamma.denominator for w in weights), int(one) * gamma.numerator)
        for *_, weights in tasks
    ]


def lazy_weights(
    sample: Sample,
    responses: Responses,
    blocks: Sequence[Indices],
    ceiling: tuple[Fraction, Fraction],
    code: int,
) -> list[Fraction]:
    """Give each neuron, from the last back, just the weight that lifts its block's scores to 1.

    With the ceiling (γ, 2R), no weight is rounded past (1 + 2R Σ|later weights|)/γ, which is all
    that the proof of the margin bound asks of it.
    """
    gamma, greatest_feature = ceiling
    sums, denominator, later = _Sums(len(sample)), 1, Fraction(0)
    weights = [Fraction(0)] * len(blocks)
    for neuron, values in responses.backwards("computing the readout"):
        block = blocks[neuron]
        sign = 1 if sample.codes[block[0]] == code else -1
        one = denominator / responses.step
        needs = ((one - sign * int(sums.low[row])) / values[row] for row in block)
        if (size := max(needs) / denominator) <= 0:
            continue
        size = min(_shortened(size), (1 + greatest_feature * later) / gamma)
        weights[neuron], later = sign * size, later + size
        if (factor := size.denominator // math.gcd(size.denominator, denominator)) > 1:
            sums.low *= factor
            denominator *= factor
        sums.add(int(weights[neuron] * denominator), values, None)
    return weights


def _shortened(size: Fraction) -> Fraction:
    if size.numerator.bit_length() + size.denominator.bit_length() <= _SHORT_BITS:
        return size
    grid = Fraction(2) ** (binary_exponent(size) - _KEPT_BITS)
    return math.ceil(size / grid) * grid


def least_scores(
    sample: Sample, responses: Responses, readouts: Sequence[Readout]
) -> list[Fraction]:
    """Score every row afresh, and return each readout's least signed score, or a bound on it."""
    all_sums = [_Sums(len(sample)) for _ in readouts]
    for neuron, values in responses.backwards("verifying every row"):
        spread = responses.spread(neuron)
        for sums, readout in zip(all_sums, readouts, strict=True):
            sums.add(readout.numerators[neuron], values, spread)
    found = []
    for code, sums, readout in zip(sample.positives, all_sums, readouts, strict=True):
        is_own = sample.codes == code
        low, high = (
            fraction(int(end), readout.denominator) * responses.step + readout.intercept
            for end in (sums.low[is_own].min(), sums.high[~is_own].max())
        )
        found.append(min(low, -high))
    return found
