"""A cheap try before any learning, in the hope that only a few actions matter."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hannan._vectors import Offsets, Vector
from hannan.games.equilibrium import Equilibrium
from hannan.games.game import COLUMN, ROW, Pair
from hannan.games.matrix import screen, small
from hannan.games.matrix.subgame import OVERHEAD, pivot_cost

if TYPE_CHECKING:
    from hannan.games.matrix.readable import ReadableGame

# Actions of each side: in the first subgame, and the most that one subgame passes on to the next.
FIRST_SIZE, _MOST_KEPT = 64, 128
# The whole try may cost as much as this many rounds of learning.
_ROUNDS = 10
_PIVOTS_PER_PLAYED_ACTION = 4
# A subgame that plays this share of its actions is probably a sample of a game that does so too.
_CROWDED = 0.42
# The next subgame's cost counts this many times more if the last was crowded, and less if it came close.
_ODDS = 4
# Subgames that keep having saddle points lead nowhere. One that seems close counts twice: it is due to ties.
_MOST_SADDLES = 3


def budget(game: "ReadableGame") -> float:
    """The operations that a hope is worth: those of a few rounds of learning."""
    return _ROUNDS * (game.entries + OVERHEAD)


def opening(game: "ReadableGame", losses: Pair) -> Iterator[Equilibrium]:
    """Solve the subgame of the actions with the least of these losses, and add those that beat the result."""
    kept = tuple(screen.best(-loss, FIRST_SIZE) for loss in losses)
    shape, left, saddles = screen.shape(kept), budget(game), 0
    while left > 0:
        answer, _ = small.solve(game.block(*kept), shape)
        result, payoffs = game.examine_within(kept, (answer[: shape[ROW]], answer[shape[ROW] : sum(shape)]))
        yield result

        losses, played = (-payoffs[ROW], payoffs[COLUMN]), np.count_nonzero(result.row)
        beating = [screen.beating(*side, result.tolerance) for side in zip(kept, losses, strict=True)]
        close = sum(beating) < FIRST_SIZE
        if played == 1:
            saddles += 2 if close else 1
        if saddles >= _MOST_SADDLES or not any(beating):
            return
        odds = 1 / _ODDS if close else _ODDS if played > _CROWDED * max(shape) else 1
        kept = tuple(map(_renewed, kept, (result.row, result.column), losses, beating))
        shape = screen.shape(kept)
        pivots = _PIVOTS_PER_PLAYED_ACTION * played
        left -= odds * (OVERHEAD + game.entries / 2 + pivots * pivot_cost(*shape))


def _renewed(kept: Offsets, plan: Vector, loss: Vector, beating: int) -> Offsets:
    """Drop the worst of the unplayed actions, so that subgames stay small, and add those that beat them."""
    kept = kept[screen.best(np.where(plan[kept] > 0, np.inf, -loss[kept]), _MOST_KEPT)]
    return screen.grown(kept, loss, beating)
