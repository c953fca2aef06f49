"""What `check_solver` finds in two solvers that people use: python benchmarks/solvers.py."""

import warnings
from typing import Any

import numpy as np
from scipy.optimize import linprog

from certsep.testing import check_solver


def by_linprog(X: Any, y: Any) -> Any:
    """Ask HiGHS for any plane with scores of at least 1."""
    rows = np.where(y[:, None], -1, 1) * np.c_[X, np.ones(len(X))]
    found = linprog(np.zeros(rows.shape[1]), rows, -np.ones(len(X)), bounds=(None, None))
    return (found.x[:-1], found.x[-1]) if found.success else None


def by_svc(X: Any, y: Any) -> Any:
    """Fit a nearly hard margin, and take it if it classifies every row."""
    from sklearn.svm import SVC

    model = SVC(kernel="linear", C=1e10, max_iter=10**5).fit(X, y)
    return (model.coef_, model.intercept_) if model.score(X, y) == 1 else None


def solvers() -> None:
    """Print each solver's shrunk failures, by family."""
    for solve in (by_linprog, by_svc):
        with warnings.catch_warnings(action="ignore"):
            report = check_solver(solve)
        print(f"{solve.__name__}: {report!r}")
        for family, failure in report.failures.items():
            print(f"  {family}, from example {report.examples[family]}: {failure!r}", flush=True)


if __name__ == "__main__":
    solvers()
