"""Audits and hunts as JSON, and an audit as a page."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from certsep.audit import findings
from certsep.audit.findings import Audit, Finding, FourMargins
from certsep.audit.hunting import Hunt
from certsep.claims.margin import margin_record
from certsep.exact.numbers import to_hex
from certsep.experiments.widths import WIDTH_TITLES, width_cells
from certsep.report.gaps import Line, gaps
from certsep.report.markup import Html, table, tag
from certsep.report.pages import Setting
from certsep.report.quantities import fields_record, quantity_record
from certsep.runtime.text import count
from certsep.theory.quantity import figure

_COLOURS = {
    findings.PROVED: "separable",
    findings.VIOLATED: "inseparable",
    findings.UNLIKELY: "inseparable",
}
_CAPTION = (
    "A square is a bound, and a dot is what was achieved. The axis is logarithmic near 1 and ever "
    "more compressed away from it. A value past 1e-1000 or 1e1000 is drawn at that mark."
)


def audit_page(audit: Audit, setting: Setting) -> bytes:
    """Report an audit: its plots, and each of its tables."""
    parts = [tag("p", line) for line in findings.opening(audit, setting.name_rows)]
    parts += [tag("p", note, class_="caution") for note in audit.notes]
    if audit.margins is not None:
        parts += _four_margins(audit.margins, audit.geometry.n_points)
    if audit.findings:
        parts += _statements(audit)
    if audit.methods:
        rows = map(findings.method_cells, audit.methods)
        parts += [tag("h2", "The constructions"), table(findings.METHOD_TITLES, rows)]
    if audit.widths:
        rows = map(width_cells, audit.widths)
        parts += [tag("h2", "Random layers"), table(WIDTH_TITLES, rows)]
    if audit.layer is not None:
        lines = findings.describe_layer(audit.layer, setting.name_rows).splitlines()
        parts += [tag("h2", "Your layer"), *(tag("p", line) for line in lines)]
    title = f"Audit of {count(len(audit.findings), 'statement')}: {len(audit.violations)} violated"
    if undecided := sum(each.status == findings.UNDECIDED for each in audit.findings):
        title += f", {undecided} undecided"
    return setting.page(title, parts)


def _four_margins(margins: FourMargins, n_points: int) -> Iterator[Html]:
    yield tag("h2", "From the theorem's bound to the ceiling")
    yield tag("p", findings.margins_caption(margins, n_points))
    yield table(findings.MARGIN_TITLES, [list(map(figure, margins.in_order))])
    promised, built, best, ceiling = findings.MARGIN_TITLES
    lines = [
        Line(promised, margins.bound, None),
        Line(built, None, margins.algorithm_2),
        Line(best, None, margins.best),
        Line(ceiling, margins.ceiling, None),
    ]
    yield gaps(lines, "four margins")
    yield tag("p", _CAPTION, class_="faint")


def _statements(audit: Audit) -> Iterator[Html]:
    yield tag("h2", "Bounds against what is achieved")
    lines = [
        Line(each.statement, each.bound, each.achieved, each in audit.violations)
        for each in audit.findings
        if each.bound is not None and each.achieved is not None
    ]
    if lines:
        yield gaps(lines, "each bound beside what is achieved")
        yield tag("p", _CAPTION, class_="faint")
    rows, reasons = [], findings.reasons_of(audit.findings)
    for each in audit.findings:
        name = f"{each.statement} [{reasons.index(each.hypotheses) + 1}]"
        status = tag("td", each.status, class_=_COLOURS.get(each.status, ""))
        rows.append([name, each.about, figure(each.bound), figure(each.achieved), status])
    yield table(["Statement", "About", "Bound", "Achieved", "Status"], rows)
    yield tag("ol", *(tag("li", reason) for reason in reasons), class_="faint")
    yield tag("p", findings.ON_WIDTHS, class_="faint")
    yield tag("p", findings.standing(audit.findings))


def audit_record(audit: Audit) -> dict[str, Any]:
    """Describe an audit."""
    found = audit.geometry
    return {
        "separable": audit.separable,
        "raw_margin": margin_record(audit.raw_margin),
        "points": found.n_points,
        "dimension": found.dimension,
        "delta_squared": to_hex(found.delta_squared),
        "closest_rows": list(found.closest_rows),
        "radius": to_hex(audit.radius),
        "gamma": to_hex(audit.gamma),
        "findings": list(map(_finding_record, audit.findings)),
        "methods": list(map(fields_record, audit.methods)),
        "widths": list(map(fields_record, audit.widths)),
        "layer": audit.layer and fields_record(audit.layer),
        "margins": audit.margins and fields_record(audit.margins),
        "notes": list(audit.notes),
        "is_cut_short": audit.is_cut_short,
    }


def _finding_record(finding: Finding) -> dict[str, Any]:
    words = ("statement", "about", "hypotheses_met", "hypotheses", "status", "machine_checked")
    figures = ("bound", "achieved", "gap")
    return {name: getattr(finding, name) for name in words} | {
        name: quantity_record(getattr(finding, name)) for name in figures
    }


def hunt_record(hunt: Hunt) -> dict[str, Any]:
    """Describe a hunt over data with rational cells."""
    return {
        "statement": hunt.statement,
        "examples": hunt.examples,
        "counterexample": hunt.counterexample and data_record(*hunt.counterexample),
        "reproduction": hunt.reproduction,
        "least": quantity_record(hunt.least),
        "example": hunt.example and data_record(*hunt.example),
        "steps": hunt.steps,
        "machine_checked": hunt.machine_checked,
    }


def data_record(X: Any, y: Any) -> dict[str, Any]:
    """Describe labelled points exactly."""
    return {"X": [[to_hex(Fraction(cell)) for cell in x] for x in X], "y": list(map(int, y))}
