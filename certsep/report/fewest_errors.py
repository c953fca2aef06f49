"""The HTML report of `errors`: the interval, the rows' distances from the plane, the suspects."""

from certsep.claims.fewest_errors import words
from certsep.claims.fewest_errors.claim import ErrorsProof
from certsep.network import Network
from certsep.problem import Pair
from certsep.report.markup import tag
from certsep.report.pages import MOST_ROWS, Setting, rows_table
from certsep.report.strips import caption_of, strips
from certsep.runtime.text import count, printable


def errors_page(proof: ErrorsProof, pair: Pair, network: Network, setting: Setting) -> bytes:
    """Report the bounds, what proves each, and the rows that the plane gets wrong."""
    claim, witness = proof.claim, proof.witness
    parts = [tag("p", line) for line in words.remarks(proof)]
    if any(witness.plane.coef):
        precision = witness.enclosures.precision if witness.enclosures else None
        names = list(map(printable, pair.classes))
        caption = (
            "Each point's distance from the plane, in multiples of the least and on a logarithmic "
            "scale. The ringed points are on the wrong side."
        )
        parts += [
            strips(pair, network, witness.plane, precision, claim.rows, names, setting.name_rows),
            caption_of(pair, caption),
        ]
    if listed := words.suspects(proof, setting.name_rows, MOST_ROWS):
        parts.append(tag("h2", "The suspects, worst first"))
        parts += rows_table(["Row", "Class", "Distance"], listed, claim.rows, pair, setting)
    if claim.lower:
        n_cases = sum(not isinstance(node, int) for node in witness.tree)
        cases = f", in each of {n_cases:,} cases," if n_cases > 1 else ""
        text = (
            f"The certificate lists {count(len(witness.overlaps), 'small set')} of rows in which "
            "the classes overlap, so that every plane gets a row of each wrong. Weighing them"
            f"{cases} shows that this takes at least {count(claim.lower, 'row')}."
        )
        parts += [
            tag("h2", f"Why no plane makes under {count(claim.lower, 'error')}"),
            tag("p", text),
        ]
    return setting.page(words.headline(claim), parts)
