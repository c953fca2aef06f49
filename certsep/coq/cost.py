"""What an exported file would cost Coq, whose integers are lists of bits."""

import math
from dataclasses import dataclass

from certsep.coq.syntax import Table, length
from certsep.errors import InputError
from certsep.runtime import limits
from certsep.runtime.text import option


def shorter() -> str:
    """Say how to get a certificate that costs less."""
    return f"; {option('margin', 'bounds')} gives a certificate with shorter numbers"


def require_few(n_theorems: int) -> None:
    """Refuse a bundle of too many certificates."""
    _require(n_theorems, limits.MAX_COQ_THEOREMS, "theorems")


@dataclass
class Cost:
    """Running totals for one file. Each raises as soon as it passes its limit."""

    numbers: int = 0
    bits: int = 0
    work: int = 0

    def expect(self, numbers: int) -> None:
        """Require room for this many more numbers."""
        _require(self.numbers + numbers, limits.MAX_COQ_NUMBERS, "numbers or more")

    def count(self, numbers: int) -> None:
        """Add numbers, before they are made."""
        self.expect(numbers)
        self.numbers += numbers

    def read(self, table: Table, hint: str = "") -> int:
        """Add the bits of a table. Return those of an entry, over one common denominator."""
        values = [value for row in table for value in row]
        _require(
            max(map(length, values), default=0), limits.MAX_COQ_BITS, "bits in one number", hint
        )
        self.bits += sum(v.numerator.bit_length() + v.denominator.bit_length() for v in values)
        _require(self.bits, limits.MAX_COQ_TOTAL_BITS, "bits or more in its numbers", hint)
        common = 1
        for denominator in {value.denominator for value in values}:
            common = math.lcm(common, denominator)
            _require(
                common.bit_length(), limits.MAX_COQ_BITS, "bits or more in a common denominator"
            )
        sizes = ((v.numerator * common // v.denominator).bit_length() for v in values)
        return max(sizes, default=0)

    def multiply(self, times: int, bits: int, other_bits: int, hint: str = "") -> None:
        """Add products of numbers of these lengths."""
        self.work += times * bits * other_bits
        _require(self.work, limits.MAX_COQ_WORK, "bit products or more to compute", hint)

    def witness(self, parts: Table, rows: int, width: int, bits: int) -> None:
        """Add a witness's part, which multiplies this many rows and whose result is squared."""
        self.count(sum(map(len, parts)))
        own = self.read(parts, shorter())
        self.multiply(width, own, rows * bits + own, shorter())


def _require(found: int, most: int, what: str, hint: str = "") -> None:
    if found > most:
        raise InputError(
            f"this is too large for Coq: the file would have {found:,} {what}, "
            f"and the limit is {most:,}{hint}"
        )
