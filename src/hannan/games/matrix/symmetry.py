"""Shrink a game with copies or symmetries to a much smaller one, between classes of actions.

Suppose that the actions fall into classes, and that those of one class all do equally well against even play
on any class of the opponent's. Then an equilibrium between the classes, spread evenly within each, is an
equilibrium of the game. The classes come from splitting by payoff until nothing splits: colour refinement.
"""

import numpy as np

from hannan._vectors import Matrix, Offsets, Vector
from hannan.games.game import COLUMN, ROW
from hannan.games.matrix.certificate import ROUNDING
from hannan.games.matrix.readable import ReadableGame

# A game in which one side has only this many actions is quick to solve as it is.
_THIN = 256
_MOST_PASSES = 4
# The smaller game is solved without a look at the clock. It has at most this size, and share of the game's.
_MOST_ENTRIES, _MOST_SHARE = 2**19, 0.25
_MOST_READ = 2**24

Classes = tuple[Offsets, Offsets]  # The class of each row, and of each column.


def classes(game: ReadableGame) -> Classes | None:
    """The classes, or None if they are too many to be worth it."""
    if min(game.shape) <= _THIN:
        return None
    least, greatest = game.payoff_limits
    noise, most = ROUNDING * (greatest - least), min(_MOST_ENTRIES, _MOST_SHARE * game.entries)
    payoffs, counts = game.mean_payoffs(), (1, 1)
    for _ in range(_MOST_PASSES):
        row_levels, column_levels = _levels(payoffs[ROW], noise), _levels(payoffs[COLUMN], noise)
        m, n = len(row_levels), len(column_levels)
        if m * n > most or m * game.shape[COLUMN] > _MOST_READ:
            return None
        rows, columns = row_levels.searchsorted(payoffs[ROW]), column_levels.searchsorted(payoffs[COLUMN])
        if (m, n) == counts:
            return rows, columns
        # Actions that do equally well against a random mixture of the classes do so against each class.
        weights, counts = np.random.default_rng(0).random(m + n), (m, n)
        row, column = weights[rows], weights[m + columns]
        payoffs, _ = game.weigh(row / row.sum(), column / column.sum(), game.offset(row, column))
    return None


def between(game: ReadableGame, rows: Offsets, columns: Offsets) -> Matrix:
    """The payoffs between even play on these classes, less a constant."""
    members = np.sort(np.unique(rows, return_index=True)[1])
    lines = game.block(members, np.arange(len(columns)))
    order, sizes = columns.argsort(kind="stable"), np.bincount(columns)
    sums = np.add.reduceat(lines[:, order] - lines[0, 0], sizes.cumsum() - sizes, axis=1)
    return sums[rows[members].argsort()] / sizes


def spread(strategy: Vector, side: Offsets) -> Vector:
    """A strategy over one side's classes, as one over its actions."""
    return (strategy / np.bincount(side))[side]


def _levels(numbers: Vector, noise: float) -> Vector:
    """The greatest of each group of numbers that differ by no more than noise, in increasing order."""
    ordered = np.sort(numbers)
    return ordered[np.append(ordered[1:] - ordered[:-1] > noise, True)]
