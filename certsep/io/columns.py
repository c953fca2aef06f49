"""Choosing a table's label and feature columns, by name or by number."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from certsep.errors import InputError
from certsep.exact.numbers import quoted

Column = int | str
NUMBERS = ("decimal", "binary")


@dataclass(frozen=True)
class Reading:
    """How to read a data file. An unlabelled file is one whole set of points."""

    label: Column | None = None
    drop: tuple[Column, ...] = ()
    numbers: str = "decimal"
    header: bool | None = None
    labelled: bool = True

    def __post_init__(self) -> None:
        for column in (*self.drop, *[self.label] * (self.label is not None)):
            if isinstance(column, bool) or not isinstance(column, str | numbers.Integral):
                raise InputError(f"a column is a name or a number, not {quoted(column)}")
        if self.numbers not in NUMBERS:
            raise InputError(f"numbers must be decimal or binary, not {quoted(self.numbers)}")
        if self.header not in (None, True, False):
            raise InputError(f"header must be True, False or None, not {quoted(self.header)}")

    def uses_names(self) -> list[str]:
        """Return the chosen columns that cannot be numbers."""
        chosen = (self.label, *self._dropped(()))
        return [column for column in chosen if isinstance(column, str) and _number(column) is None]

    def split(self, width: int, names: Sequence[str], where: str) -> tuple[int | None, list[int]]:
        """Return the label's position and the features'. By default the label is the last kept."""
        dropped = {_position(column, width, names, where) for column in self._dropped(names)}
        kept = [position for position in range(width) if position not in dropped]
        label = None
        if self.labelled and kept:
            label = kept[-1] if self.label is None else _position(self.label, width, names, where)
            if label in dropped:
                raise InputError(f"{where}: column {self.label} is both the label and dropped")
            kept.remove(label)
        if not kept:
            hint = "; columns must be separated by commas" if width == 1 else ""
            raise InputError(f"{where} has no column left for the features{hint}")
        return label, kept

    def _dropped(self, names: Sequence[str]) -> Iterator[Column]:
        for column in self.drop:
            is_list = isinstance(column, str) and column not in names
            yield from map(str.strip, str(column).split(",")) if is_list else [column]


def _number(column: Column) -> int | None:
    is_number = not isinstance(column, str) or re.fullmatch("-?[0-9]{1,18}", column)
    return int(column) if is_number else None


def _position(column: Column, width: int, names: Sequence[str], where: str) -> int:
    if column in names:
        if names.count(column) > 1:
            raise InputError(f"{where} has several columns named {column!r}; give its number")
        return names.index(column)
    number = _number(column)
    if number is not None and -width <= number < width:
        return number % width
    listed = ", ".join(names[:12]) + (", ..." if names[12:] else "")
    raise InputError(
        f"{where} has no column {quoted(column) if number is None else number}; its columns are "
        f"numbered 0 to {width - 1}" + (f" and named {listed}" if names else "")
    )
