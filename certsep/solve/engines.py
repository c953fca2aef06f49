"""Which engines propose, and in what order. Each is imported only when it runs."""

from __future__ import annotations

import importlib

from certsep.solve.model import Engine

SOLVERS = ("auto", "highs", "cvxpy")
_MODULES = {"highs": "highs", "cvxpy": "reference", "dense": "dense"}

# See "Which engine" in docs/performance.md.
_DENSE_FROM = 64


def load(name: str) -> Engine:
    """Import an engine."""
    engine: Engine = importlib.import_module(f"certsep.solve.{_MODULES[name]}").solve
    return engine


def for_margin(solver: str, norm: float, dimension: int) -> list[str]:
    """Name the engine that proposes, and then any that may repair its proposal."""
    repair = "dense" if norm == 2 else "highs"
    if solver == "auto":
        solver = repair if dimension >= _DENSE_FROM else "highs"
    return list(dict.fromkeys([solver, repair]))


def for_verdict(solver: str, dimension: int) -> list[tuple[str, int]]:
    """Name engines with the norm that each is best at, since any norm gives the same verdict."""
    return [(name, 1 if name == "highs" else 2) for name in for_margin(solver, 2, dimension)]
