"""Cycles and flows on a small directed graph, in exact arithmetic.

With one intercept a class, a row of the argmax system is an edge from its class to its rival. The
best intercepts are then potentials, and weights cancel in them if they are a circulation.
"""

import collections
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from certsep.exact.linear import Integers
from certsep.exact.numbers import common_step

Edge = tuple[int, int]


class Cycle(NamedTuple):
    """A cycle of the least mean cost, and potentials p under which no edge costs less.

    That is, ``cost[u, v] + p[u] - p[v] >= mean`` on every edge.
    """

    edges: list[Edge]
    mean: Fraction
    potentials: list[Fraction]


def least_mean_cycle(costs: Mapping[Edge, Fraction], n_nodes: int) -> Cycle | None:
    """Find such a cycle, if there is any, by the algorithm of Karp (1978).

    Any cycle on his walk will do (Chaturvedi and McConnell, 2017).
    """
    step = common_step([Fraction(0), *costs.values()])
    whole = {edge: int(cost / step) for edge, cost in costs.items()}
    absent = 2 * n_nodes * max(map(abs, whole.values()), default=0) + 1  # spoils any cycle
    table = np.full((n_nodes, n_nodes), absent, dtype=object)
    for edge, cost in whole.items():
        table[edge] = cost
    walks, before = _cheapest_walks(table)
    means = [
        max(Fraction(last - cost, n_nodes - length) for length, cost in enumerate(shorter))
        for *shorter, last in walks.T
    ]
    mean = min(means)
    nodes = [means.index(mean)]
    while (node := int(before.pop()[nodes[0]])) not in nodes:
        nodes.insert(0, node)
    nodes = nodes[: nodes.index(node) + 1]
    edges = list(zip(nodes, [*nodes[1:], nodes[0]], strict=True))
    if not all(edge in costs for edge in edges):
        return None
    lengths = np.arange(n_nodes + 1).astype(object)[:, None]
    potentials = (walks * mean.denominator - lengths * mean.numerator).min(axis=0)
    return Cycle(edges, mean * step, [value * step / mean.denominator for value in potentials])


def _cheapest_walks(table: Integers) -> tuple[Integers, list[Integers]]:
    """Return the least cost of a walk of each length to each node, and its last node but one."""
    walks, before = [np.zeros(len(table), dtype=object)], []
    for _ in table:
        longer = walks[-1][:, None] + table
        before.append(longer.argmin(axis=0))
        walks.append(longer[before[-1], np.arange(len(table))])
    return np.array(walks, dtype=object), before


def circulation_within(flows: Mapping[Edge, int]) -> dict[Edge, int]:
    """Lower positive flows until as much enters each node as leaves it.

    Each round drains a path from a node that sends too much to one that receives too much.
    """
    left, surplus = dict(flows), collections.Counter[int]()
    for (tail, head), flow in flows.items():
        surplus[tail] += flow
        surplus[head] -= flow
    for source in list(surplus):
        while surplus[source] > 0:
            path = _path_to_deficit(left, surplus, source)
            sink = path[-1][1]
            amount = min(surplus[source], -surplus[sink], *(left[edge] for edge in path))
            surplus[source] -= amount
            surplus[sink] += amount
            for edge in path:
                left[edge] -= amount
    return left


def _path_to_deficit(
    flows: Mapping[Edge, int], surplus: Mapping[int, int], source: int
) -> list[Edge]:
    """Search breadth first. The nodes that are reached send nothing out, so one has a deficit."""
    paths: dict[int, list[Edge]] = {source: []}
    waiting = collections.deque([source])
    while surplus[tail := waiting.popleft()] >= 0:
        for head in surplus:
            if head not in paths and flows.get((tail, head)):
                paths[head] = [*paths[tail], (tail, head)]
                waiting.append(head)
    return paths[tail]
