"""Typed columns: those of any data frame, and those of the formats that store types."""

import math
import numbers
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.convert import from_cells, is_sequence
from certsep.exact.frames import column_values, frame_columns
from certsep.exact.numbers import as_ratio
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables.cells import Cells, ListCells, NumberCells, TextCells
from certsep.tables.spelling import looks_like_number
from certsep.tables.table import Declaration, Kind, Table

_CODE = re.compile("0[0-9]+")


class Series(NamedTuple):
    """One column: an array of numbers, or of Python values with None for the missing."""

    name: str
    values: NDArray[Any]
    declared: Declaration = Declaration()


def is_frame(data: object) -> bool:
    """Whether this is a data frame, lazy or not."""
    return hasattr(data, "collect_schema") or hasattr(data, "columns")


def read_frame(frame: Any, where: str) -> Table:
    """Read a frame. The index of a pandas frame is not a column."""
    columns = [series_of(name, column) for name, column in frame_columns(frame, where)]
    return table_of(columns, where, trusts_text=False)  # text is how a frame keeps decimals exact


def series_of(name: object, column: Any) -> Series:
    """Take a column of narwhals, with its categories."""
    import narwhals.stable.v2 as narwhals

    values, kind = column_values(column), column.dtype
    if kind not in (narwhals.Categorical, narwhals.Enum):
        return Series(str(name), values)
    if not column.implementation.is_polars():
        levels = column.cat.get_categories().to_list()
    else:  # only an Enum has an order of its own; a Categorical's is an accident of the session
        levels = list(kind.categories) if kind == narwhals.Enum else sorted(set(values) - {None})
    return Series(str(name), values, categories(levels, narwhals.is_ordered_categorical(column)))


def categories(levels: Any, is_ordered: bool = False) -> Declaration:
    """Declare a column categorical."""
    return Declaration("ordered" if is_ordered else "levels", list(map(_level, levels)))


def table_of(columns: Sequence[Series], where: str, *, trusts_text: bool = True) -> Table:
    """Set columns of equal length side by side."""
    if not columns or not len(columns[0].values):
        raise InputError(f"{where} has no {'rows' if columns else 'columns'}")
    held = [_held(each, f"{where}, column {quoted(each.name)}", trusts_text) for each in columns]
    declared = {j: own for j, (_, own) in enumerate(held) if any(own)}
    names = [each.name for each in columns]
    return Table(where, names, [(cells, 0) for cells, _ in held], declared=declared)


def _held(column: Series, where: str, trusts_text: bool) -> tuple[Cells, Declaration]:
    values, declared = column.values, column.declared
    if declared.kind in ("levels", "ordered"):
        return TextCells.of(map(_level, values.tolist())), declared
    items = values.tolist() if values.dtype.kind in "OUc" else []
    samples = {type(item): item for item in items if item is not None}
    if values.ndim > 1 or any(map(is_sequence, samples.values())):
        if (block := _lists(values, where)) is not None:
            return ListCells(block), Declaration(width=block.shape[1])
        declared = Declaration(fault="lists that are not all numbers of one length")
    elif any(issubclass(kind, dict | set | complex) for kind in samples):
        declared = Declaration(fault="records or complex numbers")
    elif list(samples) == [str]:
        declared = Declaration(_kind_of_text(set(items) - {None}, trusts_text))
    if declared.fault:
        return TextCells.of("#" * len(values)), declared
    return cells_of(values[:, None], where), declared


def _kind_of_text(texts: set[str], is_trusted: bool) -> Kind | None:
    """Tell codes such as 01 from numbers that are stored as text to keep their decimals."""
    numerals = list(filter(looks_like_number, texts))
    if not numerals:
        return None
    are_codes = is_trusted and all(map(str.isdigit, numerals))
    return "text" if are_codes or any(map(_CODE.fullmatch, numerals)) else "numerals"


def _lists(values: NDArray[Any], where: str) -> Cells | None:
    """Hold lists of numbers, such as embeddings, or return None if they do not form a table."""
    if values.ndim == 1:
        rows = [row for row in values if row is not None]
        if not all(map(is_sequence, rows)) or len(set(map(len, rows))) > 1:
            return None
        limits.require_table(len(values), len(rows[0]), where)
        kinds = {getattr(row, "dtype", np.dtype(object)) for row in rows}
        kind = kinds.pop() if len(kinds) == 1 else np.dtype(object)
        gap = np.full(np.shape(np.array(rows[0], kind)), np.nan)
        kind = kind if kind.kind == "f" or len(rows) == len(values) else object
        values = np.array([gap if row is None else row for row in values], kind)
    types = set(map(type, values.flat)) if values.dtype == object else {values.dtype.type}
    are_numbers = all(issubclass(each, numbers.Real | Decimal | np.bool_ | None) for each in types)
    return cells_of(values.reshape(len(values), -1), where) if are_numbers and values.size else None


def cells_of(values: NDArray[Any], where: str) -> Cells:
    """Hold a two-dimensional array of any type."""
    if values.dtype.kind in "biuf":
        return NumberCells(values)
    if values.dtype.kind not in "OUST":
        raise InputError(f"{where}: values of type {values.dtype} are not real numbers")
    items = values.ravel().tolist()
    types = set(map(type, items)) - {type(None)}
    if types <= {float, np.float64, np.float32}:
        return NumberCells(values.astype(np.float64))
    if not all(issubclass(kind, numbers.Real | np.bool_) for kind in types):
        return TextCells.of(map(_exact_text, items), values.shape[1])
    absent = np.array([item is None or item != item for item in items]).reshape(values.shape)
    found = from_cells(np.where(absent, 0, values), as_ratio, lambda i, _: f"{where}, row {i}")
    return NumberCells(found.values, found.denominator, absent)


def _exact_text(value: Any) -> str:
    """Write a cell that stands among text. A float keeps its binary value."""
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return str(Decimal(float(value)))
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return "" if value is None else str(value)


def _level(value: Any) -> str:
    text = str(value).removesuffix(".0") if isinstance(value, float) else _exact_text(value)
    return unicodedata.normalize("NFC", text).strip()
