"""Numbers, lists and users' text as Coq reads them."""

import textwrap
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

Number = int | Fraction
Table = Sequence[Sequence[Number]]

_DECIMAL_BITS = 2000  # Coq reads a decimal integer in quadratic time, and a hexadecimal in linear
_FLOAT_PLACES = 20  # a binary fraction with more is a float, whose decimal is three times as long
_LONGEST_LIST = 500  # Coq's parser recurses on a list's length


def length(value: Number) -> int:
    """Return the bits of the longer of a number's numerator and denominator."""
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def ratio(value: Number) -> str:
    """Write a rational as p # q, or an integer as it is."""
    write = str if length(value) <= _DECIMAL_BITS else hex
    if value.denominator == 1:
        return write(value.numerator)
    return f"{write(value.numerator)} # {write(value.denominator)}"


def decimal(value: Number) -> str:
    """Write a rational as the decimal that it was in the user's file, if it can have been one."""
    bottom = value.denominator
    if length(value) > _DECIMAL_BITS or 10 ** bottom.bit_length() % bottom:
        return ratio(value)
    places = next(k for k in range(bottom.bit_length()) if 10**k % bottom == 0)
    if places > _FLOAT_PLACES and bottom % 5:
        return ratio(value)
    return format(Decimal(f"{value * 10**places}e-{places}"), "f")


def listed(items: Iterable[str], *, one_a_line: bool = False) -> str:
    """Write a list, in pieces if it is long."""
    every = list(items)
    start, between = ("[\n  ", ";\n  ") if one_a_line else ("[", "; ")
    pieces = [every[at : at + _LONGEST_LIST] for at in range(0, len(every), _LONGEST_LIST)]
    return " ++ ".join(start + between.join(piece) + "]" for piece in pieces) or "[]"


def vector(values: Iterable[Number]) -> str:
    """Write a point, or a neuron's weights."""
    return listed(map(decimal, values))


def integers(values: Iterable[int]) -> str:
    """Write the integers of a witness, which are for Coq to read and may be long."""
    return listed(str(value) if abs(value) < 2**64 else hex(value) for value in values)


def definition(name: str, type_: str, body: str) -> str:
    """Define a value, whose numbers are rationals."""
    return f"Definition {name} : {type_} := ({body})%Q.\n"


def comment(text: str) -> str:
    """Write a comment that no text can end, by escaping what Coq looks for inside one."""
    safe = "".join(map(_escaped, text))
    return "(* " + "\n   ".join(textwrap.wrap(safe, 94, break_on_hyphens=False)) + " *)\n"


def _escaped(character: str) -> str:
    if character in '*"':
        return f"\\x{ord(character):x}"
    return character if character.isprintable() else ascii(character)[1:-1]
