"""What a search for two classes' witnesses has found so far."""

import dataclasses
from typing import NamedTuple

import numpy as np

from certsep.claims.envelope import Json
from certsep.claims.margin import Margin
from certsep.claims.separability.claim import Witness
from certsep.exact.linear import objects
from certsep.exact.matrix import Indices
from certsep.exact.roots import rounded_decimal
from certsep.exact.system import ExactSystem, Plane, Weights
from certsep.search.argmax.system import FilteredArgmax
from certsep.search.run import Run

_MOST_COORDINATES = 8  # of a common point that is worth showing


class Outcome(NamedTuple):
    """The parts of a certificate. No margin means an overlap; a margin with no plane, a bound."""

    margin: Margin | None
    witness: Witness
    notes: Json

    @property
    def has_verdict(self) -> bool:
        return self.margin is None or self.witness.plane is not None or self.witness.is_bisected


def outcome_of(run: Run) -> Outcome | None:
    """Return what a run has proved, with unproved figures for the notes that help a reader."""
    system, best, norm = run.system, run.best, run.options.norm
    if best.weights is None:
        return None
    points = system.points if isinstance(system, FilteredArgmax) else system
    sizes = [int((system.signs == sign).sum()) for sign in (-1, 1)]
    notes: Json = {
        "rungs": run.log,
        "finished_by": run.source,
        "class_sizes": sizes,
        "dimension": points.dimension,
    }
    if not best.is_inseparable:
        radius = points.view.radius(norm, centred=system.has_intercept)
        notes["radius"] = rounded_decimal(radius, 6)
    elif system is points and system.has_intercept and system.dimension <= _MOST_COORDINATES:
        notes["common_point"] = _common_point(system, best.weights)
    margin = None if best.is_inseparable else Margin(best.lower, best.upper, norm)
    is_exact = run.options.margin in ("auto", "exact") and margin and margin.is_exact
    if is_exact and best.is_wide(best.support):
        return Outcome(margin, Witness(None, best.weights, is_bisected=True), notes)
    return Outcome(margin, Witness(best.plane, best.weights, near_inverse=best.near_inverse), notes)


def widened(outcome: Outcome, columns: Indices, width: int) -> Outcome:
    """Restate for a whole table what was found on these columns, the others being empty."""
    witness, notes = outcome.witness, outcome.notes | {"dimension": width}
    if witness.plane:
        coef = np.zeros(width, dtype=object)
        coef[columns] = objects(witness.plane.coef)
        witness = dataclasses.replace(witness, plane=Plane(tuple(coef), witness.plane.intercept))
    if len(columns) < width:
        notes.pop("common_point", None)
    return outcome._replace(witness=witness, notes=notes)


def _common_point(system: ExactSystem, weights: Weights) -> list[str]:
    pairs = zip(weights.rows, weights.numerators, strict=True)
    point, factor = system.combine(weights.rows, [w * int(system.groups[r]) for r, w in pairs])
    values = [value * factor / weights.denominator for value in point]
    return [rounded_decimal(value, 6) for value in values]
