"""The cells of a table that hold its numbers, and their conversion."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan import _parallel
from hannan._vectors import Matrix, Offsets
from hannan._wording import Place, quoted
from hannan.files.cells.conversion import convert
from hannan.files.cells.marks import find_mark
from hannan.files.cells.store import Cells, as_array, matching
from hannan.files.layout.grid import Grid
from hannan.files.layout.outline import SAMPLE

_CELLS_AT_ONCE = 1 << 16


class Numbers(NamedTuple):
    """A row of values for each row of cells, and the decimal mark that they were read with."""

    values: Matrix
    mark: str


@dataclasses.dataclass(frozen=True)
class Body:
    """These columns of a grid, below any header."""

    grid: Grid
    header: bool
    columns: Sequence[int]

    @property
    def shape(self) -> tuple[int, int]:
        return self.grid.height - self.header, len(self.columns)

    def sample(self) -> list[str]:
        """The first cells, row after row."""
        rows = slice(self.header, self.header + SAMPLE // len(self.columns) + 1)
        return self.grid.texts(rows, self.columns[:SAMPLE])[:SAMPLE]

    def place(self, position: int) -> str:
        row, column = divmod(position, len(self.columns))
        return self.grid.place(row + self.header, self.columns[column], header=self.header)

    def numbers(self, mark: str | None, *, missing: bool = False, own_units: bool = False) -> Numbers:
        """Convert all the cells.

        Args:
            mark: The decimal mark. By default the first telling cell shows it.
            missing: Whether a cell may be missing. It becomes NaN.
            own_units: Whether one column may be in percent and another not.
        """
        if not self.shape[0]:
            raise ValueError(f"{self.grid.rows.name} has a header and no rows below it")
        starts = self.grid.positions(slice(self.header, None), [0])
        block = _Block(self.grid.rows.cells, starts, np.asarray(self.columns), self.place)
        return block.numbers(mark, self.grid.rows.separator, missing=missing, own_units=own_units)

    def pairs(self, mark: str | None, separator: str) -> Numbers:
        """Convert cells that each hold two numbers with this between them, into two columns each."""
        import pyarrow.compute as pc

        cells = self.grid.rows.cells.spelt(self.grid.positions(slice(self.header, None), self.columns))
        pairs = pc.split_pattern(pc.ascii_trim(cells, "()[]"), separator)
        if (is_odd := as_array(pc.list_value_length(pairs)) != 2).any():
            cell = cells[at := int(is_odd.argmax())].as_py()
            cause = (
                f"{quoted(cell)} is not a pair of payoffs like the others" if cell else "the cell is empty"
            )
            raise ValueError(f"{self.place(at)}: {cause}")
        halves, width = Cells.from_arrow(pc.utf8_trim_whitespace(pairs.flatten())), 2 * self.shape[1]
        block = _Block(
            halves, np.arange(0, len(halves), width), np.arange(width), lambda at: self.place(at // 2)
        )
        return block.numbers(mark, self.grid.rows.separator, missing=False, own_units=False)


class _Block(NamedTuple):
    """The cells at these offsets from the start of each row. They are taken a few rows at a time."""

    cells: Cells
    starts: Offsets
    columns: Offsets
    place: Place

    def numbers(self, mark: str | None, separator: str | None, *, missing: bool, own_units: bool) -> Numbers:
        values = np.empty((len(self.starts), len(self.columns)))
        pieces = _parallel.blocks(len(values), _CELLS_AT_ONCE // len(self.columns))
        # The first row usually shows the mark.
        decimal = mark or find_mark(self.cells, map(self._piece, [slice(0, 1), *pieces]), separator)

        def fill(rows: slice) -> None:
            at, place = self._piece(rows)
            convert(self.cells, at, decimal, values[rows].ravel(), place, missing=missing)

        _parallel.run(fill, pieces)
        if self.cells.holds("%"):
            self._require_one_unit(pieces, values if own_units else values.reshape(-1, 1))
        return Numbers(values, decimal)

    def _piece(self, rows: slice) -> tuple[Offsets, Place]:
        before = rows.start * len(self.columns)
        return np.add.outer(self.starts[rows], self.columns).ravel(), lambda at: self.place(before + at)

    def _require_one_unit(self, pieces: list[slice], values: Matrix) -> None:
        """Refuse 58 in a column of `values` with 94%, where a forgotten sign is likelier than 5800%."""
        signs = [matching(self.cells.written(self._piece(rows)[0]), "%") for rows in pieces]
        is_percent = np.concatenate(signs).reshape(values.shape)
        if (is_bare := ~is_percent & (np.abs(values) > 1) & is_percent.any(axis=0)).any():
            at = int(is_bare.argmax())
            row, column = divmod(at, len(self.columns))
            (cell,) = self.cells.texts(self.starts[[row]] + self.columns[column])
            raise ValueError(f"{self.place(at)}: {quoted(cell)} has no percent sign, but others do")
