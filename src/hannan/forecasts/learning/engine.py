"""The one loop that issues forecasts and learns from outcomes, for a whole table or a row at a time."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan import _parallel
from hannan._jit import bind, kernel, larger, smaller, state
from hannan._vectors import Vector, assign
from hannan.forecasts.learning.agenda import Agenda
from hannan.forecasts.learning.intervals import Intervals, count_below
from hannan.forecasts.learning.losses import Loss
from hannan.forecasts.learning.rows import LEARNT, SKIPPED, Positions, Rows

# Python regains control this often, which is what lets Ctrl-C through.
_ENTRIES_PER_CHUNK = 2**19


@state
class Engine(NamedTuple):
    """A bank of learners. Each slot serves one stream at a time."""

    mixer: Any
    intervals: Intervals
    steps: Positions  # How many rows each slot has learnt from.
    loss: Loss
    delay_rows: int
    block_rows: int
    errors: Vector

    def known(self, rows: Rows, row: int, first: int, dropped: int) -> int:
        """The first row of this stream whose outcome the row's forecast may not know."""
        inside = self.block_rows > 1 and (row - first + dropped) % self.block_rows != 0
        if row > first and (inside or rows.block[row] == rows.block[row - 1]):
            rows.known_before[row] = rows.known_before[row - 1]
        limit, stop = rows.known_before[row], row
        if row > first and rows.time[row - 1] >= limit:
            stop = count_below(rows.time, first, row, limit)
        return max(stop - self.delay_rows, first)

    def wake(self, slot: int, forecasts: Vector) -> None:
        awake = self.mixer.awake[slot]
        for i in range(len(forecasts)):
            awake[i] = forecasts[i] == forecasts[i]

    def issue(self, slot: int, rows: Rows, row: int) -> None:
        forecasts, weights = rows.forecasts[row], self.mixer.weights[slot]
        assign(rows.weights[row], weights, 1.0)
        mix, low, high = 0.0, math.inf, -math.inf
        for i in range(len(forecasts)):
            forecast = forecasts[i]
            awake = forecast == forecast
            mix += weights[i] * (forecast if awake else 0.0)
            low = smaller(low, forecast if awake else math.inf)
            high = larger(high, forecast if awake else -math.inf)
        prediction = rows.prediction[row] = smaller(larger(mix, low), high)
        if self.intervals.target:
            reach = self.intervals.half_width(slot)
            rows.lower[row], rows.upper[row] = prediction - reach, prediction + reach

    def measure(self, rows: Rows, row: int) -> float:
        """Write a row's errors, and return the most that rounding may have done to one."""
        forecasts, outcome = rows.forecasts[row], rows.outcome[row]
        factor = 1.0 / abs(outcome) if self.loss.relative else 1.0
        for i in range(len(forecasts)):
            forecast = forecasts[i]
            self.errors[i] = factor * (forecast - outcome) if forecast == forecast else 0.0
        return 2.0**-50 * factor * abs(outcome)

    def note_learnt(self, slot: int, rows: Rows, row: int) -> None:
        prediction = rows.prediction[row]
        if self.intervals.target and not math.isnan(prediction):
            self.intervals.learn(slot, prediction, rows.lower[row], rows.upper[row], rows.outcome[row])
        rows.status[row], rows.turn[row] = LEARNT, self.steps[slot]
        self.steps[slot] += 1


@kernel
def advance(engine: Engine, rows: Rows, agenda: Agenda, due: Positions) -> None:
    """Issue the forecasts that are due, in that order, each after learning all that it may know."""
    for row in due:
        stream = rows.stream[row]
        slot = agenda.slot[stream]
        if agenda.restarts[stream]:
            engine.mixer.restart(slot)
            engine.intervals.restart(slot)
            agenda.restarts[stream] = engine.steps[slot] = 0
        known = engine.known(rows, row, agenda.first[stream], agenda.dropped[stream])
        # A learner that has seen a later outcome can no longer say what it would have forecast.
        if agenda.seen[stream] > known or not _anyone(rows.forecasts[row]):
            continue
        # Each call to the mixer stands once, and here: every copy or wrapper adds a second of compiling.
        while True:
            lesson = agenda.next_lesson(rows, stream, known)
            current = row if lesson < 0 else lesson
            if agenda.weighed[stream] != current:
                if not _anyone(rows.forecasts[current]):
                    rows.status[current] = SKIPPED
                    continue
                engine.wake(slot, rows.forecasts[current])
                engine.mixer.weigh(slot)
            if lesson < 0:
                engine.issue(slot, rows, row)
                agenda.weighed[stream] = row
                break
            engine.mixer.learn(slot, engine.loss, engine.errors, engine.measure(rows, lesson))
            engine.note_learnt(slot, rows, lesson)
            agenda.seen[stream], agenda.weighed[stream] = max(agenda.seen[stream], lesson + 1), -1


@kernel
def _anyone(forecasts: Vector) -> bool:
    for forecast in forecasts:  # noqa: SIM110 (no generators in compiled code)
        if forecast == forecast:
            return True
    return False


def run(engine: Engine, rows: Rows, agenda: Agenda, due: Positions) -> None:
    """Forecast the rows at these rising positions, a stream at a time and in the order of their cutoffs."""
    if rows.cutoff.any():
        due = due[np.lexsort((rows.cutoff[due], rows.stream[due]))]
    issue = bind(advance, engine, rows, agenda)
    for chunk in _parallel.blocks(len(due), _ENTRIES_PER_CHUNK // (len(engine.errors) + 8)):
        issue(due[chunk])
