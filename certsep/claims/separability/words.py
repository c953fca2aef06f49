"""A claim about two classes and its certificate, in words and as ``--json`` prints them."""

from fractions import Fraction

from certsep.claims.display import heaviest_first
from certsep.claims.envelope import Json, label_record
from certsep.claims.margin import describe_margin, margin_record
from certsep.claims.scope import Scope
from certsep.claims.separability.claim import (
    Claim,
    PairProof,
    layers_of,
    state_verdict,
)
from certsep.exact.numbers import NumberError, parse_decimal
from certsep.exact.roots import decimal_root
from certsep.exact.system import Weights
from certsep.runtime.text import NameRows, by_position, count, listing, printable


def confirmation(claim: Claim, scope: Scope) -> str:
    """State a confirmed claim. Its classes and layers are named as the scope has them."""
    negative, positive = scope.classes
    verdict = state_verdict(Claim((negative, positive), claim.fit_intercept, claim.margin, 0))
    margin = f"; the maximum margin is {describe_margin(claim.margin)}" if claim.margin else ""
    return f"{verdict} {scope}{margin}."


def record(claim: Claim) -> Json:
    """Give a claim's fields."""
    return {
        "classes": list(map(label_record, claim.classes)),
        "separable": claim.separable,
        "fit_intercept": claim.fit_intercept,
        "margin": margin_record(claim.margin),
        "layers": layers_of(claim),
    }


def certificate_record(proof: PairProof) -> Json:
    """Give a claim's fields, with the rows behind it and the figures from the notes."""
    return record(proof.claim) | {
        "radius": proof.notes.get("radius"),
        "relative_margin": relative_margin(proof),
        "rows": list(proof.witness.weights.rows),
    }


def describe_certificate(proof: PairProof, name_rows: NameRows = by_position) -> str:
    """Explain a certificate in a few lines."""
    claim, notes, rows = proof.claim, proof.notes, proof.witness.weights.rows
    word = "Separable" if claim.separable else "Inseparable"
    lines = [f"{word}: {state_verdict(claim)}."]
    if claim.margin:
        lines.append(f"Maximum margin: {describe_margin(claim.margin)}")
        lines += beside_radius(proof)
        role = "The margin is held by" if claim.margin.is_exact else "The upper bound comes from"
        lines.append(f"{role} {count(len(rows), 'point')}: {name_rows(rows)}")
    else:
        point = notes.get("common_point")
        where = f", near ({printable(listing(point))})" if isinstance(point, list) else ""
        lines.append(
            f"A weighted average of one class equals a weighted average of the other{where}."
            if claim.fit_intercept
            else "With one class negated, a weighted average of the points is the origin."
        )
        lines.append(cause_of_overlap(proof.witness.weights, name_rows))
    return "\n".join(lines)


def cause_of_overlap(weights: Weights, name_rows: NameRows) -> str:
    """List the rows that overlap, by weight."""
    sums = heaviest_first(weights)
    order = ", heaviest first" if len(set(sums.values())) > 1 else ""
    return f"The overlap is caused by {count(len(sums), 'point')}{order}: {name_rows(list(sums))}"


def beside_radius(proof: PairProof) -> list[str]:
    """Set the margin beside the noted radius in a line, if there are both."""
    if not (relative := relative_margin(proof)):
        return []
    radius = decimal_root(noted_radius(proof) ** 2, 3, "nearest")
    return [f"That is about {relative} times the data's radius of {radius}."]


def relative_margin(proof: PairProof) -> str | None:
    """Give the margin over the noted radius to three digits, if there are both."""
    radius = noted_radius(proof)
    if not (proof.claim.margin and radius):
        return None
    return decimal_root(proof.claim.margin.lower_squared / radius**2, 3, "nearest")


def noted_radius(proof: PairProof) -> Fraction:
    """Return the radius in the notes, or 0."""
    try:
        return Fraction(*parse_decimal(str(proof.notes.get("radius"))))
    except NumberError:  # a loaded certificate's notes may hold anything
        return Fraction(0)
