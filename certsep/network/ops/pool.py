"""Max pooling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certsep.exact.estimates import Estimate
from certsep.exact.intervals import Intervals
from certsep.exact.sparse_matrix import SparseMatrix
from certsep.network.ops.operator import Names, Operator, Parts, by_row_and_neuron


@dataclass(frozen=True, eq=False)
class MaxPool(Operator):
    """Each output is the greatest input among the columns of its row of `groups`."""

    groups: SparseMatrix
    is_rational = True

    def parts(self) -> Parts:
        return Parts("maxpool", (), (self.groups,))

    def fits(self, *widths: int) -> bool:
        return widths == (self.groups.n_columns,)

    def width(self, *widths: int) -> int:
        return self.groups.n_rows

    def enclose(self, *boxes: Intervals, precision: int) -> Intervals:
        return boxes[0].through(self._greatest)

    def identify(self, *names: Names) -> Names:
        members = (tuple(columns.tolist()) for columns, _ in self.groups.nonzeros())
        return by_row_and_neuron(names[0], list(members))

    def estimate(self, *estimates: Estimate) -> Estimate:
        return Estimate(*map(self._greatest, estimates[0]))  # a maximum errs as its worst member

    def _greatest(self, table: NDArray[Any]) -> NDArray[Any]:
        columns, starts = self.groups.columns, self.groups.starts
        found = table[..., columns[starts[:-1]]]
        for step in range(1, self.groups.most_terms):
            members = columns[np.minimum(starts[:-1] + step, starts[1:] - 1)]
            np.maximum(found, table[..., members], out=found)
        return found
