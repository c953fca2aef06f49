"""Argmax layers and classifiers on enclosed features, and an overlap by a near inverse."""

import math
from typing import Any

from certsep.trusted.base import KINDS, Certificate, Kind, Problem, expect, require
from certsep.trusted.classifier import BEATEN, CLASSIFIER, confirm_classifier, validate_classifier
from certsep.trusted.inverse import (
    INVERSE,
    Equations,
    check_positive_solution,
    named_features,
    require_linear_ending,
)
from certsep.trusted.joint import (
    ARGMAX,
    JOINT,
    JOINT_MARGIN,
    RIVALS,
    Codes,
    check_rivals,
    coded_rows,
    confirm_joint,
    joint_verdict,
    validate_joint,
)
from certsep.trusted.piecewise import as_piecewise
from certsep.trusted.smooth import read_precision

PRECISION = {"precision": read_precision}


def validate_joint_inverse(cert: Certificate) -> None:
    """Show that the matrix is square, with one row a row."""
    validate_joint(cert)
    expect({len(cert.inverse), *map(len, cert.inverse)} == {len(cert.rows)}, "a square inverse")


def check_joint_square(cert: Certificate, problem: Problem, codes: Codes) -> Equations:
    """28. The equations for the weights are as many as the rows. Return their ends and scale."""
    boxes, names = named_features(cert, problem)
    kept: dict[Any, int] = {}
    for column, cells in enumerate(zip(*names, strict=True)):
        if set(cells) != {0} and not (cert.balanced and len(set(cells)) == 1):
            kept.setdefault(cells, column)
    touched = sorted({*cert.rivals, *(codes[row] for row in cert.rows)})[:-1]
    size = 1 + len(touched) * (cert.balanced + len(kept))
    require(size == len(boxes), "joint-square", f"there are {size} equations for {len(boxes)} rows")
    scale, lows, highs = math.lcm(*(box[2] for box in boxes)), [], []
    for row, rival, (low, high, bottom) in zip(cert.rows, cert.rivals, boxes, strict=True):
        point = [(bottom, bottom)] if cert.balanced else []
        point += [(low.get(j, 0), high.get(j, 0)) for j in kept.values()]
        factors = [((c == codes[row]) - (c == rival)) * scale // bottom for c in touched]
        ends = [sorted(factor * end for end in cell) for factor in factors for cell in point]
        lows.append([scale] + [a for a, _ in ends])
        highs.append([scale] + [b for _, b in ends])
    return lows, highs, scale


def confirm_joint_inverse(cert: Certificate, problem: Problem) -> list[str]:
    """Hold the claim to all of its conditions, in order, and say what is proved."""
    codes = coded_rows(cert, problem, len(cert.classes))
    require_linear_ending(cert, problem)
    check_rivals(cert, codes, cert.rows)
    with_one_sum = Certificate(**vars(cert) | {"balanced": False})  # only its first e is 1
    check_positive_solution(with_one_sum, check_joint_square(cert, problem, codes))
    return [joint_verdict(cert, problem)]


KINDS["jointly-inseparable", "inverse"] = Kind(
    JOINT, INVERSE | {"rivals": [int]}, validate_joint_inverse, confirm_joint_inverse, 2
)
KINDS["jointly-inseparable", "piecewise"] = as_piecewise(KINDS["jointly-inseparable", "inverse"])
KINDS["jointly-inseparable", "enclosure"] = Kind(
    JOINT, RIVALS | PRECISION, validate_joint, confirm_joint, 2
)
KINDS["jointly-separable", "enclosure"] = Kind(
    JOINT_MARGIN, RIVALS | ARGMAX | PRECISION, validate_joint, confirm_joint, 2
)
KINDS["classifier", "enclosure"] = Kind(
    CLASSIFIER, BEATEN | PRECISION, validate_classifier, confirm_classifier, 2
)
