"""A convolution as a product of its filters with the patches of its input, exactly or in floats.

Long integers go through BLAS as limbs, as in `limbs`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certsep.exact import limbs
from certsep.exact.limbs import Integers
from certsep.exact.linear import Factor, objects

_PATCH_CELLS = 2**20  # that are written out at once
_THIN = 24  # cells for each non-zero, from which a sparse product is quicker


class Patches(NamedTuple):
    """Where filters meet an input whose cells are in the order (image, channel, place)."""

    n_images: int
    n_channels: int
    n_places: int
    n_groups: int
    windows: Integers  # a row of places for each position, with -1 for padding

    def product(self, filters: NDArray[Any], columns: NDArray[Any]) -> NDArray[Any]:
        """Multiply machine numbers, with one column an input and one an output."""
        parts = [self.times(filters, each) for each in self.over(columns)]
        return self.in_order(np.concatenate(parts, axis=1))

    def over(self, columns: NDArray[Any]) -> Any:
        """Yield the patches of a few positions at a time, as (term, position, image, column)."""
        cells = columns.reshape(self.n_images, self.n_channels, self.n_places, -1)
        padded = np.zeros((self.n_channels, self.n_places + 1, self.n_images, cells.shape[-1]))
        padded[:, :-1] = np.moveaxis(cells, 0, 2)
        step = _PATCH_CELLS // (padded[:, 0].size * self.windows.shape[1]) + 1
        for start in range(0, len(self.windows), step):
            patches = padded.take(self.windows[start : start + step].T, axis=1)
            yield patches.reshape(-1, *patches.shape[2:])

    def times(self, filters: Any, patches: NDArray[Any]) -> NDArray[Any]:
        """Return the sums of such patches, as (filter, position, image, column)."""
        terms = patches.reshape(self.n_groups, filters.shape[1], -1)
        if self.n_groups == 1:
            sums = filters @ terms[0]
        else:
            sums = filters.reshape(self.n_groups, -1, filters.shape[1]) @ terms
        return np.asarray(sums).reshape(-1, *patches.shape[1:])

    @staticmethod
    def in_order(sums: NDArray[Any]) -> NDArray[Any]:
        """List sums in the order (image, filter, position)."""
        return np.moveaxis(sums, 2, 0).reshape(-1, sums.shape[-1])


class PatchFactor(Factor):
    """Filters of integers, which may be whole floats, cut into limbs once."""

    def __init__(self, filters: Integers, patches: Patches) -> None:
        from scipy.sparse import csr_array

        self._patches, self._n_filters = patches, len(filters)
        bits = limbs.bit_length(filters)
        # One sum of products for each of the filters' limbs is added in a word, to at most 62 bits.
        room = 62 - filters.shape[1].bit_length() - (bits // 8 + 1).bit_length()
        self._width = min(_limb_width(filters), room // 2)
        self._count = limbs.n_needed(bits, self._width)
        self._limbs: dict[int, Any] = {}
        sizes, signs = np.abs(filters), np.sign(filters).astype(np.float64)
        for place, limb in enumerate(limbs.split(sizes, self._width, self._count)):
            # Floats have few digits each, so the lowest limbs are nearly empty.
            if n_entries := np.count_nonzero(limb):
                is_thin = patches.n_groups == 1 and limb.size > max(_THIN * n_entries, 2**12)
                self._limbs[place] = csr_array(limb * signs) if is_thin else limb * signs

    def times(self, right: Integers) -> Integers:
        at = np.nonzero(right)  # after a ReLU, half the cells need no cutting
        cells, found = right[at], []
        count = (bits := limbs.bit_length(cells)) // self._width + 1
        pieces = np.zeros((len(right), count, right.shape[1]))
        cells = cells.astype(np.int64) if bits < 64 else cells
        pieces[at[0], :, at[1]] = limbs.split(cells, self._width, count).T
        for patches in self._patches.over(pieces.reshape(len(right), -1)):
            shape = self._n_filters, *patches.shape[1:3], right.shape[1]
            sums = np.zeros((count + self._count - 1, *shape), dtype=np.int64)
            for place, limb in self._limbs.items():
                terms = self._patches.times(limb, patches).reshape(*shape[:3], count, -1)
                part = sums[place : place + count]
                np.add(part, np.moveaxis(terms, 3, 0), out=part, dtype=np.int64, casting="unsafe")
            joined = limbs.join(sums.reshape(len(sums), -1), self._width)
            found.append(objects(joined).reshape(shape))
        return self._patches.in_order(np.concatenate(found, axis=1))


def whole_floats(filters: NDArray[Any]) -> tuple[NDArray[np.float64], int]:
    """Scale float32s by a power of two that makes them whole, and fills their highest limb."""
    mantissas, exponents = np.frexp(np.abs(filters[filters != 0]))
    digits = (mantissas * 2**24).astype(np.int32)
    last = int((exponents - 24 + np.bitwise_count(~digits & digits - 1)).min(initial=0))
    length, width = int(exponents.max(initial=last)) - last, _limb_width(filters)
    shift = -last + (-length % width if length > width else 0)
    return np.ldexp(filters, shift, dtype=np.float64), 1 << shift


def _limb_width(filters: NDArray[Any]) -> int:
    """Return bits at which a filter's sum of products of two limbs stays below 2**53."""
    return min(limbs.exact_width(int(filters.shape[1])), 21)
