"""JSON Lines: an object on each line, whose keys name the columns."""

import dataclasses
import json
from decimal import Decimal
from typing import Any

import numpy as np

from certsep.runtime import limits
from certsep.runtime.files import decoding
from certsep.tables.formats.frame import Series, table_of
from certsep.tables.reading import Reading
from certsep.tables.table import Table
from certsep.tables.text import Text


def is_json_lines(lines: list[str]) -> bool:
    """Whether a text starts with an object."""
    return bool(lines) and lines[0].replace(" ", "")[:2] in ("{", '{"')


def read_json_lines(text: Text, reading: Reading) -> Table:
    """Read the objects. Their numbers are decimals, and a key that one lacks is a missing cell."""
    decoder = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, object_pairs_hook=_object)
    rows, names = {}, dict[str, None]()
    for number, line in text.lines():
        if line.strip():
            with decoding(f"{text.where}, line {number}", "one JSON object"):
                rows[number] = decoder.decode(line)
                names |= dict.fromkeys(rows[number].keys())
            limits.require_table(len(rows), len(names), text.where)
    names = (
        dict.fromkeys(max(rows.values(), key=len, default=())) | names
    )  # as the fullest has them
    reading.notices += ["JSON Lines", f"{reading.options.numbers} numbers"]
    columns = [Series(n, np.fromiter((r.get(n) for r in rows.values()), object)) for n in names]
    table = table_of(columns, text.where, trusts_text=False)  # many writers quote their numbers
    return dataclasses.replace(table, lines=list(rows), unit="line")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return found
