"""A claim about a classifier and its certificate, in words and as ``--json`` prints them."""

from certsep.claims.classifier.claim import (
    ClassifierClaim,
    ClassifierProof,
    state_errors,
    state_margins,
    state_verdict,
)
from certsep.claims.envelope import Json, label_record
from certsep.claims.margin import describe_margin, margin_record
from certsep.claims.scope import Scope
from certsep.exact.roots import decimal_root
from certsep.problem import class_names
from certsep.runtime.text import NameRows, by_position, count, printable


def confirmation(claim: ClassifierClaim, scope: Scope) -> str:
    """State a confirmed claim, and whether it is the given network that it is about."""
    subject = "the network" if claim.is_last_layer else "the classifier in the certificate"
    # The certificate chooses which score is whose, so the whole order is part of the claim.
    *names, last = (
        printable(name) if name in scope.classes else "(one with no row)"
        for name in class_names(claim.classes)
    )
    classes = f"for the classes {', '.join(names)} and {last}, in the order of its scores"
    return f"{classes}, {subject} {state_errors(claim)} {scope}{state_margins(claim)}."


def record(claim: ClassifierClaim) -> Json:
    """Give a claim's fields."""
    return {
        "classes": list(map(label_record, claim.classes)),
        "wrong_rows": list(claim.wrong_rows),
        "margin": margin_record(claim.margin),
        "separable": claim.optimum.separable if claim.optimum else None,
        "best": margin_record(claim.best),
        "layers": claim.layers,
    }


def confirmed_record(claim: ClassifierClaim) -> Json:
    """Give them as `check` does, with whether the classifier is the end of the given network."""
    return record(claim) | {"is_last_layer": claim.is_last_layer}


def describe_certificate(proof: ClassifierProof, name_rows: NameRows = by_position) -> str:
    """Explain a certificate in a few lines."""
    claim, word = proof.claim, "Wrong" if proof.claim.wrong_rows else "Right"
    lines = [f"{word}: {state_verdict(claim)}."]
    if claim.margin:
        lines.append(f"Its margin: {describe_margin(claim.margin)}")
        lines.append(f"The least lead is that of {name_rows(proof.witness.nearest)}")
    else:
        lines.append(f"It errs on {name_rows(claim.wrong_rows)}")
    after = f" after {count(claim.layers, 'layer')}" if claim.layers else ""
    if best := claim.best:
        lines.append(f"The best margin on the same features{after}: {describe_margin(best)}")
        if claim.margin and 1000 * best.upper_squared < 1001 * best.lower_squared:
            share = decimal_root(claim.margin.lower_squared / best.lower_squared, 3, "nearest")
            lines.append(f"The classifier's is about {share} times that.")
    elif claim.optimum:
        lines.append(f"No linear classifier on the same features{after} gets every row right.")
    return "\n".join(lines)
