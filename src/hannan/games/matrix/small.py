"""Solve and certify small games in one compiled call, with no learning.

A game's answer is one line of numbers: its two strategies, its two vectors of payoffs, and the FIGURES.
"""

import functools
import threading
from collections.abc import Callable

import numpy as np

from hannan._jit import compiled_for, kernel, larger
from hannan._vectors import Matrix, Offsets, Vector, rescale, total
from hannan.games.equilibrium import Equilibrium
from hannan.games.game import Game
from hannan.games.matrix import tableau
from hannan.games.matrix.certificate import FIGURES, conclude
from hannan.games.matrix.products import Array, read_only, survey, weigh
from hannan.games.matrix.tableau import Tableau
from hannan.games.rounding import size_that_matters

_MOST_ENTRIES = 256 * 256
_MOST_ACTIONS = 1500
# Smaller probabilities are taken for rounding errors. Where that is wrong, the certificate shows it.
_DUST = 1e-13
_SPARE_FOLDS = 10
_FIGURES = len(FIGURES)


def is_small(shape: tuple[int, int]) -> bool:
    return shape[0] * shape[1] <= _MOST_ENTRIES and shape[0] + shape[1] <= _MOST_ACTIONS


def answer_length(shape: tuple[int, int]) -> int:
    return 2 * (shape[0] + shape[1]) + _FIGURES


def pack(result: Equilibrium) -> Vector:
    figures = [getattr(result, name) for name in FIGURES]
    return np.concatenate([result.row, result.column, result.row_payoffs, result.column_payoffs, figures])


def unpack(game: Game, answer: Vector) -> Equilibrium:
    m, n = game.shape
    middle, end = m + n, 2 * (m + n)
    value, lower, upper, gap, tolerance = answer[end:].tolist()
    row, column, by_row, by_column = (
        answer[:m],
        answer[m:middle],
        answer[middle : end - n],
        answer[end - n : end],
    )
    return Equilibrium(game, row, column, by_row, by_column, value, lower, upper, gap, tolerance)


def solve(games: Array, shape: tuple[int, int]) -> tuple[Vector, float]:
    """The answers, end to end, and the largest absolute payoff, which is infinite if one is not finite.

    `games` has the payoffs of one game of this shape, or of several, one below another.
    """
    m, n = shape
    solve_all = _solver(tableau.padded(m), tableau.padded(n), threading.get_ident())
    answers = np.empty(len(games) // m * answer_length(shape))
    return answers, solve_all(m, np.ascontiguousarray(games, np.float64), answers)


@functools.lru_cache(maxsize=32)
def _solver(rows: int, columns: int, thread: int) -> Callable[[int, Matrix, Vector], float]:
    """The kernel with a thread's own tableau. Setting those up takes far longer than a tiny game does."""
    work = tableau.allocate(rows, columns)
    return functools.partial(compiled_for(_solve_all, work, 0, read_only(work.base), work.values), work)


def certify(games: Array, rows: Array, columns: Array) -> Vector:
    """The answers for strategies in proportion to these, which have a line for each game."""
    m, n = rows.shape[-1], columns.shape[-1]
    answers = np.empty((len(games) // m, answer_length((m, n))))
    answers[:, :m], answers[:, m : m + n] = rows, columns
    games = read_only(np.ascontiguousarray(games, np.float64))
    _certify_all(games, answers, np.empty(n, np.int64), np.empty(m + n))
    return answers.ravel()


@kernel
def _solve_all(work: Tableau, m: int, games: Matrix, answers: Vector) -> float:
    n, size = games.shape[1], 0.0
    length = 2 * (m + n) + _FIGURES
    for g in range(len(games) // m):
        payoffs, answer = games[g * m : (g + 1) * m], answers[g * length : (g + 1) * length]
        worst = answer[: m + n]
        size = larger(size, survey(payoffs, 1.0, worst, work.scores))
        i, j = _extreme(worst[:m], 1.0), _extreme(worst[m:], -1.0)
        unit = worst[m + j] - worst[i]
        work.begin(payoffs, i, j, unit if unit > 0.0 else np.inf)
        for _ in range(_SPARE_FOLDS + min(m, n)):
            if work.improve(tableau.NOISE):
                break
            work.fold(0, len(work.base))
            work.folded()
        work.extract(answer[:m], answer[m : m + n], _DUST)
        _certify(payoffs, answer, work.actions, work.scores)
    return size


@kernel
def _certify_all(games: Matrix, answers: Matrix, played: Offsets, replies: Vector) -> None:
    m, n = len(games) // len(answers), games.shape[1]
    for g in range(len(answers)):
        for strategy in (answers[g][:m], answers[g][m : m + n]):
            rescale(strategy, 1.0 / total(strategy))
        _certify(games[g * m : (g + 1) * m], answers[g], played, replies)


@kernel
def _certify(payoffs: Matrix, answer: Vector, played: Offsets, replies: Vector) -> None:
    """Complete an answer from its strategies. The last two arguments are scratch space."""
    m, n = payoffs.shape
    row, column, rest = answer[:m], answer[m : m + n], answer[m + n :]
    by_row, by_column, count = rest[:m], rest[m : m + n], 0
    for j in range(n):
        played[count] = j
        count += column[j] != 0.0
    offset = payoffs[_extreme(row, 1.0), _extreme(column, 1.0)]
    size = weigh(payoffs, row, column, played[:count], offset, by_row, by_column)
    i, j = _extreme(by_row, 1.0), _extreme(by_column, -1.0)
    for k in range(m + n):
        replies[k] = abs((payoffs[k, j] if k < m else payoffs[i, k - m]) - offset)
    size = size_that_matters(size, replies, answer[: m + n])
    conclude(row, by_row, by_column, offset, size, rest[m + n :])


@kernel
def _extreme(values: Vector, sign: float) -> int:
    """Where sign·values is greatest."""
    best, peak = 0, sign * values[0]
    for k in range(len(values)):
        if sign * values[k] > peak:
            best, peak = k, sign * values[k]
    return best
