"""Operators that move cells, or do arithmetic on each by itself."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.errors import InputError
from certsep.exact.estimates import (
    LEAST_PRECISION,
    ROUNDOFF,
    UNDERFLOW,
    Estimate,
    as_floats,
    moderate,
)
from certsep.exact.intervals import Intervals
from certsep.exact.limbs import Integers
from certsep.exact.matrix import Matrix
from certsep.network.ops.affine import stretched
from certsep.network.ops.operator import Names, Operator, Parts, cell_by_cell
from certsep.runtime.limits import MAX_BITS

STEP = 2.0**-LEAST_PRECISION  # the most that rounding an end outwards adds to an error


@dataclass(frozen=True, eq=False)
class Select(Operator):
    """Each output is the input in its entry of `columns`, or zero where that is -1."""

    columns: Integers
    is_rational = is_linear = True

    def parts(self) -> Parts:
        return Parts("select", (self.columns,))

    def fits(self, *widths: int) -> bool:
        return len(widths) == 1 and -1 <= self.columns.min() <= self.columns.max() < widths[0]

    def width(self, *widths: int) -> int:
        return len(self.columns)

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        return boxes[0].through(self._taken)

    def identify(self, *names: Names) -> Names:
        return self._taken(names[0])

    def estimate(self, *estimates: Estimate) -> Estimate:
        return Estimate(*map(self._taken, estimates[0]))

    def _taken(self, table: NDArray[Any]) -> NDArray[Any]:
        found = table.take(self.columns, axis=-1)
        found[..., self.columns < 0] = 0
        return found


@dataclass(frozen=True, eq=False)
class Scale(Operator):
    """Each cell is multiplied by its factor, and then has its offset added."""

    factors: Matrix  # one row
    offsets: Matrix
    is_rational = is_linear = True

    def parts(self) -> Parts:
        return Parts("scale", (), (self.factors, self.offsets))

    def afresh(self) -> Operator:
        return Scale(self.factors.afresh().dense(), self.offsets.afresh().dense())

    def fits(self, *widths: int) -> bool:
        return widths == (self.factors.n_columns,)

    def width(self, *widths: int) -> int:
        return widths[0]

    @cached_property
    def _integers(self) -> list[tuple[Integers, int]]:
        return [each.over_one_denominator() for each in (self.factors, self.offsets)]

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        [box], ((factors, below), (offsets, own)) = boxes, self._integers
        common = np.lcm(box.denominators * below, own * np.ones((1, 1), dtype=object))
        stretch = common // (box.denominators * below)
        shift = offsets * (common // own) if offsets.any() else None

        def mapped(ends: Integers) -> Integers:
            ends = stretched(stretched(ends, factors), stretch)
            return ends if shift is None else ends + shift

        if box.is_point:
            return Intervals(values := mapped(box.low), values, common)
        low, high = mapped(box.low), mapped(box.high)
        falls = factors < 0
        return Intervals(np.where(falls, high, low), np.where(falls, low, high), common)

    def identify(self, *names: Names) -> Names:
        return cell_by_cell(names[0], self.factors.to_objects(), self.offsets.to_objects())

    def estimate(self, *estimates: Estimate) -> Estimate:
        [near], [factors], [offsets] = estimates, as_floats(self.factors), as_floats(self.offsets)
        # Each constant was rounded by at most 3u, and the product and the sum add u each.
        errors = np.abs(factors) * (near.errors + 8 * ROUNDOFF * moderate(near.sizes))
        errors += 8 * ROUNDOFF * np.abs(offsets) + UNDERFLOW
        varies = near.varies & (self.factors.values[0] != 0)
        return Estimate(near.values * factors + offsets, errors * (1 + 16 * ROUNDOFF), varies)


class Join(Operator):
    """The cells of several tensors, end to end."""

    is_rational = is_linear = True

    def parts(self) -> Parts:
        return Parts("join")

    def fits(self, *widths: int) -> bool:
        return bool(widths)

    def width(self, *widths: int) -> int:
        return sum(widths)

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        return _combined(np.hstack, boxes)

    def identify(self, *names: Names) -> Names:
        return np.hstack(names)

    def estimate(self, *estimates: Estimate) -> Estimate:
        return Estimate(*map(np.hstack, zip(*estimates, strict=True)))


class _Pairwise(Operator):
    def fits(self, *widths: int) -> bool:
        return len(widths) == 2 and widths[0] == widths[1]

    def width(self, *widths: int) -> int:
        return widths[0]

    def identify(self, *names: Names) -> Names:
        return cell_by_cell(*names)


class Add(_Pairwise):
    """The sum of two tensors."""

    is_rational = is_linear = True

    def parts(self) -> Parts:
        return Parts("add")

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        return _combined(lambda ends: ends[0] + ends[1], boxes)

    def estimate(self, *estimates: Estimate) -> Estimate:
        a, b = estimates
        errors = a.errors + b.errors + 2 * ROUNDOFF * moderate(a.sizes + b.sizes)
        return Estimate(a.values + b.values, errors * (1 + 8 * ROUNDOFF), a.varies | b.varies)


class Product(_Pairwise):
    """The product of two tensors, cell by cell. It is rounded, lest digits double at each one."""

    is_rational = False

    def parts(self) -> Parts:
        return Parts("product")

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        a, b = boxes
        # Where b keeps one sign, each end is one product, and signs tell which.
        rises = b.low >= 0
        first, last = np.where(rises, a.low, a.high), np.where(rises, a.high, a.low)
        low = first * np.where(first >= 0, b.low, b.high)
        high = last * np.where(last >= 0, b.high, b.low)
        at = ~rises
        at[at] = b.high[at] > 0
        low[at] = np.minimum(a.low[at] * b.high[at], a.high[at] * b.low[at])
        high[at] = np.maximum(a.low[at] * b.low[at], a.high[at] * b.high[at])
        box = rounded(Intervals(low, high, a.denominators * b.denominators), precision)
        if max(box.high.max(), -box.low.min()).bit_length() > MAX_BITS:
            raise InputError(f"a product in the network passes the limit of {MAX_BITS:,} bits")
        return box

    def estimate(self, *estimates: Estimate) -> Estimate:
        a, b = estimates
        sizes = moderate(a.sizes), moderate(b.sizes)
        errors = sizes[0] * b.errors + sizes[1] * a.errors + 2 * ROUNDOFF * sizes[0] * sizes[1]
        errors = (errors + STEP) * (1 + 16 * ROUNDOFF)
        return Estimate(a.values * b.values, errors, a.varies | b.varies)


class Round(Operator):
    """The identity. Given a precision it rounds outwards, to keep a deep network's ends short."""

    is_rational = is_linear = True

    def width(self, *widths: int) -> int:
        return widths[0]

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        return rounded(boxes[0], precision) if precision else boxes[0]

    def identify(self, *names: Names) -> Names:
        return names[0]

    def estimate(self, *estimates: Estimate) -> Estimate:
        [near] = estimates
        return near._replace(errors=(near.errors + STEP * (near.sizes > 0)) * (1 + 4 * ROUNDOFF))


def rounded(box: Intervals, precision: int) -> Intervals:
    """Round outwards to multiples of 2**-precision."""
    one, below = 1 << precision, box.denominators
    if all(each.bit_count() == 1 and each >= one for each in below.flat):  # a shift is far quicker
        shifts = np.frompyfunc(int.bit_length, 1, 1)(below) - precision - 1
        low, high = box.low >> shifts, box.high + (below // one - 1) >> shifts
    else:
        low, high = (box.low << precision) // below, -((-box.high << precision) // below)
    return Intervals(low, high, np.full(below.shape, one, dtype=object))


def _combined(increasing: Any, boxes: tuple[Intervals, ...]) -> Intervals:
    """Apply an increasing map to the ends of several boxes, over each row's common denominator."""
    common = np.lcm.reduce([box.denominators for box in boxes])
    factors = [common // box.denominators for box in boxes]
    low = increasing(list(map(stretched, (box.low for box in boxes), factors)))
    if all(box.is_point for box in boxes):
        return Intervals(low, low, common)
    high = increasing(list(map(stretched, (box.high for box in boxes), factors)))
    return Intervals(low, high, common)
