"""The ONNX operators that only move cells, and the arithmetic on shapes that exporters write."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.network.builder import Tensor, Value, broadcast_shape, require_width
from certsep.network.cuts import Role
from certsep.network.formats.onnx.call import MANY, Call, Lower, rule
from certsep.network.formats.onnx.model import BOOL, FLOATS, INTEGERS
from certsep.network.graph import UnsupportedError

Cells = NDArray[Any]  # a constant, or a tensor's layout

_DTYPES = {1: np.float32, 10: np.float16, 11: np.float64}
_HOLDS = {1: (10, 16), 11: (1, 10, 16)}  # the other floats that each type holds exactly


def _moving(
    names: str, n_inputs: tuple[int, int] = (1, 1), **attributes: Any
) -> Callable[[Callable[[Call, Cells], Any]], Lower]:
    """List a function that rearranges a constant or a layout alike."""

    def listed(move: Callable[[Call, Cells], Any]) -> Lower:
        def lower(call: Call) -> Any:
            if not isinstance(x := call.operands[0], Tensor):
                return move(call, x)
            if isinstance(found := move(call, x.layout), list | tuple):
                return type(found)(map(x.laid_out, found))
            return x.laid_out(found)

        return rule(names, Role.MOVE, n_inputs, constants=True, **attributes)(lower)

    return listed


@_moving("Identity")
def _identity(_: Call, cells: Cells) -> Cells:
    return cells


@_moving("ai.onnx.ml.ZipMap", classlabels_int64s=object, classlabels_strings=object)
def _labelled(_: Call, cells: Cells) -> Cells:
    return cells


@_moving("Dropout", (1, 3), ratio=float, seed=int, is_test=int)
def _dropout(call: Call, cells: Cells) -> Cells:
    mode = call.constant(2)
    if (mode is not None and mode.any()) or not call.given.get("is_test", call.opset > 6):
        raise UnsupportedError("is in training mode")
    return cells


@_moving("Transpose", perm=list)
def _transpose(call: Call, cells: Cells) -> Cells:
    call.works_across_first = call.given.get("perm", [])[:1] != [0]
    return cells.transpose(call.given.get("perm"))


@_moving("Flatten", axis=int)
def _flatten(call: Call, cells: Cells) -> Cells:
    if abs(axis := call.given.get("axis", 1)) > cells.ndim:
        raise ValueError
    call.works_across_first = axis in (0, -cells.ndim)
    return cells.reshape(math.prod(cells.shape[:axis]), -1)


@_moving("Reshape", (2, 2), allowzero=int)
def _reshape(call: Call, cells: Cells) -> Cells:
    asked = call.integers(1) or []
    if len(asked) > 32 or min(asked, default=0) < -1:
        raise ValueError
    if call.batch > 1:
        call.works_across_first = asked[:1] not in ([call.batch], [0], [-1])
        asked[:1] = [1] if asked[:1] == [call.batch] else asked[:1]
    keeps_zero = call.given.get("allowzero")
    return cells.reshape([n if n or keeps_zero else cells.shape[k] for k, n in enumerate(asked)])


@_moving("Squeeze", (1, 2), axes=list)
def _squeeze(call: Call, cells: Cells) -> Cells:
    if (axes := call.integers(1, "axes")) is None:
        axes = [k for k, size in enumerate(cells.shape) if size == 1 and (k or call.batch == 1)]
    elif call.is_module:  # torch leaves a longer axis as it is
        axes = [axis for axis in axes if cells.shape[axis] == 1]
    return cells.squeeze(tuple(call.axes(axes, cells.ndim)))


@_moving("Unsqueeze", (1, 2), axes=list)
def _unsqueeze(call: Call, cells: Cells) -> Cells:
    axes = call.integers(1, "axes") or []
    return np.expand_dims(cells, tuple(call.axes(axes, cells.ndim + len(axes))))


@_moving("Expand", (2, 2))
def _expand(call: Call, cells: Cells) -> Cells:
    return np.broadcast_to(cells, broadcast_shape(cells.shape, tuple(call.integers(1) or ())))


@_moving("Gather", (2, 2), axis=int)
def _gather(call: Call, cells: Cells) -> Cells:
    axis, indices = call.axis(0, cells.ndim), call.constant(1)
    if indices is None or indices.dtype.kind != "i":
        raise UnsupportedError("needs integers as its input 2")
    if indices.size > cells.shape[axis]:
        require_width([*cells.shape[:axis], indices.size, *cells.shape[axis + 1 :]])
    return np.asarray(cells.take(indices, axis), dtype=cells.dtype)


@_moving("Slice", (1, 5), starts=list, ends=list, axes=list)
def _slice(call: Call, cells: Cells) -> Cells:
    starts, ends = call.integers(1, "starts") or [], call.integers(2, "ends") or []
    axes = call.axes(call.integers(3, "axes") or range(len(starts)), cells.ndim)
    steps, slices = call.integers(4) or [1] * len(axes), [slice(None)] * cells.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Going backwards from before the first cell, ONNX still takes that cell.
        slices[axis] = slice(max(start, -cells.shape[axis]), end, step)
    return cells[tuple(slices)]


@_moving("Split", (1, 2), axis=int, split=list, num_outputs=int)
def _split(call: Call, cells: Cells) -> tuple[Cells, ...]:
    axis, count = call.axis(0, cells.ndim), len(call.node.outputs)
    sizes = call.integers(1, "split") or _even(cells.shape[axis], -(-cells.shape[axis] // count))
    if len(sizes) != count:
        raise ValueError
    return tuple(_parts(cells, axis, sizes))


@_moving("SplitToSequence", (2, 2), axis=int, keepdims=int)
def _split_to_sequence(call: Call, cells: Cells) -> list[Cells]:
    axis, sizes = call.axis(0, cells.ndim), call.integers(1) or []
    return _parts(cells, axis, sizes if call.operands[1].ndim else _even(cells.shape[axis], *sizes))


def _even(size: int, each: int) -> list[int]:
    return [min(each, size - start) for start in range(0, size, each)]


def _parts(cells: Cells, axis: int, sizes: Sequence[int]) -> list[Cells]:
    if min(sizes) < 0 or sum(sizes) != cells.shape[axis]:
        raise ValueError
    return np.split(cells, list(itertools.accumulate(sizes[:-1])), axis)


@rule("SequenceAt", Role.MOVE, (2, 2), constants=True)
def _sequence_at(call: Call) -> Any:
    [at] = call.integers(1) or []
    return call.operands[0][at]


@rule("Concat", Role.OTHER, (1, MANY), constants=True, tensors=MANY, axis=int)
def _concat(call: Call) -> Value:
    axis = call.axis(1, len(call.operands[0].shape))
    parts = [each for each in call.operands if math.prod(each.shape)] or call.operands
    if sum(math.prod(each.shape) for each in parts) > max(math.prod(x.shape) for x in parts) + MANY:
        require_width([sum(math.prod(each.shape) for each in parts)])
    if not any(isinstance(each, Tensor) for each in parts):
        return np.concatenate(parts, axis)
    tensors = call.builder.joined(parts)
    return Tensor(tensors[0].node, np.concatenate([each.layout for each in tensors], axis))


@rule("Pad", Role.MOVE, (1, 4), mode=bytes, pads=list, value=float)
def _pad(call: Call) -> Tensor:
    x, pads, mode = call.x, call.integers(1, "pads") or [], call.given.get("mode", b"constant")
    if mode not in (b"constant", b"reflect", b"edge", b"wrap"):
        raise UnsupportedError("is not supported with this attribute mode")
    axes, half = call.integers(3) or range(len(x.shape)), len(pads) // 2
    ends = np.zeros((len(x.shape), 2), dtype=object)
    for axis, before, after in zip(axes, pads[:half], pads[half:], strict=True):
        if before or after:
            ends[call.axes([axis], len(x.shape))] = before, after
    kept = (
        slice(-min(a, 0), max(n + min(b, 0), 0)) for (a, b), n in zip(ends, x.shape, strict=True)
    )
    layout, ends = x.layout[tuple(kept)], np.maximum(ends, 0)
    require_width(ends.sum(axis=1) + layout.shape)
    if mode != b"constant" or not ends.any():
        return x.laid_out(np.pad(layout, ends.astype(int), mode.decode()))
    layout = np.pad(layout, ends.astype(int), constant_values=-1)
    padded, value = call.builder.settled(Tensor(x.node, layout)), call.constant(2, "value")
    return (
        padded
        if value is None
        else call.builder.add(padded, np.where(layout < 0, value.reshape(()), 0))
    )


@rule("Cast", Role.MOVE, constants=True, to=int, saturate=int)
@rule("CastLike", Role.MOVE, (2, 2), constants=True, tensors=2, saturate=int)
def _cast(call: Call) -> Value:
    x, own = call.operands[0], call.types[0]
    call.types[0] = to = (
        call.types[1] if call.node.operator == "CastLike" else call.given.get("to", 0)
    )
    if to == own or own in _HOLDS.get(to, ()):
        return x  # type: ignore[no-any-return]
    if isinstance(x, Tensor):
        raise UnsupportedError("would round, so it is not supported to this type")
    if to in INTEGERS and np.abs(x.astype(float)).max(initial=0) < 2.0 ** (8 * INTEGERS[to] - 1):
        return np.asarray(x.astype(bool if to == BOOL else np.int64))
    if to not in _DTYPES.keys() & FLOATS.keys() or x.dtype == object:
        raise UnsupportedError("is not supported to this type")
    with np.errstate(all="ignore"):  # a constant is rounded once, as every runtime does it
        return np.asarray(x.astype(_DTYPES[to]).astype(np.promote_types(_DTYPES[to], np.float32)))


@rule("Shape", Role.MOVE, constants=True, start=int, end=int)
def _shape(call: Call) -> Cells:
    shape, call.types[0] = list(call.operands[0].shape), 7
    shape[:1] = [call.batch] if call.batch > 1 else shape[:1]
    return np.array(shape[call.given.get("start") : call.given.get("end")], dtype=np.int64)


@rule("Size", Role.MOVE, constants=True, tensors=0)
def _size(call: Call) -> Cells:
    call.types[0] = 7
    return np.array(call.operands[0].size, dtype=np.int64)


@rule("Range", Role.MOVE, (3, 3), constants=True, tensors=0)
def _range(call: Call) -> Cells:
    [start], [stop], [step] = (call.integers(at) or [] for at in range(3))
    require_width([len(found := range(start, stop, step)) or 1])
    return np.array(found, dtype=call.operands[0].dtype)


@rule("Equal", Role.MOVE, (2, 2), constants=True, tensors=0)
def _equal(call: Call) -> Cells:
    broadcast_shape(*(each.shape for each in call.operands))
    call.types[0] = BOOL
    return np.asarray(np.equal(*call.operands))


@rule("Where", Role.MOVE, (3, 3), constants=True, tensors=0)
def _where(call: Call) -> Cells:
    broadcast_shape(*(each.shape for each in call.operands))
    call.types[0] = call.types[1]
    return np.asarray(np.where(*call.operands))


@rule("ConstantOfShape", Role.MOVE, constants=True, tensors=0, value=object)
def _constant_of_shape(call: Call) -> Cells:
    require_width(shape := call.integers(0) or [])
    call.types[0], value = call.given.get("value", (1, np.float32(0)))
    return np.full(shape, value.reshape(()))
