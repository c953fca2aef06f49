"""The certificate about an argmax layer, as users hold it."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import NoReturn, cast

from certsep.claims.display import Floats, all_brief, as_floats, brief, heaviest_first
from certsep.claims.envelope import Json, Question, Result
from certsep.claims.joint import codec, words
from certsep.claims.joint.claim import JointClaim, JointWitness
from certsep.claims.joint.verify import verify
from certsep.claims.margin import Margin
from certsep.exact.numbers import fraction
from certsep.problem import Label


@dataclass(frozen=True, repr=False)
class JointCertificate(Result[JointClaim, JointWitness]):
    """A proof that one argmax layer can, or cannot, get every row right.

    Get one from `certify_joint` or `Certificate.load`; one that was loaded proves nothing until
    `check` accepts it. It has no truth value of its own: ask for `separable`.
    """

    @property
    def separable(self) -> bool:
        """Whether some layer gives every row's own class a strictly greatest score."""
        return self._proof.claim.separable

    @property
    def margin(self) -> Margin | None:
        """The bounds on the joint margin, or None if inseparable."""
        return self._proof.claim.margin

    @cached_property
    def coef(self) -> tuple[tuple[Fraction, ...], ...] | None:
        """One row a class, scaled so that the largest entry is 1 in size; None if inseparable.

        Class ``classes[k]`` has the score ``coef[k] @ x + intercept[k]``.
        """
        layer = self._proof.witness.plane
        if layer is None:
            return None
        return all_brief(codec.by_class(layer.normalised(layer.coef), len(self.classes)))

    @cached_property
    def intercept(self) -> tuple[Fraction, ...] | None:
        """One offset a class, or None if inseparable."""
        layer = self._proof.witness.plane
        return all_brief(layer.normalised(layer.intercept)) if layer else None

    @property
    def float_coef(self) -> Floats | None:
        """`coef` rounded to floats, which prove nothing."""
        return cast(Floats | None, as_floats(self.coef))

    @property
    def float_intercept(self) -> Floats | None:
        """`intercept` rounded likewise."""
        return cast(Floats | None, as_floats(self.intercept))

    @property
    def _is_separable(self) -> bool:
        return self.separable

    @property
    def rows(self) -> tuple[int, ...]:
        """The positions in X of the rows that hold the margin or cause the overlap."""
        return tuple(dict.fromkeys(self._proof.witness.weights.rows))

    @property
    def rows_by_weight(self) -> tuple[int, ...]:
        """The same rows, by the sums of their weights, the heaviest first."""
        return tuple(heaviest_first(self._proof.witness.weights))

    @property
    def weights(self) -> Mapping[tuple[int, Label], Fraction] | None:
        """Positive weights that sum to 1, by position in X and rival class.

        An overlap after sigmoid or tanh layers may have None, since they are irrational.
        """
        return None if self._proof.witness.inverse else MappingProxyType(self._reduced_weights)

    @cached_property
    def _reduced_weights(self) -> dict[tuple[int, Label], Fraction]:
        weights, rivals = self._proof.witness.weights, self._proof.witness.rivals
        return {
            (row, self.classes[rival]): brief(fraction(value, weights.denominator))
            for row, rival, value in zip(weights.rows, rivals, weights.numerators, strict=True)
        }

    def __bool__(self) -> NoReturn:
        raise TypeError("a certificate may prove either answer; test certificate.separable")

    def __str__(self) -> str:
        return self._with_remarks(words.describe_certificate(self._proof))

    @property
    def _first_version(self) -> int:
        return 2

    def _encode(self) -> tuple[Json, Json]:
        return codec.encode(self._proof.claim, self._proof.witness)


QUESTION = Question(
    JointCertificate,
    codec.KINDS,
    codec.decode,
    verify,
    words.confirmation,
    words.record,
    later_witnesses=codec.WITNESSES,
)
