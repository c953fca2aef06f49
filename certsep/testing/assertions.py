"""Assertions whose failures come with a proof of the opposite."""

from fractions import Fraction
from typing import Any

import numpy as np

from certsep.claims.envelope import proof_of
from certsep.claims.margin import Margin, Partial
from certsep.claims.separability.api import certify
from certsep.claims.separability.result import Certificate
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import rational, shown
from certsep.exact.convert import as_dense
from certsep.exact.numbers import sum_of_squares
from certsep.exact.roots import rounded_decimal
from certsep.network.model import Network, graph_of
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import count
from certsep.theory.quantity import Quantity, root, rounded_down

_MOST_ROWS, _MOST_CELLS = 20, 8


def assert_separable(X: Any, y: Any, **options: Any) -> Certificate:
    """Assert that two classes are linearly separable, and return the certificate.

    The options are those of `certsep.certify`. A failure shows the rows that cause the overlap.

    Examples
    --------
    >>> assert_separable([[0], [1], [2]], ["a", "b", "a"])
    Traceback (most recent call last):
    AssertionError: Expected separable classes, but a and b are not linearly separable.
    These weighted rows cause the overlap:
      row 0, class a, weight 0.5: (0)
      row 1, class b, weight 1: (1)
      row 2, class a, weight 0.5: (2)
    """
    __tracebackhide__ = True
    certificate = certify(X, y, **{"margin": "skip", **options})
    if not certificate.separable:
        raise _failure("separable classes", certificate, X, y)
    return certificate


def assert_inseparable(X: Any, y: Any, **options: Any) -> Certificate:
    """Assert that two classes are not linearly separable, and return the certificate.

    A failure shows a separating plane, its margin and the rows that hold it.
    """
    __tracebackhide__ = True
    certificate = certify(X, y, **options)
    if certificate.separable:
        raise _failure("inseparable classes", certificate, X, y)
    return certificate


def assert_margin(
    X: Any,
    y: Any,
    *,
    at_least: Any = None,
    at_most: Any = None,
    equal_to: Any = None,
    squared: bool = False,
    **options: Any,
) -> Certificate:
    """Assert something of the exact maximum margin, which is 0 for inseparable classes.

    Parameters
    ----------
    at_least, at_most, equal_to : number or `certsep.theory.Quantity`, optional
        One or more of them. Each is compared exactly, with no tolerance.
    squared : bool
        Whether they are about the margin's square, which is always rational.
    **options
        Those of `certsep.certify`, but for `margin`.

    Examples
    --------
    >>> certificate = assert_margin([[0, 0], [2, 2]], [0, 1], equal_to=2, squared=True)
    >>> certificate = assert_margin([[0, 0], [2, 2]], [0, 1], at_least=1.41, at_most=1.42)
    """
    __tracebackhide__ = True
    given = {"at_least": at_least, "at_most": at_most, "equal_to": equal_to}
    limits = {name: _limit(name, value) for name, value in given.items() if value is not None}
    if not limits or "margin" in options:
        raise InputError("assert_margin takes its value as at_least, at_most or equal_to")
    network = options.get("network")
    is_smooth = isinstance(network, Network) and not graph_of(network).is_rational
    certificate = certify(X, y, margin="bounds" if is_smooth else "exact", **options)
    margin = certificate.margin or Margin(Fraction(0), Fraction(0), 2)
    low, high = map(rounded_down if squared else root, (margin.lower_squared, margin.upper_squared))
    measure = "squared margin" if squared else "margin"
    for name, limit in limits.items():
        what = f"a {measure} {name.replace('_', ' ')} {_in_full(limit)}"
        if (high < limit and name != "at_most") or (low > limit and name != "at_least"):
            if squared:
                what += f", not {_in_full(margin.lower_squared)}"
            raise _failure(what, certificate, X, y)
        if (low < limit and name != "at_most") or (high > limit and name != "at_least"):
            raise UndecidedError(f"{margin!r} does not settle {what}", Partial(margin, certificate))
    return certificate


def assert_separates(coef: Any, intercept: Any, X: Any, y: Any, at_least: Any = None) -> Quantity:
    """Assert that your own plane separates two classes, and return its Euclidean margin.

    ``coef @ x + intercept`` must be positive on the label that sorts last, and negative on the
    other. It is computed exactly, from the numbers as they are stored.

    Parameters
    ----------
    coef, intercept
        One number a column, and one number. scikit-learn's ``coef_`` and ``intercept_`` will do.
    X, y
        As for `certsep.certify`.
    at_least : number or `certsep.theory.Quantity`, optional
        The least distance that the plane must keep from every row.

    Examples
    --------
    >>> assert_separates([3, 4], -12, [[0, 0], [2, 2]], [0, 1])
    <Quantity 0.4>
    >>> assert_separates([1, 1], -4, [[0, 0], [2, 2]], [0, 1])
    Traceback (most recent call last):
    AssertionError: Expected a separating plane, but it fails on 1 row of 2:
      row 1, class 1, score 0: (2, 2)
    """
    __tracebackhide__ = True
    problem, limit = Problem.of(X, y), _limit("at_least", 0 if at_least is None else at_least)
    pair, width = problem.only_pair(), problem.points.n_columns
    (normal,), unit = as_dense(_numbers("coef", coef, width)[None], "coef").multiples()
    offset, normal = rational("intercept", _numbers("intercept", intercept, 1)[0]), normal.tolist()
    products = pair.points.dot(pair.rows, normal, Deadline())
    scores = [Fraction(*each) * pair.points.unit * unit + offset for each in products]
    signed = [score * sign for score, sign in zip(scores, pair.signs.tolist(), strict=True)]
    rows = [row for row, score in enumerate(signed) if score <= 0]
    if rows:
        what = f"a separating plane, but it fails on {count(len(rows), 'row')} of {len(scores):,}"
    else:
        margin = root(min(signed) ** 2 / (sum_of_squares(normal) * unit**2))
        if margin >= limit:
            return margin
        rows = [signed.index(min(signed))]
        what = f"a margin at least {_in_full(limit)}, but the plane has {_in_full(margin)}"
    notes = {row: f", score {shown(scores[row])}" for row in rows}
    raise AssertionError("\n".join([f"Expected {what}:", *_rows(problem, notes)]))


def _numbers(name: str, given: Any, size: int) -> Any:
    values = np.array(given, dtype=object)
    if values.size != size or size not in (1, *values.shape):
        raise InputError(f"{name} must hold {count(size, 'number')}, not have shape {values.shape}")
    return values.ravel()


def _limit(name: str, value: Any) -> Fraction | Quantity:
    return value if isinstance(value, Quantity) else rational(name, value)


def _failure(expected: str, certificate: Certificate, X: Any, y: Any) -> AssertionError:
    weights = certificate.weights
    lines = [f"Expected {expected}, but {proof_of(certificate).claim}."]
    if certificate.coef is not None and certificate.intercept is not None:
        plane = f"coef {_listed(certificate.coef)}, intercept {shown(certificate.intercept)}"
        lines += [f"A separating plane: {plane}", "These weighted rows bound the margin:"]
    else:
        lines.append("These weighted rows cause the overlap:")
    notes = {row: f", weight {shown(weights[row])}" if weights else "" for row in certificate.rows}
    return AssertionError("\n".join([*lines, *_rows(Problem.of(X, y), notes)]))


def _rows(problem: Problem, notes: dict[int, str]) -> list[str]:
    """Show the first few rows, each with its note."""
    rows = list(notes)[:_MOST_ROWS]
    points = problem.points.take(np.array(rows)).dense().to_objects()
    lines = [
        f"  row {row}, class {problem.classes[problem.codes[row]]}{notes[row]}: {_listed(point)}"
        for row, point in zip(rows, points, strict=True)
    ]
    if more := len(notes) - len(rows):
        lines.append(f"  and {more:,} more")
    return lines


def _listed(values: Any) -> str:
    cells = ", ".join(map(shown, values[:_MOST_CELLS]))
    return f"({cells}, ...)" if len(values) > _MOST_CELLS else f"({cells})"


def _in_full(value: Fraction | Quantity) -> str:
    """Write enough digits to show a near miss."""
    if isinstance(value, Quantity):
        return value.digits(20)
    return rounded_decimal(value, 30)
