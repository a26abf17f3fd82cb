"""Choose the actions of a subgame."""

import math
from typing import NamedTuple

import numpy as np

from hannan._vectors import Offsets, Vector
from hannan.games.game import COLUMN, ROW, Pair

# A subgame has this share of actions to spare, and a few more: growing it later costs more than they do.
_MARGIN, _SPARE = 0.12, 24
# Below this share of an even weight, an action does not count as played.
_LIGHT = 0.005


class Belief(NamedTuple):
    """What is believed of one side's actions, each in its own units so that they can be compared.

    Attributes:
        weight: The probability divided by `scale`. The weights add up to 1.
        shortfall: How much worse than the strategy the action does, times `scale`.
        scale: Small for an action with large payoffs.
    """

    weight: Vector
    shortfall: Vector
    scale: Vector

    def within(self, kept: Offsets) -> "Belief":
        return Belief(*(vector[kept] for vector in self))

    @property
    def played(self) -> int:
        return int(np.count_nonzero(self.weight > _LIGHT / len(self.weight)))

    @property
    def doubt(self) -> float:
        """From 0 to 1: how far the played actions are from doing equally well, for all that others differ."""
        misses = np.abs(self.shortfall)
        return min(1.0, float((self.weight * misses).sum() / (misses.mean() or 1.0)))

    @property
    def merit(self) -> Vector:
        """Above 0 for an action that looks played: its weight less its shortfall, each in its usual size."""
        # Generous, since an action wrongly left out costs more pivots than one wrongly put in.
        usual = 10 * np.abs(self.shortfall).mean() + 3 * max(0.0, -self.shortfall.min())
        relative = (
            np.clip(self.shortfall, -usual, 1e6 * usual) / usual if usual > 0 else np.sign(self.shortfall)
        )
        return self.weight / (self.weight**2).sum() - relative


Beliefs = tuple[Belief, ...]
Kept = tuple[Offsets, ...]  # Each side's actions in a subgame, in increasing order.


def beliefs(plans: Pair, losses: Pair, steps: Pair | None) -> Beliefs:
    """Both sides' beliefs. With no steps, all actions count as equally large."""
    sides = []
    for side, (plan, loss) in enumerate(zip(plans, losses, strict=True)):
        scale = np.ones(len(plan)) if steps is None else steps[side] * (plan / steps[side]).sum()
        sides.append(Belief(plan / scale, (loss - (plan * loss).sum()) * scale, scale))
    return tuple(sides)


def sizes(row: Belief, column: Belief) -> tuple[int, int]:
    """How many rows and columns to keep. Some equilibrium plays equally many of each."""
    fewer = min(row.played, column.played)
    rows, columns = (
        min(len(side.weight), math.ceil((1 + _MARGIN) * min(side.played, 3 * fewer)) + _SPARE)
        for side in (row, column)
    )
    return rows, columns


def shape(kept: Kept) -> tuple[int, int]:
    return len(kept[ROW]), len(kept[COLUMN])


def best(merit: Vector, count: int) -> Offsets:
    """The actions of greatest merit, in increasing order."""
    return np.sort(np.argpartition(-merit, min(count, len(merit)) - 1)[:count])


def beating(kept: Offsets, loss: Vector, slack: float) -> int:
    """How many actions do better than all the kept ones, by more than `slack`."""
    return int(np.count_nonzero(loss < loss[kept].min() - slack))


def grown(kept: Offsets, loss: Vector, beating: int) -> Offsets:
    """The kept actions, those that beat them, and some to spare; at most twice as many in all."""
    if beating == 0:
        return kept
    merit = -loss
    merit[kept] = math.inf
    return best(merit, len(kept) + min(len(kept), 3 * beating + _SPARE))
