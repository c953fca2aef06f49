"""What all separating directions have in common, and which variables they need.

A *sum* is a linear function of the coefficients, such as one coefficient alone. Directions that
are strict on the separated rows are dense among the admissible ones, so they decide its status.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certsep.claims.regression.claim import DOWN, EITHER, FINITE, UNIDENTIFIED, UP
from certsep.claims.regression.statuses import value_at, whole_rows
from certsep.exact import linear
from certsep.exact.assemble import one_above_another
from certsep.exact.echelon import Echelon, Vector, independent, lowest_terms, scaled, sparsest_first
from certsep.exact.float_view import Floats
from certsep.exact.linear import Integers
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.scaling import view_of
from certsep.exact.span import PRIME, DenseSpan, Span, SparseSpan, is_not_zero, matrix_of
from certsep.exact.system import ExactSystem, FilteredSystem, Signs
from certsep.runtime.deadline import Deadline
from certsep.search.overlap import Split
from certsep.search.peeling import decide_peeled
from certsep.search.plan import decide_from

_MOST_SUMS, _MOST_TERMS = 12, 6  # beyond which they explain nothing


class Finding(NamedTuple):
    """A sum's status, and separated rows of whose scores it is a combination, if any are known."""

    status: str
    rows: Sequence[int] = ()  # positions in the split's `distinct`


class Causes:
    """Questions about the directions that are strict on the separated rows and zero on the rest."""

    def __init__(self, split: Split, signs: Signs, deadline: Deadline) -> None:
        self.split, self._span, self._deadline = split, split.span, deadline
        self._points, self._signs = split.table.take(split.distinct), signs[split.distinct]
        self.directions = [split.direction]
        self.findings: list[Finding] = []  # of the coefficients, and then of `sums`
        self.sums: list[Vector] = []

    def statuses(self) -> list[str]:
        """Say how each coefficient behaves as the likelihood rises, and then each of `sums`."""
        self.findings = self._find([{j: 1} for j in range(self._span.n_columns)])
        if self.seen is not None and len(self.seen.free):
            self.sums = self._identified_sums()
            self.findings += self._find(self.sums)
        return [finding.status for finding in self.findings]

    @cached_property
    def left(self) -> ExactMatrix:
        """The remainders of the separated rows."""
        return self._span.remainders(self._points, self._deadline)[0]

    @cached_property
    def _including_left(self) -> tuple[Span, list[int]]:
        return Span.empty(self.left).including(self.left, self._deadline)

    @cached_property
    def seen(self) -> Span | None:
        """Their span, or None if there are none or it holds no coefficient."""
        return None if not self._points.n_rows or self._is_wide() else self._including_left[0]

    def _is_wide(self) -> bool:
        """Whether each of two halves of the columns can fit any scores, which frees the other."""
        points = self._points
        is_whole = isinstance(points, Matrix) and len(self._span.free) == points.n_columns
        if not is_whole or points.n_columns < 2 * points.n_rows:
            return False
        used = np.flatnonzero((points.numbers.values != 0).any(axis=0))
        halves = (points.take_columns(used[start::2]) for start in (0, 1))
        ranks = (len(linear.independent_columns(h.integer_rows(slice(None))[0])) for h in halves)
        return len(used) >= 2 * points.n_rows and all(rank == points.n_rows for rank in ranks)

    def _identified_sums(self) -> list[Vector]:
        """Return short sums of unidentified coefficients that the scores fix, and that diverge."""
        whole = self._span.including(self._points, self._deadline)[0]
        sums = [row for row in whole.basis if 1 < len(row) <= _MOST_TERMS]
        sums = [scaled(lowest_terms(row), 1 if row[min(row)] > 0 else -1) for row in sums]
        return sorted(filter(self._span.remainder, sums), key=min)[:_MOST_SUMS]

    def _find(self, sums: Sequence[Vector]) -> list[Finding]:
        """Settle each sum. Those with the same remainder, as most levels have, are asked once."""
        remainders = [lowest_terms(self._span.remainder(each)) for each in sums]
        keys = [frozenset(remainder.items()) for remainder in remainders]
        found, doubtful = {}, {}
        for key, at in dict(zip(keys, range(len(keys)), strict=True)).items():
            found[key] = self._at_sight(remainders[at])
            if found[key].status == EITHER:
                doubtful[key] = sums[at], remainders[at]
        for sign, status in ((1, DOWN), (-1, UP)):
            questions = {key: each for key, each in doubtful.items() if found[key].status == EITHER}
            refuted = self._refute(list(questions.values()), sign)
            keys_asked = list(questions)
            found |= {keys_asked[at]: Finding(status, rows) for at, rows in refuted.items()}
        return [found[key] for key in keys]

    def _at_sight(self, remainder: Vector) -> Finding:
        """Use linear algebra alone. A status of "either" is then still in doubt."""
        if not remainder:
            return Finding(FINITE)
        if self.seen is None or self.seen.remainder(remainder):
            return Finding(UNIDENTIFIED)
        if not isinstance(self._span, SparseSpan) or not (weights := self._in_rows(remainder)):
            return Finding(EITHER, self._including_left[1])
        signs = {weight > 0 for weight in weights.values()}
        return Finding(EITHER if len(signs) > 1 else UP if True in signs else DOWN, sorted(weights))

    @cached_property
    def _simplest_rows(self) -> Echelon:
        """Eliminate the shortest remainders, each with its own name in a negative column."""
        everything = np.arange(self.left.n_rows)
        rows = whole_rows(ExactSystem(self.left, self._signs, False), everything)
        order = sorted(range(len(rows)), key=lambda at: len(rows[at]))
        echelon = Echelon(sparsest_first(rows))
        for k in independent([rows[at] for at in order], PRIME, self._deadline):
            self._deadline.tick()
            echelon.add(rows[order[k]] | {~order[k]: -1})
        return echelon

    def _in_rows(self, remainder: Vector) -> Vector | None:
        """Write a remainder in terms of those rows. For a level, that mostly shows its sign."""
        rest = self._simplest_rows.reduce(remainder)
        return None if max(rest) >= 0 else {~name: weight for name, weight in rest.items()}

    def _refute(self, asked: Sequence[tuple[Vector, Vector]], sign: int) -> dict[int, list[int]]:
        """Find directions that give these sums a sign. Return the others, each with rows to blame.

        Levels mostly can have a sign all at once, so after a success more are asked together.
        """
        refuted, open_, size = {}, list(range(len(asked))), 1
        news = self.directions
        while open_ := [
            at for at in open_ if not any(sign * value_at(asked[at][0], w) > 0 for w in news)
        ]:
            self._deadline.tick(f"finding the signs of coefficients, with {len(open_):,} to go")
            system = self._with_rows([asked[at][1] for at in open_[:size]], sign)
            nearby = [self.directions[0][j] for j in self._span.free]
            (normal, support), news = _decide(*system, nearby, self._deadline), []
            if normal is not None:
                self.directions += (news := [self._span.direction(normal)])
                size *= 8 if isinstance(self._span, SparseSpan) else 1
            elif min(size, len(open_)) == 1:
                refuted[open_.pop(0)] = [row for row in support if row < len(self._signs)]
            else:
                size = 1
        return refuted

    @cached_property
    def _near_left(self) -> Floats | None:
        return _rounded(self.left)

    def _with_rows(
        self, remainders: Sequence[Vector], sign: int
    ) -> tuple[ExactMatrix, Floats | None, Signs]:
        """Return the separated rows and more with this sign, any rounded copy, and the signs."""
        left, more = self.left, matrix_of(remainders, self.left.n_columns)
        signs = np.append(self._signs, np.full(len(remainders), sign, dtype=np.int8))
        if not isinstance(left, Matrix):
            return one_above_another([left, more]), None, signs
        values, near = left.values, self._near_left
        if left.is_float and any(len(each) > 1 for each in remainders):  # which would round
            values = left.integer_rows(slice(None))[0]
        readings = np.array([_scaled_like(row, values) for row in more.dense().to_objects()])
        if values.dtype.kind != "f":
            fits = np.can_cast(values.dtype, np.int64) and linear.bit_length(readings) < 63
            values = values.astype(np.int64 if fits else object, copy=False)
        if near is not None:
            last = _rounded(Matrix(readings))
            near = None if last is None else np.vstack([near, last])
        return Matrix(np.vstack([values, readings.astype(values.dtype)])), near, signs

    def irreducible(self, variables: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
        """Return variables of which none can go, and a direction that uses no others.

        A variable is a list of columns. Columns that belong to none are always allowed.
        """
        direction = self.directions[0]
        if not self._points.n_rows:
            return [], direction
        # A coefficient with one sign is never zero, or a strict direction could be tilted past it.
        signed = {j for j, finding in enumerate(self.findings) if finding.status in (UP, DOWN)}
        needed = [k for k, columns in enumerate(variables) if signed.intersection(columns)]
        gone, undecided = set[int](), [sorted(set(range(len(variables))) - set(needed))[::-1]]
        while undecided:  # whole halves go at once where they can
            some = undecided.pop()
            self._deadline.tick(f"dropping variables, with {len(needed):,} found to be needed")
            columns = {j for k in some for j in variables[k]}
            is_used = any(direction[j] for j in columns)
            found = self._without(gone | columns, direction) if is_used else direction
            if found is not None:
                direction, gone = found, gone | columns
            elif len(some) == 1:
                needed += some
            else:
                undecided += some[len(some) // 2 :], some[: len(some) // 2]
        return sorted(needed), direction

    @cached_property
    def _near(self) -> Floats | None:
        return _rounded(self._points)

    def _without(self, gone: set[int], nearby: list[int]) -> list[int] | None:
        kept = np.array([j for j in range(self._span.n_columns) if j not in gone], dtype=np.intp)
        if not len(kept) or not len((span := self._span.within(kept)).free):
            return None
        left = span.remainders(self._points.take_columns(kept), self._deadline)[0]
        if not is_not_zero(left).all():
            return None
        columns, is_plain = kept[span.free], isinstance(span, DenseSpan) and not span.is_mixing
        near = self._near[:, columns] if is_plain and self._near is not None else None
        start = [nearby[j] for j in columns]
        if (normal := _decide(left, near, self._signs, start, self._deadline)[0]) is None:
            return None
        direction = np.zeros(self._span.n_columns, dtype=object)
        direction[kept] = linear.objects(span.direction(normal))
        return list(direction)

    def redundant(self, intercept: int | None) -> list[int]:
        """Return the columns that, on the rows that are not separated, earlier ones reproduce.

        The intercept counts as the first.
        """
        echelon = Echelon(lambda j: 1 if j == intercept else -j)
        for vector in self._span.null_vectors:
            self._deadline.tick()
            echelon.add(vector)
        return sorted(echelon.rows)


def _decide(
    points: ExactMatrix,
    near: Floats | None,
    signs: Signs,
    nearby: Sequence[int],
    deadline: Deadline,
) -> tuple[Sequence[int] | None, Iterable[int]]:
    """Find a strict direction, from one that nearly is, or else rows on which there is none.

    The float view may be made of `near`, since it allows for one rounding of each cell.
    """
    if not isinstance(points, Matrix):
        return decide_peeled(points, signs, deadline)
    view = view_of(points if near is None else Matrix(near), shift=False)
    found = decide_from(nearby, FilteredSystem(points, signs, False, view), deadline)
    return found.plane.coef if found.plane else None, found.support


def _rounded(matrix: ExactMatrix) -> Floats | None:
    """Round long integers, which are too slow to convert again for every question."""
    cells = matrix.numbers.values
    is_long = isinstance(matrix, Matrix) and cells.dtype == object
    is_long = is_long and set(map(type, cells.flat)) == {int} and linear.bit_length(cells) < 900
    return cells.astype(np.float64) if is_long else None


def _scaled_like(row: Integers, table: NDArray[Any]) -> NDArray[Any]:
    """Scale a row to the size of a table's, lest floats take it for zero or for an outlier."""
    used = np.flatnonzero(row)
    ends = zip(
        table[:, used].min(axis=0).tolist(), table[:, used].max(axis=0).tolist(), strict=True
    )
    pairs = zip((max(-low, high) for low, high in ends), np.abs(row[used]), strict=True)
    return row * linear.objects(
        [min(size if own == 1 else size // own for size, own in pairs) or 1]
    )
