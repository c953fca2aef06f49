"""One run, from a validated problem to a verified certificate."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from certsep.certificate import Certificate, Claim, Partial
from certsep.digest import problem_digest
from certsep.errors import InvalidCertificateError, UndecidedError
from certsep.network import Network, forward
from certsep.problem import Pair
from certsep.prove.hulls import Hulls
from certsep.prove.ladder import Ladder
from certsep.prove.options import Options
from certsep.prove.remarks import remarks
from certsep.prove.verify import verify_witness
from certsep.watch import OutOfTimeError, Watch


@np.errstate(under="ignore")
def prove(
    pair: Pair, network: Network, options: Options, watch: Watch, notes: Mapping[str, Any]
) -> Certificate:
    """Decide a pair of classes. The notes are added to the certificate's own."""
    limit = f"the time limit of {watch.seconds:g} s was reached"
    try:
        watch.tick("preparing the points")
        hulls = Hulls(forward(network, pair.points, watch), pair.signs, options.fit_intercept)
    except OutOfTimeError:
        raise UndecidedError(f"{limit} before anything was proved", Partial()) from None
    ladder = Ladder(hulls, options, watch)
    evidence = ladder.evidence

    def certificate() -> Certificate:
        if evidence.weights is None:
            raise RuntimeError("a verdict came without weights")
        margin = None if evidence.is_inseparable else evidence.margin
        rows = tuple(pair.rows[list(evidence.weights.rows)].tolist())
        own = {"solver": options.solver, "rungs": ladder.rungs, "layers": len(network)}
        result = Certificate(
            Claim(pair.classes, options.fit_intercept, margin, len(network)),
            evidence.plane,
            dataclasses.replace(evidence.weights, rows=rows),
            problem_digest(pair, network),
            json.dumps({**own, **remarks(hulls, evidence, options.norm), **notes}),
        )
        watch.show("verifying every row")
        try:
            verify_witness(result, hulls, pair)
        except InvalidCertificateError as error:
            raise RuntimeError(f"certsep made a certificate that it rejects: {error}") from error
        return result

    try:
        ladder.climb()
    except OutOfTimeError:
        partial = Partial(evidence.margin, certificate() if evidence.has_verdict else None)
        stage = "the margin was settled" if evidence.has_verdict else "there was a verdict"
        raise UndecidedError(f"{limit} before {stage}", partial) from None
    return certificate()
