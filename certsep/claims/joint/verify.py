"""The library's verifier of an argmax layer: the joint conditions of ``docs/format.md``."""

import dataclasses
from collections.abc import Sequence
from typing import cast

import numpy as np

from certsep.claims.joint.claim import JointClaim, JointProof, JointWitness
from certsep.claims.joint.rows import JointEquations, Sample
from certsep.claims.kernel import check_direction, check_weights, locate, require
from certsep.claims.margin import Margin
from certsep.claims.separability.claim import Inverse, after_layers
from certsep.claims.separability.inverse import features_of
from certsep.claims.separability.verify import check_digest, check_layers
from certsep.exact.argmax import ArgmaxSystem
from certsep.exact.matrix import Indices
from certsep.exact.system import Plane
from certsep.network.model import Network
from certsep.problem import Label, Problem, class_names
from certsep.runtime.deadline import Deadline


def verify(proof: JointProof, problem: Problem, network: Network, deadline: Deadline) -> JointClaim:
    """Return the claim if the certificate proves it about this problem, or raise."""
    classes = proof.claim.classes
    sample = sample_of(classes, problem, len(classes))
    check_digest(sample.digest(network), proof.digest)
    verify_witness(proof.claim, proof.witness, sample, network, deadline)
    return cast(JointClaim, after_layers(proof.claim, len(network)))


def verify_witness(
    claim: JointClaim, witness: JointWitness, sample: Sample, network: Network, deadline: Deadline
) -> None:
    """Hold a witness to its claim, starting from the points and the network alone."""
    check_layers(claim, witness, network)
    rows = check_rivals(sample, witness.weights.rows, witness.rivals)
    if witness.inverse and witness.precision:
        _check_inverse(witness.inverse, witness.precision, rows, sample, network)
        return
    weights = dataclasses.replace(witness.weights, rows=tuple(rows.tolist()))
    is_convex = sum(weights.numerators) == weights.denominator
    require(is_convex, "circulation", "the weights do not sum to 1")
    system = sample.system_to_verify(network, claim.fit_intercept, witness, deadline)
    deadline.show("verifying every row")
    gap = check_weights(system, sample.origins, weights, "circulation")
    if claim.margin is None:
        require(not any(gap.integers), "joint-overlap", "the weighted rows do not cancel")
        return
    _check_layer(system, sample.origins, cast(Plane, witness.plane), claim.margin)
    holds = claim.margin.upper_squared >= system.upper_squared(gap, 2)
    require(holds, "joint-upper-bound", "the weighted rows' sum is longer than the bound allows")


def sample_of(classes: Sequence[Label], problem: Problem, n_with_rows: int) -> Sample:
    """Return the rows of classes that differ, of which at least so many must have a row."""
    names = set(class_names(classes))
    require(len(names) == len(classes), "classes", "a class is repeated")
    absent = [name for name in class_names(classes) if name not in problem.names]
    if len(names) - len(absent) < n_with_rows:
        require(False, "classes", f"no row has the label {absent[0]!r}")
    return Sample.of(problem, classes)


def check_rivals(sample: Sample, rows: Sequence[int], rivals: Sequence[int]) -> Indices:
    """Return the system's row for each row of X and its rival, which must be in order."""
    distinct = list(dict.fromkeys(rows))
    places = dict(zip(distinct, locate(distinct, sample.points.rows, "rivals"), strict=True))
    listed, codes = list(zip(rows, rivals, strict=True)), sample.rivals.codes
    for previous, (row, rival) in zip([(-1, 0), *listed], listed, strict=False):
        is_other = 0 <= rival < len(sample.classes) and rival != codes[places[row]]
        reason = f"the rival of row {row} is repeated, out of order or not another class"
        require(is_other and previous < (row, rival), "rivals", reason, row)
    points = np.array([places[row] for row in rows], dtype=np.intp)
    return sample.rivals.rows(points, np.array(rivals, dtype=np.intp))


def _check_layer(system: ArgmaxSystem, origins: Indices, layer: Plane, margin: Margin) -> None:
    every_row = np.ones(len(origins), dtype=bool)
    lead, row = check_direction(system, origins, layer, every_row, ("joint-layer", "leads"))
    holds = 0 < margin.lower_squared <= system.lower_squared(lead, layer.coef, 2)
    reason = f"the bound is not positive, or row {row} leads by less"
    require(holds, "joint-lower-bound", reason, row)


def _check_inverse(
    inverse: Inverse, precision: int, rows: Indices, sample: Sample, network: Network
) -> None:
    require(len(rows), "joint-square", "no rows are named")
    points = sample.points.points.take(sample.rivals.parts(rows)[0])
    start = features_of(inverse, precision, points, network)
    equations = JointEquations(sample, rows, start, precision, inverse.balanced)
    reason = f"there are {len(equations.low)} equations for {len(rows)} rows"
    require(equations.is_square, "joint-square", reason)
    reason = "the inverse does not show that the weights are positive"
    require(equations.is_solved_by(inverse), "positive-solution", reason)
