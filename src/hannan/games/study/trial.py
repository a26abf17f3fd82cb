"""One timed run. A trial can be pickled, so that any executor can play it."""

import dataclasses
import math
import sys
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from hannan._jit import compiles
from hannan._vectors import Vector
from hannan.games.equilibrium import Equilibrium
from hannan.games.matrix.certificate import ROUNDING
from hannan.games.methods import Method
from hannan.games.play import Play
from hannan.games.self_play import checkpoints, largest_payoff, start_play
from hannan.games.study.instances import Instance
from hannan.learners.recipe import Recipe

# The second round is the first to take a hint.
_REHEARSED_ROUNDS = 2
# The loop takes the gap from running sums. Below this share of the largest payoff, it is computed afresh.
_DOUBTFUL = 1e-10


@dataclasses.dataclass(frozen=True)
class Trial:
    instance: Instance
    method: Method
    opponent: Recipe
    rounds: int

    def start(self) -> Play:
        return start_play(self.instance.game, self.method, self.rounds, self.opponent, self.instance.initial)

    def rehearse(self) -> Play:
        """Play a moment of a throwaway copy, which compiles all that the trial needs and finds bad input."""
        rehearsal = dataclasses.replace(self, rounds=min(self.rounds, _REHEARSED_ROUNDS))
        play = rehearsal.start()
        play.advance(np.array([rehearsal.rounds]))
        return play


class Trace(NamedTuple):
    """A figure at each checkpoint, and the gap that is only rounding error. No bound is NaN."""

    seconds: Vector
    gaps: Vector
    bounds: Vector
    noise: float


def rehearse(trials: Iterable[Trial]) -> list[Play]:
    """Compile all that these trials need, so that no thread compiles while another is being timed."""
    plays = [trial.rehearse() for trial in trials]
    plays[0].game.certify(*plays[0].mean_plans)
    return plays


def run(trial: Trial, pulse: Callable[[int], None] | None = None) -> Trace:
    """Play a trial, and time nothing but the play. `pulse` hears of the rounds played, and may raise."""
    trial.rehearse()
    play, stops = trial.start(), checkpoints(trial.rounds)
    doubtful = _DOUBTFUL * largest_payoff(play.game)
    clock, elapsed, figures = _clock(play), 0.0, []
    for stop in stops.tolist():
        while (played := play.rounds) < stop:
            until = np.array([min(stop, played + play.chunk)])
            began = clock()
            gaps = play.advance(until)
            elapsed += clock() - began
            if pulse is not None:
                pulse(play.rounds - played)
        gap, bound = gaps[0], play.bound
        if gap <= doubtful or stop == trial.rounds:
            certificate = play.game.certify(*play.mean_plans)
            gap = certificate.gap
        figures.append((elapsed, gap, math.nan if bound is None else bound))
    seconds, gaps, bounds = np.array(figures).T
    return Trace(seconds, gaps, bounds, noise(certificate))


def run_elsewhere(trial: Trial, company: Iterable[tuple[Method, Recipe]]) -> Trace:
    """`run` on a worker that may not have compiled anything, and whose other threads play the company."""
    rehearse(dataclasses.replace(trial, method=method, opponent=opponent) for method, opponent in company)
    return run(trial)


def noise(result: Equilibrium) -> float:
    """A power of ten below which the certificate's gap is only rounding error."""
    low, high = result.game.payoff_limits
    return 10.0 ** (round(math.log10(result.tolerance or ROUNDING * (high - low or 1.0))) - 2)


def _clock(play: Play) -> Callable[[], float]:
    """Compiled play is all in this thread, whose own clock no other job disturbs. Windows' is too coarse."""
    return time.thread_time if compiles(play.match) and sys.platform != "win32" else time.perf_counter
