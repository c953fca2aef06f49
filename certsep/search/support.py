"""From a float proposal to exact candidates, without any search."""

from collections.abc import Iterator

import numpy as np

from certsep.exact import linear
from certsep.exact.common_point import INVERSE_BITS, CommonPoint, NearInverse
from certsep.exact.float_view import Floats
from certsep.exact.limbs import Integers
from certsep.exact.matrix import ExactMatrix, Indices, Rows
from certsep.exact.sparse_matrix import require_room
from certsep.exact.system import FilteredSystem
from certsep.runtime.deadline import Deadline
from certsep.search import tuning
from certsep.search.float_bounds import PLACES
from certsep.search.float_system import FloatSystem, Proposal
from certsep.search.incumbent import NEAR_PLACES, Candidate
from certsep.search.preconditioner import for_lifting


def integer_table(
    system: FilteredSystem, rows: Rows, columns: Indices | None = None
) -> tuple[Integers, Integers]:
    """Return rows of the programme in integers: their group memberships and signed points.

    Each row comes multiplied by its own denominator, which is therefore its membership entry.
    The columns are by default those of the view: the others add nothing to any gap.
    """
    rows = list(rows)
    membership, table = unsigned_table(system, rows, columns)
    require_room((table.n_rows, table.n_columns))
    points = table.dense().values
    kind = np.int64 if linear.bit_length(points) < 63 else object
    return membership, points.astype(kind) * system.signs[rows, None].astype(kind)


def unsigned_table(
    system: FilteredSystem, rows: list[int], columns: Indices | None = None
) -> tuple[Integers, ExactMatrix]:
    """Do the same without the signs, and sparsely if the features are sparse."""
    columns = system.view.columns if columns is None else columns
    points, denominators = system.features.integer_matrix(rows, columns)
    return membership_of(system, rows, denominators), points


def membership_of(system: FilteredSystem, rows: list[int], denominators: list[int]) -> Integers:
    """Multiply each row's membership by its denominator."""
    return np.asarray(system.membership(rows) * linear.objects(denominators)[:, None])


def rounded(system: FloatSystem, proposal: Proposal) -> Candidate:
    """Take a proposal at its word."""
    weights = [int(weight) for weight in np.ldexp(proposal.weights, 62)]
    return Candidate(proposal.rows.tolist(), weights, system.view.direction(proposal.normal))


def in_floats(system: FloatSystem, proposal: Proposal) -> Candidate:
    """Leave a proposal's normal in floats, and round its weights to sum to 1 in each group."""
    weights, groups = np.rint(np.ldexp(proposal.weights, PLACES)), system.groups[proposal.rows]
    heaviest = np.unique(groups, return_index=True)[1]
    weights[heaviest] += 2**PLACES - np.bincount(groups, weights)
    whole = weights.astype(np.int64).tolist()
    return Candidate(proposal.rows.tolist(), whole, normal=proposal.normal)


def plane_only(system: FloatSystem, proposal: Proposal) -> Candidate:
    """Take only a proposal's plane, and each group's worst row: the least that proves a verdict.

    Rounding the normal breaks the ties among its support, which would all need exact scores.
    """
    normal = proposal.normal.astype(np.float32).astype(np.float64)
    scores = system.scores(normal)
    rows = [int(members[scores[members].argmin()]) for members in system.distinct]
    return Candidate(rows, [1] * len(rows), system.view.direction(normal))


@np.errstate(all="ignore")
def _near_solution(matrix: Floats, n_groups: int) -> tuple[Floats, Floats]:
    inverse, right = (
        np.asarray(np.linalg.inv(matrix), np.float64),
        np.arange(len(matrix)) < n_groups,
    )
    weights = inverse @ right
    return inverse, weights + inverse @ (right - matrix @ weights)


def near_common_point(
    system: FilteredSystem, proposal: Proposal, deadline: Deadline
) -> Iterator[Candidate]:
    """Solve in floats for a common point, if the equations on the proposed rows are square."""
    rows, weights = proposal.rows, proposal.weights
    while (kept := weights > tuning.NEGLIGIBLE_WEIGHT * weights.max()).any():
        rows = np.unique(rows[kept])
        deadline.tick(f"enclosing a common point of {len(rows):,} rows")
        equations = CommonPoint(system, rows.tolist())
        if not equations.is_square or (matrix := equations.floats) is None:
            return
        try:
            inverse, weights = _near_solution(matrix, system.n_groups)
        except np.linalg.LinAlgError:
            return
        # Rounding to these places adds at most 1/8 to the norm of I - RA.
        places = int(4 * np.abs(matrix).sum()).bit_length()
        noise = tuning.NEGLIGIBLE_WEIGHT * weights.max()
        if not (
            np.abs(inverse).max() < 2.0 ** (INVERSE_BITS - 1 - places) and weights.min() > -noise
        ):
            return
        if weights.min() > noise:
            near = NearInverse.of(np.rint(np.ldexp(inverse, places)).astype(np.int64), places)
            numerators = [int(weight) for weight in np.ldexp(weights, NEAR_PLACES)]
            yield Candidate(rows.tolist(), numerators, near_inverse=near)
            return


def common_point(
    system: FilteredSystem, proposal: Proposal, deadline: Deadline, *, is_faint: bool = False
) -> Candidate:
    """Solve for weights on the proposed rows that would leave no gap."""
    rows = proposal.rows[: 2 * system.most_rows]
    deadline.tick(f"solving exactly for a common point of {len(rows):,} rows")
    equations = np.hstack(integer_table(system, rows, system.view.used_columns(rows))).T
    kept, unknowns = linear.nonsingular_block(equations)
    right = [int(equation < system.n_levels) for equation in kept]
    square = equations[kept][:, unknowns]
    if is_faint:  # some equations are dependent up to rounding
        both = for_lifting(np.c_[square, right])
        square, right = both[:, :-1], both[:, -1].tolist()
    values, _ = linear.solve(square, right, deadline)
    denominators = equations[: system.n_levels, unknowns].sum(axis=0)
    return Candidate(rows[unknowns].tolist(), list(linear.objects(values) * denominators))
