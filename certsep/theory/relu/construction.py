"""Building a separating layer and its readouts, and measuring what was built."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from certsep.errors import InputError
from certsep.exact.numbers import binary_exponent, common_step
from certsep.exact.real import Real, compare
from certsep.network import Network
from certsep.runtime.limits import MAX_BITS, MAX_READOUT_BITS
from certsep.theory.relu import neurons, readout
from certsep.theory.relu.bounds import readout_bound_squared
from certsep.theory.relu.readout import Readout
from certsep.theory.relu.responses import NORM_GRID, Responses
from certsep.theory.sample import Sample, Scales

METHODS = ("lp", "closed-form", "compact")


class TooLargeError(InputError):
    """Algorithm 2's exact weights would not fit."""


@dataclass(frozen=True)
class Construction:
    """A layer with one readout a task, and what they were measured to do. Nothing is assumed.

    `least_gap` is the greatest γ for which every neuron meets Algorithm 1's two inequalities, and
    None for shared neurons. `bound_gamma` is γ, or over balls γ/2.
    """

    method: str
    scales: Scales
    bound_gamma: Fraction
    network: Network
    rows: tuple[int, ...]
    n_repaired: int
    readouts: tuple[Readout, ...]
    least_scores: tuple[Fraction, ...]
    least_gap: Fraction | None
    greatest_squared_norm: Fraction
    greatest_feature: Fraction

    @property
    def width(self) -> int:
        return len(self.rows)

    @property
    def bound_squared(self) -> Real:
        return readout_bound_squared(self.bound_gamma, self.width, 2 * self.scales.radius)

    @property
    def margins_squared(self) -> list[Fraction]:
        """Each readout's margin squared, or 0 if it does not separate."""
        return list(map(Readout.margin_squared, self.readouts, self.least_scores))

    def verify(self) -> None:
        """Raise unless everything that is promised of a construction holds."""
        promises = {
            "a norm of at most 1": self.greatest_squared_norm <= 1,
            "features of at most 2R": self.greatest_feature <= 2 * self.scales.radius,
            "its neurons' gap": self.least_gap is None or self.least_gap >= self.scales.gamma,
            "a least score of 1": min(self.least_scores) >= 1,
            "its margin bound": compare(min(self.margins_squared), self.bound_squared) >= 0,
        }
        for promise, holds in promises.items():
            if not holds:
                raise RuntimeError(f"certsep built a network that fails {promise}")


def build(
    sample: Sample, scales: Scales, method: str, radii: Sequence[Fraction] | None = None
) -> Construction:
    """Build on the points or, given their radii, on balls around them."""
    gamma = scales.gamma if radii is None else scales.gamma / 2
    if method == "compact":
        chosen, readouts = _compact(sample, scales)
    else:
        require_room(sample, len(sample), bits_a_point(sample, scales, method, radii))
        chosen = (neurons.by_programme if method == "lp" else neurons.closed_form)(sample, scales)
    network = neurons.as_network(chosen)
    responses = Responses(network.layers[0], sample.points, sample.deadline, radii or ())
    if method != "compact":
        readouts = readout.papers_readouts(sample, responses, gamma)
    return Construction(
        method,
        scales,
        gamma,
        network,
        tuple(int(neuron.block[0]) for neuron in chosen),
        sum(neuron.is_repaired for neuron in chosen),
        tuple(readouts),
        tuple(readout.least_scores(sample, responses, readouts)),
        *_measure_neurons(sample, responses, is_one_a_point=method != "compact"),
    )


def _compact(sample: Sample, scales: Scales) -> tuple[list[neurons.Neuron], list[Readout]]:
    chosen = neurons.shared(sample, scales)
    responses = Responses(neurons.as_network(chosen).layers[0], sample.points, sample.deadline)
    blocks = [neuron.block for neuron in chosen]
    tasks = [
        readout.lazy_weights(sample, responses, blocks, (scales.gamma, 2 * scales.radius), code)
        for code in sample.positives
    ]
    used = [at for at in range(len(chosen)) if any(weights[at] for weights in tasks)]
    readouts = [Readout.of([weights[at] for at in used]) for weights in tasks]
    return [chosen[at] for at in used], readouts


def _measure_neurons(
    sample: Sample, responses: Responses, *, is_one_a_point: bool
) -> tuple[Fraction | None, Fraction, Fraction]:
    gaps, peaks = [], []
    for neuron, values in responses.backwards("verifying the neurons"):
        peaks.append(values.max())
        if is_one_a_point:
            own = values[sample.order[neuron]]
            gaps.append(np.min(-values[sample.opponents(neuron)], initial=own))
    least_gap = min(gaps) * responses.step if gaps else None
    return least_gap, max(responses.squared_norms), max(peaks) * responses.step


def require_room(sample: Sample, n_neurons: int, bits_each: int = 2) -> None:
    """Refuse this many neurons if they are too many. The default is the least that one can cost."""
    longest = n_neurons * bits_each
    total = longest * n_neurons * len(sample.positives)
    if longest > MAX_BITS:
        size = f"{longest:,} bits for one weight, and the limit is {MAX_BITS:,}"
    elif total > MAX_READOUT_BITS:
        size = f"{total:,} bits or more, and the limit is {MAX_READOUT_BITS:,}"
    else:
        return
    raise TooLargeError(
        f"Algorithm 2's exact readout for {n_neurons:,} neurons could take {size}; "
        "the method 'compact' separates the points with short weights"
    )


def bits_a_point(
    sample: Sample, scales: Scales, method: str, radii: Sequence[Fraction] | None
) -> int:
    """Bound how much each neuron lengthens the weights: by their denominator, and by their size."""
    gamma = scales.gamma if radii is None else scales.gamma / 2
    step = sample.points.unit**2 / scales.radius
    steps = [step / neurons.LP_GRID, scales.gamma] if method == "lp" else [step, scales.sharp_gamma]
    ratio = common_step([*steps, *(radius / NORM_GRID for radius in radii or ())]) / gamma
    return ratio.denominator.bit_length() + binary_exponent(1 + 2 * scales.radius / gamma)
