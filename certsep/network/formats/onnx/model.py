"""An ONNX file's nodes and constants as plain values, with sizes and paths checked first."""

import ast
import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from certsep.errors import InputError
from certsep.network.folding import Numbers
from certsep.network.graph import UnsupportedError
from certsep.runtime import limits
from certsep.runtime.files import PathLike, decoding, import_extra, reading
from certsep.runtime.text import quoted

_ONNX = "ONNX, and is cut short or damaged"
FLOATS = {1: 4, 10: 2, 11: 8, 16: 2}  # the bytes of float, float16, double and bfloat16
INTEGERS = {6: 4, 7: 8, 9: 1}  # and of int32, int64 and bool
BOOL = 9


class Node(NamedTuple):
    """One operation. An optional input that is left out before another has an empty name."""

    operator: str
    place: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]
    modules: list[str]  # those that it is part of, from the outermost in


class OnnxModel:
    """A parsed file."""

    def __init__(self, data: bytes, path: PathLike) -> None:
        self.path, self._onnx = path, import_extra("onnx", "onnx", path)
        with decoding(str(path), _ONNX):
            model = self._onnx.load_model_from_string(data)
            self._graph = graph = model.graph
            self.nodes = [self._node(node, at) for at, node in enumerate(graph.node, start=1)]
        if not graph.output or not model.opset_import:
            raise InputError(f"{path} is cut short or is not an ONNX model: it has no whole graph")
        own = (each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
        self.opset: int = next(own, 1)
        # A classifier's labels are left off where it also gives its scores.
        scores = [x for x in graph.output if x.type.tensor_type.elem_type in (0, *FLOATS)]
        self.outputs: list[str] = [output.name for output in scores or graph.output]
        self.initializers = {tensor.name: tensor for tensor in graph.initializer}

    def _node(self, node: Any, number: int) -> Node:
        domain = "" if node.domain in ("", "ai.onnx") else f"{node.domain}."
        place = f"node {quoted(node.name) if node.name else number}"
        attributes = {a.name: self._onnx.helper.get_attribute_value(a) for a in node.attribute}
        operator = f"{domain}{node.op_type}"[:80]
        inputs = list(node.input)
        while inputs and not inputs[-1]:
            inputs.pop()
        return Node(operator, place, inputs, list(node.output), attributes, _modules(node))

    def only_input(self) -> tuple[str, int, list[int | None]]:
        """Return the input's name, type and shape, with None for a size that is not fixed."""
        inputs = [each for each in self._graph.input if each.name not in self.initializers]
        if len(inputs) != 1:
            raise InputError(f"{self.path} has {len(inputs)} inputs; a network must have one")
        name, tensor = inputs[0].name, inputs[0].type.tensor_type
        if tensor.elem_type not in FLOATS:
            raise InputError(f"{self.path}: the input {quoted(name)} is not a tensor of floats")
        shape = [axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim]
        if not 0 < len(shape) <= 32 or None in (shape[1:] or shape):
            raise InputError(
                f"{self.path}: the input {quoted(name)} needs a fixed shape, apart from the batch"
            )
        return name, tensor.elem_type, shape

    def numbers(self, tensor: Any) -> Numbers:
        """Return a stored tensor: as floats, int64 or bool."""
        where = f"{self.path}, tensor {quoted(tensor.name)}"
        if (size := (FLOATS | INTEGERS).get(tensor.data_type)) is None:
            raise UnsupportedError(f"takes {quoted(tensor.name)}, whose type is not supported")
        if min(tensor.dims, default=0) < 0:
            raise InputError(f"{where} has a negative size")
        limits.require_cells(tensor.dims, where)
        if tensor.data_location == self._onnx.TensorProto.EXTERNAL:
            tensor.raw_data = self._external(tensor, math.prod(tensor.dims) * size, where)
            tensor.data_location = self._onnx.TensorProto.DEFAULT
        with decoding(where, _ONNX):
            array: Numbers = self._onnx.numpy_helper.to_array(tensor)
        if tensor.data_type in INTEGERS:
            return array if tensor.data_type == BOOL else array.astype(np.int64)
        with np.errstate(invalid="ignore"):
            return array.astype(np.float32) if size == 2 else array

    def _external(self, tensor: Any, n_bytes: int, where: str) -> bytes:
        """Read weights that are kept in another file, which must be in the model's own folder."""
        given = {entry.key: entry.value for entry in tensor.external_data}
        folder = Path(os.path.realpath(Path(self.path).parent))
        with decoding(where, _ONNX):
            location, offset = given["location"], int(given.get("offset", 0))
            target, length = Path(os.path.realpath(folder / location)), given.get("length", n_bytes)
            is_right_length, is_there = int(length) == n_bytes, target.is_file()
        if not target.is_relative_to(folder):
            raise InputError(f"{where} is kept in {quoted(location)}, outside the model's folder")
        if not is_there:
            raise InputError(f"{where} is kept in {quoted(location)}, which is missing")
        limits.require_expansion(n_bytes, where)
        with reading(target) as file:
            if not is_right_length or not 0 <= offset <= file.seek(0, os.SEEK_END) - n_bytes:
                raise InputError(f"{where} is cut short in {quoted(location)}")
            file.seek(offset)
            return file.read(n_bytes)


def _modules(node: Any) -> list[str]:
    """Read what either of torch's exporters records of where a node came from."""
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.name_scopes":
            return [str(name) for name in ast.literal_eval(entry.value)[1:-1]]
    found = [""]
    for part in node.name.split("/")[1:-1] if node.name.startswith("/") else []:
        # A path such as /block/block.0/conv/Conv repeats a parent's name before a number.
        head, dot, _ = part.rpartition(".")
        is_repeated = dot and f".{found[-1]}".endswith(f".{head}")
        found.append(
            f"{found[-1]}.{part.removeprefix(head + dot) if is_repeated else part}".lstrip(".")
        )
    return found[1:]
