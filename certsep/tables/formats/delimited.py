"""Text with a separator between its cells: CSV, TSV and their kin."""

import csv
import functools
import itertools
import re
from collections.abc import Iterator

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables.guessing.dialect import SEPARATOR_NAMES, guess_separator
from certsep.tables.guessing.header import Record, cells_in, first_records, usual_width
from certsep.tables.guessing.layout import table_of_records
from certsep.tables.reading import SEPARATORS, Reading
from certsep.tables.table import Table
from certsep.tables.text import Text

_FILLED = re.compile(r"[^\s\0]")
_DECLARATION = re.compile(r'"?sep=([^\w"\s.+-]|\t)"?\W*')  # Excel's


def read_csv(text: Text, reading: Reading) -> Table:
    """Read a file of separated cells."""
    options = reading.options
    records = functools.partial(_records, text, options.skip or 0)
    if options.separator is None:
        declared = _DECLARATION.fullmatch(next(text.lines(), (0, ""))[1])
        separator = declared[1] if declared else guess_separator(records, options, text.has_quotes)
        reading.guessed["separator"] = {"\t": "tab", " ": "space"}.get(separator, separator)
    else:
        separator = SEPARATORS.get(options.separator, options.separator)
    name = SEPARATOR_NAMES.get(separator, quoted(separator))
    if separator != ",":
        reading.notices.append(f"{name}-separated")
    width = usual_width(cells_in(first_records(records(separator))))
    limits.require_table(text.most_lines - 1, width, text.where)
    return table_of_records(records(separator), reading, separator=name)


def _records(text: Text, skip: int, separator: str) -> Iterator[Record]:
    """Yield the rows that are not blank, with the line on which each starts."""
    lines = text.lines()
    for number, line in lines:
        if number <= skip or line[:3] == "```" or (number == 1 and _DECLARATION.fullmatch(line)):
            continue
        if '"' in line and not (line.startswith("#") and line.count('"') % 2):
            rest = itertools.chain([line], (each for _, each in lines))
            cells = _unquote(rest, separator, f"{text.where}, line {number}")
        elif separator == " ":
            cells = "\0".join(filter(None, line.replace("\t", " ").split(" ")))
        else:
            cells = line.replace(separator, "\0")
        if _FILLED.search(cells):
            yield number, cells


def _unquote(lines: Iterator[str], separator: str, where: str) -> str:
    """Read one row that has quotes, and so may go on over several lines."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    else:
        padding = re.compile(f'" +(?={re.escape(separator)}|$)')
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    try:
        return "\0".join(next(reader))
    except csv.Error as error:
        raise InputError(f"{where} is not valid CSV: {error}") from None
