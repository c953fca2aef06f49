"""Exactly these rows of a logistic regression can be predicted perfectly."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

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
from certsep.trusted.kernel import INTERCEPT, least_score, signed_row, weighted_sum
from certsep.trusted.pairs import PAIR, PLANE, WEIGHTS
from certsep.trusted.words import scope

CASES = ("complete", "quasi-complete", "overlap")
GROUPED = ["failure", "success", "both"]
SEPARATION = PAIR | {"separated_rows": [int]}
Outcomes = dict[int, tuple[int, ...]]  # each row's signs, of which "both" has two


class Regression(NamedTuple):
    """A model as a system of numbered rows, none of which may score below zero."""

    outcomes: Outcomes
    row: Callable[[int, int], Box]  # by its number and a sign
    width: int
    has_intercept: bool  # beside that many columns
    separated: list[int]  # the numbers of those that are claimed to score above zero


def validate_weights(cert: Certificate) -> None:
    """Show that there is one weight a row."""
    expect(len(cert.rows) == len(cert.weights), "one weight a row")
    expect(cert.denominator > 0, "a positive denominator")


def validate_regression(cert: Certificate) -> None:
    """Show that there are two or three classes, and one weight a row."""
    expect(len(cert.classes) in (2, 3), "two or three classes")
    named = [name for k, name in enumerate(cert.classes) if name is not None or k == 2]
    read(named, [str], "classes")
    validate_weights(cert)


def names_every_outcome(classes: list[str | None], labels: set[str | None]) -> bool:
    """Return whether the classes name every label, and are GROUPED wherever the data may be."""
    is_grouped = len(classes) == 3 or ("both" in labels and labels <= set(GROUPED))
    return bool(labels) and labels <= set(classes) and (classes == GROUPED or not is_grouped)


def is_increasing(rows: list[int], among: Iterable[int]) -> bool:
    """Return whether the rows strictly increase, and are all among these."""
    return all(map(operator.lt, rows, rows[1:])) and set(rows) <= set(among)


def with_signs(cert: Certificate, problem: Problem, outcomes: Outcomes) -> Regression:
    """Return the system of the problem's own rows with these signs, by condition 3."""
    check_digest(cert, problem, [(row, sign) for row in outcomes for sign in outcomes[row]])

    def row(number: int, sign: int) -> Box:
        """Return sign * (x, 1), or sign * x."""
        return signed_row(problem, number, sign, cert.fit_intercept)

    return Regression(outcomes, row, problem.width, cert.fit_intercept, cert.separated_rows)


def binomial(cert: Certificate, problem: Problem) -> Regression:
    """Return the system in which a success is positive and a failure negative, by condition 2."""
    check_classes(cert, names_every_outcome(cert.classes, set(problem.labels) - {None}))
    signs = dict(zip(cert.classes, [(-1,), (1,), (-1, 1)], strict=False))
    labelled = ((row, label) for row, label in enumerate(problem.labels) if label is not None)
    return with_signs(cert, problem, {row: signs[label] for row, label in labelled})


def check_separated_rows(cert: Certificate, problem: Problem, model: Regression) -> None:
    """19. No layers. The rows increase, have one outcome each, and are all, some or none."""
    n, outcomes = len(model.separated), model.outcomes
    kind = "overlap" if n == 0 else "complete" if n == len(outcomes) else "quasi-complete"
    holds = is_increasing(model.separated, (i for i in outcomes if len(outcomes[i]) == 1))
    reason = f"the separated rows do not make it {cert.kind}"
    require(holds and kind == cert.kind and not problem.layers, "separated-rows", reason)


def score_rows(direction: dict[int, int], model: Regression, condition: str) -> None:
    """Show that a direction is positive on the separated rows, and zero on the rest."""
    # A row with both outcomes must score zero, which it does for either sign or for neither.
    rows = ((i, model.row(i, signs[0])) for i, signs in model.outcomes.items())
    least_score(direction, rows, model.outcomes.keys() - set(model.separated), condition)


def check_direction(cert: Certificate, model: Regression) -> None:
    """20. The direction gives each separated row its sign strictly, and every other row zero."""
    fits = len(cert.coef) == model.width and (model.has_intercept or not cert.intercept)
    require(fits, "direction", "the direction does not fit the columns")
    score_rows(dict(enumerate(cert.coef)) | {INTERCEPT: cert.intercept}, model, "direction")


def weights_by_sign(cert: Certificate, outcomes: Outcomes) -> Iterator[tuple[int, int, int]]:
    """Yield each row, sign and weight. With both signs, the listed weight is the difference."""
    listed = dict(zip(cert.rows, cert.weights, strict=True))
    for row, signs in outcomes.items():
        for sign in signs:
            if len(signs) == 1:
                yield row, sign, listed.get(row, cert.denominator)
            else:
                yield row, sign, 1 + max(sign * listed.get(row, 0), 0)


def check_balance(cert: Certificate, model: Regression) -> None:
    """21. The other rows cancel with positive weights, so no direction separates any of them."""
    separated = set(model.separated)
    others = {row: signs for row, signs in model.outcomes.items() if row not in separated}
    require(is_increasing(cert.rows, others), "balance", "a weighted row is out of place")
    terms = (
        (row, weight, model.row(row, sign)) for row, sign, weight in weights_by_sign(cert, others)
    )
    total = weighted_sum(terms, "balance")
    require(not any(total.values()), "balance", "the weighted rows do not cancel")


def confirm_case(cert: Certificate, problem: Problem, model: Regression) -> str:
    """Hold a system to conditions 19 to 21, and say which case it is."""
    check_separated_rows(cert, problem, model)
    check_direction(cert, model)
    check_balance(cert, model)
    text = f"and with {'an' if cert.fit_intercept else 'no'} intercept, "
    text += f"are a case of {cert.kind}" + (" separation" if cert.separated_rows else "")
    return f"{text}; {len(cert.separated_rows)} rows are separated"


def describe_binomial(cert: Certificate, problem: Problem, case: str) -> str:
    """Say what is proved of a binomial model."""
    text = f"{scope(cert, problem)}, {case}"
    return text + "; a row labelled 'both' has both outcomes" if cert.classes[2:] else text


def confirm_regression(cert: Certificate, problem: Problem) -> list[str]:
    """Hold the claim to all of its conditions, in order, and say what is proved."""
    return [describe_binomial(cert, problem, confirm_case(cert, problem, binomial(cert, problem)))]


REGRESSION = Kind(SEPARATION, WEIGHTS | PLANE, validate_regression, confirm_regression)
KINDS.update({(case, "balance"): REGRESSION for case in CASES})
