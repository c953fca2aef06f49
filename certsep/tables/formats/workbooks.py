"""Workbooks: .xlsx through openpyxl, which can tell a formula, and .xls and .ods through calamine.

A number is the shortest decimal for what is stored, which is the one that was typed.
"""

import contextlib
import dataclasses
import functools
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from certsep.runtime import limits
from certsep.runtime.files import decoding, import_extra, read_rest
from certsep.runtime.isolation import isolated
from certsep.runtime.packing import open_zip
from certsep.runtime.text import listing, option, quoted
from certsep.tables.columns import position
from certsep.tables.guessing.dialect import decimal_mark
from certsep.tables.guessing.layout import Record, table_of_records
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table

_Row = tuple[int, Sequence[Any]]
_LAST_ROW = 2**20  # of a sheet, in Excel
_STALE = re.compile(rb'fullCalcOnLoad="(1|true)"|calcCompleted="(0|false)"|</f></c>')
_FORMULA = "#UNCALCULATED"
_FAULT = "formulas that are yet to be calculated (open the workbook and save it again)"


class _Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Callable[[], Iterable[Sequence[Any]]]


def read_xlsx(file: IO[bytes], reading: Reading) -> Table:
    """Read one sheet of an .xlsx file. A formula is its saved result, unless that is stale."""
    openpyxl = import_extra("openpyxl", "excel", reading.where)
    with decoding(reading.where, "an Excel workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        is_stale = any([_STALE.search(part) for part in _parts(file, reading)])  # noqa: C419
        book = openpyxl.load_workbook(file, True, data_only=not is_stale, keep_links=False)
        with contextlib.closing(book):
            sheets = [
                _Sheet(each.title, each.sheet_state == "visible", functools.partial(_values, each))
                for each in book.worksheets
            ]
            table = _table(sheets, reading)
    declared, rows = dict(table.declared), np.arange(table.n_rows)
    for j in table.not_all_numbers() if is_stale else ():
        if _FORMULA in table.columns[j][0].texts(rows, j):
            declared[j] = declared.get(j, Declaration())._replace(fault=_FAULT)
    return dataclasses.replace(table, declared=declared)


def _parts(file: IO[bytes], reading: Reading) -> Iterator[bytes]:
    """Yield the XML of a workbook, unless it expands too far by its archive or by entities."""
    archive = open_zip(file, reading.where)
    size = sum(member.file_size for member in archive.infolist())
    limits.require_expansion(size, reading.where, limits.MAX_WORKBOOK_BYTES)
    if archive.testzip():  # a false size fails here, before a part is read whole
        raise reading.error("it is damaged")
    for part in (archive.read(name) for name in archive.namelist() if name.endswith(".xml")):
        if b"<!ENTITY" in part:
            raise reading.error("it declares XML entities, which no workbook needs")
        yield part


def _values(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    for row in sheet.iter_rows():
        if any(hasattr(cell.value, "ref") for cell in row):  # its range holds placeholders
            raise ValueError(f"it has array {_FAULT}")
        yield [_FORMULA if cell.data_type == "f" else cell.value for cell in row]


def read_xls_or_ods(file: IO[bytes], reading: Reading) -> Table:
    """Read one sheet of an .xls or .ods file."""
    with decoding(
        reading.where, "a workbook; if it is encrypted, save it as .xlsx with no password"
    ):
        return _table(isolated(_load, read_rest(file, reading.where), reading), reading)


def _load(data: bytes, reading: Reading) -> list[_Sheet]:
    calamine, sheets = import_extra("python_calamine", "excel", reading.where), []
    if data.startswith(b"PK"):
        list(_parts(io.BytesIO(data), reading))
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in book.sheets_metadata:
        sheet = book.get_sheet_by_name(about.name)
        limits.require_table(sheet.total_height + 1, sheet.total_width + 1, reading.where)
        rows = sheet.to_python(skip_empty_area=False)
        sheets.append(_Sheet(about.name, about.visible == about.visible.Visible, rows.copy))
    return sheets


def _table(sheets: list[_Sheet], reading: Reading) -> Table:
    sheet, skip = _choose(sheets, reading), reading.options.skip or 0
    rows = [row for row in _rows(sheet, reading) if row[0] > skip]
    reading.notices.append(f"sheet {quoted(sheet.title)}")
    # Only text can show a decimal mark. The true numbers are then written to match it.
    words = "\0".join(cell for _, row in rows for cell in row if isinstance(cell, str))
    mark = decimal_mark(f"\0{words}\0".encode(errors="replace"), reading)
    return table_of_records(_records(rows, mark, reading.where), reading, lambda _: mark)


def _choose(sheets: list[_Sheet], reading: Reading) -> _Sheet:
    if (wanted := reading.options.sheet) is not None:
        return sheets[position(wanted, [each.title for each in sheets], reading.where, "sheet")]
    shown = [sheet for sheet in sheets if sheet.is_visible]
    tables = shown if len(shown) < 2 else [each for each in shown if _has_table(each, reading)]
    if len(tables) != 1:
        titles = [quoted(sheet.title) for sheet in tables or sheets]
        raise reading.error(f"it has the sheets {listing(titles)}; choose with {option('sheet')}")
    reading.guessed["sheet"] = tables[0].title
    return tables[0]


def _has_table(sheet: _Sheet, reading: Reading) -> bool:
    """Whether a sheet has three rows of several cells, as a page of notes does not."""
    wide = (row for _, row in _rows(sheet, reading) if len(row) - row.count("") > 1)
    return all(next(wide, None) for _ in range(3))


def _rows(sheet: _Sheet, reading: Reading) -> Iterator[_Row]:
    """Yield the rows that hold anything, without the empty cells at their ends."""
    cells = size = 0
    for number, row in enumerate(sheet.rows(), 1):
        if number > _LAST_ROW:
            raise reading.error(f"it has a row past Excel's last, {_LAST_ROW:,}")
        limits.require_cells([cells := cells + len(row)], reading.where, limits.MAX_TABLE_CELLS)
        row = ["" if cell is None else cell for cell in row]
        size += sum(len(cell) for cell in row if isinstance(cell, str))
        limits.require_expansion(size, reading.where, limits.MAX_WORKBOOK_BYTES)
        if end := next((j for j in range(len(row), 0, -1) if row[j - 1] != ""), 0):
            yield number, row[:end]


def _records(rows: list[_Row], mark: str, where: str) -> Iterator[Record]:
    width = max((len(row) for _, row in rows), default=0)
    limits.require_table(len(rows), width, where)
    margin = min((next(j for j, c in enumerate(row) if c != "") for _, row in rows), default=0)
    for number, row in rows:
        cells = [_text(cell, mark) for cell in row[margin:]]
        if any(map(str.strip, cells)):
            yield number, "\0".join(cells) + "\0" * (width - len(row))


def _text(cell: Any, mark: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
