"""The inverse of a symmetric matrix at a high precision, as rows and their columns come and go.

Either change is of rank one, by the formula for a bordered matrix (Hager, 1989).
"""

from __future__ import annotations

from flint import arb, arb_mat

from certsep.exact.limbs import Integers
from certsep.exact.precision import working_precision
from certsep.exact.square_solve import over_a_power_of_two

_SPARE = 16  # rows that can be added before the inverse must be made afresh


class UpdatedInverse:
    """FLINT's matrices cannot change size, so each row has a slot, and a free slot holds zeros.

    A matrix that seems singular raises ZeroDivisionError.
    """

    def __init__(self, matrix: Integers, precision: int) -> None:
        size, self._precision = len(matrix), precision
        with working_precision(precision):
            identity = arb_mat(size, size, 1)
            inverse = arb_mat(matrix.tolist()).solve(identity, algorithm="approx").tolist()
        spare = [[arb(0)] * (size + _SPARE)] * _SPARE
        self._inverse = arb_mat([row + [arb(0)] * _SPARE for row in inverse] + spare).mid()
        self._slots, self._free = list(range(size)), list(range(size, size + _SPARE))

    @property
    def has_room(self) -> bool:
        return bool(self._free)

    def solve(self, right: list[int]) -> list[int]:
        """Return the solution, up to a positive factor."""
        with working_precision(self._precision):
            column = self._inverse * self._in_slots(right)
        return over_a_power_of_two([column[slot, 0] for slot in self._slots])[0]

    def insert(self, position: int, border: list[int], corner: int) -> None:
        """Add a row with these entries in the present columns, and `corner` in its own."""
        with working_precision(self._precision):
            column = self._in_slots(border)
            change = (self._inverse * column).mid()
            pivot = corner - (column.transpose() * change)[0, 0]
            self._slots.insert(position, self._free.pop())
            change[self._slots[position], 0] = -1
            self._update(change, pivot)

    def remove(self, position: int) -> None:
        """Remove a row."""
        slot, size = self._slots.pop(position), self._inverse.nrows()
        with working_precision(self._precision):
            change = arb_mat([[self._inverse[row, slot]] for row in range(size)])
            self._update(change, -change[slot, 0])
        for other in range(size):
            self._inverse[slot, other] = self._inverse[other, slot] = 0
        self._free.append(slot)

    def _update(self, change: arb_mat, pivot: arb) -> None:
        if pivot.mid().is_zero():
            raise ZeroDivisionError("the matrix seems singular")
        self._inverse = (self._inverse + change * (change / pivot.mid()).mid().transpose()).mid()

    def _in_slots(self, values: list[int]) -> arb_mat:
        column = arb_mat(self._inverse.nrows(), 1)
        for slot, value in zip(self._slots, values, strict=True):
            column[slot, 0] = value
        return column
