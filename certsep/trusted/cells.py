"""A network is near its target at every point of some cells, which hold the rows."""

import bisect
import itertools
import math
import operator
from collections.abc import Sequence
from fractions import Fraction

from certsep.trusted.base import (
    KINDS,
    Box,
    Certificate,
    Kind,
    Point,
    Problem,
    check_classes,
    expect,
    ratio,
    require,
)
from certsep.trusted.digest import check_digest
from certsep.trusted.problem_file import Layer, Matrix, make_layer
from certsep.trusted.smooth import read_precision
from certsep.trusted.words import root, scope

Range = tuple[Fraction, Fraction]


def validate_cells(cert: Certificate) -> None:
    """Show that no cell is an empty list."""
    expect(all(cert.cells), "indices in every cell")


def ranges(cert: Certificate, entry: list[int]) -> list[Range]:
    """Return a cell's interval along each projection."""
    pairs = zip(cert.boundaries, entry, strict=False)
    return [(limits[at] + cert.delta, limits[at + 1] - cert.delta) for limits, at in pairs]


def enclose(layers: Sequence[Layer], inputs: list[Range], precision: int) -> list[Range]:
    """Return a range for each output, which holds it wherever the inputs are in theirs."""
    common = math.lcm(*(end.denominator for ends in inputs for end in ends))
    low, high = ({j: int(ends[k] * common) for j, ends in enumerate(inputs)} for k in (0, 1))
    box: Box = low, high, common
    for layer in layers:
        box = layer.enclose([box], precision)
    low, high, common = box
    outputs = range(len(layers[-1].weight.rows))
    return [(Fraction(low.get(j, 0), common), Fraction(high.get(j, 0), common)) for j in outputs]


def entries_of(row: Point, width: int) -> list[Fraction]:
    """Return every entry of a row, the zeros too."""
    return [Fraction(row[0].get(j, 0), row[1]) for j in range(width)]


def along(layer: Layer, directions: list[list[Fraction]], chosen: list[int]) -> Layer:
    """Show that each neuron looks along its direction; return the layer on those values."""
    rows = []
    for row, number in zip(layer.weight.rows, chosen, strict=True):
        pairs = list(zip(entries_of(row, layer.weight.width), directions[number], strict=True))
        slope = next((Fraction(w, a) for w, a in pairs if a), Fraction(0))
        require(all(w == slope * a for w, a in pairs), "ridges", "a neuron is off its direction")
        rows.append(({number: slope.numerator}, slope.denominator))
    return make_layer(layer.kind, layer.activation, Matrix(len(directions), rows), layer.bias)


def check_structure(cert: Certificate, width: int) -> None:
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


def check_members(cert: Certificate, problem: Problem) -> None:
    """16. Each row of one of the classes is strictly inside a cell of that class."""
    entries = {tuple(entry[:-1]): entry for entry in cert.cells}
    for row, name in enumerate(problem.labels):
        if name in cert.classes:
            values, bottom = problem.point(row)
            sums = (sum(a[j] * value for j, value in values.items()) for a in cert.projections)
            heights = [Fraction(total, bottom) for total in sums]
            at = (bisect.bisect(*each) - 1 for each in zip(cert.boundaries, heights, strict=True))
            entry = entries.get(tuple(at), [])
            inside = (a < t < b for (a, b), t in zip(ranges(cert, entry), heights, strict=True))
            holds = bool(entry) and all(inside) and cert.classes[entry[-1]] == name
            require(holds, "members", f"row {row} is not in a cell of its class")


def check_ridges(cert: Certificate, problem: Problem) -> tuple[list[Layer], list[Range]]:
    """17. Layer 1 is along the projections, and any layer 3 along its first non-zero row.

    Return the last two layers as a function of one number, and its range on each cell.
    """
    layers, n = list(problem.layers), len(cert.projections)
    require(len(layers) == 4 or (len(layers), n) == (2, 1), "ridges", "the depth does not fit")
    require(all(layer.kind == "dense" for layer in layers), "ridges", "a layer is not dense")
    counts = len(cert.projection_of), len(cert.targets[0])
    fits = counts == (len(layers[0].weight.rows), len(layers[-1].weight.rows))
    require(fits and set(cert.projection_of) <= set(range(n)), "ridges", "the widths do not fit")
    layers[0] = along(layers[0], cert.projections, cert.projection_of)
    if len(layers) == 2:
        return layers, [ranges(cert, entry)[0] for entry in cert.cells]
    width, rows = layers[2].weight
    row = next((row for row in rows if row[0]), rows[0])
    first = [*layers[:2], make_layer("dense", "linear", Matrix(width, [row]), Matrix(1, [({}, 1)]))]
    last = [along(layers[2], [entries_of(row, width)], [0] * len(rows)), layers[3]]
    return last, [enclose(first, ranges(cert, entry), cert.precision)[0] for entry in cert.cells]


def check_error_bound(cert: Certificate, layers: list[Layer], spans: list[Range]) -> None:
    """18. On every piece of every cell, each output is enclosed within the error of its target."""
    for entry, cuts, (low, high) in zip(cert.cells, cert.cuts, spans, strict=True):
        for piece in itertools.pairwise([low, *sorted(c for c in cuts if low < c < high), high]):
            outputs = enclose(layers, [piece], cert.precision)
            for target, (least, most) in zip(cert.targets[entry[-1]], outputs, strict=True):
                holds = target - cert.error <= least and most <= target + cert.error
                require(holds, "error-bound", f"the bound is not shown on cell {tuple(entry[:-1])}")


def confirm_cells(cert: Certificate, problem: Problem) -> list[str]:
    """Hold the claim to all of its conditions, in order, and say what is proved."""
    check_classes(cert, bool(set(cert.classes) & set(problem.labels)))
    check_digest(cert, problem, [])  # the claim is about the network, whatever the rows
    check_structure(cert, problem.width)
    check_members(cert, problem)
    check_error_bound(cert, *check_ridges(cert, problem))
    error = root(cert.error**2, "ROUND_UP")
    text = f"{scope(cert, problem)}, lie in {len(cert.cells)} cells, at every point of which each "
    text += f"output is within {error} of the certificate's target for the cell's class"
    gaps = [list(map(operator.sub, *pair)) for pair in itertools.combinations(cert.targets, 2)]
    if not gaps:
        return [f"{text}; there is no other target"]
    if all(2 * cert.error * sum(map(abs, gap)) < sum(g * g for g in gap) for gap in gaps):
        return [f"{text}; in those cells the right target is always the nearest"]
    return [f"{text}; a wrong target may be nearest"]


CELLS = {"classes": [str], "targets": [[ratio]], "error": ratio, "cells": [[int]]}
CELLS |= {"projections": [[ratio]], "boundaries": [[ratio]], "delta": ratio}
PIECES = {"cuts": [[ratio]], "projection_of": [int], "precision": read_precision}
KINDS["cells", "pieces"] = Kind(CELLS, PIECES, validate_cells, confirm_cells)
