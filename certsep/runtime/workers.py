"""Running tasks here, or on any executor, with the data sent to each worker once."""

import collections
import contextlib
import functools
import itertools
import os
import signal
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass
from typing import Any, Protocol

from certsep.errors import InputError, UndecidedError
from certsep.runtime.text import for_same_caller


class Job(Protocol):
    """What all tasks share."""

    def run(self, kind: Any, number: int, /) -> Any:
        """Do one task."""


_Batch = tuple[Any, Sequence[int]]
_MOST_IN_BATCH, _MOST_JOBS = 16, 4
_QUIET_SECONDS = 2

_jobs: dict[str, Job] = {}  # in each worker


@dataclass(frozen=True)
class LocalProcesses:
    """Stands for this many new processes, which get the data as they start."""

    count: int


def _install(key: str, job: Job) -> None:
    _jobs[key] = job
    for old in list(_jobs)[:-_MOST_JOBS]:
        _jobs.pop(old, None)


def _run_batch(key: str, kind: Any, numbers: Sequence[int]) -> list[Any] | None:
    """Run some tasks, or return None if this worker has yet to get the job."""
    job = _jobs.get(key)
    return None if job is None else [job.run(kind, number) for number in numbers]


def _start_process(key: str, job: Job) -> None:
    import multiprocessing

    import scipy.optimize  # noqa: F401  (its own BLAS must be loaded to be limited)
    from threadpoolctl import threadpool_limits

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    _install(key, job)


class Workers:
    """Where one job's tasks run. Get it from `workers_for`."""

    def __init__(
        self, job: Job, key: str, executor: Any, count: int, watch: Callable[[], None] | None = None
    ) -> None:
        self._job, self._key, self._executor, self._count = job, key, executor, count
        self._watch = watch  # called whenever no result has come for a while

    def run(
        self, work: Iterable[tuple[Any, Iterable[int]]], size: int
    ) -> Iterator[tuple[Any, Any]]:
        """Yield each result as it comes. Tasks go in batches that suit this many, few at once."""
        if self._executor is None:
            yield from ((kind, self._job.run(kind, n)) for kind, numbers in work for n in numbers)
            return
        batches = _batches(work, min(size // (8 * self._count) + 1, _MOST_IN_BATCH))
        pending: dict[futures.Future[Any], _Batch] = {}
        missed, run_batch = collections.deque[_Batch](), for_same_caller(_run_batch)
        try:
            while True:
                while len(pending) < 3 * self._count and (
                    batch := missed.popleft() if missed else next(batches, None)
                ):
                    pending[self._executor.submit(run_batch, self._key, *batch)] = batch
                if not pending:
                    return
                done, _ = futures.wait(pending, _QUIET_SECONDS, futures.FIRST_COMPLETED)
                if not done and self._watch:
                    self._watch()
                for future in done:
                    batch = pending.pop(future)
                    if (results := future.result()) is None:
                        missed.append(batch)
                    yield from ((batch[0], result) for result in results or ())
                if missed:  # the worker that missed is idle, so it is the likeliest to get this
                    self._executor.submit(_install, self._key, self._job).result()
        except (futures.BrokenExecutor, futures.CancelledError) as error:
            raise UndecidedError(f"the workers were lost ({type(error).__name__})") from error
        finally:
            for future in pending:
                future.cancel()


def _batches(work: Iterable[tuple[Any, Iterable[int]]], size: int) -> Iterator[_Batch]:
    for kind, numbers in work:
        rest = iter(numbers)
        while batch := list(itertools.islice(rest, size)):
            yield kind, batch


@contextlib.contextmanager
def workers_for(job: Job, executor: Any) -> Iterator[Workers]:
    """Prepare no executor, local processes, a Dask client, or any concurrent.futures executor."""
    key = uuid.uuid4().hex
    if executor is None:
        yield Workers(job, key, None, 1)
    elif isinstance(executor, LocalProcesses):
        import multiprocessing  # which a run in one process need not wait for

        context = multiprocessing.get_context("spawn")  # HiGHS can hang after a fork
        pool = futures.ProcessPoolExecutor(executor.count, context, _start_process, (key, job))
        with pool:
            yield Workers(job, key, pool, executor.count)
    elif hasattr(executor, "register_plugin"):
        from certsep.runtime.cluster import preloaded, watcher

        with preloaded(executor, key, functools.partial(_install, key, job)) as (remote, count):
            yield Workers(job, key, remote, count, watcher(executor))
    elif isinstance(executor, futures.Executor):
        _install(key, job)  # threads need no more, nor do processes that are yet to be forked
        try:
            count = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
            yield Workers(job, key, executor, count)
        finally:
            _jobs.pop(key, None)
    else:
        raise InputError(
            "executor must be an executor of concurrent.futures or a Dask client, "
            f"not {type(executor).__name__}"
        )
