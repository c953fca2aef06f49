"""The small changes to labelled points that a local search tries."""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from certsep.exact.numbers import binary_exponent
from certsep.exact.roots import rational_root
from certsep.testing.example import Point, dot, largest, moved

Rows = list[tuple[Point, Any]]

# Exact arithmetic on the theorems' constructions slows down quickly with either.
_MOST_ROWS, _MOST_BITS = 16, 96


def neighbour(rows: Rows, dice: random.Random, *, is_bold: bool) -> Rows:
    """Return a different set with the same classes, or the same if none is easily found."""
    for _ in range(100):
        changed = dice.choice(_BOLD_MOVES if is_bold else _MOVES)(
            rows, dice.randrange(len(rows)), dice
        )
        is_small = len(changed) <= max(_MOST_ROWS, len(rows))
        is_short = _bits(changed) <= max(_MOST_BITS, _bits(rows))
        if changed != rows and is_small and is_short and _is_valid(changed, rows):
            return changed
    return rows


def simpler(rows: Rows) -> Iterator[Rows]:
    """Yield the set with a row less, and then rounded to ever finer grids."""
    fewer = (rows[:at] + rows[at + 1 :] for at in range(len(rows)))
    yield from (each for each in fewer if _is_valid(each, rows))
    for bits in range(0, _bits(rows), 2):
        rounded = [(_rounded(point, Fraction(1, 2**bits)), label) for point, label in rows]
        if _bits(rounded) < _bits(rows) and _is_valid(rounded, rows):
            yield rounded


def _is_valid(changed: Rows, rows: Rows) -> bool:
    """Whether it has the same classes, and no point with two labels."""
    distinct = {(tuple(point), label) for point, label in changed}
    has_no_twins = len({point for point, _ in distinct}) == len(distinct)
    return has_no_twins and {label for _, label in changed} == {label for _, label in rows}


def _bits(rows: Rows) -> int:
    ratios = (cell.as_integer_ratio() for point, _ in rows for cell in point)
    return max(max(abs(top), bottom).bit_length() for top, bottom in ratios)


def _rounded(point: Point, grid: Fraction) -> Point:
    return [round(cell / grid) * grid for cell in point]


def _nearest(rows: Rows, at: int) -> tuple[Point, Any]:
    """Return the nearest row at another place."""
    point = rows[at][0]
    others = (row for row in rows if row[0] != point)
    return min(others, key=lambda row: _apart(row[0], point), default=rows[at])


def _apart(first: Point, second: Point) -> Fraction:
    return largest(moved(first, -1, second))


def _with(rows: Rows, at: int, point: Point) -> Rows:
    return [*rows[:at], (point, rows[at][1]), *rows[at + 1 :]]


def _nudge(rows: Rows, at: int, dice: random.Random) -> Rows:
    """Move a point at random, by anything from its neighbour's distance to a sliver of that."""
    point = rows[at][0]
    exponent = binary_exponent(_apart(point, _nearest(rows, at)[0]) or Fraction(1))
    grid = Fraction(2) ** (exponent - 4 - dice.choice([0, 0, 1, 2, 3, 5, 8]))
    way: Point = [dice.randint(-8, 8) for _ in point]
    return _with(rows, at, moved(point, grid, way))


def _slide(rows: Rows, at: int, dice: random.Random) -> Rows:
    """Move a point towards another, or away from it."""
    share = dice.choice([1, -1]) * Fraction(1, 2 ** dice.randint(0, 4))
    return _with(rows, at, moved(rows[at][0], share, moved(dice.choice(rows)[0], -1, rows[at][0])))


def _squeeze(rows: Rows, at: int, dice: random.Random) -> Rows:
    """Bring a point most of the way to the nearest of another class."""
    point, label = rows[at]
    other = min(
        (row[0] for row in rows if row[1] != label), key=lambda x: _apart(x, point), default=point
    )
    share = Fraction(1, 2 ** dice.choice([2, 8, 24]))
    return _with(rows, at, moved(other, share, moved(point, -1, other)))


def _turn(rows: Rows, at: int, dice: random.Random) -> Rows:
    """Nudge a point, and give it exactly the greatest norm, as a reflection of the outermost."""
    outermost = max((point for point, _ in rows), key=lambda point: dot(point, point))
    aim = _nudge(rows, at, dice)[at][0]
    if not any(aim):
        return rows
    stretch = rational_root(Fraction(dot(outermost, outermost), dot(aim, aim)), "down")
    way = moved(outermost, -stretch, aim)
    normal = _rounded(way, Fraction(largest(way) or 1, 256))
    times = Fraction(-2 * dot(outermost, normal), dot(normal, normal) or 1)
    return _with(rows, at, moved(outermost, times, normal))


def _promote(rows: Rows, at: int, _: random.Random) -> Rows:
    """Put a row first, where among equal norms it has the most opponents."""
    return [rows[at], *rows[:at], *rows[at + 1 :]]


def _mirror(rows: Rows, at: int, dice: random.Random) -> Rows:
    """Put a point opposite another."""
    return _with(rows, at, [-cell for cell in dice.choice(rows)[0]])


def _relabel(rows: Rows, at: int, dice: random.Random) -> Rows:
    return [*rows[:at], (rows[at][0], dice.choice(rows)[1]), *rows[at + 1 :]]


def _remove(rows: Rows, at: int, _: random.Random) -> Rows:
    return rows[:at] + rows[at + 1 :] or rows


def _extend(rows: Rows, at: int, dice: random.Random) -> Rows:
    """Continue the line from the nearest row through this one, with that row's class."""
    point, (other, label) = rows[at][0], _nearest(rows, at)
    share = dice.choice([256, 256, -128, 1]) * Fraction(1, 256)
    return [*rows, (moved(point, share, moved(point, -1, other)), label)]


def _repeat(rows: Rows, at: int, _: random.Random) -> Rows:
    return [*rows, rows[at]]


def _translate(rows: Rows, at: int, dice: random.Random) -> Rows:
    """Move all the points along one of them: away from the origin, or that one on to it."""
    times = dice.choice([-8, -4, 1, 8, 120]) * Fraction(1, 8)
    return [(moved(point, times, rows[at][0]), label) for point, label in rows]


def _scale(rows: Rows, _: int, dice: random.Random) -> Rows:
    factor = Fraction(2) ** dice.choice([-4, -1, 1, 4])
    return [([cell * factor for cell in point], label) for point, label in rows]


_BOLD_MOVES = _squeeze, _squeeze, _translate, _scale  # these change δ or R by orders of magnitude
_MOVES: list[Callable[[Rows, int, random.Random], Rows]] = [
    *(_nudge, _nudge, _nudge, _nudge, _slide, _slide, _turn, _turn, _turn, _promote, _mirror),
    *(_relabel, _remove, _extend, _extend, _repeat, _squeeze, _translate, _scale),
]
