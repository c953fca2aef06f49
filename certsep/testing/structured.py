"""Points in labelled intervals or cells, as the theorems on sigmoid networks ask."""

import itertools
from fractions import Fraction

from hypothesis import strategies as st

from certsep.claims.cells.structure import Structure, cell_ranges, require_few_cells
from certsep.exact.arguments import whole
from certsep.testing.example import Example, Point, Row, Sizes, dot, shuffled
from certsep.testing.planted import SMALL_INTEGERS

_HAIR = Fraction(1, 2**30)
_SHARES = Fraction(1, 2), Fraction(1, 4), Fraction(3, 4), _HAIR, 1 - _HAIR
_LENGTHS = st.sampled_from([Fraction(1), Fraction(1, 4), Fraction(8), Fraction(1, 2**10)])


def structured_datasets(
    *,
    n_projections: int = 1,
    max_intervals: int = 5,
    max_classes: int = 3,
    min_size: int = 2,
    max_size: int | None = None,
    min_dimension: int | None = None,
    max_dimension: int | None = None,
) -> st.SearchStrategy[Example]:
    """Draw a `structure` (Min and Chung, Definitions 2.1 and 3.1) and points that follow it.

    It favours single intervals, empty cells, narrow intervals and points at a cell's very edge.
    Labels are below `max_classes`, and there may be only one. Every cell of X is exact in float64.

    Parameters
    ----------
    n_projections : int
        Also the least dimension.
    max_intervals : int
        Along each projection.
    max_classes : int
    min_size, max_size, min_dimension, max_dimension
        As for `separable_datasets`.
    """
    n, most = whole("n_projections", n_projections, 1), whole("max_intervals", max_intervals, 1)
    columns = n if min_dimension is None else whole("min_dimension", min_dimension, n)
    require_few_cells(most**n)
    sizes = Sizes.of(min_size, max_size, columns, max_dimension)
    return _structured(sizes, n, most, whole("max_classes", max_classes, 1))


@st.composite
def _structured(draw: st.DrawFn, sizes: Sizes, n: int, most: int, n_classes: int) -> Example:
    d, delta = draw(sizes.dimensions()), draw(_LENGTHS)
    points = sizes.points(SMALL_INTEGERS, d)
    # Projection s alone uses column s, which can therefore put a point at any height along it.
    projections = [[int(j == s) for j in range(n)] + draw(points)[n:] for s in range(n)]
    widths = st.lists(_LENGTHS.map(lambda room: 2 * delta + room), min_size=1, max_size=most)
    boundaries = [
        list(itertools.accumulate(draw(widths), initial=Fraction(draw(st.integers(-9, 9)))))
        for _ in range(n)
    ]
    classes = st.integers(0, n_classes - 1)
    cells = list(itertools.product(*(range(len(each) - 1) for each in boundaries)))
    drawn = {cell: draw(classes | st.none()) for cell in cells}
    labels = {cell: label for cell, label in drawn.items() if label is not None} or {cells[0]: 0}
    structure, rows = Structure(projections, boundaries, delta, labels), list[Row]()
    for free, cell, *shares in sizes.rest(draw, 0, SMALL_INTEGERS, d, list(labels), *[_SHARES] * n):
        point: Point = [0] * n + free[n:]
        for s, (low, high) in enumerate(cell_ranges(structure, cell)):
            point[s] = low + shares[s] * (high - low) - dot(projections[s], point)
        rows.append((point, labels[cell]))
    return shuffled(draw, rows, structure=structure)
