"""Ever better estimates of an equilibrium, from learners that restart from their average."""

import math
from collections.abc import Iterator

import numpy as np

from hannan.games.game import COLUMN, ROW, Estimate, Game, Lesson, Pair
from hannan.games.play import Play

MAX_ROUNDS = 2_000_000

_ROUNDS_PER_LOOK = 4
_GROWTH_PER_STAGE = 0.35
_OPERATIONS_PER_ACTION = 50
# Weights that together move the gap by less than this share are taken out of an average.
_NEGLIGIBLE, _DUST = 1e-6, 1e-16
# A gap that falls by more than this factor at once was due to outliers, whose regret would stunt every step.
_SUDDEN = 100


def estimates(game: Game, lesson: Lesson, start: Pair | None, goal: float) -> Iterator[Estimate]:
    """One at each restart, whenever the rounds have grown by a share, and when the gap reaches the goal."""
    play = _begin(game, lesson, start)
    cost = (lesson.reads or game.entries) + _OPERATIONS_PER_ACTION * sum(game.shape)
    most_rounds, look = min(MAX_ROUNDS, game.most_operations() / cost), min(_ROUNDS_PER_LOOK, play.chunk)
    least, greatest = game.payoff_limits
    restart_at, gap = math.inf, math.inf
    while play.rounds < most_rounds:
        stage = min(look + int(_GROWTH_PER_STAGE * play.rounds), play.chunk)
        stops = play.rounds + np.arange(look, stage + 1, look)
        target = max(restart_at, goal if gap > goal else 0.0)
        gap = lesson.unit * float(play.advance(stops, target / lesson.unit)[-1])

        row, column = play.match.row, play.match.column
        for plan in (row.mean_plan, column.mean_plan):
            plan[plan < max(_NEGLIGIBLE * gap / (greatest - least or 1.0) / len(plan), _DUST)] = 0.0
        losses = (lesson.unit * row.mean_loss, lesson.unit * column.mean_loss)
        yield Estimate(play.mean_plans, losses, gap, play.rounds, float(cost * play.rounds))

        if gap <= restart_at:
            if restart_at < math.inf and lesson.restart:
                play.restart(play.mean_plans, min(1.0, _SUDDEN * gap / restart_at) if gap else 1.0)
            restart_at = lesson.restart * gap


def _begin(game: Game, lesson: Lesson, start: Pair | None) -> Play:
    initial = start if start and not lesson.restart else (None, None)
    play = Play(game, lesson.method, MAX_ROUNDS, None, initial, lesson.payoff, lesson.seats)
    if start and lesson.restart:
        # With no regret behind them, the learners would leave the start at once.
        play.advance(np.array([min(_ROUNDS_PER_LOOK, play.chunk)]))
        play.restart((game.plan(ROW, start[ROW]), game.plan(COLUMN, start[COLUMN])))
    return play
