"""A data file's contents, and how they were read."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from certsep.exact.matrix import Matrix
from certsep.io.columns import Column


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `load_data` returns.

    Attributes
    ----------
    X : ndarray of shape (n_rows, n_columns)
        The features, exactly. Decimals that are not all whole are Fractions in an object array.
    y : ndarray of shape (n_rows,)
        The labels: ints if all are whole numbers, and otherwise as the file has them.
    feature_names : tuple
        The name of each column of X, or its number in the file if there is no header.
    label_name : str, int or None
    lines : tuple of int or None
        For a text file, the line of each row, counted from 1.
    notices : tuple of str
        How the file was read.
    """

    _points: Matrix
    y: NDArray[Any]
    feature_names: tuple[Column, ...]
    label_name: Column | None
    lines: tuple[int, ...] | None
    notices: tuple[str, ...]

    def __post_init__(self) -> None:
        self.y.flags.writeable = False

    @cached_property
    def X(self) -> NDArray[Any]:
        """The features."""
        cells = self._points.values.view() if self._points.is_native else self._points.to_objects()
        cells.flags.writeable = False
        return cells

    def __repr__(self) -> str:
        size = f"{self._points.n_rows} rows x {self._points.n_columns} features"
        return f"<Dataset: {'; '.join([size, *self.notices])}>"
