"""What every operator must say about itself."""

from __future__ import annotations

import abc
import itertools
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from certsep.exact.estimates import Estimate
from certsep.exact.intervals import Intervals
from certsep.exact.limbs import Integers
from certsep.exact.matrix import ExactMatrix

Names = NDArray[Any]  # one a cell; cells of one name are equal


class MissingRuleError(TypeError):
    """An operator was asked for a rule that it lacks."""


class Parts(NamedTuple):
    """An operator as the files and the digest state it. See ``docs/format.md``."""

    name: str
    indices: tuple[Integers, ...] = ()  # each of one axis
    matrices: tuple[ExactMatrix, ...] = ()


class Operator(abc.ABC):
    """A function of one tensor or more, each with a row a point."""

    is_rational: ClassVar[bool]  # if so, `enclose` takes a point to a point, and is the exact rule
    is_linear: ClassVar[bool] = False  # up to a constant

    def parts(self) -> Parts:
        """Say what it is, for a file."""
        raise MissingRuleError(f"{type(self).__name__} has no rule for files")

    def afresh(self) -> Operator:
        """Return the same operator, with nothing that has been computed from it."""
        return self

    def fits(self, *widths: int) -> bool:
        """Whether it takes tensors of these widths."""
        return len(widths) == 1

    @abc.abstractmethod
    def width(self, *widths: int) -> int:
        """Return the number of outputs for inputs of these widths."""

    @abc.abstractmethod
    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        """Enclose the outputs over each row's boxes, with the ends that the format prescribes."""

    @abc.abstractmethod
    def identify(self, *names: Names) -> Names:
        """Name the outputs, so that two of this node share a name only if they are equal."""

    def estimate(self, *estimates: Estimate) -> Estimate:
        """Compute in floats, with a proved error."""
        raise MissingRuleError(f"{type(self).__name__} has no rule for floats")


class Activation(Operator):
    """A function that is applied to each cell by itself."""

    @classmethod
    def parse(cls, name: str) -> Self | None:
        """Return the activation of this class that a user's name means, if there is one."""
        return found if (found := cls()).name == name else None

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """Its one name in Python and in a network file."""

    @property
    def name_in_problem(self) -> str:
        """Its name in a problem file and in the digest."""
        return self.name

    def parts(self) -> Parts:
        return Parts(self.name_in_problem)

    def as_onnx(self) -> tuple[Activation, str | None, dict[str, float | str]]:
        """Return the nearest activation that ONNX holds, its operator and its attributes."""
        raise MissingRuleError(f"{self.name} has no rule for ONNX")

    def width(self, *widths: int) -> int:
        return widths[0]

    def identify(self, *names: Names) -> Names:
        return names[0]


def cell_by_cell(*names: Names) -> Names:
    """Name outputs that depend only on what stands in the same place of each table."""
    return np.asarray(np.frompyfunc(lambda *given: given, len(names), 1)(*names))


def by_row_and_neuron(inputs: Names, neurons: list[Hashable]) -> Names:
    """Name outputs that depend only on a row's inputs and on what a neuron computes."""
    rows, columns = _numbered(map(tuple, inputs)), _numbered(neurons)
    pairs = itertools.product(rows, columns)
    return np.fromiter(pairs, dtype=object).reshape(len(rows), len(columns))


def _numbered(keys: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]
