"""Search in floats for a direction along which the labels form few runs.

Many starts are improved on a smooth stand-in for the count, the best are snapped to the intervals
that they suggest, and small turns then lower the count itself.
"""

from collections.abc import Iterator

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.search import hinge

_BINS, _REACH = 256, 4.0  # heights have variance 1, and are binned from -4 to 4
_BANDWIDTHS = (0.3, 0.15, 0.08, 0.04)
_MOST_SEGMENTS = 100
_WORK = 10**7  # in cells of the table: fewer starts and turns are tried on a larger one


def _count_runs(heights: Floats, codes: Indices) -> Indices:
    """Count the runs of labels for each row of heights."""
    return np.asarray(1 + (np.diff(codes[np.argsort(heights)]) != 0).sum(axis=-1))


class DirectionSearch:
    """One search, on whitened points."""

    def __init__(self, points: Floats, codes: Indices, seed: int, deadline: Deadline) -> None:
        self._points, self._codes, self._deadline = points, codes, deadline
        self._n_classes, self._random = int(codes.max()) + 1, np.random.default_rng(seed)
        offsets = np.subtract.outer(*[np.linspace(-_REACH, _REACH, _BINS)] * 2)
        self._kernels = [np.exp(-0.5 * (offsets / each) ** 2) + 1e-12 for each in _BANDWIDTHS]

    def run(self, enough: int) -> Floats:
        """Return the best direction found. The search stops if one has only this many runs."""
        smoothed = self._smoothed_starts()
        candidates = [next(self._starts()), *smoothed]
        candidates.sort(key=self._runs)
        leading = [candidates[0], *smoothed[:3]]
        snapped = (each for start in leading for each in self._snapped(start))
        best = candidates[0]
        while self._runs(best) > enough and (rival := next(snapped, None)) is not None:
            best = min(best, rival, key=self._runs)
        return self._turned(best, enough)

    def promising(self) -> list[Floats]:
        """Return a few directions, far from each other, along which the classes' shares vary."""
        chosen: list[Floats] = []
        for direction in self._smoothed_starts():
            if all(abs(direction @ other) < 0.9 for other in chosen):
                chosen.append(direction)
        return chosen[:6]

    def _smoothed_starts(self) -> list[Floats]:
        """Improve every start, and return them with the best first."""
        smoothed = []
        for number, start in enumerate(self._starts()):
            self._deadline.tick(f"trying direction {number + 1:,}")
            kernels = self._kernels[number % 2 :]
            smoothed.append(self._smoothed(start / np.linalg.norm(start), kernels))
        return [direction for _, direction in sorted(smoothed, key=lambda pair: pair[0])]

    def _runs(self, direction: Floats) -> int:
        return int(_count_runs(self._points @ direction, self._codes))

    def _starts(self) -> Iterator[Floats]:
        """Yield discriminants of the means and of the spreads, principal axes, and noise."""
        (n, d), points = self._points.shape, self._points
        parts = [points[self._codes == code] for code in range(self._n_classes)]
        means = np.array([part.sum(axis=0) / np.sqrt(len(part)) for part in parts])
        yield from np.linalg.svd(means, full_matrices=False)[2][:3]
        excess = (np.sqrt(len(p)) * (p.T @ p / len(p) - np.eye(d)) for p in parts[:32])
        yield from np.linalg.eigh(sum(each @ each for each in excess))[1].T[::-1][:3]
        yield from np.eye(d)[:3]
        yield from self._random.normal(size=(min(n // 10, 200, 2 * _WORK // points.size), d))

    def _smoothed(self, direction: Floats, kernels: list[Floats]) -> tuple[float, Floats]:
        """Smooth the classes' shares along a direction, turn it to fit them, and repeat."""
        points, codes, k = self._points, self._codes, self._n_classes
        for kernel in kernels:
            for _ in range(8):
                places = (points @ direction + _REACH) * (_BINS / (2 * _REACH))
                bins = np.clip(places, 0, _BINS - 1).astype(np.intp)
                counts = np.bincount(bins * k + codes, minlength=_BINS * k).reshape(_BINS, k)
                shares = kernel @ counts
                shares /= shares.sum(axis=1, keepdims=True)
                slopes = np.gradient(shares, 2 * _REACH / _BINS, axis=0)
                pulls = (slopes - (slopes * shares).sum(axis=1, keepdims=True))[bins, codes]
                stiffness = (slopes**2).sum(axis=1) @ counts.sum(axis=1) + 1e-9
                step = pulls @ points / stiffness
                direction = direction + 2 * (step - direction * (step @ direction))
                direction /= np.linalg.norm(direction)
        return -float((counts * shares).sum()), direction

    def _snapped(self, direction: Floats) -> Iterator[Floats]:
        """Alternate between cutting the heights into segments, and fitting a direction to those."""
        points, d = self._points, len(direction)
        for penalty in (8, 4, 4, 2, 2, 1.5):
            heights = points @ direction
            segments, ends = _segments(heights, self._codes, self._n_classes, penalty)
            if not 0 < len(ends) < _MOST_SEGMENTS:
                continue
            plane = fit_to_segments(points, segments, np.r_[direction, ends], self._deadline)
            if not 0 < (length := np.linalg.norm(plane[:d])) < np.inf:
                return
            yield (direction := plane[:d] / length)

    def _turned(self, direction: Floats, enough: int) -> Floats:
        """Turn within one random plane after another, by whichever angle gives the fewest runs."""
        n, runs = len(self._points), self._runs(direction)
        for _ in range(min(4 * n, 1000, _WORK // (32 * n + self._points.size // 8))):
            if runs <= enough:
                break
            self._deadline.tick(f"turning a direction that has {runs:,} intervals")
            across = self._random.normal(size=len(direction)) / np.sqrt(len(direction))
            turns = self._random.choice([-1, 1], 32) * 10 ** self._random.uniform(-3.5, 0.5, 32)
            heights = self._points @ direction + turns[:, None] * (self._points @ across)
            counts = _count_runs(heights, self._codes)
            if counts.min() <= runs:
                runs, direction = int(counts.min()), direction + turns[counts.argmin()] * across
                direction /= np.linalg.norm(direction)
        return direction


def fit_to_segments(points: Floats, segments: Indices, start: Floats, deadline: Deadline) -> Floats:
    """Refit a direction, followed by its cuts, to keep each point within its segment, if not -1."""
    d = points.shape[1]
    table, sides = np.c_[points, np.zeros((len(points), len(start) - d))], []
    for sign, boundary in ((1, segments - 1), (-1, segments)):
        rows = np.flatnonzero((segments >= 0) & (boundary >= 0) & (boundary < len(start) - d))
        side = table[rows]
        side[np.arange(len(rows)), d + boundary[rows]] = -1
        sides.append(sign * side)
    plane = 30 * start
    for ridge in (1e-4, 1e-9):
        plane = hinge.fit_plane(np.vstack(sides), plane, ridge, deadline)
    return plane


def _segments(
    heights: Floats, codes: Indices, n_classes: int, penalty: float
) -> tuple[Indices, Floats]:
    """Cut the line to minimise misplaced points plus a penalty a cut (Viterbi, 1967).

    Return each point's segment, and the cuts. A misplaced point goes to the nearer adjoining
    segment if that has its label, and otherwise to -1.
    """
    order = np.argsort(heights)
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    costs, trail = np.zeros(n_classes), []
    for code, length in zip(codes[order][starts], np.diff(starts, append=len(order)), strict=True):
        leader = costs.argmin()
        trail.append(np.where(costs > costs[leader] + penalty, leader, np.arange(n_classes)))
        costs = np.minimum(costs, costs[leader] + penalty)
        costs[code] -= length
    path = [costs.argmin()]
    for step in trail[:0:-1]:
        path.append(step[path[-1]])
    labels = np.array(path[::-1])
    changes = np.flatnonzero(np.diff(labels)) + 1
    ends = (heights[order[starts[changes]]] + heights[order[starts[changes] - 1]]) / 2
    labels, own = np.r_[labels[0], labels[changes]], np.searchsorted(ends, heights)
    edges = np.r_[-1e300, ends, 1e300]
    beside = np.clip(own + np.where(2 * heights > edges[own] + edges[own + 1], 1, -1), 0, len(ends))
    return np.where(labels[own] == codes, own, np.where(labels[beside] == codes, beside, -1)), ends
