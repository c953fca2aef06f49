"""The row builder for an argmax layer: (e_y - e_k) ⊗ (x, 1), on the features after a network."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from certsep.claims.digest import problem_digest
from certsep.claims.separability.claim import Witness
from certsep.claims.separability.inverse import Equations
from certsep.claims.separability.rows import system_to_verify
from certsep.errors import InputError
from certsep.exact.argmax import ArgmaxSystem, Rivals
from certsep.exact.matrix import Indices, Rows
from certsep.network.model import Network
from certsep.problem import Label, Pair, Problem, label_name
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_JOINT_CLASSES


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of some classes. In `points` they all have the positive sign."""

    classes: tuple[Label, ...]
    points: Pair
    rivals: Rivals

    @classmethod
    def of(cls, problem: Problem, classes: Sequence[Label]) -> Sample:
        """Take the rows that have these labels, as files name them."""
        if len(classes) > MAX_JOINT_CLASSES:
            raise InputError(
                f"there are {len(classes):,} classes ({problem.listing()}), and the limit for one "
                f"argmax layer is {MAX_JOINT_CLASSES}; are these the right labels?"
            )
        places = {label_name(label): code for code, label in enumerate(classes)}
        codes = np.array([places.get(name, -1) for name in problem.names])[problem.codes]
        rows = np.flatnonzero(codes >= 0)
        points = problem.points if len(rows) == len(codes) else problem.points.take(rows)
        unsigned = Pair((None, None), rows, np.ones(len(rows), dtype=np.int8), points)
        return cls(tuple(classes), unsigned, Rivals(codes[rows], len(classes)))

    @classmethod
    def whole(cls, problem: Problem) -> Sample:
        """Take every row, of two classes or more."""
        if len(problem.classes) == 1:
            problem.only_pair()
        return cls.of(problem, problem.classes)

    @property
    def origins(self) -> Indices:
        """The row of X behind each row of the system."""
        return np.repeat(self.points.rows, len(self.classes) - 1)

    def named(self, rows: Rows) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Name rows of the system as a file does: by their rows of X, and by their rivals."""
        points, _, rivals = self.rivals.parts(rows)
        return tuple(self.points.rows[points].tolist()), tuple(rivals.tolist())

    def digest(self, network: Network) -> str:
        """Return the digest in which row i, of class c among K, is the positive row Ki + c."""
        numbers = self.points.rows * len(self.classes) + self.rivals.codes
        return problem_digest(dataclasses.replace(self.points, rows=numbers), network)

    def system_to_verify(
        self, network: Network, has_intercept: bool, witness: Witness, deadline: Deadline
    ) -> ArgmaxSystem:
        """Build the system from the points alone."""
        points = system_to_verify(self.points, network, has_intercept, witness, deadline)
        return ArgmaxSystem.of(points, self.rivals)


class JointEquations(Equations):
    """The weights sum to 1, and cancel in the score of each class that they touch.

    The last such class is left out, since the others imply it.
    """

    def __init__(
        self, sample: Sample, rows: Indices, network: Network, precision: int, balanced: bool
    ) -> None:
        super().__init__(sample.points, sample.rivals.parts(rows)[0], network, precision, balanced)
        ones = self.low[self.n_groups - 1 : self.n_groups]
        low, high = (end[self.n_groups - balanced :] for end in (self.low, self.high))
        differences = sample.rivals.differences(rows).T.astype(object)
        signs = differences[(differences != 0).any(axis=1)][:-1]
        self.low = np.vstack([ones, *(np.where(own > 0, low, high) * own for own in signs)])
        self.high = np.vstack([ones, *(np.where(own > 0, high, low) * own for own in signs)])
        self.n_groups = 1
