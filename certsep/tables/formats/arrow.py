"""Parquet and Arrow files, through pyarrow. Floats are binary values and decimals are decimals."""

import base64
import json
from typing import IO, Any

import numpy as np

from certsep.runtime import limits
from certsep.runtime.files import import_extra
from certsep.runtime.text import named
from certsep.tables.formats.frame import Series, categories, series_of, table_of
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table


def read_parquet(file: IO[bytes], reading: Reading) -> Table:
    """Read a Parquet file."""
    where = reading.where
    parquet, arrow = (import_extra(f"pyarrow{own}", "parquet", where) for own in (".parquet", ""))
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
    plain = {own.path for own in opened.schema} & {f.name for f in schema if not _is_dictionary(f)}
    opened = parquet.ParquetFile(file, pre_buffer=False, read_dictionary=plain)
    reading.notices.append("Parquet")
    return _table(opened.read(columns=usable, use_threads=False), schema, reading)


def read_arrow(file: IO[bytes], reading: Reading) -> Table:
    """Read an Arrow file or stream, which does not say beforehand how far it expands."""
    ipc, data = import_extra("pyarrow.ipc", "parquet", reading.where), file.read()
    opener = ipc.open_file if data.startswith(b"ARROW1") else ipc.open_stream
    table = opener(data, options=ipc.IpcReadOptions(use_threads=False)).read_all()
    limits.require_table(table.num_rows, table.num_columns, reading.where)
    limits.require_expansion(table.get_total_buffer_size(), reading.where)
    table.validate(full=True)
    reading.notices.append("Arrow")
    return _table(table, table.schema, reading)


def _table(table: Any, schema: Any, reading: Reading) -> Table:
    limits.require_expansion(sum(map(_text_size, table.columns)), reading.where)
    pandas = schema.pandas_metadata or {}
    if index := [name for name in pandas.get("index_columns", []) if isinstance(name, str)]:
        reading.notices.append(f"dropped the index, {named('column', list(map(repr, index)))}")
    stored = pandas.get("columns", [])
    declared = {x["name"]: categories() for x in stored if x["pandas_type"] == "categorical"}
    hub = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    for name, feature in (hub.get("features") or {}).items():
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            declared[name] = categories()._replace(gaps=["-1"])  # which stands for no class
    columns = [_series(own, table, declared) for own in schema if own.name not in index]
    return table_of(columns, reading.where)


def _series(field: Any, table: Any, declared: dict[str, Declaration]) -> Series:
    import narwhals.stable.v2 as narwhals

    if not _is_usable(field.type):
        fault = f"values of type {field.type}"[:80]
        return Series(field.name, np.zeros(table.num_rows), Declaration(fault=fault))
    if _is_dictionary(column := table.column(field.name)) and not _is_dictionary(field):
        column = column.cast(column.type.value_type)
    found = series_of(field.name, narwhals.from_native(column, series_only=True))
    own = declared.get(field.name, categories() if _is_dictionary(field) else Declaration())
    own = found.declared._replace(gaps=own.gaps) if any(found.declared) else own
    return found._replace(declared=own)


def _is_usable(kind: Any) -> bool:
    if str(kind).startswith(("list", "large_list", "fixed_size_list")):
        return str(kind.value_type).startswith(("int", "uint", "half", "float", "double", "bool"))
    return not kind.num_fields and not str(kind).startswith(("fixed_size_binary", "extension"))


def _is_dictionary(column: Any) -> bool:
    return str(column.type).startswith("dictionary")


def _text_size(column: Any) -> int:
    """Count the characters of a column of text, without writing it out."""
    size = 0
    for chunk in column.chunks if _is_dictionary(column) else ():
        lengths = np.array([len(str(text)) for text in chunk.dictionary.to_pylist()], dtype=int)
        size += int(lengths[chunk.indices.drop_null().to_numpy()].sum())
    return size
