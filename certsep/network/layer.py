"""One layer of a network."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from certsep.exact.intervals import Affine, Greatest
from certsep.exact.matrix import Matrix
from certsep.exact.sparse import Sparse, nonzeros, numbers_of

KINDS = ("dense", "conv", "sparse", "maxpool")


@dataclass(frozen=True, eq=False, repr=False)
class Layer:
    """The layer ``activation(weight @ x + bias)``, or a pool.

    Attributes
    ----------
    activation : str
    kind : {"dense", "conv", "sparse", "maxpool"}
        The first three differ only in how they are stored. Each output of a pool is the activation
        of the greatest input among those that its row of `weight` marks with a 1.
    """

    _matrix: Matrix | Sparse
    _bias: Matrix  # one column
    activation: str
    kind: str = "dense"

    @cached_property
    def weight(self) -> tuple[tuple[int | Fraction, ...], ...]:
        """The exact weights, one row an output."""
        return tuple(map(tuple, self._weight.to_objects()))

    @cached_property
    def bias(self) -> tuple[int | Fraction, ...]:
        """The exact biases."""
        return tuple(self._bias.to_objects()[:, 0])

    @property
    def n_inputs(self) -> int:
        """The number of inputs."""
        return self._matrix.n_columns

    @property
    def n_outputs(self) -> int:
        """The number of outputs."""
        return self._matrix.n_rows

    @property
    def _weight(self) -> Matrix:
        """The weights with all their zeros, which is dear for a convolution."""
        return self._matrix if isinstance(self._matrix, Matrix) else self._matrix.to_dense()

    @property
    def _is_pool(self) -> bool:
        return self.kind == "maxpool"

    @property
    def _is_affine(self) -> bool:
        return self.activation == "linear" and not self._is_pool

    @property
    def _kind_in_problem_file(self) -> str:
        return "maxpool" if self._is_pool else "dense"

    def _before_activation(self) -> Affine | Greatest:
        """Prepare the map from boxes of inputs to what the activation is given."""
        if self._is_pool and isinstance(self._matrix, Sparse):
            return Greatest(self._matrix)
        return Affine(self._matrix, self._bias)

    def _neurons(self) -> list[Hashable]:
        """Give each output a key, shared with those that have the same weights and bias."""
        denominator = numbers_of(self._matrix).denominator

        def values(cells: list[float | Fraction]) -> tuple[float | Fraction, ...]:
            return tuple(cells if denominator == 1 else (Fraction(c) / denominator for c in cells))

        return [
            (tuple(columns.tolist()), values(cells.tolist()), bias)
            for (columns, cells), bias in zip(nonzeros(self._matrix), self.bias, strict=True)
        ]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layer):
            return NotImplemented
        mine, theirs = ((x._is_pool, x.activation, x.n_inputs, x._neurons()) for x in (self, other))
        return mine == theirs

    def __hash__(self) -> int:
        return hash((self.activation, self.bias))

    def __repr__(self) -> str:
        activation = "" if self._is_pool and self.activation == "linear" else f", {self.activation}"
        return f"<{self.kind} {self.n_inputs} -> {self.n_outputs}{activation}>"
