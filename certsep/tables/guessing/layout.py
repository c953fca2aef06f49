"""Finding the table among the titles, header, units and totals of a text file or a sheet."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import named, option
from certsep.tables.cells import TextCells
from certsep.tables.guessing import declarations, header
from certsep.tables.guessing.header import Row
from certsep.tables.options import Column, ReadOptions
from certsep.tables.reading import Reading
from certsep.tables.spelling import is_missing_number
from certsep.tables.table import Declaration, Table

Record = tuple[int, str]  # a line's number, and its cells with a NUL between each two

_TOTALS = re.compile(rb"[\0 ]*((?:grand )?(?:totals?|sum|summe|gesamt)):? *\0", re.IGNORECASE)


def first_records(records: Iterator[Record]) -> Iterator[Record]:
    """Yield enough records to tell the layout, and fewer of a wide table."""
    size = 0
    for number, record in enumerate(itertools.islice(records, 500), 1):
        yield record
        size += len(record[1])
        if number > 2 and size > (2**18 if number > 20 else 2**22):
            return


def cells_in(records: Iterable[Record]) -> list[Row]:
    """Cut records into their cells."""
    return [list(map(str.strip, cells.split("\0", limits.MAX_COLUMNS))) for _, cells in records]


def table_of_records(
    records: Iterator[Record],
    reading: Reading,
    tell_mark: Callable[[bytearray], str],
    unit: str = "row",
    cell_noun: str = "cells",
) -> Table:
    """Read records that are not blank. `tell_mark` gives the decimal mark of the data's cells."""
    first = list(first_records(records))
    if not first:
        raise InputError(f"{reading.where} has no rows")
    first = _without_titles(first, reading, unit)
    names, declared, body = _without_header(first, reading, unit)
    text, lines = bytearray(b"\0"), []
    for line, cells in itertools.chain(body, records):
        if (fitted := _fitted(cells, len(names))) is None:
            raise InputError(
                f"{reading.where}, {unit} {line}: {cells.count(chr(0)) + 1} {cell_noun}, "
                f"where {unit} {first[0][0]} has {len(names)}"
            )
        last = len(text)
        text += (fitted + "\0").encode(errors="backslashreplace")
        lines.append(line)
    if not lines:
        raise InputError(f"{reading.where} has a header but no rows")
    limits.require_table(len(lines), len(names), reading.where)
    is_named = (found := _TOTALS.match(text, last)) is not None and text.count(found[1]) == 1
    block = TextCells(text, len(names), mark := tell_mark(text))
    if is_named and len(lines) > 2 and _holds_totals(block, f"{unit} {lines[-1]}", reading):
        _set_aside(f"{unit} {lines.pop()}", "totals", reading)
        block = TextCells(text[:last], len(names), mark)
    if block.grouped is not None:
        reading.notices.append(f"thousands set apart, as in {block.grouped!r}")
    reading.notices.append(f"{reading.options.numbers} numbers")
    return Table(reading.where, names, block.columns(), lines, unit, declared)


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
    if any(is_sum) and (has_level or not all(is_sum)):
        raise reading.error(f"{line} may hold totals, but has other cells too; remove or rename it")
    if has_level or not all(is_sum) or np.all(block.non_numbers):
        reading.warn(f"{line} seems to hold totals, but not the sums", "it is read as data")
        return False
    return True


def _fitted(cells: str, width: int) -> str | None:
    """Return a row without any empty cells past the table's width, or None if it does not fit."""
    found = cells.count("\0") + 1
    if found <= width:
        return cells if found == width else None
    *kept, surplus = cells.split("\0", width)
    return None if surplus.replace("\0", "").strip() else "\0".join(kept)


def _without_titles(first: list[Record], reading: Reading, unit: str) -> list[Record]:
    options = reading.options
    if options.skip is not None:
        if options.skip:
            reading.set_aside["skipped"] = options.skip
        return first
    titles = header.count_titles(cells_in(first), options)
    if titles:
        lines, skip = named(unit, [line for line, _ in first[:titles]]), first[titles][0] - 1
        reading.refuse_if_strict(f"the table seems to start after {lines}", "say ", skip=skip)
        reading.notices.append(f"skipped {lines} above the table")
        reading.guessed["skip"] = reading.set_aside["skipped"] = skip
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
        has_header = reading.guessed["header"] = bool(n_rows) or header.is_header(
            names, below, options
        )
        if not has_header:
            header.require_data(top, below, f"{reading.where}, {unit} {first[0][0]}")
    reading.notices.append(f"first {unit} is a header" if has_header else "no header")
    if not has_header:
        return range(_needed_width(top, below)), {}, first
    # Options can make a header of a row: by saying so, by naming its cells, or by skipping to it.
    if options.skip or not (n_rows or header.is_header(names, below, ReadOptions())):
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
    width = len(top)
    least = min(map(len, below), default=width)
    while width > least and not top[width - 1]:
        width -= 1
    return width


def _set_aside(line: str, holding: str, reading: Reading) -> None:
    reading.refuse_if_strict(f"{line} seems to hold {holding}", "remove it")
    reading.notices.append(f"skipped the {holding} in {line}")
    reading.set_aside[holding] = 1
