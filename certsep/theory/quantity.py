"""Bounds as numbers that print, round and compare rigorously at any size."""

from __future__ import annotations

import decimal
import math
import numbers
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from certsep.errors import UndecidedError
from certsep.exact import arguments, real
from certsep.exact.numbers import fraction
from certsep.exact.real import Direction, Real
from certsep.runtime.limits import MAX_BITS

TABLE_DIGITS = 4


def _comparison(holds: Callable[[int, int], bool]) -> Callable[[Quantity, Any], bool]:
    def compared(self: Quantity, other: Any) -> Any:
        if isinstance(other, Quantity):
            return holds(real.compare(self._value, other._value), 0)
        if isinstance(other, numbers.Rational):
            ratio = fraction(int(other.numerator), int(other.denominator))
            return holds(real.compare(self._value, ratio), 0)
        if isinstance(other, float) and not math.isfinite(other):
            return holds(0, other)  # type: ignore[arg-type]
        if isinstance(other, numbers.Real | Decimal):
            return holds(real.compare(self._value, arguments.rational("the number", other)), 0)
        return NotImplemented

    return compared


@dataclass(frozen=True, eq=False, repr=False)
class Quantity:
    """A real number that may be irrational, and far outside the range of a float.

    Comparing it with a number or another quantity gives the true answer. ``str``, ``format``,
    ``float`` and ``int`` round in the direction in which it stays a valid bound; the last two
    raise OverflowError for a size that they cannot hold. Division by a positive number or quantity
    is exact.

    Attributes
    ----------
    rounding : {"down", "up"}
    """

    _value: Real
    rounding: Direction

    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__ = _comparison(operator.eq)

    @property
    def squared(self) -> Fraction | None:
        """The exact square, or None if it is irrational or past 2**28 bits."""
        return real.exact_square(self._value)

    @property
    def log10(self) -> float:
        """The base-10 logarithm, rounded as the quantity is. A negative one raises ValueError."""
        if self < 0:
            raise ValueError(f"{self.digits(6)} is negative, so it has no logarithm")
        if self == 0:
            return -math.inf
        return 0.0 if self == 1 else real.to_float(real.log10(self._value), self.rounding)

    def digits(self, count: int) -> str:
        """Write at most this many significant digits, up to 20."""
        return real.to_text(self._value, min(arguments.whole("count", count, 1), 20), self.rounding)

    def __truediv__(self, other: Any) -> Quantity:
        return Quantity(self._value / as_real("the divisor", other), self.rounding)

    def __rtruediv__(self, other: Any) -> Quantity:
        dividend = real.real(arguments.rational("the dividend", other))
        return rounded_down(dividend / as_real("the divisor", self))

    def __float__(self) -> float:
        return real.to_float(self._value, self.rounding)

    def __int__(self) -> int:
        if self > 1 << MAX_BITS // 4:
            raise OverflowError(f"{self.digits(6)} is too long for an integer; use log10")
        sign = 1 if self.rounding == "up" else -1
        try:
            return sign * math.ceil(real.to_fraction(real.ceil(self._value * sign), "up"))
        except UndecidedError:  # it may be a whole number in disguise, so step past it
            return sign * math.ceil(real.to_fraction(self._value * sign, "up"))

    def __bool__(self) -> bool:
        return self != 0

    def __str__(self) -> str:
        return self.digits(15)

    def __format__(self, spec: str) -> str:
        if not re.search(r"[.,_eEfFgG%]", spec) or "^" in self.digits(1):
            return format(str(self), re.split(r"[.,_eEfFgG%]", spec)[0])
        mode = decimal.ROUND_CEILING if self.rounding == "up" else decimal.ROUND_FLOOR
        with decimal.localcontext(rounding=mode):
            return format(Decimal(self.digits(20)), spec)

    def __repr__(self) -> str:
        return f"<Quantity {self}>"


def rounded_down(value: real.Number) -> Quantity:
    """Take a number as a lower bound."""
    return Quantity(real.real(value), "down")


def rounded_up(value: real.Number) -> Quantity:
    """Take a number as an upper bound."""
    return Quantity(real.real(value), "up")


def root(square: real.Number) -> Quantity:
    """Take a square root as a lower bound."""
    return rounded_down(real.sqrt(square))


def formula_of(quantity: Quantity) -> Real:
    """Return the formula inside a quantity, to compute with."""
    return quantity._value


def as_real(name: str, value: object) -> Real:
    """Take a positive number or quantity that a user passed."""
    if isinstance(value, Quantity) and value > 0:
        return value._value
    return real.real(arguments.positive(name, value))


def figure(value: Quantity | None) -> str:
    """Write a table's cell: a few digits, or a large whole part in full."""
    if value is None:
        return "-"
    return f"{int(value):,}" if 10**TABLE_DIGITS <= value < 10**15 else value.digits(TABLE_DIGITS)
