"""Many cells in a few arrays."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan._vectors import Mask, Offsets, Vector
from hannan.files.text import require_size

Bytes = NDArray[np.uint8]
Edges = NDArray[np.int32]


@dataclasses.dataclass(frozen=True)
class Cells:
    """Cells without the spaces around them, laid out as Arrow lays out strings.

    Arrow itself is imported only for work on a long run of text, since a small table is read sooner.

    Attributes:
        content: Their texts in UTF-8, end to end.
        edges: Where each starts, and where the last ends.
        stored: If the format has numbers of its own, each cell's, or NaN. Such a cell has no text.
    """

    content: bytes | bytearray
    edges: Edges
    stored: Vector | None = None

    @classmethod
    def of(cls, texts: Sequence[str], stored: Vector | None = None) -> "Cells":
        encoded = [text.encode() for text in texts]
        content = b"".join(encoded)
        require_size(len(content), "the text of the table")
        return cls(content, np.cumsum([0, *map(len, encoded)], dtype=np.int32), stored)

    @classmethod
    def from_arrow(cls, texts: Any) -> "Cells":
        """From an array of strings that is not a slice of another."""
        _, edges, content = texts.buffers()
        edges = np.frombuffer(edges, np.int32, len(texts) + 1).copy()
        return cls(content[: edges[-1]].to_pybytes() if edges[-1] else b"", edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def codes(self) -> Bytes:
        """The content as an array. It is always read-only, so that kernels are compiled for one type."""
        return np.frombuffer(memoryview(self.content).toreadonly(), np.uint8)

    def are_filled(self) -> Mask:
        has_text = self.edges[1:] != self.edges[:-1]
        return has_text if self.stored is None else has_text | ~np.isnan(self.stored)

    def texts(self, at: Offsets) -> list[str]:
        """The cells at these positions, with any stored number spelt out."""
        extents = zip(self.edges[at].tolist(), self.edges[at + 1].tolist(), strict=True)
        texts = [self.content[start:stop].decode() for start, stop in extents]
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
