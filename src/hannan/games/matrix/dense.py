"""A game whose payoffs are an array in memory, or in a mapped file."""

import functools
from typing import Any

import numpy as np

from hannan import _parallel
from hannan._jit import kernel
from hannan._vectors import Matrix, Offsets, Vector
from hannan.games.equilibrium import Equilibrium
from hannan.games.game import Finisher, Lesson, Pair, Payoff
from hannan.games.matrix import limits, small
from hannan.games.matrix.balance import ScaledSeats, balanced
from hannan.games.matrix.normal_form import Labels
from hannan.games.matrix.payoffs import DensePayoff, HugePayoff, RoundedPayoff, rounded
from hannan.games.matrix.products import Array, add_sizes, read_only, survey, weigh
from hannan.games.matrix.readable import ReadableGame
from hannan.games.matrix.sparse import MOSTLY, SparseGame, differences
from hannan.games.matrix.sparse_finish import SparseFinish

# Up to this size a matrix is put in float64 and row order, so that only one kind of array is compiled for.
_MOST_CONVERTED = 2**21
# Up to this size a float64 matrix in memory is learned from a rounded copy, which takes as much memory again.
_MOST_ROUNDED = 2**24
_ENTRIES_PER_TASK = 2**23
_ROWS_PER_SUM = 4096
_SAMPLED = 31
_FLOAT = np.dtype(np.float64)


class DenseGame(ReadableGame):
    """Payoffs that `matrix_game` has found to be a real matrix."""

    def __init__(
        self, matrix: Array, row_labels: Labels | None = None, column_labels: Labels | None = None
    ) -> None:
        super().__init__(matrix.shape, row_labels, column_labels)
        self._given = matrix

    @functools.cached_property
    def matrix(self) -> Array:
        """The payoffs, read-only. A large one is the caller's own, in its own type and order."""
        small_enough = self.entries <= _MOST_CONVERTED
        return read_only(np.ascontiguousarray(self._given, np.float64) if small_enough else self._given)

    @property
    def _may_copy(self) -> bool:
        in_memory = self.matrix.dtype == np.float64 and not isinstance(self._given, np.memmap)
        return self.entries <= (
            _MOST_ROUNDED if in_memory and self.entries > _MOST_CONVERTED else _MOST_CONVERTED
        )

    @functools.cached_property
    def _flipped(self) -> bool:
        return self.entries > _MOST_CONVERTED and abs(self.matrix.strides[0]) < abs(self.matrix.strides[1])

    @functools.cached_property
    def _lines(self) -> Array:
        """The matrix or its transpose, whichever has its rows in one piece."""
        return self.matrix.T if self._flipped else self.matrix

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return DenseGame, (self.matrix, *self.given_labels)

    def _runs(self) -> list[slice]:
        m, n = self._lines.shape
        return _parallel.blocks(m, min(_ROWS_PER_SUM, _ENTRIES_PER_TASK // n))

    def _ordered(self, across: Vector, down: Vector) -> Pair:
        """Two vectors that go with the stored lines and across them, as the row's and the column's."""
        return (down, across) if self._flipped else (across, down)

    @functools.cached_property
    def _survey(self) -> tuple[Pair, Pair, float]:
        """Each action's worst payoff for its player, its mean payoff, and the largest absolute payoff."""
        sign = -1.0 if self._flipped else 1.0

        def part(run: slice) -> tuple[Vector, Vector, float]:
            lines = self._lines[run]
            worst, sums = np.empty((2, sum(lines.shape)))
            return worst, sums, survey(lines, sign, worst, sums)

        m, n = self._lines.shape
        least, greatest, along, across, size = np.empty(m), np.full(n, -np.inf), np.empty(m), np.zeros(n), 0.0
        runs = self._runs()
        for run, (ends, sums, largest) in zip(runs, _parallel.spread(part, runs), strict=True):
            least[run], along[run], size = ends[:-n], sums[:-n], max(size, largest)
            if size > limits.LARGEST:
                limits.refuse(self.matrix)
            np.maximum(greatest, ends[-n:], out=greatest)
            across += sums[-n:]
        worst = self._ordered(sign * least, sign * greatest)
        return worst, self._ordered(along / n, across / m), size

    def check(self) -> None:
        """Refuse payoffs that are not finite, or whose differences float64 cannot hold."""
        if self.entries <= _ROWS_PER_SUM:  # The same survey, without the bookkeeping that would dwarf it.
            size = survey(self.matrix, 1.0, np.empty(sum(self.shape)), np.empty(sum(self.shape)))
        else:
            size = self._survey[2]
        if not limits.within(size):
            limits.refuse(self.matrix)

    @property
    def payoff(self) -> Payoff:
        if self.entries <= _MOST_CONVERTED:
            return DensePayoff(self.matrix)
        return HugePayoff(self._lines, self._flipped)

    @property
    def payoff_limits(self) -> tuple[float, float]:
        least, greatest = self._survey[0]
        return float(least.min()), float(greatest.max())

    def worst_payoffs(self) -> Pair:
        return self._survey[0]

    def mean_payoffs(self) -> Pair:
        return self._survey[1]

    @functools.cached_property
    def _sample(self) -> Matrix:
        return self.block(*(np.linspace(0, length - 1, _SAMPLED, dtype=np.int64) for length in self.shape))

    @functools.cached_property
    def _usual(self) -> float:
        return float(np.sort(self._sample, axis=None)[_SAMPLED**2 // 2])

    @functools.cached_property
    def _unusual(self) -> SparseGame | None:
        """The same game less its usual payoff, if nearly all are that one."""
        if not self._may_copy or np.mean(self._sample == self._usual) <= MOSTLY:
            return None
        return differences(self.matrix, self._usual)

    @functools.cached_property
    def steps(self) -> Pair:
        return self._unusual.steps if self._unusual else balanced(self.shape, self._line_sizes)

    def finisher(self, tolerance: float | None) -> Finisher:
        return SparseFinish(self, self._unusual, tolerance) if self._unusual else super().finisher(tolerance)

    def lesson(self, tolerance: float | None) -> Lesson:
        if self._unusual:
            return self._unusual.lesson(tolerance)
        least, greatest = self.payoff_limits
        unit = greatest - least or 1.0
        seats = ScaledSeats(self.steps)
        if not self._may_copy:
            return Lesson(HugePayoff(self._lines, self._flipped, 1 / unit), unit, seats=seats)
        lines, across, sums = rounded(self._lines, self._usual, 1 / unit)
        return Lesson(RoundedPayoff(*self._ordered(lines, across), sums), unit, seats=seats)

    def _line_sizes(self, row: Vector, column: Vector) -> Pair:
        """The two products with the payoffs' distances from their median."""
        first, second = self._ordered(row, column)
        along, across, usual = np.empty(len(first)), np.zeros(len(second)), self._usual

        def part(run: slice) -> Vector:
            sums = np.zeros(len(second))
            add_sizes(self._lines[run], usual, first[run], second, along[run], sums)
            return sums

        for sums in _parallel.spread(part, self._runs()):
            across += sums
        return self._ordered(along, across)

    def transposed(self) -> "DenseGame":
        return DenseGame(self._given.T, *self.given_labels[::-1])

    def whole(self) -> Matrix:
        return self.matrix.astype(np.float64, copy=False)

    def certify(self, row_plan: Vector, column_plan: Vector) -> Equilibrium:
        if not small.is_small(self.shape):
            return super().certify(row_plan, column_plan)
        return small.unpack(
            self, small.certify(self.matrix, row_plan / row_plan.sum(), column_plan / column_plan.sum())
        )

    def offset(self, row: Vector, column: Vector) -> float:
        return float(self.matrix[row.argmax(), column.argmax()])

    def block(self, rows: Offsets, columns: Offsets) -> Matrix:
        if (len(rows), len(columns)) == self.shape and self.matrix.dtype == np.float64:
            return self.matrix
        lines, across = (columns, rows) if self._flipped else (rows, columns)
        out = np.empty((len(lines), len(across)))
        _gather(self._lines, lines, across, out)
        return np.ascontiguousarray(out.T) if self._flipped else out

    def weigh(self, row: Vector, column: Vector, offset: float) -> tuple[Pair, float]:
        first, second = self._ordered(row, column)
        played, along, across, size = np.flatnonzero(second), np.empty(len(first)), np.zeros(len(second)), 0.0

        def part(run: slice) -> tuple[Vector, float]:
            sums = np.empty(len(second))
            return sums, weigh(self._lines[run], first[run], second, played, offset, along[run], sums)

        for sums, largest in _parallel.spread(part, self._runs()):
            across += sums
            size = max(size, largest)
        return self._ordered(along, across), size


def solve_at_once(payoffs: Array) -> Equilibrium | None:
    """The exact answer for a small array of floats; or None, if it needs any more checks or work."""
    shape = payoffs.shape
    if payoffs.dtype != _FLOAT or len(shape) != 2 or 0 in shape or not small.is_small(shape):
        return None
    answer, size = small.solve(payoffs, shape)
    result = small.unpack(DenseGame(payoffs), answer)
    return result if limits.within(size) and result.gap <= result.tolerance else None


@kernel
def _gather(matrix: Array, rows: Offsets, columns: Offsets, out: Matrix) -> None:
    for i in range(len(rows)):
        source, line = matrix[rows[i]], out[i]
        for j in range(len(columns)):
            line[j] = source[columns[j]]
