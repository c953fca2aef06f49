"""One run, from a design to a verified and diagnosed certificate."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from certsep.claims.envelope import Json, Proof, own_certificate
from certsep.claims.margin import Partial
from certsep.claims.regression.causes import Causes
from certsep.claims.regression.claim import (
    MANY_CLASSES,
    MULTINOMIAL,
    Deferred,
    SeparationClaim,
    Statuses,
    Witness,
    kind_of,
)
from certsep.claims.regression.design import Design
from certsep.claims.regression.evidence import prove_statuses
from certsep.claims.regression.levels import Levels
from certsep.claims.regression.names import named_statuses
from certsep.claims.regression.result import Separation
from certsep.claims.regression.rows import Rows
from certsep.claims.regression.verify import verify_witness
from certsep.errors import UndecidedError
from certsep.exact.system import Plane
from certsep.runtime.deadline import Deadline, OutOfRoomError, OutOfTimeError
from certsep.search import overlap


def prove(
    design: Design, deadline: Deadline, notes: Mapping[str, Any], *, in_full: bool = False
) -> Separation:
    """Decide a design. The notes are added to the certificate's own.

    With `in_full` the statuses' proof is written now, and otherwise when it is first wanted.
    """
    rows = Rows.of(design, design.outcome.classes, design.adds_intercept)
    try:
        twins = np.flatnonzero(rows.is_twin)[1::2]
        run = _Run(design, rows, overlap.split(rows.system(), deadline, twins))
    except (OutOfTimeError, OutOfRoomError) as error:
        reason = f"{deadline.explain(error)} before there was a verdict"
        raise UndecidedError(reason, Partial()) from None
    try:
        causes = Causes(run.split, rows.signs, deadline)
        direction, diagnosis = run.diagnosis(causes)
        write = partial(prove_statuses, causes, rows.signs, rows.numbers)
        statuses = write(deadline) if in_full else Deferred(partial(write, Deadline()))
    except (OutOfTimeError, OutOfRoomError) as error:
        verdict = run.verified(run.split.direction, None, notes)
        reason = f"{deadline.explain(error)} before the cause was found"
        raise UndecidedError(reason, Partial(None, verdict)) from None
    deadline.show("verifying every row")
    return run.verified(direction, statuses, {**diagnosis, **notes})


class _Run:
    """A design whose rows have been parted."""

    def __init__(self, design: Design, rows: Rows, split: overlap.Split) -> None:
        self._design, self._rows, self.split = design, rows, split
        self._names, self._excluded = design.names(), rows.excluded(split.separated)
        kind = kind_of(len(split.separated), len(rows.numbers))
        stated = kind, rows.classes, design.adds_intercept, tuple(self._excluded), rows.family
        excluded = tuple(self._excluded.values()) if rows.family in MANY_CLASSES else ()
        self._claim = SeparationClaim(*stated, excluded)

    def diagnosis(self, causes: Causes) -> tuple[list[int], Json]:
        """Return a direction that uses few variables, and the notes that explain the verdict."""
        design, width, statuses = self._design, self.split.table.n_columns, causes.statuses()
        sums = list(zip(causes.sums, statuses[width:], strict=True))
        named = named_statuses(self._claim, self._names, statuses[:width], sums)
        n_blocks = len(self._claim.classes) - 1 if self._claim.family == MULTINOMIAL else 1
        starts, variables = range(0, width, width // n_blocks), design.variables()
        columns = [[start + j for start in starts for j in term.columns] for term in variables]
        needed, direction = causes.irreducible(columns)
        terms = [variables[k] for k in needed]
        notes: Json = {"coefficients": named[0], "variables": [t.name for t in terms], "levels": []}
        if named[1]:
            notes["sums"] = named[1]
        if self._excluded:
            levels = Levels(design, self._excluded)
            for names, sentence in levels.left_out(terms):
                notes["levels"].append(sentence)
                notes.setdefault("dummies", []).extend(names)
            notes["levels"] += levels.pure()
        if self._claim.family not in MANY_CLASSES:
            constant = design.constant
            intercept = len(self._names) if constant is None else design.columns.index(constant)
            gone = causes.redundant(intercept)
            notes["redundant"] = [self._names[j] for j in gone if j < len(self._names)]
        return direction, notes

    def verified(
        self, direction: list[int], statuses: Statuses | Deferred | None, notes: Mapping[str, Any]
    ) -> Separation:
        """Return the result, once its direction and weights have passed the verifier."""
        rows, outcome, width = self._rows, self._design.outcome, self._rows.points.n_columns
        plane = Plane(tuple(direction[:width]), sum(direction[width:]))
        witness = Witness(plane, rows.by_number(self.split.weights), statuses)
        with own_certificate():
            verify_witness(self._claim, witness, rows)
        own = {
            "rows": int(outcome.kept.sum()),
            "unused_rows": np.flatnonzero(~outcome.kept).tolist(),
            "outcome": outcome.name,
            "columns": self._names,
        }
        proof = Proof(self._claim, witness, rows.digest(), json.dumps(own | dict(notes)))
        if (index := self._design.index) is None:
            return Separation(proof)
        return Separation(proof, tuple(index[list(self._claim.separated_rows)]))
