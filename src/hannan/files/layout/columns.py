"""Tell a table's columns of numbers from those of dates and of words."""

from collections.abc import Sequence

from hannan.files.cells.date_spellings import is_date
from hannan.files.cells.numbers import MISSING, Kind, kind_of
from hannan.files.layout.grid import Grid

_SAMPLE_ROWS, _FEWEST_CELLS = 24, 3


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
    return [
        column
        for column, sample in samples(grid, first_row, columns).items()
        if sample
        and not any(map(is_value, sample))
        and not any(map(is_value, grid.column(first_row, column).unique().to_pylist()))
    ]


def is_value(cell: str) -> bool:
    return kind_of(cell) is Kind.VALUE and not is_date(cell)


def _present(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell not in MISSING]
