"""The names of a regression's coefficients, and of sums of them."""

from collections.abc import Sequence
from fractions import Fraction

from certsep.claims.regression.claim import (
    MULTINOMIAL,
    ORDINAL,
    Named,
    SeparationClaim,
)
from certsep.exact.echelon import Vector
from certsep.exact.roots import rounded_decimal
from certsep.problem import label_name

INTERCEPT = "(Intercept)"


def distinct(names: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """Add its position to each name that is repeated, or taken."""
    seen, repeated = set(taken), set[str]()
    for name in names:
        (repeated if name in seen else seen).add(name)
    return [f"{name} [{k}]" if name in repeated else name for k, name in enumerate(names)]


def named_statuses(
    claim: SeparationClaim,
    columns: Sequence[str],
    statuses: Sequence[str],
    sums: Sequence[tuple[Vector, str]],
) -> tuple[Named, Named]:
    """Name the statuses of the coefficients, each intercept first, and those of the sums.

    Raises ValueError if the columns are not as many as the statuses need.
    """
    classes = list(map(label_name, claim.classes))
    if claim.family == ORDINAL:
        names = [*columns, *map("{}|{}".format, classes, classes[1:])]
        order = list(range(len(names)))
    else:
        own = [*columns, INTERCEPT] if claim.fit_intercept else columns
        prefixes = [f"{name}:" for name in classes[1:]] if claim.family == MULTINOMIAL else [""]
        if len(prefixes) * len(own) != len(statuses):  # a short file can make that product huge
            raise ValueError("there must be one status a coefficient")
        names = [prefix + name for prefix in prefixes for name in own]
        within = [*range(len(columns), len(own)), *range(len(columns))]
        order = [block * len(own) + j for block in range(len(prefixes)) for j in within]
    pairs = list(zip(names := distinct(names), statuses, strict=True))
    of_sums = tuple((_sum(factors, names), status) for factors, status in sums)
    return tuple(pairs[j] for j in order), of_sums


def _sum(factors: Vector, names: Sequence[str]) -> str:
    """Write a sum, scaled so that its first factor is 1 or -1."""
    terms = sorted(factors.items())
    text = ""
    for column, factor in terms:
        size = Fraction(abs(factor), abs(terms[0][1]))
        short = rounded_decimal(size, 6)  # the rounded sum may have another status
        times = "" if size == 1 else f"{'' if Fraction(short) == size else 'about '}{short} * "
        text += f" {'+' if factor > 0 else '-'} {times}{names[column]}"
    return text.removeprefix(" + ").strip()
