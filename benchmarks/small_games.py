"""One call of `solve` or `gap`, beside one call of HiGHS, QuantEcon or NumPy."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from quantecon.optimize import minmax

import hannan as hn
from benchmarks.linear_programs import faster_highs, relative_gap
from benchmarks.timing import Row, benchmark, duel, race, seconds


def random_games(random: np.random.Generator, n: int) -> list[np.ndarray]:
    return list(random.uniform(-1, 1, (100 if n <= 30 else 3, n, n)))


def mean_duel(
    case: str,
    inputs: Sequence[Any],
    ours: Callable[[Any], object],
    peer: str,
    theirs: Callable[[Any], object],
    target: float = 2,
) -> Row:
    """A row from the mean times of two functions over the inputs."""
    theirs(inputs[0])
    per = len(inputs), len(inputs)
    return duel(case, lambda: [*map(ours, inputs)], peer, lambda: [*map(theirs, inputs)], target, per=per)


@benchmark
def arrays(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    for n in (2, 3, 10, 30, 100, 300):
        games = random_games(random, n)
        for payoffs in games:
            result = hn.solve(payoffs)
            assert relative_gap(payoffs, result.row, result.column) <= 1e-12
        if n <= 30:
            ours = seconds(lambda games=games: [*map(hn.solve, games)]) / len(games)
            theirs = statistics.mean(min(faster_highs(game).seconds for _ in range(2)) for game in games)
            yield race(f"{n} × {n}", ours, "HiGHS", theirs, 20)
        yield mean_duel(f"{n} × {n}", games, hn.solve, "QuantEcon", minmax, 2 if n <= 30 else 1)


@benchmark
def lists_and_frames(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    for n in (3, 30, 300):
        games, names = random_games(random, n), [f"agent {k}" for k in range(n)]
        lists, frames = (
            [game.tolist() for game in games],
            [pd.DataFrame(game, names, names) for game in games],
        )
        yield mean_duel(
            f"lists, {n} × {n}", lists, hn.solve, "QuantEcon", lambda rows: minmax(np.array(rows))
        )
        yield mean_duel(
            f"frame, {n} × {n}", frames, hn.solve, "QuantEcon", lambda frame: minmax(frame.to_numpy())
        )


def numpy_gap(payoffs: np.ndarray, row: np.ndarray, column: np.ndarray) -> float:
    """What `gap` promises: finite payoffs, two distributions, and no digits lost to an added constant."""
    distributions = all(plan.min() >= 0 and abs(plan.sum() - 1) < 1e-6 for plan in (row, column))
    if not (distributions and np.isfinite(payoffs).all()):
        raise ValueError("bad input")
    shifted = payoffs - payoffs[row.argmax(), column.argmax()]
    return (shifted @ column).max() - (row @ shifted).min()


@benchmark
def gaps(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    for n in (3, 100, 1000):
        cases = [(payoffs, *random.dirichlet(np.ones(n), 2)) for payoffs in random_games(random, n)]
        assert np.isclose(hn.gap(*cases[0]), numpy_gap(*cases[0]))
        yield mean_duel(
            f"{n} × {n}", cases, lambda case: hn.gap(*case), "NumPy", lambda case: numpy_gap(*case)
        )
