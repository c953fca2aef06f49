"""The plan: ever dearer sources of candidates, tried in order until enough is proved.

Every candidate meets the same exact test, so a step that fails, or lies, costs only time. The last
step for each norm is exact, and cannot fail.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from certsep.exact.linear import objects
from certsep.exact.matrix import ExactMatrix
from certsep.exact.system import FilteredSystem, Signs
from certsep.runtime.deadline import Deadline
from certsep.search import argmax_steps, preconditioning, steps
from certsep.search.argmax.system import FilteredArgmax
from certsep.search.incumbent import Candidate, Incumbent
from certsep.search.options import Options
from certsep.search.run import Run

_VERDICT = Options(fit_intercept=False, margin="skip")


class Step(NamedTuple):
    """When a step applies, and the candidates that it then yields."""

    applies: Callable[[Run], bool]
    candidates: Callable[[Run], Iterable[Candidate]]


def _overlapping_pair(run: Run) -> Iterator[Candidate]:
    """Follow the plan for two classes at a time, since an overlap of any is one of all."""
    for pair, rows in argmax_steps.pairs_in_doubt(run):
        follow(pair)
        if pair.best.is_inseparable and (weights := pair.best.weights):
            yield Candidate(rows[list(weights.rows)].tolist(), weights.numerators)


def _written_out(run: Run) -> Iterator[Candidate]:
    """Follow the plan for an argmax system's rows as a plain table, which can be preconditioned."""
    system = cast(FilteredArgmax, run.system)
    run.enter("the rows written out")
    found = decide(system.written_out(), system.signs, run.deadline)
    if found.plane:
        table = objects(found.plane.coef).reshape(system.rivals.n_classes, -1)
        yield Candidate((), (), list(table[:, : system.points.dimension].ravel()))
    elif found.weights:
        yield Candidate(found.weights.rows, found.weights.numerators)


PLAN = [
    Step(lambda run: run.nearby is not None, steps.from_nearby),
    Step(steps.is_small_verdict, steps.least_squares),
    Step(lambda run: True, steps.first_guess),
    Step(argmax_steps.is_worth_training, argmax_steps.descent),
    Step(lambda run: run.system.is_joint and not run.best.has_verdict, _overlapping_pair),
    Step(lambda run: run.scout == "gram_newton", argmax_steps.newton_scout),
    Step(lambda run: run.scout == "newton", steps.newton_scout),
    Step(lambda run: run.scout == "daqp", steps.active_set_scout),
    Step(preconditioning.is_needed_at_once, preconditioning.seek_verdict),
    # Where the rows seem separable, a plane is sought before any verdict.
    Step(lambda run: run.seems_separable and run.options.margin == "skip", steps.bare_plane),
    Step(lambda run: run.seems_separable and run.options.margin != "skip", steps.seek_margin),
    Step(steps.is_large_overlap, steps.vertex_scout),
    Step(lambda run: not run.best.has_verdict, steps.seek_verdict),
    Step(preconditioning.is_needed_after_all, preconditioning.seek_verdict),
    Step(argmax_steps.is_too_faint, _written_out),
    Step(preconditioning.serves_margin, preconditioning.seek_support),
    Step(lambda run: not run.has_sought_margin, steps.seek_margin),
    Step(preconditioning.serves_margin_after_all, preconditioning.seek_support),
    Step(lambda run: run.options.norm == 2, steps.precise_pivoting),
    Step(lambda run: run.options.norm == 2, steps.exact_pivoting),
    Step(lambda run: run.options.norm != 2, steps.exact_simplex),
]


def follow(run: Run, *, unless_faint: bool = False) -> None:
    """Test candidates until the verdict, and the margin that was asked for, are proved.

    Even if the deadline cuts this short, ``run.best`` holds what was proved. With
    `unless_faint`, give up where the verdict needs more digits than floats have.
    """
    for step in (step for step in PLAN if step.applies(run)):
        if unless_faint and step.candidates is preconditioning.seek_verdict:
            return
        for candidate in step.candidates(run):
            run.best.test(candidate)
            if run.is_finished:
                return
    raise RuntimeError("exact pivoting ended short of the optimum")


def decide(points: ExactMatrix, signs: Signs, deadline: Deadline) -> Incumbent:
    """Find a direction that gives every row its sign strictly, or weights that cancel."""
    follow(run := Run(FilteredSystem.of(points, signs, False), _VERDICT, deadline))
    return run.best


def decide_from(nearby: Sequence[int], system: FilteredSystem, deadline: Deadline) -> Incumbent:
    """Do the same from a direction that nearly serves. An overlap may come without its weights."""
    run = Run(system, _VERDICT, deadline, needs_weights=False)
    run.nearby = nearby
    follow(run)
    return run.best
