"""Tell titles, export details and footnotes from the table between them. A row that may be data stays."""

import functools
import itertools

from hannan.files.cells.numbers import Kind, kind_of
from hannan.files.layout.outline import SAMPLE, Outline, usual

MAX_LINES_AROUND = 100


class Surroundings:
    """Judges rows by their positions in an outline."""

    def __init__(self, outline: Outline) -> None:
        self._outline, self._rows = outline, outline.rows
        lower = outline[len(outline) // 2 :]
        self._span, self._width, self._left = usual(lower.count), usual(lower.size), int(lower.first.min())
        self._kinds = functools.cache(lambda at: [kind_of(cell) for cell in self._filled(at)])

    def start(self) -> int:
        """The table's first row: a header above the first data, or else the first row that is not prose."""
        candidates = range(min(len(self._outline) - 1, MAX_LINES_AROUND))
        for at in itertools.takewhile(lambda at: self._is_header(at) or not self._is_data(at), candidates):
            if self._is_header(at) and not self._is_title(at):
                return at
        return next((at for at in candidates if not self._is_prose(at)), len(candidates))

    def stop(self) -> int:
        """The row after the table's last. Footnotes are single cells of text below an empty row."""
        stop = len(self._outline)
        for at in range(stop - 1, max(stop - MAX_LINES_AROUND, 0), -1):
            if self._span < 3 or self._kinds(at) != [Kind.TEXT]:
                break
            stop = at if self._stands_apart(at - 1) else stop
        return stop

    def _filled(self, at: int) -> list[str]:
        return list(filter(None, self._rows.row(self._outline.kept[at], self._outline.first[at] + SAMPLE)))

    def _is_short(self, at: int) -> bool:
        return bool(self._outline.size[at] < self._width)

    def _stands_apart(self, at: int) -> bool:
        return bool(self._outline.kept[at + 1] > self._outline.kept[at] + 1)

    def _is_sentence(self, at: int) -> bool:
        """Whether a line has phrases, and a space after its first comma, unlike the table's last line."""
        outline, is_spaced = self._outline, self._rows.is_spaced
        if is_spaced is None or self._rows.separator != "," or outline.count[[at, -1]].min() < 2:
            return False
        this, last = is_spaced[outline.kept[[at, -1]]]
        return bool(this and not last) and any(" " in cell for cell in self._filled(at))

    def _is_data(self, at: int) -> bool:
        kinds = self._kinds(at)
        is_full = self._outline.count[at] >= self._span and not self._is_short(at)
        return kinds[0] is Kind.VALUE or (Kind.VALUE in kinds and is_full)

    def _is_header(self, at: int) -> bool:
        count, has_corner = self._outline.count[at], self._outline.first[at] == self._left + 1
        if has_corner and count >= self._span - 1:
            return True
        is_full = count >= self._span or (count == self._span - 1 and self._is_short(at))
        return is_full and Kind.TEXT in self._kinds(at) and Kind.VALUE not in self._kinds(at)

    def _is_title(self, at: int) -> bool:
        """Whether a line that is wide enough for a header is none."""
        below = at + 1
        if self._is_short(at):
            return (
                self._is_sentence(at)
                or self._is_header(below)
                or not self._is_data(below)
                or not self._may_label_rows(below)
            )
        if self._outline.end[at] > self._width:
            return self._rows.separator == " " or self._stands_apart(at) or self._is_header(below)
        if self._filled(at)[0].startswith("#"):
            return Kind.VALUE not in self._kinds(below) or self._is_header(below)
        return self._stands_apart(at) and Kind.VALUE not in self._kinds(below)

    def _may_label_rows(self, below: int) -> bool:
        """Whether the first column, from this row down, may hold the row names that R writes."""
        cells = self._rows.cells.texts(self._rows.starts[self._outline.kept[below : below + SAMPLE]])
        if Kind.TEXT in map(kind_of, cells):
            return True
        numbered = len(set(cells)) == len(cells) and not any(cell.startswith("-") for cell in cells)
        return numbered and self._width > 2 and not self._stands_apart(below - 1)

    def _is_prose(self, at: int) -> bool:
        """Whether a line above a table that has no header of words is no part of it."""
        kinds, size = self._kinds(at), self._outline.size[at]
        if kinds[0] is not Kind.TEXT or (size == self._width and len(kinds) >= min(self._span, 2)):
            return False
        if self._stands_apart(at):
            return True
        # A header that is too short shows that cells came apart, as unquoted 1,5 or 3,-3 do.
        if len(kinds) > 1 and self._rows.separator != " " and not self._is_sentence(at):
            return False
        has_row_labels = self._kinds(len(self._outline) - 1)[0] is Kind.TEXT
        return not (has_row_labels and (Kind.VALUE in kinds or size == self._width))
