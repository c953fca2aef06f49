"""Headers that declare their columns' types and roles: Orange's two kinds, and a row of types."""

import re
from collections.abc import Sequence

from certsep.tables.guessing.header import Row, contrast
from certsep.tables.table import Declaration, Kind

_TYPES: dict[Kind, str] = {
    "numbers": r"c|continuous|num(eric|ber)?|real|dbl|double|integer|(u?int|float|f|i)[0-9]*",
    "levels": "d|discrete|nominal|ordinal|cat(egory|egorical)?|factor|fct|bool(ean)?|lgl|binary",
    "text": "s|t|str(ing)?|text|chr|char(acter)?|object|time|date(time)?",
}
_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=(\\ |\S)*)( +|$))*")
_PREFIXED = re.compile("([cmi]?[CDST]?[cmi]?)#(.+)")
_GAPS = ("?", "~", ".", "NA", "nan")  # Orange's


def in_names(names: Row) -> tuple[Row, dict[int, Declaration]]:
    """Take the prefixes off names such as ``cD#iris``, if one of them marks the class."""
    found = {j: each for j, name in enumerate(names) if (each := _PREFIXED.fullmatch(name))}
    if not any("c" in each[1] for each in found.values()):
        return names, {}
    declared = {j: _declared(own[1].strip("cmi"), " ".join(own[1])) for j, own in found.items()}
    return [found[j][2] if j in found else name for j, name in enumerate(names)], declared


def in_rows(below: Sequence[Row], has_gap: bool) -> tuple[int, dict[int, Declaration]]:
    """Count the rows of types and flags under the names, and return what they declare.

    Orange's row of flags may be blank, and then there is a gap under the types.
    """
    types, flags, *rest = [*below, Row(), Row()]
    if not all(_kind(cell) or " " in cell or not cell for cell in types):
        return 0, {}
    # A short word may be a level, unless it never comes again.
    is_apart = not any(a and a == b for row in below[1:] for a, b in zip(types, row, strict=False))
    is_typed = is_apart and any(map(_kind, types)) and len(below) > 1
    words = set(" ".join(flags).split()) if all(map(_FLAGS.fullmatch, flags)) else set()
    if words & {"class", "meta", "ignore"} or (words and is_typed and "" in flags and rest[0]):
        flags = flags + [""] * len(types)
        return 2, dict(enumerate(map(_declared, types, flags)))
    is_plain = all(map(_kind, types)) and (len(below) > 10 or min(map(len, types), default=0) > 1)
    if is_typed and (has_gap or is_plain):
        return 1, {j: _declared(cell, "") for j, cell in enumerate(types)}
    return 0, {}


def may_be_types(row: Row, below: Sequence[Row]) -> bool:
    """Whether no cell of a row comes again although others do, and that is hardly by chance."""
    kinds = list(filter(None, contrast(row, below)))
    are_strange = len(kinds) > 1 and set(kinds) == {"strange"}
    return are_strange and (len(below) > 10 or all(map(_kind, row)))


def _kind(cell: str) -> Kind | None:
    word = cell.strip("<>()[]").lower()
    return next((kind for kind, words in _TYPES.items() if re.fullmatch(words, word)), None)


def _declared(kind: str, flags: str) -> Declaration:
    words = set(flags.split())
    is_meta = words & {"meta", "ignore", "weight", "m", "i", "w"}
    role = "meta" if is_meta else "label" if words & {"class", "c"} else None
    if " " not in kind:
        return Declaration(_kind(kind), role=role, gaps=_GAPS)
    levels = [level.replace("\\ ", " ") for level in re.split(r"(?<!\\) +", kind)]
    return Declaration("levels", levels, role, _GAPS)
