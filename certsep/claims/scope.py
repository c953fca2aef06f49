"""How much of the files and of the network a confirmed claim stands on, counted and in words.

A certificate's notes are unchecked, yet they choose how the data is read. So all that is said of
the scope is counted from what was read, and it stands in the same sentence as the claim.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from certsep.runtime.text import count, listing, printable

_LEFT_OUT = {
    "missing": "with a missing cell",
    "other_classes": "of other classes",
    "zero_weight": "with zero weight or count",
}
_SET_ASIDE = {
    "skipped": "skipped above the table",
    "header": "taken as a header",
    "units": "taken as units",
    "totals": "taken as totals",
}


@dataclass(frozen=True)
class Scope:
    """What a confirmed claim stands on. ``docs/cli.md`` describes the fields, for ``--json``."""

    classes: Sequence[str | None]
    outcome: str | int | None
    rows: int
    total_rows: int
    left_out: Mapping[str, int]
    set_aside: Mapping[str, int]
    columns: int
    total_columns: int
    layers: int | None
    total_layers: int | None
    partial_layer: int | None
    given_flags: Sequence[str]
    noted_flags: Sequence[str]

    def __str__(self) -> str:
        rows = name_share(self.rows, self.total_rows, self.left_out, self.set_aside)
        text = f"on {rows} and {self._columns()}"
        if self.layers is not None:
            text += f", after {self.name_depth(self.layers)}"
        readings = []
        if self.given_flags:
            readings.append(f"with {_name_flags(self.given_flags)}")
        if self.noted_flags:
            readings.append(f"as the certificate's notes ask with {_name_flags(self.noted_flags)}")
        return f"{text}, read {' and '.join(readings)}" if readings else text

    def name_classes(self) -> str:
        """Name the classes of a claim that lists each of its own."""
        names = list(map(printable, self.classes))
        return " and ".join(names) if len(names) == 2 else listing(names)

    def name_depth(self, layers: int) -> str:
        """Say how many of the network's layers were applied, of which the last may be cut short."""
        if layers == self.partial_layer:
            return f"only a part of layer {layers:,} of the network"
        if self.total_layers is None:
            return f"{count(layers, 'layer')} of a longer network"
        return f"{_share(layers, self.total_layers, 'layer')} of the network"

    def _columns(self) -> str:
        if self.columns == self.total_columns and not (self.left_out or self.set_aside):
            return count(self.columns, "column")  # the rows' "all" holds for both
        return _share(self.columns, self.total_columns, "column")


def name_share(
    rows: int, total: int, left_out: Mapping[str, int], set_aside: Mapping[str, int]
) -> str:
    """Say on how many of the rows a claim stands, and what became of the others."""
    losses = [f"{n:,} {_LEFT_OUT[why]}" for why, n in left_out.items()]
    lines = [f"{count(n, 'line')} {_SET_ASIDE[why]}" for why, n in set_aside.items()]
    if losses:
        besides = f"; not counting {', '.join(lines)}" if lines else ""
        return f"{_share(rows, total, 'row')} (leaving out {', '.join(losses)}{besides})"
    if lines:  # they may have been rows, so the word "all" is not proved
        return f"{count(rows, 'row')} (not counting {', '.join(lines)})"
    return _share(rows, total, "row")


def _share(part: int, whole: int, noun: str) -> str:
    if part != whole:
        return f"{part:,} of the {count(whole, noun)}"
    return f"the only {noun}" if whole == 1 else f"all {count(whole, noun)}"


def _name_flags(flags: Sequence[str]) -> str:
    return " ".join(shlex.quote(word) if word.isprintable() else ascii(word) for word in flags)
