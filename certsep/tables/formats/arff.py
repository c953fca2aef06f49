"""ARFF files, dense and sparse, and KEEL's kind of them. Their libraries round decimals."""

import re
import unicodedata
from collections.abc import Iterator

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import quoted
from certsep.tables.cells import SparseCells
from certsep.tables.formats.libsvm import indexed
from certsep.tables.reading import Reading
from certsep.tables.table import Declaration, Kind, Table
from certsep.tables.text import Text

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_COMMENT = re.compile(rf"^((?:{_QUOTED}|[^%])*+)%.*")
_ITEM = re.compile(rf"""((?:{_QUOTED}|[^,])*+),""")
_SPARSE_ITEM = re.compile(r"([0-9]{1,18})\s+(.+)")
_ROLES = re.compile(r"@(in|out)puts?\s+(.+)", re.IGNORECASE)  # KEEL's
_TYPES: dict[Kind, str] = {"numbers": "numeric|real|integer", "text": "string|date"}


def read_arff(text: Text, reading: Reading) -> Table:
    """Read an ARFF file."""
    bare = ((n, _COMMENT.sub(r"\1", line) if "%" in line else line) for n, line in text.lines())
    statements = ((number, line.strip()) for number, line in bare if line.strip())
    names, declared = _attributes(statements, text.where)
    worded = {j: set(own.levels) for j, own in declared.items() if own.kind != "numbers"}
    # Numbers that a sparse row omits take no room, but every level that it omits does.
    limits.require_table(text.most_lines - len(names), len(worded), text.where)
    omitted, rows = {j: next(iter(declared[j].levels), "") for j in worded}, {}
    for number, line in statements:
        where = f"{text.where}, line {number}"
        given = _row(line, len(names), where).items()
        row = omitted | {j: "" if cell in ("?", "<null>") else _unquoted(cell) for j, cell in given}
        for j in (j for j, levels in worded.items() if row[j] and levels and row[j] not in levels):
            place = f"{where}, column {quoted(names[j])}"
            raise InputError(f"{place}: {quoted(row[j])} is not a declared value")
        rows[number] = row
    if not rows:
        raise InputError(f"{text.where} has no rows after @data")
    reading.notices += ["ARFF", f"{reading.options.numbers} numbers"]
    cells = SparseCells.of(rows.values(), range(len(names)), text.where)
    is_binary = reading.options.numbers == "binary"
    return Table(text.where, names, cells, declared, list(rows), "line", is_binary=is_binary)


def _attributes(
    statements: Iterator[tuple[int, str]], file: str
) -> tuple[list[str], dict[int, Declaration]]:
    names, declared = list[str](), dict[int, Declaration]()
    for number, line in statements:
        where = f"{file}, line {number}"
        if line.lower() == "@data" and names:
            return names, declared
        if found := _ATTRIBUTE.fullmatch(line):
            declared[len(names)] = _declaration(found[2], where)
            names.append(_unquoted(found[1]))
            limits.require_table(1, len(names), file)
        elif found := _ROLES.fullmatch(line):
            listed, are_inputs = set(map(_unquoted, _items(found[2]))), found[1].lower() == "in"
            if unknown := sorted(listed.difference(names)):
                raise InputError(f"{where}: there is no attribute {quoted(unknown[0])}")
            for j, own in declared.items():
                if (names[j] in listed) != are_inputs and own.role != "label":
                    declared[j] = own._replace(role="meta" if are_inputs else "label")
        elif not line.lower().startswith("@relation"):
            raise InputError(f"{where}: expected an ARFF @attribute, not {quoted(line)}")
    raise InputError(f"{file} has no @data line, so it is cut short or is not ARFF")


def _declaration(text: str, where: str) -> Declaration:
    if text.startswith("{") and text.endswith("}"):
        return Declaration("levels", list(map(_unquoted, _items(text[1:-1]))))
    for kind, keywords in _TYPES.items():
        if re.match(rf"(?i)({keywords})($|[\s\[])", text):
            return Declaration(kind)
    raise InputError(f"{where}: attributes of type {quoted(text)} cannot be read")


def _row(line: str, width: int, where: str) -> dict[int, str]:
    """Return the values that a row gives, by column."""
    if re.search(r",\s*+\{[^{},]*+\}$", line):
        raise InputError(f"{where}: rows with a weight in braces cannot be read")
    if line.startswith("{"):
        if not line.endswith("}"):
            raise InputError(f"{where}: a sparse row must end in a brace")
        row = indexed(filter(None, _items(line[1:-1])), _SPARSE_ITEM, "an index and a value", where)
        if (index := max(row, default=0)) >= width:
            raise InputError(f"{where}: index {index} is past the {width} attributes")
        return row
    if len(values := _items(line)) == 1 < width:  # Weka takes white space for commas too
        values = re.findall(rf"{_QUOTED}|\S+", line)
    if len(values) != width and values[width:] != [""]:
        raise InputError(f"{where}: {len(values)} values, where there are {width} attributes")
    return dict(enumerate(values[:width]))


def _items(line: str) -> list[str]:
    has_quotes = "'" in line or '"' in line
    return [item.strip() for item in (_ITEM.findall(line + ",") if has_quotes else line.split(","))]


def _unquoted(value: str) -> str:
    if value[:1] in "'\"" and re.fullmatch(_QUOTED, value):
        escapes = {"n": "\n", "t": "\t", "r": "\r"}
        value = re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), value[1:-1])
    return unicodedata.normalize("NFC", value).strip()
