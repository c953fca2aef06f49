"""Balls that stand in for the points of each class: the mutual covers of Definition 1.2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.claims.separability.api import certify_sets
from certsep.errors import InputError
from certsep.exact.arguments import rational, shown
from certsep.exact.convert import as_dense, is_sequence
from certsep.exact.linear import Integers
from certsep.exact.matrix import Indices, Matrix
from certsep.exact.numbers import binary_exponent
from certsep.problem import Label, Problem
from certsep.runtime.deadline import Deadline
from certsep.runtime.text import quoted
from certsep.theory.lattice import Lattice
from certsep.theory.relu.construction import Construction, bits_a_point, build, require_room
from certsep.theory.sample import Sample, Scales

_RADIUS_BITS = 12  # a chosen radius falls short of its limit by at most 2 to the minus this


@dataclass(frozen=True, eq=False, repr=False)
class Cover:
    """A verified (δ, μ)-mutual cover. Its length is the N of Definition 1.2, for this cover.

    Get one from `mutual_cover` or `verify_cover`.

    Attributes
    ----------
    radii : tuple of Fraction
    """

    radii: tuple[Fraction, ...]
    _centres: Lattice
    _classes: tuple[Label, ...]
    _codes: Indices
    _scales: Scales
    _problem: Problem | None = None  # the points that it covers; a released pickle has none

    @property
    def centres(self) -> tuple[tuple[Fraction, ...], ...]:
        """Each ball's centre."""
        return tuple(map(self._centres.point, range(len(self))))

    @property
    def labels(self) -> tuple[Label, ...]:
        """Each ball's class."""
        return tuple(self._classes[code] for code in self._codes)

    @property
    def delta_squared(self) -> Fraction:
        """The greatest δ² that separates both the classes' points and their centres."""
        return self._scales.delta_squared

    @property
    def gamma(self) -> Fraction:
        """The γ of Theorem 2.4. No radius exceeds half of it."""
        return self._scales.gamma

    @property
    def radius(self) -> Fraction:
        """R, which bounds the norms of the points and of the centres."""
        return self._scales.radius

    @property
    def mu(self) -> Fraction:
        """μ = 8R²/γ."""
        return _mu(self._scales)

    def __len__(self) -> int:
        return len(self.radii)

    def __repr__(self) -> str:
        largest = shown(max(self.radii), "up")
        return f"<Cover: {len(self):,} balls of radius up to {largest}, mu {shown(self.mu)}>"


def mutual_cover(X: Any, y: Any, *, gamma: Any = None, radius: Any = None) -> Cover:
    """Cover each class with balls small enough for Theorem 2.4, greedily from the outside in.

    The centres are rows of X, and each radius is nearly all that Definition 1.2 allows at
    μ = 8R²/γ. There may be a cover with fewer balls. `gamma` and `radius` are those of
    `relu_separator`; ``gamma="sharp"`` allows the largest balls.

    Examples
    --------
    >>> cover = mutual_cover([[1, 0], [0.99, 0], [-1, 0]], ["a", "a", "b"])
    >>> len(cover), cover.labels
    (2, ('a', 'b'))
    """
    sample = Sample.of(Problem.of(X, y))
    return cover_of(sample, Scales.of(sample.geometry, gamma, radius))


def cover_of(sample: Sample, scales: Scales, method: str | None = None) -> Cover:
    """Build and verify a cover. Given a method, stop once the balls are too many for it."""
    points, mu = sample.points, _mu(scales)
    grid = Fraction(2) ** (binary_exponent(scales.delta_squared / mu) - _RADIUS_BITS - 1)
    cost = bits_a_point(sample, scales, method, [grid]) if method else 0
    is_covered, rows, radii = np.zeros(len(sample), dtype=bool), list[int](), []
    for row in sample.order:
        if is_covered[row]:
            continue
        require_room(sample, len(rows) + 1, cost)
        sample.deadline.tick(f"choosing ball {len(rows) + 1:,}")
        squares = points.squared_distances_to(points.integers[row])
        is_own = sample.codes == sample.codes[row]
        # The centres are among the points, so none is nearer than the nearest point.
        size = squares[~is_own].min() * points.unit**2 / mu // grid * grid
        is_covered |= is_own & (squares <= (size / points.unit) ** 2 // 1)
        rows.append(row)
        radii.append(size)
    centres, codes = points.take(np.array(rows)), sample.codes[rows]
    cover = Cover(tuple(radii), centres, sample.classes, codes, scales, sample.problem)
    try:
        _verify(sample, cover)
    except InputError as error:
        raise RuntimeError(f"certsep made a cover that it rejects: {error}") from error
    return cover


def classes_of(cover: Cover) -> tuple[Label, ...]:
    """Return a cover's classes, sorted."""
    return cover._classes


def problem_of(cover: Cover) -> Problem | None:
    """Return the points that a cover was verified on, if it holds them."""
    return cover._problem


def build_on_balls(cover: Cover, method: str, deadline: Deadline) -> Construction:
    """Build a layer on the centres, with weights that answer to the whole balls."""
    centres = Sample(cover._centres, cover._classes, cover._codes, deadline=deadline)
    return build(centres, cover._scales, method, cover.radii)


def verify_cover(
    X: Any, y: Any, centres: Any, radii: Any, labels: Any, *, gamma: Any = None, radius: Any = None
) -> Cover:
    """Verify exactly that some balls are a mutual cover of the data, at μ = 8R²/γ.

    δ is the least distance between classes, among the points or among the centres. `gamma` and
    `radius` are then those of `relu_separator`.

    Raises
    ------
    InputError
        Naming the condition of Definition 1.2 that fails, and the ball or row.

    Examples
    --------
    >>> X, y = [[1, 0], [0.9375, 0], [-1, 0]], [1, 1, 0]
    >>> verify_cover(X, y, [[1, 0], [-1, 0]], [0.0625, 0], [1, 0], gamma=0.125)
    <Cover: 2 balls of radius up to 0.0625, mu 64>
    """
    problem, middles = Problem.of(X, y), as_dense(centres, "centres")
    if middles.n_columns != problem.points.n_columns:
        raise InputError(
            f"the centres have {middles.n_columns} columns but X has {problem.points.n_columns}"
        )
    sizes = _radii(_one_a_ball("radii", radii, middles))
    codes = _codes(_one_a_ball("labels", labels, middles), problem)
    # One lattice for both, so that their distances are whole.
    both, n = Lattice.of(Matrix.stack([problem.points.dense(), middles])), len(problem.codes)
    sample = replace(Sample.of(problem), points=both.take(np.arange(n)))
    balls = Sample(both.take(n + np.arange(len(codes))), problem.classes, codes)
    found = sample.geometry
    if not balls.closest.squared:
        first, second = balls.closest.rows
        raise InputError(f"condition 3: balls {first} and {second} of two classes share a centre")
    least = min(found.delta_squared, balls.geometry.delta_squared)
    scales = Scales.of(replace(found, delta_squared=least), gamma, radius)
    cover = Cover(sizes, balls.points, problem.classes, codes, scales, sample.problem)
    _verify(sample, cover)
    return cover


def _one_a_ball(name: str, values: Any, centres: Matrix) -> list[Any]:
    listed = list(values) if is_sequence(values) else []
    if len(listed) != centres.n_rows:
        raise InputError(f"{name} must be a list with one entry a centre, so {centres.n_rows}")
    return listed


def _radii(given: Sequence[Any]) -> tuple[Fraction, ...]:
    radii = tuple(rational(f"the radius of ball {at}", value) for at, value in enumerate(given))
    if min(radii) < 0:
        raise InputError(f"ball {radii.index(min(radii))} has a negative radius")
    return radii


def _codes(labels: Sequence[Label], problem: Problem) -> Indices:
    for ball, label in enumerate(labels):
        if is_sequence(label) or label not in problem.classes:
            raise InputError(f"ball {ball} has the label {quoted(label)}, which no row has")
    for label in problem.classes:
        if label not in labels:
            raise InputError(f"condition 1: no ball has the label {quoted(label)}")
    return np.array([problem.classes.index(label) for label in labels])


def _verify(sample: Sample, cover: Cover) -> None:
    """Hold a cover, on the sample's own unit, to conditions 1 and 2. Its δ meets condition 3."""
    points, centres = sample.points, cover._centres
    is_covered = np.zeros(len(sample), dtype=bool)
    for ball, (size, code) in enumerate(zip(cover.radii, cover._codes, strict=True)):
        sample.deadline.tick(f"verifying ball {ball + 1:,} of {len(cover):,}")
        centre = centres.integers[ball]
        squares = points.squared_distances_to(centre)
        held = np.flatnonzero((sample.codes == code) & (squares <= (size / points.unit) ** 2 // 1))
        if not len(held) or (squares[held].all() and _is_outside(centre, points.take(held))):
            raise InputError(
                f"condition 1: the centre of ball {ball} is not in the convex hull of its "
                "class's points within that ball"
            )
        is_covered[held] = True
        nearest = centres.squared_distances_to(centre)[cover._codes != code].min() * centres.unit**2
        if size > nearest / cover.mu:
            raise InputError(
                f"condition 2: ball {ball} has the radius {shown(size, 'up')}, but its distance to "
                f"the other centres allows {shown(nearest / cover.mu, 'down')} at this gamma"
            )
    if not is_covered.all():
        row = sample.name_rows([int(is_covered.argmin())])
        raise InputError(f"condition 1: {row} is in no ball of its class")


def _is_outside(centre: Integers, points: Lattice) -> bool:
    return certify_sets(centre[None], points.integers, margin="skip").separable


def _mu(scales: Scales) -> Fraction:
    return 8 * scales.radius**2 / scales.gamma
