"""What a solved game says of itself when it is printed."""

from typing import TYPE_CHECKING

import numpy as np

from hannan._listing import Listing

if TYPE_CHECKING:
    from hannan.games.equilibrium import Equilibrium

_LINES_PER_PLAYER = 10


def listed(result: "Equilibrium") -> tuple[str, Listing | None]:
    kind = type(result).__name__
    if np.ndim(result.value):
        solved = f"{np.count_nonzero(result.converged):,} of {np.size(result.value):,} games"
        return f"{kind}: {solved} within tolerance, largest gap {np.max(result.gap):.2g}", None
    figures = f"value {result.value:.10g}, gap {result.gap:.2g} (tolerance {result.tolerance:.2g})"
    return f"{kind}: {figures}", _first_actions(result)


def _first_actions(result: "Equilibrium") -> Listing:
    """The first few actions that each player uses."""
    records = result.game.records(result)
    players, played = np.asarray(records["player"]), np.asarray(records["probability"]) > 0
    rows = []
    for player in dict.fromkeys(players.tolist()):
        used = np.flatnonzero(played & (players == player))
        rows += [[column[k] for column in records.values()] for k in used[:_LINES_PER_PLAYER]]
        if len(used) > _LINES_PER_PLAYER:
            rows.append([player, f"and {len(used) - _LINES_PER_PLAYER:,} more", *[""] * (len(records) - 2)])
    return Listing(list(records), rows)
