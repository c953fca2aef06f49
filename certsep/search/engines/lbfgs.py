"""Local minimisation by limited-memory BFGS (Liu and Nocedal, 1989), for training small layers."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from certsep.exact.float_view import Floats
from certsep.search.scipy_blas import one_thread


@one_thread()
def descend(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int
) -> Floats:
    """Return where at most this many steps lead. The objective gives its gradient too."""
    found = minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": steps, "maxfun": 2 * steps, "maxcor": 20, "ftol": 1e-9, "gtol": 0},
    )
    return np.asarray(found.x)
