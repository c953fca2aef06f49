"""The levels whose rows all rule out the same classes, in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from certsep.claims.regression.design import Design, Term, name_of
from certsep.exact.matrix import Indices
from certsep.runtime.text import listing

_MOST_GROUPS = 20  # of dummies, which are few unless the columns are no dummies at all


class Levels:
    """The kept rows of a design, and the classes that each rules out."""

    def __init__(self, design: Design, excluded: Mapping[int, Sequence[int]]) -> None:
        self._design, outcome = design, design.outcome
        self._classes = outcome.distinct
        marks = np.zeros((len(outcome.kept), len(self._classes) + 1), dtype=np.int32)
        marks[:, -1] = 1  # so that a sum of rows ends in their count
        for row, classes in excluded.items():
            marks[row, list(classes)] = 1
        self._marks = marks[outcome.kept]
        self._total = self._marks.sum(axis=0)

        numbers, nonzeros = design.used.numbers, design.nonzeros
        is_flag = design.count(numbers.values == numbers.denominator) == nonzeros
        is_flag &= (nonzeros > 0) & (nonzeros < len(self._marks))
        for term in design.terms or ():
            is_flag[list(term.columns)] &= term.cells is None
        self._flags = {j: k for k, j in enumerate(np.flatnonzero(is_flag).tolist())}
        self._rows = _rows_by_column(design, np.flatnonzero(is_flag)) if self._flags else None

    def pure(self) -> Iterator[str]:
        """Describe the levels, the cells of interactions and the values of 0-1 columns."""
        sums = () if self._rows is None else self._rows @ self._marks
        for j, own in zip(self._flags, sums, strict=True):
            column, level = self._design.origins[j]
            if level is None:
                yield from self._describe(f"{name_of(column, None)} = 0", self._total - own)
            yield from self._describe(f"{name_of(column, None)} = {level or 1}", own)
        seen = set()
        for _, _, cells in self._design.terms or ():
            if cells is not None and cells.names[0] not in seen:
                seen.add(cells.names[0])
                sums = np.zeros((len(cells.names), len(self._total)), dtype=np.intp)
                np.add.at(sums, cells.codes[self._design.outcome.kept], self._marks)
                for name, own in zip(cells.names, sums, strict=True):
                    yield from self._describe(name, own)

    def left_out(self, needed: Sequence[Term]) -> Iterator[tuple[list[str], str]]:
        """Find variables that are dummies of one factor, whose left-out level is pure."""
        design, groups = self._design, list[tuple[list[Term], Any]]()
        for term in needed:
            columns = [design.columns[k] for k in term.columns]
            if not all(j in self._flags and design.origins[j].level is None for j in columns):
                continue
            rows = self._rows[[self._flags[j] for j in columns]].indices  # type: ignore[index]
            group = next((each for each in groups if not each[1][rows].any()), None)
            if group is None and len(groups) < _MOST_GROUPS:
                groups.append(group := ([], np.zeros(len(self._marks), dtype=bool)))
            if group is not None:
                group[0].append(term)
                group[1][rows] = True
        for terms, is_covered in groups:
            if sum(len(term.columns) for term in terms) > 1:  # one alone is named by `pure`
                names = [term.name for term in terms]
                level = f"the left-out level of {listing(names)}"
                for sentence in self._describe(level, self._marks[~is_covered].sum(axis=0)):
                    yield names, sentence

    def _describe(self, level: str, sums: Indices) -> Iterator[str]:
        """Yield a sentence if some classes are ruled out in every one of a level's rows."""
        is_out, n, outcome = sums[:-1] == sums[-1], int(sums[-1]), self._design.outcome.name
        if not n or not is_out.any():
            return
        if (~is_out).sum() == 1:
            extent = f"all {n:,} rows" if n > 1 else "its one row"
            yield f"{level} has {outcome} = {self._classes[is_out.argmin()]} in {extent}"
        else:
            extent = f"any of its {n:,} rows" if n > 1 else "its one row"
            absent = " or ".join(str(self._classes[k]) for k in np.flatnonzero(is_out))
            yield f"{level} has no {outcome} = {absent} in {extent}"


def _rows_by_column(design: Design, columns: Indices) -> Any:
    from scipy.sparse import csr_array

    some = design.used.take_columns(columns)
    return csr_array(some.filled_with(some.numbers.values != 0).T, dtype=np.int32)
