"""Building and running a programme in HiGHS."""

import threading
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from certsep.exact.float_view import Floats
from certsep.runtime.deadline import Deadline
from certsep.search import tuning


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


def add_units(
    highs: highspy.Highs, rows: NDArray[Any], entry: float, costs: Floats, lower: float = 0
) -> None:
    """Add, for each of these rows, a column with that one entry."""
    n = len(rows)
    bounds = np.full(n, float(lower)), np.full(n, np.inf)
    require(highs.addCols(n, costs, *bounds, n, np.arange(n), rows, np.full(n, float(entry))))


def add_columns(
    highs: highspy.Highs, block: Any, cost: float = 0, bounds: tuple[float, float] = (0, np.inf)
) -> None:
    """Add a block of columns, dense or sparse, that share one cost and one pair of bounds."""
    n = block.shape[1]
    columns, rows = block.T.nonzero()
    starts = np.searchsorted(columns, np.arange(n))
    costs, lower, upper = (np.full(n, float(value)) for value in (cost, *bounds))
    require(highs.addCols(n, costs, lower, upper, len(rows), starts, rows, block[rows, columns]))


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
