"""The rectangle of cells that is the table in a file."""

import dataclasses
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan._vectors import Offsets
from hannan._wording import counted, quoted
from hannan.files.cells.numbers import Kind, kind_of
from hannan.files.formats.rows import RawRows
from hannan.files.layout.outline import SAMPLE, Outline
from hannan.files.layout.surroundings import Surroundings
from hannan.files.reading import SEPARATORS, Reading

_DASHES = {"-", "--", "–", "—"}


@dataclasses.dataclass(frozen=True)
class Grid:
    """A rectangle of cells. Its rows and columns count from 0.

    Attributes:
        rows: The file's rows.
        kept: Which of them the table consists of.
        left: The number of empty columns before it.
        top: Its first row, with an empty cell in front if that row is one short, as R writes a header.
        short: Whether it was one short.
        skipped: The number of lines that were passed over as titles, comments or footnotes.
    """

    rows: RawRows
    kept: Offsets
    left: int
    top: list[str]
    short: bool = False
    skipped: int = 0

    @classmethod
    def find(cls, rows: RawRows, reading: Reading) -> "Grid":
        if rows.has_schema:
            return cls(rows, np.arange(len(rows.lines)), 0, rows.row(0))
        whole = Outline.of(rows)
        outline = whole.without_comments()
        around = Surroundings(outline)
        start = around.start() if reading.skip is None else 0
        outline = outline[start : max(around.stop(), start + 1)]
        left, right = int(outline.first.min()), int(outline.end.max())
        short = left == 0 and outline.size[0] == right - 1 and bool((outline.size[1:] >= right).all())
        short = bool(short) and reading.header is not False and reading.index is not False
        outline[int(short) :].require_rectangle()
        top = [""] * short + rows.row(outline.kept[0])[left:right]
        return cls(rows, outline.kept, left, top, short, len(whole) - len(outline))

    @property
    def height(self) -> int:
        return len(self.kept)

    @property
    def width(self) -> int:
        return len(self.top)

    @property
    def header_place(self) -> str:
        return "the schema" if self.rows.has_schema else self.line(0)

    def positions(self, rows: slice, columns: Sequence[int] | Offsets) -> Offsets:
        """Where among the file's cells these rows meet these columns, row after row."""
        starts = self.rows.starts[self.kept[rows]] + self.left
        return np.add.outer(starts, np.asarray(columns, np.int64)).ravel()

    def texts(self, rows: slice, columns: Sequence[int]) -> list[str]:
        return self.rows.cells.texts(self.positions(rows, columns))

    def column(self, first_row: int, column: int) -> Any:
        """The texts from this row down, as an Arrow array."""
        return self.rows.cells.spelt(self.positions(slice(first_row, None), [column]))

    def labels(self, first_row: int, column: int) -> list[str]:
        return list(map(label, self.texts(slice(first_row, None), [column])))

    def sample(self, column: int) -> list[str]:
        """The first cells of a column, below the first row."""
        return self.texts(slice(1, SAMPLE + 1), [column])

    def line(self, row: int) -> str:
        # Callers count a header as one row by its flag, which NumPy would take for a mask.
        return f"{self.rows.unit} {self.rows.lines[self.kept[int(row)]]}"

    def place(self, row: int, column: int, *, header: bool = False) -> str:
        """A cell's place as the file's author counts, with its column's label if there is a header."""
        named = f" ({quoted(self.top[column])})" if header and row > 0 and self.top[column] else ""
        return f"{self.rows.name}, {self.line(row)}, column {self.left + column + 1}{named}"

    def require_one_header(self) -> None:
        """Refuse a second row of words above the numbers: units, or the names under a row of groups."""
        if self.height < 3 or self.rows.has_schema:
            return
        width = min(self.width, SAMPLE)
        second, third = (self.texts(slice(row, row + 1), range(width)) for row in (1, 2))
        if any(kind_of(cell) is Kind.VALUE for cell in second):
            return
        above = [cell for cell, below in zip(second, third, strict=True) if kind_of(below) is Kind.VALUE]
        are_dashes = len(above) > 1 and set(filter(None, second)) <= _DASHES
        if are_dashes or sum(kind_of(cell) is Kind.TEXT for cell in above) > 1:
            found, skip = "dashes" if are_dashes else "words", self.rows.lines[self.kept[1]] - 1
            raise ValueError(
                f"{self.rows.name}, {self.line(1)}: found {found} where numbers should start; "
                f"pass --skip {skip} if this is the header, or delete it if it holds units"
            )

    def remarks(self, mark: str) -> list[str]:
        """What is unusual in how the file was read."""
        separators = {
            character: f"split at {word}s" for word, character in SEPARATORS.items() if word != "comma"
        }
        remarks = (
            separators.get(self.rows.separator or ""),
            "decimal comma" if mark == "," else None,
            f"{counted(self.skipped, f'other {self.rows.unit}')} skipped" if self.skipped else None,
        )
        return [remark for remark in remarks if remark]


def label(cell: str) -> str:
    """A label, with its accents stored in one way whichever system typed them."""
    return unicodedata.normalize("NFC", cell)
