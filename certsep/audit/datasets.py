"""The data that a hunt draws: small sets in the unit ball, many of them hard for the theorems.

The bounds are nearest to what is achieved when δ is small beside R and close points alternate in
class, or when the classes are as far apart as they can be. Random points seldom do either.
"""

import itertools
from fractions import Fraction

from hypothesis import strategies as st

from certsep.testing import Example, delta_separated_datasets
from certsep.testing.example import Point, moved

_MOST_ROWS = 12


def hard_datasets(n_classes: int, least: int, most: int) -> st.SearchStrategy[Example]:
    """Draw this many classes, in from the least to the most dimensions."""
    spaced = delta_separated_datasets(n_classes=n_classes, min_dimension=least, max_dimension=most)
    chains = _chains(n_classes, st.integers(least, most))
    huddled = st.builds(_huddled, spaced, _shares(1))
    return st.one_of(spaced, chains, huddled, st.builds(_pinched, chains | spaced, _shares(2)))


def landmarks(least: int, most: int) -> list[Example]:
    """List chains of two classes at a few lengths and scales, which no search should miss."""
    found = []
    for n, bits in itertools.product((3, 6, _MOST_ROWS), (0, 1, 4, 12)):
        length, y = Fraction(2, 2**bits), [k % 2 for k in range(n)]
        line = _arranged(_line(n, length), y, least, 0)
        found += [line, _pinched(line, Fraction(1, 2**16))]
        if most > 1:
            found.append(_arranged(_arc(n, length), y, max(least, 2), n // 2))
    return found


def _shares(least_bits: int) -> st.SearchStrategy[Fraction]:
    exponents = (bits for bits in (0, 1, 2, 4, 8, 16) if bits >= least_bits)
    return st.sampled_from([Fraction(1, 2**bits) for bits in exponents])


def _huddled(example: Example, size: Fraction) -> Example:
    """Shrink a set, and move it up to the sphere."""
    pole: Point = [1 - size, *[0] * (len(example.X[0]) - 1)]
    return Example([moved(pole, size, point) for point in example.X], example.y)


def _pinched(example: Example, share: Fraction) -> Example:
    """Add a row of another class close to the last, which lowers δ and leaves the rest apart."""
    X, y = example
    other = max(row for row, label in enumerate(y) if label != y[-1])
    point = moved(X[-1], share, moved(X[other], -1, X[-1]))
    return Example(X, y) if point in X else Example([*X, point], [*y, y[other]])


@st.composite
def _chains(draw: st.DrawFn, n_classes: int, dimensions: st.SearchStrategy[int]) -> Example:
    """Step along a radius or round the circle, with classes in turn or with one row apart."""
    d, n = draw(dimensions), draw(st.sampled_from(range(n_classes, _MOST_ROWS + 1)))
    length = 2 * draw(_shares(0))
    X = _arc(n, length) if d > 1 and draw(st.booleans()) else _line(n, length)
    y = [k % n_classes for k in range(n)]
    if draw(st.booleans()):
        y = [min(k, n_classes - 1) for k in range(n)]
        if length < 1:
            X[0] = [-cell for cell in X[0]]
    return _arranged(X, y, d, draw(st.integers(0, n - 1)))


def _line(n: int, length: Fraction) -> list[Point]:
    return [[1 - length * k / (n - 1)] for k in range(n)]


def _arc(n: int, length: Fraction) -> list[Point]:
    slopes = (length * k / (n - 1) - length / 2 for k in range(n))
    return [[(1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)] for t in slopes]


def _arranged(X: list[Point], y: list[int], dimension: int, first: int) -> Example:
    """Add empty columns, and start at a row. Of equal norms, the first has the most opponents."""
    padded = [point + [0] * (dimension - len(point)) for point in X]
    return Example(padded[first:] + padded[:first], y[first:] + y[:first])
