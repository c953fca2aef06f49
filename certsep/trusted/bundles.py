"""A bundle: claims about two classes, or joint ones, each after some of the problem's layers."""

import math
from typing import Any

from certsep.trusted.base import (
    FORMATS,
    Certificate,
    Problem,
    check,
    expect,
    read,
    read_certificate,
    require,
)
from certsep.trusted.words import count


def read_bundle(document: Any) -> Certificate:
    """Return a bundle of one or more separable or inseparable claims, each with its depth."""
    entry = {"layers": int, "certificate": read_certificate}
    listed = read(document, {"format": str, "version": (1, 2), "certificates": [entry]})
    entries = [(each["layers"], each["certificate"]) for each in listed["certificates"]]
    expect(bool(entries), "a certificate in the bundle")
    versions = [each["certificate"]["version"] for each in document["certificates"]]
    expect(max(versions) <= document["version"], "no certificate of a later version")
    kinds = {cert.kind for _, cert in entries}
    is_joint = kinds <= {"jointly-separable", "jointly-inseparable"}
    expect(is_joint or kinds <= {"separable", "inseparable"}, "claims on pairs, or joint ones")
    expect(min(depth for depth, _ in entries) >= 0, "no negative number of layers")
    return Certificate(entries=entries, confirm=confirm_bundle)


def after(problem: Problem, depth: int) -> Problem:
    """Return the problem with only its first layers, which it must have."""
    require(depth <= len(problem.layers), "layers", f"the problem lacks layer {depth}")
    if depth == len(problem.layers):
        return problem
    layers = count(len(problem.layers), "layer")
    about = f"its {count(problem.width, 'column')}, after {depth} of {layers}"
    return problem._replace(layers=problem.layers[:depth], about=about)


def coverage(asked: set[frozenset[str | None]], count: int) -> str:
    """Say how many of the possible questions about `count` classes these are."""
    if count == 2:  # one class against the rest is the only pair
        return "1 of 1 pairs of classes"
    if (most := max(map(len, asked))) > 2:
        return f"{most} of {count} classes at once"
    rests = sum(None in classes for classes in asked)
    pairs = f"{len(asked) - rests} of {math.comb(count, 2)} pairs of classes"
    return f"{pairs} and {rests} of {count} against the rest"


def confirm_bundle(bundle: Certificate, problem: Problem) -> list[str]:
    """Confirm every claim, and say how much the bundle covers. A repeat counts once."""
    proved, count = [], len(set(problem.labels) - {None})
    asked: dict[int, set[frozenset[str | None]]] = {}
    for depth, cert in bundle.entries:
        [sentence] = check(cert, after(problem, depth))
        proved.append((depth, sentence))
        asked.setdefault(depth, set()).add(frozenset(cert.classes))
    covers = {depth: coverage(questions, count) for depth, questions in asked.items()}
    return [
        f"{sentence}; at this depth the bundle covers {covers[depth]}"
        for depth, sentence in dict.fromkeys(proved)
    ]


FORMATS["certsep-bundle"] = read_bundle
