"""`Combiner`: combine forecasts as they arrive, and keep what was learnt between runs."""

import contextlib
import copy
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hannan import _arguments
from hannan._atomic import PathLike
from hannan._wording import counted
from hannan.forecasts.fit import Fit
from hannan.forecasts.jobs.job import Job
from hannan.forecasts.jobs.ledger import Remarks
from hannan.forecasts.learning.rows import Rows, new_rows
from hannan.forecasts.options import Options, Roles
from hannan.forecasts.saved import file, records
from hannan.forecasts.tables import clock
from hannan.forecasts.tables.observations import (
    Key,
    PlaceInColumn,
    as_key,
    largest_present,
    require_values,
    row_and_column,
)


class Forecast(float):
    """A combined forecast: a float that also has `lower` and `upper` bounds, and `weights` by expert."""

    __slots__ = ("_experts", "_weights", "lower", "upper")
    lower: float
    upper: float
    _experts: tuple[str, ...]
    _weights: bytes

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self._experts, np.frombuffer(self._weights).tolist(), strict=True))


class Combiner:
    """`combine` for data that arrive over time. It takes the same options, and issues the same forecasts.

    An issued forecast never changes, an outcome is learnt once, and a refused call changes nothing.

    Examples:
        >>> combiner = Combiner()
        >>> combiner.predict({"model": 10, "rule": 20})
        15.0
        >>> combiner.update(10)
        >>> round(combiner.predict({"rule": 21, "model": 11}), 1)
        11.5
    """

    def __init__(
        self,
        loss: str = "square",
        delay: Any = 0,
        block: Any = 1,
        *,
        quantile: float | None = None,
        level: float | None = None,
        learner: Any = None,
    ) -> None:
        self._job = Job(Options(loss, quantile, delay, block, level, learner))
        self._stamps: dict[str, bytes] = {}  # Of each file, as it was last read or written.

    @property
    def options(self) -> Options:
        return self._job.options

    @property
    def experts(self) -> list[str]:
        """The names of all the experts so far. Those given without names are "0", "1" and so on."""
        return list(self._job.roster.names)

    @property
    def by(self) -> list[str]:
        """The columns that told series apart in the tables so far."""
        return list(self._job.columns.get("by") or [])

    def __repr__(self) -> str:
        series = {key for key, _ in self._job.streams}
        return f"<Combiner of {counted(len(self.experts), 'expert')} on {len(series):,} series>"

    def __getstate__(self) -> dict[str, Any]:
        # The engine's arrays are views of each other, which a plain copy would part.
        return copy.deepcopy({"job": records.write(self._job), "stamps": self._stamps})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._job, self._stamps = records.read(state["job"]), state["stamps"]

    def predict(self, forecasts: Any, time: Any = None, *, series: Any = None) -> Forecast:
        """Issue the forecast for a time and record it, or return the one already issued. NaN if none can be.

        Args:
            forecasts: A mapping from experts' names to numbers, or a number for each of `experts`.
            time: A number, a date or ISO 8601 text. By default one more than the last, starting from 0.
            series: The key, or a tuple of keys, of one of many series.
        """
        job, key = self._job, () if series is None else _key(series)
        options, feed = job.options, job.feeds.get(key)
        roster, values = job.roster.align(forecasts)
        if not options.smallest_value <= largest_present(values) <= options.largest_value:
            require_values(values[None], np.full(1, np.nan), options, roster.names, "y", _in_call(time))
        when, offset, kind = (None, 0.0, clock.NUMBERS) if time is None else clock.moment(time)
        # Any call that the open feed cannot take as it is has to pass the job's checks.
        if feed is None or not feed.free or kind != job.kind or roster is not job.roster:
            if time is None and job.kind not in (None, kind):
                raise ValueError("the times so far were dates, so this forecast needs its time too")
            feed = job.open(key, kind, roster)
        if when is None:
            when = feed.latest + 1 if feed.latest > -math.inf else 0.0
        known_before, block = clock.schedule(options, when, offset)
        if when > feed.latest:
            return _issued(feed.rows, feed.append(when, known_before, block, values), roster.names)
        given = {"time": when, "known_before": known_before, "block": block, "forecasts": values}
        row = new_rows(1, len(values), **{name: np.array([value]) for name, value in given.items()})
        job.revisit(key, row).warn()
        return _issued(row, 0, roster.names)

    def update(self, y: float | None, time: Any = None, *, series: Any = None) -> None:
        """Give the outcome for a forecast, by default the oldest that awaits one. NaN or None means none."""
        job, key = self._job, () if series is None else _key(series)
        options, feed = job.options, job.feeds.get(key)
        is_usual = isinstance(y, (float, int)) and options.smallest_value <= abs(y) <= options.largest_value
        outcome: Any = y if is_usual else _checked(y, options, time)
        when, _, kind = (None, 0.0, job.kind) if time is None else clock.moment(time)
        if kind and (feed is None or kind != job.kind):
            job.require_like(kind, key, False)
            feed = job.open(key, kind, job.roster) if (key, 0) in job.streams else None
        if feed is None or (row := feed.oldest_awaited() if when is None else feed.row_at(when)) is None:
            which = "awaits an outcome" if time is None else f"is on record for the time {time}"
            raise ValueError(f"no forecast {which}; call predict first")
        if feed.settle(row, outcome):
            Remarks(revised=1).warn()

    def combine(
        self,
        table: Any,
        *,
        target: str | None = None,
        time: str | None = None,
        cutoff: str | None = None,
        by: Any = None,
        experts: Any = None,
        place: PlaceInColumn = row_and_column,
        offsets: Any = None,
    ) -> Fit:
        """Take in a table, which may overlap earlier ones, and forecast its new rows.

        The columns are found as by `hannan.combine`, and remembered. A later table may lack the outcome. One
        that has only outcomes may lack the cutoff, and the result then has a row for each forecast settled.
        For a table read from a file, `place` says where a cell was, and `offsets` has the UTC offsets that
        its times were written with.
        """
        from hannan.forecasts.jobs import sequel

        job, given = self._job, Roles(target, time, cutoff, by, experts)
        data, on_reading = sequel.read(job, table, given, place, offsets)
        fit, remarks = job.absorb(data)
        job.columns = sequel.roles_after(job.columns, given, data.columns)
        on_reading.warn()
        remarks.warn()
        return fit

    def save(self, path: PathLike) -> None:
        """Replace a file with the state, atomically, unless another job has changed it since `load`."""
        with file.locked(path):
            self._write(path)

    @classmethod
    def load(cls, path: PathLike, **options: Any) -> "Combiner":
        """The combiner that was saved in a file. Any options given must be those that it was saved with."""
        combiner = cls()
        combiner._job, combiner._stamps[os.path.realpath(path)] = file.load(path)
        combiner.options.require_same(options, path)
        return combiner

    @classmethod
    @contextlib.contextmanager
    def resume(cls, path: PathLike, **options: Any) -> Iterator["Combiner"]:
        """Load a file, or start afresh if there is none, and save when the block ends without an error.

        Other jobs on the file wait until then, so none can lose another's update.
        """
        with file.locked(path):
            combiner = cls.load(path, **options) if Path(path).exists() else cls(**options)
            yield combiner
            combiner._write(path)

    def _write(self, path: PathLike) -> None:
        real = os.path.realpath(path)
        self._stamps[real] = file.save(self._job, path, self._stamps.get(real))


def _issued(rows: Rows, row: int, experts: tuple[str, ...]) -> Forecast:
    forecast = Forecast(rows.prediction.item(row))
    forecast.lower, forecast.upper = rows.lower.item(row), rows.upper.item(row)
    forecast._experts, forecast._weights = experts, rows.weights[row].tobytes()
    return forecast


def _key(series: Any) -> Key:
    return tuple(map(as_key, series)) if isinstance(series, (tuple, list)) else (as_key(series),)


def _checked(y: Any, options: Options, time: Any) -> float:
    outcome = _arguments.vector(np.ravel([y]), 1, "y", finite=False)
    require_values(np.ones((1, 1)), outcome, options, [""], "y", _in_call(time))
    return outcome.item()


def _in_call(time: Any) -> PlaceInColumn:
    return lambda _, name: f"the value for {name!r}" + ("" if time is None else f" at time {time}")
