"""The table that every format is read into, and how a user finds its columns."""

import collections
import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from certsep.errors import InputError
from certsep.exact.matrix import ExactMatrix, Indices
from certsep.runtime.text import listing, quoted
from certsep.tables.cells import Cells
from certsep.tables.reading import Column

# Numerals are text that is taken for the numbers that it spells, unless it is made categorical.
Kind = Literal["numbers", "numerals", "text", "levels", "ordered"]


class Declaration(NamedTuple):
    """What a file says about one of its columns, which outranks any guess."""

    kind: Kind | None = None
    levels: Sequence[str] = ()  # in their order; others may occur
    role: str | None = None  # "label", or "meta" for a column that is no feature
    gaps: Collection[str] = ()  # the texts that the format has for a missing cell
    width: int = 0  # of a column whose cells are lists of numbers
    fault: str | None = None  # what the column holds, if that cannot be used


@dataclass(frozen=True, eq=False)
class Table:
    """Cells in named columns."""

    where: str
    names: Sequence[Column]  # a list if the file has names; otherwise positions or indices
    cells: Cells
    declared: Mapping[int, Declaration] = field(default_factory=dict)
    lines: Sequence[int] | None = None
    unit: str = "row"  # what `lines` counts
    labels: "Table | None" = None  # if they are kept apart
    is_binary: bool = False  # whether even the numbers that are levels or labels are rounded

    @property
    def n_rows(self) -> int:
        return self.cells.shape[0]

    def numbers(self, rows: Indices, columns: Sequence[int], binary: bool = False) -> ExactMatrix:
        """Return columns that are known to be numbers, sparsely if the file holds them so."""
        return self.cells.numbers(rows, np.asarray(columns), self.place, binary)

    def line(self, row: int) -> int:
        """Return the number by which the user knows a row."""
        return int(row) if self.lines is None else self.lines[row]

    def title(self, column: int) -> Column:
        """Return a column's name, or its position if it has none."""
        return self.names[column] or int(column)

    def find(self, columns: Iterable[Column]) -> list[int]:
        """Find each column once. Text that is no name may list several, with commas between."""
        wanted = (each for column in columns for each in listed(column, self.names))
        return list(dict.fromkeys(position(each, self.names, self.where) for each in wanted))

    def reference(self, column: int, *, by_name: bool = True) -> str:
        """Return text by which `find` gets a column: its name if that will do, or a number."""
        if by_name and isinstance(name := self.title(column), str) and self._uses[name] == 1:
            return name
        return str(column - len(self.names) if self._uses[str(column)] else column)

    @functools.cached_property
    def _uses(self) -> collections.Counter[Column]:
        return collections.Counter(self.names)

    def place(self, row: int, column: int) -> str:
        """Name a cell."""
        return f"{self.where}, {self.unit} {self.line(row)}, column {quoted(self.title(column))}"


def listed(column: Column, names: Sequence[Column] = ()) -> Sequence[Column]:
    """Split a list such as ``id,3``, unless it is the name of one column."""
    is_list = isinstance(column, str) and column not in names
    return [part.strip() for part in str(column).split(",")] if is_list else [column]


def position(column: Column, names: Sequence[Column], where: str, noun: str = "column") -> int:
    """Find a column by its name, then by its number, then by its name in another case."""
    number, width = as_number(column), len(names)
    found = [j for j, name in enumerate(names) if isinstance(name, str) and name == column]
    if not found and number is not None and -width <= number < width:
        return number % width
    if not found and number is None:
        found = [j for j, name in enumerate(names) if plain_name(name) == plain_name(column) != ""]
    if len(found) > 1:
        raise InputError(f"{where} has several {noun}s named {column!r}; give its number")
    if not found:
        cause = f"{where} has no {noun} {quoted(column) if number is None else number}"
        shown = listing([name[:80] for name in names if isinstance(name, str)])
        named = f" and named {shown}" if shown else ""
        raise InputError(f"{cause}; its {noun}s are numbered 0 to {width - 1}{named}")
    return found[0]


def as_number(column: Column) -> int | None:
    """Return the number that a column is given by, if it is not given by a word."""
    is_number = not isinstance(column, str) or re.fullmatch("-?[0-9]{1,18}", column)
    return int(column) if is_number else None


def plain_name(name: Column) -> str:
    """Reduce a name to what stays when it is retyped: no case, spaces or underscores."""
    return re.sub(r"[\s_]", "", str(name)).casefold()
