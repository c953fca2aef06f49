"""Talking to the user: results on stdout, notices and progress on stderr, and exit codes."""

import contextlib
import enum
import json
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any, TextIO

import click

from certsep.errors import InputError
from certsep.runtime.deadline import Deadline
from certsep.runtime.progress import progress_line

_JSON_FORMAT = 1


class Exit(enum.IntEnum):
    """The exit codes."""

    PROVED = 0
    REJECTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    INTERNAL = 4
    INTERRUPTED = 130


def answer(text: str, record: dict[str, Any], as_json: bool) -> None:
    """Print the result in words or as JSON."""
    try:
        _write(json.dumps({"format": _JSON_FORMAT, **record}) if as_json else text, sys.stdout)
    except OSError as error:  # for a broken pipe click would exit with 1, which means "false"
        raise InputError(f"cannot write the answer: {error.strerror or error}") from None


def notice(text: str) -> None:
    """Print one line that is not the result, if there is anywhere to print it."""
    shown = (c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))
    with contextlib.suppress(OSError):
        _write("".join(shown), sys.stderr)


def _write(text: str, stream: TextIO | None) -> None:
    if stream is None or stream.closed:
        raise OSError("standard output is closed")
    encoding = stream.encoding or "utf-8"  # a label must not be lost to a narrow terminal
    try:
        click.echo(text.encode(encoding, "backslashreplace").decode(encoding), stream)
    except OSError:
        stream.close()  # or Python would flush it again at exit, and change the exit code
        raise


@contextlib.contextmanager
def progress(seconds: float | None = None) -> Iterator[Deadline]:
    """Yield a deadline that, on a terminal and after a second, shows the activity and the time."""
    is_terminal = sys.stderr is not None and not sys.stderr.closed and sys.stderr.isatty()
    with progress_line() if is_terminal else contextlib.nullcontext():
        yield Deadline(seconds)


@contextlib.contextmanager
def killable() -> Iterator[None]:
    """Let Ctrl-C end the process at once, even inside a solver. Write no file in this block."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def solving(seconds: float | None = None) -> Iterator[Deadline]:
    """Show progress, and be `killable`."""
    with progress(seconds) as deadline, killable():
        yield deadline
