"""Audits and hunts as JSON, and an audit as a page."""

import collections
from fractions import Fraction
from typing import Any

from certsep.audit import findings
from certsep.audit.findings import Audit, Finding, FourMargins
from certsep.audit.hunting import Hunt
from certsep.claims.margin import margin_record
from certsep.errors import InputError
from certsep.exact.numbers import to_hex
from certsep.experiments.widths import WIDTH_TITLES, width_cells
from certsep.report.gaps import CAPTION, Gaps, Line
from certsep.report.layout import Cell, Part, Setting, card
from certsep.report.quantities import fields_record, quantity_record
from certsep.runtime.files import PathLike, write_bytes
from certsep.runtime.text import by_position, count
from certsep.theory.quantity import figure

_TITLES = "Statement", "About", "Bound", "Achieved", "Status"
_COLOURS = {
    findings.PROVED: "separable",
    findings.VIOLATED: "inseparable",
    findings.UNLIKELY: "inseparable",
}


def audit_page(audit: Audit, setting: Setting) -> bytes:
    """Report an audit: its plots, and each of its tables."""
    parts = [Part(lines=findings.opening(audit, setting.name_rows), cautions=audit.notes)]
    if audit.margins is not None:
        parts += _four_margins(audit.margins, audit.geometry.n_points)
    if audit.findings:
        parts.append(_statements(audit))
    if audit.methods:
        rows = list(map(findings.method_cells, audit.methods))
        parts.append(Part("The constructions", table=(findings.METHOD_TITLES, rows)))
    if audit.widths:
        widths = list(map(width_cells, audit.widths))
        parts.append(Part("Random layers", table=(WIDTH_TITLES, widths)))
    if audit.layer is not None:
        lines = findings.describe_layer(audit.layer, setting.name_rows).splitlines()
        parts.append(Part("Your layer", lines=lines))
    return setting.page(_title(audit), parts)


def report_audit(audit: Audit, path: PathLike) -> None:
    """Write the page of an audit that was made in Python."""
    found = audit.geometry
    facts = [f"{count(found.n_points, 'row')} in {count(found.dimension, 'dimension')}."]
    commands = ["result.save(folder)  # writes each certificate, with its network"]
    page = audit_page(audit, Setting(facts, (), by_position, commands))
    write_bytes(path, page)


def plot_audit(audit: Audit, ax: Any) -> Any:
    """Draw each bound beside what is achieved, and return the axes."""
    if (gaps := _gaps(audit)) is None:
        raise InputError("no statement has both a bound and an achieved value to draw")
    return gaps.plot(ax, _title(audit))


def audit_card(audit: Audit) -> str:
    """Show an audit in a notebook: how many statements have each status, and any that fail."""
    tally = collections.Counter(each.status for each in audit.findings)
    lines = findings.opening(audit, by_position)
    if tally:
        lines.append(f"Statements: {', '.join(f'{n} {status}' for status, n in tally.items())}.")
    rows = [_cells(each, each.statement) for each in audit.violations]
    table, notes = (_TITLES, rows) if rows else None, ["print, to_frame and report show them all."]
    return card(Part(_title(audit), lines=lines, cautions=audit.notes, table=table, notes=notes))


def _title(audit: Audit) -> str:
    title = f"Audit of {count(len(audit.findings), 'statement')}: {len(audit.violations)} violated"
    if undecided := sum(each.status == findings.UNDECIDED for each in audit.findings):
        title += f", {undecided} undecided"
    return title


def _four_margins(margins: FourMargins, n_points: int) -> list[Part]:
    promised, built, best, ceiling = findings.MARGIN_TITLES
    lines = [
        Line(promised, margins.bound, None),
        Line(built, None, margins.algorithm_2),
        Line(best, None, margins.best),
        Line(ceiling, margins.ceiling, None),
    ]
    return [
        Part(
            "From the theorem's bound to the ceiling",
            lines=[findings.margins_caption(margins, n_points)],
            table=(findings.MARGIN_TITLES, [findings.margin_cells(margins)]),
        ),
        Part(figure=Gaps(CAPTION, lines, "four margins")),
    ]


def _gaps(audit: Audit) -> Gaps | None:
    lines = [
        Line(each.statement, each.bound, each.achieved, each in audit.violations)
        for each in audit.findings
        if each.bound is not None and each.achieved is not None
    ]
    return Gaps(CAPTION, lines, "each bound beside what is achieved") if lines else None


def _statements(audit: Audit) -> Part:
    reasons = findings.reasons_of(audit.findings)
    rows = [
        _cells(each, f"{each.statement} [{reasons.index(each.hypotheses) + 1}]")
        for each in audit.findings
    ]
    return Part(
        "Bounds against what is achieved",
        figure=_gaps(audit),
        table=(_TITLES, rows),
        footnotes=reasons,
        notes=[findings.ON_WIDTHS],
    )


def _cells(finding: Finding, name: str) -> list[str | Cell]:
    status = Cell(finding.status, _COLOURS.get(finding.status, ""))
    return [name, finding.about, figure(finding.bound), figure(finding.achieved), status]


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
