"""A claim about the fewest errors, and its witness, as a file holds them."""

from typing import Any

from certsep.claims.envelope import Json
from certsep.claims.fewest_errors.claim import Enclosures, ErrorsClaim, Witness
from certsep.claims.fields import Fields
from certsep.claims.witnesses import (
    decode_plane,
    decode_precision,
    decode_weights,
    encode_plane,
    encode_weights,
    noted_layers,
)
from certsep.exact.system import Weights
from certsep.problem import Label

KIND, WITNESSES = "fewest-errors", ("tree", "enclosed-tree")


def encode(stated: ErrorsClaim, evidence: Witness) -> tuple[Json, Json]:
    """Write the two parts."""
    claim = {"kind": KIND, "lower": stated.lower, "wrong_rows": stated.rows}
    witness: Json = {"kind": "tree", **encode_plane(evidence.plane)}
    if boxes := evidence.enclosures:
        witness.update(kind="enclosed-tree", precision=boxes.precision, layers=boxes.layers)
    tree = [node if isinstance(node, int) else encode_weights(node) for node in evidence.tree]
    return claim, witness | {"overlaps": evidence.overlaps, "tree": tree}


def decode(
    kind: str, classes: tuple[Label, ...], claim: Fields, witness: Fields, notes: Json
) -> tuple[ErrorsClaim, Witness]:
    """Read the two parts."""
    if len(classes) != 2 or None in classes:
        raise ValueError("there must be two classes")
    if (lower := claim.take("lower", int)) < 0:
        raise ValueError("the lower bound is negative")
    layers = noted_layers(notes)
    rows = claim.take_list("wrong_rows", int)
    boxes = None
    if witness.take("kind", str, *WITNESSES) == "enclosed-tree":
        boxes = Enclosures(decode_precision(witness), witness.take("layers", int))
    overlaps, tree = witness.take_table("overlaps", _row), witness.take("tree", list)
    evidence = Witness(decode_plane(witness), overlaps, tuple(map(_node, tree)), boxes)
    return ErrorsClaim((classes[0], classes[1]), lower, rows, layers), evidence


def _row(value: Any) -> int:
    if type(value) is not int:
        raise ValueError("the rows of an overlap must be of type int")
    return value


def _node(value: Any) -> int | Weights:
    if type(value) is int:
        return value
    packing = decode_weights(leaf := Fields(value))
    leaf.finish()
    return packing
