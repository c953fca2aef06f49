"""A margin beside those of shuffled labels, as users hold it and as the command shows it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from certsep.claims.envelope import Json, caution_lines, proof_of
from certsep.claims.margin import Margin, margin_record
from certsep.claims.stored import with_caveat
from certsep.exact.roots import decimal_root
from certsep.report.figures import log_ticks
from certsep.report.grids import as_float
from certsep.report.layout import Part, Setting, card
from certsep.report.strips import Strips, jittered
from certsep.runtime.files import PathLike, import_extra, write_bytes
from certsep.runtime.text import by_position, count, table


class Shuffle(NamedTuple):
    """One shuffle's verdict, and any bounds on its margin. An undecided one may have those too."""

    verdict: str
    bounds: Margin | None


@dataclass(frozen=True, repr=False)
class Control:
    """What `shuffle_control` finds. Each verdict was verified, but the p-value is statistical.

    Attributes
    ----------
    certificate : Certificate or JointCertificate
        The proof about the real labels.
    seed : int
    """

    certificate: Any
    seed: int
    _shuffles: tuple[Shuffle, ...]

    @property
    def shuffles(self) -> int:
        """How many shuffles were drawn."""
        return len(self._shuffles)

    @property
    def separable(self) -> int:
        """How many of them are proved separable."""
        return sum(each.verdict == "separable" for each in self._shuffles)

    @property
    def undecided(self) -> int:
        """How many met a limit before there was a verdict."""
        return sum(each.verdict == "undecided" for each in self._shuffles)

    @property
    def margin(self) -> Margin | None:
        """The margin of the real labels, or None if they are inseparable."""
        margin: Margin | None = self.certificate.margin
        return margin

    @property
    def margins(self) -> tuple[Margin | None, ...]:
        """Each shuffle's margin, or None unless it is proved separable."""
        return tuple(own if verdict == "separable" else None for verdict, own in self._shuffles)

    @property
    def p_value(self) -> float:
        """The share of labellings, with the real one, not proved to fall short of its margin."""
        return (1 + self._rivals) / (1 + self.shuffles)

    @property
    def cautions(self) -> dict[str, str]:
        """The cautions of the real labels' certificate."""
        return dict(self.certificate.cautions)

    @property
    def _rivals(self) -> int:
        if self.margin is None:
            return self.shuffles
        least = self.margin.lower_squared
        return sum(
            verdict != "inseparable" and (own is None or own.upper_squared >= least)
            for verdict, own in self._shuffles
        )

    def to_frame(self) -> Any:
        """Return a pandas frame: the real labels and then each shuffle, with margins as floats."""
        real = "inseparable" if self.margin is None else "separable"
        columns = {
            "labels": ["real"] + ["shuffled"] * self.shuffles,
            "verdict": [real, *(each.verdict for each in self._shuffles)],
            "margin": list(map(as_float, [self.margin, *self.margins])),
        }
        return import_extra("pandas", "frames", "to_frame").DataFrame(columns)

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the margins, on new Matplotlib axes or these, and return them."""
        return _figure(self).plot(ax, f"Real and shuffled labels: p = {_p(self)}")

    def report(self, path: PathLike) -> None:
        """Write a self-contained HTML page, atomically."""
        cautions = caution_lines(self.certificate)
        title, *lines = (line for line in str(self.certificate).split("\n") if line not in cautions)
        sizes = self.certificate.notes["class_sizes"]
        facts = [f"{count(sum(sizes), 'row')} in {len(sizes):,} classes."]
        call = (
            f"certsep.shuffle_control(X, y, {self.shuffles}, {self.seed})  # with the same options"
        )
        setting = Setting(facts, (), by_position, ["certsep.check(result.certificate, X, y)", call])
        page = setting.page(
            title, [Part(lines=lines, cautions=cautions), *control_parts({"": self})]
        )
        write_bytes(path, page)

    def __bool__(self) -> NoReturn:
        raise TypeError("a control is neither true nor false; test p_value")

    def __str__(self) -> str:
        lines = [f"Real labels: {proof_of(self.certificate).claim}.", *self._lines()]
        return with_caveat("\n".join(lines), self.certificate.notes)

    def _lines(self) -> list[str]:
        text = f"Shuffled labels: {self.separable:,} of {self.shuffles:,} separable"
        if found := sorted(each.lower_squared for each in self.margins if each):
            ends = dict.fromkeys(decimal_root(each, 3, "nearest") for each in (found[0], found[-1]))
            text += f", with {'margins' if found[1:] else 'a margin'} of about {' to '.join(ends)}"
        if self.undecided:
            text += f"; {self.undecided:,} undecided"
        if self.margin is None:
            meaning = "The real labels have no margin, so every shuffle does as well"
        elif self._rivals:
            meaning = f"{self._rivals:,} of them may have as wide a margin as the real labels"
        else:
            meaning = "The real margin is wider than that of every shuffle"
        least = (
            "" if self._rivals else f", the least that {count(self.shuffles, 'shuffle')} can give"
        )
        return [f"{text}.", f"{meaning}: p = {_p(self)}{least}."]

    def __repr__(self) -> str:
        return (
            f"<Control: {self.separable:,} of {self.shuffles:,} shuffles separable, p = {_p(self)}>"
        )

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        heading, *lines = str(self).split("\n")
        return card(Part(heading, lines=lines))


def control_record(control: Control) -> Json:
    """Give a control as ``--json`` prints it."""
    names = ("shuffles", "seed", "separable", "undecided", "p_value")
    margins = list(map(margin_record, control.margins))
    return {name: getattr(control, name) for name in names} | {"margins": margins}


def control_parts(controls: Mapping[str, Control]) -> list[Part]:
    """Report the controls of some questions, by their names: one in full, or many in a table."""
    heading = "Against shuffled labels"
    if len(controls) == 1:
        [control] = controls.values()
        return [Part(heading, lines=control._lines(), figure=_figure(control))]
    return [Part(heading, table=_table(controls))] if controls else []


def control_lines(controls: Mapping[str, Control]) -> list[str]:
    """Say the same in text."""
    if len(controls) > 1:
        return [
            "",
            "Against shuffled labels, with no correction for many tests:",
            table(*_table(controls)),
        ]
    return [line for control in controls.values() for line in control._lines()]


def _table(controls: Mapping[str, Control]) -> tuple[list[str], list[list[str]]]:
    def widest(*margins: Margin | None) -> str:
        squares = [each.lower_squared for each in margins if each]
        return decimal_root(max(squares), 3, "nearest") if squares else "-"

    rows = []
    for name, own in controls.items():
        share = f"{own.separable:,} of {own.shuffles:,}"
        if own.undecided:
            share += f", {own.undecided:,} undecided"
        rows.append([name, widest(own.margin), share, widest(*own.margins), _p(own)])
    return ["Classes", "Margin", "Separable shuffles", "Their widest", "p"], rows


def _p(control: Control) -> str:
    return f"{control.p_value:.3g}"


def _figure(control: Control) -> Strips:
    real = [control.margin.log10] if control.margin else []
    logs = [each.log10 for each in control.margins if each]
    ticks = log_ticks([*logs, *real])
    dots = jittered(real, [0] * len(real), ["positive"], ["the real labels"])
    dots += jittered(logs, [1] * len(logs), ["negative"] * len(logs), [""] * len(logs))
    names = [
        "real" if real else "real: inseparable",
        f"shuffled: {control.separable:,} of {control.shuffles:,} separable",
    ]
    caption = "Each proved margin, on a logarithmic scale. Inseparable labels have none to draw."
    return Strips(caption, dots, names, "margin", ticks, (ticks[0][0], ticks[-1][0]))
