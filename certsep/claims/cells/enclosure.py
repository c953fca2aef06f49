"""Enclosing a network's error on whole cells, to make a cell certificate or to verify one.

The first layer sees a point only through the projections, and the last sigmoid layer sees its own
inputs only through one number. So each cell is a range of that number, which can be cut finely.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.claims.cells.claim import CellClaim, target_rows
from certsep.claims.cells.structure import cell_ranges, coded_cells
from certsep.errors import InvalidCertificateError
from certsep.exact.intervals import Intervals
from certsep.exact.matrix import Matrix
from certsep.network import Network
from certsep.network.evaluation import enclose
from certsep.network.layer import Layer, is_folded, is_pool, parameters_of
from certsep.network.model import graph_of
from certsep.network.ops.affine import Affine
from certsep.runtime.deadline import Deadline

Piece = tuple[int, Fraction, Fraction]  # a cell's number, and a part of its range


class ErrorBounds:
    """Bounds on one network's error, over parts of the cells of one structure."""

    def __init__(
        self,
        claim: CellClaim,
        network: Network,
        precision: int,
        projection_of: Sequence[int],
        deadline: Deadline,
    ) -> None:
        self._precision, self._deadline, structure = precision, deadline, claim.structure
        self._targets = np.array(target_rows(claim), dtype=object)[
            [code for _, code in coded_cells(structure)]
        ]
        _require_ridges(claim, network, projection_of)
        first, *rest = network.layers
        layers = (_along(first, structure.projections, projection_of), *rest)
        box = Intervals.between(
            [cell_ranges(structure, cell) for cell, _ in coded_cells(structure)]
        )
        if len(layers) == 4:
            rows = layers[2].weight
            direction = next(filter(any, rows), rows[0])
            box = enclose(graph_of(Network(layers[:2])), box, precision, deadline)
            box = Affine(Matrix.of([direction]), Matrix.of([[0]])).enclose(box, precision=precision)
            layers = (_along(layers[2], [direction], [0] * len(rows)), layers[3])
        self._last_stage = graph_of(Network(layers))
        self.cells: list[Piece] = [(cell, *box.ends(cell, 0)) for cell in range(len(box.low))]

    def over(self, pieces: Sequence[Piece]) -> list[Fraction]:
        """Bound, for each piece, the greatest distance of an output from its target."""
        box = Intervals.between([[(low, high)] for _, low, high in pieces])
        box = enclose(self._last_stage, box, self._precision, self._deadline)
        wanted = self._targets[[cell for cell, _, _ in pieces]] * box.denominators
        errors = np.maximum(box.high - wanted, wanted - box.low).max(axis=1)
        return list(map(Fraction, errors, box.denominators[:, 0]))


def _require_ridges(claim: CellClaim, network: Network, projection_of: Sequence[int]) -> None:
    n, layers = len(claim.structure.projections), network.layers
    if len(layers) != 4 and (len(layers), n) != (2, 1):
        raise InvalidCertificateError(
            "ridges", "there must be four layers, or two and one projection"
        )
    if any(map(is_pool, layers)):
        raise InvalidCertificateError("ridges", "no layer may be a pool")
    if not all(map(is_folded, layers)):
        raise InvalidCertificateError("ridges", "no layer may be a graph")
    if len(projection_of) != layers[0].n_outputs or not set(projection_of) <= set(range(n)):
        raise InvalidCertificateError("ridges", "each neuron of the first layer needs a projection")
    if len(target_rows(claim)[0]) != layers[-1].n_outputs:
        raise InvalidCertificateError("ridges", "the targets need one entry an output")


def _along(layer: Layer, directions: Sequence[Sequence[Any]], chosen: Sequence[int]) -> Layer:
    """Rewrite a layer to take the values along some directions, in place of the point itself."""
    slopes = np.zeros((len(chosen), len(directions)), dtype=object)
    for neuron, (row, number) in enumerate(zip(layer.weight, chosen, strict=True)):
        pairs = list(zip(row, directions[number], strict=True))
        slope = next((Fraction(w) / a for w, a in pairs if a), 0)
        if any(w != slope * a for w, a in pairs):
            raise InvalidCertificateError("ridges", f"neuron {neuron} is not along its direction")
        slopes[neuron, number] = slope
    return Layer(Matrix.of(slopes.tolist()), parameters_of(layer)[1], layer.activation)
