"""A claim about an argmax layer, and its witness, as a file holds them. See ``docs/format.md``."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from certsep.claims.envelope import Json
from certsep.claims.fields import Fields
from certsep.claims.joint.claim import JointClaim, JointWitness
from certsep.claims.separability import codec as pairs
from certsep.claims.witnesses import decode_precision, decode_weights, encode_table, noted_layers
from certsep.exact.numbers import integer_from_hex, to_hex
from certsep.exact.system import Plane
from certsep.problem import Label
from certsep.runtime.limits import MAX_JOINT_CLASSES

KINDS = ("jointly-separable", "jointly-inseparable")
WITNESSES = ("exact", "enclosure", "inverse", "piecewise")

_Number = TypeVar("_Number")


def encode(stated: JointClaim, evidence: JointWitness) -> tuple[Json, Json]:
    """Write the two parts, which are those of two classes with rivals, and a row a class."""
    claim, witness = pairs.encode(stated, dataclasses.replace(evidence, plane=None))
    claim["kind"], witness["rivals"] = KINDS[not stated.separable], evidence.rivals
    if layer := evidence.plane:
        witness["coef"] = encode_table(by_class(layer.coef, len(stated.classes)))
        witness["intercept"] = list(map(to_hex, layer.intercept))
    return claim, witness


def by_class(coef: Sequence[_Number], n_classes: int) -> tuple[tuple[_Number, ...], ...]:
    """Cut a layer's coefficients into one row a class."""
    width = len(coef) // n_classes
    return tuple(tuple(coef[k * width : (k + 1) * width]) for k in range(n_classes))


def decode(
    kind: str, classes: tuple[Label, ...], claim: Fields, witness: Fields, notes: Json
) -> tuple[JointClaim, JointWitness]:
    """Read the two parts."""
    require_classes(classes)
    margin = pairs.decode_margin(claim, ["2"]) if kind == KINDS[0] else None
    layers = noted_layers(notes)
    stated = JointClaim(classes, claim.take("fit_intercept", bool), margin, layers)
    own_kind = witness.take("kind", str, *WITNESSES[: 2 if margin else None])
    precision = None if own_kind == "exact" else decode_precision(witness)
    rivals, layer, inverse = witness.take_list("rivals", int), None, None
    if own_kind in ("inverse", "piecewise"):
        weights, inverse = pairs.decode_inverse(witness, own_kind)
    else:
        weights = decode_weights(witness)
    if len(rivals) != len(weights.rows):
        raise ValueError(f"there are {len(weights.rows)} rows but {len(rivals)} rivals")
    if margin:
        coef, intercept = decode_layer(witness, integer_from_hex, [len(classes)])
        layer = Plane(tuple(itertools.chain(*coef)), intercept)
    return stated, JointWitness(layer, weights, precision, inverse, rivals=rivals)


def require_classes(classes: Sequence[Label]) -> None:
    """Refuse classes that no argmax layer here can have."""
    if not 2 <= len(classes) <= MAX_JOINT_CLASSES or any(label is None for label in classes):
        raise ValueError(f"there must be from 2 to {MAX_JOINT_CLASSES} classes, none of them null")


def decode_layer(
    fields: Fields, read: Callable[[Any], _Number], heights: Sequence[int]
) -> tuple[tuple[tuple[_Number, ...], ...], tuple[_Number, ...]]:
    """Read a table of coefficients, with one of these numbers of rows, and an intercept a row."""
    coef, intercept = fields.take_table("coef", read), fields.take_list("intercept", str)
    if len(coef) not in heights or len(intercept) != len(coef) or len(set(map(len, coef))) != 1:
        raise ValueError("each class needs an intercept, and a row of coefficients of one length")
    return coef, tuple(map(read, intercept))
