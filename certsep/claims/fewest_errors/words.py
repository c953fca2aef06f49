"""A claim about the fewest errors, in words and as ``--json`` prints it."""

from typing import Any

from certsep.claims.envelope import Json, label_record
from certsep.claims.fewest_errors.claim import ErrorsClaim, ErrorsProof, layers_of, state_count
from certsep.claims.scope import Scope
from certsep.runtime.text import NameRows, count, listing, printable, table

_MOST_LISTED = 30


def confirmation(claim: ErrorsClaim, scope: Scope) -> str:
    """State a confirmed claim. Its classes and layers are named as the scope has them."""
    return f"for {scope.name_classes()} {scope}, {state_count(claim)}."


def record(claim: ErrorsClaim) -> Json:
    """Give a claim's fields."""
    return {
        "classes": list(map(label_record, claim.classes)),
        "lower": claim.lower,
        "upper": claim.upper,
        "is_exact": claim.is_exact,
        "rows": list(claim.rows),
        "layers": layers_of(claim),
    }


def headline(claim: ErrorsClaim) -> str:
    """State a claim as a sentence."""
    return f"For {str(claim).removeprefix('for ')}."


def remarks(proof: ErrorsProof) -> list[str]:
    """Say why an interval is open, and what the wrong rows mean."""
    claim, plane, lines = proof.claim, proof.witness.plane, []
    if not claim.is_exact and isinstance(stopped := proof.notes.get("stopped"), str):
        lines.append(f"The interval is open because {printable(stopped)}.")
    if not claim.rows:
        return [*lines, "The classes are linearly separable."]
    if not any(plane.coef):
        label = printable(claim.classes[plane.intercept > 0])
        return [*lines, f"No plane was found that does better than giving every row {label}."]
    these = "this row" if claim.upper == 1 else f"these {count(claim.upper, 'row')}"
    return [
        *lines,
        f"Without {these} the classes are separable. A row is a suspect, not a proved mistake.",
    ]


def suspects(proof: ErrorsProof, name_rows: NameRows, most: int) -> list[list[str]]:
    """Give the name, class and distance of the first wrong rows, unless the plane is a constant."""
    claim, notes = proof.claim, proof.notes
    if not any(proof.witness.plane.coef):
        return []
    sides, distances = (_noted(notes.get(key), claim.upper) for key in ("sides", "distances"))
    return [
        [name_rows([row]), printable(claim.classes[side == 1]) if side in (0, 1) else "?", text]
        for row, side, text in zip(
            claim.rows[:most], sides, map(printable, distances), strict=False
        )
    ]


def describe_errors(proof: ErrorsProof, name_rows: NameRows = listing) -> str:
    """Explain a result, and list its wrong rows."""
    lines = [headline(proof.claim), *remarks(proof)]
    if listed := suspects(proof, name_rows, _MOST_LISTED):
        lines.append(table(["Row", "Class", "Distance from the plane"], listed))
        if (more := proof.claim.upper - len(listed)) > 0:
            lines.append(f"and {more:,} more, which are nearer the plane")
    return "\n".join(lines)


def _noted(items: Any, size: int) -> list[Any]:
    """A loaded certificate's notes may hold anything."""
    return items if isinstance(items, list) and len(items) == size else ["?"] * size
