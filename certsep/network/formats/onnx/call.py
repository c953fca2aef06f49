"""One node with its operands, and the table in which each supported ONNX operator has its rule."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from certsep.network.builder import Builder, Tensor, Value
from certsep.network.cuts import Role
from certsep.network.folding import Numbers
from certsep.network.formats.onnx.model import Node
from certsep.network.graph import UnsupportedError

Lower = Callable[["Call"], Any]  # gives a value, a tuple of one an output, or a list as a sequence


@dataclass
class Call:
    """A node about to be lowered. An operand that is left out is None."""

    builder: Builder
    node: Node
    operands: list[Any]
    types: list[int]  # of the operands, as ONNX numbers them
    opset: int
    batch: int = 1  # the size of a fixed batch, of which one example is followed
    is_module: bool = False  # whether the node means what torch does
    works_across_first: bool = False  # whether it did anything along the first axis

    @property
    def given(self) -> Mapping[str, Any]:
        return self.node.attributes

    @property
    def x(self) -> Tensor:
        """The first operand, for a rule that takes no other from the input."""
        return self.operands[0]  # type: ignore[no-any-return]

    def constant(self, at: int, attribute: str = "") -> Numbers | None:
        """Return an optional operand, which earlier opsets may have as an attribute."""
        if attribute in self.given:
            return np.array(self.given[attribute])
        value = self.operands[at] if at < len(self.operands) else None
        if isinstance(value, Tensor | list):
            raise UnsupportedError(f"needs a constant as its input {at + 1}")
        return value

    def integers(self, at: int, attribute: str = "") -> list[int] | None:
        """Do the same for a short list of whole numbers."""
        if (value := self.constant(at, attribute)) is None:
            return None
        if value.ndim > 1 or value.size > 2**12 or any(x != int(x) for x in value.flat):
            raise UnsupportedError(f"needs a list of integers as its input {at + 1}")
        return list(map(int, value.flat))

    def numbers(self, at: int) -> Numbers:
        """Return a constant operand of the arithmetic on a tensor."""
        if (value := self.constant(at)) is None or not value.size:
            raise UnsupportedError("has an empty constant")
        if value.dtype == bool:
            raise UnsupportedError("takes a constant whose type is not supported")
        return value.astype(object) if value.dtype.kind == "i" else value

    def value(self, at: int) -> Value:
        """Return a tensor or such a constant."""
        return self.operands[at] if isinstance(self.operands[at], Tensor) else self.numbers(at)

    def scalar(self, attribute: str, default: float) -> Numbers:
        """Return an attribute as ONNX stores it."""
        return np.array(self.given.get(attribute, default), dtype=np.float32)

    def axes(self, listed: Sequence[int], rank: int) -> list[int]:
        """Count axes from the front."""
        found = [axis % rank for axis in listed if -rank <= axis < rank]
        if len(set(found)) != len(listed):
            raise UnsupportedError(f"has the axes {list(listed)} for a tensor of {rank}")
        self.works_across_first |= 0 in found
        return found

    def axis(self, default: int, rank: int) -> int:
        """Do the same for the attribute ``axis``."""
        return self.axes([self.given.get("axis", default)], rank)[0]


class Rule(NamedTuple):
    """How an operator is lowered, how many inputs it may have, and its attributes' types."""

    lower: Lower
    role: Role
    n_inputs: range
    attributes: Mapping[str, type]
    takes_constants: bool  # whether it can also be worked out on constants alone
    n_tensors: int  # how many of its first inputs may come from the model's input


RULES: dict[str, Rule] = {}
MANY = 2**12


def rule(
    names: str,
    role: Role,
    n_inputs: tuple[int, int] = (1, 1),
    *,
    constants: bool = False,
    tensors: int = 1,
    **attributes: type,
) -> Callable[[Lower], Lower]:
    """List a function as the rule of some operators."""

    def listed(lower: Lower) -> Lower:
        counts = range(n_inputs[0], n_inputs[1] + 1)
        found = Rule(lower, role, counts, attributes, constants, tensors)
        RULES.update(dict.fromkeys(names.split(), found))
        return lower

    return listed


def rule_for(node: Node) -> Rule:
    """Refuse any operator, or any attribute, whose meaning is not implemented here."""
    if (found := RULES.get(node.operator)) is None:
        raise UnsupportedError("is not supported")
    if len(node.inputs) not in found.n_inputs or not all(node.inputs[: found.n_inputs.start]):
        raise UnsupportedError(f"has {len(list(filter(None, node.inputs)))} inputs")
    for name, value in node.attributes.items():
        if not _is_of(value, found.attributes.get(name)):
            raise UnsupportedError(f"is not supported with this attribute {name}")
    return found


def _is_of(value: object, kind: Any) -> bool:
    if isinstance(value, list):
        return kind is object or (
            kind in (list, list[float])
            and all(_is_of(x, int if kind is list else float) for x in value)
        )
    return kind is object or (type(value) is kind and (kind is not float or math.isfinite(value)))  # type: ignore[arg-type]
