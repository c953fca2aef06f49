"""Two ways in which "separable" can be true and still mislead. Neither is part of a proof.

What needs the data is measured once, on the result's excerpt of it. A saved file has no excerpt,
so its notes hold those measurements.
"""

import functools
import math
import re
import statistics
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.claims.envelope import MEASURED, Json, Proof
from certsep.claims.excerpt import Excerpt
from certsep.claims.margin import Margin
from certsep.claims.separability.short import plane_of
from certsep.claims.separability.words import noted_radius
from certsep.exact.assemble import without_empty_columns
from certsep.exact.matrix import ExactMatrix, Indices, Matrix
from certsep.exact.norms import squared_distance
from certsep.exact.roots import decimal_root
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.report.capacity import separable_chance
from certsep.report.features import near_features
from certsep.runtime.text import count

ROUNDING, FEW_POINTS = "rounding", "few-points"
_SAMPLE, _MOST_CELLS = 200, 10**7
_LIKELY = 0.5  # the chance, for shuffled labels, from which there are few points
_DECIMAL = re.compile(r"[0-9.]{1,30}(e[+-][0-9]{1,9})?")


def cautions_of(proof: Proof[Any, Any]) -> dict[str, str]:
    """Return what a reader of a proof of separability should bear in mind, as sentences by kind."""
    facts, found = measurements(proof), {}
    if (reach := facts.get("rounding")) is True:
        found[ROUNDING] = (
            "For its radius, the margin is as small as the input's or float32's rounding."
        )
    elif isinstance(reach, str) and _DECIMAL.fullmatch(reach):
        found[ROUNDING] = (
            "The margin is as small as the input's rounding, which can move a point "
            f"{reach} towards the plane."
        )
    if text := _few_points(proof, facts.get("rank")):
        found[FEW_POINTS] = text
    return found


def measurements(proof: Proof[Any, Any]) -> Json:
    """Return the features' rank and the reach of rounding, each only if it matters."""
    if (excerpt := proof.excerpt) is None:
        return noted if isinstance(noted := proof.notes.get(MEASURED), dict) else {}
    if excerpt.measured is None:
        facts: Json = {}
        with np.errstate(under="ignore"):
            if reach := _rounding(proof, excerpt):
                facts["rounding"] = reach
            if _few_points(proof, proof.notes["dimension"]):
                facts["rank"] = _rank(proof, excerpt)
        excerpt.measured = facts
    return dict(excerpt.measured)


def _rounding(proof: Proof[Any, Any], excerpt: Excerpt) -> str | bool:
    """Tell whether rounding could undo the margin and, with no network, how far it reaches."""
    if (margin := getattr(proof.claim, "margin", None)) is None:
        return False
    sample, columns = _sample(excerpt.points)
    if excerpt.network.layers:
        return _is_rounding_after_network(proof, margin, sample)
    halves, unit = _half_units(sample)
    if margin.lower_squared > (len(halves) * Fraction(max(halves)) * unit) ** 2:
        return False  # whatever the plane and the norm
    coef = plane.coef if (plane := plane_of(proof, bits=64)) else ()
    cut = max(max(map(abs, coef)).bit_length() - 64, 0)  # the leading bits are enough
    sizes = [abs(value) >> cut for value in coef if value]
    if (width := excerpt.points.n_columns) == len(coef):
        pulls = [abs(coef[j]) for j in columns.tolist()]
    else:  # an argmax layer, whose leads are differences of its rows, over √2 times its norm
        pulls, sizes = [max(coef[j::width]) - min(coef[j::width]) for j in columns], sizes * 2
    pairs = zip(pulls, halves, strict=True)
    shift = unit * sum((pull >> cut) * Fraction(half) for pull, half in pairs)
    reach = squared_distance(shift, sizes, margin.norm)
    return margin.lower_squared <= reach and decimal_root(reach, 2, "nearest")


def _sample(points: ExactMatrix) -> tuple[Matrix, Indices]:
    """Return a few rows and their columns, which leave out a sparse table's empty ones."""
    count = _SAMPLE
    if isinstance(points, SparseMatrix):  # each row may bring columns of its own
        count = min(count, math.isqrt(_MOST_CELLS // (points.most_terms + 1)) + 1)
    sample = points.take(np.arange(0, points.n_rows, points.n_rows // count + 1))
    columns = np.arange(points.n_columns)
    if isinstance(sample, SparseMatrix):
        sample, columns = without_empty_columns(sample)
    return sample.dense(), columns


def _is_rounding_after_network(proof: Proof[Any, Any], margin: Margin, sample: Matrix) -> bool:
    low, high = (ends.tolist() for ends in sample.ranges)
    spread = (Fraction(max(high)) - Fraction(min(low))) / sample.denominator
    halves, unit = _half_units(sample)
    share = max(Fraction(1, 2**24), Fraction(max(halves)) * unit / (spread or 1))
    return margin.lower_squared <= (share * noted_radius(proof)) ** 2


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


def _has_intercept(proof: Proof[Any, Any]) -> bool:
    return getattr(proof.claim, "fit_intercept", True)  # `fewest_errors` always has one


def _rank(proof: Proof[Any, Any], excerpt: Excerpt) -> int:
    """Estimate the dimension of the features' span, which is affine if there is an intercept."""
    notes, is_centred, n = proof.notes, _has_intercept(proof), excerpt.points.n_rows
    precision = getattr(proof.witness, "precision", None)
    view = near_features(excerpt.network, excerpt.points, precision, shift=is_centred)[1]
    if not (width := len(view.columns)):
        return 0
    if view.is_sparse and n < width:
        rows, width = view.block(slice(None)), notes["dimension"]
        gram = (rows @ rows.T).toarray()
        for axis in (0, 1):
            gram -= gram.mean(axis=axis, keepdims=True) * is_centred
        rank = int(np.linalg.matrix_rank(gram, hermitian=True, rtol=1e-12))
    else:
        values = view.rows(slice(None))
        rank = int(np.linalg.matrix_rank(values - values.mean(axis=0) * is_centred))
    if rank + is_centred < n:
        return rank
    # The excerpt's rows are independent, so any others are taken to be in general position.
    return int(min(width, sum(notes["class_sizes"]) - is_centred))


def _few_points(proof: Proof[Any, Any], rank: Any) -> str:
    """Say so if shuffled labels would probably be separable too."""
    sizes, has_intercept = proof.notes.get("class_sizes"), _has_intercept(proof)
    if not isinstance(sizes, list) or len(sizes) != len(proof.claim.classes):
        return ""  # a loaded certificate's notes may hold anything
    if not all(type(each) is int and 0 < each < 2**40 for each in [*sizes, rank]):
        return ""
    rank = min(rank, sum(sizes) - has_intercept)
    chance = separable_chance(sizes, rank, has_intercept=has_intercept)
    is_within_capacity = len(sizes) == 2 and sum(sizes) <= 2 * (rank + has_intercept)  # Cover's
    if chance < _LIKELY and not is_within_capacity:
        return ""
    low, high = min(sizes), max(sizes)
    classes = f"{low:,} to {high:,}" if sizes[2:] else f"{low:,} and {high:,}"
    often = f"{chance:.0%} of the time" + (" or more" if sizes[2:] and chance < 0.995 else "")
    return (
        f"With {count(sum(sizes), 'point')} in {count(rank, 'dimension')}, and classes of "
        f"{f'{low:,} each' if low == high else classes}, shuffled labels would be separable too, "
        f"about {often}."
    )
