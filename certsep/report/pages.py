"""The HTML reports of `certify` and `detect`, each one self-contained page."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.claims.envelope import proof_of
from certsep.claims.regression import words
from certsep.claims.regression.claim import OVERLAP, Diagnosis, RegressionProof
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.short import by_row, plane_of
from certsep.exact.roots import rounded_decimal
from certsep.network import Network
from certsep.problem import Pair
from certsep.report.grids import Cell, Results
from certsep.report.markup import Html, page, table, tag
from certsep.report.strips import caption_of, strips
from certsep.runtime.text import NameRows, printable

_MOST_DETAILED, MOST_ROWS, _MOST_COLUMNS, _WIDEST_SHOWN = 10, 200, 8, 200


@dataclass(frozen=True)
class Setting:
    """What a page says of the user's files."""

    facts: Sequence[str]
    columns: Sequence[object]
    name_rows: NameRows
    commands: Sequence[str]
    qualified: Callable[[str], str] = str  # adds to a verdict the rows that it stands on

    def page(self, title: str, parts: Sequence[Html]) -> bytes:
        """Write a page, which ends with how the data was read and how to check the answer."""
        closing = [
            tag("h2", "How the data was read"),
            tag("ul", *(tag("li", fact) for fact in self.facts)),
            tag("h2", "Check it again"),
            tag("pre", "\n".join(self.commands)),
            tag("p", "This page only illustrates. The certificate is the proof.", class_="faint"),
        ]
        return page(self.qualified(title), [*parts, *closing])


def certify_page(results: Results, setting: Setting) -> bytes:
    """Report one answer in full, or many as a grid and, if they are few, each in full too."""
    parts = each_in_full(results, setting)
    if len(results.answers) == 1:
        return setting.page(results.describe(results.answers[0], setting.name_rows)[0], parts[1:])
    legend = [tag("p", line, class_="faint") for line in results.legend()]
    return setting.page(results.summary(), [verdict_table(*results.grid()), *legend, *parts])


def verdict_table(titles: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Html:
    """Write a table whose cells are coloured by their verdicts."""
    return table(
        titles, ([tag("td", cell.text, class_=cell.verdict) for cell in row] for row in rows)
    )


def each_in_full(results: Results, setting: Setting) -> list[Html]:
    """Explain each answer under a heading, with its evidence, unless there are too many."""
    parts, batch = list[Html](), results.batch
    for answer in results.answers if len(results.answers) <= _MOST_DETAILED else ():
        task, certificate = answer.task, answer.proved.certificate
        heading, *lines = results.describe(answer, setting.name_rows)
        if batch.stored:
            heading = f"{printable(list(batch.stored)[task.layers])}. {heading}"
        parts += [tag("h2", heading), *(tag("p", line) for line in lines)]
        parts += [tag("p", text, class_="caution") for text in results.cautions[task].values()]
        if certificate is not None:
            parts += _evidence(certificate, batch.pair(task), batch.network[: task.layers], setting)
    return parts


def _evidence(
    certificate: Certificate, pair: Pair, network: Network, setting: Setting
) -> Iterable[Html]:
    names = ["the rest" if label is None else printable(label) for label in pair.classes]
    proof, margin, rows = proof_of(certificate), certificate.margin, certificate.rows
    if (plane := plane_of(proof, bits=64)) is None or margin is None:
        return _conflict(certificate, pair, names, setting)
    caption = (
        "Each point's distance from the plane, in margins and on a logarithmic scale. The shaded "
        "band is the margin, and the ringed points hold it."
    )
    if margin.upper_squared >= margin.lower_squared * Fraction(1001, 1000):
        caption += " This plane is not proved the best, and its margin is shown."
    figure = strips(pair, network, plane, proof.witness.precision, rows, names, setting.name_rows)
    return figure, caption_of(pair, caption)


def _conflict(
    certificate: Certificate, pair: Pair, names: Sequence[str], setting: Setting
) -> Iterator[Html]:
    """Tabulate the rows that overlap, with their weights, for which near ones will do."""
    rows, weights = certificate.rows, by_row(proof_of(certificate).witness.weights)
    signs = pair.signs[np.searchsorted(pair.rows, rows[:MOST_ROWS])].tolist()
    starts = [
        [setting.name_rows([row]), names[sign > 0], _six_digits(weights.get(row))]
        for row, sign in zip(rows, signs, strict=False)
    ]
    return rows_table(["Row", "Class", "Weight"], starts, rows, pair, setting)


def rows_table(
    titles: Sequence[str],
    starts: Sequence[Sequence[str]],
    rows: Sequence[int],
    pair: Pair,
    setting: Setting,
) -> Iterator[Html]:
    """Yield a table of the first of some rows, each with its start and its first few cells."""
    points = pair.points.take(np.searchsorted(pair.rows, rows[: len(starts)]))
    width = min(points.n_columns, _MOST_COLUMNS) if points.n_columns <= _WIDEST_SHOWN else 0
    cells = points.dense().to_objects()[:, :width] if width else [()] * len(starts)
    body = ([*start, *map(_six_digits, own)] for start, own in zip(starts, cells, strict=True))
    yield table([*titles, *map(printable, setting.columns[:width])], body)
    if len(rows) > len(starts):
        yield tag("p", f"These are the first {len(starts)} of {len(rows):,}.", class_="faint")


def _six_digits(value: Fraction | int | None) -> str:
    return "" if value is None else rounded_decimal(Fraction(value), 6)


def detect_page(proof: RegressionProof, pair: Pair | None, setting: Setting) -> bytes:
    """Report a regression's verdict, its cause and its coefficients. Many classes have no pair."""
    parts = [tag("p", line) for line in words.causes(proof)]
    parts.append(tag("p", words.advice(proof), class_="caution"))
    if proof.claim.kind != OVERLAP and pair is None:
        parts.append(tag("h2", "Separated rows"))
        parts += [tag("p", line) for line in words.separated(proof.claim, setting.name_rows)]
    elif proof.claim.kind != OVERLAP and pair is not None:
        outcome, rows = proof.notes["outcome"], proof.claim.separated_rows
        names = ["" if each is None else printable(f"{outcome} = {each}") for each in pair.classes]
        caption = (
            "Each row's score along a separating direction, on a logarithmic scale. The ringed "
            "rows are predicted perfectly, and all others score exactly 0."
        )
        parts += [
            strips(pair, Network(()), proof.witness.plane, None, rows, names, setting.name_rows),
            caption_of(pair, caption),
            tag("h2", "Separated rows"),
            tag("p", setting.name_rows(rows)),
        ]
    found = Diagnosis.of(proof.notes)
    coefficients = {**found.coefficients, **found.sums}
    statuses = ([printable(name), words.STATUSES[own]] for name, own in coefficients.items())
    parts += [tag("h2", "Coefficients"), table(["Coefficient", "Estimate"], statuses)]
    return setting.page(words.headline(proof), parts)
