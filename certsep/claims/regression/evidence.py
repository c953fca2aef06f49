"""Writing out the proof of the statuses that `Causes` has decided, which takes exact solves."""

import math
import random
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from certsep.claims.envelope import own_certificate
from certsep.claims.regression.causes import Causes, Finding
from certsep.claims.regression.claim import EITHER, FINITE, UNIDENTIFIED, UP, Statuses
from certsep.claims.regression.codec import MODULI, is_prime
from certsep.claims.regression.statuses import rank_suffices, value_at, verify_statuses, whole_rows
from certsep.exact.echelon import Vector, by_column, combination, lowest_terms, scaled
from certsep.exact.matrix import ExactMatrix, Indices
from certsep.exact.span import coordinates, matrix_of
from certsep.exact.system import ExactSystem, Signs
from certsep.runtime.deadline import Deadline
from certsep.search.plan import decide


def prove_statuses(causes: Causes, signs: Signs, numbers: Indices, deadline: Deadline) -> Statuses:
    """Return the statuses with their proof, once it has been verified."""
    split, span = causes.split, causes.split.span
    system, width = ExactSystem(split.table.afresh(), signs, False), span.n_columns
    sums = [*({j: 1} for j in range(width)), *causes.sums]
    statuses = [finding.status for finding in causes.findings]
    stated = list(zip(sums, statuses, strict=True))

    used = sorted(set[int]().union(*(finding.rows for finding in causes.findings)))
    whole = whole_rows(system, split.distinct[used])
    remainders = dict(zip(used, map(span.remainder, whole), strict=True))
    solved: dict[frozenset[tuple[int, int]], Vector] = {}
    combinations: list[Vector] = []
    for each, finding in zip(sums, causes.findings, strict=True):
        deadline.tick(f"proving the status of coefficient {len(combinations) + 1:,}")
        target = lowest_terms(span.remainder(each))
        if (key := frozenset(target.items())) not in solved:
            weights = _combination(target, finding, remainders, deadline)
            solved[key] = {int(numbers[split.distinct[at]]): w for at, w in weights.items()}
        combinations.append(solved[key])

    spanning = sorted(set(split.spanning))
    parts = whole_rows(system, np.array(spanning, dtype=np.intp)), span.null_vectors
    proof = Statuses(
        statuses[:width],
        stated[width:],
        sorted(set(numbers[spanning].tolist())),
        span.null_vectors,
        next(m for m in MODULI if is_prime(m) and rank_suffices(parts, m, width)),
        combinations,
        _both_ways([each for each, status in stated if status == EITHER], causes.directions),
        _collinear(causes, [each for each, status in stated if status == UNIDENTIFIED], deadline),
    )
    with own_certificate():
        verify_statuses(proof, system, numbers, np.isin(np.arange(len(signs)), split.separated))
    return proof


def _combination(
    target: Vector, finding: Finding, remainders: dict[int, Vector], deadline: Deadline
) -> Vector:
    """Return weights, with the signs that the status needs, under which rows sum to a target."""
    if finding.status in (FINITE, UNIDENTIFIED):
        return {}
    vectors = [*(remainders[at] for at in finding.rows), target]
    columns = list(by_column(vectors).values())
    table = _transposed(columns, len(vectors))
    sign, last = 1 if finding.status == UP else -1, len(finding.rows)
    rows = table.take(np.arange(last))
    found = coordinates(rows, [Fraction(column.get(last, 0)) for column in columns], deadline)
    if found is not None and (finding.status == EITHER or all(sign * w >= 0 for w in found)):
        return _whole(dict(zip(finding.rows, found, strict=True)))
    # The rows are dependent, so the plan chooses among the solutions.
    weights = decide(table.dense(), np.array([1] * last + [-sign], dtype=np.int8), deadline).weights
    pairs = zip(weights.rows, weights.numerators, strict=True) if weights else ()
    return scaled({finding.rows[at]: weight for at, weight in pairs if at < last}, sign)


def _transposed(columns: Sequence[Vector], n_rows: int) -> ExactMatrix:
    rows = by_column(columns)
    return matrix_of([rows.get(at, {}) for at in range(n_rows)], len(columns))


def _whole(weights: dict[int, Fraction]) -> Vector:
    common = math.lcm(*{weight.denominator for weight in weights.values()})
    return {at: w.numerator * (common // w.denominator) for at, w in weights.items() if w}


def _both_ways(sums: Sequence[Vector], directions: Sequence[list[int]]) -> list[list[int]]:
    """Choose directions that give each of these sums each sign."""
    chosen: list[list[int]] = []
    for each in sums:
        for sign in (1, -1):
            if not any(sign * value_at(each, direction) > 0 for direction in chosen):
                chosen.append(next(w for w in directions if sign * value_at(each, w) > 0))
    return chosen


def _collinear(causes: Causes, sums: Sequence[Vector], deadline: Deadline) -> list[int]:
    """Return a direction that changes no score, but each of these sums. Nearly any does."""
    span, generator = causes.split.span, random.Random(0)
    direction = [0] * span.n_columns
    while not all(value_at(each, direction) for each in sums):
        free = span.free if causes.seen is None else causes.seen.free
        normal = [generator.randrange(1, 4 * len(sums)) for _ in free]
        if causes.seen is not None:
            normal = causes.seen.direction(normal)
        elif len(causes.split.distinct):
            normal = _less_its_scores(normal, causes.left, deadline)
        direction = span.direction(normal)
    return direction


def _less_its_scores(normal: list[int], rows: ExactMatrix, deadline: Deadline) -> list[int]:
    """Change a few coefficients so that independent rows all score zero."""
    ones = np.ones(rows.n_rows, dtype=np.int8)
    columns = by_column(whole_rows(ExactSystem(rows, ones, False), np.arange(rows.n_rows)))
    scores = combination(dict(enumerate(normal)), columns)
    table = matrix_of([columns.get(j, {}) for j in range(len(normal))], rows.n_rows)
    found = coordinates(table, [Fraction(scores.get(i, 0)) for i in range(rows.n_rows)], deadline)
    rest = _whole({j: normal[j] - weight for j, weight in enumerate(found or ())})
    return [rest.get(j, 0) for j in range(len(normal))]
