"""The sizes of a file's rows, from which the table's extent is judged without reading its cells."""

import dataclasses
import re
from typing import Any

import numpy as np

from hannan._jit import kernel
from hannan._vectors import Mask, Offsets
from hannan._wording import counted
from hannan.files.formats.rows import RawRows

# How many cells of a row or a column are looked at to tell labels from numbers.
SAMPLE = 200

# Markdown's fences and rules, and with spaces between the cells a # that stands alone.
_NEVER_DATA = {" ": "#+$|```", "|": ":?---+:?$|```"}
_HASHED = "#(?![A-Z/0]+[!?]$|N/A$)"  # But not a spreadsheet's error.


@dataclasses.dataclass(frozen=True)
class Outline:
    """Some of a file's rows, none of them empty.

    Attributes:
        kept: Each one's position among all the rows.
        size: Its number of cells.
        count: Its number of cells that are not empty.
        first, end: The column of the first of those, and the column after the last.
    """

    rows: RawRows
    kept: Offsets
    size: Offsets
    count: Offsets
    first: Offsets
    end: Offsets

    @classmethod
    def of(cls, rows: RawRows) -> "Outline":
        size = np.diff(rows.starts)
        count, first, end = np.zeros((3, len(size)), np.int64)
        _measure(rows.cells.are_filled(), rows.starts, count, first, end)
        if not count.any():
            raise ValueError(f"{rows.name} holds no table")
        whole = cls(rows, np.arange(len(size)), size, count, first, end)
        return whole if count.all() else whole[count > 0]

    def __len__(self) -> int:
        return len(self.kept)

    def __getitem__(self, chosen: Any) -> "Outline":
        columns = (self.kept, self.size, self.count, self.first, self.end)
        return Outline(self.rows, *(column[chosen] for column in columns))

    def without_comments(self) -> "Outline":
        """A row that starts with # is kept if it is as wide as the others, since that may be its label."""
        rows, cells = self.rows, self.rows.cells
        leading = rows.starts[self.kept] + self.first
        marks = list(b"#`-:" if rows.separator == "|" else b"#`")
        suspects = np.flatnonzero(np.isin(cells.initials(leading), marks))
        if not len(suspects):
            return self
        texts = cells.texts(leading[suspects])

        def starting(pattern: str) -> Mask:
            found = np.zeros(len(self), bool)
            found[suspects] = list(map(bool, map(re.compile(pattern).match, texts)))
            return found

        hashed = starting(_HASHED)
        is_full = (self.size == usual(self.size if hashed.all() else self.size[~hashed])) & (self.count > 1)
        if is_full[-1] and hashed[-1]:  # RawRows are labelled so, and one that is not full has lost a cell.
            hashed = starting("# ")
        kept = self[~starting(_NEVER_DATA.get(rows.separator or "", "```")) & (is_full | ~hashed)]
        if not len(kept):
            raise ValueError(f"{rows.name} holds only comments")
        return kept

    def require_rectangle(self) -> None:
        """Refuse a row that is longer or shorter than the others, but for empty cells at the end."""
        width = usual(self.size)
        odd = self.end > width if (self.end > width).any() else self.size < self.end.max()
        if odd.any():
            at = int(odd.argmax())
            line, other = self.rows.lines[self.kept[[at, int((self.size == width).argmax())]]]
            found = f"found {counted(self.size[at], 'cell')}, but line {other} has {width:,}"
            advice = f"; if the table starts there, pass --skip {other - 1}" if at == 0 else ""
            raise ValueError(f"{self.rows.name}, line {line}: {found}{advice}")


def usual(lengths: Offsets) -> int:
    """The length of the rows that hold the most cells."""
    cells = np.bincount(lengths) * np.arange(lengths.max() + 1)
    return int(np.flatnonzero(cells == cells.max())[-1])


@kernel
def _measure(is_filled: Mask, starts: Offsets, count: Offsets, first: Offsets, end: Offsets) -> None:
    for row in range(len(count)):
        cells = is_filled[starts[row] : starts[row + 1]]
        filled, left, right = 0, 0, len(cells)
        for column in range(len(cells)):
            filled += cells[column]
        while left < right and not cells[left]:
            left += 1
        while left < right and not cells[right - 1]:
            right -= 1
        count[row], first[row], end[row] = filled, left, right
