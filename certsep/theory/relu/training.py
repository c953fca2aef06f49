"""Training a small ReLU layer in floats, to separate the classes or to widen their margin.

The loss is the squared hinge, plus a ridge on the readout that the neurons would need if their
weights had length 1. As the ridge vanishes, its least value is at the greatest margin.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.search.engines import lbfgs
from certsep.theory.proposals import whitened

STEPS = 200
_WORK = 3 * 10**9  # steps times cells times neurons, past which a descent takes fewer steps
_RIDGES = 1e-2, 1e-5  # to separate whitened points
_SLACKS = 1, 0.3, 0.1, 0.03  # to widen a margin: about the sum of the rows' shortfalls


class FloatLayer(NamedTuple):
    """Neurons, each a row of weights that ends in its bias, and one column of readout a task."""

    neurons: Floats
    readouts: Floats
    intercepts: Floats

    @property
    def width(self) -> int:
        return len(self.neurons)

    @property
    def squared_readouts(self) -> Floats:
        """The squares of the readouts that the neurons would need at length 1."""
        return np.asarray((self.neurons[:, :-1] ** 2).sum(axis=1)[:, None] * self.readouts**2)

    def take(self, neurons: Indices) -> FloatLayer:
        """Keep these neurons."""
        return FloatLayer(self.neurons[neurons], self.readouts[neurons], self.intercepts)

    def copies(self, width: int) -> Indices:
        """Share out a width among the neurons so that the readouts, split evenly, are shortest."""
        costs, copies = self.squared_readouts.sum(axis=1), np.ones(self.width, dtype=np.intp)
        for _ in range(width - self.width):
            copies[(costs / (copies * (copies + 1))).argmax()] += 1
        return copies


def activations(points: Floats, neurons: Floats) -> Floats:
    """Return the features, with one column a neuron."""
    return np.asarray(np.maximum(points @ neurons[:, :-1].T + neurons[:, -1], 0))


class Trainer:
    """Trains layers on fixed points, with one column of signs a task.

    Descent runs on whitened points. Given the distance δ between the classes, a direction whose
    spread is well below that is not stretched to the full, since a wide margin has no use for it.
    """

    def __init__(self, points: Floats, signs: Floats, deadline: Deadline, delta: float = 0) -> None:
        self._points, self._signs, self._deadline = points, signs, deadline
        self._mean, self._random = points.mean(axis=0), np.random.default_rng(0)
        if delta:
            _, spreads, axes = np.linalg.svd(points - self._mean, full_matrices=False)
            self._back = axes.T / np.hypot(spreads / np.sqrt(len(points)), delta / 3)
        else:
            self._back = whitened(points)[1]
        self._table = np.c_[(points - self._mean) @ self._back, np.ones(len(points))]
        self._forth = np.linalg.pinv(self._back, rcond=0)

    def random_layer(self, width: int) -> FloatLayer:
        """Draw neurons with their kinks at some of the points."""
        d, n_tasks = self._back.shape[1], self._signs.shape[1]
        weights = self._random.normal(size=(width, d)) @ self._back.T / np.sqrt(d)
        biases = -(weights * self._random.choice(self._points, width)).sum(axis=1)
        readouts = self._random.normal(size=(width, n_tasks)) / np.sqrt(width)
        return FloatLayer(np.c_[weights, biases], readouts, np.zeros(n_tasks))

    def least_scores(self, layer: FloatLayer) -> Floats:
        """Return each task's least signed score."""
        scores = activations(self._points, layer.neurons) @ layer.readouts + layer.intercepts
        return np.asarray((self._signs * scores).min(axis=0))

    def margin(self, layer: FloatLayer, width: int) -> float:
        """Return the tasks' least margin, once the neurons are repeated up to this width."""
        lengths = np.sqrt((layer.squared_readouts / layer.copies(width)[:, None]).sum(axis=0))
        return float(np.nan_to_num((self.least_scores(layer) / lengths).min(), nan=-np.inf))

    def separating(self, layer: FloatLayer) -> FloatLayer | None:
        """Train a layer, and return it if it then seems to separate the classes."""
        for ridge in _RIDGES:
            layer = self._descend(layer, np.full((1, 1), ridge))
        return layer if self.least_scores(layer).min() > 0 else None

    def widened(self, layer: FloatLayer, width: int, guess: float = 0) -> FloatLayer:
        """Widen the margin at this width. A layer that has none needs a guess at it."""
        lengths = (self._back**2).sum(axis=0)
        if guess:
            layer = self._descend(layer, guess**2 * lengths)
        else:
            least = self.least_scores(layer)
            layer = FloatLayer(layer.neurons, layer.readouts / least, layer.intercepts / least)
        found = [layer]
        for slack in _SLACKS:
            shares = 1 / layer.copies(width)[:, None]
            ridge = slack / (layer.squared_readouts * shares).sum()
            found.append(layer := self._descend(layer, ridge * shares * lengths))
        return max(found, key=lambda each: self.margin(each, width))

    def _descend(self, layer: FloatLayer, ridges: Floats) -> FloatLayer:
        """Take some steps, with these ridges on the neurons' weights in whitened coordinates."""
        table, signs, (width, n_tasks) = self._table, self._signs, layer.readouts.shape
        ridges = np.c_[np.broadcast_to(ridges, (width, table.shape[1] - 1)), np.zeros(width)]

        def unpacked(flat: Floats) -> FloatLayer:
            neurons, readouts, intercepts = np.split(flat, [ridges.size, -n_tasks])
            return FloatLayer(neurons.reshape(width, -1), readouts.reshape(width, -1), intercepts)

        def objective(flat: Floats) -> tuple[float, Floats]:
            self._deadline.tick()
            neurons, readouts, intercepts = unpacked(flat)
            features = np.maximum(table @ neurons.T, 0)
            shortfalls = np.maximum(1 - signs * (features @ readouts + intercepts), 0)
            rows = np.flatnonzero(shortfalls.any(axis=1))
            pulls, features = -shortfalls[rows] * signs[rows], features[rows]
            lengths = (ridges * neurons**2).sum(axis=1, keepdims=True)
            sizes = (readouts**2).sum(axis=1, keepdims=True)
            gradient = _packed(
                (pulls @ readouts.T * (features > 0)).T @ table[rows] + ridges * neurons * sizes,
                features.T @ pulls + readouts * lengths,
                pulls.sum(axis=0),
            )
            return float((pulls**2).sum() + (lengths * sizes).sum()) / 2, gradient

        weights, biases = layer.neurons[:, :-1], layer.neurons[:, -1]
        neurons = np.c_[weights @ self._forth.T, biases + weights @ self._mean]
        # Only the product of a neuron and its readout matters, and equal sizes descend fastest.
        lengths, sizes = (np.linalg.norm(each, axis=1) + 1e-9 for each in (neurons, layer.readouts))
        factors = np.sqrt(sizes / lengths)[:, None]
        start = _packed(neurons * factors, layer.readouts / factors, layer.intercepts)
        steps = int(np.clip(_WORK // (table.size * width), STEPS // 5, STEPS))
        layer = unpacked(lbfgs.descend(objective, start, steps))
        weights = layer.neurons[:, :-1] @ self._back.T
        return layer._replace(neurons=np.c_[weights, layer.neurons[:, -1] - weights @ self._mean])


def _packed(*parts: Floats) -> Floats:
    return np.concatenate([part.ravel() for part in parts])
