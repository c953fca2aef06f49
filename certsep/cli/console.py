"""Results go to stdout; notices and progress go to stderr."""

from __future__ import annotations

import contextlib
import enum
import json
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

import click
from click.core import ParameterSource

from certsep.errors import InputError
from certsep.report.records import FORMAT

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


class Exit(enum.IntEnum):
    """The exit codes."""

    PROVED = 0
    REJECTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    INTERNAL = 4
    INTERRUPTED = 130


def refuse_flags(names: Iterable[str], why: str) -> None:
    """Refuse any of these options that was given, rather than ignore it."""
    for name in names:
        if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
            raise InputError(f"--{name.replace('_', '-')} {why}")


def answer(text: str, record: dict[str, Any], as_json: bool) -> None:
    """Print the result in words or as JSON."""
    _write(json.dumps({"format": FORMAT, **record}) if as_json else text, sys.stdout)


def notice(text: str) -> None:
    """Print one line that is not the result."""
    shown = (c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))
    _write("".join(shown), sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"  # a label must not be lost to a narrow terminal
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), stream)


@contextlib.contextmanager
def progress() -> Iterator[Callable[[str], None] | None]:
    """On a terminal, show the current activity and the time on one line, after the first second."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    done = threading.Event()
    # tqdm would show nothing on a terminal that reports no size.
    width, height = shutil.get_terminal_size()
    layout = "[{elapsed}] {desc}"
    with tqdm(
        bar_format=layout, ncols=width - 1, nrows=height, delay=1, leave=False, miniters=0
    ) as line:

        def keep_time() -> None:
            while not done.wait(0.2):
                line.update(0)

        clock = threading.Thread(target=keep_time, daemon=True)
        clock.start()
        try:
            yield lambda activity: line.set_description_str(activity, refresh=False)
        finally:
            done.set()
            clock.join()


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
