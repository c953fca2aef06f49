"""The certificates of many pairs of classes, as users hold them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from certsep.claims.margin import Partial
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.tasks import Answer, Batch
from certsep.errors import InputError
from certsep.runtime.files import PathLike


def without_data(batch: Batch) -> Batch:
    """Return the same questions with tables of no rows, for a result to keep."""
    none = np.arange(0)
    problem = replace(batch.problem, points=batch.problem.points.copy_of(none))
    stored = {name: table.copy_of(none) for name, table in batch.stored.items()}
    return replace(batch, problem=problem, stored=stored)


class Certificates(dict[Any, Certificate]):
    """The dictionary that `certify_multiclass` returns. ``print`` shows it as a grid."""

    def __init__(self, items: Iterable[Any] = (), batch: Batch | None = None) -> None:
        super().__init__(items)
        self._batch = batch and without_data(batch)

    def to_frame(self) -> Any:
        """Return a pandas frame with one row a question, whose margins are rounded to floats."""
        return self._results().to_frame()

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the grid of margins, on new Matplotlib axes or these, and return them."""
        from certsep.report.heatmap import plot_grid

        return plot_grid(self._results(), ax)

    def report(self, path: PathLike, X: Any = None, y: Any = None) -> None:
        """Write a self-contained HTML page, atomically. Given the data, it draws the points too."""
        from certsep.report.views import report_grid

        report_grid(self._results(), path, X, y)

    def _answers(self) -> list[Answer]:
        """Return the answers that the dictionary still holds."""
        if (batch := self._batch) is None:
            return []
        held = ((task, self.get(batch.key(task))) for task in batch.tasks)
        return [
            Answer(task, Partial(found.margin, found), None)
            for task, found in held
            if isinstance(found, Certificate)
        ]

    def _results(self) -> Any:
        from certsep.report.grids import Results

        if self._batch is None or not (answers := self._answers()):
            raise InputError("the dictionary holds no answer of certify_multiclass")
        return Results(self._batch, answers)

    def __str__(self) -> str:
        return str(self._results()) if self._answers() else repr(self)

    def _repr_html_(self) -> str | None:
        from certsep.report.views import grid_card

        return grid_card(self._results()) if self._answers() else None
