"""The result of `fewest_errors`, as users hold it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NoReturn, cast

from certsep.claims.display import Floats, all_brief, as_floats, brief
from certsep.claims.envelope import Json, Question, Result, proof_of
from certsep.claims.fewest_errors import codec, words
from certsep.claims.fewest_errors.claim import ErrorsClaim, Witness
from certsep.claims.fewest_errors.verify import verify


@dataclass(frozen=True, repr=False)
class FewestErrors(Result[ErrorsClaim, Witness]):
    """A proof that the fewest errors of any plane are from `lower` to `upper`.

    Get one from `fewest_errors` or `Certificate.load`; one that was loaded proves nothing until
    `check` accepts it. It is always saved as version 2.
    """

    @property
    def lower(self) -> int:
        """Every plane gets at least this many rows wrong."""
        return proof_of(self).claim.lower

    @property
    def upper(self) -> int:
        """The number of rows that the plane of `coef` and `intercept` gets wrong."""
        return proof_of(self).claim.upper

    @property
    def is_exact(self) -> bool:
        """Whether the bounds meet, so that no plane does better than this one."""
        return proof_of(self).claim.is_exact

    @property
    def rows(self) -> tuple[int, ...]:
        """The positions in X of the rows that the plane gets wrong, the farthest from it first.

        They are suspects. Another plane may make as few errors on other rows.
        """
        return proof_of(self).claim.rows

    @cached_property
    def coef(self) -> tuple[Fraction, ...]:
        """The plane's normal, whose largest entry is 1 in size, or 0 if it gives one class to all.

        ``coef @ x + intercept`` is positive where it gives the second class, and zero on no row.
        """
        plane = proof_of(self).witness.plane
        return all_brief(plane.normalised(plane.coef))

    @property
    def intercept(self) -> Fraction:
        """The plane's offset."""
        plane = proof_of(self).witness.plane
        return brief(plane.normalised([plane.intercept])[0])

    @property
    def float_coef(self) -> Floats:
        """`coef` rounded to floats, which prove nothing."""
        return cast(Floats, as_floats(self.coef))

    @property
    def float_intercept(self) -> float:
        """`intercept` rounded likewise."""
        return cast(float, as_floats(self.intercept))

    @property
    def _is_separable(self) -> bool:
        return not self.rows

    def __bool__(self) -> NoReturn:
        raise TypeError("an interval is neither true nor false; test is_exact, lower or upper")

    def __str__(self) -> str:
        return self._with_remarks(words.describe_errors(proof_of(self)))

    @property
    def _first_version(self) -> int:
        return 2

    def _encode(self) -> tuple[Json, Json]:
        return codec.encode(proof_of(self).claim, proof_of(self).witness)


QUESTION = Question(
    FewestErrors,
    (codec.KIND,),
    codec.decode,
    verify,
    words.confirmation,
    words.record,
    later_witnesses=codec.WITNESSES,
)
