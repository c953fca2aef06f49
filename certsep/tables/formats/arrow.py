"""Parquet and Arrow files, through pyarrow. Floats are binary values and decimals are decimals."""

import base64
import json
from typing import IO, Any

import numpy as np

from certsep.runtime import limits
from certsep.runtime.files import decoding, import_extra, read_rest
from certsep.runtime.isolation import isolated
from certsep.runtime.text import named
from certsep.tables.formats.frame import Series, categories, series_of, table_of
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table


def read_parquet(file: IO[bytes], reading: Reading) -> Table:
    """Read a Parquet file."""
    where = reading.where
    parquet, arrow = (import_extra(f"pyarrow{own}", "parquet", where) for own in (".parquet", ""))
    with decoding(where, "a Parquet file"):
        opened = parquet.ParquetFile(file, pre_buffer=False)
        groups = list(map(opened.metadata.row_group, range(opened.num_row_groups)))
        rows = max(opened.metadata.num_rows, sum(group.num_rows for group in groups))
        cells = sum(each.column(j).num_values for each in groups for j in range(each.num_columns))
        limits.require_table(rows, max(len(opened.schema), cells // max(rows, 1)), where)
        limits.require_expansion(sum(group.total_byte_size for group in groups), where)
        schema = opened.schema_arrow
        if stored := (opened.metadata.metadata or {}).get(b"ARROW:schema"):
            # Only this still says that a column of numbers is categorical.
            declared = arrow.ipc.read_schema(arrow.py_buffer(base64.b64decode(stored)))
            schema = declared if declared.names == schema.names else schema
        usable = [field.name for field in schema if _is_usable(field.type)]
        # As a dictionary, a long text that fills a column is held once.
        flat = {column.path for column in opened.schema}
        plain = [own.name for own in schema if own.name in flat and not _is_dictionary(own.type)]
        opened = parquet.ParquetFile(file, pre_buffer=False, read_dictionary=plain)
        reading.notices.append("Parquet")
        return _table(opened.read(columns=usable, use_threads=False), schema, reading)


def read_arrow(file: IO[bytes], reading: Reading) -> Table:
    """Read an Arrow file or stream, which does not say beforehand how far it expands."""
    with decoding(reading.where, "an Arrow file"):
        table = isolated(_load, read_rest(file, reading.where), reading.where)
        reading.notices.append("Arrow")
        return _table(table, table.schema, reading)


def _load(data: bytes, where: str) -> Any:
    ipc = import_extra("pyarrow.ipc", "parquet", where)
    opener = ipc.open_file if data.startswith(b"ARROW1") else ipc.open_stream
    table = opener(data, options=ipc.IpcReadOptions(use_threads=False)).read_all()
    limits.require_table(table.num_rows, table.num_columns, where)
    limits.require_expansion(table.get_total_buffer_size(), where)
    table.validate(full=True)
    return table


def _table(table: Any, schema: Any, reading: Reading) -> Table:
    limits.require_expansion(sum(map(_text_size, table.columns)), reading.where)
    pandas = schema.pandas_metadata or {}
    if index := [name for name in pandas.get("index_columns", []) if isinstance(name, str)]:
        reading.notices.append(f"dropped the index, {named('column', list(map(repr, index)))}")
    coded = {
        own["name"] for own in pandas.get("columns", []) if own["pandas_type"] == "categorical"
    }
    hub = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    columns = []
    for field in (field for field in schema if field.name not in index):
        column = _series(field, table)
        feature = (hub.get("features") or {}).get(field.name)
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            declared = categories(range(len(feature.get("names", ()))))
            column = column._replace(declared=declared._replace(gaps=["-1"]))  # for no class
        elif not any(column.declared) and (_is_dictionary(field.type) or field.name in coded):
            column = column._replace(declared=categories(sorted(set(column.values) - {None})))
        columns.append(column)
    return table_of(columns, reading.where)


def _is_usable(kind: Any) -> bool:
    if str(kind).startswith(("list", "large_list", "fixed_size_list")):
        return str(kind.value_type).startswith(("int", "uint", "half", "float", "double", "bool"))
    return not kind.num_fields and not str(kind).startswith(("fixed_size_binary", "extension"))


def _is_dictionary(kind: Any) -> bool:
    return str(kind).startswith("dictionary")


def _text_size(column: Any) -> int:
    """Count the characters of a column of text, without writing it out."""
    size = 0
    for chunk in column.chunks if _is_dictionary(column.type) else ():
        lengths = np.array([len(str(text)) for text in chunk.dictionary.to_pylist()], dtype=int)
        size += int(lengths[chunk.indices.drop_null().to_numpy()].sum())
    return size


def _series(field: Any, table: Any) -> Series:
    import narwhals.stable.v2 as narwhals

    if not _is_usable(field.type):
        fault = f"values of type {field.type}"[:80]
        return Series(field.name, np.zeros(table.num_rows), Declaration(fault=fault))
    column = table.column(field.name)
    if _is_dictionary(column.type) and not _is_dictionary(field.type):
        column = column.cast(column.type.value_type)
    return series_of(field.name, narwhals.from_native(column, series_only=True))
