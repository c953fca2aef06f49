"""The library's verifier of the coefficients' statuses, by the conditions of ``docs/format.md``.

The system has no intercept of its own here, so that each coefficient has a column.
"""

from collections.abc import Sequence

import numpy as np

from certsep.claims.kernel import check_direction, locate, require
from certsep.claims.regression.claim import DOWN, EITHER, FINITE, UNIDENTIFIED, UP, Statuses
from certsep.exact.echelon import (
    Vector,
    by_column,
    combination,
    independent,
    lowest_terms,
    scaled,
    vectors_of,
)
from certsep.exact.matrix import Indices, Mask
from certsep.exact.system import ExactSystem, Plane
from certsep.runtime.deadline import Deadline

_SIGNS = {FINITE: set(), UP: {True}, DOWN: {False}}  # of the weights in a combination


def verify_statuses(
    proof: Statuses, system: ExactSystem, numbers: Indices, is_positive: Mask
) -> None:
    """Hold the statuses to their proof, given the rows that have been proved separated."""
    nulls = _check_null_space(proof, system, numbers, is_positive)
    stated = [({j: 1}, status) for j, status in enumerate(proof.of_coefficients)]
    stated += proof.sums
    _check_combinations(stated, proof, system, numbers, is_positive, nulls)
    _check_signs(stated, proof, system, numbers, is_positive)


def whole_rows(system: ExactSystem, rows: Indices) -> list[Vector]:
    """Return signed rows, each scaled to integers that have no common divisor."""
    vectors = map(lowest_terms, vectors_of(system.features, rows)[0])
    return list(map(scaled, vectors, system.signs[rows].tolist()))


def rank_suffices(parts: Sequence[Sequence[Vector]], modulus: int, width: int) -> bool:
    """Whether the ranks of some matrices, modulo a prime, add up to their width."""
    return sum(len(independent(part, modulus, Deadline())) for part in parts) >= width


def _check_null_space(
    proof: Statuses, system: ExactSystem, numbers: Indices, is_positive: Mask
) -> dict[int, Vector]:
    at, width = locate(proof.spanning, numbers, "null-space"), system.dimension
    require(not is_positive[at].any(), "null-space", "a spanning row is separated")
    rows, nulls = whole_rows(system, at), by_column(proof.null_vectors)
    holds = all(j < width for j in nulls) and not any(combination(row, nulls) for row in rows)
    require(holds, "null-space", "a null vector is not zero on the spanning rows")
    holds = rank_suffices([rows, proof.null_vectors], proof.modulus, width)
    require(holds, "null-space", "the null vectors are too few")
    return nulls


def _check_combinations(
    stated: Sequence[tuple[Vector, str]],
    proof: Statuses,
    system: ExactSystem,
    numbers: Indices,
    is_positive: Mask,
    nulls: dict[int, Vector],
) -> None:
    fits = len(proof.of_coefficients) == system.dimension and len(proof.combinations) == len(stated)
    fits = fits and all(max(factors) < system.dimension for factors, _ in proof.sums)
    require(fits, "combinations", "each coefficient needs one status and one combination")
    used = sorted(set[int]().union(*proof.combinations))
    at = locate(used, numbers, "combinations")
    require(is_positive[at].all(), "combinations", "a combination has a row that is not separated")
    rows = dict(zip(used, whole_rows(system, at), strict=True))
    for k, ((factors, status), weights) in enumerate(zip(stated, proof.combinations, strict=True)):
        if status != UNIDENTIFIED:
            ends = (combination(each, nulls) for each in (factors, combination(weights, rows)))
            wanted, found = map(lowest_terms, ends)
            signs = {weight > 0 for weight in weights.values()}
            holds = wanted == found and signs == _SIGNS.get(status, signs)
            require(holds, "combinations", f"status {k} does not follow from its combination")


def _check_signs(
    stated: Sequence[tuple[Vector, str]],
    proof: Statuses,
    system: ExactSystem,
    numbers: Indices,
    is_positive: Mask,
) -> None:
    tests = [(direction, is_positive) for direction in proof.directions]
    for direction, positive in [*tests, (proof.collinear, np.zeros_like(is_positive))]:
        check_direction(system, numbers, Plane(tuple(direction), 0), positive, ("signs", "signs"))
    for k, (factors, status) in enumerate(stated):
        if status == EITHER:
            values = [value_at(factors, direction) for direction in proof.directions]
            holds = min(values, default=0) < 0 < max(values, default=0)
            require(holds, "signs", f"no directions give status {k} both signs")
        elif status == UNIDENTIFIED:
            require(value_at(factors, proof.collinear), "signs", f"status {k} may be identified")


def value_at(factors: Vector, direction: Sequence[int]) -> int:
    """Return a sum of a direction's coefficients."""
    return sum(factor * direction[column] for column, factor in factors.items())
