"""One file's reading: its options, and what was guessed, doubted or found in the way."""

import contextlib
import numbers
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from certsep.errors import InputError
from certsep.exact.arguments import whole
from certsep.runtime.text import argument, listing, option, options_together, quoted

Column = int | str
NUMBERS = ("decimal", "binary")
ON_MISSING = ("drop-rows", "drop-columns", "level", "error")
MARKS = (".", ",")
SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_SEPARATOR = re.compile(r'tab|\\t|space|_|[^\w"\r\n\0.+-]')


@dataclass(frozen=True)
class ReadOptions:
    """The options of `load_data`. An unlabelled file is one whole set of points."""

    label: Column | None = None
    drop: tuple[Column, ...] = ()
    columns: tuple[Column, ...] = ()
    categorical: tuple[Column, ...] = ()
    missing: tuple[str, ...] = ()
    on_missing: str | None = None
    numbers: str = "decimal"
    divide: Fraction = Fraction(1)
    strict: bool = False
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    skip: int | None = None
    header: bool | None = None
    sheet: Column | None = None
    array: str | None = None
    labelled: bool = True
    measured: bool = False  # whether any column of numbers can be the label, as a count can

    def __post_init__(self) -> None:
        for column in (*self.named_columns(), 0 if self.sheet is None else self.sheet):
            if isinstance(column, bool) or not isinstance(column, str | numbers.Integral):
                raise InputError(f"a column or sheet is a name or a number, not {quoted(column)}")
        separator = "," if self.separator is None else str(self.separator)
        for name, is_valid, wanted in (
            ("numbers", self.numbers in NUMBERS, "be decimal or binary"),
            ("on_missing", self.on_missing in (None, *ON_MISSING), f"be in {ON_MISSING}"),
            ("header", self.header in (None, True, False), "be True, False or None"),
            ("strict", self.strict in (True, False), "be True or False"),
            ("decimal", self.decimal in (None, *MARKS), "be '.' or ','"),
            ("separator", _SEPARATOR.fullmatch(separator), "be tab, space or one symbol"),
            ("array", isinstance(self.array, str | None), "be a name"),
            ("missing", all(isinstance(text, str) for text in self.missing), "list texts"),
        ):
            if not is_valid:
                raise InputError(f"{argument(name)} must {wanted}, not {quoted(vars(self)[name])}")
        if self.skip is not None:
            whole("skip", self.skip, 0)

    def named_columns(self) -> list[Column]:
        """Return every column that an option mentions."""
        label = [] if self.label is None else [self.label]
        return [*label, *self.drop, *self.columns, *self.categorical]


@dataclass
class Reading:
    """What is done to one file. `guessed` holds the options that would repeat the guesses."""

    where: str
    options: ReadOptions
    has_labels_apart: bool = False  # in another file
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
