"""A regression's columns and outcome as a statistician gives them, made into a design."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from certsep.claims.regression.claim import ORDINAL
from certsep.claims.regression.names import INTERCEPT, distinct
from certsep.claims.regression.outcome import Outcome
from certsep.errors import InputError
from certsep.exact.assemble import entries_of, from_entries
from certsep.exact.matrix import ExactMatrix, Indices, Mask, Matrix
from certsep.exact.sparse_matrix import is_better_sparse
from certsep.problem import Problem
from certsep.tables.dataset import Origin


class Cells(NamedTuple):
    """The combinations of a term's categorical factors: each row's number, and each one's name."""

    codes: Indices
    names: Sequence[str]


class Term(NamedTuple):
    """One of the user's variables, or a formula's term, with its columns."""

    name: str
    columns: Sequence[int]
    cells: Cells | None = None


@dataclass(frozen=True, eq=False)
class Design:
    """Columns with every level of each categorical variable, from which references are dropped.

    A formula or a model has built its columns already, and gives their `terms`.
    """

    points: ExactMatrix
    origins: Sequence[Origin]
    outcome: Outcome
    wants_intercept: bool
    terms: Sequence[Term] | None = None
    index: Any = None  # the rows' labels in a pandas frame

    def __post_init__(self) -> None:
        if self.outcome.family == ORDINAL and not self.wants_intercept:
            raise InputError("an ordinal model's thresholds are its intercepts, and cannot go")

    @cached_property
    def _stored(self) -> ExactMatrix:
        return _compact(self.points)

    @cached_property
    def used(self) -> ExactMatrix:
        """The rows that count."""
        kept = self.outcome.kept
        return self._stored if kept.all() else self._stored.take(np.flatnonzero(kept))

    def count(self, marks: Mask) -> Indices:
        """Count in each column the cells of `used` whose stored numbers are marked."""
        return np.asarray(self.used.filled_with(marks).sum(axis=0), dtype=np.intp)

    @cached_property
    def nonzeros(self) -> Indices:
        """How many rows are not zero in each column."""
        return self.count(self.used.numbers.values != 0)

    @cached_property
    def constant(self) -> int | None:
        """The first column of numbers that is constant and not zero, which is an intercept."""
        full = np.flatnonzero(self.nonzeros == self.used.n_rows)
        if not len(full):
            return None
        cells = self.used.take_columns(full).dense().values
        columns = full[(cells == cells[0]).all(axis=0)].tolist()
        return next((j for j in columns if self.origins[j].level is None), None)

    @cached_property
    def references(self) -> list[int]:
        """Each variable's first level that occurs. Without an intercept, the first has none."""
        first: dict[Any, int] = {}
        for j, (column, level) in enumerate(self.origins):
            if level is not None and column not in first and self.nonzeros[j]:
                first[column] = j
        return list(first.values())[not (self.wants_intercept or self.constant is not None) :]

    @cached_property
    def columns(self) -> list[int]:
        """The columns of the design. Thresholds take the place of a constant."""
        gone = {*self.references, self.constant if self.outcome.family == ORDINAL else None}
        return [j for j in range(len(self.origins)) if j not in gone]

    @cached_property
    def problem(self) -> Problem:
        """The design with its labels, as a problem file holds it."""
        if not self.columns:
            raise InputError("no column is left, since each variable has only one value")
        points = self._stored
        if len(self.columns) < points.n_columns:
            points = points.take_columns(np.array(self.columns))
        return Problem(points, self.outcome.labels, self.outcome.codes)

    @property
    def adds_intercept(self) -> bool:
        """Whether an intercept is wanted, and no column is one already."""
        return self.wants_intercept and self.constant not in self.columns

    def names(self) -> list[str]:
        """Name the design's columns, no two alike."""
        names = [name_of(*self.origins[j]) for j in self.columns]
        return distinct(names, [INTERCEPT] if self.adds_intercept else [])

    def variables(self) -> list[Term]:
        """Return each of the user's variables but a constant, with its columns in the design."""
        places = {j: k for k, j in enumerate(self.columns) if j != self.constant}
        found = (
            term._replace(columns=[places[j] for j in term.columns if j in places])
            for term in self.terms or self._one_a_variable()
        )
        return [term for term in found if term.columns]

    def _one_a_variable(self) -> list[Term]:
        groups: dict[Any, tuple[str, list[int]]] = {}
        for j, (column, level) in enumerate(self.origins):
            key = j if level is None else (column,)
            groups.setdefault(key, (name_of(column, None), []))[1].append(j)
        return [Term(*each) for each in groups.values()]

    def notices(self) -> Iterator[str]:
        """Say what was done to the columns and rows."""
        if self.references:
            levels = [name_of(*self.origins[j]) for j in self.references]
            yield f"reference {'levels' if levels[1:] else 'level'}: {', '.join(levels)}"
        if self.constant is not None and self.wants_intercept and self.terms is None:
            use = (
                "it is the intercept" if self.constant in self.columns else "thresholds replace it"
            )
            yield f"{name_of(*self.origins[self.constant])} is constant, so {use}"
        if count := int((~self.outcome.kept).sum()):
            yield f"{count:,} of {len(self.outcome.kept):,} rows left out"
        yield from self.outcome.notices


def name_of(column: str | int, level: str | None) -> str:
    """Name a column, or one level of it."""
    name = column if isinstance(column, str) else f"x{column}"
    return name if level is None else f"{name}={level}"


def spread(points: ExactMatrix, kept: Mask) -> ExactMatrix:
    """Put rows back in their places, with zeros in those that were not kept."""
    if kept.all():
        return points
    rows, columns, cells = entries_of(points)
    numbers = Matrix(cells[None, :], points.numbers.denominator)
    shape = len(kept), points.n_columns
    return from_entries(numbers, np.flatnonzero(kept)[rows], columns, shape, "the design")


def _compact(points: ExactMatrix) -> ExactMatrix:
    """Store sparsely a table of dummies that came with all its zeros."""
    shape = points.n_rows, points.n_columns
    if not isinstance(points, Matrix) or not is_better_sparse(
        shape, int(np.count_nonzero(points.values))
    ):
        return points
    rows, columns, cells = entries_of(points)
    numbers = Matrix(cells[None, :], points.denominator)
    return from_entries(numbers, rows, columns, shape, "the design")
