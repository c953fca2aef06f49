"""Recognising numbers and missing cells, in the many ways that people write them."""

import collections
import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

MISSING_AMONG_WORDS = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}
_MISSING_AMONG_NUMBERS = {"?", ".", "-nan", *map(str.lower, MISSING_AMONG_WORDS)}

_AS_ASCII = {0xFF01 + k: 0x21 + k for k in range(94)} | {0x2212: ord("-")}  # full-width; minus
_GROUPERS = " '\u00a0\u2009\u2019\u202f"
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9][0-9]{{0,2}}([{other}{_GROUPERS}])[0-9]{{3}}(\1[0-9]{{3}})*([{mark}][0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_NUMBER = re.compile(
    rf"[+-]?(?:(?:\d++(?:[.,{_GROUPERS}]\d++)*+\.?|[.,]\d++)(?:e[+-]?\d++)?|inf|infinity)", re.I
)
_MONEY = r"$\u00a2-\u00a5\u20a0-\u20bf"
_NUMBER_WITH_UNIT = re.compile(
    rf"[-+({_MONEY} ]*+{_NUMBER.pattern}(?:[-%\u00b0){_MONEY} ]*+| [^\W\d]{{1,3}})", re.I
)


def is_missing_number(text: str) -> bool:
    """Whether a cell stands for a missing value, in a column of numbers."""
    return text == "None" or text.lower() in _MISSING_AMONG_NUMBERS


def looks_like_number(text: str) -> bool:
    """Whether a cell is a number in any convention. It need not be a usable one."""
    return _NUMBER.fullmatch(text.translate(_AS_ASCII)) is not None


def is_word(text: str) -> bool:
    """Whether a cell is neither a number nor a stand-in for one."""
    return not (looks_like_number(text) or is_missing_number(text))


def is_number_with_unit(text: str) -> bool:
    """Whether a cell is a number, perhaps with a currency, a percent sign, brackets or a unit."""
    return _NUMBER_WITH_UNIT.fullmatch(text) is not None


def plain_number(text: str, mark: str) -> tuple[str, bool]:
    """Rewrite a number with a decimal point, and tell whether its thousands were set apart."""
    text = text.translate(_AS_ASCII)
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "")
    return text if mark == "." else text.translate(str.maketrans(",.", ".,")), bool(grouped)


def number_text(value: Any) -> str:
    """Write a number as a level or a class, so that 1.50 is 1.5 and different numbers differ."""
    if not isinstance(value, int | Fraction):
        return str(value + 0).removesuffix(".0") if value == value else ""  # so -0.0 is 0
    if max(abs(value.numerator), value.denominator).bit_length() > 2000:  # str() may refuse it
        return f"{value.numerator:#x}/{value.denominator:#x}"
    is_short = value % 1 and -(2**53) < value < 2**53 and Fraction(str(float(value))) == value
    return str(float(value) if is_short else +value)  # the sign makes 1 of True


def likeness(text: str) -> str:
    """Reduce a word to what stays when it is retyped: no case, spaces or final full stop."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def lookalikes(texts: Iterable[str]) -> list[list[str]]:
    """Group the spellings that differ only in case or spaces, each with its commonest first."""
    groups = collections.defaultdict(list)
    for text, _ in collections.Counter(texts).most_common():
        groups[likeness(text)].append(text)
    return [group for group in groups.values() if len(group) > 1]
