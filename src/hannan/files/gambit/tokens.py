"""The tokens of a Gambit file: quoted texts, braces and words."""

import numpy as np

from hannan._vectors import Offsets
from hannan._wording import quoted
from hannan.files.cells.store import Cells, matching
from hannan.files.gambit.scanner import scan

_DECIMAL = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_NUMBER = f"^[-+−]?{_DECIMAL}(/{_DECIMAL})?$"
_STARTS_NUMBER = np.isin(np.arange(256), [*b"+-.0123456789", "−".encode()[0]])


class Tokens:
    """A file's tokens by position. An empty one follows the last, at `end`.

    Attributes:
        values: Each one's number, which is not finite if it is none.
    """

    def __init__(self, content: bytes) -> None:
        text = np.frombuffer(content + b" ", np.uint8)
        # There may be a token a byte, but only the memory that they fill is ever touched.
        (starts, stops), values = np.empty((2, len(text)), np.int32), np.empty(len(text))
        self.end = scan(text, starts, stops, values)
        self._is_cut_off = self.end > 0 and stops[self.end - 1] > len(content)
        if self._is_cut_off:
            self.end -= 1
            content = content[: starts[self.end]]
            text = np.frombuffer(content + b" ", np.uint8)
        starts[self.end], stops[self.end], values[self.end] = len(content), len(content), np.nan
        self._content, self._text = content, text
        self._starts, self._stops = starts[: self.end + 1], stops[: self.end + 1]
        self.values = values[: self.end + 1]
        self._read_long_numbers()

    def _read_long_numbers(self) -> None:
        unread = np.flatnonzero(np.isnan(self.values))
        if not len(unread := unread[_STARTS_NUMBER[self.initials(unread)]]):
            return
        from hannan.files.cells import other_numbers

        # Every other cell is what lies between two of the words.
        cells = Cells(self._text, np.column_stack([self._starts[unread], self._stops[unread]]).ravel())
        words = cells.written(np.arange(0, len(cells), 2))
        if (values := other_numbers.cast(words)) is None:  # A table's cell may be spelt in more ways.
            values = np.where(matching(words, _NUMBER), other_numbers.read(words, "."), np.nan)
        self.values[unread] = values

    def initials(self, at: Offsets | int) -> np.ndarray:
        """The first byte of each of these tokens, or a space from the end on."""
        return self._text.take(self._starts.take(at, mode="clip"))

    def find(self, characters: bytes) -> Offsets:
        """The tokens that are just one of these characters."""
        wanted = np.zeros(256, bool)
        wanted[list(characters)] = True
        found = np.flatnonzero(wanted.take(self._text.take(self._starts)))
        return found[self._stops[found] - self._starts[found] == 1]

    def spans(self, firsts: Offsets, lasts: Offsets) -> list[bytes]:
        """The file's bytes from each first token to its last."""
        extents = zip(self._starts[firsts].tolist(), self._stops[lasts].tolist(), strict=True)
        return [self._content[start:stop] for start, stop in extents]

    def texts(self, at: Offsets) -> list[str]:
        """What stands between the quotation marks of these tokens."""
        return [span[1:-1].decode().replace('\\"', '"') for span in self.spans(at, at)]

    def is_empty_text(self, at: Offsets) -> np.ndarray:
        return self._stops[at] - self._starts[at] == len('""')

    def word(self, at: int) -> str:
        at = min(at, self.end)
        return self._content[self._starts[at] : self._stops[at]].decode(errors="replace")

    def line(self, at: int) -> str:
        breaks = self._content.count(b"\n", 0, self._starts[min(at, self.end)])
        return f"at line {breaks + 1}"

    def unexpected(self, at: int, wanted: str) -> ValueError:
        ending = "a quotation mark that is never closed" if self._is_cut_off else "the end of the file"
        found = quoted(self.word(at)) if at < self.end else ending
        return ValueError(f"expected {wanted} {self.line(at)}, but found {found}")

    def require_end(self, at: int) -> None:
        if at < self.end or self._is_cut_off:
            raise self.unexpected(at, "the end of the game")
