"""The question about all classes at once, by layer."""

from collections.abc import Sequence
from typing import Any

from certsep.claims.joint.prove import prove
from certsep.claims.joint.rows import Sample
from certsep.claims.separability.tasks import Batch, Task
from certsep.problem import Label
from certsep.runtime.deadline import Deadline

JOINT = "joint"


def joint_tasks(depths: Sequence[int]) -> list[Task]:
    """List one task a depth. No class has the code -1, which stands for all of them."""
    return [Task(-1, -1, depth) for depth in depths]


class JointBatch(Batch):
    """Tasks about one argmax layer."""

    @property
    def scheme(self) -> str:
        return JOINT

    def classes(self, task: Task) -> tuple[Label, ...]:
        return self.problem.classes

    def key(self, task: Task) -> Any:
        return JOINT

    def name(self, task: Task) -> str:
        return "all classes at once"

    def _prove(self, task: Task, deadline: Deadline) -> Any:
        sample = Sample.whole(self.problem_at(task.layers))
        sample = Sample(sample.classes, self.evaluated(sample.points), sample.rivals)
        return prove(sample, self.network[: task.layers], self.options, deadline, self.notes)
