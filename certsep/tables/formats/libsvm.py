"""LIBSVM's sparse format: a label, then ``index:value`` for each feature that is not zero."""

import re
from collections.abc import Iterable

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables.cells import SparseCells, TextCells
from certsep.tables.lazy import Mapped
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table
from certsep.tables.text import Text

_LABELS = r"(?:[^\s,;:#]+|[+-]?\w+(?:,[+-]?\w+)+|[0-9]+:[^\s,;:#]+)"  # one, several or none
# A row of zeros is a bare label. The first other row has its labels, and then only entries.
LIBSVM_START = rf"(?:\S+\n)*+{_LABELS}(?: +qid:\S+)?(?: +[0-9]++:[^\s,;:#]++)++ *[#\n]"
_ENTRY = re.compile(r"([0-9]{1,18}):([^:]+)")


def read_libsvm(text: Text, reading: Reading) -> Table:
    """Read a LIBSVM file. Its columns are named by their indices, which start at 1 or at 0."""
    rows, labels, highest = {}, [], -1
    for number, line in text.lines():
        if not (words := line.partition("#")[0].split()):
            continue
        where = f"{text.where}, line {number}"
        if ":" in words[0] or "," in words[0]:
            raise InputError(f"{where}: expected one label first, not {quoted(words[0])}")
        items = words[2:] if words[1:] and words[1].startswith("qid:") else words[1:]
        rows[number] = indexed(items, _ENTRY, "index:value", where)
        labels.append(words[0])
        highest = max([highest, *rows[number]])
        limits.require_sides(len(labels), highest, f"{where}: with index {highest}, the table")
    if highest < 0:
        raise InputError(f"{text.where} has no index:value entries, so it is not LIBSVM data")
    indices = range(0 if any(0 in row for row in rows.values()) else 1, highest + 1)
    cells, lines = SparseCells.of(rows.values(), indices, text.where), list(rows)
    declared = dict.fromkeys(cells.non_numbers, Declaration("numbers"))
    reading.notices += ["LIBSVM", f"{reading.options.numbers} numbers"]
    apart = Table(text.where, ["label"], TextCells.of(labels), {}, lines, "line")
    names, is_binary = Mapped(str, indices), reading.options.numbers == "binary"
    return Table(text.where, names, cells, declared, lines, "line", apart, is_binary)


def indexed(items: Iterable[str], entry: re.Pattern[str], form: str, where: str) -> dict[int, str]:
    """Read a row's items, each of which `entry` cuts into an index and a value."""
    row: dict[int, str] = {}
    for item in items:
        if not (found := entry.fullmatch(item)):
            raise InputError(f"{where}: expected {form}, not {quoted(item)}")
        if (index := int(found[1])) in row:
            raise InputError(f"{where}: index {index} is given twice")
        row[index] = found[2]
    return row
