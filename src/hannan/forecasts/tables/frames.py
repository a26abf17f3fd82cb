"""Turn pandas and Polars frames into observations."""

import dataclasses
import warnings
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from hannan._vectors import Matrix, Vector
from hannan.forecasts.learning.rows import Positions
from hannan.forecasts.options import spelt
from hannan.forecasts.tables import clock
from hannan.forecasts.tables.columns import Columns, holds_dates, is_id, is_time
from hannan.forecasts.tables.observations import (
    Key,
    Observations,
    PlaceInColumn,
    as_key,
    from_arrays,
    row_and_column,
)
from hannan.names import loosely


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas frame whose columns have distinct text names. A named or dated index becomes columns too."""
    if hasattr(table, "collect"):  # A lazy Polars frame.
        table = table.collect()
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame | Mapping):
        raise ValueError(
            f"expected a data frame, or outcomes and forecasts; not a {type(table).__name__} alone"
        )
    frame = pd.DataFrame(table)
    frame.columns = pd.Index(map(str, frame.columns.tolist()), dtype=object)
    if frame.columns.has_duplicates:
        raise ValueError(f"two columns are called {frame.columns[frame.columns.duplicated()][0]!r}")
    for level, name in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        is_dated = labels.dtype.kind not in "iu" and holds_dates(labels.to_series())
        if name is None and is_dated and not any(holds_dates(column) for _, column in frame.items()):
            name = "time"
        if name is not None and str(name) not in frame.columns:
            # As categories, numbered labels cannot pass for an expert.
            frame[str(name)] = labels if is_dated else pd.Categorical(labels)
    return frame


def from_pair(y: Any, forecasts: Any) -> Observations:
    """Outcomes and forecasts of which at least one has labels. Every column of the forecasts is an expert."""
    if hasattr(forecasts, "to_pandas") or isinstance(forecasts, Mapping):
        forecasts = as_frame(forecasts)
        forecasts.index = (
            y.index if isinstance(y, pd.Series) and len(y) == len(forecasts) else forecasts.index
        )
    indexes = [part.index for part in (y, forecasts) if isinstance(part, pd.Series | pd.DataFrame)]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise ValueError(
            "y and forecasts have different indexes; align them first, or join them in one table"
        )
    if indexes and indexes[0].nlevels > 1:
        raise ValueError(
            "an index with levels may hold several series; pass one table: forecasts.assign(y=y)"
        )
    outcome = _numbers(y.rename("y"), row_and_column) if isinstance(y, pd.Series) else y
    if isinstance(forecasts, pd.DataFrame):
        table = as_frame(forecasts.reset_index(drop=True))
        if ids := list(filter(is_id, table.columns)):
            raise ValueError(f"the column {ids[0]!r} looks like an index; leave it out of the forecasts")
        if isinstance(y, pd.Series) and isinstance(y.name, str) and y.equals(forecasts.get(y.name)):
            raise ValueError(f"the column {y.name!r} is the outcome itself; leave it out of the forecasts")
        data = from_arrays(outcome, _matrix(table, list(table.columns), row_and_column))
        data = dataclasses.replace(data, experts=tuple(table.columns))
    else:
        data = from_arrays(outcome, forecasts)
    if not indexes:
        return data
    index = indexes[0]
    if not is_time(index.to_series()):
        return dataclasses.replace(data, labels=pd.DataFrame(index=index))
    labels = index.to_frame(name="time" if index.name is None else str(index.name))
    time, offset, kind = _times(labels.iloc[:, 0], row_and_column)
    data = dataclasses.replace(data, time=time, offset=offset, kind=kind, labels=labels)
    _require_distinct(data, labels)
    return data


def from_frame(
    frame: pd.DataFrame,
    columns: Columns,
    place: PlaceInColumn = row_and_column,
    offsets: Any = None,
    known: Set[Key] = frozenset(),
) -> Observations:
    """The rows of a table.

    Args:
        offsets: For a column of times in UTC, the offsets with which they were written.
        known: The series of earlier tables.
    """
    labels = pd.DataFrame({name: frame[name] for name in columns.keys}, frame.index)
    data = Observations(
        experts=columns.experts,
        forecasts=_matrix(frame, columns.experts, place),
        outcome=_numbers(frame[columns.target], place),
        time=np.arange(len(frame), dtype=np.float64),
        labels=labels,
        columns=columns,
        place=place,
    )
    if len(frame) == 0:
        return data
    if columns.by:
        series, keys = _series([frame[name] for name in columns.by], place)
        data = dataclasses.replace(data, series=series, keys=keys)
        _warn_of_lookalikes(data, columns.by, known)
    if columns.time is None:
        return data
    time, offset, kind = _times(frame[columns.time], place)
    if offsets and columns.time in offsets:
        offset = np.asarray(offsets[columns.time] / np.timedelta64(1, "us"))
    data = dataclasses.replace(data, time=time, offset=offset, kind=kind)
    if columns.cutoff is not None:
        cutoff, _, cutoff_kind = _times(frame[columns.cutoff], place)
        if cutoff_kind != kind:
            raise ValueError(f"{columns.time!r} holds {kind}, but {columns.cutoff!r} holds {cutoff_kind}")
        if (late := cutoff >= time).any():
            raise ValueError(
                f"{place(int(late.argmax()), columns.cutoff)}: the cutoff is not before the time, "
                "so the forecast would know its own outcome"
            )
        data = dataclasses.replace(data, cutoff=cutoff)
    _require_distinct(data, labels)
    return data


def _matrix(frame: pd.DataFrame, experts: Any, place: PlaceInColumn) -> Matrix:
    matrix = np.empty((len(frame), len(experts)))
    for position, name in enumerate(experts):
        matrix[:, position] = _numbers(frame[name], place)
    return matrix


def _numbers(column: pd.Series, place: PlaceInColumn) -> Vector:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.array(column, np.float64)
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan, copy=True)
    values = pd.to_numeric(
        column.astype(object) if column.dtype.kind == "O" else column.astype(str), "coerce"
    )
    if (wrong := (values.isna() & column.notna()).to_numpy()).any() or values.dtype.kind == "c":
        row = int(wrong.argmax())
        raise ValueError(f"{place(row, str(column.name))}: {str(column.iloc[row])[:80]!r} is not a number")
    return values.to_numpy(np.float64, na_value=np.nan, copy=True)


def _require_present(column: pd.Series, place: PlaceInColumn) -> None:
    if (missing := column.isna().to_numpy()).any():
        raise ValueError(
            f"{place(int(missing.argmax()), str(column.name))} is empty, but every row needs one"
        )


def _times(column: pd.Series, place: PlaceInColumn) -> tuple[Vector, Vector | None, str]:
    """The times as numbers, their offsets from UTC, and their kind."""
    _require_present(column, place)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        time = _microseconds(column.dt.tz_convert(None))
        return time, _microseconds(column.dt.tz_localize(None)) - time, clock.INSTANTS
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
        return _microseconds(column), None, clock.DATES
    if column.dtype.kind in "iuf" and np.isfinite(time := _numbers(column, place)).all():
        if _end_in_years(time):
            raise ValueError(
                f"{place(0, str(column.name))}: {time[0]:08.0f} seems to be a date that ends in its year, "
                "and would sort wrongly as a number; write it like 2025-03-04"
            )
        return time, None, clock.NUMBERS
    codes, distinct = column.factorize()
    moments: list[tuple[float, float, str]] = []
    try:
        for value in distinct:
            found = clock.moment(value)
            if moments and found[2] != moments[0][2]:
                raise ValueError(f"the column holds both {moments[0][2]} and {found[2]}")
            moments.append(found)
    except ValueError as error:
        raise ValueError(
            f"{place(int((codes == len(moments)).argmax()), str(column.name))}: {error}"
        ) from None
    times, offsets, kinds = zip(*moments, strict=True)
    return np.array(times)[codes], np.array(offsets)[codes], kinds[0]


def _end_in_years(time: Vector) -> bool:
    """Whether numbers are several dates such as 31012024 or 01312024."""
    if not 1e6 < time[0] < 1e8:
        return False
    days, years = np.divmod(time, 10_000)
    low, high = np.sort(np.divmod(days, 100), axis=0)
    are_dates = (years >= 1900) & (years <= 2100) & (low >= 1) & (low <= 12) & (high <= 31)
    return bool(are_dates.all() and np.ptp(days))


def _microseconds(column: pd.Series) -> Vector:
    return column.to_numpy("datetime64[us]").view(np.int64).astype(np.float64)


def _series(keys: list[pd.Series], place: PlaceInColumn) -> tuple[Positions, tuple[Key, ...]]:
    series, texts = np.zeros(len(keys[0]), np.int64), []
    for key in keys:
        _require_present(key, place)
        codes, distinct = key.array.factorize()
        as_text, spellings = pd.factorize(np.array(list(map(as_key, distinct.tolist())), object))
        series = pd.factorize(series * len(spellings) + as_text[codes])[0]
        texts.append((spellings[as_text], codes))
    # Codes are given in order of first appearance.
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(series), prepend=-1))
    return series, tuple(zip(*(spellings[codes[firsts]] for spellings, codes in texts), strict=True))


def _warn_of_lookalikes(data: Observations, by: tuple[str, ...], known: Set[Key]) -> None:
    """Keys such as "a" and "A" may well be two series, so they stay apart. Only a new one is remarked on."""
    newcomers = {code: key for code, key in enumerate(data.keys) if key not in known}
    for position, column in enumerate(by if newcomers else ()):
        spellings = {key[position] for key in known if len(key) == len(by)}
        first = {_gist(spelling): spelling for spelling in sorted(spellings)}
        for code, key in newcomers.items():
            spelling = key[position]
            if (
                spelling not in spellings
                and (earlier := first.setdefault(_gist(spelling), spelling)) != spelling
            ):
                where = data.place(int(np.argmax(data.series == code)), column)
                warnings.warn(
                    f"{where}: {spelling[:80]!r} is taken as another series than {earlier[:80]!r}",
                    stacklevel=4,
                )
                return


def _gist(key: str) -> str:
    return loosely(key).removesuffix(".0").rstrip(".")


def _require_distinct(data: Observations, labels: pd.DataFrame) -> None:
    later = np.diff(data.time) > 0
    if data.series is not None:
        step = np.diff(data.series)
        later = (step > 0) | (later & (step == 0))
    if later.all():
        return
    parts = [part for part in (data.series, data.time, data.cutoff) if part is not None]
    repeated = pd.MultiIndex.from_arrays(parts).duplicated()
    if repeated.any():
        row = int(repeated.argmax())
        named = ", ".join(f"{name} {str(labels[name].iloc[row])[:80]!r}" for name in labels.columns)
        raise ValueError(
            f"{data.place(row, labels.columns[-1])}: an earlier row also has {named}; if a column tells them "
            f"apart, name it with {spelt('by')} or {spelt('cutoff')}"
        )
