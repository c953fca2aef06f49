"""Reading a file or a frame: into a table, whose columns are given roles and then encoded."""

import dataclasses
import io
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from certsep.exact.arguments import choice, positive, several
from certsep.exact.frames import is_frame
from certsep.runtime import files
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.tables.dataset import Dataset
from certsep.tables.encode import encode
from certsep.tables.formats.arrays import table_in_array
from certsep.tables.formats.frame import read_frame
from certsep.tables.formats.registry import FORMATS, read_file, require_applicable
from certsep.tables.guessing.roles import Roles
from certsep.tables.reading import Column, Reading, ReadOptions
from certsep.tables.table import Table

_Columns = Iterable[Column] | Column
_FOR_LABELS: Any = dict.fromkeys(["format", "skip", "sheet", "array"]) | {"labelled": False}


@shows_progress
def load_data(
    path: Any,
    label: Column | None = None,
    drop: _Columns = (),
    *,
    columns: _Columns = (),
    categorical: _Columns = (),
    missing: Iterable[str] | str = (),
    numbers: Literal["decimal", "binary"] = "decimal",
    divide: Any = 1,
    strict: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    skip: int | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    array: str | None = None,
    labels: Any = None,
    on_missing: Literal["drop-rows", "drop-columns", "level", "error"] | None = None,
) -> Dataset:
    """Read labelled points from a file or a data frame, without rounding them.

    What an option leaves open is told from the data, and the result's ``notices`` say how.

    Parameters
    ----------
    path : str, path, open file, array or data frame
        A file may be packed. ``docs/data.md`` lists the formats.
    label : str or int, optional
        The label's column, by name or by number from 0, or the array of labels. By default the
        column named label, class, target or y, or else the last.
    drop : sequence of str or int
        Columns to leave out.
    columns : sequence of str or int
        The only columns to take features from, in this order.
    categorical : sequence of str or int
        Columns whose values are levels, even if they are numbers or many.
    missing : sequence of str
        The texts that mark a missing cell, in place of the usual ones. An empty cell always does.
    numbers : {"decimal", "binary"}
        Whether the text ``0.1`` means 1/10, or the float64 nearest to it.
    divide : number
        Divide every feature by this, exactly.
    strict : bool
        Raise `InputError` rather than guess a role, leave out a row or warn.
    format : str, optional
        Such as ``"csv"``, ``"xlsx"`` or ``"stata"``.
    encoding : str, optional
    separator : str, optional
        One symbol, ``"tab"``, or ``"space"`` for any run of spaces and tabs.
    decimal : {".", ","}, optional
    skip : int, optional
        The number of lines above the table.
    header : bool, optional
        Whether the table's first line names its columns.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 0.
    array : str, optional
        The array of points in an .npz or .mat file, or the data frame in an R file.
    labels : str, path, open file, list, array, series or data frame, optional
        A second table, with the label of each row.
    on_missing : {"drop-rows", "drop-columns", "level", "error"}, optional
        What a missing cell leads to. By default its row is left out.

    Examples
    --------
    >>> iris = load_data("data/iris.csv")
    >>> iris.X.shape, iris.X[0, 0], iris.y[0]
    ((150, 4), Fraction(51, 10), 'setosa')
    """
    given = dict(locals())  # all but the path and the labels are fields of ReadOptions
    for name in ("drop", "columns", "categorical", "missing"):
        given[name] = several(given[name])
    given["divide"] = positive("divide", divide)
    del given["path"], given["labels"]
    labels = np.array(labels, dtype=object) if isinstance(labels, list) else labels
    labels = labels.to_frame() if hasattr(labels, "to_frame") else labels
    [dataset] = read_datasets([path], ReadOptions(**given), labels=labels)
    return dataset


def read_datasets(
    sources: Sequence[Any], options: ReadOptions, counts: Sequence[Column] = (), labels: Any = None
) -> list[Dataset]:
    """Read one table, or two sets of points. `counts` are columns set apart from the features."""
    if options.format is not None:
        choice("format", options.format, FORMATS)
    roles, readings = [], []
    for source in sources:
        readings.append(reading := Reading(_name(source), options, labels is not None))
        with reading.gathering():
            table = _read_table(source, reading)
            if labels is not None:
                own = Reading(_name(labels), dataclasses.replace(options, **_FOR_LABELS))
                with own.gathering():
                    table = _with_labels(table, _read_table(labels, own), own)
                readings.append(own)
                how = "; ".join(own.notices) or "as stored"
                reading.notices.append(f"labels from {own.where} ({how})")
            Deadline().show("reading the numbers")
            roles.append(Roles(table, reading, counts))
    require_applicable(readings)
    return encode(roles)


def _name(source: Any) -> str:
    if is_frame(source) or isinstance(source, np.ndarray):
        return "the frame" if is_frame(source) else "the array"
    return str(getattr(source, "name", "the file") if hasattr(source, "read") else source)


def _read_table(source: Any, reading: Reading) -> Table:
    if is_frame(source):
        return read_frame(source, reading.where)
    if isinstance(source, np.ndarray):
        cells = np.array(source.tolist(), object) if np.ma.is_masked(source) else source
        return table_in_array(np.asarray(cells), reading)
    if hasattr(source, "read"):
        with files.decoding(reading.where, "a file"):
            data = files.read_rest(source, reading.where)
        return read_file(io.BytesIO(data), reading)
    with files.reading(source) as file:
        return read_file(file, reading)


def _with_labels(table: Table, labels: Table, own: Reading) -> Table:
    """Set a table of labels beside the points. Any column that both have must agree."""
    if labels.n_rows != table.n_rows:
        raise own.error(f"it has {labels.n_rows:,} rows, and {table.where} {table.n_rows:,}")
    for name in (name for name in labels.names if isinstance(name, str) and name in table.names):
        both = [t.cells.texts(np.arange(t.n_rows), t.names.index(name)) for t in (table, labels)]
        if name and both[0] != both[1]:
            raise own.error(f"its column {name!r} differs from {table.where}'s; sort both alike")
    return dataclasses.replace(table, labels=labels)
