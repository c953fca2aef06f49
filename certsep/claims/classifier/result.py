"""The certificate about a given classifier, as users hold it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NoReturn, cast

from certsep.claims.classifier import codec, words
from certsep.claims.classifier.claim import ClassifierClaim, ClassifierWitness
from certsep.claims.classifier.verify import verify
from certsep.claims.display import Floats, all_brief, as_floats
from certsep.claims.envelope import Json, Question, Result
from certsep.claims.margin import Margin


@dataclass(frozen=True, repr=False)
class ClassifierCertificate(Result[ClassifierClaim, ClassifierWitness]):
    """A proof of which rows a classifier gets wrong, of its margin, and of the best margin.

    Get one from `certify_classifier` or `Certificate.load`; one that was loaded proves nothing
    until `check` accepts it. It has no truth value of its own: ask for `wrong_rows`.
    """

    @property
    def wrong_rows(self) -> tuple[int, ...]:
        """The positions in X of the rows whose own class is not strictly ahead of all others."""
        return self._proof.claim.wrong_rows

    @property
    def margin(self) -> Margin | None:
        """The classifier's own margin, or None if any row is wrong."""
        return self._proof.claim.margin

    @property
    def best(self) -> Margin | None:
        """The greatest margin on the same features, or None if every classifier errs there.

        In the partial result of a run that met a limit, None may also mean that it is unknown.
        """
        return self._proof.claim.best

    @property
    def coef(self) -> tuple[tuple[Fraction, ...], ...]:
        """The classifier's exact coefficients, with one row a score."""
        return all_brief(self._proof.claim.scores.coef)

    @property
    def intercept(self) -> tuple[Fraction, ...]:
        """Its exact intercepts."""
        return all_brief(self._proof.claim.scores.intercept)

    @property
    def float_coef(self) -> Floats:
        """`coef` rounded to floats, which prove nothing."""
        return cast(Floats, as_floats(self.coef))

    @property
    def float_intercept(self) -> Floats:
        """`intercept` rounded likewise."""
        return cast(Floats, as_floats(self.intercept))

    @property
    def cautions(self) -> dict[str, str]:
        """The cautions about the best margin on the same features, as sentences by name."""
        best = self._proof.witness.best
        found = {} if best is None else best.cautions
        return {kind: text.replace(" margin ", " best margin ") for kind, text in found.items()}

    def __bool__(self) -> NoReturn:
        raise TypeError("a certificate may prove either answer; test certificate.wrong_rows")

    def __str__(self) -> str:
        return self._with_remarks(words.describe_certificate(self._proof))

    @property
    def _first_version(self) -> int:
        return 2

    def _encode(self) -> tuple[Json, Json]:
        return codec.encode(self._proof.claim, self._proof.witness)


QUESTION = Question(
    ClassifierCertificate,
    codec.KINDS,
    codec.decode,
    verify,
    words.confirmation,
    words.confirmed_record,
    later_witnesses=codec.WITNESSES,
)
