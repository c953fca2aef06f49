"""The chance that shuffled labels are separable, from the sizes of the classes and the rank.

Cover (1965) counts all labellings, of which nearly all are balanced. A small class is far easier
to cut off. For Gaussian features, Candès and Sur (2020), The phase transition for the existence of
the maximum likelihood estimate in high-dimensional logistic regression, put the threshold at

    rank = min over t of k E(Z + t)₊² + (n - k) E(Z - t)₊²,

for classes of k and n - k rows. That is also the mean number of terms that are not zero, for one
normal Z a row. We take that number to be normal, with the variance that the delta method gives it.
For two equal classes the threshold is n / 2, as in Cover's count.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

_NORMAL = NormalDist()


def separable_chance(sizes: Sequence[int], rank: int, *, has_intercept: bool) -> float:
    """Estimate the chance for two classes. For more, estimate a lower bound on it."""
    n = sum(sizes)
    if rank + has_intercept >= n:
        return 1.0
    if not has_intercept:  # for points that are symmetric about the origin, sizes do not matter
        sizes_apart = [n / 2] * (len(sizes) if sizes[2:] else 1)
    else:
        sizes_apart = list(sizes if sizes[2:] else sizes[:1])
    # One argmax layer is right on every row if each class can be cut off from the rest.
    failures = (1 - _threshold(min(k, n - k), n).cdf(rank + has_intercept / 2) for k in sizes_apart)
    return max(1 - sum(failures), 0.0)


def _threshold(k: float, n: int) -> NormalDist:
    """Return the law of the least rank at which k of n points can be cut off."""
    low, high = 0.0, 10.0
    for _ in range(40):  # bisect for the t at which the derivative is zero
        t = (low + high) / 2
        if k * _moments(t)[1] < (n - k) * _moments(-t)[1]:
            low = t
        else:
            high = t
    mean = k * _NORMAL.cdf(t) + (n - k) * _NORMAL.cdf(-t)
    slope, variance = (n - 2 * k) * _NORMAL.pdf(t) / mean, 0.0
    for size, sign in ((k, 1), (n - k, -1)):
        share, first, second = _moments(sign * t)
        spread = slope**2 * (second - first**2) + 2 * sign * slope * first * (1 - share)
        variance += size * (share * (1 - share) + spread)
    return NormalDist(mean, math.sqrt(variance))


def _moments(t: float) -> tuple[float, float, float]:
    """Return P(Z + t > 0), E(Z + t)₊ and E(Z + t)₊²."""
    share, density = math.erfc(-t / math.sqrt(2)) / 2, _NORMAL.pdf(t)
    return share, density + t * share, (1 + t * t) * share + t * density
