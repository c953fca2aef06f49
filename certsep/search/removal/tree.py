"""The lower bound: branch and cut, where a row is either removed or kept.

Every overlap must lose a row. So if overlaps are weighted, and no row carries more than 1, their
total weight bounds the count. Where that falls short, the node with the least bound is split.
"""

from __future__ import annotations

import contextlib
import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.exact.numbers import primitive
from certsep.exact.system import Weights
from certsep.search import tuning
from certsep.search.effort import Effort
from certsep.search.engines.highs_removal import PackingProgramme, Solution
from certsep.search.engines.registry import EngineError
from certsep.search.removal.descent import Descents
from certsep.search.removal.overlaps import Pool, Scout
from certsep.search.removal.referee import Referee
from certsep.search.removal.table import Table

_NO_WEIGHTS = Weights((), (), 1)
_SCALE = 2**20  # of a packing's weights, before they are rounded to integers


@dataclass(eq=False)
class _Node:
    """The planes that get some rows wrong and some others right."""

    removed: tuple[int, ...]
    kept: tuple[int, ...]
    bound: int  # which the removed rows and the packing prove
    promising: Sequence[int]  # the pool's sets from which its programme starts
    packing: Weights = _NO_WEIGHTS  # on the pool's sets
    value: float = 0  # the bound before it was rounded up
    cover: Sequence[int] = ()  # the rows that its programme would remove
    row: int | None = None  # to branch on
    children: Sequence[_Node] = ()


class Tree:
    """The search. Whenever it is cut short, `lower` and `proof` give what has been proved."""

    def __init__(self, table: Table, referee: Referee, effort: Effort) -> None:
        self._table, self._referee, self._effort = table, referee, effort
        self._pool, self._scout = Pool(len(table.counts)), Scout(table, effort)
        self._descents = Descents(table, referee, effort)
        self._random = np.random.default_rng(0)
        self._is_true: dict[int, bool] = {}
        self._floor = 0  # the least bound of any leaf, for the progress line
        self.nodes = [_Node((), (), 0, [])]

    def search(self, first_overlap: Indices) -> None:
        """Close the gap. Only enclosures that are too wide can end this before it is closed."""
        [node] = self.nodes
        self._learn(node, self._pool.number(self._table.places[first_overlap]))
        self._tighten(node, tuning.ROOT_PATIENCE)
        leaves = [(node.bound, node.value, 0, node)]
        while leaves[0][0] < self._referee.upper:
            self._floor, value, _, node = heapq.heappop(leaves)
            if not (successors := self._expand(node)):
                return
            for each in successors:
                self._tighten(each, tuning.NODE_PATIENCE)
                rank = max(each.bound, self._floor), max(each.value, value), self._effort.spent
                heapq.heappush(leaves, (*rank, each))

    @property
    def lower(self) -> int:
        """The bound that the whole tree proves."""
        proved: dict[_Node, int] = {}
        for node in reversed(self.nodes):
            proved[node] = max(node.bound, min(map(proved.__getitem__, node.children), default=0))
        return proved[self.nodes[0]]

    def proof(self) -> tuple[list[Indices], list[int | Weights]]:
        """Return the overlaps and the tree in preorder, with no more of either than `lower` needs.

        Rows are the system's. A branch is its row, and a leaf has weights on the overlaps.
        """
        lower, origins, waiting = self.lower, self._table.origins, self.nodes[:1]
        numbers: dict[int, int] = {}
        tree: list[int | Weights] = []
        while waiting:
            if (node := waiting.pop()).bound < lower:
                tree.append(int(origins[node.children[0].removed[-1]]))
                waiting += reversed(node.children)
            else:
                used = tuple(numbers.setdefault(each, len(numbers)) for each in node.packing.rows)
                tree.append(Weights(used, node.packing.numerators, node.packing.denominator))
        return [origins[self._pool.sets[number]] for number in numbers], tree

    def _expand(self, node: _Node) -> Sequence[_Node]:
        """Return a node's two children, or itself if more is known of it, or none if stuck."""
        if (row := node.row) is None:
            # Floats see no overlap that the cover misses, so exact arithmetic is asked for one.
            self._effort.begin(tuning.STEPS_A_START + self._table.rows.shape[1])
            places, n_known = self._table.places, len(self._pool.sets)
            overlap = self._referee.decide(np.isin(places, [*node.removed, *node.cover]))
            choices = node.cover
            if overlap is not None:
                number = self._pool.number(places[overlap])
                if not self._learn(node, number):
                    return ()
                if number == n_known:
                    return [node]
                choices = [each for each in places[overlap].tolist() if each not in node.kept]
            if node.bound >= self._referee.upper:
                return [node]
            if not choices:
                return ()
            row = choices[0]
        removed = (*node.removed, row)
        node.children = (
            _Node(removed, node.kept, self._count(removed), node.promising),
            _Node(node.removed, (*node.kept, row), self._count(node.removed), node.promising),
        )
        self.nodes += node.children
        return node.children

    def _count(self, rows: Sequence[int]) -> int:
        return int(self._table.counts[list(rows)].sum())

    def _capacities(self, node: _Node) -> Floats:
        capacities = self._table.counts.astype(np.float64)
        capacities[list(node.removed)], capacities[list(node.kept)] = 0, np.inf
        return capacities

    def _learn(self, node: _Node, number: int) -> bool:
        """Give a node one more overlap, if it is true."""
        if is_true := self._test(number):
            node.promising = [*node.promising, number]
            self._pack(node, [number], np.array([float(self._referee.upper)]))
        return is_true

    def _test(self, number: int) -> bool:
        """Whether a set in the pool is a minimal overlap, exactly."""
        if number not in self._is_true:
            self._effort.deadline.tick()
            features, rows = self._referee.features, self._pool.sets[number]
            is_exact = features.judge is features.system
            self._effort.spent += len(rows) * (1 if is_exact else tuning.STEPS_AN_ENCLOSED_ROW)
            self._is_true[number] = features.is_overlap(self._table.origins[rows])
        return self._is_true[number]

    def _pack(self, node: _Node, numbers: Sequence[int], weights: Floats) -> Floats:
        """Round weights on true overlaps, and keep them if they prove more. Return rows' loads."""
        numerators = np.ceil(weights * _SCALE).astype(np.int64)
        loads = numerators @ self._pool.incidence(numbers)
        loads[list(node.kept)] = 0
        denominator = max(int((-(-loads // self._table.counts)).max()), 1)
        value = self._count(node.removed) + Fraction(int(numerators.sum()), denominator)
        node.value = max(node.value, float(value))
        if (bound := math.ceil(value)) > node.bound:
            common, *reduced = primitive([denominator, *numerators.tolist()])
            node.bound, node.packing = bound, Weights(tuple(numbers), tuple(reduced), common)
        return np.asarray(loads / (self._table.counts * denominator))

    def _tighten(self, node: _Node, patience: int) -> None:
        """Add overlaps to a node's packing until it is closed, or so many rounds gain little."""
        node.row, node.cover = None, ()
        self._effort.begin(1)
        self._pool.index()
        is_root, values = node is self.nodes[0], []
        self._descents.keep_up()
        with contextlib.suppress(EngineError):
            for value in self._rounds(node):
                values.append(value)
                lower, upper = node.bound if is_root else self._floor, self._referee.upper
                self._effort.deadline.tick(f"between {lower:,} and {upper:,} errors")
                # The further a node is from closing, the sooner it is better split.
                wanted = tuning.LEAST_GAIN * patience * (1 if is_root else upper - value)
                if len(values) > patience and value - values[-1 - patience] < wanted:
                    return
                self._descents.keep_up()

    def _rounds(self, node: _Node) -> Iterator[float]:
        """Solve a node's programme and yield its value, with more overlaps each time."""
        capacities, pool = self._capacities(node), self._pool
        programme = PackingProgramme(capacities, self._referee.upper, self._effort)
        numbers: list[int] = []
        new, smoothed = node.promising, None
        while node.bound < self._referee.upper:
            new = [
                number
                for number in dict.fromkeys(new)
                if self._is_true.get(number, True) and capacities[pool.sets[number]].all()
            ]
            programme.add([pool.sets[number] for number in new])
            numbers, solution = self._solve(programme, numbers + new)
            is_used = solution.weights > tuning.REMOVAL_ZERO
            used = np.compress(is_used, numbers).tolist()
            loads = self._pack(node, used, solution.weights[is_used])
            costs = pool.incidence(numbers) @ solution.prices
            node.promising = np.compress(costs < tuning.POOL_PROMISING, numbers).tolist()
            self._choose_row(node, solution.prices)
            if node.bound >= self._referee.upper:
                return
            yield node.value
            if len(numbers) > tuning.POOL_SPARE * (len(used) + tuning.POOL_BATCH):
                is_dear = ~is_used & (costs > np.median(costs))
                programme.drop(is_dear)
                numbers = np.compress(~is_dear, numbers).tolist()
            prices = np.where(capacities > 0, solution.prices, 1)
            # Prices swing between extremes, so overlaps are sought at a running mean of them.
            smoothed = prices if smoothed is None else (prices + smoothed) / 2
            new = pool.cheapest(prices)[: tuning.POOL_BATCH]
            if len(new) < tuning.POOL_BATCH:
                found = self._proposals(node, used, smoothed, loads, capacities)
                new += [pool.number(rows) for rows in found if prices[rows].sum() < tuning.CHEAP]

    def _solve(self, programme: PackingProgramme, numbers: list[int]) -> tuple[list[int], Solution]:
        """Solve until every set that has a weight is true. Return the sets that are left."""
        while True:
            solution = programme.solve()
            is_false = solution.weights > tuning.REMOVAL_ZERO
            is_false[is_false] = [not self._test(numbers[k]) for k in np.flatnonzero(is_false)]
            if not is_false.any():
                return numbers, solution
            programme.drop(is_false)
            numbers = np.compress(~is_false, numbers).tolist()

    def _choose_row(self, node: _Node, prices: Floats) -> None:
        """Branch on the row that the programme most wants removed, unless it has a whole cover."""
        node.cover = np.flatnonzero(prices > 1 / 2).tolist()
        is_fractional = (np.minimum(prices, 1 - prices) > tuning.REMOVAL_GAIN).any()
        node.row = int((prices * self._table.counts).argmax()) if is_fractional else None

    def _proposals(
        self, node: _Node, used: Sequence[int], prices: Floats, loads: Floats, capacities: Floats
    ) -> list[Indices]:
        """Walk from overlaps in use. At the root, or if that finds few, solve for others too."""
        some = self._random.permutation(used)[: max(tuning.WALKS, len(used) // 4)]
        starts = [self._pool.sets[number] for number in some]
        walked = self._scout.near(starts, prices, capacities)
        found = [rows for rows in walked if prices[rows].sum() < tuning.CHEAP]
        if node is self.nodes[0] or len(found) < tuning.FEW_WALKED:
            suspects = self._referee.is_wrong[self._table.origins]
            found += self._scout.through(suspects, prices, loads, capacities)
        return found
