"""The rows that a job keeps from call to call, for all its streams at once."""

import dataclasses
import math
import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from hannan._jit import kernel
from hannan._vectors import Mask, Matrix, Vector
from hannan.forecasts.learning import engine
from hannan.forecasts.learning.agenda import Agenda, plan
from hannan.forecasts.learning.rows import (
    AWAITED,
    LEARNT,
    QUEUED,
    SKIPPED,
    Positions,
    Rows,
    issued_for,
    join,
    new_rows,
    put,
    take,
)

RECENT_ROWS = 1000  # Kept up to the last row learnt from, so that a repeated row gets the same forecast.
PENDING_ROWS = 10_000  # Kept, however old, while they have no outcome.


@dataclasses.dataclass
class Remarks:
    """How many rows could not be taken as they stood."""

    forgotten: int = 0
    too_late: int = 0
    revised: int = 0
    restated: int = 0
    unmatched: int = 0

    def warn(self) -> None:
        messages = {
            "forgotten": f"older than the {RECENT_ROWS:,} recent and {PENDING_ROWS:,} pending rows kept, "
            "so neither forecast nor learnt from again",
            "too_late": "first seen after later outcomes were learnt, so given no forecast",
            "revised": "given a second, different outcome; the first one stands",
            "restated": "given other forecasts than before; the combination that was issued stands",
            "unmatched": "not learnt from, since no forecast is on record for that series and time",
        }
        for name, message in messages.items():
            if count := getattr(self, name):
                warnings.warn(f"{count:,} {'row was' if count == 1 else 'rows were'} {message}", stacklevel=3)


@dataclasses.dataclass
class Ledger:
    """The rows that are kept, and two entries a stream about the others.

    Attributes:
        dropped: How many rows are no longer kept.
        forgotten: The latest time among them.
        first_slot: The engine's slot for stream 0. The other streams follow.
    """

    rows: Rows
    dropped: Positions
    forgotten: Vector
    first_slot: int = 0

    @classmethod
    def empty(cls) -> Self:
        return cls(new_rows(0, 0), np.zeros(0, np.int64), np.zeros(0))

    def sizes(self) -> Positions:
        """How many rows of each stream are kept."""
        return np.diff(np.searchsorted(self.rows.stream, np.arange(len(self.dropped) + 1)))

    def longest(self) -> int:
        """The most rows that any stream has had."""
        return int((self.dropped + self.sizes()).max(initial=0))

    def next_turn(self) -> int:
        """A turn after that of every queued row."""
        return int(self.rows.turn.max(initial=0)) + 1

    def agenda(self) -> Agenda:
        agenda = plan(self.rows, len(self.dropped))
        agenda.dropped[:], agenda.slot[:] = self.dropped, self.first_slot + np.arange(len(self.dropped))
        return agenda

    def widen(self, experts: int, streams: int) -> None:
        """Make room for this many of each. New experts have been asleep."""
        rows, more = self.rows, (0, streams - len(self.dropped))
        self.dropped = np.pad(self.dropped, more)
        self.forgotten = np.pad(self.forgotten, more, constant_values=-math.inf)
        if newcomers := experts - rows.forecasts.shape[1]:
            forecasts = np.pad(rows.forecasts, [(0, 0), (0, newcomers)], constant_values=np.nan)
            weights = np.pad(rows.weights, [(0, 0), (0, newcomers)])
            self.rows = rows._replace(forecasts=forecasts, weights=weights)

    def only(self, stream: int) -> "Ledger":
        """One stream, which it numbers 0. What that ledger drops is counted in this one too."""
        rows = take(self.rows, slice(*np.searchsorted(self.rows.stream, [stream, stream + 1])))
        ours = slice(stream, stream + 1)
        rows = rows._replace(stream=rows.stream - stream)
        return Ledger(rows, self.dropped[ours], self.forgotten[ours], stream)

    def patch(self, parts: Mapping[int, Rows]) -> None:
        """Replace the rows of some streams by those of the ledgers that `only` gave."""
        others = take(self.rows, np.flatnonzero(~np.isin(self.rows.stream, list(parts))))
        rows = join(others, *(part._replace(stream=part.stream + number) for number, part in parts.items()))
        self.rows = take(rows, np.argsort(rows.stream, kind="stable"))

    def absorb(self, learners: engine.Engine, batch: Rows) -> Remarks:
        """Take in rows that may have been seen before, and write into them what each was issued."""
        wanted, at = self._admit(batch)
        rows, given = self.rows, take(batch, wanted)
        is_pending = np.isnan(rows.outcome[at]) & np.isnan(given.outcome)
        remarks = Remarks(
            forgotten=len(batch.time) - len(wanted),
            revised=_differ(rows.outcome[at], given.outcome).sum(),
            restated=(is_pending & _differ(rows.forecasts[at], given.forecasts).any(axis=1)).sum(),
        )
        # A row that had no forecasts was issued none, so it may still get one.
        is_due = (rows.status[at] != LEARNT) & _is_blank(rows.forecasts[at])
        due = at[is_due]
        rows.forecasts[due], rows.known_before[due] = given.forecasts[is_due], given.known_before[is_due]
        self._settle(at, given.outcome)
        engine.run(learners, rows, self.agenda(), due)
        remarks.too_late = (np.isnan(rows.prediction[due]) & ~_is_blank(rows.forecasts[due])).sum()
        for theirs, ours in zip(issued_for(batch), issued_for(rows), strict=True):
            theirs[wanted] = ours[at]
        return remarks

    def _settle(self, at: Positions, outcome: Vector) -> None:
        """Give rows their outcomes, unless they have one, and queue those that have yet to be learnt."""
        rows = self.rows
        rows.outcome[at] = np.where(np.isnan(rows.outcome[at]), outcome, rows.outcome[at])
        ready = at[np.isin(rows.status[at], (AWAITED, SKIPPED)) & ~np.isnan(rows.outcome[at])]
        rows.status[ready], rows.turn[ready] = QUEUED, self.next_turn()

    def _admit(self, batch: Rows) -> tuple[Positions, Positions]:
        """Add the new rows, with no values. Returns the batch's rows that are now kept, and where."""
        at, is_seen = np.zeros(len(batch.time), np.int64), np.zeros(len(batch.time), bool)
        _locate(self.rows, batch, at, is_seen)
        is_new = ~is_seen & (batch.time > self.forgotten[batch.stream])
        at += np.cumsum(is_new) - is_new
        added = take(batch, np.flatnonzero(is_new))
        added.forecasts[:], added.outcome[:], added.status[:] = np.nan, np.nan, AWAITED
        if len(self.rows.time) == 0:
            self.rows = added
        elif is_new.any():
            is_old = np.ones(len(self.rows.time) + len(added.time), bool)
            is_old[at[is_new]] = False
            self.rows = take(self.rows, np.cumsum(is_old) - 1)  # A neighbour holds each new row's place.
            put(self.rows, at[is_new], added)
        wanted = np.flatnonzero(is_seen | is_new)
        return wanted, at[wanted]

    def trim(self, keep_learnt: bool) -> None:
        """Drop the rows past the limits."""
        keep = np.ones(len(self.rows.time), bool)
        _mark_kept(self.rows, RECENT_ROWS, PENDING_ROWS, keep_learnt, keep)
        if not keep.all():
            stream = self.rows.stream[~keep]
            np.add.at(self.dropped, stream, 1)
            np.maximum.at(self.forgotten, stream, self.rows.time[~keep])
            self.rows = take(self.rows, np.flatnonzero(keep))


def _differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where both have a value, and not the same."""
    return np.abs(first - second) > 0


def _is_blank(forecasts: Matrix) -> Any:
    return np.isnan(forecasts).all(axis=1)


@kernel
def _locate(rows: Rows, sought: Rows, at: Positions, is_seen: Mask) -> None:
    """Write where each sought row is or would go. Both are in order, so one pass finds them all."""
    row = 0
    for i in range(len(at)):
        key = (sought.stream[i], sought.time[i], sought.cutoff[i])
        while row < len(rows.time) and (rows.stream[row], rows.time[row], rows.cutoff[row]) < key:
            row += 1
        at[i] = row
        is_seen[i] = row < len(rows.time) and (rows.stream[row], rows.time[row], rows.cutoff[row]) == key


@kernel
def _mark_kept(rows: Rows, most_recent: int, most_pending: int, keep_learnt: bool, keep: Mask) -> None:
    """Count back from each stream's end: the rows from the last one learnt, and those with no outcome."""
    stream, recent, pending = -1, 0, 0
    for row in range(len(keep) - 1, -1, -1):
        if rows.stream[row] != stream:
            stream, recent, pending = rows.stream[row], 0, 0
        status = rows.status[row]
        if recent or status == LEARNT:
            recent += 1
        if status == LEARNT:
            keep[row] = keep_learnt or recent <= most_recent
        elif status == SKIPPED and recent > most_recent:
            keep[row] = False
        elif status != QUEUED:
            pending += 1
            keep[row] = pending <= most_pending
