"""Drawing a random ReLU network and proving its verdict (Ghosal, Mahankali and Sun, Section 3)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np

from certsep.claims.separability.prove import prove
from certsep.claims.separability.result import Certificate
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import choice, positive, shown, whole
from certsep.exact.float_view import Floats
from certsep.exact.matrix import Matrix
from certsep.exact.roots import decimal_root, rational_root
from certsep.network.model import Network, assemble
from certsep.problem import Pair
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_RANDOM_CELLS
from certsep.runtime.text import argument
from certsep.search.options import Options, seconds
from certsep.theory.lattice import Lattice

WeightLaw = Literal["gaussian", "sphere"]
BiasLaw = Literal["symmetric", "positive"]
WEIGHTS, BIASES = ("gaussian", "sphere"), ("symmetric", "positive")
SEPARABLE, INSEPARABLE, UNDECIDED = VERDICTS = ("separable", "inseparable", "undecided")

_KEPT_BITS = 24  # of each draw, beside its law's size; short weights keep exact proofs quick


@dataclass(frozen=True)
class NetworkLaw:
    """How a random network is drawn."""

    width: int
    max_bias: Fraction
    depth: int = 1
    weights: str = "gaussian"
    biases: str = "symmetric"
    second_bias: str | Fraction = "paper"
    scaled: bool = True

    @classmethod
    def of(
        cls, width: Any, max_bias: Any, depth: Any, weights: Any, biases: Any, second_bias: Any
    ) -> NetworkLaw:
        """Validate a user's options."""
        if not (isinstance(second_bias, str) and second_bias in ("paper", "same")):
            name = f"{argument('second_bias')} (a number, paper or same)"
            second_bias = as_size(name, second_bias)
        return cls(
            whole("width", width, 1),
            as_size("max_bias", max_bias),
            whole("depth", depth, 1),
            choice("weights", weights, WEIGHTS),
            choice("biases", biases, BIASES),
            second_bias,
        )

    @property
    def scale(self) -> float:
        """The factor √(2/n) on each layer."""
        return math.sqrt(2 / self.width) if self.scaled else 1.0

    def require_room(self, n_points: int, dimension: int) -> None:
        """Refuse a network whose weights and outputs would pass the limit."""
        cells = self.width * (dimension + (self.depth - 1) * self.width + self.depth * n_points)
        if cells > MAX_RANDOM_CELLS:
            raise InputError(
                f"a network of width {self.width:,} and depth {self.depth:,} has {cells:,} weights "
                f"and outputs on this data; the limit is {MAX_RANDOM_CELLS:,}"
            )

    def draw(self, dimension: int, radius: Fraction, seed: int, trial: int) -> Network:
        """Draw one trial's network. A wider first layer starts with the same neurons."""
        layers, reach, size = [], float(self.max_bias), float(radius)
        for number in range(self.depth):
            for_weights = np.random.default_rng([seed, trial, number, 0])
            for_biases = np.random.default_rng([seed, trial, number, 1])
            weight = for_weights.standard_normal((self.width, self.width if number else dimension))
            typical = 1.0
            if self.weights == "sphere":
                weight /= np.linalg.norm(weight, axis=1, keepdims=True)
                typical = weight.shape[1] ** -0.5
            bias = for_biases.uniform(-1, 1, (self.width, 1))
            if self.biases == "positive":
                bias += 1
            weight = _rounded(weight * self.scale, typical * self.scale)
            layers.append((weight, _rounded(bias * reach * self.scale, reach * self.scale), "relu"))
            size = math.hypot(size, reach / math.sqrt(3))  # equation (3.3): the outputs' radius
            if self.second_bias != "same":
                reach = size if self.second_bias == "paper" else float(self.second_bias)
        return assemble((Matrix(weight), Matrix(bias), name) for weight, bias, name in layers)


def as_size(name: str, value: Any) -> Fraction:
    """Take a positive number that floats can draw with."""
    size = positive(name, value)
    if not Fraction(1, 10**200) <= size <= 10**200:
        raise InputError(f"{argument(name)} must be from 1e-200 to 1e200, not {shown(size)}")
    return size


def _rounded(values: Floats, typical: float) -> Floats:
    step = math.ldexp(1, math.frexp(typical)[1] - _KEPT_BITS)
    return np.asarray(np.rint(values / step) * step)


def random_network(
    dimension: int,
    *,
    width: int,
    max_bias: Any,
    depth: int = 1,
    weights: WeightLaw = "gaussian",
    biases: BiasLaw = "symmetric",
    second_bias: Any = "paper",
    radius: Any = None,
    seed: int = 0,
    trial: int = 0,
) -> Network:
    """Draw a network whose layers are ``√(2/n) ReLU(Wx + b)``, each of n neurons.

    Each weight and bias is rounded to 24 bits of its law's size, and the network is those numbers.

    Parameters
    ----------
    dimension, width, depth : int
    max_bias : number
        λ, for the first layer.
    weights : {"gaussian", "sphere"}
        W is standard Gaussian, or its rows are uniform on the unit sphere.
    biases : {"symmetric", "positive"}
        b is uniform on [-λ, λ], as the paper prints, or on [0, 2λ], as its authors' code draws.
    second_bias : "paper", "same" or number
        The λ of later layers: the radius √(R² + λ²/3) of the layer before, by equation (3.3); the
        first layer's; or this.
    radius : number
        R, the data's greatest norm. Only ``second_bias="paper"`` needs it, from depth 2.
    seed, trial : int
        They alone decide the draw.

    Examples
    --------
    >>> random_network(2, width=30, max_bias=360, depth=2, radius=360)
    Network(<dense 2 -> 30, relu>, <dense 30 -> 30, relu>)
    """
    law = NetworkLaw.of(width, max_bias, depth, weights, biases, second_bias)
    law.require_room(0, d := whole("dimension", dimension, 1))
    if radius is None and law.depth > 1 and law.second_bias == "paper":
        raise InputError("second_bias='paper' needs the data's radius")
    size = as_size("radius", 1 if radius is None else radius)
    return law.draw(d, size, whole("seed", seed, 0), whole("trial", trial, 0))


class Trial(NamedTuple):
    """What is kept of a trial. The margin is a proved lower bound, if one was asked for."""

    number: int
    verdict: str
    margin: str = ""


@dataclass(frozen=True, eq=False)
class Experiment:
    """The data and the options that all trials share. It goes to each worker once."""

    pair: Pair
    radius: Fraction
    seed: int
    margins: bool
    time_limit: float | None

    @classmethod
    def of(cls, pair: Pair, seed: Any, margins: Any = False, time_limit: Any = None) -> Experiment:
        """Validate a user's options."""
        given = pair.points.dense()
        own = Matrix(given.values.copy(), given.denominator)  # a rate outlives the call
        pair, points = replace(pair, points=own), Lattice.of(own)
        radius = rational_root(points.squared_norms.max() * points.unit**2, "up")
        if radius > 10**200:
            raise InputError("the data's radius is above 1e200, past what floats can draw with")
        return cls(pair, radius, whole("seed", seed, 0), bool(margins), seconds(time_limit))

    def network(self, law: NetworkLaw, number: int) -> Network:
        """Draw one trial's network."""
        return law.draw(self.pair.points.n_columns, self.radius, self.seed, number)

    def certify(
        self, network: Network, time_limit: float | None = None, notes: dict[str, Any] | None = None
    ) -> Certificate:
        """Prove a network's verdict, and if asked its margin."""
        options = Options(margin="bounds" if self.margins else "skip", time_limit=time_limit)
        return prove(self.pair, network, options, Deadline(time_limit), notes or {})

    def run(self, law: NetworkLaw, number: int) -> Trial:
        """Run one trial."""
        try:
            certificate = self.certify(self.network(law, number), self.time_limit)
        except UndecidedError as error:
            if (certificate := error.partial.certificate) is None:
                return Trial(number, UNDECIDED)
        if certificate.margin is None:
            return Trial(number, INSEPARABLE)
        lower = decimal_root(certificate.margin.lower_squared, 6) if self.margins else ""
        return Trial(number, SEPARABLE, lower)
