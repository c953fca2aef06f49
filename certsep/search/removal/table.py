"""The distinct signed rows in floats, well conditioned and of length 1."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from certsep.exact.float_view import Floats
from certsep.exact.matrix import Indices
from certsep.exact.system import FilteredSystem
from certsep.runtime.deadline import Deadline
from certsep.search import tuning


@dataclass(frozen=True, eq=False)
class Table:
    """Row k stands for the system's row ``origins[k]`` and its copies, ``counts[k]`` in all.

    Neither a change of basis nor a row's length alters which rows overlap.
    """

    rows: Any  # dense or CSR
    origins: Indices
    counts: Indices
    places: Indices  # the row here of each of the system's
    _basis: Floats | None

    @classmethod
    def of(cls, system: FilteredSystem, first_copies: Indices, deadline: Deadline) -> Table:
        """Whiten the rows, unless they are wide and mostly zeros, which HiGHS can exploit."""
        origins, places, counts = np.unique(first_copies, return_inverse=True, return_counts=True)
        view, signs = system.view, system.signs[origins, None]
        cells, ones = view.block(origins), np.exp2(-view.row_exponents[origins, None])
        n_entries = cells.nnz if view.is_sparse else np.count_nonzero(cells)
        n_rows, width = cells.shape
        if width >= tuning.WALK_COLUMNS and n_entries < tuning.REMOVAL_SPARSE * n_rows * width:
            rows = sparse.hstack([sparse.csr_array(cells), sparse.csr_array(ones)]) * signs
            return cls(_of_length_one(rows).tocsr(), origins, counts, places, None)
        rows, basis = np.hstack([view.rows(origins), ones]) * signs, None
        for _ in range(tuning.WHITENINGS):
            deadline.tick("whitening the points")
            rows = _of_length_one(rows)
            _, sizes, axes = np.linalg.svd(np.linalg.qr(rows, "r"), full_matrices=False)
            is_seen = sizes > tuning.REMOVAL_RANK * sizes[0]
            change = axes[is_seen].T / sizes[is_seen]
            rows, basis = rows @ change, change if basis is None else basis @ change
        return cls(_of_length_one(rows), origins, counts, places, basis)

    @property
    def is_sparse(self) -> bool:
        return self._basis is None

    def normal(self, plane: Floats) -> Floats:
        """Return a plane's normal in the system's view."""
        return (plane if self._basis is None else self._basis @ plane)[:-1]


def _of_length_one(rows: Any) -> Any:
    return rows * (1 / np.sqrt(np.maximum((rows * rows).sum(axis=1), 1e-300)))[:, None]
