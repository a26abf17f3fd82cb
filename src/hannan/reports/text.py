"""Users' labels and our numbers, as text that a plot or a page can show."""

import math
import numbers
import re
from typing import Any

from hannan._wording import shortened

# Control characters, overrides of the direction of writing, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain(value: Any, width: int) -> str:
    """One line of at most `width` characters."""
    return _UNPRINTABLE.sub(" ", shortened(str(value), width))


def label(value: Any, width: int = 32) -> str:
    """A user's text for a title, a tick or a legend: never mathematics, and never hidden."""
    text = plain(value, width).replace("$", r"\$")
    # A legend leaves out labels that start with an underscore.
    return f"\u200b{text}" if text.startswith("_") else text


def number(value: Any, digits: int = 4, form: str = "") -> str:
    """A number for people to read, to so many digits or in a given format. None and NaN are a dash.

    >>> number(12000), number(-1 / 7), number(2.5e-9), number(None)
    ('12,000', '−0.1429', '2.5e−09', '–')
    """
    if value is None or math.isnan(value):
        return "–"
    whole = isinstance(value, numbers.Integral) or 10**digits <= abs(value) < 1e9
    text = format(value, form or (",.0f" if whole else f"z.{digits}g"))
    return text.replace("-", "−").replace("inf", "∞")


def power_of_ten(exponent: int) -> str:
    return {0: "1", 1: "10"}.get(exponent, "10" + str(exponent).translate(_SUPERSCRIPTS))
