"""What a report is made of. Every string is plain text, which the template escapes."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from hannan._listing import Listing
from hannan.reports.figure import PaperFigure

MAX_ROWS = 500


@dataclasses.dataclass(frozen=True)
class PageTable:
    """A listing on a page, where numbers with no format of their own have four significant digits.

    Attributes:
        bars: The position of a column of shares, from 0 to 1, to draw as bars too.
        length: The number of rows in the result, when the listing holds only the first of them.
    """

    listing: Listing
    caption: str = ""
    bars: int | None = None
    length: int | None = None


@dataclasses.dataclass(frozen=True)
class Picture:
    """A figure. The caption says how to read it, and stands in for it in a screen reader."""

    figure: PaperFigure
    caption: str


@dataclasses.dataclass(frozen=True)
class Section:
    """A heading over paragraphs, tables and pictures."""

    heading: str
    blocks: Sequence[str | PageTable | Picture]


@dataclasses.dataclass(frozen=True)
class Page:
    """A title, the finding in a sentence or two, a few headline figures, and the sections."""

    title: str
    lead: str
    facts: Mapping[str, Any]
    sections: Sequence[Section]
