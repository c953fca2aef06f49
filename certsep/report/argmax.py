"""The HTML reports of an argmax layer: the best one, or a given classifier."""

from collections.abc import Sequence

from certsep.claims.classifier.claim import ClassifierProof, layer_of
from certsep.claims.classifier.result import ClassifierCertificate
from certsep.claims.envelope import caution_lines, proof_of
from certsep.claims.joint.claim import JointProof
from certsep.claims.joint.result import JointCertificate
from certsep.claims.joint.rows import Sample
from certsep.exact.numbers import fraction
from certsep.network import Network
from certsep.problem import Problem
from certsep.report.layout import Part, Setting
from certsep.report.pages import weight_cell, weights_by_row
from certsep.report.points import MOST_ROWS, Points


def joint_page(
    lines: Sequence[str],
    certificate: JointCertificate | None,
    sample: Sample,
    network: Network,
    setting: Setting,
) -> bytes:
    """Report an answer, which may be undecided."""
    if certificate is None:
        return setting.page(lines[0], [Part(lines=lines[1:])])
    words = Part(lines=lines[1:], cautions=caution_lines(certificate))
    evidence = joint_evidence(proof_of(certificate), sample, network, setting)
    return setting.page(lines[0], [words, *evidence])


def joint_evidence(
    proof: JointProof, sample: Sample, network: Network, setting: Setting
) -> list[Part]:
    """Draw the layer's leads, or else the overlap, whose rows are tabulated by weight."""
    margin, witness, weights = proof.claim.margin, proof.witness, proof.witness.weights
    points = Points.of_sample(sample, network, witness.precision, setting)
    if witness.plane and margin:
        ringed = f"The ringed points {'hold' if margin.is_exact else 'bound'} it."
        return [Part(figure=points.scored(witness.plane, weights.rows, ringed, has_margin=True))]
    numerators = weights.numerators or (0,) * len(weights.rows)
    listed = zip(weights.rows, witness.rivals, numerators, strict=True)
    rows, rivals, sizes = zip(*sorted(listed, key=lambda each: -each[2]), strict=True)
    cells = [weight_cell(fraction(size, weights.denominator)) for size in sizes[:MOST_ROWS]]
    figure = points.overlapping(weights_by_row(weights), has_common_point=False)
    return [Part(figure=figure), _rivals(points, rows, rivals, cells)]


def classifier_page(
    lines: Sequence[str],
    certificate: ClassifierCertificate | None,
    problem: Problem,
    features: Network,
    setting: Setting,
) -> bytes:
    """Report an answer, which may be undecided."""
    if certificate is None:
        return setting.page(lines[0], [Part(lines=lines[1:])])
    words = Part(lines=lines[1:], cautions=caution_lines(certificate))
    sample = Sample.of(problem, certificate.classes)
    evidence = classifier_evidence(proof_of(certificate), sample, features, setting)
    return setting.page(lines[0], [words, *evidence])


def classifier_evidence(
    proof: ClassifierProof, sample: Sample, features: Network, setting: Setting
) -> list[Part]:
    """Draw the classifier's leads, and tabulate its wrong rows."""
    wrong, witness, layer = (
        proof.claim.wrong_rows,
        proof.witness,
        layer_of(proof.claim.scores.table()),
    )
    points = Points.of_sample(sample, features, witness.precision, setting)
    if not wrong:
        ringed = "The ringed point holds it."
        return [Part(figure=points.scored(layer, witness.nearest, ringed, has_margin=True))]
    figure = points.scored(layer, wrong, "The ringed points are wrong.", has_margin=False)
    table = _rivals(points, wrong, witness.rivals, [])
    return [Part(figure=figure), table._replace(heading="Wrong rows")]


def _rivals(
    points: Points, rows: Sequence[int], rivals: Sequence[int], weights: Sequence[str]
) -> Part:
    """Tabulate rows with their classes, their rivals and any weights."""
    names, name_rows = points.names, points.setting.name_rows
    starts = [
        [name_rows([rows[k]]), names[code], names[rivals[k]], *weights[k : k + 1]]
        for k, code in enumerate(points.codes_of(rows[:MOST_ROWS]))
    ]
    return points.table(["Row", "Class", "Rival", "Weight"][: len(starts[0])], starts, rows)
