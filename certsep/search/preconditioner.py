"""A change of columns that lets floats see a table whose columns are dependent up to rounding.

A float QR factorisation says which combinations of columns nearly cancel. Formed in long numbers,
they lose no digit to the cancellation, and take the place of those columns. Each round gains nearly
float64's digits, as in the inversion of extremely ill-conditioned matrices by Rump (2009). The map
is invertible, so the same rows overlap; here it only serves to propose.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from certsep.exact import linear
from certsep.exact.float_view import Floats, FloatView
from certsep.exact.linear import Integers
from certsep.exact.matrix import Indices, Matrix
from certsep.exact.numbers import binary_exponent
from certsep.exact.system import FilteredSystem
from certsep.runtime.deadline import Deadline
from certsep.search import fixed_point, tuning
from certsep.search.float_system import FloatSystem, Proposal

_GUARD = 84  # binary places kept below the data's last
_VANISHED = _GUARD - 16  # the length of a combination that is zero but for those places' rounding
_WIDEST = 400  # the range of column sizes, in bits, that a factorisation weighs without underflow


def can_precondition(system: FilteredSystem) -> bool:
    """Whether the table is dense already or small enough to be so, and has a column that varies."""
    n_cells = len(system.signs) * system.dimension
    fits = not system.view.is_sparse or n_cells <= tuning.MOST_CELLS_MADE_DENSE
    return fits and system.view.shape[1] > 0 and not system.is_joint


@np.errstate(under="ignore")
def is_ill_conditioned(system: FilteredSystem) -> bool:
    """Whether a sample of the table has a higher rank than floats can see."""
    view, side = system.view, min(system.view.shape)
    if view.is_float32 or view.is_sparse or not can_precondition(system):
        return False
    rows, columns = (spread(size, side + side // 4 + 16) for size in view.shape)
    sample = view.rows(rows)[:, columns]
    if system.has_intercept:
        sample = sample[1:] - sample[0]
    sample = sample[sample.any(axis=1)][:, sample.any(axis=0)]
    gram = sample @ sample.T if len(sample) < len(sample.T) else sample.T @ sample
    try:
        np.linalg.cholesky(gram - 2.0**-44 * np.diag(gram.diagonal()))
    except np.linalg.LinAlgError:
        seen = np.linalg.matrix_rank(sample, tuning.FAINT * np.sqrt(gram.diagonal().max()))
        integers, denominators = system.features.integer_rows(rows)
        integers = integers[:, view.columns[columns]]
        if system.has_intercept:
            integers = np.c_[linear.objects(denominators), integers]
        return bool(len(linear.independent_columns(integers)) > seen + system.has_intercept)
    return False


def spread(size: int, most: int) -> Indices:
    """Return at most this many positions, evenly spaced."""
    return np.linspace(0, size - 1, min(size, most)).astype(np.intp)


@dataclass(frozen=True, eq=False)
class _MixedView(FloatView):
    """A view of combinations of the columns. Its error has no proved bound, so it only proposes."""

    way_back: Callable[[Floats], list[int]] = field(kw_only=True)

    def direction(self, normal: Floats) -> list[int]:
        """Turn a normal in the view into an integer direction on the table's own columns."""
        return self.way_back(normal)


class Preconditioner:
    """Combinations of the columns that are far from dependent on some weighted rows.

    With an intercept, a constant is one more column. One table in fixed point holds the rows and,
    below them, what began as the identity, so that it records the combinations.
    """

    def __init__(self, system: FilteredSystem, rows: Indices, deadline: Deadline) -> None:
        self._system, self.rows, self._deadline = system, rows, deadline
        self._columns = system.view.columns[spread(system.view.shape[1], 2 * len(rows) + 16)]
        cells, self._unit = _whole_numbers(system, rows, self._columns)
        # The constant is so large that the intercept adds nothing to the length of a normal.
        self._places = linear.bit_length(cells) + 28
        data = fixed_point.of(cells, self._places + 8)
        one = fixed_point.of(linear.objects([1 << self._places])[None], self._places + 8)
        width = len(self._columns) + system.has_intercept
        self._table = np.empty((len(data), len(rows) + width, width))
        self._table[:, : len(rows), : len(self._columns)] = data
        self._table[:, : len(rows), len(self._columns) :] = one
        self._table[:, len(rows) :] = one * np.eye(width)
        self._cells, self._lengths = fixed_point.rounded(self._table[:, : len(rows)])
        self.weights = np.ones(len(rows))

    def focus(self, proposal: Proposal) -> None:
        """Weigh the rows as a near overlap does, which magnifies whatever it leaves uncancelled."""
        shares = np.full(len(self._system.signs), tuning.FAINT)
        shares[proposal.rows] += proposal.weights
        self.weigh(self.weights * shares[self.rows] / self._orthogonal()[2])

    @np.errstate(all="ignore")
    def weigh(self, weights: Floats) -> None:
        """Make the columns far from dependent on the rows times these weights."""
        self.weights = np.maximum(weights / weights.max(), 2.0**-_WIDEST)
        for _ in range(self._places // 20):  # a round gains twice that many bits
            self._deadline.tick(f"preconditioning the columns on {len(self.rows):,} rows")
            alive, cells, sizes = self._alive()
            faint, some = _eliminations(cells, sizes)
            if not len(faint := alive[faint]):
                return
            factors = np.zeros((len(self._lengths), len(faint)))
            factors[alive] = some
            self._table[:, :, faint] = new = fixed_point.times(self._table, factors)
            rows = new[:, : len(self.rows)]
            self._cells[:, faint], self._lengths[faint] = fixed_point.rounded(rows)

    def _alive(self) -> tuple[Indices, Floats, Indices]:
        """Return the columns that are not zero, their weighted cells within ±1, and their sizes."""
        alive = np.flatnonzero(self._lengths > _VANISHED)
        cells = self._cells[:, alive] * self.weights[:, None]
        growth = np.frexp(np.abs(cells).max(axis=0))[1]
        return alive, np.ldexp(cells, -growth), self._lengths[alive] + growth

    @np.errstate(all="ignore")
    def _orthogonal(self) -> tuple[Floats, Floats, Floats]:
        """Return the weighted rows in orthonormal columns, the map to those, and their lengths."""
        cells = self._alive()[1]
        mixing = np.linalg.inv(np.linalg.qr(cells, mode="r"))
        cells = cells @ mixing
        lengths = np.linalg.norm(cells, axis=1)
        return cells, mixing, np.where(lengths > 0, lengths, 1)

    @np.errstate(all="ignore")
    def for_verdict(self, floats: FloatSystem) -> FloatSystem:
        """Return the rows with length 1, in orthogonal columns, until the next weighing."""
        (alive, _, sizes), (cells, mixing, lengths) = self._alive(), self._orthogonal()

        def way_back(normal: Floats) -> list[int]:
            along = np.ldexp(mixing @ normal, 62 - np.frexp(np.abs(mixing @ normal).max())[1])
            whole = along.astype(np.int64).astype(object) << (sizes.max() - sizes).astype(object)
            own = self._table[:, len(self.rows) :, alive][:, : len(self._columns)]
            direction = np.zeros(self._system.dimension, dtype=object)
            direction[self._columns] = fixed_point.apply(own, whole.tolist()) >> _GUARD
            return list(direction)

        floats = self._in_one_group(floats, cells / lengths[:, None], 0 * sizes)
        return replace(floats, view=_MixedView(**vars(floats.view), way_back=way_back))

    @np.errstate(all="ignore")
    def for_margin(self, floats: FloatSystem) -> FloatSystem:
        """Return the weighted rows in rotated columns, whose exponents keep their distances."""
        from scipy.linalg import qr

        from certsep.search.scipy_blas import one_thread

        alive, cells, sizes = self._alive()
        order = np.argsort(-sizes, kind="stable")
        alive, cells, sizes = alive[order], cells[:, order], sizes[order]
        # The table is the new columns times `back`, or `basis` times rows that fall in size.
        # Their pivoted LQ factorisation keeps all distances, and each row's relative accuracy.
        forth, lengths = fixed_point.rounded(self._table[:, len(self.rows) :])
        back = np.linalg.inv(np.ldexp(forth, lengths - self._places))[alive]
        basis, triangle = np.linalg.qr(cells)
        graded = np.ldexp(triangle, np.maximum(sizes - sizes[0], -_WIDEST).astype(np.int32)) @ back
        with one_thread():
            lower, order = qr(graded.T, mode="r", pivoting=True)
        cells = basis[:, order] @ lower[: len(order)].T
        growth = np.frexp(np.abs(cells).max(axis=0))[1]
        return self._in_one_group(floats, np.ldexp(cells, -growth), sizes[0] + growth + self._unit)

    def _in_one_group(self, floats: FloatSystem, cells: Floats, exponents: Indices) -> FloatSystem:
        """Drop the classes' own levels. With the intercept as a column, rows can be scaled."""
        n_rows, width = len(floats.signs), len(exponents)
        every_row, unmoved = np.zeros((n_rows, width)), np.zeros(n_rows, np.int64)
        every_row[self.rows] = cells
        view = FloatView(every_row, True, np.arange(width), exponents, unmoved, width, 1)
        return replace(floats, view=view, groups=0 * floats.groups, distinct=(self.rows,))


@np.errstate(all="ignore")
def for_lifting(equations: Integers) -> Integers:
    """Recombine a few nearly dependent equations, so that a float inverse can lift their solution.

    The right side is the last column. Each new equation is longer, so many are not worth it.
    """
    if linear.bit_length(equations) > _WIDEST:
        return equations
    near = equations[:, :-1].astype(np.float64)
    near /= np.abs(near).max(axis=0)
    lengths = np.frexp(np.abs(near).max(axis=1))[1]
    faint, factors = _eliminations(np.ldexp(near.T, -lengths), lengths)
    if not (0 < 4 * len(faint) <= len(near) and np.abs(factors).max() < 2**10):
        return equations
    equations = equations.astype(object)
    equations[faint] = linear.multiply(np.ldexp(factors.T, 52).astype(np.int64), equations)
    return equations


def _whole_numbers(system: FilteredSystem, rows: Indices, columns: Indices) -> tuple[Integers, int]:
    """Return these cells in a unit far below their last place, and that unit's exponent."""
    if isinstance(table := system.features, Matrix) and table.is_float:
        cells = table.values[np.ix_(rows, columns)].astype(np.float64)
        exponents = np.frexp(cells[cells != 0])[1]
        if np.ptp(exponents) < 2 * _WIDEST:  # as whole floats, which need no conversion
            unit = int(exponents.min()) - 53 - _GUARD
            return np.ldexp(cells, -unit), unit
    integers, denominators = table.integer_rows(rows)
    below = linear.objects(denominators)[:, None]
    one = 1 << max(denominators).bit_length() + _GUARD
    return integers[:, columns].astype(object) * one // below, binary_exponent(table.unit / one)


def _eliminations(cells: Floats, lengths: Indices) -> tuple[Indices, Floats]:
    """Find the columns that larger ones nearly span, and the combinations that are left of them.

    Pivoting on the true sizes keeps the factors, and those of the way back, near 1 or below.
    """
    from scipy.linalg import qr, solve_triangular

    from certsep.search.scipy_blas import one_thread

    sizes = np.maximum(lengths - lengths.max(), -_WIDEST).astype(np.int32)
    with one_thread():
        triangle, order = qr(np.ldexp(cells, sizes), mode="r", pivoting=True)
    triangle, lengths = np.ldexp(triangle[: len(order)], -sizes[order]), lengths[order]
    left, rank = np.zeros(len(order)), np.count_nonzero(triangle.diagonal())
    left[:rank] = np.abs(triangle.diagonal()[:rank])
    shares = left / np.linalg.norm(triangle, axis=0)
    faint = np.flatnonzero((shares < tuning.WELL_APART) & (shares.min() < tuning.TOO_CLOSE))
    factors = np.zeros((len(order), len(faint)))
    above = np.triu(triangle, 1)[:rank, faint]
    with one_thread():
        factors[:rank] = -solve_triangular(triangle[:rank, :rank], above)
    factors[faint, np.arange(len(faint))] = 1
    factors = np.ldexp(np.rint(factors * 2.0**52), lengths[faint] - lengths[:, None] - 52)
    return order[faint], factors[np.argsort(order)]
