"""Prediction intervals: a quantile of recent residuals, at a level that rises with each miss."""

import math
from typing import NamedTuple

import numpy as np

from hannan._jit import kernel, larger, smaller, state
from hannan._vectors import Matrix, Vector
from hannan.forecasts.learning.rows import Positions

_LEAST_WINDOW = 250
_MISSES_IN_WINDOW = 5  # A window is long enough to expect this many.
_STEP = 0.1  # As a share of the rate of misses that is aimed at.
# Past the largest residual, the width doubles for every so many misses, up to a most.
_MISSES_TO_DOUBLE, _MOST_DOUBLINGS = 5.0, 10.0


@state
class Intervals(NamedTuple):
    """Each array has a row or an entry a slot."""

    recent: Matrix  # A ring of the sizes of residuals.
    ranked: Matrix  # The same, in rising order.
    seen: Positions  # How many there have been.
    level: Vector  # The share of the window that an interval now covers.
    target: float  # 0 if no intervals are wanted.

    def half_width(self, slot: int) -> float:
        """Infinite while even the largest residual could not be trusted at the target level."""
        ranked, level = self.ranked[slot], self.level[slot]
        count = min(self.seen[slot], len(ranked))
        if self.target * (count + 1) > count + 1e-9:
            return math.inf
        rank = level * (count + 1) - 1e-9
        if rank <= count:
            return ranked[max(math.ceil(rank), 1) - 1]
        misses = (level - count / (count + 1)) / (_STEP * (1.0 - self.target))
        return ranked[count - 1] * 2.0 ** smaller(misses / _MISSES_TO_DOUBLE, _MOST_DOUBLINGS)

    def learn(self, slot: int, prediction: float, lower: float, upper: float, outcome: float) -> None:
        """Learn from the forecast and the bounds that were issued."""
        if upper < math.inf:
            step, missed = _STEP * (1.0 - self.target), 0.0 if lower <= outcome <= upper else 1.0
            level = self.level[slot] + step * (missed - (1.0 - self.target))
            self.level[slot] = smaller(larger(level, 0.0), 1.0 + step * _MISSES_TO_DOUBLE * _MOST_DOUBLINGS)
        size, recent, ranked = abs(outcome - prediction), self.recent[slot], self.ranked[slot]
        count, oldest = min(self.seen[slot], len(ranked)), self.seen[slot] % len(ranked)
        gap = count if count < len(ranked) else count_below(ranked, 0, count - 1, recent[oldest])
        while gap > 0 and ranked[gap - 1] > size:
            ranked[gap] = ranked[gap - 1]
            gap -= 1
        while gap < count - 1 and ranked[gap + 1] < size:
            ranked[gap] = ranked[gap + 1]
            gap += 1
        ranked[gap] = recent[oldest] = size
        self.seen[slot] += 1

    def restart(self, slot: int) -> None:
        self.seen[slot], self.level[slot] = 0, self.target


@kernel
def count_below(rising: Vector, start: int, stop: int, limit: float) -> int:
    """The first position from `start` whose entry is not below the limit, or `stop` if there is none."""
    while start < stop:
        middle = (start + stop) >> 1
        if rising[middle] < limit:
            start = middle + 1
        else:
            stop = middle
    return start


def fresh(level: float | None, slots: int) -> Intervals:
    """For a level in per cent, or for none."""
    window = 0 if level is None else max(_LEAST_WINDOW, round(_MISSES_IN_WINDOW * 100 / (100 - level)))
    target, (recent, ranked) = (level or 0.0) / 100, np.zeros((2, slots, window))
    return Intervals(recent, ranked, np.zeros(slots, np.int64), np.full(slots, target), target)


def rank(intervals: Intervals) -> None:
    """Bring `ranked` into line with residuals that were written straight into `recent`."""
    is_filled = np.arange(intervals.recent.shape[1]) < intervals.seen[:, None]
    intervals.ranked[:] = np.sort(np.where(is_filled, intervals.recent, np.inf))
