"""The certificate about two classes, as users hold it."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import Any, NoReturn, cast

from certsep.claims.display import Floats, all_brief, as_floats, brief, heaviest_first
from certsep.claims.envelope import Json, Question, Result, proof_of, restore
from certsep.claims.margin import Margin
from certsep.claims.separability import codec, words
from certsep.claims.separability.claim import Claim, Witness
from certsep.claims.separability.short import by_row, written_out
from certsep.claims.separability.verify import verify
from certsep.exact.system import Plane
from certsep.network.model import Network
from certsep.problem import Label
from certsep.runtime.files import PathLike


@dataclass(frozen=True, repr=False, eq=False)
class Certificate(Result[Claim, Witness]):
    """A proof that two classes are, or are not, strictly linearly separable.

    Get one from `certify` or `load`; one that was loaded proves nothing until `check` accepts it.
    It has no truth value of its own: ask for `separable`.
    """

    @property
    def separable(self) -> bool:
        """Whether a hyperplane has the two classes strictly on opposite sides."""
        return proof_of(self).claim.separable

    @property
    def classes(self) -> tuple[Label, Label]:
        """The negative and the positive label. None stands for all the other classes."""
        return proof_of(self).claim.classes

    @property
    def margin(self) -> Margin | None:
        """The bounds on the maximum margin, or None if inseparable."""
        return proof_of(self).claim.margin

    @cached_property
    def coef(self) -> tuple[Fraction, ...] | None:
        """The plane's normal, scaled so that its largest entry is 1 in size; None if inseparable.

        ``coef @ x + intercept`` is positive on the positive class and negative on the other.
        On wide data it is computed when it is first asked for.
        """
        plane = self._plane
        return all_brief(plane.normalised(plane.coef)) if plane else None

    @cached_property
    def intercept(self) -> Fraction | None:
        """The plane's offset, or None if inseparable."""
        plane = self._plane
        return brief(plane.normalised([plane.intercept])[0]) if plane else None

    @property
    def float_coef(self) -> Floats | None:
        """`coef` rounded to floats, which prove nothing."""
        return cast(Floats | None, as_floats(self.coef))

    @property
    def float_intercept(self) -> float | None:
        """`intercept` rounded likewise."""
        return cast(float | None, as_floats(self.intercept))

    @property
    def _is_separable(self) -> bool:
        return self.separable

    @property
    def _plane(self) -> Plane | None:
        return self._written_out.plane if self.separable else None

    @cached_property
    def _written_out(self) -> Witness:
        return written_out(self._proof)

    @property
    def rows(self) -> tuple[int, ...]:
        """The positions in X of the rows that hold the margin or cause the overlap."""
        return proof_of(self).witness.weights.rows

    @property
    def rows_by_weight(self) -> tuple[int, ...]:
        """The same rows, the heaviest first."""
        return tuple(heaviest_first(proof_of(self).witness.weights))

    @property
    def weights(self) -> Mapping[int, Fraction] | None:
        """Positive weights on the rows that hold the margin or cause the overlap.

        Keys are positions in X. The weights sum to 1 in each class, or over all rows without an
        intercept. An overlap after sigmoid or tanh layers may have None, since they are irrational.
        Those of a large overlap are solved for when they are first asked for.
        """
        return None if proof_of(self).witness.inverse else MappingProxyType(self._reduced_weights)

    @cached_property
    def _reduced_weights(self) -> dict[int, Fraction]:
        weights = (self._proof.witness if self.separable else self._written_out).weights
        return {row: brief(weight) for row, weight in by_row(weights).items()}

    @classmethod
    def load(
        cls, path: PathLike, *, X: Any = None, y: Any = None, network: Network | None = None
    ) -> Any:
        """Read a saved certificate of any kind, or a bundle of them as a tuple.

        Given X and y, and any network, it is also held to them as by `check`. A file of version 2
        may need that to give `coef`, `intercept` or `weights`, or to be saved as version 1.

        A malformed or false one raises `InvalidCertificateError`.
        """
        from certsep.claims.registry import read_certificate, read_verified  # it lists this class

        if X is None and y is None and network is None:
            return read_certificate(path)
        return read_verified(path, X, y, network)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Certificate):
            return NotImplemented
        ours, theirs = self._proof, other._proof
        if self._key != other._key or ours.witness.is_short == theirs.witness.is_short:
            return ours == theirs
        short, whole = (self, theirs) if ours.witness.is_short else (other, ours)
        return short._proof.witness.support is not None and short._written_out == whole.witness

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[object, ...]:
        """What a short witness shares with the same one written out."""
        return self._proof.claim, self._proof.digest, self.rows

    def __bool__(self) -> NoReturn:
        raise TypeError("a certificate may prove either answer; test certificate.separable")

    def __str__(self) -> str:
        return self._with_remarks(words.describe_certificate(proof_of(self)))

    def _encode(self) -> tuple[Json, Json]:
        return codec.encode(proof_of(self).claim, proof_of(self).witness)

    @property
    def _first_version(self) -> int:
        inverse = self._proof.witness.inverse
        return 2 if inverse and inverse.relations is not None else 1

    def _for_version_1(self) -> Certificate:
        return Certificate(dataclasses.replace(self._proof, witness=self._written_out))

    def __setstate__(self, state: Json) -> None:
        names = ("_plane", "_weights", "_precision", "_inverse")
        restore(self, state, lambda: (state["_claim"], Witness(*(state[name] for name in names))))


QUESTION = Question(
    Certificate,
    codec.KINDS,
    codec.decode,
    verify,
    words.confirmation,
    words.record,
    later_witnesses=codec.LATER_WITNESSES,
)
