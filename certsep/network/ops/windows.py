"""Where the windows of a convolution or a pool fall."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from certsep.exact.limbs import Integers


class Axis(NamedTuple):
    """One axis that windows slide along."""

    size: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0  # cells of padding
    after: int = 0

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def n_windows(self) -> int:
        return (self.before + self.size + self.after - self.span) // self.stride + 1

    @property
    def places(self) -> Integers:
        """The cells of each window. Those outside the axis are padding."""
        starts = np.arange(self.n_windows) * self.stride - self.before
        return starts[:, None] + np.arange(self.kernel) * self.dilation


def n_cells(axes: Sequence[Axis]) -> int:
    """Count the cells of all windows over one channel."""
    return math.prod(axis.n_windows * axis.kernel for axis in axes)


def windows_over(axes: Sequence[Axis]) -> Integers:
    """Return a row of one channel's places for each window, with -1 for padding."""
    places, is_inside = np.zeros((1, 1), dtype=np.int32), np.ones((1, 1), dtype=bool)
    for axis in axes:
        along = axis.places[:, None, :]
        within = along.clip(0, axis.size - 1).astype(np.int32)
        n_windows = len(places) * axis.n_windows
        places = (places[:, None, :, None] * axis.size + within).reshape(n_windows, -1)
        is_inside = (is_inside[:, None, :, None] & (within == along)).reshape(n_windows, -1)
    return np.where(is_inside, places, -1)


def cells_under(axes: Sequence[Axis], layout: Integers) -> Integers:
    """Return a tensor's cells as (image, channel, window, place in it), with -1 for padding."""
    places = windows_over(axes)
    return np.where(places < 0, -1, layout.reshape(*layout.shape[:2], -1)[:, :, places])
