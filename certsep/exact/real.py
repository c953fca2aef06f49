"""Real numbers kept as formulas, which are enclosed in balls at whatever precision is needed.

A ball is a midpoint with an error bound, as computed by Arb (Johansson, 2017).
"""

from __future__ import annotations

import decimal
import functools
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from flint import arb, fmpq, fmpz

from certsep.errors import UndecidedError
from certsep.exact.numbers import fraction
from certsep.exact.precision import working_precision
from certsep.exact.roots import decimal_root

Direction = Literal["down", "up"]

_PRECISIONS = tuple(2**power for power in range(7, 21, 2))
_SHORT, _LONG = 2**16, 2**28  # in bits: exact values worth printing from, and worth computing

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: sum(terms),
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_ON_RATIONALS = _ARITHMETIC | {"min": lambda *all_: min(all_), "max": lambda *all_: max(all_)}
_ON_BALLS: dict[str, Callable[..., Any]] = _ARITHMETIC | {
    "min": lambda *balls: functools.reduce(arb.min, balls),
    "max": lambda *balls: functools.reduce(arb.max, balls),
    "pi": arb.pi,
    "beta_share": lambda x, a, b: x.beta_lower(a, b, regularized=1),
    "gamma_share": lambda x, s: x.gamma_lower(s, regularized=1),
    **{name: getattr(arb, name) for name in ("sqrt", "log", "exp", "sin", "atan2", "ceil")},
}


@dataclass(frozen=True)
class Real:
    """An operation on other formulas. ``==`` compares the formulas; `compare` their values."""

    operation: str
    operands: tuple[Any, ...]

    def __add__(self, other: Number) -> Real:
        return _formula("+", self, other)

    def __sub__(self, other: Number) -> Real:
        return _formula("-", self, other)

    def __mul__(self, other: Number) -> Real:
        return _formula("*", self, other)

    def __truediv__(self, other: Number) -> Real:
        return _formula("/", self, other)

    def __rtruediv__(self, other: Number) -> Real:
        return _formula("/", other, self)

    def __pow__(self, exponent: int) -> Real:
        return Real("power", (self, exponent))

    __radd__, __rmul__ = __add__, __mul__


Number = Real | Fraction | int
PI = Real("pi", ())


def real(value: Number) -> Real:
    """Take a rational number as a formula."""
    return value if isinstance(value, Real) else Real("rational", (value,))


def _formula(operation: str, *operands: Number) -> Real:
    return Real(operation, tuple(map(real, operands)))


sqrt, log, exp, sin, atan2, ceil, least, greatest = (
    functools.partial(_formula, name)
    for name in ("sqrt", "log", "exp", "sin", "atan2", "ceil", "min", "max")
)

# The regularised incomplete functions: I_x(a, b) from (x, a, b), and P(s, x) from (x, s).
beta_share, gamma_share = (functools.partial(_formula, f"{f}_share") for f in ("beta", "gamma"))


def total(terms: Iterable[Number]) -> Real:
    """Add any number of terms without nesting them."""
    return _formula("+", 0, *terms)


def log10(value: Number) -> Real:
    """Return the base-10 logarithm."""
    return log(value) / log(10)


def compare(left: Number, right: Number) -> int:
    """Return the sign of ``left - right``, by disjoint balls or by exact squares."""
    left, right = real(left), real(right)
    for attempt, (first, second) in enumerate(zip(_balls(left), _balls(right), strict=True)):
        if first < second or first > second or first == second:  # all false if they overlap
            return (first > second) - (first < second)
        if attempt == 0 and left == right:
            return 0
        if attempt == 1:
            mine, theirs = _signed_square(left, _LONG), _signed_square(right, _LONG)
            if mine is not None and theirs is not None:
                return (mine > theirs) - (mine < theirs)
    raise UndecidedError(f"two numbers agree to {_PRECISIONS[-1]:,} bits, and may be equal")


def exact_square(value: Real) -> Fraction | None:
    """Return the square, unless it is irrational by its form or far too long to hold."""
    square = _signed_square(value, _LONG)
    return None if square is None else abs(_fraction(square))


def rational_value(value: Real) -> Fraction:
    """Return the value of a formula that is rational by its form."""
    if (exact := _exact(value, _LONG)) is None:
        raise OverflowError(f"the exact value is longer than {_LONG:,} bits")
    return _fraction(exact)


def to_fraction(value: Real, direction: Direction) -> Fraction:
    """Return the value if it is a short fraction, or else one just to that side of it."""
    exact = _exact(value, _SHORT)
    return _fraction(exact) if exact is not None else _end(_tight(value), direction)


def to_float(value: Real, direction: Direction) -> float:
    """Round to a float, or raise OverflowError rather than give zero or infinity."""
    size = abs(_tight(value))
    if not (size.is_zero() or arb(2) ** -1074 <= size < arb(2) ** 1023):
        raise OverflowError(f"{to_text(value, 6, direction)} is outside the range of a float")
    end = to_fraction(value, direction)
    near = float(end)
    is_safe = near <= end if direction == "down" else near >= end
    return near if is_safe else math.nextafter(near, math.inf * (1 if direction == "up" else -1))


def to_text(value: Real, digits: int, direction: Direction) -> str:
    """Write this many digits, rounded in a direction. A vast exponent is itself rounded."""
    if compare(value, 0) < 0:
        return "-" + to_text(value * -1, digits, "up" if direction == "down" else "down")
    if (square := _signed_square(value, _SHORT)) is not None:
        return decimal_root(_fraction(square), digits, direction)
    ball = _tight(value)
    if ball.is_zero():
        return "0"
    with working_precision(256):
        size = ball.log_base(10)
        if not abs(size) < 10**15:
            return f"10^({to_text(log10(value), digits, direction)})"
        shift = math.floor(float(size)) - digits - 4
        end = _end(ball / arb(10) ** shift, direction)
    mode = decimal.ROUND_FLOOR if direction == "down" else decimal.ROUND_CEILING
    context = decimal.Context(digits, mode, decimal.MIN_EMIN, decimal.MAX_EMAX)
    whole = math.floor(end) if direction == "down" else math.ceil(end)
    rounded = context.create_decimal(f"{whole}e{shift}")
    return format(rounded, "f" if -7 < rounded.adjusted() < 15 else "e")


def _balls(value: Real) -> Iterator[arb]:
    """Yield enclosures at rising precision."""
    for bits in _PRECISIONS:
        with working_precision(bits):
            ball = _ball(value, {})
        yield ball


def _ball(value: Real, known: dict[int, arb]) -> arb:
    if id(value) not in known:
        if value.operation == "rational":
            ball = arb(value.operands[0].numerator) / value.operands[0].denominator
        elif value.operation == "power":
            ball = _ball(value.operands[0], known) ** fmpz(value.operands[1])
        else:
            ball = _ON_BALLS[value.operation](*(_ball(each, known) for each in value.operands))
        known[id(value)] = ball
    return known[id(value)]


def _tight(value: Real) -> arb:
    for ball in _balls(value):
        if ball.is_finite() and ball.rel_accuracy_bits() >= 96:
            return ball
    raise UndecidedError(f"{_PRECISIONS[-1]:,} bits do not give a number's leading digits")


def _end(ball: arb, direction: Direction) -> Fraction:
    middle, radius = (
        int(mantissa) * Fraction(2) ** int(exponent)
        for mantissa, exponent in (ball.mid().man_exp(), ball.rad().man_exp())
    )
    return middle - radius if direction == "down" else middle + radius


def _signed_square(value: Real, most_bits: int) -> fmpq | None:
    """Return ``value * abs(value)``, which orders as the value does."""
    if value.operation == "sqrt":
        return _exact(value.operands[0], most_bits)
    if value.operation in ("*", "/"):
        parts = [_signed_square(each, most_bits) for each in value.operands]
        return _combine(value.operation, parts)
    exact = _exact(value, most_bits)
    return None if exact is None else exact * abs(exact)


def _exact(value: Real, most_bits: int) -> fmpq | None:
    """Return the value, if it is rational by its form and no power in it is too long."""
    operation, operands = value.operation, value.operands
    if operation == "rational":
        return fmpq(operands[0].numerator, operands[0].denominator)
    if operation in _ON_RATIONALS:
        return _combine(operation, [_exact(each, most_bits) for each in operands])
    if operation not in ("power", "sqrt", "ceil"):
        return None
    inner = _exact(operands[0], most_bits)
    if operation == "ceil":
        return _ceiling(value) if inner is None else fmpq(inner.ceil())
    if inner is None:
        return None
    if operation == "power":
        return inner ** operands[1] if inner.height_bits() * operands[1] <= most_bits else None
    root = fmpq(inner.p.isqrt(), inner.q.isqrt())
    return root if root * root == inner else None


def _combine(operation: str, parts: list[fmpq | None]) -> fmpq | None:
    return None if any(part is None for part in parts) else _ON_RATIONALS[operation](*parts)


def _ceiling(value: Real) -> fmpq | None:
    for ball in _balls(value):
        if abs(ball) > arb(2) ** (_PRECISIONS[-1] // 2):
            break
        if ball.is_exact() and (whole := ball.unique_fmpz()) is not None:
            return fmpq(whole)
    return None


def _fraction(value: fmpq) -> Fraction:
    return fraction(int(value.p), int(value.q))
