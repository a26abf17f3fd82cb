"""A table of numbers, with the labels and remarks around it."""

import dataclasses
from collections.abc import Sequence

from hannan._vectors import Matrix
from hannan._wording import Place, quoted
from hannan.files.layout.body import Body
from hannan.files.layout.grid import Grid, label
from hannan.files.layout.margins import find_margins
from hannan.files.layout.totals import require_no_totals
from hannan.files.reading import Reading


@dataclasses.dataclass(frozen=True)
class LabelledBody(Body):
    """A body with at most a row of labels above it and a column of labels beside it.

    Attributes:
        index: The column of labels.
        dropped: The other columns that are not part of the body.
    """

    index: int | None = None
    dropped: Sequence[int] = ()

    @classmethod
    def of(cls, grid: Grid, reading: Reading) -> "LabelledBody":
        grid.require_one_header()
        header, has_index = find_margins(grid, reading)
        if grid.width == has_index:
            raise ValueError(f"{grid.rows.name} holds a column of text and no numbers; is --sep needed?")
        return cls(grid, header, range(has_index, grid.width), 0 if has_index else None)

    def without(self, columns: Sequence[int]) -> "LabelledBody":
        return dataclasses.replace(self, columns=sorted(set(self.columns) - set(columns)), dropped=columns)

    def row_labels(self) -> list[str] | None:
        return None if self.index is None else self.grid.labels(self.header, self.index)

    def label_place(self, row: int) -> str:
        return self.grid.place(row + self.header, self.index or 0)

    def column_labels(self) -> list[str] | None:
        if not self.header:
            return None
        labels = [label(self.grid.top[at]) for at in self.columns]
        labels[0] = labels[0].removeprefix("# ")  # As NumPy's savetxt writes a header.
        require_distinct(labels, lambda at: self.grid.place(0, self.columns[at]))
        return labels

    def require_plain_rows(self, values: Matrix) -> None:
        """Refuse rows that are as full as any other but seem not to be meant as data."""
        if self.index is None:
            return
        cells, labels = self.grid.rows.cells, self.grid.positions(slice(self.header, None), [self.index])
        is_hashed = cells.initials(labels) == ord("#")
        if is_hashed.any() and not is_hashed.all():
            place = self.label_place(int(is_hashed.argmax()))
            raise ValueError(f"{place}: a row that starts with # may be a comment; delete the row, or the #")
        require_no_totals(cells.texts(labels[-1:])[0], values, self.label_place(len(labels) - 1))

    def describe(self, mark: str) -> str:
        """Which row and column were taken as labels, and anything else unusual."""
        first = self.grid.left + 1
        columns = f"column labels from {self.grid.header_place}" if self.header else "no column labels"
        rows = "no row labels" if self.index is None else f"row labels from column {first + self.index}"
        dropped = [f"column {first + at} dropped as text" for at in self.dropped]
        return ", ".join([columns, rows, *self.grid.remarks(mark), *dropped])


def require_distinct(labels: Sequence[str], place: Place) -> None:
    """Refuse a label that is empty or that has stood before."""
    seen = set()
    for at, text in enumerate(labels):
        if not text or text in seen:
            cause = f"{quoted(text)} is repeated" if text else "is empty"
            raise ValueError(f"{place(at)}: the label {cause}")
        seen.add(text)
