"""``certsep certify --control N``: ask each question again, of shuffled labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from certsep.claims.envelope import Json
from certsep.claims.separability.tasks import Answer, Batch, Task
from certsep.cli import console
from certsep.cli.options import option, together
from certsep.control.api import Shuffles
from certsep.control.result import Control, control_lines, control_parts, control_record
from certsep.report.layout import Setting

control_options = together(
    option("--control N", "Compare the margin with those of N shuffles of the labels.", type=int),
    option("--seed SEED", "The seed of the shuffles.", 0, type=int),
)


@dataclass
class Controls:
    """The controls of a run, which has none without --control."""

    batch: Batch
    job: Shuffles | None
    found: Mapping[Task, Control]

    @classmethod
    def of(cls, batch: Batch, how: Mapping[str, Any]) -> "Controls":
        """Validate the flags, before any work."""
        if how["control"] is None:
            return cls(batch, None, {})
        return cls(batch, Shuffles.of(batch, how["control"], how["seed"]), {})

    def run(self, answers: Sequence[Answer], executor: Any) -> None:
        """Shuffle for each answer that has a verdict."""
        if self.job is not None:
            with console.solving() as deadline:
                self.found = self.job.controls(answers, executor, deadline)

    @property
    def is_undecided(self) -> bool:
        return any(control.undecided for control in self.found.values())

    def lines(self) -> list[str]:
        """Return what to print after the answers."""
        return control_lines(self._by_name())

    def record(self, task: Task) -> Json:
        """Return what a result gains in ``--json``."""
        if self.job is None:
            return {}
        return {"control": control_record(self.found[task]) if task in self.found else None}

    def added_to(self, setting: Setting) -> Setting:
        """Let a page show them."""
        return replace(setting, appendix=control_parts(self._by_name()))

    def _by_name(self) -> dict[str, Control]:
        is_by_depth = len({task.layers for task in self.batch.tasks}) > 1
        return {
            self.batch.name(task) + (f" at layer {task.layers}" if is_by_depth else ""): control
            for task, control in self.found.items()
        }
