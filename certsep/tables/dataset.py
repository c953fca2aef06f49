"""A data file's contents, and how they were read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.tables.options import Column


class Origin(NamedTuple):
    """The user's column that a feature came from, and its level if the feature is one-hot."""

    column: Column
    level: str | None

    @property
    def name(self) -> Column:
        """The feature's own name."""
        return self.column if self.level is None else f"{self.column}={self.level}"


class Extent(NamedTuple):
    """How much of a file was read."""

    columns: int = 0  # that became features
    total_columns: int = 0  # without the label
    set_aside: tuple[tuple[str, int], ...] = ()  # lines that were not read as rows, by cause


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

    _points: ExactMatrix
    y: NDArray[Any]
    label_name: Column | None
    rows: tuple[int, ...]
    lines: tuple[int, ...] | None
    left_out: tuple[int, ...]
    notices: tuple[str, ...]
    warnings: tuple[str, ...]
    _unit: str
    _guessed: Mapping[str, Any]
    _counts: Matrix | None
    _extent: Extent = Extent()  # noqa: RUF009 (immutable; the default serves older pickles)
    _origins: Sequence[Origin] = ()
    _classes: tuple[Any, ...] = ()
    _is_ordered: bool = False

    def __post_init__(self) -> None:
        self.y.flags.writeable = False

    @cached_property
    def X(self) -> NDArray[Any]:
        """The features."""
        points = self._points.dense()
        cells = points.values.view() if points.is_native else points.to_objects()
        cells.flags.writeable = False
        return cells

    @cached_property
    def origins(self) -> tuple[Origin, ...]:
        """Where each feature came from."""
        return tuple(self._origins)

    @cached_property
    def feature_names(self) -> tuple[Column, ...]:
        """The name of each feature."""
        return tuple(origin.name for origin in details_of(self).origins)

    def __repr__(self) -> str:
        size = f"{self._points.n_rows} rows x {self._points.n_columns} features"
        return f"<Dataset: {'; '.join([size, *self.notices, *self.warnings])}>"


class Details(NamedTuple):
    """What the rest of the package knows of a dataset, beyond its public attributes."""

    points: ExactMatrix  # the features as they are stored, which may be sparsely
    unit: str  # what `lines` counts
    guessed: Mapping[str, Any]  # the options that would repeat the guesses
    counts: Matrix | None  # the columns that were set apart as counts
    extent: Extent
    origins: Sequence[Origin]  # each made only when it is read
    classes: tuple[Any, ...]  # those in y, in their order, if the file declares its categories
    is_ordered: bool  # whether it declares that they are a scale


def details_of(data: Dataset) -> Details:
    """Return a dataset's private fields, which keep the names that released pickles use."""
    origins = data._origins or data.origins  # which is all that an older pickle has
    found = Details(*(getattr(data, f"_{name}") for name in Details._fields))
    return found._replace(origins=origins)


def dataset_of(details: Details, **public: Any) -> Dataset:
    """Make a dataset of its private fields and its public ones."""
    return Dataset(**{f"_{name}": value for name, value in details._asdict().items()}, **public)
