"""An exact solve by numerical lifting: a float inverse yields the solution a few bits at a time.

The remainder is kept exactly, in limbs short enough for BLAS to multiply without rounding. The
method is that of Wan (2006), with the rationals recovered by continued fractions.
"""

import math
from typing import Any

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from certsep.exact.limbs import Integers, bit_length, join, split
from certsep.runtime.deadline import Deadline

_LEAST_STEP, _LONGEST = 8, 400  # in bits; FLINT is quicker past either
_LEADING = 300  # bits that one round of Lehmer's gains
_DIGIT_ROOM = 3  # bits by which a digit may exceed the step


def solve(matrix: Integers, right: Integers, deadline: Deadline) -> tuple[list[int], int] | None:
    """Return the solution over a positive denominator, or give up."""
    try:
        with np.errstate(all="ignore"):
            return _Lifting(matrix, right, deadline).run()
    except (OverflowError, ValueError, np.linalg.LinAlgError):
        return None


class _Lifting:
    """Keeps ``right * 2**bits == matrix @ solution + remainder``, for a balanced system."""

    def __init__(self, matrix: Integers, right: Integers, deadline: Deadline) -> None:
        near, self._deadline = matrix.astype(np.float64), deadline
        determinant_bits = int(np.linalg.slogdet(near)[1] / math.log(2)) + 8
        down, across = _balancing_shifts(np.abs(near))
        near = np.ldexp(near, down[:, None] + across)
        inverse, length = np.linalg.inv(near), math.frexp(np.abs(near).max())[1]
        defect = np.abs(inverse @ near - np.eye(len(near))).sum(axis=1).max()
        room = (53 - _DIGIT_ROOM - len(near).bit_length()) // 2
        self._step = step = min(room, int(-math.log2(defect + 2.0**-60)) - 1)
        if step < _LEAST_STEP or length > _LONGEST:
            raise ValueError("floats gain too little")
        self._right = right << down.astype(object)
        # A longer matrix brings the solution below 1 in size, so that every digit is short.
        lead = max(math.frexp(np.abs(inverse @ self._right.astype(np.float64)).max())[1], 0)
        self._shifts, self._length = across + lead, length + lead
        self._is_symmetric = np.array_equal(down, across) and np.array_equal(matrix, matrix.T)
        self._denominator_bits = determinant_bits + int(self._shifts.max())
        count = max(self._length, bit_length(self._right)) // step + 1
        kind = np.int64 if self._length < 63 else object
        balanced = matrix.astype(kind, copy=False) << (down[:, None] + self._shifts).astype(kind)
        self._limbs = (
            split(balanced, step, count).astype(np.float64, order="C").reshape(-1, len(near))
        )
        self._rest = split(self._right, step, count).astype(np.int64, order="C")
        self._inverse, self._places = inverse, np.ldexp(1.0, step * np.arange(1, count + 1) - lead)
        self._solution, self._bits = [fmpz(0)] * len(near), 0

    def run(self) -> tuple[list[int], int] | None:
        spare = 2 * self._length + 64
        if self._is_symmetric:
            # Then right @ x is known to twice the places of x, and nearly has their denominator.
            self._lift_to(self._denominator_bits + spare)
            pairs = zip(self._right, self._remainder(), self._solution, strict=True)
            scalar = sum((((b << self._bits) + r) * x for b, r, x in pairs), fmpz(0))
            known = _denominator(scalar, 2 * self._bits, self._length + 32)
            if known.bit_length() < self._bits and (found := self._rounded(known)):
                return found
        self._lift_to(2 * self._denominator_bits + spare)
        return self._rounded(fmpz(1))

    def _lift_to(self, bits: int) -> None:
        step, (count, n) = self._step, self._rest.shape
        digits = np.empty(((bits - self._bits) // step + 1, n))
        # The remainder slides down this tape a limb a step, which multiplies it by 2**step.
        tape, mask = np.vstack([np.zeros(digits.shape, np.int64), self._rest]), (1 << step) - 1
        for at, digit in zip(range(len(digits), 0, -1), digits, strict=True):
            if not at % 64:
                self._deadline.tick()
            rest = tape[at : at + count]
            carry = (low := rest[:-1]) >> step
            low &= mask
            rest[1:] += carry
            np.rint(self._inverse.dot(self._places.dot(rest)), out=digit)
            moved = tape[at - 1 : at + count - 1]
            moved[-1] += rest[-1] << step
            moved -= self._limbs.dot(digit).astype(np.int64).reshape(count, n)
        if not np.abs(digits).max() < 2 ** (step + _DIGIT_ROOM):  # only then were the sums exact
            raise OverflowError
        added, tails = len(digits) * step, join(digits[::-1].astype(np.int64), step)
        self._solution = [
            (x << added) + tail for x, tail in zip(self._solution, tails, strict=True)
        ]
        self._rest, self._bits = tape[:count], self._bits + added

    def _remainder(self) -> list[fmpz]:
        return list(map(fmpz, join(self._rest, self._step)))

    def _rounded(self, denominator: fmpz) -> tuple[list[int], int] | None:
        """Round to fractions over a multiple of this denominator, if that provably solves it."""
        bits, half, scaled = self._bits, fmpz(1) << self._bits - 1, list[fmpz]()
        for value in self._solution:
            self._deadline.tick()
            scaled.append(value * denominator)
            error_bits = denominator.bit_length() + _DIGIT_ROOM + 1
            if (factor := _denominator(scaled[-1] + (1 << error_bits), bits, error_bits + 2)) != 1:
                denominator, scaled = denominator * factor, [each * factor for each in scaled]
            if denominator.bit_length() > bits:
                return None
        tops = [(value + half) >> bits for value in scaled]
        # matrix @ tops - denominator * right is whole, and this bounds 2**bits times its size.
        miss = max(abs((top << bits) - value) for top, value in zip(tops, scaled, strict=True))
        bound = (len(tops) * miss << self._length + 1) + denominator * max(
            map(abs, self._remainder())
        )
        if bound >= half:
            return None
        shifted = zip(tops, self._shifts.tolist(), strict=True)
        return [int(top << shift) for top, shift in shifted], int(denominator)


def _balancing_shifts(sizes: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return left shifts, of rows and of columns, that make the greatest entry of each alike."""
    logs = np.where(sizes > 0, np.frexp(sizes)[1], -(2**20))
    down = across = np.zeros(len(sizes), dtype=np.int32)
    for _ in range(8):
        now = logs + down[:, None] + across
        down, across = down - now.max(axis=1) // 2, across - now.max(axis=0) // 2
    return down - down.min(), across - across.min()


def _denominator(value: fmpz, bits: int, error_bits: int) -> fmpz:
    """Find the least denominator of ``value / 2**bits``, whose last bits are in error.

    This is Euclid's algorithm, with Lehmer's device of running it on the leading digits.
    """
    before, remainder, previous, factor = (
        fmpz(1) << bits,
        value - (value >> bits << bits),
        fmpz(0),
        fmpz(1),
    )
    while (spare := remainder.bit_length() - factor.bit_length() - error_bits) > 0:
        cut = max(before.bit_length() - 2 * _LEADING - 64, 0) if spare > 4 * _LEADING else 0
        a, b, c, d = 1, 0, 0, 1
        high, low = (int(before >> cut), int(remainder >> cut)) if cut else (0, 0)
        while low >> _LEADING + 64:
            quotient, rest = divmod(high, low)
            high, low, a, b, c, d = low, rest, c, d, a - quotient * c, b - quotient * d
        if not b:  # near the end, or at a long quotient
            a, b, c, d = 0, 1, 1, -int(before // remainder)
        before, remainder = a * before + b * remainder, c * before + d * remainder
        previous, factor = a * previous + b * factor, c * previous + d * factor
        if remainder < 0:
            remainder, factor = -remainder, -factor
    return abs(factor)
