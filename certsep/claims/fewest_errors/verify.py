"""The library's verifier of the fewest errors, by the conditions of ``docs/format.md``.

No code is shared with the standalone checker.
"""

import collections
import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from certsep.claims.fewest_errors.claim import ErrorsClaim, ErrorsProof, Witness, with_layers
from certsep.claims.fewest_errors.rows import fault_in_enclosed, first_copies
from certsep.claims.kernel import check_direction, locate, require
from certsep.claims.separability import claim as two_classes
from certsep.claims.separability.rows import exact_system, system_to_verify
from certsep.claims.separability.verify import check_layers, digested_pair
from certsep.exact.circuits import is_minimal_overlap, with_flipped
from certsep.exact.matrix import Indices
from certsep.exact.system import Plane, System, Weights
from certsep.network.model import Network
from certsep.problem import Pair, Problem
from certsep.runtime.deadline import Deadline

_Path = Mapping[int, bool]  # whether each row that was branched on is wrong


def verify(
    proof: ErrorsProof, problem: Problem, network: Network, deadline: Deadline
) -> ErrorsClaim:
    """Return the claim if the certificate proves it about this problem, or raise."""
    pair = digested_pair(proof, problem, network)
    verify_witness(proof.claim, proof.witness, pair, network, deadline)
    return with_layers(proof.claim, len(network))


def verify_witness(
    claim: ErrorsClaim, witness: Witness, pair: Pair, network: Network, deadline: Deadline
) -> None:
    """Hold a witness to its claim, starting from the points and the network alone."""
    scored = _for_two_classes(witness)
    check_layers(two_classes.Claim(claim.classes, True, None, 0), scored, network)
    wrong = locate(sorted(claim.rows), pair.rows, "rows")
    overlaps = [locate(rows, pair.rows, "rows") for rows in witness.overlaps]
    system = system_to_verify(pair, network, True, scored, deadline)
    deadline.show("verifying every row")
    _check_errors_plane(witness.plane, with_flipped(system, wrong), pair.rows)
    copies = _count_copies(pair) if overlaps or len(witness.tree) > 1 else {}
    for packing, path in _leaves(witness.tree, copies):
        _check_packing(packing, path, witness.overlaps, copies)
        _check_count(claim.lower, packing, path, copies)
    _check_overlaps(witness, overlaps, pair, network, deadline)


def _for_two_classes(witness: Witness) -> two_classes.Witness:
    """Return a witness of two classes with the same plane, precision and layers."""
    bare = two_classes.Witness(witness.plane, Weights((), (), 1))
    if (boxes := witness.enclosures) is None:
        return bare
    inverse = two_classes.Inverse((), 1, boxes.layers, balanced=True)
    return dataclasses.replace(bare, precision=boxes.precision, inverse=inverse)


def _check_errors_plane(plane: Plane, flipped: System, origins: Indices) -> None:
    every_row = np.ones(len(origins), dtype=bool)
    check_direction(flipped, origins, plane, every_row, ("errors-plane", "errors-plane"))


def _count_copies(pair: Pair) -> dict[int, int]:
    """Count each row of X with its later copies, which themselves count for nothing."""
    counts = np.bincount(first_copies(pair), minlength=len(pair.rows))
    return dict(zip(pair.rows.tolist(), counts.tolist(), strict=True))


def _leaves(
    tree: Sequence[int | Weights], copies: Mapping[int, int]
) -> Iterator[tuple[Weights, _Path]]:
    """Yield each leaf with the choices that lead to it, and require that no case is missing."""
    path: dict[int, bool] = {}
    is_finished = False
    for node in tree:
        require(not is_finished, "tree", "the tree goes on past its last leaf")
        if isinstance(node, int):
            reason = f"row {node} is branched on twice, or is in neither class"
            require(node in copies and node not in path, "tree", reason, node)
            path[node] = True
            continue
        yield node, path
        is_finished = True
        while path and is_finished:
            row, is_wrong = path.popitem()
            if is_wrong:
                path[row], is_finished = False, False
    require(is_finished, "tree", "a case is missing from the tree")


def _check_packing(
    packing: Weights, path: _Path, overlaps: Sequence[Sequence[int]], copies: Mapping[int, int]
) -> None:
    loads: dict[int, int] = collections.defaultdict(int)
    for number, weight in zip(packing.rows, packing.numerators, strict=True):
        reason = f"overlap {number} does not exist, or its weight is not positive"
        require(0 <= number < len(overlaps) and weight > 0, "packing", reason)
        for row in overlaps[number]:
            loads[row] += weight
    for row, load in loads.items():
        fits = not path[row] if row in path else load <= copies[row] * packing.denominator
        require(fits, "packing", f"row {row} carries too much weight", row)


def _check_count(lower: int, packing: Weights, path: _Path, copies: Mapping[int, int]) -> None:
    known = sum(copies[row] for row, is_wrong in path.items() if is_wrong)
    is_enough = sum(packing.numerators) > (lower - 1 - known) * packing.denominator
    require(is_enough, "count", "a leaf proves fewer errors than are claimed")


def _check_overlaps(
    witness: Witness, overlaps: Sequence[Indices], pair: Pair, network: Network, deadline: Deadline
) -> None:
    deadline.show(f"verifying {len(overlaps):,} overlaps")
    if boxes := witness.enclosures:
        faults = (fault_in_enclosed(pair, network, boxes, rows) for rows in overlaps)
    else:
        system = exact_system(pair, network, True)
        faults = (None if is_minimal_overlap(system, rows) else "overlap" for rows in overlaps)
    for number, fault in enumerate(faults):
        require(fault is None, str(fault), f"the rows of overlap {number} are not shown to overlap")
