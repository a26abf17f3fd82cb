"""Find actions that no player needs: those whose best leaf is no better than another action's worst."""

import numpy as np

from hannan._jit import kernel, larger, smaller
from hannan._vectors import Mask, Vector
from hannan.games.game import COLUMN, ROW
from hannan.games.sparse_payoff import Indices
from hannan.games.trees.form import Leaves
from hannan.games.trees.treeplex import Treeplex, plan_of

_WORTH_REPEATING = 0.95  # One player's removals can allow the other's, so go on while the leaves shrink so.


def undominated(trees: tuple[Treeplex, Treeplex], leaves: Leaves) -> tuple[list[Mask], Leaves]:
    """The actions to keep, and the leaves that they reach. An equilibrium there is one of the whole game."""
    kept = [np.ones(tree.start[-1], bool) for tree in trees]
    while True:
        for side, sign in ((ROW, 1.0), (COLUMN, -1.0)):
            worst, best = (np.full(len(kept[side]) + 1, bound) for bound in (np.inf, -np.inf))
            _drop_dominated(trees[side], leaves.sequences(side), leaves.payoff, sign, worst, best, kept[side])
        row, column = (plan_of(tree, 1.0 * mask) > 0 for tree, mask in zip(trees, kept, strict=True))
        left = row[leaves.row] & column[leaves.column]
        leaves = leaves.select(left)
        if left.mean() > _WORTH_REPEATING:
            return kept, leaves


@kernel
def _drop_dominated(
    tree: Treeplex, own: Indices, payoff: Vector, sign: float, worst: Vector, best: Vector, kept: Mask
) -> None:
    """`worst` becomes what each sequence can make sure of, and `best` the most that it can hope for."""
    for k in range(len(own)):
        worst[own[k]] = smaller(worst[own[k]], sign * payoff[k])
        best[own[k]] = larger(best[own[k]], sign * payoff[k])
    for i in range(len(tree.parent) - 1, -1, -1):
        parent, safest = tree.parent[i], -1
        for sequence in range(tree.start[i], tree.start[i + 1]):
            if kept[sequence] and (safest < 0 or worst[sequence] > worst[safest]):
                safest = sequence
        for sequence in range(tree.start[i], tree.start[i + 1]):
            kept[sequence] &= sequence == safest or best[sequence] > worst[safest]
            best[parent] = larger(best[parent], best[sequence])
        worst[parent] = smaller(worst[parent], worst[safest])
