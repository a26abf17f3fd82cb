"""`combine`: forecast every row of a table."""

import functools
import itertools
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan import _parallel
from hannan.forecasts.fit import Fit
from hannan.forecasts.learning import engine, methods
from hannan.forecasts.learning.agenda import plan
from hannan.forecasts.learning.rows import Issued, Positions, Rows, issued_for
from hannan.forecasts.options import Options, Roles
from hannan.forecasts.tables import observations
from hannan.forecasts.tables.observations import Observations
from hannan.forecasts.tables.streams import horizons, split

# A task is a run of whole streams of about this many entries: tens of milliseconds of work.
_ENTRIES_PER_TASK = 2**19


def combine(
    y: Any,
    forecasts: ArrayLike | None = None,
    loss: str = "square",
    delay: Any = 0,
    block: Any = 1,
    *,
    quantile: float | None = None,
    level: float | None = None,
    learner: Any = None,
    target: str | None = None,
    time: str | None = None,
    cutoff: str | None = None,
    by: str | Iterable[str] | None = None,
    experts: Iterable[str] | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Fit:
    """Combine several forecasts into one, with weights learnt only from the outcomes known before each row.

    A missing forecast is an expert asleep. A row with no outcome is forecast and not learnt from.

    Args:
        y: The outcomes; or, alone, a pandas or Polars table that holds everything.
        forecasts: A row for each outcome and a column for each expert.
        loss: "square", "absolute", "percentage" or "pinball".
        delay: How late outcomes become known, in rows or as a duration such as "2D". At 0 a forecast knows
            the outcome of the row before.
        block: How many rows are issued together, or a duration such as "1D".
        quantile: The quantile that the pinball loss aims at, between 0 and 1.
        level: The coverage, in per cent, of the bounds to add.
        learner: Any learner on the simplex, or its name, in place of the default.
        target: The table's column of outcomes. By default `y`.
        time: Its column of times. By default `ds`, or the only column of dates.
        cutoff: Its column of the last time whose outcome each row may know. By default `cutoff`, if present.
            Each horizon then has its own weights.
        by: Its columns that tell series apart. By default `unique_id`, if present.
        experts: Its columns of forecasts. By default all other columns of numbers.
        threads: The most threads to spread series over. By default all cores.
        executor: A `concurrent.futures` executor, such as Dask's, to spread them over instead.

    Examples:
        >>> fit = combine([10, 10, 10, None], [[10, 20]] * 4)
        >>> fit.prediction.round(1)
        array([15. , 10.5, 10.2, 10.1])
    """
    options = Options(loss, quantile, delay, block, level, learner)
    roles = Roles(target, time, cutoff, by, experts)
    if forecasts is None:
        from hannan.forecasts.tables import columns, frames

        frame = frames.as_frame(y)
        data = frames.from_frame(frame, columns.choose(frame, roles))
    elif given := [name for name, value in roles._asdict().items() if value is not None]:
        raise ValueError(f"{given[0]} names a column, so pass one table in place of y and forecasts")
    elif all(isinstance(part, np.ndarray | list | tuple) for part in (y, forecasts)):
        data = observations.from_arrays(y, forecasts)
    else:
        from hannan.forecasts.tables import frames

        data = frames.from_pair(y, forecasts)
    return combine_observations(data, options, threads, executor)


def combine_observations(
    data: Observations, options: Options, threads: int | None = None, executor: Executor | None = None
) -> Fit:
    data.check(options)
    threads = _parallel.thread_count(threads)
    horizon = None if data.cutoff is None else horizons(data.series, data.time, data.cutoff)
    streams = split(data, horizon)
    if len(streams) == 1 and (streams.order[1:] > streams.order[:-1]).all():
        rows = data.rows(options, slice(None), np.zeros(len(data.time), np.int64))
        return Fit(data, options, streams, *_forecast(options, rows))

    shares = streams.starts[:-1] * (len(data.experts) + 8) // _ENTRIES_PER_TASK
    bounds = [0, *(np.flatnonzero(np.diff(shares)) + 1), len(streams)]
    groups = [streams.starts[first : last + 1] for first, last in itertools.pairwise(bounds)]

    def task(starts: Positions) -> Rows:
        stream = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        return data.rows(options, streams.order[starts[0] : starts[-1]], stream)

    work = functools.partial(_forecast, options)
    if executor is None:  # Each thread gathers its own rows, so the table is never copied whole.
        results = _parallel.spread(lambda starts: work(task(starts)), groups, threads=threads)
    else:
        results = _parallel.spread(work, map(task, groups), executor=executor)
    issued = (*(np.empty(len(data.time)) for _ in range(3)), np.empty(data.forecasts.shape))
    for starts, result in zip(groups, results, strict=True):
        for whole, part in zip(issued, result, strict=True):
            whole[streams.order[starts[0] : starts[-1]]] = part
    return Fit(data, options, streams, *issued)


def _forecast(options: Options, rows: Rows) -> Issued:
    """Forecast whole streams, one after the other, with a learner that starts afresh for each."""
    # A worker may be handed read-only arrays.
    rows = Rows._make(column if column.flags.carray else column.copy() for column in rows)
    lengths = np.bincount(rows.stream)
    agenda = plan(rows, len(lengths))
    agenda.restarts[1:] = 1
    fresh = methods.start(options, rows.forecasts.shape[1], steps=int(lengths.max()), slots=1)
    engine.run(fresh, rows, agenda, np.arange(len(rows.time)))
    return issued_for(rows)
