"""Tell cells that hold both players' payoffs, such as "3, -3", from cells that hold one number."""

import numpy as np

from hannan._wording import quoted
from hannan.files.cells.numbers import is_number, number, pair_separator
from hannan.files.layout.body import Body
from hannan.files.reading import Reading


def find_pair_separator(body: Body, reading: Reading) -> str | None:
    """What stands between the two payoffs in each cell, or None if a cell holds one."""
    sample = body.sample()
    if reading.layout == "matrix" or not sample:
        return None
    pairs = [(cell, separator) for cell in sample if (separator := pair_separator(cell))]
    separators = [separator for _, separator in pairs]
    if reading.layout == "pairs" and not pairs:
        raise ValueError(f"{body.place(0)}: {quoted(sample[0])} is not a pair of payoffs such as '3, -3'")
    are_most = 2 * len(pairs) > len(sample)
    if reading.layout == "pairs" or (are_most and not all(is_number(cell) for cell, _ in pairs)):
        # "0,5, -0,5" needs the longer separator, and "3, -3" can do with it.
        return max(separators, key=len)
    is_settled = reading.decimal is not None and separators[:1] == [","]
    if len(pairs) == len(sample) and not is_settled and _may_be_pairs(body, sample, separators[0]):
        single = "--decimal ," if separators[0] == "," else "--layout matrix"
        raise ValueError(
            f"{body.place(0)}: {quoted(sample[0])} can be read two ways: pass {single} if it is one number, "
            "or --layout pairs if it is both players' payoffs"
        )
    return None


def _may_be_pairs(body: Body, sample: list[str], separator: str) -> bool:
    """Whether cells such as 7,3 or 1/2, which all read as numbers, look as much like pairs."""
    halves = [cell.strip("()").split(separator) for cell in sample]
    if len(set(sample)) == 1 or not all(len(pair) == 2 and pair[1].isdecimal() for pair in halves):
        return False
    first, second = np.array([[number(half) for half in pair] for pair in halves], float).T
    side = body.shape[0]
    is_symmetric = len(sample) == side * side and np.array_equal(first.reshape(side, -1).T.ravel(), second)
    is_quoted = separator == body.grid.rows.separator and second.max() < 10
    return bool(np.ptp(first + second) == 0 or is_symmetric or is_quoted)
