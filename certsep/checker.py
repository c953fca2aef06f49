"""Confirm a certsep certificate:  python -I -S checker.py CERTIFICATE PROBLEM

This file is all that has to be trusted. It can be copied anywhere, needs only the standard
library, computes only with integers and does no search. The format and its numbered conditions
are defined in certsep's docs/format.md.

Exit status: 0 the claim is proved; 1 the certificate is malformed or false; 2 a file cannot be
opened, the certificate is past the size limit, or the problem file is malformed.
"""

from __future__ import annotations

import decimal
import functools
import hashlib
import itertools
import json
import math
import operator
import re
import struct
import sys
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

MAX_CERTIFICATE_BYTES = 2**30
MAX_HEX_DIGITS = 2**22
HEX = re.compile(r"0|-?[1-9a-f][0-9a-f]*")

Ratio = tuple[int, int]  # a numerator and a positive denominator
Row = tuple[list[int], list[Ratio]]  # the columns that are not zero, and their values
Point = tuple[list[int], list[int], int]  # the same, as numerators over one denominator


class Matrix(NamedTuple):
    width: int
    rows: list[Row]


class Layer(NamedTuple):
    weight: Matrix
    bias: Matrix
    activation: str


class Problem(NamedTuple):
    labels: list[str | None]
    points: Matrix
    layers: list[Layer]


class Separation(NamedTuple):
    norm: str
    lower_squared: Ratio
    upper_squared: Ratio
    coef: list[int]
    intercept: int


class Certificate(NamedTuple):
    classes: list[str]
    fit_intercept: bool
    rows: list[int]
    weights: list[int]
    denominator: int
    separation: Separation | None  # None claims that the classes are inseparable
    digest: str


class RejectedError(Exception):
    """A condition fails. The arguments are its id and the reason."""


# Reading. Whatever is unknown, duplicated or missing raises ValueError.


def expect(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"expected {what}")


def parse_json(data: bytes) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        expect(len(dict(pairs)) == len(pairs), "no key to be repeated")
        return dict(pairs)

    return json.loads(
        data.decode("utf-8-sig"),
        object_pairs_hook=unique,
        parse_float=lambda _: ...,  # only the notes may hold one, and they are not read
        parse_constant=lambda name: expect(False, f"JSON, which has no {name}"),
    )


def fields(value: Any, names: str) -> list[Any]:
    expect(type(value) is dict and set(value) == set(names.split()), f"just the fields: {names}")
    return [value[name] for name in names.split()]


def list_of(kind: type, value: Any, name: str) -> list[Any]:
    expect(type(value) is list and set(map(type, value)) <= {kind}, f"a list of {name}")
    return list(value)


def integer(text: Any) -> int:
    expect(type(text) is str and bool(HEX.fullmatch(text)), "a lower-case hexadecimal integer")
    expect(len(text) <= MAX_HEX_DIGITS, f"at most {MAX_HEX_DIGITS} characters in an integer")
    return int(text, 16)


def ratio(text: Any) -> Ratio:
    expect(type(text) is str, "a number as a string")
    top, slash, bottom = text.partition("/")
    denominator = integer(bottom) if slash else 1
    expect(denominator > 0, "a positive denominator")
    return integer(top), denominator


@functools.lru_cache(maxsize=2**16)
def cell(text: str) -> Ratio:
    numerator, denominator = ratio(text)
    expect(numerator != 0 and math.gcd(numerator, denominator) == 1, "non-zeros in lowest terms")
    return numerator, denominator


def body(data: bytes, kind: str, names: str) -> list[Any]:
    found, version, *rest = fields(parse_json(data), f"format version {names}")
    expect(found == kind and type(version) is int and version == 1, f"{kind}, version 1")
    return rest


def read_matrix(value: Any) -> Matrix:
    width, entries = fields(value, "width rows")
    expect(type(width) is int and 0 < width < 2**32, "a width from 1 to 2**32 - 1")
    rows = []
    for entry in list_of(dict, entries, "rows"):
        columns, values = fields(entry, "columns values")
        bounds = [-1, *list_of(int, columns, "column numbers"), width]
        expect(all(map(operator.lt, bounds, bounds[1:])), "increasing columns within the width")
        expect(len(list_of(str, values, "numbers")) == len(columns), "one value a column")
        rows.append((columns, list(map(cell, values))))
    return Matrix(width, rows)


def read_problem(data: bytes) -> Problem:
    labels, table, entries = body(data, "certsep-problem", "labels points layers")
    points = read_matrix(table)
    expect(type(labels) is list and len(labels) == len(points.rows), "one label a row")
    expect(all(label is None or type(label) is str for label in labels), "labels as strings")
    layers, width = [], points.width
    for entry in list_of(dict, entries, "layers"):
        kind, weight, bias, activation = fields(entry, "kind weight bias activation")
        expect(kind == "dense" and activation in ("relu", "linear"), "a dense relu or linear layer")
        layer = Layer(read_matrix(weight), read_matrix(bias), activation)
        expect(layer.weight.width == width, "each layer to take the outputs of the one before")
        width = len(layer.weight.rows)
        expect(layer.bias.width == 1 and len(layer.bias.rows) == width > 0, "one bias an output")
        layers.append(layer)
    return Problem(labels, points, layers)


def read_certificate(data: bytes) -> Certificate:
    claim, witness, digest, notes = body(
        data, "certsep-certificate", "claim witness problem_sha256 notes"
    )
    expect(type(digest) is str and bool(re.fullmatch("[0-9a-f]{64}", digest)), "a SHA-256")
    expect(type(notes) is dict and type(claim) is dict, "the claim and notes as objects")
    expect(claim.get("kind") in ("separable", "inseparable"), "a known kind of claim")
    claimed, given = "kind classes fit_intercept", "kind rows weights denominator"
    if claim["kind"] == "separable":
        claimed, given = claimed + " norm lower_squared upper_squared", given + " coef intercept"
    _, classes, fit_intercept, *margin = fields(claim, claimed)
    kind, rows, weights, denominator, *plane = fields(witness, given)
    expect(kind == "exact", "a known kind of witness")
    expect(len(list_of(str, classes, "classes")) == 2, "two classes")
    expect(type(fit_intercept) is bool, "fit_intercept to be true or false")
    weights = [integer(text) for text in list_of(str, weights, "weights")]
    expect(len(list_of(int, rows, "row numbers")) == len(weights), "one weight a row")
    expect(integer(denominator) > 0, "a positive denominator")
    separation = None
    if margin:
        norm, lower, upper = margin[0], ratio(margin[1]), ratio(margin[2])
        expect(norm in ("1", "2", "inf"), "the norm 1, 2 or inf")
        expect(min(lower[0], upper[0]) >= 0, "squared bounds that are not negative")
        coef = [integer(text) for text in list_of(str, plane[0], "coefficients")]
        separation = Separation(norm, lower, upper, coef, integer(plane[1]))
    return Certificate(
        classes, fit_intercept, rows, weights, integer(denominator), separation, digest
    )


# The digest


@functools.lru_cache(maxsize=2**16)
def encode(value: Ratio) -> tuple[bytes, bytes, bytes]:
    """Return what one non-zero value adds to the streams of words, digits and ratios."""
    numerator, denominator = value
    size, sign = abs(numerator), (numerator < 0) << 63
    if denominator & (denominator - 1) == 0:
        top = max(size.bit_length() - denominator.bit_length(), -1022)
        mantissa, rest = divmod(size << max(52 - top, 0), denominator << max(top - 52, 0))
        if rest == 0 and top <= 1023:  # a binary64 number; its leading 1 carries into the exponent
            return struct.pack("<Q", sign + ((top + 1022) << 52) + mantissa), b"", b""
    if size < 10**118 and 10**99 % denominator == 0:
        text = str(size * 10**99 // denominator)
        digits = text.rstrip("0")
        zeros = len(text) - len(digits)
        if len(digits) <= 19 and zeros <= 198:  # a short decimal
            word = sign + (0x7FF << 52) + zeros
            return struct.pack("<Q", word), struct.pack("<Q", int(digits)), b""
    return bytes(8), b"", f"{numerator:x}/{denominator:x};".encode()


def hash_integers(values: list[int]) -> bytes:
    return hashlib.sha256(struct.pack(f"<{len(values)}Q", *values)).digest()


def hash_matrix(width: int, rows: list[Row]) -> bytes:
    edges: list[int] = []  # where each run of non-zeros starts, and where it stops
    streams = [hashlib.sha256() for _ in range(3)]
    for number, (columns, values) in enumerate(rows):
        for column in columns:
            position = number * width + column
            if edges and edges[-1] == position:
                edges[-1] += 1
            else:
                edges += position, position + 1
        for stream, parts in zip(streams, zip(*map(encode, values), strict=True), strict=False):
            stream.update(b"".join(parts))
    if edges and edges[-1] == len(rows) * width:
        edges.pop()
    hashes = hash_integers(edges) + b"".join(stream.digest() for stream in streams)
    return hashlib.sha256(struct.pack("<2Q", len(rows), width) + hashes).digest()


def hash_problem(problem: Problem, signs: dict[int, int]) -> str:
    data = b"certsep-problem-1\n" + hash_integers([2 * row + (signs[row] > 0) for row in signs])
    data += hash_matrix(problem.points.width, [problem.points.rows[row] for row in signs])
    for layer in problem.layers:
        data += f"dense {layer.activation}\n".encode()
        data += hash_matrix(*layer.weight) + hash_matrix(*layer.bias)
    return hashlib.sha256(data).hexdigest()


# Arithmetic


def to_point(row: Row) -> Point:
    columns, values = row
    common = math.lcm(*{denominator for _, denominator in values})
    return columns, [top * (common // bottom) for top, bottom in values], common


def dot(vector: dict[int, int], offset: int, point: Point) -> int:
    """Return vector . point + offset, times the point's denominator."""
    columns, numerators, denominator = point
    entries = map(vector.get, columns, itertools.repeat(0))
    return int(sum(map(operator.mul, entries, numerators))) + offset * denominator


def forward(layer: Layer, points: dict[int, Point]) -> dict[int, Point]:
    common = math.lcm(*{d for _, values in layer.weight.rows + layer.bias.rows for _, d in values})
    neurons = [
        (
            {j: top * (common // bottom) for j, (top, bottom) in zip(*weights, strict=True)},
            sum(top * (common // bottom) for top, bottom in bias),
        )
        for weights, (_, bias) in zip(layer.weight.rows, layer.bias.rows, strict=True)
    ]
    outputs = {}
    for row, point in points.items():
        sums = [dot(weights, bias, point) for weights, bias in neurons]
        if layer.activation == "relu":
            sums = [max(value, 0) for value in sums]
        columns = [j for j, value in enumerate(sums) if value]
        outputs[row] = columns, [sums[j] for j in columns], point[2] * common
    return outputs


def weighted_gap(cert: Certificate, signs: dict[int, int], points: dict[int, Point]) -> Point:
    """Return the sum of weight * sign * point."""
    common = math.lcm(*(points[row][2] for row in cert.rows))
    gap: dict[int, int] = {}
    for row, weight in zip(cert.rows, cert.weights, strict=True):
        columns, numerators, denominator = points[row]
        factor = weight * signs[row] * (common // denominator)
        for column, numerator in zip(columns, numerators, strict=True):
            gap[column] = gap.get(column, 0) + factor * numerator
    return list(gap), list(gap.values()), common * cert.denominator


def squared_norm(vector: list[int], norm: str) -> int:
    if norm == "2":
        return sum(value * value for value in vector)
    return (sum(map(abs, vector)) if norm == "1" else max(map(abs, vector), default=0)) ** 2


def at_most(left: Ratio, right: Ratio) -> bool:
    return left[0] * right[1] <= right[0] * left[1]


# The conditions


def require(holds: bool, condition: str, reason: str) -> None:
    if not holds:
        raise RejectedError(condition, reason)


def check_form(data: bytes) -> Certificate:
    """1. The file has exactly the fields of its version and kinds, each of the right type."""
    try:
        return read_certificate(data)
    except (ValueError, RecursionError) as error:
        raise RejectedError("form", str(error)) from None


def check_classes(cert: Certificate, problem: Problem) -> dict[int, int]:
    """2. The two classes differ and each has a row. Return the sign of each of their rows."""
    negative, positive = cert.classes
    require(negative != positive, "classes", "the two classes are the same")
    for name in cert.classes:
        require(name in problem.labels, "classes", f"no row has the label {name!a}")
    labelled = enumerate(problem.labels)
    return {row: 1 if name == positive else -1 for row, name in labelled if name in cert.classes}


def check_digest(cert: Certificate, problem: Problem, signs: dict[int, int]) -> None:
    """3. The digest is that of these rows and this network."""
    matches = cert.digest == hash_problem(problem, signs)
    require(matches, "digest", "the certificate was made for other points, labels or weights")


def check_rows(cert: Certificate, signs: dict[int, int]) -> None:
    """4. The weighted rows are in increasing order, and each is in one of the two classes."""
    for previous, row in itertools.pairwise([-1, *cert.rows]):
        reason = f"row {row} is repeated, out of order or in neither class"
        require(previous < row and row in signs, "rows", reason)


def check_convex(cert: Certificate, signs: dict[int, int]) -> None:
    """5. The weights are positive and sum to 1: in each class, or without an intercept in all."""
    totals = {1: 0, -1: 0}
    for row, weight in zip(cert.rows, cert.weights, strict=True):
        require(weight > 0, "convex", f"the weight of row {row} is not positive")
        totals[signs[row]] += weight
    sums = set(totals.values()) if cert.fit_intercept else {sum(totals.values())}
    require(sums == {cert.denominator}, "convex", "the weights do not sum to 1")


def check_few_rows(cert: Certificate, width: int) -> None:
    """6. At most d + 2 rows are named, or d + 1 without an intercept."""
    most = width + 1 + cert.fit_intercept
    require(len(cert.rows) <= most, "few-rows", f"more than {most} rows are named")


def check_common_point(gap: Point) -> None:
    """7. The gap is zero."""
    require(not any(gap[1]), "common-point", "the weighted points do not cancel")


def check_plane(claim: Separation, fit_intercept: bool, width: int) -> None:
    """8. The plane has d coefficients, and without an intercept passes through the origin."""
    require(len(claim.coef) == width, "plane", f"the plane needs {width} coefficients")
    require(
        fit_intercept or claim.intercept == 0, "plane", "the plane must pass through the origin"
    )


def check_separation(
    claim: Separation, signs: dict[int, int], points: dict[int, Point]
) -> Fraction:
    """9. Every row's score, sign * (coef . point + intercept), is positive. Return the least."""
    coef = dict(enumerate(claim.coef))

    def score(row: int) -> Fraction:
        value = signs[row] * dot(coef, claim.intercept, points[row])
        require(value > 0, "separation", f"row {row} is not strictly on its own side of the plane")
        return Fraction(value, points[row][2])

    return min(map(score, signs))


def check_lower_bound(claim: Separation, least: Fraction) -> None:
    """10. The lower bound is positive and at most the least score over the dual norm of coef."""
    length = squared_norm(claim.coef, {"1": "inf", "2": "2", "inf": "1"}[claim.norm])
    proved = least.numerator**2, least.denominator**2 * length
    holds = claim.lower_squared[0] > 0 and at_most(claim.lower_squared, proved)
    require(holds, "lower-bound", "the bound is not positive, or a row is nearer the plane")


def check_upper_bound(claim: Separation, fit_intercept: bool, gap: Point) -> None:
    """11. The upper bound is at least half the gap's norm, or without an intercept all of it."""
    proved = squared_norm(gap[1], claim.norm), (gap[2] * (1 + fit_intercept)) ** 2
    reason = "the weighted points are further apart than the bound allows"
    require(at_most(proved, claim.upper_squared), "upper-bound", reason)


def check(cert: Certificate, problem: Problem) -> None:
    """Raise RejectedError unless the certificate proves its claim about the problem."""
    signs = check_classes(cert, problem)
    check_digest(cert, problem, signs)
    check_rows(cert, signs)
    check_convex(cert, signs)
    needed = signs if cert.separation else cert.rows
    points, width = (
        {row: to_point(problem.points.rows[row]) for row in needed},
        problem.points.width,
    )
    for layer in problem.layers:
        points, width = forward(layer, points), len(layer.weight.rows)
    gap = weighted_gap(cert, signs, points)
    if cert.separation is None:
        check_few_rows(cert, width)
        check_common_point(gap)
    else:
        check_plane(cert.separation, cert.fit_intercept, width)
        check_lower_bound(cert.separation, check_separation(cert.separation, signs, points))
        check_upper_bound(cert.separation, cert.fit_intercept, gap)


# Saying what was proved


def root(square: Ratio, rounding: str) -> str:
    """Write a square root to 15 digits."""
    top, bottom = square
    places = 20 + (bottom.bit_length() - top.bit_length()) * 150515 // 10**6
    whole, rest = divmod(top * 100 ** max(places, 0), bottom * 100 ** max(-places, 0))
    digits = math.isqrt(whole)
    beyond = int(rest > 0 or digits**2 < whole)
    context = decimal.Context(15, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX)
    near = decimal.Decimal(f"{digits}{beyond}e{-places - 1}")
    value = context.normalize(near) if context.plus(near) == near else context.plus(near)
    return format(value, "f" if -7 < value.adjusted() < 15 else "e")


def describe(cert: Certificate, problem: Problem) -> str:
    classes = " and ".join(f"{n!a} ({problem.labels.count(n)} rows)" for n in cert.classes)
    text = f"{classes}, with {problem.points.width} columns and {len(problem.layers)} layers, are "
    text += "linearly separable" if cert.separation else "not linearly separable"
    text += "" if cert.fit_intercept else " by a plane through the origin"
    if cert.separation is None:
        return text
    norm, lower, upper = cert.separation[:3]
    text += f"; the maximum margin in norm {norm} is "
    if at_most(upper, lower):
        return text + f"{root(lower, decimal.ROUND_DOWN)} (exact)"
    return text + f"between {root(lower, decimal.ROUND_DOWN)} and {root(upper, decimal.ROUND_UP)}"


def read_limited(path: Path) -> bytes:
    data, size = bytearray(), path.stat().st_size  # 0 for a pipe, so the bytes are counted too
    with path.open("rb") as file:
        while max(size, len(data)) <= MAX_CERTIFICATE_BYTES:
            if not (chunk := file.read(2**20)):
                return bytes(data)
            data += chunk
    raise ValueError(f"expected at most {MAX_CERTIFICATE_BYTES} bytes")


def main(arguments: list[str]) -> int:
    if len(arguments) != 2:
        print("usage: python checker.py CERTIFICATE PROBLEM", file=sys.stderr)
        return 2
    path = Path(arguments[0])
    try:
        cert, path = check_form(read_limited(path)), Path(arguments[1])
        problem = read_problem(path.read_bytes())
        check(cert, problem)
    except RejectedError as error:
        print("Rejected. {}: {}".format(*error.args))
        return 1
    except (OSError, ValueError, RecursionError) as error:
        print(f"error: {path}: {error}", file=sys.stderr)
        return 2
    print(f"Confirmed: {describe(cert, problem)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
