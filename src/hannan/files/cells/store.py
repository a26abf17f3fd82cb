"""Many cells in a few arrays."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan import _parallel
from hannan._vectors import Mask, Offsets, Vector
from hannan.files.text import require_size

Bytes = NDArray[np.uint8]
Edges = NDArray[np.int32]

_FITS_CACHE = 1 << 18


@dataclasses.dataclass(frozen=True)
class Cells:
    """Cells without the spaces around them, laid out as Arrow lays out strings.

    Arrow itself is imported only for work on a long run of text, since a small table is read sooner.

    Attributes:
        content: Their texts in UTF-8, end to end. It is read-only, so that kernels compile for one type.
        edges: Where each starts, and where the last ends.
        stored: If the format has numbers of its own, each cell's, or NaN. Such a cell has no text.
    """

    content: Bytes
    edges: Edges
    stored: Vector | None = None

    def __post_init__(self) -> None:
        self.content.flags.writeable = False

    @classmethod
    def of(cls, texts: Sequence[str], stored: Vector | None = None) -> "Cells":
        encoded = [text.encode() for text in texts]
        content = b"".join(encoded)
        require_size(len(content), "the text of the table")
        return cls(
            np.frombuffer(content, np.uint8), np.cumsum([0, *map(len, encoded)], dtype=np.int32), stored
        )

    @classmethod
    def from_arrow(cls, texts: Any) -> "Cells":
        """From an array of strings that is not a slice of another."""
        _, edges, content = texts.buffers()
        edges = np.frombuffer(edges, np.int32, len(texts) + 1).copy()
        return cls(np.frombuffer(content or b"", np.uint8, edges[-1]), edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def holds(self, characters: str) -> bool:
        """Whether any cell has any of these ASCII characters."""
        pieces = _parallel.blocks(len(self.content), _FITS_CACHE)
        return any((self.content[piece] == code).any() for piece in pieces for code in characters.encode())

    def initials(self, at: Offsets) -> Bytes:
        """The first byte of each of these cells, or 0 if it has no text."""
        if not len(self.content):
            return np.zeros(len(at), np.uint8)
        starts = self.edges.take(at)
        return self.content.take(starts, mode="clip") * (starts < self.edges[1:].take(at))

    def are_filled(self) -> Mask:
        has_text = self.edges[1:] != self.edges[:-1]
        return has_text if self.stored is None else has_text | ~np.isnan(self.stored)

    def texts(self, at: Offsets) -> list[str]:
        """The cells at these positions, with any stored number spelt out."""
        extents = zip(self.edges[at].tolist(), self.edges[at + 1].tolist(), strict=True)
        content = self.content.data
        texts = [str(content[start:stop], "utf-8") for start, stop in extents]
        if self.stored is None:
            return texts
        pairs = zip(texts, self.stored[at].tolist(), strict=True)
        return [text if math.isnan(value) else repr(value).removesuffix(".0") for text, value in pairs]

    def written(self, at: Offsets | None = None) -> Any:
        """The text at these positions, or at all, as an Arrow array. A stored number is an empty text."""
        import pyarrow as pa

        whole = pa.StringArray.from_buffers(len(self), pa.py_buffer(self.edges), pa.py_buffer(self.content))
        if at is None:
            return whole
        return whole.take(pa.Array.from_buffers(pa.int64(), len(at), [None, pa.py_buffer(at)]))

    def spelt(self, at: Offsets) -> Any:
        """`texts`, as an Arrow array."""
        if self.stored is None or np.isnan(self.stored[at]).all():
            return self.written(at)
        return Cells.of(self.texts(at)).written()


def matching(texts: Any, pattern: str) -> Mask:
    """Which texts of an Arrow array hold a match of this regular expression."""
    import pyarrow.compute as pc

    return as_mask(pc.match_substring_regex(texts, pattern))


def as_mask(flags: Any) -> Mask:
    return as_array(flags.cast("uint8")).view(np.bool_)


def as_array(numbers: Any) -> np.ndarray:
    """An Arrow array without nulls as NumPy's. Arrow's own conversions, either way, import pandas."""
    return np.from_dlpack(numbers)
