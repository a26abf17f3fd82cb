"""The one driver behind `solve`: learn, hand over to an exact finish, and certify."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hannan import _parallel
from hannan.games.equilibrium import Equilibrium
from hannan.games.estimates import estimates
from hannan.games.game import COLUMN, ROW, Estimate, Finisher, Game, Pair

_SECONDS_PER_REPORT = 0.1


class Progress(NamedTuple):
    """What `solve` reports, up to ten times a second.

    Attributes:
        stage: "learning" or "finishing", or "solving" for a stack.
        rounds: The rounds of learning so far; for a stack, the games solved.
        gap: The smallest gap so far; for a stack, the largest among the games solved.
    """

    stage: str
    rounds: int
    gap: float


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `solve`. `best` is the best answer so far, with true bounds."""

    def __init__(self, best: Equilibrium) -> None:
        super().__init__()
        self.best = best


class Request(NamedTuple):
    """What a caller asks of `solve`. The deadline is by `time.time`, which other machines share."""

    tolerance: float | None = None
    deadline: float = math.inf
    progress: Callable[[Progress], object] | None = None
    earlier: Equilibrium | None = None

    def judged(self, result: Equilibrium) -> Equilibrium:
        return result if self.tolerance is None else dataclasses.replace(result, tolerance=self.tolerance)


def search(game: Game, request: Request, start: Pair | None = None) -> Equilibrium:
    """The first answer that meets the request, or else the best one found."""
    attempt = _Search(game, request)
    try:
        return attempt.shortcut() or attempt.run(start)
    except KeyboardInterrupt:
        raise Interrupted(attempt.best()) from None


class _Search:
    """Its path depends on counts of operations alone. The clock can only end it."""

    def __init__(self, game: Game, request: Request) -> None:
        self._game, self._request = game, request
        self._best: Equilibrium | None = None
        self._estimate: Estimate | None = None  # The best since the last certificate.
        self._next_report = 0.0

    def shortcut(self) -> Equilibrium | None:
        """The game's own quick answer, if it meets the request."""
        self._best = self._game.shortcut()
        judged = self._best and self._request.judged(self._best)
        return judged if judged and judged.converged else None

    @_parallel.limited_blas()
    @np.errstate(all="ignore")  # The certificate judges whatever an overflow on the way may have spoilt.
    def run(self, start: Pair | None) -> Equilibrium:
        least, greatest = self._game.payoff_limits
        fallback = self._game.accuracy * (greatest - least)
        finisher, fits = self._game.finisher(self._request.tolerance), False
        for estimate in self._estimates(start, self._request.tolerance or fallback):
            if self._estimate is None or estimate.gap < self._estimate.gap:
                self._estimate = estimate
            fits = finisher is not None and finisher.fits(estimate)
            if not fits and estimate.gap <= fallback:
                self._settle_for(fallback)
            if estimate.gap <= (self._request.tolerance or 0.0) and self.best().converged:
                break
            if self._out_of_time("learning", estimate) or (
                finisher and fits and self._ends(finisher, estimate)
            ):
                break
        if not fits:
            self._settle_for(fallback)
        return self.best()

    def best(self) -> Equilibrium:
        """The best answer so far, certified."""
        game, best, estimate = self._game, self._best, self._estimate
        if estimate is not None and (best is None or not (best.converged or best.gap <= estimate.gap)):
            self._offer(estimate.plans)
        elif best is None:
            row, column = (game.plan(side, game.bank(side).centers()) for side in (ROW, COLUMN))
            self._offer((row, column))
        self._estimate = None
        assert self._best is not None
        return self._request.judged(self._best)

    def _estimates(self, start: Pair | None, goal: float) -> Iterator[Estimate]:
        """The game's own guess, and then the learners', who are not even set up if the guess is enough."""
        if (guess := self._game.guess(start, self._request.earlier)) is not None:
            yield guess
        yield from estimates(self._game, self._game.lesson(self._request.tolerance), start, goal)

    def _settle_for(self, tolerance: float) -> None:
        if self._request.tolerance is None:
            self._request = self._request._replace(tolerance=tolerance)

    def _ends(self, finisher: Finisher, estimate: Estimate) -> bool:
        """Let the finisher try, and say whether it found a good enough answer or used up the time."""
        return any(
            (found is not None and self._offer(found)) or self._out_of_time("finishing", estimate)
            for found in finisher.attempt(estimate)
        )

    def _offer(self, found: Pair | Equilibrium) -> bool:
        """Keep an answer if it is the best so far, and say whether it is good enough."""
        result = found if isinstance(found, Equilibrium) else self._game.certify(*found)
        meets_request = self._request.judged(result).converged
        if self._best is None or result.gap < self._best.gap or meets_request:
            self._best = result
        # An exact answer also ends the search for a tolerance that is finer than rounding.
        return meets_request or result.converged

    def _out_of_time(self, stage: str, estimate: Estimate) -> bool:
        now = time.time()
        if self._request.progress is not None and now >= self._next_report:
            self._next_report = now + _SECONDS_PER_REPORT
            gap = min(found.gap for found in (self._best, self._estimate) if found is not None)
            self._request.progress(Progress(stage, estimate.rounds, gap))
        return now >= self._request.deadline
