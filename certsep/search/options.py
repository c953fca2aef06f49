"""The options of a run, validated."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from certsep.errors import InputError
from certsep.exact.arguments import choice
from certsep.exact.norms import NORMS
from certsep.runtime.text import argument, quoted

SOLVERS = ("auto", "highs", "cvxpy")
MARGINS = ("auto", "exact", "bounds", "skip")


@dataclass(frozen=True)
class Options:
    """What to prove, and with what."""

    norm: float = 2
    fit_intercept: bool = True
    margin: str = "auto"
    solver: str = "auto"
    time_limit: float | None = None

    @classmethod
    def of(cls, norm: Any, fit_intercept: Any, margin: Any, solver: Any, limit: Any) -> Options:
        """Validate a user's options."""
        if not isinstance(fit_intercept, bool | np.bool_):
            raise InputError(f"fit_intercept must be True or False, not {quoted(fit_intercept)}")
        margin, solver = choice("margin", margin, MARGINS), choice("solver", solver, SOLVERS)
        return cls(_norm(norm), bool(fit_intercept), margin, solver, seconds(limit))


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


def _norm(value: object) -> float:
    for name, norm in NORMS.items():
        if (isinstance(value, str) or _is_number(value)) and value in (name, norm):
            return norm
    raise InputError(f"{argument('norm')} must be 1, 2 or inf, not {quoted(value)}")


def seconds(value: Any, name: str = "time_limit") -> float | None:
    """Validate a time limit."""
    if value is None:
        return None
    if not _is_number(value) or value != value or value < 0:
        raise InputError(f"{argument(name)} must be zero or more seconds, not {quoted(value)}")
    return float(min(value, 10**12))
