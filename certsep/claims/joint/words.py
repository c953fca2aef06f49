"""A claim about an argmax layer and its certificate, in words and as ``--json`` prints them."""

from typing import cast

from certsep.claims.envelope import Json, label_record
from certsep.claims.joint.claim import JointClaim, JointProof, name_classes, state_verdict
from certsep.claims.margin import describe_margin
from certsep.claims.scope import Scope
from certsep.claims.separability import words as pairs
from certsep.claims.separability.claim import PairProof
from certsep.runtime.text import NameRows, by_position, count, printable


def confirmation(claim: JointClaim, scope: Scope) -> str:
    """State a confirmed claim. Its classes and layers are named as the scope has them."""
    verdict = state_verdict(JointClaim(tuple(scope.classes), claim.fit_intercept, claim.margin, 0))
    margin = f"; the joint margin is {describe_margin(claim.margin)}" if claim.margin else ""
    return f"{verdict} {scope}{margin}."


def record(claim: JointClaim) -> Json:
    """Give a claim's fields."""
    return {"scheme": "joint", **pairs.record(claim)}


def certificate_record(proof: JointProof) -> Json:
    """Give a claim's fields, with the rows behind it, a rival for each, and the notes' figures."""
    rivals = [label_record(proof.claim.classes[code]) for code in proof.witness.rivals]
    return {"scheme": "joint", **pairs.certificate_record(cast(PairProof, proof)), "rivals": rivals}


def describe_certificate(proof: JointProof, name_rows: NameRows = by_position) -> str:
    """Explain a certificate in a few lines."""
    claim, rows = proof.claim, sorted(set(proof.witness.weights.rows))
    if claim.margin is None:
        lines = [
            f"Inseparable: {state_verdict(claim)}.",
            pairs.cause_of_overlap(proof.witness.weights, name_rows),
        ]
        rivals = [claim.classes[code] for code in sorted(set(proof.witness.rivals))]
        named = name_classes(rivals) if rivals[1:] else printable(rivals[0])
        return "\n".join(
            [*lines, f"No layer is right on all of them, even with only {named} as rivals."]
        )
    points = f"{count(len(rows), 'point')}: {name_rows(rows)}"
    role = "The margin is held by" if claim.margin.is_exact else "The upper bound comes from"
    lines = [
        f"Separable: {state_verdict(claim)}.",
        f"Joint margin: {describe_margin(claim.margin)}",
    ]
    return "\n".join([*lines, *pairs.beside_radius(cast(PairProof, proof)), f"{role} {points}"])
