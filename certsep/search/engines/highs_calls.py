"""Building and running a programme in HiGHS."""

import threading
from collections.abc import Sequence
from typing import Any

import highspy
import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Mask
from certsep.runtime.deadline import Deadline
from certsep.search import tuning

FREE = -np.inf, np.inf  # the bounds of a column that has none
_PRIMAL_SIMPLEX = 4


def with_rows(
    deadline: Deadline, lower: Floats, upper: Floats, options: dict[str, Any]
) -> highspy.Highs:
    """Start a programme whose rows have these bounds and no entries yet."""
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    common: dict[str, Any] = {
        "output_flag": False,
        **tuning.HIGHS_OPTIONS,
        "simplex_iteration_limit": 10_000 + 100 * len(lower),
        "time_limit": deadline.remaining(),
    }
    for name, value in (common | options).items():
        require(highs.setOptionValue(name, value))
    none = np.zeros(0, dtype=np.int32)
    require(highs.addRows(len(lower), lower, upper, 0, none, none, np.zeros(0)))
    return highs


def add_columns(
    highs: highspy.Highs, block: Any, cost: float = 0, bounds: tuple[float, float] = (0, np.inf)
) -> None:
    """Add a block of columns, dense or sparse, that share one cost and one pair of bounds."""
    n = block.shape[1]
    columns, rows = block.T.nonzero()
    starts = np.searchsorted(columns, np.arange(n))
    costs, lower, upper = (np.full(n, float(value)) for value in (cost, *bounds))
    require(highs.addCols(n, costs, lower, upper, len(rows), starts, rows, block[rows, columns]))


def use_primal_simplex(highs: highspy.Highs) -> None:
    """Choose the method that resumes best from a feasible basis, as after columns are added."""
    require(highs.setOptionValue("simplex_strategy", _PRIMAL_SIMPLEX))


def are_basic(statuses: Sequence[highspy.HighsBasisStatus]) -> Mask:
    """Mark the rows or columns that are in a basis."""
    return np.array([each == highspy.HighsBasisStatus.kBasic for each in statuses], dtype=bool)


def run(highs: highspy.Highs, deadline: Deadline) -> highspy.HighsSolution:
    """Return whatever HiGHS ends with. Its status is only a hint, so a rough answer may do."""
    if highs.getNumNz() < tuning.HIGHS_BRIEF:
        highs.run()
    else:
        _run_interruptibly(highs)
    deadline.tick()
    solution = highs.getSolution()
    if not solution.value_valid:
        raise RuntimeError(highs.modelStatusToString(highs.getModelStatus()))
    return solution


def _run_interruptibly(highs: highspy.Highs) -> None:
    """Wait for a thread, since HiGHS holds Ctrl-C back until it is done."""
    worker = threading.Thread(target=highs.run, daemon=True)
    worker.start()
    try:
        while worker.is_alive():
            worker.join(0.1)  # on Windows an endless wait cannot be interrupted
    except BaseException:
        highs.setOptionValue("time_limit", 0.0)  # the simplex method then stops; a QP runs out
        raise


def require(status: highspy.HighsStatus) -> None:
    """Raise on an error, which HiGHS only returns."""
    if status == highspy.HighsStatus.kError:
        raise RuntimeError("HiGHS refused the model")
