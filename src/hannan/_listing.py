"""A table for people to read, in a terminal or a notebook. Users' text in it stays text."""

import dataclasses
import html
import math
import numbers
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from hannan._wording import printable, shortened

WIDEST_CELL = 60


@dataclasses.dataclass(frozen=True)
class Listing:
    """Rows of text and numbers. Numbers are set to the right, and None and NaN are a dash.

    Attributes:
        formats: A format such as ".2e" for each column, or "" for six significant digits.

    Examples:
        >>> print(Listing(["Learner", "Gap"], [["rm+", 1 / 3], ["hedge", None]]))
        Learner       Gap
        -------  --------
        rm+      0.333333
        hedge           -
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    formats: Sequence[str] = ()

    def __str__(self) -> str:
        from rich.cells import cell_len

        columns = []
        for position, cells in enumerate(self._columns()):
            is_text = any(isinstance(row[position], str) and row[position] for row in self.rows)
            width = max(map(cell_len, cells))
            cells.insert(1, "-" * width)
            padded = [(cell, " " * (width - cell_len(cell))) for cell in cells]
            columns.append([cell + space if is_text else space + cell for cell, space in padded])
        return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))

    def html(self) -> str:
        header, *rows = zip(*self._columns(), strict=True)
        body = "".join(_html_row(row, "td") for row in rows)
        return f"<table><thead>{_html_row(header, 'th')}</thead><tbody>{body}</tbody></table>"

    def _columns(self) -> list[list[str]]:
        formats = self.formats or [""] * len(self.header)
        return [
            [_spell(name, ""), *(_spell(row[position], form) for row in self.rows)]
            for position, (name, form) in enumerate(zip(self.header, formats, strict=True))
        ]


class Listed:
    """A result that prints as a headline over a listing."""

    @abstractmethod
    def _listed(self) -> tuple[str, Listing | None]: ...

    def __repr__(self) -> str:
        headline, listing = self._listed()
        return printable(headline) + ("" if listing is None else f"\n{listing}")

    def _repr_html_(self) -> str:
        headline, listing = self._listed()
        return f"<p>{html.escape(printable(headline))}</p>" + ("" if listing is None else listing.html())


def _spell(value: Any, form: str) -> str:
    if isinstance(value, numbers.Integral):
        return format(value, form)
    if value is None or isinstance(value, numbers.Real):
        return "-" if value is None or math.isnan(value) else format(float(value), form or "z.6g")
    return shortened(printable(str(value)), WIDEST_CELL, "...")


def _html_row(cells: Sequence[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
