"""A false or malformed certificate is rejected, by both verifiers and for the same condition."""

import json
import os
import re
from fractions import Fraction

import forged_errors
import forged_fields
import forged_joint
import forged_regressions
import pytest
from helpers import (
    ROOT,
    as_document,
    exported,
    failed_condition,
    norms,
    problems,
    run_copied_checker,
    to_hex,
)
from hypothesis import assume, given
from hypothesis import strategies as st

import certsep
from certsep import checker

SPEC = (ROOT / "docs/format.md").read_text(encoding="utf-8")
CONDITIONS = re.findall(r"^\| (\d+) \| `(.+?)` \| (\w+) \|.*\| `(.+)` \|$", SPEC, re.MULTILINE)
NUDGE = 1 + Fraction(1, 10**60)


JOINT_KINDS = ["joint", "circulation", "joint_inverse", "classifier"]
KINDS = [
    "separable",
    "inverse",
    "cells",
    "regression",
    "bisector",
    "near",
    *JOINT_KINDS,
    "errors",
    "cone",
    "inseparable",
]  # as the specification orders them
NETWORKS = {
    "inverse": certsep.Network.dense([([[10, 0]], [-2])], "sigmoid"),
    "cells": certsep.Network.dense(
        [([[100, 0]] * 3, [-5, -15, -25]), ([[0, 1, -1]], [0])], ["sigmoid", "linear"]
    ),
}
NETWORKS["joint_inverse"] = NETWORKS["inverse"]


def example(kind="separable"):
    document = json.loads(re.findall(r"```json\n(.*?)```", SPEC, re.DOTALL)[KINDS.index(kind)])
    if kind == "regression":
        return document, [[0], [0], [0], [1]], [0, 1, 1, 1]
    if kind == "cone":
        return document, *forged_regressions.EXAMPLES["multinomial"]
    files = {"separable": "corner", "bisector": "corner", "inseparable": "cross", "near": "cross"}
    files |= {"errors": "cross", "joint": "sizes", "classifier": "corner"}
    name = files.get(kind, "collinear")
    data = certsep.load_data(ROOT / f"data/{name}.csv")
    return document, data.X, data.y


def change(document, **fields):
    for name, value in fields.items():
        document["claim" if name in document["claim"] else "witness"][name] = value
    return document


@pytest.mark.parametrize("kind", KINDS)
def test_the_specifications_examples_are_valid(kind):
    assert failed_condition(*example(kind), NETWORKS.get(kind)) is None


@pytest.mark.parametrize(("number", "condition", "kind", "fields"), CONDITIONS)
def test_the_specifications_invalid_examples(number, condition, kind, fields):
    others = {"layers": "inverse", "joint-overlap": "circulation", "joint-square": "joint_inverse"}
    kind = others.get(condition, kind if kind in KINDS else "separable")
    document, X, y = example(kind)
    change(document, **json.loads(f"{{{fields}}}"))
    assert failed_condition(document, X, y, NETWORKS.get(kind)) == condition
    assert getattr(checker, f"check_{condition.replace('-', '_')}").__doc__.startswith(
        f"{number}. "
    )


def test_every_condition_is_specified_and_has_a_forgery():
    in_checker = {name[6:].replace("_", "-") for name in vars(checker) if name.startswith("check_")}
    assert {condition for _, condition, _, _ in CONDITIONS} == in_checker
    assert in_checker == {
        *FORGERIES,
        *forged_fields.INVERSE,
        *forged_fields.CELLS,
        *forged_fields.REGRESSION,
        *forged_fields.SHORT,
        *forged_regressions.FORGERIES,
        *forged_errors.FORGERIES,
        *forged_joint.FORGERIES,
    }


def bump(items, position):
    items[position % len(items)] = to_hex(int(items[position % len(items)], 16) + 1)


def forge_form(cert, document, k):
    part = document[("claim", "witness")[k % 2]]
    del part[sorted(part)[k % len(part)]]


def forge_classes(cert, document, k):
    document["claim"]["classes"][k % 2] = ("2", document["claim"]["classes"][1 - k % 2])[k % 3 == 0]


def forge_digest(cert, document, k):
    document["problem_sha256"] = f"{int(document['problem_sha256'], 16) ^ 1 << k % 256:064x}"


def forge_rows(cert, document, k):
    rows = document["witness"]["rows"]
    rows[k % len(rows)] = (-1, 99, 10**30)[k % 3]


def forge_convex(cert, document, k):
    bump(document["witness"]["weights"], k)


def claim_inseparable(document):
    document["claim"]["kind"] = "inseparable"
    for name in ("norm", "lower_squared", "upper_squared"):
        del document["claim"][name]
    del document["witness"]["coef"], document["witness"]["intercept"]


def forge_few_rows(cert, document, k):
    claim_inseparable(document)
    sizes = cert.notes["class_sizes"]
    assume(sum(sizes) > len(cert.coef) + 2)
    share = sizes[::-1] if document["claim"]["fit_intercept"] else [1, 1]
    change(
        document,
        rows=list(range(sum(sizes))),
        weights=[to_hex(share[0])] * sizes[0] + [to_hex(share[1])] * sizes[1],
        denominator=to_hex(
            sizes[0] * sizes[1] if document["claim"]["fit_intercept"] else sum(sizes)
        ),
    )


def forge_common_point(cert, document, k):
    assume(len(cert.weights) <= len(cert.coef) + 1)
    claim_inseparable(document)


def forge_plane(cert, document, k):
    if document["claim"]["fit_intercept"]:
        document["witness"]["coef"].append("0")
    else:
        document["witness"]["intercept"] = "1"


def forge_separation(cert, document, k):
    witness = document["witness"]
    plane = [to_hex(-(k % 2) * int(text, 16)) for text in [witness["intercept"], *witness["coef"]]]
    change(document, intercept=plane[0], coef=plane[1:])


def forge_lower_bound(cert, document, k):
    change(document, lower_squared=to_hex(cert.margin.lower_squared * (NUDGE, 0)[k % 2]))


def forge_upper_bound(cert, document, k):
    change(document, upper_squared=to_hex(cert.margin.upper_squared / NUDGE))


FORGERIES = {
    name[6:].replace("_", "-"): forge
    for name, forge in list(vars().items())
    if name[:6] == "forge_"
}


@pytest.mark.parametrize("condition", FORGERIES)
@given(problems(separable=True), norms, st.booleans(), st.integers(0, 999))
def test_a_forgery_is_rejected(condition, problem, norm, fit_intercept, k):
    y, X = zip(*sorted(zip(problem[1] * 2, problem[0] * 2, strict=True)), strict=True)
    cert = certsep.certify(X, y, norm=norm, fit_intercept=fit_intercept)
    FORGERIES[condition](cert, document := as_document(cert), k)
    assert failed_condition(document, X, y) == condition


@given(problems(), st.data())
def test_other_data_is_rejected(problem, data):
    X, y = problem
    document = as_document(certsep.certify(X, y))
    row = data.draw(st.sampled_from(X))
    row[data.draw(st.integers(0, len(row) - 1))] += Fraction(1, 10**400)
    assert failed_condition(document, X, y) == "digest"


def test_a_weaker_claim_is_still_true():
    document, X, y = example()
    assert failed_condition(change(document, lower_squared="2/42", upper_squared="1"), X, y) is None


def test_negative_weights_prove_nothing():
    X, y = [[0], [1], [2]], [0, 0, 1]
    document = as_document(certsep.certify(X, y))
    claim_inseparable(document)
    change(document, rows=[0, 1, 2], weights=["-1", "2", "1"], denominator="1")
    assert failed_condition(document, X, y) == "convex"
    assert failed_condition(change(document, rows=[], weights=[]), X, y) == "convex"


def test_the_error_names_the_row(tmp_path):
    document, X, y = example()
    (tmp_path / "c").write_text(json.dumps(change(document, intercept="8")))
    with pytest.raises(certsep.InvalidCertificateError, match="separation: row 0 ") as caught:
        certsep.check(certsep.Certificate.load(tmp_path / "c"), X, y)
    assert caught.value.row == 0


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def owner(document, container):
    """The field that a list is, or is in."""
    fields = document["claim"] | document["witness"]
    return next(
        k
        for k, v in fields.items()
        if v is container or (type(v) is list and any(x is container for x in v))
    )


ODD_VALUES = [None, True, 0, 1, 1.0, -1, 10**30, [], [[]], {}, {"kind": 1}, ["1", "1"]]
ODD_VALUES += ["", "0", "1", "-0", "01", "A", "1_0", " 1", "1\n", "\u0661", "1/0", "1/-2", "1/2/3"]


# test_joint_verifiers.py edits the joint kinds in every place too.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in JOINT_KINDS])
def test_the_verifiers_agree_on_any_value_in_any_place(kind):
    document, X, y = example(kind)
    accepted, classes = set(), document["claim"]["classes"]
    for container, key in list(places(document)):
        original = container[key]
        for container[key] in ODD_VALUES:
            is_new = json.dumps(container[key]) != json.dumps(original)
            is_new &= not (container is classes and classes[key] is None)  # the rest is that class
            if failed_condition(document, X, y, NETWORKS.get(kind)) is None and is_new:
                accepted.add(key if isinstance(key, str) else owner(document, container))
        container[key] = original
    harmless = {
        "inverse": {"inverse"},
        "near": {"inverse"},
        "errors": {"lower", "coef", "intercept", "tree"},  # a weaker bound, or another true proof
        "cells": {"cuts", "error", "boundaries", "classes"},
    }.get(kind, {"upper_squared"})
    assert accepted <= {"notes", *harmless}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: b"",
        lambda text: b"\xff" + text,
        lambda text: text[:-9],
        lambda text: text + text,
        lambda text: b"[" * 100_000,
        lambda text: text.replace(b'"version": 1', b'"version": 3'),
        lambda text: text.replace(b'"version": 1', b'"version": 1, "version": 1'),
        lambda text: text.replace(b'"version": 1', b'"version": 1, "extra": 1'),
        lambda text: text.replace(b'"norm"', b'"extra": 1, "norm"'),
        lambda text: text.replace(b'"coef"', b'"extra": 1, "coef"'),
        lambda text: text.replace(b'"1/20"', b'"-1/20"', 1),
        lambda text: text.replace(b"{}", b'{"a": NaN}'),
        lambda text: text.replace(b'"9"', b'"' + b"9" * (2**22 + 1) + b'"'),
    ],
)
def test_a_damaged_file_is_malformed(spoil):
    document, X, y = example()
    assert failed_condition(spoil(json.dumps(document).encode()), X, y) == "form"


def test_the_checker_refuses_a_malformed_problem_cleanly():
    network = certsep.Network.dense([([[1, 2], [3, 4]], [0, 1])])
    X, y = [[1, 0], [2, 5]], ["a", "b"]
    cert = checker.check_form(
        json.dumps(as_document(certsep.certify(X, y, network=network))).encode()
    )
    problem = json.loads(exported(X, y, network))
    for container, key in list(places(problem)):
        original = container[key]
        for container[key] in [*ODD_VALUES, "2/2"]:
            if json.dumps(container[key]) != json.dumps(original):
                with pytest.raises((ValueError, checker.RejectedError)):
                    checker.check(cert, checker.read_problem(json.dumps(problem).encode()))
        container[key] = original


def test_the_copied_checkers_exit_codes(tmp_path):
    document, X, y = example()
    good, bad, problem = (tmp_path / name for name in ("good", "bad", "problem"))
    good.write_text(json.dumps(document))
    bad.write_text(json.dumps(change(document, intercept="8")))
    problem.write_bytes(exported(X, y))
    assert "0.176776695296636 (exact)" in run_copied_checker(good, problem).out
    for arguments, code in [
        ((good, problem), 0),
        ((bad, problem), 1),
        ((problem, problem), 1),
        ((good, good), 2),
        ((tmp_path / "absent", problem), 2),
        ((good,), 2),
    ]:
        result = run_copied_checker(*arguments)
        assert (result.code, len((result.out + result.err).splitlines())) == (code, 1)


def test_the_checker_refuses_an_oversized_certificate(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(checker, "MAX_CERTIFICATE_BYTES", 3)
    (tmp_path / "c").write_text("    ")
    assert checker.main([str(tmp_path / "c"), "problem"]) == 2
    assert "at most 3 bytes" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_the_checkers_size_limit_holds_for_a_pipe(monkeypatch, capsys):
    monkeypatch.setattr(checker, "MAX_CERTIFICATE_BYTES", 3)
    reader, writer = os.pipe()
    os.write(writer, b"    ")
    os.close(writer)
    assert checker.main([f"/dev/fd/{reader}", "problem"]) == 2
    os.close(reader)
    assert "at most 3 bytes" in capsys.readouterr().err


@pytest.mark.parametrize("witness", [{}, {"kind": "enclosure", "precision": 8}])
def test_a_witness_without_rows_is_rejected(witness):
    document, X, y = example()
    document["witness"] |= witness | {"rows": [], "weights": []}
    assert failed_condition(document, X, y) == "convex"
