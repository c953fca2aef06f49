"""Timing one job in this process, and weighing a command. `isolation` times in a fresh process."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any


def timed(job: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Call a function once, and return its result and the seconds that it took."""
    start = time.perf_counter()
    return job(*arguments, **options), time.perf_counter() - start


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """Return the median time of a few runs."""
    return statistics.median(timed(job)[1] for _ in range(repeats))


def command_seconds(*command: Any, folder: str | None = None) -> float:
    """Time one run of a command, which must succeed."""
    return timed(subprocess.run, command, cwd=folder, check=True, capture_output=True)[1]


def peak_megabytes(*arguments: str, folder: str | None = None) -> int:
    """Run Python with these arguments, and return its peak memory."""
    # A child inherits its parent's peak, so a small process in between does the weighing.
    weigh = (
        "import resource as r, subprocess as s, sys; "
        "s.run(sys.argv[1:], check=True, capture_output=True); "
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    command = [sys.executable, "-S", "-c", weigh, sys.executable, *arguments]
    return int(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout)
