"""Each verifier builds each family's system as docs/format.md has it, and confirms true claims."""

import contextlib
import functools
import itertools
import json
import operator
from fractions import Fraction
from unittest import mock

import pytest
from forged_regressions import EXAMPLES
from helpers import as_document, exported, failed_condition, scratch_file

import certsep
from certsep import checker, detect_separation
from certsep.claims.regression.inputs import Request, design_of
from certsep.claims.regression.rows import Rows

X, Y = [[0.5, 2], [0, -3], [1, 1], [2, 0.25], [5, 7], [-1, 4]], [0, 1, 2, 3, 1, 2]
MODELS = [("multinomial", True), ("multinomial", False), ("ordinal", True)]
ALL_MODELS = [*MODELS, *itertools.product(["binomial", "poisson"], [True, False])]


@functools.cache
def honest(family, fit_intercept=True):
    found = detect_separation(*EXAMPLES[family], family=family, fit_intercept=fit_intercept)
    return json.dumps(as_document(found, 2))


@functools.cache
def table(family):
    return exported(*EXAMPLES[family])


@functools.cache
def wide(family, fit_intercept):
    found = detect_separation(X, Y, family=family, fit_intercept=fit_intercept)
    return json.dumps(as_document(found, 2)).encode(), exported(X, Y)


def librarys_rows(family, fit_intercept):
    design, _ = design_of(X, Y, Request(fit_intercept, family))
    return Rows.of(design, range(4), fit_intercept)


@pytest.mark.parametrize(("family", "fit_intercept"), MODELS)
def test_the_rows_of_a_system(family, fit_intercept):
    cert, problem = wide(family, fit_intercept)
    cert, problem, expected = checker.check_form(cert), checker.read_problem(problem), {}
    for (i, y), k in itertools.product(enumerate(Y), range(4)):
        if family == "ordinal" and abs(y - k) == 1:
            threshold = [-(j == min(y, k)) for j in range(3)]
            expected[4 * i + k] = [(y - k) * cell for cell in [*X[i], *threshold]]
        if family == "multinomial" and k != y:
            x = X[i] + [1] * fit_intercept
            expected[4 * i + k] = [((c == y) - (c == k)) * cell for c in (1, 2, 3) for cell in x]
    model = checker.many_classes(cert, problem)
    assert model.outcomes == dict.fromkeys(expected, (1,))
    for number, row in expected.items():
        values, _, bottom = model.row(number, 1)
        assert values.keys() <= {*range(model.width)}
        assert [Fraction(values.get(j, 0), bottom) for j in range(model.width)] == row
    assert checker.check(cert, problem)
    rows = librarys_rows(family, fit_intercept)
    signed = rows.points.dense().to_objects() * rows.signs[:, None]
    assert dict(zip(rows.numbers.tolist(), signed.tolist(), strict=True)) == expected
    assert rows.digested.classes == (0, 1)


def test_a_multinomial_model_may_reach_its_limit_but_not_pass_it():
    limit, cells = "certsep.runtime.limits.MAX_TABLE_CELLS", 2 * 4 * 17  # X and its ones have 17
    with mock.patch(limit, cells):
        assert librarys_rows("multinomial", True).points.n_rows == 18
    with mock.patch(limit, cells - 1), pytest.raises(certsep.InputError, match="the model has"):
        librarys_rows("multinomial", True)


def said(document, problem):
    try:
        cert = checker.check_form(json.dumps(document).encode())
        return checker.check(cert, checker.read_problem(json.dumps(problem).encode()))
    except checker.RejectedError as error:
        return error.args[0]


@pytest.mark.parametrize(("family", "fit_intercept"), ALL_MODELS)
def test_a_true_claim_is_confirmed_and_a_row_without_a_label_is_left_out(family, fit_intercept):
    document, problem = json.loads(honest(family, fit_intercept)), json.loads(table(family))
    assert failed_condition(document, *EXAMPLES[family]) is None
    problem["labels"].append(None)
    problem["points"]["rows"].append({"columns": [], "values": []})
    first, second, *sums = said(document, problem)
    n, claim = len(EXAMPLES[family][1]), document["claim"]
    assert f"on {n} of {n + 1} rows" in first
    assert (f"in the {family} family" in first) == (family != "binomial")
    assert ("in that order" in first) == (family == "ordinal")
    assert ("as the reference" in second) == (family in ("binomial", "multinomial"))
    groups = dict(group.split(" ", 1) for group in second.partition(", are ")[2].split("; "))
    listed = {j: status for status, numbers in groups.items() for j in json.loads(numbers)}
    assert (listed, groups.keys()) == (dict(enumerate(claim["statuses"])), {*claim["statuses"]})
    assert len(sums) == len(claim["sums"])


@pytest.mark.parametrize("labels", [["0", "4", "-1"], ["0", "4", "0.0x"], [None] * 3])
def test_every_label_of_a_poisson_model_is_a_count(labels):
    problem = json.loads(table("poisson")) | {"labels": labels}
    assert said(json.loads(honest("poisson")), problem) == "classes"


@pytest.mark.parametrize(
    ("family", "fields", "condition"),
    [
        ("poisson", {"classes": ["0", "1"]}, "classes"),
        ("poisson", {"classes": ["positive", "0"]}, "classes"),
        ("binomial", {"classes": ["0", "1", "2", "3"]}, "form"),
        ("ordinal", {"ruled_out": [[0, 1]]}, "ruled-out"),
    ],
)
def test_a_claim_that_does_not_suit_its_family(family, fields, condition):
    document = json.loads(honest(family))
    document["claim"] |= fields
    assert failed_condition(document, *EXAMPLES[family]) == condition


@pytest.mark.parametrize(
    ("y", "ruled_out"), [([0, 0, 1, 2, 3], [[1, 2, 3]]), ([3, 3, 2, 1, 0], [[0, 1, 2]])]
)
def test_an_ordinal_row_rules_out_every_class_beyond_its_neighbour(y, ruled_out):
    points = [[1], [0], [0], [0], [0]]
    document = as_document(detect_separation(points, y, family="ordinal"), 2)
    assert document["claim"]["ruled_out"] == ruled_out
    assert failed_condition(document, points, y) is None
    document["claim"]["ruled_out"] = [ruled_out[0][:1]]
    assert failed_condition(document, points, y) == "ruled-out"


def drop_statuses(document):
    for name in ("statuses", "sums"):
        del document["claim"][name]
    kept = "coef", "intercept", "rows", "weights", "denominator"
    document["witness"] = {"kind": "system"} | {name: document["witness"][name] for name in kept}


@pytest.mark.parametrize("family", EXAMPLES)
def test_a_system_witness_says_the_first_sentence_alone(family):
    document, problem = json.loads(honest(family)), json.loads(table(family))
    first = said(document, problem)[0]
    drop_statuses(document)
    assert said(document, problem) == [first]
    assert said(document | {"version": 1}, problem) == "form"
    assert failed_condition(document, *EXAMPLES[family]) is None


def check_in_library(document, points, y):
    with scratch_file() as path:
        path.write_text(json.dumps(document))
        return certsep.check(certsep.Certificate.load(path), points, y)


@pytest.mark.parametrize(
    ("family", "y"),
    [("binomial", [0, 1]), ("binomial", [0, 0]), ("binomial", [1, 1]), ("ordinal", [0, 1])],
)
def test_two_classes_may_change_places_only_where_no_sign_is_claimed(family, y):
    points = [[1], [2]]
    document = as_document(detect_separation(points, [1 - k for k in y], family=family), 2)
    document["claim"]["classes"] = [x and str(1 - int(x)) for x in document["claim"]["classes"]]
    with pytest.raises(certsep.InvalidCertificateError, match="not in its order"):
        check_in_library(document, points, y)
    drop_statuses(document)
    if family == "binomial":
        assert check_in_library(document, points, y).kind == "complete"
    else:
        with pytest.raises(certsep.InvalidCertificateError, match="not in its order"):
            check_in_library(document, points, y)


@pytest.mark.parametrize(
    ("fields", "condition"),
    [
        ({"modulus": 2}, None),
        ({"modulus": 2**31 - 1}, None),
        ({"null_vectors": [{"at": [0], "values": ["1", "1"]}]}, "form"),
    ],
)
def test_the_limits_on_a_witness_of_statuses(fields, condition):
    document = json.loads(honest("poisson"))
    document["witness"] |= fields
    assert failed_condition(document, *EXAMPLES["poisson"]) == condition


def test_an_intercept_is_the_last_column_of_a_whole_row():
    cert = checker.check_form(honest("poisson").encode())
    model = checker.poisson(cert, checker.as_counts(checker.read_problem(table("poisson"))))
    assert checker.whole_row(model, 2) == {0: -1, 1: -1}


def test_a_rank_modulo_a_prime_counts_the_span():
    cells = [(1, 2, 0), (1, 0, 1), (0, 1, 1), (2, 1, 0), (0, 0, 2), (1, 1, 1)]
    for rows in itertools.product(cells, repeat=3):
        span = {
            tuple(sum(map(operator.mul, factors, column)) % 3 for column in zip(*rows, strict=True))
            for factors in itertools.product(range(3), repeat=3)
        }
        vectors = [{j: x for j, x in enumerate(row) if x} for row in rows]
        assert 3 ** checker.rank_modulo(vectors, 3) == len(span)


def test_a_direction_has_every_coefficient_and_ends_in_the_intercept():
    points, y = [[0, 1], [1, 1]] * 2, [0, 0, 1, 1]  # the second column is the constant again
    document = as_document(detect_separation(points, y), 2)
    assert failed_condition(document, points, y) is None
    document["witness"]["collinear"] = ["0", "0", "1"]
    assert failed_condition(document, points, y) == "signs"
    document = json.loads(honest("poisson"))
    document["witness"]["collinear"] = ["0"]
    assert failed_condition(document, *EXAMPLES["poisson"]) == "signs"
    document["witness"]["combinations"].append({"at": [], "values": []})
    assert failed_condition(document, *EXAMPLES["poisson"]) == "combinations"


@pytest.mark.parametrize("values", list(itertools.product([-1, 0, 1], repeat=2)))
def test_either_needs_both_signs_strictly(values):
    cert = checker.Certificate(directions=[[x] for x in values], collinear=[0])
    no_rows = checker.Regression({}, None, 1, False, [])
    is_both = set(values) == {-1, 1}
    with contextlib.nullcontext() if is_both else pytest.raises(checker.RejectedError):
        checker.check_signs(cert, no_rows, [({0: 1}, "either")])


def test_a_positive_count_may_have_a_negative_weight():
    points, y = [[0], [1], [2]], [0, 4, 4]
    document = as_document(detect_separation(points, y, family="poisson"), 2)
    assert any(weight.startswith("-") for weight in document["witness"]["weights"])
    assert failed_condition(document, points, y) is None
