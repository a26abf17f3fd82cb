"""Cells as messages spell them."""

from collections.abc import Callable

from hannan._wording import shortened

# Says in which file, line and column the cell at a position is.
Place = Callable[[int], str]


def quoted(cell: str) -> str:
    """A cell in quotes, cut short if it is long, with any control character spelt out."""
    return repr(shortened(cell, 40, "..."))
