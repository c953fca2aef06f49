"""The public function `shuffle_control`, and the work that it shares with ``--control``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from certsep.claims.joint import prove as joint
from certsep.claims.joint.rows import Sample
from certsep.claims.joint.tasks import JOINT
from certsep.claims.margin import Partial
from certsep.claims.separability import prove as pairs
from certsep.claims.separability.api import features_for
from certsep.claims.separability.tasks import Answer, Batch, Task
from certsep.claims.stored import notes_about
from certsep.control.result import Control, Shuffle
from certsep.depth.api import batch_by_depth
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import whole
from certsep.network.model import Network
from certsep.problem import Problem
from certsep.report.grids import verdict_of
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_SHUFFLES
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import in_command, option
from certsep.runtime.workers import workers_for
from certsep.search.options import Options


@shows_progress
def shuffle_control(
    X: Any,
    y: Any,
    shuffles: int = 20,
    seed: int = 0,
    *,
    network: Network | None = None,
    norm: float | Literal["inf"] = 2,
    fit_intercept: bool = True,
    margin: Literal["auto", "exact", "bounds", "skip"] = "auto",
    solver: Literal["auto", "highs", "cvxpy"] = "auto",
    time_limit: float | None = None,
    executor: Any = None,
) -> Control:
    """Prove the same question for shuffled labels, and set the real margin beside theirs.

    With few points for their dimension any labels are separable, so only the margin can tell that
    the real ones mean something. The p-value is ``(1 + m) / (1 + shuffles)``, where m shuffles are
    not proved to have a smaller margin than the real labels. Inseparable classes have the margin 0.

    Parameters
    ----------
    X, y, network, norm, fit_intercept, solver
        As in `certify`. With more than two classes, the question is that of `certify_joint`.
    shuffles : int
        How many permutations of y to draw. Each keeps the sizes of the classes.
    seed : int
        A shuffle depends only on this and on its own number.
    margin : {"auto", "exact", "bounds", "skip"}
        As in `certify`, but under ``"auto"`` the shuffles get bounds.
    time_limit : float, optional
        Seconds for each question. A shuffle that is left undecided counts against the real labels.
    executor : concurrent.futures.Executor or Dask client, optional
        Where to run the shuffles. The result is the same anywhere.

    Returns
    -------
    Control
        With the real ``certificate``, how many ``shuffles`` are ``separable``, their ``margins``,
        the ``p_value``, and ``to_frame``, ``plot`` and ``report``.

    Raises
    ------
    UndecidedError
        If the real labels' own question meets a limit.

    References
    ----------
    Phipson and Smyth, Permutation p-values should never be zero, Stat. Appl. Genet. Mol. Biol. 9
    (2010).

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(20, 50))
    >>> X[:10] += 1
    >>> control = shuffle_control(X, [1] * 10 + [0] * 10, shuffles=19)
    >>> control.separable, control.p_value
    (19, 0.05)
    """
    options, problem = Options.of(norm, fit_intercept, margin, solver, time_limit), Problem.of(X, y)
    network, scheme = features_for(problem, network), JOINT if problem.classes[2:] else "ovo"
    batch = batch_by_depth(problem, network, options, scheme, [len(network)], notes_about(X))
    job = Shuffles.of(batch, shuffles, seed)
    [answer] = batch.answers(None, Deadline())
    if answer.limit:
        raise UndecidedError(f"for the real labels, {answer.limit}", answer.proved)
    return job.controls([answer], executor, Deadline())[answer.task]


@dataclass(frozen=True, eq=False)
class Shuffles:
    """A batch's questions, each with the labels of its own rows permuted."""

    batch: Batch
    count: int
    seed: int

    @classmethod
    def of(cls, batch: Batch, count: Any, seed: Any) -> "Shuffles":
        """Validate the two options."""
        name = option("control") if in_command() else "shuffles"
        if (total := whole(name, count, 1) * len(batch.tasks)) > MAX_SHUFFLES:
            raise InputError(
                f"{name} asks for {total:,} shuffles in all, and the limit is {MAX_SHUFFLES:,}"
            )
        if batch.options.margin == "auto":  # a comparison has no use for an exact one
            batch = replace(batch, options=replace(batch.options, margin="bounds"))
        return cls(batch, int(count), whole("seed", seed, 0))

    def run(self, task: Task, number: int) -> tuple[int, Shuffle]:
        """Answer one shuffle, within its own time limit."""
        batch, permuted = self.batch, np.random.default_rng([self.seed, number]).permutation
        how = batch.network[: task.layers], batch.options, Deadline(batch.options.time_limit)
        found: Any
        try:
            if batch.scheme == JOINT:
                problem = batch.problem_at(task.layers)
                sample = Sample.whole(replace(problem, codes=permuted(problem.codes)))
                found = joint.prove(sample, *how, {})
            else:
                pair = batch.pair(task)
                found = pairs.prove(replace(pair, signs=permuted(pair.signs)), *how, {})
            proved = Partial(found.margin, found)
        except UndecidedError as error:
            proved = error.partial
        return number, Shuffle(verdict_of(Answer(task, proved, None)), proved.margin)

    def controls(
        self, answers: Sequence[Answer], executor: Any, deadline: Deadline
    ) -> dict[Task, Control]:
        """Set each answer that has a verdict beside its shuffles."""
        real = {task: own.certificate for task, own, _ in answers if own.certificate is not None}
        found, total, numbers = {}, len(real) * self.count, range(self.count)
        with workers_for(self, executor) as workers:
            for task, (number, shuffle) in workers.run([(task, numbers) for task in real], total):
                found[task, number] = shuffle
                deadline.show(f"{len(found):,} of {total:,} shuffles answered")
        return {
            task: Control(certificate, self.seed, tuple(found[task, k] for k in numbers))
            for task, certificate in real.items()
        }
