"""Coq's proved tests decide valid and forged certificates, and both verifiers must agree.

The format asks some things that no theorem needs, such as a digest and rows in order. A forgery
that fails only for such a reason is put right, or left out, so that arithmetic decides each case.
"""

import collections
import copy
import itertools
import json
import random

import oracle
from edits import MAKERS, edit_field, edited, fields, move_point, relabel_row, some_data
from forging import TINY, checker_verdict, document_of, library_verdict, network_of, written
from in_coq import NEEDS_COQ, accepted_by_coq, theorem_of, with_digest
from oracle import number

import certsep

pytestmark = NEEDS_COQ

COVERED = [
    name
    for name in MAKERS
    if name.startswith(("separable", "inseparable", "regression")) and "pool" not in name
]
ARITHMETIC = {"convex", "common-point", "plane", "separation", "lower-bound", "upper-bound"}
ARITHMETIC |= {"direction", "balance"}
ARITHMETIC |= {"circulation", "joint-overlap", "joint-layer", "leads"}
ARITHMETIC |= {"joint-lower-bound", "joint-upper-bound"}
JOINT = list(itertools.product((True, False), (True, False), ((), ("relu",))))


def pair_drafts(name):
    rng = random.Random(name)
    honest = MAKERS[name](rng)
    return [honest, *edited(rng, *honest)]


def joint_drafts(is_separable, fit_intercept, activations):
    """Yield a valid certificate of three classes; then edits of its fields, bounds and problem."""
    rng, proof = random.Random(f"{is_separable} {fit_intercept} {activations}"), None
    while proof is None or proof.separable != is_separable:
        problem = some_data(rng, "abc", activations)
        options = {"network": network_of(problem.layers), "fit_intercept": fit_intercept}
        proof = certsep.certify_joint(problem.points, problem.labels, **options)
    yield (document := document_of(proof)), problem
    for path in fields(document):
        if "classes" not in path:
            edit_field(rng, forged := copy.deepcopy(document), path)
            yield forged, problem
    claim = document["claim"]
    for end, step in itertools.product(("lower_squared", "upper_squared"), (-TINY, TINY)):
        if is_separable:
            yield document | {"claim": claim | {end: written(number(claim[end]) + step)}}, problem
    for edit in [move_point] * 12 + [relabel_row] * 3:
        yield document, edit(rng, claim, document["witness"], problem)


def normalised(document):
    """Weights prove the same at any scale, and a row of weight zero need not be named."""
    claim, witness = document["claim"], document["witness"]
    weights = list(map(number, witness["weights"]))
    if sum(weights) <= 0:
        return document
    scale = 2 if claim["fit_intercept"] and "rivals" not in witness else 1
    lists = {name: witness[name] for name in ("rows", "rivals") if name in witness}
    lists["weights"] = written([scale * weight for weight in weights])
    kept = {name: list(itertools.compress(values, weights)) for name, values in lists.items()}
    return document | {"witness": witness | kept | {"denominator": written(sum(weights))}}


def fits(document, problem):
    """Whether Coq covers it, and its parts have the shapes that the format asks for."""
    claim, witness = document["claim"], document["witness"]
    if witness["kind"] not in ("exact", "balance") or any(
        layer.kind != "dense" or layer.activation in oracle.SMOOTH for layer in problem.layers
    ):
        return False
    width = len(oracle.features(problem.layers, problem.points[0]))
    if "rivals" in witness:
        return all(len(row) == width for row in witness.get("coef", ()))
    labelled = {row for row, label in enumerate(problem.labels) if label is not None}
    weighable = labelled - set(claim.get("separated_rows", ()))
    is_in_order = witness["rows"] == sorted(weighable.intersection(witness["rows"]))
    return is_in_order and len(witness.get("coef", [0] * width)) == width


def cases_of(drafts, folder):
    """Yield those that arithmetic decides, with the condition that each fails."""
    seen = set()
    for draft, problem in drafts:
        if checker_verdict(draft, problem, folder) == "form":
            continue
        document = with_digest(draft, problem)
        if checker_verdict(document, problem, folder) in ("convex", "circulation"):
            document = normalised(document)
        verdict, key = checker_verdict(document, problem, folder), (json.dumps(document), problem)
        if verdict in {None, *ARITHMETIC} and key not in seen and fits(document, problem):
            seen.add(key)
            yield document, problem, verdict


def test_both_verifiers_agree_with_coq(tmp_path):
    drafts = itertools.chain(*map(pair_drafts, COVERED), *itertools.starmap(joint_drafts, JOINT))
    cases = list(cases_of(drafts, tmp_path))
    theorems = [theorem_of(*case[:2], f"_{k}") for k, case in enumerate(cases)]
    for (*case, verdict), is_accepted in zip(cases, accepted_by_coq(theorems), strict=True):
        assert (verdict is None) == is_accepted, case
        assert library_verdict(*case, tmp_path) == verdict, case
    seen = collections.Counter(verdict for *_, verdict in cases)
    assert set(seen) == {None, *ARITHMETIC}
    assert 100 < seen[None] < len(cases) - 200
