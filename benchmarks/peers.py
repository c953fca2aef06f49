"""Time certsep beside its peers: python benchmarks/peers.py [WORKLOAD ...].

Every contestant gets a fresh process with the same threads, and one tiny problem to warm up on.
"""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import os
import resource
import signal
import statistics
import sys
import time
import warnings
from multiprocessing.connection import Connection
from typing import NamedTuple

from contestants import OURS, PEERS
from workloads import WORKLOADS, MissingDataError, gaussian

ACCURATE = 1e-6
MOST_SECONDS, LEAST_SECONDS = 90, 5  # between these, a peer gets 1.5 times the baseline so far


class Result(NamedTuple):
    """One contestant on one workload. Without a result, `failure` says why."""

    seconds: float = math.inf
    margin: float | None = None
    megabytes: int = 0
    failure: str = ""

    def error(self, truth: float) -> float:
        """Return the margin's relative error, which is infinite for a wrong verdict."""
        if self.failure or self.margin is None or bool(self.margin) != bool(truth):
            return math.inf
        return abs(self.margin / truth - 1) if truth else 0


def _compete(name: str, workload: str, pipe: Connection) -> None:
    os.setsid()  # so that a solver's own children can be stopped with it
    warnings.simplefilter("ignore")
    contestant, (X, y), times = (OURS | PEERS)[name], WORKLOADS[workload](), list[float]()
    try:
        contestant(*gaussian(200, 80, 1))
        pipe.send("started")
        while len(times) < 7 and sum(times) < 3:
            start = time.perf_counter()
            answer = contestant(X, y)
            times.append(time.perf_counter() - start)
            pipe.send(
                Result(statistics.median(times), None, _peak_megabytes())._replace(margin=answer())
            )
    except Exception as error:
        pipe.send(Result(failure="not installed" if _is_missing(error) else "failed"))


def _is_missing(error: Exception) -> bool:
    return isinstance(error, ImportError | FileNotFoundError) or "not installed" in str(error)


def _peak_megabytes() -> int:
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return max(resource.getrusage(each).ru_maxrss for each in whose) // 1024


def measure(name: str, workload: str, limit: float) -> Result:
    """Run one contestant, and stop it at the limit."""
    context = multiprocessing.get_context("spawn")
    mine, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_compete, args=(name, workload, theirs))
    process.start()
    theirs.close()
    result = mine.recv()
    try:
        while mine.poll(limit):
            result = mine.recv()
    except EOFError:
        return result if isinstance(result, Result) else Result(failure="failed")
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
    return result if isinstance(result, Result) else Result(failure=f"over {limit:.0f} s")


def compare(workload: str) -> None:
    """Print each contestant's time, error and memory, and then certsep's lead."""
    results = {name: measure(name, workload, 600) for name in OURS}
    truth, best, baseline = results["exact"].margin or 0, math.inf, "no peer"
    for name in PEERS:
        result = measure(name, workload, min(max(1.5 * best, LEAST_SECONDS), MOST_SECONDS))
        if result.error(truth) <= ACCURATE and result.seconds < best:
            best, baseline = result.seconds, name
        results[name] = result
    print(f"# {workload}: {f'margin {truth:.9g}' if truth else 'inseparable'}")
    for name, result in results.items():
        error = result.error(truth)
        verdict = "verdict only" if result.margin is None and truth else "wrong verdict"
        accuracy = f"error {error:.0e}" if error < math.inf else verdict
        figures = f"{result.seconds:.3g} s, {accuracy}, {result.megabytes} MB"
        print(f"{name:9} {result.failure or figures}")
    leads = (f"{name} {min(best, MOST_SECONDS) / results[name].seconds:.1f}x" for name in OURS)
    print(f"lead over {baseline}: {'at least ' * (best == math.inf)}{', '.join(leads)}", flush=True)


if __name__ == "__main__":
    for each in sys.argv[1:] or WORKLOADS:
        try:
            WORKLOADS[each]()
        except MissingDataError as error:
            print(f"# {each}: skipped, since {error}")
        else:
            compare(each)
