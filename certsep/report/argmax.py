"""The HTML reports of an argmax layer: the best one, or a given classifier."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from certsep.claims.classifier.claim import layer_of
from certsep.claims.classifier.result import ClassifierCertificate
from certsep.claims.envelope import proof_of
from certsep.claims.joint.codec import by_class
from certsep.claims.joint.result import JointCertificate
from certsep.claims.joint.rows import Sample
from certsep.exact.roots import rounded_decimal
from certsep.exact.system import Plane
from certsep.network import Network
from certsep.problem import Problem
from certsep.report.features import near_features
from certsep.report.markup import Html, tag
from certsep.report.pages import MOST_ROWS, Setting, rows_table
from certsep.report.strips import Dot, caption_of, draw, shown_of
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import printable

_LEADS = (
    "Each point's lead over its nearest rival, on a logarithmic scale and in units of the least "
    "that is not zero."
)


def joint_page(
    lines: Sequence[str],
    certificate: JointCertificate | None,
    sample: Sample,
    network: Network,
    setting: Setting,
) -> bytes:
    """Report an answer, with the layer's leads or the rows that overlap."""
    parts = [tag("p", line) for line in lines[1:]]
    if certificate is None:
        return setting.page(lines[0], parts)
    witness = proof_of(certificate).witness
    if witness.plane:
        marked, precision = certificate.rows, witness.precision
        parts.append(_leads(sample, network, witness.plane, precision, marked, setting))
        role = (
            "hold the margin" if certificate.margin and certificate.margin.is_exact else "bound it"
        )
        caption = f"{_LEADS} The shaded band is the layer's margin, and the ringed points {role}."
        parts.append(caption_of(sample.points, caption))
    else:
        weights = [rounded_decimal(value, 6) for value in (certificate.weights or {}).values()]
        parts += _rivals(sample, witness.weights.rows, witness.rivals, weights, setting)
    return setting.page(lines[0], parts)


def classifier_page(
    lines: Sequence[str],
    certificate: ClassifierCertificate | None,
    problem: Problem,
    features: Network,
    setting: Setting,
) -> bytes:
    """Report an answer, with the classifier's leads and its wrong rows."""
    parts = [tag("p", line) for line in lines[1:]]
    if certificate is None:
        return setting.page(lines[0], parts)
    claim, witness = proof_of(certificate).claim, proof_of(certificate).witness
    sample, layer = Sample.of(problem, claim.classes), layer_of(claim.scores.table())
    marked = claim.wrong_rows + witness.nearest
    parts.append(_leads(sample, features, layer, witness.precision, marked, setting))
    ringed = "points are wrong" if claim.wrong_rows else "point holds the classifier's margin"
    parts.append(caption_of(sample.points, f"{_LEADS} The ringed {ringed}."))
    if claim.wrong_rows:
        parts.append(tag("h2", "Wrong rows"))
        parts += _rivals(sample, claim.wrong_rows, witness.rivals, [], setting)
    return setting.page(lines[0], parts)


def _leads(
    sample: Sample,
    network: Network,
    layer: Plane,
    precision: int | None,
    marked: Sequence[int],
    setting: Setting,
) -> Html:
    """Draw one strip a class."""
    shown, tips = shown_of(sample.points, marked, setting.name_rows)
    points = near_features(network, sample.points.points.take(shown), precision)[0]
    columns = []
    for coef, intercept in zip(
        by_class(layer.coef, len(sample.classes)), layer.intercept, strict=True
    ):
        products = points.dot(np.arange(len(shown)), coef, Deadline())
        columns.append([Fraction(*each) * points.unit + intercept for each in products])
    dots = []
    for code, tip, *scores in zip(sample.rivals.codes[shown].tolist(), tips, *columns, strict=True):
        lead = scores.pop(code) - max(scores)
        dots.append(Dot(lead, code, "negative" if lead > 0 else "positive", tip))
    return draw(dots, list(map(printable, sample.classes)), is_centred=False)


def _rivals(
    sample: Sample,
    rows: Sequence[int],
    rivals: Sequence[int],
    weights: Sequence[str],
    setting: Setting,
) -> Iterator[Html]:
    """Tabulate rows with their classes, their rivals and any weights."""
    names = list(map(printable, sample.classes))
    codes = sample.rivals.codes[np.searchsorted(sample.points.rows, rows[:MOST_ROWS])]
    starts = [
        [setting.name_rows([rows[k]]), names[code], names[rivals[k]], *weights[k : k + 1]]
        for k, code in enumerate(codes.tolist())
    ]
    titles = ["Row", "Class", "Rival", "Weight"][: len(starts[0])]
    return rows_table(titles, starts, rows, sample.points, setting)
