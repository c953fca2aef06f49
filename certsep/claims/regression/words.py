"""A regression's verdict and its causes, in words and as ``--json`` prints them."""

import collections
from collections.abc import Iterator, Mapping

from certsep.claims.envelope import Json, label_record
from certsep.claims.regression.claim import (
    BINOMIAL,
    COMPLETE,
    DOWN,
    EITHER,
    FINITE,
    MANY_CLASSES,
    MULTINOMIAL,
    ORDINAL,
    OVERLAP,
    POISSON,
    QUASI_COMPLETE,
    UNIDENTIFIED,
    UP,
    Diagnosis,
    RegressionProof,
    SeparationClaim,
    confirmed_in,
    fate,
)
from certsep.claims.scope import Scope
from certsep.problem import label_name
from certsep.runtime.text import NameRows, by_position, count, listing, named, printable

STATUSES = {
    UP: "+∞",
    DOWN: "-∞",
    EITHER: "diverging with either sign possible",
    UNIDENTIFIED: "unidentified, since columns are collinear",
    FINITE: "finite",
}
_MODELS = {MULTINOMIAL: "a multinomial", ORDINAL: "an ordinal", POISSON: "a Poisson"}
_MOST_LEVELS = 12


def confirmation(claim: SeparationClaim, scope: Scope) -> str:
    """State a confirmed claim."""
    outcome = scope.name_classes()
    if claim.family == ORDINAL:  # the claim stands on the whole order
        outcome = " < ".join(map(printable, scope.classes))
    if scope.outcome is not None:
        name = f"column {scope.outcome}" if isinstance(scope.outcome, int) else scope.outcome
        outcome = f"{printable(name)} ({outcome})"
    if claim.family != BINOMIAL:
        outcome += f" in {_MODELS[claim.family]} model"
    if claim.family == MULTINOMIAL:  # the certificate chooses it, and every status stands on it
        outcome += f" with the reference class {printable(label_name(claim.classes[0]))}"
    kind = claim.kind if claim.kind == OVERLAP else f"{claim.kind} separation"
    n = len(claim.separated_rows)
    rows = "none" if not n else "each" if n == scope.rows else f"exactly {n:,}"
    model = "" if claim.fit_intercept else ", with no intercept added"
    verdict = f"{kind} of {outcome} {scope}; {rows} of these rows {fate(claim.family)}{model}."
    statuses = _statuses(*map(dict, confirmed_in(claim)))
    return "\n".join([verdict, *(f"Confirmed: {line[0].lower()}{line[1:]}" for line in statuses)])


def record(claim: SeparationClaim) -> Json:
    """Give a claim's fields."""
    ruled_out = None
    if claim.ruled_out is not None:
        ruled_out = [list(map(label_record, labels)) for labels in claim.ruled_out.values()]
    return {
        "kind": claim.kind,
        "classes": list(map(label_record, claim.classes)),
        "fit_intercept": claim.fit_intercept,
        "separated_rows": claim.separated_rows,
        "family": claim.family,
        "ruled_out": ruled_out,
        "coefficients": dict(confirmed_in(claim)[0]),
        "sums": dict(confirmed_in(claim)[1]),
    }


def headline(proof: RegressionProof) -> str:
    """State the verdict in a sentence."""
    kind, n, total = proof.claim.kind, len(proof.claim.separated_rows), proof.notes.get("rows")
    family = proof.claim.family
    if kind == OVERLAP:
        return f"Overlap: no row {fate(family)}, so the maximum-likelihood estimate exists."
    rows = count(n, "row")
    if kind == COMPLETE and n > 1:
        rows = f"all {rows}"
    elif kind != COMPLETE and type(total) is int:
        rows = f"{n:,} of {count(total, 'row')}"
    what = fate(BINOMIAL if kind == COMPLETE else family)
    return f"{kind.capitalize()} separation: {rows} {what}."


def separated(claim: SeparationClaim, name_rows: NameRows) -> list[str]:
    """Name the separated rows and, with many classes, what they rule out."""
    if claim.ruled_out is None:
        return [f"Separated: {name_rows(claim.separated_rows)}"]
    groups = collections.defaultdict(list)
    for row, labels in claim.ruled_out.items():
        groups[listing(list(map(printable, labels)))].append(row)
    lines = [f"Ruling out {labels}: {name_rows(rows)}" for labels, rows in groups.items()]
    if others := lines[_MOST_LEVELS:]:
        return [*lines[:_MOST_LEVELS], f"And so on, for {count(len(others), 'other set')}."]
    return lines


def causes(proof: RegressionProof) -> list[str]:
    """Explain the verdict, a sentence at a time."""
    found = Diagnosis.of(proof.notes)
    if proof.claim.kind == OVERLAP or not found.coefficients:
        return []
    if not found.variables:
        return ["The outcome is the same in every row, so the intercept alone predicts it."]
    dummies = set(found.dummies)
    names = [printable(name) for name in found.variables if name not in dummies]
    if dummies and not names:
        lines = [f"Cause: the left-out level of {listing(list(map(printable, found.dummies)))}."]
    else:
        how = "together; none of them can be left out" if found.variables[1:] else "alone"
        if dummies:
            names.insert(0, f"a left-out level (of {listing(list(map(printable, found.dummies)))})")
        lines = [f"Cause: {listing(names)} {how}."]
    lines += [f"{printable(sentence)}." for sentence in found.levels[:_MOST_LEVELS]]
    if others := found.levels[_MOST_LEVELS:]:
        lines.append(f"So do {count(len(others), 'other level')}.")
    return lines


def advice(proof: RegressionProof) -> str:
    """Say what to do next."""
    found, kind, family = Diagnosis.of(proof.notes), proof.claim.kind, proof.claim.family
    has_levels = kind != COMPLETE and any(
        level.startswith("the left-out") or level.partition(" = ")[0] in name
        for level in found.levels[:1000]
        for name in found.variables[:1000]
    )
    otherwise = "or use Firth's penalty or a prior; an ordinary fit has no finite estimate"
    if kind == OVERLAP and UNIDENTIFIED in found.coefficients.values():
        step = "drop collinear columns until each coefficient is identified, then fit as usual"
    elif kind == OVERLAP:
        step = "fit as usual; if that fails to converge, rescale the columns or iterate longer"
    elif found.coefficients and not found.variables:
        needed = "a positive count" if family == POISSON else "rows of both outcomes"
        step = f"check the outcome's column and any filter; a fit needs {needed}"
    elif family in MANY_CLASSES and found.variables:
        merge = "merge such levels or classes" if has_levels else "merge classes that never overlap"
        terms = listing(list(map(printable, found.variables)))
        step = f"{merge}, drop {terms}, or use a penalty or a prior; dropping rows is no cure"
    elif has_levels:
        step = f"merge or leave out such levels, {otherwise}"
    else:
        step = f"check that no variable leaks the outcome, {otherwise}"
    return f"Next: {step}."


def remedy(proof: RegressionProof, how: str) -> list[str]:
    """Say which part of the model has an estimate, and `how` to get that part."""
    if proof.claim.kind != QUASI_COMPLETE or "redundant" not in proof.notes:
        return []
    gone = list(map(printable, Diagnosis.of(proof.notes).redundant))
    columns = f" and the {named('column', gone)}" if gone else ""
    return [f"Without the separated rows{columns}, the estimate exists and is unique; {how}."]


def _statuses(coefficients: Mapping[str, str], sums: Mapping[str, str]) -> Iterator[str]:
    for status, words in STATUSES.items():
        if names := [printable(name) for name, own in coefficients.items() if own == status]:
            yield f"Coefficients {words}: {listing(names)}"
    for name, status in sums.items():
        yield f"The sum {printable(name)} is {STATUSES.get(status, printable(status))}"


def describe_separation(
    proof: RegressionProof,
    name_rows: NameRows = by_position,
    how: str = "see keep and keep_columns",
) -> str:
    """Explain a result in a few lines."""
    found, lines = Diagnosis.of(proof.notes), [headline(proof)]
    if proof.claim.kind == QUASI_COMPLETE:
        lines += separated(proof.claim, name_rows)
    lines += [f"Note: {printable(remark)}." for remark in found.remarks] + causes(proof)
    lines += _statuses(found.coefficients, found.sums)
    return "\n".join([*lines, *remedy(proof, how), advice(proof)])
