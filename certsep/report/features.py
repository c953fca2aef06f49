"""A network's features as a report needs them, which is without proof."""

from __future__ import annotations

from certsep.evaluation import enclose, first_smooth
from certsep.exact.image import Image
from certsep.exact.matrix import ExactRows, Matrix
from certsep.network import Network
from certsep.outputs import features
from certsep.watch import Watch


def near_features(
    network: Network, points: Matrix, precision: int | None
) -> tuple[ExactRows, Image]:
    """Return the features, or the middles of their enclosures, and their picture."""
    if first_smooth(network) is None:
        return features(network, points, Watch(), shift=False)
    middles = enclose(network, points, precision or 64, Watch()).middles()
    return middles, Image.of(middles, shift=False)
