"""The files of Stata, SPSS and SAS, through pyreadstat, and those of R, through rdata."""

import functools
import io
from pathlib import Path
from typing import IO, Any

import numpy as np

from certsep.runtime import limits
from certsep.runtime.files import import_extra, read_bytes
from certsep.runtime.text import listing, option, quoted
from certsep.tables.formats.arrays import table_in_arrays
from certsep.tables.formats.frame import Series, categories, table_of
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table

_READERS = {b"$": "read_sav", b"H": "read_xport", b"\0": "read_sas7bdat"}  # by the first byte
_NOT_NUMBERS = ("Date", "POSIXct", "integer64", "haven_labelled")  # although stored as numbers


def read_stat(file: IO[bytes], reading: Reading) -> Table:
    """Read a file, with its declared gaps. SAS keeps its value labels in a catalog beside it."""
    data, where, path = file.read(), reading.where, Path(reading.where)
    reader = _READERS.get(data[:1], "read_dta")
    is_open = data.startswith(b"<") and not data.endswith(b"</stata_dta>")
    if is_open or (reader == "read_xport" and len(data) % 80):  # which the library lets pass
        raise reading.error("it is cut short")
    library = import_extra("pyreadstat", "stats", where)
    read = functools.partial(getattr(library, reader), output_format="dict")
    about = read(io.BytesIO(data), metadataonly=True)[1]
    limits.require_table(about.number_rows or 0, about.number_columns, where)
    cells, about = read(io.BytesIO(data))
    limits.require_table(max(map(len, cells.values()), default=0), len(cells), where)
    sets, columns = about.value_labels, []
    catalogs = [path.parent / f"{stem}.sas7bcat" for stem in (path.stem, "formats")]
    if "sas" in reader and (catalog := next(filter(Path.is_file, catalogs), None)):
        contents = io.BytesIO(read_bytes(catalog))
        sets = library.read_sas7bcat(contents, output_format="dict")[1].value_labels
        reading.notices.append(f"value labels from {catalog.name}")
    for name, values in cells.items():
        labels = sets.get(about.variable_to_label.get(name), {})
        column = Series(name or "", np.array(values, dtype=object))
        columns.append(_labelled(column, labels, about.variable_measure.get(name), reading))
    return table_of(columns, where)


def _labelled(column: Series, labels: dict[Any, str], measure: str, reading: Reading) -> Series:
    """Make a column categorical if it is declared so, or if each of its values has a label."""
    codes = sorted({code for code in column.values if code == code} - {None, ""})
    noted = [f"{code} is {quoted(labels[code])}" for code in codes if code in labels]
    is_nominal = measure == "nominal" and (noted or str not in map(type, codes))  # as all text is
    if not (is_nominal or measure == "ordinal") and len(noted) < max(len(codes), 1):
        doubt = f"in column {quoted(column.name)}, {listing(noted, 3)} but counts as a number"
        remedy = f"see {option('missing')} and {option('categorical')}"
        reading.warnings += [f"{doubt}; {remedy}"] if noted else []
        return column
    names = {code: labels.get(code, "").strip() or str(code).removesuffix(".0") for code in codes}
    if len(set(names.values())) < len(names):
        names = {code: f"{name} ({code})" for code, name in names.items()}
    cells = np.array([names.get(code) for code in column.values], dtype=object)
    return Series(column.name, cells, categories(names.values(), measure == "ordinal"))


def read_r(file: IO[bytes], reading: Reading) -> Table:
    """Read a data frame, or else a matrix of points beside a vector of labels."""

    def frame(columns: Any, attributes: Any) -> tuple[Series, ...]:
        if len(columns) != len(attributes["names"]):
            raise ValueError("two columns have the same name")
        found = tuple(_series(columns[name], str(name)) for name in columns)
        limits.require_table(len(found[0].values), len(found), reading.where)
        return found

    classes = {"data.frame": frame, "factor": _factor} | dict.fromkeys(_NOT_NUMBERS, _unusable)
    read = import_extra("rdata", "r", reading.where).read_rds  # which reads either kind of file
    found = read(file, constructor_dict=classes, default_encoding="utf-8")
    objects = {str(k): x for k, x in found.items()} if isinstance(found, dict) else {"x": found}
    frames = {name: each for name, each in objects.items() if type(each) is tuple}
    arrays = {k: x for k, x in objects.items() if isinstance(x, Series) or hasattr(x, "shape")}
    reading.notices.append("R")
    if len(chosen := [name for name in frames if reading.options.array in (None, name)]) == 1:
        reading.notices += [f"data frame {chosen[0]}"] if len(objects) > 1 else []
        return table_of(frames[chosen[0]], reading.where)
    if frames and reading.options.array not in arrays:
        held = f"it holds the data frames {listing(list(frames))}"
        raise reading.error(f"{held}; choose with {option('array')}")
    return table_in_arrays({name: _series(x).values for name, x in arrays.items()}, reading)


def _series(values: Any, name: str = "") -> Series:
    if isinstance(values, Series):
        return values._replace(name=name)
    if not hasattr(values, "shape"):
        return Series(name, np.fromiter(values, dtype=object))
    limits.require_cells(values.shape, "an array", limits.MAX_TABLE_CELLS)
    return Series(name, np.array(values.tolist() if np.ma.is_masked(values) else values))


def _factor(codes: Any, attributes: Any) -> Series:
    levels = attributes["levels"].tolist()
    cells = [levels[code - 1] if code else None for code in _series(codes).values.tolist()]
    return Series("", np.array(cells, object), categories(levels, "ordered" in attributes["class"]))


def _unusable(values: Any, attributes: Any) -> Series:
    fault = f"values of R's class {attributes['class'][0]}"
    return Series("", np.full(len(values), "?"), Declaration(fault=fault))
