"""A file's cells, whatever its format, before anything is known of the table in it."""

import dataclasses

import numpy as np

from hannan._vectors import Mask, Offsets
from hannan.files.cells.store import Cells

MAX_CELLS = 50_000_000
MAX_LINES = 10_000_000


@dataclasses.dataclass(frozen=True)
class RawRows:
    """Rows of any lengths.

    Attributes:
        name: What messages call the file.
        cells: Row after row.
        starts: The number of cells before each row, and then the number of all.
        lines: Each row's number as its author sees it.
        separator: What the cells were split at, if the file is text.
        is_spaced: For text, whether a space follows each row's first separator, as in a sentence.
        has_schema: Whether the first row is the format's own list of column names.
        has_index: Whether the format records that the first column holds labels.
    """

    name: str
    cells: Cells
    starts: Offsets
    lines: Offsets
    separator: str | None = None
    is_spaced: Mask | None = None
    has_schema: bool = False
    has_index: bool = False

    @property
    def unit(self) -> str:
        return "row" if self.separator is None else "line"

    def row(self, position: int, most: int | None = None) -> list[str]:
        return self.cells.texts(np.arange(self.starts[position], self.starts[position + 1])[:most])


def require_room(name: str, lines: int, cells: int) -> None:
    if lines > MAX_LINES:
        raise ValueError(f"{name} is past the limit of {MAX_LINES:,} rows")
    if cells > MAX_CELLS:
        raise ValueError(f"{name} is past the limit of {MAX_CELLS:,} cells")
