"""Two ways in which "separable" can be true and still mislead. Neither is part of a proof."""

import functools
import math
import statistics
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from certsep.claims.envelope import proof_of
from certsep.claims.margin import Margin
from certsep.claims.separability.claim import PairProof
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.rows import filtered_system, interval_system, midpoint_system
from certsep.claims.separability.short import plane_of
from certsep.claims.separability.words import noted_radius
from certsep.exact.assemble import without_empty_columns
from certsep.exact.matrix import ExactMatrix, Indices, Matrix
from certsep.exact.norms import squared_distance
from certsep.exact.roots import decimal_root
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network.model import Network, graph_of
from certsep.problem import Pair
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import count

ROUNDING, FEW_POINTS = "rounding", "few-points"
_SAMPLE, _MOST_CELLS = 200, 10**7


def cautions(certificate: Certificate | None, pair: Pair, network: Network) -> dict[str, str]:
    """Return what a reader of this certificate should bear in mind, as sentences by kind."""
    if certificate is None or (margin := certificate.margin) is None:
        return {}
    proof, points = proof_of(certificate), pair.points
    sample, columns = _sample(points)
    found = {
        ROUNDING: (
            _rounding_after_network(proof, margin, sample)
            if network.layers
            else _rounding(proof, margin, sample, columns)
        ),
        FEW_POINTS: _few_points(proof, pair, network),
    }
    return {kind: text for kind, text in found.items() if text}


def _sample(points: ExactMatrix) -> tuple[Matrix, Indices]:
    """Return a few rows and their columns, which leave out a sparse table's empty ones."""
    count = _SAMPLE
    if isinstance(points, SparseMatrix):  # each row may bring columns of its own
        count = min(count, math.isqrt(_MOST_CELLS // (points.most_terms + 1)))
    sample = points.take(np.arange(0, points.n_rows, points.n_rows // count + 1))
    columns = np.arange(points.n_columns)
    if isinstance(sample, SparseMatrix):
        sample, columns = without_empty_columns(sample)
    return sample.dense(), columns


def _rounding_after_network(proof: PairProof, margin: Margin, sample: Matrix) -> str:
    low, high = (ends.tolist() for ends in sample.ranges)
    spread = (Fraction(max(high)) - Fraction(min(low))) / sample.denominator
    halves, unit = _half_units(sample)
    share = max(Fraction(1, 2**24), Fraction(max(halves)) * unit / (spread or 1))
    if margin.lower_squared > (share * noted_radius(proof)) ** 2:
        return ""
    return "For its radius, the margin is as small as the input's or float32's rounding."


def _rounding(proof: PairProof, margin: Margin, sample: Matrix, columns: Indices) -> str:
    halves, unit = _half_units(sample)
    if margin.lower_squared > (len(halves) * Fraction(max(halves)) * unit) ** 2:
        return ""  # whatever the plane and the norm
    coef = plane.coef if (plane := plane_of(proof, bits=64)) else ()
    cut = max(max(map(abs, coef)).bit_length() - 64, 0)  # the leading bits are enough
    sizes = [abs(value) >> cut for value in coef if value]
    pairs = zip(columns.tolist(), halves, strict=True)
    shift = unit * sum((abs(coef[j]) >> cut) * Fraction(half) for j, half in pairs)
    reach = squared_distance(shift, sizes, margin.norm)
    if margin.lower_squared > reach:
        return ""
    return (
        "The margin is as small as the input's rounding, which can move a point "
        f"{decimal_root(reach, 2, 'nearest')} towards the plane."
    )


def _half_units(points: Matrix) -> tuple[Sequence[float | Fraction], Fraction]:
    """Return half a unit in the last place of each column's typical cell, or 0 if it is exact.

    They come as multiples of one factor, so that floats stay floats.
    """
    values = points.values
    if points.is_float:
        sizes, is_whole = np.abs(values).max(axis=0), (values == np.rint(values)).all(axis=0)
        unit = Fraction(float(np.finfo(values.dtype).eps)) / 2
        return np.where(is_whole, 0, sizes).tolist(), unit
    if not _places(points.denominator):  # whole numbers, or such as pixels over 255
        return [0] * points.n_columns, Fraction(1)
    halves = []
    for column in values.T:
        cells = column[column != 0].tolist() or [0]
        places = statistics.median_high(
            _places(Fraction(cell, points.denominator).denominator) for cell in cells
        )
        halves.append(Fraction(bool(places), 2 * 10**places))
    return halves, Fraction(1)


@functools.lru_cache(maxsize=2**10)
def _places(denominator: int) -> int:
    """Count the decimal places of fractions with this denominator, or give 0 if they never end."""
    return next((k for k in range(denominator.bit_length() + 1) if not pow(10, k, denominator)), 0)


def _few_points(proof: PairProof, pair: Pair, network: Network) -> str:
    """Give the chance that random labels are separable, by the count of Cover (1965)."""
    n, has_intercept = len(pair.rows), proof.claim.fit_intercept
    if n > 2 * (proof.notes["dimension"] + has_intercept):
        return ""
    if (precision := proof.witness.precision) is None or graph_of(network).is_rational:
        view = filtered_system(pair, network, False, Deadline()).view
    else:
        view = midpoint_system(interval_system(pair, network, False, precision, Deadline())).view
    rank = len(view.columns)
    if view.is_sparse and n < rank and n * n <= _MOST_CELLS:
        rows = view.block(slice(None))
        gram = (rows @ rows.T).toarray()
        for axis in (0, 1):
            gram -= gram.mean(axis=axis, keepdims=True) * has_intercept
        rank = int(np.linalg.matrix_rank(gram, hermitian=True, rtol=1e-12))
    elif n * rank <= _MOST_CELLS:
        values = view.rows(slice(None))
        rank = int(np.linalg.matrix_rank(values - values.mean(axis=0) * has_intercept))
    if n > 2 * (freedom := rank + has_intercept):
        return ""
    ways = (
        math.lgamma(n) - math.lgamma(k + 1) - math.lgamma(n - k) for k in range(min(freedom, n))
    )
    chance = sum(math.exp(log_ways - (n - 1) * math.log(2)) for log_ways in ways)
    return (
        f"With {count(n, 'point')} in {count(rank, 'dimension')}, random labels would be separable "
        f"too, about {chance:.0%} of the time by Cover's count."
    )
