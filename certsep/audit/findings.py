"""The results of an audit, and the tables in which they are printed."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from certsep.claims.margin import Margin
from certsep.claims.separability.bundle import write_bundle
from certsep.coq.proved import MACHINE_CHECKED
from certsep.errors import InputError
from certsep.exact.arguments import shown
from certsep.exact.real import PI, log10, to_fraction
from certsep.exact.roots import decimal_root
from certsep.experiments.widths import Width, describe_widths
from certsep.network.model import Network
from certsep.runtime.files import PathLike, import_extra
from certsep.runtime.text import NameRows, by_position, count, table
from certsep.theory.quantity import TABLE_DIGITS, Quantity, figure, formula_of, rounded_down
from certsep.theory.sample import Geometry

PROVED, VIOLATED = "proved here", "violated"
NOT_APPLICABLE, UNDECIDED = "not applicable", "undecided"
STATISTICAL, UNLIKELY = "holds statistically", "fails statistically"
ONLY_ABOVE_A_LINE = "it is stated for d ≥ 2, and d = 1"

STATEMENT_TITLES = "Statement", "Hypotheses", "About", "Bound", "Achieved", "Gap", "Status"
METHOD_TITLES = "Method", "Bound √n·M", "Its readout's margin", "Certified maximum", "Width n"
MARGIN_TITLES = "Theorem 2.3's bound", "Algorithm 2", "Best layer found", "No layer beats"
ON_WIDTHS = "A width is set beside the narrowest layer built."


@dataclass(frozen=True)
class Finding:
    """One statement, held against one data set.

    Attributes
    ----------
    statement : str
        Its name in its paper. A bound that is not a paper's is marked "(certsep)".
    about : str
        What `bound` and `achieved` measure.
    hypotheses_met : bool
    hypotheses : str
        Why they are met, or are not.
    bound, achieved : Quantity or None
    status : str
        ``"proved here"``, ``"holds statistically"``, ``"violated"``, ``"fails statistically"``,
        ``"not applicable"`` or, at a limit on time or precision, ``"undecided"``.
    """

    statement: str
    about: str
    hypotheses_met: bool
    hypotheses: str
    bound: Quantity | None
    achieved: Quantity | None
    status: str

    @property
    def machine_checked(self) -> str | None:
        """The theorem in Coq that proves the statement for all inputs, if there is one."""
        return MACHINE_CHECKED.get(self.statement)

    @property
    def gap(self) -> Quantity | None:
        """By how many orders of magnitude what was achieved beats the bound, if both exist."""
        if self.bound is None or self.achieved is None or min(self.bound, self.achieved) <= 0:
            return None
        if self.bound == self.achieved:
            return rounded_down(0)
        orders = log10(formula_of(self.achieved) / formula_of(self.bound))
        return rounded_down(orders if self.bound.rounding == "down" else orders * -1)


def orders_of(value: Quantity, most: int) -> float:
    """Return the base-10 logarithm, held within ±most, to steer or draw by."""
    if value <= 0:
        return -most
    # The offset keeps the logarithm from 0, whose leading digits no precision would give.
    shifted = to_fraction(log10(formula_of(value)) + PI, "down")
    return float(max(min(shifted - Fraction(math.pi), Fraction(most)), Fraction(-most)))


def judged(
    statement: str, about: str, hypotheses: str, bound: Quantity, achieved: Quantity
) -> Finding:
    """Compare with a bound, which is a lower one if it rounds down and an upper one otherwise."""
    holds = achieved >= bound if bound.rounding == "down" else achieved <= bound
    status = PROVED if holds else VIOLATED
    return Finding(statement, about, True, hypotheses, bound, achieved, status)


def not_applicable(
    statement: str,
    about: str,
    why: str,
    bound: Quantity | None = None,
    achieved: Quantity | None = None,
) -> Finding:
    """Record a statement that says nothing here."""
    return Finding(statement, about, False, why, bound, achieved, NOT_APPLICABLE)


def out_of_reach(statement: str, about: str, why: str, bound: Quantity | None = None) -> Finding:
    """Record a statement whose hypotheses are met, but whose conclusion was not measured."""
    return Finding(statement, about, True, f"not measured: {why}", bound, None, NOT_APPLICABLE)


@dataclass(frozen=True)
class MethodAudit:
    """Three margins on the features of one method's layer. With many classes, each is the least.

    Attributes
    ----------
    method : str
    width : int
    bound, readout_margin : Quantity
        √n·M(γ, n) for the width n, and the margin of the method's own readout.
    best_margin : Margin or None
        Certified bounds on the maximum; None if the layer is too large, or time ran out first.
    """

    method: str
    width: int
    bound: Quantity
    readout_margin: Quantity
    best_margin: Margin | None


@dataclass(frozen=True)
class LayerAudit:
    """How a given ReLU layer serves each row.

    Attributes
    ----------
    width : int
    neurons : tuple of int or None
        For each row, a neuron that meets its event B_i, if there is one.
    greatest_feature : Fraction
        L, the greatest value of those neurons on the data.
    best_gamma : Fraction
        The greatest γ at which every row has a neuron, or 0 if there is none.
    best_margin : Margin or None
        Certified bounds on the maximum margin after the layer, which are both 0 if it does not
        separate; None if time ran out before there were any.
    """

    width: int
    neurons: tuple[int | None, ...]
    greatest_feature: Fraction
    best_gamma: Fraction
    best_margin: Margin | None


@dataclass(frozen=True)
class FourMargins:
    """From what the theorem promises to what nothing can beat. One that was not found is None.

    Attributes
    ----------
    bound, algorithm_2 : Quantity
        √N·M(γ, N), and the margin of Algorithm 2's readout on Algorithm 1's N neurons.
    best, ceiling : Quantity
        The certified margin of the best layer found, and a proved bound on that of any layer.
    width : int
        The number of neurons in those two, each with ‖w‖ ≤ 1.
    """

    bound: Quantity
    algorithm_2: Quantity | None
    best: Quantity | None
    ceiling: Quantity | None
    width: int


def margin_cells(margins: FourMargins) -> list[str]:
    """Write the four margins in the order of `MARGIN_TITLES`."""
    return list(map(figure, (margins.bound, margins.algorithm_2, margins.best, margins.ceiling)))


@dataclass(frozen=True)
class Evidence:
    """The certificates behind one figure, and the network that they are about, if there is one."""

    name: str
    network: Network | None
    certificates: tuple[Any, ...]

    def paths(self, folder: PathLike) -> list[Path]:
        """Name the file of its certificates, and then that of any network."""
        stem = re.sub(r"[^a-z0-9.]+", "-", self.name.lower()).strip("-")
        kinds = ["json"] if self.network is None else ["json", "npz"]
        return [Path(folder, f"{stem}.{kind}") for kind in kinds]


@dataclass(frozen=True, repr=False)
class Audit:
    """The statements of the papers, held against one data set. ``print`` shows the tables.

    Attributes
    ----------
    geometry : Geometry
    gamma, radius : Fraction
    findings : tuple of Finding
    methods : tuple of MethodAudit
        One for each method whose readout fits.
    layer : LayerAudit or None
    widths : tuple of certsep.experiments.Width
        How wide a random layer must be, by each account.
    classes : tuple
    raw_margin : Margin or None
        Bounds on the maximum margin with no layer, which are both 0 for inseparable data.
    margins : FourMargins or None
    evidence : tuple of Evidence
        The certificates that were made, which `save` writes.
    notes : tuple of str
        What was left out of the tables, and why.
    is_cut_short : bool
        Whether the limit on the whole audit's time was reached.
    """

    geometry: Geometry
    gamma: Fraction
    radius: Fraction
    findings: tuple[Finding, ...]
    methods: tuple[MethodAudit, ...]
    layer: LayerAudit | None
    widths: tuple[Width, ...]
    # A released pickle has none of these.
    classes: tuple[Any, ...] = ()
    raw_margin: Margin | None = None
    margins: FourMargins | None = None
    evidence: tuple[Evidence, ...] = field(default=(), compare=False)
    notes: tuple[str, ...] = ()
    is_cut_short: bool = False

    @property
    def separable(self) -> bool | None:
        """Whether planes part each class from the rest with no layer; None if undecided."""
        if self.raw_margin is None:
            return None
        if self.raw_margin.lower_squared:
            return True
        return None if self.raw_margin.upper_squared else False

    @property
    def violations(self) -> tuple[Finding, ...]:
        """The findings whose status is "violated" or "fails statistically"."""
        return tuple(each for each in self.findings if each.status in (VIOLATED, UNLIKELY))

    def save(self, folder: PathLike) -> None:
        """Write each piece of `evidence` into a folder, as NAME.json and any NAME.npz."""
        make_folder(folder)
        for each in self.evidence:
            paths = each.paths(folder)
            if each.network is not None:
                each.network.save(paths[1])
            if len(each.certificates) > 1:
                write_bundle(each.certificates, paths[0])
            else:
                each.certificates[0].save(paths[0])

    def to_frame(self) -> Any:
        """Return a pandas frame with one row a finding, whose figures stay `Quantity` objects."""
        names = [
            "statement",
            "about",
            "hypotheses_met",
            "hypotheses",
            "bound",
            "achieved",
            "status",
        ]
        rows = [[getattr(each, name) for name in names] for each in self.findings]
        return import_extra("pandas", "frames", "to_frame").DataFrame(rows, columns=names)

    def plot(self, *, ax: Any = None) -> Any:
        """Draw each bound beside what is achieved, on new Matplotlib axes or these; return them."""
        from certsep.report.audit import plot_audit

        return plot_audit(self, ax)

    def report(self, path: PathLike) -> None:
        """Write a self-contained HTML page, atomically."""
        from certsep.report.audit import report_audit

        report_audit(self, path)

    def _repr_html_(self) -> str:
        from certsep.report.audit import audit_card

        return audit_card(self)

    def __str__(self) -> str:
        parts = ["\n".join(opening(self, by_position))]
        if self.findings:
            rows = [statement_cells(each, self.findings) for each in self.findings]
            parts.append(table(STATEMENT_TITLES, rows))
        return "\n\n".join([*parts, *closing(self, by_position)])

    def __repr__(self) -> str:
        return f"<Audit: {len(self.findings)} statements, {len(self.violations)} violated>"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


def make_folder(folder: PathLike) -> None:
    """Make a folder, unless it is there."""
    try:
        Path(folder).mkdir(exist_ok=True)
    except (OSError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot make the folder {folder}: {cause}") from None


def opening(audit: Audit, name_rows: NameRows) -> list[str]:
    """Say whether the data need a layer at all, and give their sizes."""
    found = audit.geometry
    lines = [
        f"N = {found.n_points:,}, d = {found.dimension:,}, δ = {shown(found.delta, 'down')}, "
        f"R = {shown(audit.radius, 'up')}, γ = {shown(audit.gamma, 'down')}",
        f"The closest points of different classes: {name_rows(found.closest_rows)}",
    ]
    if not audit.classes:
        return lines
    how, margin = ", each class against the rest" if audit.classes[2:] else "", audit.raw_margin
    verdict = {
        True: f"The raw data are linearly separable{how}, with the margin {_best(margin)}.",
        False: f"The raw data are not linearly separable{how}.",
        None: "Whether the raw data are linearly separable is undecided.",
    }[audit.separable]
    return [verdict, *lines]


def reasons_of(findings: Sequence[Finding]) -> list[str]:
    """List the notes on hypotheses, each once."""
    return list(dict.fromkeys(each.hypotheses for each in findings))


def statement_cells(finding: Finding, findings: Sequence[Finding]) -> list[str]:
    """Write one of these findings as a row. Later ones do not change it."""
    is_met = "met" if finding.hypotheses_met else "-" if finding.status == UNDECIDED else "not met"
    hypotheses = f"{is_met} [{reasons_of(findings).index(finding.hypotheses) + 1}]"
    figures = figure(finding.bound), figure(finding.achieved), _gap(finding)
    return [finding.statement, hypotheses, finding.about, *figures, finding.status]


def method_cells(built: MethodAudit) -> list[str]:
    """Write a method as a row."""
    margins = figure(built.bound), figure(built.readout_margin), _best(built.best_margin)
    return [built.method, *margins, f"{built.width:,}"]


def margins_caption(margins: FourMargins, n_points: int) -> str:
    """Say which layers the four margins are about."""
    if margins.width == n_points:
        return f"Margins after one ReLU layer of {n_points:,} neurons with ‖w‖ ≤ 1:"
    widths = f"of {n_points:,} neurons for the first two and {margins.width:,} for the others"
    return f"Margins after one ReLU layer with ‖w‖ ≤ 1, {widths}:"


def standing(findings: Sequence[Finding]) -> str:
    """Say which of these statements are proved for all inputs."""
    names = "; ".join(each.statement for each in findings if each.machine_checked) or "none"
    return f"Machine-checked in Coq for all inputs: {names}. Any other is only argued."


def closing(audit: Audit, name_rows: NameRows) -> list[str]:
    """Write the paragraphs that follow the table of statements."""
    parts = []
    if reasons := reasons_of(audit.findings):
        notes = (f"[{at}] {reason}" for at, reason in enumerate(reasons, start=1))
        parts.append("\n".join([*notes, f"The gap is in orders of magnitude. {ON_WIDTHS}"]))
        if audit.classes:  # a released pickle has none, and prints as it did
            parts.append(standing(audit.findings))
    if audit.margins is not None:
        figures = table(MARGIN_TITLES, [margin_cells(audit.margins)])
        parts.append(f"{margins_caption(audit.margins, audit.geometry.n_points)}\n{figures}")
    if audit.methods:
        parts.append(table(METHOD_TITLES, list(map(method_cells, audit.methods))))
    if audit.widths:
        parts.append(describe_widths(audit.widths))
    if audit.layer is not None:
        parts.append(describe_layer(audit.layer, name_rows))
    if audit.notes:
        parts.append("\n".join(audit.notes))
    return parts


def _gap(finding: Finding) -> str:
    gap = finding.gap
    if gap is None:
        return "-"
    return f"{float(gap):z,.1f}" if -(10**TABLE_DIGITS) < gap < 10**TABLE_DIGITS else figure(gap)


def _best(margin: Margin | None) -> str:
    if margin is None:
        return "not found"
    lower = decimal_root(margin.lower_squared, TABLE_DIGITS)
    if margin.upper_squared <= margin.lower_squared * (1 + Fraction(1, 10**TABLE_DIGITS)):
        return lower
    return f"{lower} to {decimal_root(margin.upper_squared, TABLE_DIGITS, 'up')}"


def describe_layer(layer: LayerAudit, name_rows: NameRows) -> str:
    """Say which rows a user's layer serves, and its margin."""
    unserved = [row for row, neuron in enumerate(layer.neurons) if neuron is None]
    n = len(layer.neurons)
    lines = [
        f"Your layer of {count(layer.width, 'neuron')} meets the event B_i of "
        f"{n - len(unserved):,} of {count(n, 'point')}."
    ]
    if unserved:
        lines.append(f"Without a neuron: {name_rows(unserved)}")
        lines.append(
            f"Every point has one at γ = {shown(layer.best_gamma, 'down')}."
            if layer.best_gamma
            else "No smaller γ gives every point one."
        )
    is_zero = layer.best_margin is not None and not layer.best_margin.upper_squared
    best = f"Its certified maximum margin: {_best(layer.best_margin)}"
    return "\n".join([*lines, "It does not make the classes separable." if is_zero else best])
