"""Solve every game of a stack, a batch at a time, on threads or on an executor."""

import concurrent.futures
import functools
import time

import numpy as np

from hannan import _parallel
from hannan._vectors import Matrix
from hannan.games.equilibrium import Equilibrium
from hannan.games.game import COLUMN, ROW, Pair
from hannan.games.matrix import small
from hannan.games.matrix.dense import DenseGame
from hannan.games.matrix.products import Array
from hannan.games.matrix.stack import Stack, certified
from hannan.games.search import Interrupted, Progress, Request, search

_OPERATIONS_PER_BATCH = 2**26
_OPERATIONS_PER_GAME = 4000
_GAP, _TOLERANCE = -2, -1


def solve_stack(
    stack: Stack,
    request: Request,
    start: Pair | None,
    executor: concurrent.futures.Executor | None,
) -> Equilibrium:
    """Games that time or Ctrl-C leaves unsolved get their safest pure strategies, with true bounds."""
    operations = _OPERATIONS_PER_GAME + stack.entries * (30 + min(stack.shape))
    runs = _parallel.blocks(len(stack.games), _OPERATIONS_PER_BATCH // operations)
    batches = ((stack.games[run], start and (start[ROW][run], start[COLUMN][run])) for run in runs)
    solve_batch = functools.partial(_solve_batch, request._replace(progress=None, earlier=None))
    answers, done, gap = np.empty((len(stack.games), small.answer_length(stack.shape))), 0, 0.0

    def result() -> Equilibrium:
        if done < len(answers):
            answers[done:] = _safest(stack.games[done:])
        if request.tolerance is not None:
            answers[:, _TOLERANCE] = request.tolerance
        return stack.unpack(answers)

    try:
        solved = _parallel.spread(solve_batch, batches, executor=executor)
        for run, batch in zip(runs, solved, strict=True):
            answers[run], done = batch, run.stop
            if request.progress is not None:
                gap = max(gap, float(batch[:, _GAP].max()))
                request.progress(Progress("solving", done, gap))
    except KeyboardInterrupt:
        raise Interrupted(result()) from None
    return result()


def _solve_batch(request: Request, batch: tuple[Array, Pair | None]) -> Matrix:
    games, start = batch
    if time.time() >= request.deadline:
        return _safest(games)
    count, m, n = games.shape
    if small.is_small((m, n)):
        answers = small.solve(games.reshape(-1, n), (m, n))[0].reshape(count, -1)
    else:
        answers = np.full((count, small.answer_length((m, n))), np.nan)
    solved = answers[:, _GAP] <= (answers[:, _TOLERANCE] if request.tolerance is None else request.tolerance)
    with _parallel.limited(1):
        for k in np.flatnonzero(~solved):
            first = start and (start[ROW][k], start[COLUMN][k])
            answers[k] = small.pack(search(DenseGame(games[k]), request, first))
    return answers


def _safest(games: Array) -> Matrix:
    """The answers for the pure strategies whose worst payoffs are best."""
    _, m, n = games.shape
    rows, columns = games.min(axis=2).argmax(axis=1), games.max(axis=1).argmin(axis=1)
    return certified(games, 1.0 * (rows[:, None] == np.arange(m)), 1.0 * (columns[:, None] == np.arange(n)))
