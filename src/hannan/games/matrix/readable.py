"""A matrix game whose entries can be read, which is all that the exact finish and the certificate need."""

import functools
from abc import abstractmethod

import numpy as np

from hannan._vectors import Matrix, Offsets, Vector
from hannan.games.equilibrium import Equilibrium
from hannan.games.game import COLUMN, ROW, Estimate, Finisher, Pair
from hannan.games.matrix import finish, small
from hannan.games.matrix.growth import Basis
from hannan.games.matrix.normal_form import NormalForm
from hannan.games.matrix.screen import Kept
from hannan.games.matrix.subgame import pivot_cost
from hannan.games.rounding import size_that_matters


class ReadableGame(NormalForm):
    """A subclass adds `payoff`, `payoff_limits`, `block` and `weigh`."""

    @abstractmethod
    def block(self, rows: Offsets, columns: Offsets) -> Matrix:
        """The payoffs where these rows meet these columns, both in increasing order, as float64."""

    @abstractmethod
    def weigh(self, row: Vector, column: Vector, offset: float) -> tuple[Pair, float]:
        """(A − offset)·column and row·(A − offset) in float64, and the largest |A − offset| in play."""

    def whole(self) -> Matrix:
        return self.block(np.arange(self.shape[ROW]), np.arange(self.shape[COLUMN]))

    def offset(self, row: Vector, column: Vector) -> float:
        """The payoff between the two likeliest actions."""
        return float(self.block(row.argmax(0, keepdims=True), column.argmax(0, keepdims=True))[0, 0])

    def certify(self, row_plan: Vector, column_plan: Vector) -> Equilibrium:
        return self.examine(row_plan / row_plan.sum(), column_plan / column_plan.sum())[0]

    def examine(self, row: Vector, column: Vector) -> tuple[Equilibrium, Pair]:
        """The certificate, and each action's payoff before the offset is added back and rounds it."""
        offset = self.offset(row, column)
        payoffs, size = self.weigh(row, column, offset)
        rows, columns = np.flatnonzero(row), np.flatnonzero(column)
        across = self.block(payoffs[ROW].argmax(0, keepdims=True), columns)
        down = self.block(rows, payoffs[COLUMN].argmin(0, keepdims=True))
        replies = np.abs(np.concatenate([across.ravel(), down.ravel()]) - offset)
        size = size_that_matters(float(size), replies, np.concatenate([column[columns], row[rows]]))
        return self.certificate((row, column), payoffs, offset, size), payoffs

    def examine_within(self, kept: Kept, weights: Pair) -> tuple[Equilibrium, Pair]:
        """`examine`, for the strategies that play these actions in proportion to these weights."""
        row, column = np.zeros(self.shape[ROW]), np.zeros(self.shape[COLUMN])
        row[kept[ROW]], column[kept[COLUMN]] = (side / side.sum() for side in weights)
        return self.examine(row, column)

    def shortcut(self) -> Equilibrium | None:
        if small.is_small(self.shape):
            return small.unpack(self, small.solve(self.whole(), self.shape)[0])
        worst = self.worst_payoffs()
        if worst is None or worst[ROW].max() < worst[COLUMN].min():
            return None
        row, column = np.zeros(self.shape[ROW]), np.zeros(self.shape[COLUMN])
        row[worst[ROW].argmax()] = column[worst[COLUMN].argmin()] = 1.0
        return self.certify(row, column)

    def worst_payoffs(self) -> Pair | None:
        """Each row's least payoff and each column's greatest, if they come cheaply."""
        return None

    @functools.cached_property
    def steps(self) -> Pair:
        """A factor for each action that would make all rows and columns equally large."""
        return np.ones(self.shape[ROW]), np.ones(self.shape[COLUMN])

    def guess(self, start: Pair | None, earlier: Equilibrium | None) -> Estimate:
        if start is None:
            (row, column), (by_row, by_column) = self._even_play(), self.mean_payoffs()
        else:
            row, column = start
            (by_row, by_column), _ = self.weigh(row, column, self.offset(row, column))
        gap = float(by_row.max() - by_column.min())
        return Estimate((row, column), (-by_row, by_column), gap, basis=earlier and self._renumbered(earlier))

    def _renumbered(self, earlier: Equilibrium) -> Basis | None:
        """An earlier result's basis, if this game has all its actions."""
        if earlier.basis is None or not isinstance(earlier.game, NormalForm):
            return None
        labels, shape = earlier.game.given_labels, earlier.game.shape
        if earlier.minimize:  # Its basis is that of the transposed game.
            labels, shape = labels[::-1], shape[::-1]
        kept = tuple(
            self.places(side, labels[side], shape[side])[actions]
            for side, actions in enumerate(earlier.basis.kept)
        )
        distinct = all(actions.min() >= 0 and np.bincount(actions).max() == 1 for actions in kept)
        return Basis(earlier.basis.subgame, kept) if distinct else None

    def mean_payoffs(self) -> Pair:
        """Each action's payoff against even play."""
        return self.weigh(*self._even_play(), 0.0)[0]

    def _even_play(self) -> Pair:
        m, n = self.shape
        return np.full(m, 1 / m), np.full(n, 1 / n)

    def finisher(self, tolerance: float | None) -> Finisher:
        return finish.Finish(self, tolerance)

    def most_operations(self) -> float:
        """Enough for the finish to be tried on the whole game, from three ever better estimates."""
        if self.shape[ROW] * self.shape[COLUMN] > finish.MAX_ENTRIES:
            return super().most_operations()
        return 1e8 + 20 * min(self.shape) * pivot_cost(*self.shape)
