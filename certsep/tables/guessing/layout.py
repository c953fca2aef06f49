"""Finding the table among the titles, header, units and totals of a text file or a sheet."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import named, option
from certsep.tables.cells import TextCells
from certsep.tables.guessing import declarations, header
from certsep.tables.guessing.dialect import decimal_mark
from certsep.tables.guessing.header import Record, Row, cells_in, contrast, first_records, is_header
from certsep.tables.reading import Column, Reading, ReadOptions
from certsep.tables.spelling import is_missing_number, is_word
from certsep.tables.table import Declaration, Table

_TOTALS = re.compile(rb"[\0 ]*((?:grand )?(?:totals?|sum|summe|gesamt)):? *\0", re.IGNORECASE)


def table_of_records(
    records: Iterator[Record], reading: Reading, *, separator: str = "", mark: str = "."
) -> Table:
    """Read a text's lines, given its separator's name, or a sheet's rows, given their mark."""
    unit, cut = ("line", f"{separator}-separated ") if separator else ("row", "")
    if not (first := list(first_records(records))):
        raise InputError(f"{reading.where} has no rows")
    first = _without_titles(first, reading, unit)
    names, declared, body = _without_header(first, reading, unit)
    text, lines, width = bytearray(b"\0"), [], len(names)
    for line, cells in itertools.chain(body, records):
        if (size := cells.count("\0") + 1) != width:
            *kept, surplus = cells.split("\0", width)  # which may only be empty cells
            if size < width or surplus.replace("\0", "").strip():
                cause = f"{size} {cut}cells, where {unit} {first[0][0]} has {width}"
                raise InputError(f"{reading.where}, {unit} {line}: {cause}")
            cells = "\0".join(kept)
        if cells == first[0][1] and isinstance(names, list) and all(map(is_word, names)):
            raise reading.error(f"{unit} {line} repeats the header, as in joined files; remove it")
        last = len(text)
        text += (cells + "\0").encode(errors="backslashreplace")
        lines.append(line)
    if not lines:
        raise InputError(f"{reading.where} has a header but no rows")
    limits.require_table(len(lines), width, reading.where)
    is_named = (found := _TOTALS.match(text, last)) is not None and text.count(found[1]) == 1
    mark = decimal_mark(text, reading, is_suspect=separator == "semicolon") if separator else mark
    block = TextCells(text, width, mark)
    if is_named and len(lines) > 2 and _holds_totals(block, f"{unit} {lines[-1]}", reading):
        _set_aside(f"{unit} {lines.pop()}", "totals", reading)
        block = TextCells(text[:last], width, mark)
    if block.grouped is not None:
        reading.notices.append(f"thousands set apart, as in {block.grouped!r}")
    reading.notices.append(f"{reading.options.numbers} numbers")
    return Table(reading.where, names, block, declared, lines, unit)


def _holds_totals(block: TextCells, line: str, reading: Reading) -> bool:
    """Whether the last row has the sums of the columns of numbers, and no level of the others."""
    last, is_sum, has_level = np.array([block.shape[0] - 1]), [], False
    for j in range(block.shape[1]):
        is_number, [cell] = block.are_numbers(j), block.texts(last, j)
        if is_number[-1]:
            found = block.numbers(np.flatnonzero(is_number), np.array([j]), lambda *_: line, False)
            *cells, total = map(Fraction, found.dense().to_objects()[:, 0])
            # The cells may have been rounded after they were summed, and in floats.
            places = len(decimals[1]) if (decimals := re.search("[.,]([0-9]+)$", cell)) else 0
            slack = Fraction(len(cells) if places else 1, 2 * 10**places) + abs(total) / 10**12
            is_sum.append(abs(sum(cells) - total) <= slack)
        elif not is_missing_number(cell):
            has_level |= cell in block.texts(np.arange(last[0]), j)
    has_numbers = any(block.are_numbers(j).any() for j in range(block.shape[1]))
    if any(is_sum) and (has_level or not all(is_sum)):
        raise reading.error(f"{line} may hold totals, but has other cells too; remove or rename it")
    if has_level or not all(is_sum) or not has_numbers:
        reading.warn(f"{line} seems to hold totals, but not the sums", "it is read as data")
        return False
    return True


def _without_titles(first: list[Record], reading: Reading, unit: str) -> list[Record]:
    skip = reading.options.skip
    if titles := 0 if skip is not None else header.count_titles(cells_in(first), reading.options):
        lines, skip = named(unit, [line for line, _ in first[:titles]]), first[titles][0] - 1
        reading.refuse_if_strict(f"the table seems to start after {lines}", "say ", skip=skip)
        reading.notices.append(f"skipped {lines} above the table")
        reading.guessed["skip"] = skip
    reading.set_aside |= {"skipped": skip} if skip else {}
    return first[titles:]


def _without_header(
    first: list[Record], reading: Reading, unit: str
) -> tuple[Sequence[Column], dict[int, Declaration], list[Record]]:
    top, *below = rows = cells_in(first)
    names = header.as_header(top, below, header.usual_width(rows))
    options, has_header = reading.options, reading.options.header
    has_gap = [line - first[0][0] for line, _ in first[1:3]] == [1, 3]
    n_rows, declared = declarations.in_rows(below, has_gap)
    if has_header is None:
        has_header = reading.guessed["header"] = bool(n_rows) or is_header(names, below, options)
        if not has_header and header.counts(top, 4) and "repeated" not in contrast(top, below):
            doubt = f"{unit} {first[0][0]} counts 0, 1, 2, ..., so it may name the columns"
            remedy = f"say {option('header', True)} or {option('header', False)}"
            raise InputError(f"{reading.where}, {doubt}; {remedy}")
    reading.notices.append(f"first {unit} is a header" if has_header else "no header")
    if not has_header:
        return range(_needed_width(top, below)), {}, first
    # Options can make a header of a row: by saying so, by naming its cells, or by skipping to it.
    if options.skip or not (n_rows or is_header(names, below, ReadOptions())):
        reading.set_aside["header"] = 1
    if n_rows:
        lines = named(unit, [line for line, _ in first[1 : 1 + n_rows]])
        reading.notices.append(f"types from {lines}")
    elif n_rows := int(len(below) > 1 and header.is_units(below[0], below[1:])):
        _set_aside(f"{unit} {first[1][0]}", "units", reading)
    elif below and not options.header and declarations.may_be_types(below[0], below[1:]):
        doubt = "shares no cell with the others, so it may hold types or units"
        remedy = f"remove it, or say {option('header', True)} if it is data"
        reading.refuse(reading.error(f"{unit} {first[1][0]} {doubt}; {remedy}"))
    names = [unicodedata.normalize("NFC", name) for name in names]
    if not declared:
        names, declared = declarations.in_names(names)
    names = names[: _needed_width(names, below[n_rows:])]
    return names, {j: own for j, own in declared.items() if j < len(names)}, first[1 + n_rows :]


def _needed_width(top: Row, below: Sequence[Row]) -> int:
    """Do not count empty cells at the end of the first row which the other rows lack."""
    least = min(len(top), min(map(len, below), default=len(top)))
    return max([least, *(j + 1 for j, cell in enumerate(top) if cell)])


def _set_aside(line: str, holding: str, reading: Reading) -> None:
    reading.refuse_if_strict(f"{line} seems to hold {holding}", "remove it")
    reading.notices.append(f"skipped the {holding} in {line}")
    reading.set_aside[holding] = 1
