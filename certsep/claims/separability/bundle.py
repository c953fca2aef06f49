"""Many certificates about one problem in one file, each after its own number of layers."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from certsep.claims.envelope import (
    VERSIONS,
    Proof,
    Question,
    Result,
    document_of,
    proof_of,
    result_in,
    write_document,
)
from certsep.claims.fields import Fields
from certsep.claims.scope import Scope
from certsep.claims.separability.claim import after_layers, layers_of
from certsep.runtime.files import PathLike
from certsep.runtime.text import count

BUNDLE = "certsep-bundle"


def write_bundle(
    certificates: Sequence[Result[Any, Any]], path: PathLike, version: int = 1
) -> None:
    """Write a bundle atomically."""
    documents = [document_of(each, version) for each in certificates]
    entries = [
        {"layers": layers_of(proof_of(each).claim), "certificate": document}
        for each, document in zip(certificates, documents, strict=True)
    ]
    version = max(document["version"] for document in documents)
    write_document({"format": BUNDLE, "version": version, "certificates": entries}, path)


def certificates_in(document: Fields, questions: Sequence[Question]) -> tuple[Any, ...]:
    """Read a bundle of one of these kinds. Whatever is malformed raises ValueError."""
    document.take("format", str, BUNDLE)
    version = document.take("version", int, *VERSIONS)
    found = tuple(
        _entry(Fields(each), questions, version)
        for each in document.take_list("certificates", dict)
    )
    document.finish()
    if not found:
        raise ValueError("the bundle is empty")
    if len(set(map(type, found))) > 1:
        raise ValueError("the bundle mixes joint claims with those about two classes")
    return found


def _entry(entry: Fields, questions: Sequence[Question], version: int) -> Any:
    if (layers := entry.take("layers", int)) < 0:
        raise ValueError("the number of layers is negative")
    document = Fields(entry.take("certificate", dict))
    proof = proof_of(result := result_in(document, questions, version))
    entry.finish()
    claim, notes = after_layers(proof.claim, layers), proof.notes | {"layers": layers}
    return type(result)(Proof(claim, proof.witness, proof.digest, json.dumps(notes)))


def coverage(scopes: Sequence[Scope], n_classes: int) -> list[dict[str, Any]]:
    """Count a bundle's different questions, for each depth and scheme that it has."""
    questions: dict[tuple[int, str], set[frozenset[str | None]]] = {}
    for scope in scopes:
        scheme = "ovr" if None in scope.classes else "joint" if scope.classes[2:] else "ovo"
        sides = frozenset(scope.classes)
        asked = questions.setdefault((scope.layers or 0, scheme), set())
        if scheme != "joint" or len(sides) == n_classes:
            asked.add(sides)
    possible = {"ovo": math.comb(n_classes, 2), "ovr": n_classes, "joint": 1}
    return [
        {"layers": layers, "scheme": scheme, "covered": len(found), "possible": possible[scheme]}
        for (layers, scheme), found in sorted(questions.items())
    ]


def describe_coverage(entry: Mapping[str, Any], scope: Scope) -> str:
    """State one entry of `coverage`, given the scope of any of the bundle's claims."""
    if entry["scheme"] == "ovo":
        possible = f"{count(entry['possible'], 'pair')} of classes"
    elif entry["scheme"] == "joint":
        possible = "1 question about all classes at once"
    else:
        possible = f"{entry['possible']:,} classes against the rest"
    text = f"The bundle covers {entry['covered']:,} of {possible}"
    if "missing" in scope.left_out or scope.set_aside:  # a whole class may have gone with them
        text += " in the rows that were read"
    if scope.layers is not None:
        text += f", after {scope.name_depth(entry['layers'])}"
    return f"{text}."
