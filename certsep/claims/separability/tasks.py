"""Many questions about one problem: each pair of classes or each against the rest, by layer."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from certsep.claims.margin import Partial
from certsep.claims.separability.prove import prove
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import choice
from certsep.network import Network
from certsep.problem import Label, Pair, Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_TASKS
from certsep.runtime.workers import workers_for
from certsep.search.options import Options

SCHEMES = ("ovo", "ovr")


class Task(NamedTuple):
    """Two classes by their codes, None for all the rest, after this many layers."""

    negative: int | None
    positive: int
    layers: int


class Answer(NamedTuple):
    """What was proved of a task, and the limit that cut it short if one did."""

    task: Task
    proved: Partial
    limit: str | None


def tasks_of(problem: Problem, scheme: str, depths: Sequence[int]) -> list[Task]:
    """List every pair of classes, or every class against the rest, at each depth."""
    n = len(problem.classes)
    if n == 1:
        problem.only_pair()
    is_pairs = choice("scheme", scheme, SCHEMES) == "ovo"
    if (count := (n * (n - 1) // 2 if is_pairs else n) * len(depths)) > MAX_TASKS:
        raise InputError(
            f"{n:,} classes ({problem.listing()}) make {count:,} questions, and the limit is "
            f"{MAX_TASKS:,}. If these are the right labels, set each class against the rest "
            "(scheme ovr), ask about all at once (scheme joint), or choose fewer classes"
        )
    sides = itertools.combinations(range(n), 2) if is_pairs else ((None, k) for k in range(n))
    return [Task(negative, positive, depth) for negative, positive in sides for depth in depths]


@dataclass(frozen=True, eq=False)
class Batch:
    """The tasks and all that they share, which goes to each worker once."""

    problem: Problem
    network: Network
    options: Options
    tasks: Sequence[Task]
    notes: Mapping[str, Any]

    def pair(self, task: Task) -> Pair:
        """Return a task's rows."""
        return self.problem.pair(task.negative, task.positive)

    def classes(self, task: Task) -> tuple[Label, Label]:
        """Return a task's negative and positive label."""
        labels = self.problem.classes
        return None if task.negative is None else labels[task.negative], labels[task.positive]

    def run(self, show: Any, number: int) -> Answer:
        """Answer one task, within its own time limit."""
        task, deadline = self.tasks[number], Deadline(self.options.time_limit, show)
        try:
            found = prove(
                self.pair(task), self.network[: task.layers], self.options, deadline, self.notes
            )
        except UndecidedError as error:
            return Answer(task, error.partial, str(error))
        return Answer(task, Partial(found.margin, found), None)

    def answers(self, executor: Any, deadline: Deadline) -> list[Answer]:
        """Answer every task, here or on an executor."""
        total = len(self.tasks)
        if executor is None:
            return [self.run(_numbered(deadline, number, total), number) for number in range(total)]
        found: dict[Task, Answer] = {}
        with workers_for(self, executor) as workers:
            for _, answer in workers.run([(None, range(total))], 1):
                found[answer.task] = answer
                deadline.show(f"{len(found):,} of {total:,} questions answered")
        return [found[task] for task in self.tasks]


def _numbered(deadline: Deadline, number: int, total: int) -> Any:
    prefix = f"question {number + 1:,} of {total:,}: " if total > 1 else ""
    return lambda activity: deadline.show(prefix + activity)
