"""A proved bound on the margin after any ReLU layer of a given width.

Take weights u on the rows that sum to 1/2 on one class and to -1/2 on the rest. No least score
exceeds Σ uᵢ score(xᵢ) = Σ aⱼ Gⱼ, where Gⱼ is neuron j's gain (see `pricing`). So by Cauchy and
Schwarz no margin exceeds √width times the greatest |G|. Floats choose u, and integers bound |G|.
"""

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from certsep.exact import linear, real
from certsep.exact.arguments import whole
from certsep.exact.float_view import Floats
from certsep.exact.linear import Integers
from certsep.exact.matrix import Indices, Mask
from certsep.exact.numbers import sum_of_squares
from certsep.exact.roots import rational_root
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.theory.lattice import Lattice
from certsep.theory.proposals import attempt, proposed_vector
from certsep.theory.quantity import Quantity, rounded_up
from certsep.theory.relu.pricing import planar_peaks
from certsep.theory.sample import Sample

_HALF_BITS = 24  # weights are rounded to twice this many bits
_PIVOTS = 32  # that are swept at once
_MOST_COLUMNS, _MOST_PAIRS, _MOST_ROWS = 1000, 400, 2000
_POWER = 32  # of the Schatten norm that stands in for the greatest eigenvalue


@shows_progress
def margin_ceiling(X: Any, y: Any, *, width: int) -> Quantity:
    """Prove a bound on the margin after any one ReLU layer of this width whose ‖w‖ are at most 1.

    The biases and the readout's intercept are free. In the plane and on a line, wide layers come
    close to the bound. Beyond, it is valid and at most √width·δ/2, but may be several times too
    high. With more than two classes it bounds the least margin of a class against the rest.

    Parameters
    ----------
    X, y
        As for `relu_separator`. If a point has two labels the bound is 0.
    width : int
        The number of neurons.

    Examples
    --------
    >>> margin_ceiling([[0], [1], [2]], [0, 1, 0], width=16).digits(4)
    '1.001'
    """
    width = whole("width", width, 1)
    return ceiling(Sample.of(Problem.of(X, y)), width)


def ceiling(sample: Sample, width: int) -> Quantity:
    """Bound the margin after any layer of this width on a sample."""
    points, bounds = sample.points.centred, [Fraction(sample.closest.squared, 4)]
    points = Lattice(points.integers[:, points.integers.any(axis=0)], points.unit)
    if bounds[0] and points.dimension <= _MOST_COLUMNS:
        bound = _in_plane if points.dimension <= 2 else _by_pairs
        bounds += [bound(points, own > 0, sample.deadline) for own in sample.signs.T]
    return rounded_up(real.sqrt(width * min(bounds) * points.unit**2))


def _in_plane(points: Lattice, is_own: Mask, deadline: Deadline) -> Fraction:
    """Bound G², in the points' unit, under the weights that column generation ends with."""
    from certsep.theory.relu.column_generation import ColumnGeneration  # imports HiGHS

    if points.dimension == 1:
        points = Lattice(np.hstack([points.integers, 0 * points.integers]), points.unit)

    def search() -> Floats:
        found = ColumnGeneration(points.floats, np.where(is_own, 1.0, -1.0), deadline)
        found.grow()
        return np.asarray(abs(found.weights))

    shares, weights = proposed_vector(search, len(points)), np.zeros(len(points), dtype=object)
    weights[is_own], weights[~is_own] = _convex(shares[is_own]), -_convex(shares[~is_own])
    rows = np.flatnonzero(weights)
    return greatest_gain_squared(points.take(rows), weights[rows], deadline) / (4 << 4 * _HALF_BITS)


def greatest_gain_squared(points: Lattice, weights: Integers, deadline: Deadline) -> Fraction:
    """Return the greatest G² of a unit neuron in the plane, for whole weights that sum to zero."""
    shift = 2 * points.bits + 2  # slopes that differ do so by more than 2 to the minus this

    def angle(x: Integers, y: Integers) -> Integers:
        return np.where(y == 0, -1 << 2 * shift, (-x << shift) // np.maximum(y, 1))

    table, top, bottom = points.integers.astype(object), 0, 1
    for first in range(0, len(table), _PIVOTS):
        deadline.tick(f"bounding every neuron, through point {first + 1:,} of {len(table):,}")
        w_x, w_y, gains = planar_peaks(table, weights, table[first : first + _PIVOTS], angle)
        for square, length in zip((gains**2).flat, (w_x**2 + w_y**2).flat, strict=True):
            if square * bottom > top * length:
                top, bottom = square, length
    return Fraction(top, bottom)


def _by_pairs(points: Lattice, is_own: Mask, deadline: Deadline) -> Fraction:
    """Bound G², in the points' unit, under weights π on differences z between the classes.

    Across a pair a neuron changes by between none and all of w·z. So 4|G| is at most
    |Σ π w·z| + Σ π |w·z|, and that at most ‖Σ π z‖ + √λ for the greatest eigenvalue λ of Σ π zzᵀ.
    """
    deadline.tick("weighing pairs of near rows")
    tails, heads = _near_pairs(points.floats, is_own)
    gaps = points.integers[heads].astype(object) - points.integers[tails].astype(object)
    floats = Lattice(gaps, points.unit).floats
    weights = _convex(proposed_vector(partial(_pair_weights, floats, deadline), len(gaps)))
    mean = rational_root(Fraction(sum_of_squares(weights @ gaps)), "up")
    moments = linear.multiply(gaps.T, weights[:, None] * gaps) << 2 * _HALF_BITS
    spread = rational_root(Fraction(greatest_eigenvalue(moments)), "up")
    return ((mean + spread) / (4 << 2 * _HALF_BITS)) ** 2


def greatest_eigenvalue(matrix: Integers) -> int:
    """Bound from above the eigenvalues of a symmetric matrix of integers.

    Adding any LLᵀ lowers none of them. Floats choose an L that leaves nearly a multiple of the
    identity, for which Gershgorin's bound is tight.
    """
    # Short entries are lengthened first, or cutting L to integers would cost much.
    gain = max(2 * _HALF_BITS - linear.bit_length(matrix), 0)
    matrix = matrix.astype(object) << gain
    shift = max(linear.bit_length(matrix) // 2 - _HALF_BITS, 0)

    def search() -> Integers:
        values, vectors = np.linalg.eigh((matrix >> 2 * shift).astype(float))
        return np.asarray((vectors * np.sqrt(values.max() - values)).astype(np.int64))

    if (factor := attempt(search)) is not None:
        matrix = matrix + (linear.multiply(factor, factor.T) << 2 * shift)
    return -(-int(abs(matrix).sum(axis=1).max()) >> gain)


@np.errstate(under="ignore")
def _near_pairs(points: Floats, is_own: Mask) -> tuple[Indices, Indices]:
    """Pair rows with their nearest of the other class, and return the closest of those pairs."""
    own, rest = (
        rows[:: len(rows) // _MOST_ROWS + 1] for rows in map(np.flatnonzero, (is_own, ~is_own))
    )
    norms = (points**2).sum(axis=1)
    squares = norms[own, None] + norms[rest] - 2 * points[own] @ points[rest].T
    i, j = np.nonzero((squares == squares.min(axis=0)) | (squares == squares.min(axis=1)[:, None]))
    closest = np.argsort(squares[i, j])[:_MOST_PAIRS]
    return rest[j[closest]], own[i[closest]]


def _pair_weights(gaps: Floats, deadline: Deadline) -> Floats:
    """Lower a smooth form of the bound, over weights that are the softmax of free numbers."""
    from certsep.search.engines import lbfgs  # imports SciPy

    gaps = np.linalg.qr(gaps.T).R.T  # the same lengths and angles, in few columns

    def softmax(free: Floats) -> Floats:
        weights = np.exp(free - free.max())
        return np.asarray(weights / weights.sum())

    def objective(free: Floats) -> tuple[float, Floats]:
        deadline.tick()
        weights = softmax(free)
        values, vectors = np.linalg.eigh(gaps.T * weights @ gaps)
        powers = (values / values.max()) ** _POWER
        spread = np.sqrt(values.max() * powers.sum() ** (1 / _POWER))
        mean = weights @ gaps
        length = np.hypot(np.linalg.norm(mean), spread / 100)  # rounded off at its corner
        shares = (values / values.max()) ** (_POWER - 1) / (values.max() * powers.sum())
        by_spread = (gaps @ vectors) ** 2 @ shares * spread / 2
        slopes = (gaps @ mean / length + by_spread * (1 + spread / length / 10**4)) / (
            length + spread
        )
        return float(np.log(length + spread)), weights * (slopes - weights @ slopes)

    return softmax(lbfgs.descend(objective, np.zeros(len(gaps)), 100))


@np.errstate(all="ignore")
def _convex(shares: Floats) -> Integers:
    """Round any finite numbers to whole weights, none negative, that sum to 4 to the _HALF_BITS."""
    shares, total = np.clip(shares, 0, 1), 1 << 2 * _HALF_BITS
    weights = (shares / (shares.sum() or 1) * (total * (1 - 1e-9))).astype(np.int64)
    weights[weights.argmax()] += total - weights.sum()
    return np.asarray(weights.astype(object))
