"""Networks as .npz files. See ``docs/format.md``."""

import json
import operator
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.convert import as_dense, from_cells
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.numbers import fraction_from_hex, to_hex
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network.formats.loaded import LoadedNetwork
from certsep.network.graph import Graph, Node
from certsep.network.layer import (
    KINDS,
    Layer,
    Layers,
    Name,
    checked_widths,
    is_folded,
    is_pool,
    parameters_of,
    stated,
    stated_layer,
)
from certsep.network.ops.conv import Conv
from certsep.network.ops.operator import Parts
from certsep.network.ops.registry import operator_of
from certsep.network.ops.windows import n_cells
from certsep.runtime.arrays import Arrays, arrays_in_npz
from certsep.runtime.files import PathLike, decoding, reading, writing
from certsep.runtime.limits import MAX_CONNECTIONS, MAX_WIDTH
from certsep.runtime.text import quoted

_FORMAT, _VERSIONS = "certsep-network", (1, 2)
_EXACT = "_exact"  # ends the name of an array that holds numbers as text
_SHARED = ("format", "version", "activations", "kinds")
_SPARSE = ("W", "b", "entries", "inputs")
_ARRAYS = {"dense": ("W", "b"), "conv": _SPARSE, "sparse": _SPARSE, "maxpool": ("groups", "inputs")}


def write_npz(layers: Layers, path: PathLike, version: int) -> Layers:
    """Write a network atomically and without loss, in a later version if it needs one."""
    is_plain = version == 1 and all(map(is_folded, layers))
    arrays = _version_1(layers) if is_plain else _version_2(layers)
    with writing(path) as file:
        np.savez_compressed(file, format=_FORMAT, version=1 if is_plain else 2, **arrays)
    return layers


def _version_1(layers: Layers) -> dict[str, Any]:
    arrays: dict[str, Any] = {"activations": np.array([x.activation for x in layers], dtype=str)}
    if any(layer.kind != "dense" for layer in layers):
        arrays["kinds"] = [layer.kind for layer in layers]
    for number, layer in enumerate(layers):
        arrays |= _arrays_of(layer, number)
    return arrays


def _version_2(layers: Layers) -> dict[str, Any]:
    """List the layers as JSON, which names the arrays that hold their numbers."""
    arrays: dict[str, Any] = {}

    def indices(integers: NDArray[Any]) -> str:
        arrays[name := f"I{len(arrays)}"] = integers.astype(np.int32)
        return name

    def matrix(given: ExactMatrix) -> dict[str, Any]:
        arrays.update(_stored(name := f"W{len(arrays)}", given.numbers))
        if not isinstance(given, SparseMatrix):
            return {"numbers": name}
        shape = [given.n_rows, given.n_columns]
        return {"numbers": name, "entries": indices(_entries(given)), "shape": shape}

    def node(each: Node) -> dict[str, Any]:
        name, lists, matrices = each.operator.parts()
        parts = {"indices": list(map(indices, lists)), "matrices": list(map(matrix, matrices))}
        return {"operator": name, "inputs": each.inputs} | parts

    listed = [
        {
            "inputs": layer.n_inputs,
            "steps": layer.activation,
            "folded": is_folded(layer),
            "nodes": list(map(node, stated(layer).graph.nodes)),
            "names": [
                [text, tensor, None if columns is None else indices(columns)]
                for text, tensor, columns in stated(layer).names
            ],
        }
        for layer in layers
    ]
    return arrays | {"layers": np.frombuffer(json.dumps(listed).encode(), dtype=np.uint8)}


def _entries(matrix: SparseMatrix) -> NDArray[Any]:
    return np.column_stack([matrix.rows, matrix.columns, matrix.picks]).astype(np.int32)


def _arrays_of(layer: Layer, k: int) -> dict[str, Any]:
    matrix, column = parameters_of(layer)
    bias = _stored(f"b{k}", column)
    if not isinstance(matrix, SparseMatrix):
        return _stored(f"W{k}", matrix.dense()) | bias
    if is_pool(layer):
        steps = np.arange(matrix.most_terms)
        members = np.minimum(matrix.starts[:-1, None] + steps, matrix.starts[1:, None] - 1)
        return {f"groups{k}": matrix.columns[members], f"inputs{k}": layer.n_inputs}
    pattern = {f"entries{k}": _entries(matrix), f"inputs{k}": layer.n_inputs}
    return _stored(f"W{k}", matrix.numbers) | bias | pattern


def _stored(name: str, matrix: Matrix) -> dict[str, Any]:
    if matrix.is_native:
        return {name: matrix.values if name[0] == "W" else matrix.values[:, 0]}
    text = "\n".join(" ".join(map(to_hex, row)) for row in matrix.to_objects())
    return {name + _EXACT: np.frombuffer(text.encode(), dtype=np.uint8)}


def read_npz(path: PathLike) -> LoadedNetwork:
    """Read a saved network, or plain arrays W0, b0, W1, b1, ... (the count may start at 1)."""
    with reading(path) as file:
        arrays = arrays_in_npz(file, str(path))
        for name, known in (("format", (_FORMAT,)), ("version", _VERSIONS)):
            if name in arrays and (found := arrays[name].read().tolist()) not in known:
                listed = " and ".join(map(repr, known))
                raise InputError(
                    f"{path} has the {name} {quoted(found)}; this release knows {listed}"
                )
        if "version" in arrays and arrays["version"].read() == 2:
            with decoding(str(path), "a network of version 2"):
                return LoadedNetwork(_stated_layers(arrays, path), path)
        kinds = _kinds(arrays, path)
        activations = _activations(arrays, len(kinds), path)
        layers = [
            Layer(*_weight_and_bias(arrays, k, kind, path), activation, kind)
            for (k, kind), activation in zip(kinds.items(), activations, strict=True)
        ]
    return LoadedNetwork(tuple(layers), path)


def _stated_layers(arrays: Arrays, path: PathLike) -> Layers:
    layers, earlier = list[Layer](), list[int]()
    for number, entry in enumerate(json.loads(arrays["layers"].read().tobytes()), start=1):
        where, earlier = f"{path}, layer {number}", earlier or [operator.index(entry["inputs"])]
        graph = Graph(tuple(_node(each, arrays, path) for each in entry["nodes"]))
        widths, names = checked_widths(graph, earlier, where), []
        if not graph.nodes or earlier[0] < 1 or entry["inputs"] != earlier[-1]:
            raise InputError(f"{where} needs a node, and the width of the layer before")
        for text, tensor, columns in entry["names"]:
            if type(text) is not str or type(tensor) is not int or not 0 <= tensor < len(widths):
                raise InputError(f"{where} names a tensor that it lacks")
            columns = columns and _indices(arrays, columns, 1, widths[tensor], path)
            names.append(Name(text, tensor, columns))
        ends, steps = (widths[0], widths[-1]), str(entry["steps"])
        layers.append(
            stated_layer(graph, ends, tuple(names), steps, may_fold=entry["folded"] is True)
        )
        _require_small(layers[-1], where)
        earlier.append(widths[-1])
    return tuple(layers)


def _node(entry: dict[str, Any], arrays: Arrays, path: PathLike) -> Node:
    lists = tuple(_indices(arrays, name, 1, 2**31, path, -1) for name in entry["indices"])
    matrices = tuple(
        _sparse(arrays, each["numbers"], each["entries"], each["shape"], path)
        if "entries" in each
        else _matrix(arrays, each["numbers"])
        for each in entry["matrices"]
    )
    inputs = tuple(map(operator.index, entry["inputs"]))
    return Node(operator_of(Parts(entry["operator"], lists, matrices)), inputs)


def _require_small(layer: Layer, where: str) -> None:
    for each, _ in stated(layer).graph.nodes:
        if isinstance(each, Conv):
            written_out = each.width() * each.weight.n_columns if is_folded(layer) else 0
            if max(n_cells(each.axes), written_out) > MAX_CONNECTIONS:
                raise InputError(f"{where} passes the limit of {MAX_CONNECTIONS:,} connections")


def _kinds(arrays: Arrays, path: PathLike) -> dict[int, str]:
    """Return each layer's kind by its number, once just the right arrays are seen to be there."""
    names = [name.removesuffix(_EXACT) for name in arrays if name not in _SHARED]
    count = sum(bool(re.fullmatch("(W|groups)[0-9]+", name)) for name in names)
    kinds = arrays["kinds"].read().ravel().tolist() if "kinds" in arrays else ["dense"] * count
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise InputError(f"{path} has a layer of the unknown kind {quoted(unknown[0])}")
    found = dict(enumerate(kinds, start=0 if {"W0", "groups0"} & set(names) else 1))
    expected = [f"{stem}{k}" for k, kind in found.items() for stem in _ARRAYS[kind]]
    if sorted(names) != sorted(expected) or not (count or "version" in arrays):
        raise InputError(
            f"{path} is not a network: it needs arrays W0, b0, W1, b1, ... and optionally "
            f"activations, but has {', '.join(list(arrays)[:12]) or 'none'}"
        )
    return found


def _weight_and_bias(
    arrays: Arrays, k: int, kind: str, path: PathLike
) -> tuple[ExactMatrix, Matrix]:
    if kind == "dense":
        return _matrix(arrays, f"W{k}"), _matrix(arrays, f"b{k}")
    width = int(_indices(arrays, f"inputs{k}", 0, MAX_WIDTH + 1, path))
    if kind == "maxpool":
        groups = _indices(arrays, f"groups{k}", 2, width, path)
        if not groups.size:
            raise InputError(f"{path}, array groups{k}: it is empty")
        bias = Matrix(np.zeros((len(groups), 1), dtype=np.int8))
        return SparseMatrix.of_groups(groups, width), bias
    bias = _matrix(arrays, f"b{k}")
    return _sparse(arrays, f"W{k}", f"entries{k}", [bias.n_rows, width], path), bias


def _sparse(
    arrays: Arrays, name: str, listed: str, shape: list[int], path: PathLike
) -> SparseMatrix:
    numbers, entries = _matrix(arrays, name), _indices(arrays, listed, 2, 2**31, path)
    if not (
        (numbers.n_rows, entries.shape[1]) == (1, 3)
        and 0 < min(shape) <= max(shape) <= MAX_WIDTH
        and (entries < [*shape, numbers.n_columns]).all()
        and (np.diff(entries[:, 0].astype(np.int64) * shape[1] + entries[:, 1]) > 0).all()
    ):
        raise InputError(
            f"{path}, array {listed}: it needs increasing rows (output, input, position in "
            f"the one row of {name}), all within the layer"
        )
    rows, columns, picks = entries.T
    return SparseMatrix.of(numbers, picks, columns, rows, shape)


def _indices(
    arrays: Arrays, name: str, ndim: int, stop: int, path: PathLike, least: int = 0
) -> NDArray[Any]:
    array = arrays[name].read() if name in arrays else np.array(None)
    if (
        array.dtype.kind not in "iu"
        or array.ndim != ndim
        or ((array < least) | (array >= stop)).any()
    ):
        what = ("one integer", "a list of integers", "a table of integers")[ndim]
        raise InputError(f"{path}, array {name}: expected {what} from {least} to {stop - 1:,}")
    return array.astype(np.int32)


def _activations(arrays: Arrays, count: int, path: PathLike) -> list[Any]:
    stored = arrays["activations"].read() if "activations" in arrays else np.array("relu")
    names = stored.tolist() if stored.ndim else [stored.item()] * count
    if len(names) != count:
        raise InputError(f"{path} has {count} layers but {len(names)} activations")
    return [name.decode(errors="replace") if isinstance(name, bytes) else name for name in names]


def _matrix(arrays: Arrays, name: str) -> Matrix:
    """Read numbers that are stored as they are, or as lines of text."""
    where, _, read = arrays.get(name) or arrays[name + _EXACT]
    if name in arrays:
        return as_dense(read().reshape(-1, 1) if name[0] == "b" else read(), where)
    rows = [line.split(" ") for line in read().tobytes().decode(errors="replace").split("\n")]
    if len(set(map(len, rows))) != 1:
        raise InputError(f"{where}: its rows differ in length")
    return from_cells(
        np.array(rows, dtype=object),
        lambda text: fraction_from_hex(text).as_integer_ratio(),
        lambda row, column: f"{where}, row {row}, column {column}",
    )
