"""The sigmoid of many numbers at once: rounded down exactly, or in floats with a proved error.

Both find exp(-|t|) from tables and a Taylor polynomial, as in Tang (1989), and so owe nothing to
the C library. A floor that is left in doubt comes from Arb's ball arithmetic (Johansson, 2017).
"""

import functools
import itertools
import math

import numpy as np
from flint import arb, ctx

from certsep.exact.estimates import ROUNDOFF
from certsep.exact.float_view import Floats
from certsep.exact.linear import Integers, objects
from certsep.exact.precision import working_precision

FLOAT_ERROR = 32 * ROUNDOFF
"""Twice what `sigmoid_in_floats` can be off by."""

_INDEX_BITS, _PLACES = 10, (2, 12, 22)  # each table takes ten more bits of |t|, which is below 256
_GUARD_BITS, _DOUBT = 24, 32  # further binary places, and twice the error in the last of them
_MOST_PRECISION, _FEWEST_CELLS = 256, 200  # outside which Arb alone is quicker


def sigmoid_floors(numerators: Integers, denominators: Integers, precision: int) -> Integers:
    """Return floor(sigmoid(t) * 2**precision) for each t. A row has one denominator."""
    floors = np.where(numerators > 0, objects([(1 << precision) - 1]), 0)
    # Beyond 0.7 of the precision, a sigmoid is within one step of 0 or 1.
    rows, columns = np.nonzero(np.abs(numerators) < denominators * (7 * precision) // 10 + 1)
    tops, bottoms = numerators[rows, columns], denominators[rows, 0]
    found, in_doubt = np.empty(len(tops), dtype=object), np.arange(len(tops))
    if precision <= _MOST_PRECISION and len(tops) >= _FEWEST_CELLS:
        near = _in_fixed_point(tops, bottoms, precision + _GUARD_BITS) + _DOUBT
        found, guards = near >> _GUARD_BITS, near & (1 << _GUARD_BITS) - 1
        in_doubt = np.flatnonzero(guards <= 2 * _DOUBT)
    with working_precision(2 * precision + 32):
        found[in_doubt] = objects([_floor(tops[at], bottoms[at], precision) for at in in_doubt])
    floors[rows, columns] = found
    return floors


def _floor(numerator: int, denominator: int, precision: int) -> int:
    if abs(numerator) << precision < denominator:
        return (1 << precision - 1) - (numerator < 0)
    scaled = arb(1 << precision) / (1 + (arb(-numerator) / denominator).exp())
    if (floor := scaled.floor().unique_fmpz()) is not None:
        return int(floor)
    with working_precision(2 * ctx.prec):
        return _floor(numerator, denominator, precision)


def _in_fixed_point(numerators: Integers, denominators: Integers, bits: int) -> Integers:
    """Return sigmoid(t) * 2**bits to within 16, for each t below 256 in size.

    In units of the last place, the argument errs by 1, the polynomial by 3 and its tail by 1, each
    table by 2, and the last shift and division by 1 each. No factor or slope exceeds 1.
    """
    one, rest_bits = 1 << bits, bits - _PLACES[-1]
    sizes = (np.abs(numerators) << bits) // denominators
    leading, rests = (sizes >> rest_bits).astype(np.int64), sizes & (1 << rest_bits) - 1
    degree = next(k for k in itertools.count(1) if math.factorial(k) << k * _PLACES[-1] >= one) - 1
    decay = objects([one // math.factorial(degree)])
    for k in reversed(range(degree)):
        decay = one // math.factorial(k) - (decay * rests >> bits)
    for places in _PLACES:
        decay = decay * _table(places, bits)[(leading >> _PLACES[-1] - places) % 2**_INDEX_BITS]
    upper = (one << bits) // (one + (decay >> len(_PLACES) * bits))
    return np.asarray(np.subtract(one, upper, out=upper, where=numerators < 0))


@functools.lru_cache(maxsize=32)
def _table(places: int, bits: int) -> Integers:
    """Return exp(-k / 2**places) * 2**bits to within 2, for every index k."""
    # Each term and product loses under two units in places that are 64 further down.
    one = 1 << bits + 64
    step = sum((-1) ** k * (one >> k * places) // math.factorial(k) for k in range(bits + 64))
    powers = [one]
    while len(powers) < 2**_INDEX_BITS:
        powers.append(powers[-1] * step >> bits + 64)
    return objects(powers) >> 64


def sigmoid_in_floats(values: Floats) -> Floats:
    """Return the sigmoid of each finite float, to within 16u.

    The argument is parted exactly. The polynomial errs by 3u with its tail, the table and the
    product by 2u each, and the sum and the quotient by u each. No factor or slope exceeds 1.
    """
    rests = np.minimum(np.abs(values), 63.0)  # past which the sigmoid moves by far less than u
    leading = (16 * rests).astype(np.intp)
    rests -= leading / 16
    decay = np.full(values.shape, 1 / math.factorial(8))
    for k in reversed(range(8)):
        decay *= rests
        np.subtract(1 / math.factorial(k), decay, out=decay)
    decay *= (_table(4, 160).astype(np.float64) / 2**160)[leading]
    return np.asarray(np.where(values < 0, decay, 1.0) / (1 + decay))
