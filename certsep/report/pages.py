"""The HTML reports of `certify` and `detect`, each one self-contained page."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from certsep.claims.display import heaviest_first
from certsep.claims.envelope import caution_lines, proof_of
from certsep.claims.regression import words
from certsep.claims.regression.claim import OVERLAP, Diagnosis, RegressionProof
from certsep.claims.separability.claim import PairProof
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.short import plane_of
from certsep.exact.numbers import fraction
from certsep.exact.roots import rounded_decimal
from certsep.exact.system import Weights
from certsep.network import Network
from certsep.problem import Pair
from certsep.report.figures import Figure
from certsep.report.grids import Results
from certsep.report.layout import Part, Setting
from certsep.report.points import MOST_ROWS, Points
from certsep.runtime.text import printable

_MOST_DETAILED = 10


def certify_page(results: Results, setting: Setting) -> bytes:
    """Report one answer in full, or many as a grid and, if they are few, each in full too."""
    parts = each_in_full(results, setting)
    if len(results.answers) == 1:
        return setting.page(parts[0].heading, [parts[0]._replace(heading=""), *parts[1:]])
    grid = Part(table=results.grid(), notes=results.legend())
    return setting.page(results.summary(), [grid, *parts])


def each_in_full(results: Results, setting: Setting) -> list[Part]:
    """Explain each answer under a heading, with any evidence, unless there are too many."""
    parts, batch = list[Part](), results.batch
    for answer in results.answers if len(results.answers) <= _MOST_DETAILED else ():
        task, certificate = answer.task, answer.proved.certificate
        heading, *lines = results.describe(answer, setting.name_rows)
        if batch.stored:
            heading = f"{printable(list(batch.stored)[task.layers])}. {heading}"
        parts.append(Part(heading, lines=lines, cautions=caution_lines(certificate)))
        if isinstance(certificate, Certificate) and batch.problem.points.n_rows:
            network = batch.network[: task.layers]
            parts += pair_evidence(proof_of(certificate), batch.pair(task), network, setting)
    return parts


def pair_evidence(proof: PairProof, pair: Pair, network: Network, setting: Setting) -> list[Part]:
    """Draw the plane and its margin, or else the overlap, whose rows are tabulated by weight."""
    points, margin = (
        Points.of_pair(pair, network, proof.witness.precision, setting),
        proof.claim.margin,
    )
    if margin is not None and (plane := plane_of(proof, bits=64)) is not None:
        ringed = f"The ringed points {'hold' if margin.is_exact else 'bound'} it."
        if margin.upper_squared >= margin.lower_squared * Fraction(1001, 1000):
            ringed += " This plane is not proved the best, and its margin is shown."
        rows = proof.witness.weights.rows
        return [Part(figure=points.scored(plane, rows, ringed, has_margin=True))]
    weights = weights_by_row(proof.witness.weights)
    rows = tuple(weights)
    starts = [
        [setting.name_rows([row]), points.names[code], weight_cell(weights[row])]
        for row, code in zip(rows, points.codes_of(rows[:MOST_ROWS]), strict=False)
    ]
    figure = points.overlapping(weights, has_common_point=proof.claim.fit_intercept)
    return [Part(figure=figure), points.table(["Row", "Class", "Weight"], starts, rows)]


def weights_by_row(weights: Weights) -> dict[int, Fraction]:
    """Return each row's whole weight, the heaviest first. For display, near ones will do."""
    sums = heaviest_first(weights)
    return {row: fraction(value, weights.denominator) for row, value in sums.items()}


def weight_cell(weight: Fraction) -> str:
    """Write a weight, unless it is irrational and so was left out."""
    return rounded_decimal(weight, 6) if weight else ""


def detect_page(proof: RegressionProof, pair: Pair, setting: Setting) -> bytes:
    """Report a regression's verdict, on the rows that its digest is of."""
    return setting.page(words.headline(proof), detect_parts(proof, pair, setting))


def detect_parts(proof: RegressionProof, pair: Pair, setting: Setting) -> list[Part]:
    """Give a regression's cause, its separated rows and its coefficients."""
    claim, found = proof.claim, Diagnosis.of(proof.notes)
    figure = _separated(proof, pair, setting)
    parts = [Part(lines=words.causes(proof), cautions=[words.advice(proof)], figure=figure)]
    if claim.kind != OVERLAP:
        lines = [setting.name_rows(claim.separated_rows)]
        if claim.ruled_out is not None:
            lines = words.separated(claim, setting.name_rows)
        parts.append(Part("Separated rows", lines=lines))
    statuses = [
        [printable(name), words.STATUSES.get(own, own)]
        for name, own in {**found.coefficients, **found.sums}.items()
    ]
    return [*parts, Part("Coefficients", table=(["Coefficient", "Estimate"], statuses))]


def _separated(proof: RegressionProof, pair: Pair, setting: Setting) -> Figure:
    claim, outcome = proof.claim, proof.notes.get("outcome")
    rows: Sequence[int] = claim.separated_rows
    names = ["" if each is None else printable(f"{outcome} = {each}") for each in claim.classes]
    if claim.ruled_out is not None:  # the digest numbers each row together with its class
        origins, codes = np.divmod(pair.rows, len(names))
        pair = Pair(pair.classes, origins, pair.signs, pair.points)
        return Points(pair, codes, names, Network(()), None, setting).tally(rows, "separated rows")
    columns = Diagnosis.of(proof.notes).columns
    if len(columns) != pair.points.n_columns:
        columns = tuple(f"column {j} of the design" for j in range(2))
    setting = Setting((), columns, setting.name_rows, ())
    points = Points(pair, (pair.signs > 0).astype(np.intp), names[:2], Network(()), None, setting)
    if claim.kind != OVERLAP:
        ringed = "The ringed rows are predicted perfectly, and all others lie on the plane."
        return points.scored(proof.witness.plane, rows, ringed, has_margin=False)
    if points.is_planar:
        return points.hulls((), "No row is separated.")
    return points.tally(rows, "separated rows")
