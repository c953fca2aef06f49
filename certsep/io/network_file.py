"""Networks as .npz files. See ``docs/format.md``."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.convert import as_matrix, from_cells
from certsep.exact.matrix import Matrix
from certsep.exact.numbers import fraction_from_hex, to_hex
from certsep.io.arrays import Archive, open_npz
from certsep.io.files import PathLike, writing
from certsep.network import Network, assemble

_FORMAT, _VERSION = "certsep-network", 1
_EXACT = "_exact"  # ends the name of an array that holds numbers as text


def write_network(network: Network, path: PathLike) -> None:
    """Write a network atomically and without loss."""
    arrays: dict[str, Any] = {
        "format": _FORMAT,
        "version": _VERSION,
        "activations": np.array([layer.activation for layer in network.layers], dtype=str),
    }
    for number, layer in enumerate(network.layers):
        for name, matrix in ((f"W{number}", layer._weight), (f"b{number}", layer._bias)):
            if matrix.is_native:
                arrays[name] = matrix.values if name[0] == "W" else matrix.values[:, 0]
            else:
                text = "\n".join(" ".join(map(to_hex, row)) for row in matrix.to_objects())
                arrays[name + _EXACT] = np.frombuffer(text.encode(), dtype=np.uint8)
    with writing(path) as file:
        np.savez_compressed(file, **arrays)


def read_network(path: PathLike) -> Network:
    """Read a saved network, or plain arrays W0, b0, W1, b1, ... (the count may start at 1)."""
    with open_npz(path) as archive:
        for name, known in (("format", _FORMAT), ("version", _VERSION)):
            if name in archive and (found := archive[name].tolist()) != known:
                raise InputError(f"{path} has the {name} {found!r}; this release knows {known!r}")
        layer_numbers = _layer_numbers(archive, path)
        activations = _activations(archive, len(layer_numbers), path)
        layers = [
            (_matrix(archive, f"W{k}", path), _matrix(archive, f"b{k}", path), activation)
            for k, activation in zip(layer_numbers, activations, strict=True)
        ]
    try:
        return assemble(layers)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _layer_numbers(archive: Archive, path: PathLike) -> range:
    names = [
        n.removesuffix(_EXACT) for n in archive if n not in ("format", "version", "activations")
    ]
    count = sum(bool(re.fullmatch("W[0-9]+", name)) for name in names)
    found = range(count) if "W0" in names else range(1, count + 1)
    expected = [f"{letter}{k}" for k in found for letter in "Wb"]
    if sorted(names) != sorted(expected) or not (count or "version" in archive):
        raise InputError(
            f"{path} is not a network: it needs arrays W0, b0, W1, b1, ... and optionally "
            f"activations, but has {', '.join(list(archive)[:12]) or 'none'}"
        )
    return found


def _activations(archive: Archive, count: int, path: PathLike) -> list[Any]:
    stored = archive["activations"] if "activations" in archive else np.array("relu")
    names = stored.tolist() if stored.ndim else [stored.item()] * count
    if len(names) != count:
        raise InputError(f"{path} has {count} layers but {len(names)} activations")
    return [name.decode(errors="replace") if isinstance(name, bytes) else name for name in names]


def _matrix(archive: Archive, name: str, path: PathLike) -> Matrix:
    where = f"{path}, array {name}"
    if name not in archive:
        return _from_text(archive[name + _EXACT], where)
    array = archive[name]
    return as_matrix(array.reshape(-1, 1) if name[0] == "b" else array, where)


def _from_text(data: NDArray[Any], where: str) -> Matrix:
    rows = [line.split(" ") for line in data.tobytes().decode(errors="replace").split("\n")]
    if len(set(map(len, rows))) != 1:
        raise InputError(f"{where}: its rows differ in length")
    return from_cells(
        np.array(rows, dtype=object),
        lambda text: fraction_from_hex(text).as_integer_ratio(),
        lambda row, column: f"{where}, row {row}, column {column}",
    )
