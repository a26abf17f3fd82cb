"""The exact finish of a matrix game whose payoffs are nearly all the same."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hannan.games.equilibrium import Equilibrium
from hannan.games.game import Estimate, Pair
from hannan.games.matrix.finish import Finish
from hannan.games.matrix.readable import ReadableGame
from hannan.games.matrix.sparse_pivots import solve_sparsely

if TYPE_CHECKING:
    from hannan.games.matrix.sparse import SparseGame

_MOST_PIVOTED = 2**22


class SparseFinish:
    """Sparse pivots before any learning, and then the dense finish.

    Args:
        game: The game as it was given.
        sparse: The same game less its usual payoff.
        tolerance: The gap that is wanted, or None for an exact answer.
    """

    def __init__(self, game: ReadableGame, sparse: "SparseGame", tolerance: float | None) -> None:
        self._sparse, self._dense = sparse, Finish(game, tolerance, opens=False)

    def fits(self, estimate: Estimate) -> bool:
        return self._dense.fits(estimate)

    def attempt(self, estimate: Estimate) -> Iterator[Pair | Equilibrium | None]:
        yield from self._dense.attempt(estimate)
        if estimate.operations == 0 and math.prod(self._sparse.shape) <= _MOST_PIVOTED:
            yield from solve_sparsely(self._sparse.matrix)
