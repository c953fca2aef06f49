"""A copy of the user's table as CSV, with one more column that flags the separated rows."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from certsep.cli.source import Source
from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.files import reading, write_bytes
from certsep.runtime.text import quoted
from certsep.tables.formats.registry import read_file
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")


def require_copyable(source: Source, path: str) -> None:
    """Refuse now what could not be copied after a long run."""
    if Path(path).suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"cannot write {path}: the flagged copy is CSV, so name it .csv")
    if source.data != "-" and os.path.exists(source.data) and not os.path.isfile(source.data):
        raise InputError("--flagged reads DATA again, so give a file, or - for standard input")


def write_flagged(
    source: Source, flags: dict[int, str], more: dict[int, str] | None, path: str
) -> str:
    """Write every row and column, and these cells by row. Return the name of the flag's column."""
    table = _table(source)
    parts = [*filter(None, [table.labels]), table]
    names = [str(name) for part in parts for name in part.names]
    limits.require_table(table.n_rows, len(names), f"the flagged copy of {table.where}")
    columns = [column for part in parts for column in _columns(part)]
    added = {"separated": flags} if more is None else {"separated": flags, "ruled_out": more}
    for name, cells in added.items():
        while name in names:
            name += "_"
        names.append(name)
        columns.append([_as_text(cells.get(row, "")) for row in range(table.n_rows)])
    text = io.StringIO()
    csv.writer(text).writerows([map(_as_text, names), *zip(*columns, strict=True)])
    write_bytes(path, text.getvalue().encode("utf-8", "backslashreplace"))
    return names[-len(added)]


def _table(source: Source) -> Table:
    again = Reading(source.names[0], source.read_options())
    if source.piped:
        return read_file(io.BytesIO(source.piped[0]), again)
    with reading(source.data) as file:
        return read_file(file, again)


def _columns(table: Table) -> Iterator[Sequence[str]]:
    rows = np.arange(table.n_rows)
    for j in range(len(table.names)):
        declared = table.declared.get(j, Declaration())
        if declared.fault or declared.width:
            holds = f"column {quoted(table.title(j))} holds {declared.fault or 'lists'}"
            raise InputError(f"{table.where}: {holds}, so there can be no flagged copy")
        cells = zip(table.cells.texts(rows, j), table.cells.are_numbers(j).tolist(), strict=True)
        yield [text if is_number else _as_text(text) for text, is_number in cells]


def _as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(_STARTS_A_FORMULA) else text
