"""A layer with a polynomial margin: project on a line, and follow its labels with a zigzag.

Let z₁ < ... < zₛ be the midpoints of the label changes along the line, Δ the least gap at one, and
t₀ the least height. With kinks at t₀ and midway between neighbouring z, slopes of ±1 cross zero at
each z. So the readout has a squared length of 4s - 3, and no score is below Δ/2.
"""

import itertools
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from certsep.exact.linear import Integers
from certsep.exact.numbers import sum_of_squares
from certsep.runtime.limits import MAX_TABLE_CELLS, require_cells
from certsep.theory.relu.fitted import Fitted, unit_layer, unit_scale
from certsep.theory.relu.readout import Readout
from certsep.theory.sample import Sample

_DRAWS = 32
_GRID = 2**50


class _Line(NamedTuple):
    """A direction, its least height, and the heights on either side of each task's changes."""

    direction: Integers
    start: int
    signs: list[int]  # of the lowest row
    changes: list[tuple[Integers, Integers]]

    @classmethod
    def along(cls, sample: Sample, direction: Integers) -> "_Line":
        heights = sample.points.heights(direction)
        order = np.argsort(heights)
        heights, signs = heights[order], sample.signs[order].T
        places = [np.flatnonzero(np.diff(own)) for own in signs]
        changes = [(heights[at], heights[at + 1]) for at in places]
        return cls(direction, heights[0], signs[:, 0].astype(int).tolist(), changes)

    def gaps_squared(self) -> list[Fraction]:
        """Return each task's Δ², in the points' unit."""
        length = sum_of_squares(self.direction) or 1
        return [Fraction((high - low).min() ** 2, length) for low, high in self.changes]

    def merit(self) -> Fraction:
        """Return the least Δ²/(4s - 3), which is four times the squared margin."""
        tasks = zip(self.gaps_squared(), self.changes, strict=True)
        return min(gap / (4 * len(low) - 3) for gap, (low, _) in tasks)


def projection(sample: Sample) -> Fitted:
    """Build the layer on the best of some Gaussian directions."""
    line = _best_line(sample)
    middles = [(low + high) * Fraction(1, 2) for low, high in line.changes]
    own_kinks = [[(a + b) / 2 for a, b in itertools.pairwise(each)] for each in middles]
    kinks = sorted({line.start}.union(*own_kinks))
    require_cells((len(sample), len(kinks)), "the output of the layer", MAX_TABLE_CELLS)
    step, readouts = unit_scale(line.direction) * sample.points.unit, []
    for sign, (first, *_), own in zip(line.signs, middles, own_kinks, strict=True):
        weights = dict(zip(own, itertools.cycle([2 * sign, -2 * sign]))) | {line.start: -sign}
        intercept = sign * (first - line.start) * step
        readouts.append(Readout(tuple(weights.get(kink, 0) for kink in kinks), 1, intercept))
    network = unit_layer(sample.points, line.direction, kinks)
    return Fitted.verified("projection", sample, network, readouts)


def _best_line(sample: Sample) -> _Line:
    """Draw until Δ ≥ δ/(2P√(2d)) for P pairs of rows of two classes, as one draw in ten has."""
    random, d = np.random.default_rng(0), sample.points.dimension
    pairs = (len(sample) ** 2 - sum_of_squares(np.bincount(sample.codes).tolist())) // 2
    least_gap, lines = Fraction(sample.closest.squared, 8 * d * pairs**2), list[_Line]()
    while not lines:
        for draw in random.normal(size=(_DRAWS, d)):
            sample.deadline.tick("trying directions")
            steps = np.rint(_GRID * draw / np.abs(draw).max()).astype(np.int64)
            line = _Line.along(sample, steps.astype(object))
            if min(line.gaps_squared()) >= least_gap:
                lines.append(line)
    return max(lines, key=_Line.merit)
