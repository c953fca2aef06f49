"""Many questions about one problem: each pair of classes or each against the rest, by layer."""

import itertools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from certsep.claims.margin import Partial
from certsep.claims.separability.claim import name_classes
from certsep.claims.separability.prove import prove
from certsep.claims.separability.rows import EvaluatedPair
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import choice
from certsep.exact.matrix import ExactMatrix
from certsep.network import Network
from certsep.network.shared import SharedEvaluation
from certsep.problem import Label, Pair, Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_TASKS
from certsep.runtime.text import in_command, option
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
        each = option("scheme", "ovr")
        joint = option("scheme", "joint") if in_command() else "certify_joint"
        raise InputError(
            f"{n:,} classes ({problem.listing()}) make {count:,} questions, and the limit is "
            f"{MAX_TASKS:,}. If these are the right labels, set each class against the rest "
            f"({each}), ask about all at once ({joint}), or choose fewer classes"
        )
    sides = itertools.combinations(range(n), 2) if is_pairs else ((None, k) for k in range(n))
    return [Task(negative, positive, depth) for negative, positive in sides for depth in depths]


class _Evaluations(threading.local):
    """What one thread has computed of the network, for the searches and for the verifications."""

    both: tuple[SharedEvaluation, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Evaluations, ()


@dataclass(frozen=True, eq=False)
class Batch:
    """The tasks and all that they share, which goes to each worker once.

    With `stored` activations there is no network, and a task's depth is a position among them.
    """

    problem: Problem
    network: Network
    options: Options
    tasks: Sequence[Task]
    notes: Mapping[str, Any]
    stored: Mapping[str, ExactMatrix] = field(default_factory=dict)
    _evaluations: _Evaluations = field(default_factory=_Evaluations, init=False)

    @property
    def scheme(self) -> str:
        return "ovr" if self.tasks[0].negative is None else "ovo"

    def problem_at(self, depth: int) -> Problem:
        """Return the points that the tasks at this depth start from."""
        if not self.stored:
            return self.problem
        return replace(self.problem, points=list(self.stored.values())[depth])

    def pair(self, task: Task) -> Pair:
        """Return a task's rows."""
        return self.problem_at(task.layers).pair(task.negative, task.positive)

    def classes(self, task: Task) -> tuple[Label, ...]:
        """Return a task's negative and positive label."""
        labels = self.problem.classes
        return None if task.negative is None else labels[task.negative], labels[task.positive]

    def key(self, task: Task) -> Any:
        """Return what a task is looked up by: its two labels, or the one against the rest."""
        return self.classes(task)[1] if task.negative is None else self.classes(task)

    def name(self, task: Task) -> str:
        """Name a task's classes."""
        return name_classes(self.classes(task))

    def evaluated(self, pair: Pair) -> Pair:
        """Let a task's rows draw on what this thread has computed, until it is told to `forget`."""
        if not self.network.layers or len(self.tasks) == 1:
            return pair
        if not self._evaluations.both:
            codes = self.problem.codes
            by_class = self.scheme == "ovo" and len(self.problem.classes) > 2
            shared = self.network, self.problem.points, codes if by_class else np.zeros_like(codes)
            self._evaluations.both = SharedEvaluation(*shared), SharedEvaluation(*shared)
        own = pair.classes, pair.rows, pair.signs, pair.points
        return EvaluatedPair(*own, *self._evaluations.both)

    def forget(self) -> None:
        """Free this thread's evaluations."""
        self._evaluations.both = ()

    def run(self, show: Any, number: int) -> Answer:
        """Answer one task, within its own time limit."""
        task = self.tasks[number]
        try:
            found = self._prove(task, Deadline(self.options.time_limit, show))
        except UndecidedError as error:
            return Answer(task, error.partial, str(error))
        return Answer(task, Partial(found.margin, found), None)

    def _prove(self, task: Task, deadline: Deadline) -> Any:
        pair, network = self.evaluated(self.pair(task)), self.network[: task.layers]
        return prove(pair, network, self.options, deadline, self.notes)

    def answers(self, executor: Any, deadline: Deadline) -> list[Answer]:
        """Answer every task, here or on an executor. Each depth goes on from the one before."""
        total, found = len(self.tasks), dict[Task, Answer]()
        order = sorted(range(total), key=lambda number: self.tasks[number].layers)
        if executor is None:
            for done, number in enumerate(order):
                found[self.tasks[number]] = self.run(_numbered(deadline, done, total), number)
            self.forget()
        else:
            with workers_for(self, executor) as workers:
                for _, answer in workers.run([(None, order)], 1):
                    found[answer.task] = answer
                    deadline.show(f"{len(found):,} of {total:,} questions answered")
        return [found[task] for task in self.tasks]


def _numbered(deadline: Deadline, number: int, total: int) -> Any:
    prefix = f"question {number + 1:,} of {total:,}: " if total > 1 else ""
    return lambda activity: deadline.show(prefix + activity)
