"""Ways to answer a workload. Each returns a margin, 0 for "inseparable", or None for no number."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

import certsep

Answer = Callable[[], float | None]  # reads the result, off the clock


def _margin_of(X: Any, y: Any, coef: Any, intercept: float) -> float:
    """Measure what a plane really achieves, which is 0 if it does not separate."""
    scores = np.where(y, 1, -1) * (X.astype(np.float64) @ coef + intercept)
    return max(float(scores.min() / np.linalg.norm(coef)), 0)


def _certsep(margin: str, X: Any, y: Any) -> Answer:
    certificate = certsep.certify(X, y, margin=margin)
    return lambda: float(certificate.margin or 0)


def _cvxpy(solver: str, X: Any, y: Any) -> Answer:
    import cvxpy as cp

    coef, intercept = cp.Variable(X.shape[1]), cp.Variable()
    scores = cp.multiply(np.where(y, 1, -1), X.astype(np.float64) @ coef + intercept)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(coef)), [scores >= 1])
    problem.solve(solver=solver)
    if problem.status.startswith("infeasible"):
        return lambda: 0
    if not problem.status.startswith("optimal"):
        raise RuntimeError(problem.status)
    return partial(_margin_of, X, y, coef.value, intercept.value)


def _linprog(X: Any, y: Any) -> Answer:
    from scipy.optimize import linprog

    table = np.where(y, -1.0, 1.0)[:, None] * np.c_[X, np.ones(len(X))]
    result = linprog(np.zeros(table.shape[1]), table, -np.ones(len(X)), bounds=(None, None))
    if result.status not in (0, 2):
        raise RuntimeError(result.message)
    return lambda: 0 if result.status else _margin_of(X, y, result.x[:-1], result.x[-1])


def _svc(X: Any, y: Any) -> Answer:
    from sklearn.svm import SVC

    model = SVC(kernel="linear", C=1e10).fit(X, y)
    return partial(_margin_of, X, y, model.coef_[0], model.intercept_[0])


def _qsopt(X: Any, y: Any) -> Answer:
    """Decide the feasibility programme exactly. That gives a verdict, and no margin."""
    with tempfile.NamedTemporaryFile("w", suffix=".lp") as file:
        print("Minimize\n 0 b\nSubject To", file=file)
        for row, is_positive in zip(X, y, strict=True):
            cells = ((j, Fraction(value)) for j, value in enumerate(row.tolist()) if value)
            terms = "".join(f" {'+-'[value < 0]} {abs(value)} w{j}\n" for j, value in cells)
            print(f" b\n{terms} {'>= 1' if is_positive else '<= -1'}", file=file)
        free = "".join(f" w{j} free\n" for j in np.flatnonzero(X.any(axis=0)))
        print(f"Bounds\n b free\n{free}End", file=file, flush=True)
        done = subprocess.run(["esolver", "-L", file.name], capture_output=True, text=True)
    if "Problem Is Infeasible" in (said := done.stdout + done.stderr):
        return lambda: 0
    if "Problem Solved Exactly" in said:
        return lambda: None
    raise RuntimeError("it gave up")


OURS = {mode: partial(_certsep, mode) for mode in ("exact", "bounds")}
PEERS: dict[str, Callable[[Any, Any], Answer]] = {
    "PIQP": partial(_cvxpy, "PIQP"),
    "Clarabel": partial(_cvxpy, "CLARABEL"),
    "HiGHS": partial(_cvxpy, "HIGHS"),
    "linprog": _linprog,
    "SVC": _svc,
    "QSopt_ex": _qsopt,
}
