"""Many games of one shape, in one array."""

from typing import Any

import numpy as np

from hannan import _arguments, _parallel
from hannan._vectors import Matrix, Vector
from hannan.games.equilibrium import Equilibrium
from hannan.games.game import COLUMN, ROW, SIDES, Pair, Payoff
from hannan.games.matrix import limits, small
from hannan.games.matrix.dense import DenseGame
from hannan.games.matrix.normal_form import Labels, NormalForm
from hannan.games.matrix.products import Array

_ENTRIES_PER_TASK = 2**18


class Stack(NormalForm):
    """Games that `solve` and `gap` take all at once. Strategies and results gain the leading axes.

    Attributes:
        games: The payoffs, with the leading axes flattened into one.
        axes: The leading axes.
    """

    def __init__(
        self, payoffs: Array, row_labels: Labels | None = None, column_labels: Labels | None = None
    ) -> None:
        super().__init__(payoffs.shape[-2:], row_labels, column_labels)
        self.games, self.axes = payoffs.reshape(-1, *self.shape), payoffs.shape[:-2]

    def __repr__(self) -> str:
        return f"<Stack of {len(self.games):,} games of {self.shape[ROW]:,} by {self.shape[COLUMN]:,}>"

    def check(self) -> None:
        """Refuse a game whose payoffs are not finite, or whose differences float64 cannot hold."""

        def sizes(run: slice) -> Array:
            return np.abs(self.games[run]).reshape(-1, self.entries).max(axis=1).astype(np.float64)

        if self.games.dtype.kind == "f":
            runs = _parallel.blocks(len(self.games), _ENTRIES_PER_TASK // self.entries)
            fine = limits.within(np.concatenate(list(_parallel.spread(sizes, runs))))
            if not fine.all():
                limits.refuse(self.games[fine.argmin()], np.unravel_index(fine.argmin(), self.axes))

    @property
    def payoff(self) -> Payoff:
        raise ValueError(f"learners play one game at a time, and this is a stack of {len(self.games):,}")

    @property
    def payoff_limits(self) -> tuple[float, float]:
        return float(self.games.min()), float(self.games.max())

    def transposed(self) -> "Stack":
        return Stack(self.games.reshape(*self.axes, *self.shape).swapaxes(-1, -2), *self.given_labels[::-1])

    def strategy(self, side: int, given: Any) -> Vector:
        """A strategy for each game, or one for all."""
        length, array = self.shape[side], _arguments.floats(given, SIDES[side])
        if array.shape not in ((length,), (*self.axes, length)):
            raise ValueError(f"{SIDES[side]} must have shape {(*self.axes, length)}, not {array.shape}")
        lines = np.broadcast_to(array, (*self.axes, length)).reshape(-1, length)
        for suspect in (lines.min(axis=1).argmin(), np.abs(lines.sum(axis=1) - 1).argmax()):
            _arguments.distribution(lines[suspect], length, f"{SIDES[side]} of game {self.index(suspect)}")
        lines = np.maximum(lines, 0.0)
        return lines / lines.sum(axis=1, keepdims=True)

    def carried_over(self, earlier: Equilibrium) -> Pair:
        return self.strategy(ROW, earlier.row), self.strategy(COLUMN, earlier.column)

    def index(self, flat: Any) -> int | tuple[int, ...]:
        """A game's place in the caller's array."""
        place = tuple(map(int, np.unravel_index(flat, self.axes)))
        return place[0] if len(place) == 1 else place

    def certify(self, row_plan: Vector, column_plan: Vector) -> Equilibrium:
        return self.unpack(certified(self.games, row_plan, column_plan))

    def unpack(self, answers: Array) -> Equilibrium:
        """The result with these answers, as `small` lays them out."""
        *vectors, figures = np.split(answers.reshape(*self.axes, -1), np.cumsum(self.shape * 2), axis=-1)
        row, column, by_row, by_column = vectors
        return Equilibrium(self, row, column, by_row, by_column, *np.moveaxis(figures, -1, 0))

    def records(self, result: Equilibrium) -> dict[str, Any]:
        count = len(self.games)
        return {
            "game": np.repeat(np.arange(count), sum(self.shape)),
            "player": np.tile(np.repeat(SIDES, self.shape), count),
            "action": [*self.labels(ROW), *self.labels(COLUMN)] * count,
            "probability": np.concatenate([result.row, result.column], axis=-1).ravel(),
            "payoff": np.concatenate([result.row_payoffs, result.column_payoffs], axis=-1).ravel(),
        }


def certified(games: Array, rows: Matrix, columns: Matrix) -> Matrix:
    """A line for each game, with the answer for its two strategies."""
    count, m, n = games.shape
    if small.is_small((m, n)):
        return small.certify(games.reshape(-1, n), rows, columns).reshape(count, -1)
    results = map(DenseGame.certify, map(DenseGame, games), rows, columns)
    return np.array([small.pack(result) for result in results])
