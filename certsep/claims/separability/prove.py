"""One run, from two classes to a verified certificate."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from certsep.claims.digest import problem_digest
from certsep.claims.envelope import Proof, own_certificate
from certsep.claims.excerpt import excerpt_of
from certsep.claims.margin import Partial
from certsep.claims.separability.claim import Claim
from certsep.claims.separability.enclosed import EnclosedSearch
from certsep.claims.separability.outcome import Outcome, outcome_of, widened
from certsep.claims.separability.result import Certificate
from certsep.claims.separability.rows import filtered_system
from certsep.claims.separability.short import with_support
from certsep.claims.separability.verify import verify_witness
from certsep.errors import UndecidedError
from certsep.exact.assemble import without_empty_columns
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network.model import Network, graph_of, is_deep
from certsep.problem import Pair
from certsep.runtime.deadline import Deadline, OutOfRoomError, OutOfTimeError
from certsep.search.options import Options
from certsep.search.plan import follow
from certsep.search.run import Run

_HASHED_ASIDE = 10**6  # cells, from which the digest is worth a thread beside the search


@np.errstate(under="ignore")
def prove(
    pair: Pair, network: Network, options: Options, deadline: Deadline, notes: Mapping[str, Any]
) -> Certificate:
    """Decide a pair of classes. The notes are added to the certificate's own."""
    digest = _started_digest(pair, network)
    found, limit = _search(pair, network, options, deadline)
    if found is None:
        raise UndecidedError(f"{limit} before anything was proved", Partial())
    if not found.has_verdict:
        raise UndecidedError(f"{limit} before there was a verdict", Partial(found.margin))
    claim = Claim(pair.classes, options.fit_intercept, found.margin, len(network))
    weights = found.witness.weights
    weights = dataclasses.replace(weights, rows=tuple(pair.rows[list(weights.rows)].tolist()))
    witness = dataclasses.replace(found.witness, weights=weights)
    with own_certificate():
        verify_witness(claim, witness, pair, network, Deadline(show=deadline.show))
    witness = with_support(witness, pair, network)
    notes = {"solver": options.solver, "layers": len(network), **found.notes, **notes}
    excerpt = excerpt_of(pair.points, network, notes) if claim.separable else None
    certificate = Certificate(Proof(claim, witness, digest(), json.dumps(notes), excerpt))
    if limit:
        partial = Partial(found.margin, certificate)
        raise UndecidedError(f"{limit} before the margin was settled", partial)
    return certificate


def _search(
    pair: Pair, network: Network, options: Options, deadline: Deadline
) -> tuple[Outcome | None, str | None]:
    """Return what was found, and the limit that cut the search short if one did."""
    width, columns = None, None
    if isinstance(pair.points, SparseMatrix) and not network.layers:
        width, (points, columns) = pair.points.n_columns, without_empty_columns(pair.points)
        pair = dataclasses.replace(pair, points=points)
    enclosed, run, limit = EnclosedSearch(pair, network, options, deadline), None, None
    try:
        deadline.tick("preparing the points")
        if not graph_of(network).is_rational:
            limit = enclosed.search()
        elif not (
            is_deep(network) and options.margin in ("bounds", "skip") and enclosed.bounds_suffice()
        ):
            system = filtered_system(pair, network, options.fit_intercept, deadline)
            follow(run := Run(system, options, deadline, needs_weights=False, width=width))
    except (OutOfTimeError, OutOfRoomError) as error:
        limit = deadline.explain(error)
    found = outcome_of(run) if run else enclosed.best
    if found and width and columns is not None:
        found = widened(found, columns, width)
    return found, limit


def _started_digest(pair: Pair, network: Network) -> Callable[[], str]:
    """Start hashing the caller's data. Call the result to wait for it."""
    if pair.points.n_rows * pair.points.n_columns < _HASHED_ASIDE:
        return lambda: problem_digest(pair, network)
    pool = ThreadPoolExecutor(1)
    future = pool.submit(problem_digest, pair, network)
    pool.shutdown(wait=False)
    return future.result
