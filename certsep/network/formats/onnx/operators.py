"""The ONNX operators that compute, each lowered exactly to a graph's own operators."""

import functools
import math
from fractions import Fraction
from typing import Any

import numpy as np

from certsep.network import folding
from certsep.network.builder import RELU, Tensor, Value, broadcast_shape, require_width
from certsep.network.cuts import Role
from certsep.network.folding import Numbers
from certsep.network.formats.onnx import windows
from certsep.network.formats.onnx.call import MANY, Call, rule
from certsep.network.graph import UnsupportedError
from certsep.network.ops.functions import Erf, GeluTanh, Softplus
from certsep.network.ops.relu import Relu
from certsep.network.ops.sigmoid import Sigmoid, Tanh
from certsep.network.ops.windows import Axis, cells_under, n_cells

# Constants made of constants could otherwise double in size or in length at every node.
_MOST_BROADCAST = _MOST_BITS = 2**12

_WINDOW: dict[str, Any] = dict.fromkeys(windows.ATTRIBUTES, list) | {"auto_pad": bytes}
_FUNCTIONS = {
    "Relu": RELU,
    "Sigmoid": Sigmoid(),
    "Tanh": Tanh(),
    "Erf": Erf(),
    "Softplus": Softplus(),
}


@rule("Relu Sigmoid Tanh Erf Softplus", Role.ACTIVATION)
def _function(call: Call) -> Tensor:
    return call.builder.activate(call.x, _FUNCTIONS[call.node.operator])


@rule("LeakyRelu", Role.ACTIVATION, alpha=float)
def _leaky_relu(call: Call) -> Tensor:
    return _bent(call, call.scalar("alpha", 0.01))


@rule("PRelu", Role.ACTIVATION, (2, 2))
def _prelu(call: Call) -> Tensor:
    slopes, rank = call.numbers(1), len(call.x.shape)
    if call.opset < 7 and slopes.size > 1 and slopes.ndim == 1 < rank:  # then one a channel
        slopes = slopes.reshape(-1, *[1] * (rank - 2))
    return _bent(call, slopes)


def _bent(call: Call, slopes: Numbers) -> Tensor:
    builder, x = call.builder, call.x
    if slopes.size == 1 and slopes.min() >= 0 and slopes.ndim <= len(x.shape):
        return builder.activate(x, Relu(folding.least(slopes)))
    below = builder.scale(builder.activate(builder.negated(x), RELU), folding.negated(slopes))
    return builder.add(builder.activate(x, RELU), below)


@rule("Gelu", Role.ACTIVATION, approximate=bytes)
def _gelu(call: Call) -> Tensor:
    if (form := call.given.get("approximate", b"none")) not in (b"none", b"tanh"):
        raise UnsupportedError("is not supported with this attribute approximate")
    return (
        call.builder.gelu(call.x) if form == b"none" else call.builder.activate(call.x, GeluTanh())
    )


@rule("Swish", Role.ACTIVATION, alpha=float)
def _swish(call: Call) -> Tensor:
    return call.builder.silu(call.x, call.scalar("alpha", 1))


@rule("Clip", Role.ACTIVATION, (1, 3), min=float, max=float)
def _clip(call: Call) -> Tensor:
    builder, x = call.builder, call.x
    for at, name, none, clip in (
        (1, "min", -np.inf, builder.at_least),
        (2, "max", np.inf, builder.at_most),
    ):
        if (bound := call.constant(at, name)) is not None and (bound := bound.reshape(())) != none:
            if not abs(bound) < np.inf:
                raise UnsupportedError(f"has the {name} {bound}")
            x = clip(x, bound)
    return x


@rule("Max Min", Role.OTHER, (1, MANY), tensors=MANY)
def _extreme(call: Call) -> Tensor:
    builder, is_max = call.builder, call.node.operator == "Max"
    x, *others = _tensors_first(call)
    for y in others:
        if not isinstance(y, Tensor):
            x = builder.at_least(x, y) if is_max else builder.at_most(x, y)
            continue
        pair = builder.joined([x, y] if is_max else [builder.negated(x), builder.negated(y)])
        shape = broadcast_shape(x.shape, y.shape)
        groups = np.stack([np.broadcast_to(each.layout, shape) for each in pair], axis=-1)
        x = builder.pooled(pair[0], groups, greatest=True).at_least(None)
        x = x if is_max else builder.negated(x)
    return x  # type: ignore[no-any-return]


def _tensors_first(call: Call) -> list[Any]:
    values = map(call.value, range(len(call.operands)))
    return sorted(values, key=lambda each: not isinstance(each, Tensor))


@rule("Add Sub Mul Div", Role.CONSTANT, (2, 2), constants=True, tensors=2, broadcast=int)
def _arithmetic(call: Call) -> Value:
    builder, operator = call.builder, call.node.operator
    if not any(isinstance(each, Tensor) for each in call.operands):
        return _on_constants(operator, *call.operands)
    x, y = call.value(0), call.value(1)
    if operator == "Sub":
        y = builder.negated(y) if isinstance(y, Tensor) else folding.negated(y)
    elif operator == "Div":
        y = builder.reciprocal(y) if isinstance(y, Tensor) else _inverted(y)
    combine = builder.add if operator in ("Add", "Sub") else builder.multiply
    return combine(x, y) if isinstance(x, Tensor) else combine(y, x)  # type: ignore[arg-type]


def _inverted(numbers: Numbers) -> Numbers:
    if not numbers.all():
        raise UnsupportedError("divides by zero")
    return folding.inverted(numbers)


def _on_constants(operator: str, left: Numbers, right: Numbers) -> Numbers:
    try:
        size = math.prod(np.broadcast_shapes(left.shape, right.shape))
    except ValueError:
        raise UnsupportedError(f"has the shapes {left.shape} and {right.shape}") from None
    if size > (most := max(left.size, right.size, _MOST_BROADCAST)):
        raise UnsupportedError(f"makes {size:,} numbers; the limit is {most:,}")
    if max(map(_longest, (left, right))) > _MOST_BITS:
        raise UnsupportedError(f"takes numbers longer than the limit of {_MOST_BITS:,} bits")
    is_whole = left.dtype.kind == right.dtype.kind == "i"
    right = _inverted(right) if operator == "Div" else right
    if operator in ("Mul", "Div"):
        found = folding.times(left, right)
    else:
        found = folding.plus(left, right if operator == "Add" else folding.negated(right))
    return (
        found.astype(object).astype(np.int64) if is_whole else found
    )  # which truncates, as ONNX does


def _longest(numbers: Numbers) -> int:
    cells = numbers.flat if numbers.dtype == object else ()
    return max((part.bit_length() for cell in cells for part in cell.as_integer_ratio()), default=0)


@rule("Sum", Role.CONSTANT, (1, MANY), tensors=MANY)
def _sum(call: Call) -> Any:
    return functools.reduce(call.builder.add, _tensors_first(call))


@rule("Neg", Role.CONSTANT, constants=True)
def _negated(call: Call) -> Value:
    x = call.operands[0]
    return call.builder.negated(x) if isinstance(x, Tensor) else folding.negated(x)


@rule("ai.onnx.ml.Scaler", Role.CONSTANT, offset=list[float], scale=list[float])
def _scaler(call: Call) -> Tensor:
    call.types[0] = 1
    centred = call.builder.add(call.x, folding.negated(call.scalar("offset", 0)))
    return call.builder.scale(centred, call.scalar("scale", 1))


@rule("Pow", Role.OTHER, (2, 2))
def _power(call: Call) -> Tensor:
    builder, x, exponent = call.builder, call.x, call.numbers(1)
    if exponent.size > 1 or exponent.ndim > len(x.shape) or exponent.item() not in (1, 2, 3, 4):
        raise UnsupportedError("is supported only with one exponent of 1, 2, 3 or 4")
    return functools.reduce(builder.multiply, [x] * int(exponent.item()))


@rule("Sqrt", Role.OTHER)
def _square_root(call: Call) -> Tensor:
    found = call.builder.multiply(call.x, call.builder.inverse_root(call.x))
    return found.at_least(min(call.x.least or Fraction(0), Fraction(1)))


@rule("Reciprocal", Role.OTHER)
def _reciprocal(call: Call) -> Tensor:
    return call.builder.reciprocal(call.x)


@rule("MatMul", Role.PRODUCT, (2, 2), tensors=2)
def _matmul(call: Call) -> Tensor:
    return _product(call, call.value(0), call.value(1))


@rule(
    "Gemm",
    Role.PRODUCT,
    (2, 3),
    tensors=3,
    alpha=float,
    beta=float,
    transA=int,
    transB=int,
    broadcast=int,
)
def _gemm(call: Call) -> Tensor:
    builder, pair = call.builder, [call.value(0), call.value(1)]
    if not any(isinstance(each, Tensor) for each in pair):
        raise UnsupportedError("needs a constant as its input 3")
    if len(pair[1].shape) != 2 or (len(pair[0].shape) != 2 and call.opset < 29):
        raise UnsupportedError(f"needs matrices, not {pair[0].shape} and {pair[1].shape}")
    for at, each in enumerate(pair):
        if call.given.get(("transA", "transB")[at]) and len(each.shape) > 1:
            pair[at] = each.laid_out(each.layout.mT) if isinstance(each, Tensor) else each.mT
            call.works_across_first |= isinstance(each, Tensor)
    found = builder.scale(_product(call, *pair), call.scalar("alpha", 1))
    if len(call.operands) < 3:
        return found
    bias, beta = call.value(2), call.scalar("beta", 1)
    if broadcast_shape(found.shape, bias.shape) != found.shape:
        raise UnsupportedError(f"has a constant of shape {bias.shape} for {found.shape}")
    return builder.add(
        found, builder.scale(bias, beta) if isinstance(bias, Tensor) else folding.times(bias, beta)
    )


def _product(call: Call, left: Any, right: Any) -> Tensor:
    """Multiply as NumPy's matmul does."""
    is_second = not isinstance(left, Tensor)
    x, weight = (right, left) if is_second else (left, right)
    if not (x.shape and weight.shape):
        raise UnsupportedError(f"is not supported with weights of shape {weight.shape}")
    rank = len(x.shape)
    call.works_across_first |= len(weight.shape) > rank or rank <= 1 + is_second
    if isinstance(weight, Tensor) or math.prod(weight.shape[:-2]) != 1:
        return _cell_by_cell(call, left, right)
    # A vector is given an axis for the product, and loses it afterwards.
    layout = (
        x.layout[None, :] if rank == 1 else x.layout.swapaxes(-1, -2) if is_second else x.layout
    )
    table = weight.reshape(weight.shape[-2:])
    table = table[None, :] if weight.ndim == 1 else table if is_second else table.T
    found = call.builder.transform(x.laid_out(layout), table)
    layout = found.layout[(None,) * (weight.ndim - found.layout.ndim)]
    layout = layout[..., 0, :] if rank == 1 else layout
    if weight.ndim == 1:
        return found.laid_out(layout.reshape(layout.shape[:-1]))
    return found.laid_out(layout.swapaxes(-1, -2) if is_second and rank > 1 else layout)


def _cell_by_cell(call: Call, left: Any, right: Any) -> Tensor:
    """Form every term of a product of matrices, and sum them."""
    ranks = len(left.shape), len(right.shape)
    if left.shape[-1] != right.shape[max(-2, -ranks[1])]:
        raise UnsupportedError(f"has the shapes {left.shape} and {right.shape}, which do not fit")
    call.works_across_first |= min(ranks) < 3 or ranks[0] != ranks[1]
    shapes = (
        (*left.shape[:-1], *[1] * (ranks[0] == 1), left.shape[-1], 1),
        (*right.shape[:-2], 1, *right.shape[-2:], *[1] * (ranks[1] == 1)),
    )
    x, y = (
        each.laid_out(each.layout.reshape(shape))
        if isinstance(each, Tensor)
        else each.reshape(shape)
        for each, shape in zip((left, right), shapes, strict=True)
    )
    terms = call.builder.multiply(*((x, y) if isinstance(x, Tensor) else (y, x)))
    sums = call.builder.reduced(terms, [len(terms.shape) - 2])
    lost = [axis for axis, rank in zip((-3, -1), ranks, strict=True) if rank == 1]
    return sums.laid_out(sums.layout.squeeze((-2, *lost)))


@rule("Conv", Role.PRODUCT, (2, 3), group=int, **_WINDOW)
def _conv(call: Call) -> Tensor:
    kernel = call.numbers(1)
    bias = call.numbers(2) if call.operands[2:] else np.zeros(kernel.shape[:1], dtype=np.float32)
    if bias.shape != kernel.shape[:1]:
        raise UnsupportedError("needs one bias a filter")
    axes = windows.axes_of(call.x.shape, kernel.shape[2:], call.given)
    return call.builder.convolve(call.x, kernel, bias, call.given.get("group", 1), axes)


@rule("MaxPool", Role.POOL, ceil_mode=int, storage_order=int, **_WINDOW)
def _max_pool(call: Call) -> Tensor:
    return _pooled(call, call.x, _windows(call), greatest=True)


@rule("AveragePool", Role.POOL, ceil_mode=int, count_include_pad=int, **_WINDOW)
def _average_pool(call: Call) -> Tensor:
    axes, counts = _windows(call), []
    sums = _pooled(call, call.builder.settled(call.x), axes, greatest=False)
    for stated, axis in zip(axes, windows.rounded_up(axes, call.given), strict=True):
        # ONNX's reference counts what a last window has beyond the padding, and onnxruntime not.
        if call.given.get("count_include_pad") and axis.after > stated.after and not call.is_module:
            raise UnsupportedError("has count_include_pad with ceil_mode, on which runtimes differ")
        before, after = stated[-2:] if call.given.get("count_include_pad") else (0, 0)
        counts.append(((-before <= axis.places) & (axis.places < axis.size + after)).sum(axis=1))
    return call.builder.scale(sums, folding.inverted(functools.reduce(np.multiply.outer, counts)))


def _windows(call: Call) -> list[Axis]:
    return windows.axes_of(call.x.shape, call.given.get("kernel_shape", ()), call.given)


def _pooled(call: Call, x: Tensor, axes: list[Axis], *, greatest: bool) -> Tensor:
    axes = windows.rounded_up(axes, call.given)
    require_width(shape := (*x.shape[:2], *(axis.n_windows for axis in axes)))
    call.builder.count_connections(math.prod(x.shape[:2]) * n_cells(axes))
    groups = cells_under(axes, x.layout).reshape(*shape, -1)
    return call.builder.pooled(x, groups, greatest=greatest)


@rule("GlobalAveragePool GlobalMaxPool", Role.POOL)
def _global_pool(call: Call) -> Tensor:
    return _reduced(call, list(range(2, len(call.x.shape))))


@rule(
    "ReduceMean ReduceSum ReduceMax",
    Role.POOL,
    (1, 2),
    axes=list,
    keepdims=int,
    noop_with_empty_axes=int,
)
def _reduce(call: Call) -> Tensor:
    rank, listed = len(call.x.shape), call.integers(1, "axes")
    if not listed and call.given.get("noop_with_empty_axes"):
        return call.x
    found = _reduced(call, axes := call.axes(listed or range(rank), rank))
    return (
        found
        if call.given.get("keepdims", 1)
        else found.laid_out(found.layout.squeeze(tuple(axes)))
    )


def _reduced(call: Call, axes: list[int]) -> Tensor:
    if call.node.operator in ("ReduceMean", "GlobalAveragePool"):
        return call.builder.mean(call.x, axes)
    return call.builder.reduced(call.x, axes, greatest="Max" in call.node.operator)


@rule("Softmax", Role.OTHER, axis=int)
def _softmax(call: Call) -> Tensor:
    axis = call.axis(1 if call.opset < 13 else -1, rank := len(call.x.shape))
    return call.builder.softmax(call.x, range(axis, rank if call.opset < 13 else axis + 1))


@rule(
    "BatchNormalization",
    Role.OTHER,
    (5, 5),
    epsilon=float,
    momentum=float,
    training_mode=int,
    spatial=int,
    is_test=int,
)
def _batch_norm(call: Call) -> Tensor:
    builder, x, given = call.builder, call.x, call.given
    is_training = given.get("training_mode") or not given.get("is_test", call.opset > 6)
    if is_training or any(call.node.outputs[1:]):
        raise UnsupportedError("is in training mode")
    scale, shift, mean, variance = (_by_channel(call, at) for at in range(1, 5))
    epsilon = call.scalar("epsilon", 1e-5)
    if folding.least(variance) + folding.least(epsilon) <= 0:
        raise UnsupportedError("has a variance plus epsilon that is not positive")
    # Each channel's factor and offset are enclosed first, so that a cell meets only one product.
    root = builder.inverse_root(builder.add(builder.constant(variance, x), epsilon))
    factors = builder.multiply(root, builder.constant(scale, x))
    offsets = builder.add(
        builder.multiply(factors, builder.constant(folding.negated(mean), x)), shift
    )
    return builder.add(builder.multiply(x, factors), offsets)


def _by_channel(call: Call, at: int) -> Numbers:
    numbers, shape = call.numbers(at), call.x.shape
    if len(shape) < 2 or numbers.shape != shape[1:2]:
        raise UnsupportedError(f"needs one number a channel as its input {at + 1}")
    return numbers.reshape(-1, *[1] * (len(shape) - 2))


@rule("LayerNormalization", Role.OTHER, (2, 3), axis=int, epsilon=float, stash_type=int)
def _layer_norm(call: Call) -> Tensor:
    axes = range(call.axis(-1, rank := len(call.x.shape)), rank)
    found = call.builder.normalised(call.x, axes, call.scalar("epsilon", 1e-5))
    return call.builder.scale(found, *map(call.numbers, range(1, len(call.operands))))


@rule("InstanceNormalization", Role.OTHER, (3, 3), epsilon=float)
def _instance_norm(call: Call) -> Tensor:
    found = call.builder.normalised(
        call.x, range(2, len(call.x.shape)), call.scalar("epsilon", 1e-5)
    )
    return call.builder.scale(found, _by_channel(call, 1), _by_channel(call, 2))
