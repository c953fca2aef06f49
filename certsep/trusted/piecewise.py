"""An inverse witness that leaves out layers and features where the ReLUs make them follow."""

from collections.abc import Sequence

from certsep.trusted.base import KINDS, Box, Certificate, Kind, Problem, expect, integer, require
from certsep.trusted.inverse import INVERSE, confirm_inverse, unrounded, validate_inverse
from certsep.trusted.pairs import PAIR
from certsep.trusted.problem_file import Layer, Node


def sides_after(depth: int, layers: Sequence[Layer], start: Box, precision: int) -> list[set[int]]:
    """Return the signs that each later ReLU's input surely keeps, if those are all that bend."""
    boxes, found = [start], list[set[int]]()

    def rule(node: Node, given: list[Box]) -> Box:
        """Enclose a node's outputs, and note its sides."""
        if len(boxes) > depth and node.shape == "bend":
            ends = ((given[0][0].get(j, 0), given[0][1].get(j, 0)) for j in range(node.width))
            found.extend({s for s in (-1, 1) if s * a >= 0 <= s * b} for a, b in ends)
        return unrounded(node, given, precision)

    for at, layer in enumerate(layers):
        is_piecewise = all(n.shape != "curve" and at + min(n.inputs) >= depth for n in layer.nodes)
        require(at < depth or is_piecewise, "square", "what is left out is not piecewise linear")
        boxes.append(layer.walk(boxes, rule))
    return found


def through(layers: Sequence[Layer], start: Box, precision: int) -> Box:
    """Enclose the outputs of layers, rounding nothing that is exact."""
    boxes = [start]
    for layer in layers:
        boxes.append(layer.walk(boxes, lambda n, xs: unrounded(n, xs, precision)))
    return boxes[-1]


def require_one_piece(cert: Certificate, layers: Sequence[Layer], starts: list[Box]) -> None:
    """Show that the layers left out are one affine map on all the rows."""
    by_row = [sides_after(cert.layers, layers, start, cert.precision) for start in starts]
    is_shared = all(set.intersection(*each) for each in zip(*by_row, strict=True))
    require(is_shared, "square", "the rows are not on one piece of the layers left out")


def require_relations(cert: Certificate, layers: Sequence[Layer], start: Box) -> None:
    """Show that each relation holds on a row's whole box after the last irrational layer."""
    depth = max((k for k, layer in enumerate(layers, 1) if not layer.is_exact), default=0)
    is_affine = all(sides_after(depth, layers, start, cert.precision))
    require(is_affine, "square", "a row's enclosure is not on one piece")
    low, high, bottom = through(layers[:depth], start, cert.precision)
    # An affine function is zero on a box if it is at one corner, and at that corner's neighbours.
    for corner in [low, *(low | {j: high.get(j, 0)} for j in {*low, *high})]:
        values, _, one = through(layers[depth:], (corner, corner, bottom), 0)
        for constant, *factors in cert.relations:
            total = constant * one + sum(y * values.get(j, 0) for j, y in enumerate(factors))
            require(total == 0, "square", "a relation does not hold")


def implied_features(cert: Certificate, problem: Problem) -> list[int]:
    """Show a piecewise witness's share of condition 9. Return each relation's last feature."""
    starts = [(values, values, bottom) for values, bottom in map(problem.point, cert.rows)]
    require_one_piece(cert, problem.layers, starts)
    if not cert.relations:
        return []
    layers = problem.layers[: cert.layers]
    width = len(layers[-1].weight.rows) if layers else 0
    fits = all(len(each) == width + 1 and any(each[1:]) for each in cert.relations)
    require(fits, "square", "a relation does not fit the features")
    for start in starts:
        require_relations(cert, layers, start)
    return [max(j for j, factor in enumerate(each[1:]) if factor) for each in cert.relations]


def as_piecewise(kind: Kind) -> Kind:
    """Return the kind of witness that has relations besides all of an inverse's fields."""

    def validate(cert: Certificate) -> None:
        """Show the inverse's own form, and that the classes balance."""
        kind.validate(cert)
        expect(cert.balanced, "balanced classes")
        cert.implied = implied_features

    return kind._replace(
        witness=kind.witness | {"relations": [[integer]]}, validate=validate, since=2
    )


KINDS["inseparable", "piecewise"] = as_piecewise(
    Kind(PAIR, INVERSE, validate_inverse, confirm_inverse)
)
