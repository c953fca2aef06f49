"""The claim that the fewest errors of any plane lie in an interval; and the witness for it."""

from dataclasses import dataclass, field

from certsep.claims.envelope import Proof
from certsep.claims.separability.claim import name_classes
from certsep.exact.system import Plane, Weights
from certsep.problem import Label
from certsep.runtime.text import count


@dataclass(frozen=True, repr=False)
class ErrorsClaim:
    """What a result of `fewest_errors` states, apart from its evidence.

    Attributes
    ----------
    classes : (negative, positive)
    lower : int
        Every plane gets at least this many rows wrong.
    rows : tuple of int
        The positions in X of the rows that one plane gets wrong.
    """

    classes: tuple[Label, Label]
    lower: int
    rows: tuple[int, ...]
    _layers: int = field(compare=False)  # for display; the digest is what names the network

    @property
    def upper(self) -> int:
        """The number of `rows`."""
        return len(self.rows)

    @property
    def is_exact(self) -> bool:
        """Whether the bounds meet."""
        return self.lower == self.upper

    def __str__(self) -> str:
        after = f" after {count(self._layers, 'layer')}" if self._layers else ""
        return f"for {name_classes(self.classes)}{after}, {state_count(self)}"

    def __repr__(self) -> str:
        return f"<ErrorsClaim: {self}>"


@dataclass(frozen=True)
class Enclosures:
    """Where features are irrational: their binary places, and the layers that overlaps follow."""

    precision: int
    layers: int


@dataclass(frozen=True)
class Witness:
    """A plane for the upper bound, and a tree of cases for the lower one.

    The tree is in preorder. A branch is a row, which is wrong in its first subtree and right in its
    second. A leaf is a packing: weights, whose ``rows`` are positions in `overlaps`.
    """

    plane: Plane
    overlaps: tuple[tuple[int, ...], ...]
    tree: tuple[int | Weights, ...]
    enclosures: Enclosures | None = None


ErrorsProof = Proof[ErrorsClaim, Witness]


def layers_of(claim: ErrorsClaim) -> int:
    """Return the number of layers that a claim is said to follow."""
    return claim._layers


def with_layers(claim: ErrorsClaim, layers: int) -> ErrorsClaim:
    """Return the claim, said to follow this many layers."""
    return ErrorsClaim(claim.classes, claim.lower, claim.rows, layers)


def state_count(claim: ErrorsClaim) -> str:
    """State the interval alone."""
    if claim.is_exact:
        return f"the best plane makes exactly {count(claim.upper, 'error')}"
    return f"the best plane makes between {claim.lower:,} and {count(claim.upper, 'error')}"
