"""A job as the fields and arrays that docs/state-file.md lists. All that is read is checked."""

import numpy as np

from hannan._vectors import magnitude
from hannan.forecasts.jobs import memory
from hannan.forecasts.jobs.job import Job
from hannan.forecasts.jobs.ledger import Ledger
from hannan.forecasts.jobs.roster import Roster
from hannan.forecasts.learning import methods
from hannan.forecasts.learning.rows import LEARNT, QUEUED, Rows, new_rows
from hannan.forecasts.options import Options, Roles
from hannan.forecasts.saved import options as saved_options
from hannan.forecasts.saved.checks import Record, array, counts, field, require, texts
from hannan.forecasts.tables import clock
from hannan.forecasts.tables.observations import largest_present

_KINDS = {"numbers": clock.NUMBERS, "dates": clock.DATES, "instants": clock.INSTANTS}


def write(job: Job) -> Record:
    job.gather()
    return {
        "options": saved_options.write(job.options),
        "columns": job.columns,
        "times": next((name for name, kind in _KINDS.items() if kind == job.kind), None),
        "experts": list(job.roster.names),
        "keys": [list(key) for key, _ in job.streams],
        "arrays": _write_arrays(job) if job.streams else {},
    }


def read(record: Record) -> Job:
    job = Job(saved_options.read(field(record, "options", dict)))
    job.columns = columns = field(record, "columns", dict)
    require(not columns or columns.keys() == set(Roles._fields), "columns")
    for role in (role for role in columns if columns[role] is not None):
        columns[role] = texts(columns, role) if role in ("by", "experts") else field(columns, role, str)
    if keys := field(record, "keys", list):
        job.kind, job.roster = _KINDS.get(field(record, "times", str)), Roster(texts(record, "experts"))
        require(job.kind, "times")
        require(0 < len(job.roster.names) == len(record["experts"]), "experts")
        _read_streams(job, keys, record["arrays"])
    return job


def _row_fields(job: Job) -> list[str]:
    """The columns of one number that are kept for every row."""
    fields = ["time", "outcome", "prediction"]
    if job.has_cutoff:
        fields.append("cutoff")
    if job.options.block != 1:  # The next row may know only what the last one knew.
        fields.append("known_before")
    if job.options.block_time:
        fields.append("block")
    return fields if job.options.level is None else [*fields, "lower", "upper"]


def _needed(status: np.ndarray, options: Options) -> np.ndarray:
    """The rows that may yet be learnt from, whose forecasts and turns are kept."""
    return np.flatnonzero((status != LEARNT) | memory.replays(options))


def _write_arrays(job: Job) -> Record:
    ledger, rows, streams = job.ledger, job.ledger.rows, len(job.streams)
    needed = _needed(rows.status, job.options)
    return {
        "horizon": np.array([horizon for _, horizon in job.streams]),
        "size": ledger.sizes()[:streams],
        "dropped": ledger.dropped[:streams],
        "forgotten": ledger.forgotten[:streams],
        **{name: getattr(rows, name) for name in (*_row_fields(job), "status", "weights")},
        "forecasts": rows.forecasts[needed],
        "turn": rows.turn[needed],
        **memory.remember(job.options, job.engine, streams),
    }


def _read_streams(job: Job, keys: list[list[str]], arrays: Record) -> None:
    options, streams = job.options, len(keys)
    require(all(type(key) is list and len(key) == len(keys[0]) for key in keys), "keys")
    require(all(type(text) is str for key in keys for text in key), "keys")
    horizon, size, dropped, steps = (
        counts(arrays, name, streams) for name in ("horizon", "size", "dropped", "steps")
    )
    names = zip(map(tuple, keys), horizon.tolist(), strict=True)
    job.streams = {name: number for number, name in enumerate(names)}
    require(len(job.streams) == streams and ((horizon > 0) == job.has_cutoff).all(), "horizon")
    forgotten = array(arrays, "forgotten", streams)
    require((forgotten <= clock.LARGEST_TIME).all(), "forgotten")

    rows = _read_rows(job, arrays, size)
    learnt = np.bincount(rows.stream[rows.status == LEARNT], minlength=streams)
    require(((learnt <= steps) & (steps <= learnt + dropped * (not memory.replays(options)))).all(), "steps")
    job.ledger = Ledger(rows, dropped, forgotten)
    job.engine = methods.start(options, len(job.roster.names), steps=job.ledger.longest() + 1, slots=streams)
    memory.recall(options, job.engine, arrays | {"steps": steps}, rows)


def _read_rows(job: Job, arrays: Record, size: np.ndarray) -> Rows:
    count, experts = sum(size.tolist()), len(job.roster.names)
    rows = new_rows(
        count,
        experts,
        **{name: array(arrays, name, count) for name in _row_fields(job)},
        weights=array(arrays, "weights", count, experts),
        status=counts(arrays, "status", count, most=LEARNT).astype(np.int8),
        stream=np.repeat(np.arange(len(size)), size),
    )
    needed = _needed(rows.status, job.options)
    rows.forecasts[needed] = forecasts = array(arrays, "forecasts", len(needed), experts)
    rows.turn[needed] = counts(arrays, "turn", len(needed))

    most = job.options.largest_value
    for name in {"time", "cutoff", "known_before"} & set(_row_fields(job)):
        require(magnitude(getattr(rows, name)) <= clock.LARGEST_TIME, name)
    time, cutoff, stream = rows.time, rows.cutoff, rows.stream
    is_later = (time[1:] > time[:-1]) | ((time[1:] == time[:-1]) & (cutoff[1:] > cutoff[:-1]))
    require((is_later | (stream[1:] > stream[:-1])).all(), "time")
    for name in ("outcome", "prediction"):
        require(largest_present(getattr(rows, name)) <= most, name)
    require(largest_present(forecasts.ravel()) <= most, "forecasts")
    has_outcome = (rows.status == QUEUED) | (rows.status == LEARNT)
    require(not (np.isnan(rows.outcome) & has_outcome).any(), "outcome")
    require(
        not (
            job.options.loss_function.relative and (np.abs(rows.outcome) < job.options.smallest_value).any()
        ),
        "outcome",
    )
    require(rows.weights.min(initial=0) >= 0 and rows.weights.max(initial=0) <= 1 + 1e-9, "weights")
    return rows
