"""Products, rank selection and linear solves on arrays of integers of any length."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np
from flint import arb_mat, fmpz, fmpz_mat, nmod_mat
from numpy.typing import NDArray

from certsep.exact import lifting, limbs, square_solve
from certsep.exact.limbs import Integers as Integers
from certsep.exact.limbs import bit_length as bit_length
from certsep.exact.precision import working_precision
from certsep.runtime.deadline import Deadline, OutOfTimeError

_PRIME = 2**61 - 1
_LIFTED_FROM = 0.012  # rough seconds, from which lifting beats FLINT's own solve
_MANY = 10_000  # cells
_as_ints = np.frompyfunc(int, 1, 1)


def objects(integers: Sequence[int]) -> Integers:
    """Hold Python ints in an array without letting NumPy narrow or round them."""
    return np.array(integers, dtype=object)


def narrowed(integers: Sequence[int] | Integers) -> Integers:
    """Hold integers in int64 if they all fit, and otherwise as Python ints."""
    cells = np.asarray(integers, dtype=object)
    try:
        return cells.astype(np.int64)
    except OverflowError:
        return np.asarray(_as_ints(cells))  # a NumPy integer among them would overflow later


def negatable(cells: Integers) -> Integers:
    """Widen machine integers so that each has a negative. Floats and objects have one already."""
    if cells.dtype.kind in "fO":
        return cells
    return cells.astype(np.int64 if bit_length(cells) < 63 else object)


def long_integer(value: int) -> int:
    """Return an integer that multiplies quickly at any length. ``int`` turns it back."""
    return cast(int, fmpz(value))


class Factor:
    """The left side of many products, converted only once."""

    def __init__(self, integers: Integers) -> None:
        self._integers, self._bits = integers, bit_length(integers)

    @cached_property
    def _floats(self) -> NDArray[np.float64]:
        return self._integers.astype(np.float64)

    @cached_property
    def _flint(self) -> fmpz_mat:
        return _to_flint(self._integers)

    def times(self, right: Integers) -> Integers:
        """Return the exact matrix product, as Python ints."""
        left, bits = self._integers, bit_length(right)
        if self._bits + bits + len(right).bit_length() <= 53:
            # Every partial sum is an integer below 2**53, so BLAS makes no rounding error.
            return (self._floats @ right.astype(np.float64)).astype(np.int64).astype(object)
        if _suits_limbs(left, right, self._bits, bits):
            return limbs.product(left, right, self._bits, bits)
        entries = (self._flint * _to_flint(right)).entries()
        return objects(list(map(int, entries))).reshape(len(self._integers), right.shape[1])


def _suits_limbs(left: Integers, right: Integers, left_bits: int, right_bits: int) -> bool:
    """Whether a product has so many short cells that converting them for FLINT would dominate."""
    if len(left) < 16 or len(right) > limbs.MOST_TERMS:
        return False
    if right.shape[1] == 1:
        return left.size >= _MANY // 5 and (left.dtype != object or left_bits < 128 < right_bits)
    return max(left_bits, right_bits) < 128 and left.size + right.size >= _MANY // 2


def multiply(left: Integers, right: Integers) -> Integers:
    """Return the exact matrix product, as Python ints."""
    return Factor(left).times(right)


def suits_gram(n_rows: int, n_columns: int) -> bool:
    """Whether there are so many cells, in so few rows, that `limbs.gram` suits them."""
    return n_rows * n_columns >= _MANY // 10 and n_rows <= 500 and n_columns <= limbs.MOST_TERMS


def gram(rows: Integers, deadline: Deadline) -> Integers:
    """Return the products of all pairs of rows."""
    if suits_gram(*rows.shape) and (bits := bit_length(rows)) < 128:
        return limbs.gram(rows, bits, deadline)
    bands = []
    for start in range(0, len(rows), 512):
        deadline.tick()
        bands.append(multiply(rows[start : start + 512], rows.T))
    return np.vstack(bands)


def apply(matrix: Integers, vector: Sequence[int]) -> list[int]:
    """Return the exact product of a matrix, which may be of whole floats, and a vector."""
    column = narrowed(vector).reshape(-1, 1)
    if matrix.dtype.kind == "f":
        return list(limbs.product(matrix, column, bit_length(matrix), bit_length(column))[:, 0])
    is_few = matrix.dtype == object or matrix.size < _MANY // 5
    if is_few and bit_length(column) < 256:  # quicker than any conversion
        return list((matrix @ column.astype(object))[:, 0])
    return list(multiply(matrix, column)[:, 0])


def independent_columns(matrix: Integers) -> list[int]:
    """Select linearly independent columns, preferring the earlier ones.

    The work is done modulo a prime. That can miss a column but never admits a dependent one.
    """
    if 24 <= len(matrix) == matrix.shape[1] and _is_provably_invertible(matrix):
        return list(range(len(matrix)))
    echelon, rank = nmod_mat(_to_flint(_residues(matrix)), _PRIME).rref()
    pivots: list[int] = []
    for column in range(matrix.shape[1]):
        if len(pivots) < rank and int(echelon[len(pivots), column]):
            pivots.append(column)
    return pivots


@np.errstate(all="ignore")
def _is_provably_invertible(matrix: Integers) -> bool:
    """Whether ‖I - RA‖∞ < 1 for a float inverse R, with every rounding allowed for."""
    try:
        near = matrix.astype(np.float64)
        near = np.ldexp(near, -np.frexp(np.abs(near).max(axis=0))[1])
        inverse = np.linalg.inv(near)
    except (OverflowError, np.linalg.LinAlgError):
        return False
    rounding = (
        (len(near) + 8) * 2.0**-52 * (np.abs(inverse) @ (np.abs(near).sum(axis=1) + 2.0**-900))
    )
    return bool((np.abs(inverse @ near - np.eye(len(near))).sum(axis=1) + rounding).max() < 0.5)


def nonsingular_block(matrix: Integers) -> tuple[list[int], list[int]]:
    """Select the rows and columns of a large invertible block, preferring the earlier ones."""
    if len(rows := independent_columns(matrix.T)) == matrix.shape[1]:
        return rows, list(range(len(rows)))
    columns = independent_columns(matrix)
    return independent_columns(matrix[:, columns].T), columns


def solve(
    matrix: Integers, right: Sequence[int], deadline: Deadline, precision: int | None = None
) -> tuple[list[int], int]:
    """Solve a square system, giving integers over one positive denominator.

    The solution is exact unless a precision in bits is given. A singular matrix raises
    ZeroDivisionError.
    """
    deadline.tick()
    if precision is None:
        lifted = solve_by_lifting(matrix, right, deadline)
        return lifted or _solve_in_flint(matrix, right, deadline, None)
    with working_precision(precision):
        return _solve_in_flint(matrix, right, deadline, precision)


def solve_by_lifting(
    matrix: Integers, right: Sequence[int], deadline: Deadline
) -> tuple[list[int], int] | None:
    """Solve exactly, if the system is large enough for lifting to pay and floats can invert it."""
    if rough_seconds(len(right), bit_length(matrix)) < _LIFTED_FROM:
        return None
    return lifting.solve(matrix, objects(right), deadline)


def _solve_in_flint(
    matrix: Integers, right: Sequence[int], deadline: Deadline, precision: int | None
) -> tuple[list[int], int]:
    seconds = rough_seconds(len(right), bit_length(matrix))
    system = (matrix.ravel().tolist(), list(right), precision)
    # FLINT cannot be interrupted, so a long solve gets a process that can be stopped.
    patience = 1.0 if np.isfinite(deadline.seconds) else 10.0
    if seconds < patience:
        return square_solve.solve(*system)
    try:
        return square_solve.solve_in_child(system, deadline.remaining())
    except TimeoutError:
        raise OutOfTimeError from None


def approximate_inverse(matrix: Integers, factor: int, precision: int) -> Integers | None:
    """Return about the factor times the inverse, as integers, or None if it seems singular."""
    identity = arb_mat(_to_flint(np.eye(len(matrix), dtype=np.int64)))
    with working_precision(precision):
        try:
            near = arb_mat(_to_flint(matrix)).solve(identity * factor, algorithm="approx")
        except ZeroDivisionError:
            return None
    parts = [tuple(map(int, entry.mid().man_exp())) for entry in near.entries()]
    return objects([m << e if e > 0 else m >> -e for m, e in parts]).reshape(matrix.shape)


def rough_seconds(size: int, bits: int) -> float:
    """Estimate an exact solve from its sizes alone, to within a small factor."""
    return size**3 * (bits + 24) ** 2 / 1.6e11


def _residues(matrix: Integers) -> Integers:
    """Shorten long entries, which are slow to convert."""
    narrow = narrowed(matrix) if matrix.dtype == object else matrix
    return narrow % _PRIME if narrow.dtype == object else narrow


def _to_flint(matrix: Integers) -> fmpz_mat:
    return fmpz_mat(matrix.shape[0], matrix.shape[1], matrix.ravel().tolist())
