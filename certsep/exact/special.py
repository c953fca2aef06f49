"""The error function, softplus and GELU's gate: rounded down exactly, or in floats.

The floors come from Arb's ball arithmetic (Johansson, 2017). The floats come from tables of Taylor
coefficients, and so owe nothing to the C library.
"""

import functools
from collections.abc import Callable

import numpy as np
from flint import arb

from certsep.exact.float_view import Floats
from certsep.exact.precision import working_precision

_STEPS, _DEGREE = 16, 14  # rows of a table for each unit, and its polynomials' degree


def erf_floor(top: int, bottom: int, precision: int) -> int:
    """Return floor(erf(top / bottom) * 2**precision)."""
    if top <= 0:
        return top and -1 - erf_floor(-top, bottom, precision)
    if top * top >= precision * bottom * bottom:  # 1 - erf(t) < exp(-t²)
        return (1 << precision) - 1
    return _floor(arb.erf, top, bottom, precision)


def excess_floor(top: int, bottom: int, precision: int) -> int:
    """Do the same for log(1 + exp(-|t|)), by which softplus exceeds ReLU."""
    if abs(top) >= precision * bottom:
        return 0
    return _floor(lambda t: t.exp().log1p(), -abs(top), bottom, precision)


def gate_floor(top: int, bottom: int, precision: int) -> int:
    """Do the same for (1 + tanh(√(2/π) (t + 0.044715 t³))) / 2."""
    if top >= 0:
        return (
            (1 << precision) - 1 - gate_floor(-top, bottom, precision)
            if top
            else 1 << precision - 1
        )
    if -top >= precision * bottom:
        return 0
    return _floor(_gate, top, bottom, precision)


def _gate(t: arb) -> arb:
    return 1 / (1 + (-(8 / arb.pi()).sqrt() * (t + t * t * t * 44715 / 10**6)).exp())


def _floor(function: Callable[[arb], arb], top: int, bottom: int, precision: int) -> int:
    bits = precision + 48
    while True:
        with working_precision(bits):
            floor = (function(arb(top) / bottom) * (1 << precision)).floor().unique_fmpz()
        if floor is not None:
            return int(floor)
        bits *= 2


def erf_in_floats(values: Floats) -> Floats:
    """Return the error function of each finite float, to within 16u."""
    return np.asarray(np.copysign(_from_table(_table(_erf_series, 7), values), values))


def excess_in_floats(values: Floats) -> Floats:
    """Return log(1 + exp(-|t|)) for each finite float, to within 16u."""
    return _from_table(_table(_excess_series, 44), values)


def _from_table(table: Floats, values: Floats) -> Floats:
    """Evaluate at each size, which is parted exactly. Past its table, neither function moves by u.

    Both are below 3 in size within 1 of the positive axis, so by Cauchy's estimate no coefficient
    exceeds 3. The tail is then below u, and Horner's rule errs by under 12u.
    """
    rests = np.minimum(np.abs(values), (table.shape[1] - 1) / _STEPS)
    leading = (_STEPS * rests).astype(np.intp)
    rests -= leading / _STEPS
    total = np.zeros(values.shape)
    for coefficients in table[::-1]:
        total *= rests
        total += coefficients[leading]
    return total


@functools.cache
def _table(series: Callable[[arb], list[arb]], stop: int) -> Floats:
    with working_precision(160):
        rows = [series(arb(k) / _STEPS) for k in range(stop * _STEPS + 1)]
    return np.array([[float(each.mid()) for each in row] for row in rows]).T.copy()


def _erf_series(t: arb) -> list[arb]:
    slopes = [arb(0), 2 * (-t * t).exp() / arb.pi().sqrt()]  # the slope g has g' = -2tg
    for k in range(1, _DEGREE):
        slopes.append(-2 * (t * slopes[-1] + slopes[-2]) / k)
    return [t.erf(), *(slopes[k] / k for k in range(1, _DEGREE + 1))]


def _excess_series(t: arb) -> list[arb]:
    slopes = [-1 / (1 + t.exp())]  # the slope g has g' = -g - g²
    for k in range(1, _DEGREE):
        square = sum(a * b for a, b in zip(slopes, reversed(slopes), strict=True))
        slopes.append(-(slopes[-1] + square) / k)
    return [(-t).exp().log1p(), *(each / k for k, each in enumerate(slopes, start=1))]
