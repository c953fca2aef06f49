"""Sizes past which input is refused at once. ``docs/limits.md`` lists them for users."""

import math
from collections.abc import Sequence

from certsep.errors import InputError

MAX_CELLS = 10**9
MAX_DIGITS = 10_000
MAX_EXPONENT = 10_000
MAX_BITS = 2**20
MAX_FILE_BYTES = 2**30
MAX_TABLE_CELLS = 10**8
MAX_COLUMNS = 10**6
MAX_ROWS = 2 * 10**7
MAX_LINE_LENGTH = 2**25
MAX_WORKBOOK_BYTES = 2**28
MAX_HEX_DIGITS = 2**22
MAX_READOUT_BITS = 2**29
MAX_PRECISION = 2**13
MAX_GRID_CELLS = 2**12
MAX_RANDOM_CELLS = 10**8
MAX_TASKS = 5000
MAX_SHUFFLES = 100_000  # for all the questions of one control
MAX_JOINT_CLASSES = 100  # of one argmax layer, whose work grows with their cube
MAX_ROWS_BY_CLASSES = 10**7  # in a multinomial or ordinal regression
MAX_FITTED_WIDTH = 10_000  # of a max-margin layer

# One example's way through a network, since a few bytes can describe a convolution of any size.
# ``docs/networks.md`` lists these.
MAX_WIDTH = 2**20  # of one tensor
MAX_TENSOR_CELLS = 2 * 10**8  # in all tensors
MAX_CONNECTIONS = 5 * 10**7
MAX_PRODUCTS = 2 * 10**10  # in all convolutions

# One file for Coq. ``docs/coq.md`` lists these.
MAX_COQ_THEOREMS = 200
MAX_COQ_NUMBERS = 100_000
MAX_COQ_BITS = 2**14  # of one number, past which Coq's stack can overflow
MAX_COQ_TOTAL_BITS = 2**22
MAX_COQ_WORK = 2 * 10**10  # products of a bit with a bit


def require_cells(shape: Sequence[int], what: str, most: int | None = None) -> None:
    """Refuse an array of this shape if it would pass the limit on cells."""
    if math.prod(shape) > (most := most or MAX_CELLS):
        size = " x ".join(f"{length:,}" for length in shape)
        raise InputError(f"{what} has {size} cells; the limit is {most:,}")


def require_sides(n_rows: int, n_columns: int, what: str) -> None:
    """Refuse a table with too many rows or columns, however few of its cells are stored."""
    if n_columns > MAX_COLUMNS:
        raise InputError(f"{what} has more than the limit of {MAX_COLUMNS:,} columns")
    if n_rows > MAX_ROWS:
        raise InputError(f"{what} has more than the limit of {MAX_ROWS:,} rows")


def require_table(n_rows: int, n_columns: int, what: str) -> None:
    """Refuse a table that is built cell by cell, which a small file can ask for, if too large."""
    require_sides(n_rows, n_columns, what)
    require_cells((n_rows, n_columns), what, MAX_TABLE_CELLS)


def require_expansion(n_bytes: int, what: str, most: int | None = None) -> None:
    """Refuse packed data that would unpack to too many bytes."""
    most = most or MAX_FILE_BYTES
    if n_bytes > most:
        raise InputError(f"{what} expands past the limit of {most:,} bytes")
