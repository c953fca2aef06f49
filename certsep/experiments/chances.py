"""The chance P(B_i) that a random neuron serves each point, by Monte Carlo. It proves nothing."""

import math
from fractions import Fraction

import numpy as np
from scipy.special import rel_entr

from certsep.exact.float_view import Floats
from certsep.theory.sample import Sample

_WORK = 2 * 10**7  # heights of points along directions
_CUTS = 2.0 ** np.arange(-62, 2, 2)  # as shares of all the biases, at which lengths are cut off
_TOO_RARE = 1000  # a bound this many times below the sample's mean says nothing


@np.errstate(all="ignore")
def least_chances(
    sample: Sample, weights: str, gamma: Fraction, max_bias: Fraction, risk: float, seed: int
) -> Floats:
    """Bound every P(B_i) from below at once, but for this risk, with biases on [-λ, λ].

    For each direction, the biases that work are an interval. Cutting its length off only lowers it,
    and lets the bound of Hoeffding (1963, Theorem 1) on [0, 1] apply. That bound suits rare events
    only if the cut is near the usual length, so the risk is shared among many cuts and each point
    takes its best. A point that was served by too few directions, or by none, gets 0.
    """
    points, codes = sample.points.floats[sample.order], sample.codes[sample.order]
    size = sample.points.float_unit
    if not Fraction(1, 10**250) < max_bias / size < 10**250:
        return np.zeros(len(points))
    gap, reach = float(gamma / size), float(max_bias / size)
    draws = min(max(_WORK // len(points), 2000), 20_000)
    random = np.random.default_rng(seed)
    counts, sums = np.zeros((2, len(points) * len(_CUTS)))  # by point, and least cut not passed
    step = 2**17 // max(points.shape) + 1
    for start in range(0, draws, step):
        ways = random.standard_normal((points.shape[1], min(step, draws - start)))
        heights = points @ (ways / np.linalg.norm(ways, axis=0) if weights == "sphere" else ways)
        for code in range(len(sample.classes)):
            is_own = codes == code
            # The greatest of the last k opponents' heights, for each k from 0.
            highest = np.full((len(points) - is_own.sum() + 1, heights.shape[1]), -np.inf)
            np.maximum.accumulate(heights[~is_own][::-1], out=highest[1:])
            n_opponents = np.cumsum(~is_own[::-1])[::-1][is_own]
            top = np.minimum(-gap - highest, reach)[n_opponents]
            bottom = np.maximum(gap - heights[is_own], -reach)
            rows, columns = np.nonzero(top > bottom)
            shares = (top[rows, columns] - bottom[rows, columns]) / (2 * reach)
            bins = np.flatnonzero(is_own)[rows] * len(_CUTS) + np.searchsorted(_CUTS, shares)
            counts += np.bincount(bins, minlength=len(counts))
            sums += np.bincount(bins, shares, len(sums))
    counts, sums = (each.reshape(len(points), -1).cumsum(axis=1) for each in (counts, sums))
    means = np.minimum((sums / _CUTS + counts[:, -1:] - counts) / draws, 1)
    bounds: Floats = (_least_means(means, math.log(means.size / risk) / draws) * _CUTS).max(axis=1)
    bounds[bounds * _TOO_RARE < sums[:, -1] / draws] = 0
    # Without opponents, a neuron or its mirror image is positive, and mostly by γ.
    return np.where(sample.is_unopposed, np.maximum(0.5 - gap / (2 * reach), bounds), bounds)


def _least_means(means: Floats, divergence: float) -> Floats:
    """Bisect on the logarithm for the lesser numbers that are this far from the sample's means."""
    low, high = np.full(means.shape, -700.0), np.log(means)
    for _ in range(30):
        middle = (low + high) / 2
        chance = np.exp(middle)
        is_excluded = rel_entr(means, chance) + rel_entr(1 - means, 1 - chance) >= divergence
        low, high = np.where(is_excluded, middle, low), np.where(is_excluded, high, middle)
    return np.where((means > 0) & (low > -700), np.exp(low), 0)
