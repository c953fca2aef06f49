"""The engines by name, and the one door through which their answers come."""

import importlib
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from certsep.runtime.deadline import OutOfRoomError, OutOfTimeError
from certsep.search.float_system import Proposal
from certsep.search.subproblem import Subproblem


class Engine(NamedTuple):
    """A module here with a function ``solve(subproblem)``. It is imported only when it runs."""

    module: str
    sees_all_rows: bool = False  # otherwise it is given a growing working set
    spare_rows: float = 0  # the share that is added to the rows of a scout, if it is not a batch


ENGINES = {
    "highs": Engine("highs", spare_rows=0.1),
    "cvxpy": Engine("clarabel"),
    "wolfe": Engine("wolfe"),
    "daqp": Engine("active_set", spare_rows=0.8),
    "cone": Engine("cone"),
    "newton": Engine("newton", sees_all_rows=True),
    "gram_newton": Engine("gram_newton", sees_all_rows=True),
    "descent": Engine("descent", sees_all_rows=True),
    "vertex": Engine("vertex", sees_all_rows=True),
    "nnls": Engine("nnls", sees_all_rows=True),
    "balance": Engine("balance", sees_all_rows=True),
}


class EngineError(Exception):
    """An engine gave nothing usable."""


def load(name: str) -> Callable[[Subproblem], Proposal]:
    """Import an engine."""
    module = importlib.import_module(f"{__package__}.{ENGINES[name].module}")
    return cast(Callable[[Subproblem], Proposal], module.solve)


def call(name: str, problem: Subproblem) -> Proposal:
    """Run an engine, and return its answer tidied: finite, convex, with the heaviest rows first."""
    solve, n_groups = load(name), len(problem.system.distinct)
    problem.deadline.tick()
    try:
        with np.errstate(all="ignore"):
            answer = solve(problem)
            rows, first = np.unique(np.arange(len(problem.rows))[answer.rows], return_index=True)
            weights, groups = np.maximum(answer.weights[first], 0), problem.groups[rows]
            totals = np.bincount(groups, weights, n_groups)
            weights /= totals[groups]
            normal = answer.normal.reshape(problem.scales.shape)
            normal = normal / (np.abs(normal).max() or 1)
    except (OutOfTimeError, OutOfRoomError):
        raise
    except Exception as error:  # whatever goes wrong in a solver, a later step can still decide
        raise EngineError(f"{type(error).__name__}: {error}") from error
    if not totals.all() or not np.isfinite(np.r_[weights, normal]).all():
        raise EngineError("no usable solution")
    order = np.argsort(-weights, kind="stable")
    return Proposal(rows[order], weights[order], normal, answer.slacks)
