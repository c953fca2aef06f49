"""The parts of witnesses that several claims share, as a file holds them."""

from collections.abc import Sequence
from fractions import Fraction

from certsep.claims.envelope import Json
from certsep.claims.fields import Fields
from certsep.exact.numbers import integer_from_hex, to_hex
from certsep.exact.system import Plane, Weights
from certsep.runtime import limits


def encode_plane(plane: Plane) -> Json:
    """Write a direction."""
    coef = [to_hex(value) if value else "0" for value in plane.coef]  # often mostly zeros
    return {"coef": coef, "intercept": to_hex(plane.intercept)}


def decode_plane(witness: Fields) -> Plane:
    """Read a direction."""
    coef = tuple(0 if x == "0" else integer_from_hex(x) for x in witness.take_list("coef", str))
    return Plane(coef, integer_from_hex(witness.take("intercept", str)))


def encode_weights(weights: Weights) -> Json:
    """Write weights."""
    numerators, denominator = list(map(to_hex, weights.numerators)), to_hex(weights.denominator)
    return {"rows": weights.rows, "weights": numerators, "denominator": denominator}


def decode_weights(witness: Fields) -> Weights:
    """Read weights."""
    rows = witness.take_list("rows", int)
    numerators = tuple(map(integer_from_hex, witness.take_list("weights", str)))
    if len(rows) != len(numerators):
        raise ValueError(f"there are {len(rows)} rows but {len(numerators)} weights")
    return Weights(rows, numerators, decode_denominator(witness))


def decode_denominator(witness: Fields) -> int:
    """Read a positive denominator."""
    if (denominator := integer_from_hex(witness.take("denominator", str))) <= 0:
        raise ValueError("the denominator must be positive")
    return denominator


def decode_precision(witness: Fields) -> int:
    """Read the binary places of enclosures."""
    if not 1 <= (precision := int(witness.take("precision", int))) <= limits.MAX_PRECISION:
        raise ValueError(f"the precision must be from 1 to {limits.MAX_PRECISION}")
    return precision


def encode_table(table: Sequence[Sequence[int | Fraction]]) -> list[list[str]]:
    """Write rows of numbers."""
    return [list(map(to_hex, row)) for row in table]


def noted_layers(notes: Json) -> int:
    """Read how many layers a claim is said to follow. Verifying it counts them afresh."""
    return notes["layers"] if type(notes.get("layers")) is int else 0
