"""The library's verifier of a given classifier: its conditions in ``docs/format.md``."""

import dataclasses
from fractions import Fraction

import numpy as np

from certsep.claims.classifier.claim import (
    ClassifierClaim,
    ClassifierProof,
    ClassifierWitness,
    Scores,
    layer_of,
    squared_unit,
)
from certsep.claims.envelope import proof_of
from certsep.claims.joint import verify as joint
from certsep.claims.joint.claim import JointClaim
from certsep.claims.joint.rows import Sample
from certsep.claims.kernel import require
from certsep.claims.margin import Margin
from certsep.claims.separability import verify as pairs
from certsep.claims.separability.claim import Witness
from certsep.exact.argmax import ArgmaxSystem
from certsep.exact.linear import Integers
from certsep.exact.matrix import Rows
from certsep.exact.system import Weights
from certsep.network.model import Network, graph_of
from certsep.problem import Problem, class_names
from certsep.runtime.deadline import Deadline


def verify(
    proof: ClassifierProof, problem: Problem, network: Network, deadline: Deadline
) -> ClassifierClaim:
    """Return the claim if the certificate proves it, or raise.

    The network gives the features, and may end in the classifier itself.
    """
    claim, features = proof.claim, features_of(proof.claim, network)
    sample = joint.sample_of(claim.classes, problem, 2)
    pairs.check_digest(sample.digest(features), proof.digest)
    if is_last_layer := len(features) < len(network):
        is_same = Scores.ending(network.layers[-1]) == claim.scores
        require(is_same, "classifier", "the network's last layer is another classifier")
    verify_witness(claim, proof.witness, sample, features, deadline)
    if proof.witness.best is not None:
        _check_best(claim, problem)
        best = proof_of(proof.witness.best)
        verifier = joint if isinstance(best.claim, JointClaim) else pairs
        optimum = verifier.verify(best, problem, features, deadline)
        claim = dataclasses.replace(claim, optimum=optimum)  # whose layers no note has counted
    return dataclasses.replace(claim, is_last_layer=is_last_layer)


def features_of(claim: ClassifierClaim, network: Network) -> Network:
    """Return a network without the one more layer that it may have than the claim's features."""
    return network[:-1] if len(network) == claim.layers + 1 else network


def system_of(
    sample: Sample, table: Integers, features: Network, precision: int | None, deadline: Deadline
) -> ArgmaxSystem:
    """Build the system that a classifier is scored on, from the points alone."""
    scored = Witness(layer_of(table), Weights((), (), 1), precision)
    return sample.system_to_verify(features, True, scored, deadline)


def verify_witness(
    claim: ClassifierClaim,
    witness: ClassifierWitness,
    sample: Sample,
    features: Network,
    deadline: Deadline,
) -> None:
    """Hold the wrong rows and the classifier's own margin to their conditions."""
    graph, table = graph_of(features), claim.scores.table()
    width = graph.widths(sample.points.points.n_columns)[-1]
    fits = len(features) == claim.layers and table.shape[1] == width + 1
    require(fits, "classifier", "the classifier does not follow these layers")
    is_covered = witness.precision is not None or graph.is_rational
    require(is_covered, "layers", "an exact witness cannot follow a sigmoid or tanh")
    named = joint.check_rivals(sample, claim.wrong_rows + witness.nearest, witness.rivals)
    system = system_of(sample, table, features, witness.precision, deadline)
    deadline.show("verifying every row")
    most, at = greatest_lead(system, table, named)
    if claim.wrong_rows:
        is_distinct = len(set(claim.wrong_rows)) == len(claim.wrong_rows)
        require(is_distinct, "misclassified", "a wrong row is repeated")
        row = int(sample.origins[at])
        require(most <= 0, "misclassified", f"row {row} may be ahead of its rival", row)
    if not (right := ~np.isin(sample.origins, claim.wrong_rows)).any():
        return
    least, at = system.least_score(layer_of(table), right)
    row = int(sample.origins[at])
    require(least > 0, "right-rows", f"row {row} is not listed, yet may be wrong", row)
    if claim.margin:
        _check_own_margin(claim.margin, squared_unit(table, claim.norm), least, most)


def greatest_lead(system: ArgmaxSystem, table: Integers, rows: Rows) -> tuple[Fraction, int]:
    """Bound from above the leads of some rows of the system, and name one at that bound."""
    among = np.zeros(system.rivals.n_rows, dtype=bool)
    among[np.asarray(rows)] = True
    least, row = system.least_score(layer_of(-table), among)
    return -least, row


def _check_own_margin(margin: Margin, unit: Fraction, least: Fraction, most: Fraction) -> None:
    holds = 0 < margin.lower_squared * unit <= least**2 and most**2 <= margin.upper_squared * unit
    require(holds, "own-margin", "the least lead is not within the bounds")


def _check_best(claim: ClassifierClaim, problem: Problem) -> None:
    optimum, present = claim.optimum, set(class_names(claim.classes)).intersection(problem.names)
    is_alike = optimum and optimum.fit_intercept and set(class_names(optimum.classes)) == present
    is_same_norm = claim.best is None or claim.best.norm == claim.norm
    require(is_alike and is_same_norm, "best", "the best margin answers another question")
