"""The fewest errors on irrational features, whose overlaps are tested as an inverse witness is."""

import operator

from certsep.trusted.base import KINDS, Certificate, Kind, Problem, require
from certsep.trusted.fewest_errors import ERRORS, TREE, confirm_errors, eliminate, validate_errors
from certsep.trusted.inverse import check_positive_solution, check_square, require_linear_ending
from certsep.trusted.smooth import read_precision


def require_enclosed_overlaps(cert: Certificate, problem: Problem, signs: dict[int, int]) -> None:
    """Hold each overlap to conditions 9 and 10, where R is the inverse of A's midpoints."""
    for rows in cert.overlaps:
        each = Certificate(**vars(cert), rows=rows)
        lows, highs, scale = equations = check_square(each, problem, signs)
        columns = (map(operator.add, *ends) for ends in zip(lows, highs, strict=True))
        table = [
            [*equation, *(2 * scale * (i == j) for j in range(len(rows)))]
            for i, equation in enumerate(zip(*columns, strict=True))
        ]
        each.inverse, each.denominator = eliminate(table, len(rows))
        require(each.denominator > 0, "positive-solution", "an overlap's equations are singular")
        check_positive_solution(each, equations)


def confirm_enclosed_errors(cert: Certificate, problem: Problem) -> list[str]:
    """Hold the claim to all of its conditions, with the weights summing to 1 in each class."""
    cert.balanced = cert.fit_intercept = True
    return confirm_errors(cert, problem, require_linear_ending, require_enclosed_overlaps)


ENCLOSED_TREE = TREE | {"precision": read_precision, "layers": int}
KINDS["fewest-errors", "enclosed-tree"] = Kind(
    ERRORS, ENCLOSED_TREE, validate_errors, confirm_enclosed_errors, 2
)
