"""Read the commonest numbers in compiled code: decimals of up to 15 digits, and fractions of those."""

import numpy as np

from hannan._jit import exact_kernel
from hannan._vectors import Offsets, Vector
from hannan.files.cells.store import Bytes, Edges

Position = np.uint64  # Unsigned, which saves the test for a negative index.
ONE = Position(1)

_MINUS, _SLASH, _ZERO, _NINE = b"-/09"
# So many digits make an exact float, and one division by a power of ten then rounds correctly.
_EXACT_DIGITS = 15
_LONGEST = _EXACT_DIGITS + 2  # With a sign and a mark.
_POWERS = np.array([float(10**power) for power in range(_EXACT_DIGITS + 1)])


@exact_kernel
def read_cells(text: Bytes, edges: Edges, cells: Offsets, mark: int, values: Vector) -> None:
    """Each cell's number; NaN if it is empty, and infinity if it is anything else."""
    for k in range(len(cells)):
        start, stop = Position(edges[cells[k]]), Position(edges[cells[k] + 1])
        values[k] = np.nan
        if stop - start > _LONGEST:
            values[k] = np.inf
        elif start < stop:
            end, value = read_number(text, start, stop, mark)
            values[k] = value if end == stop and value == value else np.inf


@exact_kernel
def read_number(text: Bytes, at: Position, stop: Position, mark: int) -> tuple[Position, float]:
    """Where the number that starts here ends, and its value, which is not finite if there is none."""
    is_negative = text[at] == _MINUS
    at, value = _read_decimal(text, at + Position(is_negative), stop, mark)
    if at < stop and text[at] == _SLASH:
        at, denominator = _read_decimal(text, at + ONE, stop, mark)
        value /= denominator
    return at, value * (1 - 2 * is_negative)


@exact_kernel
def _read_decimal(text: Bytes, start: Position, stop: Position, mark: int) -> tuple[Position, float]:
    at, digits = _read_digits(text, start, stop, 0)
    count, decimals = at - start, Position(0)
    if at < stop and text[at] == mark:
        after_mark = at + ONE
        at, digits = _read_digits(text, after_mark, stop, digits)
        decimals = at - after_mark
    return at, digits / _POWERS[decimals] if 0 < count + decimals <= _EXACT_DIGITS else np.nan


@exact_kernel
def _read_digits(text: Bytes, at: Position, stop: Position, digits: int) -> tuple[Position, int]:
    while at < stop and _ZERO <= text[at] <= _NINE:
        at, digits = at + ONE, 10 * digits + int(text[at]) - _ZERO
    return at, digits
