"""Recognising indices, row names and IDs, which as features can separate any labels."""

import re

from certsep.tables.columns import plain_name
from certsep.tables.guessing.variables import Variable
from certsep.tables.spelling import is_number_with_unit

_INDEX_NAME = re.compile(r"|unnamed:\d+(\.\d+)?|index|row\.?names?|indexlevel\d+|level0|\.\.\.1")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|identifier|index|no|nr|key)\.?)|.*[a-z]I[dD]|#")
_ENOUGH_ROWS = 20  # to tell an ID by its values alone


def is_index(variable: Variable) -> bool:
    """Whether a column numbers the rows, under a name that a data frame gives to its index."""
    name = variable.table.names[variable.column]
    if not isinstance(name, str) or not _INDEX_NAME.fullmatch(plain_name(name)):
        return False
    whole = variable.whole_numbers(variable.present) or []
    return (variable.column == 0 or bool(name)) and len(set(whole)) == variable.table.n_rows


def is_row_names(variable: Variable) -> bool:
    """Whether a column is text that never repeats."""
    is_text = not variable.has_levels and len(variable.words) == len(variable.present) > 1
    is_declared = variable.declared.kind == "text"
    return is_text and (is_declared or not any(map(is_number_with_unit, variable.words)))


def looks_like_id(variable: Variable) -> bool:
    """Whether a column is nearly distinct whole numbers, and is named or placed like an ID."""
    table, name = variable.table, variable.table.names[variable.column]
    is_named = isinstance(name, str) and _ID_NAME.fullmatch(name) is not None
    is_first = variable.column == 0 and table.labels is None and table.n_rows >= _ENOUGH_ROWS
    whole = variable.whole_numbers(variable.present) if is_named or is_first else None
    if not whole or 10 * len(set(whole)) < 9 * table.n_rows:
        return False
    is_counter = whole[0] in (0, 1) and whole == list(range(whole[0], whole[0] + len(whole)))
    is_serial_number = not isinstance(name, str) and min(whole) >= 1000
    return is_named or is_counter or is_serial_number
