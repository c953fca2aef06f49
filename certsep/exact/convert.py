"""Arrays, nested lists and data frames as exact matrices, with the place of any bad cell."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.assemble import from_entries, side_by_side
from certsep.exact.frames import column_values, frame_columns, is_frame
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.numbers import NumberError, Ratio, as_ratio, not_finite
from certsep.runtime.limits import require_cells, require_sides
from certsep.runtime.text import quoted

Place = Callable[[int, int], str]

_PLAIN_DTYPE = re.compile("(u?int|float)(8|16|32|64)|bool(ean)?", re.IGNORECASE)


def as_matrix(data: Any, name: str, columns: Sequence[object] | None = None) -> ExactMatrix:
    """Take a table of real numbers at its stored values. A numeric array is not copied."""
    if is_frame(data):
        return _from_frame(data, name)
    if hasattr(data, "to_frame"):
        return _from_frame(data.to_frame(), name)
    if hasattr(data, "detach"):
        data = _from_torch(data)
    if hasattr(data, "toarray"):
        return _from_sparse(data, name)
    array = np.asarray(data) if hasattr(data, "__array__") else _from_rows(data, name)
    _require_table(array.shape, name)

    def place(row: int, column: int) -> str:
        return f"{name}, row {row}, column {quoted(columns[column]) if columns else column}"

    if np.ma.is_masked(data):
        raise InputError(f"{place(*np.argwhere(data.mask)[0])}: the cell is masked")
    return _from_array(array, place)


def as_dense(data: Any, name: str) -> Matrix:
    """Take a table that is needed with all its zeros."""
    return as_matrix(data, name).dense()


def _from_torch(tensor: Any) -> NDArray[Any]:
    """NumPy has no bfloat16 or float8, whose values float32 holds exactly."""
    is_short = tensor.is_floating_point() and tensor.element_size() < 4
    return np.asarray((tensor.float() if is_short else tensor).to_dense().numpy(force=True))


def _from_sparse(sparse: Any, name: str) -> ExactMatrix:
    if len(sparse.shape) != 2 or not all(sparse.shape):
        _require_table(tuple(sparse.shape), name)
    require_sides(sparse.shape[0], sparse.shape[1], name)
    entries = _distinct_entries(sparse)
    at = entries.row.astype(np.intp), entries.col.astype(np.intp)
    if not entries.nnz:
        return from_entries(Matrix(np.zeros((1, 0))), *at, entries.shape, name)
    numbers = _from_array(
        entries.data[None, :], lambda _, k: f"{name}, row {at[0][k]}, column {at[1][k]}"
    )
    return from_entries(numbers, *at, entries.shape, name)


def _distinct_entries(sparse: Any) -> Any:
    """Return the entries row by row, with those that share a place summed as by ``toarray``."""
    entries = sparse.tocsr(copy=True)
    entries.sum_duplicates()
    if entries.nnz == sparse.nnz or entries.dtype.kind != "f":
        return entries.tocoo()
    # That summed them in no fixed order, and floats round differently in each.
    stored, width = sparse.tocoo(), sparse.shape[1]
    places, at = np.unique(stored.row.astype(np.int64) * width + stored.col, return_inverse=True)
    sums = np.zeros(len(places), dtype=stored.dtype)
    with np.errstate(all="ignore"):  # a sum that is not finite is reported with its place
        np.add.at(sums, at, stored.data)
    return type(stored)((sums, np.divmod(places, width)), shape=sparse.shape)


def from_cells(cells: NDArray[Any], read: Callable[[Any], Ratio], place: Place) -> Matrix:
    """Read every cell of an array of objects, naming the first that cannot be read."""
    try:
        return Matrix.from_ratios(*np.frompyfunc(read, 1, 2)(cells))
    except NumberError:
        for (row, column), cell in np.ndenumerate(cells):
            try:
                read(cell)
            except NumberError as error:
                raise InputError(f"{place(row, column)}: {error}") from None
        raise


def as_array(data: Any) -> NDArray[Any]:
    """Return an array or a frame's column, by way of a list if NumPy might round it."""
    if hasattr(data, "to_list") and not _PLAIN_DTYPE.fullmatch(str(getattr(data, "dtype", ""))):
        return np.fromiter(data.to_list(), dtype=object)
    return np.asarray(data)


def is_sequence(value: object) -> bool:
    """Whether a value lists items in an order, as text, a mapping and a set do not."""
    unordered = isinstance(value, str | bytes | Mapping | Set)
    return isinstance(value, Iterable) and not unordered and getattr(value, "ndim", 1) != 0


def _require_table(shape: tuple[int, ...], name: str) -> None:
    if shape[:1] == (0,):
        raise InputError(f"{name} has no rows")
    if len(shape) != 2:
        hint = "reshape(-1, 1)" if len(shape) < 2 else "reshape(n_rows, -1)"
        raise InputError(f"{name} must have two dimensions, not shape {shape}; try {hint}")
    if not shape[1]:
        raise InputError(f"{name} has no columns")
    require_cells(shape, name)


def _from_frame(frame: Any, name: str) -> ExactMatrix:
    # Column by column, since a frame's own conversion rounds integers that sit beside floats.
    columns = frame_columns(frame, name)
    _require_table(tuple(frame.shape), name)
    parts = []
    for title, column in columns:
        values = column_values(column)
        parts.append(as_matrix(values.reshape(len(values), -1), name, [title] * values[:1].size))
    return side_by_side(parts)


def _from_rows(data: Any, name: str) -> NDArray[Any]:
    if not is_sequence(data):
        raise InputError(f"{name} must be an array, a list of rows or a data frame")
    rows = []
    for number, row in enumerate(data):
        if not is_sequence(row):
            raise InputError(
                f"{name}, row {number}: expected a list of numbers, such as [1.5] for one column"
            )
        rows.append(list(row))
        if len(rows[-1]) != len(rows[0]):
            raise InputError(
                f"{name}, row {number}: {len(rows[-1])} values, where row 0 has {len(rows[0])}"
            )
    shape = (len(rows), len(rows[0]) if rows else 0)
    return np.fromiter((cell for row in rows for cell in row), dtype=object).reshape(shape)


def _from_array(array: NDArray[Any], place: Place) -> Matrix:
    if array.dtype == object and set(map(type, array.flat)) <= {float, np.float64, np.float32}:
        array = array.astype(np.float64)
    kind = array.dtype.kind
    if kind == "b":
        return Matrix(array.astype(np.uint8))
    if kind in "iu":
        return Matrix(array)
    if kind == "f" and array.dtype.itemsize <= 8:
        matrix = Matrix(array)
        if not np.isfinite(matrix.ranges).all():  # which every search needs anyway
            row, column = np.argwhere(~np.isfinite(array))[0]
            raise InputError(f"{place(row, column)}: {not_finite(array[row, column])}")
        return matrix
    if kind not in "fOUT":
        raise InputError(f"{place(0, 0)}: values of type {array.dtype} are not real numbers")
    with np.errstate(invalid="ignore"):  # a NaN is reported as an error, not also as a warning
        return from_cells(array.astype(object), as_ratio, place)
