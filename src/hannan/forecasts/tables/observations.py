"""A user's rows as checked arrays, whatever they came in."""

import dataclasses
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan import _arguments
from hannan._jit import kernel, larger
from hannan._vectors import Matrix, Vector
from hannan.forecasts.learning.rows import AWAITED, QUEUED, Positions, Rows, new_rows
from hannan.forecasts.options import Options
from hannan.forecasts.tables import clock

if TYPE_CHECKING:
    import pandas as pd

    from hannan.forecasts.tables.columns import Columns

MAX_EXPERTS = 10_000

Key = tuple[str, ...]
PlaceInColumn = Callable[[int, str], str]


def as_key(value: Any) -> str:
    """A series' key as text. pandas turns 7 into 7.0 unasked, so those are one."""
    return str(int(value) if isinstance(value, float | np.floating) and value.is_integer() else value)


def row_and_column(row: int, column: str) -> str:
    return f"row {row}, column {column!r}"


@dataclasses.dataclass(frozen=True)
class Observations:
    """Rows in the user's order.

    Attributes:
        series: Each row's position in `keys`.
        labels: The columns that tell the rows apart, as they were given, with their index.
        columns: Which column was taken for what, if the rows come from one table.
    """

    experts: tuple[str, ...]
    forecasts: Matrix
    outcome: Vector
    time: Vector
    kind: str = clock.NUMBERS
    offset: Vector | None = None
    cutoff: Vector | None = None
    series: Positions | None = None
    keys: tuple[Key, ...] = ((),)
    labels: "pd.DataFrame | None" = None
    columns: "Columns | None" = None
    place: PlaceInColumn = row_and_column

    @property
    def target(self) -> str:
        return "y" if self.columns is None else self.columns.target

    def check(self, options: Options) -> None:
        if len(self.outcome) == 0:
            raise ValueError("there are no rows to combine")
        require_room(len(self.experts))
        clock.require_suited(options, self.kind, self.cutoff is not None)
        require_values(self.forecasts, self.outcome, options, self.experts, self.target, self.place)

    def take(self, rows: Positions) -> "Observations":
        """The rows at these positions."""
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return dataclasses.replace(
            self,
            **arrays,  # type: ignore[arg-type]
            labels=None if self.labels is None else self.labels.iloc[rows],
            place=lambda row, column: self.place(rows[row], column),
        )

    def for_experts(self, experts: tuple[str, ...]) -> "Observations":
        """The same rows with a column for each of these experts, who include ours. The others sleep."""
        positions = {name: position for position, name in enumerate(experts)}
        forecasts = np.full((len(self.time), len(experts)), np.nan)
        forecasts[:, [positions[name] for name in self.experts]] = self.forecasts
        return dataclasses.replace(self, experts=experts, forecasts=forecasts)

    def rows(self, options: Options, positions: Positions | slice, stream: Positions) -> Rows:
        """Some of the rows, for the engine."""
        time, outcome = self.time[positions], self.outcome[positions]
        offset = 0.0 if self.offset is None else self.offset[positions]
        cutoff = None if self.cutoff is None else self.cutoff[positions]
        known_before, block = clock.schedule(options, time, offset, cutoff)
        return new_rows(
            len(time),
            len(self.experts),
            stream=stream,
            time=time,
            cutoff=np.zeros(len(time)) if cutoff is None else cutoff,
            known_before=known_before,
            block=block,
            forecasts=self.forecasts[positions],
            outcome=outcome,
            status=np.where(np.isnan(outcome), np.int8(AWAITED), np.int8(QUEUED)),
        )


def from_arrays(y: Any, forecasts: Any) -> Observations:
    table, outcome = _arguments.floats(forecasts, "forecasts"), _arguments.floats(y, "y")
    if outcome.ndim == 2 and outcome.shape[1] == 1:
        outcome = outcome[:, 0]
    if table.ndim != 2 or outcome.shape != table.shape[:1]:
        raise ValueError(
            "forecasts must have a row for each entry of y and a column for each expert, "
            f"but their shapes are {table.shape} and {outcome.shape}"
        )
    experts = tuple(map(str, range(table.shape[1])))
    return Observations(experts, table.copy(), outcome.copy(), np.arange(len(table), dtype=np.float64))


def require_room(experts: int) -> None:
    _arguments.count(experts, "the number of experts", most=MAX_EXPERTS)


def require_values(
    forecasts: Matrix, outcome: Vector, options: Options, experts: Any, target: str, place: PlaceInColumn
) -> None:
    """Refuse, by its place, a number that would poison the learner."""
    least, most = options.smallest_value, options.largest_value
    size = max(largest_present(forecasts.ravel()), largest_present(outcome))
    if size > most:
        table = np.column_stack([forecasts, outcome])
        row, column = np.argwhere(np.abs(table) > most)[0]
        raise ValueError(
            f"{place(row, [*experts, target][column])} is {table[row, column]:g}; "
            f"a value must be finite and within ±{most:g}, or else empty"
        )
    if 0 < size < least:
        raise ValueError(f"every value is below {least:g} in size; change the units")
    if options.loss_function.relative and (small := np.abs(outcome) < least).any():
        row = int(small.argmax())
        raise ValueError(f"{place(row, target)} is {outcome[row]:g}, of which no percentage can be taken")


@kernel
def largest_present(values: Vector) -> float:
    """The largest size of any entry but NaN."""
    result, finite = 0.0, True
    for i in range(len(values)):
        size = abs(values[i])
        finite &= size != math.inf
        result = larger(result, size if size == size else 0.0)
    return result if finite else math.inf
