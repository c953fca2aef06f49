"""Guessing a text's separator and its decimal mark."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from fractions import Fraction

from certsep.errors import InputError
from certsep.runtime.text import option, quoted
from certsep.tables.guessing.header import Record, cells_in, first_records, usual_width
from certsep.tables.reading import Reading, ReadOptions
from certsep.tables.spelling import looks_like_number

# Of two that fit equally well the earlier wins, since cells hold it more rarely.
SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}

# These are searched for in cells that each have a NUL before and after them.
_EITHER_WAY = rb"\0 *[+-]?[1-9][0-9]{0,2}%s[0-9]{3} *(?=\0)"
_TELLING = re.compile(
    rb"(?!%s)\0 *(?:[+-]|\xe2\x88\x92)?(?:"
    rb"[0-9 '\x80-\xff]*+(?P<mark>[.,])[0-9]++(?:[eE][+-]?[0-9]++)?"
    rb"|[1-9][0-9]{0,2}(?P<grouper>[.,])[0-9]{3}"
    rb"(?:(?P=grouper)[0-9]{3})*+(?:(?!(?P=grouper))[.,][0-9]++)?"
    rb") *(?=\0)" % (_EITHER_WAY % b"[.,]")
)


def guess_separator(
    records: Callable[[str], Iterator[Record]], options: ReadOptions, has_quotes: bool
) -> str:
    """Return the separator that cuts the first lines most evenly into numbers."""
    evenness, scores = {}, {}
    for separator in SEPARATOR_NAMES:
        sample: list[Record] = []
        with contextlib.suppress(InputError):  # quotes that make no sense with this separator
            for record in first_records(itertools.islice(records(separator), 60)):
                sample.append(record)
        width = usual_width(rows := cells_in(sample))
        if width < 2 or (width == 2 and separator == options.decimal and not has_quotes):
            continue
        even = [row for row in rows if len(row) == width]
        cells = [cell for row in even for cell in row[:50]]
        numbers = sum(" " not in cell and looks_like_number(cell) for cell in cells)
        evenness[separator] = Fraction(len(even), len(rows))
        scores[separator] = evenness[separator] * (1 + 2 * Fraction(numbers, len(cells)))
    if evenness.get("\t", 0) >= evenness.get(" ", 0):  # spaces cut at the tabs too, and in cells
        scores.pop(" ", None)
    return max(scores, key=scores.__getitem__, default=";" if options.decimal == "," else ",")


def decimal_mark(cells: bytes | bytearray, reading: Reading, *, is_suspect: bool = False) -> str:
    """Tell the decimal mark from the first numbers that allow only one.

    The cells have a NUL on each side. In a file that `is_suspect`, even 1.234 may be a thousand.
    """
    if reading.options.decimal or (b"," not in cells and not (is_suspect and b"." in cells)):
        return reading.options.decimal or "."
    telling = list(itertools.islice(_TELLING.finditer(cells), 200))
    commas = sum(found["mark"] == b"," or found["grouper"] == b"." for found in telling)
    mark = "," if 2 * commas > len(telling) else "."
    doubtful = None if telling else b"[.,]" if is_suspect else b","
    if mark == "," and not (is_suspect or any(found["grouper"] for found in telling)):
        doubtful = rb"\."  # a stray 1,5 in a note must not turn 1.234 into a thousand
    if doubtful and (found := re.search(_EITHER_WAY % doubtful, cells)):
        doubt = f"{quoted(found[0][1:].decode().strip())} may have decimals or thousands"
        either = f"{option('decimal', '.')} or {option('decimal', ',')}"
        raise reading.error(f"{doubt}; give the decimal mark with {either}")
    reading.guessed["decimal"] = mark
    if mark == ",":
        reading.notices.append("decimal commas")
    return mark
