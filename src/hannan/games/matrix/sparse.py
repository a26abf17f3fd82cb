"""A game whose payoffs are a sparse matrix."""

import functools
import math
from typing import Any

import numpy as np

from hannan._jit import exact_kernel, larger, part
from hannan._vectors import Matrix, Offsets, Vector
from hannan.games.game import COLUMN, Finisher, Lesson, Pair
from hannan.games.matrix import limits
from hannan.games.matrix.balance import ScaledSeats, balanced
from hannan.games.matrix.normal_form import Labels
from hannan.games.matrix.readable import ReadableGame
from hannan.games.matrix.sparse_finish import SparseFinish
from hannan.games.sparse_payoff import SparsePayoff, SparseRows, sparse_payoff

MAX_ACTIONS = 10**8
# A game is finished sparsely if more than this share of its payoffs are equal.
MOSTLY = 0.93
_READS_PER_ENTRY = 12


class SparseGame(ReadableGame):
    """Payoffs in any of SciPy's sparse formats.

    Attributes:
        matrix: The payoffs, as compressed rows of float64.
    """

    # Even play alone comes within 1e-4 of the range in a large sparse game.
    accuracy = 1e-6

    def __init__(
        self, matrix: Any, row_labels: Labels | None = None, column_labels: Labels | None = None
    ) -> None:
        import scipy.sparse

        if max(matrix.shape) > MAX_ACTIONS:
            raise ValueError(f"a player has {max(matrix.shape):,} actions, past the limit of {MAX_ACTIONS:,}")
        super().__init__(matrix.shape, row_labels, column_labels)
        if hasattr(matrix, "check_format"):  # SciPy's own conversions trust the indices.
            matrix = matrix.copy()
            matrix.check_format()
            if (np.diff(matrix.indptr) < 0).any():
                raise ValueError("the sparse matrix is damaged: its indptr decreases")
        self.matrix = scipy.sparse.csr_array(matrix.astype(np.float64, copy=False))
        self.matrix.sum_duplicates()
        self.matrix.eliminate_zeros()
        self.entries = self.matrix.nnz

    def check(self) -> None:
        """Refuse payoffs that are not finite, or whose differences float64 cannot hold."""
        sizes = np.abs(self.matrix.data)
        if not limits.within(sizes.max(initial=0.0)):
            k = sizes.argmax()
            row = int(self.matrix.indptr.searchsorted(k, side="right")) - 1
            limits.refuse_entry(self.matrix.data[k], (row, int(self.matrix.indices[k])))

    @functools.cached_property
    def payoff(self) -> SparsePayoff:
        return sparse_payoff(self.matrix)

    @functools.cached_property
    def payoff_limits(self) -> tuple[float, float]:
        return float(self.matrix.min()), float(self.matrix.max())

    def lesson(self, tolerance: float | None) -> Lesson:
        least, greatest = self.payoff_limits
        unit = greatest - least or 1.0
        payoff = SparsePayoff(*(lines._replace(entry=lines.entry / unit) for lines in self.payoff))
        return Lesson(payoff, unit, seats=ScaledSeats(self.steps), reads=_READS_PER_ENTRY * self.entries)

    def finisher(self, tolerance: float | None) -> Finisher:
        sparse = _is_sparse(self.entries, self.shape)
        return SparseFinish(self, self, tolerance) if sparse else super().finisher(tolerance)

    @functools.cached_property
    def steps(self) -> Pair:
        sizes = abs(self.matrix)
        transposed = sizes.T
        return balanced(self.shape, lambda row, column: (sizes @ column, transposed @ row))

    def worst_payoffs(self) -> Pair:
        return self._worst

    @functools.cached_property
    def _worst(self) -> Pair:
        return self.matrix.min(axis=1).toarray().ravel(), self.matrix.max(axis=0).toarray().ravel()

    def transposed(self) -> "SparseGame":
        return SparseGame(self.matrix.T, *self.given_labels[::-1])

    def offset(self, row: Vector, column: Vector) -> float:
        return float(self.matrix[row.argmax(), column.argmax()])

    def block(self, rows: Offsets, columns: Offsets) -> Matrix:
        return self.matrix[rows][:, columns].toarray()

    def weigh(self, row: Vector, column: Vector, offset: float) -> tuple[Pair, float]:
        by_row, by_column = np.empty(len(row)), np.empty(len(column))
        size = _weigh(self.payoff.rows, row, column, int(np.count_nonzero(column)), offset, by_row)
        _weigh(self.payoff.columns, column, row, int(np.count_nonzero(row)), offset, by_column)
        return (by_row, by_column), size


def differences(matrix: Matrix, usual: float) -> SparseGame | None:
    """The game of a dense matrix less its usual payoff, or None if that is not sparse."""
    import scipy.sparse

    places = np.flatnonzero(matrix != usual)
    if not _is_sparse(len(places), matrix.shape):
        return None
    width = matrix.shape[COLUMN]
    start = places.searchsorted(np.arange(0, matrix.size + 1, width))
    columns = places - places // width * width
    return SparseGame(scipy.sparse.csr_array((matrix.take(places) - usual, columns, start), matrix.shape))


def _is_sparse(entries: int, shape: tuple[int, ...]) -> bool:
    return entries < (1 - MOSTLY) * math.prod(shape)


@exact_kernel
def _weigh(lines: SparseRows, own: Vector, weights: Vector, played: int, offset: float, out: Vector) -> float:
    """out = (A − offset)·weights, for weights that sum to 1. Returns the largest |A − offset| in play."""
    size = 0.0
    for i in range(len(out)):
        total, error, peak, met = 0.0, 0.0, 0.0, 0
        position, entry = part(lines.position, lines.start, i), part(lines.entry, lines.start, i)
        for k in range(len(position) if len(position) >= played else 0):
            met += weights[position[k]] != 0.0
        # A line with no 0 in play may lie far from 0. Any other has the offset within its own range.
        shift = offset if met == played else 0.0
        for k in range(len(position)):
            weight = weights[position[k]]
            term = (entry[k] - shift) * weight - error
            total, error = total + term, ((total + term) - total) - term  # Kahan's summation.
            peak = larger(peak, abs(entry[k] - offset) if weight != 0.0 else 0.0)
        out[i] = total - (offset - shift)
        size = larger(size, larger(peak, abs(offset - shift)) if own[i] != 0.0 else 0.0)
    return size
