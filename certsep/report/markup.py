"""HTML in which every plain string is escaped, so that users' text stays text."""

import html
from collections.abc import Iterable, Sequence

_STYLE = """
:root { color-scheme: light dark; --ink: #1c2330; --faint: #5b6575; --paper: #fff; --panel: #f3f5f8;
  --rule: #d5dae2; --negative: #1f6fb8; --positive: #d0670a; --yes: #e0f3e6; --no: #fbe6e3; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #a2abba; --paper: #14181f;
  --panel: #1f2530; --rule: #3a4352; --negative: #63aef2; --positive: #f5a14e; --yes: #183625;
  --no: #432321; } }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; line-height: 1.3; } h2 { font-size: 1.1rem; margin-top: 2rem; }
p { margin: .4rem 0; } .faint { color: var(--faint); font-size: .9rem; }
.caution { border-left: 4px solid var(--positive); padding: .3rem .8rem; background: var(--panel); }
pre { background: var(--panel); padding: .8rem; white-space: pre-wrap; }
.wide { overflow-x: auto; } table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--rule); text-align: left;
  white-space: nowrap; font-size: .9rem; }
td.separable { background: var(--yes); } td.inseparable { background: var(--no); }
svg { width: 100%; min-width: 36rem; } svg text { fill: var(--faint); font-size: 13px; }
svg line { stroke: var(--rule); } svg .plane { stroke: var(--ink); }
svg .band { fill: var(--panel); }
.negative { fill: var(--negative); } .positive { fill: var(--positive); }
circle { fill-opacity: .5; }
circle.marked { fill-opacity: 1; stroke: var(--ink); stroke-width: 1.5; }
polyline { fill: none; } polyline.each { stroke: var(--faint); stroke-opacity: .35; }
polyline.least { stroke: var(--negative); stroke-width: 3; } circle.each { fill: var(--faint); }
circle.least { fill: var(--negative); fill-opacity: 1; }
svg text.failed { fill: var(--positive); font-weight: bold; font-size: 16px; }
details { margin: .8rem 0; } summary { cursor: pointer; }
"""


class Html(str):
    """Text that is markup already."""


def tag(name: str, *children: str, **attributes: object) -> Html:
    """Write an element. In an attribute's name, underscores are hyphens or, at the end, go."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    inside = "".join(each if isinstance(each, Html) else html.escape(each) for each in children)
    return Html(f"<{name}{written}>{inside}</{name}>")


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    """Write a table, whose cells are text or whole elements."""
    head = tag("tr", *(tag("th", title) for title in titles))
    body = (tag("tr", *(c if isinstance(c, Html) else tag("td", c) for c in row)) for row in rows)
    return tag("div", tag("table", head, *body), class_="wide")


def page(title: str, parts: Iterable[Html]) -> bytes:
    """Write a whole page, which can load nothing and run nothing."""
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    )
    body = tag("body", tag("h1", title), Html("\n".join(parts)))
    whole = tag(
        "html", tag("head", head, tag("title", title), tag("style", Html(_STYLE))), body, lang="en"
    )
    return f"<!doctype html>\n{whole}\n".encode(errors="backslashreplace")
