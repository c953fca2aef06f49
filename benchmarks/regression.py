"""Time `detect_separation` on fixed effects, beside one linear programme in floats."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas
import scipy.sparse
from scipy.optimize import linprog
from timing import timed

import certsep

N_ROWS, LEVELS = 20_000, {"firm": 1000, "year": 50}


def panels() -> Iterator[tuple[str, str, Any]]:
    """Yield a name, a family and a frame: three normal columns, two factors and the outcome."""
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame(rng.normal(size=(N_ROWS, 3)), columns=["a", "b", "c"])
    frame = frame.assign(**{name: rng.integers(0, n, N_ROWS) for name, n in LEVELS.items()})
    score = frame["a"] / 2 + rng.normal(size=LEVELS["firm"])[frame["firm"]]
    latent = score + rng.logistic(size=N_ROWS)
    yield "binomial", "binomial", frame.assign(y=latent > 0)
    rare = (latent > 3.5) & (frame["firm"] > 0) & (frame["year"] != 7)
    yield "rare, with a pure reference level and a pure year", "binomial", frame.assign(y=rare)
    yield "poisson", "poisson", frame.assign(y=rng.poisson(np.exp(score - 2)))
    yield "ordinal", "ordinal", frame.assign(y=np.digitize(latent, [-1, 1]))
    yield "multinomial", "multinomial", frame.assign(y=np.digitize(latent, [-1, 1]))


def by_linprog(frame: Any, family: str) -> int:
    """Count the separated rows by HiGHS's interior-point method, with no proof and no statuses."""
    parts = [np.c_[np.ones(N_ROWS), frame[["a", "b", "c"]]]]
    parts += [scipy.sparse.eye_array(n).tocsr()[frame[name]] for name, n in LEVELS.items()]
    is_positive = frame["y"].to_numpy() > 0
    signs = scipy.sparse.diags_array(2.0 * is_positive - 1)
    columns = (signs @ scipy.sparse.hstack(parts)).T
    # Weights u + v cancel, with u at most 1 and as great as can be. A count's v is free.
    lower = np.where(is_positive & (family == "poisson"), -np.inf, 0)
    bounds = np.c_[np.r_[np.zeros(N_ROWS), lower], np.repeat([1, np.inf], N_ROWS)]
    equations = {"A_eq": scipy.sparse.hstack([columns] * 2), "b_eq": np.zeros(columns.shape[0])}
    found = linprog(np.repeat([-1, 0], N_ROWS), **equations, bounds=bounds, method="highs-ipm")
    return int((found.x[:N_ROWS] < 0.5).sum())


def regression(*names: str) -> None:
    """Time the diagnosis of 20,000 rows with factors of 1,000 and 50 levels, and its check."""
    for name, family, frame in panels():
        if names and name.split(",")[0] not in names:
            continue
        X, y, factors = frame.drop(columns="y"), frame["y"], list(LEVELS)
        result, finding = timed(certsep.detect_separation, X, y, family=family, categorical=factors)
        checking = timed(certsep.check, result, X, y, categorical=factors)[1]
        line = f"{finding:.1f} s; to prove and check the statuses {checking:.1f} s"
        if family in ("binomial", "poisson"):
            rows, seconds = timed(by_linprog, frame, family)
            line += f"; linprog finds {rows:,} in {seconds:.1f} s"
        print(f"{name}: {len(result.separated_rows):,} separated rows in {line}", flush=True)
