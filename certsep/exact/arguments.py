"""Single numbers and choices that users pass, validated and exact."""

import numbers
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.errors import InputError
from certsep.exact.numbers import NumberError, as_ratio
from certsep.exact.roots import Rounding, decimal_root
from certsep.runtime.text import argument, quoted


def rational(name: str, value: object) -> Fraction:
    """Take a number at its stored value. Text is a decimal, or two joined by a slash."""
    if isinstance(value, bool | np.bool_):
        raise InputError(f"{argument(name)} must be a number, not {value}")
    top, bottom = value.split("/", 1) if isinstance(value, str) and "/" in value else (value, 1)
    try:
        return Fraction(*as_ratio(top)) / Fraction(*as_ratio(bottom))
    except NumberError as error:
        raise InputError(f"{argument(name)}: {error}") from None
    except ZeroDivisionError:
        raise InputError(f"{argument(name)}: {quoted(value)} divides by zero") from None


def rational_rows(name: str, rows: Iterable[Iterable[object]]) -> tuple[tuple[Fraction, ...], ...]:
    """Take rows of numbers, of any lengths."""
    return tuple(
        tuple(rational(f"{name}, row {at}", cell) for cell in row) for at, row in enumerate(rows)
    )


def positive(name: str, value: object) -> Fraction:
    """Take a number that must be above zero."""
    number = rational(name, value)
    if number <= 0:
        raise InputError(f"{argument(name)} must be positive, not {shown(number)}")
    return number


def probability(name: str, value: object) -> Fraction:
    """Take a number strictly between 0 and 1."""
    chance = positive(name, value)
    if chance >= 1:
        raise InputError(f"{argument(name)} is a probability, so below 1, not {shown(chance)}")
    return chance


def whole(name: str, value: object, least: int) -> int:
    """Take an integer that has a least value."""
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < least:
        wanted = f"an integer of at least {least}"
        raise InputError(f"{argument(name)} must be {wanted}, not {quoted(value)}")
    return int(value)


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    """Take one of a few names."""
    if not isinstance(value, str) or value not in choices:
        wanted = ", ".join(choices)
        raise InputError(f"{argument(name)} must be one of {wanted}, not {quoted(value)}")
    return value


def several(items: Any) -> tuple[Any, ...]:
    """Take one item, or several."""
    return tuple(items) if isinstance(items, Iterable) and not isinstance(items, str) else (items,)


def shown(value: Fraction | int, rounding: Rounding = "nearest") -> str:
    """Write a number exactly if that is short, and otherwise its size rounded to six digits."""
    if value < 0:
        return "-" + shown(-value, rounding)
    square = Fraction(value) ** 2
    is_short_decimal = decimal_root(square, 9, "down") == decimal_root(square, 9, "up")
    if not is_short_decimal and max(value.numerator, value.denominator) < 10**4:
        return str(value)
    return decimal_root(square, 9 if is_short_decimal else 6, rounding)
