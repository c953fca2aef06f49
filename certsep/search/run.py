"""The state of one search: the latest proposal, the best witnesses, and what has been tried."""

import dataclasses
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from certsep.exact.matrix import Rows
from certsep.exact.system import FilteredSystem
from certsep.runtime import limits
from certsep.runtime.deadline import Deadline
from certsep.search import tuning, working_set
from certsep.search.argmax.system import FilteredArgmax
from certsep.search.engines import registry
from certsep.search.float_system import FloatSystem
from certsep.search.incumbent import Incumbent
from certsep.search.options import Options
from certsep.search.preconditioner import Preconditioner, is_ill_conditioned
from certsep.search.subproblem import Subproblem


class Run:
    """What the steps of the plan share."""

    def __init__(
        self,
        system: FilteredSystem,
        options: Options,
        deadline: Deadline,
        *,
        needs_weights: bool = True,
        width: int | None = None,
    ) -> None:
        self._width = width or system.dimension  # with any empty columns that were left out
        self.needs_weights = needs_weights  # exact ones, and not only a proof of an overlap
        self.system, self.options, self.deadline = system, options, deadline
        self.floats = (
            system.floats() if isinstance(system, FilteredArgmax) else FloatSystem.of(system)
        )
        self.best = Incumbent(system, self.floats, options.norm, deadline)
        self.proposal = self.floats.first_guess()
        self.preconditioner: Preconditioner | None = None
        self.nearby: Sequence[int] | None = None  # a direction that answered a like question
        self.log: list[str] = []
        self.scout = self._choose_scout()
        self.seems_separable = False  # and the proposal is nearly the support
        self.source = "first guess"  # of the latest candidate
        self.has_sought_margin = False  # since the proposal was last replaced for another aim

    def _choose_scout(self) -> str | None:
        """Name an engine that comes near the support in a few dozen steps, where one would help."""
        view = self.system.view
        n_rows, n_columns = view.shape
        if self.options.solver != "auto" or not n_columns or view.row_exponents.any():
            return None
        if self.system.is_joint:  # its constant columns are too large for DAQP
            return "gram_newton" if min(n_rows, n_columns) >= tuning.GRAM_NEWTON_FROM else None
        suits_daqp = self.options.norm == 2 and min(n_rows, n_columns) <= tuning.DAQP_COLUMNS
        if n_rows > tuning.NEWTON_ROWS and n_columns >= tuning.NEWTON_COLUMNS:
            is_easy = suits_daqp and self._first_errors() < tuning.EASY_ERRORS * n_columns
            return "daqp" if is_easy else "newton"
        return "daqp" if suits_daqp else None

    def _first_errors(self) -> int:
        """Count the rows that the first guess gets wrong, with its plane between the means."""
        scores, groups = self.floats.scores(self.proposal.normal), self.system.groups
        means = np.bincount(groups, scores) / np.bincount(groups)
        return int((scores <= means[groups] - means.mean()).sum())

    @cached_property
    def is_ill_conditioned(self) -> bool:
        """Whether floats miss some of the table, until it is preconditioned."""
        return is_ill_conditioned(self.system)

    @property
    def is_finished(self) -> bool:
        """Whether the verdict, and the margin that was asked for, are proved."""
        best = self.best
        if best.weights is None or not best.has_verdict:
            return False
        if best.lower == best.upper or self.options.margin == "skip":
            return True
        return best.upper <= tuning.TIGHT * best.lower and not self.wants_exact(best.weights.rows)

    def wants_exact(self, support: Rows) -> bool:
        """Whether the exact margin on this support was asked for, or is affordable."""
        if self.options.margin != "auto":
            return self.options.margin == "exact"
        if 10 * len(support) * self._width > limits.MAX_TABLE_CELLS:
            return False
        most_bits = math.isqrt(tuning.EXACT_BUDGET // len(support) ** 3) - 16
        return most_bits >= 0 and self.system.features.bit_length(support) <= most_bits

    def enter(self, step: str) -> None:
        """Record a step that makes its own candidates."""
        self.log.append(step)
        self.source = step

    def propose(self, engine: str, norm: float, *, verdict_only: bool) -> bool:
        """Replace the proposal by an engine's, and say whether it gave one."""
        self.log.append(f"{engine} for the {'verdict' if verdict_only else 'margin'}")
        whole = Subproblem.whole(self.floats, norm, verdict_only, self.proposal, self.deadline)
        whole = dataclasses.replace(whole, is_scouted=self.seems_separable)
        solve = registry.call if registry.ENGINES[engine].sees_all_rows else working_set.solve
        try:
            self.proposal = solve(engine, whole)
        except registry.EngineError as error:
            self.log[-1] += f" (failed: {str(error)[:200]})"
            return False
        self.source = engine
        return True
