"""The limits on the fields of joint and classifier certificates, and what the checker says."""

import functools
import json

import numpy as np
import pytest
from helpers import as_document, exported, failed_condition

import certsep
from certsep import Network, checker
from certsep.exact.argmax import ArgmaxSystem, Rivals
from certsep.exact.matrix import Matrix
from certsep.exact.system import ExactSystem, Weights

X, Y = [[0, 1], [1, 3], [3, 1], [4, 0], [-1, -3], [2, -2]], [*"aabbcc"]
LINE, TANH = ([[0], [1], [2]], [*"aba"]), Network.dense([([[1]], [0])], "tanh")
FLAT, SIDES = Network.dense([([[0]], [0])], "sigmoid"), ([[0], [1], [3]], [*"abb"])
RIGHT, WRONG = ([[2]], [-1]), ([[2]], [-2])
MAKE = {
    "joint": (lambda: certsep.certify_joint(X, Y), X, Y),
    "two": (lambda: certsep.certify_joint(*SIDES), *SIDES),
    "overlap": (lambda: certsep.certify_joint(*LINE, fit_intercept=False), *LINE),
    "flat": (lambda: certsep.certify_joint(*LINE, network=FLAT), *LINE, FLAT),
    "smooth": (lambda: certsep.certify_joint(*SIDES, network=TANH), *SIDES, TANH),
    "right": (lambda: certsep.certify_classifier(RIGHT, *SIDES), *SIDES),
    "wrong": (lambda: certsep.certify_classifier(WRONG, *SIDES), *SIDES),
    "three": (
        lambda: certsep.certify_classifier(([[-4, 2], [4, 0], [0, -4]], [0, -6, -3]), X, Y),
        X,
        Y,
    ),
    "enclosed": (lambda: certsep.certify_classifier(RIGHT, *SIDES, network=TANH), *SIDES, TANH),
}


@functools.cache
def honest(name):
    return json.dumps(as_document(MAKE[name][0]()))


def verdict(name, **fields):
    document = json.loads(honest(name))
    for field, value in fields.items():
        part = next(x for x in (document, document["claim"], document["witness"]) if field in x)
        part[field] = value(part[field]) if callable(value) else value
    return failed_condition(document, *MAKE[name][1:])


def classes(n):
    return [*"ab", *map(str, range(n))][:n]


def scores(n):
    return {"classes": classes(n), "coef": [["1"]] * n, "intercept": ["0"] * n}


CASES = [
    *((name, {}, None) for name in MAKE),
    *(
        (name, {"version": 1, **({"best": []} if name == "enclosed" else {})}, "form")
        for name in ("flat", "smooth", "overlap", "enclosed")
    ),
    *(("overlap", {"classes": classes(n)}, "form") for n in (1, 101)),
    ("overlap", {"classes": classes(100)}, "classes"),
    *(("overlap", {"denominator": text}, "form") for text in ("0", "-1")),
    ("overlap", {"rows": [0], "rivals": [1], "weights": ["1"], "denominator": "1"}, None),
    ("overlap", {"rows": [], "rivals": [], "weights": [], "denominator": "0"}, "form"),
    *(("overlap", {"rows": [0], "rivals": [k], "weights": ["1"]}, "rivals") for k in (-1, 0, 2)),
    (
        "overlap",
        {"rows": [1], "rivals": [0], "weights": ["1"], "denominator": "1"},
        "joint-overlap",
    ),
    ("overlap", {"rows": [0], "rivals": [1], "weights": ["1"], "denominator": "2"}, "circulation"),
    ("overlap", {"rows": [0], "rivals": [1], "weights": ["2"], "denominator": "1"}, "circulation"),
    *(("two", {field: "-1/9"}, "form") for field in ("lower_squared", "upper_squared")),
    ("two", {"lower_squared": "0"}, "joint-lower-bound"),
    ("two", {"lower_squared": "1/ffff"}, None),
    *(("two", {"coef": coef}, "form") for coef in ([["1"]] * 3, [["1"], ["1", "0"]], [["1"]])),
    *(("two", {"coef": [row] * 2}, "joint-layer") for row in ([], ["1", "0"])),
    ("two", {"coef": [["1"]], "intercept": ["0"]}, "form"),
    ("right", {"version": 1, "best": []}, "form"),
    *(("wrong", scores(n), "form") for n in (1, 101)),
    ("wrong", scores(100), "digest"),
    ("wrong", scores(3) | {"norm": "1"}, "form"),
    ("wrong", scores(3) | {"norm": "inf"}, "form"),
    *(("wrong", scores(n) | {"classes": classes(k)}, "form") for n, k in [(3, 2), (2, 3), (1, 3)]),
    ("wrong", {"coef": [["0"], ["2"]], "intercept": ["0", "-2"]}, None),
    *(("wrong", {field: "1"}, "form") for field in ("lower_squared", "upper_squared")),
    ("wrong", {"lower_squared": "1", "upper_squared": "1"}, "form"),
    ("wrong", {"nearest": [0]}, "form"),
    *(("wrong", {"rivals": rivals}, "form") for rivals in ([], [0, 0])),
    ("wrong", {"wrong_rows": [1, 2], "rivals": [0, 0]}, "misclassified"),
    ("wrong", {"wrong_rows": [1, 1], "rivals": [0, 0]}, "rivals"),
    (
        "wrong",
        {"coef": [["0"]], "intercept": ["0"], "wrong_rows": [0, 1, 2], "rivals": [1, 0, 0]},
        None,
    ),
    ("wrong", {"intercept": ["-3/2"]}, "misclassified"),
    ("right", {"nearest": []}, "form"),
    ("right", {"layers": -1}, "form"),
    ("right", {"layers": 1}, "classifier"),
    *(("right", {"coef": [row]}, "classifier") for row in ([], ["2", "0"])),
    ("right", {"best": lambda best: best * 2}, "form"),
    ("right", {"best": lambda _: [json.loads(honest("wrong"))]}, "form"),
    *(("right", {"lower_squared": text}, "own-margin") for text in ("0", "101/400")),
    ("right", {"upper_squared": "ff/400"}, "own-margin"),
    ("right", {"nearest": [2], "rivals": [0]}, "own-margin"),
    ("right", {"norm": "1"}, "best"),
    ("right", {"norm": "inf"}, "best"),
    ("right", {"norm": "1", "best": []}, None),
    ("wrong", {"best": lambda _: [json.loads(honest("overlap"))]}, "best"),
    ("wrong", {"best": lambda _: [json.loads(honest("joint"))]}, "best"),
    ("three", {"best": lambda _: [json.loads(honest("two"))]}, "best"),
]


@pytest.mark.parametrize(("name", "fields", "condition"), CASES)
def test_a_field_at_or_past_its_limit(name, fields, condition):
    assert verdict(name, **fields) == condition


@pytest.mark.parametrize(
    ("name", "endings"),
    [
        ("two", ["are separable by one argmax layer; the joint margin is 0.5 (exact)"]),
        ("overlap", ["are not separable by one argmax layer without intercepts"]),
        ("right", ["makes no error; its margin in norm 2 is 0.5 (exact)", "0.5 (exact)"]),
        ("wrong", ["the classifier in the certificate makes 1 error", "0.5 (exact)"]),
    ],
)
def test_the_checker_says_just_what_is_proved(name, endings):
    problem = checker.read_problem(exported(*MAKE[name][1:]))
    said = checker.check(checker.check_form(honest(name).encode()), problem)
    assert [line[-len(end) :] for line, end in zip(said, endings, strict=True)] == endings


def test_the_first_row_may_have_the_first_rival():
    points, labels = [[0], [0]], ["b", "a"]
    document = as_document(certsep.certify_joint(points, labels))
    assert (document["witness"]["rivals"], failed_condition(document, points, labels)) == (
        [0, 1],
        None,
    )


def test_a_classifiers_margin_is_that_of_its_nearest_class():
    document = as_document(certsep.certify_classifier(([[4]], [-1]), *SIDES))  # leads 1, 3 and 11
    document["claim"] |= {"lower_squared": "9/10", "upper_squared": "9/10"}
    document["witness"] |= {"nearest": [1], "rivals": [0]}
    assert failed_condition(document, *SIDES) == "own-margin"


def test_just_one_layer_may_be_left_out_as_the_classifier():
    network = Network.dense([RIGHT] * 3, "linear")
    document = as_document(certsep.certify_classifier(RIGHT, *SIDES, network=network[:2]))
    assert failed_condition(document, *SIDES, network) is None
    document["claim"]["layers"] = 0  # so two follow, and each is the classifier
    assert failed_condition(document, *SIDES, network[:2]) == "classifier"


def test_a_pool_is_not_the_classifier_that_has_its_matrix():
    points, labels = [[1, -2], [1, 2]], ["a", "b"]  # the sums have two signs, and the maxima one
    document = as_document(certsep.certify_classifier(([[1, 1]], [0]), points, labels))
    problem = json.loads(exported(points, labels, Network.dense([([[1, 1]], [0])], "linear")))
    cert = checker.check_form(json.dumps(document).encode())
    assert "no error" in checker.check(cert, checker.read_problem(json.dumps(problem).encode()))[0]
    problem["layers"][0]["kind"] = "maxpool"
    with pytest.raises(checker.RejectedError, match="another classifier"):
        checker.check(cert, checker.read_problem(json.dumps(problem).encode()))


def test_a_sum_of_rows_has_a_block_for_every_class_and_no_default_weight():
    points = ExactSystem(Matrix(np.array([[2, 3]])), np.ones(1, np.int8), True)
    system = ArgmaxSystem.of(points, Rivals(np.array([0]), 3))
    weights = Weights((1,), (1,), 2)  # on the point's lead over class 2
    sizes, factor = system.residual(weights)
    assert [size * factor for size in sizes] == [1, 1.5, 0, 0, -1, -1.5]
    with pytest.raises(TypeError, match="listed"):
        system.residual(weights, np.ones(2, bool))
