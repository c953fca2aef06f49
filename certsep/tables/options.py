"""The options that a table is read by."""

import io
import numbers
from dataclasses import dataclass
from fractions import Fraction

from certsep.errors import InputError
from certsep.exact.arguments import whole
from certsep.runtime.text import argument, quoted

Column = int | str
NUMBERS = ("decimal", "binary")
ON_MISSING = ("drop-rows", "drop-columns", "level", "error")
MARKS = (".", ",")
SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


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
        sheets = [] if self.sheet is None else [self.sheet]
        for column in (*self.named_columns(), *sheets):
            if isinstance(column, bool) or not isinstance(column, str | numbers.Integral):
                raise InputError(f"a column or sheet is a name or a number, not {quoted(column)}")
        for name, is_valid, wanted in (
            ("numbers", self.numbers in NUMBERS, "be decimal or binary"),
            ("on_missing", self.on_missing in (None, *ON_MISSING), f"be in {ON_MISSING}"),
            ("header", self.header in (None, True, False), "be True, False or None"),
            ("strict", self.strict in (True, False), "be True or False"),
            ("decimal", self.decimal in (None, *MARKS), "be '.' or ','"),
            ("separator", _is_separator(self.separator), "be tab, space or one symbol"),
            ("array", isinstance(self.array, str | None), "be a name"),
            ("missing", all(isinstance(text, str) for text in self.missing), "list texts"),
        ):
            if not is_valid:
                given = quoted(getattr(self, name))
                raise InputError(f"{argument(name)} must {wanted}, not {given}")
        if self.skip is not None:
            whole("skip", self.skip, 0)
        if self.encoding is not None:
            _require_encoding(self.encoding)

    def named_columns(self) -> list[Column]:
        """Return every column that an option mentions."""
        label = [] if self.label is None else [self.label]
        return [*label, *self.drop, *self.columns, *self.categorical]


def _is_separator(separator: object) -> bool:
    if not isinstance(separator, str):
        return separator is None
    symbol = SEPARATORS.get(separator, separator)
    return len(symbol) == 1 and symbol not in '"\r\n\0.+-' and not symbol.isalnum()


def _require_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "?")
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{argument('encoding')} {quoted(encoding)} is unknown") from None
