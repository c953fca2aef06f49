"""Remembering the last result of a function that only scales when its vector does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Generic, TypeVar

from certsep.exact.numbers import fraction

_Result = TypeVar("_Result")


class Memo(Generic[_Result]):
    """Spares the verifier a long product that the search has just made on the same numbers."""

    def __init__(self) -> None:
        self._last: tuple[object, tuple[int, ...], _Result] | None = None

    def get(
        self, key: object, vector: Sequence[int], compute: Callable[[], _Result]
    ) -> tuple[_Result, Fraction]:
        """Return the result for a vector of which this one is a positive multiple, and by what."""
        if self._last and self._last[0] == key and (factor := _ratio(vector, self._last[1])):
            return self._last[2], factor
        self._last = key, tuple(vector), compute()
        return self._last[2], Fraction(1)


def _ratio(vector: Sequence[int], other: Sequence[int]) -> Fraction | None:
    if len(vector) != len(other):
        return None
    top, bottom = next(((a, b) for a, b in zip(vector, other, strict=True) if b), (0, 0))
    if not top or (top > 0) != (bottom > 0):
        return None
    p, q = (factor := fraction(abs(top), abs(bottom))).as_integer_ratio()
    return factor if all(a * q == b * p for a, b in zip(vector, other, strict=True)) else None
