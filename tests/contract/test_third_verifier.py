"""Coq's proved tests decide valid and forged certificates, and both verifiers must agree.

The format asks some things that no theorem needs, such as a digest and rows in order. A forgery
that fails only for such a reason is put right, or left out, so that arithmetic decides each case.
"""

import collections
import json
import random

import oracle
from edits import MAKERS, edited
from forging import checker_verdict, library_verdict, sealed, written
from in_coq import NEEDS_COQ, accepted_by_coq, theorem_of
from oracle import number

pytestmark = NEEDS_COQ

COVERED = [
    name
    for name in MAKERS
    if name.startswith(("separable", "inseparable", "regression")) and "pool" not in name
]
ARITHMETIC = {"convex", "common-point", "plane", "separation", "lower-bound", "upper-bound"}
ARITHMETIC |= {"direction", "balance"}


def normalised(document):
    """Weights prove the same at any scale, and a row of weight zero need not be named."""
    claim, witness = document["claim"], document["witness"]
    pairs = zip(witness["rows"], map(number, witness["weights"]), strict=True)
    weights = [(row, weight) for row, weight in pairs if weight]
    if (total := sum(weight for _, weight in weights)) <= 0:
        return document
    scale = 1 + claim["fit_intercept"]
    return document | {
        "witness": witness
        | {
            "rows": [row for row, _ in weights],
            "weights": written([scale * weight for _, weight in weights]),
            "denominator": written(total),
        }
    }


def fits(document, problem):
    """Whether Coq covers it, and its parts have the shapes that the format asks for."""
    claim, witness = document["claim"], document["witness"]
    if witness["kind"] not in ("exact", "balance") or any(
        layer.kind != "dense" or layer.activation in oracle.SMOOTH for layer in problem.layers
    ):
        return False
    width = len(oracle.features(problem.layers, problem.points[0]))
    labelled = {row for row, label in enumerate(problem.labels) if label is not None}
    weighable = labelled - set(claim.get("separated_rows", ()))
    is_in_order = witness["rows"] == sorted(weighable.intersection(witness["rows"]))
    return is_in_order and len(witness.get("coef", [0] * width)) == width


def cases_of(name, folder):
    """Yield a valid certificate and its forgeries, with the condition that each fails."""
    rng = random.Random(name)
    honest, seen = MAKERS[name](rng), set()
    for draft, problem in [honest, *edited(rng, *honest)]:
        if checker_verdict(draft, problem, folder) == "form":
            continue
        document = sealed(draft, problem)
        if checker_verdict(document, problem, folder) == "convex":
            document = normalised(document)
        verdict, key = checker_verdict(document, problem, folder), (json.dumps(document), problem)
        if verdict in {None, *ARITHMETIC} and key not in seen and fits(document, problem):
            seen.add(key)
            yield document, problem, verdict


def test_both_verifiers_agree_with_coq(tmp_path):
    cases = [case for name in COVERED for case in cases_of(name, tmp_path)]
    theorems = [theorem_of(*case[:2], f"_{k}") for k, case in enumerate(cases)]
    for (*case, verdict), is_accepted in zip(cases, accepted_by_coq(theorems), strict=True):
        assert (verdict is None) == is_accepted, case
        assert library_verdict(*case, tmp_path) == verdict, case
    seen = collections.Counter(verdict for *_, verdict in cases)
    assert set(seen) == {None, *ARITHMETIC}
    assert 100 < seen[None] < len(cases) - 200
