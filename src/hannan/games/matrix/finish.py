"""Decide when pivots take over from the learners of a matrix game, and on which actions."""

import dataclasses
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hannan.games.equilibrium import Equilibrium
from hannan.games.game import COLUMN, ROW, Estimate
from hannan.games.matrix import opening, screen
from hannan.games.matrix.growth import DUST, Basis, Growth
from hannan.games.matrix.screen import Beliefs
from hannan.games.matrix.subgame import pivot_cost
from hannan.games.rounding import ROUNDING

if TYPE_CHECKING:
    from hannan.games.matrix.readable import ReadableGame

# The largest subgame that is started on. It may grow to twice that.
MAX_ENTRIES = 4096 * 4096

# The learners run until they have cost this share of the pivots that would put their actions into play.
# Doubt about those actions means more pivots after that, and adds up to the second share.
_PATIENCE, _DOUBTFUL_PATIENCE = 0.2, 3.0
# Or until their gap has shrunk to the first share without the pivots' cost falling to the second.
_STALLED, _CHEAPER = 0.08, 0.9
# A caller's start with no more doubt than this needs no learning.
_SETTLED = 0.1
# What failed is tried again once the learners have done this many times the work, or shrunk the gap so.
_AGAIN = 4


class Finish:
    """The finisher of a game whose entries can be read.

    Args:
        game: The game.
        tolerance: The caller's, which the learners may reach sooner than pivots would.
        opens: Whether to try the actions that do best against the first guess, before any learning.
    """

    def __init__(self, game: "ReadableGame", tolerance: float | None, opens: bool = True) -> None:
        self._game, self._tolerance, self._opens = game, tolerance, opens
        self._next_try = 0.0
        self._cost = self._gap = math.inf  # When the learners last made the pivots cheaper.
        # An estimate within this gap may be exact already. Pure strategies' bounds ignore unplayed payoffs.
        worst = game.worst_payoffs()
        lower, upper = game.payoff_limits if worst is None else (worst[ROW].max(), worst[COLUMN].min())
        self._rounding = ROUNDING * (upper - lower)

    def fits(self, estimate: Estimate) -> bool:
        if math.prod(self._game.shape) <= MAX_ENTRIES or estimate.rounds == 0:
            return True
        beliefs = screen.beliefs(estimate.plans, estimate.losses, self._game.steps)
        return math.prod(screen.sizes(*beliefs)) <= MAX_ENTRIES

    def attempt(self, estimate: Estimate) -> Iterator[Equilibrium | None]:
        basis = _valid_basis(estimate)
        if estimate.gap <= self._rounding:
            self._rounding = estimate.gap / _AGAIN if estimate.gap else -math.inf
            row, column = (np.where(plan > DUST / len(plan), plan, 0.0) for plan in estimate.plans)
            yield dataclasses.replace(self._game.certify(row, column), basis=basis)
        if basis is not None:
            yield from self._build_on(estimate, basis)
        elif estimate.rounds == 0:
            yield from self._before_learning(estimate)
        elif estimate.operations >= self._next_try:
            yield from self._take_over(estimate)

    def _before_learning(self, guess: Estimate) -> Iterator[Equilibrium | None]:
        even = all(plan.min() == plan.max() for plan in guess.plans)
        if self._opens and (even or max(map(np.count_nonzero, guess.plans)) <= opening.FIRST_SIZE):
            yield from opening.opening(self._game, guess.losses)
        if not even:
            yield from self._take_over(guess)

    def _build_on(self, estimate: Estimate, basis: Basis) -> Iterator[Equilibrium | None]:
        """Add to an earlier result's subgame the actions that now beat its solution."""
        kept = tuple(
            screen.grown(np.sort(actions), loss, screen.beating(actions, loss, max(self._rounding, 0.0)))
            for actions, loss in zip(basis.kept, estimate.losses, strict=True)
        )
        beliefs = screen.beliefs(estimate.plans, estimate.losses, None)
        return Growth(self._game, kept, beliefs, basis).answers(2 * MAX_ENTRIES)

    def _take_over(self, estimate: Estimate) -> Iterator[Equilibrium | None]:
        """Start afresh from the actions that an estimate favours, unless it is too early."""
        beliefs = screen.beliefs(estimate.plans, estimate.losses, self._game.steps)
        if self._is_time(estimate, beliefs):
            self._next_try = _AGAIN * estimate.operations
            kept = tuple(map(screen.best, (side.merit for side in beliefs), screen.sizes(*beliefs)))
            yield from Growth(self._game, kept, beliefs, None).answers(2 * MAX_ENTRIES)

    def _is_time(self, estimate: Estimate, beliefs: Beliefs) -> bool:
        sizes = screen.sizes(*beliefs)
        cost, doubt = min(sizes) * pivot_cost(*sizes), max(side.doubt for side in beliefs)
        if estimate.rounds == 0:  # It is the caller's start.
            return cost < opening.budget(self._game) or doubt <= _SETTLED
        # The learners may reach a tolerance first: their gap falls about as rounds^−1.5.
        if self._tolerance and estimate.operations * (estimate.gap / self._tolerance) ** (2 / 3) <= 2 * cost:
            return False
        if cost < _CHEAPER * self._cost:
            self._cost, self._gap = cost, estimate.gap
        return (
            estimate.operations >= (_PATIENCE + _DOUBTFUL_PATIENCE * doubt) * cost
            or estimate.gap < _STALLED * self._gap
        )


def _valid_basis(estimate: Estimate) -> Basis | None:
    """An earlier result's basis, if the payoffs of its subgame seem unchanged."""
    if estimate.basis is None:
        return None
    subgame, kept = estimate.basis
    row, column = (
        (loss - (plan * loss).sum())[actions]
        for plan, loss, actions in zip(estimate.plans, estimate.losses, kept, strict=True)
    )
    return estimate.basis if subgame.agrees((row, column)) else None
