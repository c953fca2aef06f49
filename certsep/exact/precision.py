"""Arb's working precision, which is one setting for the whole process."""

import contextlib
import threading
from collections.abc import Iterator

from flint import ctx

_LOCK = threading.RLock()


@contextlib.contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Work with at least this many bits, and then restore the precision.

    Threads take turns, or one would restore what another had set. It is never lowered, since the
    caller's own threads may be using it.
    """
    with _LOCK, ctx.workprec(max(bits, ctx.prec)):
        yield
