"""The library's verifier of two classes: conditions 2 to 14 and 22 to 24 of ``docs/format.md``.

Condition 1, on form, is held when a file is read. No code is shared with the standalone checker.
"""

import dataclasses
from fractions import Fraction
from typing import Any, cast

import numpy as np

from certsep.claims.digest import problem_digest
from certsep.claims.envelope import Proof
from certsep.claims.kernel import check_balanced, check_direction, check_positive, locate, require
from certsep.claims.margin import Margin
from certsep.claims.separability.claim import Claim, Inverse, PairProof, Witness, after_layers
from certsep.claims.separability.inverse import Equations, features_of
from certsep.claims.separability.rows import system_to_verify
from certsep.exact.common_point import CommonPoint, NearInverse
from certsep.exact.gap import Gap
from certsep.exact.matrix import Indices
from certsep.exact.norms import squared_distance
from certsep.exact.system import ExactSystem, Plane, System, Weights
from certsep.network.layer import is_affine
from certsep.network.model import Network, graph_of
from certsep.problem import Pair, Problem, class_names
from certsep.runtime.deadline import Deadline


def verify(proof: PairProof, problem: Problem, network: Network, deadline: Deadline) -> Claim:
    """Return the claim if the certificate proves it about this problem, or raise."""
    pair = digested_pair(proof, problem, network)
    verify_witness(proof.claim, proof.witness, pair, network, deadline)
    return after_layers(proof.claim, len(network))


def verify_witness(
    claim: Claim, witness: Witness, pair: Pair, network: Network, deadline: Deadline
) -> None:
    """Hold a witness to its claim, starting from the points and the network alone."""
    check_layers(claim, witness, network)
    positions = locate(witness.weights.rows, pair.rows, "rows")
    if witness.inverse and witness.precision:
        _check_inverse(witness.inverse, witness.precision, positions, pair, network)
        return
    system = system_to_verify(pair, network, claim.fit_intercept, witness, deadline)
    deadline.show("verifying every row")
    weights = dataclasses.replace(witness.weights, rows=tuple(positions.tolist()))
    if witness.near_inverse:
        _check_near_solution(cast(ExactSystem, system), weights, witness.near_inverse)
        return
    _check_convex(system, pair.rows, weights)
    if claim.margin is None:
        _check_few_rows(system, weights)
        is_common = not any(system.residual(weights).integers)
        require(is_common, "common-point", "the weighted points do not cancel")
    elif witness.is_bisected:
        _check_bisector(cast(ExactSystem, system), pair.rows, weights, claim.margin, deadline)
    else:
        _check_plane(system, pair.rows, witness.plane or Plane((), 0), claim.margin)
        upper = system.upper_squared(system.residual(weights), claim.margin.norm)
        _check_upper_bound(upper, claim.margin)


def digested_pair(proof: Proof[Any, Any], problem: Problem, network: Network) -> Pair:
    """Return the rows of any claim about two classes, if it was made for them and this network."""
    pair = pair_of(proof.claim, problem)
    check_digest(problem_digest(pair, network), proof.digest)
    return pair


def check_digest(found: str, stated: str) -> None:
    """Require a certificate's digest to be that of the rows and the network."""
    reason = "the certificate was made for other points, labels or network weights"
    require(found == stated, "digest", reason)


def pair_of(claim: Claim, problem: Problem) -> Pair:
    """Return the rows that a claim is about, if its classes fit the problem."""
    (negative, positive), known = class_names(claim.classes), problem.names
    require(negative != positive, "classes", "the two classes are the same")
    for name in (positive,) if negative is None else (negative, positive):
        require(name in known, "classes", f"no row has the label {name!r}")
    require(len(known) > 1, "classes", "no row has any other label")
    first = None if negative is None else known.index(negative)
    return problem.pair(first, known.index(str(positive)))


def check_layers(claim: Claim, witness: Witness, network: Network) -> None:
    """Require a witness to be of a kind that suits the network."""
    is_covered = witness.precision is not None or graph_of(network).is_rational
    require(is_covered, "layers", "an exact witness cannot follow a sigmoid or tanh")
    if inverse := witness.inverse:
        rest = network.layers[inverse.layers :]
        is_linear = inverse.relations is not None or all(map(is_affine, rest))
        fits = 0 <= inverse.layers <= len(network) and is_linear
        require(fits, "layers", "only closing linear layers may be left out")
        may_be_unbalanced = not rest and not claim.fit_intercept
        reason = "the weights must sum to 1 in each class"
        require(inverse.balanced or may_be_unbalanced, "layers", reason)


def _check_inverse(
    inverse: Inverse, precision: int, rows: Indices, pair: Pair, network: Network
) -> None:
    require(len(rows), "square", "no rows are named")
    start = features_of(inverse, precision, pair.points.take(rows), network)
    equations = Equations(pair, rows, start, precision, inverse.balanced)
    reason = f"there are {len(equations.low)} equations for {len(rows)} rows"
    require(equations.is_square, "square", reason)
    reason = "the inverse does not show that the weights are positive"
    require(equations.is_solved_by(inverse), "positive-solution", reason)


def _check_near_solution(system: ExactSystem, near: Weights, inverse: NearInverse) -> None:
    require(near.rows, "equations", "no rows are named")
    equations = CommonPoint(system, near.rows)
    reason = f"there are {equations.n_equations} equations for {len(near.rows)} rows"
    require(equations.is_square, "equations", reason)
    require(equations.is_inverted_by(inverse), "near-solution", "the inverse is not near enough")
    reason = "the weights are not near enough to show that the true ones are positive"
    require(equations.has_positive_solution(near, inverse), "near-solution", reason)


def _check_convex(system: System, origins: Indices, weights: Weights) -> None:
    where = "in each class" if system.has_intercept else "over all rows"
    is_convex = sum(weights.numerators) == system.n_groups * weights.denominator > 0
    require(is_convex, "convex", f"the weights do not sum to 1 {where}")
    check_balanced(system, origins, weights, "convex")


def _check_few_rows(system: System, weights: Weights) -> None:
    named, most = len(weights.rows), system.most_rows
    require(named <= most, "few-rows", f"{named} rows are named where {most} are allowed")


def _check_plane(system: System, origins: Indices, plane: Plane, margin: Margin) -> None:
    every_row = np.ones(len(origins), dtype=bool)
    score, row = check_direction(system, origins, plane, every_row, ("plane", "separation"))
    _check_lower_bound(squared_distance(score, plane.coef, margin.norm), row, margin)


def _check_bisector(
    system: ExactSystem, origins: Indices, weights: Weights, margin: Margin, deadline: Deadline
) -> None:
    require(margin.norm == 2, "bisector", "weights name a plane only in norm 2")
    gap = Gap(system, weights, deadline)
    if not gap.has_small_gram:
        _check_plane(system, origins, gap.bisector(), margin)
        _check_upper_bound(system.upper_squared(system.residual(weights), 2), margin)
        return
    score, at = gap.least_score()
    row = check_positive(score, int(origins[at]), "separation")
    _check_lower_bound(gap.squared_distance(score), row, margin)
    _check_upper_bound(gap.squared_length / system.n_groups**2, margin)


def _check_lower_bound(least_squared: Fraction, row: int | None, margin: Margin) -> None:
    holds = 0 < margin.lower_squared <= least_squared
    require(
        holds, "lower-bound", f"the bound is not positive, or row {row} is nearer the plane", row
    )


def _check_upper_bound(upper_squared: Fraction, margin: Margin) -> None:
    holds = margin.upper_squared >= upper_squared
    require(holds, "upper-bound", "the weighted points are further apart than the bound allows")
