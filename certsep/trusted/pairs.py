"""Two classes are separable, with bounds on the maximum margin, or inseparable."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from certsep.trusted.base import (
    KINDS,
    Box,
    Certificate,
    Kind,
    Problem,
    Vector,
    check_classes,
    expect,
    integer,
    ratio,
    require,
)
from certsep.trusted.digest import check_digest
from certsep.trusted.kernel import INTERCEPT, least_score, signed_row, weighted_sum
from certsep.trusted.words import margin_bounds, scope

PAIR = {"classes": list, "fit_intercept": bool}
MARGIN = {"norm": ("1", "2", "inf"), "lower_squared": ratio, "upper_squared": ratio}
WEIGHTS = {"rows": [int], "weights": [integer], "denominator": integer}
PLANE = {"coef": [integer], "intercept": integer}
DUAL_NORM = {"1": "inf", "2": "2", "inf": "1"}


def validate_pair(cert: Certificate) -> None:
    """Show that there are two classes, one weight a row, and no negative bound."""
    expect(list(map(type, cert.classes)) in ([str, str], [type(None), str]), "two classes")
    expect(len(cert.rows) == len(cert.weights), "one weight a row")
    expect(cert.denominator > 0, "a positive denominator")
    if cert.kind == "separable":
        expect(min(cert.lower_squared, cert.upper_squared) >= 0, "no negative square")


def signs_of(cert: Certificate, problem: Problem) -> dict[int, int]:
    """Return the sign of each row of the two classes, by conditions 2 and 3. None is the rest."""
    negative, positive = cert.classes
    signs = {
        row: 1 if label == positive else -1
        for row, label in enumerate(problem.labels)
        if label is not None and (label in cert.classes or negative is None)
    }
    check_classes(cert, set(signs.values()) == {-1, 1})
    check_digest(cert, problem, signs.items())
    return signs


def squared_norm(vector: Iterable[Fraction | int], norm: str) -> Fraction | int:
    """Return the square of a vector's norm."""
    sizes: list[Fraction | int] = [0, *(max(value, -value) for value in vector)]
    if norm == "2":
        return sum(size * size for size in sizes)
    return (sum(sizes) if norm == "1" else max(sizes)) ** 2


def n_features(problem: Problem) -> int:
    """Return the width of a point after every layer."""
    return len(problem.layers[-1].weight.rows) if problem.layers else problem.width


def check_layers(cert: Certificate, problem: Problem) -> None:
    """4. An exact witness meets only layers whose outputs are rational."""
    holds = cert.precision > 0 or all(layer.is_exact for layer in problem.layers)
    require(holds, "layers", "an exact witness follows a layer that needs enclosures")


def check_rows(cert: Certificate, signs: dict[int, int]) -> None:
    """5. The weighted rows are in increasing order, and each is in one of the two classes."""
    for previous, row in zip([-1, *cert.rows], cert.rows, strict=False):
        reason = f"row {row} is repeated, out of order or in neither class"
        require(previous < row and row in signs, "rows", reason)


def check_convex(cert: Certificate, support: Iterable[Box]) -> list[Fraction]:
    """6. The weights are positive, and sum to 1 in each class or in all. Return the gap, scaled."""
    gap = weighted_sum(zip(cert.rows, cert.weights, support, strict=True), "convex")
    total = 2 * cert.denominator if cert.fit_intercept else cert.denominator
    require(sum(cert.weights) == total, "convex", "the weights do not sum to 1")
    require(gap.pop(INTERCEPT, 0) == 0, "convex", "the two classes do not weigh the same")
    return list(gap.values())


def check_few_rows(cert: Certificate, width: int) -> None:
    """7. At most d + 2 rows are named, or d + 1 without an intercept."""
    most = width + 1 + cert.fit_intercept
    require(len(cert.rows) <= most, "few-rows", f"more than {most} rows are named")


def check_common_point(gap: list[Fraction]) -> None:
    """8. The gap is zero, so no plane has a positive score on every weighted row."""
    require(not any(gap), "common-point", "the weighted points do not cancel")


def check_plane(cert: Certificate, width: int) -> Vector:
    """11. The plane has d coefficients, and without an intercept passes through the origin."""
    require(len(cert.coef) == width, "plane", f"the plane needs {width} coefficients")
    require(cert.fit_intercept or not cert.intercept, "plane", "the plane misses the origin")
    return dict(enumerate(cert.coef)) | {INTERCEPT: cert.intercept}


def check_separation(plane: Vector, rows: Iterable[tuple[int, Box]]) -> Fraction:
    """12. Every row's score, sign * (coef . x + intercept), is positive. Return the least."""
    return least_score(plane, rows, (), "separation")


def check_lower_bound(cert: Certificate, plane: Vector, least: Fraction) -> None:
    """13. The lower bound is positive and at most the least score over the dual norm of coef."""
    coef = (value for column, value in plane.items() if column != INTERCEPT)
    holds = 0 < cert.lower_squared * squared_norm(coef, DUAL_NORM[cert.norm]) <= least**2
    require(holds, "lower-bound", "the bound is not positive, or a row is nearer the plane")


def check_upper_bound(cert: Certificate, gap: list[Fraction]) -> None:
    """14. The upper bound is at least the gap's norm over the sum of the weights."""
    holds = squared_norm(gap, cert.norm) <= cert.upper_squared * sum(cert.weights) ** 2
    require(holds, "upper-bound", "the weighted points are further apart than the bound allows")


def verdict(cert: Certificate, problem: Problem) -> str:
    """Say whether the classes are separable, and by which planes."""
    answer = "linearly separable" if cert.kind == "separable" else "not linearly separable"
    planes = "" if cert.fit_intercept else " by a plane through the origin"
    return f"{scope(cert, problem)}, are {answer}{planes}"


def support_of(cert: Certificate, problem: Problem) -> tuple[dict[int, int], dict[int, Box]]:
    """Return every row's sign and the weighted rows, by conditions 2 to 5."""
    signs, how = signs_of(cert, problem), (cert.fit_intercept, cert.precision)
    check_layers(cert, problem)
    check_rows(cert, signs)
    return signs, {row: signed_row(problem, row, signs[row], *how) for row in cert.rows}


def confirm_pair(cert: Certificate, problem: Problem, plane_of: Any = None) -> list[str]:
    """Hold either claim to all of its conditions, in order, and say what is proved."""
    signs, support = support_of(cert, problem)
    gap, how = check_convex(cert, support.values()), (cert.fit_intercept, cert.precision)
    width = n_features(problem)
    if cert.kind == "inseparable":
        check_few_rows(cert, width)
        check_common_point(gap)
        return [verdict(cert, problem)]
    plane = plane_of(cert, support) if plane_of else check_plane(cert, width)
    rows = ((i, support.get(i) or signed_row(problem, i, signs[i], *how)) for i in signs)
    check_lower_bound(cert, plane, check_separation(plane, rows))
    check_upper_bound(cert, gap)
    margin = margin_bounds(cert)
    return [f"{verdict(cert, problem)}; the maximum margin in norm {cert.norm} is {margin}"]


KINDS["inseparable", "exact"] = Kind(PAIR, WEIGHTS, validate_pair, confirm_pair)
KINDS["separable", "exact"] = Kind(PAIR | MARGIN, WEIGHTS | PLANE, validate_pair, confirm_pair)
