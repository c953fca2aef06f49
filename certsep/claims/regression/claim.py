"""The claim of complete, quasi-complete or no separation, its witness, and its diagnosis."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, NamedTuple

from certsep.claims.envelope import Proof
from certsep.exact.echelon import Vector
from certsep.exact.system import Plane, Weights
from certsep.problem import Label
from certsep.runtime.text import count

COMPLETE, QUASI_COMPLETE, OVERLAP = KINDS = ("complete", "quasi-complete", "overlap")
BINOMIAL, MULTINOMIAL, ORDINAL, POISSON = FAMILIES = (
    "binomial",
    "multinomial",
    "ordinal",
    "poisson",
)
MANY_CLASSES = (MULTINOMIAL, ORDINAL)
FINITE, UP, DOWN, EITHER, UNIDENTIFIED = STATUSES = (
    "finite",
    "+inf",
    "-inf",
    "either",
    "unidentified",
)
POISSON_CLASSES = ("0", "positive")
Named = tuple[tuple[str, str], ...]  # statuses, each after its name


def kind_of(n_positive: int, n_rows: int) -> str:
    """Name the case in which this many rows of the system can be positive."""
    return OVERLAP if not n_positive else COMPLETE if n_positive == n_rows else QUASI_COMPLETE


def fate(family: str) -> str:
    """Say what is true of a separated row."""
    if family == ORDINAL:  # a row may lose only a further class, and is then not separated
        return "can have a neighbouring class ruled out"
    return "can have a class ruled out" if family == MULTINOMIAL else "can be predicted perfectly"


@dataclass(frozen=True, repr=False)
class SeparationClaim:
    """Exactly these rows are separated while no row is on the wrong side.

    Attributes
    ----------
    kind : {"complete", "quasi-complete", "overlap"}
    classes : tuple
        For a binomial model the negative and the positive outcome and, for grouped data, the name
        of rows with both. For an ordinal one, the classes in their order.
    fit_intercept : bool
    separated_rows : tuple of int
    family : {"binomial", "multinomial", "ordinal", "poisson"}
    """

    kind: str
    classes: tuple[Label, ...]
    fit_intercept: bool
    separated_rows: tuple[int, ...]
    family: str = BINOMIAL
    _excluded: tuple[tuple[int, ...], ...] = ()
    _confirmed: tuple[Named, Named] = field(default=((), ()), compare=False)

    @property
    def ruled_out(self) -> Mapping[int, tuple[Label, ...]] | None:
        """In a multinomial or ordinal model, the classes that each separated row rules out."""
        if self.family not in MANY_CLASSES:
            return None
        labels = (tuple(self.classes[k] for k in own) for own in self._excluded)
        return MappingProxyType(dict(zip(self.separated_rows, labels, strict=True)))

    @property
    def coefficients(self) -> Mapping[str, str]:
        """The statuses that `check` has confirmed, which are none for a file of version 1."""
        return MappingProxyType(dict(self._confirmed[0]))

    def __str__(self) -> str:
        model = "" if self.fit_intercept else ", with no intercept added"
        if self.kind == OVERLAP:
            return f"overlap: no row {fate(self.family)}{model}"
        extent = "all" if self.kind == COMPLETE else "exactly"
        rows = count(len(self.separated_rows), "row")
        return f"{self.kind} separation: {extent} {rows} {fate(self.family)}{model}"

    def __repr__(self) -> str:
        return f"<SeparationClaim: {self}>"


def excluded_by(claim: SeparationClaim) -> tuple[tuple[int, ...], ...]:
    """Return, for each separated row, the positions of the classes that it rules out."""
    return claim._excluded


def confirmed_in(claim: SeparationClaim) -> tuple[Named, Named]:
    """Return the statuses that a verifier has filled in: of the coefficients, and of their sums."""
    return claim._confirmed


def with_confirmed(claim: SeparationClaim, statuses: tuple[Named, Named]) -> SeparationClaim:
    """Return the claim with those statuses."""
    return replace(claim, _confirmed=statuses)


class Statuses(NamedTuple):
    """What becomes of each coefficient and of some sums of them, with the proof of that."""

    of_coefficients: Sequence[str]
    sums: Sequence[tuple[Vector, str]]
    spanning: Sequence[int]  # rows that are not separated
    null_vectors: Sequence[Vector]  # which span the directions that are zero on those
    modulus: int  # by which their ranks show so
    combinations: Sequence[Vector]  # of separated rows, for each coefficient and then each sum
    directions: Sequence[Sequence[int]]  # with both signs wherever either is possible
    collinear: Sequence[int]  # a direction that changes no score


class Deferred:
    """Statuses whose proof takes exact solves, and so is written only when it is first wanted."""

    def __init__(self, prove: Callable[[], Statuses]) -> None:
        self._state: Callable[[], Statuses] | Statuses = prove

    def get(self) -> Statuses:
        """Return the proof, and let go of the data."""
        if callable(state := self._state):
            state = self._state = state()
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return Statuses, tuple(self.get())


@dataclass(frozen=True)
class Witness:
    """A direction for the separated rows, and weights under which all others cancel."""

    plane: Plane
    weights: Weights  # where they are not 1
    more: Statuses | Deferred | None = field(default=None, compare=False)

    @property
    def statuses(self) -> Statuses | None:
        return self.more.get() if isinstance(self.more, Deferred) else self.more


RegressionProof = Proof[SeparationClaim, Witness]


class Diagnosis(NamedTuple):
    """The cause of a separation, which the notes hold. `Separation` describes most fields."""

    coefficients: Mapping[str, str]
    sums: Mapping[str, str]  # of collinear columns' coefficients
    columns: tuple[str, ...]
    variables: tuple[str, ...]
    levels: tuple[str, ...]
    remarks: tuple[str, ...]
    dummies: tuple[str, ...]  # variables whose left-out level is the cause
    redundant: tuple[str, ...]  # columns that add nothing on the rows that are not separated

    @classmethod
    def of(cls, notes: Mapping[str, Any]) -> Diagnosis:
        """Take what is well formed, since a loaded certificate's notes may hold anything."""
        lists = [
            found if isinstance(found := notes.get(name), list) else [] for name in cls._fields
        ]
        coefficients, sums = (
            MappingProxyType({str(x[0]): str(x[-1]) for x in pairs if x and isinstance(x, list)})
            for pairs in lists[:2]
        )
        return cls(coefficients, sums, *(tuple(map(str, each)) for each in lists[2:]))
