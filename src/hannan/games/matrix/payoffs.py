"""The products of a dense matrix with the two players' strategies."""

from typing import NamedTuple

import numpy as np

from hannan import _parallel
from hannan._jit import kernel, state
from hannan._vectors import Matrix, Vector, fill
from hannan.games.matrix.one_pass import both_products, products_of_many
from hannan.games.matrix.products import Array, add_rows

_ENTRIES_PER_TASK = 2**23
_SHORTEST_RUN = 4096
_FEWEST_ROWS = 256  # With fewer in a task, adding up the tasks' sums would show.


@state
class DensePayoff(NamedTuple):
    matrix: Matrix

    def row_losses(self, column: Vector, out: Vector) -> None:
        dot_rows(out, self.matrix, column, -1.0)

    def column_losses(self, row: Vector, out: Vector) -> None:
        fill(out, 0.0)
        add_rows(out, self.matrix, 0, row, 1.0)

    def both_losses(self, row: Vector, column: Vector, row_out: Vector, column_out: Vector) -> None:
        fill(column_out, 0.0)
        both_products(row_out, column_out, self.matrix, column, row, -1.0)


@kernel
def dot_rows(out: Vector, matrix: Array, weights: Vector, factor: float) -> None:
    """out = factor · matrix · weights, four rows at a time."""
    last = len(out) - 1
    for i in range(0, len(out), 4):
        i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        r0, r1, r2, r3 = matrix[i], matrix[i1], matrix[i2], matrix[i3]
        s0 = s1 = s2 = s3 = 0.0
        for j in range(len(weights)):
            s0 += r0[j] * weights[j]
            s1 += r1[j] * weights[j]
            s2 += r2[j] * weights[j]
            s3 += r3[j] * weights[j]
        out[i], out[i1], out[i2], out[i3] = factor * s0, factor * s1, factor * s2, factor * s3


class HugePayoff(NamedTuple):
    """The products of scale·matrix, or of its transpose if `flipped`, read where it lies by every thread."""

    matrix: Array
    flipped: bool
    scale: float = 1.0

    def row_losses(self, column: Vector, out: Vector) -> None:
        (self._down if self.flipped else self._across)(column, out, -self.scale)

    def column_losses(self, row: Vector, out: Vector) -> None:
        (self._across if self.flipped else self._down)(row, out, self.scale)

    def both_losses(self, row: Vector, column: Vector, row_out: Vector, column_out: Vector) -> None:
        (row_out[:],), (column_out[:],) = self.losses_of_many(row[None], column[None])

    def losses_of_many(self, rows: Matrix, columns: Matrix) -> tuple[Matrix, Matrix]:
        """`both_losses` for several matches, a row each, which share the pass."""
        if self.flipped:
            return products_of_many(self.matrix, rows, columns, self.scale)[::-1]
        return products_of_many(self.matrix, columns, rows, -self.scale)

    def _across(self, weights: Vector, out: Vector, factor: float) -> None:
        runs = _parallel.blocks(len(out), 4 * (1 + _ENTRIES_PER_TASK // (4 * len(weights))))
        _parallel.run(lambda run: dot_rows(out[run], self.matrix[run], weights, factor), runs)

    def _down(self, weights: Vector, out: Vector, factor: float) -> None:
        def partial_sum(run: slice) -> Vector:
            sums = np.zeros(len(out))
            add_rows(sums, self.matrix[run], 0, weights[run], factor)
            return sums

        def strip(run: slice) -> None:
            add_rows(out[run], self.matrix, run.start, weights, factor)

        out[:] = 0.0
        rows = _ENTRIES_PER_TASK // len(out)
        if rows >= _FEWEST_ROWS:
            for sums in _parallel.spread(partial_sum, _parallel.blocks(len(weights), rows)):
                out += sums
        else:
            width = max(_SHORTEST_RUN, _ENTRIES_PER_TASK // len(weights))
            _parallel.run(strip, _parallel.blocks(len(out), width))
