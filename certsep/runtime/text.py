"""Numbers, lists, users' values and options as they stand in a sentence."""

import contextlib
import functools
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

NameRows = Callable[[Sequence[int]], str]
_Result = TypeVar("_Result")


class Caller(NamedTuple):
    """What the user called, which decides whether an option is a flag or a keyword."""

    is_command: bool = False
    takes: Collection[str] = ()  # its own options, written as keywords
    otherwise: str = ""  # in Python, the function for the options that it does not take


_CALLER: ContextVar[Caller] = ContextVar("caller", default=Caller())  # noqa: B039
_OTHER_NAMES = {"depth": "depths", "layers": "layer", "max_bias": "max_biases", "width": "widths"}


def count(number: int, noun: str) -> str:
    """Write a number with its noun."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listing(items: Sequence[object], most: int = 12) -> str:
    """List the first few items."""
    shown, more = ", ".join(map(str, items[:most])), len(items) - most
    return f"{shown} and {more:,} more" if more > 0 else shown


def named(noun: str, items: Sequence[object]) -> str:
    """Name a few things of one kind: "line 3", or "lines 3, 4"."""
    return f"{noun if len(items) == 1 else noun + 's'} {listing(items)}"


def by_position(rows: Sequence[int]) -> str:
    """Name rows by their positions in X."""
    return f"{named('row', rows)} (counted from 0)"


def table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Line cells up under their titles."""
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    lines = [titles, ["-" * width for width in widths], *rows]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def printable(value: object) -> str:
    """Write a value so that it cannot break a line or steer a terminal."""
    text = str(value)
    return text if text.isprintable() and text else ascii(text)


def quoted(value: object) -> str:
    """Show a value in a message, on one short line."""
    try:
        text = " ".join(repr(value).split())
    except ValueError:  # it holds an int past CPython's limit on digits
        text = f"a long {type(value).__name__}"
    return text if len(text) <= 40 else text[:37] + "..."


def in_command() -> bool:
    """Tell whether the user ran the command, for advice that differs by more than a name."""
    return _CALLER.get().is_command


def argument(name: str) -> str:
    """Name what was given a bad value: by its flag if the running verb has one."""
    own = _verbs_name(name)
    return _flag(own) if in_command() and own in _CALLER.get().takes else name


def option(keyword: str, value: object = ...) -> str:
    """Spell an option in advice: ``--skip 2`` and ``--skip``, or ``skip=2`` and ``skip=...``."""
    return options_together([(keyword, value)])


def options_together(settings: Iterable[tuple[str, object]]) -> str:
    """Spell options for one call. A flag may repeat, whereas a keyword takes a list."""
    caller, settings = _CALLER.get(), list(dict.fromkeys(settings))
    if caller.is_command:
        return shlex.join(word for k, value in settings for word in typed(_verbs_name(k), value))
    values: dict[str, list[str]] = {}
    for keyword, value in settings:
        values.setdefault(keyword, []).append(_literal(value))
    text = ", ".join(f"{k}=[{', '.join(v)}]" if v[1:] else f"{k}={v[0]}" for k, v in values.items())
    if caller.otherwise and not values.keys() <= set(caller.takes):
        return f"{caller.otherwise}(..., {text})"
    return text


def typed(keyword: str, value: object) -> list[str]:
    """Return the words that give an option this value in the command."""
    if value is ... or isinstance(value, bool):
        return [_flag(keyword if value else f"no_{keyword}")]
    items = value if isinstance(value, tuple) else [value]
    return [word for item in items for word in (_flag(keyword), str(item))]


def _verbs_name(keyword: str) -> str:
    other = _OTHER_NAMES.get(keyword, keyword)
    return other if other in _CALLER.get().takes else keyword


def _flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _literal(value: object) -> str:
    if isinstance(value, str):
        text = repr(str(value))
        return text if '"' in text else f'"{text[1:-1]}"'
    return "..." if value is ... else repr(value)


@contextlib.contextmanager
def called_as(caller: Caller) -> Iterator[None]:
    """Spell options for this caller within a block."""
    token = _CALLER.set(caller)
    try:
        yield
    finally:
        _CALLER.reset(token)


def for_same_caller(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """Make a function spell options as is done here, in whichever thread or process it runs."""
    return functools.partial(_call_as, _CALLER.get(), function)


def _call_as(caller: Caller, function: Callable[..., _Result], *arguments: Any) -> _Result:
    with called_as(caller):
        return function(*arguments)
