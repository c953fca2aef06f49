"""The table of network formats, by which a file is read or written. Nothing is unpickled."""

import contextlib
import dataclasses
import os
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from certsep.errors import InputError
from certsep.network.formats.loaded import LoadedNetwork
from certsep.network.formats.npz import read_npz, write_npz
from certsep.network.formats.onnx.reader import read_onnx
from certsep.network.formats.onnx.writer import require_exportable, write_onnx
from certsep.network.formats.safetensors import read_safetensors
from certsep.network.layer import Layers, join
from certsep.runtime.files import PathLike, reading
from certsep.runtime.packing import PACKINGS, open_zip
from certsep.runtime.text import quoted


class Format(NamedTuple):
    """How a format's files start, and the functions that read and write them."""

    start: bytes  # a pattern
    read: Callable[..., LoadedNetwork]  # given the path, and the activations if it stores none
    write: Callable[[Layers, PathLike, int], Layers] | None = None  # it returns what the file holds
    require_fit: Callable[[Layers, PathLike], None] | None = None  # unless any layers fit
    has_activations: bool = True


_FORMATS = {  # by suffix; the length that starts a safetensors file may look like ONNX
    ".npz": Format(PACKINGS["zip"], read_npz, write_npz),
    ".safetensors": Format(rb"(?s).{4}\0{4}\{", read_safetensors, has_activations=False),
    ".onnx": Format(rb"\x08[\x01-\x7f]", read_onnx, write_onnx, require_exportable),
}
_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n\w+\n|\([dl]p[01]\n")
_PICKLE_SUFFIXES = (".pt", ".pth", ".ckpt", ".pkl", ".pickle", ".joblib")


def read_network(path: PathLike, activation: str | Sequence[str] | None = None) -> LoadedNetwork:
    """Read as many of a file's layers as can be used."""
    found = _format_of(path)
    if found.has_activations and activation is not None:
        raise InputError(f"{path} has its own activations; they are given only for safetensors")
    loaded = found.read(path) if found.has_activations else found.read(path, activation)
    try:
        return dataclasses.replace(loaded, layers=join(loaded.layers))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_layers(layers: Layers, path: PathLike, version: int) -> Layers:
    """Write layers atomically. Return them or, if they had to be rounded, what the file holds."""
    if isinstance(version, bool) or version not in (1, 2):
        raise InputError(f"version must be 1 or 2, not {quoted(version)}")
    return require_savable(layers, path)(layers, path, version)


def require_savable(layers: Layers, path: PathLike) -> Callable[[Layers, PathLike, int], Layers]:
    """Return the writer for a path, unless the format that it names cannot hold these layers."""
    named = _FORMATS.get(_suffix(path), _FORMATS[".npz"])
    if named.write is None or _suffix(path) in _PICKLE_SUFFIXES:
        suffixes = " or ".join(suffix for suffix, each in _FORMATS.items() if each.write)
        raise InputError(f"cannot write {path}: a network is saved as {suffixes}")
    if named.require_fit:
        named.require_fit(layers, path)
    return named.write


def _suffix(path: PathLike) -> str:
    return Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else ""


def _format_of(path: PathLike) -> Format:
    """Tell the format from the content, which the name must not contradict."""
    with reading(path) as file:
        head, suffix = file.read(4096), _suffix(path)
        found = next((name for name, each in _FORMATS.items() if re.match(each.start, head)), None)
        members = open_zip(file, str(path)).namelist() if found == ".npz" else []
    if not head:
        raise InputError(f"{path} is empty")
    if any(name.endswith(".pkl") for name in members):
        raise _pickled(path, is_torch=True)
    if found is None:
        is_torch = suffix in (".pt", ".pth", ".ckpt") or b"torch" in head
        with contextlib.suppress(zlib.error):  # joblib may pack its pickles by zlib or gzip
            head = zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(head, 256)
        if suffix in _PICKLE_SUFFIXES or _PICKLE.match(head):
            raise _pickled(path, is_torch=is_torch)
        raise InputError(f"{path} cannot be read as an .npz, ONNX or safetensors network")
    if suffix in _FORMATS and suffix != found:
        raise InputError(f"{path} is named {suffix} but its content looks like {found}; rename it")
    return _FORMATS[found]


def _pickled(path: PathLike, *, is_torch: bool) -> InputError:
    torch = 'torch.onnx.export(model, (example_input,), "model.onnx")'
    scikit = 'certsep.Network.from_sklearn(model).save("model.npz")'
    return InputError(
        f"{path} is a pickled model, which is never loaded since that can run any code; "
        f"export it with {torch if is_torch else f'{scikit} or, from PyTorch, {torch}'}"
    )
