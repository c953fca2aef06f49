"""The time limit and the progress line of one run."""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar

from certsep.runtime import limits

SHOW: ContextVar[Callable[[str], None] | None] = ContextVar("show", default=None)
"""Where a deadline reports its activity, unless it is given a place of its own."""


class OutOfTimeError(Exception):
    """Unwinds a run to its start, which reports what was proved."""


class OutOfRoomError(Exception):
    """Unwinds a run likewise, when the next step would have to make too much of a table dense."""


class Deadline:
    """Long loops call `tick`, which reports progress and enforces the time limit."""

    def __init__(
        self, seconds: float | None = None, show: Callable[[str], None] | None = None
    ) -> None:
        self.seconds = math.inf if seconds is None else seconds
        self._end = time.monotonic() + self.seconds
        self._show = show

    def remaining(self) -> float:
        """Return the seconds left, which are infinite without a limit."""
        return max(self._end - time.monotonic(), 0.0)

    def tick(self, activity: str | None = None) -> None:
        """Report the activity, or raise `OutOfTimeError` if no time is left."""
        if not self.remaining():
            raise OutOfTimeError
        if activity:
            self.show(activity)

    def explain(self, error: Exception) -> str:
        """Say which limit ended a run."""
        if isinstance(error, OutOfRoomError):
            return f"the limit of {limits.MAX_TABLE_CELLS:,} cells made dense was reached"
        return f"the time limit of {self.seconds:g} s was reached"

    def show(self, activity: str) -> None:
        """Report an activity that the time limit must not cut short."""
        if show := self._show or SHOW.get():
            show(activity)
