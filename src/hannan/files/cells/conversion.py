"""Turn many cells into numbers at once."""

import numpy as np

from hannan._vectors import Offsets, Vector
from hannan._wording import Place, quoted
from hannan.files.cells import short_numbers
from hannan.files.cells.numbers import MISSING, Kind, is_number, kind_of, number
from hannan.files.cells.store import Cells


def convert(cells: Cells, at: Offsets, mark: str, values: Vector, place: Place, *, missing: bool) -> None:
    """Fill `values` with the finite numbers in these cells, and with NaN for any that may be `missing`."""
    short_numbers.read_cells(cells.content, cells.edges, at, ord(mark), values)
    if len(others := np.flatnonzero(np.isinf(values))):
        from hannan.files.cells import other_numbers

        values[others] = other_numbers.read(cells.written(at[others]), mark)
    if cells.stored is not None:
        np.copyto(values, cells.stored[at], where=np.isnan(values))
    if (is_refused := np.isinf(values) if missing else ~np.isfinite(values)).any():
        first = int(is_refused.argmax())
        raise ValueError(f"{place(first)}: {_complaint(cells.texts(at[[first]])[0], mark)}")


def _complaint(cell: str, mark: str) -> str:
    if cell in MISSING:
        return f"{quoted(cell)} stands where a number is needed" if cell else "the cell is empty"
    if number(cell, mark) == 0:
        return f"{quoted(cell)} is too small for a float"
    if number(cell, mark) is None and is_number(cell):
        return f"{quoted(cell)} is not a number where the decimal mark is {mark!r}, as it is in this table"
    is_failure = kind_of(cell) is Kind.VALUE and "," not in cell
    return f"{quoted(cell)} is not a {'finite ' * is_failure}number"
