"""The numbers and the scope in a sentence that says what was proved."""

import collections
import decimal
import math
from fractions import Fraction

from certsep.trusted.base import Certificate, Problem


def root(square: Fraction, rounding: str) -> str:
    """Write a square root to 15 digits, rounded the way that is asked."""
    top, bottom = square.as_integer_ratio()
    places = 20 + (bottom.bit_length() - top.bit_length()) * 150515 // 10**6
    whole, rest = divmod(top * 100 ** max(places, 0), bottom * 100 ** max(-places, 0))
    digits = math.isqrt(whole)
    beyond = int(rest > 0 or digits**2 < whole)
    context = decimal.Context(15, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX)
    near = decimal.Decimal(f"{digits}{beyond}e{-places - 1}")
    value = context.normalize(near) if context.plus(near) == near else context.plus(near)
    return format(value, "f" if -7 < value.adjusted() < 15 else "e")


def margin_bounds(cert: Certificate) -> str:
    """Give a margin, or its bounds rounded outwards."""
    low, high = root(cert.lower_squared, "ROUND_DOWN"), root(cert.upper_squared, "ROUND_UP")
    is_exact = cert.lower_squared == cert.upper_squared
    return f"{low} (exact)" if is_exact else f"between {low} and {high}"


def count(number: int, noun: str) -> str:
    """Write a number with its noun."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def scope(cert: Certificate, problem: Problem) -> str:
    """Name the classes, and count the rows, columns and layers that a claim about them takes in."""
    found = (label for label in problem.labels if label is not None)
    sizes = collections.Counter(label if label in cert.classes else None for label in found)
    names = {name: "the rest" if name is None else ascii(name) for name in cert.classes}
    text = " and ".join(f"{shown} ({count(sizes[name], 'row')})" for name, shown in names.items())
    used = sum(sizes[name] for name in names)
    return f"{text}, on {used} of {count(len(problem.labels), 'row')} and {problem.about}"
