"""The HTML report of `errors`: the interval, the rows' distances from the plane, the suspects."""

from certsep.claims.envelope import caution_lines, proof_of
from certsep.claims.fewest_errors import words
from certsep.claims.fewest_errors.claim import ErrorsProof
from certsep.claims.fewest_errors.result import FewestErrors
from certsep.network import Network
from certsep.problem import Pair
from certsep.report.layout import Part, Setting
from certsep.report.points import MOST_ROWS, Points
from certsep.runtime.text import count

SUSPECT_TITLES = "Row", "Class", "Distance"


def errors_page(result: FewestErrors, pair: Pair, network: Network, setting: Setting) -> bytes:
    """Report the bounds, what proves each, and the rows that the plane gets wrong."""
    proof = proof_of(result)
    parts = [Part(lines=words.remarks(proof), cautions=caution_lines(result))]
    parts += errors_evidence(proof, pair, network, setting)
    return setting.page(words.headline(proof.claim), parts)


def errors_evidence(
    proof: ErrorsProof, pair: Pair, network: Network, setting: Setting
) -> list[Part]:
    """Draw the plane, list the suspects, and say what proves the lower bound."""
    claim, witness = proof.claim, proof.witness
    precision = witness.enclosures.precision if witness.enclosures else None
    points = Points.of_pair(pair, network, precision, setting)
    if any(witness.plane.coef):
        ringed = "The ringed points are on the wrong side." if claim.rows else "None is wrong."
        parts = [Part(figure=points.scored(witness.plane, claim.rows, ringed, has_margin=False))]
    else:
        parts = [Part(figure=points.tally(claim.rows, "wrong rows"))]
    if listed := words.suspects(proof, setting.name_rows, MOST_ROWS):
        table = points.table(SUSPECT_TITLES, listed, claim.rows)
        parts.append(table._replace(heading="The suspects, worst first"))
    if claim.lower:
        n_cases = sum(not isinstance(node, int) for node in witness.tree)
        cases = f", in each of {n_cases:,} cases," if n_cases > 1 else ""
        text = (
            f"The certificate lists {count(len(witness.overlaps), 'small set')} of rows in which "
            "the classes overlap, so that every plane gets a row of each wrong. Weighing them"
            f"{cases} shows that this takes at least {count(claim.lower, 'row')}."
        )
        parts.append(Part(f"Why no plane makes under {count(claim.lower, 'error')}", lines=[text]))
    return parts
