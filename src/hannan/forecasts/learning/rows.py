"""Rows as the engine takes them: a column for each thing that it reads or writes."""

from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from hannan._jit import state
from hannan._vectors import Matrix, Vector

Positions = NDArray[np.int64]
Issued = tuple[Vector, Vector, Vector, Matrix]

# A row's status: it has no outcome yet, has one to be learnt, has nothing to teach, or has taught it.
AWAITED, QUEUED, SKIPPED, LEARNT = range(4)


@state
class Rows(NamedTuple):
    """Rows in order of stream, time and cutoff. NaN marks what is missing.

    A stream is one series at one horizon, and has a learner of its own.
    """

    stream: Positions
    time: Vector
    cutoff: Vector  # Zeros, for a table without.
    known_before: Vector  # The forecast may know the outcomes of times before this one.
    block: Vector  # Neighbours with equal entries are issued together.
    forecasts: Matrix
    outcome: Vector
    status: NDArray[np.int8]
    turn: Positions  # Orders a stream's queued rows as their outcomes came, and its learnt rows as learnt.
    prediction: Vector
    lower: Vector
    upper: Vector
    weights: Matrix


_ZERO_AT_FIRST = {"stream": np.int64, "cutoff": np.float64, "status": np.int8, "turn": np.int64}


def new_rows(count: int, experts: int, **given: np.ndarray) -> Rows:
    """Rows with the given columns. As far as those leave it open, nothing is known or issued for them."""

    def blank(name: str) -> np.ndarray:
        if name in ("forecasts", "weights"):
            return np.zeros((count, experts))
        return np.zeros(count, _ZERO_AT_FIRST[name]) if name in _ZERO_AT_FIRST else np.full(count, np.nan)

    return Rows._make(given[name] if name in given else blank(name) for name in Rows._fields)


def issued_for(rows: Rows) -> Issued:
    return rows.prediction, rows.lower, rows.upper, rows.weights


def take(rows: Rows, which: Positions | slice) -> Rows:
    """Copies of the rows at some positions, or a view of a slice."""
    if isinstance(which, slice):
        return Rows._make(column[which] for column in rows)
    return Rows._make(column.take(which, axis=0) for column in rows)


def put(rows: Rows, which: Any, source: Rows) -> None:
    for column, values in zip(rows, source, strict=True):
        cast(np.ndarray, column)[which] = values


def join(*parts: Rows) -> Rows:
    return Rows._make(map(np.concatenate, zip(*parts, strict=True)))
