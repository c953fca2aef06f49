"""Feed-forward networks, evaluated in real arithmetic on their stored weights."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.convert import as_dense, as_matrix, is_sequence
from certsep.exact.matrix import ExactMatrix, Indices, Matrix
from certsep.network.evaluation import enclose, forward, leaders, lost_bits
from certsep.network.formats import dense, scikit
from certsep.network.formats.loaded import LoadedNetwork, names_by_layer, up_to
from certsep.network.formats.pytorch import read_module
from certsep.network.formats.registry import read_network, write_layers
from certsep.network.graph import Graph, Node
from certsep.network.layer import Layer, folded_graph, is_folded, is_rational, join, reach, stated
from certsep.network.ops.cells import Round
from certsep.runtime.deadline import Deadline
from certsep.runtime.files import PathLike
from certsep.runtime.limits import MAX_PRECISION, require_cells

_DEEP = 8  # unfolded layers


@dataclass(frozen=True, repr=False)
class Network:
    """An immutable sequence of layers, from `dense`, `load`, `from_torch` or `from_sklearn`.

    ``network[:k]`` is the first k layers, and ``network[:0]`` leaves the input as it is.
    `until` cuts it by name. A layer may take the outputs of any earlier ones.

    Examples
    --------
    >>> network = Network.dense([([[1, 1], [1, 1]], [0, -1]), ([[1, -2]], [0])], ["relu", "linear"])
    >>> network
    Network(<dense 2 -> 2, relu>, <dense 2 -> 1, linear>)
    >>> network[:1].layers[0].bias
    (0, -1)
    """

    layers: tuple[Layer, ...]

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
            ``"relu"``, ``"linear"``, ``"sigmoid"``, ``"tanh"``, ``"gelu"``, ``"gelu_tanh"``,
            ``"silu"``, ``"softplus"``, or ``"leaky_relu(0.01)"`` with any slope: one name for
            every layer, the last included, or one a layer.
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
            weight = as_dense(parts[0], f"W of layer {number}")
            is_tensor = hasattr(parts[1], "detach")
            column = parts[1][:, None].clone() if is_tensor else [[value] for value in parts[1]]
            bias = as_dense(column, f"b of layer {number}")
            built.append((Matrix(weight.values.copy(), weight.denominator), bias, name))
        return assemble(built)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        layers: int | None = None,
        until: str | None = None,
        activation: str | Sequence[str] | None = None,
    ) -> Network:
        """Read an .npz, ONNX or safetensors file, taking each weight exactly as it is stored.

        What is guessed or left off is logged as a warning of the logger ``"certsep"``.

        Parameters
        ----------
        path : str or path
        layers : int, optional
            Take only this many, even if an operator that follows them is not supported.
        until : str, optional
            Do the same up to the module or tensor of this name.
        activation : str or sequence of str, optional
            For safetensors, which stores none: one name for every layer but the last, which is
            then linear, or one a layer. The default is ``"relu"``.
        """
        return cls._of(read_network(path, activation), layers, until)

    @classmethod
    def from_torch(cls, module: Any, example: Any, *, until: str | None = None) -> Network:
        """Copy a PyTorch module, in eval mode, through torch's own export.

        Parameters
        ----------
        module : torch.nn.Module
            It takes one tensor of floats. A final softmax is left off.
        example : tensor or array
            A batch of inputs, of which only the shape of one matters.
        until : str, optional
            Take it only up to this submodule, even if a later one is not supported.

        Examples
        --------
        >>> model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.ReLU())  # doctest: +SKIP
        >>> Network.from_torch(model.eval(), torch.zeros(1, 2))  # doctest: +SKIP
        Network(<dense 2 -> 3, relu>)
        """
        return cls._of(read_module(module, example), None, until)

    @classmethod
    def from_sklearn(cls, model: Any) -> Network:
        """Copy a fitted ``MLPClassifier`` or ``MLPRegressor``, or a pipeline of scalers and one.

        A final softmax is left off.
        """
        return cls._of(scikit.read_model(model), None, None)

    @classmethod
    def _of(cls, loaded: LoadedNetwork, count: int | None, name: str | None) -> Network:
        network = cls(loaded.chosen(count, name))
        for notice in loaded.notices_for(network.layers):
            logging.getLogger("certsep").warning(notice)
        return network

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the modules and tensors at which layers end, in order of depth.

        A layer that the model does not name is called ``layer1``, ``layer2`` and so on.
        """
        return tuple(name for names in names_by_layer(self.layers) for name in names)

    def until(self, name: str) -> Network:
        """Cut the network at one of its `names`, or at a module or tensor inside a layer.

        Examples
        --------
        >>> network = Network.dense([([[1]], [0]), ([[2]], [1])])
        >>> network.names
        ('layer1', 'layer2')
        >>> network.until("layer1") == network[:1]
        True
        """
        return Network(up_to(self.layers, name, "the network"))

    def save(self, path: PathLike, *, version: int = 1) -> None:
        """Write the network atomically: as ONNX if the name ends in .onnx, and otherwise as .npz.

        An .npz file loses nothing. ONNX holds only floats, and a warning says if any was rounded.
        The .npz file is of version 1 if that can hold the network, unless `version` is 2, which
        keeps the model's names and its operators unfolded.
        """
        if write_network(self, path, version) is not self:
            warnings.warn(
                f"{path} holds this network rounded to floats, so no proof about this one covers "
                "it; certify the file's own network, or save to .npz, which loses nothing",
                stacklevel=2,
            )

    def __call__(self, X: Any) -> NDArray[np.float64]:
        """Return the outputs, one row a point: computed in real arithmetic, then rounded.

        Each irrational function is taken to 128 binary places, or more in a deep network.
        """
        points = as_matrix(X, "X")
        graph = graph_of(fitted_to(points, self))
        precision = 0 if graph.is_rational else first_precision(self, points, 128, Deadline())
        box = enclose(graph, points, precision, Deadline())
        try:
            return np.asarray((box.low + box.high) / (2 * box.denominators), dtype=np.float64)
        except OverflowError:
            raise OverflowError("an output is outside the range of a float") from None

    def predict(self, X: Any) -> Indices:
        """Return the position of each point's greatest output, in real arithmetic.

        A single sigmoid is a binary classifier's, so it gives 1 above 1/2 and otherwise 0.
        Of outputs that are equal, or that 8,192 binary places cannot tell apart, it is the first.
        """
        points = as_matrix(X, "X")
        network = fitted_to(points, self)
        if any(x.n_outputs == 1 and x.activation == "sigmoid" for x in network.layers[-1:]):
            against = Network.dense([([[0], [1]], [0.5, 0])], "linear")
            network = Network(network.layers + against.layers)
        return np.asarray(leaders(graph_of(network), points).argmax(axis=1))

    def __len__(self) -> int:
        return len(self.layers)

    def __getitem__(self, layers: slice) -> Network:
        if not isinstance(layers, slice) or layers.step not in (None, 1):
            raise TypeError("use network[:k] for the first k layers, or network.layers[k] for one")
        for number, layer in enumerate(kept := self.layers[layers]):
            if reach(layer) > number:
                raise InputError(f"the layer {layer!r} takes outputs from before that slice")
        return Network(kept)

    def __repr__(self) -> str:
        return f"Network({', '.join(map(repr, self.layers))})"


def _is_vector(value: object) -> bool:
    # Iterating over a data frame would give its column names.
    return is_sequence(value) and len(getattr(value, "shape", [0])) == 1


def assemble(layers: Iterable[tuple[Matrix, Matrix, Any]]) -> Network:
    """Make a network of weights, bias columns and activations."""
    return Network(join(dense.layer(*parts) for parts in layers))


def graph_of(network: Network, *, rounds: bool = True) -> Graph:
    """Return a network's operators, made anew, so that no two evaluations share any work."""
    return cuts_of(network, rounds=rounds)[0]


def cuts_of(network: Network, *, rounds: bool = True) -> tuple[Graph, list[int]]:
    """Return that graph, and its tensor after each number of layers from 0.

    With `rounds`, enclosures are also rounded after each unfolded layer that is still exact.
    """
    nodes, ends, is_exact = list[Node](), [0], True
    is_rounded = False
    for layer in network.layers:
        # On exact inputs a convolution gives just what its matrix would, in far less memory.
        is_stated = not is_folded(layer) or (is_exact and not is_rounded and layer.kind == "conv")
        start = len(nodes)
        for each, inputs in (stated(layer).graph if is_stated else folded_graph(layer)).nodes:
            nodes.append(
                Node(each.afresh(), tuple(start + k if k > 0 else ends[k - 1] for k in inputs))
            )
        is_exact = is_exact and is_rational(layer)
        if rounds and is_exact and not is_folded(layer):
            nodes.append(Node(Round(), (len(nodes),)))
            is_rounded = True
        ends.append(len(nodes))
    return Graph(tuple(nodes)), ends


def is_deep(network: Network) -> bool:
    """Whether exact features would be several times longer than enclosures, which are rounded."""
    return sum(not is_folded(layer) for layer in network.layers) >= _DEEP


def first_precision(network: Network, points: ExactMatrix, places: int, deadline: Deadline) -> int:
    """Return a precision that leaves about so many binary places in the outputs."""
    if all(map(is_folded, network.layers)):
        return places
    lost = lost_bits(graph_of(network), points, deadline)
    return min(places + lost // 16 * 16, MAX_PRECISION)


def exact_outputs(network: Network, points: ExactMatrix, deadline: Deadline) -> ExactMatrix:
    """Return the outputs, or refuse a network whose outputs are irrational."""
    for number, layer in enumerate(network.layers, start=1):
        if not is_rational(layer):
            name = layer.activation
            raise InputError(f"layer {number} is {name}, so its outputs are not exact numbers")
    return forward(graph_of(network), points, deadline)


def write_network(network: Network, path: PathLike, version: int = 1) -> Network:
    """Write a network atomically. Return it or, if it had to be rounded, what the file holds."""
    stored = write_layers(network.layers, path, version)
    return network if stored is network.layers else Network(stored)


def fitted_to(points: ExactMatrix, network: object) -> Network:
    """Return the network, or an empty one for None, once it is known to take these points."""
    if network is None:
        return Network(())
    if scikit.is_model(network):
        network = Network.from_sklearn(network)
    if not isinstance(network, Network):
        hint = "; use Network.from_torch(module, example)" if hasattr(network, "state_dict") else ""
        raise InputError(
            "network must be a certsep.Network or a scikit-learn MLP, "
            f"not {type(network).__name__}{hint}"
        )
    if network.layers and (width := network.layers[0].n_inputs) != points.n_columns:
        raise InputError(
            f"the network takes {width} inputs but the data has {points.n_columns} columns"
        )
    for number, layer in enumerate(network.layers, start=1):
        require_cells((points.n_rows, layer.n_outputs), f"the output of layer {number}")
    return network
