"""How steep the sigmoids of Min and Chung's network must be."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Literal

from certsep.claims.cells.structure import Table
from certsep.errors import InputError
from certsep.exact.arguments import choice, positive, rational_rows, shown
from certsep.exact.convert import is_sequence
from certsep.exact.real import Number, compare, exp, log, real, to_fraction
from certsep.theory.quantity import Quantity, rounded_up

Rule = Literal["paper", "range", "one-hot", "widths"]
RULES = ("paper", "range", "one-hot", "widths")


def sigmoid_scale(
    targets: Any, delta: Any, epsilon: Any, rule: Rule = "paper", *, width: Any = None
) -> Quantity:
    """Return a scale c at which Theorem 2.1's network is within ε of its targets. It rounds up.

    The network is ``g(x) = Σ W_l sigmoid(c(a·x - b_l))``, with ``W_l = Y_l - Y_(l-1)`` and
    ``Y_0 = 0``. Where a rule's formula is negative or undefined, 0 is enough and is returned.

    Parameters
    ----------
    targets : list of k rows, or of k numbers
        Y: the output that is wanted on each interval, in order.
    delta, epsilon : number
    rule : {"paper", "range", "one-hot", "widths"}
        ``"paper"`` is equation (4), ``ln(√k · greatest column norm of W / ε) / δ``. The others are
        certsep's own and tighter; ``docs/sigmoid.md`` derives them. ``"one-hot"`` needs one-hot
        targets and ε ≥ 1/2, and ``"widths"`` needs `width`.
    width : number, optional
        The least distance between neighbouring boundaries.

    Examples
    --------
    >>> targets = [[1, 0], [0, 1], [1, 0]]
    >>> [sigmoid_scale(targets, 0.25, 0.5, rule, width=1).digits(4) for rule in RULES]
    ['7.168', '4.395', '4.395', '2.375']
    """
    rows, rule = as_rows("targets", targets), choice("rule", rule, RULES)  # type: ignore[assignment]
    gap, error = positive("delta", delta), positive("epsilon", epsilon)
    if rule == "widths":
        if width is None or (span := positive("width", width)) < 2 * gap:
            raise InputError(
                f"the rule 'widths' needs a width of at least twice delta, {shown(2 * gap)}"
            )
        return rounded_up(_by_widths(rows, span / gap - 1, error) / gap)
    if rule == "one-hot":
        if 2 * error < 1 or not all(sum(row) == 1 and set(row) <= {0, 1} for row in rows):
            raise InputError("the rule 'one-hot' needs one-hot targets, and epsilon of 1/2 or more")
        return rounded_up(log(3) / gap)
    columns = [(Fraction(0), *column) for column in zip(*rows, strict=True)]
    if rule == "range":
        growth, power = max(map(_greatest_pull, columns)) / error - 1, 1
    else:
        norms = (sum((b - a) ** 2 for a, b in itertools.pairwise(each)) for each in columns)
        growth, power = len(rows) * max(norms) / error**2, 2
    return rounded_up(log(growth) / (power * gap) if growth > 1 else real(0))


def as_rows(name: str, values: Any) -> Table:
    """Take a list of vectors of one length, or of single numbers."""
    listed = list(values) if is_sequence(values) else []
    rows = rational_rows(name, (row if is_sequence(row) else [row] for row in listed))
    if len(set(map(len, rows))) != 1 or not rows[0]:
        raise InputError(f"{name} must be a list of numbers, or of rows that have one length")
    return rows


def _greatest_pull(values: Sequence[Fraction]) -> Fraction:
    """Return the greatest sum of a value's distances to the furthest on either side."""

    def furthest(run: Sequence[Fraction]) -> list[Fraction]:
        ends = zip(run, itertools.accumulate(run, min), itertools.accumulate(run, max), strict=True)
        return [max(value - low, high - value) for value, low, high in ends]

    sides = zip(furthest(values)[1:], furthest(values[::-1])[-2::-1], strict=True)
    return max(left + right for left, right in sides)


def _by_widths(rows: Table, far: Fraction, error: Fraction) -> Fraction:
    """Bisect for cδ, where the further boundary is `far` times as far away as the nearer."""
    spread = max(max(0, *column) - min(0, *column) for column in zip(*rows, strict=True))
    if spread <= error:
        return Fraction(0)

    def outside(product: Fraction) -> Number:
        return 1 / (exp(product) + 1) + 1 / (exp(product * far) + 1)

    low, high = Fraction(0), Fraction(int(to_fraction(log(2 * spread / error), "up")) + 1)
    while high - low > high / 2**24:
        middle = (low + high) / 2
        is_enough = compare(outside(middle), error / spread) <= 0
        low, high = (low, middle) if is_enough else (middle, high)
    return high
