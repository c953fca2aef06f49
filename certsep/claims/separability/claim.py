"""The claim that two classes are, or are not, separable; and the witness that proves it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from certsep.claims.envelope import Proof
from certsep.claims.margin import Margin, describe_margin
from certsep.exact.common_point import NearInverse
from certsep.exact.system import Plane, Weights
from certsep.network.model import Network
from certsep.problem import Label, Pair
from certsep.runtime.text import count, printable


@dataclass(frozen=True, repr=False)
class Claim:
    """What a certificate states, apart from its evidence.

    Attributes
    ----------
    classes : (negative, positive)
    fit_intercept : bool
        False when the claim is about planes through the origin only.
    margin : Margin or None
        None when the classes are inseparable.
    """

    classes: tuple[Label, Label]
    fit_intercept: bool
    margin: Margin | None
    _layers: int = field(compare=False)  # for display; the digest is what names the network

    @property
    def separable(self) -> bool:
        """Whether a hyperplane has the two classes strictly on opposite sides."""
        return self.margin is not None

    def __str__(self) -> str:
        margin = f"; the maximum margin is {describe_margin(self.margin)}" if self.margin else ""
        return state_verdict(self) + margin

    def __repr__(self) -> str:
        return f"<Claim: {self}>"


@dataclass(frozen=True)
class Inverse:
    """Nearly the inverse of the equations for irrational weights. See ``docs/format.md``."""

    matrix: tuple[tuple[int, ...], ...]
    denominator: int
    layers: int
    balanced: bool
    relations: tuple[tuple[int, ...], ...] | None = None  # only a piecewise witness has them


class Support(NamedTuple):
    """A witness's own copy of its rows, and the network that gives their features."""

    pair: Pair
    network: Network


@dataclass(frozen=True)
class Witness:
    """Weights, which bound the margin from above, and a plane if it is positive."""

    plane: Plane | None
    weights: Weights
    precision: int | None = None  # of the enclosures, where features are irrational
    inverse: Inverse | None = None  # in place of weights, which then only list their rows
    is_bisected: bool = False  # in place of a plane, which is then the bisector of the weights' gap
    near_inverse: NearInverse | None = None  # with it, the weights are only near the true ones
    support: Support | None = field(default=None, compare=False, repr=False)  # never verified

    @property
    def is_short(self) -> bool:
        """Whether the plane or the exact weights are left out. See `short`."""
        return self.is_bisected or self.near_inverse is not None


PairProof = Proof[Claim, Witness]


def layers_of(claim: Claim) -> int:
    """Return the number of layers that a claim is said to follow."""
    return claim._layers


def after_layers(claim: Claim, layers: int) -> Claim:
    """Return the claim, said to follow this many layers."""
    return dataclasses.replace(claim, _layers=layers)


def name_classes(classes: Sequence[object]) -> str:
    """Name the two sides of a claim."""
    negative, positive = classes
    if negative is None:
        return f"{printable(positive)} and the rest"
    return f"{printable(negative)} and {printable(positive)}"


def state_verdict(claim: Claim) -> str:
    """State a claim without its margin."""
    text = name_classes(claim.classes)
    text += " are linearly separable" if claim.separable else " are not linearly separable"
    text += "" if claim.fit_intercept else " by a plane through the origin"
    return text + (f" after {count(claim._layers, 'layer')}" if claim._layers else "")
