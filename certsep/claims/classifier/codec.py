"""A claim about a classifier, and its witness, as a file holds them. See ``docs/format.md``."""

from fractions import Fraction

from certsep.claims.classifier.claim import ClassifierClaim, ClassifierWitness, Scores
from certsep.claims.envelope import Json, document_of, proof_of, result_in
from certsep.claims.fields import Fields
from certsep.claims.joint import result as joint
from certsep.claims.joint.codec import decode_layer, require_classes
from certsep.claims.margin import Margin
from certsep.claims.separability import result as separability
from certsep.claims.separability.codec import decode_margin
from certsep.claims.witnesses import decode_precision, encode_table
from certsep.exact.norms import NORMS, norm_name
from certsep.exact.numbers import fraction_from_hex, to_hex
from certsep.problem import Label

KINDS, WITNESSES = ("classifier",), ("exact", "enclosure")


def encode(stated: ClassifierClaim, evidence: ClassifierWitness) -> tuple[Json, Json]:
    """Write the two parts."""
    margin = stated.margin or Margin(Fraction(0), Fraction(0), stated.norm)
    claim = {
        "kind": KINDS[0],
        "layers": stated.layers,
        "coef": encode_table(stated.scores.coef),
        "intercept": list(map(to_hex, stated.scores.intercept)),
        "wrong_rows": stated.wrong_rows,
        "norm": norm_name(margin.norm),
        "lower_squared": to_hex(margin.lower_squared),
        "upper_squared": to_hex(margin.upper_squared),
    }
    witness: Json = {"kind": "exact", "nearest": evidence.nearest, "rivals": evidence.rivals}
    if evidence.precision is not None:
        witness.update(kind="enclosure", precision=evidence.precision)
    witness["best"] = [] if evidence.best is None else [document_of(evidence.best, 2)]
    return claim, witness


def decode(
    kind: str, classes: tuple[Label, ...], claim: Fields, witness: Fields, notes: Json
) -> tuple[ClassifierClaim, ClassifierWitness]:
    """Read the two parts."""
    require_classes(classes)
    is_pair = len(classes) == 2
    scores = Scores(*decode_layer(claim, fraction_from_hex, [1, 2] if is_pair else [len(classes)]))
    margin = decode_margin(claim, list(NORMS) if is_pair else ["2"])
    wrong, evidence = claim.take_list("wrong_rows", int), _witness(witness)
    if (layers := claim.take("layers", int)) < 0:
        raise ValueError("the number of layers is negative")
    if wrong and (margin.lower_squared or margin.upper_squared):
        raise ValueError("with a wrong row, both bounds must be 0")
    if len(evidence.nearest) != (not wrong) or len(evidence.rivals) != (len(wrong) or 1):
        raise ValueError("each wrong row needs a rival or, if there is none, one nearest row does")
    optimum = None if evidence.best is None else proof_of(evidence.best).claim
    own = None if wrong else margin
    return ClassifierClaim(classes, scores, layers, margin.norm, wrong, own, optimum), evidence


def _witness(witness: Fields) -> ClassifierWitness:
    is_exact = witness.take("kind", str, *WITNESSES) == "exact"
    precision = None if is_exact else decode_precision(witness)
    if len(listed := witness.take_list("best", dict)) > 1:
        raise ValueError("there is more than one certificate of the best margin")
    questions = [separability.QUESTION, joint.QUESTION]
    best = result_in(Fields(listed[0]), questions) if listed else None
    nearest, rivals = (witness.take_list(name, int) for name in ("nearest", "rivals"))
    return ClassifierWitness(nearest, rivals, precision, best)
