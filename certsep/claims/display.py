"""Exact numbers as users get them: with a short `repr`, as floats, and weights in order."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.roots import rounded_decimal
from certsep.exact.system import Weights
from certsep.runtime.text import count, listing

Floats = NDArray[np.float64]

_MOST_BITS, _MOST_ITEMS, _FIRST_ITEMS = 256, 100, 6
_PRINTABLE_BITS = 14_000  # Python prints up to 4,300 digits


class LongFraction(Fraction):
    """A Fraction with more digits than Python will print."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<Fraction near {_near(self)}>"


class Numbers(tuple[Any, ...]):
    """A tuple of Fractions, or of rows of them, which shows only the first few of many."""

    __slots__ = ()

    def __repr__(self) -> str:
        if self and isinstance(self[0], tuple):
            if len(self) * len(self[0]) > _MOST_ITEMS:
                return f"<{len(self):,} rows, of which the first is {self[0]!r}>"
        elif len(self) > _MOST_ITEMS or any(_bits(each) > _MOST_BITS for each in self):
            first = listing(list(map(_near, self[:_FIRST_ITEMS])))
            more = ", ..." if len(self) > _FIRST_ITEMS else ""
            return f"<{count(len(self), 'Fraction')} near {first}{more}>"
        return super().__repr__()


def brief(value: Fraction) -> Fraction:
    """Return the same number, with a `repr` that cannot fail."""
    return LongFraction(value) if _bits(value) > _PRINTABLE_BITS else value


def all_brief(values: Iterable[Any]) -> tuple[Any, ...]:
    """Do so for numbers, or for rows of them."""
    return Numbers(all_brief(each) if isinstance(each, tuple) else brief(each) for each in values)


def as_floats(values: Any) -> Any:
    """Round a number, or tuples of them, to the nearest floats. None stays as it is."""
    if values is None:
        return None
    return np.array(values, dtype=np.float64) if isinstance(values, tuple) else float(values)


def heaviest_first(weights: Weights) -> dict[int, int]:
    """Return the sum of each row's numerators, in descending order. Irrational weights give 0."""
    sums = dict.fromkeys(weights.rows, 0)
    for row, value in zip(weights.rows, weights.numerators, strict=False):
        sums[row] += value
    return dict(sorted(sums.items(), key=lambda item: -item[1]))


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _near(value: Fraction) -> str:
    cut = max(min(value.numerator.bit_length(), value.denominator.bit_length()) - 64, 0)
    return rounded_decimal(Fraction(value.numerator >> cut, value.denominator >> cut), 6)
