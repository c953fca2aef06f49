"""Finding the rows that no direction can predict perfectly, and weights that balance them.

Ask the plan for a direction that is strict on every row. If there is none, it gives positive
weights under which a few rows cancel, so every admissible direction is zero on their whole span.
Divide that span out and ask again. Each round gains a dimension at least: this is facial reduction
(Borwein and Wolkowicz, 1981).
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.exact.assemble import with_ones
from certsep.exact.echelon import lowest_terms, scaled, vectors_of
from certsep.exact.matrix import ExactMatrix, Indices, Rows
from certsep.exact.numbers import binary_exponent
from certsep.exact.span import Span, by_level, coordinates, is_not_zero
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.exact.sums import signed_sum
from certsep.exact.system import ExactSystem, FilteredSystem, Signs
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.engines.registry import EngineError, call
from certsep.search.float_system import FloatSystem
from certsep.search.peeling import decide_peeled
from certsep.search.subproblem import Subproblem

_Weights = dict[int, Fraction]


def _all_at_once(points: ExactMatrix, signs: Signs, deadline: Deadline) -> dict[int, int] | None:
    """Return positive weights that cancel on the rows that floats propose, if there are such."""
    floats = FloatSystem.of(FilteredSystem.of(points, signs, False))
    try:
        rows = call(
            "balance", Subproblem.whole(floats, 1, True, floats.first_guess(), deadline)
        ).rows
    except EngineError:
        return None
    chosen = points.take(rows)
    if (found := coordinates(chosen, signed_sum(chosen, signs[rows]), deadline)) is None:
        return None
    weights = [1 - value * sign for value, sign in zip(found, signs[rows].tolist(), strict=True)]
    common = math.lcm(*{weight.denominator for weight in weights})
    return (
        {int(r): int(w * common) for r, w in zip(rows, weights, strict=True)}
        if min(weights) > 0
        else None
    )


@dataclass(frozen=True, eq=False)
class Split:
    """The separated rows, a direction that is strict on them, and the span of all the others."""

    table: ExactMatrix  # a copy of the features, and a column of ones for an intercept
    separated: Indices
    distinct: Indices  # separated rows, of which each other is a multiple beside the span
    direction: list[int]
    span: Span
    spanning: list[int]  # a few rows that have that span
    weights: _Weights  # with 1 on each other row that is not separated, they balance


def split(system: ExactSystem, deadline: Deadline, twins: Rows = ()) -> Split:
    """Find every row that can be positive while none is negative, and both witnesses of that.

    Each of the `twins` is known to be the negative of the row before it.
    """
    table = system.features
    if not (isinstance(table, SparseMatrix) and _is_fixed_effects(table)):
        table = table.dense()
    table = with_ones(table) if system.has_intercept else table.copy_of(np.arange(table.n_rows))
    return _Overlap(table, system.signs, deadline).split(np.asarray(twins, dtype=np.intp))


def _is_fixed_effects(table: SparseMatrix) -> bool:
    """Whether elimination will leave a sparse table sparse."""
    counts, is_other = np.bincount(table.columns), np.abs(table.cells) != table.numbers.denominator
    is_common = tuning.LEVEL_RARITY * counts > table.n_rows
    is_covariate = (np.bincount(table.columns, is_other) > 0) & is_common
    has_few_levels = counts[~is_covariate].sum() <= tuning.MOST_LEVELS_A_ROW * table.n_rows
    return bool(has_few_levels and is_covariate.sum() <= tuning.MOST_COVARIATES)


def _first_of_each(points: ExactMatrix, signs: Signs) -> Indices:
    """Return the rows that are no positive multiple of an earlier one."""
    first: dict[frozenset[tuple[int, int]], int] = {}
    for at, (vector, sign) in enumerate(zip(vectors_of(points)[0], signs.tolist(), strict=True)):
        first.setdefault(frozenset(scaled(lowest_terms(vector), sign).items()), at)
    return np.array(list(first.values()), dtype=np.intp)


class _Overlap:
    """The growing core of rows that are known to cancel."""

    def __init__(self, table: ExactMatrix, signs: Signs, deadline: Deadline) -> None:
        self._table, self._signs, self._deadline = table, signs, deadline
        self._is_sparse = isinstance(table, SparseMatrix)
        self._span, self._spanning = Span.empty(table), list[int]()
        self._core: _Weights = {}  # positive, and the signed rows cancel under them

    def split(self, twins: Indices) -> Split:
        """Part the rows. What overlaps in a sample overlaps in the whole, so samples come first."""
        self._include(twins)
        self._core = {row - back: Fraction(1) for row in self._spanning for back in (1, 0)}
        for sample in self._samples():
            self._exhaust(sample)
        separated, distinct, normal = self._exhaust(np.arange(self._table.n_rows))
        rest = self._signs.copy()
        rest[separated] = 0
        self._deadline.tick("balancing the rows that overlap")
        added = self._cancelling(signed_sum(self._table, rest))
        weights = {row: 1 + weight for row, weight in added.items()}
        direction = self._span.direction(normal)
        return Split(
            self._table, separated, distinct, direction, self._span, self._spanning, weights
        )

    def _samples(self) -> Iterator[Indices]:
        """Yield ever larger samples: of whole levels if there are many, and otherwise even ones."""
        n, size = self._table.n_rows, 10 * self._table.n_columns
        if self._is_sparse:
            order = by_level(self._table)
            yield from (order[: n // share] for share in (64, 8))
            return
        while 4 * size < n:
            yield np.linspace(0, n - 1, size).astype(np.intp)
            size *= 8

    def _exhaust(self, rows: Indices) -> tuple[Indices, Indices, list[int]]:
        """Grow the core until the rows outside its span can all be strict.

        Return those rows, the distinct ones among them, and a normal for their remainders.
        """
        for round_ in itertools.count(1):
            if not (len(self._span.free) and len(rows)):
                break
            self._deadline.tick(f"seeking overlap, with {len(self._span.free):,} dimensions left")
            left, factors = self._span.remainders(self._table.take(rows), self._deadline)
            if not len(asked := (outside := np.flatnonzero(is_not_zero(left)))):
                break
            if self._is_sparse:
                asked = outside[_first_of_each(left.take(outside), self._signs[rows[outside]])]
            left, signs = left.take(asked), self._signs[rows[asked]]
            weights = _all_at_once(left, signs, self._deadline) if self._is_sparse else None
            if weights is None:
                normal, weights = decide_peeled(left, signs, self._deadline)
                if normal is not None:
                    return rows[outside], rows[asked], normal
                if round_ % tuning.SLOW_ROUNDS == 0 and not self._is_sparse:
                    weights = _all_at_once(left, signs, self._deadline) or weights
            self._absorb(
                {
                    int(rows[asked[at]]): Fraction(w * factors[asked[at]])
                    for at, w in weights.items()
                }
            )
            rows = rows[outside]
        return rows[:0], rows[:0], [0] * len(self._span.free)

    def _include(self, rows: Indices) -> None:
        self._span, used = self._span.including(self._table.take(rows), self._deadline)
        self._spanning += rows[used].tolist()

    def _absorb(self, weights: _Weights) -> None:
        """Add rows whose weighted sum lies in the span so far."""
        self._core = self._cancelling(self._sum(weights)) | weights
        self._include(np.array(list(weights)))

    def _sum(self, weights: Mapping[int, Fraction]) -> list[Fraction]:
        signed = [int(weight) * int(self._signs[row]) for row, weight in weights.items()]
        integers, unit = self._table.combine(list(weights), signed)
        return [value * unit for value in integers]

    def _cancelling(self, vector: list[Fraction]) -> _Weights:
        """Return positive weights under which the core sums to minus a vector in its span."""
        if not (rows := self._spanning):
            return dict(self._core)
        found = coordinates(self._table.take(np.array(rows)), vector, self._deadline)
        if found is None:
            raise RuntimeError("a sum of overlapping rows is outside their span")
        excess = {row: c * int(self._signs[row]) for row, c in zip(rows, found, strict=True) if c}
        most = max((value / self._core[row] for row, value in excess.items()), default=0)
        copies = Fraction(2) ** (binary_exponent(most) if most > 0 else 0)
        return {row: copies * weight - excess.get(row, 0) for row, weight in self._core.items()}
