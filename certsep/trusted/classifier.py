"""A given classifier gets just these rows wrong, or has this margin beside the best."""

import itertools
import math
from fractions import Fraction
from typing import Any

from certsep.trusted.base import (
    KINDS,
    Certificate,
    Kind,
    Problem,
    check,
    expect,
    ratio,
    read,
    read_certificate,
    require,
)
from certsep.trusted.joint import (
    Codes,
    check_rivals,
    coded_rows,
    lead_over,
    least_leads,
    validate_argmax,
)
from certsep.trusted.kernel import least_product, signed_row
from certsep.trusted.pairs import DUAL_NORM, MARGIN, check_layers, n_features, squared_norm
from certsep.trusted.words import count, margin_bounds, scope


def read_best(document: Any) -> Certificate:
    """Return a certificate about two classes, or about an argmax layer."""
    kind = read(read(read(document, dict).get("claim"), dict).get("kind"), str)
    expect(kind.removeprefix("jointly-") in ("separable", "inseparable"), "a claim of a margin")
    return read_certificate(document)


CLASSIFIER = {"classes": [str], "layers": int, "wrong_rows": [int]} | MARGIN
CLASSIFIER |= {"coef": [[ratio]], "intercept": [ratio]}
BEATEN = {"nearest": [int], "rivals": [int], "best": [read_best]}


def validate_classifier(cert: Certificate) -> None:
    """Show that the scores fit the classes, and that each row that is named has a rival."""
    size, wrong = len(cert.classes), len(cert.wrong_rows)
    expect(2 <= size <= 100 and (size == 2 or cert.norm == "2"), "two classes, or 100 in norm 2")
    validate_argmax(cert, [1, 2] if size == 2 else [size])
    expect(len(cert.nearest) == (not wrong) and len(cert.rivals) == (wrong or 1), "a rival a row")
    expect(
        not wrong or cert.lower_squared == cert.upper_squared == 0, "no margin if a row is wrong"
    )
    expect(cert.layers >= 0 and len(cert.best) <= 1, "a count of layers, and one best margin")


def check_classifier(cert: Certificate, problem: Problem, features: Problem) -> list[list[int]]:
    """33. It takes the features, and any further layer is itself. Return it in integers."""
    fits = len(features.layers) == cert.layers and len(cert.coef[0]) == n_features(features)
    require(fits, "classifier", "the classifier does not follow these layers")
    for last in problem.layers[cert.layers :]:
        coef, column = (
            [[Fraction(row.get(j, 0), bottom) for j in range(width)] for row, bottom in rows]
            for width, rows in (last.weight, last.bias)
        )
        keeps_order = last.kind == "dense" and last.activation in ("linear", "sigmoid", "tanh")
        is_same = keeps_order and coef == cert.coef and column == [[b] for b in cert.intercept]
        require(is_same, "classifier", "the network's last layer is another classifier")
    rows = [[own, *row] for own, row in zip(cert.intercept, cert.coef, strict=True)]
    common = math.lcm(*{value.denominator for row in rows for value in row})
    layer = [[int(value * common) for value in row] for row in rows]
    return layer if layer[1:] else [[0] * len(layer[0]), *layer]


def greatest_leads(
    cert: Certificate, layer: list[list[int]], problem: Problem, codes: Codes
) -> list[Fraction]:
    """Return the most by which each wrong row, or the nearest, may lead its rival."""
    found = []
    for row, rival in zip(cert.wrong_rows + cert.nearest, cert.rivals, strict=True):
        low, high, bottom = signed_row(problem, row, 1, True, cert.precision)
        found.append(
            Fraction(least_product(lead_over(layer, codes[row], rival), high, low), bottom)
        )
    return found


def check_misclassified(cert: Certificate, leads: list[Fraction]) -> None:
    """34. No wrong row is repeated, and none leads its rival."""
    require(len(set(cert.wrong_rows)) == len(cert.wrong_rows), "misclassified", "a row is repeated")
    for row, lead in zip(cert.wrong_rows, leads, strict=False):
        require(lead <= 0, "misclassified", f"row {row} may be ahead of its rival")


def check_right_rows(
    cert: Certificate, layer: list[list[int]], problem: Problem, codes: Codes
) -> Fraction:
    """35. Every other row leads every rival. Return the least lead."""
    right = {row: codes[row] for row in sorted(codes.keys() - cert.wrong_rows)}
    leads = least_leads(layer, problem, right, cert.precision, "right-rows")
    return min(leads, default=Fraction(0))


def check_own_margin(
    cert: Certificate, layer: list[list[int]], least: Fraction, most: Fraction
) -> None:
    """36. The bounds hold the least lead, over the length of the coefficients' differences."""
    pairs = itertools.combinations([row[1:] for row in layer], 2)
    normals = ([a - b for a, b in zip(*pair, strict=True)] for pair in pairs)
    unit = Fraction(2 * sum(squared_norm(w, DUAL_NORM[cert.norm]) for w in normals), len(layer))
    holds = 0 < cert.lower_squared * unit <= least**2 and most**2 <= cert.upper_squared * unit
    require(holds, "own-margin", "the least lead is not within the bounds")


def check_best(cert: Certificate, best: Certificate, codes: Codes) -> None:
    """37. The best margin is about the same rows, with intercepts, and in the same norm."""
    is_alike = best.fit_intercept and set(best.classes) == {cert.classes[c] for c in codes.values()}
    is_same_norm = getattr(best, "norm", cert.norm) == cert.norm
    require(is_alike and is_same_norm, "best", "the best margin answers another question")


def confirm_classifier(cert: Certificate, problem: Problem) -> list[str]:
    """Hold the claim to all of its conditions, in order, and say what is proved."""
    subject, features = "the classifier in the certificate", problem
    if len(problem.layers) == cert.layers + 1:
        about = f"its {count(problem.width, 'column')}, before the last layer"
        subject, features = "the network", problem._replace(layers=problem.layers[:-1], about=about)
    codes = coded_rows(cert, features, 2)
    layer = check_classifier(cert, problem, features)
    check_layers(cert, features)
    check_rivals(cert, codes, cert.wrong_rows + cert.nearest)
    check_misclassified(cert, leads := greatest_leads(cert, layer, features, codes))
    least = check_right_rows(cert, layer, features, codes)
    errors = count(len(cert.wrong_rows), "error") if cert.wrong_rows else "no error"
    order = "with scores in the order of those classes"
    sentences = [f"among {scope(cert, problem)}, and {order}, {subject} makes {errors}"]
    if not cert.wrong_rows:
        check_own_margin(cert, layer, least, leads[0])
        sentences[0] += f"; its margin in norm {cert.norm} is {margin_bounds(cert)}"
    for best in cert.best:
        check_best(cert, best, codes)
        sentences += check(best, features)
    return sentences


KINDS["classifier", "exact"] = Kind(CLASSIFIER, BEATEN, validate_classifier, confirm_classifier, 2)
