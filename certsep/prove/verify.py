"""The fast verifier of the conditions in ``docs/format.md``. It shares no code with checker.py.

Condition 1, on form, is held when a file is read.
"""

from __future__ import annotations

import dataclasses

import numpy as np

from certsep.certificate import Certificate, Claim, Margin, Plane, Weights
from certsep.digest import problem_digest
from certsep.errors import InvalidCertificateError
from certsep.exact.matrix import Indices
from certsep.network import Network, forward
from certsep.problem import Pair, Problem, label_name
from certsep.prove.hulls import Hulls, lower_squared
from certsep.watch import Watch


def verify(certificate: Certificate, problem: Problem, network: Network, watch: Watch) -> Claim:
    """Return the claim if the certificate proves it about this problem, or raise."""
    pair = _classes(certificate._claim, problem)
    if problem_digest(pair, network) != certificate._digest:
        raise InvalidCertificateError(
            "digest", "the certificate was made for other points, labels or network weights"
        )
    features = forward(network, pair.points, watch)
    watch.tick("verifying every row")
    verify_witness(certificate, Hulls(features, pair.signs, certificate._claim.fit_intercept), pair)
    return dataclasses.replace(certificate._claim, _layers=len(network))


def verify_witness(certificate: Certificate, hulls: Hulls, pair: Pair) -> None:
    """Hold the witness to the claim, given the features that the claim is about."""
    margin, plane = certificate._claim.margin, certificate._plane
    weights = _rows(certificate._weights, pair.rows)
    _convex(weights, hulls, pair.rows)
    if margin is None:
        _few_rows(weights, hulls)
        _common_point(weights, hulls)
    else:
        _lower_bound(margin, _plane(plane, hulls), hulls, pair.rows)
        _upper_bound(margin, weights, hulls)


def _classes(claim: Claim, problem: Problem) -> Pair:
    names, known = [label_name(label) for label in claim.classes], problem.names
    if names[0] == names[1]:
        raise InvalidCertificateError("classes", "the two classes are the same")
    for name in names:
        if name not in known:
            raise InvalidCertificateError("classes", f"no row has the label {name!r}")
    return problem.pair(*map(known.index, names))


def _rows(weights: Weights, rows: Indices) -> Weights:
    """Return the weights on positions among the two classes' rows."""
    positions, previous = [], -1
    for row in weights.rows:
        position = int(np.searchsorted(rows, min(max(row, 0), int(rows[-1]))))
        if row <= previous or int(rows[position]) != row:
            raise InvalidCertificateError(
                "rows", f"row {row} is repeated, out of order or in neither class", row
            )
        positions.append(position)
        previous = row
    return dataclasses.replace(weights, rows=tuple(positions))


def _convex(weights: Weights, hulls: Hulls, rows: Indices) -> None:
    totals = [0] * hulls.n_groups
    for position, weight in zip(weights.rows, weights.numerators, strict=True):
        if weight <= 0:
            row = int(rows[position])
            raise InvalidCertificateError("convex", f"the weight of row {row} is not positive", row)
        totals[hulls.groups[position]] += weight
    if any(total != weights.denominator or not total for total in totals):
        where = "in each class" if hulls.fit_intercept else "over all rows"
        raise InvalidCertificateError("convex", f"the weights do not sum to 1 {where}")


def _few_rows(weights: Weights, hulls: Hulls) -> None:
    if len(weights.rows) > hulls.most_rows:
        raise InvalidCertificateError(
            "few-rows", f"{len(weights.rows)} rows are named where {hulls.most_rows} are allowed"
        )


def _common_point(weights: Weights, hulls: Hulls) -> None:
    gap, _ = hulls.gap(weights.rows, weights.numerators)
    for column, value in enumerate(gap):
        if value:
            raise InvalidCertificateError(
                "common-point", f"the weighted points do not cancel in coordinate {column}"
            )


def _plane(plane: Plane | None, hulls: Hulls) -> Plane:
    if plane is None or len(plane.coef) != hulls.points.n_columns:
        raise InvalidCertificateError(
            "plane", f"the plane needs {hulls.points.n_columns} coefficients"
        )
    if plane.intercept and not hulls.fit_intercept:
        raise InvalidCertificateError("plane", "the plane must pass through the origin")
    return plane


def _lower_bound(margin: Margin, plane: Plane, hulls: Hulls, rows: Indices) -> None:
    score, position = min(
        (product * hulls.points.unit + int(hulls.signs[at]) * plane.intercept, at)
        for product, at in hulls.lowest(plane.coef, Watch())
    )
    row = int(rows[position])
    if score <= 0:
        raise InvalidCertificateError(
            "separation", f"row {row} is not strictly on its own side of the plane", row
        )
    if not 0 < margin.lower_squared <= lower_squared(score, plane.coef, margin.norm):
        raise InvalidCertificateError(
            "lower-bound", f"the bound is not positive, or row {row} is nearer the plane", row
        )


def _upper_bound(margin: Margin, weights: Weights, hulls: Hulls) -> None:
    if margin.upper_squared < hulls.upper_squared(weights, margin.norm):
        raise InvalidCertificateError(
            "upper-bound", "the weighted points are further apart than the bound allows"
        )
