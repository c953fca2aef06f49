"""One run, from labelled points to a verified certificate about an argmax layer."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from certsep.claims.envelope import Proof, own_certificate
from certsep.claims.excerpt import excerpt_of
from certsep.claims.joint.claim import JointClaim, JointWitness
from certsep.claims.joint.result import JointCertificate
from certsep.claims.joint.rows import JointEquations, Sample
from certsep.claims.joint.verify import verify_witness
from certsep.claims.margin import Partial
from certsep.claims.separability.enclosed import EnclosedSearch
from certsep.claims.separability.inverse import Equations
from certsep.claims.separability.outcome import Outcome, outcome_of
from certsep.claims.separability.rows import filtered_system, midpoint_system
from certsep.errors import UndecidedError
from certsep.exact.argmax import ArgmaxSystem
from certsep.exact.matrix import Indices
from certsep.exact.system import FilteredSystem, IntervalSystem, System
from certsep.network.model import Network, graph_of
from certsep.runtime.deadline import Deadline, OutOfRoomError, OutOfTimeError
from certsep.search.argmax.system import FilteredArgmax
from certsep.search.options import Options
from certsep.search.plan import follow
from certsep.search.run import Run


@np.errstate(under="ignore")
def prove(
    sample: Sample, network: Network, options: Options, deadline: Deadline, notes: Mapping[str, Any]
) -> JointCertificate:
    """Decide two classes or more, each of which has a row. The notes join the certificate's."""
    found, limit = _search(sample, network, options, deadline)
    if found is None:
        raise UndecidedError(f"{limit} before anything was proved", Partial())
    if not found.has_verdict:
        raise UndecidedError(f"{limit} before there was a verdict", Partial(found.margin))
    claim = JointClaim(sample.classes, options.fit_intercept, found.margin, len(network))
    rows, rivals = sample.named(found.witness.weights.rows)
    weights = dataclasses.replace(found.witness.weights, rows=rows)
    witness = dataclasses.replace(
        JointWitness(**vars(found.witness)), weights=weights, rivals=rivals
    )
    with own_certificate():
        verify_witness(claim, witness, sample, network, Deadline(show=deadline.show))
    notes = {"solver": options.solver, "layers": len(network), **found.notes, **notes}
    notes["class_sizes"] = np.bincount(sample.rivals.codes).tolist()
    excerpt = excerpt_of(sample.points.points, network, notes) if claim.separable else None
    proof = Proof(claim, witness, sample.digest(network), json.dumps(notes), excerpt)
    certificate = JointCertificate(proof)
    if limit:
        partial = Partial(found.margin, certificate)
        raise UndecidedError(f"{limit} before the margin was settled", partial)
    return certificate


def _search(
    sample: Sample, network: Network, options: Options, deadline: Deadline
) -> tuple[Outcome | None, str | None]:
    """Return what was found, and the limit that cut the search short if one did."""
    enclosed, run, limit = _EnclosedSearch(sample, network, options, deadline), None, None
    try:
        deadline.tick("preparing the points")
        if graph_of(network).is_rational:
            points = filtered_system(sample.points, network, options.fit_intercept, deadline)
            follow(run := Run(FilteredArgmax.over(points, sample.rivals), options, deadline))
        else:
            limit = enclosed.search()
    except (OutOfTimeError, OutOfRoomError) as error:
        limit = deadline.explain(error)
    return outcome_of(run) if run else enclosed.best, limit


class _EnclosedSearch(EnclosedSearch):
    """The search on irrational features, with the rows of an argmax layer."""

    def __init__(
        self, sample: Sample, network: Network, options: Options, deadline: Deadline
    ) -> None:
        super().__init__(sample.points, network, options, deadline)
        self._sample = sample

    def _systems(self, boxes: IntervalSystem) -> tuple[System, FilteredSystem]:
        rivals = self._sample.rivals
        return ArgmaxSystem.of(boxes, rivals), FilteredArgmax.over(midpoint_system(boxes), rivals)

    def _data_rows(self, rows: Indices) -> Indices:
        return self._sample.rivals.parts(rows)[0]

    def _equations(self, rows: Indices, network: Network, balanced: bool) -> Equations:
        return JointEquations(self._sample, rows, network, self._precision, balanced)
