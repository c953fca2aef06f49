"""Exact arithmetic on a model's constants, and folding a chain of them into one matrix.

An array here holds finite floats while nothing is rounded, or else ints and Fractions as objects.
"""

import contextlib
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certsep.exact.convert import as_dense
from certsep.exact.intervals import Intervals
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network.graph import Graph
from certsep.network.ops.affine import Affine
from certsep.network.ops.cells import Scale, Select
from certsep.network.ops.conv import Conv
from certsep.network.ops.operator import Activation, Operator
from certsep.network.ops.pool import MaxPool
from certsep.network.ops.registry import ACTIVATIONS

Numbers = NDArray[Any]

ZERO, ONE = np.zeros((), dtype=np.float32), np.ones((), dtype=np.float32)


class Chain(NamedTuple):
    """A graph that equals one matrix or pool, and then an activation."""

    steps: list[Operator]  # without the activation
    main: Affine | MaxPool | None
    activation: Activation | None


def as_chain(graph: Graph, n_inputs: int) -> Chain | None:
    """Take apart a graph of at most one product, permutations, constants and an activation."""
    if any(node.inputs != (at,) for at, node in enumerate(graph.nodes)):
        return None
    steps, main, activation = list[Operator](), None, None
    for (each, _), width in zip(graph.nodes, graph.widths(n_inputs), strict=False):
        is_move = isinstance(each, Select) and is_permutation(each.columns, width)
        if is_move or (activation is None and isinstance(each, Scale)):
            steps.append(each)
        elif activation is None and main is None and isinstance(each, Affine | MaxPool):
            steps.append(main := each)
        elif activation is None and isinstance(each, Activation) and type(each) in ACTIVATIONS:
            activation = each
        else:
            return None
    if isinstance(main, MaxPool) and any(isinstance(each, Scale) for each in steps):
        return None
    return Chain(steps, main, activation)


def folded(chain: Chain, n_inputs: int) -> tuple[ExactMatrix, Matrix]:
    """Return the matrix that a chain equals, or that marks its pool, and the bias as a column."""
    at = chain.steps.index(chain.main) if chain.main else len(chain.steps)
    order: NDArray[Any] = np.arange(n_inputs)
    factors: Numbers = np.repeat(ONE, n_inputs)
    shifts: Numbers = np.repeat(ZERO, n_inputs)
    for each in chain.steps[:at]:
        if isinstance(each, Select):
            order, factors, shifts = (x[each.columns] for x in (order, factors, shifts))
        elif isinstance(each, Scale):
            [own], [offsets] = to_numbers(each.factors), to_numbers(each.offsets)
            factors, shifts = times(factors, own), plus(times(shifts, own), offsets)
    weight, bias = _written_out(chain.main, n_inputs)
    weight, bias = scaled(weight, factors, 1), applied(weight, bias, shifts)
    if (np.diff(order) != 1).any():
        weight = weight.take_columns(np.argsort(order))
    for each in chain.steps[at:]:
        if isinstance(each, Select):
            weight, bias = weight.take(each.columns), bias.take(each.columns)
        elif isinstance(each, Scale):
            own, offsets = to_numbers(each.factors).T, to_numbers(each.offsets).T
            weight = scaled(weight, own[:, 0], 0)
            bias = to_matrix(plus(times(to_numbers(bias), own), offsets))
    return weight, bias


def _written_out(main: Affine | MaxPool | None, n_inputs: int) -> tuple[ExactMatrix, Matrix]:
    if isinstance(main, Affine):
        return main.written_out() if isinstance(main, Conv) else (main.weight, main.bias)
    ones = main.groups if main else SparseMatrix.of_groups(np.arange(n_inputs)[:, None], n_inputs)
    return ones, Matrix(np.zeros((ones.n_rows, 1), dtype=np.float32))


def is_permutation(columns: NDArray[Any], width: int) -> bool:
    """Whether these name each of so many cells once."""
    return columns.size == width and np.array_equal(np.sort(columns, axis=None), np.arange(width))


def has_floats(scale: Scale) -> bool:
    """Whether all of its constants are stored as floats."""
    return scale.factors.is_float and scale.offsets.is_float


def negated(numbers: Numbers) -> Numbers:
    """Change the sign."""
    return np.asarray(-numbers, dtype=numbers.dtype)


def inverted(numbers: Numbers) -> Numbers:
    """Return the reciprocals of numbers that are not zero."""
    return narrowed(np.asarray(1 / _fractions(numbers), dtype=object))


def least(numbers: Numbers) -> Fraction:
    """Return the least of some numbers."""
    return Fraction(np.asarray(numbers.min()).item())


@np.errstate(all="ignore")
def plus(left: Numbers, right: Numbers) -> Numbers:
    """Add, with broadcasting."""
    if left.dtype.kind == right.dtype.kind == "f":
        total = np.add(left, right, dtype=np.float64)
        # Taking the larger term from a float sum is always exact, so this sees any rounding.
        if ((total - left == right) & (total - right == left)).all():
            return narrowed(np.asarray(total))
    return narrowed(np.asarray(_fractions(left) + _fractions(right), dtype=object))


def times(left: Numbers, right: Numbers) -> Numbers:
    """Multiply, with broadcasting."""
    if all(each.dtype.kind == "f" and each.itemsize <= 4 for each in (left, right)):
        return narrowed(np.asarray(np.multiply(left, right, dtype=np.float64)))  # 48 bits at most
    return narrowed(np.asarray(_fractions(left) * _fractions(right), dtype=object))


def scaled(matrix: ExactMatrix, factors: Numbers, axis: int) -> ExactMatrix:
    """Multiply each row (axis 0) or each column (axis 1) by its factor."""
    if (factors == 1).all():
        return matrix
    if not isinstance(matrix, SparseMatrix):
        return to_matrix(times(to_numbers(matrix.dense()), np.expand_dims(factors, 1 - axis)))
    if not len(matrix.picks):
        return matrix
    # A kernel's number meets few different factors, so the products stay few.
    distinct, codes = np.unique(factors, return_inverse=True)
    rows = matrix.rows
    pairs = matrix.picks.astype(np.int64) * len(distinct) + codes[matrix.columns if axis else rows]
    pairs, picks = np.unique(pairs, return_inverse=True)
    old, factor = np.divmod(pairs, len(distinct))
    numbers = to_matrix(times(to_numbers(matrix.numbers)[:, old], distinct[factor]))
    return SparseMatrix.of(numbers, picks, matrix.columns, rows, (matrix.n_rows, matrix.n_columns))


def applied(matrix: ExactMatrix, bias: Matrix, vector: Numbers) -> Matrix:
    """Return the column ``matrix @ vector + bias``."""
    if not vector.any():
        return bias
    box = Affine(matrix, bias).enclose(Intervals.of(to_matrix(vector[None, :])), precision=0)
    return to_matrix(narrowed(to_numbers(Matrix.from_ratios(box.low.T, box.denominators))))


def to_matrix(numbers: Numbers) -> Matrix:
    """Take a table."""
    return as_dense(numbers, "a folded constant")


def to_numbers(matrix: Matrix) -> Numbers:
    """Return a matrix's values."""
    return matrix.values if matrix.is_float else matrix.to_objects()


@np.errstate(all="ignore")
def narrowed(numbers: Numbers) -> Numbers:
    """Return the same values in float32 or float64, if either holds them all."""
    with contextlib.suppress(OverflowError):
        if ((wide := numbers.astype(np.float64)) == numbers).all():
            return narrow if ((narrow := wide.astype(np.float32)) == wide).all() else wide
    return numbers


def _fractions(numbers: Numbers) -> Any:
    return np.frompyfunc(Fraction, 1, 1)(numbers.astype(object))
