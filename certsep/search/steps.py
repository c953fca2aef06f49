"""The steps of the plan. Each yields candidates, and leaves its best proposal for the next."""

import contextlib
import math
from collections.abc import Iterable, Iterator

import numpy as np

from certsep.search import support, ties, tuning
from certsep.search.argmax.face import CycleFace
from certsep.search.euclidean import Face
from certsep.search.float_bounds import FloatBounds
from certsep.search.float_system import Proposal
from certsep.search.incumbent import Candidate
from certsep.search.polyhedral import Pool
from certsep.search.run import Run
from certsep.search.subproblem import is_near_support


def is_small_verdict(run: Run) -> bool:
    """Whether only a verdict is wanted, on few cells, and no point has both signs."""
    is_small = 0 < math.prod(run.system.view.shape) <= tuning.NNLS_CELLS
    is_wanted = (run.options.margin, run.options.solver) == ("skip", "auto")
    return is_wanted and is_small and not run.floats.twins


def from_nearby(run: Run) -> Iterator[Candidate]:
    """Seek a verdict from the rows that are worst for a direction which nearly does."""
    start, view, [rows] = run.proposal, run.system.view, run.floats.distinct
    normal = view.normal(run.nearby or ())
    order = np.argsort(run.floats.scores(normal)[rows])
    rows = rows[order[: tuning.NEARBY_ROWS_A_COLUMN * len(normal)]]
    run.proposal = Proposal(rows, np.ones(len(rows)), normal)
    if len(normal) and run.propose("cone", 2, verdict_only=True):
        if run.proposal.normal.any():
            yield from bare_plane(run)
        else:
            if len(run.proposal.rows) >= tuning.NEARBY_INVERSE_ROWS:
                yield from support.near_common_point(run.system, run.proposal, run.deadline)
            yield from common_point(run)
    run.proposal = start


def least_squares(run: Run) -> Iterator[Candidate]:
    """Get a plane or a common point from one non-negative least-squares solve on all rows."""
    start = run.proposal
    if run.propose("nnls", 2, verdict_only=True):
        yield from bare_plane(run) if run.proposal.normal.any() else common_point(run)
        run.proposal = start


def first_guess(run: Run) -> Iterator[Candidate]:
    """Try a point that has both signs, and then the line between the means."""
    run.enter("first guess")
    if twins := run.floats.twins:
        yield Candidate(twins, [1, 1])
    if not run.scout or run.options.margin == "skip":
        yield support.rounded(run.floats, run.proposal)
    elif math.isfinite(run.deadline.seconds):  # the scout does far better, unless it is cut short
        yield Candidate(run.proposal.rows.tolist(), [1] * len(run.proposal.rows))


def newton_scout(run: Run) -> Iterator[Candidate]:
    """Come near the support, or the overlap, by hardening a soft margin."""
    if not run.propose("newton", run.options.norm, verdict_only=run.options.margin == "skip"):
        return
    if run.options.norm == 2 and run.options.margin != "skip" and _is_small_support(run):
        run.scout, run.seems_separable = "daqp", True
        return
    yield support.rounded(run.floats, run.proposal)
    if not run.best.has_verdict and len(run.proposal.rows) <= tuning.FEW_ROWS:
        yield from common_point(run)


def _is_small_support(run: Run) -> bool:
    return is_near_support(len(run.proposal.rows), run.system.view.shape[1])


def active_set_scout(run: Run) -> Iterable[Candidate]:
    """Find the support and a basis for HiGHS to start from, if the rows seem separable."""
    is_found = run.propose("daqp", 2, verdict_only=run.options.margin == "skip")
    run.seems_separable = is_found and run.floats.is_separated_by(run.proposal)
    return ()


def is_large_overlap(run: Run) -> bool:
    """Whether Newton's method has left more rows overlapping than there are of many columns."""
    is_large = tuning.VERTEX_COLUMNS <= run.system.view.shape[1] < len(run.proposal.rows)
    return is_large and run.scout == "newton" and not run.best.has_verdict


def vertex_scout(run: Run) -> Iterable[Candidate]:
    """Come near a few rows that have a common point, for `seek_verdict` to finish."""
    run.propose("vertex", 2, verdict_only=True)
    return ()


def bare_plane(run: Run) -> Iterator[Candidate]:
    """Try the proposal's plane, with the fewest weights that make a certificate."""
    yield support.plane_only(run.floats, run.proposal)


def seek_verdict(run: Run) -> Iterator[Candidate]:
    """Stop at the first plane that separates, or else solve exactly for a common point."""
    run.has_sought_margin, run.seems_separable, first = False, False, run.options.solver
    if first == "auto":
        first = "highs" if min(run.system.view.shape) < tuning.WOLFE_COLUMNS else "wolfe"
    for engine in dict.fromkeys([first, "wolfe"]):
        norm = 1 if engine == "highs" else 2  # its best, since every norm has the same verdict
        if not run.best.has_verdict and run.propose(engine, norm, verdict_only=True):
            yield support.rounded(run.floats, run.proposal)
            if not run.best.has_verdict:
                yield from common_point(run)


def seek_margin(run: Run) -> Iterator[Candidate]:
    """Solve the margin programme in floats and, if that is wanted, exactly on its support."""
    run.has_sought_margin, norm = True, run.options.norm
    if (run.options.solver, norm) == ("auto", 2) and not run.seems_separable:
        run.seems_separable = run.propose(
            "wolfe", 2, verdict_only=False
        )  # the scout of last resort
    for engine in _margin_engines(run):
        if run.propose(engine, norm, verdict_only=False):
            rows = run.proposal.rows
            wants_exact = run.wants_exact(rows)
            # A wide plane is dear to test, so it waits, unless a time limit may leave only that.
            waits = wants_exact and run.best.is_wide(rows) and math.isinf(run.deadline.seconds)
            if not wants_exact and _suits_float_bounds(run):
                yield support.in_floats(run.floats, run.proposal)
            if not waits:
                yield support.rounded(run.floats, run.proposal)
            if wants_exact:
                yield from solve_support(run)
            if waits:
                yield support.rounded(run.floats, run.proposal)


def _suits_float_bounds(run: Run) -> bool:
    cells = len(run.proposal.rows) * run.system.view.shape[1]
    return cells >= tuning.FLOAT_BOUNDS_CELLS and FloatBounds.applies(run.system)


def solve_support(run: Run) -> Iterator[Candidate]:
    """Solve the margin programme exactly on the proposed rows."""
    run.log.append("exact solve on the support")
    run.deadline.tick(f"solving exactly on {len(run.proposal.rows):,} rows")
    yield from [_face(run).solve()] if run.options.norm == 2 else ties.solve_exactly(run)


def _margin_engines(run: Run) -> Iterable[str]:
    """Name the engine that proposes, and then any that may repair its proposal."""
    solver, repair = run.options.solver, "wolfe" if run.options.norm == 2 else "highs"
    if solver != "auto":
        return dict.fromkeys([solver, repair])
    is_too_large = run.options.norm == 2 and len(run.proposal.rows) > tuning.HIGHS_MOST_ROWS
    return [repair] if is_too_large or run.system.is_joint else dict.fromkeys(["highs", repair])


def precise_pivoting(run: Run) -> Iterator[Candidate]:
    """Run Wolfe's method from the proposed support, at a precision that outlasts cancellation."""
    run.enter("high-precision pivoting")
    face = _face(run)
    # The Gram matrix doubles the length of the numbers, and cancellation can double it again.
    with contextlib.suppress(ZeroDivisionError):
        yield from face.pivot(precision=128 + 4 * face.bits)
    run.proposal = Proposal(np.array(face.rows), np.ones(len(face.rows)), run.proposal.normal)


def exact_pivoting(run: Run) -> Iterator[Candidate]:
    """Run Wolfe's method exactly. It strictly descends, so it ends at the optimum."""
    run.enter("exact pivoting")
    return _face(run).pivot()


def exact_simplex(run: Run) -> Iterator[Candidate]:
    """Run the simplex method exactly. It falls back on Bland's rule, so it ends at the optimum."""
    run.enter("exact simplex")
    return _pool(run).pivot()


def common_point(run: Run) -> Iterator[Candidate]:
    """Solve for a common point of the proposed rows, unless floats could not see it."""
    if run.is_ill_conditioned:
        return
    if not run.needs_weights and len(run.proposal.rows) >= tuning.NEAR_INVERSE_ROWS:
        run.log.append("approximate inverse")
        yield from support.near_common_point(run.system, run.proposal, run.deadline)
    run.log.append("exact common point")
    is_faint = run.preconditioner is not None
    yield support.common_point(run.system, run.proposal, run.deadline, is_faint=is_faint)


def _face(run: Run) -> Face:
    kind = CycleFace if run.system.is_joint and run.system.has_intercept else Face
    return kind(run.best, list(run.proposal.rows), run.deadline)


def _pool(run: Run) -> Pool:
    return Pool(run.system, run.options.norm, run.proposal, run.deadline)
