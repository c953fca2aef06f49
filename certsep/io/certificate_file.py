"""Certificates as JSON, in the format of ``docs/format.md``."""

from __future__ import annotations

import contextlib
import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn

from certsep import limits
from certsep.certificate import NORMS, Certificate, Claim, Margin, Plane, Weights, norm_name
from certsep.errors import InputError, InvalidCertificateError
from certsep.exact.numbers import fraction_from_hex, integer_from_hex, quoted, to_hex
from certsep.io.files import PathLike, read_bytes, writing
from certsep.problem import Label, label_name

_FORMAT, _VERSION = "certsep-certificate", 1

# A file names its classes by strings. A note says which types to give them back in Python.
_LABEL_TYPES: dict[str, Callable[[str], Label]] = {
    "bool": lambda name: name == "1",
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "Fraction": lambda name: Fraction(*map(int, name.split("/"))),
}


def write_certificate(certificate: Certificate, path: PathLike) -> None:
    """Write a certificate atomically."""
    margin, plane, weights = certificate.margin, certificate._plane, certificate._weights
    claim: dict[str, Any] = {
        "kind": "separable" if margin else "inseparable",
        "classes": [label_name(label) for label in certificate.classes],
        "fit_intercept": certificate._claim.fit_intercept,
    }
    witness: dict[str, Any] = {
        "kind": "exact",
        "rows": weights.rows,
        "weights": list(map(to_hex, weights.numerators)),
        "denominator": to_hex(weights.denominator),
    }
    if margin:
        claim["norm"] = norm_name(margin.norm)
        claim["lower_squared"] = to_hex(margin.lower_squared)
        claim["upper_squared"] = to_hex(margin.upper_squared)
    if plane:
        witness.update(coef=list(map(to_hex, plane.coef)), intercept=to_hex(plane.intercept))
    types = [type(label).__name__ for label in certificate.classes]
    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "claim": claim,
        "witness": witness,
        "problem_sha256": certificate._digest,
        "notes": certificate.notes | {"class_types": types},
    }
    data = json.dumps(document, indent=1).encode() + b"\n"
    longest = max(map(len, re.findall(b"-?[0-9a-f]+", data)))
    if longest > limits.MAX_HEX_DIGITS or len(data) > limits.MAX_FILE_BYTES:
        raise InputError(
            f"cannot write {path}: the certificate is past the format's limits on size; "
            'margin="bounds" gives a shorter one'
        )
    with writing(path) as file:
        file.write(data)


def read_certificate(path: PathLike) -> Certificate:
    """Read a certificate, holding it to the format's first condition."""
    data = read_bytes(path)
    try:
        document = json.loads(
            data.decode("utf-8-sig"),
            object_pairs_hook=_object,
            parse_float=lambda text: float(text) if math.isfinite(float(text)) else None,
            parse_constant=_no_constant,
        )
        return _certificate(document)
    except (ValueError, RecursionError) as error:
        raise InvalidCertificateError("form", f"{path} is malformed: {error}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {quoted(key)} is repeated")
        result[key] = value
    return result


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


class _Fields:
    """A JSON object whose fields are taken one by one, until none may be left."""

    def __init__(self, value: object) -> None:
        if not isinstance(value, dict):
            raise ValueError("it is not a JSON object")
        self._left = dict(value)

    def take(self, name: str, kind: type, *allowed: object) -> Any:
        if name not in self._left:
            raise ValueError(f"the field {name!r} is missing")
        value = self._left.pop(name)
        if type(value) is not kind:
            raise ValueError(f"the field {name!r} must be of type {kind.__name__}")
        if allowed and value not in allowed:
            known = " or ".join(map(repr, allowed))
            raise ValueError(f"the {name} is {quoted(value)}; this release knows {known}")
        return value

    def take_list(self, name: str, kind: type) -> tuple[Any, ...]:
        items = self.take(name, list)
        if any(type(item) is not kind for item in items):
            raise ValueError(f"the items of {name!r} must be of type {kind.__name__}")
        return tuple(items)

    def finish(self) -> None:
        if self._left:
            raise ValueError(f"the field {quoted(next(iter(self._left)))} is unknown")


def _certificate(value: object) -> Certificate:
    document = _Fields(value)
    document.take("format", str, _FORMAT)
    document.take("version", int, _VERSION)
    claim, witness = (_Fields(document.take(name, dict)) for name in ("claim", "witness"))
    digest, notes = document.take("problem_sha256", str), document.take("notes", dict)
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise ValueError("problem_sha256 is not 64 hexadecimal digits")
    witness.take("kind", str, "exact")
    margin = plane = None
    if claim.take("kind", str, "separable", "inseparable") == "separable":
        bounds = [fraction_from_hex(claim.take(f"{e}_squared", str)) for e in ("lower", "upper")]
        if min(bounds) < 0:
            raise ValueError("a squared bound is negative")
        margin = Margin(bounds[0], bounds[1], NORMS[claim.take("norm", str, *NORMS)])
        coef = tuple(map(integer_from_hex, witness.take_list("coef", str)))
        plane = Plane(coef, integer_from_hex(witness.take("intercept", str)))
    classes = _classes(claim.take_list("classes", str), notes.pop("class_types", None))
    layers = notes["layers"] if type(notes.get("layers")) is int else 0
    stated = Claim(classes, claim.take("fit_intercept", bool), margin, layers)
    weights = _weights(witness)
    for fields in (document, claim, witness):
        fields.finish()
    return Certificate(stated, plane, weights, digest, json.dumps(notes))


def _weights(witness: _Fields) -> Weights:
    rows = witness.take_list("rows", int)
    numerators = tuple(map(integer_from_hex, witness.take_list("weights", str)))
    denominator = integer_from_hex(witness.take("denominator", str))
    if len(rows) != len(numerators):
        raise ValueError(f"there are {len(rows)} rows but {len(numerators)} weights")
    if denominator <= 0:
        raise ValueError("the denominator must be positive")
    return Weights(rows, numerators, denominator)


def _classes(names: tuple[str, ...], types: Any) -> tuple[Label, Label]:
    if len(names) != 2:
        raise ValueError("there must be two classes")
    labels: list[Label] = list(names)
    for k, name in enumerate(names):
        # Notes are unchecked, so they may change a label's type but never its name.
        with contextlib.suppress(LookupError, TypeError, ValueError, ArithmeticError):
            if label_name(typed := _LABEL_TYPES[types[k]](name)) == name:
                labels[k] = typed
    return labels[0], labels[1]
