"""A game whose payoffs are a sparse matrix."""

import functools
import math
from typing import Any

import numpy as np

from hannan import _parallel
from hannan._jit import exact_kernel, kernel, larger, part
from hannan._jit.lanes import LANES, first_lane, full, load
from hannan._vectors import Matrix, Offsets, Vector
from hannan.games.game import COLUMN, ROW, Finisher, Lesson, Pair
from hannan.games.matrix import limits
from hannan.games.matrix.balance import ScaledSeats, balanced
from hannan.games.matrix.normal_form import Labels
from hannan.games.matrix.products import Array, read_only
from hannan.games.matrix.readable import ReadableGame
from hannan.games.matrix.sparse_finish import SparseFinish
from hannan.games.sparse_payoff import SparsePayoff, SparseRows, sparse_payoff

MAX_ACTIONS = 10**8
# A game is finished sparsely if more than this share of its payoffs are equal.
MOSTLY = 0.93
_READS_PER_ENTRY = 12
# A dense matrix is read this many entries at a time, and no more than this many differences are kept.
_ENTRIES_PER_RUN, _MOST_DIFFERENCES = 2**20, 2**21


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
        stored = self.matrix.data
        known = stored[0] if self.entries == math.prod(self.shape) else 0.0
        return float(stored.min(initial=known)), float(stored.max(initial=known))

    def lesson(self, tolerance: float | None) -> Lesson:
        unit = limits.unit(*self.payoff_limits)
        payoff = SparsePayoff(*(lines._replace(entry=lines.entry / unit) for lines in self.payoff))
        return Lesson(payoff, unit, seats=ScaledSeats(self.steps), reads=_READS_PER_ENTRY * self.entries)

    def finisher(self, tolerance: float | None) -> Finisher:
        sparse = self.entries < (1 - MOSTLY) * math.prod(self.shape)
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
        (rows, columns), (m, n) = self.payoff, self.shape
        return _extremes(np.minimum, rows, n), _extremes(np.maximum, columns, m)

    def transposed(self) -> "SparseGame":
        return SparseGame(self.matrix.T, *self.given_labels[::-1])

    def block(self, rows: Offsets, columns: Offsets) -> Matrix:
        side = ROW if len(rows) <= len(columns) else COLUMN  # The one with fewer lines to read.
        lines, across = (rows, columns) if side == ROW else (columns, rows)
        out, places = np.zeros((len(lines), len(across))), np.full(self.shape[1 - side], -1)
        places[across] = np.arange(len(across))
        _gather(self.payoff[side], lines, places, out)
        return out if side == ROW else np.ascontiguousarray(out.T)

    def weigh(self, row: Vector, column: Vector, offset: float) -> tuple[Pair, float]:
        by_row, by_column = np.empty(len(row)), np.empty(len(column))
        size = _weigh(self.payoff.rows, row, column, int(np.count_nonzero(column)), offset, by_row)
        _weigh(self.payoff.columns, column, row, int(np.count_nonzero(row)), offset, by_column)
        return (by_row, by_column), size


def differences(matrix: Array, usual: float) -> SparseGame | None:
    """The game of a dense matrix less its usual payoff, or None if too many payoffs differ from that."""
    import scipy.sparse

    (m, n), room = matrix.shape, min(int((1 - MOSTLY) * matrix.size), _MOST_DIFFERENCES)
    start, columns, entries = np.zeros(m + 1, np.int32), np.empty(room + n, np.int32), np.empty(room + n)
    for run in _parallel.blocks(m, max(1, _ENTRIES_PER_RUN // n)):
        lines = read_only(np.ascontiguousarray(matrix[run], np.float64))
        if not _compress(lines, usual, start[run.start :], columns, entries):
            return None
    return SparseGame(scipy.sparse.csr_array((entries[: start[m]], columns[: start[m]], start), (m, n)))


def _extremes(worse: np.ufunc, lines: SparseRows, width: int) -> Vector:
    """The least or the greatest payoff in each line, counting the zeros that are not stored."""
    lengths = np.diff(lines.start)
    extremes = np.zeros(len(lengths))
    extremes[lengths > 0] = worse.reduceat(lines.entry, lines.start[:-1][lengths > 0])
    return np.where(lengths < width, worse(extremes, 0.0), extremes)


@kernel
def _compress(matrix: Matrix, usual: float, start: Array, columns: Array, entries: Vector) -> bool:
    """Write the differences as compressed rows, from start[0] on. False once another row may not fit."""
    count, width = np.uint64(start[0]), matrix.shape[1]
    for i in range(len(matrix)):
        line = matrix[i]
        for first in range(0, width, LANES):
            if first + LANES > width or first_lane(full(0.0) < abs(load(line, first) - usual)) < LANES:
                for j in range(first, min(first + LANES, width)):
                    columns[count], entries[count] = j, line[j] - usual
                    count += np.uint64(line[j] != usual)
        start[i + 1] = count
        if count + width > len(entries):
            return False
    return True


@kernel
def _gather(lines: SparseRows, chosen: Offsets, places: Offsets, out: Matrix) -> None:
    for i in range(len(chosen)):
        for k in range(lines.start[chosen[i]], lines.start[chosen[i] + 1]):
            if places[lines.position[k]] >= 0:
                out[i, places[lines.position[k]]] = lines.entry[k]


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
