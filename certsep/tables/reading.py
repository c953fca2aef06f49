"""One file's reading: its options, and what was guessed, doubted or found in the way."""

import contextlib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from certsep.errors import InputError
from certsep.runtime.text import listing
from certsep.tables.options import ReadOptions


@dataclass
class Reading:
    """What is done to one file. `guessed` holds the options that would repeat the guesses."""

    where: str
    options: ReadOptions
    notices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    guessed: dict[str, Any] = field(default_factory=dict)
    set_aside: dict[str, int] = field(default_factory=dict)  # lines not read as rows, by cause
    obstacles: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # that settle the obstacles and the warnings

    def error(self, cause: str) -> InputError:
        """Return an error about the file."""
        return InputError(f"{self.where}: {cause}")

    def refuse(self, error: InputError, *flags: str) -> None:
        """Note an obstacle, and go on to look for others."""
        if str(error) not in self.obstacles[:1]:  # a column may fail as the label and as a feature
            self.obstacles.append(str(error))
            self.flags += flags

    def refuse_if_strict(self, doubt: str, remedy: str, *flags: str) -> None:
        """Refuse something that needs a guess, if none is allowed. The flags end the remedy."""
        if self.options.strict:
            remedy = " ".join([remedy, *flags])
            self.refuse(self.error(f"{doubt}, and --strict allows no guess; {remedy}"), *flags)

    def warn(self, doubt: str, remedy: str, *flags: str) -> None:
        """Point at something that is read as it stands, but may be a mistake."""
        self.refuse_if_strict(doubt, remedy)
        self.flags += flags
        if not self.options.strict:
            self.warnings.append(f"{doubt}; {remedy}")

    @contextlib.contextmanager
    def gathering(self) -> Iterator[None]:
        """End a block with one error for all its obstacles, which names the guesses before them."""
        try:
            yield
        except InputError as error:
            self.refuse(error)
        if not self.obstacles:
            return
        found, message = [*self.obstacles, *self.warnings], self.obstacles[0]
        if len(found) > 1:
            causes = [each.removeprefix(self.where).lstrip(":, ") for each in found]
            numbered = listing([f"({k}) {cause}" for k, cause in enumerate(causes, 1)])
            message = f"{self.where} has {len(found):,} obstacles: {numbered}"
            if self.flags:
                message += f". Together, try {shlex.join(self.flags)}"
        if self.notices:
            message += f" (read so far: {'; '.join(self.notices)})"
        raise InputError(message)
