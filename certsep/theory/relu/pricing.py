"""The neuron that gains most from signed weights on the points.

For weights u that sum to zero, a neuron's *gain* is G = Σ uᵢ ReLU(w·xᵢ + b). It is piecewise linear
in b and constant past the last point, so some best neuron has its kink at a point.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certsep.exact.float_view import Floats

_Numbers = NDArray[Any]  # floats, or Python ints
_TURNS = 0.5 * 0.75 ** np.arange(24)  # the ascent's steps, in radians


class Priced(NamedTuple):
    """Neurons with unit weights, each row ending in its bias, and their gains."""

    neurons: Floats
    gains: Floats


def planar_peaks(
    points: _Numbers,
    weights: _Numbers,
    pivots: _Numbers,
    angle: Callable[[_Numbers, _Numbers], _Numbers],
) -> tuple[_Numbers, _Numbers, _Numbers]:
    """Turn a kink about each pivot in the plane, and list the places where |G| may be greatest.

    Return the two entries of each direction w, up to sign and of any length, and its G, with one
    row a pivot. `angle` must rise with the angle of a vector in [0, π). On ints all is exact.

    Between two points that the kink meets, the same ones are active, so G = w·v for one vector v.
    It peaks at an end of that arc, or where w is parallel to v.
    """
    x, y = points[:, 0] - pivots[:, :1], points[:, 1] - pivots[:, 1:]
    is_pivot, is_upper = (x == 0) & (y == 0), (y > 0) | ((y == 0) & (x > 0))
    masses = np.where(is_pivot, 0, weights)
    sides = [(masses * is_upper * each).sum(axis=1, keepdims=True) for each in (x, y)]
    totals = [(masses * each).sum(axis=1, keepdims=True) for each in (x, y)]
    x, y = np.where(is_pivot, 1, np.where(is_upper, x, -x)), abs(y)
    order = np.argsort(angle(x, y), axis=1)
    x, y, masses = (np.take_along_axis(each, order, axis=1) for each in (x, y, masses))
    next_x, next_y = (np.hstack([each[:, 1:], -each[:, :1]]) for each in (x, y))
    left_x, left_y = sides[0] - (masses * x).cumsum(axis=1), sides[1] - (masses * y).cumsum(axis=1)
    found = []
    for v_x, v_y in ((left_x, left_y), (totals[0] - left_x, totals[1] - left_y)):
        is_within = np.sign(x * v_x + y * v_y) * np.sign(next_x * v_x + next_y * v_y) < 0
        found += [(-y, x, x * v_y - y * v_x), (v_x, v_y, is_within * (v_x * v_x + v_y * v_y))]
    w_x, w_y, gains = map(np.hstack, zip(*found, strict=True))
    return w_x, w_y, gains


def best_in_plane(points: Floats, weights: Floats) -> Priced:
    """Return a neuron for each point, among which is the best of all."""
    w_x, w_y, gains = planar_peaks(points, weights, points, lambda x, y: np.arctan2(y, x))
    best = np.arange(len(points)), (gains**2 / (w_x**2 + w_y**2 + 1e-300)).argmax(axis=1)
    return _best_kinks(points, weights, np.c_[w_x[best], w_y[best]])[0]


def best_nearby(points: Floats, weights: Floats, directions: Floats) -> Priced:
    """Improve each direction by ever shorter turns towards its gradient."""
    now, slopes = _best_kinks(points, weights, directions)
    best = now
    for turn in _TURNS:
        directions = now.neurons[:, :-1]
        slopes -= directions * (slopes * directions).sum(axis=1, keepdims=True)
        now, slopes = _best_kinks(points, weights, directions + turn * slopes / _lengths(slopes))
        is_better = abs(now.gains) > abs(best.gains)
        best.neurons[is_better], best.gains[is_better] = (part[is_better] for part in now)
    return best


def with_unit_weights(neurons: Floats) -> Floats:
    """Scale each neuron so that its weights have length 1, unless they are zero."""
    return neurons / _lengths(neurons[:, :-1])


def _lengths(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, lengths, 1)


def _best_kinks(points: Floats, weights: Floats, directions: Floats) -> tuple[Priced, Floats]:
    """Give each direction its best sign and bias. Return also the gradients of |G|."""
    directions, each = directions / _lengths(directions), np.arange(len(directions))
    heights = directions @ points.T
    order = np.argsort(heights, axis=1)
    levels, masses = np.take_along_axis(heights, order, axis=1), weights[order]
    moments = (masses * levels).cumsum(axis=1)
    downward = levels * masses.cumsum(axis=1) - moments
    gains = np.hstack([downward + moments[:, -1:], downward])
    best = abs(gains).argmax(axis=1)
    signs, pivots = np.where(best < len(points), 1, -1)[:, None], order[each, best % len(points)]
    kinks, gains = heights[each, pivots, None], gains[each, best]
    active = (signs * (heights - kinks) > 0) * weights * np.sign(gains)[:, None]
    slopes = active @ points - active.sum(axis=1, keepdims=True) * points[pivots]
    return Priced(signs * np.c_[directions, -kinks], gains), slopes
