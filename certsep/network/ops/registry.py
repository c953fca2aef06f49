"""The operators that have a name. One that is not listed here is an error everywhere."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from certsep.errors import InputError
from certsep.exact.limbs import Integers
from certsep.exact.matrix import ExactMatrix, Matrix
from certsep.exact.numbers import fraction_from_hex
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network.ops.affine import Affine
from certsep.network.ops.cells import Add, Join, Product, Scale, Select
from certsep.network.ops.conv import Conv
from certsep.network.ops.functions import Erf, GeluTanh, InverseRoot, Softplus
from certsep.network.ops.operator import Activation, Operator, Parts
from certsep.network.ops.pool import MaxPool
from certsep.network.ops.relu import Relu
from certsep.network.ops.sigmoid import Sigmoid, Tanh
from certsep.network.ops.windows import Axis
from certsep.runtime.text import quoted

ACTIVATIONS: list[type[Activation]] = [Relu, Sigmoid, Tanh]  # that a layer of one matrix may have


def activation_named(given: object, where: str = "a layer") -> Activation:
    """Return the activation that is meant."""
    for kind in ACTIVATIONS:
        if isinstance(given, str) and (found := kind.parse(given)) is not None:
            return found
    raise InputError(
        f"{where} has the activation {quoted(given)}; choose from relu, linear, sigmoid, tanh, "
        "gelu, gelu_tanh, silu, softplus, or leaky_relu(0.01) with any slope that is not negative"
    )


def operator_of(parts: Parts) -> Operator:
    """Make the operator that a file states. If it is malformed, any exception may be raised."""
    name, space, parameter = parts.name.partition(" ")
    if space and name in _WITH_NUMBER:
        _expect((number := fraction_from_hex(parameter)) > 0, f"a positive number after {name}")
        found = _WITH_NUMBER[name](number)
    elif parts.name in _MAKERS:
        found = _MAKERS[name](*parts.matrices, *parts.indices)
    else:
        parsed = [each for kind in ACTIVATIONS if (each := kind.parse(parts.name))]
        _expect(parsed, f"an operator, not {quoted(parts.name)}")
        [found] = parsed
    own = found.parts()
    _expect(own.name == parts.name, f"the name {own.name}")
    is_whole = len(own.matrices) == len(parts.matrices) and len(own.indices) == len(parts.indices)
    _expect(is_whole, f"other matrices or indices for {name}")
    return found


def _expect(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"expected {what}")


def _dense(weight: ExactMatrix, bias: Matrix) -> Affine:
    _expect(bias.values.shape == (weight.n_rows, 1), "one bias an output")
    return Affine(weight, bias)


def _conv(weight: Matrix, bias: Matrix, counts: Integers, *lists: Integers) -> Conv:
    (n_images, n_groups), axes = counts.tolist(), tuple(Axis(*each.tolist()) for each in lists)
    _expect(min(n_images, n_groups, *(n for axis in axes for n in axis[:4])) > 0, "positive sizes")
    _expect(all(min(*axis, axis.n_windows - 1) >= 0 for axis in axes), "windows that fit")
    n_places = math.prod(axis.kernel for axis in axes)
    _expect(weight.n_rows % n_groups == weight.n_columns % n_places == 0, "filters that fit")
    return Conv(weight.dense(), _dense(weight, bias).bias, n_images, n_groups, axes)


def _pool(groups: SparseMatrix) -> MaxPool:
    is_marked = groups.numbers.is_native and (groups.cells == 1).all()
    _expect(is_marked and np.diff(groups.starts).all(), "ones in every row of a pool")
    return MaxPool(groups)


def _scale(factors: Matrix, offsets: Matrix) -> Scale:
    _expect(factors.values.shape == offsets.values.shape == (1, factors.n_columns), "two rows")
    return Scale(factors, offsets)


def _select(columns: Integers) -> Select:
    _expect(len(columns), "a column")
    return Select(columns)


_WITH_NUMBER = cast(dict[str, Callable[..., Operator]], {"leaky": Relu, "rsqrt": InverseRoot})
_MAKERS: dict[str, Callable[..., Operator]] = {
    "dense": _dense,
    "conv": _conv,
    "maxpool": _pool,
    "scale": _scale,
    "select": _select,
    "join": Join,
    "add": Add,
    "product": Product,
    "erf": Erf,
    "softplus": Softplus,
    "gelu_tanh": GeluTanh,
}
