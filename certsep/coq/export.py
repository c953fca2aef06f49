"""One Coq file that holds the definitions, the data, the proofs and a certificate's theorems."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from certsep.claims.envelope import Result, document_of, proof_of
from certsep.claims.joint.claim import JointClaim
from certsep.claims.joint.rows import Sample
from certsep.claims.regression.claim import BINOMIAL, KINDS
from certsep.claims.regression.design import Design
from certsep.claims.regression.result import Separation
from certsep.claims.regression.rows import Rows
from certsep.claims.separability.short import with_support, written_out
from certsep.claims.separability.verify import pair_of
from certsep.coq.proved import source
from certsep.coq.syntax import comment
from certsep.coq.theorems import (
    Theorem,
    require_covered_layers,
    state_joint,
    state_pair,
    state_regression,
)
from certsep.errors import InputError
from certsep.network.model import Network
from certsep.problem import Problem

# The kinds of witness that are covered, for each kind of claim.
_COVERED = {
    "separable": ("exact", "bisector"),
    "inseparable": ("exact", "near"),
    "jointly-separable": ("exact",),
    "jointly-inseparable": ("exact",),
    **dict.fromkeys(KINDS, ("balance",)),
}
_PAPERS = "(** * Ghosal"  # from here on, Statements.v has nothing that a certificate needs
_GUIDE = (
    "Written by certsep; check it with coqc. It has four parts: definitions, the data, the module "
    "Proofs, and the theorem. To know what is proved, read all but the module."
)


def require_module_name(path: str) -> None:
    """Refuse a file that coqc would, since its name is that of a module."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*\.v", PurePath(path).name):
        raise InputError(
            f"cannot write {path}: a Coq file needs a name of letters, digits and underscores "
            "that starts with a letter and ends in .v"
        )


def require_covered(result: Result[Any, Any]) -> None:
    """Refuse a certificate that Coq's proofs do not cover, by the names that its file has."""
    if isinstance(result, Separation) and result.family != BINOMIAL:
        raise InputError(f"Coq's proofs do not cover the {result.family} family")
    document = document_of(result, 1 if isinstance(result, Separation) else 2)  # without statuses
    claim, witness = document["claim"]["kind"], document["witness"]["kind"]
    if claim not in _COVERED:
        raise InputError(f"Coq's proofs do not cover a claim of the kind {claim!r}")
    if witness not in _COVERED[claim]:
        raise InputError(f"Coq's proofs do not cover a witness of the kind {witness!r}")


def state(
    theorem: Theorem, result: Result[Any, Any], data: Problem | Design, network: Network
) -> None:
    """Make `theorem` the claim of a certificate that is covered."""
    proof = proof_of(result)
    if isinstance(data, Design):
        state_regression(theorem, proof, Rows.of(data, result.classes, proof.claim.fit_intercept))
        return
    require_covered_layers(network)
    if isinstance(proof.claim, JointClaim):
        state_joint(theorem, proof, Sample.of(data, proof.claim.classes), network)
        return
    pair = pair_of(proof.claim, data)
    if proof.witness.is_short:
        theorem.cost.expect(pair.points.n_rows * pair.points.n_columns)  # before the long solve
        proof = dataclasses.replace(proof, witness=with_support(proof.witness, pair, network))
        proof = dataclasses.replace(proof, witness=written_out(proof))
    state_pair(theorem, proof, pair, network)


def coq_file(theorems: Sequence[Theorem], files: Sequence[str]) -> str:
    """Return the text of a file that needs only Coq's standard library."""
    definitions = source("Statements").partition(_PAPERS)[0]
    parts = [
        comment(f"About {' and '.join(files)}. {_GUIDE}"),
        definitions[definitions.index("From Coq") :].rstrip() + "\n",
        "(** * The data. Each row comes after its number among those that were read, from 0. *)\n",
        *(comment(f"certsep says: {theorem.sentence}") + theorem.data for theorem in theorems),
        "(** * The proofs, which Coq checks and nobody need read *)\n",
        "From Coq Require Import Lia Lra.\nModule Proofs.\n",
        *(re.sub(r"(?m)^From .*\n", "", source(name)) for name in ("Kernel", "Claims")),
        *("".join(theorem.witness.values()) for theorem in theorems),
        "End Proofs.\n",
        "(** * What is proved *)\n",
        *map(_conclusion, theorems),
    ]
    names = ", ".join(f"certified{theorem.suffix}" for theorem in theorems)
    if len(theorems) > 1:  # the axioms take long to list, so that is done once
        parts.append(f"Definition certified := ({names}).")
    return "\n".join([*parts, "Print Assumptions certified.\n"])


def _conclusion(theorem: Theorem) -> str:
    # The test runs once, in the kernel's virtual machine, at Qed.
    arguments = " ".join(["_"] * len(theorem.given) + [f"Proofs.{x}" for x in theorem.witness])
    return (
        f"{comment(theorem.words)}Theorem certified{theorem.suffix} : {theorem.statement}.\n"
        f"Proof.\n  refine (Proofs.{theorem.test}_sound {arguments} _).\n"
        "  vm_cast_no_check (eq_refl true).\nQed.\n"
    )
