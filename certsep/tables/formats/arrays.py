"""Tables in arrays, dense or sparse: NumPy's .npy and .npz files, and MATLAB's .mat files."""

import dataclasses
import struct
import zlib
from typing import IO, Any

import numpy as np

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.arrays import StoredArray, array_in_npy, matrices_in_npz, sound_entries
from certsep.runtime.text import option
from certsep.tables.cells import SparseCells
from certsep.tables.formats.frame import cells_of
from certsep.tables.guessing.arrays import choose_arrays
from certsep.tables.reading import Reading
from certsep.tables.table import Table

_HEADER, _COMPRESSED = 128, 15


def read_npy(file: IO[bytes], reading: Reading) -> Table:
    """Read an .npy file."""
    return table_in_array(array_in_npy(file, file.seek(0, 2), reading.where), reading)


def read_npz(file: IO[bytes], reading: Reading) -> Table:
    """Read an .npz file, which may be one sparse matrix of SciPy's."""
    arrays = matrices_in_npz(file, reading.where)
    if not reading.options.array and any(name.endswith("indptr") for name in arrays):
        raise reading.error("it holds the parts of a sparse matrix; save that with save_npz")
    return table_in_arrays(arrays, reading)


def table_in_array(array: Any, reading: Reading, name: str = "") -> Table:
    """Take an array's first axis for the rows, and flatten the others row by row."""
    where = f"{reading.where}, array {name}" if name else reading.where
    if not array.ndim or not all(array.shape) or array.dtype.names:
        raise InputError(f"{where} is not a plain table with rows and columns")
    if array.ndim > 2:
        reading.notices.append(f"rows of shape {array.shape[1:]} flattened")
    array = array.reshape(array.shape[0], -1)
    limits.require_sides(1, array.shape[1], where)
    if isinstance(array, np.ndarray):
        return Table(where, range(array.shape[1]), cells_of(array, where))
    entries = cells_of(np.pad(array.data, (1, 0))[:, None], where)
    cells = SparseCells(entries, np.array([array.row, array.col], np.intp), array.shape, where)
    return Table(where, range(array.shape[1]), cells)


def table_in_arrays(arrays: dict[str, Any], reading: Reading) -> Table:
    """Read an array of points beside an array of labels, or one array as a whole table."""
    name, label = choose_arrays({name: each.shape for name, each in arrays.items()}, reading)
    chosen = (arrays[each] for each in (name, label) if each is not None)
    points, *y = (each.read() if isinstance(each, StoredArray) else each for each in chosen)
    if label is None:
        return table_in_array(points, reading, name if len(arrays) > 1 else "")
    labels = table_in_array(y[0].reshape(-1, 1), reading, label).cells
    if points.ndim == 2 and points.shape[0] != labels.shape[0] == points.shape[1]:
        reading.notices.append("a point in each column")
        points = points.T
    if (table := table_in_array(points, reading, name)).n_rows != (n := labels.shape[0]):
        raise InputError(f"{table.where} has {table.n_rows} rows but {label} has {n} labels")
    return dataclasses.replace(table, labels=Table(reading.where, [label], labels))


def read_mat(file: Any, reading: Reading) -> Table:
    """Read a table from the arrays of numbers or text in a .mat file."""
    import scipy.io

    order, size = {b"\0\1IM": "<", b"\1\0MI": ">"}.get(file.read(_HEADER)[_HEADER - 4 :]), 0
    if order is None:
        raise reading.error("it is not a .mat file of version 5 to 7; save it with -v7")
    while tag := file.read(8):  # to measure what the variables unpack to, since SciPy does not
        kind, length = struct.unpack(f"{order}II", tag)
        body, stream = file.read(length), zlib.decompressobj()
        for start in range(0, len(body), 2**12) if kind == _COMPRESSED else ():
            size += len(stream.decompress(body[start : start + 2**12]))  # 4 MB at most
            limits.require_expansion(size, reading.where)
    found = {name: _plain(x) for name, x in scipy.io.loadmat(file).items() if name[:2] != "__"}
    arrays = {name: array for name, array in found.items() if array is not None}
    if len(arrays) < min(2, len(found)) and not reading.options.array:
        cause = "it has structs, tables or other objects, which cannot be read"
        other = f"name an array that holds both with {option('array')}"
        raise reading.error(f"{cause}; save the points and labels as plain arrays, or {other}")
    return table_in_arrays(arrays, reading)


def _plain(array: Any) -> Any:
    """Return an array of numbers or text, and None for anything else."""
    if hasattr(array, "tocoo"):
        return sound_entries(array)
    if array.dtype != object:
        return array if array.dtype.kind in "biufU" else None
    if any(type(c) is not np.ndarray or c.size > 1 or c.dtype.hasobject for c in array.flat):
        return None
    return np.array([c.item() if c.size else None for c in array.flat], object).reshape(array.shape)
