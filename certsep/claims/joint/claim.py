"""The claim that one argmax layer can, or cannot, get every row right; and its witness."""

from collections.abc import Sequence
from dataclasses import dataclass

from certsep.claims.envelope import Proof
from certsep.claims.margin import describe_margin
from certsep.claims.separability.claim import Claim, Witness, layers_of
from certsep.problem import Label
from certsep.runtime.text import count, listing, printable


@dataclass(frozen=True, repr=False)
class JointClaim(Claim):
    """A claim about two classes or more, whose margin is the joint one."""

    classes: tuple[Label, ...]

    def __str__(self) -> str:
        margin = f"; the joint margin is {describe_margin(self.margin)}" if self.margin else ""
        return state_verdict(self) + margin


@dataclass(frozen=True)
class JointWitness(Witness):
    """Weight k is on the row ``weights.rows[k]`` against the class ``classes[rivals[k]]``."""

    rivals: tuple[int, ...] = ()


JointProof = Proof[JointClaim, JointWitness]


def name_classes(classes: Sequence[object]) -> str:
    """Name the first few of two classes or more."""
    *names, last = map(printable, classes)
    return listing([*names, last]) if len(classes) > 12 else f"{', '.join(names)} and {last}"


def state_verdict(claim: JointClaim) -> str:
    """State a claim without its margin."""
    text = name_classes(claim.classes)
    text += " are separable" if claim.separable else " are not separable"
    text += " by one argmax layer" + ("" if claim.fit_intercept else " without intercepts")
    return text + (f" after {count(layers, 'layer')}" if (layers := layers_of(claim)) else "")
