"""Hypothesis strategies with planted answers, and assertions that show their witness.

The names in ``__all__`` are public.
"""

from certsep.testing.assertions import (
    assert_inseparable,
    assert_margin,
    assert_separable,
    assert_separates,
)
from certsep.testing.degenerate import degenerate_datasets
from certsep.testing.example import Example
from certsep.testing.planted import inseparable_datasets, separable_datasets
from certsep.testing.solvers import check_solver
from certsep.testing.spaced import delta_separated_datasets
from certsep.testing.structured import structured_datasets

__all__ = [
    "Example",
    "assert_inseparable",
    "assert_margin",
    "assert_separable",
    "assert_separates",
    "check_solver",
    "degenerate_datasets",
    "delta_separated_datasets",
    "inseparable_datasets",
    "separable_datasets",
    "structured_datasets",
]
