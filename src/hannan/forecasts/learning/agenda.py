"""Which outcomes wait to be learnt, and where each stream stands among the rows.

An outcome waits until a forecast is due that may know it. So what a learner has seen depends only on the
forecast at hand, however early the outcomes were handed over.
"""

from typing import NamedTuple

import numpy as np

from hannan._jit import kernel, state
from hannan.forecasts.learning.rows import LEARNT, QUEUED, Positions, Rows


@state
class Agenda(NamedTuple):
    """After the queue, each array has an entry a stream."""

    queue: Positions  # Each stream's queued rows, in the order in which their outcomes came.
    head: Positions  # This and the tail bound the stream's part of the queue.
    tail: Positions
    rising: Positions  # From here on, that part is in the order of the rows.
    first: Positions  # The stream's first row.
    dropped: Positions  # How many rows it had that are no longer kept.
    seen: Positions  # One more than the last row learnt from.
    weighed: Positions  # The row that the mixer has weighed since it last learnt, or -1.
    slot: Positions  # Where the engine holds the stream's learner.
    restarts: Positions  # 1 while that slot holds an earlier stream's.

    def next_lesson(self, rows: Rows, stream: int, known: int) -> int:
        """The first waiting row before `known`, or -1."""
        while self.head[stream] < self.tail[stream] and rows.status[self.queue[self.head[stream]]] != QUEUED:
            self.head[stream] += 1
        for place in range(self.head[stream], self.tail[stream]):
            row = self.queue[place]
            if row < known and rows.status[row] == QUEUED:
                return row
            if row >= known and place >= self.rising[stream]:
                break
        return -1


def plan(rows: Rows, streams: int) -> Agenda:
    """The agenda for these rows. It is left to the caller to fill in `dropped`, `slot` and `restarts`."""
    queue = np.flatnonzero(rows.status == QUEUED)
    if rows.turn.any():
        queue = queue[np.lexsort((rows.turn[queue], rows.stream[queue]))]
    agenda = Agenda(queue, *np.zeros((len(Agenda._fields) - 1, streams), np.int64))
    _survey(rows, agenda)
    return agenda


@kernel
def _survey(rows: Rows, agenda: Agenda) -> None:
    for stream in range(len(agenda.weighed)):
        agenda.weighed[stream] = -1
    for row in range(len(rows.stream)):
        stream = rows.stream[row]
        if row == 0 or rows.stream[row - 1] != stream:
            agenda.first[stream] = row
        if rows.status[row] == LEARNT:
            agenda.seen[stream] = row + 1
    queue = agenda.queue
    for place in range(len(queue)):
        stream = rows.stream[queue[place]]
        if place == 0 or rows.stream[queue[place - 1]] != stream:
            agenda.head[stream] = place
        elif queue[place] < queue[place - 1]:
            agenda.rising[stream] = place
        agenda.tail[stream] = place + 1
