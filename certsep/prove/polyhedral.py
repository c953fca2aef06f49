"""The margin in norms 1 and infinity: the exact simplex on a growing pool of rows."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from certsep.exact import linear, simplex
from certsep.exact.linear import Integers
from certsep.exact.simplex import Programme, Slack
from certsep.prove.evidence import Candidate
from certsep.prove.hulls import Hulls
from certsep.solve.model import Proposal
from certsep.watch import Watch


def pivot(hulls: Hulls, norm: float, start: Proposal, watch: Watch) -> Iterator[Candidate]:
    """Yield the optimum on ever more rows. The last is the optimum on all of them."""
    pool: list[int] = start.rows.tolist()
    first = int(norm != 1)  # for infinity, column 0 is the bound on the coordinates
    programme, denominators = _programme(hulls, norm, pool)
    basis = simplex.complete_basis(programme, range(first + len(pool)), start.slacks or ())
    while True:
        optimum = simplex.minimise(programme, basis, watch)
        weights = [optimum.values.get(first + k, 0) * q for k, q in enumerate(denominators)]
        prices = linear.objects(optimum.prices[hulls.n_groups :])
        normal = -prices if norm == 1 else np.subtract(*np.split(prices, 2)[::-1])
        direction = hulls.on_all_columns(list(normal))
        yield Candidate(list(pool), weights, direction)
        lowest = zip(hulls.lowest(direction, watch), optimum.prices, strict=False)
        below = [row for (score, row), level in lowest if score < level]
        if not below:
            return
        pool += below
        programme, denominators = _programme(hulls, norm, pool)
        basis = list(optimum.values)


def _programme(hulls: Hulls, norm: float, pool: list[int]) -> tuple[Programme, Integers]:
    """Write the model on these rows. A column's value times its denominator is its weight."""
    membership, points = hulls.table(pool)
    matrix = np.hstack([membership, points] if norm == 1 else [membership, points, -points]).T
    right = [int(row < hulls.n_groups) for row in range(len(matrix))]
    coordinates = range(hulls.n_groups, len(matrix))
    costs = [0] * len(pool)
    if norm == 1:
        slack_costs = {Slack(row, side): 1 for row in coordinates for side in (1, -1)}
    else:
        slack_costs = {Slack(row, -1): 0 for row in coordinates}
        matrix = np.hstack([linear.objects(right)[:, None] - 1, matrix])
        costs = [1, *costs]
    return Programme(matrix, right, costs, slack_costs), membership.sum(axis=1)
