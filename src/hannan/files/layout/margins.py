"""Decide whether a table's first row and first column hold labels or numbers, and refuse to guess."""

import itertools
import math
from collections.abc import Sequence
from typing import NoReturn

from hannan import names
from hannan._wording import Place, counted, quoted
from hannan.files.cells.numbers import Kind, kind_of, number
from hannan.files.layout.grid import Grid
from hannan.files.layout.outline import SAMPLE
from hannan.files.reading import Reading

_SIDES = {"header": "row", "index": "column"}


def find_margins(grid: Grid, reading: Reading) -> tuple[bool, bool]:
    """Whether there is a header, and whether there is an index."""
    header = grid.rows.has_schema or reading.header
    index = (grid.rows.has_index or None) if reading.index is None else reading.index
    corner, across, down = grid.top[0], grid.top[1 : SAMPLE + 1], grid.sample(0)
    if grid.short:
        if not (header or index):
            _require_header_of_r(grid, across, down)
        return True, True
    if header is not False and index is not False and _corner_shows_labels(corner, across, down):
        return True, True
    if _ends_in_labels(grid):
        across = grid.top[1:-1][:SAMPLE]
    if header is None:
        header = _holds_words(
            corner, across, index or _are_words(down), lambda at: grid.place(0, at), "header"
        )
    if index is None:
        index = _holds_words(corner, down, header, lambda at: grid.place(at, 0), "index")
    if header is None and index is None and kind_of(corner) is not Kind.VALUE and across and down:
        cause = f"{quoted(corner)} is not a number" if corner else "the cell is empty"
        advice = "if the first row and column hold labels, pass --header --index"
        raise ValueError(f"{grid.place(0, 0)}: {cause}; {advice}")
    if header is None:
        header = _holds_numbered_labels(grid, across if index else [corner, *across], bool(index), "header")
    if index is None:
        index = _holds_numbered_labels(grid, down if header else [corner, *down], header, "index")
    return header, index


def _are_words(cells: Sequence[str]) -> bool:
    kinds = set(map(kind_of, cells))
    return Kind.TEXT in kinds and Kind.VALUE not in kinds


def _ends_in_labels(grid: Grid) -> bool:
    """Whether the first row is numbers and then the first of a column of words, and so no header."""
    *others, last = grid.top[-SAMPLE:]
    if len(others) < 2 or kind_of(last) is not Kind.TEXT or names.OF_LABELS.fullmatch(last):
        return False
    return _are_words(grid.sample(grid.width - 1)) and all(kind_of(cell) is Kind.VALUE for cell in others)


def _counts(cells: Sequence[str], starts: Sequence[int] = (0, 1)) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(all(cell == str(at) for at, cell in enumerate(cells, start)) for start in starts)


def _steps(cells: Sequence[str]) -> list[float]:
    """The differences between neighbours, with NaN beside a cell that is no number."""
    values = [math.nan if (value := number(cell)) is None else value for cell in cells[:SAMPLE]]
    return [after - before for before, after in itertools.pairwise(values)]


def _rises(cells: Sequence[str]) -> bool:
    """Whether numbers go up from 0 or more, as labels mostly do."""
    return not cells[0].startswith("-") and all(step > 0 for step in _steps(cells))


def _require_header_of_r(grid: Grid, across: list[str], down: list[str]) -> None:
    """A first row that is one short is a header as R writes it, or else a row that has lost a cell."""
    is_header = _are_words(across) or (len(across) > 1 and _counts(across, [0]))
    if not is_header or not (_are_words(down) or _counts(down)):
        found = counted(len(across), "cell")
        raise ValueError(
            f"{grid.rows.name}, {grid.line(0)}: found {found}, but {grid.line(1)} has {grid.width}; "
            "if the first row and column hold labels, pass --header --index"
        )


def _corner_shows_labels(corner: str, across: list[str], down: list[str]) -> bool:
    """An empty corner shows labels, unless it may as well be a first payoff that is missing."""
    if not across or not down or kind_of(corner) is Kind.VALUE:
        return False
    sides = (across, down)
    has_words = any(Kind.TEXT in map(kind_of, side) for side in sides)
    are_distinct = all(len(set(side)) == len(side) for side in sides)
    if corner:
        is_named = "\\" in corner  # As in "kicker \ keeper".
        both_count = kind_of(corner) is Kind.TEXT and all(len(side) > 1 and _counts(side) for side in sides)
        is_mirrored = across == down and (has_words or bool(names.OF_LABELS.fullmatch(corner)))
        return is_named or both_count or is_mirrored
    if has_words or not are_distinct:
        return has_words
    shortest, is_count = min(map(len, sides)), any(len(side) > 1 and _counts(side) for side in sides)
    if across == down:
        return (
            shortest > 2
            or across == ["0"]
            or (shortest == 2 and _rises(across) and not across[0].startswith("-"))
        )
    return (is_count and shortest > 2) or (all(map(_rises, sides)) and (is_count or shortest > 2))


def _holds_words(
    corner: str, cells: list[str], corner_is_label: bool | None, place: Place, option: str
) -> bool | None:
    """True for a line of words, and None for one of numbers. One of both is refused."""
    line = [corner, *cells]
    skip = 1 if corner_is_label or (cells and kind_of(corner) is not Kind.VALUE) else 0
    kinds = [kind_of(cell) for cell in line[skip:]]
    if Kind.TEXT not in kinds:
        return None
    if Kind.VALUE not in kinds:
        return True
    at = kinds.index(Kind.TEXT) + skip
    advice = f"if the first {_SIDES[option]} holds labels, pass --{option}"
    raise ValueError(f"{place(at)}: {quoted(line[at])} is not a number; {advice}")


def _holds_numbered_labels(grid: Grid, cells: list[str], other_is_labelled: bool, option: str) -> bool:
    """Whether a line of numbers holds labels. One that only looks as if it might is refused."""
    lines, length = (grid.height, grid.width) if option == "header" else (grid.width, grid.height)
    length -= other_is_labelled
    if lines == 1 or not cells:
        return False
    is_named = other_is_labelled and bool(names.OF_LABELS.fullmatch(grid.top[0]))
    if is_named and option == "index" and lines > 2 and _rises(cells):
        return True
    # Some programs write the numbers of rows and columns, and then one player's payoffs or each one's.
    heights = [(lines - 1) // tables for tables in (1, 2) if (lines - 1) % tables == 0]
    shapes = [[str(height), "2"] for height in heights if height > 1]
    is_shape = grid.rows.separator == " " and grid.top in shapes and option == "header"
    if is_named or is_shape or _looks_like_labels(cells, length, lines, other_is_labelled):
        _refuse(grid, option, cells)
    return False


def _looks_like_labels(cells: list[str], length: int, lines: int, other_is_labelled: bool) -> bool:
    """Whether a line counts, or rises evenly and is long, holds years, or keeps a table from square."""
    leaves_square = lines == length + 1
    if length <= 2:
        from_one = _counts(cells) and other_is_labelled and leaves_square
        return length == 2 and lines > 2 and (_counts(cells, [0]) or from_one)
    steps = _steps(cells)
    is_even = steps[0] > 0 and all(math.isclose(step, steps[0]) for step in steps)
    is_count = _counts(cells, [0]) or (_counts(cells) and other_is_labelled and lines != length)
    are_years = steps[0] == 1 and len(cells[0]) > 2
    return is_count or (is_even and (leaves_square or length >= 6 or are_years))


def _refuse(grid: Grid, option: str, cells: list[str]) -> NoReturn:
    shown = ", ".join(cell[:20] for cell in cells[:3]) + ", ..." * (len(cells) > 3)
    raise ValueError(
        f"{grid.rows.name}: the first {_SIDES[option]} ({shown}) can be read two ways; "
        f"pass --{option} if it holds labels, or --no-{option} if it holds numbers"
    )
