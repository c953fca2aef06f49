"""Calling a library in a helper process, which a damaged file can crash or fill without harm.

The helper is kept for the next call, and ends with its standard input. `multiprocessing` would
not do: it needs a guard in the user's script, and refuses to start from a pool's worker.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import for_same_caller

_Result = TypeVar("_Result")
_idle: dict[int, Any] = {}  # by the id of the process that started it, since a fork must not share


def isolated(function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Return what a module's function does. Any failure but bad input is a ValueError."""
    helper = _idle.pop(os.getpid(), None)
    if helper is None or helper.poll() is not None:
        helper = _start()
    sizes = {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}
    call = for_same_caller(function), arguments, sizes, _folder()
    try:
        _PlainPickler(helper.stdin, pickle.HIGHEST_PROTOCOL).dump(call)
        helper.stdin.flush()
        result: _Result | ValueError = pickle.load(helper.stdout)
    except BaseException as error:
        _stop(helper)
        if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
            raise ValueError("it is damaged, or expands past the limit on memory") from None
        raise
    if _idle.setdefault(os.getpid(), helper) is not helper:  # another thread was quicker
        _stop(helper)
    if isinstance(result, ValueError):
        raise result
    return result


class _PlainPickler(pickle.Pickler):
    """Sends an enum as its text or number, since the helper cannot import the user's script."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, str):
            return str, (str.__str__(value),)
        return (int, (int(value),)) if isinstance(value, int) else NotImplemented


def _folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # it was deleted, so no relative path is in use
        return os.sep


def _start() -> Any:
    command = [sys.executable, "-P", "-c", f"import {__name__} as helper; helper.serve()"]
    path, pipe = os.pathsep.join(map(os.path.abspath, sys.path)), subprocess.PIPE
    env = {**os.environ, "PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env)


def _stop(helper: Any) -> None:
    helper.kill()
    helper.stdin.raw.close()  # whatever was not sent is dropped
    helper.stdout.close()
    helper.wait()


@atexit.register
def _stop_idle() -> None:
    if helper := _idle.pop(os.getpid(), None):
        _stop(helper)


def serve() -> None:
    """Answer calls, as the helper."""
    warnings.simplefilter("ignore")
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # so that nothing a library prints is taken for an answer
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()


def _answer(function: Callable[..., Any], arguments: Any, sizes: dict[str, int], at: str) -> Any:
    vars(limits).update(sizes)
    memory = 2**31 + 4 * limits.MAX_FILE_BYTES
    if sys.platform == "linux":  # the others do not enforce such a limit
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (memory if hard < 0 else min(memory, hard), hard))
    try:
        with contextlib.chdir(at):  # the caller may have moved since the helper started
            return function(*arguments)
    except InputError as error:
        return error
    except MemoryError:
        return ValueError(f"it expands past the limit of {memory:,} bytes of memory")
    except Exception as error:
        return ValueError(str(error) or type(error).__name__)
