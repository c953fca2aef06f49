"""Certificates of complete, quasi-complete or no separation in a regression."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NoReturn, cast

import numpy as np

from certsep.claims.display import Floats, all_brief, as_floats
from certsep.claims.envelope import Json, Question, Result, proof_of, restore
from certsep.claims.regression import codec, words
from certsep.claims.regression.claim import (
    BINOMIAL,
    KINDS,
    MANY_CLASSES,
    MULTINOMIAL,
    ORDINAL,
    OVERLAP,
    Diagnosis,
    SeparationClaim,
    Witness,
)
from certsep.claims.regression.verify import verify_separation
from certsep.exact.matrix import Mask
from certsep.problem import Label
from certsep.runtime import limits


@dataclass(frozen=True, repr=False)
class Separation(Result[SeparationClaim, Witness]):
    """What `detect_separation` proves. `Certificate.load` reads it, and `check` confirms it.

    That includes `coefficients`, unless the result was saved in version 1. The rest of the
    diagnosis is decided exactly too, but is saved among the notes, which `check` does not test.
    Of a binomial model's `classes`, the negative and the positive, one that does not occur is None.
    """

    _index: tuple[Any, ...] | None = field(default=None, compare=False)

    @property
    def kind(self) -> str:
        """The case: the maximum-likelihood estimate exists only under "overlap"."""
        return proof_of(self).claim.kind

    @property
    def family(self) -> str:
        """The model's: "binomial", "multinomial", "ordinal" or "poisson"."""
        return proof_of(self).claim.family

    @property
    def separated_rows(self) -> tuple[int, ...]:
        """The positions in X of the rows that can be predicted perfectly, or rule out a class."""
        return proof_of(self).claim.separated_rows

    @property
    def separated_index(self) -> tuple[Any, ...]:
        """Their labels in the index of the frame that was given, or else their positions."""
        return self.separated_rows if self._index is None else self._index

    @property
    def ruled_out(self) -> Mapping[int, tuple[Label, ...]] | None:
        """For a multinomial or ordinal model, the classes that each separated row rules out."""
        return proof_of(self).claim.ruled_out

    @property
    def keep(self) -> Mask | None:
        """For a binomial or Poisson model, a mask of the rows that count and are not separated."""
        notes = self.notes
        used, unused = notes.get("rows"), notes.get("unused_rows")
        if self.family in MANY_CLASSES or type(used) is not int or not isinstance(unused, list):
            return None
        if not 0 <= (total := used + len(unused)) <= limits.MAX_CELLS:
            return None
        gone = [row for row in (*unused, *self.separated_rows) if type(row) is int]
        mask = np.ones(total, dtype=bool)
        mask[[row for row in gone if 0 <= row < total]] = False
        return mask

    @property
    def keep_columns(self) -> Mask | None:
        """A mask of `columns`: with these and any intercept, `keep` has one finite estimate."""
        if self.family in MANY_CLASSES or "redundant" not in self.notes:
            return None
        found = Diagnosis.of(self.notes)
        gone = set(found.redundant)
        return np.array([name not in gone for name in found.columns], dtype=bool)

    @property
    def direction(self) -> tuple[Any, ...] | None:
        """Coefficients for `columns` along which the likelihood rises for ever; None for overlap.

        With `intercept`, they give each separated row its outcome's sign, and every other row 0.
        A multinomial model has one row of them a class.
        """
        return None if self.kind == OVERLAP else all_brief(self._parts())[0]

    @property
    def intercept(self) -> Any:
        """The direction's intercept, one a class, or its thresholds; None for overlap."""
        return None if self.kind == OVERLAP else all_brief(self._parts())[1]

    @property
    def float_direction(self) -> Floats | None:
        """`direction` rounded to floats, which prove nothing."""
        return cast(Floats | None, as_floats(self.direction))

    @property
    def float_intercept(self) -> Any:
        """`intercept` rounded likewise."""
        return as_floats(self.intercept)

    def _parts(self) -> tuple[tuple[Any, ...], Any]:
        claim, plane = proof_of(self).claim, proof_of(self).witness.plane
        coef, n_others = plane.normalised(plane.coef), len(claim.classes) - 1
        if claim.family == ORDINAL:
            return coef[:-n_others], coef[-n_others:]
        if claim.family != MULTINOMIAL:
            return coef, plane.normalised([plane.intercept])[0]
        width = len(coef) // n_others
        rows = [(Fraction(0),) * width, *(coef[k * width :][:width] for k in range(n_others))]
        d = width - claim.fit_intercept
        return tuple(row[:d] for row in rows), tuple(sum(row[d:], Fraction(0)) for row in rows)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the design's columns, without an intercept that was added."""
        return Diagnosis.of(self.notes).columns

    @property
    def coefficients(self) -> Mapping[str, str]:
        """By name: "finite", "+inf", "-inf", "either" for a free sign, or "unidentified"."""
        return Diagnosis.of(self.notes).coefficients

    @property
    def variables(self) -> tuple[str, ...]:
        """Variables that separate the same rows without the others, and of which none can go."""
        return Diagnosis.of(self.notes).variables

    @property
    def levels(self) -> tuple[str, ...]:
        """A sentence for each level of a variable that has only one outcome, or lacks some."""
        return Diagnosis.of(self.notes).levels

    def __bool__(self) -> NoReturn:
        raise TypeError("a result may prove any of three cases; test result.kind")

    def __str__(self) -> str:
        return words.describe_separation(proof_of(self))

    def _encode(self) -> tuple[Json, Json]:
        return codec.encode(proof_of(self).claim, proof_of(self).witness)

    @property
    def _first_version(self) -> int:
        return 1 if self.family == BINOMIAL else 2

    def _for_version_1(self) -> "Separation":
        witness = dataclasses.replace(proof_of(self).witness, more=None)
        return Separation(dataclasses.replace(proof_of(self), witness=witness))

    def __setstate__(self, state: Json) -> None:
        restore(self, state, lambda: (state["_claim"], Witness(state["_plane"], state["_weights"])))


QUESTION = Question(
    Separation,
    KINDS,
    codec.decode,
    verify_separation,
    words.confirmation,
    words.record,
    is_regression=True,
    later_witnesses=(codec.SYSTEM, codec.CONE),
)
