"""Everything that a `Combiner` knows, and how a table or a single row gets into it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan._vectors import Vector
from hannan.forecasts.fit import Fit
from hannan.forecasts.jobs import memory
from hannan.forecasts.jobs.feed import Feed
from hannan.forecasts.jobs.ledger import Ledger, Remarks
from hannan.forecasts.jobs.roster import Roster
from hannan.forecasts.learning import methods
from hannan.forecasts.learning.engine import Engine
from hannan.forecasts.learning.rows import Positions, Rows, issued_for
from hannan.forecasts.options import Options, as_names, spelt
from hannan.forecasts.tables import clock
from hannan.forecasts.tables.observations import Key, Observations
from hannan.forecasts.tables.streams import horizons, split
from hannan.names import matching

# Rows to spare in a feed. Many streams share the most at first, and each gets more as it uses them.
_LEAST_SPARE, _MOST_SPARE = 16, 4096


class Job:
    """The learners of all the streams, in one engine, and their rows, in one ledger.

    A stream that is fed a row at a time has its rows in a feed, until `gather` puts them back.

    Attributes:
        kind: The kind of the times, once one has been seen.
        columns: The parts of the tables' columns, once there has been one. Experts only if they were named.
        streams: The number of each series and horizon, which is also its slot. No cutoff is horizon 0.
    """

    engine: Engine  # From the first stream on.

    def __init__(self, options: Options) -> None:
        self.options, self.roster, self.ledger = options, Roster(), Ledger.empty()
        self.kind: str | None = None
        self.columns: dict[str, Any] = {}
        self.streams: dict[tuple[Key, int], int] = {}
        self.feeds: dict[Key, Feed] = {}

    @property
    def has_cutoff(self) -> bool:
        return self.columns.get("cutoff") is not None

    def require_like(self, kind: str, key: Key, has_cutoff: bool) -> None:
        """Refuse rows that cannot be matched with the earlier ones."""
        clock.require_suited(self.options, kind, has_cutoff)
        if not self.streams:
            return
        if kind != self.kind:
            raise ValueError(f"the times so far were {self.kind}, but these are {kind}")
        if len(key) != (parts := len(next(iter(self.streams))[0])):
            raise ValueError(f"the series so far were told apart by {parts} keys, but these by {len(key)}")
        if has_cutoff != self.has_cutoff:
            raise ValueError(f"the rows so far had {'a' if self.has_cutoff else 'no'} cutoff, unlike these")

    def absorb(self, data: Observations) -> tuple[Fit, Remarks]:
        """Take in a table, which may overlap earlier ones."""
        if data.columns is not None and data.columns.time is None:
            raise ValueError(
                f"only its time can tell a row from one seen before; name it with {spelt('time')}"
            )
        self.require_like(data.kind, data.keys[0], data.cutoff is not None)
        roster = self.roster.joined_by(data.experts)
        data = data.for_experts(roster.names)
        data.check(self.options)
        self.gather()
        horizon = None if data.cutoff is None else self._horizons(data, data.cutoff)
        streams = split(data, horizon)
        names, lengths = streams.names(data), np.diff(streams.starts)
        newcomers = [name for name in names if name not in self.streams]
        self._make_room(roster, len(self.streams) + len(newcomers), self.ledger.longest() + lengths.max())
        self.streams |= {name: number for number, name in enumerate(newcomers, len(self.streams))}
        self.kind = data.kind

        stream = np.repeat([self.streams[name] for name in names], lengths)
        by_stream = np.argsort(stream, kind="stable")
        order = streams.order[by_stream]
        batch = data.rows(self.options, order, stream[by_stream])
        remarks = self._absorb(self.ledger, batch)
        as_given = np.argsort(order, kind="stable")
        return Fit(data, self.options, streams, *(part[as_given] for part in issued_for(batch))), remarks

    def open(self, key: Key, kind: str, roster: Roster) -> Feed:
        """A feed with rows to spare for a series, which may be new."""
        self.require_like(kind, key, False)
        self._require_experts(roster.names[len(self.roster.names) :])
        stream, old = self.streams.get((key, 0), len(self.streams)), self.feeds.get(key)
        wanted = 4 * old.spare if old else _MOST_SPARE // (len(self.streams) or 1)
        spare, slots = min(max(wanted, _LEAST_SPARE), _MOST_SPARE), len(self.ledger.dropped)
        if stream == slots:
            slots = max(1, 2 * slots)
        self._make_room(roster, slots, self._part(key).longest() + spare)
        self.streams[key, 0], self.kind = stream, kind
        part = self._part(key)
        part.trim(memory.replays(self.options))
        self.feeds[key] = Feed(part, self.engine, spare)
        return self.feeds[key]

    def _require_experts(self, newcomers: Sequence[str]) -> None:
        """Refuse the rest of a table's row among the forecasts, above all its outcome."""
        for role in ("target", "time", "by") if newcomers else ():
            column = self.columns.get(role)
            for name in as_names(column, role):
                if found := matching(name, newcomers):
                    raise ValueError(f"{found[0]!r} is no expert: the tables so far had {role}={column!r}")

    def revisit(self, key: Key, row: Rows) -> Remarks:
        """`absorb` for one row of an open feed that is not later than all the others."""
        feed, part = self.feeds[key], self._part(key)
        remarks = self._absorb(part, row)
        self.feeds[key] = Feed(part, self.engine, feed.free - 1)
        return remarks

    def gather(self) -> None:
        """Close the feeds, so that the ledger has every row."""
        if self.feeds:
            self.ledger.patch({self.streams[key, 0]: feed.ledger().rows for key, feed in self.feeds.items()})
            self.ledger.trim(memory.replays(self.options))
            self.feeds.clear()

    def on_record(self, data: Observations) -> tuple[Positions, Positions, Vector, Vector]:
        """Each kept row's series, as the table numbers them or else -1, and its horizon, time and cutoff."""
        codes, rows = {key: code for code, key in enumerate(data.keys)}, self.ledger.rows
        series = np.array([codes.get(key, -1) for key, _ in self.streams], np.int64)
        horizon = np.array([horizon for _, horizon in self.streams], np.int64)
        return series[rows.stream], horizon[rows.stream], rows.time, rows.cutoff

    def _absorb(self, ledger: Ledger, batch: Rows) -> Remarks:
        remarks = ledger.absorb(self.engine, batch)
        ledger.trim(memory.replays(self.options))
        return remarks

    def _part(self, key: Key) -> Ledger:
        if key in self.feeds:
            return self.feeds[key].ledger()
        return self.ledger.only(self.streams.get((key, 0), len(self.streams)))

    def _make_room(self, roster: Roster, slots: int, steps: int) -> None:
        """Move to a larger engine, unless ours has these experts, this many slots, and room for the steps."""
        is_enough = roster is self.roster and slots <= len(self.ledger.dropped)
        if is_enough and steps < methods.room(self.options, self.engine):
            return
        self.gather()
        experts, slots = len(roster.names), max(slots, len(self.ledger.dropped))
        steps = max(int(steps), self.ledger.longest()) + 1
        engine = methods.start(self.options, experts, steps=steps, slots=slots)
        self.ledger.widen(experts, slots)
        if self.streams:
            learnt = memory.remember(self.options, self.engine, len(self.streams))
            learnt = memory.with_newcomers(learnt, experts - len(self.roster.names))
            memory.recall(self.options, engine, learnt, self.ledger.rows)
        self.engine, self.roster = engine, roster

    def _horizons(self, data: Observations, cutoff: Vector) -> Positions:
        """A row seen before keeps its horizon, and a new one is ranked among both."""
        import pandas as pd

        kept: Any = self.on_record(data)
        series, horizon, time, earlier_cutoff = kept
        # An older row can add only its horizon and its distance, and most have those of the row before.
        matters = (earlier_cutoff >= cutoff.min()) | (np.diff(time - earlier_cutoff, prepend=0) != 0)
        matters |= (np.diff(series, prepend=-1) != 0) | (np.diff(horizon, prepend=0) != 0)
        none = np.zeros(len(cutoff), np.int64)
        given = (none if data.series is None else data.series, none, data.time, cutoff)
        series, horizon, time, cutoff = (
            np.append(old[matters], new) for old, new in zip(kept, given, strict=True)
        )
        horizon = pd.Series(horizon).groupby([series, time, cutoff], sort=False).transform("max").to_numpy()
        return horizons(series, time, cutoff, horizon)[-len(data.time) :]
