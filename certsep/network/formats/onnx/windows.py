"""The windows of a convolution or a pool, by ONNX's rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from certsep.network.graph import UnsupportedError
from certsep.network.ops.windows import Axis
from certsep.runtime.limits import MAX_WIDTH

ATTRIBUTES = ("auto_pad", "dilations", "kernel_shape", "pads", "strides")
_DISPUTED = "on which runtimes differ; give it explicit pads"


def axes_of(shape: Sequence[int], kernel: Sequence[int], given: Mapping[str, Any]) -> list[Axis]:
    """Return the axes that follow the batch and the channels, before any ``ceil_mode``."""
    n, rule = len(kernel), given.get("auto_pad", b"NOTSET").decode(errors="replace")
    if not n or len(shape) != n + 2 or list(given.get("kernel_shape", kernel)) != list(kernel):
        raise UnsupportedError(f"has a kernel that does not fit a tensor of shape {shape}")
    strides, dilations = (given.get(name, [1] * n) for name in ("strides", "dilations"))
    pads = given.get("pads", [0] * 2 * n)
    if (
        (len(strides), len(dilations), len(pads)) != (n, n, 2 * n)
        or not all(0 < each <= MAX_WIDTH for each in (*kernel, *strides, *dilations))
        or not all(0 <= each <= MAX_WIDTH for each in pads)
        or rule not in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
        or (rule != "NOTSET" and any(pads))
    ):
        raise UnsupportedError("has strides, dilations or padding that are not valid")
    parts = zip(shape[2:], kernel, strides, dilations, pads[:n], pads[n:], strict=True)
    axes = [_padded(Axis(*each), rule) for each in parts]
    counts = [axis.n_windows for axis in rounded_up(axes, given)]
    if rule != "NOTSET" and counts != [axis.n_windows for axis in axes]:
        raise UnsupportedError(f"has both auto_pad and ceil_mode, {_DISPUTED}")
    if min(counts) < 1:
        raise UnsupportedError(f"has a kernel larger than its tensor of shape {shape}")
    return axes


def rounded_up(axes: Sequence[Axis], given: Mapping[str, Any]) -> list[Axis]:
    """Apply any ``ceil_mode``, as more or less padding at the end."""
    return list(map(_with_last_window, axes) if given.get("ceil_mode") else axes)


def _with_last_window(axis: Axis) -> Axis:
    inside = axis.before + axis.size
    last = -(-(inside + axis.after - axis.span) // axis.stride)
    last -= last * axis.stride >= inside  # none starts in the padding
    return axis._replace(after=last * axis.stride + axis.span - inside)


def _padded(axis: Axis, rule: str) -> Axis:
    """Apply an ``auto_pad`` rule."""
    if not rule.startswith("SAME"):
        return axis
    total = (axis.size - 1) // axis.stride * axis.stride + axis.span - axis.size
    if total < -1 or axis.dilation > 1:
        raise UnsupportedError(f"has {rule} with dilations or long strides, {_DISPUTED}")
    before = (max(total, 0) + (rule == "SAME_LOWER")) // 2
    return axis._replace(before=before, after=max(total, 0) - before)
