"""Read tables of losses and of forecasts into data frames."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hannan import names
from hannan._atomic import PathLike
from hannan._vectors import Matrix
from hannan._wording import counted
from hannan.files.cells.date_spellings import is_date
from hannan.files.cells.dates import parse_dates
from hannan.files.cells.numbers import Kind, kind_of
from hannan.files.formats import normalised, read_rows
from hannan.files.layout import columns, totals
from hannan.files.layout.body import Body
from hannan.files.layout.grid import Grid, label
from hannan.files.layout.labelled import LabelledBody, require_distinct
from hannan.files.reading import Reading
from hannan.files.text import name_of, read_bytes

MAX_COLUMNS = 100_000
_FEWEST_COUNTED = 5
_DISTINCT_TERMS = 10  # Enough to rule out chance, since no option overrules the refusal.


@dataclasses.dataclass(frozen=True)
class Table:
    """A data frame, with what is needed to say where in the file a cell came from.

    Attributes:
        note: One sentence on what was read.
        offsets: For each column of times that carry offsets from UTC, the offset written in each row.
    """

    frame: pd.DataFrame
    note: str
    _body: Body
    offsets: dict[str, pd.Series] = dataclasses.field(default_factory=dict)

    def column(self, name: str) -> str:
        """The column that a user means by this name, in any letter case."""
        return names.find("column", label(name.strip()), list(map(str, self.frame.columns)))

    def place(self, row: int, column: str) -> str:
        """The file, line and column of a cell, from its row's position and its column's name."""
        return self._body.place(row * self.frame.shape[1] + self.frame.columns.get_loc(column))

    def sampled_dates(self) -> Iterator[np.ndarray]:
        """Times from all along each column of dates that is not among the frame's.

        Dates such as 03/04/2025 are read in the way that leaves fewer of them out of order.
        """
        grid, header = self._body.grid, self._body.header
        others = sorted(set(range(grid.width)) - set(self._body.columns))
        for cells in columns.samples(grid, header, others).values():
            readings = []
            for day_first in (True, False) if cells and all(map(is_date, cells)) else ():
                with contextlib.suppress(ValueError):
                    readings.append(parse_dates(pa.array(cells), day_first, str).times.to_numpy())
            if readings:
                yield min(readings, key=lambda times: np.count_nonzero(times[1:] < times[:-1]))


def read_numbers(source: PathLike, reading: Reading | None = None, *, missing: bool = False) -> Table:
    """A table of numbers with or without labels, such as a row of losses a round.

    A later column with no number in it, such as one of dates or remarks, is dropped.

    Args:
        source: A path, or "-" for standard input.
        reading: What settles a file that can be read two ways.
        missing: Whether a cell may be missing. It becomes NaN.
    """
    reading = reading or Reading()
    grid = _read_grid(source, reading)
    if reading.index is None and _numbers_rounds(grid):
        reading = dataclasses.replace(reading, index=True)
    body = LabelledBody.of(grid, reading)
    body = body.without(columns.without_numbers(grid, body.header, body.columns[1:]))
    values, mark = body.numbers(reading.decimal, missing=missing)
    body.require_plain_rows(values)
    _require_no_sums(grid, values)
    titles = body.column_labels() or list(map(str, range(body.shape[1])))
    rows = None if body.index is None else _labels(grid, body.header, body.index).to_pandas()
    return Table(pd.DataFrame(values, rows, titles, copy=False), _note(body, [body.describe(mark)]), body)


def read_table(source: PathLike, reading: Reading | None = None, *, text: Iterable[str] = ()) -> Table:
    """A table with a header, whose columns hold numbers, dates or text. A missing cell is NaN or NaT.

    Args:
        source: A path, or "-" for standard input.
        reading: What settles a file that can be read two ways.
        text: Columns, in any letter case, to keep as text even if they look like numbers. Any may be absent.
    """
    reading = reading or Reading()
    grid = _read_grid(source, reading)
    titles = _titles(grid)
    used = range(int(_only_numbers_rows(grid)), grid.width)
    require_distinct(titles[used.start :], lambda at: grid.place(0, used[at]))
    as_text = {titles.index(title) for name in text for title in names.matching(label(name.strip()), titles)}
    numeric, dated = _numbers_and_dates(grid, [at for at in used if at not in as_text])
    values, mark = Body(grid, True, numeric).numbers(reading.decimal, missing=True, own_units=True)
    _require_no_totals(grid, values)
    dates = {
        at: parse_dates(_words(grid, at), reading.day_first, Body(grid, True, [at]).place) for at in dated
    }
    others = {at: column.times for at, column in dates.items()}
    others |= {at: _words(grid, at).to_pandas() for at in set(used) - {*numeric, *dated}}
    parts = [pd.DataFrame(values, columns=numeric, copy=False), pd.DataFrame(others, range(len(values)))]
    frame = pd.concat(parts, axis="columns")[list(used)].set_axis(titles[used.start :], axis="columns")

    remarks = [f"column names from {grid.header_place}", *grid.remarks(mark)]
    remarks += dict.fromkeys(column.remark for column in dates.values() if column.remark)
    remarks += ["the first column, which only numbers the rows, dropped"] * used.start
    offsets = {titles[at]: column.offsets for at, column in dates.items() if column.offsets is not None}
    body = Body(grid, True, used)
    return Table(frame, _note(body, remarks), body, offsets)


def _read_grid(source: PathLike, reading: Reading) -> Grid:
    name = name_of(source)
    grid = Grid.find(read_rows(normalised(read_bytes(source), name), name, reading), reading)
    if grid.width > MAX_COLUMNS:
        raise ValueError(f"{grid.rows.name} has {grid.width:,} columns, past the limit of {MAX_COLUMNS:,}")
    return grid


def _numbers_rounds(grid: Grid) -> bool:
    """Whether the first column rises in equal whole steps for too long to be losses."""
    cells = grid.sample(0)
    are_whole = all(cell.isdecimal() and len(cell) < 19 for cell in cells)
    if grid.width < 2 or len(cells) < _FEWEST_COUNTED or not are_whole:
        return False
    steps = np.diff(list(map(int, cells)))
    return bool(steps[0] > 0 and (steps == steps[0]).all())


def _note(body: Body, remarks: list[str]) -> str:
    size = f"{counted(body.shape[0], 'row')} of {counted(body.shape[1], 'column')}"
    return f"Read {body.grid.rows.name}: {', '.join([size, *remarks])}."


def _titles(grid: Grid) -> list[str]:
    has_words = any(kind_of(cell) is Kind.TEXT and not is_date(cell) for cell in grid.top)
    if not (has_words or grid.rows.has_schema):
        raise ValueError(f"{grid.rows.name}, {grid.line(0)}: expected a header with the names of the columns")
    grid.require_one_header()
    if grid.height == 1:
        raise ValueError(f"{grid.rows.name} has a header and no rows below it")
    first, *rest = map(label, grid.top)
    return [first.removeprefix("# ") or "index", *rest]


def _only_numbers_rows(grid: Grid) -> bool:
    """Whether the first column is the index that pandas and R write unasked."""
    is_unnamed = grid.top[0] in names.UNNAMED
    return is_unnamed and pc.all(pc.ascii_is_decimal(grid.column(1, 0))).as_py()


def _numbers_and_dates(grid: Grid, candidates: list[int]) -> tuple[list[int], list[int]]:
    """Which of these columns hold mostly numbers or nothing, and which mostly dates."""
    numeric, dated = [], []
    for at, sample in columns.samples(grid, 1, candidates).items():
        if _are_half(columns.is_value, sample):
            numeric.append(at)
        elif _are_half(is_date, sample):
            dated.append(at)
    if not numeric:
        raise ValueError(f"{grid.rows.name} has no column of numbers; is --sep or --skip needed?")
    return numeric, dated


def _are_half(test: Callable[[str], bool], cells: list[str]) -> bool:
    """Whether at least half the cells pass. It stops as soon as they have."""
    half = (len(cells) + 1) // 2
    return len(list(itertools.islice(filter(test, cells), half))) == half


def _require_no_totals(grid: Grid, values: Matrix) -> None:
    """A series may well be called Total, but then it has other rows too, or this one has a date."""
    first, *rest = grid.texts(slice(-1, None), range(grid.width))
    is_alone = first not in grid.sample(0)[: grid.height - 2]
    if is_alone and all(kind_of(cell) is not Kind.TEXT for cell in rest):
        totals.require_no_totals(first, values, grid.place(grid.height - 1, 0))
    if not any(map(is_date, [first, *rest])):
        _require_no_sums(grid, values)


def _require_no_sums(grid: Grid, values: Matrix) -> None:
    if totals.ends_in_sums(values, _DISTINCT_TERMS):
        raise ValueError(
            f"{grid.rows.name}, {grid.line(grid.height - 1)}: this is the sum of the rows above; delete it"
        )


def _words(grid: Grid, column: int) -> pa.Array:
    """A column as text. Only an empty cell is missing: NA may be a region, and None a model."""
    cells = _labels(grid, 1, column)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _labels(grid: Grid, first_row: int, column: int) -> pa.Array:
    cells = grid.column(first_row, column)
    return cells if pc.all(pc.string_is_ascii(cells)).as_py() else pa.array(grid.labels(first_row, column))
