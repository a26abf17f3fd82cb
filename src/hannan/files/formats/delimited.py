"""Split text into cells at commas, semicolons, tabs, bars or spaces.

The libraries that read CSV want to be told the table's shape, and do not say where a cell stood. Here the
shape is judged afterwards from all the rows, and each message names its line.
"""

import re

import numpy as np

from hannan._jit import exact_kernel
from hannan._vectors import Mask, Offsets
from hannan.files.cells.short_numbers import ONE, Position
from hannan.files.cells.store import Bytes, Cells, Edges
from hannan.files.formats.rows import MAX_CELLS, RawRows, require_room
from hannan.files.formats.separators import find_separator, quote_brackets
from hannan.files.reading import Reading

_EXCEL_HINT = re.compile(rb'"?sep=([\t -~])"?\n', re.IGNORECASE)
_NESTED = re.compile(rb'\s*+(\[\s*+[\[{]|\{\s*+"[^"\n]*+"\s*+:)')
_LINE_END, _SPACE, _QUOTE = b'\n "'
# What a byte does outside quotes. Where spaces separate, they do both.
_PADS, _ENDS_CELL = 1, 2


def split(text: bytes, name: str, reading: Reading) -> RawRows:
    """The cells of a text in UTF-8."""
    if b"\0" in text:
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise ValueError(f"{name}, line {line}: found a NUL byte, so this is not a table of text")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if _NESTED.match(text):
        raise ValueError(f"{name} holds JSON or nested lists, not a table; save it as CSV")
    hint = _EXCEL_HINT.match(text)
    if skipped := min(max(reading.skip or 0, 1 if hint else 0), len(text)):
        text = b"".join(text.split(b"\n", skipped)[skipped:])
    separator = reading.separator or (hint[1].decode() if hint else find_separator(text))
    text = quote_brackets(text, separator)
    return _split(text if text.endswith(b"\n") else text + b"\n", name, separator, skipped + 1)


def _split(text: bytes, name: str, separator: str, first_line: int) -> RawRows:
    roles = np.zeros(256, np.uint8)
    roles[list(b" \t\v\f")] = _PADS | _ENDS_CELL if separator == " " else _PADS
    roles[list(b"\n" if separator == " " else b"\n" + separator.encode())] = _ENDS_CELL
    codes = np.frombuffer(text, np.uint8)
    most_rows = int(np.count_nonzero(codes == _LINE_END))
    require_room(name, most_rows, cells=0)
    (starts, lines), is_spaced = np.zeros((2, most_rows + 1), np.int64), np.zeros(most_rows + 1, np.bool_)
    # Each byte may end a cell, but only the memory that the cells fill is ever touched.
    content, edges = np.empty_like(codes), np.empty(min(len(text), MAX_CELLS + 1) + 1, np.int32)
    lines[0], edges[0] = first_line, 0
    rows, cells, is_open = _cut(codes, roles, content, edges, starts, lines, is_spaced)
    require_room(name, rows, cells)
    if is_open:
        raise ValueError(f"{name}, line {lines[rows]}: a quote is opened and never closed")
    found = Cells(content[: edges[cells]], edges[: cells + 1])
    return RawRows(name, _trimmed(found), starts[: rows + 1], lines[:rows], separator, is_spaced[:rows])


def _trimmed(cells: Cells) -> Cells:
    """Without the spaces from beyond ASCII either."""
    if cells.content.max(initial=0) < 128:
        return cells
    import pyarrow.compute as pc

    return Cells.from_arrow(pc.utf8_trim_whitespace(cells.written()))


@exact_kernel
def _cut(
    text: Bytes, roles: Bytes, content: Bytes, edges: Edges, starts: Offsets, lines: Offsets, is_spaced: Mask
) -> tuple[int, int, bool]:
    """Copy each cell without its padding and quotes, until the text ends or `edges` is full.

    Returns the numbers of rows and of cells, and whether a quote is open. The text must end with a line.
    """
    at, size, row, cell, line = Position(0), Position(0), 0, 0, lines[0]
    while at < len(text) and cell + 1 < len(edges):
        start = size
        if cell == starts[row] + 1:
            is_spaced[row] = text[at] == _SPACE
        while roles[text[at]] & _PADS:
            at += ONE
        if text[at] == _QUOTE:
            at, size, breaks = _copy_quoted(text, at + ONE, content, start)
            # A quote on a later line that has text right after it was meant to open another cell.
            if at == len(text) or (breaks and not roles[text[at]]):
                return row, cell, True
            line += breaks
        while not roles[text[at]] & _ENDS_CELL:
            content[size] = text[at]
            at, size = at + ONE, size + ONE
        while size > start and content[size - ONE] <= _SPACE:
            size -= ONE
        cell += 1
        edges[cell] = size
        while roles[text[at]] & _PADS and roles[text[at + ONE]]:  # On to the last of a run of spaces.
            at += ONE
        if text[at] == _LINE_END:
            row, line = row + 1, line + 1
            starts[row], lines[row] = cell, line
        at += ONE
    return row, cell, False


@exact_kernel
def _copy_quoted(
    text: Bytes, at: Position, content: Bytes, start: Position
) -> tuple[Position, Position, int]:
    """Returns the places after the closing quote and after the copy, and the number of line breaks."""
    size, breaks = start, 0
    while at < len(text):
        if text[at] == _QUOTE:
            at += ONE
            if text[at] != _QUOTE:  # Two stand for one.
                break
        breaks += text[at] == _LINE_END
        if size > start or text[at] > _SPACE:
            content[size] = text[at]
            size += ONE
        at += ONE
    return at, size, breaks
