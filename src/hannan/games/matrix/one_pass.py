"""Both products with a dense matrix from one reading of it, for one match or for many."""

import numpy as np

from hannan import _parallel
from hannan._jit import kernel
from hannan._vectors import Matrix, Vector
from hannan.games.matrix.products import Array

# The inner loop both sums and stores. On shorter rows its last bits would depend on where the vectors lie.
SHORTEST_ROW = 64

_ENTRIES_PER_TASK = 2**20
_FEWEST_ROWS = 256  # With fewer in a task, adding up the tasks' sums would show.
_ROWS_IN_CACHE = 16


@kernel
def both_products(
    dots: Vector, sums: Vector, matrix: Array, across: Vector, down: Vector, factor: float
) -> None:
    """dots = factor · matrix · across and sums −= factor · down · matrix

    It takes a row from each quarter at a time, since four long streams are fetched faster than many short.
    """
    last, quarter = len(dots) - 1, (len(dots) + 3) // 4
    for i in range(quarter):
        i1, i2, i3 = i + quarter, i + 2 * quarter, i + 3 * quarter
        counts1, counts2, counts3 = i1 <= last, i2 <= last, i3 <= last
        i1, i2, i3 = min(i1, last), min(i2, last), min(i3, last)
        r0, r1, r2, r3 = matrix[i], matrix[i1], matrix[i2], matrix[i3]
        w0, w1, w2, w3 = down[i], down[i1] * counts1, down[i2] * counts2, down[i3] * counts3
        s0 = s1 = s2 = s3 = 0.0
        for j in range(len(across)):
            s0 += r0[j] * across[j]
            s1 += r1[j] * across[j]
            s2 += r2[j] * across[j]
            s3 += r3[j] * across[j]
            sums[j] -= factor * (w0 * r0[j] + w1 * r1[j] + w2 * r2[j] + w3 * r3[j])
        dots[i], dots[i1], dots[i2], dots[i3] = factor * s0, factor * s1, factor * s2, factor * s3


def products_of_many(matrix: Array, across: Matrix, down: Matrix, factor: float) -> tuple[Matrix, Matrix]:
    """The dots and the sums of `both_products` for each row of `across` and `down`, on every thread."""
    dots = np.empty_like(down)

    def partial_sums(run: slice) -> Matrix:
        sums = np.zeros_like(across)
        _share_rows(dots, sums, matrix, across, down, factor, run.start, run.stop)
        return sums

    runs = _parallel.blocks(len(matrix), max(_FEWEST_ROWS, _ENTRIES_PER_TASK // matrix.shape[1]))
    return dots, sum(_parallel.spread(partial_sums, runs), start=np.zeros_like(across))


@kernel
def _share_rows(
    dots: Matrix,
    sums: Matrix,
    matrix: Array,
    across: Matrix,
    down: Matrix,
    factor: float,
    first: int,
    stop: int,
) -> None:
    for top in range(first, stop, _ROWS_IN_CACHE):
        end = min(top + _ROWS_IN_CACHE, stop)
        for k in range(len(dots)):
            both_products(dots[k][top:end], sums[k], matrix[top:end], across[k], down[k][top:end], factor)
