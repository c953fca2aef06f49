"""Layers that are fitted to the data and promise no margin: making them exact, and proving them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.claims.separability.prove import prove
from certsep.claims.separability.result import Certificate
from certsep.exact.float_view import Floats
from certsep.exact.linear import Integers
from certsep.exact.matrix import Indices, Matrix
from certsep.exact.numbers import binary_exponent, sum_of_squares
from certsep.exact.roots import rational_root
from certsep.network.layer import parameters_of
from certsep.network.model import Network, assemble
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline
from certsep.search.options import Options
from certsep.theory.lattice import Lattice
from certsep.theory.relu.readout import Readout, least_scores
from certsep.theory.relu.responses import Responses
from certsep.theory.sample import Sample

_EXACT_UP_TO = 64  # neurons; on wider layers the last digits cost far more than all the rest
_BIAS_BITS = 48  # below a neuron's range, so that a bias near the data fits a float


@dataclass(frozen=True)
class Fitted:
    """A layer of neurons with ‖w‖ ≤ 1, and one readout a task whose least score is 1."""

    method: str
    network: Network
    readouts: tuple[Readout, ...]
    radius: Fraction
    certificates: tuple[Certificate, ...] = ()  # if the readouts were taken from them
    is_least: bool | None = None

    @classmethod
    def verified(
        cls,
        method: str,
        sample: Sample,
        network: Network,
        readouts: Sequence[Readout],
        certificates: Sequence[Certificate] = (),
    ) -> Fitted:
        """Score every row afresh, and scale the readouts. They must separate the classes."""
        responses = Responses(network.layers[0], sample.points, sample.deadline)
        scores = least_scores(sample, responses, readouts)
        if max(responses.squared_norms) > 1:
            raise RuntimeError("certsep built a network that fails a norm of at most 1")
        if min(scores) <= 0:
            raise RuntimeError("certsep built a network that fails to separate the classes")
        scaled = tuple(
            Readout.of([weight / least for weight in each.weights], each.intercept / least)
            for each, least in zip(readouts, scores, strict=True)
        )
        radius = rational_root(sample.points.squared_norms.max() * sample.points.unit**2, "up")
        return cls(method, network, scaled, radius, tuple(certificates))

    @classmethod
    def if_separating(cls, method: str, sample: Sample, network: Network) -> Fitted | None:
        """Give a layer its best readouts, or return None if it is proved to have none."""
        certificates, readouts = certify_layer(sample.problem, network, sample.deadline), []
        for each in certificates:
            if each.coef is None or each.intercept is None:
                return None
            readouts.append(Readout.of(each.coef, each.intercept))
        return cls.verified(method, sample, network, readouts, certificates)

    @property
    def width(self) -> int:
        return self.network.layers[0].n_outputs

    @property
    def margins_squared(self) -> list[Fraction]:
        return [1 / each.squared_norm for each in self.readouts]


def certify_layer(
    problem: Problem,
    network: Network,
    deadline: Deadline,
    codes: tuple[int, int] | None = None,
    notes: Mapping[str, Any] | None = None,
) -> list[Certificate]:
    """Find the best margin after a layer: between two classes, or of each against the rest."""
    options = Options(margin=goal_for(network.layers[-1].n_outputs))
    pairs = [problem.pair(*sides) for sides in sides_of(problem, codes)]
    return [prove(pair, network, options, deadline, notes or {}) for pair in pairs]


def goal_for(width: int) -> str:
    """Return how far the margin on this many features is worth pinning down."""
    return "auto" if width <= _EXACT_UP_TO else "bounds"


def sides_of(problem: Problem, codes: tuple[int, int] | None) -> list[tuple[int | None, int]]:
    """List the two classes, or each of more against the rest, which is None."""
    if codes is None and len(problem.classes) > 2:
        return [(None, code) for code in range(len(problem.classes))]
    return [codes or (0, 1)]


@np.errstate(all="ignore")
def exact_layer(points: Lattice, neurons: Floats) -> Network:
    """Make a layer with ‖w‖ ≤ 1 of neurons that act on the centred points' floats."""
    centred, weights, biases = points.centred, [], []
    centre = points.integers[0].astype(object) - centred.integers[0].astype(object)
    ranges = np.abs(centred.floats).max(axis=0)
    for neuron in neurons:
        neuron = neuron / np.linalg.norm(neuron[:-1])
        neuron = neuron if np.isfinite(neuron).all() else np.zeros(len(neuron))
        while True:
            (integers,), unit = Matrix(neuron[None, :-1]).multiples()
            if sum_of_squares(integers.tolist()) * unit**2 <= 1:
                break
            neuron = neuron * (1 - 2.0**-50)
        bias = Fraction(neuron[-1]) * centred.float_unit
        bias -= (integers.astype(object) @ centre) * unit * points.unit
        reach = Fraction(np.abs(neuron[:-1]) @ ranges or 1) * centred.float_unit
        grid = Fraction(2) ** (binary_exponent(reach) - _BIAS_BITS)
        weights.append(neuron[:-1])
        biases.append([round(bias / grid) * grid])
    return assemble([(Matrix(np.array(weights)), Matrix.of(biases), "relu")])


def unit_scale(direction: Integers) -> Fraction:
    """Return a short factor that brings a direction to length 1, or to within 1e-15 below it."""
    return rational_root(Fraction(1, sum_of_squares(direction)), "down", 16)


def unit_layer(points: Lattice, direction: Integers, kinks: Sequence[int | Fraction]) -> Network:
    """Make a layer of one direction, with a neuron that starts at each of these heights on it."""
    scale = unit_scale(direction)
    biases = Matrix.of([[-kink * scale * points.unit] for kink in kinks])
    weights = Matrix.of([direction * scale]).take(np.zeros(len(kinks), dtype=np.intp))
    return assemble([(weights, biases, "relu")])


def with_neurons(layer: Network, neurons: Indices) -> Network:
    """Make a layer of these neurons of another, which may repeat."""
    weight, bias = (part.dense().take(neurons) for part in parameters_of(layer.layers[0]))
    return assemble([(weight, bias, "relu")])
