"""The one pair of tests behind every linear claim: of a direction, and of weights.

A claim builds the system's rows from the data. These tests know nothing of what the rows mean, so
they are told which condition of ``docs/format.md`` to name, and the row of X behind each row.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from certsep.errors import InvalidCertificateError
from certsep.exact.matrix import Indices, Mask
from certsep.exact.system import Plane, Residual, System, Weights


def require(holds: object, condition: str, reason: str, row: int | None = None) -> None:
    """Reject the certificate unless a condition holds."""
    if not holds:
        raise InvalidCertificateError(condition, reason, row)


def locate(listed: Sequence[int], origins: Indices, condition: str) -> Indices:
    """Return the last row of the system that comes from each of these increasing rows of X."""
    last = int(origins[-1])
    clipped = np.array([min(max(row, 0), last) for row in listed], dtype=np.intp)
    positions = np.searchsorted(origins, clipped, side="right") - 1
    found = origins[positions].tolist()
    for previous, row, own in zip([-1, *listed], listed, found, strict=False):
        if row <= previous or row != own:
            reason = f"row {row} is repeated, out of order or in neither class"
            raise InvalidCertificateError(condition, reason, row)
    return positions


def check_direction(
    system: System, origins: Indices, plane: Plane, positive: Mask, conditions: tuple[str, str]
) -> tuple[Fraction, int | None]:
    """Require a plane to be positive on some rows and zero on the rest.

    Return the least of the positive scores and its row of X, or 0 and None if there are none. The
    conditions are those of the plane's form, and of its scores.
    """
    form, scores = conditions
    width = system.dimension
    require(len(plane.coef) == width, form, f"the plane needs {width} coefficients")
    is_allowed = system.has_intercept or not np.any(np.array(plane.intercept, dtype=object))
    require(is_allowed, form, "the plane must pass through the origin")
    if not positive.all() and (at := system.off_plane(plane, ~positive)) is not None:
        row = int(origins[at])
        raise InvalidCertificateError(scores, f"row {row} is not on the plane", row)
    if not positive.any():
        return Fraction(0), None
    least, at = system.least_score(plane, positive)
    return least, check_positive(least, int(origins[at]), scores)


def check_positive(least: Fraction, row: int, condition: str) -> int:
    """Require the least score, which this row of X has, to be positive. Return the row."""
    require(least > 0, condition, f"row {row} is not strictly on its own side of the plane", row)
    return row


def check_weights(
    system: System, origins: Indices, weights: Weights, condition: str, ones: Mask | None = None
) -> Residual:
    """Require weights to be positive and to cancel in the intercept, and return what is left.

    They are on rows of the system. The rows in `ones`, which are not listed, have the weight 1.
    """
    check_balanced(system, origins, weights, condition, ones)
    return system.residual(weights, ones)


def check_balanced(
    system: System, origins: Indices, weights: Weights, condition: str, ones: Mask | None = None
) -> None:
    """Require the same, without summing the features."""
    for at, weight in zip(weights.rows, weights.numerators, strict=True):
        row = int(origins[at])
        require(weight > 0, condition, f"the weight of row {row} is not positive", row)
    reason = "the weights do not cancel in the intercepts"
    reason = reason if system.is_joint else "the two classes' weights differ"
    require(system.is_balanced(weights, ones), condition, reason)
