"""Three ways to choose the neurons of a separating layer: by formula, by LP, or shared."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.linear import Integers, objects
from certsep.exact.matrix import Indices, Matrix
from certsep.exact.numbers import sum_of_squares
from certsep.network.model import Network, assemble
from certsep.theory.proposals import proposed_vector
from certsep.theory.relu.caps import CapSearch
from certsep.theory.sample import Sample, Scales

LP_GRID = 2**24  # the LP's answer is rounded to this many steps across half the box
_DIRECTION_GRID = 2**30


@dataclass(frozen=True, eq=False)
class Neuron:
    """The function ``scale * integers @ x + bias``, which takes care of a block of rows."""

    integers: Integers
    scale: Fraction
    bias: Fraction
    block: Indices
    is_repaired: bool = False


def as_network(neurons: Sequence[Neuron]) -> Network:
    """Make one ReLU layer."""
    weight = Matrix.from_ratios(
        np.array([each.integers.astype(object) * each.scale.numerator for each in neurons]),
        objects([each.scale.denominator for each in neurons])[:, None],
    )
    return assemble([(weight, Matrix.of([[each.bias] for each in neurons]), "relu")])


def closed_form(sample: Sample, scales: Scales) -> list[Neuron]:
    """Give each point x the neuron w = x/R, b = (δ²/4 - ‖x‖²)/R, which serves every valid γ."""
    points, radius = sample.points, scales.radius
    return [
        Neuron(
            points.integers[row],
            points.unit / radius,
            scales.sharp_gamma - points.squared_norms[row] * points.unit**2 / radius,
            np.array([row]),
        )
        for row in sample.order
    ]


def by_programme(sample: Sample, scales: Scales) -> list[Neuron]:
    """Give each point a neuron from one LP, as Algorithm 1 does.

    Of its feasible neurons this takes one with the widest gap, a norm of about 1 and the highest
    bias. Short or barely active neurons are as legal, but leave an exponentially small margin.
    """
    neurons = []
    for position, row in enumerate(sample.order):
        sample.deadline.tick(f"solving for neuron {position + 1:,} of {len(sample):,}")
        opponents = sample.opponents(position)
        if len(opponents):
            neurons.append(_programmed(sample, scales, row, opponents))
        else:
            neurons.append(_unopposed(sample, scales, row))
    return neurons


def _programmed(sample: Sample, scales: Scales, row: int, opponents: Indices) -> Neuron:
    """Seek w = u * |x| with u in [-1, 1] and the greatest least w·(x - z) over the opponents z.

    At length 1 that must be at least 2γ, which w = x/R is known to meet. So an answer that misses
    is moved towards x until the exact test passes.
    """
    points, point = sample.points, sample.points.integers[row].astype(object)
    scale = points.unit / (scales.radius * LP_GRID)
    proposal, safe = _proposed_steps(sample, row, opponents), np.where(point < 0, -LP_GRID, LP_GRID)
    for blend in (0, 2**-16, 2**-8, 2**-4, 2**-1, 1):
        steps = np.rint(proposal + blend * (safe - proposal)).astype(np.int64)
        integers = np.abs(point) * steps.astype(object)
        if blend < 1:
            integers = _lengthened(integers, scale)
        products = points.heights(integers)
        level, step = products[opponents].max(), scale * points.unit
        if (products[row] - level) * step >= 2 * scales.gamma:
            bias = -scales.gamma - level * step
            return Neuron(integers, scale, bias, np.array([row]), is_repaired=blend > 0)
    raise RuntimeError(f"no neuron was found for row {row}")


def _unopposed(sample: Sample, scales: Scales, row: int) -> Neuron:
    """Rise outwards from γ at the point, or from the origin towards the outermost point."""
    points = sample.points
    scale = points.unit / (scales.radius * LP_GRID)
    towards = row if points.squared_norms[row] else sample.order[0]
    integers = _lengthened(points.integers[towards].astype(object) * LP_GRID, scale)
    height = integers @ points.integers[row].astype(object) * scale * points.unit
    return Neuron(integers, scale, scales.gamma - height, np.array([row]))


def _lengthened(integers: Integers, scale: Fraction) -> Integers:
    """Stretch a direction until ``scale * integers`` has length 1, rounding towards zero."""
    top, bottom = scale.as_integer_ratio()
    divisor = top**2 * sum_of_squares(integers) or 1
    sizes = objects([math.isqrt((value * bottom) ** 2 // divisor) for value in integers])
    return np.asarray(np.sign(integers) * sizes)


def _proposed_steps(sample: Sample, row: int, opponents: Indices) -> Floats:
    from certsep.search.engines import highs_maximin  # imports HiGHS

    def search() -> Floats:
        points, centred = sample.points.floats, sample.points.centred.floats
        gaps = (centred[row] - centred[opponents]) * np.abs(points[row])
        return highs_maximin.over_box(gaps, sample.deadline)

    return np.rint(LP_GRID * np.clip(proposed_vector(search, sample.points.dimension), -1, 1))


def shared(sample: Sample, scales: Scales) -> list[Neuron]:
    """Peel off blocks of one class, each by a neuron that is off on what is left of the others.

    The search for large blocks usually needs far fewer neurons than the outermost points' own
    directions do, but it is greedy and leaves a smaller margin, so it must be strictly better.
    """
    centred = sample.points.centred
    height = min(scales.gamma / centred.float_unit, Fraction(2**100))
    search = CapSearch(centred.floats, sample.codes, float(height), sample.deadline)
    searched = list(_peeled(sample, scales, search))
    plain = list(itertools.islice(_peeled(sample, scales, None), len(searched) + 1))
    return plain if len(plain) <= len(searched) else searched


def _peeled(sample: Sample, scales: Scales, search: CapSearch | None) -> Iterator[Neuron]:
    points, rows = sample.points, sample.order
    while (sample.codes[rows] != sample.codes[rows[0]]).any():
        sample.deadline.tick(f"choosing neurons, with {len(rows):,} rows left")
        neuron = _cap(sample, scales, rows, points.integers[rows[0]], points.unit / scales.radius)
        if not len(neuron.block):
            raise RuntimeError(f"row {rows[0]} is outermost, yet its own direction misses it")
        if search:
            found = proposed_vector(partial(search.propose, rows), points.dimension)
            rival = _cap(
                sample, scales, rows, _within_unit_ball(found), Fraction(1, _DIRECTION_GRID)
            )
            neuron = max(neuron, rival, key=lambda each: len(each.block))
        yield neuron
        rows = rows[~np.isin(rows, neuron.block)]
    yield _constant(sample, scales.radius, rows)


def _within_unit_ball(direction: Floats) -> Integers:
    """Round a direction to the grid, or drop it if it is longer than a neuron's weights may be."""
    steps = np.trunc(np.clip(direction, -1, 1) * (_DIRECTION_GRID - 1)).astype(np.int64)
    return steps if sum_of_squares(steps.tolist()) <= _DIRECTION_GRID**2 else np.zeros_like(steps)


def _cap(
    sample: Sample, scales: Scales, rows: Indices, integers: Integers, scale: Fraction
) -> Neuron:
    """Start a neuron at the last row, in its direction, that is not of the foremost row's class."""
    products, codes = sample.points.heights(integers)[rows], sample.codes[rows]
    level, step = products[codes != codes[products.argmax()]].max(), scale * sample.points.unit
    return Neuron(integers, scale, -level * step, rows[products >= level - (-scales.gamma // step)])


def _constant(sample: Sample, value: Fraction, block: Indices) -> Neuron:
    return Neuron(np.zeros(sample.points.dimension, dtype=np.int64), Fraction(1), value, block)
