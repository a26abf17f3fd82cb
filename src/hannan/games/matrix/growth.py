"""Solve ever larger subgames, until no action outside does better than those inside."""

import dataclasses
import itertools
import math
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.games.equilibrium import Equilibrium
from hannan.games.game import COLUMN, ROW, Pair
from hannan.games.matrix import precise, screen
from hannan.games.matrix.screen import Beliefs, Kept
from hannan.games.matrix.subgame import OVERHEAD, Subgame, pivot_cost
from hannan.games.matrix.tableau import NOISE

if TYPE_CHECKING:
    from hannan.games.matrix.readable import ReadableGame

DUST = 1e-11
# For each try at a subgame: the least value that is not noise, and the least weight that is not.
# The coarse ones come first, since they leave room to avoid the tiny pivots that spoil a tableau.
_TRIES = ((1e-9, DUST), (1e-11, 1e-13), (2e-13, 1e-14), (NOISE, NOISE), (1e-16, 1e-16), (1e-19, 0.0))
# A subgame that will not come out exact is tried on this many fresh tableaus, and then in long decimals.
_FRESH_STARTS = 3
# Pivots that have cost this many times their least possible work are going round in circles.
_PATIENCE = 100
# From this many entries on, memory matters, and a subgame of this share of the game might as well be whole.
_LARGE, _NEARLY_ALL = 2**22, 0.625


class Basis(NamedTuple):
    """A solved subgame, which a result keeps for a warm start."""

    subgame: Subgame
    kept: Kept  # The game's own number for each of the subgame's actions.


class _Found(NamedTuple):
    result: Equilibrium
    losses: Pair
    gap: float  # Within the subgame.


class Growth:
    """One try at an exact answer.

    Args:
        game: The whole game.
        kept: The actions of the first subgame.
        beliefs: What is believed of all the actions.
        basis: A solved subgame within the first, if there is one to build on.
    """

    def __init__(self, game: "ReadableGame", kept: Kept, beliefs: Beliefs, basis: Basis | None) -> None:
        self._game, self._kept, self._beliefs, self._basis = game, kept, beliefs, basis
        self._scaled = basis is None  # The game's steps cost a pass or more, which a warm start does without.
        self._spent = 0.0

    def answers(self, most_entries: int) -> Iterator[Equilibrium | None]:
        """Each answer that no action outside its subgame beats, and None after each batch of pivots."""
        failures, whole = 0, math.prod(self._game.shape)
        while failures <= _FRESH_STARTS and not self._exhausted():
            entries = math.prod(screen.shape(self._kept))
            if entries > most_entries:
                return
            if _LARGE < whole < entries / _NEARLY_ALL:
                self._kept = tuple(map(np.arange, self._game.shape))
            self._spent += OVERHEAD + self._game.entries / 2 + entries
            found = yield from self._pivot() if failures < _FRESH_STARTS else self._pivot_precisely()
            if found is not None:
                if self._grow(found):
                    failures = min(failures, 1)
                    continue
                yield dataclasses.replace(found.result, basis=self._basis)
                self._scaled = True
                self._believe(found)
            failures, self._basis = failures + 1, None
            self._spent -= _PATIENCE * OVERHEAD  # Where fresh starts are cheap, they are always tried.

    def _exhausted(self) -> bool:
        shape = screen.shape(self._kept)
        return self._spent > _PATIENCE * (min(shape) * pivot_cost(*shape) + OVERHEAD)

    def _grow(self, found: _Found) -> bool:
        """Add the actions that beat an answer, and say whether there were any."""
        slack = found.result.tolerance / 8
        beating = [screen.beating(*side, slack) for side in zip(self._kept, found.losses, strict=True)]
        if any(beating):
            self._believe(found)
            shortfalls = (side.shortfall for side in self._beliefs)
            self._kept = tuple(map(screen.grown, self._kept, shortfalls, beating))
        return any(beating)

    def _believe(self, found: _Found) -> None:
        plans = found.result.row, found.result.column
        self._beliefs = screen.beliefs(plans, found.losses, self._game.steps if self._scaled else None)

    def _pivot(self) -> Generator[None, None, _Found | None]:
        """The best of a few ever finer tries at the subgame, or None if the first did not come to an end."""
        subgame, best = Subgame(screen.shape(self._kept)), None
        first_pivots = self._start(subgame)
        for noise, floor in _TRIES:
            for operations in itertools.chain(first_pivots, subgame.pivot(noise)):
                self._spent += operations
                if self._exhausted():
                    return best
                yield
            inside = subgame.strategies(floor)
            found = self._examine(inside)
            if found is None:
                return best
            if found.gap <= found.result.tolerance / 2:
                if subgame.unit:
                    subgame.fold()
                    self._basis = Basis(subgame, self._kept)
                return found
            best = found if best is None or found.gap < best.gap else best
            subgame.refine(inside, self._within(found.losses))
        return best

    def _start(self, subgame: Subgame) -> Iterator[float]:
        """Fill a subgame's tableau, and return the pivots that put the likely actions into play."""
        (rows, columns), block = self._kept, self._game.block
        beliefs = tuple(map(screen.Belief.within, self._beliefs, self._kept))
        basis, self._basis = self._basis, None
        if basis is None:
            return subgame.begin(block(rows, columns), beliefs)
        places = tuple(map(np.searchsorted, self._kept, basis.kept))
        subgame.extend(basis.subgame, places, lambda i, j: block(rows[i], columns[j]), beliefs)
        return iter(())

    def _pivot_precisely(self) -> Generator[None, None, _Found | None]:
        if math.prod(screen.shape(self._kept)) <= precise.MAX_ENTRIES:
            for inside in precise.solve_precisely(self._game.block(*self._kept)):
                if inside is not None:
                    return self._examine(inside)
                yield
        return None

    def _examine(self, inside: Pair) -> _Found | None:
        """Judge a subgame's strategies on the whole game. None if the pivots broke down."""
        if not all(0 < weights.sum() < np.inf for weights in inside):
            return None
        result, payoffs = self._game.examine_within(self._kept, inside)
        losses = -payoffs[ROW], payoffs[COLUMN]
        return _Found(result, losses, -sum(loss.min() for loss in self._within(losses)))

    def _within(self, pair: Pair) -> Pair:
        return pair[ROW][self._kept[ROW]], pair[COLUMN][self._kept[COLUMN]]
