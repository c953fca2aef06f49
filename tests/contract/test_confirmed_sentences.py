"""Every number and word that the checker confirms is that of the claim and of the data."""

from fractions import Fraction

import pytest
from false_cases import (
    CLASH,
    HALF,
    IDENTITY,
    MIXED,
    ORIGIN,
    PAIR,
    PLAIN,
    THIRD,
    TWO_CELLS,
    WIDE,
)
from forging import (
    TINY,
    bundle,
    cells,
    checker_answer,
    complete,
    data,
    dense,
    document_of,
    inseparable,
    overlap,
    problem_file,
    quasi,
    same_point,
    sealed,
    separable,
)
from oracle import GROUPED

import certsep


def sentences(document, file, folder):
    code, printed = checker_answer(document, file, folder)
    assert code == 0, printed
    return printed.splitlines()


MANY = data([[-1, 0], [1, 0], [-2, 0], [0, 0], [-3, 0]], ["a", "b", "a", None, "c"])
TWO_OUTPUTS = data([2], "a", IDENTITY, dense("linear", [0, 0]))


def with_targets(targets, error):
    document, problem = cells(TWO_OUTPUTS, targets, error)
    document["claim"]["classes"] = list("abc"[: len(targets)])
    return document, problem


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (
            separable(MANY, [1, 0, 0], 1, 1),
            "Confirmed: 'a' (2 rows) and 'b' (1 row), on 3 of 5 rows and its 2 columns, with no "
            "layers, are linearly separable; the maximum margin in norm 2 is 1 (exact).",
        ),
        (
            separable(MANY, [1, 0, 0], classes=[None, "b"]),
            "the rest (3 rows) and 'b' (1 row), on 4 of 5 rows",
        ),
        (
            separable(PAIR, [1, 0], HALF, 3, "inf"),
            "norm inf is between 0.707106781186547 and 1.73205080756888.",
        ),
        (separable(PAIR, [1, 0], 1, 1 + TINY), "is between 1 and 1.00000000000001."),
        (
            inseparable(data([0, 0], "ab", IDENTITY)),
            "after its 1 layer, are not linearly separable.",
        ),
        (
            inseparable(CLASH, [1], **ORIGIN),
            "are not linearly separable by a plane through the origin.",
        ),
        (
            separable(data([[-1, -1], [1, 1]], "ab"), [1, 1, 0], 2, 2),
            "is 1.41421356237309 (exact).",
        ),
        (same_point(CLASH), "are not linearly separable."),
        (overlap(MIXED), "with an intercept, are a case of overlap; 0 rows are separated."),
        (
            complete(data([-1, 1], "01"), [1, 0], **ORIGIN),
            "with no intercept, are a case of complete separation; 2 rows are separated.",
        ),
        (
            quasi(data([0, 1], ["both", "success"]), [1], [1, 0], classes=GROUPED),
            "; 1 rows are separated; a row labelled 'both' has both outcomes.",
        ),
        (
            cells(WIDE, [2, 6], 4 * THIRD, entries=TWO_CELLS),
            "lie in 2 cells, at every point of which each output is within 1.33333333333334 of",
        ),
        (cells(PLAIN, [2], 1), "; there is no other target."),
        (with_targets([[0, 0], [3, -1]], Fraction(5, 4) - TINY), "is always the nearest."),
        (with_targets([[0, 0], [3, -1]], Fraction(5, 4)), "a wrong target may be nearest."),
        (with_targets([[0, 0], [9, 0], [9, 1]], 1), "a wrong target may be nearest."),
    ],
)
def test_what_one_certificate_confirms(case, words, tmp_path):
    [sentence] = sentences(case[0], problem_file(case[1]), tmp_path)
    assert words in sentence


def test_what_a_bundle_confirms(tmp_path):
    problem = data([0] * 5, [*"abcd", None], IDENTITY)
    ab, ba, rest = (inseparable(problem, classes=each)[0] for each in ("ab", "ba", [None, "b"]))
    document = sealed(bundle((0, ab), (0, ab), (0, ba), (0, rest), (1, ab)), problem)
    found = sentences(document, problem_file(problem), tmp_path)
    assert len(found) == 4
    for sentence in found[:3]:
        assert "its 1 column, after 0 of 1 layer," in sentence
        assert sentence.endswith("covers 1 of 6 pairs of classes and 1 of 4 against the rest.")
    assert "after its 1 layer" in found[3]
    assert found[3].endswith("covers 1 of 6 pairs of classes and 0 of 4 against the rest.")


def test_a_bundle_of_joint_claims_covers_its_greatest_set_of_classes(tmp_path):
    problem = data([0, 1, 2, 1], "abcc")
    two, three = (
        document_of(certsep.certify_joint(problem.points[:n], problem.labels[:n])) for n in (2, 4)
    )
    found = sentences(bundle((0, two), (0, three)), problem_file(problem), tmp_path)
    assert ["not separable" in sentence for sentence in found] == [False, True]
    assert all(sentence.endswith("covers 3 of 3 classes at once.") for sentence in found)


@pytest.mark.parametrize(
    ("labels", "covered"),
    [
        ("ab", "1 of 1 pairs of classes."),
        ("abc", "1 of 3 pairs of classes and 0 of 3 against the rest."),
    ],
)
def test_two_classes_are_one_question(labels, covered, tmp_path):
    document, problem = inseparable(data([0] * len(labels), labels))
    [sentence] = sentences(bundle((0, document)), problem_file(problem), tmp_path)
    assert sentence.endswith(covered)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["+1.0", "-0"], ["1", "0"]),
        (["1.0", "no"], ["1.0", "no"]),
        (["1e1", "1" * 40], ["10", "1" * 40]),
    ],
)
def test_what_is_confirmed_of_a_table(labels, classes, tmp_path):
    problem = data([["-1/4", 0, 12], ["3/2", "1/1000", 0]], classes)
    document, _ = separable(problem, [1, 0, 0, 0], classes=classes)
    text = "u,v,w,y\n-.25,0.0,12.,{}\n+1.5,1e-3,0,{}\n".format(*labels)
    [sentence] = sentences(document, text.encode(), tmp_path)
    assert "on 2 of 2 rows and its 3 columns beside the label 'y'" in sentence
