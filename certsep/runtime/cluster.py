"""Running tasks on a Dask cluster, which needs the extra "dask"."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import Any

from certsep.errors import InputError, UndecidedError
from certsep.runtime.files import import_extra

distributed = import_extra("distributed", "dask", "a Dask scheduler")

_PATIENCE = 5  # seconds to reach the scheduler, and then for it to have a worker


class _Preload(distributed.WorkerPlugin):  # type: ignore[misc, name-defined]
    """Makes one call on every worker, including those that join or restart later."""

    def __init__(self, install: Callable[[], None]) -> None:
        self._install = install

    def setup(self, worker: Any) -> None:
        self._install()


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """Connect to a scheduler that has a worker."""
    try:
        client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError(f"the scheduler has no workers; run: dask worker {address}") from None
        yield client


@contextlib.contextmanager
def preloaded(client: Any, key: str, install: Callable[[], None]) -> Iterator[tuple[Any, int]]:
    """Call `install` on every worker, and yield an executor with its number of threads."""
    try:
        client.register_plugin(_Preload(install), name=key)
    except ImportError as error:
        raise InputError(f"every Dask worker needs certsep installed: {error}") from None
    try:
        yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 2)
    except (distributed.KilledWorker, OSError, distributed.client.ClosedClientError) as error:
        raise UndecidedError(f"the workers were lost ({type(error).__name__})") from error
    finally:
        if client.status == "running":
            with contextlib.suppress(OSError):
                client.unregister_worker_plugin(key)


def watcher(client: Any) -> Callable[[], None]:
    """Return a test that warns once each time the cluster is left without workers.

    The run goes on waiting, since a cluster may restart its workers or scale up again.
    """
    had_workers = True

    def watch() -> None:
        nonlocal had_workers
        has_workers = bool(client.nthreads())
        if had_workers and not has_workers:
            logging.getLogger("certsep").warning(
                "the Dask cluster has no workers left; waiting for one to join"
            )
        had_workers = has_workers

    return watch
