"""The layer of a given width with the greatest margin that a search finds."""

import contextlib
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from certsep.claims.margin import Partial
from certsep.errors import InputError, UndecidedError
from certsep.exact.arguments import whole
from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.runtime.deadline import Deadline
from certsep.runtime.limits import MAX_FITTED_WIDTH, MAX_TABLE_CELLS, require_cells
from certsep.runtime.text import argument
from certsep.theory.proposals import attempt
from certsep.theory.relu.column_generation import ColumnGeneration
from certsep.theory.relu.fitted import Fitted, exact_layer, with_neurons
from certsep.theory.relu.narrowest import narrowest
from certsep.theory.relu.projection import projection
from certsep.theory.relu.readout import Readout
from certsep.theory.relu.training import FloatLayer, Trainer
from certsep.theory.sample import Sample

_METHOD = "max-margin"
_TRAINED_WIDTH = 32


def max_margin(sample: Sample, width: int | None) -> Fitted:
    """Build a layer of exactly this width, or by default of as many neurons as the search used."""
    if width is not None:
        width = whole("width", width, 1)
        if width > MAX_FITTED_WIDTH:
            raise InputError(
                f"{argument('width')} is {width:,}, and the limit is {MAX_FITTED_WIDTH:,}"
            )
        for side, what in ((len(sample), "output"), (sample.points.dimension, "weight matrix")):
            require_cells((side, width), f"the {what} of the layer", MAX_TABLE_CELLS)
    if width != 1:  # the best single neuron is known exactly
        for layer, copies in attempt(partial(_candidates, sample, width)) or ():
            network = exact_layer(sample.points, layer.neurons)
            network = with_neurons(network, np.repeat(np.arange(layer.width), copies))
            if built := Fitted.if_separating(_METHOD, sample, network):
                return built
    # Where floats find nothing, these two constructions are exact.
    narrow = narrowest(sample, width if width and width > 1 else len(sample))
    layers = [narrow]
    with contextlib.suppress(InputError):  # it may be too large
        layers.append(projection(sample))
    if fitting := [
        _repeated(sample, each, width) for each in layers if each.width <= (width or each.width)
    ]:
        return max(fitting, key=lambda each: min(each.margins_squared))
    if width == 1:
        raise InputError(
            f"{argument('width')} must be at least 2, since no one plane separates these classes"
        )
    raise UndecidedError(
        f"no separating layer of width {width:,} was found; "
        f"the narrowest found has {narrow.width:,}",
        Partial(),
    )


def _repeated(sample: Sample, built: Fitted, width: int | None) -> Fitted:
    """Repeat a layer's neurons in turn up to a width, and split their readouts among the copies."""
    neurons = np.arange(width or built.width) % built.width
    copies = np.bincount(neurons).tolist()
    readouts = [
        Readout.of([each.weights[at] / copies[at] for at in neurons], each.intercept)
        for each in built.readouts
    ]
    return Fitted.verified(_METHOD, sample, with_neurons(built.network, neurons), readouts)


def _candidates(sample: Sample, width: int | None) -> list[tuple[FloatLayer, Indices]]:
    """List layers that seem to separate, the best first, with each neuron's number of copies."""
    points, signs, delta = sample.points.centred.floats, sample.signs, sample.float_delta
    sample.deadline.tick("training a first layer")
    trainer = Trainer(points, signs, sample.deadline, delta)
    size = min(width or len(sample), _TRAINED_WIDTH)
    # A narrow layer has many poor local optima, and is cheap to train.
    starts = [
        trainer.random_layer(size) for _ in range(min(_TRAINED_WIDTH**2 // size**2, 8, len(sample)))
    ]
    rivals = [trainer.widened(each, width or size, guess=delta / 10) for each in starts]
    layers = [trained := max(rivals, key=lambda each: trainer.margin(each, width or size))]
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
