"""The exact finish of a matrix game: screen its actions, solve the subgame, and add what beats the result."""

import dataclasses
import itertools
import math
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.games.equilibrium import Equilibrium
from hannan.games.game import COLUMN, ROW, Estimate, Pair
from hannan.games.matrix import precise, screen
from hannan.games.matrix.certificate import ROUNDING
from hannan.games.matrix.screen import Belief, Beliefs, Kept
from hannan.games.matrix.subgame import Subgame, pivot_cost
from hannan.games.matrix.tableau import NOISE

if TYPE_CHECKING:
    from hannan.games.matrix.readable import ReadableGame

# The largest subgame that is finished exactly.
MAX_ENTRIES = 4096 * 4096

# The learners run until they have cost this share of the pivots that would put their actions into play.
_PATIENCE = 0.3
# Before any learning, a few rounds' worth of work goes into the hope that only a few actions matter.
_OPENING_ROUNDS = 6
# It gets as much again for each subgame that is this many times the size of the last one's solution.
_ROOMY = 6
_OVERHEAD = 2e6  # Of a subgame, in operations.
_PIVOTS_PER_ACTION = 100
# A subgame that will not come out exact is tried on this many fresh tableaus, and then in long decimals.
_FRESH_STARTS = 3
_DUST = 1e-11
# For each try at a subgame: the least value that is not noise, and the least weight that is not.
_TRIES = ((NOISE, _DUST), (NOISE, NOISE), (1e-16, 1e-16), (1e-19, 0.0))

# Below this many played actions, a fresh tableau costs less than extending the last.
_WORTH_EXTENDING = 100
_LARGE = 2**22  # From this many entries on, memory matters.


class Basis(NamedTuple):
    """A solved subgame, which a result keeps for a warm start."""

    subgame: Subgame
    kept: Kept  # The game's own number for each of the subgame's actions.


class _Found(NamedTuple):
    result: Equilibrium
    payoffs: Pair  # As `examine` gives them.
    gap: float  # Within the subgame.
    basis: Basis | None


class Finish:
    """Takes over from the learners when pivots have become the cheaper way on."""

    def __init__(self, game: "ReadableGame", tolerance: float | None, opens: bool = True) -> None:
        self.game, self._tolerance, self._opens = game, tolerance, opens
        self._next_try, self._budget = 0.0, 0.0
        self._opening_budget = _OPENING_ROUNDS * (game.entries + _OVERHEAD)
        self._scaled = False  # The game's steps cost a pass or more, which a quick answer does without.
        # An estimate within this gap may be exact already. Pure strategies' bounds ignore unplayed payoffs.
        worst = game.worst_payoffs()
        lower, upper = game.payoff_limits if worst is None else (worst[ROW].max(), worst[COLUMN].min())
        self._rounding = ROUNDING * (upper - lower)

    def fits(self, estimate: Estimate) -> bool:
        if self.game.shape[ROW] * self.game.shape[COLUMN] <= MAX_ENTRIES or estimate.operations == 0:
            return True
        self._scaled = True
        rows, columns = screen.sizes(*self._beliefs(estimate.plans, estimate.losses))
        return rows * columns <= MAX_ENTRIES

    def attempt(self, estimate: Estimate) -> Iterator[Equilibrium | None]:
        game = self.game
        basis = self._still_valid(estimate)
        if estimate.gap <= self._rounding:
            self._rounding = estimate.gap / 4 or -1.0
            row, column = (np.where(plan > _DUST / len(plan), plan, 0.0) for plan in estimate.plans)
            yield dataclasses.replace(game.certify(row, column), basis=basis)
        if estimate.operations == 0 and all(plan.min() == plan.max() for plan in estimate.plans):
            yield from self._open(estimate)
        elif estimate.operations >= self._next_try:
            yield from self._take_over(estimate, basis)

    def _open(self, estimate: Estimate) -> Iterator[Equilibrium | None]:
        """Grow a subgame from the actions that do best against even play."""
        if self._opens:
            kept = tuple(screen.best(-loss, min(len(loss), screen.FIRST_SIZE)) for loss in estimate.losses)
            self._budget = self._opening_budget
            yield from self._grow(kept, None, None)

    def _take_over(self, estimate: Estimate, basis: Basis | None) -> Iterator[Equilibrium | None]:
        """Finish from a warm start, or from learners that have had their share of the work."""
        self._scaled = basis is None
        beliefs = self._beliefs(estimate.plans, estimate.losses)
        sizes = screen.sizes(*beliefs)
        entry_cost = min(sizes) * pivot_cost(*sizes)
        if estimate.operations > 0:
            ready = estimate.operations >= _PATIENCE * entry_cost
            if self._tolerance:  # The learners may reach it first: their gap falls about as rounds^−1.5.
                ready &= estimate.operations * (estimate.gap / self._tolerance) ** (2 / 3) > 2 * entry_cost
        else:
            cheap = entry_cost < self._opening_budget
            ready = basis is not None or cheap or all(side.settled for side in beliefs)
        if not ready:
            return
        self._next_try, self._budget = 4 * estimate.operations, _PIVOTS_PER_ACTION * (entry_cost + _OVERHEAD)
        if basis is None:
            kept = tuple(screen.best(side.merit, size) for side, size in zip(beliefs, sizes, strict=True))
        else:
            kept = screen.grown(tuple(map(np.sort, basis.kept)), beliefs, self._rounding)
        yield from self._grow(kept, beliefs, basis)

    def _still_valid(self, estimate: Estimate) -> Basis | None:
        if estimate.basis is None:
            return None
        subgame, kept = estimate.basis
        row, column = (
            (loss - (plan * loss).sum())[actions]
            for plan, loss, actions in zip(estimate.plans, estimate.losses, kept, strict=True)
        )
        return estimate.basis if subgame.agrees((row, column)) else None

    def _beliefs(self, plans: Pair, losses: Pair) -> Beliefs:
        steps = self.game.steps if self._scaled else tuple(np.ones(length) for length in self.game.shape)
        return tuple(map(Belief.of, plans, losses, steps))

    def _grow(self, kept: Kept, beliefs: Beliefs | None, basis: Basis | None) -> Iterator[Equilibrium | None]:
        """Solve ever larger subgames, until no action outside does better than those inside."""
        # An opening that goes wrong is left to the learners.
        hopeful = beliefs is None
        retries, failures = 0 if hopeful else _FRESH_STARTS, 0
        while (entries := len(kept[ROW]) * len(kept[COLUMN])) <= 2 * MAX_ENTRIES:
            if _LARGE < (whole := math.prod(self.game.shape)) < 1.6 * entries:
                # Growing from here would hold two tableaus of nearly full size.
                kept, entries = tuple(map(np.arange, self.game.shape)), whole
            played = min(side.played for side in beliefs) if beliefs else 0
            # Subgames that keep having a pure solution are a sign of a sparse game, and lead nowhere.
            self._budget -= (_OVERHEAD + self.game.entries / 2) * (2 if played == 1 else 1) + entries
            hopeful &= played != 1
            if hopeful and 0 < _ROOMY * played <= min(map(len, kept)):
                self._budget += self._opening_budget
            if failures == _FRESH_STARTS:
                found = yield from self._solve_precisely(kept)
            elif self._budget >= 3 * played * pivot_cost(*map(len, kept)):
                found = yield from self._solve(kept, beliefs, basis)
            else:
                return
            if found is not None:
                result, payoffs, _, basis = found
                estimate = (result.row, result.column), (-payoffs[ROW], payoffs[COLUMN])
                beliefs, before = self._beliefs(*estimate), kept
                kept = screen.grown(kept, beliefs, result.tolerance / 8)
                if sum(map(len, kept)) > sum(map(len, before)):
                    failures, found = min(failures, 1), None  # The tableau in `found` may be large.
                    continue
                yield dataclasses.replace(result, basis=basis)
            if failures == retries:
                return
            failures, basis = failures + 1, None
            self._budget += _PIVOTS_PER_ACTION * _OVERHEAD
            if found is not None:
                self._scaled = True
                beliefs = self._beliefs(*estimate)

    def _solve(
        self, kept: Kept, beliefs: Beliefs | None, basis: Basis | None
    ) -> Generator[None, None, _Found | None]:
        """The best of a few ever finer tries at a subgame, or None if the first did not come to an end."""
        subgame, best = Subgame((len(kept[ROW]), len(kept[COLUMN]))), None
        beliefs = beliefs and tuple(map(Belief.within, beliefs, kept))
        pivots: Iterator[float] = iter(())
        if basis is not None and beliefs is not None:
            places = tuple(map(np.searchsorted, kept, basis.kept))
            subgame.extend(
                basis.subgame, places, lambda i, j: self.game.block(kept[ROW][i], kept[COLUMN][j]), beliefs
            )
        else:
            pivots = subgame.begin(self.game.block(*kept), beliefs)
        for noise, floor in _TRIES:
            for operations in itertools.chain(pivots, subgame.pivot(noise)):
                self._budget -= operations
                if self._budget < 0:
                    return best
                yield
            inside = subgame.strategies(floor)
            found = self._examine(kept, inside)
            if found is None or found.gap <= found.result.tolerance / 2:
                if found is not None and subgame.unit and np.count_nonzero(inside[ROW]) >= _WORTH_EXTENDING:
                    subgame.settle()
                    return found._replace(basis=Basis(subgame, kept))
                return found or best
            best = found if best is None or found.gap < best.gap else best
            subgame.refine(inside, (found.payoffs[ROW][kept[ROW]], found.payoffs[COLUMN][kept[COLUMN]]))
        return best

    def _solve_precisely(self, kept: Kept) -> Generator[None, None, _Found | None]:
        if len(kept[ROW]) * len(kept[COLUMN]) > precise.MAX_ENTRIES:
            return None
        for inside in precise.solve_precisely(self.game.block(*kept)):
            if inside is not None:
                return self._examine(kept, inside)
            yield
        return None

    def _examine(self, kept: Kept, inside: Pair) -> _Found | None:
        """Judge a subgame's strategies on the whole game. None if the pivots broke down."""
        if not all(0 < weights.sum() < np.inf for weights in inside):
            return None
        row, column = np.zeros(self.game.shape[ROW]), np.zeros(self.game.shape[COLUMN])
        row[kept[ROW]], column[kept[COLUMN]] = (weights / weights.sum() for weights in inside)
        result, payoffs = self.game.examine(row, column)
        gap = payoffs[ROW][kept[ROW]].max() - payoffs[COLUMN][kept[COLUMN]].min()
        return _Found(result, payoffs, gap, None)
