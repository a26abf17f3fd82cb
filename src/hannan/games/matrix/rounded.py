"""Learn a dense game from a copy in few bits, since reading the payoffs is what a round costs."""

from typing import NamedTuple

import numpy as np

from hannan._jit import kernel, state
from hannan._vectors import Offsets, Vector
from hannan.games.game import Lesson
from hannan.games.matrix import limits
from hannan.games.matrix.lines import Lines
from hannan.games.matrix.products import Array, aligned
from hannan.games.methods import Method
from hannan.learners.regret_matching import DiscountedRegretMatching

_TILE = 32
_LEVELS = 2**15 - 1
# Integers of 16 bits will do if nine payoffs in ten span this many of their levels, and the tolerance these.
_LEVELS_PER_PAYOFF, _LEVELS_PER_GAP = 30, 3
# These learners show sooner than the usual ones which actions matter, though they gain digits no faster.
_SCREENING = Method("dcfr", DiscountedRegretMatching(1.25, 0.5), alternate=True, power=6.0)
_SCREENING_RESTART = 0.4


def rounded_lesson(lines: Lines, sample: Vector, unit: float, tolerance: float | None) -> Lesson:
    """The lesson for a game whose payoffs have this sorted sample, and this range."""
    median, level = float(sample[len(sample) // 2]), unit / _LEVELS
    distances = np.sort(np.abs(sample[sample != median] - median))
    slight = distances[len(distances) // 10] if len(distances) else 0.0
    coarse = limits.SMALLEST < level < min(slight / _LEVELS_PER_PAYOFF, (tolerance or unit) / _LEVELS_PER_GAP)
    unit = level if coarse else unit
    payoff = _rounded(lines, median, 1 / unit, np.int16 if coarse else np.float32)
    lesson = Lesson(payoff, unit, reads=lines.stored.size // 2 if coarse else None)
    return lesson if tolerance else lesson._replace(method=_SCREENING, restart=_SCREENING_RESTART)


@state
class RoundedPayoff(NamedTuple):
    """The matrix and its transpose, so that both products read only the played lines."""

    rows: Array
    columns: Array
    sums: Array  # In float32.
    played: Offsets

    def row_losses(self, column: Vector, out: Vector) -> None:
        self.combine(self.columns, column, -1.0, out)

    def column_losses(self, row: Vector, out: Vector) -> None:
        self.combine(self.rows, row, 1.0, out)

    def combine(self, lines: Array, weights: Vector, sign: float, out: Vector) -> None:
        """out = sign · weights · lines. With the played lines listed first, they are fetched ahead."""
        sums, played, count = self.sums[: lines.shape[1]], self.played, 0
        for i in range(len(weights)):
            played[count] = i
            count += weights[i] != 0.0
        for j in range(len(sums)):
            sums[j] = 0.0
        for k in range(0, count, 4):
            r0, w0 = self.line(lines, weights, k, count)
            r1, w1 = self.line(lines, weights, k + 1, count)
            r2, w2 = self.line(lines, weights, k + 2, count)
            r3, w3 = self.line(lines, weights, k + 3, count)
            for j in range(len(sums)):
                sums[j] += w0 * r0[j] + w1 * r1[j] + w2 * r2[j] + w3 * r3[j]
        for j in range(len(out)):
            out[j] = sign * sums[j]

    def line(self, lines: Array, weights: Vector, k: int, count: int) -> tuple[Array, np.float32]:
        """The k-th played line and its weight. Past the last, that one with no weight."""
        i = self.played[min(k, count - 1)]
        return lines[i], np.float32(weights[i] if k < count else 0.0)


def _rounded(lines: Lines, offset: float, scale: float, dtype: type) -> RoundedPayoff:
    """The products with scale·(A − offset), in this type."""
    matrix, flipped = lines
    m, n = matrix.shape
    tall, wide = (-(-length // _TILE) * _TILE for length in (m, n))
    block = aligned(m * wide + n * tall, dtype)
    rows, columns = block[: m * wide].reshape(m, wide), block[m * wide :].reshape(n, tall)
    rows[:, n:] = columns[:, m:] = 0
    _round(matrix, offset, scale, rows, columns)
    scratch = aligned(max(tall, wide), np.float32), np.empty(max(m, n), np.int64)
    return RoundedPayoff(columns, rows, *scratch) if flipped else RoundedPayoff(rows, columns, *scratch)


@kernel
def _round(matrix: Array, offset: float, scale: float, rows: Array, columns: Array) -> None:
    m, n = matrix.shape
    for first in range(0, m, _TILE):
        tile = rows[first : first + _TILE]
        for i in range(len(tile)):
            source, line = matrix[first + i], tile[i]
            for j in range(n):
                line[j] = scale * (source[j] - offset)
        for j in range(n):
            line = columns[j][first:]
            for i in range(len(tile)):
                line[i] = tile[i, j]
