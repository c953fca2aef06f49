"""A data file's contents, and how they were read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.tables.reading import Column


class Origin(NamedTuple):
    """The user's column that a feature came from, and its level if the feature is one-hot."""

    column: Column
    level: str | None

    @property
    def name(self) -> Column:
        """The feature's own name."""
        return self.column if self.level is None else f"{self.column}={self.level}"


class Details(NamedTuple):
    """What the rest of the package knows of a dataset, beyond its public attributes."""

    points: ExactMatrix  # the features as they are stored, which may be sparsely
    origins: Sequence[Origin]  # each made only when it is read
    unit: str  # what `lines` counts
    counts: Matrix | None  # the columns that were set apart as counts
    columns: int = 0  # of the file, that became features
    total_columns: int = 0  # of the file, without the label
    set_aside: Mapping[str, int] = {}  # lines that were not read as rows, by cause
    classes: tuple[Any, ...] = ()  # those in y, in their order, if the file declares its categories
    is_ordered: bool = False  # whether it declares that they are a scale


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
        The name of each column of X, or its number in the file if there is no header. A one-hot
        feature is named like ``site=D``.
    origins : tuple of (column, level)
        For each column of X, the file's column and, if it is one-hot, the level; otherwise None.
    label_name : str, int or None
    rows : tuple of int
        The position of each row of X among the rows of data, those left out included.
    lines : tuple of int or None
        For a text file or a sheet, the line or sheet row of each row, counted from 1.
    left_out : tuple of int
        The rows with a missing cell: their lines, or their positions where there are no lines.
    notices, warnings : tuple of str
        How the file was read, and what in it may be a mistake.
    """

    _details: Details
    _guessed: Mapping[str, Any]
    y: NDArray[Any]
    label_name: Column | None
    rows: tuple[int, ...]
    lines: tuple[int, ...] | None
    left_out: tuple[int, ...]
    notices: tuple[str, ...]
    warnings: tuple[str, ...]

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_details" not in state:  # as version 0.1 pickled it
            state["_details"] = Details(*map(state.pop, ("_points", "origins", "_unit", "_counts")))
        vars(self).update(state)

    @cached_property
    def X(self) -> NDArray[Any]:
        """The features."""
        points = self._details.points.dense()
        cells = points.values.view() if points.is_native else points.to_objects()
        cells.flags.writeable = False
        return cells

    @cached_property
    def origins(self) -> tuple[Origin, ...]:
        """Where each feature came from."""
        return tuple(self._details.origins)

    @cached_property
    def feature_names(self) -> tuple[Column, ...]:
        """The name of each feature."""
        return tuple(origin.name for origin in self._details.origins)

    def __repr__(self) -> str:
        size = f"{len(self.rows)} rows x {len(self._details.origins)} features"
        return f"<Dataset: {'; '.join([size, *self.notices, *self.warnings])}>"


def details_of(data: Dataset) -> Details:
    """Return what a dataset does not show its users."""
    return data._details


def guesses_of(data: Dataset) -> Mapping[str, Any]:
    """Return the options that would repeat the guesses."""
    return data._guessed
