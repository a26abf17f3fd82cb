"""A game whose payoffs are an array in memory, or in a mapped file."""

import functools
from typing import Any

import numpy as np

from hannan._vectors import Matrix, Offsets, Vector
from hannan.games.equilibrium import Equilibrium
from hannan.games.game import Finisher, Lesson, Pair, Payoff
from hannan.games.matrix import limits, small, symmetry
from hannan.games.matrix.balance import ScaledSeats, balanced
from hannan.games.matrix.lines import Lines, Survey
from hannan.games.matrix.normal_form import Labels
from hannan.games.matrix.payoffs import DensePayoff, HugePayoff
from hannan.games.matrix.products import Array, read_only, survey
from hannan.games.matrix.readable import ReadableGame
from hannan.games.matrix.rounded import rounded_lesson
from hannan.games.matrix.sparse import MOSTLY, SparseGame, differences
from hannan.games.matrix.sparse_finish import SparseFinish
from hannan.games.search import Request, search

# Up to this size a matrix is put in float64 and row order, so that only one kind of array is compiled for.
_MOST_CONVERTED = 2**21
# Up to this size a matrix of 8-byte numbers in memory is learned from a copy, which takes no more than it.
_MOST_COPIED = 2**24
_READS_IN_PLACE = 2  # What a product with the matrix itself costs, in passes over a copy in float32.
_SAMPLED = 31
# Shares of the rows and of the columns. Even steps would keep meeting the diagonals of a band or a grid.
_UNEVEN = (np.arange(_SAMPLED) + np.arange(1, _SAMPLED + 1) * np.sqrt([[2], [3]]) % 1) / _SAMPLED
_WHOLE = 2.0**53  # Below this, float64 holds every integer.
_NUMBERS = "dfe?bBhHiIlLqQ"  # The types that float64 holds, if they are below that.


def solve_at_once(payoffs: Array) -> Equilibrium | None:
    """The exact answer for a small array; or None, if it needs any more checks or work."""
    shape = payoffs.shape
    if payoffs.dtype.char not in _NUMBERS or len(shape) != 2 or 0 in shape or not small.is_small(shape):
        return None
    answer, size = small.solve(payoffs, shape)
    result = small.unpack(DenseGame(payoffs), answer)
    return result if size < _WHOLE and limits.within(size) and result.gap <= result.tolerance else None


class DenseGame(ReadableGame):
    """Payoffs that `matrix_game` has found to be a real matrix."""

    def __init__(
        self, matrix: Array, row_labels: Labels | None = None, column_labels: Labels | None = None
    ) -> None:
        super().__init__(matrix.shape, row_labels, column_labels)
        self._given = matrix

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return DenseGame, (self.matrix, *self.given_labels)

    @functools.cached_property
    def matrix(self) -> Array:
        """The payoffs, read-only. A large one is the caller's own, in its own type and order."""
        converted = self.entries <= _MOST_CONVERTED
        return read_only(np.ascontiguousarray(self._given, np.float64) if converted else self._given)

    @functools.cached_property
    def _lines(self) -> Lines:
        down, across = map(abs, self.matrix.strides)
        flipped = self.entries > _MOST_CONVERTED and down < across
        return Lines(self.matrix.T if flipped else self.matrix, flipped)

    @property
    def _may_copy(self) -> bool:
        roomy = self._given.itemsize == 8 and not isinstance(self._given, np.memmap)
        return self.entries <= _MOST_CONVERTED or (roomy and self.entries <= _MOST_COPIED)

    @functools.cached_property
    def _survey(self) -> Survey:
        return self._lines.survey()

    def check(self) -> None:
        """Refuse payoffs that are not finite, or whose differences float64 cannot hold."""
        if small.is_small(self.shape):  # The same survey, without the bookkeeping that would dwarf it.
            size = survey(self.matrix, 1.0, np.empty(sum(self.shape)), np.empty(sum(self.shape)))
        else:
            size = self._survey.size
        if not limits.within(size):
            limits.refuse(self.matrix)

    @property
    def payoff(self) -> Payoff:
        return DensePayoff(self.matrix) if self.entries <= _MOST_CONVERTED else HugePayoff(*self._lines)

    @property
    def payoff_limits(self) -> tuple[float, float]:
        least, greatest = self._survey.worst
        return float(least.min()), float(greatest.max())

    def worst_payoffs(self) -> Pair:
        return self._survey.worst

    def mean_payoffs(self) -> Pair:
        return self._survey.means

    @functools.cached_property
    def _sample(self) -> Vector:
        """Payoffs from all over the matrix, in increasing order."""
        rows, columns = (np.arange(_SAMPLED) * (length - 1) // (_SAMPLED - 1) for length in self.shape)
        return np.sort(self._lines.block(rows, columns), axis=None)

    @property
    def _usual(self) -> float:
        return float(self._sample[len(self._sample) // 2])

    @functools.cached_property
    def _unusual(self) -> SparseGame | None:
        """The same game less its usual payoff, if nearly all are that one."""
        rows, columns = (_UNEVEN * np.array(self.shape)[:, None]).astype(np.int64)
        if np.count_nonzero(self._lines.block(rows, columns) == self._usual) <= MOSTLY * _SAMPLED**2:
            return None
        return differences(self.matrix, self._usual)

    @functools.cached_property
    def steps(self) -> Pair:
        if self._unusual:
            return self._unusual.steps
        return balanced(self.shape, functools.partial(self._lines.distances, self._usual))

    def shortcut(self) -> Equilibrium | None:
        quick = super().shortcut()
        classes = None if quick or self._unusual else symmetry.classes(self)
        if classes is None:
            return quick
        inner = search(DenseGame(symmetry.between(self, *classes)), Request())
        return self.certify(*map(symmetry.spread, (inner.row, inner.column), classes))

    def finisher(self, tolerance: float | None) -> Finisher:
        return SparseFinish(self, self._unusual, tolerance) if self._unusual else super().finisher(tolerance)

    def lesson(self, tolerance: float | None) -> Lesson:
        if self._unusual:
            return self._unusual.lesson(tolerance)
        unit, seats = limits.unit(*self.payoff_limits), ScaledSeats(self.steps)
        if self._may_copy:
            return rounded_lesson(self._lines, self._sample, unit, tolerance)._replace(seats=seats)
        return Lesson(
            HugePayoff(*self._lines, 1 / unit), unit, seats=seats, reads=_READS_IN_PLACE * self.entries
        )

    def transposed(self) -> "DenseGame":
        return DenseGame(self._given.T, *self.given_labels[::-1])

    def whole(self) -> Matrix:
        return self.matrix.astype(np.float64, copy=False)

    def certify(self, row_plan: Vector, column_plan: Vector) -> Equilibrium:
        if not small.is_small(self.shape):
            return super().certify(row_plan, column_plan)
        return small.unpack(self, small.certify(self.matrix, row_plan, column_plan))

    def offset(self, row: Vector, column: Vector) -> float:
        return float(self.matrix[row.argmax(), column.argmax()])

    def block(self, rows: Offsets, columns: Offsets) -> Matrix:
        whole = (len(rows), len(columns)) == self.shape and self.matrix.dtype == np.float64
        return self.matrix if whole else self._lines.block(rows, columns)

    def weigh(self, row: Vector, column: Vector, offset: float) -> tuple[Pair, float]:
        return self._lines.weigh(row, column, offset)
