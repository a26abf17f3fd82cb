"""Turn a column of dates into times."""

import contextlib
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from hannan._wording import Place, quoted
from hannan.files.cells.date_spellings import ISO, ZONE, ZONED, day_and_clock
from hannan.files.cells.numbers import MISSING

_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_UNAMBIGUOUS = (
    *("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d"),
    *("%Y %m", "%m %Y", "%b %Y", "%b %y", "%Y %b", "%G w %V %u"),
)
_EPOCH = "2000-01-01"


class Dates(NamedTuple):
    """A column of times.

    Attributes:
        times: NaT where one is missing, and in UTC if they carry offsets.
        offsets: The offset from UTC that each was written with, if any.
        remark: What a user should know of how they were read.
    """

    times: pd.Series
    offsets: pd.Series | None
    remark: str | None


def parse_dates(texts: pa.Array, day_first: bool | None, place: Place) -> Dates:
    with contextlib.suppress(pa.ArrowInvalid):  # Arrow takes ISO times without offsets, and nothing else.
        return Dates(texts.cast(pa.timestamp("us")).to_pandas(), None, None)
    cells = texts.to_pandas()
    present = cells[cells.notna() & ~cells.isin(MISSING)]
    times, remark = _parse(present, day_first, place)
    zoned = present.str.contains(ZONED)
    if not zoned.any():
        return Dates(times.dt.tz_localize(None).reindex(cells.index), None, remark)
    if not zoned.all():
        at = (zoned != zoned.iloc[0]).idxmax()
        raise ValueError(f"{place(at)}: some times in this column have a time zone and some have none")
    local, _ = _parse(present.str.replace(f"(?i) ?{ZONE}$", "", regex=True), day_first, place)
    return Dates(times.reindex(cells.index), (local - times).reindex(cells.index), remark)


def _parse(cells: pd.Series, day_first: bool | None, place: Place) -> tuple[pd.Series, str | None]:
    if cells.str.fullmatch(ISO).all():
        times, remark = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True), None
    else:
        times, remark = _parse_spellings(cells, day_first, place)
    if times.isna().any():
        at = times.isna().idxmax()
        raise ValueError(f"{place(at)}: {quoted(cells[at])} is not a date like the others in its column")
    return times, remark


def _parse_spellings(cells: pd.Series, day_first: bool | None, place: Place) -> tuple[pd.Series, str | None]:
    """Each distinct day, and each distinct time of day, is parsed once."""
    codes, spellings = cells.factorize()
    parts = np.array([day_and_clock(cell) or ("", "0:00") for cell in spellings], object)
    (day_codes, days), (clock_codes, clocks) = map(pd.factorize, parts.T)
    day_codes, clock_codes = day_codes[codes], clock_codes[codes]
    # Only countries that put the day first write dates with points.
    if day_first is None and re.fullmatch(r"\d\d?\.\d\d?\.\d+", days[0]):
        day_first = True
    words = pd.Series([_words(day) for day in days])
    if day_first is None:
        by_day, by_month = _parse_days(words, True), _parse_days(words, False)
        if by_day.notna().all() and by_month.notna().all() and not by_day.equals(by_month):
            at = cells.index[(by_day != by_month).to_numpy()[day_codes].argmax()]
            raise ValueError(
                f"{place(at)}: {quoted(cells[at])} can be read two ways, and no date in its column shows "
                "which; pass --day-first or --month-first"
            )
        day_first = by_day.count() >= by_month.count()
        dates = by_day if day_first else by_month
    else:
        dates = _parse_days(words, day_first)
    times = pd.DatetimeIndex(dates).take(day_codes) + _since_midnight(clocks).take(clock_codes)
    is_numeric = re.fullmatch(r"\d\d? \d\d? \d+", words[0])
    remark = f"dates with the {'day' if day_first else 'month'} first" if is_numeric else None
    return pd.Series(times, cells.index), remark


def _since_midnight(clocks: np.ndarray) -> pd.TimedeltaIndex:
    moments = [f"{_EPOCH} {clock.upper()}" for clock in clocks]
    return pd.to_datetime(moments, format="mixed", errors="coerce", utc=True) - pd.Timestamp(_EPOCH, tz="UTC")


def _words(day: str) -> str:
    """A date as numbers and short month names with a space between, and a quarter as its first month."""
    text = re.sub(r"q([1-4])", lambda quarter: f" {3 * int(quarter[1]) - 2} ", day.lower())
    words = [word for word in re.findall(r"\d+|[a-z]+", text) if word not in ("st", "nd", "rd", "th", "m")]
    return " ".join(word if word.isdigit() else word[:3] for word in words) + " 1" * ("w" in words)


def _parse_days(words: pd.Series, day_first: bool) -> pd.Series:
    dates = pd.Series(pd.NaT, words.index, "datetime64[us, UTC]")
    for spelling in (*(_DAY_FIRST if day_first else _MONTH_FIRST), *_UNAMBIGUOUS):
        if dates.isna().any():
            dates = dates.fillna(pd.to_datetime(words, format=spelling, errors="coerce", utc=True))
    return dates
