"""The one driver behind `solve`: learn with restarts, hand over to an exact finish, and certify."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hannan import _parallel
from hannan.games.equilibrium import Equilibrium
from hannan.games.game import COLUMN, ROW, Estimate, Game, Pair
from hannan.games.play import Play

MAX_ROUNDS = 2_000_000

_ROUNDS_PER_LOOK = 4
_GROWTH_PER_STAGE = 0.35
_OPERATIONS_PER_ACTION = 50
_SECONDS_PER_REPORT = 0.1
# Weights that together move the gap by less than this share are taken out of an average.
_NEGLIGIBLE, _DUST = 1e-6, 1e-16
# A gap that falls by more than this factor at once was due to outliers, whose regret would stunt every step.
_SUDDEN = 100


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
    quick = game.shortcut()
    if quick is not None and (judged := request.judged(quick)).converged:
        return judged
    attempt = _Search(game, request, quick)
    try:
        with _parallel.limited_blas():
            return attempt.run(start)
    except KeyboardInterrupt:
        raise Interrupted(attempt.best()) from None


class _Search:
    """Its path depends on counts of operations alone. The clock can only end it."""

    def __init__(self, game: Game, request: Request, best: Equilibrium | None) -> None:
        self.game, self.request, self._best = game, request, best
        self._estimate: Estimate | None = None  # The best since the last certificate.
        self._rounds, self._next_report = 0, 0.0
        least, greatest = game.payoff_limits
        self._range = greatest - least

    @np.errstate(all="ignore")  # The certificate judges whatever an overflow on the way may have spoilt.
    def run(self, start: Pair | None) -> Equilibrium:
        finisher, fits = self.game.finisher(self.request.tolerance), False
        fallback = self.game.accuracy * self._range
        for estimate in self._estimates(start, self.request.tolerance or fallback):
            if self._estimate is None or estimate.gap < self._estimate.gap:
                self._estimate = estimate
            fits = finisher is not None and finisher.fits(estimate)
            if not fits and self.request.tolerance is None and estimate.gap <= fallback:
                self.request = self.request._replace(tolerance=fallback)
            if estimate.gap <= (self.request.tolerance or 0.0) and self.best().converged:
                break
            if self._out_of_time("learning"):
                break
            for found in finisher.attempt(estimate) if finisher and fits else ():
                # An exact answer also ends the search for a tolerance that is finer than rounding.
                if found is not None and self._offer(found):
                    return self.best()
                if self._out_of_time("finishing"):
                    return self.best()
        if self.request.tolerance is None and not fits:
            self.request = self.request._replace(tolerance=fallback)
        return self.best()

    def best(self) -> Equilibrium:
        """The best answer so far, certified."""
        best, estimate = self._best, self._estimate
        if estimate is not None and (best is None or not (best.converged or best.gap <= estimate.gap)):
            self._offer(estimate.plans)
        elif best is None:
            row, column = (self.game.plan(side, self.game.bank(side).centers()) for side in (ROW, COLUMN))
            self._offer((row, column))
        self._estimate = None
        assert self._best is not None
        return self.request.judged(self._best)

    def _offer(self, found: Pair | Equilibrium) -> bool:
        """Keep an answer if it is the best so far, and say whether it is good enough."""
        result = found if isinstance(found, Equilibrium) else self.game.certify(*found)
        enough = result.converged or self.request.judged(result).converged
        if self._best is None or result.gap < self._best.gap or self.request.judged(result).converged:
            self._best = result
        return enough

    def _out_of_time(self, stage: str) -> bool:
        now = time.time()
        if self.request.progress is not None and now >= self._next_report:
            self._next_report = now + _SECONDS_PER_REPORT
            gap = min(found.gap for found in (self._best, self._estimate) if found is not None)
            self.request.progress(Progress(stage, self._rounds, gap))
        return now >= self.request.deadline

    def _estimates(self, start: Pair | None, goal: float) -> Iterator[Estimate]:
        """The game's own guess; then the learners', at each restart and as their rounds grow by a share."""
        if (guess := self.game.guess(start, self.request.earlier)) is not None:
            yield guess
        lesson = self.game.lesson(self.request.tolerance)
        initial = start if start and not lesson.restart else (None, None)
        play = Play(self.game, lesson.method, MAX_ROUNDS, None, initial, lesson.payoff, lesson.seats)
        cost = (lesson.reads or self.game.entries) + _OPERATIONS_PER_ACTION * sum(self.game.shape)
        look = min(_ROUNDS_PER_LOOK, play.chunk)
        if (
            start and lesson.restart
        ):  # With no regret behind them, the learners would leave the start at once.
            play.advance(np.array([look]))
            play.restart((self.game.plan(ROW, start[ROW]), self.game.plan(COLUMN, start[COLUMN])))
        restart_at, gap = math.inf, math.inf
        most_rounds = min(MAX_ROUNDS, self.game.most_operations() / cost)
        while play.rounds < most_rounds:
            stage = min(look + int(_GROWTH_PER_STAGE * play.rounds), play.chunk)
            stops = play.rounds + np.arange(look, stage + 1, look)
            target = max(restart_at, goal if gap > goal else 0.0)
            gap = lesson.unit * float(play.advance(stops, target / lesson.unit)[-1])
            self._rounds = play.rounds
            row, column = play.match.row, play.match.column
            for plan in (row.mean_plan, column.mean_plan):
                plan[plan < max(_NEGLIGIBLE * gap / (self._range or 1.0) / len(plan), _DUST)] = 0.0
            losses = (lesson.unit * row.mean_loss, lesson.unit * column.mean_loss)
            yield Estimate(play.mean_plans, losses, gap, float(cost * play.rounds))
            if gap <= restart_at:
                if restart_at < math.inf and lesson.restart:
                    play.restart(play.mean_plans, min(1.0, _SUDDEN * gap / restart_at) if gap else 1.0)
                restart_at = lesson.restart * gap
