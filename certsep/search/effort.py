"""A limit on a search that is a count of its steps, so that a run can be repeated exactly."""

from dataclasses import dataclass

from certsep.runtime.deadline import Deadline


class OutOfEffortError(Exception):
    """Unwinds a search to its start, which reports what was proved."""


@dataclass
class Effort:
    """The simplex steps that are allowed, those that were taken, and the time limit."""

    allowed: int
    deadline: Deadline
    spent: int = 0

    def begin(self, steps: int) -> None:
        """Count work that is about to start, or raise if no effort or time is left."""
        self.deadline.tick()
        if self.spent >= self.allowed:
            raise OutOfEffortError
        self.spent += steps
