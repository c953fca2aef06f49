"""A convolution, which keeps its filters and is never written out as a matrix to be evaluated."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.float_view import Floats
from certsep.exact.limbs import Integers
from certsep.exact.linear import Factor
from certsep.exact.matrix import Matrix
from certsep.exact.patches import Patches, PatchFactor, whole_floats
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network.ops.affine import Affine, whole_numbers
from certsep.network.ops.operator import Names, Parts, by_row_and_neuron
from certsep.network.ops.windows import Axis, cells_under, windows_over


@dataclass(frozen=True, eq=False)
class Conv(Affine):
    """Filters on cells in the order (image, channel, place), giving (image, filter, window).

    `weight` has a row for each filter, over its group's channels and then the window's places.
    With no axes, this is one dense map applied to each image in turn.
    """

    n_images: int
    n_groups: int
    axes: tuple[Axis, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of its input."""
        depth = self.weight.n_columns // math.prod(axis.kernel for axis in self.axes)
        return self.n_images, depth * self.n_groups, *(axis.size for axis in self.axes)

    @property
    def _n_windows(self) -> int:
        return math.prod(axis.n_windows for axis in self.axes)

    def parts(self) -> Parts:
        lists = [self.n_images, self.n_groups], *self.axes
        return Parts("conv", tuple(map(np.array, lists)), (self.weight, self.bias))

    def fits(self, *widths: int) -> bool:
        return widths == (math.prod(self.shape),)

    def width(self, *widths: int) -> int:
        return self.n_images * self.weight.n_rows * self._n_windows

    def identify(self, *names: Names) -> Names:
        return by_row_and_neuron(names[0], list(range(self.width())))

    def written_out(self) -> tuple[SparseMatrix, Matrix]:
        """Return the matrix that it equals, whose entries point into the filters, and its bias."""
        filters, n_terms, width = self.weight.dense(), self.weight.n_columns, math.prod(self.shape)
        taps = cells_under(self.axes, np.arange(width, dtype=np.int32).reshape(self.shape))
        taps = taps.reshape(self.n_images, self.n_groups, -1, *taps.shape[2:]).swapaxes(2, 3)
        taps = taps.reshape(self.n_images, self.n_groups, 1, -1, n_terms)
        picks: Integers = np.arange(filters.values.size, dtype=np.int32).reshape(
            self.n_groups, -1, 1, n_terms
        )
        picks, taps = (each.reshape(-1, n_terms) for each in np.broadcast_arrays(picks, taps))
        numbers = Matrix(filters.values.reshape(1, -1), filters.denominator)
        bias = self.bias.take(self._by_output(np.arange(filters.n_rows)))
        return SparseMatrix.of_taps(numbers, picks, taps, width), bias

    @cached_property
    def _patches(self) -> Patches:
        _, n_channels, *sizes = self.shape
        windows = windows_over(self.axes)
        return Patches(self.n_images, n_channels, math.prod(sizes), self.n_groups, windows)

    @cached_property
    def _integers(self) -> tuple[Integers, int]:
        filters = self.weight.numbers
        is_short = filters.values.dtype == np.float32  # which spares making Python ints of millions
        return whole_floats(filters.values) if is_short else whole_numbers(filters)

    def _factor(self, integers: Integers) -> Factor:
        return PatchFactor(integers, self._patches)

    def _by_output(self, biases: NDArray[Any]) -> NDArray[Any]:
        return np.tile(np.repeat(biases, self._n_windows), self.n_images)

    def _times(self, numbers: Floats, rows: Floats) -> Floats:
        return self._patches.product(numbers, rows.T).T
