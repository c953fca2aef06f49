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


def read_json_lines(text: Text, reading: Reading) -> Table:
    """Read the objects. Their numbers are decimals, and a key that one lacks is a missing cell."""
    decoder = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, object_pairs_hook=_object)
    rows, names = dict[int, dict[str, Any]](), dict[str, None]()
    for number, line in text.lines():
        if line.strip():
            with decoding(f"{text.where}, line {number}", "one JSON object"):
                rows[number] = decoder.decode(line)
                names |= dict.fromkeys(rows[number].keys())
            limits.require_table(len(rows), len(names), text.where)
    fullest = max(rows.values(), key=len, default={})  # which has the keys in their order
    reading.notices += ["JSON Lines", f"{reading.options.numbers} numbers"]
    every, objects = fullest | names, rows.values()
    columns = [Series(key, np.fromiter((x.get(key) for x in objects), object)) for key in every]
    table = table_of(columns, text.where, trusts_text=False)  # many writers quote their numbers
    return dataclasses.replace(table, lines=list(rows), unit="line")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return found
