"""ARFF files, dense and sparse, and KEEL's kind of them. Their libraries round decimals."""

import re
import unicodedata
from collections.abc import Iterator

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables.cells import TextCells
from certsep.tables.entries import Entries, indexed
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Table
from certsep.tables.text import Text

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_CODE = re.compile(rf"""(?:{_QUOTED}|[^%])*+""")
_ITEM = re.compile(rf"""((?:{_QUOTED}|[^,])*+),""")
_SPARSE_ITEM = re.compile(r"([0-9]{1,18})\s+(.+)")
_ROLES = re.compile(r"@(in|out)puts?\s+(.+)", re.IGNORECASE)  # KEEL's
_NUMERIC, _GAPS = ("numeric", "real", "integer"), ("?", "<null>")


def is_arff(lines: list[str]) -> bool:
    """Whether a text starts with a declaration."""
    return bool(lines) and lines[0].lower().startswith(("@relation", "@attribute"))


def read_arff(text: Text, reading: Reading) -> Table:
    """Read an ARFF file."""
    statements = _statements(text)
    names, declared = _attributes(statements, text.where)
    numeric = [j for j, own in enumerate(declared) if own.kind == "numbers"]
    worded = {j: set(own.levels) for j, own in enumerate(declared) if own.kind != "numbers"}
    # Numbers that a sparse row omits take no room, but every level that it omits does.
    limits.require_table(text.most_lines - len(names), len(worded), text.where)
    offsets = {j: k for group in (numeric, worded) for k, j in enumerate(group)}
    entries, words = Entries(), []
    for number, line in statements:
        where = f"{text.where}, line {number}"
        row = _row(line, len(names), where)
        entries.add(number, {offsets[j]: _value(row[j]) for j in row if j not in worded})
        for j, levels in worded.items():
            word = _value(row[j]) if j in row else next(iter(declared[j].levels), "")
            if word and levels and word not in levels:
                place = f"{where}, column {quoted(names[j])}"
                raise InputError(f"{place}: {quoted(word)} is not a declared value")
            words.append(word)
    if not entries.lines:
        raise InputError(f"{text.where} has no rows after @data")
    numbers = entries.cells(len(numeric), lambda k: f"column {quoted(names[numeric[k]])}", reading)
    limits.require_expansion(sum(map(len, words)), text.where)
    texts = TextCells.of(words, len(worded) or 1)
    columns = [(texts if j in worded else numbers, offsets[j]) for j in range(len(names))]
    reading.notices += ["ARFF", f"{reading.options.numbers} numbers"]
    return Table(text.where, names, columns, entries.lines, "line", dict(enumerate(declared)))


def _statements(text: Text) -> Iterator[tuple[int, str]]:
    """Yield the lines without their comments, unless nothing is left."""
    for number, line in text.lines():
        if "%" in line and (code := _CODE.match(line)):
            line = code[0]
        if line := line.strip():
            yield number, line


def _attributes(
    statements: Iterator[tuple[int, str]], file: str
) -> tuple[list[str], list[Declaration]]:
    names, declared = list[str](), list[Declaration]()
    for number, line in statements:
        where = f"{file}, line {number}"
        if line.lower() == "@data" and names:
            return names, declared
        if found := _ATTRIBUTE.fullmatch(line):
            names.append(_unquoted(found[1]))
            declared.append(_declaration(found[2], where))
            limits.require_table(1, len(names), file)
        elif found := _ROLES.fullmatch(line):
            listed, are_inputs = set(map(_unquoted, _items(found[2]))), found[1].lower() == "in"
            if unknown := sorted(listed.difference(names)):
                raise InputError(f"{where}: there is no attribute {quoted(unknown[0])}")
            for j, own in enumerate(declared):
                if (names[j] in listed) != are_inputs and own.role != "label":
                    declared[j] = own._replace(role="meta" if are_inputs else "label")
        elif not line.lower().startswith("@relation"):
            raise InputError(f"{where}: expected an ARFF @attribute, not {quoted(line)}")
    raise InputError(f"{file} has no @data line, so it is cut short or is not ARFF")


def _declaration(kind: str, where: str) -> Declaration:
    if kind.startswith("{") and kind.endswith("}"):
        return Declaration("levels", list(map(_unquoted, _items(kind[1:-1]))))
    keyword = re.split(r"[\s\[]", kind)[0].lower()
    if keyword not in (*_NUMERIC, "string", "date"):
        raise InputError(f"{where}: attributes of type {quoted(kind)} cannot be read")
    return Declaration("numbers" if keyword in _NUMERIC else "text")


def _row(line: str, width: int, where: str) -> dict[int, str]:
    """Return the values that a row gives, by column."""
    if re.search(r",\s*+\{[^{},]*+\}$", line):
        raise InputError(f"{where}: rows with a weight in braces cannot be read")
    if line.startswith("{"):
        return _sparse_row(line, width, where)
    values = _items(line)
    if len(values) == 1 < width:  # Weka takes white space for commas too
        values = re.findall(rf"{_QUOTED}|\S+", line)
    if len(values) == width + 1 and not values[-1]:
        values.pop()
    if len(values) != width:
        raise InputError(f"{where}: {len(values)} values, where there are {width} attributes")
    return dict(enumerate(values))


def _sparse_row(line: str, width: int, where: str) -> dict[int, str]:
    if not line.endswith("}"):
        raise InputError(f"{where}: a sparse row must end in a brace")
    row = indexed(filter(None, _items(line[1:-1])), _SPARSE_ITEM, "an index and a value", where)
    if (index := max(row, default=0)) >= width:
        raise InputError(f"{where}: index {index} is past the {width} attributes")
    return row


def _items(line: str) -> list[str]:
    has_quotes = "'" in line or '"' in line
    return [item.strip() for item in (_ITEM.findall(line + ",") if has_quotes else line.split(","))]


def _value(item: str) -> str:
    return "" if item in _GAPS else _unquoted(item)


def _unquoted(value: str) -> str:
    if value[:1] in "'\"" and re.fullmatch(_QUOTED, value):
        escapes = {"n": "\n", "t": "\t", "r": "\r"}
        value = re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), value[1:-1])
    return unicodedata.normalize("NFC", value).strip()
