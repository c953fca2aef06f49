"""Projections, and intervals along them that carry labels (Min and Chung, Definitions 2.1, 3.1)."""

import bisect
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact import linear
from certsep.exact.arguments import positive, rational_rows, shown, whole
from certsep.exact.convert import is_sequence
from certsep.exact.matrix import ExactMatrix, Indices, Matrix
from certsep.problem import Label, Problem, encode_labels, label_name
from certsep.runtime.limits import MAX_GRID_CELLS
from certsep.runtime.text import quoted

Cell = tuple[int, ...]
Table = tuple[tuple[Fraction, ...], ...]


@dataclass(frozen=True, init=False, repr=False)
class Structure:
    """Classes that lie in slabs along one projection, or in the cells of a grid along several.

    A point x is in interval i of the projection a if ``b[i] + delta < a·x < b[i + 1] - delta``.
    A projection need not have length 1: its boundaries and `delta` are in the units of a·x.

    Parameters
    ----------
    projections : vector, or list of vectors
    boundaries : increasing numbers, or one list of them a projection
        k intervals take k + 1 boundaries.
    delta : number
    labels : list, nested lists or dict
        One label an interval or cell, with None for one that is empty. A dict maps a cell's
        interval numbers, counted from 0, to its label.

    Examples
    --------
    >>> stripes = Structure([1, 0], [0, 1, 2, 3], 0.25, ["A", "B", "A"])
    >>> stripes.verify([[0.5, 9], [1.5, -4]], ["A", "B"])
    ((0,), (1,))
    >>> Structure([[1, 0], [0, 1]], [[0, 1, 2], [0, 1, 2]], 0.1, [["a", "b"], ["b", None]]).shape
    (2, 2)
    """

    projections: Table
    boundaries: Table
    delta: Fraction
    classes: tuple[Label, ...]
    _cells: tuple[tuple[Cell, int], ...]  # each labelled cell, with its position in the classes

    def __init__(self, projections: Any, boundaries: Any, delta: Any, labels: Any) -> None:
        directions, limits = _table("projections", projections), _table("boundaries", boundaries)
        if len(directions) != len(limits):
            raise InputError(
                f"there are {len(directions)} projections but {len(limits)} lists of boundaries"
            )
        labelled = dict(_labelled(labels, tuple(len(each) - 1 for each in limits)))
        if not labelled:
            raise InputError("no interval or cell has a label")
        classes, codes = encode_labels(list(labelled.values()))
        cells = tuple(sorted(zip(labelled, codes.tolist(), strict=True)))
        vars(self).update(
            vars(unchecked(directions, limits, positive("delta", delta), classes, cells))
        )
        require_few_cells(len(cells))
        if fault := fault_in(self):
            raise InputError(fault)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of intervals along each projection."""
        return tuple(len(each) - 1 for each in self.boundaries)

    @property
    def dimension(self) -> int:
        """The number of columns of a point."""
        return len(self.projections[0])

    @property
    def labels(self) -> dict[Cell, Label]:
        """The label of each cell that has one."""
        return {cell: self.classes[code] for cell, code in self._cells}

    def verify(self, X: Any, y: Any) -> tuple[Cell, ...]:
        """Verify exactly that each row is in a cell with its label, and return those cells.

        Raises
        ------
        InputError
            Naming the first row that is not.
        """
        problem = Problem.of(X, y)
        if problem.points.n_columns != self.dimension:
            raise InputError(
                f"the projections have {self.dimension} entries "
                f"but X has {problem.points.n_columns} columns"
            )
        cells = locate_points(self, problem.points)
        if fault := first_misfit(self, problem, cells, np.arange(len(cells))):
            raise InputError(fault[1])
        return tuple(map(tuple, cells.tolist()))

    def __repr__(self) -> str:
        shape = " x ".join(f"{k:,}" for k in self.shape)
        delta = shown(self.delta, "down")
        return f"<Structure: {shape} intervals in {self.dimension}-D, delta {delta}>"


def coded_cells(structure: Structure) -> tuple[tuple[Cell, int], ...]:
    """Return each labelled cell, with its position in the classes."""
    return structure._cells


def fault_in(structure: Structure) -> str | None:
    """Say what, if anything, keeps these parts from being a structure."""
    if not structure.projections or len(structure.projections) != len(structure.boundaries):
        return "there must be a projection, and one list of boundaries for each"
    for number, (direction, limits) in enumerate(
        zip(structure.projections, structure.boundaries, strict=True)
    ):
        if len(direction) != structure.dimension or not any(direction):
            return f"projection {number} must have {structure.dimension} entries, not all zero"
        for at, (low, high) in enumerate(itertools.pairwise(limits)):
            if low >= high:
                return (
                    f"the boundaries of projection {number} must increase, but boundary {at} "
                    f"is {shown(low)} and the next is {shown(high)}"
                )
    if (
        structure.delta <= 0
        or not structure._cells
        or len(dict(structure._cells)) < len(structure._cells)
    ):
        return "delta must be positive, and there must be cells, none of them repeated"
    for cell, code in structure._cells:
        is_inside = len(cell) == len(structure.shape) and all(
            0 <= at < k for at, k in zip(cell, structure.shape, strict=True)
        )
        if not is_inside or not 0 <= code < len(structure.classes):
            return f"there is no cell {cell} in a grid of shape {structure.shape}, or no such class"
        if any(low >= high for low, high in cell_ranges(structure, cell)):
            return f"cell {cell} has a label, but is no wider than twice delta"
    return None


def label_array(structure: Structure, codes: Indices) -> NDArray[Any]:
    """Return an array of labels, in one of NumPy's own types if they all have it."""
    is_plain = set(map(type, structure.classes)) in ({str}, {int}, {float}, {bool})
    return (np.array(structure.classes) if is_plain else np.fromiter(structure.classes, object))[
        codes
    ]


def cell_ranges(structure: Structure, cell: Cell) -> list[tuple[Fraction, Fraction]]:
    """Return the ends of each projection over a cell."""
    pairs = zip(cell, structure.boundaries, strict=True)
    return [
        (limits[at] + structure.delta, limits[at + 1] - structure.delta) for at, limits in pairs
    ]


def locate_points(structure: Structure, points: ExactMatrix) -> Indices:
    """Return each row's interval along each projection, or -1 where it is in none."""
    found = []
    for (heights, unit), limits in zip(
        _heights(structure, points), structure.boundaries, strict=True
    ):
        starts = [math.floor((limit + structure.delta) / unit) + 1 for limit in limits[:-1]]
        stops = [math.ceil((limit - structure.delta) / unit) for limit in limits[1:]]
        nearest = [bisect.bisect_right(starts, height) - 1 for height in heights]
        pairs = zip(nearest, heights, strict=True)
        found.append([at if at >= 0 and height < stops[at] else -1 for at, height in pairs])
    return np.array(found, dtype=np.intp).T


def _heights(structure: Structure, points: ExactMatrix) -> Iterator[tuple[list[int], Fraction]]:
    """Yield every row's value along each projection, as multiples of a unit."""
    integers, unit = points.dense().multiples()
    directions, step = Matrix.of(structure.projections).multiples()
    for heights in linear.multiply(integers, directions.T).T:
        yield heights.tolist(), unit * step


def first_misfit(
    structure: Structure, problem: Problem, cells: Indices, rows: Indices
) -> tuple[int, str] | None:
    """Return the first of these rows that is not in a cell with its label, and the reason."""
    expected = {cell: label_name(structure.classes[code]) for cell, code in structure._cells}
    names = problem.names
    for row in rows.tolist():
        cell, name = tuple(cells[row].tolist()), names[problem.codes[row]]
        if -1 in cell:
            number = cell.index(-1)
            [height], unit = list(_heights(structure, problem.points.take(np.array([row]))))[number]
            return row, (
                f"row {row} is at {shown(height * unit)} along projection {number}, which is "
                "within delta of a boundary or outside them all"
            )
        if expected.get(cell) != name:
            own = f"labelled {expected[cell]!r}" if cell in expected else "which has no label"
            return row, f"row {row} has the label {name!r} but is in cell {cell}, {own}"
    return None


def unchecked(
    projections: Table,
    boundaries: Table,
    delta: Fraction,
    classes: tuple[Label, ...],
    cells: tuple[tuple[Cell, int], ...],
) -> Structure:
    """Assemble a structure from parts that a verifier will test."""
    structure = object.__new__(Structure)
    vars(structure).update(
        projections=projections, boundaries=boundaries, delta=delta, classes=classes, _cells=cells
    )
    return structure


def require_few_cells(count: int, hint: str = "") -> None:
    """Refuse more intervals or cells than the proof, which is quadratic in them, can afford."""
    if count > MAX_GRID_CELLS:
        raise InputError(
            f"there are {count:,} intervals or cells; the limit is {MAX_GRID_CELLS:,}{hint}"
        )


def _table(name: str, values: Any) -> Table:
    rows = list(values) if is_sequence(values) else []
    table = rational_rows(name, rows if rows and all(map(is_sequence, rows)) else [rows])
    if min(map(len, table)) < 1 + (name == "boundaries"):
        raise InputError(f"{name} must be a list of numbers, or one such list a projection")
    return table


def _labelled(labels: Any, shape: tuple[int, ...], at: Cell = ()) -> Iterator[tuple[Cell, Label]]:
    if isinstance(labels, Mapping) and not at:
        for key, label in labels.items():
            parts = key if is_sequence(key) else [key]
            cell = tuple(whole(f"each part of the cell {quoted(key)}", part, 0) for part in parts)
            yield from _labelled(label, (), cell)
    elif not shape:
        if labels is not None:
            yield at, labels
    elif not is_sequence(labels) or len(listed := list(labels)) != shape[0]:
        raise InputError(
            f"labels needs {shape[0]} entries along projection {len(at)}, one an interval"
        )
    else:
        for number, part in enumerate(listed):
            yield from _labelled(part, shape[1:], (*at, number))
