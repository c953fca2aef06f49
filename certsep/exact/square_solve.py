"""FLINT's solve of one square system, in this process or in a child that runs this file."""

import marshal
import signal
import subprocess
import sys
from typing import cast

from flint import arb, arb_mat, ctx, fmpq_mat, fmpz_mat

SquareSystem = tuple[list[int], list[int], int | None]
Solution = tuple[list[int], int]


def solve(entries: list[int], right: list[int], precision: int | None) -> Solution:
    """Solve exactly, or roughly at a precision that is set already. Entries go by row."""
    size = len(right)
    if not size:
        return [], 1
    matrix, column = fmpz_mat(size, size, entries), fmpz_mat(size, 1, right)
    if precision is None:
        numerators, denominator = cast(fmpq_mat, matrix.solve(column)).numer_denom()
        return list(map(int, numerators.entries())), int(denominator)
    near = arb_mat(matrix).solve(arb_mat(column), algorithm="approx")
    return over_a_power_of_two(near.entries())


def over_a_power_of_two(values: list[arb]) -> Solution:
    """Write the midpoints of these balls as integers over one denominator."""
    parts = [tuple(map(int, value.mid().man_exp())) for value in values]
    lowest = min(0, *(exponent for _, exponent in parts))
    return [mantissa << (exponent - lowest) for mantissa, exponent in parts], 1 << -lowest


def solve_in_child(system: SquareSystem, seconds: float) -> Solution:
    """Solve in a process that Ctrl-C or the time limit ends; the latter raises TimeoutError."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", __file__],
            input=marshal.dumps(system),
            capture_output=True,
            timeout=seconds if seconds < 10**6 else None,  # a longer wait overflows the timer
            check=True,
        )
        numerators, denominator = marshal.loads(child.stdout)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    except (OSError, EOFError, ValueError, subprocess.CalledProcessError):
        # No child can run here, or the system is singular, which this call reports.
        return solve(*system)
    return numerators, denominator


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    given = marshal.loads(sys.stdin.buffer.read())
    ctx.prec = given[-1] or ctx.prec
    sys.stdout.buffer.write(marshal.dumps(solve(*given)))
