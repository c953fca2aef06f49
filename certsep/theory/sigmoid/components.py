"""Search in floats for directions along which the points fall into bands with gaps between them.

In many dimensions a row's nearest neighbours say little about a grid. But the heights along its
projections are far from Gaussian, so independent components come near them (FastICA: Hyvärinen,
1999). Lowering the entropy of the heights, and then widening their gaps, does the rest.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from certsep.exact.float_view import Floats
from certsep.runtime.deadline import Deadline
from certsep.theory.sigmoid.directions import fit_to_segments

_BINS, _REACH = 512, 4.0  # heights have variance 1, and are binned from -4 to 4
_BANDWIDTHS = (0.3, 0.2, 0.14, 0.1, 0.07, 0.05, 0.035, 0.025)
_RESTARTS = 3
_BESIDE = 10  # points on either side of a gap, whose spacing it is measured by
_CLEAR, _FAINT = 15, 8  # times that spacing: chance gives one gap in 70,000, and one in 800
_MOST_GAPS = 32


def gapped_directions(
    points: Floats, most: int, seed: int, deadline: Deadline
) -> list[tuple[Floats, Floats]]:
    """Return directions for whitened points, each with the middles of its gaps, widest first."""
    random, found = np.random.default_rng(seed), []
    for _ in range(_RESTARTS):
        deadline.tick("seeking independent components")
        found += [_sharpened(points, each) for each in _components(points, random)[: most + 2]]
    chosen: list[tuple[Floats, Floats]] = []
    for _, direction in sorted(found, key=lambda pair: pair[0]):
        if all(abs(direction @ other) < 0.9 for other, _ in chosen):
            direction = _widened(points, direction, deadline)
            if len(_gaps(points @ direction, _CLEAR)):
                chosen.append((direction, _gaps(points @ direction, _FAINT)))
    return chosen[:most]


def _components(points: Floats, random: np.random.Generator) -> Floats:
    """Run symmetric FastICA, and list its directions with the least Gaussian first."""
    directions = np.linalg.qr(random.normal(size=(points.shape[1],) * 2)).Q
    for _ in range(60):
        pulls = np.tanh(directions @ points.T)
        slopes = (1 - pulls**2).mean(axis=1, keepdims=True)
        left, _, right = np.linalg.svd(pulls @ points / len(points) - slopes * directions)
        directions = left @ right
    entropies = [_log_density(points @ each, _BANDWIDTHS[2])[0] for each in directions]
    return np.asarray(directions[np.argsort(entropies)])


def _log_density(heights: Floats, bandwidth: float) -> tuple[float, Floats]:
    """Smooth the heights. Return their entropy, and the slope of the log density at each."""
    step = 2 * _REACH / _BINS
    bins = np.clip((heights + _REACH) / step, 0, _BINS - 1).astype(np.intp)
    counts = np.bincount(bins, minlength=_BINS) / len(heights)
    logs = np.log(gaussian_filter1d(counts, bandwidth / step) + 0.05 * step)
    return -float(counts @ logs), np.gradient(logs, step)[bins]


def _sharpened(points: Floats, direction: Floats) -> tuple[float, Floats]:
    """Turn a direction to lower the entropy, at ever finer bandwidths, by Fisher scoring."""
    for bandwidth in _BANDWIDTHS:
        for _ in range(8):
            entropy, slopes = _log_density(points @ direction, bandwidth)
            step = slopes @ points / (slopes @ slopes + 1e-9)
            direction = direction + step - direction * (step @ direction)
            direction /= np.linalg.norm(direction)
    return entropy, direction


def _gaps(heights: Floats, ratio: float) -> Floats:
    """Return the middles of the gaps of this many times the spacing, the widest first."""
    line, k = np.sort(heights), _BESIDE
    low, high = line[k : -k - 1], line[k + 1 : -k]
    spacings = (line[2 * k + 1 :] - high + low - line[: -2 * k - 1]) / (2 * k)
    wide = np.flatnonzero(high - low > ratio * spacings)
    return np.asarray(((low + high) / 2)[wide[np.argsort((low - high)[wide])]][:_MOST_GAPS])


def _widened(points: Floats, direction: Floats, deadline: Deadline) -> Floats:
    """Turn a direction to widen its clear gaps, which may open others."""
    for _ in range(3):
        if not len(ends := np.sort(_gaps(heights := points @ direction, _CLEAR))):
            break
        segments = np.searchsorted(ends, heights)
        normal = fit_to_segments(points, segments, np.r_[direction, ends], deadline)[: -len(ends)]
        direction = normal / np.linalg.norm(normal)
    return direction
