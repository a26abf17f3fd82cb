"""Cut a Gambit file into quoted texts, braces and words in one compiled pass."""

import numpy as np

from hannan._jit import exact_kernel
from hannan._vectors import Vector
from hannan.files.cells.short_numbers import ONE, Position, read_number
from hannan.files.cells.store import Bytes, Edges

_QUOTE, _BACKSLASH, _POINT = b'"\\.'
_WORD, _SPACE, _MARK = range(3)
_CLASSES = np.full(256, _WORD, np.uint8)
_CLASSES[list(b", \t\n\v\f\r" + "\N{NO-BREAK SPACE}".encode())] = _SPACE
_CLASSES[list(b'{}"')] = _MARK


@exact_kernel
def scan(text: Bytes, starts: Edges, stops: Edges, values: Vector) -> int:
    """Find each token's extent, and its value if it is a short decimal or fraction. Returns their number.

    The text must end in a space. A quotation mark that is never closed is the last token.
    """
    at, count = Position(0), Position(0)
    while at < len(text):
        if _CLASSES[text[at]] == _SPACE:
            at += ONE
            continue
        starts[count], value = at, np.nan
        if _CLASSES[text[at]] == _WORD:
            at, value = read_number(text, at, Position(len(text)), _POINT)
            while _CLASSES[text[at]] == _WORD:
                at, value = at + ONE, np.nan
        elif text[at] == _QUOTE:
            at = _pass_text(text, at)
        else:
            at += ONE
        stops[count], values[count] = at, value
        count += ONE
    return int(count)


@exact_kernel
def _pass_text(text: Bytes, at: Position) -> Position:
    at += ONE
    while at < len(text) and text[at] != _QUOTE:
        at += ONE + Position(text[at] == _BACKSLASH)
    return at + ONE
