"""The activations of any PyTorch module, as torch computes them in floats."""

import contextlib
import functools
import itertools
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.arguments import choice, whole
from certsep.exact.convert import is_sequence
from certsep.network.formats.pytorch import in_eval_mode
from certsep.runtime.files import decoding
from certsep.runtime.limits import require_cells
from certsep.runtime.text import listing, quoted

_POOLS = ("mean", "first", "last")


class Activations(np.ndarray[Any, np.dtype[Any]]):
    """An ordinary array, whose type makes every answer say that it is about stored floats."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(Activations)


class _UnusableError(InputError):
    """A submodule does not give one output for each input."""


def record_activations(
    module: Any,
    inputs: Any,
    layers: str | Sequence[str] | None = None,
    pool: Literal["mean", "first", "last"] | None = None,
    *,
    mask: Any = None,
    feature_axis: int | None = None,
    batch_size: int = 64,
) -> dict[str, NDArray[Any]]:
    """Run a PyTorch module in batches, and keep the outputs of its submodules.

    A proof about these arrays is about the stored floats, and says so. For a proof about the
    module's true features, in real arithmetic, use `Network.from_torch`.

    Parameters
    ----------
    module : torch.nn.Module
        In eval mode.
    inputs : tensor or array, or a tuple or a mapping of them
        The module's arguments, in order or by keyword, each with one row an input.
    layers : str or sequence of str, optional
        Submodules, by their names in ``module.named_modules()``. The default is the module's
        children, with each block of a ``ModuleList`` in place of the child that holds the list.
    pool : {"mean", "first", "last"}, optional
        Reduce an output's tokens or positions to one vector. By default it is flattened.
    mask : tensor or array, optional
        For each input, 1 at the positions to pool and 0 at padding. The default is
        ``inputs["attention_mask"]`` if there is one.
    feature_axis : int, optional
        The axis that pooling keeps. The default is the last of three, as in a transformer, and
        axis 1 of more, as in an image. After a ``Conv1d``, give 1.
    batch_size : int
        How many inputs are run at once.

    Returns
    -------
    dict
        From each name to an array with one row an input, in the order of computation.

    Examples
    --------
    >>> model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.ReLU())  # doctest: +SKIP
    >>> found = record_activations(model.eval(), torch.zeros(5, 2))  # doctest: +SKIP
    >>> {name: array.shape for name, array in found.items()}  # doctest: +SKIP
    {'0': (5, 3), '1': (5, 3)}
    """
    torch = in_eval_mode(module, "record_activations")
    arguments, batch_size = _arguments(torch, inputs), whole("batch_size", batch_size, 1)
    n_rows = len(next(iter(arguments.values())))
    if pool is not None:
        choice("pool", pool, _POOLS)
        mask = _mask(torch, arguments.get("attention_mask") if mask is None else mask, n_rows)
    elif mask is not None or feature_axis is not None:
        raise InputError("mask and feature_axis are for pooling; give pool too")
    if feature_axis is not None:
        whole("feature_axis", feature_axis, -8)
    chosen = _submodules(module, layers)
    found: dict[str, NDArray[Any]] = {}
    for rows in _batches(n_rows, batch_size):
        outputs = _outputs(torch, module, chosen, {k: x[rows] for k, x in arguments.items()})
        for name in [*outputs, *(name for name in chosen if name not in outputs)]:
            where = f"the submodule {name!r}"
            try:
                output = _only_tensor(torch, outputs.get(name, []), rows.stop - rows.start, where)
            except _UnusableError as error:
                if layers is not None:
                    raise InputError(str(error)) from None
                logging.getLogger("certsep").warning("%s, so it is not recorded", error)
                del chosen[name]
                found.pop(name, None)
                continue
            if pool is not None and output.ndim > 2:
                kept = None if mask is None else mask[rows]
                output = _pooled(torch, output, pool, kept, feature_axis, where)
            block = output.reshape(len(output), -1).numpy(force=True)
            if name not in found:
                require_cells((n_rows, block.shape[1]), f"the output of {where}")
                found[name] = np.empty((n_rows, block.shape[1]), block.dtype)
            if block.shape[1] != found[name].shape[1]:
                raise InputError(f"the output of {where} changes its size between batches; pool it")
            found[name][rows] = block
    if not found:
        raise InputError("no submodule gives one output for each input")
    return {name: array.view(Activations) for name, array in found.items()}


def _arguments(torch: Any, inputs: Any) -> dict[int | str, Any]:
    """Return the module's arguments as tensors, by position or by keyword."""
    if not isinstance(inputs, Mapping):
        inputs = dict(enumerate(inputs if isinstance(inputs, tuple) else [inputs]))
    with decoding("inputs", "a tensor, or a tuple or a mapping of tensors"):
        arguments = {key: torch.as_tensor(value) for key, value in inputs.items()}
    sizes = [len(each) if each.ndim else 0 for each in arguments.values()]
    if len(set(sizes)) != 1 or not sizes[0]:
        raise InputError(f"inputs must have one row an input, but their lengths are {sizes}")
    return arguments


def _mask(torch: Any, mask: Any, n_rows: int) -> Any:
    if mask is None:
        return None
    with decoding("mask", "a tensor"):
        mask = torch.as_tensor(mask).cpu()
    if mask.ndim < 2 or len(mask) != n_rows:
        raise InputError(f"mask has shape {tuple(mask.shape)}, but there are {n_rows:,} inputs")
    if ((mask != 0) & (mask != 1)).any():
        raise InputError("mask must hold only 1, for a position that counts, and 0")
    if empty := (mask == 0).flatten(1).all(1).nonzero().flatten().tolist():
        raise InputError(f"mask, row {empty[0]}: no position is left to pool")
    return mask != 0


def _submodules(module: Any, layers: str | Sequence[str] | None) -> dict[str, Any]:
    known = dict(module.named_modules(remove_duplicate=False))
    if layers is None:
        names = list(_blocks(module, "")) or [""]
    else:
        names = list(layers) if is_sequence(layers) else [layers]  # type: ignore[list-item]
    if not names:
        raise InputError("layers is empty")
    for name in names:
        if not isinstance(name, str) or name not in known:
            some = listing([repr(each) for each in known if each], 40)
            raise InputError(f"there is no submodule named {quoted(name)}; there are {some}")
    return {name: known[name] for name in names}


def _blocks(module: Any, prefix: str) -> Iterator[str]:
    """Name the children, going into those that hold a list of blocks."""
    import torch

    lists = torch.nn.ModuleList | torch.nn.ModuleDict
    for name, child in module.named_children():
        is_block = isinstance(module, torch.nn.ModuleList) and not isinstance(child, lists)
        if not is_block and any(isinstance(each, lists) for each in child.modules()):
            yield from _blocks(child, f"{prefix}{name}.")
        else:
            yield prefix + name


def _batches(n_rows: int, size: int) -> Iterator[slice]:
    """Start with a short batch, so that an axis of tokens cannot pass for that of the inputs."""
    first = min(2 if n_rows > 4 else 1, size)
    edges = [0, *range(first, n_rows, size), n_rows]
    return itertools.starmap(slice, itertools.pairwise(edges))


def _outputs(
    torch: Any, module: Any, chosen: Mapping[str, Any], batch: Mapping[Any, Any]
) -> dict[str, list[Any]]:
    """Run one batch. Return what each submodule gave at each call, in the order of the calls."""
    outputs: dict[str, list[Any]] = {}

    def keep(name: str, _module: Any, _inputs: Any, output: Any) -> None:
        while isinstance(output, Mapping | tuple | list) and output:
            output = next(iter(output.values() if isinstance(output, Mapping) else output))
        # A later operation may work in place.
        own = output.to("cpu", copy=True) if torch.is_tensor(output) else None
        outputs.setdefault(name, []).append(own)

    like = next((x for x in module.parameters() if x.is_floating_point()), None)
    given = {
        key: x.to(x if like is None else like if x.is_floating_point() else like.device, copy=True)
        for key, x in batch.items()
    }
    with contextlib.ExitStack() as stack, torch.no_grad():
        # The fused path of torch's own transformers drops the padding that a mask describes.
        attention = torch.backends.mha
        stack.callback(attention.set_fastpath_enabled, attention.get_fastpath_enabled())
        attention.set_fastpath_enabled(False)
        for name, each in chosen.items():
            stack.enter_context(each.register_forward_hook(functools.partial(keep, name)))
        if 0 in given:
            module(*given.values())
        else:
            module(**given)
    return outputs


def _only_tensor(torch: Any, calls: Sequence[Any], n_rows: int, where: str) -> Any:
    if len(calls) != 1:
        raise _UnusableError(f"{where} runs {len(calls)} times in a pass, not once")
    [output] = calls
    if output is None or output.is_complex():
        raise _UnusableError(f"{where} gives no tensor of real numbers")
    if output.shape[:1] != (n_rows,):
        raise _UnusableError(
            f"{where} gives the shape {tuple(output.shape)} for a batch of {n_rows}, "
            "not one row an input"
        )
    # NumPy lacks some short floats, all of whose values float32 holds.
    return output.float() if output.is_floating_point() and output.element_size() < 4 else output


def _pooled(torch: Any, output: Any, pool: str, mask: Any, axis: int | None, where: str) -> Any:
    """Reduce all positions, which are taken in row-major order, to one vector an input."""
    shape = tuple(output.shape)
    if axis is None:
        axis = -1 if output.ndim == 3 else 1
    if not 0 < abs(axis) < output.ndim:
        raise InputError(f"{where} gives the shape {shape}, which has no feature_axis {axis}")
    output = output.movedim(axis, -1)
    if mask is None:
        mask = torch.ones(output.shape[:-1], dtype=torch.bool)
    if mask.shape != output.shape[:-1]:
        raise InputError(
            f"{where} has the positions {tuple(output.shape[1:-1])}, "
            f"but the mask has {tuple(mask.shape[1:])}"
        )
    tokens, mask = output.flatten(1, -2), mask.flatten(1)
    if pool == "mean":  # padding may hold NaN, which a product with 0 would keep
        return tokens.masked_fill(~mask[..., None], 0).sum(1) / mask.sum(1, keepdim=True)
    counts = mask.cumsum(1)
    wanted = 1 if pool == "first" else counts[:, -1:]
    return tokens[mask & (counts == wanted)]
