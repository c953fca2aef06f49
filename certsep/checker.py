"""Confirm a certsep certificate:  python -I -S checker.py CERTIFICATE PROBLEM

This file is all that has to be trusted. It can be copied anywhere, needs only the standard
library, computes only with integers and does no search. The format and its numbered conditions
are defined in certsep's docs/format.md.

Exit status: 0 the claim is proved; 1 the certificate is malformed or false; 2 a file cannot be
opened, the certificate is past the size limit, or the problem file is malformed.
"""

from __future__ import annotations

import bisect
import collections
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
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

MAX_CERTIFICATE_BYTES = 2**30
MAX_HEX_DIGITS = 2**22
MAX_PRECISION = 2**13
SMOOTH = ("sigmoid", "tanh")
KINDS = [
    *itertools.product(["separable", "inseparable"], ["exact", "enclosure"]),
    ("inseparable", "inverse"),
    ("cells", "pieces"),
    *itertools.product(["complete", "quasi-complete", "overlap"], ["balance"]),
]
HEX = re.compile(r"0|-?[1-9a-f][0-9a-f]*")

Ratio = tuple[int, int]  # a numerator and a positive denominator
Row = tuple[list[int], list[Ratio]]  # the columns that are not zero, and their values
Point = tuple[list[int], list[int], int]  # the same, as numerators over one denominator
Box = tuple[list[int], list[int], int]  # every column's low and high ends, over one denominator


class Matrix(NamedTuple):
    width: int
    rows: list[Row]


class Layer(NamedTuple):
    weight: Matrix
    bias: Matrix
    activation: str
    kind: str = "dense"  # or "maxpool", which takes the greatest term in place of the sum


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


class Inverse(NamedTuple):
    matrix: list[list[int]]
    layers: int
    balanced: bool


class Certificate(NamedTuple):
    classes: list[str | None]  # None stands for all other labels
    fit_intercept: bool
    rows: list[int]
    weights: list[int]
    denominator: int  # of the weights or the inverse
    separation: Separation | None  # None claims that the classes are inseparable
    inverse: Inverse | None
    precision: int  # 0 if the witness is exact
    digest: str


class Cells(NamedTuple):
    classes: list[str]
    targets: list[list[Fraction]]
    projections: list[list[Fraction]]
    boundaries: list[list[Fraction]]
    cuts: list[list[Fraction]]
    error: Fraction
    delta: Fraction
    cells: list[list[int]]  # an interval of each projection, then a class
    projection_of: list[int]
    precision: int
    digest: str


class Regression(NamedTuple):
    kind: str
    classes: list[str | None]  # a third is that of rows with both outcomes
    fit_intercept: bool
    separated: list[int]
    coef: list[int]
    intercept: int
    rows: list[int]
    weights: list[int]
    denominator: int
    digest: str


class Bundle(NamedTuple):
    entries: list[tuple[int, Certificate]]  # each after that many layers


Single = Certificate | Cells | Regression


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


def body(document: Any, kind: str, names: str) -> list[Any]:
    found, version, *rest = fields(document, f"format version {names}")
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


def slope_of(activation: str) -> Ratio:
    """Return the slope below zero of a piecewise-linear activation. It is never negative."""
    if activation in ("relu", "linear"):
        return int(activation == "linear"), 1
    name, _, slope = activation.partition(" ")
    expect(name == "leaky" and cell(slope)[0] > 0, "a known activation")
    return cell(slope)


def read_layer(entry: Any) -> Layer:
    kind, weight, bias, activation = fields(entry, "kind weight bias activation")
    expect(kind in ("dense", "maxpool") and type(activation) is str, "a known layer")
    expect(activation in SMOOTH or bool(slope_of(activation)), "a known activation")
    layer = Layer(read_matrix(weight), read_matrix(bias), activation, kind)
    if kind == "maxpool":
        expect(all(set(values) == {(1, 1)} for _, values in layer.weight.rows), "groups of ones")
        expect(not any(columns for columns, _ in layer.bias.rows), "no bias in a pool")
    return layer


def read_problem(data: bytes) -> Problem:
    labels, table, entries = body(parse_json(data), "certsep-problem", "labels points layers")
    points = read_matrix(table)
    expect(type(labels) is list and len(labels) == len(points.rows), "one label a row")
    expect(all(label is None or type(label) is str for label in labels), "labels as strings")
    layers, width = [], points.width
    for entry in list_of(dict, entries, "layers"):
        layer = read_layer(entry)
        expect(layer.weight.width == width, "each layer to take the outputs of the one before")
        width = len(layer.weight.rows)
        expect(layer.bias.width == 1 and len(layer.bias.rows) == width > 0, "one bias an output")
        layers.append(layer)
    return Problem(labels, points, layers)


def read_precision(value: Any) -> int:
    expect(type(value) is int and 1 <= value <= MAX_PRECISION, f"1 to {MAX_PRECISION} bits")
    return int(value)


def read_bundle(document: Any) -> Bundle:
    (listed,) = body(document, "certsep-bundle", "certificates")
    entries: list[Any] = []
    for entry in list_of(dict, listed, "certificates"):
        layers, inner = fields(entry, "layers certificate")
        entries.append((layers, cert := read_certificate(inner)))
        expect(type(layers) is int and layers >= 0 and type(cert) is Certificate, "claims on pairs")
    expect(bool(entries), "a certificate in the bundle")
    return Bundle(entries)


def read_certificate(document: Any) -> Single:
    claim, witness, digest, notes = body(
        document, "certsep-certificate", "claim witness problem_sha256 notes"
    )
    expect(type(digest) is str and bool(re.fullmatch("[0-9a-f]{64}", digest)), "a SHA-256")
    expect({type(notes), type(claim), type(witness)} == {dict}, "objects for the three parts")
    expect((claim.get("kind"), witness.get("kind")) in KINDS, "known kinds of claim and witness")
    if witness["kind"] == "balance":
        return read_regression(claim, witness, digest)
    return (read_cells if claim["kind"] == "cells" else read_pair)(claim, witness, digest)


def read_classes(value: Any, may_be_rest: int) -> list[str | None]:
    expect(type(value) is list, "a list of classes")
    list_of(str, [n for k, n in enumerate(value) if n is not None or k >= may_be_rest], "classes")
    return list(value)


def read_regression(claim: dict[str, Any], witness: dict[str, Any], digest: str) -> Regression:
    kind, classes, fit_intercept, separated = fields(
        claim, "kind classes fit_intercept separated_rows"
    )
    _, coef, intercept, rows, weights, denominator = fields(
        witness, "kind coef intercept rows weights denominator"
    )
    cert = Regression(
        kind,
        read_classes(classes, 2),
        fit_intercept,
        list_of(int, separated, "rows"),
        list(map(integer, list_of(str, coef, "coefficients"))),
        integer(intercept),
        list_of(int, rows, "rows"),
        list(map(integer, list_of(str, weights, "weights"))),
        integer(denominator),
        digest,
    )
    expect(
        len(classes) in (2, 3) and type(fit_intercept) is bool, "two or three classes, and a flag"
    )
    expect(
        len(rows) == len(weights) and cert.denominator > 0,
        "one weight a row, over a positive integer",
    )
    return cert


def read_pair(claim: dict[str, Any], witness: dict[str, Any], digest: str) -> Certificate:
    is_separable, kind = claim["kind"] == "separable", witness["kind"]
    fields(claim, "kind classes fit_intercept" + " norm lower_squared upper_squared" * is_separable)
    own = {"exact": "weights", "enclosure": "weights precision"}.get(
        kind, "inverse layers balanced precision"
    )
    fields(witness, f"kind rows denominator {own}" + " coef intercept" * is_separable)
    classes, fit_intercept = read_classes(claim["classes"], 1), claim["fit_intercept"]
    expect(len(classes) == 2 and type(fit_intercept) is bool, "two classes, and true or false")
    rows, denominator = list_of(int, witness["rows"], "rows"), integer(witness["denominator"])
    expect(denominator > 0, "a positive denominator")
    weights = list(map(integer, list_of(str, witness.get("weights", []), "weights")))
    separation = inverse = None
    if kind == "inverse":
        matrix = [list(map(integer, row)) for row in list_of(list, witness["inverse"], "rows")]
        inverse = Inverse(matrix, witness["layers"], witness["balanced"])
        expect({len(matrix), *map(len, matrix)} == {len(rows)}, "a square inverse, one row a row")
        expect((type(inverse.layers), type(inverse.balanced)) == (int, bool), "a count and a flag")
    else:
        expect(len(rows) == len(weights), "one weight a row")
    if is_separable:
        norm, lower, upper = (
            claim["norm"],
            ratio(claim["lower_squared"]),
            ratio(claim["upper_squared"]),
        )
        expect(norm in ("1", "2", "inf"), "the norm 1, 2 or inf")
        expect(min(lower[0], upper[0]) >= 0, "squared bounds that are not negative")
        coef = list(map(integer, list_of(str, witness["coef"], "coefficients")))
        separation = Separation(norm, lower, upper, coef, integer(witness["intercept"]))
    bits = 0 if kind == "exact" else read_precision(witness["precision"])
    return Certificate(
        classes, fit_intercept, rows, weights, denominator, separation, inverse, bits, digest
    )


def read_cells(claim: dict[str, Any], witness: dict[str, Any], digest: str) -> Cells:
    def table(value: Any) -> list[list[Fraction]]:
        return [[Fraction(*ratio(text)) for text in row] for row in list_of(list, value, "lists")]

    _, classes, targets, projections, boundaries, error, delta, cells = fields(
        claim, "kind classes targets projections boundaries error delta cells"
    )
    _, cuts, projection_of, precision = fields(witness, "kind cuts projection_of precision")
    expect(all(list_of(int, each, "indices") for each in list_of(list, cells, "cells")), "indices")
    return Cells(
        list_of(str, classes, "classes"),
        table(targets),
        table(projections),
        table(boundaries),
        table(cuts),
        Fraction(*ratio(error)),
        Fraction(*ratio(delta)),
        cells,
        list_of(int, projection_of, "indices"),
        read_precision(precision),
        digest,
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
    signed = [(row, s) for row, sign in signs.items() for s in ([sign] if sign else [-1, 1])]
    data = b"certsep-problem-1\n" + hash_integers([2 * row + (sign > 0) for row, sign in signed])
    data += hash_matrix(problem.points.width, [problem.points.rows[row] for row, _ in signed])
    for layer in problem.layers:
        data += f"{layer.kind} {layer.activation}\n".encode()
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


def whole_neurons(layer: Layer) -> tuple[list[tuple[dict[int, int], int]], int]:
    """Return each neuron's weights and bias as integers, and their common denominator."""
    common = math.lcm(*{d for _, values in layer.weight.rows + layer.bias.rows for _, d in values})
    neurons = [
        (
            {j: top * (common // bottom) for j, (top, bottom) in zip(*weights, strict=True)},
            sum(top * (common // bottom) for top, bottom in bias),
        )
        for weights, (_, bias) in zip(layer.weight.rows, layer.bias.rows, strict=True)
    ]
    return neurons, common


def products(left: dict[int, int], right: dict[int, int]) -> Iterator[int]:
    return map(operator.mul, left.values(), map(right.get, left, itertools.repeat(0)))


def forward(layer: Layer, points: dict[int, Point]) -> dict[int, Point]:
    """Apply a layer exactly. A sigmoid or tanh is left for `activate`."""
    neurons, common = whole_neurons(layer)
    outputs = {}
    for row, (columns, numerators, bottom) in points.items():
        x = dict(zip(columns, numerators, strict=True))
        if layer.kind == "maxpool":
            sums = [max(products(ws, x)) for ws, _ in neurons]
        else:
            sums = [sum(products(*sorted((ws, x), key=len))) + b * bottom for ws, b in neurons]
        bottom *= common
        if layer.activation not in SMOOTH:
            sums, _, bottom = activate((sums, [], bottom), layer.activation, 0)
        columns = [j for j, value in enumerate(sums) if value]
        outputs[row] = columns, [sums[j] for j in columns], bottom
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


# Enclosures


def exp_bounds(top: int, bottom: int, bits: int) -> tuple[int, int]:
    """Bound exp(top / bottom) * 2**bits from both sides, for top >= 0."""
    halvings = (top // bottom).bit_length() + 1
    x = (top << bits) // (bottom << halvings)  # at most a half, so each term halves the next
    low = high = small = large = 1 << bits
    for k in itertools.count(1):
        small, large = small * x // (k << bits), large * (x + 1) // (k << bits) + 1
        low, high = low + small, high + large
        if large == 1:
            break
    high += 1  # the rest of the series is less than its last term
    for _ in range(halvings):
        low, high = low * low >> bits, (high * high >> bits) + 1
    return low, high


@functools.lru_cache(maxsize=2**12)
def sigmoid_floor(top: int, bottom: int, precision: int) -> int:
    """Return floor(sigmoid(top / bottom) * 2**precision)."""
    if top < 0:  # sigmoid(-t) = 1 - sigmoid(t), which is irrational
        return (1 << precision) - 1 - sigmoid_floor(-top, bottom, precision)
    if top >= precision * bottom:  # 1 - sigmoid(t) < exp(-t)
        return (1 << precision) - 1
    if top << precision < bottom:  # 0 <= sigmoid(t) - 1/2 <= t
        return 1 << precision - 1
    bits = precision + 32
    while True:
        low, high = ((e << precision) // (e + (1 << bits)) for e in exp_bounds(top, bottom, bits))
        if low == high:
            return low
        bits *= 2


def activate(box: Box, activation: str, precision: int) -> Box:
    low, high, bottom = box
    if activation not in SMOOTH:
        rise, run = slope_of(activation)
        low, high = ([t * (run if t > 0 else rise) for t in ends] for ends in (low, high))
        return low, high, bottom * run
    stretch = 1 + (activation == "tanh")  # tanh(t) = 2 sigmoid(2t) - 1
    shift = (stretch - 1) << precision
    low = [sigmoid_floor(stretch * t, bottom, precision) for t in low]
    high = [sigmoid_floor(stretch * t, bottom, precision) + (t != 0) for t in high]
    return [stretch * v - shift for v in low], [stretch * v - shift for v in high], 1 << precision


def affine(layer: Layer, boxes: Iterable[Box]) -> Iterator[Box]:
    neurons, common = whole_neurons(layer)
    total: Any = max if layer.kind == "maxpool" else sum
    for low, high, bottom in boxes:
        least, most = (
            [
                total(w * (a if w > 0 else b)[j] for j, w in ws.items()) + bias * bottom
                for ws, bias in neurons
            ]
            for a, b in ((low, high), (high, low))
        )
        yield least, most, bottom * common


def enclose(layers: list[Layer], boxes: Iterable[Box], precision: int) -> Iterator[Box]:
    for layer in layers:
        how = itertools.repeat(layer.activation), itertools.repeat(precision)
        boxes = map(activate, affine(layer, boxes), *how)
    return iter(boxes)


def to_box(point: Point, width: int) -> Box:
    entries = dict(zip(point[0], point[1], strict=True))
    values = [entries.get(column, 0) for column in range(width)]
    return values, values, point[2]


def box_between(ranges: list[tuple[Fraction, Fraction]]) -> Box:
    common = math.lcm(*(end.denominator for ends in ranges for end in ends))
    return [int(a * common) for a, _ in ranges], [int(b * common) for _, b in ranges], common


def corner(box: Box, is_high: Iterable[bool]) -> Point:
    values = [b if up else a for a, b, up in zip(box[0], box[1], is_high, strict=False)]
    return list(range(len(values))), values, box[2]


def named_features(
    layers: list[Layer], boxes: list[Box], precision: int
) -> tuple[list[Box], list[list[Any]]]:
    """Enclose the features, and name each so that features of one name are equal."""
    numbers: dict[Any, int] = {}
    names: list[list[Any]] = [[Fraction(v, bottom) for v in low] for low, _, bottom in boxes]
    for layer in layers:
        inputs = [numbers.setdefault(tuple(row), len(numbers)) for row in names]
        neurons = [
            numbers.setdefault((*w.items(), b), len(numbers)) for w, b in whole_neurons(layer)[0]
        ]
        sums = list(affine(layer, boxes))
        boxes = [activate(box, layer.activation, precision) for box in sums]
        names = [
            [
                Fraction(a, box[2])
                if a == b
                else (Fraction(s, pre[2]),)
                if s == t
                else (neuron, given)
                for a, b, s, t, neuron in zip(*box[:2], *pre[:2], neurons, strict=True)
            ]
            for box, pre, given in zip(boxes, sums, inputs, strict=True)
        ]
    return boxes, names


def along(layer: Layer, directions: list[list[Fraction]], chosen: list[int]) -> Layer:
    """Rewrite a layer to take the values along some directions, in place of the point itself."""
    rows: list[Row] = []
    for row, number in zip(layer.weight.rows, chosen, strict=True):
        pairs = list(zip(dense(row, layer.weight.width), directions[number], strict=True))
        slope = next((Fraction(w, a) for w, a in pairs if a), Fraction(0))
        require(
            all(w == slope * a for w, a in pairs), "ridges", "a neuron is not along its direction"
        )
        rows.append(([number], [slope.as_integer_ratio()]))
    return layer._replace(weight=Matrix(len(directions), rows))


def dense(row: Row, width: int) -> list[Fraction]:
    values, _, bottom = to_box(to_point(row), width)
    return [Fraction(value, bottom) for value in values]


def ranges(cert: Cells, entry: list[int]) -> list[tuple[Fraction, Fraction]]:
    pairs = zip(cert.boundaries, entry, strict=False)
    return [(limits[at] + cert.delta, limits[at + 1] - cert.delta) for limits, at in pairs]


# The conditions


def require(holds: bool, condition: str, reason: str) -> None:
    if not holds:
        raise RejectedError(condition, reason)


def check_form(data: bytes) -> Single | Bundle:
    """1. The file has exactly the fields of its version and kinds, each of the right type."""
    try:
        document = parse_json(data)
        is_bundle = type(document) is dict and document.get("format") == "certsep-bundle"
        return read_bundle(document) if is_bundle else read_certificate(document)
    except (ValueError, RecursionError) as error:
        raise RejectedError("form", str(error)) from None


def check_classes(cert: Single, problem: Problem) -> dict[int, int]:
    """2. The classes differ. Each of a pair has a row; of others, one does. Return the signs."""
    require(len(set(cert.classes)) == len(cert.classes), "classes", "a class is repeated")
    if isinstance(cert, Cells):
        require(bool(set(cert.classes) & set(problem.labels)), "classes", "no row has any class")
        return {}  # the claim is about the network, whatever the rows
    sign_of = dict(zip(cert.classes, (-1, 1, 0), strict=False))
    signs = {
        row: sign_of[name if name in sign_of else None]
        for row, name in enumerate(problem.labels)
        if name is not None and (name in sign_of or None in sign_of)
    }
    holds = bool(signs) if isinstance(cert, Regression) else set(signs.values()) == {-1, 1}
    require(holds, "classes", f"no row has one of the labels {cert.classes!a}")
    return signs


def check_digest(cert: Single, problem: Problem, signs: dict[int, int]) -> None:
    """3. The digest is that of these rows and this network."""
    matches = cert.digest == hash_problem(problem, signs)
    require(matches, "digest", "the certificate was made for other points, labels or weights")


def check_layers(cert: Certificate, problem: Problem) -> None:
    """4. An exact witness meets no sigmoid or tanh. An inverse skips only closing linear layers."""
    activations = [layer.activation for layer in problem.layers]
    is_exact = not set(activations) & set(SMOOTH)
    require(is_exact or cert.precision > 0, "layers", "an exact witness follows a sigmoid or tanh")
    if cert.inverse:
        rest = {(layer.kind, layer.activation) for layer in problem.layers[cert.inverse.layers :]}
        fits = 0 <= cert.inverse.layers <= len(activations) and rest <= {("dense", "linear")}
        require(fits, "layers", "only closing linear layers may be left out")
        needs_balance = cert.fit_intercept or bool(rest)
        require(cert.inverse.balanced or not needs_balance, "layers", "the classes must balance")


def check_rows(cert: Certificate, signs: dict[int, int]) -> None:
    """5. The weighted rows are in increasing order, and each is in one of the two classes."""
    for previous, row in itertools.pairwise([-1, *cert.rows]):
        reason = f"row {row} is repeated, out of order or in neither class"
        require(previous < row and row in signs, "rows", reason)


def check_convex(cert: Certificate, signs: dict[int, int]) -> None:
    """6. The weights are positive and sum to 1: in each class, or without an intercept in all."""
    totals = {1: 0, -1: 0}
    for row, weight in zip(cert.rows, cert.weights, strict=True):
        require(weight > 0, "convex", f"the weight of row {row} is not positive")
        totals[signs[row]] += weight
    sums = set(totals.values()) if cert.fit_intercept else {sum(totals.values())}
    require(sums == {cert.denominator}, "convex", "the weights do not sum to 1")


def check_few_rows(cert: Certificate, width: int) -> None:
    """7. At most d + 2 rows are named, or d + 1 without an intercept."""
    most = width + 1 + cert.fit_intercept
    require(len(cert.rows) <= most, "few-rows", f"more than {most} rows are named")


def check_common_point(gap: Point) -> None:
    """8. The gap is zero."""
    require(not any(gap[1]), "common-point", "the weighted points do not cancel")


def check_square(
    cert: Certificate, inverse: Inverse, signs: dict[int, int], problem: Problem
) -> tuple[list[list[int]], list[list[int]], int]:
    """9. The equations for the weights are as many as the rows. Return their ends and scale."""
    boxes = [to_box(to_point(problem.points.rows[row]), problem.points.width) for row in cert.rows]
    boxes, names = named_features(problem.layers[: inverse.layers], boxes, cert.precision)
    kept: dict[Any, int] = {}
    for column, cells in enumerate(zip(*names, strict=True)):
        if set(cells) != {0} and not (inverse.balanced and len(set(cells)) == 1):
            kept.setdefault(cells, column)
    count = 1 + inverse.balanced + len(kept)
    require(count == len(boxes), "square", f"there are {count} equations for {len(boxes)} rows")
    scale, lows, highs = math.lcm(*(box[2] for box in boxes)), [], []
    for row, (low, high, bottom) in zip(cert.rows, boxes, strict=True):
        sums = [scale * (signs[row] == s) for s in (-1, 1)] if inverse.balanced else [scale]
        ends = [
            sorted(signs[row] * scale // bottom * v for v in (low[j], high[j]))
            for j in kept.values()
        ]
        lows.append(sums + [a for a, _ in ends])
        highs.append(sums + [b for _, b in ends])
    return lows, highs, scale  # each list is one row's column of the equations


def check_positive_solution(
    cert: Certificate, inverse: Inverse, lows: list[list[int]], highs: list[list[int]], scale: int
) -> None:
    """10. R's weights are positive, and alpha * (greatest + least) < least."""
    middles = [list(map(operator.add, *ends)) for ends in zip(lows, highs, strict=True)]
    widths = [list(map(operator.sub, *ends)) for ends in zip(highs, lows, strict=True)]
    spreads, one = list(map(sum, zip(*widths, strict=True))), 2 * scale * cert.denominator
    alpha = max(  # bounds the greatest row sum of |I - RA|, in multiples of 1 / one
        sum(abs(sum(map(operator.mul, row, m)) - one * (i == j)) for j, m in enumerate(middles))
        + sum(map(operator.mul, map(abs, row), spreads))
        for i, row in enumerate(inverse.matrix)
    )
    weights = [sum(row[: 1 + inverse.balanced]) for row in inverse.matrix]
    holds = min(weights) > 0 and alpha * (max(weights) + min(weights)) < one * min(weights)
    require(holds, "positive-solution", "the inverse does not show that the weights are positive")


def check_plane(claim: Separation, fit_intercept: bool, width: int) -> None:
    """11. The plane has d coefficients, and without an intercept passes through the origin."""
    require(len(claim.coef) == width, "plane", f"the plane needs {width} coefficients")
    require(
        fit_intercept or claim.intercept == 0, "plane", "the plane must pass through the origin"
    )


def check_separation(
    claim: Separation, signs: dict[int, int], points: dict[int, Point]
) -> Fraction:
    """12. Every row's score, sign * (coef . point + intercept), is positive. Return the least."""
    coef = dict(enumerate(claim.coef))

    def score(row: int) -> Fraction:
        value = signs[row] * dot(coef, claim.intercept, points[row])
        require(value > 0, "separation", f"row {row} is not strictly on its own side of the plane")
        return Fraction(value, points[row][2])

    return min(map(score, signs))


def check_lower_bound(claim: Separation, least: Fraction) -> None:
    """13. The lower bound is positive and at most the least score over the dual norm of coef."""
    length = squared_norm(claim.coef, {"1": "inf", "2": "2", "inf": "1"}[claim.norm])
    proved = least.numerator**2, least.denominator**2 * length
    holds = claim.lower_squared[0] > 0 and at_most(claim.lower_squared, proved)
    require(holds, "lower-bound", "the bound is not positive, or a row is nearer the plane")


def check_upper_bound(claim: Separation, fit_intercept: bool, gap: Point) -> None:
    """14. The upper bound is at least half the gap's norm, or without an intercept all of it."""
    proved = squared_norm(gap[1], claim.norm), (gap[2] * (1 + fit_intercept)) ** 2
    reason = "the weighted points are further apart than the bound allows"
    require(at_most(proved, claim.upper_squared), "upper-bound", reason)


def check_structure(cert: Cells, width: int) -> None:
    """15. The projections, boundaries, targets, cells and cuts fit together; no cell is void."""
    n, places = len(cert.projections), {tuple(entry[:-1]) for entry in cert.cells}
    sizes = [len(limits) - 1 for limits in cert.boundaries] + [len(cert.classes)]
    holds = (
        0 < n == len(cert.boundaries)
        and all(len(direction) == width and any(direction) for direction in cert.projections)
        and all(all(map(operator.lt, limits, limits[1:])) for limits in cert.boundaries)
        and cert.delta > 0
        and len(cert.targets) == len(set(map(tuple, cert.targets))) == len(cert.classes)
        and len(set(map(len, cert.targets))) == 1
        and 0 < len(places) == len(cert.cells) == len(cert.cuts)
        and all(len(entry) == n + 1 and min(entry) >= 0 for entry in cert.cells)
        and all(all(map(operator.lt, entry, sizes)) for entry in cert.cells)
        and all(low < high for entry in cert.cells for low, high in ranges(cert, entry))
    )
    require(holds, "structure", "the parts of the structure do not fit together")


def check_members(cert: Cells, problem: Problem) -> None:
    """16. Each row of one of the classes is strictly inside a cell of that class."""
    entries = {tuple(entry[:-1]): entry for entry in cert.cells}
    for row, name in enumerate(problem.labels):
        if name in cert.classes:
            point = [(j, Fraction(*v)) for j, v in zip(*problem.points.rows[row], strict=True)]
            heights = [sum(a[j] * value for j, value in point) for a in cert.projections]
            at = (bisect.bisect(*each) - 1 for each in zip(cert.boundaries, heights, strict=True))
            entry = entries.get(tuple(at), [])
            is_inside = all(
                a < t < b for (a, b), t in zip(ranges(cert, entry), heights, strict=False)
            )
            holds = bool(entry) and is_inside and cert.classes[entry[-1]] == name
            require(holds, "members", f"row {row} is not in a cell of its class")


def check_ridges(cert: Cells, problem: Problem) -> tuple[list[Layer], list[Box]]:
    """17. Layer 1 is along the projections, and any layer 3 along its first non-zero row.

    Return the last two layers as a function of one number, and its range on each cell.
    """
    layers, n = list(problem.layers), len(cert.projections)
    require(len(layers) == 4 or (len(layers), n) == (2, 1), "ridges", "the depth does not fit")
    require(all(layer.kind == "dense" for layer in layers), "ridges", "a layer is a pool")
    counts = len(cert.projection_of), len(cert.targets[0])
    fits = counts == (len(layers[0].weight.rows), len(layers[-1].weight.rows))
    require(fits and set(cert.projection_of) <= set(range(n)), "ridges", "the widths do not fit")
    layers[0] = along(layers[0], cert.projections, cert.projection_of)
    boxes = [box_between(ranges(cert, entry)) for entry in cert.cells]
    if len(layers) == 2:
        return layers, boxes
    width, rows = layers[2].weight
    row = next((row for row in rows if row[0]), rows[0])
    summed = Layer(Matrix(width, [row]), Matrix(1, [([], [])]), "linear")
    last = [along(layers[2], [dense(row, width)], [0] * len(rows)), layers[3]]
    return last, list(enclose([*layers[:2], summed], boxes, cert.precision))


def check_error_bound(cert: Cells, layers: list[Layer], boxes: list[Box]) -> None:
    """18. On every piece of every cell, each output is enclosed within the error of its target."""
    entries, pieces = [], []
    for entry, cuts, ([start], [stop], bottom) in zip(cert.cells, cert.cuts, boxes, strict=True):
        low, high = Fraction(start, bottom), Fraction(stop, bottom)
        for ends in itertools.pairwise([low, *sorted(c for c in cuts if low < c < high), high]):
            entries.append(entry)
            pieces.append(box_between([ends]))
    for entry, box in zip(entries, enclose(layers, pieces, cert.precision), strict=True):
        for target, *values in zip(cert.targets[entry[-1]], box[0], box[1], strict=True):
            holds = all(abs(Fraction(value, box[2]) - target) <= cert.error for value in values)
            require(holds, "error-bound", f"the bound is not shown on cell {tuple(entry[:-1])}")


def is_increasing(rows: list[int], among: Iterable[int]) -> bool:
    return all(map(operator.lt, rows, rows[1:])) and set(rows) <= set(among)


def check_separated_rows(cert: Regression, signs: dict[int, int], problem: Problem) -> None:
    """19. No layers. The rows increase, have one outcome each, and are all, some or none."""
    n = len(cert.separated)
    kind = "overlap" if n == 0 else "complete" if n == len(signs) else "quasi-complete"
    holds = is_increasing(cert.separated, (row for row, sign in signs.items() if sign))
    reason = f"the separated rows do not make it {cert.kind}"
    require(holds and kind == cert.kind and not problem.layers, "separated-rows", reason)


def check_direction(cert: Regression, signs: dict[int, int], problem: Problem) -> None:
    """20. The direction gives each separated row its sign strictly, and every other row zero."""
    fits = len(cert.coef) == problem.points.width and (cert.fit_intercept or not cert.intercept)
    require(fits, "direction", "the direction does not fit the columns")
    coef, separated = dict(enumerate(cert.coef)), set(cert.separated)
    for row, sign in signs.items():
        score = dot(coef, cert.intercept, to_point(problem.points.rows[row]))
        holds = sign * score > 0 if row in separated else score == 0
        require(holds, "direction", f"row {row} does not have the score that is claimed")


def check_balance(cert: Regression, signs: dict[int, int], problem: Problem) -> None:
    """21. The other rows cancel, with a positive weight on each that has one outcome."""
    others = signs.keys() - set(cert.separated)
    require(is_increasing(cert.rows, others), "balance", "a weighted row is out of place")
    listed = dict(zip(cert.rows, cert.weights, strict=True))
    sums: dict[tuple[int, int], int] = collections.Counter()  # by column and denominator
    for row in others:
        weight = listed.get(row, cert.denominator if signs[row] else 0)
        require(weight > 0 or not signs[row], "balance", f"row {row} needs a positive weight")
        ones = [(-1, (1, 1))] * cert.fit_intercept
        for column, (top, bottom) in [*zip(*problem.points.rows[row], strict=True), *ones]:
            sums[column, bottom] += weight * (signs[row] or 1) * top
    totals: dict[int, Fraction] = collections.defaultdict(Fraction)
    for (column, bottom), top in sums.items():
        totals[column] += Fraction(top, bottom)
    require(not any(totals.values()), "balance", "the weighted rows do not cancel")


def parts(cert: Single | Bundle, problem: Problem) -> Iterator[tuple[Single, Problem]]:
    """Yield each certificate in a file with the problem that it is about."""
    if not isinstance(cert, Bundle):
        yield cert, problem
        return
    for layers, each in cert.entries:
        require(layers <= len(problem.layers), "layers", f"the problem lacks layer {layers}")
        yield each, problem._replace(layers=problem.layers[:layers])


def check(cert: Single | Bundle, problem: Problem) -> None:
    """Raise RejectedError unless the file proves every claim in it about the problem."""
    for part in parts(cert, problem):
        confirm(*part)


def confirm(cert: Single, problem: Problem) -> None:
    signs = check_classes(cert, problem)
    check_digest(cert, problem, signs)
    if isinstance(cert, Regression):
        check_separated_rows(cert, signs, problem)
        check_direction(cert, signs, problem)
        check_balance(cert, signs, problem)
        return
    if isinstance(cert, Cells):
        check_structure(cert, problem.points.width)
        check_members(cert, problem)
        check_error_bound(cert, *check_ridges(cert, problem))
        return
    check_layers(cert, problem)
    check_rows(cert, signs)
    if cert.inverse:
        check_positive_solution(
            cert, cert.inverse, *check_square(cert, cert.inverse, signs, problem)
        )
        return
    check_convex(cert, signs)
    width = len(problem.layers[-1].weight.rows) if problem.layers else problem.points.width
    worst, gap = worst_case(cert, signs, problem)
    if cert.separation is None:
        check_few_rows(cert, width)
        check_common_point(gap)
    else:
        check_plane(cert.separation, cert.fit_intercept, width)
        check_lower_bound(cert.separation, check_separation(cert.separation, signs, worst))
        check_upper_bound(cert.separation, cert.fit_intercept, gap)


def worst_case(
    cert: Certificate, signs: dict[int, int], problem: Problem
) -> tuple[dict[int, Point], Point]:
    """Return the features and their gap or, within enclosures, the worst for the claim."""
    needed = signs if cert.separation else cert.rows
    points = {row: to_point(problem.points.rows[row]) for row in needed}
    for at, layer in enumerate(problem.layers):
        points = forward(layer, points)
        if layer.activation in SMOOTH:
            sums = (to_box(point, len(layer.weight.rows)) for point in points.values())
            first = (activate(box, layer.activation, cert.precision) for box in sums)
            boxes = dict(
                zip(points, enclose(problem.layers[at + 1 :], first, cert.precision), strict=True)
            )
            break
    else:
        return points, weighted_gap(cert, signs, points)
    (columns, most, bottom), (_, least, _) = (
        weighted_gap(
            cert, signs, {r: corner(boxes[r], itertools.repeat(signs[r] == s)) for r in cert.rows}
        )
        for s in (1, -1)
    )
    coef = cert.separation.coef if cert.separation else []
    worst = {row: corner(box, (c * signs[row] < 0 for c in coef)) for row, box in boxes.items()}
    return worst, (columns, [max(b, -a) for a, b in zip(least, most, strict=True)], bottom)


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


def describe(cert: Single, problem: Problem) -> str:
    if isinstance(cert, Cells):
        error = root((cert.error.numerator**2, cert.error.denominator**2), decimal.ROUND_UP)
        count = sum(label in cert.classes for label in problem.labels)
        text = f"the network is within {error} of the claimed targets at every point of "
        text += f"{len(cert.cells)} cells, which hold all {count} rows of their classes; "
        gaps = (list(map(operator.sub, *pair)) for pair in itertools.combinations(cert.targets, 2))
        if all(2 * cert.error * sum(map(abs, gap)) < sum(g * g for g in gap) for gap in gaps):
            return text + "the right target is always the nearest"
        return text + "a wrong target may be nearest"
    sizes = collections.Counter(check_classes(cert, problem).values())
    classes = " and ".join(
        f"{'the rest' if name is None else ascii(name)} ({sizes[sign]} rows)"
        for name, sign in zip(cert.classes, (-1, 1, 0), strict=False)
    )
    if isinstance(cert, Regression):
        text = f"{classes}, with {problem.points.width} columns and "
        text += f"{'an' if cert.fit_intercept else 'no'} intercept, are a case of {cert.kind}"
        return (
            text
            + f"{' separation' * bool(cert.separated)}; {len(cert.separated)} rows are separated"
        )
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
    for part in parts(cert, problem):
        print(f"Confirmed: {describe(*part)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
