"""The weights of a sequential model in a safetensors file, which says nothing else about it."""

import itertools
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from certsep.errors import InputError
from certsep.exact.convert import as_dense, is_sequence
from certsep.exact.matrix import Matrix
from certsep.network.formats import dense
from certsep.network.formats.loaded import LoadedNetwork
from certsep.runtime.files import PathLike, decoding, import_extra, read_bytes
from certsep.runtime.text import option, quoted

Module = dict[str, Any]  # its tensors by the last part of their names, such as weight and bias

_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_MOST_FAMILIES = 6


def read_safetensors(path: PathLike, activation: str | Sequence[str] | None) -> LoadedNetwork:
    """Read the linear modules in order, up to the first module of another kind."""
    modules = _modules(path)
    order = _ordered(modules, path)
    usable = list(itertools.takewhile(lambda name: _is_linear(modules[name]), order))
    names = _activations(activation, len(usable), len(order), path)
    layers = tuple(
        dense.layer(
            *_weight_and_bias(modules[module], f"{path}, module {quoted(module)}"), name, module
        )
        for module, name in zip(usable, names, strict=True)
    )
    notices = []
    if len(usable) > 1:
        notices.append(f"{path}: the layers are taken in the order {', '.join(usable)}")
    if usable and activation is None:
        notices.append(
            f"{path} stores no activations, so they are guessed to be {', '.join(names)}; "
            f"give them with {option('activation')}"
        )
    refusal = _refusal(modules, order[len(usable)], path) if usable != order else None
    return LoadedNetwork(layers, path, tuple(notices), refusal=refusal)


def _modules(path: PathLike) -> dict[str, Module]:
    safetensors, data = import_extra("safetensors", "safetensors", path), read_bytes(path)
    with decoding(str(path), "safetensors, and is cut short or damaged"):
        tensors = dict(safetensors.deserialize(data))
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    # A tensor that several modules share is stored once, and the metadata has its other names.
    for name, kept in (header.get("__metadata__") or {}).items():
        if kept in tensors and name.rpartition(".")[2] in ("weight", "bias"):
            tensors.setdefault(name, tensors[kept])
    if not tensors:
        raise InputError(f"{path} holds no tensors")
    modules: dict[str, Module] = {}
    for name, tensor in tensors.items():
        module, _, part = name.rpartition(".")
        modules.setdefault(module, {})[part] = tensor
    return modules


def _is_linear(module: Module) -> bool:
    return set(module) - {"bias"} == {"weight"} and len(module["weight"]["shape"]) == 2


def _refusal(modules: dict[str, Module], name: str, path: PathLike) -> str:
    shapes = ", ".join(f"{part} {x['shape']}" for part, x in sorted(modules[name].items())[:4])
    return (
        f"{path}: the module {quoted(name)} ({shapes}) is not a linear layer, and only ONNX "
        "would say what it does"
    )


def _ordered(modules: dict[str, Module], path: PathLike) -> list[str]:
    """Order names that differ only in numbers by those, and such families by their shapes."""
    families = _families(sorted(modules, key=_naturally))
    if len(families) == 1:
        return families[0]
    if others := sorted(name for name in modules if not _is_linear(modules[name])):
        raise InputError(_refusal(modules, others[0], path))
    shapes = {name: module["weight"]["shape"] for name, module in modules.items()}
    orders = itertools.permutations(families) if len(families) <= _MOST_FAMILIES else ()
    fitting = [
        order
        for order in orders
        if all(shapes[a[-1]][0] == shapes[b[0]][1] for a, b in itertools.pairwise(order))
    ]
    if len(fitting) != 1:
        raise InputError(
            f"{path}: neither names nor shapes settle the order of "
            f"{', '.join(sorted(modules)[:8])}; number them, or export the model to ONNX"
        )
    return [name for family in fitting[0] for name in family]


def _families(names: list[str]) -> list[list[str]]:
    """Group names that agree up to their first number, so that blocks.0.b precedes blocks.1.a."""
    families: dict[str, list[str]] = {}
    for name in names:
        families.setdefault(re.sub("[0-9].*", "0", name), []).append(name)
    return list(families.values())


def _naturally(name: str) -> str:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)


def _activations(given: Any, n_usable: int, n_modules: int, path: PathLike) -> list[str]:
    if not is_sequence(given):
        return (["relu" if given is None else given] * (n_modules - 1) + ["linear"])[:n_usable]
    if len(names := list(given)) != n_usable:
        raise InputError(f"{path} has {n_usable} layers but {len(names)} activations are given")
    return names


def _weight_and_bias(module: Module, where: str) -> tuple[Matrix, Matrix]:
    weight = _matrix(module["weight"], f"{where}, weight")
    if "bias" not in module:
        return weight, Matrix(np.zeros((weight.n_rows, 1), dtype=np.float32))
    return weight, _matrix(module["bias"], f"{where}, bias")


def _matrix(tensor: dict[str, Any], where: str) -> Matrix:
    dtype, shape = tensor["dtype"], tensor["shape"]
    if dtype not in _DTYPES:
        raise InputError(f"{where} has the type {dtype}; it must be one of {', '.join(_DTYPES)}")
    values = np.frombuffer(tensor["data"], dtype=_DTYPES[dtype])
    if not values.size or len(shape) not in (1, 2):
        raise InputError(f"{where} has the shape {quoted(shape)}")
    if dtype == "BF16":  # the upper half of a float32
        values = (values.astype(np.uint32) << 16).view(np.float32)
    with np.errstate(invalid="ignore"):
        return as_dense(values.reshape(shape[0], -1), where)
