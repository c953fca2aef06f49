"""A claim about two classes, and its witness, as a file holds them. See ``docs/format.md``."""

from collections.abc import Sequence

import numpy as np

from certsep.claims.envelope import Json
from certsep.claims.fields import Fields
from certsep.claims.margin import Margin
from certsep.claims.separability.claim import Claim, Inverse, Witness
from certsep.claims.witnesses import (
    decode_denominator,
    decode_plane,
    decode_precision,
    decode_weights,
    encode_plane,
    encode_table,
    encode_weights,
    noted_layers,
)
from certsep.exact.common_point import INVERSE_BITS, MOST_PLACES, NearInverse
from certsep.exact.norms import NORMS, norm_name
from certsep.exact.numbers import fraction_from_hex, integer_from_hex, to_hex
from certsep.exact.system import Weights
from certsep.problem import Label

KINDS = ("separable", "inseparable")
LATER_WITNESSES = ("bisector", "near", "piecewise")


def encode(stated: Claim, evidence: Witness) -> tuple[Json, Json]:
    """Write the two parts."""
    claim: Json = {"kind": KINDS[not stated.separable], "fit_intercept": stated.fit_intercept}
    if margin := stated.margin:
        claim["norm"] = norm_name(margin.norm)
        claim["lower_squared"] = to_hex(margin.lower_squared)
        claim["upper_squared"] = to_hex(margin.upper_squared)
    witness: Json = {"kind": "exact", **encode_weights(evidence.weights)}
    if evidence.precision is not None:
        witness.update(kind="enclosure", precision=evidence.precision)
    if inverse := evidence.inverse:
        del witness["weights"]
        witness.update(kind="inverse", layers=inverse.layers, balanced=inverse.balanced)
        witness.update(
            inverse=encode_table(inverse.matrix), denominator=to_hex(inverse.denominator)
        )
        if inverse.relations is not None:
            witness.update(kind="piecewise", relations=encode_table(inverse.relations))
    if evidence.is_bisected:
        witness["kind"] = "bisector"
    if near := evidence.near_inverse:
        witness.update(
            kind="near", inverse=encode_table(near.integers.tolist()), places=near.places
        )
    if evidence.plane:
        witness.update(encode_plane(evidence.plane))
    return claim, witness


def decode(
    kind: str, classes: tuple[Label, ...], claim: Fields, witness: Fields, notes: Json
) -> tuple[Claim, Witness]:
    """Read the two parts."""
    if len(classes) != 2 or classes[1] is None:
        raise ValueError("there must be two classes, of which only the first may be null")
    margin = decode_margin(claim, list(NORMS)) if kind == "separable" else None
    layers = noted_layers(notes)
    stated = Claim((classes[0], classes[1]), claim.take("fit_intercept", bool), margin, layers)
    return stated, _witness(witness, stated.separable)


def decode_margin(claim: Fields, norms: Sequence[str]) -> Margin:
    """Read bounds on a margin, in one of these norms."""
    lower, upper = (fraction_from_hex(claim.take(f"{e}_squared", str)) for e in ("lower", "upper"))
    if min(lower, upper) < 0:
        raise ValueError("a squared bound is negative")
    return Margin(lower, upper, NORMS[claim.take("norm", str, *norms)])


def _witness(witness: Fields, separable: bool) -> Witness:
    own_kinds = ("bisector",) if separable else ("inverse", "piecewise", "near")
    kind = witness.take("kind", str, "exact", "enclosure", *own_kinds)
    if kind == "bisector":
        return Witness(None, decode_weights(witness), is_bisected=True)
    if kind == "near":
        weights = decode_weights(witness)
        return Witness(None, weights, near_inverse=_near_inverse(witness, len(weights.rows)))
    precision = None if kind == "exact" else decode_precision(witness)
    if kind not in ("inverse", "piecewise"):
        plane = decode_plane(witness) if separable else None
        return Witness(plane, decode_weights(witness), precision)
    weights, inverse = decode_inverse(witness, kind)
    return Witness(None, weights, precision, inverse)


def decode_inverse(witness: Fields, kind: str = "inverse") -> tuple[Weights, Inverse]:
    """Read an inverse, and its rows as weights that have no values."""
    rows = witness.take_list("rows", int)
    matrix = _square_matrix(witness, len(rows))
    layers, balanced = witness.take("layers", int), witness.take("balanced", bool)
    relations = witness.take_table("relations", integer_from_hex) if kind == "piecewise" else None
    if relations is not None and not balanced:
        raise ValueError("a piecewise witness must be balanced")
    inverse = Inverse(matrix, decode_denominator(witness), layers, balanced, relations)
    return Weights(rows, (), 1), inverse


def _square_matrix(witness: Fields, size: int) -> tuple[tuple[int, ...], ...]:
    matrix = witness.take_table("inverse", integer_from_hex)
    if {len(matrix), *map(len, matrix)} != {size}:
        raise ValueError("the inverse needs one row and one column for each of the rows")
    return matrix


def _near_inverse(witness: Fields, size: int) -> NearInverse:
    matrix = _square_matrix(witness, size)
    if any(max(map(abs, row)) >> INVERSE_BITS for row in matrix):
        raise ValueError(f"the inverse's entries must be below 2**{INVERSE_BITS} in size")
    if not 0 <= (places := witness.take("places", int)) <= MOST_PLACES:
        raise ValueError(f"the places must be from 0 to {MOST_PLACES}")
    return NearInverse.of(np.array(matrix, dtype=np.int64), places)
