"""Each claim as a theorem about its rows, with the test of Claims.v that proves it.

Nothing is verified here. A false certificate gives a theorem that Coq rejects.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from certsep.claims.joint.claim import JointProof
from certsep.claims.joint.codec import by_class
from certsep.claims.joint.rows import Sample
from certsep.claims.margin import Margin
from certsep.claims.regression.claim import RegressionProof
from certsep.claims.regression.rows import Rows
from certsep.claims.separability.claim import PairProof
from certsep.coq.cost import Cost, shorter
from certsep.coq.syntax import (
    comment,
    decimal,
    definition,
    integers,
    listed,
    ratio,
    vector,
)
from certsep.errors import InputError
from certsep.exact.matrix import ExactMatrix, Indices
from certsep.exact.system import Plane
from certsep.network.layer import Layer
from certsep.network.model import Network
from certsep.network.ops.relu import Relu
from certsep.problem import Pair, class_names

_NORMS = {1: "L1", 2: "L2", np.inf: "Linf"}
_ACTIVATIONS = {"relu": "ReLU", "linear": "Linear"}
_SIDES = {-1: "Negative", 1: "Positive"}


@dataclass
class Theorem:
    """A theorem as it is built. ``{test}_test`` takes `given` and then the parts of `witness`.

    The names that it defines end in `suffix`, so that a file can hold several.
    """

    cost: Cost
    suffix: str = ""
    sentence: str = ""  # what `check` says of it, with its scope
    data: str = ""  # the definitions that the statement refers to
    words: str = ""
    statement: str = ""
    test: str = ""
    given: list[str] = field(default_factory=list)
    witness: dict[str, str] = field(default_factory=dict)  # each name's definition
    _width: int = 0  # of the features
    _bits: int = 0  # of one of them

    def define_rows(self, name: str, type_: str, rows: Iterable[str]) -> str:
        """Define labelled rows, and return their name."""
        name += self.suffix
        self.data += definition(name, f"list ({type_} * list Q)", listed(rows, one_a_line=True))
        return name

    def rows(self, points: ExactMatrix, labels: Iterable[str], origins: Indices) -> list[str]:
        """Write each point with its label, and its row in the data as it was read."""
        self.cost.count(points.n_rows * points.n_columns)
        table = points.dense().to_objects().tolist()
        self._width, self._bits = points.n_columns, self.cost.read(table)
        rows = zip(origins, labels, table, strict=True)
        return [f"(* {row} *) ({label}, {vector(point)})" for row, label, point in rows]

    def define_network(self, network: Network, n_rows: int) -> str:
        """Define the layers that the rows pass through, and return their name."""
        if not network:
            return "[]"
        layers = [self._layer(layer, n_rows) for layer in network.layers]
        name = f"network{self.suffix}"
        self.data += definition(name, "list layer", listed(layers, one_a_line=True))
        return name

    def _layer(self, layer: Layer, n_rows: int) -> str:
        self.cost.count((layer.n_inputs + 1) * layer.n_outputs)
        bits = self.cost.read([*layer.weight, layer.bias])
        self.cost.multiply(n_rows * layer.n_inputs * layer.n_outputs, self._bits, bits)
        slope = cast(Relu, Relu.parse(layer.activation)).slope
        self._width, self._bits = layer.n_outputs, self._bits + bits + self.cost.read([[slope]])
        activation = _ACTIVATIONS.get(layer.activation, f"Leaky ({decimal(slope)})")
        pairs = zip(layer.weight, layer.bias, strict=True)
        neurons = listed((f"({vector(w)}, {decimal(b)})" for w, b in pairs), one_a_line=True)
        return f"({activation}, {neurons})"

    def add_plane(self, plane: Plane, n_rows: int) -> None:
        """Add a direction to the witness."""
        self.cost.witness([plane.coef, [plane.intercept]], n_rows, self._width, self._bits)
        self._add("coef", "list Q", integers(plane.coef))
        self._add("offset", "Q", hex(plane.intercept))

    def add_layer(self, layer: Plane, n_classes: int, n_rows: int) -> None:
        """Add a direction that has a row of coefficients and an intercept for each class."""
        coef, intercepts = by_class(layer.coef, n_classes), cast(Sequence[int], layer.intercept)
        self.cost.witness([*coef, intercepts], 2 * n_rows, self._width, self._bits)
        self._add("coef", "list (list Q)", listed(map(integers, coef), one_a_line=True))
        self._add("offset", "list Q", integers(intercepts))

    def add_weights(self, weights: Sequence[int]) -> None:
        """Add a weight for each row of the system to the witness."""
        self.cost.witness([weights], sum(map(bool, weights)), self._width, self._bits)
        self._add("weights", "list Q", integers(weights))

    def _add(self, name: str, type_: str, body: str) -> None:
        self.witness[name + self.suffix] = definition(name + self.suffix, type_, body)

    def state_margin(self, holds: str, margin: Margin, noun: str) -> None:
        """State the bounds on the greatest margin of which this holds."""
        squares = margin.lower_squared, margin.upper_squared
        for square in squares:
            self.cost.read([[square]], shorter())
        low, high = (f"({ratio(square)})" for square in squares)
        self.given += [low, high]
        if margin.is_exact:
            self.words = f"The maximum {noun} squared is this number, where p # q is p/q."
            self.statement = f"maximum_squared_is ({holds}) {low}"
        else:
            self.words = f"The maximum {noun} squared is between these, where p # q is p/q."
            self.statement = f"maximum_squared_between ({holds}) {low} {high}"


def require_covered_layers(network: Network) -> None:
    """Refuse any network but a chain of dense layers with piecewise-linear activations."""
    for number, layer in enumerate(network.layers, start=1):
        if layer.kind != "dense" or Relu.parse(layer.activation) is None:
            raise InputError(
                f"layer {number} is {layer!r}, and Coq's proofs cover only dense layers "
                "with ReLU, leaky ReLU or no activation"
            )


def state_pair(theorem: Theorem, proof: PairProof, pair: Pair, network: Network) -> None:
    """State that two classes are inseparable, or bound their margin. No witness may be short."""
    claim, witness, n_rows = proof.claim, proof.witness, len(pair.rows)
    theorem.data += _sides(claim.classes)
    data = theorem.define_rows("data", "side", _signed_rows(theorem, pair))
    layers, kind = theorem.define_network(network, n_rows), _planes(claim.fit_intercept)
    theorem.given = [kind, layers, data]
    points = f"{kind} (points {layers} {data})"
    if claim.margin is None:
        plane = "plane" if claim.fit_intercept else "plane through the origin"
        theorem.words = f"No real {plane} separates these rows."
        theorem.test, theorem.statement = "inseparable", f"~ separable {points}"
    else:
        theorem.test, norm = "margin", _NORMS[claim.margin.norm]
        theorem.given.insert(0, norm)
        theorem.state_margin(f"margin {norm} {points}", claim.margin, "margin")
        theorem.add_plane(cast(Plane, witness.plane), n_rows)
    weights = dict(zip(witness.weights.rows, witness.weights.numerators, strict=True))
    theorem.add_weights([weights.get(row, 0) for row in pair.rows.tolist()])


def state_joint(theorem: Theorem, proof: JointProof, sample: Sample, network: Network) -> None:
    """State that no argmax layer gets every row right, or bound the joint margin."""
    claim, witness, n_classes = proof.claim, proof.witness, len(sample.classes)
    codes, origins = sample.rivals.codes.tolist(), sample.points.rows
    names = (f"{code} is {name!r}" for code, name in enumerate(class_names(claim.classes)))
    theorem.data += comment(f"Class {', '.join(names)}.")
    rows = theorem.rows(sample.points.points, (f"{code}%nat" for code in codes), origins)
    data = theorem.define_rows("data", "nat", rows)
    layers, kind = theorem.define_network(network, len(rows)), _planes(claim.fit_intercept)
    theorem.given = [str(n_classes), kind, layers, data]
    points, n_leads = f"{n_classes} {kind} (points {layers} {data})", len(rows) * (n_classes - 1)
    theorem.cost.expect(n_leads)
    if claim.margin is None:
        layer = "argmax layer" if claim.fit_intercept else "argmax layer without intercepts"
        theorem.words = f"No real {layer} gets all of these rows right."
        theorem.test, theorem.statement = "jointly_inseparable", f"~ jointly_separable {points}"
    else:
        theorem.test = "joint_margin"
        theorem.state_margin(f"joint_margin {points}", claim.margin, "joint margin")
        theorem.add_layer(cast(Plane, witness.plane), n_classes, n_leads)
    named = zip(witness.weights.rows, witness.rivals, strict=True)
    weights = dict(zip(named, witness.weights.numerators, strict=True))
    theorem.add_weights(
        [
            weights.get((row, rival), 0)
            for row, code in zip(origins.tolist(), codes, strict=True)
            for rival in range(n_classes)
            if rival != code
        ]
    )


def state_regression(theorem: Theorem, proof: RegressionProof, system: Rows) -> None:
    """State which observations of a logistic regression can be predicted perfectly."""
    claim, listed_weights, pair = proof.claim, proof.witness.weights, system.digested
    rows, is_separated = _signed_rows(theorem, pair), np.isin(pair.rows, claim.separated_rows)
    inside, outside = np.flatnonzero(is_separated), np.flatnonzero(~is_separated)
    theorem.data += _sides(claim.classes[:2])
    separated = theorem.define_rows("separated", "side", (rows[at] for at in inside))
    others = theorem.define_rows("others", "side", (rows[at] for at in outside))
    kind = _planes(claim.fit_intercept)
    theorem.test, theorem.given = "separated", [kind, separated, others]
    theorem.words = "The separated rows can be predicted perfectly, and none of the others."
    theorem.statement = f"exactly_separated {kind} (points [] {separated}) (points [] {others})"
    theorem.add_plane(proof.witness.plane, len(rows))
    last = np.searchsorted(pair.rows, listed_weights.rows, side="right") - 1
    found = system.by_position(listed_weights, last)
    weights = dict(zip(found.rows, found.numerators, strict=True))
    theorem.add_weights([weights.get(at, found.denominator) for at in outside.tolist()])


def _planes(fit_intercept: bool) -> str:
    return "AnyPlane" if fit_intercept else "ThroughOrigin"


def _signed_rows(theorem: Theorem, pair: Pair) -> list[str]:
    return theorem.rows(pair.points, (_SIDES[sign] for sign in pair.signs.tolist()), pair.rows)


def _sides(classes: Sequence[object]) -> str:
    names = ("any other label" if name is None else repr(name) for name in class_names(classes))
    return comment("Negative is {}, and Positive is {}.".format(*names))
