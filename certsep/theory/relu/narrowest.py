"""The separating layer with the fewest neurons that a search finds."""

import dataclasses
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from certsep.claims.separability.prove import prove
from certsep.exact.linear import objects
from certsep.network.model import Network
from certsep.search.options import Options
from certsep.theory.proposals import attempt
from certsep.theory.relu.construction import build
from certsep.theory.relu.fitted import Fitted, exact_layer, unit_layer, with_neurons
from certsep.theory.relu.readout import Readout
from certsep.theory.relu.training import STEPS, FloatLayer, Trainer, activations
from certsep.theory.sample import Sample, Scales

_METHOD = "narrowest"
_TRAININGS = 120
_WORK = 2 * 10**10  # multiplications in all of them
_REMOVALS = 4  # that are tried before a layer is given up


def narrowest(sample: Sample, enough: int = 1) -> Fitted:
    """Build the narrowest layer that is found. The search stops at a width that is enough.

    A threshold on one neuron is a plane, and no plane parts each of three classes from the rest.
    So unless two classes are linearly separable, the width is at least 2.
    """
    built = _one_neuron(sample) or _compact(sample)
    if built.width > enough:
        for layer in attempt(partial(_trained, sample, built.width + 1, max(enough, 2))) or ():
            network = exact_layer(sample.points, layer.neurons)
            if trained := Fitted.if_separating(_METHOD, sample, network):
                built = trained
                break
    return dataclasses.replace(built, is_least=built.width <= 2)


def _one_neuron(sample: Sample) -> Fitted | None:
    """Follow the plane of the greatest margin, or return None if there is proved to be none."""
    if len(sample.classes) > 2:
        return None
    pair, options = sample.problem.only_pair(), Options(margin="bounds")
    if (coef := prove(pair, Network(()), options, sample.deadline, {}).coef) is None:
        return None
    direction = objects(Readout.of(coef).numerators)
    network = unit_layer(sample.points, direction, [sample.points.heights(direction).min()])
    if (built := Fitted.if_separating(_METHOD, sample, network)) is None:
        raise RuntimeError("certsep built a network that fails to separate the classes")
    return built


def _compact(sample: Sample) -> Fitted:
    """Take the compact layer, with an intercept in place of its constant neuron.

    It keeps its own readouts: its margin can be so small that the best ones take minutes.
    """
    built = build(sample, Scales.of(sample.geometry), "compact")
    [layer], readouts = built.network.layers, []
    is_sloped, biases = np.array([any(w) for w in layer.weight]), np.array(layer.bias)
    for each in built.readouts:
        weights = np.array(each.weights)
        readouts.append(
            Readout.of(weights[is_sloped], sum((weights * biases)[~is_sloped], Fraction(0)))
        )
    network = with_neurons(built.network, np.flatnonzero(is_sloped))
    return Fitted.verified(_METHOD, sample, network, readouts)


def _trained(sample: Sample, too_wide: int, enough: int) -> list[FloatLayer]:
    """List layers below this width that seem to separate the classes, the narrowest first."""
    found = list(_Search(sample).run(too_wide, enough))[::-1]
    widest_margin = attempt(partial(_widened, sample, found[0])) if found else None
    return [widest_margin, *found] if widest_margin else found


def _widened(sample: Sample, layer: FloatLayer) -> FloatLayer:
    """Widen the margin from where it is and, since a tiny one is hard to leave, from a guess."""
    delta = sample.float_delta
    trainer = Trainer(sample.points.centred.floats, sample.signs, sample.deadline, delta)
    rivals = [trainer.widened(layer, layer.width, guess) for guess in (0, delta / 10, delta / 100)]
    return max(rivals, key=lambda each: trainer.margin(each, layer.width))


class _Search:
    """Trains random layers, and takes neurons out of each that separates for as long as it can."""

    def __init__(self, sample: Sample) -> None:
        self._trainer = Trainer(sample.points.centred.floats, sample.signs, sample.deadline)
        self._sample, self._work = sample, _WORK
        self._trainings = min(_TRAININGS, 2 * len(sample))

    def run(self, best: int, enough: int) -> Iterator[FloatLayer]:
        """Yield ever narrower layers, starting below the best width so far."""
        while self._trainings > 0 and self._work > 0:
            for width in (enough, (enough + best) // 2, best + 2):
                self._sample.deadline.tick(f"seeking a layer narrower than {best:,}")
                layer = self._train(self._trainer.random_layer(width))
                while layer:
                    if layer.width < best:
                        best = layer.width
                        yield layer
                    if best <= enough:
                        return
                    layer = self._narrowed(layer)

    def _narrowed(self, layer: FloatLayer) -> FloatLayer | None:
        """Train again without the neurons whose scores vary least, or without the next few."""
        features = activations(self._sample.points.centred.floats, layer.neurons)
        order = np.argsort(features.std(axis=0) * np.linalg.norm(layer.readouts, axis=1))
        count = layer.width // 12 + 1
        for first in range(min(_REMOVALS, layer.width)):
            if found := self._train(layer.take(np.delete(order, slice(first, first + count)))):
                return found
        return None

    def _train(self, layer: FloatLayer) -> FloatLayer | None:
        self._trainings -= 1
        self._work -= 2 * STEPS * len(self._sample) * (layer.neurons.size + 20 * layer.width)
        if self._trainings < 0 or self._work < 0:
            return None
        return self._trainer.separating(layer)
