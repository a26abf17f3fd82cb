"""The usual spellings of dates and times."""

import re

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
ZONE = r"(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?{ZONE})?"
ZONED = rf"(?i):\d\d(?:\.\d+)?(?: ?[ap]m)? ?{ZONE}$"
ISO = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?"
_DATE = re.compile(
    rf"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},?\ )?
    (?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)
      | {_DAY}[-/\ ]?{_MONTH}[-/\ ,]{{0,2}}(?:\d{{4}}|\d\d) | {_MONTH}[-\ ]{_DAY}[-,\ ]{{1,2}}\d{{4}}
      | {_MONTH}[-\ ](?:\d{{4}}|\d\d) | \d{{4}}[-\ ]{_MONTH}(?:[-\ ]\d\d?)?
      | [12]\d{{3}}[-/m](?:0?[1-9]|1[012]) | (?:0?[1-9]|1[012])[-/][12]\d{{3}}
      | \d{{4}}[-\ ]?(?:q[1-4]|w\d\d) | q[1-4][-\ ]\d{{4}})
    (?:[\ t,]{{1,2}}(?P<clock>{_CLOCK.replace(" ", "[ ]")}))?""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST = 80


def day_and_clock(cell: str) -> tuple[str, str] | None:
    """The two parts of a date, or None if the cell is none."""
    match = _DATE.fullmatch(cell) if len(cell) < _LONGEST else None
    return (match["day"], match["clock"] or "0:00") if match else None


def is_date(cell: str) -> bool:
    return day_and_clock(cell) is not None
