"""Following one example through an ONNX graph, for as long as its operators are known."""

import collections
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from certsep.errors import InputError
from certsep.network.builder import Builder, Tensor
from certsep.network.cuts import Cuts, Role
from certsep.network.folding import Numbers
from certsep.network.formats.loaded import LoadedNetwork
from certsep.network.formats.onnx import operators, shapes  # noqa: F401  (they list their rules)
from certsep.network.formats.onnx.call import Call, Rule, rule_for
from certsep.network.formats.onnx.model import Node, OnnxModel
from certsep.network.graph import UnsupportedError
from certsep.network.ops.conv import Conv
from certsep.network.ops.pool import MaxPool
from certsep.runtime.files import PathLike, read_bytes
from certsep.runtime.limits import MAX_CONNECTIONS
from certsep.runtime.text import listing, option, quoted

_LEFT_OFF = ("Softmax", "LogSoftmax")
_REARRANGING = ("Identity", "Flatten", "Reshape", "Transpose")
_AFTER_THE_END = (*_REARRANGING, "Squeeze", "Unsqueeze", "Cast", "ai.onnx.ml.ZipMap")
_MAY_BE_INFINITE = ("Clip", "Cast", "CastLike")
# What a chain is made of. Layer numbers and digests rest on these two lists, so they never grow.
_FOLDED = (*_REARRANGING, "Constant", "Add", "Sub", "Mul")
_CHAINED = (*_FOLDED, "MatMul", "Gemm", "Conv", "MaxPool", "Relu", "LeakyRelu", "Sigmoid", "Tanh")


def read_onnx(path: PathLike) -> LoadedNetwork:
    """Read the layers up to the end, or up to the first node that cannot be followed."""
    return read_model(OnnxModel(read_bytes(path), path))


def read_model(model: OnnxModel, *, is_module: bool = False) -> LoadedNetwork:
    """Do the same for a parsed model, which may have been exported from a module just now."""
    first, *rest = model.only_input()[2]
    shape = [size or 1 for size in rest]
    if first in (None, 1) or not shape:
        return _Walk(model, [first or 1, *shape], 1, is_module).run()
    # The first axis is a batch of fixed size, unless the graph works across it.
    batched = _Walk(model, [1, *shape], first or 1, is_module)
    loaded = batched.run()
    # If a chain of layers ends before any example meets another, they are those of one example.
    if not batched.mixes_examples or batched.has_left_layers:
        return loaded
    return _Walk(model, [first or 1, *shape], 1, is_module).run()


class _Walk:
    """One pass over the nodes that the outputs depend on."""

    def __init__(self, model: OnnxModel, shape: Sequence[int], batch: int, is_module: bool) -> None:
        self._model, self._batch, self._is_module = model, batch, is_module
        self._current, kind, _ = model.only_input()
        self._nodes = _needed(model)
        self._uses = collections.Counter(x for node in self._nodes for x in node.inputs)
        try:
            self._builder = Builder(shape)
        except UnsupportedError as error:
            raise InputError(f"{model.path}: the input {error}") from None
        self._cuts = Cuts(self._builder)
        self._values: dict[str, Any] = {self._current: self._builder.input}  # or why there is none
        self._types = {self._current: kind}
        self._unchained: set[str] = set()  # constants that a chain could not have worked out
        self._live: dict[str, Tensor] = {}  # the tensors that are still to be used
        self._followed: list[Node] = []
        self._left_off: dict[str, str] = {}  # the tensors after a final softmax, and its operator
        self._n_connections = 0
        self._bare: tuple[int, str] | None = None
        self.mixes_examples = False

    @property
    def has_left_layers(self) -> bool:
        return self._cuts.n_fixed > 0

    def run(self) -> LoadedNetwork:
        final = _final_softmaxes(self._nodes)
        for at, node in enumerate(self._nodes):
            if not any(_varies(self._values.get(name)) for name in node.inputs):
                self._fold(node)
                continue
            ends = self._cuts.ends.copy()
            try:
                self._follow(node, is_final=at in final)
            except UnsupportedError as error:
                self._cuts.ends = ends
                return self._stopped(node, error)
        return self._finished()

    def _finished(self) -> LoadedNetwork:
        path, values = self._model.path, self._values
        outputs = [name for name in self._model.outputs if isinstance(values.get(name), Tensor)]
        if not outputs:
            raise InputError(f"{path}: the nodes from its input end at no output")
        order = list(values)
        *others, name = sorted(
            dict.fromkeys(outputs), key=lambda x: (values[x].node, order.index(x))
        )
        try:
            if not self._cuts.is_chain:
                self._cuts.keep(values[each] for each in others)
            before, output = values[name], self._cuts.finish(values[name])
        except UnsupportedError as error:
            raise InputError(f"{path}: the last layer {error}") from None
        values.update({text: output for text, x in values.items() if x is before})
        notices = []
        if name in self._left_off:
            notices.append(f"{path}: the final {self._left_off[name]} is left off")
        if others:
            notices.append(
                f"{path} has several outputs, and {quoted(name)} is taken; choose "
                f"{listing(list(map(quoted, others)))} with {option('until')}"
            )
        notice = "; ".join(notices) or None
        return LoadedNetwork(self._cuts.layers(self._names()), path, (), notice, None, self._bare)

    def _stopped(self, node: Node, error: UnsupportedError) -> LoadedNetwork:
        path, cuts = self._model.path, self._cuts
        is_bare = Role.CONSTANT in cuts.takes
        if cuts.may_grow and not self._is_whole() and not (self._cuts.is_chain and is_bare):
            cuts.ends.pop()  # as in x * sigmoid(x), it would end with half an activation
            is_bare = False
        layers = cuts.layers(self._names(node.modules))
        notice = self._without_activation(len(layers), node) if is_bare else None
        refusal = f"{path}: the operator {node.operator} ({node.place}) {error}"
        return LoadedNetwork(layers, path, (), notice, refusal, self._bare)

    def _without_activation(self, depth: int, node: Node) -> str:
        return f"{self._model.path}: layer {depth} ends before {node.operator}, with no activation"

    def _is_whole(self) -> bool:
        """Whether nothing inside the last layer is still to be used."""
        start, end = [0, 0, *self._cuts.ends][-2:]
        start -= not self._cuts.has_product  # then its input is inside an activation too
        return not any(start < x.node < end for x in self._live.values())

    def _follow(self, node: Node, *, is_final: bool) -> None:
        cuts = self._cuts
        if is_final:
            self._left_off[node.outputs[0]] = node.operator
            node = node._replace(operator="Identity", attributes={})
        elif node.operator == "LogSoftmax":
            raise UnsupportedError("is supported only at the end, where it is left off")
        elif node.inputs[0] in self._left_off:
            self._left_off[node.outputs[0]] = self._left_off[node.inputs[0]]
        rule = rule_for(node)
        call = self._call(node, rule)
        if cuts.is_chain and not self._is_chained(call, rule):
            is_half = not cuts.takes and not self._is_whole() and node.operator == "Mul"
            cuts.leave_chain(fixed=not (self._is_module or is_half))
            if Role.CONSTANT in cuts.takes and not cuts.may_grow:
                self._bare = len(cuts.ends), self._without_activation(len(cuts.ends), node)
        elif cuts.is_chain:
            call.operands[0] = cuts.prepared(rule.role, call.operands[0])
        tensors = [each for each in call.operands if isinstance(each, Tensor)]
        role = self._role(rule, node, len(tensors))
        try:
            outputs = self._lowered(call, rule)
        finally:  # with one example in the place of many, shapes may not even fit
            self.mixes_examples = self._batch > 1 and call.works_across_first
        if isinstance(first := outputs[0], Tensor):
            self._require_one_example(call, tensors, first)
            if cuts.is_chain and self._outgrows_chain(role, tensors[0], first):
                cuts.leave_chain(fixed=not self._is_module)
            cuts.follow(role, node.operator, tensors, first)
            self._current = node.outputs[0]
        self._followed.append(node)
        self._store(call, outputs)

    def _is_chained(self, call: Call, rule: Rule) -> bool:
        node = call.node
        varying = [x for x, each in zip(node.inputs, call.operands, strict=True) if _varies(each)]
        # As in x * sigmoid(x), an activation may be only a part of the layer's own.
        is_part = rule.role is Role.ACTIVATION and self._uses[self._current] > 1
        return (
            node.operator in _CHAINED
            and varying == [self._current]
            and not is_part
            and node.attributes.get("alpha", 0) * (node.operator == "LeakyRelu") >= 0
            and (self._is_module or self._unchained.isdisjoint(node.inputs))
        )

    def _outgrows_chain(self, role: Role, x: Tensor, output: Tensor) -> bool:
        """Whether an operation broadcast the tensor, or made too many connections to write out."""
        if role is Role.CONSTANT:
            return output.layout.size != x.layout.size
        for each, _ in self._builder.nodes[x.node :] if role is not Role.MOVE else ():
            if isinstance(each, Conv):
                self._n_connections += each.width() * each.weight.n_columns
            elif isinstance(each, MaxPool):
                self._n_connections += len(each.groups.columns)
        return self._n_connections > MAX_CONNECTIONS

    def _role(self, rule: Rule, node: Node, n_tensors: int) -> Role:
        if n_tensors > 1 and rule.role is Role.CONSTANT:
            return Role.OTHER
        if rule.role is Role.POOL and node.operator.startswith("Reduce"):
            # A mean is no layer while what it averages is still needed, as in a LayerNorm.
            is_inside = self._uses[node.inputs[0]] > 1 or not self._is_whole()
            return Role.OTHER if is_inside else Role.POOL
        return rule.role

    def _require_one_example(self, call: Call, tensors: list[Tensor], output: Tensor) -> None:
        """In a fixed batch, refuse an operation that does not keep the examples first and apart."""
        ranks = {len(each.shape) for each in tensors}
        is_lifted = call.node.operator not in (*_REARRANGING, "Unsqueeze") and (
            len(ranks) > 1 or len(output.shape) > max(ranks, default=32)
        )
        if self._batch > 1 and (call.works_across_first or is_lifted or output.shape[:1] != (1,)):
            self.mixes_examples = True
            raise UnsupportedError("works across the batch")

    def _call(self, node: Node, rule: Rule) -> Call:
        operands = [self._value(name) if name else None for name in node.inputs]
        for at, each in enumerate(operands):
            if at >= rule.n_tensors and _varies(each):
                raise UnsupportedError(f"needs a constant as its input {at + 1}")
            if isinstance(each, list) != (node.operator == "SequenceAt" and at == 0):
                raise UnsupportedError(f"has an input {at + 1} of the wrong type")
            if node.operator not in _MAY_BE_INFINITE and not _is_finite(each):
                raise UnsupportedError(f"has a NaN or an infinity in its input {at + 1}")
        types = [self._types.get(name, 0) for name in node.inputs]
        batch = self._batch if any(map(_varies, operands)) else 1
        return Call(self._builder, node, operands, types, self._model.opset, batch, self._is_module)

    def _lowered(self, call: Call, rule: Rule) -> tuple[Any, ...]:
        try:
            found = rule.lower(call)
        except (ValueError, IndexError, OverflowError, ZeroDivisionError):  # from NumPy, on shapes
            shape = getattr(call.operands[0], "shape", ())
            raise UnsupportedError(f"does not fit a tensor of shape {shape}") from None
        return found if isinstance(found, tuple) else (found,)

    def _store(self, call: Call, outputs: Sequence[Any]) -> None:
        node = call.node
        for name, value in zip(node.outputs, outputs, strict=False):
            self._values[name], self._types[name] = value, call.types[0]
            if isinstance(value, Tensor) and self._uses[name]:
                self._live[name] = value
        self._uses.subtract(node.inputs)
        for name in node.inputs:
            if not self._uses[name]:
                self._live.pop(name, None)
        if node.operator not in _FOLDED or self._unchained.intersection(node.inputs):
            self._unchained.update(
                name for name in node.outputs if not _varies(self._values.get(name))
            )

    def _fold(self, node: Node) -> None:
        """Work out a constant. One that cannot be had stops only the node that needs it."""
        try:
            if node.operator == "Constant":
                name = node.outputs[0]
                self._types[name], self._values[name] = self._literal(node)
                return
            if not (rule := rule_for(node)).takes_constants:
                raise UnsupportedError("is not supported on constants alone")
            if "value" in node.attributes:
                node = node._replace(attributes={"value": self._literal(node)})
            self._store(call := self._call(node, rule), self._lowered(call, rule))
        except UnsupportedError as error:
            if not str(error).startswith("depends on"):  # which names the first cause already
                error = UnsupportedError(
                    f"depends on {node.operator} ({node.place}), which {error}"
                )
            self._values |= dict.fromkeys(node.outputs, error)

    def _literal(self, node: Node) -> tuple[int, Numbers]:
        """Return the type and the value of a node's constant."""
        name, value = next(iter(node.attributes.items()), ("no value", None))
        if name == "value" and hasattr(value, "data_type"):
            return value.data_type, self._model.numbers(value)  # type: ignore[union-attr]
        kinds = set(map(type, value if isinstance(value, list) else [value]))
        if name in ("value_int", "value_ints") and kinds <= {int}:
            return 7, np.array(value, dtype=np.int64)
        if name in ("value_float", "value_floats") and kinds <= {float}:
            return 1, np.array(value, dtype=np.float32)
        raise UnsupportedError(f"is not supported with {name}")

    def _value(self, name: str) -> Any:
        if name not in self._values:
            if (stored := self._model.initializers.get(name)) is None:
                raise UnsupportedError(f"takes {quoted(name)}, which no earlier node gives")
            self._values[name], self._types[name] = self._model.numbers(stored), stored.data_type
        if isinstance(value := self._values[name], UnsupportedError):
            raise value
        return value

    def _names(self, unfinished: Sequence[str] = ()) -> dict[str, Tensor]:
        """Name each module's output, and then every tensor. A second call is ``name@1``."""
        tensors = {text: x for text, x in self._values.items() if isinstance(x, Tensor)}
        tensors = {text: x for text, x in tensors.items() if text not in self._left_off}
        nodes = [node for node in self._followed if node.outputs[0] in tensors]
        modules: dict[str, Tensor] = {}
        for depth in range(max((len(node.modules) for node in nodes), default=0)):
            calls = collections.Counter[str]()
            for names, run in itertools.groupby(nodes, lambda x: x.modules[depth : depth + 1]):  # noqa: B023
                *_, last = run
                for name in names:
                    if last is not nodes[-1] or name not in unfinished:
                        modules[f"{name}@{calls[name]}" if calls[name] else name] = tensors[
                            last.outputs[0]
                        ]
                    calls[name] += 1
        return modules | tensors | (modules if self._is_module else {})


def _varies(value: object) -> bool:
    """Whether a value comes from the model's input."""
    return isinstance(value[0] if isinstance(value, list) and value else value, Tensor)


def _is_finite(value: object) -> bool:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return bool(np.isfinite(value).all())
    return True


def _needed(model: OnnxModel) -> list[Node]:
    """Return, in order, the nodes that lead to an output."""
    wanted, nodes = set(model.outputs), []
    for node in reversed(model.nodes):
        if wanted.intersection(node.outputs):
            wanted.update(filter(None, node.inputs))
            nodes.append(node)
    return nodes[::-1]


def _final_softmaxes(nodes: Sequence[Node]) -> set[int]:
    """Find the softmaxes from which nothing more is computed."""
    used, found = set[str](), set()
    for at, node in reversed(list(enumerate(nodes))):
        is_last = used.isdisjoint(node.outputs)
        if is_last and node.operator in _LEFT_OFF:
            found.add(at)
        if not (is_last and node.operator in _AFTER_THE_END):
            used.update(node.inputs)
    return found
