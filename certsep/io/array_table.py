"""Data sets in .npy and .npz files."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.convert import as_matrix
from certsep.io.arrays import Archive, open_npz, read_npy
from certsep.io.columns import Column, Reading
from certsep.io.dataset import Dataset
from certsep.io.files import PathLike


def read_npy_table(path: PathLike, reading: Reading) -> Dataset:
    """Read one array as a table."""
    return _table(read_npy(path), reading, str(path))


def read_npz_table(path: PathLike, reading: Reading) -> Dataset:
    """Read an array of points beside an array of labels, or a lone array as a table."""
    with open_npz(path) as archive:
        if len(archive) == 1:
            [name] = archive
            return _table(archive[name], reading, f"{path}, array {name}")
        points, label = _choose(archive, reading, path)
        unlabelled = dataclasses.replace(reading, label=None, labelled=False)
        table = _table(archive[points], unlabelled, f"{path}, array {points}")
        table = dataclasses.replace(table, notices=(f"points from array {points}", *table.notices))
        if label is None:
            return table
        return dataclasses.replace(table, y=_labels(archive[label]), label_name=label)


def _choose(archive: Archive, reading: Reading, path: PathLike) -> tuple[str, str | None]:
    """Name the array of points and the array of labels."""
    held = f"it holds {', '.join(list(archive)[:12]) or 'no array'}"
    if not reading.labelled:
        if "X" not in archive:
            raise InputError(f"{path} needs one array, or an array named X; {held}")
        return "X", None
    label = "y" if reading.label is None else str(reading.label)
    if label not in archive:
        raise InputError(f"{path} has no array {label!r} of labels; {held}; choose with --label")
    length = archive.shape(label)[:1]
    shapes = {name: archive.shape(name) for name in archive if name != label}
    fitting = [name for name, shape in shapes.items() if shape[1:] and shape[:1] == length]
    if len(fitting) == 1:
        return fitting[0], label
    if label == "y" and "X" in archive:
        return "X", label
    raise InputError(f"{path} needs exactly one array with a row for each label in {label}; {held}")


def _table(array: NDArray[Any], reading: Reading, where: str) -> Dataset:
    notices = []
    if array.ndim > 2:
        notices.append(f"rows of shape {array.shape[1:]} flattened")
    if not array.ndim or not array.size or array.dtype.names:
        raise InputError(f"{where} is not a plain table with rows and columns")
    array = array.reshape(len(array), math.prod(array.shape[1:]))
    label, features = reading.split(array.shape[1], [], where)
    cells = array if len(features) == array.shape[1] else array[:, features]
    names: Sequence[Column] = features
    y = np.zeros(0) if label is None else _labels(array[:, label])
    return Dataset(as_matrix(cells, where, names), y, tuple(names), label, None, tuple(notices))


def _labels(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8", "replace")
    if values.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        return whole if (whole == values).all() else values
    return values
