"""The one result type for games."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hannan._listing import Listed, Listing
from hannan._vectors import Vector
from hannan.games import display
from hannan.games.game import COLUMN, ROW, Game

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ("value", "lower", "upper", "gap", "tolerance", "converged")


@dataclasses.dataclass(eq=False, repr=False)
class Equilibrium(Listed):
    """A pair of strategies, and the bounds on the game's value that they prove.

    Attributes:
        row, column: The strategies.
        row_payoffs, column_payoffs: Each action's payoff to the row player against the other side's strategy.
        value: The payoff when the two strategies meet.
        lower, upper: What `row` wins at least, and what `column` concedes at most.
        gap: Their difference: the most that both players together could gain by deviating.
        tolerance: The gap that was asked for: yours, the rounding error, or the default for a huge game.
        basis: What the exact finish left behind that speeds up `solve(start=)`, if anything.
        minimize: Whether the payoffs are the row player's costs, so that `column` is what proves `lower`.

    For a stack of games, every field has the stack's leading axes.
    """

    game: Game
    row: Vector
    column: Vector
    row_payoffs: Vector
    column_payoffs: Vector
    value: float
    lower: float
    upper: float
    gap: float
    tolerance: float
    basis: Any = dataclasses.field(default=None, kw_only=True)
    minimize: bool = dataclasses.field(default=False, kw_only=True)

    @property
    def converged(self) -> bool:
        return self.gap <= self.tolerance

    @property
    def row_labels(self) -> Sequence[Hashable]:
        return self.game.labels(ROW)

    @property
    def column_labels(self) -> Sequence[Hashable]:
        return self.game.labels(COLUMN)

    @property
    def table(self) -> "pd.DataFrame":
        """A line for each action of both players, with its probability."""
        import pandas as pd

        return pd.DataFrame(self.game.records(self))

    def to_dict(self) -> dict[str, Any]:
        """The bounds and the strategies, ready for `json.dumps`."""
        return {name: np.asarray(getattr(self, name)).tolist() for name in _FIGURES} | self.game.export(self)

    def _listed(self) -> tuple[str, Listing | None]:
        return display.listed(self)
