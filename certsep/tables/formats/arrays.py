"""NumPy's .npy and .npz files, and tables in arrays from anywhere, dense or sparse."""

import dataclasses
import functools
from typing import IO, Any

import numpy as np

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.arrays import Arrays, StoredArray, array_in_npy, matrices_in_npz
from certsep.tables.entries import spread
from certsep.tables.formats.frame import cells_of
from certsep.tables.guessing.arrays import choose_arrays
from certsep.tables.reading import Reading
from certsep.tables.table import Table


def read_npy(file: IO[bytes], reading: Reading) -> Table:
    """Read an .npy file."""
    array = array_in_npy(file, file.seek(0, 2), reading.where)
    return table_in_array(array, reading.where, reading)


def read_npz(file: IO[bytes], reading: Reading) -> Table:
    """Read an .npz file, which may be one sparse matrix of SciPy's."""
    arrays = matrices_in_npz(file, reading.where)
    if not reading.options.array and any(name.endswith("indptr") for name in arrays):
        raise reading.error("it holds the parts of a sparse matrix; save that with save_npz")
    return _table_in_arrays(arrays, reading)


def table_in_array(array: Any, where: str, reading: Reading) -> Table:
    """Take an array's first axis for the rows, and flatten the others row by row."""
    if not array.ndim or not all(array.shape) or array.dtype.names:
        raise InputError(f"{where} is not a plain table with rows and columns")
    if array.ndim > 2:
        reading.notices.append(f"rows of shape {array.shape[1:]} flattened")
    array = array.reshape(array.shape[0], -1)
    if isinstance(array, np.ndarray):
        limits.require_table(1, array.shape[1], where)
        return Table(where, range(array.shape[1]), cells_of(array, where).columns())
    entries = cells_of(np.pad(array.data, (0, 1))[:, None], where)
    at = np.array([array.row, array.col], dtype=np.intp)
    cells = spread(entries, at, array.shape, lambda i, j: f"{where}, row {i}, column {j}", reading)
    return Table.of_indexed(where, range(array.shape[1]), cells)


def table_in_loaded(arrays: dict[str, Any], reading: Reading) -> Table:
    """Read a table from named arrays that are in memory."""
    read = arrays.__getitem__
    stored = {
        name: StoredArray(
            f"{reading.where}, array {name}", own.shape, functools.partial(read, name)
        )
        for name, own in arrays.items()
    }
    return _table_in_arrays(stored, reading)


def _table_in_arrays(arrays: Arrays, reading: Reading) -> Table:
    """Read an array of points beside an array of labels, or one array as a whole table."""
    name, label = choose_arrays(arrays, reading)
    points, where = arrays[name].read(), arrays[name].where
    if label is None:
        return table_in_array(points, where, reading)
    labels = table_in_array(arrays[label].read().reshape(-1, 1), arrays[label].where, reading)
    if points.ndim == 2 and points.shape[0] != labels.n_rows == points.shape[1]:
        reading.notices.append("a point in each column")
        points = points.T
    table = table_in_array(points, where, reading)
    if table.n_rows != labels.n_rows:
        raise InputError(f"{where} has {table.n_rows} rows but {label} has {labels.n_rows} labels")
    return dataclasses.replace(table, labels=Table(reading.where, [label], labels.columns))
