"""Workbooks: .xlsx through openpyxl, which can tell a formula, and the others through calamine."""

import dataclasses
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np

from certsep.runtime import limits
from certsep.runtime.files import decoding, import_extra
from certsep.runtime.packing import open_zip
from certsep.runtime.text import listing, option, quoted
from certsep.tables.guessing.dialect import decimal_mark
from certsep.tables.guessing.header import Record
from certsep.tables.guessing.layout import table_of_records
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table, position

_Row = tuple[int, Sequence[Any]]
_Read = Callable[[str], Iterable[Sequence[Any]]]  # the rows of the sheet with this title
_LAST_ROW = 2**20  # of a sheet, in Excel
_STALE = re.compile(rb'fullCalcOnLoad="(1|true)"|calcCompleted="(0|false)"|</f></c>')
_FORMULA = "#UNCALCULATED"
_FAULT = "formulas that are yet to be calculated (open the workbook and save it again)"


def read_xlsx(file: IO[bytes], reading: Reading) -> Table:
    """Read one sheet of an .xlsx file. A formula is its saved result, unless that is stale."""
    openpyxl = import_extra("openpyxl", "excel", reading.where)
    is_stale = _is_stale(file, reading)
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = openpyxl.load_workbook(file, True, data_only=not is_stale, keep_links=False)
        shown = {sheet.title: sheet.sheet_state == "visible" for sheet in book.worksheets}
        table = _table(shown, lambda title: _values(book[title]), reading)
    declared, rows = dict(table.declared), np.arange(table.n_rows)
    for j in table.cells.non_numbers if is_stale else ():
        if _FORMULA in table.cells.texts(rows, j):
            declared[j] = declared.get(j, Declaration())._replace(fault=_FAULT)
    return dataclasses.replace(table, declared=declared)


def _is_stale(file: IO[bytes], reading: Reading) -> bool:
    """Search a workbook's XML, unless it expands too far by its archive or by entities."""
    archive, is_stale = open_zip(file, reading.where), False
    size = sum(member.file_size for member in archive.infolist())
    limits.require_expansion(size, reading.where, limits.MAX_WORKBOOK_BYTES)
    for member in archive.infolist():
        part = archive.open(member).read(member.file_size + 1)  # so a false size fails its checksum
        if member.filename.endswith(".xml") and b"<!ENTITY" in part:
            raise reading.error("it declares XML entities, which no workbook needs")
        is_stale |= member.filename.endswith(".xml") and bool(_STALE.search(part))
    return is_stale


def _values(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    for row in sheet.iter_rows():
        if any(hasattr(cell.value, "ref") for cell in row):  # its range holds placeholders
            raise ValueError(f"it has array {_FAULT}")
        yield [_FORMULA if cell.data_type == "f" else cell.value for cell in row]


def read_xls_or_ods(file: IO[bytes], reading: Reading) -> Table:
    """Read one sheet of an .xls or .ods file."""
    calamine = import_extra("python_calamine", "excel", reading.where)
    if file.read(2) == b"PK":
        _is_stale(file, reading)  # for its limits; only an .xlsx file says so
    file.seek(0)
    with decoding(reading.where, "a workbook (if it has a password, save it as .xlsx with none)"):
        book = calamine.CalamineWorkbook.from_filelike(file)

    def values(title: str) -> Any:
        sheet = book.get_sheet_by_name(title)
        limits.require_table(sheet.total_height + 1, sheet.total_width + 1, reading.where)
        return sheet.to_python(skip_empty_area=False)

    shown = {about.name: about.visible == about.visible.Visible for about in book.sheets_metadata}
    return _table(shown, values, reading)


def _table(shown: dict[str, bool], read: _Read, reading: Reading) -> Table:
    """Read the sheet that was asked for, or else the one that is shown and holds a table."""

    def has_table(title: str) -> bool:  # a page of notes lacks three rows of several cells
        wide = (row for _, row in _rows(read(title), reading) if len(row) - row.count("") > 1)
        return all(next(wide, None) for _ in range(3))

    titles, options = list(filter(shown.get, shown)), reading.options
    if options.sheet is not None:
        title = list(shown)[position(options.sheet, list(shown), reading.where, "sheet")]
    elif len(titles) == 1 or len(titles := list(filter(has_table, titles))) == 1:
        title = reading.guessed["sheet"] = titles[0]
    else:
        held = listing(list(map(quoted, titles or shown)))
        raise reading.error(f"it has the sheets {held}; choose with {option('sheet')}")
    rows = [row for row in _rows(read(title), reading) if row[0] > (options.skip or 0)]
    reading.notices.append(f"sheet {quoted(title)}")
    # Only text can show a decimal mark. The true numbers are then written to match it.
    words = "\0".join(cell for _, row in rows for cell in row if isinstance(cell, str))
    mark = decimal_mark(f"\0{words}\0".encode(errors="replace"), reading)
    return table_of_records(_records(rows, mark, reading.where), reading, mark=mark)


def _rows(sheet: Iterable[Sequence[Any]], reading: Reading) -> Iterator[_Row]:
    """Yield the rows that hold anything, without the empty cells at their ends."""
    cells = size = 0
    for number, row in enumerate(sheet, 1):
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
    if isinstance(cell, float):  # the shortest decimal for it is the one that was typed
        return repr(cell).removesuffix(".0").replace(".", mark)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
