"""The fewest errors on public tables and on planted ones, beside a mixed-integer programme."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from timing import timed
from workloads import Data, MissingDataError, gaussian, public

import certsep
from certsep import checker
from certsep.claims.problem_file import write_problem
from certsep.problem import Problem
from certsep.runtime.deadline import Deadline

PEER_SECONDS, BIG_M = 20, 1000


def table(name: str, label: str | None = None, classes: tuple[str, str] | None = None) -> Data:
    """Read a public table as it is written, and take two of its classes."""
    data = certsep.load_data(public(f"tables/{name}"), label=label)
    rows = np.isin(data.y.astype(str), classes) if classes else slice(None)
    return data.X[rows], data.y[rows]


def planted() -> Data:
    """Flip the first ten labels, which are far from the plane, of 10,000 x 50 separable points."""
    X, y = gaussian(10_000, 50, 0)
    heights = X @ (X[y].mean(axis=0) - X[~y].mean(axis=0))
    order = np.argsort(np.abs(heights) < heights.std(), kind="stable")
    return X[order], y[order] ^ (np.arange(len(y)) < 10)


TABLES: dict[str, Callable[[], Data]] = {
    "iris": partial(table, "iris.data", None, ("Iris-versicolor", "Iris-virginica")),
    "banknote": partial(table, "banknote_authentication.csv"),
    "voicepath": partial(table, "voicepath.csv"),
    "wine": partial(table, "winequality-red.csv", "quality", ("4", "7")),
    "ionosphere": partial(table, "ionosphere.csv"),
    "heart": partial(table, "heart_scale"),
    "raisin": partial(table, "Raisin_Dataset.xlsx", "Class"),
    "a1a": partial(table, "a1a"),
    "planted": planted,
}


def errors(*names: str) -> None:
    """Time the default effort, weigh its proof, and time the standalone checker on that."""
    certsep.fewest_errors(*gaussian(50, 2, 0, flipped=0.2))  # so that no import is timed
    for name, X, y in _loaded(names):
        found, seconds = timed(certsep.fewest_errors, X, y)
        figures = [f"{found.lower} to {found.upper} in {seconds:.2f} s"]
        with tempfile.TemporaryDirectory() as folder:
            cert, problem = Path(folder, "cert"), Path(folder, "problem")
            found.save(cert)
            every_row = np.ones(len(y), dtype=bool)
            write_problem(Problem.of(X, y), certsep.Network(()), problem, every_row, Deadline())
            figures += [f"{found.notes['steps']:,} steps", f"{cert.stat().st_size / 1000:,.0f} kB"]
            start = time.perf_counter()
            read = checker.read_problem(problem.read_bytes())
            checker.check(checker.check_form(cert.read_bytes()), read)
            figures.append(f"checker {time.perf_counter() - start:.2f} s")
        if name == "planted":
            figures.append(f"names just those rows: {sorted(found.rows) == list(range(10))}")
        print(f"{name}: {', '.join(figures)}", flush=True)


def errors_peer(*names: str) -> None:
    """Time HiGHS on the usual programme, whose big M makes its lower bound a guess."""
    for name, X, y in _loaded(names):
        points = X.toarray() if sparse.issparse(X) else X.astype(float)
        points = (points - points.mean(axis=0)) / np.where(
            points.std(axis=0), points.std(axis=0), 1
        )
        n, signs = len(y), np.where(y == y[0], 1, -1)[:, None]
        rows = sparse.hstack([signs * np.c_[points, np.ones(n)], BIG_M * sparse.eye_array(n)])
        is_error = np.arange(rows.shape[1]) > points.shape[1]
        result, seconds = timed(
            milp,
            is_error,
            constraints=LinearConstraint(rows, 1),
            integrality=is_error,
            bounds=Bounds(np.where(is_error, 0, -np.inf), np.where(is_error, 1, np.inf)),
            options={"time_limit": PEER_SECONDS},
        )
        answer = "no answer"
        if result.x is not None:
            answer = f"{np.ceil(result.mip_dual_bound - 1e-6):.0f} to {result.fun:.0f}"
        print(f"{name}: {answer} in {seconds:.2f} s", flush=True)


def _loaded(names: Sequence[str]) -> Iterator[tuple[str, Any, Any]]:
    for name in names or TABLES:
        try:
            yield name, *TABLES[name]()
        except MissingDataError as error:
            print(f"{name}: skipped, since {error}")
