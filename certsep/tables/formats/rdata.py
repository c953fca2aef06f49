"""R's .rda and .rds files, through rdata."""

import io
from typing import IO, Any

import numpy as np

from certsep.runtime import limits
from certsep.runtime.files import decoding, import_extra, read_rest
from certsep.runtime.isolation import isolated
from certsep.runtime.text import listing, option
from certsep.tables.formats.arrays import table_in_loaded
from certsep.tables.formats.frame import Series, categories, table_of
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table

_NOT_NUMBERS = ("Date", "POSIXct", "integer64", "haven_labelled")  # although stored as numbers


def read_r(file: IO[bytes], reading: Reading) -> Table:
    """Read a data frame, or else a matrix of points beside a vector of labels."""
    with decoding(reading.where, "an R file"):
        objects = isolated(_load, read_rest(file, reading.where), reading.where)
    reading.notices.append("R")
    frames = [name for name, each in objects.items() if isinstance(each, list)]
    chosen = [name for name in frames if reading.options.array in (None, name)]
    if len(chosen) == 1:
        if len(objects) > 1:
            reading.notices.append(f"data frame {chosen[0]}")
        return table_of(objects[chosen[0]], reading.where)
    if frames and reading.options.array not in objects:
        held = f"it holds the data frames {listing(frames)}"
        raise reading.error(f"{held}; choose with {option('array')}")
    arrays = {name: each.values for name, each in objects.items() if name not in frames}
    return table_in_loaded(arrays, reading)


def _load(data: bytes, where: str) -> dict[str, Any]:
    """Return by name the data frames, as lists of series, and the arrays, as one each."""

    def frame(columns: Any, attributes: Any) -> list[Series]:
        if len(columns) != len(attributes["names"]):
            raise ValueError("two columns have the same name")
        found = [_series(own)._replace(name=str(name)) for name, own in columns.items()]
        if len({len(each.values) for each in found}) > 1:
            raise ValueError("its columns differ in length")
        limits.require_table(len(found[0].values), len(found), where)
        return found

    classes = {"data.frame": frame, "factor": _factor} | dict.fromkeys(_NOT_NUMBERS, _unusable)
    read = import_extra("rdata", "r", where).read_rds  # which reads either kind of file
    found = read(io.BytesIO(data), constructor_dict=classes, default_encoding="utf-8")
    objects: dict[str, Any] = {}
    for name, each in found.items() if isinstance(found, dict) else [("x", found)]:
        if isinstance(each, list) and each and all(type(s) is Series and s.name for s in each):
            objects[str(name)] = each
        elif isinstance(each, Series) or hasattr(each, "shape"):
            objects[str(name)] = _series(each)
    return objects


def _series(values: Any) -> Series:
    if isinstance(values, Series):
        return values
    if not hasattr(values, "shape"):
        return Series("", np.fromiter(values, dtype=object))
    limits.require_cells(values.shape, "an array", limits.MAX_TABLE_CELLS)
    return Series("", np.array(values.tolist() if np.ma.is_masked(values) else values))


def _factor(codes: Any, attributes: Any) -> Series:
    levels = attributes["levels"].tolist()
    cells = [levels[code - 1] if code else None for code in _series(codes).values.tolist()]
    declared = categories(levels, "ordered" in attributes["class"])
    return Series("", np.array(cells, dtype=object), declared)


def _unusable(values: Any, attributes: Any) -> Series:
    fault = f"values of R's class {attributes['class'][0]}"
    return Series("", np.full(len(values), "?"), Declaration(fault=fault))
