"""Every plane gets at least so many rows of two classes wrong, and one gets just these wrong."""

import collections
import functools
import math
from collections.abc import Iterator
from typing import Any

from certsep.trusted.base import KINDS, Certificate, Kind, Problem, expect, read, require
from certsep.trusted.kernel import INTERCEPT, least_score, signed_row
from certsep.trusted.pairs import PLANE, WEIGHTS, check_layers, check_rows, n_features, signs_of
from certsep.trusted.words import count, scope

Case = dict[int, bool]  # whether each row on the way to a leaf is wrong
Grid = list[list[int]]


def read_node(node: Any) -> Any:
    """Return a branch, which is a row, or a leaf, which has weights on some overlaps."""
    if type(node) is int:
        return node
    leaf = Certificate(**read(node, WEIGHTS, "a leaf"))
    expect(len(leaf.rows) == len(leaf.weights), "one weight an overlap")
    expect(leaf.denominator > 0, "a positive denominator")
    return leaf


def validate_errors(cert: Certificate) -> None:
    """Show that there are two classes, and no negative bound."""
    expect(len(cert.classes) == 2 and cert.lower >= 0, "two classes and no negative bound")


def eliminate(equations: Grid, size: int) -> tuple[Grid, int]:
    """Solve for `size` unknowns, once for each further column, by Bareiss's elimination.

    Return each unknown's numerators, and a denominator that is 0 unless there is just one solution.
    """
    pivots, last = [], 1
    for _ in range(size):
        equations = sorted(equations, key=lambda equation: equation[0] == 0)
        if not equations or equations[0][0] == 0:
            return [], 0
        (lead, *top), *rest = equations
        equations = [
            [(lead * x - first * t) // last for x, t in zip(others, top, strict=True)]
            for first, *others in rest
        ]
        pivots.append((lead, top))
        last = lead
    if any(map(any, equations)):
        return [], 0
    solution: Grid = []  # over abs(last), which makes it whole by Cramer's rule
    for lead, top in reversed(pivots):
        sums = [abs(last) * right for right in top[len(solution) :]]
        for factor, known in zip(top, solution, strict=False):
            sums = [total - factor * x for total, x in zip(sums, known, strict=True)]
        solution.insert(0, [total // lead for total in sums])
    return solution, abs(last)


def check_errors_plane(cert: Certificate, problem: Problem, signs: dict[int, int]) -> None:
    """38. The plane is strictly wrong on the wrong rows, and strictly right on all the others."""
    width = n_features(problem)
    require(len(cert.coef) == width, "errors-plane", f"the plane needs {width} coefficients")
    flipped = signs | {row: -signs[row] for row in cert.wrong_rows}
    rows = ((i, signed_row(problem, i, flipped[i], True, cert.precision)) for i in signs)
    plane = dict(enumerate(cert.coef)) | {INTERCEPT: cert.intercept}
    least_score(plane, rows, (), "errors-plane")


def count_copies(problem: Problem, signs: dict[int, int]) -> collections.Counter[int]:
    """Count each row with the later ones of the same point and class, which count for nothing."""
    firsts: dict[Any, int] = {}
    copies: collections.Counter[int] = collections.Counter()
    for row, sign in signs.items():
        values, bottom = problem.point(row)
        common = math.gcd(bottom, *values.values())  # since 0.5 may be spelt 0.50
        point = tuple((column, value // common) for column, value in values.items())
        copies[firsts.setdefault((sign, bottom // common, point), row)] += 1
    return copies


def check_tree(cert: Certificate, signs: dict[int, int]) -> Iterator[tuple[Certificate, Case]]:
    """39. Each branch is on a new row, which is wrong and then right. Yield the leaves' cases."""
    case: Case = {}
    is_finished = False
    for node in cert.tree:
        require(not is_finished, "tree", "the tree goes on past its last leaf")
        if isinstance(node, int):
            reason = f"row {node} is branched on twice, or is in neither class"
            require(node in signs and node not in case, "tree", reason)
            case[node] = True
            continue
        yield node, case
        while case and not case[next(reversed(case))]:
            case.popitem()
        if case:
            case[next(reversed(case))] = False
        is_finished = not case
    require(is_finished, "tree", "a case is missing from the tree")


def check_packing(cert: Certificate, leaf: Certificate, case: Case, copies: dict[int, int]) -> None:
    """40. A wrong row carries no weight, and one that is not branched on at most its count."""
    loads: dict[int, int] = collections.defaultdict(int)
    for number, weight in zip(leaf.rows, leaf.weights, strict=True):
        reason = f"overlap {number} does not exist, or its weight is not positive"
        require(0 <= number < len(cert.overlaps) and weight > 0, "packing", reason)
        for row in cert.overlaps[number]:
            loads[row] += weight
    for row, load in loads.items():
        holds = not case[row] if row in case else load <= copies[row] * leaf.denominator
        require(holds, "packing", f"row {row} carries too much weight")


def check_count(cert: Certificate, leaf: Certificate, case: Case, copies: dict[int, int]) -> None:
    """41. The count of the rows that are wrong in a case, and the weights, exceed lower - 1."""
    known = sum(copies[row] for row in case if case[row])
    holds = known * leaf.denominator + sum(leaf.weights) > (cert.lower - 1) * leaf.denominator
    require(holds, "count", "a leaf proves fewer errors than are claimed")


def check_overlap(cert: Certificate, problem: Problem, signs: dict[int, int]) -> None:
    """42. In each overlap the last row is a sum of the others in just one way, all negatively."""
    row_of = functools.cache(lambda row: signed_row(problem, row, signs[row], True)[0])
    for number, overlap in enumerate(cert.overlaps):
        rows = list(map(row_of, overlap))
        equations = [[row.get(j, 0) for row in rows] for j in sorted(set().union(*rows))]
        weights, _ = eliminate(equations, len(rows) - 1)
        holds = bool(weights) and all(weight < 0 for [weight] in weights)
        require(holds, "overlap", f"the rows of overlap {number} are not shown to overlap")


def confirm_errors(
    cert: Certificate, problem: Problem, layers: Any = check_layers, overlaps: Any = check_overlap
) -> list[str]:
    """Hold the claim to all of its conditions, in order, and say what is proved."""
    signs = signs_of(cert, problem)
    layers(cert, problem)
    for rows in (sorted(cert.wrong_rows), *cert.overlaps):
        check_rows(Certificate(rows=rows), signs)
    check_errors_plane(cert, problem, signs)
    copies = count_copies(problem, signs)
    for leaf, case in check_tree(cert, signs):
        check_packing(cert, leaf, case, copies)
        check_count(cert, leaf, case, copies)
    overlaps(cert, problem, signs)
    upper = len(cert.wrong_rows)
    bounds = "exactly" if cert.lower == upper else f"between {cert.lower} and"
    return [f"for {scope(cert, problem)}, the best plane makes {bounds} {count(upper, 'error')}"]


ERRORS = {"classes": [str], "lower": int, "wrong_rows": [int]}
TREE = PLANE | {"overlaps": [[int]], "tree": [read_node]}
KINDS["fewest-errors", "tree"] = Kind(ERRORS, TREE, validate_errors, confirm_errors, 2)
