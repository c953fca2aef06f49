"""The same for multinomial, ordinal and Poisson regressions, each of which builds its own rows."""

import re

from certsep.trusted.base import (
    KINDS,
    Box,
    Certificate,
    Kind,
    Problem,
    check_classes,
    expect,
    read,
    require,
)
from certsep.trusted.digest import check_digest
from certsep.trusted.pairs import PLANE, WEIGHTS
from certsep.trusted.regression import (
    CASES,
    SEPARATION,
    Regression,
    binomial,
    confirm_case,
    describe_binomial,
    validate_regression,
    validate_weights,
    with_signs,
)
from certsep.trusted.words import scope

POSITIVE_COUNT = re.compile(r"positive|(?=.*[1-9])[0-9]+(\.[0-9]+)?")
FAMILY = {"family": ("binomial", "multinomial", "ordinal", "poisson"), "ruled_out": [[int]]}


def validate_family(cert: Certificate) -> None:
    """Show that the classes and the intercept suit the family, and that a row has one weight."""
    if cert.family == "binomial":
        validate_regression(cert)
    else:
        expect(len(read(cert.classes, [str], "classes")) > 1, "two classes or more")
        expect(cert.fit_intercept or cert.family != "ordinal", "an ordinal model's intercepts")
        validate_weights(cert)


def as_counts(problem: Problem) -> Problem:
    """Return the problem with every count above zero labelled "positive"."""
    names = {text: "positive" for text in problem.labels if POSITIVE_COUNT.fullmatch(text or "")}
    return problem._replace(labels=[names.get(text, text) for text in problem.labels])


def poisson(cert: Certificate, problem: Problem) -> Regression:
    """Return the system in which a zero is negative and a positive count has both signs."""
    signs = {"0": (-1,), "positive": (-1, 1)}
    labels = {row: label for row, label in enumerate(problem.labels) if label is not None}
    check_classes(cert, cert.classes == list(signs) and set() < set(labels.values()) <= set(signs))
    return with_signs(cert, problem, {row: signs[label] for row, label in labels.items()})


def many_classes(cert: Certificate, problem: Problem) -> Regression:
    """Return the system whose row number i * n + k sets row i's own class against class k."""
    check_classes(cert, set(problem.labels) - {None} == set(cert.classes))
    n, d, is_ordinal = len(cert.classes), problem.width, cert.family == "ordinal"
    places = {label: k for k, label in enumerate(cert.classes)}
    own = {i: places[label] for i, label in enumerate(problem.labels) if label is not None}
    numbered = problem._replace(point=lambda number: problem.point(number // n))
    check_digest(cert, numbered, [(i * n + y, 1) for i, y in own.items()])
    block = d + cert.fit_intercept

    def row(number: int, _sign: int) -> Box:
        """Return the lead of the row's own class: over the rival's score, or their threshold."""
        (x, one), y, k = problem.point(number // n), own[number // n], number % n
        if is_ordinal:
            a = {j: (y - k) * value for j, value in (x | {d + min(y, k): -one}).items()}
        else:
            x = x | {d: one} if cert.fit_intercept else x
            blocks = [(c - 1, sign) for c, sign in ((y, 1), (k, -1)) if c]  # the first has none
            a = {c * block + j: sign * value for c, sign in blocks for j, value in x.items()}
        return a, a, one

    beyond: dict[int, range] = {}  # the classes that each of the rows rules out, if it is positive
    for i, y in own.items():
        for k in range(max(y - 1, 0), min(y + 2, n)) if is_ordinal else range(n):
            if k != y:
                side = range(k + 1) if k < y else range(k, n)
                beyond[i * n + k] = side if is_ordinal else range(k, k + 1)
    width = d + n - 1 if is_ordinal else (n - 1) * block
    return Regression(dict.fromkeys(beyond, (1,)), row, width, False, check_ruled_out(cert, beyond))


def check_ruled_out(cert: Certificate, beyond: dict[int, range]) -> list[int]:
    """43. The classes ruled out are just those of some rows of the system, which it returns."""
    listed = dict(zip(cert.separated_rows, map(set, cert.ruled_out), strict=False))
    n, found = len(cert.classes), dict[int, list[int]]()
    separated = [number for number in beyond if number % n in listed.get(number // n, ())]
    for number in separated:
        found.setdefault(number // n, []).extend(beyond[number])
    holds = list(found.values()) == cert.ruled_out
    holds = holds and (not beyond or list(found) == cert.separated_rows)
    require(holds, "ruled-out", "these are not rows with classes that they could rule out")
    return separated


def confirm_model(cert: Certificate, problem: Problem) -> tuple[Regression, str]:
    """Hold the claim to its conditions. Return its system, and say what is proved."""
    if cert.family in ("multinomial", "ordinal"):
        model = many_classes(cert, problem)
    else:
        problem = as_counts(problem) if cert.family == "poisson" else problem
        model = (poisson if cert.family == "poisson" else binomial)(cert, problem)
        check_ruled_out(cert, {})
    case = confirm_case(cert, problem, model)
    if cert.family == "binomial":
        return model, describe_binomial(cert, problem, case)
    order = ", with the classes in that order" if cert.family == "ordinal" else ""
    return model, f"{scope(cert, problem)}, in the {cert.family} family{order}, {case}"


def confirm_family(cert: Certificate, problem: Problem) -> list[str]:
    """Hold the claim to all of its conditions, in order, and say what is proved."""
    return [confirm_model(cert, problem)[1]]


SYSTEM = Kind(SEPARATION | FAMILY, WEIGHTS | PLANE, validate_family, confirm_family, since=2)
KINDS.update({(case, "system"): SYSTEM for case in CASES})
