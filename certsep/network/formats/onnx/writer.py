"""Networks as ONNX files, which hold only floats."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network import folding
from certsep.network.formats.onnx.model import OnnxModel
from certsep.network.formats.onnx.reader import read_model
from certsep.network.graph import Graph
from certsep.network.layer import Layers, folded_graph, is_folded, is_pool, parameters_of, stated
from certsep.network.ops.affine import Affine
from certsep.network.ops.cells import Add, Join, Product, Scale, Select
from certsep.network.ops.conv import Conv
from certsep.network.ops.functions import InverseRoot
from certsep.network.ops.operator import Activation, MissingRuleError, Operator
from certsep.network.ops.pool import MaxPool
from certsep.runtime import limits
from certsep.runtime.files import PathLike, import_extra, write_bytes

_OPSET, _GELU_OPSET = 16, 20  # the first is old enough for any runtime in use
_MOST_WRITTEN_OUT = 2**24  # cells of a sparse layer that is written as a matrix


def require_exportable(layers: Layers, path: PathLike) -> None:
    """Refuse layers that cannot be written as arrays of a reasonable size."""
    import_extra("onnx", "onnx", path)
    nodes = (node for layer in layers for node in stated(layer).graph.nodes)
    matrices = (matrix for node in nodes for matrix in node.operator.parts().matrices)
    if sum(8 * each.n_rows * each.most_terms for each in matrices) > limits.MAX_FILE_BYTES:
        raise _refusal(path, f"it could pass the limit of {limits.MAX_FILE_BYTES:,} bytes")


def write_onnx(layers: Layers, path: PathLike, _version: int) -> Layers:
    """Write float32 if that is exact, and otherwise float64. Return what the file holds."""
    if not layers:
        raise _refusal(path, "a network without layers has no width, which ONNX needs")
    try:
        writer = _Writer(layers, import_extra("onnx", "onnx", path))
    except OverflowError:
        raise _refusal(path, "a number of the network is too large for a float") from None
    data = writer.model().SerializeToString()
    write_bytes(path, data)
    return read_model(OnnxModel(data, path)).first(None) if writer.has_rounded else layers


def _refusal(path: PathLike, why: str) -> InputError:
    return InputError(f"cannot write {path}: {why}; save it as .npz")


def _graphs(layers: Layers) -> list[Graph]:
    """Return each layer's operators. A plain network is written so that it reads back the same."""
    is_plain = all(is_folded(layer) and not is_pool(layer) for layer in layers)
    found = []
    for layer in layers:
        graph = stated(layer).graph
        gathers = any(
            isinstance(x, Select) or (isinstance(x, Affine) and isinstance(x.weight, SparseMatrix))
            for x, _ in graph.nodes
        )
        is_short = is_plain and layer.n_inputs * layer.n_outputs <= _MOST_WRITTEN_OUT
        if is_short and (gathers or layer.kind == "sparse"):
            (weight, bias), (_, activation) = parameters_of(layer), folded_graph(layer).nodes
            if weight.numbers.is_native and bias.is_native:  # folding may need longer numbers
                graph = Graph.chain([Affine(weight.dense(), bias), activation.operator])
        found.append(graph)
    return found


class _Writer:
    """The nodes for some layers. Between operators, a tensor has one flat row an example."""

    def __init__(self, layers: Layers, onnx: Any) -> None:
        self._onnx, self._layers, self.has_rounded = onnx, layers, False
        self._nodes: list[Any] = []
        self._arrays: dict[str, NDArray[Any]] = {}
        ends = ["input"]
        for number, graph in enumerate(_graphs(layers), start=1):
            own: list[str] = []
            for each, inputs in graph.nodes:
                own.append(
                    self._write(each, *(own[k - 1] if k > 0 else ends[k - 1] for k in inputs))
                )
            if own[-1] in ends:
                self._node("Identity", own[-1])
            ends.append("output" if number == len(layers) else f"layer{number}")
            self._nodes[-1].output[0] = ends[-1]

    def model(self) -> Any:
        helper, arrays = self._onnx.helper, self._arrays
        dtype = np.result_type(
            np.float32, *{x.dtype for x in arrays.values() if x.dtype.kind == "f"}
        )
        kind = helper.np_dtype_to_tensor_dtype(dtype)
        graph = helper.make_graph(
            self._nodes,
            "network",
            [helper.make_tensor_value_info("input", kind, ["N", self._layers[0].n_inputs])],
            [helper.make_tensor_value_info("output", kind, ["N", self._layers[-1].n_outputs])],
            [
                self._onnx.numpy_helper.from_array(
                    x.astype(dtype) if x.dtype.kind == "f" else x, name
                )
                for name, x in arrays.items()
            ],
        )
        has_gelu = any(node.op_type == "Gelu" for node in self._nodes)
        opsets = [helper.make_opsetid("", _GELU_OPSET if has_gelu else _OPSET)]
        version = helper.find_min_ir_version_for(opsets)
        return helper.make_model(
            graph, opset_imports=opsets, ir_version=version, producer_name="certsep"
        )

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = []
        for each in inputs:
            names.append(each if isinstance(each, str) else f"c{len(self._arrays)}")
            if not isinstance(each, str):
                self._arrays[names[-1]] = each
        output = f"t{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def _floats(self, matrix: ExactMatrix) -> NDArray[Any]:
        numbers = folding.to_numbers(matrix.numbers)
        numbers = numbers if matrix.numbers.is_float else numbers.astype(object)
        near = folding.narrowed(numbers.astype(np.float64))
        self.has_rounded |= not (near == numbers).all()
        return near

    def _reshaped(self, x: str, *shape: int) -> str:
        return self._node("Reshape", x, _integers([-1, *shape]))

    @functools.singledispatchmethod
    def _write(self, operator: Operator, *inputs: str) -> str:
        raise MissingRuleError(f"{type(operator).__name__} has no rule for ONNX")

    @_write.register
    def _(self, operator: Activation, x: str) -> str:
        near, name, attributes = operator.as_onnx()
        self.has_rounded |= near.name != operator.name
        return self._node(name, x, **attributes) if name else x

    @_write.register
    def _(self, operator: InverseRoot, x: str) -> str:
        x = self._node("Max", x, self._floats(Matrix.of([[operator.least]])))
        return self._node("Reciprocal", self._node("Sqrt", x))

    @_write.register
    def _(self, operator: Add | Product, x: str, y: str) -> str:
        return self._node("Add" if isinstance(operator, Add) else "Mul", x, y)

    @_write.register
    def _(self, operator: Join, *inputs: str) -> str:
        return self._node("Concat", *inputs, axis=1)

    @_write.register
    def _(self, operator: Select, x: str) -> str:
        x = self._node("Gather", x, _integers(operator.columns.clip(0)), axis=1)
        is_kept = operator.columns >= 0
        return x if is_kept.all() else self._node("Mul", x, is_kept.astype(np.float32))

    @_write.register
    def _(self, operator: Scale, x: str) -> str:
        factors = folding.to_numbers(operator.factors)
        if factors.dtype == object and factors.all() and folding.narrowed(factors).dtype == object:
            x = self._node("Div", x, self._floats(folding.to_matrix(folding.inverted(factors))))
        elif (factors != 1).any():
            x = self._node("Mul", x, self._floats(operator.factors))
        return self._node("Add", x, self._floats(operator.offsets))

    @_write.register
    def _(self, operator: MaxPool, x: str) -> str:
        members = self._node(
            "Gather", x, _integers(operator.groups.columns[_entries(operator.groups)[0]]), axis=1
        )
        pooled = self._node("MaxPool", members, kernel_shape=[operator.groups.most_terms])
        return self._reshaped(pooled, operator.width())

    @_write.register
    def _(self, operator: Affine, x: str) -> str:
        weight, bias = operator.weight, self._floats(operator.bias)[:, 0]
        if not isinstance(weight, SparseMatrix) or not weight.most_terms:
            return self._node(
                "Gemm", x, self._floats(weight.dense(limits.MAX_CELLS)), bias, transB=1
            )
        entries, is_real = _entries(weight)
        terms = self._node("Gather", x, _integers(weight.columns[entries]), axis=1)
        terms = self._node("Mul", terms, self._floats(weight)[0, weight.picks[entries]] * is_real)
        return self._node("Add", self._node("ReduceSum", terms, _integers([2]), keepdims=0), bias)

    @_write.register
    def _(self, operator: Conv, x: str) -> str:
        x, axes = self._reshaped(x, *operator.shape[1:]), operator.axes
        weight, bias = self._floats(operator.weight), self._floats(operator.bias)[:, 0]
        if not axes:
            return self._reshaped(self._node("Gemm", x, weight, bias, transB=1), operator.width())
        _, kernel, strides, dilations, before, after = map(list, zip(*axes, strict=True))
        weight = weight.reshape(len(weight), weight.shape[1] // math.prod(kernel), *kernel)
        how = {"strides": strides, "dilations": dilations, "pads": before + after}
        found = self._node("Conv", x, weight, bias, group=operator.n_groups, **how)
        return self._reshaped(found, operator.width())


def _integers(values: Sequence[int] | NDArray[Any]) -> NDArray[np.int64]:
    return np.array(values, dtype=np.int64)


def _entries(matrix: SparseMatrix) -> tuple[NDArray[Any], NDArray[Any]]:
    """List each row's entries, repeating the last to make one length, and mark the real ones."""
    wanted, stops = matrix.starts[:-1, None] + np.arange(matrix.most_terms), matrix.starts[1:, None]
    return np.minimum(wanted, stops - 1), wanted < stops
