"""The layers of scikit-learn's MLPs, and of scalers before them, without importing it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from certsep.errors import InputError
from certsep.exact.convert import as_dense
from certsep.network import folding
from certsep.network.builder import Builder, Tensor
from certsep.network.cuts import Cuts, Role
from certsep.network.folding import Numbers
from certsep.network.formats.loaded import LoadedNetwork
from certsep.network.graph import UnsupportedError
from certsep.network.ops.affine import Affine
from certsep.network.ops.registry import activation_named

_ACTIVATIONS = {"identity": "linear", "logistic": "sigmoid"}
_LEFT_OFF = ("softmax", "exp")
_MLPS = ("MLPClassifier", "MLPRegressor")


def is_model(model: object) -> bool:
    """Whether this is one of the two MLPs or a pipeline, fitted or not."""
    return _is_one_of(model, *_MLPS, "Pipeline")


def read_model(model: Any) -> LoadedNetwork:
    """Read an MLP, after any scalers. Those are part of the first layer."""
    *scalers, (_, mlp) = _steps("", model) or [("", model)]
    name = type(mlp).__name__
    if not _is_one_of(mlp, *_MLPS):
        raise InputError(f"expected an MLPClassifier or MLPRegressor, not {name}")
    if not hasattr(mlp, "coefs_"):
        raise InputError(f"the {name} is not fitted; call its fit first")
    builder = Builder([len(mlp.coefs_[0])])
    cuts, x, names = Cuts(builder), builder.input, {}
    cuts.leave_chain(fixed=True)
    for step, scaler in scalers:
        names[step] = x = _scaled(builder, x, step, scaler)
    last = "linear" if mlp.out_activation_ in _LEFT_OFF else mlp.out_activation_
    activations = [mlp.activation] * (len(mlp.coefs_) - 1) + [last]
    for k, (W, b, own) in enumerate(zip(mlp.coefs_, mlp.intercepts_, activations, strict=True), 1):
        parts = (
            as_dense(W.T.copy(), f"W of layer {k}"),
            as_dense(b[:, None].copy(), f"b of layer {k}"),
        )
        sums = builder.apply(Affine(*parts), [len(b)], x)
        found = builder.activate(sums, activation_named(own := _ACTIVATIONS.get(own, own)))
        cuts.follow(Role.PRODUCT, own, [x], x := found)
    notice = f"the final {mlp.out_activation_} of the {name} is left off"
    is_left_off = mlp.out_activation_ in _LEFT_OFF
    return LoadedNetwork(cuts.layers(names), name, last_notice=notice if is_left_off else None)


def _is_one_of(model: object, *names: str) -> bool:
    return any(base.__name__ in names for base in type(model).__mro__)


def _steps(name: str, model: Any) -> list[tuple[str, Any]]:
    if not _is_one_of(model, "Pipeline"):
        return [] if name and model in (None, "passthrough") else [(name, model)]
    return [each for step in model.steps for each in _steps(*step)]


def _scaled(builder: Builder, x: Tensor, step: str, scaler: Any) -> Tensor:
    # A subclass may transform in any way, so only the classes themselves are taken.
    name = type(scaler).__name__
    if name not in _SCALERS:
        raise InputError(
            f"the step {step!r} of the pipeline is a {name}, and only {', '.join(_SCALERS)} are "
            "supported; pass model[-1], with model[:-1].transform(X) as the data"
        )
    if not hasattr(scaler, "n_features_in_"):
        raise InputError(f"the {name} is not fitted; call its fit first")
    try:
        return _SCALERS[name](builder, x, scaler)
    except UnsupportedError as error:
        raise InputError(f"the step {step!r} of the pipeline {error}") from None


def _numbers(values: Any) -> Numbers:
    return np.asarray(as_dense(np.array(values, dtype=float, ndmin=2), "a scaler").values[0])


def _centred(builder: Builder, x: Tensor, centre: Any, scale: Any) -> Tensor:
    x = x if centre is None else builder.add(x, -_numbers(centre))
    return x if scale is None else builder.scale(x, folding.inverted(_numbers(scale)))


def _clipped(builder: Builder, x: Tensor, scaler: Any, low: float, high: float) -> Tensor:
    if not getattr(scaler, "clip", False):
        return x
    return builder.at_most(builder.at_least(x, _numbers(low)), _numbers(high))


def _standard(builder: Builder, x: Tensor, scaler: Any) -> Tensor:
    return _centred(builder, x, scaler.mean_ if scaler.with_mean else None, scaler.scale_)


def _min_max(builder: Builder, x: Tensor, scaler: Any) -> Tensor:
    x = builder.scale(x, _numbers(scaler.scale_), _numbers(scaler.min_))
    return _clipped(builder, x, scaler, *scaler.feature_range)


_SCALERS: dict[str, Callable[[Builder, Tensor, Any], Tensor]] = {
    "StandardScaler": _standard,
    "MinMaxScaler": _min_max,
    "MaxAbsScaler": lambda b, x, own: _clipped(b, _centred(b, x, None, own.scale_), own, -1, 1),
    "RobustScaler": lambda b, x, own: _centred(b, x, own.center_, own.scale_),
}
