"""LIBSVM's sparse format: a label, then ``index:value`` for each feature that is not zero."""

import dataclasses
import re

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables.cells import TextCells
from certsep.tables.entries import Entries, indexed
from certsep.tables.lazy import Mapped
from certsep.tables.reading import Reading
from certsep.tables.table import Table
from certsep.tables.text import Text

_LABELS = r"(?:[^\s,;:]+|[+-]?\w+(?:,[+-]?\w+)+|[0-9]+:[^\s,;:]+)"  # one, several or none
_START = re.compile(rf"\s*{_LABELS}(?:\s+qid:\S+)?(?:\s+[0-9]++:[^\s,;:]++)++\s*")
_ENTRY = re.compile(r"([0-9]{1,18}):([^:]+)")


def is_libsvm(lines: list[str]) -> bool:
    """Whether the first row with any entries has its labels and then only indexed values."""
    # A row of zeros is a bare label, and the last entry of a long line may have been cut.
    rows = [line if len(line) < 2000 else line.rpartition(" ")[0] for line in lines]
    first = next((row for row in rows if len(row.split()) > 1), "")
    return _START.fullmatch(first.partition("#")[0]) is not None


def read_libsvm(text: Text, reading: Reading) -> Table:
    """Read a LIBSVM file. Its columns are named by their indices, which start at 1 or at 0."""
    entries, labels, highest = Entries(), [], -1
    for number, line in text.lines():
        if not (words := line.partition("#")[0].split()):
            continue
        where = f"{text.where}, line {number}"
        if ":" in words[0] or "," in words[0]:
            raise InputError(f"{where}: expected one label first, not {quoted(words[0])}")
        items = words[2:] if words[1:] and words[1].startswith("qid:") else words[1:]
        entries.add(number, row := indexed(items, _ENTRY, "index:value", where))
        labels.append(words[0])
        highest = max([highest, *row])
        limits.require_sides(len(labels), highest, f"{where}: with index {highest}, the table")
    if highest < 0:
        raise InputError(f"{text.where} has no index:value entries, so it is not LIBSVM data")
    base = min(min(entries.columns), 1)
    entries.columns = [column - base for column in entries.columns]
    indices, lines = range(base, highest + 1), entries.lines
    cells = entries.cells(len(indices), lambda column: f"index {indices[column]}", reading)
    reading.notices += ["LIBSVM", f"{reading.options.numbers} numbers"]
    apart = Table(text.where, ["label"], TextCells.of(labels).columns(), lines, "line")
    table = Table.of_indexed(text.where, Mapped(str, indices), cells)
    return dataclasses.replace(table, lines=lines, unit="line", labels=apart)
