"""Many answers at once: a matrix of classes, or a list of them."""

import collections
import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from certsep.claims.envelope import proof_of
from certsep.claims.margin import Margin, describe_margin
from certsep.claims.separability.tasks import Answer, Batch, Task
from certsep.claims.separability.words import describe_certificate, noted_radius, relative_margin
from certsep.exact.roots import decimal_root, log10_root
from certsep.report.cautions import FEW_POINTS, ROUNDING
from certsep.report.layout import Cell
from certsep.runtime.files import import_extra
from certsep.runtime.text import NameRows, count, in_command, option, printable, table

_VERDICTS = ("separable", "inseparable", "undecided")
_MARKS = {ROUNDING: "*", FEW_POINTS: "†"}
_LEGEND = {
    ROUNDING: "The margin is as small as the rounding of the input.",
    FEW_POINTS: "The points are so few for their dimension that shuffled labels would "
    "often be separable too.",
}
_JOINT = "A class that overlaps the rest may still win an argmax over all classes; {} asks that."


class Results:
    """A batch's answers, with the cautions that go with each task."""

    def __init__(self, batch: Batch, answers: Sequence[Answer]) -> None:
        self.batch, self.answers = batch, answers
        self.depths = sorted({task.layers for task in batch.tasks})

    @cached_property
    def cautions(self) -> dict[Task, dict[str, str]]:
        """The cautions of each task."""
        found = ((task, proved.certificate) for task, proved, _ in self.answers)
        return {task: {} if own is None else own.cautions for task, own in found}

    def describe(self, answer: Answer, name_rows: NameRows) -> list[str]:
        """Explain one answer, which a limit may have cut short, a line at a time."""
        task, proved, limit = answer
        lines = []
        if limit:
            lines.append(f"Undecided: for {self.batch.name(task)}, {limit}.")
        if proved.certificate is not None:
            lines += describe_certificate(proof_of(proved.certificate), name_rows).split("\n")
        elif proved.margin:
            lines.append(f"Any margin is {describe_margin(proved.margin)}")
        return lines

    def summary(self) -> str:
        """Count the verdicts."""
        tally = collections.Counter(map(verdict_of, self.answers))
        counts = [f"{tally[verdict]:,} {verdict}" for verdict in _VERDICTS if tally[verdict]]
        return f"Of {count(len(self.answers), 'question')}: {', '.join(counts)}."

    def legend(self) -> list[str]:
        """Say how to read the cells."""
        share = ", and in brackets its share of the radius" if self.depths[1:] else ""
        lines = [f"A number is the maximum margin, rounded down{share}."]
        if any(map(_is_loose, self.answers)):
            lines.append("≥ Only a lower bound was proved.")
        lines += [f"{_MARKS[kind]} {_LEGEND[kind]}" for kind in self._kinds()]
        against_rest = (each for each in self.answers if each.task.negative is None)
        if self.batch.problem.classes[2:] and "inseparable" in map(verdict_of, against_rest):
            joint = option("scheme", "joint") if in_command() else "certify_joint"
            lines.append(_JOINT.format(joint))
        limits = dict.fromkeys(answer.limit for answer in self.answers if answer.limit)
        return lines + [f"? Cut short: {limit}." for limit in limits]

    def short_legend(self) -> list[str]:
        """Name the cautions that any answer has, with their marks."""
        return [f"{_MARKS[kind]} caution: {kind}" for kind in self._kinds()]

    def _kinds(self) -> list[str]:
        return [kind for kind in _MARKS if any(kind in each for each in self.cautions.values())]

    def fields(self, answer: Answer) -> dict[str, Any]:
        """Give an answer as a row of a frame, whose margins are rounded to floats."""
        margin = None if (found := answer.proved.certificate) is None else found.margin
        return {
            "task": self.batch.key(answer.task),
            "verdict": verdict_of(answer),
            "margin": as_float(margin),
            "is_exact": margin is not None and margin.is_exact,
            "relative_margin": 10 ** log_relative_margin(answer),
            "cautions": tuple(self.cautions[answer.task]),
        }

    def to_frame(self) -> Any:
        """Return a pandas frame with one row a question."""
        rows = list(map(self.fields, self.answers))
        return import_extra("pandas", "frames", "to_frame").DataFrame(rows)

    def grid(self) -> tuple[list[str], list[list[Cell]]]:
        """Return the titles and the rows."""
        cells = {answer.task: self.cell(answer) for answer in self.answers}
        if self.batch.scheme == "ovr":
            rows = [[Cell(self.batch.name(task)), cell] for task, cell in cells.items()]
            return ["Classes", "Answer"], rows
        [depth], labels, rows = self.depths, list(map(printable, self.batch.problem.classes)), []
        for b in range(1, len(labels)):
            row = [cells.get(Task(a, b, depth), Cell("")) for a in range(len(labels) - 1)]
            rows.append([Cell(labels[b]), *row])
        return ["", *labels[:-1]], rows

    def cell(self, answer: Answer) -> Cell:
        """Give an answer's margin or verdict, with its marks."""
        certificate, text = answer.proved.certificate, verdict_of(answer)
        if certificate is not None and certificate.margin:
            text = decimal_root(certificate.margin.lower_squared, 6)
            if _is_loose(answer):
                text = f"≥ {text}"
            if self.depths[1:]:
                text += f" ({relative_margin(proof_of(certificate))})"
        marks = marks_of(self.cautions[answer.task])
        if answer.limit:
            marks += "?"
        return Cell(f"{text} {marks}".rstrip(), verdict_of(answer))

    def __str__(self) -> str:
        return "\n".join([self.summary(), "", as_text(*self.grid()), "", *self.legend()])


def as_text(titles: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """Line cells up under their titles."""
    return table(titles, [[cell.text for cell in row] for row in rows])


def marks_of(cautions: Iterable[str]) -> str:
    """Write cautions as a grid marks them."""
    return "".join(_MARKS[kind] for kind in cautions)


def as_float(margin: Margin | None) -> float:
    """Round a margin for a frame, in which none is NaN and one out of range is 0 or infinite."""
    if margin is None:
        return math.nan
    try:
        return float(margin)
    except OverflowError:
        return math.inf if margin.lower_squared > 1 else 0.0


def log_relative_margin(answer: Answer) -> float:
    """Return the base-10 logarithm of the margin over the radius, or NaN if there is none."""
    found = answer.proved.certificate
    if found is None or not found.separable or not (radius := noted_radius(proof_of(found))):
        return math.nan
    return log10_root(found.margin.lower_squared / radius**2)


def _is_loose(answer: Answer) -> bool:
    """Tell whether a margin's bounds differ in the digits that a cell shows."""
    margin, nearly_one = answer.proved.margin, 1 - Fraction(1, 10**7)
    return margin is not None and 0 < margin.lower_squared < margin.upper_squared * nearly_one


def verdict_of(answer: Answer) -> str:
    """Name an answer's verdict."""
    if (certificate := answer.proved.certificate) is None:
        return "undecided"
    return "separable" if certificate.separable else "inseparable"
