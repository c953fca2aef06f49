"""The search for counterexamples, by Hypothesis."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from certsep.audit.choosing import chosen
from certsep.audit.reproduction import reproduction
from certsep.audit.statements import STATEMENTS
from certsep.coq.proved import MACHINE_CHECKED
from certsep.errors import InputError
from certsep.exact.arguments import rational, whole
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import shows_progress
from certsep.runtime.text import count, quoted
from certsep.theory.quantity import Quantity, rounded_down

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Statement = Callable[[Any, Any], Any]
_DIMENSIONS = 1, 4  # of the data that a user's statement gets by default


@dataclass(frozen=True, repr=False)
class Hunt:
    """The outcome of one search. Finding nothing is evidence, and no proof.

    Attributes
    ----------
    statement : str
        The first line of the function's docstring, or its name.
    examples : int
        How many data sets were drawn. A statement that says True or False stops at its first
        counterexample.
    counterexample : (X, y) or None
        The simplest that was found.
    reproduction : str or None
        A Python program that fails on it.
    least : Quantity or None
        For a statement that gives a ratio, the least that was found. Below 1 the bound is false.
    example : (X, y) or None
        The data that has it.
    steps : int
        How many more data sets the local search tried.
    machine_checked : str or None
        The theorem in Coq that proves a built-in statement for all inputs, if there is one.
    """

    statement: str
    examples: int
    counterexample: tuple[Any, Any] | None
    reproduction: str | None
    least: Quantity | None = None
    example: tuple[Any, Any] | None = None
    steps: int = 0
    machine_checked: str | None = None

    def __str__(self) -> str:
        lines, where = [self.statement], f" at example {self.examples:,}"
        tried = f"{self.examples:,} examples"
        if self.machine_checked:
            lines.append(f"  Machine-checked in Coq for all inputs, as {self.machine_checked}.")
        if self.least is not None and self.example is not None:
            shape = " x ".join(map(str, np.shape(self.example[0])))
            lines.append(f"  Least achieved / bound: {self.least.digits(6)}, on {shape} points.")
            tried, where = f"{tried} and {count(self.steps, 'step')} of local search", ""
        if self.reproduction is None:
            return "\n".join([*lines, f"  Counterexamples: none in {tried}."])
        found = f"  Counterexample found{where}, and shrunk. To reproduce it:"
        return "\n".join([*lines, found, "", self.reproduction])

    def __repr__(self) -> str:
        found = "a counterexample" if self.counterexample else "none"
        least = "" if self.least is None else f"; least ratio {self.least.digits(6)}"
        return f"<Hunt: {found} in {self.examples:,} examples{least}>"


@shows_progress
def hunt(
    statement: Statement | None = None,
    *,
    examples: int = 200,
    seed: int = 0,
    datasets: SearchStrategy[Any] | None = None,
    only: Sequence[str] | None = None,
) -> tuple[Hunt, ...]:
    """Search generated data for counterexamples to a statement, and shrink the first found.

    Parameters
    ----------
    statement : callable, optional
        ``statement(X, y)`` returns whether it holds of one data set. It may call
        ``hypothesis.assume`` for its hypotheses, and a failed ``assert`` counts as False. By
        default, each of the statements that certsep relies on is given to `tighten` in turn.
    examples : int
        How many data sets to try for each statement.
    seed : int
    datasets : strategy, optional
        What to draw ``X, y`` from. By default two classes in the unit ball: some from
        `certsep.testing.delta_separated_datasets`, and some that are hard for the theorems.
    only : list of str, optional
        Names of the built-in statements to try, such as ``"Theorem 2.3"``.

    Returns
    -------
    tuple of Hunt
        One for each statement.

    Examples
    --------
    >>> from certsep.theory import relu_separator
    >>> def margin_reaches_gamma(X, y):
    ...     built = relu_separator(X, y, "closed-form")
    ...     return built.margin >= built.gamma
    >>> (found,) = hunt(margin_reaches_gamma)
    >>> margin_reaches_gamma(*found.counterexample)
    False
    """
    search = Search(examples, seed, None, Deadline())
    if statement is None:
        if datasets is not None:
            raise InputError("datasets needs a statement, since each built-in one has its own")
        return tuple(search.built_in(only))
    if only is not None:
        raise InputError("only chooses among the built-in statements, so it takes no statement")
    return (search.refute(statement, datasets),)


@shows_progress
def tighten(
    ratio: Statement,
    *,
    examples: int = 200,
    seed: int = 0,
    steps: int | None = None,
    datasets: SearchStrategy[Any] | None = None,
) -> Hunt:
    """Search for the data on which a bound is tightest, or false.

    Hypothesis is steered by the ratio, and the best of its examples are improved by local search.

    Parameters
    ----------
    ratio : callable
        ``ratio(X, y)`` returns achieved / bound, as a number or a `certsep.theory.Quantity`, so
        that the bound is false where it is below 1. For an upper bound return bound / achieved.
        It may call ``hypothesis.assume`` for its hypotheses.
    examples, seed, datasets
        As for `hunt`.
    steps : int, optional
        How many changes the local search tries. It moves, adds, removes and relabels rows, and
        scales them all. It keeps the dimension and the classes, and gives no point two labels.
        By default twice `examples`; or 0 with your own `datasets`, which it would leave.

    Returns
    -------
    Hunt
        With the `least` ratio and its `example`, and a `counterexample` if that is below 1.

    Examples
    --------
    >>> from certsep.theory import geometry
    >>> def diameter_over_delta(X, y):
    ...     found = geometry(X, y)
    ...     return 4 * found.radius_squared / found.delta_squared
    >>> found = tighten(diameter_over_delta, examples=20)
    >>> 1 <= found.least < 1.1, found.counterexample
    (True, None)
    """
    return Search(examples, seed, steps, Deadline()).tighten(ratio, datasets)


class Search:
    """The validated options of a hunt. Hypothesis is imported only when one runs."""

    def __init__(self, examples: Any, seed: Any, steps: Any, deadline: Deadline) -> None:
        self._examples, self._seed = whole("examples", examples, 1), whole("seed", seed, 0)
        self._steps, self._show = None if steps is None else whole("steps", steps, 0), deadline.show

    def built_in(self, only: Sequence[str] | None) -> Iterator[Hunt]:
        """Tighten each statement that certsep relies on, on two and three classes."""
        from certsep.audit.datasets import hard_datasets, landmarks

        names = {_title(each).partition(":")[0]: each for each in STATEMENTS}
        for name in chosen(only, list(names)):
            ratio = names[name]
            dimensions = STATEMENTS[ratio] or 1, STATEMENTS[ratio] or 5
            drawn = hard_datasets(2, *dimensions) | hard_datasets(3, *dimensions)
            found = self._tighten(ratio, drawn, landmarks(*dimensions), self._examples)
            yield replace(found, machine_checked=MACHINE_CHECKED.get(name))

    def refute(self, statement: Statement, datasets: SearchStrategy[Any] | None) -> Hunt:
        """Hunt against a statement that says True or False."""
        from certsep.testing.searching import falsify

        def fault_of(data: Any) -> str | None:
            try:
                answer = _called(statement, *data)
            except AssertionError:
                return "an assertion failed"
            if not isinstance(answer, bool | np.bool_):
                raise InputError(f"{name} must return True or False, not {quoted(answer)}")
            return None if answer else "it is false"

        name, drawn = _name(statement), _strategy(datasets)
        found = falsify(fault_of, drawn, self._examples, self._seed, name, self._show)
        if found.fault is None:
            return Hunt(_title(statement), found.tried, None, None)
        X, y = found.example
        return Hunt(_title(statement), found.tried, (X, y), reproduction(statement, X, y))

    def tighten(self, ratio: Statement, datasets: SearchStrategy[Any] | None) -> Hunt:
        """Hunt against a statement that gives a ratio."""
        from certsep.audit.datasets import landmarks

        if datasets is not None:
            return self._tighten(ratio, _strategy(datasets), [], 0)
        return self._tighten(ratio, _strategy(None), landmarks(*_DIMENSIONS), 2 * self._examples)

    def _tighten(
        self, ratio: Statement, drawn: SearchStrategy[Any], fixed: Sequence[Any], usual_steps: int
    ) -> Hunt:
        from certsep.audit.tightening import Tightening

        def measure(X: Any, y: Any) -> Quantity:
            value = _called(ratio, X, y)
            if isinstance(value, Quantity):
                return value
            return rounded_down(rational(f"the ratio that {name} returns", value))

        name, steps = _name(ratio), usual_steps if self._steps is None else self._steps
        search = Tightening(measure, name, self._seed, self._show)
        examples = search.draw(drawn, self._examples, fixed)
        if steps:
            search.improve(steps)
        best, simplest = search.best, search.counterexample
        program = reproduction(ratio, *simplest, " >= 1") if simplest else None
        return Hunt(_title(ratio), examples, simplest, program, best.ratio, best.data, steps)


def _strategy(datasets: Any) -> SearchStrategy[Any]:
    from hypothesis.strategies import SearchStrategy

    from certsep.audit.datasets import hard_datasets

    if datasets is None:
        return hard_datasets(2, *_DIMENSIONS)
    if not isinstance(datasets, SearchStrategy):
        raise InputError(f"datasets must be a Hypothesis strategy, not {type(datasets).__name__}")
    return datasets


def _name(statement: Statement) -> str:
    if not callable(statement):
        raise InputError(f"statement must be a function of X and y, not {quoted(statement)}")
    return getattr(statement, "__name__", type(statement).__name__)


def _title(statement: Statement) -> str:
    doc = inspect.getdoc(statement) if inspect.isroutine(statement) else None
    return (doc or _name(statement)).splitlines()[0]


def _called(statement: Statement, X: Any, y: Any) -> Any:
    try:
        return statement(*copy.deepcopy((X, y)))
    except Exception as error:
        error.add_note(f"{_name(statement)} was called with X = {X!r}, y = {y!r}")
        raise
