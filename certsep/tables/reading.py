"""One file's reading: its options, and what was guessed, doubted or found in the way."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from certsep.errors import InputError
from certsep.runtime.text import listing, option, options_together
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
    settings: list[tuple[str, Any]] = field(default_factory=list)  # that settle what was found

    def error(self, cause: str) -> InputError:
        """Return an error about the file."""
        return InputError(f"{self.where}: {cause}")

    def refuse(self, error: InputError, **settings: Any) -> None:
        """Note an obstacle, and go on to look for others."""
        if str(error) not in self.obstacles[:1]:  # a column may fail as the label and as a feature
            self.obstacles.append(str(error))
            self.settings += settings.items()

    def refuse_if_strict(self, doubt: str, remedy: str, **settings: Any) -> None:
        """Refuse something that needs a guess, if none is allowed. Settings end the remedy."""
        if self.options.strict:
            cause = f"{doubt}, and {option('strict', True)} allows no guess; {remedy}"
            self.refuse(self.error(cause + options_together(settings.items())), **settings)

    def warn(self, doubt: str, remedy: str, **settings: Any) -> None:
        """Point at something that is read as it stands, but may be a mistake."""
        self.refuse_if_strict(doubt, remedy)
        self.settings += settings.items()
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
            if self.settings:  # a keyword replaces the list that was given, so that is repeated
                lists = [name for name in ("drop", "categorical") if name in dict(self.settings)]
                given = [(name, each) for name in lists for each in getattr(self.options, name)]
                message += f". Together, try {options_together(given + self.settings)}"
        if self.notices:
            message += f" (read so far: {'; '.join(self.notices)})"
        raise InputError(message)
