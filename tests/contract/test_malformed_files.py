"""A file that departs from docs/format.md in any one place is refused, and is never half read."""

import contextlib
import copy
import io
import json
from unittest import mock

import pytest
from edits import fields
from false_cases import CLASH, MIXED, PAIR, PLAIN
from forging import (
    VERIFIERS,
    bundle,
    cells,
    changed,
    checker_answer,
    checker_verdict,
    data,
    dense,
    inseparable,
    overlap,
    pool,
    problem_file,
    same_point,
    separable,
)

from certsep import checker

VALID = {
    "separable": separable(PAIR, [1, 0]),
    "enclosure": inseparable(CLASH, precision=8),
    "inverse": same_point(CLASH),
    "regression": overlap(MIXED, [1, 1]),
    "cells": cells(PLAIN, [2], 1, cuts=[[2]]),
    "bundle": (bundle((0, inseparable(CLASH)[0])), CLASH),
}
OF_ANOTHER_TYPE = {int: True, bool: 1, str: 1, list: {}, dict: []}


def spoiled(document):
    """Yield it with each value of another type, each field missing, and each object enlarged."""
    yield document | {"more": 1}
    for *route, last in fields(document):
        parent = other = copy.deepcopy(document)
        for key in route:
            parent = parent[key]
        value = parent[last]
        parent[last] = OF_ANOTHER_TYPE[type(value)]
        yield other
        if isinstance(value, dict) and last != "notes":
            parent[last] = value | {"more": 1}
            yield other
        if isinstance(last, str):
            del parent[last]
            yield other


@pytest.mark.parametrize("verdict", VERIFIERS)
@pytest.mark.parametrize("name", VALID)
def test_every_field_of_a_certificate_is_needed_and_has_one_type(name, verdict, tmp_path):
    document, problem = VALID[name]
    assert verdict(document, problem, tmp_path) is None
    for other in [[], *spoiled(document)]:
        assert verdict(other, problem, tmp_path) == "form", other


WRONG_VALUES = [
    ("separable", "claim", "classes", [["a"], ["a", "b", "c"], ["a", None]]),
    ("separable", "claim", "norm", ["3"]),
    ("separable", "claim", "lower_squared", ["-1/2", "1/0", "1/", "1/2/3"]),
    ("separable", "witness", "kind", ["balance"]),
    ("separable", "witness", "intercept", ["", "-0", "00", "A", "0\n", "0/1"]),
    ("separable", "witness", "weights", [["1"], ["1"] * 3]),
    ("enclosure", "witness", "precision", [0, 2**13 + 1, 8.0]),
    ("inverse", "claim", "classes", [["a"], ["a", None]]),
    ("inverse", "witness", "denominator", ["0", "-1"]),
    ("inverse", "witness", "inverse", [[], [["1"]], [["1", "0"], ["1"]], [["1", "0"]] * 3]),
    ("regression", "claim", "classes", [["0"], ["0", "1", None], ["0", "1", "2", "3"]]),
    ("regression", "witness", "kind", ["exact"]),
    ("regression", "witness", "weights", [["1"], ["1"] * 3]),
    ("cells", "claim", "classes", [[None]]),
    ("cells", "claim", "cells", [[[]], [[0, 0], []], [[False, False]]]),
    ("cells", "witness", "kind", ["exact"]),
]


@pytest.mark.parametrize("verdict", VERIFIERS)
@pytest.mark.parametrize(("name", "part", "field", "values"), WRONG_VALUES)
def test_a_value_outside_its_range_is_malformed(name, part, field, values, verdict, tmp_path):
    for value in values:
        assert verdict(*changed(VALID[name], part, **{field: value}), tmp_path) == "form", value


@pytest.mark.parametrize("verdict", VERIFIERS)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"version": 1', '"version": 3'),
        ('"version": 1', '"version": 0'),
        ('"version": 1', '"version": 1, "version": 1'),
        ('"certsep-', '"other-'),
        ('_sha256": "', '_sha256": "0'),
        ("{}", '{"a": NaN}'),
    ],
)
def test_the_text_is_strict_json(old, new, verdict, tmp_path):
    for document, problem in (VALID["separable"], VALID["bundle"]):
        text = json.dumps(document).replace(old, new, 1).encode()
        assert verdict(text, problem, tmp_path) == "form"


@pytest.mark.parametrize("verdict", VERIFIERS)
def test_the_notes_may_hold_any_json(verdict, tmp_path):
    document, problem = VALID["separable"]
    text = json.dumps(document).replace("{}", '{"a": [1.5, 1e999], "layers": "any"}')
    assert verdict(text.encode(), problem, tmp_path) is None


@pytest.mark.parametrize("verdict", VERIFIERS)
@pytest.mark.parametrize("names", [[], ["regression"], ["enclosure", "cells"], ["bundle"]])
def test_a_bundle_holds_only_claims_about_two_classes(names, verdict, tmp_path):
    assert verdict(bundle(*((0, VALID[name][0]) for name in names)), CLASH, tmp_path) == "form"


@pytest.mark.parametrize("verdict", VERIFIERS)
@pytest.mark.parametrize("name", ["separable", "regression", "cells"])
def test_a_digest_is_neither_more_nor_less(name, verdict, tmp_path):
    document, problem = VALID[name]
    for digit in "0f":
        assert verdict(document | {"problem_sha256": digit * 64}, problem, tmp_path) == "digest"


# The checker's other file, and its command line

DEEP = data([[0, -1], [1, "1/2"]], "ab", dense("leaky 1/2", [[1, 0], [0, 1]], [0, 1]), pool([1, 1]))
BAD_POOLS = [pool([1, 0], [0, 2]), pool([1, 0], [0, 1])._replace(bias=(0, 1))]
ABOUT_DEEP, _ = separable(DEEP, [2, -1])


def test_every_field_of_a_problem_is_needed_and_has_one_type(tmp_path):
    assert checker_verdict(ABOUT_DEEP, DEEP, tmp_path) is None
    for other in spoiled(json.loads(json.dumps(problem_file(DEEP)))):
        code, printed = checker_answer(ABOUT_DEEP, other, tmp_path)
        assert (code, "expected" in printed) == (2, True), other


def row(columns, *values):
    return {"columns": columns, "values": values}


def zeros(height, width):
    return {"width": width, "rows": [row([])] * height}


@pytest.mark.parametrize(
    ("path", "values"),
    [
        (["version"], [0, 3]),
        (["labels"], [["a"], ["a", "b", None]]),
        (["points"], [zeros(2, 3)]),
        (
            ["points", "rows", 0],
            [
                row([-1], "1"),
                row([2], "1"),
                row([1, 0], "1", "1"),
                row([1, 1], "1", "1"),
                row([1]),
                row([], "1"),
            ],
        ),
        (["points", "rows", 0, "values", 0], ["0", "2/2", "1/0", "1/-1", "1/"]),
        (["layers", 0, "kind"], ["conv"]),
        (["layers", 0, "activation"], ["leaky -1", "leaky 0", "leaky", "relu 1"]),
        (["layers", 0, "weight"], [zeros(2, 1), zeros(2, 3)]),
        (["layers", 0, "bias"], [zeros(1, 1), zeros(3, 1), zeros(2, 2)]),
        (
            ["layers", 1],
            [
                {"kind": kind, "activation": "relu", "weight": zeros(0, 2), "bias": zeros(0, 1)}
                for kind in ("dense", "maxpool")
            ],
        ),
        (
            ["layers", 1, "weight", "rows", 0],
            [row([]), row([0], "2"), row([0], "1/2"), row([0], "-1")],
        ),
        (
            ["layers", 0],
            [problem_file(data([[0, 0]], "a", layer))["layers"][0] for layer in BAD_POOLS],
        ),
        (["layers", 1, "bias", "rows", 0], [row([0], "1")]),
        (["layers", 1, "bias"], [zeros(0, 1), zeros(2, 1), zeros(1, 2)]),
    ],
)
def test_a_problem_with_a_value_outside_its_range_is_no_problem(path, values, tmp_path):
    parent = file = problem_file(DEEP)
    for key in path[:-1]:
        parent = parent[key]
    for parent[path[-1]] in values:
        code, printed = checker_answer(ABOUT_DEEP, file, tmp_path)
        assert (code, "expected" in printed) == (2, True), file


@pytest.mark.parametrize(("width", "code"), [(0, 2), (1, 1), (2**32 - 1, 1), (2**32, 2)])
def test_the_limits_of_a_width(width, code, tmp_path):
    file = problem_file(PAIR) | {"points": zeros(2, width)}
    assert checker_answer(VALID["separable"][0], file, tmp_path)[0] == code


@pytest.mark.parametrize(
    ("text", "flags", "code"),
    [
        (b"x,y\n-1,a\n1,b\n", "", 0),
        (b"\xef\xbb\xbfy,x\na,-1\n\nb,1E0\n", "--label y", 0),
        (b"x,y\n-1,a\n1,b\n", "--label x", 2),
        (b"x,y\n-1,a\n1,b\n", "--label z", 2),
        (b"x,y\n-1,a\n1,b\n", "--label", 2),
        (b"x,y\n-1,a\n1,b\n", "--label y x", 2),
        (b"x,y\n-1,a\n1,b\n", "--drop y", 2),
        (b"x,y\n-1,a\n1,b\n", "--missing y", 2),
        (b"x,y\n-1,a\n2,b\n", "", 1),
        (b"x,y\n-1,a\n1,b \n", "", 2),
        (b"~,y\n-1,a\n1,b\n", "", 0),
        (problem_file(PAIR), "--label y", 2),
    ],
)
def test_the_command_line(text, flags, code, tmp_path):
    found, printed = checker_answer(VALID["separable"][0], text, tmp_path, *flags.split())
    assert (found, len(printed.splitlines())) == (code, 1)


def test_the_command_needs_both_files():
    with contextlib.redirect_stderr(io.StringIO()) as printed:
        assert checker.main(["certificate.json"]) == 2
    assert printed.getvalue().startswith("usage")


def test_a_reduced_checker_gives_no_answer_on_what_it_lacks(tmp_path):
    document, problem = changed(VALID["separable"], "claim", kind="other")
    with mock.patch.object(checker, "IS_REDUCED", True):
        assert checker_verdict(*VALID["separable"], tmp_path) is None
        assert checker_answer(document, problem_file(problem), tmp_path)[0] == 2


def test_a_problem_needs_a_row_with_a_label(tmp_path):
    assert checker_verdict(*overlap(data([0], [None])), tmp_path) == "classes"


def test_the_limits_on_size():
    assert checker.MAX_CERTIFICATE_BYTES == 2**30
    assert checker.integer("1" + "0" * (2**22 - 1)).bit_length() == 2**24 - 3
    with pytest.raises(ValueError, match="at most"):
        checker.integer("1" + "0" * 2**22)


@pytest.mark.parametrize("limit", [3 * 2**20, 3 * 2**20 + 1])
def test_a_certificate_is_read_whole_or_not_at_all(limit, tmp_path):
    (path := tmp_path / "long").write_bytes(bytes(limit))
    pipe = mock.Mock(stat=lambda: mock.Mock(st_size=0), open=lambda _: io.BytesIO(bytes(limit + 1)))
    with mock.patch.object(checker, "MAX_CERTIFICATE_BYTES", limit):
        assert len(checker.read_limited(path)) == limit
        with pytest.raises(ValueError, match="at most"):
            checker.read_limited(pipe)
