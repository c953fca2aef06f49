"""Holding a user's solver to families of data whose answers are planted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from certsep.errors import InputError
from certsep.exact.arguments import choice, rational, shown, whole
from certsep.exact.convert import is_sequence
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import count, quoted, table
from certsep.testing import planted
from certsep.testing.assertions import assert_separates
from certsep.testing.degenerate import SHAPES, degenerate_datasets
from certsep.testing.example import Example, Sizes, as_arrays
from certsep.testing.planted import SMALL_INTEGERS, Hardness
from certsep.testing.searching import falsify
from certsep.theory.quantity import root

Solve = Callable[[Any, Any], Any]
FAMILIES = ("separable", "inseparable", "large", *SHAPES)
EXAMPLES = 50

_SMALL, _LARGE = Sizes(2, 30, 1, 8), Sizes(100, 300, 10, 30)


@dataclass(frozen=True, repr=False)
class Failure:
    """The simplest example of a family on which a solver was found wrong, and how it was."""

    example: Example
    reason: str

    def __str__(self) -> str:
        X, y = self.example
        return f"{self.reason}\nX = numpy.array({X.tolist()}, {X.dtype.name!r})\ny = {y.tolist()}"

    def __repr__(self) -> str:
        rows, columns = self.example.X.shape
        return f"<Failure on {rows:,} x {columns:,}: {self.reason.splitlines()[0]}>"


@dataclass(frozen=True, repr=False)
class SolverReport:
    """What `check_solver` found. ``print`` shows a table, and then each failure.

    Attributes
    ----------
    examples : dict
        For each family, how many examples were tried, up to and including the first failure.
    failures : dict
        For each family that has one, its `Failure`, with `example` and `reason`.
    """

    examples: dict[str, int]
    failures: dict[str, Failure]

    def __str__(self) -> str:
        rows = [
            [name, f"fails at example {n:,}" if name in self.failures else f"passes {n:,} examples"]
            for name, n in self.examples.items()
        ]
        failures = (f"{name}: {failure}" for name, failure in self.failures.items())
        return "\n\n".join([table(["Family", "Outcome"], rows), *failures])

    def __repr__(self) -> str:
        return f"<SolverReport: {len(self.failures)} of {len(self.examples)} families fail>"

    def __bool__(self) -> bool:
        raise TypeError("a report may hold failures or none; test report.failures")


@shows_progress
def check_solver(
    solve: Solve,
    *,
    families: Sequence[str] | None = None,
    examples: int = EXAMPLES,
    seed: int = 0,
    dtype: Any = float,
    margin_share: Any = None,
    run: bool = True,
) -> Any:
    """Run a solver over families of data with planted answers, and shrink a failure of each.

    It fails if it denies a plane that exists, gives one that does not separate, or raises.

    Parameters
    ----------
    solve : callable
        ``solve(X, y)`` takes arrays, with the labels 0 and 1. It returns ``(coef, intercept)``,
        as for `assert_separates`, or None for inseparable classes.
    families : list of str, optional
        Some of ``"separable"``, ``"inseparable"``, ``"large"`` and the shapes of
        `degenerate_datasets`. By default all.
    examples : int
        How many to try of each family.
    seed : int
    dtype : float32 or float64
        That of X.
    margin_share : number, optional
        Also require this share of the maximum margin, such as 0.999.
    run : bool
        If False, return one function a family instead, for ``pytest.mark.parametrize``. Each
        takes no arguments, and raises AssertionError with its failure.

    Returns
    -------
    SolverReport
        With `failures` and `examples`, both by family.

    Examples
    --------
    >>> def bisect_the_means(X, y):
    ...     low, high = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
    ...     return high - low, (low @ low - high @ high) / 2
    >>> list(check_solver(bisect_the_means, families=["both labels"]).failures)
    ['both labels']
    """
    check = SolverCheck(solve, examples, seed, dtype, margin_share)
    names = chosen_families(families)
    return check.report(names, Deadline()) if run else tuple(map(check.as_test, names))


def chosen_families(families: Sequence[str] | None) -> list[str]:
    """Validate a user's choice."""
    names = FAMILIES if families is None else list(families) if is_sequence(families) else []
    if not names:
        raise InputError(f"families must be a list of some of: {', '.join(FAMILIES)}")
    return list(dict.fromkeys(choice("a family", name, FAMILIES) for name in names))


class SolverCheck:
    """A solver, and the validated options of `check_solver`."""

    def __init__(self, solve: Solve, examples: Any, seed: Any, dtype: Any, share: Any) -> None:
        if not callable(solve):
            raise InputError(f"solve must be a function of X and y, not {quoted(solve)}")
        self._solve, self._dtype = solve, _SMALL.held_by(dtype).floats.dtype
        self._limits = whole("examples", examples, 1), whole("seed", seed, 0)
        self._share = rational("margin_share", 0 if share is None else share)
        if not 0 <= self._share <= 1:
            raise InputError(f"margin_share must be from 0 to 1, not {shown(self._share)}")

    def report(self, families: Sequence[str], deadline: Deadline) -> SolverReport:
        """Try each family in turn."""
        found = {
            name: falsify(self._fault, self._family(name), *self._limits, name, deadline.show)
            for name in families
        }
        failures = {k: Failure(v.example, v.fault) for k, v in found.items() if v.fault is not None}
        return SolverReport({name: each.tried for name, each in found.items()}, failures)

    def as_test(self, family: str) -> Callable[[], None]:
        """Return a test of one family, under the name that pytest shows."""

        def test() -> None:
            __tracebackhide__ = True
            if failure := self.report([family], Deadline()).failures.get(family):
                raise AssertionError(f"{family}: {failure}")

        test.__name__ = family
        return test

    def _family(self, name: str) -> st.SearchStrategy[Example]:
        if name in SHAPES:
            _, rows, _, columns, _ = _SMALL
            return degenerate_datasets(
                shapes=[name], max_size=rows, max_dimension=columns, dtype=self._dtype
            )
        # These are whole numbers with no thin gap, which any sound solver should pass.
        sizes = _LARGE if name == "large" else _SMALL
        apart = planted.separable(sizes, SMALL_INTEGERS, Hardness())
        mixed = planted.inseparable(sizes, SMALL_INTEGERS, False)
        mixed |= planted.barely_inseparable(sizes, SMALL_INTEGERS, Hardness())
        plain = {"separable": apart, "inseparable": mixed, "large": apart | mixed}
        return as_arrays(plain[name], self._dtype)

    def _fault(self, example: Example) -> str | None:
        X, y = example
        try:
            answer = self._solve(X.copy(), y.copy())
        except MemoryError:
            raise
        except Exception as error:
            return f"It raised {type(error).__name__}: {error}"
        best = root(example.margin_squared or Fraction(0))
        if answer is None:
            return f"It found no plane, but one has the margin {best.digits(6)}." if best else None
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise InputError(f"solve must return (coef, intercept) or None, not {quoted(answer)}")
        if not example.separable:
            return f"It gave a plane, but the {count(len(y), 'row')} are not separable."
        try:
            least = root(self._share**2 * (example.margin_squared or 0))
            assert_separates(answer[0], answer[1], X, y, least)
        except AssertionError as error:
            return str(error)
        except InputError as error:
            return f"Its plane is malformed: {error}"
        return None
