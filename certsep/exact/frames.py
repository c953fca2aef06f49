"""The columns of any data frame, through narwhals, with no value rounded."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError


def is_frame(data: object) -> bool:
    """Whether this is a data frame, lazy or not."""
    return hasattr(data, "collect_schema") or hasattr(data, "columns")


def frame_columns(frame: Any, where: str) -> list[tuple[Any, Any]]:
    """Return each column's name, and the column as a series of narwhals."""
    import narwhals.stable.v2 as narwhals

    names = None
    if narwhals.dependencies.is_pandas_like_dataframe(frame):  # whose names may repeat
        names, frame = list(frame.columns), frame.copy(deep=False)
        frame.columns = list(map(str, range(len(names))))
    try:
        found = narwhals.from_native(frame)
    except (TypeError, narwhals.exceptions.DuplicateError) as error:
        raise InputError(f"{where} cannot be read as a data frame: {error}") from None
    if not isinstance(found, narwhals.DataFrame):
        raise InputError(f"{where} is a lazy frame; call its collect() first")
    return list(zip(names or found.columns, found.iter_columns(), strict=True))


def column_values(column: Any) -> NDArray[Any]:
    """Return an array of numbers, or of Python values with None for the missing."""
    own = column.dtype
    kind = getattr(own, "inner", own)  # of a list's items
    is_plain = (own.is_integer() and "128" not in str(own)) or own.is_boolean()
    # NumPy has no gap among integers, and would round them to make room for one.
    if kind.is_float() or (is_plain and not column.null_count()):
        return np.asarray(column.to_numpy())
    values = np.fromiter(column.to_list(), dtype=object)
    values[column.is_null().to_numpy()] = None
    return values
