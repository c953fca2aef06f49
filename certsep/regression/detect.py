"""One run, from a design to a verified and diagnosed certificate."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from certsep.certificate import Partial, Plane, Weights
from certsep.digest import problem_digest
from certsep.errors import InvalidCertificateError, UndecidedError
from certsep.network import Network
from certsep.regression.causes import Causes
from certsep.regression.design import Design
from certsep.regression.model import Model
from certsep.regression.overlap import Overlap
from certsep.regression.verify import verify_witness
from certsep.separation import Separation, SeparationClaim, kind_of
from certsep.watch import OutOfTimeError, Watch


def detect(design: Design, watch: Watch, notes: Mapping[str, Any]) -> Separation:
    """Decide a design. The notes are added to the certificate's own."""
    model, variables = design.model, design.variables()
    try:
        split = Overlap(model.table, model.pair.signs, watch).split()
        causes = Causes(model.table, model.pair.signs, split, watch)
        statuses = causes.statuses()
        needed, direction = causes.irreducible([columns for _, columns in variables])
    except OutOfTimeError:
        limit = f"the time limit of {watch.seconds:g} s was reached"
        raise UndecidedError(limit, Partial()) from None
    rows, names = tuple(model.pair.rows[split.separated].tolist()), design.names()
    coefficients = list(zip([*names, "(Intercept)"], statuses, strict=False))
    diagnosis = {
        "rows": int(design.outcome.kept.sum()),
        "outcome": design.outcome.name,
        "columns": names,
        "coefficients": coefficients[len(names) :] + coefficients[: len(names)],
        "variables": [variables[k][0] for k in needed],
        "levels": list(design.pure_levels(rows)) if rows else [],
        "design": list(design.notices()),
    }
    kind = kind_of(len(rows), len(model.pair.rows))
    result = Separation(
        SeparationClaim(kind, model.classes, model.fit_intercept, rows),
        Plane(tuple(direction[: len(names)]), sum(direction[len(names) :])),
        _by_row(split.weights, model),
        problem_digest(model.pair, Network(())),
        json.dumps({**diagnosis, **notes}),
    )
    watch.show("verifying every row")
    try:
        verify_witness(result, model)
    except InvalidCertificateError as error:
        raise RuntimeError(f"certsep made a certificate that it rejects: {error}") from error
    return result


def _by_row(weights: Mapping[int, Fraction], model: Model) -> Weights:
    """Give a row with both outcomes the difference of its two weights, each 1 unless listed."""
    merged: dict[int, Fraction] = {}
    for at, weight in sorted(weights.items()):
        row, sign = int(model.pair.rows[at]), int(model.pair.signs[at])
        merged[row] = merged.get(row, 0) + sign * (weight - 1) if model.is_mixed[at] else weight
    common = math.lcm(*(weight.denominator for weight in merged.values()))
    return Weights(tuple(merged), tuple(int(weight * common) for weight in merged.values()), common)
