"""Minimal overlaps: rows that cancel under positive weights, while no fewer of them do.

Their weights are then unique up to scale, so the rows alone are a witness. They are the irreducible
infeasible subsystems of Gleeson and Ryan (1990), or the positive circuits of the signed rows.
"""

import dataclasses
from fractions import Fraction
from typing import cast

import numpy as np
from flint import fmpq_mat, fmpz_mat

from certsep.exact.linear import Integers, objects
from certsep.exact.matrix import Indices
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.exact.system import ExactSystem, System, Weights


def is_minimal_overlap(system: ExactSystem, rows: Indices) -> bool:
    """Whether the weights under which these rows cancel are the multiples of positive ones."""
    if len(rows) > system.most_rows:  # which spares the solve
        return False
    weights, nullity = _cancelling(_signed_rows(system, rows)[0])
    return nullity == 1 and (min(weights) > 0 or max(weights) < 0)


def minimal_overlap(system: ExactSystem, overlap: Weights) -> Indices:
    """Thin out rows that cancel under these positive weights, as in Carathéodory's theorem."""
    rows = np.array(overlap.rows)
    signed, factors = _signed_rows(system, rows)
    weights = np.array(list(map(Fraction, overlap.numerators, factors)))
    while (found := _cancelling(signed))[1] > 1:
        # FLINT's first solution has a zero, so this step cannot take all the weights away.
        way = objects(found[0]) * (1 if max(found[0]) > 0 else -1)
        weights = weights - way * min(weights[way > 0] / way[way > 0])
        is_left = weights > 0
        rows, signed, weights = rows[is_left], signed[is_left], weights[is_left]
    return rows


def with_flipped(system: System, rows: Indices) -> System:
    """Return the system in which these rows have the other sign."""
    signs = system.signs.copy()
    signs[rows] *= -1
    return dataclasses.replace(system, signs=signs)


def exact_inverse(matrix: Integers) -> tuple[Integers, int]:
    """Return integers over a positive denominator. A singular matrix raises ZeroDivisionError."""
    numerators, denominator = cast(fmpq_mat, fmpz_mat(matrix.tolist()).inv()).numer_denom()
    return objects(list(map(int, numerators.entries()))).reshape(matrix.shape), int(denominator)


def _signed_rows(system: ExactSystem, rows: Indices) -> tuple[Integers, list[int]]:
    """Return the rows s(x, 1), each times a positive factor, with the features on another scale."""
    features = system.features
    if isinstance(features, SparseMatrix):
        used = features.take(rows).take_columns(features.used_columns(rows))
        integers, factors = used.integer_rows(slice(None))
    else:
        integers, factors = features.integer_rows(rows)
    signed = np.column_stack([integers[:, integers.any(axis=0).astype(bool)], objects(factors)])
    return signed * system.signs[rows, None], factors


def _cancelling(rows: Integers) -> tuple[list[int], int]:
    """Return some weights under which these rows cancel, and the dimension of all such."""
    basis, nullity = fmpz_mat(rows.T.tolist()).nullspace()
    return [int(basis[row, 0]) for row in range(len(rows))], nullity
