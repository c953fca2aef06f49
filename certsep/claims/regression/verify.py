"""The library's verifier of a regression, by the conditions of ``docs/format.md``."""

import numpy as np

from certsep.claims.kernel import check_direction, check_weights, locate, require
from certsep.claims.regression.claim import (
    BINOMIAL,
    MANY_CLASSES,
    MULTINOMIAL,
    RegressionProof,
    SeparationClaim,
    Witness,
    excluded_by,
    kind_of,
    with_confirmed,
)
from certsep.claims.regression.design import Design
from certsep.claims.regression.names import named_statuses
from certsep.claims.regression.outcome import Outcome
from certsep.claims.regression.rows import Rows
from certsep.claims.regression.statuses import verify_statuses
from certsep.exact.assemble import with_ones
from certsep.exact.matrix import Mask
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.exact.system import ExactSystem, Weights
from certsep.problem import class_names, label_name


def verify_separation(proof: RegressionProof, design: Design) -> SeparationClaim:
    """Return the claim if the certificate proves it about every row of the design, or raise."""
    claim = proof.claim
    _check_classes(claim, design.outcome, has_signs=proof.witness.more is not None)
    is_as_given = design.terms is None or claim.fit_intercept == design.adds_intercept
    require(is_as_given, "digest", "the certificate adds an intercept to the model")
    rows = Rows.of(design, claim.classes, claim.fit_intercept)
    reason = "the certificate was made for other rows or outcomes"
    require(rows.digest() == proof.digest, "digest", reason)
    is_positive = verify_witness(claim, proof.witness, rows)
    if (statuses := proof.witness.statuses) is None:
        return claim
    table = with_ones(rows.points) if rows.has_intercept else rows.points
    verify_statuses(statuses, ExactSystem(table, rows.signs, False), rows.numbers, is_positive)
    named = named_statuses(claim, design.names(), statuses.of_coefficients, statuses.sums)
    return with_confirmed(claim, named)


def verify_witness(claim: SeparationClaim, witness: Witness, rows: Rows) -> Mask:
    """Hold the direction and the weights to the claim. Return the system's positive rows."""
    system, is_positive = rows.system(), _check_separated_rows(claim, rows)
    check_direction(system, rows.origins, witness.plane, is_positive, ("direction", "direction"))
    _check_balance(system, rows, witness.weights, is_positive)
    return is_positive


def _check_classes(claim: SeparationClaim, outcome: Outcome, *, has_signs: bool) -> None:
    require(claim.family == outcome.family, "classes", f"the certificate is {claim.family}")
    names, codes = class_names(claim.classes), np.unique(outcome.codes[outcome.kept])
    occurring = {label_name(outcome.labels[code]) for code in codes}
    holds = len(set(names)) == len(names) and occurring <= set(names)
    if claim.family == MULTINOMIAL:
        holds = holds and occurring == set(names)
    elif claim.family != BINOMIAL or len(names) > 2 or len(outcome.classes) > 2:
        holds = holds and names == class_names(outcome.classes)
    elif has_signs:  # which all turn over if success and failure change places
        own = class_names(outcome.classes)
        holds = holds and all(names.index(name) == own.index(name) for name in occurring)
    require(holds, "classes", "the classes are not those of the outcome, or not in its order")


def _check_ruled_out(claim: SeparationClaim, rows: Rows) -> list[int]:
    """Return the numbers of the system's rows that the claim makes positive."""
    if claim.family not in MANY_CLASSES:
        require(not excluded_by(claim), "ruled-out", "this family rules out no class")
        return list(claim.separated_rows)
    listed = dict(zip(claim.separated_rows, map(set, excluded_by(claim)), strict=False))
    pairs = zip(rows.origins.tolist(), rows.rivals().tolist(), strict=True)
    positive = np.flatnonzero([rival in listed.get(row, ()) for row, rival in pairs])
    found = rows.excluded(positive)
    holds = (tuple(found), tuple(found.values())) == (claim.separated_rows, excluded_by(claim))
    require(holds, "ruled-out", "these are not rows with classes that they could rule out")
    return list(rows.numbers[positive].tolist())


def _check_separated_rows(claim: SeparationClaim, rows: Rows) -> Mask:
    positive = locate(_check_ruled_out(claim, rows), rows.numbers, "separated-rows")
    kind = kind_of(len(positive), len(rows.numbers))
    holds = claim.kind == kind and not rows.is_twin[positive].any()
    require(holds, "separated-rows", f"these rows do not make it {claim.kind}")
    return np.isin(np.arange(len(rows.numbers)), positive)


def _check_balance(system: ExactSystem, rows: Rows, listed: Weights, is_positive: Mask) -> None:
    positions = locate(listed.rows, rows.numbers, "balance")
    for row in rows.origins[positions[is_positive[positions]]].tolist():
        require(False, "balance", f"row {row} is separated, yet has a weight", row)
    weights, ones = rows.by_position(listed, positions), ~is_positive
    ones[list(weights.rows)] = False
    if isinstance(system.features, SparseMatrix):  # whose listed rows are summed sparsely
        rest, one = tuple(np.flatnonzero(ones).tolist()), weights.denominator
        weights = Weights(weights.rows + rest, weights.numerators + (one,) * len(rest), one)
        residual = check_weights(system, rows.origins, weights, "balance")
    else:
        residual = check_weights(system, rows.origins, weights, "balance", ones)
    require(not any(residual.integers), "balance", "the weighted rows do not cancel")
