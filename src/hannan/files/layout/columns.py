"""Tell a table's columns of numbers from those of dates and of words."""

import re
from collections.abc import Sequence

from hannan.files.cells.date_spellings import is_date
from hannan.files.cells.numbers import MISSING, Kind, kind_of
from hannan.files.layout.grid import Grid

_SAMPLE_ROWS, _FEWEST_CELLS = 24, 3
_NAMES_REMARKS = re.compile(r"(?i)(note|remark|comment|description|source|status|bemerkung|kommentar)s?")


def samples(grid: Grid, first_row: int, columns: Sequence[int]) -> dict[int, list[str]]:
    """For each of these columns, some cells that are not missing, from all along it."""
    step = max(1, grid.height // _SAMPLE_ROWS)
    cells = grid.texts(slice(first_row, None, step), columns)
    found = {column: _present(cells[at :: len(columns)]) for at, column in enumerate(columns)}
    for column, sample in found.items():
        if len(sample) < _FEWEST_CELLS and step > 1:
            distinct = grid.column(first_row, column).unique()
            found[column] = _present(distinct[: _SAMPLE_ROWS + len(MISSING)].to_pylist())
    return found


def without_numbers(grid: Grid, first_row: int, columns: Sequence[int]) -> list[int]:
    """Those of these columns that hold some words or dates, and no number anywhere."""
    found = samples(grid, first_row, columns)
    worded = [at for at, sample in found.items() if sample and not any(map(is_value, sample))]
    return [at for at in worded if not _holds_number(grid, first_row, at)]


def remarks(grid: Grid, columns: Sequence[int]) -> list[int]:
    """Those of these columns that the header calls notes or the like, and that hold no number."""
    named = [at for at in columns if _NAMES_REMARKS.fullmatch(grid.top[at])]
    return [at for at in named if not _holds_number(grid, 1, at)]


def _holds_number(grid: Grid, first_row: int, column: int) -> bool:
    return any(map(is_value, grid.column(first_row, column).unique().to_pylist()))


def is_value(cell: str) -> bool:
    return kind_of(cell) is Kind.VALUE and not is_date(cell)


def _present(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell not in MISSING]
