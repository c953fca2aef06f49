"""What pages are made of, and filling in their templates, which escape every value."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from certsep.report.figures import Figure
from certsep.runtime.text import NameRows


class Cell(NamedTuple):
    """A cell's text, and its verdict if it has one."""

    text: str
    verdict: str = ""


class Part(NamedTuple):
    """A stretch of a page, whose pieces are shown in this order. Each may be absent."""

    heading: str = ""
    folded: Sequence[Part] = ()  # under the heading, until the reader opens them
    lines: Sequence[str] = ()
    cautions: Sequence[str] = ()
    figure: Figure | None = None
    table: tuple[Sequence[str], Sequence[Sequence[str | Cell]]] | None = None  # titles and rows
    footnotes: Sequence[str] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Setting:
    """What a page says of the user's data."""

    facts: Sequence[str]
    columns: Sequence[object]
    name_rows: NameRows
    commands: Sequence[str]
    qualified: Callable[[str], str] = str  # adds to a verdict the rows that it stands on
    appendix: Sequence[Part] = ()

    def page(self, title: str, parts: Sequence[Part]) -> bytes:
        """Write a page, which ends with how the data was read and how to check the answer."""
        text = _render(
            "page.html",
            title=self.qualified(title),
            parts=[*parts, *self.appendix],
            facts=self.facts,
            commands=self.commands,
        )
        return text.encode(errors="backslashreplace")


def card(part: Part) -> str:
    """Write a part for a notebook, without any figure."""
    return _render("card.html", part=part)


def _render(template: str, **values: Any) -> str:
    return str(_environment().get_template(template).render(values))


@functools.cache
def _environment() -> Any:
    import jinja2  # which a command that writes no page need not wait for

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("certsep.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.globals["scale"] = _scale
    return environment


def _scale(values: Sequence[float], pixels: Sequence[float]) -> Callable[[float], float]:
    """Map one interval onto another."""
    slope = (pixels[1] - pixels[0]) / (values[1] - values[0])
    return lambda value: round(pixels[0] + (value - values[0]) * slope, 1)
