"""The products of a sparse matrix with the two players' plans."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan._jit import part, state
from hannan._vectors import Offsets, Vector, fill

Indices = NDArray[np.uint32]


@state
class SparseRows(NamedTuple):
    """A matrix in compressed rows. Unsigned indices spare the compiled loop a test for negative ones."""

    start: Offsets
    position: Indices
    entry: Vector

    def combine(self, weights: Vector, sign: float, out: Vector) -> None:
        """out = sign · Σ weights[i] · row i"""
        fill(out, 0.0)
        for i in range(len(weights)):
            if weights[i] != 0.0:
                weight = sign * weights[i]
                position, entry = part(self.position, self.start, i), part(self.entry, self.start, i)
                for k in range(len(position)):
                    out[position[k]] += weight * entry[k]


@state
class SparsePayoff(NamedTuple):
    """Kept both by rows and by columns, so that each product skips whatever is not played."""

    rows: SparseRows
    columns: SparseRows

    def row_losses(self, column: Vector, out: Vector) -> None:
        self.columns.combine(column, -1.0, out)

    def column_losses(self, row: Vector, out: Vector) -> None:
        self.rows.combine(row, 1.0, out)


def sparse_payoff(matrix: Any) -> SparsePayoff:
    """The products with a SciPy sparse matrix of float64."""
    rows, columns = (
        SparseRows(layout.indptr.astype(np.int64), layout.indices.astype(np.uint32), layout.data)
        for layout in (matrix.tocsr(), matrix.tocsc())
    )
    return SparsePayoff(rows, columns)
