"""A regression's outcome, held to what its family needs."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from certsep.claims.regression.claim import (
    BINOMIAL,
    MULTINOMIAL,
    ORDINAL,
    POISSON,
    POISSON_CLASSES,
)
from certsep.errors import InputError
from certsep.exact.matrix import Indices, Mask, Matrix
from certsep.problem import Label, encode_labels, label_name
from certsep.runtime.text import in_command, listing, option, printable, quoted

GROUPED = ("failure", "success", "both")
_NEGATIVE = {"0", "-1", "no", "false"}


class Labels(NamedTuple):
    """An outcome as it was given, with whatever is known of its classes' order."""

    name: str
    values: Any
    declared: Sequence[Label] = ()  # by its type
    is_ordered: bool = False  # whether that order is a ranking
    fallback: Sequence[Label] = ()  # a ranking for text that has none

    @classmethod
    def of(cls, name: str, column: Any) -> Labels:
        """Take any categories from the type of a column of pandas or polars."""
        kind = getattr(column, "dtype", None)
        if hasattr(kind, "ordered"):
            return cls(name, column, list(kind.categories), bool(kind.ordered))  # type: ignore[union-attr]
        if type(kind).__name__ == "Enum":
            return cls(name, column, list(kind.categories), True)  # type: ignore[union-attr]
        return cls(name, column)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each row's label, the rows that count, and the classes as a claim lists them."""

    name: str
    labels: tuple[Label, ...]
    codes: Indices
    kept: Mask
    classes: tuple[Label, ...]
    family: str = BINOMIAL
    notices: tuple[str, ...] = ()

    @classmethod
    def of_labels(
        cls,
        given: Labels,
        kept: Mask,
        family: str = BINOMIAL,
        order: Sequence[Label] | None = None,
    ) -> Outcome:
        """Take one label a row. An `order` ranks the classes of an ordinal outcome."""
        labels, codes = encode_labels(given.values)
        if len(codes) != len(kept):
            raise InputError(f"X has {len(kept)} rows but y has {len(codes)} outcomes")
        require_rows(kept)
        seen = [labels[code] for code in np.unique(codes[kept])]
        if fault := _fault(seen, family):
            raise InputError(f"{fault}; {_advice(seen, family, given.is_ordered)}")
        if family == POISSON:
            is_positive = np.array([_is_number(label) and label > 0 for label in labels])
            codes = is_positive[codes].astype(np.intp)
            return cls(given.name, POISSON_CLASSES, codes, kept, POISSON_CLASSES, family)
        if family == BINOMIAL:
            if len(seen) == 1:
                seen.insert(label_name(seen[0]).lower() in _NEGATIVE, None)
            return cls(given.name, labels, codes, kept, tuple(seen))
        if order is None:
            order = _own_order(given, seen, family)
        classes, notices = _in_order(seen, order, given.name)
        return cls(given.name, labels, codes, kept, classes, family, notices)

    @classmethod
    def of_counts(
        cls, successes: Mask, failures: Mask, kept: Mask, notices: tuple[str, ...] = ()
    ) -> Outcome:
        """Take whether each row has any successes, and any failures."""
        codes = np.where(successes & failures, 2, successes).astype(np.intp)
        require_rows(kept := kept & (successes | failures))
        return cls("the outcome", GROUPED, codes, kept, GROUPED, BINOMIAL, notices)

    @property
    def distinct(self) -> tuple[Label, ...]:
        """The classes, without the name that grouped data has for a row with two."""
        return self.classes[:2] if self.family == BINOMIAL else self.classes

    def places(self, classes: Sequence[Label]) -> Indices:
        """Return each kept row's position among these classes, which must name its label."""
        at = {label_name(label): k for k, label in enumerate(classes) if label is not None}
        found = np.array([at.get(label_name(label), -1) for label in self.labels], dtype=np.intp)
        return found[self.codes[self.kept]]


def require_rows(kept: Mask) -> None:
    """Refuse a regression without rows."""
    if not kept.any():
        raise InputError("no row is left: every weight or count is zero")


def are_positive(counts: Matrix, what: Sequence[str], name_row: Callable[[int], str]) -> Mask:
    """Mark the counts or weights that are not zero. None may be negative."""
    for row, column in np.argwhere(counts.values < 0)[:1].tolist():
        raise InputError(
            f"{name_row(row)}: {what[column]} is negative; counts and weights must be zero or "
            "more, and failures are the trials less the successes"
        )
    return np.asarray(counts.values > 0)


def indicator_notices(counts: Matrix, names: Sequence[Any]) -> tuple[str, ...]:
    """Say which is the success, if two columns are one outcome's indicators, as patsy's are."""
    cells, one = counts.values, counts.denominator
    if not (((cells == 0) | (cells == one)).all() and (cells[:, 0] != cells[:, 1]).all()):
        return ()
    first, second = map(quoted, names) if len(names) == 2 else ("the first", "the second")
    return (
        f"the outcome's two columns are indicators, of which {first} is the success; "
        f"the signs for {second} are the opposite",
    )


def _is_number(label: Label) -> bool:
    return isinstance(label, numbers.Real | Decimal) and abs(label) != float("inf")


def _are_proportions(seen: Sequence[Label]) -> bool:
    if len(seen) > 2:
        return all(_is_number(label) and 0 <= label <= 1 for label in seen)
    return any(isinstance(label, float | Fraction) and 0 < label < 1 for label in seen)


def _fault(seen: Sequence[Label], family: str) -> str | None:
    """Say why these values cannot be the outcome of a family, if they cannot."""
    values = f"{len(seen):,} values ({listing(list(map(printable, seen)), 6)})"
    if family == POISSON:
        wrong = [label for label in seen if not _is_number(label) or label < 0]
        return f"the outcome holds {quoted(wrong[0])}, which is no count" if wrong else None
    if family == BINOMIAL and _are_proportions(seen):
        return "the outcome holds proportions"
    if family == BINOMIAL and len(seen) > 2:
        return f"the outcome has {values}, but a binomial model needs two"
    if family != BINOMIAL and len(seen) == 1:
        return f"the outcome is always {quoted(seen[0])}, but the {family} family needs two classes"
    if family == MULTINOMIAL and all(map(_is_number, seen)) and any(x % 1 for x in seen):
        return f"the outcome has {values}, which are measurements and not classes"
    return None


def _advice(seen: Sequence[Label], family: str, is_ordered: bool) -> str:
    """Name the families that these values do suit."""
    if family == BINOMIAL and _are_proportions(seen):
        if in_command():
            return f"give the counts with {option('successes')}"
        return "give successes and failures as two columns"
    suited = {BINOMIAL: ""} if len(seen) < 3 and not _are_proportions(seen) else {}
    if not suited and all(_is_number(label) and label >= 0 for label in seen):
        suited[POISSON] = " for counts"
    if BINOMIAL not in suited and len(seen) > 1:
        suited[ORDINAL] = " for ranks"
        if not is_ordered and not _fault(seen, MULTINOMIAL):
            suited[MULTINOMIAL] = " for classes without an order"
    choices = [option("family", name) + use for name, use in suited.items()]
    besides = ""
    if family == BINOMIAL and in_command():
        two, counts = option("classes"), option("successes")
        besides = f"; or choose two with {two} A B, or give counts with {counts}"
    return f"choose the family: {', or '.join(choices)}{besides}"


def _own_order(given: Labels, seen: list[Label], family: str) -> Sequence[Label]:
    """Return the order of the outcome's type, or of its numbers. Text has none that is a rank."""
    if given.declared and (given.is_ordered or family == MULTINOMIAL):
        return given.declared
    if family == MULTINOMIAL or all(map(_is_number, seen)):
        return seen
    if given.fallback:  # a certificate's, which is rejected later if it names other classes
        ranks = {label_name(label): k for k, label in enumerate(given.fallback)}
        return sorted(seen, key=lambda label: ranks.get(label_name(label), -1))
    order = option("order", "A,B,C") if in_command() else "order=[...]"
    raise InputError(
        f"the classes of {printable(given.name)} ({listing(list(map(printable, seen)))}) have no "
        f"order; list them from lowest to highest with {order}, make the column an "
        f"ordered category, or choose {option('family', MULTINOMIAL)}"
    )


def _in_order(
    seen: list[Label], order: Sequence[Label], name: str
) -> tuple[tuple[Label, ...], tuple[str, ...]]:
    """Return the classes that occur, and a notice of any that do not."""
    listed, by_name = list(map(label_name, order)), {label_name(label): label for label in seen}
    if len(set(listed)) < len(listed):
        raise InputError("the order names a class twice")
    if lacking := sorted(by_name.keys() - set(listed)):
        raise InputError(f"the order leaves out {listing(list(map(quoted, lacking)))}")
    absent = [each for each in listed if each not in by_name]
    notices = (f"{name} is never {listing(absent)}, so the model has no such class",)
    return tuple(by_name[each] for each in listed if each in by_name), notices if absent else ()
