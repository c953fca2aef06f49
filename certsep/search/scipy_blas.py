"""Calling SciPy's linear algebra between NumPy's.

Each brings a BLAS with its own threads, which spin against the other's between small calls. That
can triple the time, so SciPy's calls get one thread.
"""

import contextlib
import threading
from collections.abc import Iterator

import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController

_POOLS, _LOCK = ThreadpoolController(), threading.RLock()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Limit every BLAS. Callers take turns, or one would restore another's limit."""
    with _LOCK, _POOLS.limit(limits=1):
        yield
