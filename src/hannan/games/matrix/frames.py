"""Tell a pandas or Polars frame's payoffs from its labels."""

from typing import Any

import numpy as np

from hannan import names
from hannan._wording import quoted
from hannan.games.matrix.normal_form import Labels, own_labels

_WIDEST_LONG_TABLE = 4  # Two actions, and a payoff for each player.


def from_frame(frame: Any) -> tuple[Any, Labels | None, Labels | None]:
    """The payoffs, and the labels of the rows and of the columns."""
    rows, columns = own_labels(getattr(frame, "index", None)), own_labels(frame.columns)
    payoffs = frame.to_numpy()
    if len(payoffs) == 0 or payoffs.shape[1] < 2:
        return payoffs, rows, columns
    # Labels are left in a column by `read_csv` and `reset_index`, which number the rows.
    is_numbered = columns is not None and (rows is None or rows.dtype.kind in "iu")
    if not (_are_words(payoffs[:, 0]) or (is_numbered and _are_numbered_labels(payoffs[:, 0], *columns))):
        return payoffs, rows, columns
    cells = getattr(frame, "iloc", frame)
    first = cells[:, 0].to_list()
    if payoffs.shape[1] <= _WIDEST_LONG_TABLE and len(set(first)) < len(first):
        raise ValueError(
            "the labels in the first column repeat, as in a table with a line for each pair of actions; "
            "pivot it, so that each action has one row or column"
        )
    return cells[:, 1:].to_numpy(), first, None if columns is None else columns[1:]


def _are_words(cells: np.ndarray) -> bool:
    is_text = cells.dtype.kind in "OU" and all(isinstance(cell, str) for cell in cells)
    return is_text and _as_numbers(cells) is None


def _are_numbered_labels(cells: np.ndarray, name: Any, *other_names: Any) -> bool:
    """Whether a first column of numbers labels the rows. One that only looks as if it might is refused."""
    if not isinstance(name, str) or _as_numbers([name]) is not None:
        return False
    if name in names.UNNAMED:
        return True
    across = _as_numbers(other_names)
    if (across is None and not names.OF_LABELS.fullmatch(name)) or (values := _as_numbers(cells)) is None:
        return False
    if len(values) > 1 and np.array_equal(values, across):
        return True
    if len(other_names) > 1 and ((values == values.round()).all() or (np.diff(values) > 0).all()):
        raise ValueError(
            f"the first column, {quoted(name)}, can be read two ways; make it the index if it holds labels, "
            "or pass frame.to_numpy() if it holds payoffs"
        )
    return False


def _as_numbers(cells: Any) -> Any:
    """The cells as floats, or None if one does not read as a number."""
    try:
        return np.array(list(map(float, cells)))
    except (TypeError, ValueError, OverflowError):
        return None
