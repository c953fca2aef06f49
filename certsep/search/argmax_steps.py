"""The steps of the plan that only an argmax system takes."""

import dataclasses
import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from certsep.exact.matrix import Indices
from certsep.search import steps, support, tuning
from certsep.search.argmax.system import FilteredArgmax
from certsep.search.incumbent import Candidate
from certsep.search.run import Run


def is_worth_training(run: Run) -> bool:
    """Whether an argmax system still lacks a verdict, and is too large to solve at once."""
    is_large = math.prod(run.system.view.shape) > tuning.NNLS_CELLS
    return run.system.is_joint and is_large and not run.best.has_verdict


def descent(run: Run) -> Iterator[Candidate]:
    """Train a layer. If it fails, its normal still tells which classes it confuses."""
    start = run.proposal
    if run.propose("descent", 2, verdict_only=True):
        if run.floats.scores(run.proposal.normal).min() > 0:
            yield Candidate((), (), run.floats.view.direction(run.proposal.normal))
        run.proposal = dataclasses.replace(start, normal=run.proposal.normal)


def pairs_in_doubt(run: Run) -> Iterator[tuple[Run, Indices]]:
    """Yield a run for each pair that the proposal does not separate, the most confused first.

    With it comes the row of the whole system that each of its rows is.
    """
    system, scores = cast(FilteredArgmax, run.system), run.floats.scores(run.proposal.normal)
    n_classes, (_, own, rivals) = system.rivals.n_classes, system.rivals.parts(range(len(scores)))
    pairs = np.minimum(own, rivals) * n_classes + np.maximum(own, rivals)
    errors = np.bincount(pairs, scores <= 0)
    options = dataclasses.replace(run.options, margin="skip")
    run.enter("pairs of classes")
    for pair in np.argsort(-errors, kind="stable")[: np.count_nonzero(errors)].tolist():
        part, rows = system.pair(*divmod(pair, n_classes))
        yield Run(part, options, run.deadline), rows


def is_too_faint(run: Run) -> bool:
    """Whether the engines have found no verdict, on a system that is small enough to write."""
    fits = len(run.system.signs) * run.system.dimension <= tuning.MOST_CELLS_MADE_DENSE
    return run.system.is_joint and fits and not run.best.has_verdict


def newton_scout(run: Run) -> Iterator[Candidate]:
    """Harden a soft margin to the end, which as a rule leaves the very support."""
    start, verdict_only = run.proposal, run.options.margin == "skip"
    if not run.propose("gram_newton", 2, verdict_only=verdict_only):
        return
    yield support.rounded(run.floats, run.proposal)
    if len(rows := run.proposal.rows) > run.system.most_rows:
        run.proposal = start
    elif run.best.has_verdict:
        run.seems_separable = True
        if run.wants_exact(rows):
            yield from steps.solve_support(run)
