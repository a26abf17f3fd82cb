"""Decide which column of a table is the outcome, the time, a key or an expert, or stop and ask."""

import collections
import dataclasses
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from hannan import names
from hannan.forecasts.options import Roles, as_names, spelt

# Each tuple is tried in turn, and the first that matches any column decides.
_TARGETS = (("y",), ("actual", "actuals", "target", "outcome", "observed", "observation", "truth"))
_TIMES = (("ds",), ("time", "date", "datetime", "timestamp"))
_PERIODS = ("t", "period", "step", "round", "day", "week", "month", "quarter", "year")
_CALENDAR = (*_PERIODS, "hour", "minute", "weekday", "horizon", "lead", "fold", "window", "season", "series")
_ID = re.compile(r"|id|idx|index|row|key|row[ _]?(nr|no|num|number)|level_\d+|unnamed.*|.*[ _.]id|__.*__")
_BOUND = re.compile(r".*-(lo|hi)-\d+(\.\d+)?")  # Nixtla's columns for a model's own intervals.
_MOST_NAMED = 12


@dataclasses.dataclass(frozen=True)
class Columns:
    """The part that each column of a table plays."""

    target: str
    time: str | None
    cutoff: str | None
    by: tuple[str, ...]
    experts: tuple[str, ...]
    ignored: tuple[str, ...]

    @property
    def keys(self) -> list[str]:
        return [name for name in (*self.by, self.time, self.cutoff) if name is not None]

    def __str__(self) -> str:
        parts = {
            "outcome": [self.target],
            "time": [self.time] if self.time is not None else [],
            "cutoff": [self.cutoff] if self.cutoff is not None else [],
            "series": self.by,
            "experts": self.experts,
            "ignored": self.ignored,
        }
        said = [f"{part} {_listed(found)}" for part, found in parts.items() if found]
        return "; ".join(said + ["no time, so the rows are taken in order"] * (self.time is None))


def choose(frame: pd.DataFrame, given: Roles, trusted: Collection[str] = ()) -> Columns:
    """The parts, from the names given and else from the table. `trusted` names have been experts before."""
    found = {
        role: [names.find("column", name, frame.columns) for name in as_names(value, role)]
        for role, value in given._asdict().items()
    }
    taken = [name for group in found.values() for name in group]
    if repeated := [name for name, count in collections.Counter(taken).items() if count > 1]:
        raise ValueError(f"the column {repeated[0]!r} is named twice, but can play only one part")
    table, spoken_for = dict(frame.items()), {*taken, *trusted}
    free = [name for name in table if name not in spoken_for]

    def settle(role: str, *guesses: list[str]) -> str | None:
        candidates = found[role] or next(filter(None, guesses), [])
        if len(candidates) > 1:
            raise ValueError(f"the {role} may be any of {_listed(candidates)}; name it with {spelt(role)}")
        free[:] = [name for name in free if name not in candidates]
        return candidates[0] if candidates else None

    def called(words: Collection[str]) -> list[str]:
        return [name for name in free if name.strip().lower() in words]

    outcome = settle("target", *map(called, _TARGETS))
    if outcome is None:
        raise ValueError(f"cannot tell the outcome; name one of {_listed(free)} with {spelt('target')}")
    keys = found["by"] if given.by is not None else list(filter(None, [settle("by", called(["unique_id"]))]))
    issued = settle("cutoff", called(["cutoff"]))
    dated = [name for name in free if name.strip().lower() in _TIMES[1] or holds_dates(table[name])]
    periods = [name for name in called(_PERIODS) if table[name].is_unique or keys]
    when = settle("time", called(_TIMES[0]), dated, periods)
    if issued is not None and when is None:
        raise ValueError(f"a cutoff needs a time; name its column with {spelt('time')}")
    if given.experts is None:
        chosen = {name for name in free if _is_expert(table[name], table[outcome], when is not None)}
        chosen |= set(trusted) - set(taken)
        found["experts"] = [name for name in table if name in chosen]
    if not found["experts"] and not trusted:
        raise ValueError(f"no column holds forecasts; name the experts with {spelt('experts')}")
    used = {outcome, when, issued, *keys, *found["experts"]}
    ignored = tuple(name for name in table if name not in used)
    return Columns(outcome, when, issued, tuple(keys), tuple(found["experts"]), ignored)


def is_id(name: str) -> bool:
    return _ID.fullmatch(name.strip().lower()) is not None


def is_time(column: pd.Series) -> bool:
    """Whether a column that stands alone, such as an index, says when its rows are from."""
    word = str(column.name).strip().lower()
    counts = word in _PERIODS and column.dtype.kind in "iuf" and column.is_unique
    return counts or any(word in words for words in _TIMES) or holds_dates(column)


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "biuf":
        return False
    if pd.api.types.infer_dtype(column) in ("datetime64", "datetime", "date", "period"):
        return True
    return bool(column.head(3).astype(str).str.match(r"\d{4}-\d\d(-\d\d|$)").all())


def _is_expert(column: pd.Series, outcome: pd.Series, has_time: bool) -> bool:
    name = str(column.name)
    word = name.strip().lower()
    if _BOUND.fullmatch(word):
        return False
    if is_id(name) or not _holds_numbers(column):
        # With a time, a key that was overlooked shows up as a repeated time.
        if not has_time and (1 < column.nunique() < len(column) or not is_id(name)):
            raise ValueError(
                f"the column {name!r} holds no forecasts; name it with {spelt('by')} or {spelt('time')}, "
                f"or name the experts with {spelt('experts')}"
            )
        return False
    if word in _CALENDAR or _counts_rows(column, outcome):
        raise ValueError(
            f"the column {name!r} looks like an index, not like forecasts; name the experts with "
            f"{spelt('experts')}, or name it with {spelt('time')} or {spelt('by')}"
        )
    return True


def _holds_numbers(column: pd.Series) -> bool:
    """Text counts if any of it is a number. The rest is then refused, so no expert is lost unseen."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.dtype.kind in "iuf"
    present = pd.Series(column.dropna().unique(), dtype=object)
    if pd.api.types.infer_dtype(present) in ("boolean", "period"):
        return False
    return present.empty or bool(pd.to_numeric(present, errors="coerce").notna().any())


def _counts_rows(column: pd.Series, outcome: pd.Series) -> bool:
    """Whether it holds consecutive whole numbers, in any order, and those are far from the outcomes."""
    rows = len(column)
    if column.dtype.kind not in "iuf" or rows < 3:
        return False
    values = np.asarray(column, np.float64)
    low, high = values.min(), values.max()
    is_run = high == low + rows - 1 and column.is_unique and not (values % 1).any()
    if not is_run or (rows < 8 and low not in (0, 1)):
        return False
    farthest = (pd.to_numeric(outcome, errors="coerce") - values).abs().astype(float).max()
    return not farthest <= max(2, rows / 5)


def _listed(columns: Collection[str]) -> str:
    shown = ", ".join(repr(name[:80]) for name in list(columns)[:_MOST_NAMED])
    return shown + f" and {len(columns) - _MOST_NAMED:,} more" * (len(columns) > _MOST_NAMED)
