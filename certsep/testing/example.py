"""The example that each Hypothesis strategy draws, and the sizes that the strategies share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from certsep.claims.cells.structure import Structure
from certsep.errors import InputError
from certsep.exact.arguments import whole
from certsep.runtime.text import quoted

Cell = int | Fraction
Point = list[Cell]
Row = tuple[Point, int]
Cells = range | st.SearchStrategy[Cell]

# Hypothesis draws each cell of a table up to this size, so that each can shrink. It has no room
# for many more, so a larger table comes from one seed.
_MOST_DRAWN_CELLS = 200
_POOL = 16  # how many of a user's elements make up such a table


@dataclass(frozen=True, repr=False)
class Example:
    """Labelled points and what is known of them by construction. ``X, y = example`` works.

    Attributes
    ----------
    X : list of lists of int or Fraction
    y : list of int
        With a strategy's `dtype`, both are NumPy arrays.
    separable : bool or None
        Whether the classes are linearly separable. Here and below, None is "not planted".
    margin_squared : Fraction or None
        The exact square of the maximum Euclidean margin; 0 if inseparable.
    delta_squared, radius : Fraction or None
        The least squared distance between classes, and a bound on every norm.
    shape : str or None
        The name of a degenerate shape.
    structure : Structure or None
        Intervals or cells that the points follow.
    """

    X: Any
    y: Any
    separable: bool | None = None
    margin_squared: Fraction | None = None
    delta_squared: Fraction | None = None
    radius: Fraction | None = None
    shape: str | None = None
    structure: Structure | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def __repr__(self) -> str:
        values = ((each.name, getattr(self, each.name)) for each in fields(self))
        return f"Example({', '.join(f'{k}={v!r}' for k, v in values if v is not None)})"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(repr(self))


class Sizes(NamedTuple):
    """The least and the most rows and columns, and the float type that must hold each cell."""

    min_size: int
    max_size: int
    min_dimension: int
    max_dimension: int
    floats: np.finfo[Any] = np.finfo(np.float64)

    @classmethod
    def of(
        cls, min_size: int, max_size: int | None, min_dimension: int, max_dimension: int | None
    ) -> Sizes:
        """Validate a user's sizes. A maximum that is not given leaves room above the minimum."""
        rows, columns = whole("min_size", min_size, 2), whole("min_dimension", min_dimension, 1)
        most_rows = whole("max_size", rows + 10 if max_size is None else max_size, rows)
        widest = columns + 3 if max_dimension is None else max_dimension
        return cls(rows, most_rows, columns, whole("max_dimension", widest, columns))

    def dimensions(self) -> st.SearchStrategy[int]:
        """Draw a number of columns."""
        return st.integers(self.min_dimension, self.max_dimension)

    def held_by(self, dtype: Any) -> Sizes:
        """Validate a user's float type."""
        if dtype not in (float, np.float32, np.float64, "float32", "float64"):
            raise InputError(f"dtype must be float32 or float64, not {quoted(dtype)}")
        return self._replace(floats=np.finfo(dtype))

    @property
    def bits(self) -> int:
        """The length of the longest whole numbers that the float type holds exactly."""
        return self.floats.nmant + 1

    def points(self, cells: Cells, dimension: int) -> st.SearchStrategy[list[Any]]:
        """Draw one point.

        Spare cells let the dimension shrink without disturbing later draws. They come first, which
        is where shrinking puts its zeros.
        """
        drawn = max(dimension, min(self.max_dimension, 6))
        each = st.integers(cells[0], cells[-1]) if isinstance(cells, range) else cells
        return st.lists(each, min_size=drawn, max_size=drawn).map(
            lambda point: point[drawn - dimension :]
        )

    def rest(
        self, draw: st.DrawFn, taken: int, cells: Cells, dimension: int, *choices: Sequence[Any]
    ) -> list[Any]:
        """Draw a `table` with one line for each row that is still to be added."""
        counts = max(self.min_size - taken, 0), self.max_size - taken
        return self.table(draw, counts, cells, dimension, *choices)

    def table(
        self,
        draw: st.DrawFn,
        counts: tuple[int, int],
        cells: Cells,
        dimension: int,
        *choices: Sequence[Any],
    ) -> list[Any]:
        """Draw from the least to the most lines. Each is a point, and one of each of `choices`."""
        least, most = counts
        room = _MOST_DRAWN_CELLS // (dimension + len(choices))
        if most <= room or (least <= room and not draw(st.booleans())):
            line = st.tuples(self.points(cells, dimension), *map(st.sampled_from, choices))
            return draw(st.lists(line, min_size=least, max_size=min(most, room)))
        pool = cells if isinstance(cells, range) else draw(self.points(cells, _POOL))
        random = draw(st.randoms(use_true_random=True))
        return [
            (random.choices(pool, k=dimension), *map(random.choice, choices))
            for _ in range(draw(st.integers(least, most)))
        ]


def as_arrays(examples: st.SearchStrategy[Example], dtype: Any) -> st.SearchStrategy[Example]:
    """Give X and y as arrays, if there is a dtype."""

    def converted(example: Example) -> Example:
        X = np.array(example.X, dtype=dtype)
        assume(X.tolist() == example.X)  # sums over thousands of columns can be too long
        return replace(example, X=X, y=np.array(example.y))

    return examples if dtype is None else examples.map(converted)


def shuffled(draw: st.DrawFn, rows: Sequence[Row], **known: Any) -> Example:
    """Put rows in any order. The order is one draw, so that it does not get in shrinking's way."""
    mixed = list(rows)
    if draw(st.booleans()):
        draw(st.randoms(use_true_random=True)).shuffle(mixed)
    X = [[int(cell) if cell.denominator == 1 else cell for cell in point] for point, _ in mixed]
    return Example(X, [label for _, label in mixed], **known)


def dot(first: Sequence[Cell], second: Sequence[Cell]) -> Cell:
    """Return the exact inner product."""
    return sum(a * b for a, b in zip(first, second, strict=True))


def largest(*points: Sequence[Cell]) -> Fraction:
    """Return the greatest size of any cell."""
    return Fraction(max(max(cell, -cell) for point in points for cell in point))


def moved(point: Sequence[Cell], times: Cell, step: Sequence[Cell]) -> Point:
    """Return ``point + times * step``."""
    return [a + times * b for a, b in zip(point, step, strict=True)]
