"""Feasibility of linear inequalities within a box, by HiGHS."""

from __future__ import annotations

import numpy as np

from certsep.exact.image import Floats
from certsep.solve.highs_calls import add_columns, run, with_rows
from certsep.watch import Watch


@np.errstate(all="ignore")
def point_in_box(rows: Floats, least: float, watch: Watch) -> Floats | None:
    """Propose a u in [-1, 1] with ``rows @ u >= least``, or None. It may miss, even widely."""
    sizes = np.abs(rows).max(axis=1)
    if not sizes.all():
        return None
    try:
        highs = with_rows(watch, least / sizes, np.full(len(rows), np.inf), {})
        add_columns(highs, rows / sizes[:, None], bounds=(-1, 1))
        point = np.array(run(highs, watch).col_value)
    except RuntimeError:
        return None
    return np.clip(point, -1, 1) if np.isfinite(point).all() else None
