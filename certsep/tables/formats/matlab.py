"""MATLAB's .mat files of versions 5 to 7, through SciPy, which one damaged byte can crash."""

import io
import struct
import zlib
from typing import IO, Any

import numpy as np

from certsep.runtime import limits
from certsep.runtime.arrays import sound_entries
from certsep.runtime.files import decoding, read_rest
from certsep.runtime.isolation import isolated
from certsep.runtime.text import option
from certsep.tables.formats.arrays import table_in_loaded
from certsep.tables.reading import Reading
from certsep.tables.table import Table

_HEADER, _COMPRESSED = 128, 15


def read_mat(file: IO[bytes], reading: Reading) -> Table:
    """Read a table from the arrays of numbers or text in a .mat file."""
    data, where = read_rest(file, reading.where), reading.where
    order = {b"\0\1IM": "<", b"\1\0MI": ">"}.get(data[_HEADER - 4 : _HEADER])
    if order is None:
        raise reading.error("it is not a .mat file of version 5 to 7; save it with -v7")
    with decoding(where, "a .mat file"):
        _require_modest(memoryview(data)[_HEADER:], order, where)
        found = isolated(_load, data)
    arrays = {name: array for name, array in found.items() if array is not None}
    if len(arrays) < min(2, len(found)) and not reading.options.array:
        raise reading.error(
            "it has structs, tables or other objects, which cannot be read; save the points "
            f"and labels as plain arrays, or name an array that holds both with {option('array')}"
        )
    return table_in_loaded(arrays, reading)


def _require_modest(rest: memoryview, order: str, where: str) -> None:
    """Measure what the variables unpack to, since SciPy does not."""
    size = 0
    while rest:
        kind, length = struct.unpack_from(f"{order}II", rest)
        body, rest, stream = rest[8 : 8 + length], rest[8 + length :], zlib.decompressobj()
        for start in range(0, len(body), 2**12) if kind == _COMPRESSED else ():
            size += len(stream.decompress(body[start : start + 2**12]))  # 4 MB at most
            limits.require_expansion(size, where)


def _load(data: bytes) -> dict[str, Any]:
    import scipy.io

    found = scipy.io.loadmat(io.BytesIO(data))  # type: ignore[arg-type]
    return {name: _plain(each) for name, each in found.items() if not name.startswith("__")}


def _plain(array: Any) -> Any:
    """Return an array of numbers or text, and None for anything else."""
    if hasattr(array, "tocoo"):
        return sound_entries(array)
    if array.dtype != object:
        return array if array.dtype.kind in "biufU" else None
    if any(type(c) is not np.ndarray or c.size > 1 or c.dtype.hasobject for c in array.flat):
        return None
    cells = [cell.item() if cell.size else None for cell in array.flat]
    return np.array(cells, dtype=object).reshape(array.shape)
