"""Search in floats for cuts along a few directions that leave one class in each cell.

Join each point to the nearest point of another class in its cell. A boundary between classes
crosses many such links and most other planes cross few, so cuts are chosen to cross the most.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.search import hinge

_WORTH_A_PROJECTION = 1.4  # how much more a new direction must cross than one that is in use


class Cut(NamedTuple):
    """The plane at a height along a direction, and the weight of the links that it crosses."""

    weight: float
    height: float
    direction: Floats


class Links(NamedTuple):
    """Pairs of points, the shorter weighing more."""

    tails: Floats
    heads: Floats
    weights: Floats

    def best_cut(self, direction: Floats) -> Cut:
        """Find the height along a direction at which the most weight is crossed."""
        low, high = np.sort([self.tails @ direction, self.heads @ direction], axis=0)
        ends = np.r_[high, low]
        order = np.argsort(ends, kind="stable")
        crossed = np.cumsum(np.r_[-self.weights, self.weights][order])
        at = min(int(crossed.argmax()), len(ends) - 2)
        return Cut(crossed[at], (ends[order[at]] + ends[order[at + 1]]) / 2, direction)

    def refined(self, cut: Cut, deadline: Deadline) -> Cut:
        """Refit a cut to the ends of the links that it crosses, more strictly each time."""
        best = cut
        for ridge in (10, 10, 1, 1, 0.1, 0.01, 1e-4):
            sides = np.sign(np.array([self.tails, self.heads]) @ cut.direction - cut.height)
            crossed = sides[0] != sides[1]
            ends = np.vstack([self.tails[crossed], self.heads[crossed]])
            signed = np.c_[ends - cut.height * cut.direction, np.ones(len(ends))]
            signed *= sides[:, crossed].reshape(-1, 1)
            normal = hinge.fit_plane(signed, np.r_[10 * cut.direction, 0], ridge, deadline)[:-1]
            if not 0 < (length := np.linalg.norm(normal)) < np.inf:
                break
            cut = self.best_cut(normal / length)
            best = cut if cut.weight >= best.weight * (1 - 1e-9) else best
        return best


def find_grid(
    points: Floats,
    codes: Indices,
    hints: list[Floats],
    most_projections: int,
    most_cuts: int,
    seed: int,
    deadline: Deadline,
    gaps: Sequence[tuple[Floats, Floats]] = (),
) -> list[tuple[Floats, Indices]]:
    """Return directions, each with every point's interval along it. There may be none.

    `gaps` are directions with heights to cut at first. Cuts that prove needless are dropped.
    """
    random, used = np.random.default_rng(seed), {id(way): way for way, _ in gaps}
    cuts = [Cut(0, height, way) for way, heights in gaps for height in heights]
    most_cuts += len(cuts)
    while (links := _links(points, codes, _cells(points, cuts))) is not None:
        deadline.tick(f"choosing cut {len(cuts) + 1:,} along {len(used)} projections")
        rivals = [links.best_cut(direction) for direction in used.values()]
        if len(used) < most_projections:
            hinted = [links.best_cut(hint) for hint in hints]
            ways = (links.heads - links.tails)[random.integers(0, len(links.weights), 48)]
            rough = [links.best_cut(way / (np.linalg.norm(way) or 1)) for way in ways]
            rough = sorted(rough, key=lambda each: -each.weight)[:6]
            refined = [links.refined(cut, deadline) for cut in rough + hinted]
            rivals += [cut._replace(weight=cut.weight / _WORTH_A_PROJECTION) for cut in refined]
        cuts.append(max(rivals, key=lambda each: each.weight))
        used[id(cuts[-1].direction)] = cuts[-1].direction
        if len(cuts) > most_cuts or not cuts[-1].weight > 0:
            return []
    for cut in cuts[::-1]:
        others = [each for each in cuts if each is not cut]
        cuts = others if _is_pure(_cells(points, others), codes) else cuts
    found = []
    for direction in used.values():
        if heights := sorted(cut.height for cut in cuts if cut.direction is direction):
            found.append((direction, np.searchsorted(heights, points @ direction)))
    return found


def _cells(points: Floats, cuts: list[Cut]) -> Indices:
    sides = [np.zeros(len(points), bool), *(points @ c.direction > c.height for c in cuts)]
    packed = np.ascontiguousarray(np.packbits(sides, axis=0).T)
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]


def _is_pure(cells: Indices, codes: Indices) -> bool:
    return bool(len(np.unique(cells * (codes.max() + 1) + codes)) == cells.max() + 1)


def _links(points: Floats, codes: Indices, cells: Indices) -> Links | None:
    tails, heads = [], []
    for rows in np.split(np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells))[:-1]):
        if len(present := np.unique(codes[rows])) > 1:
            for code in present:
                own, others = rows[codes[rows] == code], rows[codes[rows] != code]
                tails.append(own)
                heads.append(others[KDTree(points[others]).query(points[own])[1]])
    if not tails:
        return None
    start, stop = points[np.concatenate(tails)], points[np.concatenate(heads)]
    lengths = np.linalg.norm(stop - start, axis=1)
    return Links(start, stop, 1 / (lengths + np.median(lengths) + 1e-300))
