"""Minimising achieved / bound over data sets.

Hypothesis draws and climbs by the ratio (Löscher and Sagonas, 2017). Hill climbing on the points
themselves then starts from its best example of each shape, and fewer go on at each round.
"""

import contextlib
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import hypothesis
import numpy as np
from hypothesis import Phase
from hypothesis import strategies as st
from hypothesis.errors import UnsatisfiedAssumption

from certsep.audit.findings import orders_of
from certsep.audit.moves import Rows, neighbour, simpler
from certsep.errors import UndecidedError
from certsep.exact.convert import as_dense
from certsep.testing.searching import explore
from certsep.theory.quantity import Quantity

_CLIMBS = 50, 8, 3, 1  # how many go on in each round; the first round makes only bold moves
_MOST_ORDERS = 10**15


class Measured(NamedTuple):
    """A data set and its ratio, with the ratio's logarithm to steer by."""

    data: tuple[Any, Any]
    ratio: Quantity
    holds: bool
    score: float


def _rank(measured: Measured) -> tuple[bool, float]:
    """Put a counterexample first, even if a float cannot tell its ratio from 1."""
    return measured.holds, measured.score


class Tightening:
    """One search, which remembers the best data sets and the shortest counterexample."""

    def __init__(
        self,
        measure: Callable[[Any, Any], Quantity],
        name: str,
        seed: int,
        show: Callable[[str], None],
    ) -> None:
        self._measure, self._name, self._seed, self._show = measure, name, seed, show
        self._leaders: dict[tuple[int, ...], Measured] = {}  # by the shape of X
        self.counterexample: tuple[Any, Any] | None = None

    @property
    def best(self) -> Measured:
        """The data set with the least ratio."""
        return min(self._leaders.values(), key=_rank)

    def draw(self, datasets: st.SearchStrategy[Any], examples: int, fixed: Sequence[Any]) -> int:
        """Try some fixed examples, let Hypothesis search, and count those that were measured."""
        tried, fixed = 0, fixed[: examples // 4]

        def visit_fixed(_: None) -> None:
            nonlocal tried
            tried = sum(self._attempt(_rows(*each)) is not None for each in fixed)

        def visit(data: Any) -> None:
            nonlocal tried
            self._show(f"{self._name}: example {tried + 1:,}")
            hypothesis.target(-self._measured(*data).score)
            tried += 1

        self._as_a_test(visit_fixed)
        explore(visit, datasets, examples - tried, self._seed, self._name, Phase.target)
        return tried

    def improve(self, steps: int) -> None:
        """Climb from the best examples, and then shrink any counterexample."""

        def search(_: None) -> None:
            self._climb(steps)
            self._shrink()

        self._as_a_test(search)

    def _as_a_test(self, job: Callable[[None], None]) -> None:
        """Run a job once. A statement may call `assume`, which needs a running test."""
        explore(job, st.none(), 1, self._seed, self._name, Phase.generate)

    def _climb(self, steps: int) -> None:
        dice, climbs = random.Random(self._seed), list(self._leaders.values())
        for step in range(steps):
            self._show(f"{self._name}: step {step + 1:,}, least ratio {self.best.ratio.digits(4)}")
            stage = step * len(_CLIMBS) // steps
            if len(climbs) > _CLIMBS[stage]:
                climbs = sorted(climbs, key=_rank)[: _CLIMBS[stage]]
            at = step % len(climbs)
            found = self._attempt(neighbour(_rows(*climbs[at].data), dice, is_bold=not stage))
            if found is not None and _rank(found) <= _rank(climbs[at]):
                climbs[at] = found

    def _shrink(self) -> None:
        while self.counterexample is not None:
            self._show(f"{self._name}: shrinking")
            attempts = map(self._attempt, simpler(_rows(*self.counterexample)))
            found = next((each for each in attempts if each is not None and not each.holds), None)
            if found is None:
                return
            self.counterexample = found.data

    def _attempt(self, rows: Rows) -> Measured | None:
        X = [[int(cell) if cell.denominator == 1 else cell for cell in point] for point, _ in rows]
        with contextlib.suppress(UnsatisfiedAssumption):
            return self._measured(X, [label for _, label in rows])
        return None

    def _measured(self, X: Any, y: Any) -> Measured:
        ratio = self._measure(X, y)
        found = Measured((X, y), ratio, _holds(ratio), orders_of(ratio, _MOST_ORDERS))
        shape = np.shape(X)
        self._leaders[shape] = min(self._leaders.get(shape, found), found, key=_rank)
        if not found.holds and (
            self.counterexample is None or len(y) < len(self.counterexample[1])
        ):
            self.counterexample = X, y
        return found


def _rows(X: Any, y: Any) -> Rows:
    return list(zip(as_dense(X, "X").to_objects().tolist(), y, strict=True))


def _holds(ratio: Quantity) -> bool:
    try:
        return ratio >= 1
    except UndecidedError:  # 1 in disguise, as far as can be told
        return True
