"""The evidence for a certificate about cells: how near its targets the network is on some rows."""

from fractions import Fraction

import numpy as np

from certsep.claims.cells.claim import CellClaim, Pieces, target_rows
from certsep.claims.envelope import Proof
from certsep.claims.joint.rows import Sample
from certsep.exact.arguments import shown
from certsep.network import Network
from certsep.report.features import near_features
from certsep.report.figures import Bar, Bars, kind_of, on_sampling, shown_of
from certsep.report.layout import Part
from certsep.runtime.text import by_position, printable


def cells_evidence(proof: Proof[CellClaim, Pieces], sample: Sample, network: Network) -> list[Part]:
    """Draw each class's greatest error on the rows, beside the bound for whole cells."""
    claim, some = proof.claim, shown_of(sample.points, (), by_position)[0]
    outputs = near_features(network, sample.points.points.take(some), proof.witness.precision)[0]
    codes, targets = sample.rivals.codes[some], np.array(target_rows(claim), dtype=object)
    errors = np.abs(outputs.dense().to_objects() - targets[codes]).max(axis=1)
    worst = {code: Fraction(errors[codes == code].max()) for code in np.unique(codes).tolist()}
    listed = [(printable(claim.classes[k]), error, kind_of(k)) for k, error in worst.items()]
    listed.append(("proved for whole cells", claim.error, "c8"))
    bars = [Bar(name, float(error), shown(error, "up"), kind) for name, error, kind in listed]
    axis = "greatest distance of an output from its target"
    return [Part(figure=Bars(f"The {axis}.{on_sampling(sample.points, some)}", bars, axis))]
