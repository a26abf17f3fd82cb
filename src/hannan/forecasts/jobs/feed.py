"""One stream that is fed a row at a time."""

import bisect
import dataclasses
import math
from typing import Any

import numpy as np

from hannan._jit import entry_point
from hannan._vectors import Vector
from hannan.forecasts.jobs.ledger import Ledger
from hannan.forecasts.learning.engine import Engine, advance
from hannan.forecasts.learning.rows import AWAITED, QUEUED, SKIPPED, Rows, new_rows, put, take


class Feed:
    """A ledger of one stream, laid out with rows to spare so that a step allocates nothing.

    Attributes:
        latest: The last time so far.
        free: How many of the `spare` rows are left.
    """

    def __init__(self, ledger: Ledger, engine: Engine, spare: int) -> None:
        self._ledger, self._size, self.spare, self.free = ledger, len(ledger.rows.time), spare, spare
        self.latest = float(ledger.rows.time.max(initial=ledger.forgotten[0]))
        self.rows = new_rows(self._size + spare, len(engine.errors))
        put(self.rows, slice(self._size), ledger.rows)
        # Python reaches one entry faster through a memoryview.
        self._cells: Any = Rows._make(column.data for column in self.rows)
        agenda, due = ledger.agenda(), np.zeros(1, np.int64)
        agenda = agenda._replace(queue=np.resize(agenda.queue, len(self.rows.time)))
        agenda.rising[0] = len(agenda.queue)  # Outcomes may come in any order.
        self._queue, self._tail, self._due = agenda.queue.data, agenda.tail.data, due.data
        self._advance = entry_point(advance, engine, self.rows, agenda, due)
        self._next_turn = ledger.next_turn()
        self._oldest = 0  # No row before this one awaits its outcome.

    def ledger(self) -> Ledger:
        """A view of the stream as it now stands."""
        return dataclasses.replace(self._ledger, rows=take(self.rows, slice(self._size)))

    def append(self, time: float, known_before: float, block: float, forecasts: Vector) -> int:
        """Forecast a row that is later than all the others, in a free place. Returns its position."""
        cells = self._cells
        row = self._due[0] = self._size
        cells.time[row], cells.known_before[row], cells.block[row] = time, known_before, block
        self.rows.forecasts[row] = forecasts
        self._size, self.free, self.latest = row + 1, self.free - 1, time
        self._advance()
        return row

    def oldest_awaited(self) -> int | None:
        row, status = self._oldest, self._cells.status
        while row < self._size and status[row] != AWAITED:
            row += 1
        self._oldest = row
        return row if row < self._size else None

    def row_at(self, time: float) -> int | None:
        times, last = self._cells.time, self._size - 1
        row = last if time >= self.latest else bisect.bisect_left(times, time, 0, self._size)
        return row if 0 <= row <= last and times[row] == time else None

    def settle(self, row: int, outcome: float) -> bool:
        """Give a row its outcome, or NaN if none is coming. True if it had another, which stands."""
        cells = self._cells
        if not math.isnan(cells.outcome[row]):
            return bool(abs(cells.outcome[row] - outcome) > 0)
        if math.isnan(outcome):
            cells.status[row] = SKIPPED
        else:
            place = self._tail[0]
            cells.outcome[row], cells.status[row], cells.turn[row] = outcome, QUEUED, self._next_turn + place
            self._queue[place], self._tail[0] = row, place + 1
        return False
