"""A PyTorch module, by way of torch's own export to ONNX."""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from typing import Any

from certsep.errors import InputError
from certsep.network.formats.loaded import LoadedNetwork
from certsep.network.formats.onnx.model import OnnxModel
from certsep.network.formats.onnx.reader import read_model
from certsep.runtime.files import decoding, import_extra

_WHERE = "Network.from_torch"


def in_eval_mode(module: Any, caller: str) -> Any:
    """Return the library torch, once this is known to be one of its modules, in eval mode."""
    torch = import_extra("torch", "torch", caller)
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"expected a torch.nn.Module, not {type(module).__name__}")
    if any(each.training for each in module.modules()):
        name = type(module).__name__
        raise InputError(f"the module {name} is in training mode; call its eval() first")
    return torch


def read_module(module: Any, example: Any) -> LoadedNetwork:
    """Export a module for a batch of one, and read that."""
    torch = in_eval_mode(module, _WHERE)
    opset = import_extra("onnxscript", "torch", _WHERE).opset20
    where = f"the module {type(module).__name__}"
    with decoding("the example", "one tensor"):
        [example] = example if isinstance(example, tuple) else [example]
        like = next((x for x in module.parameters() if x.is_floating_point()), torch.zeros(1))
        example = torch.as_tensor(example).detach().to(like)
    if not example.ndim or not example.numel():
        raise InputError(
            f"the example must be a batch of inputs, not of shape {tuple(example.shape)}"
        )

    def softplus(x: Any, beta: float = 1.0, threshold: float = 20.0) -> Any:
        # Past the threshold torch takes t for log(1 + exp(t)), which by default is only rounding.
        if threshold < 20:
            raise InputError(f"{where} has a Softplus with a threshold below 20")
        scale = opset.CastLike(beta, x)
        return opset.Div(opset.Softplus(opset.Mul(x, scale)), scale)

    with decoding(where, "a graph that torch can export"), _quiet():
        program = torch.onnx.export(
            module,
            (example[:1] if example.ndim > 1 else example,),
            dynamo=True,
            optimize=False,  # which would fold BatchNorm into rounded weights
            opset_version=opset.version,
            custom_translation_table={torch.ops.aten.softplus.default: softplus},
            verbose=False,
        )
        data = program.model_proto.SerializeToString()
    return read_model(OnnxModel(data, where), is_module=True)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's remarks on its own insides, and on libraries that are not installed."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            warnings.simplefilter("ignore", DeprecationWarning)
            yield
    finally:
        logger.setLevel(level)
