"""One run, from two classes to a verified interval for the fewest errors."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from certsep.claims.digest import problem_digest
from certsep.claims.envelope import Json, Proof, own_certificate
from certsep.claims.excerpt import excerpt_of
from certsep.claims.fewest_errors.claim import Enclosures, ErrorsClaim, Witness
from certsep.claims.fewest_errors.result import FewestErrors
from certsep.claims.fewest_errors.rows import fault_in_enclosed, first_copies
from certsep.claims.fewest_errors.verify import verify_witness
from certsep.claims.separability.enclosed import EnclosedSearch
from certsep.claims.separability.rows import filtered_system, interval_system, midpoint_system
from certsep.exact.circuits import is_minimal_overlap
from certsep.exact.matrix import Indices
from certsep.exact.numbers import sum_of_squares
from certsep.exact.roots import decimal_root
from certsep.exact.system import FilteredSystem, Weights
from certsep.network.layer import is_affine
from certsep.network.model import Network, first_precision, graph_of
from certsep.network.pieces import with_rational_ending
from certsep.problem import Pair
from certsep.runtime.deadline import Deadline, OutOfRoomError, OutOfTimeError
from certsep.search import tuning
from certsep.search.effort import Effort, OutOfEffortError
from certsep.search.options import Options
from certsep.search.removal.referee import Errors, Features, Referee
from certsep.search.removal.table import Table
from certsep.search.removal.tree import Tree

_LEAST_PRECISION = 128  # so that enclosures are far narrower than anything that floats propose


class _Found(NamedTuple):
    errors: Errors
    tree: Tree | None
    enclosures: Enclosures | None
    limit: str  # which ended the search, if the interval is open


def prove(
    pair: Pair, network: Network, steps: int | None, deadline: Deadline, notes: Mapping[str, Any]
) -> FewestErrors:
    """Bound the fewest errors within so many steps. The notes are added to the result's own."""
    width = graph_of(network).widths(pair.points.n_columns)[-1]
    effort = Effort(_default_steps(pair, network, width) if steps is None else steps, deadline)
    with np.errstate(all="ignore"):
        errors, tree, boxes, limit = _search(pair, network, width, effort)
    lower = tree.lower if tree else 0
    overlaps, nodes = tree.proof() if tree else ([], [Weights((), (), 1)])
    witness = Witness(
        errors.plane,
        tuple(tuple(pair.rows[rows].tolist()) for rows in overlaps),
        tuple(int(pair.rows[node]) if isinstance(node, int) else node for node in nodes),
        boxes,
    )
    claim = ErrorsClaim(pair.classes, lower, tuple(pair.rows[errors.rows].tolist()), len(network))
    with own_certificate(), np.errstate(under="ignore"):
        verify_witness(claim, witness, pair, network, Deadline(show=deadline.show))
    own = {"layers": len(network), "steps": effort.spent, **_about_rows(pair, errors)}
    own["stopped"] = None if claim.is_exact else limit
    own |= {"class_sizes": np.bincount(pair.signs > 0).tolist(), "dimension": width}
    excerpt = None if claim.rows else excerpt_of(pair.points, network, own)
    digest = problem_digest(pair, network)
    return FewestErrors(Proof(claim, witness, digest, json.dumps({**own, **notes}), excerpt))


def _default_steps(pair: Pair, network: Network, width: int) -> int:
    cells = min(len(pair.rows), tuning.EFFORT_ROWS) * (width if network else pair.points.most_terms)
    steps = tuning.EFFORT * tuning.EFFORT_CELLS // max(cells, tuning.EFFORT_CELLS)
    return max(steps, tuning.LEAST_EFFORT)


def _search(pair: Pair, network: Network, width: int, effort: Effort) -> _Found:
    """Return what was found by the end, or by the first limit that was reached."""
    deadline, referee, tree, boxes = effort.deadline, None, None, None
    if not graph_of(network).is_rational:
        boxes = Enclosures(_LEAST_PRECISION, _narrowest_ending(network))
    limit = "the enclosures of the irrational features were too wide"
    try:
        deadline.tick("preparing the points")
        if boxes:
            boxes = replace(boxes, precision=_precision(pair, network, deadline))
        referee = Referee(features := _features(pair, network, boxes, deadline), deadline)
        if (overlap := referee.decide(np.zeros(len(pair.rows), dtype=bool))) is not None:
            tree = Tree(Table.of(features.system, first_copies(pair), deadline), referee, effort)
            try:
                tree.search(overlap)
            except OutOfEffortError:
                limit = f"the effort of {effort.allowed:,} steps was spent"
        with contextlib.suppress(OutOfTimeError, OutOfRoomError):  # the count is as good without
            referee.widen()
    except (OutOfTimeError, OutOfRoomError) as error:
        limit = deadline.explain(error)
    return _Found(
        referee.best if referee else Errors.of_majority(pair.signs, width), tree, boxes, limit
    )


def _narrowest_ending(network: Network) -> int:
    """Return how many layers overlaps should follow. A wider linear one adds dependent features."""
    depths = [len(network)]
    while depths[0] and is_affine(network.layers[depths[0] - 1]):
        depths.insert(0, depths[0] - 1)
    widths = [network.layers[0].n_inputs, *(layer.n_outputs for layer in network.layers)]
    return min(depths, key=widths.__getitem__)


def _precision(pair: Pair, network: Network, deadline: Deadline) -> int:
    """Return binary places that are enough for the verdict on all rows, where any are."""
    least = first_precision(network, pair.points, _LEAST_PRECISION, deadline)
    search = EnclosedSearch(pair, network, Options(margin="skip"), deadline)
    search.search()
    needed = search.best.witness.precision if search.best and search.best.has_verdict else None
    return max(needed or 0, least)


def _features(
    pair: Pair, network: Network, boxes: Enclosures | None, deadline: Deadline
) -> Features:
    def subsystem(rows: Indices) -> FilteredSystem:
        part = Pair(pair.classes, pair.rows[rows], pair.signs[rows], pair.points.take(rows))
        if boxes is None:
            return filtered_system(part, network, True, deadline)
        return midpoint_system(interval_system(part, near, True, boxes.precision, deadline))

    if boxes is None:
        system = filtered_system(pair, network, True, deadline)
        return Features(system, system, subsystem, partial(is_minimal_overlap, system))
    near = with_rational_ending(network, boxes.layers, boxes.precision, deadline)
    judge, fault = (
        interval_system(pair, network, True, boxes.precision, deadline),
        partial(fault_in_enclosed, pair, network, boxes),
    )
    system = midpoint_system(judge) if near is network else subsystem(np.arange(len(pair.rows)))
    return Features(system, judge, subsystem, lambda rows: fault(rows) is None)


def _about_rows(pair: Pair, errors: Errors) -> Json:
    """Give each wrong row's class, as 0 or 1, and its rounded distance from the plane."""
    length = sum_of_squares(errors.plane.coef)
    return {
        "sides": (pair.signs[errors.rows] > 0).astype(int).tolist(),
        "distances": [decimal_root(score**2 / length, 3, "nearest") for score in errors.scores],
    }
