"""The layer of a given width with the greatest margin that a search finds."""

from functools import partial

import numpy as np
from scipy.linalg import block_diag

from certsep.claims.margin import Partial
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import whole
from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_TABLE_CELLS, require_cells
from certsep.theory.proposals import attempt
from certsep.theory.relu.column_generation import ColumnGeneration
from certsep.theory.relu.fitted import Fitted, exact_layer, with_neurons
from certsep.theory.relu.narrowest import narrowest
from certsep.theory.relu.training import FloatLayer, Trainer
from certsep.theory.sample import Sample

METHOD = "max-margin"
_TRAINED_WIDTH = 32
_MOST_NEURONS = 10_000


def max_margin(sample: Sample, width: int | None) -> Fitted:
    """Build a layer of exactly this width, or by default of as many neurons as the search used."""
    if width is not None:
        width = whole("width", width, 1)
        if width > _MOST_NEURONS:
            raise InputError(f"width is {width:,}, and the limit is {_MOST_NEURONS:,}")
        for side, what in ((len(sample), "output"), (sample.points.dimension, "weight matrix")):
            require_cells((side, width), f"the {what} of the layer", MAX_TABLE_CELLS)
    if width != 1:  # the best single neuron is known exactly
        for layer, copies in attempt(partial(_candidates, sample, width)) or ():
            network = exact_layer(sample.points, layer.neurons)
            network = with_neurons(network, np.repeat(np.arange(layer.width), copies))
            if built := Fitted.if_separating(METHOD, sample, network):
                return built
    narrow = narrowest(sample, width if width and width > 1 else len(sample))
    width = width or narrow.width
    if narrow.width <= width:
        network = with_neurons(narrow.network, np.arange(width) % narrow.width)
        if built := Fitted.if_separating(METHOD, sample, network):
            return built
    if width == 1:
        raise InputError("width must be at least 2, since no one plane separates these classes")
    raise UndecidedError(
        f"no separating layer of width {width:,} was found; the narrowest has {narrow.width:,}",
        Partial(),
    )


def _candidates(sample: Sample, width: int | None) -> list[tuple[FloatLayer, Indices]]:
    """List layers that seem to separate, the best first, with each neuron's number of copies."""
    points, signs, delta = sample.points.centred.floats, sample.signs, sample.float_delta
    sample.deadline.tick("training a first layer")
    trainer = Trainer(points, signs, sample.deadline, floor=delta / 3)
    start = trainer.random_layer(min(width or len(sample), _TRAINED_WIDTH))
    layers = [trained := trainer.widened(start, width or start.width, guess=delta / 10)]
    share = width and width // signs.shape[1]
    parts = [
        attempt(partial(_mixture, points, own, trained, task, share, sample.deadline))
        for task, own in enumerate(signs.T)
    ]
    if len(found := [part for part in parts if part]) == len(parts):
        neurons, readouts, intercepts = zip(*found, strict=True)
        joined = FloatLayer(np.vstack(neurons), block_diag(*readouts), np.hstack(intercepts))
        width = width or joined.width
        sample.deadline.tick("widening the margin")
        layers.append(trainer.widened(joined, width))
    width = width or trained.width
    ranked = [(trainer.margin(each, width), each) for each in layers if each.width <= width]
    ranked.sort(key=lambda pair: -pair[0])
    return [(layer, layer.copies(width)) for margin, layer in ranked if margin > 0]


def _mixture(
    points: Floats,
    signs: Floats,
    trained: FloatLayer,
    task: int,
    width: int | None,
    deadline: Deadline,
) -> FloatLayer | None:
    """Generate the best mixture for one task, and thin it as far as suits the width."""
    search = ColumnGeneration(points, signs, deadline)
    search.add(trained.neurons, np.sign(trained.readouts[:, task]))
    search.grow()
    if width is None:
        return next((layer for layer, _ in search.thinned()), None)
    best, greatest = None, 0.0
    for layer, least_score in search.thinned():
        if layer.width <= width:
            margin = least_score / np.sqrt((layer.readouts[:, 0] ** 2 / layer.copies(width)).sum())
            if margin > greatest:
                best, greatest = layer, margin
    return best
