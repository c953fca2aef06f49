"""`load_data`, which picks the reader for a file."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from certsep.io.array_table import read_npy_table, read_npz_table
from certsep.io.columns import Column, Reading
from certsep.io.dataset import Dataset
from certsep.io.files import PathLike
from certsep.io.text_table import read_csv
from certsep.watch import Watch


def load_data(
    path: PathLike,
    label: Column | None = None,
    drop: Iterable[Column] | Column = (),
    *,
    numbers: Literal["decimal", "binary"] = "decimal",
    header: bool | None = None,
) -> Dataset:
    """Read labelled points from a CSV, .npy or .npz file, without rounding them.

    Parameters
    ----------
    path : str or path
    label : str or int, optional
        The label's column, by name or by number from 0; by default the last. For an .npz file of
        several arrays, the name of the array of labels; by default ``y``.
    drop : sequence of str or int
        Columns to leave out.
    numbers : {"decimal", "binary"}
        Whether the text ``0.1`` means 1/10, or the float64 nearest to it.
    header : bool, optional
        Whether a CSV file's first line names its columns. By default the line itself tells.

    Examples
    --------
    >>> iris = load_data("data/iris.csv")
    >>> iris.X.shape, iris.X[0, 0], iris.y[0]
    ((150, 4), Fraction(51, 10), 'setosa')
    """
    dropped = tuple(drop) if isinstance(drop, Iterable) and not isinstance(drop, str) else (drop,)
    return read_table(path, Reading(label, dropped, numbers, header), Watch())


def read_table(path: PathLike, reading: Reading, watch: Watch) -> Dataset:
    """Read a file by its suffix. Any other than NumPy's two is taken for CSV."""
    suffix = Path(str(path)).suffix.lower()
    if suffix == ".npy":
        return read_npy_table(path, reading)
    if suffix == ".npz":
        return read_npz_table(path, reading)
    return read_csv(path, reading, watch)
