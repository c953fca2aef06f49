"""Running Hypothesis as a search, which is silent and repeatable and leaves no database."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import hypothesis
from hypothesis import Phase
from hypothesis.strategies import SearchStrategy

from certsep.errors import InputError

_Value = TypeVar("_Value")
_MOST_SHRINKING_CALLS = 400  # Hypothesis's own limit is five minutes


class Found(NamedTuple):
    """How many examples were tried up to the first fault, and the simplest that has one."""

    tried: int
    example: Any
    fault: str | None


class _FaultError(Exception):
    """Tells Hypothesis to shrink, apart from any error of the user's own."""


class _Shrunk(BaseException):
    """Ends the shrinking. Hypothesis would catch an Exception."""


def explore(
    visit: Callable[[_Value], object],
    values: SearchStrategy[_Value],
    examples: int,
    seed: int,
    name: str,
    phase: Phase,
) -> None:
    """Call a function on drawn values, with one phase of Hypothesis's after the drawing."""

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[Phase.generate, phase],
        verbosity=hypothesis.Verbosity.quiet,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(values)
    def attempt(value: _Value) -> None:
        visit(value)

    try:
        attempt()
    except hypothesis.errors.Unsatisfiable:
        raise InputError(f"no generated data set met the hypotheses of {name}") from None
    except hypothesis.errors.Flaky:
        raise InputError(f"{name} gave two answers for the same data") from None


def falsify(
    fault_of: Callable[[_Value], str | None],
    values: SearchStrategy[_Value],
    examples: int,
    seed: int,
    name: str,
    show: Callable[[str], None],
) -> Found:
    """Search for a value that has a fault, and shrink the first found."""
    found, shrinking_calls = Found(0, None, None), 0

    def visit(value: _Value) -> None:
        nonlocal found, shrinking_calls
        is_shrinking = found.fault is not None
        shrinking_calls += is_shrinking
        if shrinking_calls > _MOST_SHRINKING_CALLS:
            raise _Shrunk
        show(f"{name}: {'shrinking' if is_shrinking else f'example {found.tried + 1:,}'}")
        fault = fault_of(value)
        found = found._replace(tried=found.tried + (not is_shrinking))
        if fault is not None:
            found = Found(found.tried, value, fault)  # Hypothesis tries only simpler ones
            raise _FaultError

    with contextlib.suppress(_FaultError, _Shrunk):
        explore(visit, values, examples, seed, name, Phase.shrink)
    return found
