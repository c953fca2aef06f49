"""Sums of very many limbs' products, in a convolution."""

import numpy as np

from certsep.exact.patches import Patches, PatchFactor


def test_a_convolution_of_very_long_numbers_does_not_overflow():
    n, long = 2047, 2**21_600 - 1
    filters, patches = np.full((1, n), long, object), Patches(1, n, 1, 1, np.zeros((1, 1), int))
    is_exact = PatchFactor(filters, patches).times(filters.T)[0, 0] == n * long**2
    assert is_exact
