"""The files of Stata, SPSS and SAS, through pyreadstat. A value declared missing is missing."""

import io
from pathlib import Path
from typing import IO, Any

import numpy as np

from certsep.runtime import limits
from certsep.runtime.files import decoding, import_extra, read_bytes, read_rest
from certsep.runtime.isolation import isolated
from certsep.runtime.text import listing, option, quoted
from certsep.tables.formats.frame import Series, categories, table_of
from certsep.tables.reading import Reading
from certsep.tables.table import Table

_READERS = {b"$": "read_sav", b"H": "read_xport", b"\0": "read_sas7bdat"}  # by the first byte


def read_stat(file: IO[bytes], reading: Reading) -> Table:
    """Read a file. SAS keeps its value labels in a catalog beside it."""
    data, where, path = read_rest(file, reading.where), reading.where, Path(reading.where)
    reader = _READERS.get(data[:1], "read_dta")
    is_open = data.startswith(b"<") and not data.endswith(b"</stata_dta>")
    if is_open or (reader == "read_xport" and len(data) % 80):  # which the library lets pass
        raise reading.error("it is cut short")
    with decoding(where, "a file of Stata, SPSS or SAS"):
        cells, about = isolated(_load, reader, data, where)
        sets = about["value_labels"]
        catalogs = [path.parent / f"{stem}.sas7bcat" for stem in (path.stem, "formats")]
        for catalog in list(filter(Path.is_file, catalogs))[:1] if "sas" in reader else ():
            sets = isolated(_load, "read_sas7bcat", read_bytes(catalog), where)[1]["value_labels"]
            reading.notices.append(f"value labels from {catalog.name}")
    columns = []
    for name, values in cells.items():
        labels = sets.get(about["variable_to_label"].get(name), {})
        column = Series(name, np.array(values, dtype=object))
        columns.append(_labelled(column, labels, about["variable_measure"].get(name), reading))
    return table_of(columns, where)


def _load(reader: str, data: bytes, where: str) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    read = getattr(import_extra("pyreadstat", "stats", where), reader)
    if reader != "read_sas7bcat":
        about = read(io.BytesIO(data), metadataonly=True, output_format="dict")[1]
        limits.require_table(about.number_rows or 0, about.number_columns, where)
    cells, about = read(io.BytesIO(data), output_format="dict")
    limits.require_table(max(map(len, cells.values()), default=0), len(cells), where)
    return cells, vars(about)


def _labelled(column: Series, labels: dict[Any, str], measure: str, reading: Reading) -> Series:
    """Make a column categorical if it is declared so, or if each of its values has a label."""
    codes = sorted({code for code in column.values if code == code} - {None, ""})
    noted = [f"{code} is {quoted(labels[code])}" for code in codes if code in labels]
    if not noted or (len(noted) < len(codes) and measure not in ("nominal", "ordinal")):
        if noted:
            doubt = f"in column {quoted(column.name)}, {listing(noted, 3)} but counts as a number"
            reading.warnings.append(f"{doubt}; see {option('missing')} and {option('categorical')}")
        if measure != "ordinal" and (measure != "nominal" or str in map(type, codes)):
            return column
    names = {code: labels.get(code, "").strip() or str(code).removesuffix(".0") for code in codes}
    if len(set(names.values())) < len(names):
        names = {code: f"{name} ({code})" for code, name in names.items()}
    cells = np.array([names.get(code) for code in column.values], dtype=object)
    return Series(column.name, cells, categories(names.values(), measure == "ordinal"))
