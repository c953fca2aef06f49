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
from certsep.exact.convert import is_sequence
from certsep.exact.frames import column_values, frame_columns
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables.cells import Cells, ColumnCells, NumberCells, TextCells
from certsep.tables.spelling import looks_like_number, number_text
from certsep.tables.table import Declaration, Table


class Series(NamedTuple):
    """One column: an array of numbers, or of Python values with None for the missing."""

    name: str
    values: NDArray[Any]
    declared: Declaration = Declaration()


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
    # In polars only an Enum has an order of its own; a Categorical's is an accident of the session.
    is_polars = column.implementation.is_polars()
    levels = getattr(kind, "categories", ()) if is_polars else column.cat.get_categories().to_list()
    return Series(str(name), values, categories(levels, narwhals.is_ordered_categorical(column)))


def categories(levels: Any = (), is_ordered: bool = False) -> Declaration:
    """Declare a column categorical. If no levels are given, they ascend."""
    return Declaration("ordered" if is_ordered else "levels", list(map(_level, levels)))


def table_of(columns: Sequence[Series], where: str, *, trusts_text: bool = True) -> Table:
    """Set columns side by side."""
    if (lengths := {len(each.values) for each in columns}) <= {0}:
        raise InputError(f"{where} has no {'rows' if columns else 'columns'}")
    if len(lengths) > 1:
        raise InputError(f"{where} has columns of different lengths")
    held = [_held(each, f"{where}, column {quoted(each.name)}", trusts_text) for each in columns]
    declared = {j: own for j, (_, own) in enumerate(held) if any(own)}
    return Table(where, [x.name for x in columns], ColumnCells([x for x, _ in held]), declared)


def _held(column: Series, where: str, trusts_text: bool) -> tuple[Cells, Declaration]:
    values, declared = column.values, column.declared
    if declared.kind in ("levels", "ordered"):
        levels = declared.levels or [*map(_level, sorted(set(values[values == values]) - {None}))]
        return TextCells.of(map(_level, values.tolist())), declared._replace(levels=levels)
    items = values.tolist() if values.dtype.kind in "OUc" else []
    samples = {type(item): item for item in items if item is not None}
    if values.ndim > 1 or any(map(is_sequence, samples.values())):
        if (block := _lists(values, where)) is not None:
            return block, Declaration(width=block.shape[1])
        declared = Declaration(fault="lists that are not all numbers of one length")
    elif any(issubclass(kind, dict | set | complex) for kind in samples):
        declared = Declaration(fault="records or complex numbers")
    elif list(samples) == [str] and (numerals := [*filter(looks_like_number, {*items} - {None})]):
        # Codes such as 01 are text, unlike numbers that are stored as text to keep their decimals.
        are_codes = trusts_text and all(map(str.isdigit, numerals))
        is_text = are_codes or any(re.fullmatch("0[0-9]+", numeral) for numeral in numerals)
        declared = Declaration("text" if is_text else "numerals")
    if declared.fault:
        return TextCells.of("#" * len(values)), declared
    return cells_of(values[:, None], where), declared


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
    return NumberCells(np.where(values == np.array(None), np.nan, values))


def _exact_text(value: Any) -> str:
    """Write a cell that stands among text. A float keeps its binary value."""
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return str(Decimal(float(value)))
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return "" if value is None else str(value)


def _level(value: Any) -> str:
    text = number_text(value) if isinstance(value, float) else _exact_text(value)
    return unicodedata.normalize("NFC", text).strip()
