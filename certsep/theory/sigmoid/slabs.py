"""Finding directions along which the classes fall into few intervals, decided exactly."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import numpy as np

from certsep.claims.cells.structure import Structure
from certsep.claims.envelope import proof_of
from certsep.claims.separability.api import certify
from certsep.claims.separability.short import plane_of
from certsep.errors import InputError
from certsep.exact.convert import is_sequence
from certsep.exact.float_view import Floats
from certsep.exact.linear import Integers, bit_length, objects
from certsep.exact.matrix import Indices, Matrix
from certsep.exact.numbers import sum_of_squares
from certsep.exact.roots import rational_root
from certsep.exact.twins import distinct_rows
from certsep.runtime.text import argument
from certsep.theory.lattice import Lattice
from certsep.theory.proposals import attempt, proposed_vector, whitened
from certsep.theory.sample import Sample
from certsep.theory.sigmoid.directions import DirectionSearch
from certsep.theory.sigmoid.plane_sweep import fewest_runs
from certsep.theory.sigmoid.scales import as_rows

EXACT_UP_TO = 1000  # distinct points in the plane, for which every direction is tried
_MOST_ORDERED_CLASSES = 4  # up to here, every order of the classes is tried
_GRID_DIMENSIONS, _GAP_DIMENSIONS, _MOST_CUTS = 12, 64, 150
_NEARLY = 1 - Fraction(1, 10**6)


@dataclass(frozen=True, eq=False)
class Slabs:
    """The direction ``scale * integers``, and each row's interval along it."""

    integers: Integers
    intervals: Indices
    scale: Fraction = Fraction(1)

    @property
    def count(self) -> int:
        return int(self.intervals.max()) + 1

    def extents(self, points: Lattice) -> list[tuple[int, int]]:
        """Return each interval's least and greatest product."""
        order = np.argsort(self.intervals, kind="stable")
        parts = _by_interval(points.heights(self.integers)[order], self.intervals)
        return [(min(part), max(part)) for part in parts]

    def gap_squared(self, points: Lattice) -> Fraction:
        """Return the least Euclidean gap between intervals, squared; 0 if they overlap."""
        gap = min(b[0] - a[1] for a, b in itertools.pairwise(self.extents(points)))
        return Fraction(max(gap, 0) ** 2, sum_of_squares(self.integers) or 1)


def along(sample: Sample, direction: Any) -> Slabs:
    """Take the runs along a user's own direction."""
    values = as_rows("direction", [direction] if is_sequence(direction) else None)[0]
    if len(values) != sample.points.dimension or not any(values):
        wanted = f"{sample.points.dimension} entries, not all zero"
        raise InputError(f"{argument('direction')} must have {wanted}")
    (integers,), unit = Matrix.of([values]).multiples()
    intervals, tie = _runs(sample, integers)
    if tie:
        raise InputError(
            f"{sample.name_rows(tie)} have different labels but the same height along the direction"
        )
    return Slabs(integers.astype(object), intervals, unit)


def one_projection(sample: Sample, seed: int) -> tuple[Slabs, bool]:
    """Find a direction with few runs, and say whether none can have fewer."""
    points, least = sample.points, len(sample.classes)
    if points.dimension == 1 or least == 1:
        return _untied(sample, objects([1] + [0] * (points.dimension - 1))), True
    if least <= _MOST_ORDERED_CLASSES:
        sample.deadline.tick("trying one interval a class")
        for ranks in itertools.permutations(range(least)):
            guess = Slabs(objects([0] * points.dimension), np.array(ranks)[sample.codes])
            if ranks[0] < ranks[-1] and (found := _widest(sample, guess, margin="skip")):
                return found, True
        least += 1
    if points.dimension == 2:
        rows, _ = distinct_rows(points.integers, sample.codes)
        if len(rows) <= EXACT_UP_TO:
            distinct, codes = points.integers[rows].tolist(), sample.codes[rows].tolist()
            least, direction = fewest_runs(distinct, codes, sample.deadline)
            found = _untied(sample, objects(direction))
            return found, found.count == least

    def search() -> Floats:
        white, back = whitened(points.centred.floats)
        return back @ DirectionSearch(white, sample.codes, seed, sample.deadline).run(least)

    found = _untied(sample, _whole(proposed_vector(search, points.dimension)))
    return found, found.count == least


def several_projections(sample: Sample, most: int, most_cuts: int, seed: int) -> list[Slabs] | None:
    """Find two or more directions whose cells each hold one class, or return None."""
    # These import SciPy.
    from certsep.theory.sigmoid.components import gapped_directions
    from certsep.theory.sigmoid.grid import find_grid

    codes, deadline = sample.codes, sample.deadline

    def search(most_cuts: int, *, from_gaps: bool) -> list[Slabs]:
        kept = _GAP_DIMENSIONS if from_gaps else _GRID_DIMENSIONS
        white, back = (a[:, :kept] for a in whitened(sample.points.centred.floats))
        if not from_gaps:
            hints = DirectionSearch(white, codes, seed, deadline).promising()
            ways = find_grid(white, codes, hints, most, most_cuts, seed, deadline)
        elif (gaps := gapped_directions(white, most, seed, deadline))[1:]:
            ways = find_grid(white, codes, [], len(gaps), most_cuts, seed, deadline, gaps)
        else:
            return []
        return [
            Slabs(_whole(back @ way), np.unique(at, return_inverse=True)[1].reshape(len(sample)))
            for way, at in ways
        ]

    grids, most_cuts = [], min(most_cuts, _MOST_CUTS)
    for from_gaps in (True, False):
        found = attempt(partial(search, most_cuts, from_gaps=from_gaps)) or []
        if _is_grid(sample, found):
            grids.append(found)
            most_cuts = min(most_cuts, sum(each.count for each in found))  # a rival must do better
    return min(grids, key=lambda grid: sum(each.count for each in grid), default=None)


def _is_grid(sample: Sample, found: list[Slabs]) -> bool:
    """Whether these are two or more directions with true gaps, and one class in each cell."""
    if len(found) < 2 or not all(s.count > 1 and s.gap_squared(sample.points) for s in found):
        return False
    cells = list(zip(*(each.intervals.tolist() for each in found), strict=True))
    return len(set(cells)) == len(set(zip(cells, sample.codes.tolist(), strict=True)))


def widened(sample: Sample, slabs: Slabs) -> Slabs:
    """Turn the direction to widen the least gap, keeping each row's interval, and normalise it."""
    if slabs.count == 1:
        return slabs
    if (best := _widest(sample, slabs, margin="bounds")) is None:
        raise RuntimeError("intervals that a direction separates were found inseparable")
    return _normalised(sample.points, best)


def _widest(sample: Sample, slabs: Slabs, margin: Literal["skip", "bounds"]) -> Slabs | None:
    """Find the direction that parts these intervals best, or any that does, or prove there is none.

    The best is that of the maximum margin, through the origin, of all differences across a
    boundary. Only the differences that have been tightest so far are given to the solver.
    """
    points, pairs = sample.points, set[tuple[int, int]]()
    if slabs.count == 2:
        plane = plane_of(proof_of(certify(points.integers, slabs.intervals, margin=margin)))
        return Slabs(objects(plane.coef), slabs.intervals) if plane else None
    while True:
        pairs |= _tightest_pairs(points, slabs)
        sample.deadline.tick(f"parting the intervals, on {len(pairs):,} pairs of rows")
        above, below = np.array(sorted(pairs)).T
        gaps = points.integers[above] - points.integers[below]
        signed = np.vstack([-gaps[:1], gaps]), np.arange(len(gaps) + 1) > 0
        proof = certify(*signed, fit_intercept=False, margin=margin)
        if (plane := plane_of(proof_of(proof))) is None or proof.margin is None:
            return None
        slabs = Slabs(objects(plane.coef), slabs.intervals)
        # Short of this, some difference that the solver has not seen is tighter than all it has.
        enough = proof.margin.upper_squared * _NEARLY
        if slabs.gap_squared(points) > (0 if margin == "skip" else enough):
            return slabs


def as_structure(sample: Sample, grid: Sequence[Slabs]) -> Structure:
    """Put each boundary midway across its gap, and make delta all but half the least gap."""
    points, all_extents = sample.points, []
    for slabs in grid:
        unit = slabs.scale * points.unit
        all_extents.append([(low * unit, high * unit) for low, high in slabs.extents(points)])
    gaps = [b[0] - a[1] for extents in all_extents for a, b in itertools.pairwise(extents)]
    delta = rational_root(min(gaps, default=Fraction(2)) ** 2 / 4 * _NEARLY, "down")
    boundaries = []
    for extents in all_extents:
        low, high = extents[0][0], extents[-1][1]
        room = max(high - low, 2 * delta)  # so that new points just outside are covered too
        middles = ((a[1] + b[0]) / 2 for a, b in itertools.pairwise(extents))
        boundaries.append([low - room, *middles, high + room])
    cells = zip(*(slabs.intervals.tolist() for slabs in grid), strict=True)
    labels = {cell: sample.classes[code] for cell, code in zip(cells, sample.codes, strict=True)}
    return Structure([slabs.integers * slabs.scale for slabs in grid], boundaries, delta, labels)


def _by_interval(ordered: Integers, intervals: Indices) -> list[Integers]:
    return np.split(ordered, np.cumsum(np.bincount(intervals))[:-1])


def _runs(sample: Sample, integers: Integers) -> tuple[Indices, list[int]]:
    """Number the runs along a direction, and name any two rows of two classes that tie."""
    heights = sample.points.heights(integers)
    order = np.argsort(heights, kind="stable")
    is_change = np.diff(sample.codes[order]) != 0
    ties = np.flatnonzero(is_change & (np.diff(heights[order]) == 0))
    tie = order[ties[0] : ties[0] + 2].tolist() if len(ties) else []
    return np.r_[0, np.cumsum(is_change)][np.argsort(order)], tie


def _untied(sample: Sample, integers: Integers) -> Slabs:
    """Take the runs along a direction, first nudging it until no two classes tie."""
    random, d, nudged = np.random.default_rng(0), len(integers), integers
    while (found := _runs(sample, nudged))[1]:
        nudge = random.integers(-(2**60), 2**60, d).astype(object)
        nudged = (integers << sample.points.bits + 62 + d.bit_length()) + nudge
    return Slabs(nudged, found[0])


def _whole(direction: Floats) -> Integers:
    """Take a float direction at its exact value, since its entries may differ vastly in size."""
    finite = np.nan_to_num(direction, posinf=0, neginf=0).tolist()
    return objects(Matrix.of([finite]).multiples()[0][0].tolist())


def _tightest_pairs(points: Lattice, slabs: Slabs) -> set[tuple[int, int]]:
    order = np.argsort(points.heights(slabs.integers), kind="stable")
    order = order[np.argsort(slabs.intervals[order], kind="stable")]
    parts = _by_interval(order, slabs.intervals)
    depth, pairs = 4 * points.dimension // slabs.count + 1, set[tuple[int, int]]()
    for below, above in itertools.pairwise(parts):
        pairs.update((row, below[-1]) for row in above[:depth])
        pairs.update((above[0], row) for row in below[-depth:])
    return pairs


def _normalised(points: Lattice, slabs: Slabs) -> Slabs:
    """Scale to a length of 1 or just under, with entries as short as keep nearly all of the gap."""
    integers, wanted = slabs.integers, slabs.gap_squared(points) * _NEARLY
    squared = sum_of_squares(integers)
    for bits in (32 << power for power in range(bit_length(integers).bit_length() + 16)):
        sizes = objects([math.isqrt((value**2 << 2 * bits) // squared) for value in integers])
        short = Slabs(np.sign(integers) * sizes, slabs.intervals, Fraction(1, 1 << bits))
        if short.gap_squared(points) >= wanted:
            break
    return short
