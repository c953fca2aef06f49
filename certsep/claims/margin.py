"""Proved bounds on a margin, and what a run had proved when it met a limit."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from certsep.claims.display import brief
from certsep.exact.norms import norm_name
from certsep.exact.numbers import to_hex
from certsep.exact.roots import decimal_root, float_root, log10_root


@dataclass(frozen=True, repr=False)
class Margin:
    """Proved bounds on the maximum margin, as exact squares.

    ``float(margin)``, `log10` and ``str(margin)`` show the lower bound. ``float`` raises
    OverflowError rather than give zero or infinity for a margin out of its range.

    Attributes
    ----------
    lower_squared, upper_squared : Fraction
    norm : 1, 2 or inf
        The norm on the data in which distances are measured.
    """

    lower_squared: Fraction
    upper_squared: Fraction
    norm: float

    def __post_init__(self) -> None:
        for name in ("lower_squared", "upper_squared"):
            object.__setattr__(self, name, brief(getattr(self, name)))

    @property
    def is_exact(self) -> bool:
        """Whether the two bounds are equal."""
        return self.lower_squared == self.upper_squared

    @property
    def log10(self) -> float:
        """The base-10 logarithm of the lower bound."""
        return log10_root(self.lower_squared)

    def __float__(self) -> float:
        return float_root(self.lower_squared)

    def __str__(self) -> str:
        return decimal_root(self.lower_squared)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def __repr__(self) -> str:
        return f"<Margin {describe_margin(self)}>"


@dataclass(frozen=True)
class Partial:
    """What a run had proved when it reached a limit. See `UndecidedError`."""

    margin: Margin | None = None
    certificate: Any = None  # a Certificate, a Separation without its diagnosis, or None


def describe_margin(margin: Margin) -> str:
    """Give a margin's value, or its bounds rounded outwards."""
    norm = "" if margin.norm == 2 else f" in norm {norm_name(margin.norm)}"
    if margin.is_exact:
        return f"{margin}{norm} (exact)"
    upper = decimal_root(margin.upper_squared, rounding="up")
    if not margin.lower_squared:
        return f"at most {upper}{norm} (proved bound)"
    return f"between {margin} and {upper}{norm} (proved bounds)"


def margin_record(margin: Margin | None) -> dict[str, Any] | None:
    """Give a margin as ``--json`` prints it."""
    if margin is None:
        return None
    return {
        "decimal": str(margin),
        "exact": margin.is_exact,
        "log10": margin.log10 if margin.lower_squared else None,
        "norm": norm_name(margin.norm),
        "lower_squared": to_hex(margin.lower_squared),
        "upper_squared": to_hex(margin.upper_squared),
    }
