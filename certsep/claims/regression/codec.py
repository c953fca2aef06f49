"""A regression's claim and witness, as a file holds them. See ``docs/format.md``."""

import contextlib
import math
import operator
from collections.abc import Sequence
from typing import Any

from certsep.claims.envelope import Json
from certsep.claims.fields import Fields
from certsep.claims.regression.claim import (
    BINOMIAL,
    FAMILIES,
    ORDINAL,
    STATUSES,
    Diagnosis,
    SeparationClaim,
    Statuses,
    Witness,
    excluded_by,
)
from certsep.claims.regression.names import named_statuses
from certsep.claims.witnesses import decode_plane, decode_weights, encode_plane, encode_weights
from certsep.exact.echelon import Vector
from certsep.exact.numbers import integer_from_hex, to_hex
from certsep.problem import Label

BALANCE, SYSTEM, CONE = "balance", "system", "cone"  # each has the fields of the one before
MODULI = range(2**31 - 1, 1, -1)


def is_prime(number: int) -> bool:
    """Test by trial division."""
    return all(number % k for k in range(2, math.isqrt(number) + 1))


def encode(stated: SeparationClaim, witness: Witness) -> tuple[Json, Json]:
    """Write the two parts, with the plainest kind of witness that holds them."""
    claim = {name: getattr(stated, name) for name in ("kind", "fit_intercept", "separated_rows")}
    evidence = {"kind": BALANCE} | encode_plane(witness.plane) | encode_weights(witness.weights)
    statuses = witness.statuses
    if stated.family != BINOMIAL or statuses is not None:
        claim |= {"family": stated.family, "ruled_out": excluded_by(stated)}
        evidence["kind"] = SYSTEM
    if statuses is not None:
        claim["statuses"] = statuses.of_coefficients
        claim["sums"] = [{"factors": _encode(each), "status": own} for each, own in statuses.sums]
        evidence |= {
            "kind": CONE,
            "spanning": statuses.spanning,
            "null_vectors": list(map(_encode, statuses.null_vectors)),
            "modulus": statuses.modulus,
            "combinations": list(map(_encode, statuses.combinations)),
            "directions": [list(map(to_hex, each)) for each in statuses.directions],
            "collinear": list(map(to_hex, statuses.collinear)),
        }
    return claim, evidence


def _encode(vector: Vector) -> Json:
    return {"at": sorted(vector), "values": [to_hex(vector[at]) for at in sorted(vector)]}


def decode(
    kind: str, classes: tuple[Label, ...], claim: Fields, witness: Fields, notes: Json
) -> tuple[SeparationClaim, Witness]:
    """Read the two parts."""
    form = witness.take("kind", str, BALANCE, SYSTEM, CONE)
    fit_intercept, rows = claim.take("fit_intercept", bool), claim.take_list("separated_rows", int)
    family = BINOMIAL if form == BALANCE else claim.take("family", str, *FAMILIES)
    excluded = () if form == BALANCE else claim.take_table("ruled_out", _index)
    if family == BINOMIAL and (len(classes) not in (2, 3) or None in classes[2:]):
        raise ValueError("there must be two classes, or three of which the last is a label")
    if family != BINOMIAL and (len(classes) < 2 or None in classes):
        raise ValueError("there must be two classes or more, each with a label")
    if family == ORDINAL and not fit_intercept:
        raise ValueError("an ordinal model has intercepts")
    stated = SeparationClaim(kind, classes, fit_intercept, rows, family, excluded)
    statuses = _decode_statuses(claim, witness) if form == CONE else None
    if statuses is not None:
        _copy_to_notes(stated, statuses, notes)
    return stated, Witness(decode_plane(witness), decode_weights(witness), statuses)


def _index(value: object) -> int:
    if type(value) is not int:
        raise ValueError("the classes that a row rules out must be indices")
    return value


def _decode_statuses(claim: Fields, witness: Fields) -> Statuses:
    statuses, modulus = claim.take_list("statuses", str), witness.take("modulus", int)
    if not set(statuses) <= set(STATUSES):
        raise ValueError(f"each status must be one of {', '.join(STATUSES)}")
    if modulus not in MODULI or not is_prime(modulus):
        raise ValueError("the modulus must be a prime below 2**31")
    return Statuses(
        statuses,
        tuple(map(_decode_sum, claim.take_list("sums", dict))),
        witness.take_list("spanning", int),
        tuple(map(_decode, witness.take_list("null_vectors", dict))),
        modulus,
        tuple(map(_decode, witness.take_list("combinations", dict))),
        witness.take_table("directions", integer_from_hex),
        tuple(map(integer_from_hex, witness.take_list("collinear", str))),
    )


def _decode_sum(entry: Any) -> tuple[Vector, str]:
    fields = Fields(entry)
    factors, status = _decode(fields.take("factors", dict)), fields.take("status", str, *STATUSES)
    fields.finish()
    if not factors:
        raise ValueError("a sum needs a term")
    return factors, status


def _decode(entry: Any) -> Vector:
    fields = Fields(entry)
    at: Sequence[int] = fields.take_list("at", int)
    values = list(map(integer_from_hex, fields.take_list("values", str)))
    fields.finish()
    if len(at) != len(values) or 0 in values or not all(map(operator.lt, [-1, *at], at)):
        raise ValueError("a vector must list its non-zeros, at increasing indices")
    return dict(zip(at, values, strict=True))


def _copy_to_notes(claim: SeparationClaim, statuses: Statuses, notes: Json) -> None:
    """Show the statuses that `check` would test, whatever the notes say."""
    notes["coefficients"] = notes["sums"] = []
    columns = Diagnosis.of(notes).columns
    with contextlib.suppress(ValueError, IndexError):
        named = named_statuses(claim, columns, statuses.of_coefficients, statuses.sums)
        notes["coefficients"], notes["sums"] = named
