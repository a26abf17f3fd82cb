"""One call of `solve` on a small game, beside one call of HiGHS or QuantEcon."""

import functools
import statistics
from collections.abc import Callable, Iterator

import numpy as np
from quantecon.optimize import minmax

import hannan as hn
from benchmarks.linear_programs import faster_highs, relative_gap
from benchmarks.timing import Row, benchmark, race, seconds


def mean_seconds(solver: Callable[[np.ndarray], object], games: np.ndarray) -> float:
    return seconds(lambda: [solver(payoffs) for payoffs in games]) / len(games)


@benchmark
def rows(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    minmax(np.eye(2))
    for n in (2, 3, 10, 30, 100, 300):
        games = random.uniform(-1, 1, (50 if n <= 30 else 5, n, n))
        for payoffs in games:
            result = hn.solve(payoffs)
            assert relative_gap(payoffs, result.row, result.column) <= 1e-12
        ours = mean_seconds(hn.solve if n <= 100 else functools.partial(hn.solve, threads=1), games)
        if n <= 30:
            theirs = statistics.mean(min(faster_highs(game).seconds for _ in range(2)) for game in games)
            yield race(f"{n} × {n}", ours, "HiGHS", theirs, 20)
        yield race(f"{n} × {n}", ours, "QuantEcon", mean_seconds(minmax, games), 1 if n >= 100 else None)
