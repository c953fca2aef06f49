"""The claim about a given classifier, and its witness."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from certsep.claims.envelope import Proof, Result
from certsep.claims.joint.claim import name_classes
from certsep.claims.margin import Margin, describe_margin
from certsep.claims.separability.claim import Claim
from certsep.exact.linear import Integers
from certsep.exact.matrix import Matrix
from certsep.exact.norms import DUAL_NORM, squared_norm
from certsep.exact.system import Plane
from certsep.network.layer import Layer, names_in_problem, parameters_of
from certsep.problem import Label
from certsep.runtime.limits import MAX_JOINT_CLASSES
from certsep.runtime.text import count

_KEEP_ORDER = ("linear", "sigmoid", "tanh")


class Scores(NamedTuple):
    """A linear classifier: a score for each class, or only the second's lead over the first."""

    coef: tuple[tuple[Fraction, ...], ...]
    intercept: tuple[Fraction, ...]

    @classmethod
    def of(cls, coef: Matrix, intercept: Matrix) -> Scores:
        """Take one row a score, and a column."""
        rows = tuple(tuple(map(Fraction, row)) for row in coef.to_objects())
        return cls(rows, tuple(map(Fraction, intercept.to_objects()[:, 0])))

    @classmethod
    def ending(cls, layer: Layer) -> Scores | None:
        """Take a network's last layer, if its outputs are in the order of linear scores."""
        kind, activation = names_in_problem(layer)
        if kind != "dense" or activation not in _KEEP_ORDER or layer.n_outputs > MAX_JOINT_CLASSES:
            return None
        weight, bias = parameters_of(layer)
        return cls.of(weight.dense(), bias)

    def table(self) -> Integers:
        """Return a positive multiple in integers, with one row a class and its intercept last."""
        rows = [(*row, own) for row, own in zip(self.coef, self.intercept, strict=True)]
        table = Matrix.of(rows).over_one_denominator()[0]
        return table if len(table) > 1 else np.vstack([0 * table, table])


def layer_of(table: Integers) -> Plane:
    """Return such a table as a direction for the argmax system."""
    return Plane(tuple(table[:, :-1].ravel()), tuple(table[:, -1]))


def squared_unit(table: Integers, norm: float) -> Fraction:
    """Return the squared lead that a margin of 1 means.

    For two classes that is the normal's squared dual norm. In norm 2 it is 2‖W less its mean row‖².
    """
    pairs = itertools.combinations(table[:, :-1], 2)
    return Fraction(2 * sum(squared_norm(a - b, DUAL_NORM[norm]) for a, b in pairs), len(table))


@dataclass(frozen=True, repr=False)
class ClassifierClaim:
    """What a classifier's certificate states, apart from its evidence.

    Attributes
    ----------
    classes : tuple
        In the order of the scores.
    scores : (coef, intercept)
    layers : int
        How many layers give the features that the scores are computed from.
    norm : 1, 2 or inf
    wrong_rows : tuple of int
    margin : Margin or None
        The classifier's own, or None if any row is wrong.
    optimum : Claim or None
        What is proved of all classifiers on these features, or None if nothing is.
    is_last_layer : bool
        Whether the scores were seen to be the last layer of the network that was given.
    """

    classes: tuple[Label, ...]
    scores: Scores
    layers: int
    norm: float
    wrong_rows: tuple[int, ...]
    margin: Margin | None
    optimum: Claim | None
    is_last_layer: bool = field(default=False, compare=False)

    @property
    def best(self) -> Margin | None:
        """The greatest margin on the same features, or None if none is proved."""
        return self.optimum.margin if self.optimum else None

    def __str__(self) -> str:
        return state_verdict(self) + state_margins(self)

    def __repr__(self) -> str:
        return f"<Claim: {self}>"


@dataclass(frozen=True)
class ClassifierWitness:
    """A rival for each wrong row or, if there is none, for the `nearest` row to a boundary."""

    nearest: tuple[int, ...]
    rivals: tuple[int, ...]
    precision: int | None  # of the enclosures, where features are irrational
    best: Result[Any, Any] | None  # the certificate of the claim's optimum


ClassifierProof = Proof[ClassifierClaim, ClassifierWitness]


def state_errors(claim: ClassifierClaim) -> str:
    """Say how many rows the classifier gets wrong."""
    wrong = len(claim.wrong_rows)
    return f"makes {count(wrong, 'error')}" if wrong else "makes no error"


def state_verdict(claim: ClassifierClaim) -> str:
    """State a claim without its margins."""
    return f"the classifier {state_errors(claim)} on the classes {name_classes(claim.classes)}"


def state_margins(claim: ClassifierClaim) -> str:
    """Go on to say what is proved of its margin, and of the best."""
    text = f"; its margin is {describe_margin(claim.margin)}" if claim.margin else ""
    if claim.best:
        return f"{text}; the best margin on its features is {describe_margin(claim.best)}"
    return f"{text}; every linear classifier on its features errs" if claim.optimum else text
