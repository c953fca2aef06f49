"""One argmax layer gets every row right, with bounds on the joint margin, or none does."""

from collections.abc import Iterator
from fractions import Fraction

from certsep.trusted.base import (
    KINDS,
    Certificate,
    Kind,
    Problem,
    Vector,
    check_classes,
    expect,
    integer,
    require,
)
from certsep.trusted.digest import check_digest
from certsep.trusted.kernel import INTERCEPT, least_score, signed_row, weighted_sum
from certsep.trusted.pairs import MARGIN, WEIGHTS, check_layers, n_features, squared_norm
from certsep.trusted.words import margin_bounds, scope

JOINT = {"classes": [str], "fit_intercept": bool}
JOINT_MARGIN = JOINT | MARGIN | {"norm": ("2",)}
RIVALS = WEIGHTS | {"rivals": [int]}
ARGMAX = {"coef": [[integer]], "intercept": [integer]}
Codes = dict[int, int]  # each row's position among the classes


def validate_argmax(cert: Certificate, heights: list[int]) -> None:
    """Show that a layer has one of these numbers of scores, and that no bound is negative."""
    expect(
        len(cert.coef) == len(cert.intercept) in heights, "coefficients and an intercept a class"
    )
    expect(len(set(map(len, cert.coef))) == 1, "rows of coefficients of one length")
    expect(min(cert.lower_squared, cert.upper_squared) >= 0, "no negative square")


def validate_joint(cert: Certificate) -> None:
    """Show that there are from 2 to 100 classes, and a rival and any weight for each row."""
    expect(2 <= len(cert.classes) <= 100, "from 2 to 100 classes")
    lengths = {len(cert.rivals), len(getattr(cert, "weights", cert.rows))}
    expect(lengths == {len(cert.rows)}, "one rival and one weight a row")
    expect(cert.denominator > 0, "a positive denominator")
    if cert.kind == "jointly-separable":
        validate_argmax(cert, [len(cert.classes)])


def coded_rows(cert: Certificate, problem: Problem, n_with_rows: int) -> Codes:
    """Return the classes' rows by conditions 2 and 3, in which row i of class c is row Ki + c."""
    places, size = {name: c for c, name in enumerate(cert.classes)}, len(cert.classes)
    codes = {row: places[label] for row, label in enumerate(problem.labels) if label in places}
    check_classes(cert, len(set(codes.values())) >= n_with_rows)
    renumbered = problem._replace(point=lambda number: problem.point(number // size))
    check_digest(cert, renumbered, [(size * row + code, 1) for row, code in codes.items()])
    return codes


def check_rivals(cert: Certificate, codes: Codes, rows: list[int]) -> None:
    """25. The pairs (row, rival) increase. Each row has a class, and its rival is another."""
    listed = list(zip(rows, cert.rivals, strict=True))
    for previous, (row, rival) in zip([(-1, 0), *listed], listed, strict=False):
        is_other = row in codes and 0 <= rival < len(cert.classes) and rival != codes[row]
        reason = f"row {row} and its rival are repeated, out of order or not of two classes"
        require(is_other and previous < (row, rival), "rivals", reason)


def check_circulation(cert: Certificate, problem: Problem, codes: Codes) -> list[Fraction]:
    """26. The weights are positive, sum to 1 and cancel in each intercept. Return the gap."""
    require(sum(cert.weights) == cert.denominator, "circulation", "the weights do not sum to 1")
    gap, how = list[Fraction](), (cert.fit_intercept, cert.precision)
    for code in range(len(cert.classes)):
        terms = (
            (row, weight, signed_row(problem, row, -1 if rival == code else 1, *how))
            for row, rival, weight in zip(cert.rows, cert.rivals, cert.weights, strict=True)
            if code in (codes[row], rival)
        )
        total = weighted_sum(terms, "circulation")
        require(total.pop(INTERCEPT, 0) == 0, "circulation", "an intercept does not cancel")
        gap += total.values()
    return gap


def check_joint_overlap(gap: list[Fraction]) -> None:
    """27. The gap is zero, so no layer gives every weighted row a positive lead."""
    require(not any(gap), "joint-overlap", "the weighted rows do not cancel")


def check_joint_layer(cert: Certificate, width: int) -> list[list[int]]:
    """29. Each class has d coefficients. Return them with its intercept, which may have to be 0."""
    require(len(cert.coef[0]) == width, "joint-layer", f"each class needs {width} coefficients")
    require(cert.fit_intercept or not any(cert.intercept), "joint-layer", "an intercept is not 0")
    return [[own, *row] for own, row in zip(cert.intercept, cert.coef, strict=True)]


def lead_over(layer: list[list[int]], own: int, rival: int) -> Vector:
    """Return the direction whose score is one class's less another's. Intercepts come first."""
    return dict(
        enumerate((a - b for a, b in zip(layer[own], layer[rival], strict=True)), INTERCEPT)
    )


def least_leads(
    layer: list[list[int]], problem: Problem, codes: Codes, bits: int, condition: str
) -> Iterator[Fraction]:
    """Show that these rows lead every rival, and yield each class's least lead over each other."""
    for own in set(codes.values()):
        rows = [(i, signed_row(problem, i, 1, True, bits)) for i in codes if codes[i] == own]
        for rival in set(range(len(layer))) - {own}:
            yield least_score(lead_over(layer, own, rival), rows, (), condition)


def check_leads(
    cert: Certificate, layer: list[list[int]], problem: Problem, codes: Codes
) -> Fraction:
    """30. Every row's own score exceeds each other. Return the least lead."""
    return min(least_leads(layer, problem, codes, cert.precision, "leads"))


def check_joint_lower_bound(cert: Certificate, least: Fraction) -> None:
    """31. The lower bound is positive, and at most the least lead over sqrt(2) times |coef|."""
    length = sum(squared_norm(row, "2") for row in cert.coef)
    holds = 0 < 2 * cert.lower_squared * length <= least**2
    require(holds, "joint-lower-bound", "the bound is not positive, or a row leads by less")


def check_joint_upper_bound(cert: Certificate, gap: list[Fraction]) -> None:
    """32. The upper bound is at least the gap's length over sqrt(2)."""
    holds = squared_norm(gap, "2") <= 2 * cert.upper_squared * cert.denominator**2
    require(holds, "joint-upper-bound", "the weighted rows' sum is longer than the bound allows")


def joint_verdict(cert: Certificate, problem: Problem) -> str:
    """Say whether the classes are separable, and by which layers."""
    answer = "separable" if cert.kind == "jointly-separable" else "not separable"
    layers = "one argmax layer" + ("" if cert.fit_intercept else " without intercepts")
    return f"{scope(cert, problem)}, are {answer} by {layers}"


def confirm_joint(cert: Certificate, problem: Problem) -> list[str]:
    """Hold either claim to all of its conditions, in order, and say what is proved."""
    codes = coded_rows(cert, problem, len(cert.classes))
    check_layers(cert, problem)
    check_rivals(cert, codes, cert.rows)
    gap = check_circulation(cert, problem, codes)
    if cert.kind == "jointly-inseparable":
        check_joint_overlap(gap)
        return [joint_verdict(cert, problem)]
    layer = check_joint_layer(cert, n_features(problem))
    check_joint_lower_bound(cert, check_leads(cert, layer, problem, codes))
    check_joint_upper_bound(cert, gap)
    return [f"{joint_verdict(cert, problem)}; the joint margin is {margin_bounds(cert)}"]


KINDS["jointly-inseparable", "exact"] = Kind(JOINT, RIVALS, validate_joint, confirm_joint, 2)
KINDS["jointly-separable", "exact"] = Kind(
    JOINT_MARGIN, RIVALS | ARGMAX, validate_joint, confirm_joint, 2
)
