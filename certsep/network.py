"""Feed-forward networks, evaluated in real arithmetic on their stored weights."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.convert import as_matrix, is_sequence
from certsep.exact.matrix import Indices, Matrix
from certsep.exact.numbers import quoted
from certsep.limits import require_cells
from certsep.watch import Watch

SMOOTH = ("sigmoid", "tanh")  # their values are irrational, so they are enclosed
ACTIVATIONS = ("relu", "linear", *SMOOTH)


@dataclass(frozen=True, eq=False, repr=False)
class Dense:
    """The layer ``activation(weight @ x + bias)``."""

    _weight: Matrix
    _bias: Matrix  # one column
    activation: str

    @cached_property
    def weight(self) -> tuple[tuple[int | Fraction, ...], ...]:
        """The exact weights, one row an output."""
        return tuple(map(tuple, self._weight.to_objects()))

    @cached_property
    def bias(self) -> tuple[int | Fraction, ...]:
        """The exact biases."""
        return tuple(self._bias.to_objects()[:, 0])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dense):
            return NotImplemented
        mine, theirs = ((each.activation, each.bias, each.weight) for each in (self, other))
        return mine == theirs

    def __hash__(self) -> int:
        return hash((self.activation, self.bias))

    def __repr__(self) -> str:
        return f"<dense {self._weight.n_columns} -> {self._weight.n_rows}, {self.activation}>"


@dataclass(frozen=True, repr=False)
class Network:
    """An immutable sequence of layers. Build one with `dense` or `load`.

    ``network[:k]`` is the first k layers, and ``network[:0]`` leaves the input as it is.

    Examples
    --------
    >>> network = Network.dense([([[1, 1], [1, 1]], [0, -1]), ([[1, -2]], [0])], ["relu", "linear"])
    >>> network
    Network(<dense 2 -> 2, relu>, <dense 2 -> 1, linear>)
    >>> network[:1].layers[0].bias
    (0, -1)
    """

    layers: tuple[Dense, ...]

    @classmethod
    def dense(
        cls, layers: Iterable[tuple[Any, Any]], activation: str | Sequence[str] = "relu"
    ) -> Network:
        """Build a network of fully connected layers.

        Parameters
        ----------
        layers : iterable of (W, b)
            W has one row an output and one column an input; b has one entry an output. Their
            numbers are copied, and mean exactly what is stored.
        activation : str or sequence of str
            ``"relu"``, ``"linear"``, ``"sigmoid"`` or ``"tanh"``: one name for every layer, the
            last included, or one a layer.
        """
        if not is_sequence(layers):
            raise InputError("layers must be a list of (W, b) pairs")
        pairs = list(layers)
        names = list(activation) if is_sequence(activation) else [activation] * len(pairs)
        if len(names) != len(pairs):
            raise InputError(f"there are {len(pairs)} layers but {len(names)} activations")
        built = []
        for number, (pair, name) in enumerate(zip(pairs, names, strict=True), start=1):
            parts = list(pair) if is_sequence(pair) else []
            if len(parts) != 2 or not _is_vector(parts[1]):
                raise InputError(f"layer {number} must be a pair (W, b) of a matrix and a vector")
            weight = as_matrix(parts[0], f"W of layer {number}")
            bias = as_matrix([[value] for value in parts[1]], f"b of layer {number}")
            built.append((Matrix(weight.values.copy(), weight.denominator), bias, name))
        return assemble(built)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Network:
        """Read a network from an .npz file, as written by `save` or by ``numpy.savez``."""
        from certsep.io.network_file import read_network

        return read_network(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network to an .npz file, atomically and without loss."""
        from certsep.io.network_file import write_network

        write_network(self, path)

    def __call__(self, X: Any) -> NDArray[np.float64]:
        """Return the outputs, one row a point: computed in real arithmetic, then rounded.

        Each sigmoid or tanh is taken to 128 binary places.
        """
        from certsep.evaluation import enclose

        points = as_matrix(X, "X")
        box = enclose(fitted_to(points, self), points, 128, Watch())
        try:
            return np.asarray((box.low + box.high) / (2 * box.denominators), dtype=np.float64)
        except OverflowError:
            raise OverflowError("an output is outside the range of a float") from None

    def predict(self, X: Any) -> Indices:
        """Return the position of each point's greatest output, in real arithmetic.

        Of outputs that are equal, or that 8,192 binary places cannot tell apart, it is the first.
        """
        from certsep.evaluation import leaders

        points = as_matrix(X, "X")
        return np.asarray(leaders(fitted_to(points, self), points).argmax(axis=1))

    def __len__(self) -> int:
        return len(self.layers)

    def __getitem__(self, layers: slice) -> Network:
        if not isinstance(layers, slice) or layers.step not in (None, 1):
            raise TypeError("use network[:k] for the first k layers, or network.layers[k] for one")
        return Network(self.layers[layers])

    def __repr__(self) -> str:
        return f"Network({', '.join(map(repr, self.layers))})"


def _is_vector(value: object) -> bool:
    # Iterating over a data frame would give its column names.
    return is_sequence(value) and len(getattr(value, "shape", [0])) == 1


def assemble(layers: Iterable[tuple[Matrix, Matrix, Any]]) -> Network:
    """Make a network of weights, bias columns and activations, whose shapes must fit together."""
    built, width = [], None
    for number, (weight, bias, activation) in enumerate(layers, start=1):
        if not isinstance(activation, str) or activation not in ACTIVATIONS:
            raise InputError(
                f"layer {number} has the activation {quoted(activation)}; "
                f"choose from {', '.join(ACTIVATIONS)}"
            )
        if bias.values.shape != (weight.n_rows, 1):
            raise InputError(
                f"layer {number} has {weight.n_rows} rows of weights but {bias.values.size} "
                "biases; W must be outputs x inputs"
            )
        if width not in (None, weight.n_columns):
            raise InputError(
                f"layer {number} takes {weight.n_columns} inputs "
                f"but layer {number - 1} gives {width}"
            )
        built.append(Dense(weight, bias, str(activation)))
        width = weight.n_rows
    return Network(tuple(built))


def fitted_to(points: Matrix, network: object) -> Network:
    """Return the network, or an empty one for None, once it is known to take these points."""
    if network is None:
        return Network(())
    if not isinstance(network, Network):
        raise InputError(f"network must be a certsep.Network, not {type(network).__name__}")
    if network.layers and (width := network.layers[0]._weight.n_columns) != points.n_columns:
        raise InputError(
            f"the network takes {width} inputs but the data has {points.n_columns} columns"
        )
    for number, layer in enumerate(network.layers, start=1):
        require_cells((points.n_rows, layer._weight.n_rows), f"the output of layer {number}")
    return network
