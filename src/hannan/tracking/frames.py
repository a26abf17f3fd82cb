"""Tell the experts in a data frame from the columns that say when a row is from."""

import re
import warnings
from typing import Any, NamedTuple

import numpy as np

from hannan import _arguments, names
from hannan._vectors import Matrix

_NAMES_TIME = re.compile(
    r"(?i)(.*[ ._-])?(id|idx|index|timestamp)|t|n|ds|rows?|rounds?|steps?|iter(ation)?|epoch|episode"
    r"|trial|period|time|date|datetime|hour|day|week|month|quarter|year|#|unnamed: 0|\.\.\.1|"
)
_ISO_DATE = re.compile(r"\d{4}-\d\d")
# Losses in random order rise for this long once in 40,000 tables.
_LONG_RISE = 8
_SETTLES = "experts= (--expert) settles which columns hold losses"


class LossColumns(NamedTuple):
    losses: Matrix
    experts: list[str]
    labels: list[str]  # The columns that are not experts.


def is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and hasattr(source, "to_numpy")


def read_frame(frame: Any, experts: Any = None) -> LossColumns:
    """The losses in a pandas or Polars frame: the named columns, or else every numeric one but time."""
    if len(frame) == 0:
        raise ValueError("the table of losses has no rounds")
    columns = {str(name): name for name in frame.columns}
    if len(columns) < len(frame.columns):
        raise ValueError("two columns of the table of losses have the same name")
    values = {name: _values(frame[key]) for name, key in columns.items()}
    if experts is None:
        chosen = [name for at, name in enumerate(values) if _is_expert(name, values[name], is_first=at == 0)]
        times = [values[name] for name in values.keys() - chosen]
        for labels in (*times, np.asarray(getattr(frame, "index", []))):
            require_oldest_first(labels)
    else:
        chosen = _named(experts, list(columns))
    if not chosen:
        raise ValueError(
            f"no column of the table holds losses; it has {', '.join(map(repr, list(columns)[:10]))}"
        )
    losses = np.column_stack([_arguments.floats(values[name], f"column {name!r}") for name in chosen])
    return LossColumns(losses, chosen, sorted(values.keys() - chosen))


def _values(column: Any) -> np.ndarray:
    values = column.to_numpy()
    # Only pandas has NA, which is no float.
    return column.to_numpy(na_value=np.nan) if values.dtype == object and hasattr(column, "isna") else values


def _named(experts: Any, known: list[str]) -> list[str]:
    wanted = [experts] if isinstance(experts, str) else experts
    return list(dict.fromkeys(names.find("column", str(name), known) for name in wanted))


def _is_expert(name: str, values: np.ndarray, *, is_first: bool) -> bool:
    if values.dtype.kind in "mM" or _is_text(values):
        return False
    numbers = _arguments.floats(values, f"column {name!r}")
    if not np.isfinite(numbers).all():
        return True
    steps, is_whole = np.diff(numbers), bool((numbers == np.rint(numbers)).all())
    is_named, rises = _NAMES_TIME.fullmatch(name.strip()), len(numbers) >= _LONG_RISE and (steps > 0).all()
    if is_named and ((steps >= 0).all() or (steps <= 0).all()):
        return False
    if is_whole and (rises or (is_named and numbers.max() > 1)):
        _warn(f"column {name!r} looks like a time or an index, and is left out; {_SETTLES}")
        return False
    if rises and is_first:
        raise ValueError(f"column {name!r} only rises, so it may be a time or an expert; {_SETTLES}")
    if is_named:
        _warn(f"column {name!r} is named like a time, but is taken for an expert; {_SETTLES}")
    return True


def require_oldest_first(labels: np.ndarray) -> None:
    """Refuse a column of labels that counts down, or that holds dates which go back anywhere."""
    sample = labels[:: max(1, len(labels) // 100)]
    if sample.dtype.kind in "iuf":
        goes_back = bool((sample[1:] < sample[:-1]).all())
    else:
        texts = np.array(list(map(str, sample)), str)
        days = texts.astype("U10")  # Within a day, the clock may go back an hour.
        falls = (days[1:] < days[:-1]).any() or (texts[1:] < texts[:-1]).all()
        goes_back = bool(falls) and all(map(_ISO_DATE.match, days))
    if len(sample) > 2 and goes_back:
        raise ValueError(
            "the rows do not run from the oldest to the newest; sort them, or name the experts with "
            "experts= (--expert) to play them as they stand"
        )


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def _is_text(values: np.ndarray) -> bool:
    """Whether no cell reads as a number. A column with some is an expert's, whose typo gets refused."""
    if values.dtype.kind not in "OUS":
        return False
    present = values[(values == values) & (values != None)]  # noqa: E711 (cell by cell)
    return not any(map(_is_number, present[:: max(1, len(present) // 20)]))


def _is_number(cell: Any) -> bool:
    try:
        return not np.isnan(float(cell))
    except (TypeError, ValueError):
        return False
