"""Find a table's decimal mark."""

from collections.abc import Iterable

import numpy as np

from hannan._vectors import Offsets
from hannan._wording import Place, quoted
from hannan.files.cells.numbers import number
from hannan.files.cells.store import Cells, matching

# 1,234 and 1.234 are numbers whichever the decimal mark is.
_EITHER_MARK = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_HUNDREDS = r"^-?[1-9]\d\d$"
# Points between thousands come only in files that are separated so.
_MAY_GROUP_BY_POINTS = (";", "\t")


def find_mark(cells: Cells, blocks: Iterable[tuple[Offsets, Place]], separator: str | None) -> str:
    """The mark of the first cell that is a number with only one of the two. Refuses to guess."""
    doubtful = ".," if separator in _MAY_GROUP_BY_POINTS else ","
    if not cells.holds(doubtful):
        return "."
    doubt = None
    for at, place in blocks:
        block = Cells.from_arrow(cells.written(at))
        if block.holds(doubtful):
            if mark := _telling_mark(block):
                return mark
            doubt = doubt or _doubt(block, separator, place)
    if doubt:
        raise ValueError(doubt)
    return "."


def _telling_mark(block: Cells) -> str | None:
    texts = block.written()
    for at in np.flatnonzero(matching(texts, "[.,]") & ~matching(texts, _EITHER_MARK)):
        with_point, with_comma = (number(texts[at].as_py(), mark) is not None for mark in ".,")
        if with_point != with_comma:
            return "." if with_point else ","
    return None


def _doubt(block: Cells, separator: str | None, place: Place) -> str | None:
    """The message for the first cell whose value depends on the decimal mark, if there is one."""
    texts = block.written()
    is_unclear = matching(texts, _EITHER_MARK)
    # With tabs, 1.234 is suspect only beside whole numbers such as 567.
    if separator != ";" and not (separator == "\t" and matching(texts, _HUNDREDS).any()):
        is_unclear = is_unclear & matching(texts, ",")
    if not is_unclear.any():
        return None
    at = int(is_unclear.argmax())
    cell = texts[at].as_py()
    return (
        f"{place(at)}: {quoted(cell)} can be read two ways: pass --decimal . if it is "
        f"{cell.replace(',', '')}, or --decimal , if it is {cell.replace('.', '').replace(',', '.')}"
    )
