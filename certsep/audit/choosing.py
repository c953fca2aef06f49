"""Choosing statements by name."""

import re
from collections.abc import Sequence
from typing import Any

from certsep.errors import InputError
from certsep.exact.convert import is_sequence
from certsep.runtime.text import quoted


def chosen(only: Any, names: Sequence[str]) -> list[str]:
    """Return the names that hold any of the user's as whole words, so "2.2" gives each case."""
    if only is None:
        return list(names)
    asked = list(only) if is_sequence(only) else [only]
    found = set[str]()
    for words in asked or [""]:
        pattern = rf"(?<![\w.]){re.escape(str(words).strip())}(?![\w.])"
        matches = [name for name in names if re.search(pattern, name, re.IGNORECASE)]
        if not matches or not re.search(r"\w", str(words)):
            raise InputError(
                f"no statement is named {quoted(words)}; there are: {'; '.join(names)}"
            )
        found.update(matches)
    return [name for name in names if name in found]
