"""Telling titles, a header and a row of units from the data, by the first rows of a table."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from certsep.runtime import limits
from certsep.tables.reading import ReadOptions
from certsep.tables.spelling import is_missing_number, is_word, looks_like_number
from certsep.tables.table import as_number, listed, plain_name

Record = tuple[int, str]  # a line's number, and its cells with a NUL between each two
Row = list[str]
LABEL_NAMES = ("label", "class", "target")
_MOST_TITLES = 100
_MOST_COMPARED = 200  # columns, from each end


def first_records(records: Iterator[Record]) -> Iterator[Record]:
    """Yield enough records to tell the layout, and fewer of a wide table."""
    size = 0
    for number, record in enumerate(islice(records, 500), 1):
        yield record
        size += len(record[1])
        if number > 2 and size > (2**18 if number > 20 else 2**22):
            return


def cells_in(records: Iterable[Record]) -> list[Row]:
    """Cut records into their cells."""
    return [list(map(str.strip, cells.split("\0", limits.MAX_COLUMNS))) for _, cells in records]


def usual_width(rows: Sequence[Row]) -> int:
    """Return the number of cells in a row of the table proper. Titles are narrow, so count less."""
    tally = collections.Counter(map(len, rows))
    return max(tally, key=lambda width: (tally[width] * min(width, 3), width), default=0)


def contrast(row: Row, below: Sequence[Row]) -> list[str | None]:
    """Say how each cell of a row stands to the cells below it.

    Over numbers, it is a "word" or a "number". Over text, it is "repeated" if it comes again,
    "strange" if it does not although other text does, and "unique" where none does.
    """
    ends = sorted({*range(len(row))[:_MOST_COMPARED], *range(len(row))[-_MOST_COMPARED:]})
    return [_kind(row[j], [other[j] for other in below if j < len(other)]) for j in ends]


def _kind(cell: str, column: list[str]) -> str | None:
    column = [each for each in column if not is_missing_number(each)]
    if is_missing_number(cell) or not column:
        return None
    if 2 * sum(map(looks_like_number, column[:40])) >= len(column[:40]):
        return "word" if is_word(cell) else "number"
    if cell in column:
        return "repeated"
    return "strange" if len(set(column)) < len(column) else "unique"


def is_header(row: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    """Tell a header from a first row, which must not be lost because of one bad cell."""
    names = {plain_name(cell) for cell in row if is_word(cell)}
    asked = [each for column in options.named_columns() for each in listed(column, row)]
    if any(as_number(name) is None and plain_name(name) in names for name in asked):
        return True
    if not below:
        return all(map(is_word, filter(None, row)))
    others = [each for each in below if each != row]  # joined files have a few copies of a header
    kinds = contrast(row, others if 10 * len(others) >= 9 * len(below) else below)
    words, repeated, strange = map(kinds.count, ("word", "repeated", "strange"))
    if not repeated and (names.intersection(LABEL_NAMES) or (not row[0] and counts(row))):
        return True
    if "number" in kinds:
        has_other_title = strange or "unique" in kinds or kinds[-1] == "word"
        return bool(words and has_other_title and not repeated)
    if words:
        return words > repeated
    return all(map(is_word, filter(None, row))) and (strange > repeated or not repeated)


def counts(row: Row, least: int = 2) -> bool:
    """Whether a row's numbers are 0, 1, 2, ..., as a data frame names its columns."""
    numbers = [cell for cell in row if looks_like_number(cell)]
    return len(numbers) >= least and all(cell == str(j) for j, cell in enumerate(numbers))


def is_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under a header has words, and no number, over several columns of numbers."""
    kinds = contrast(row, below)
    return kinds.count("word") > 1 and "number" not in kinds and "repeated" not in kinds


def count_titles(rows: Sequence[Row], options: ReadOptions) -> int:
    """Count the titles, comments and other notes above the table."""
    width, has_numbers = usual_width(rows), any(map(looks_like_number, rows[-1]))
    candidates = rows[: min(_MOST_TITLES, len(rows) - 1)]
    notes = len(list(takewhile(lambda row: _is_note(row, width, has_numbers), candidates)))
    # Whatever stands above a header is a note; with no header, only what cannot be data is.
    for start in range(notes, -1, -1) if notes and options.header is not False else ():
        row = as_header(rows[start], rows[start + 1 :], width)
        is_full = len(row) == width and 2 * sum(map(bool, row)) > width
        if is_full and is_header(row, rows[start + 1 :], options):
            return start
    return next((k for k in range(notes) if not _is_title(rows[k], width)), notes)


def as_header(row: Row, below: Sequence[Row], width: int) -> Row:
    """Undo what writers do to a header: NumPy's comment sign, and R's missing first name."""
    if row[0] == "#" and len(row) > width:
        row = row[1:]
    elif row[0].startswith("#"):
        row = [row[0].lstrip("# ") or "#", *row[1:]]
    if not any(row[width:]):
        row = row[:width]
    body = [other for other in below if len(other) == width]
    if len(row) != width - 1 or not body:
        return row
    if not any(other[-1] for other in body):
        return [*row, ""]
    firsts = {other[0] for other in body}
    are_row_names = len(firsts) == len(body) and all(c.isdigit() or is_word(c) for c in firsts)
    return ["", *row] if are_row_names and len(row) > 1 else row


def _is_note(row: Row, width: int, over_numbers: bool) -> bool:
    filled = list(filter(None, row))
    is_ragged = len(row) != width or len(filled) < width
    is_grouping = over_numbers and len(set(filled)) < len(filled) and all(map(is_word, filled))
    return row[0].startswith("#") or (is_word(filled[0]) and (is_ragged or is_grouping))


def _is_title(row: Row, width: int) -> bool:
    filled = list(filter(None, row))
    if len(row) == width:
        return (len(filled) == 1 and bool(row[0])) or row[0].startswith("# ") or row[0] == "#"
    is_faulty_header = len(filled) > 1 and abs(len(filled) - width) == 1
    is_prose = 2 * sum(map(is_word, filled)) > len(filled)
    return row[0].startswith("#") or (is_prose and not is_faulty_header)
