"""Timing in a fresh process, so that memory is weighed alone and a slow run can be stopped."""

import math
import multiprocessing
import statistics
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from timing import timed
from workloads import MissingDataError

Answer = Callable[[], Any]  # reads the result, off the clock
Task = Callable[[], Answer]
MOST_RUNS, ENOUGH_SECONDS = 15, 1.5


class Result(NamedTuple):
    """The median time, the answer and the peak memory. Without them, `failure` says why."""

    seconds: float = math.inf
    answer: Any = None
    megabytes: int = 0
    failure: str = ""

    def __str__(self) -> str:
        return self.failure or f"{self.seconds:.2f} s, {self.megabytes} MB, {self.answer}"


def measure(prepare: Callable[[], Task], limit: float) -> Result:
    """Prepare a task in a new process, and time it there. A run is stopped at the limit."""
    context = multiprocessing.get_context("spawn")
    mine, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_repeat, args=(prepare, theirs))
    process.start()
    theirs.close()
    result = mine.recv()
    try:
        while mine.poll(limit):
            result = mine.recv()
    except EOFError:
        return result or Result(failure="failed")
    finally:
        process.kill()
        process.join()
    return result or Result(failure=f"over {limit:.0f} s")


def _repeat(prepare: Callable[[], Task], pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    times: list[float] = []
    try:
        task = prepare()
        pipe.send(None)
        while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
            answer, taken = timed(task)
            times.append(taken)
            megabytes = _peak_megabytes()
            pipe.send(Result(statistics.median(times), answer(), megabytes))
    except MissingDataError as error:
        pipe.send(Result(failure=f"skipped, since {error}"))
    except Exception as error:
        pipe.send(Result(failure=f"failed: {error}"))


def _peak_megabytes() -> int:
    """Ask Linux, whose `getrusage` would count the parent's peak too."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024
