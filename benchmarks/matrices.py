"""`solve` beside HiGHS and QuantEcon on families of large games, one thread each."""

import functools
from collections.abc import Iterator

import numpy as np
from quantecon.optimize import minmax
from threadpoolctl import threadpool_limits

import hannan as hn
from benchmarks import matrix_families
from benchmarks.linear_programs import faster_highs, relative_gap
from benchmarks.timing import Row, benchmark, geometric_mean, race, seconds

# QuantEcon can cycle on ties, so it is stopped after this many pivots.
PIVOTS = 5_000


def our_seconds(payoffs: np.ndarray) -> float:
    """The time of a solve, once its answer is seen to be exact."""
    result = hn.solve(payoffs, threads=1)
    assert result.converged
    assert relative_gap(payoffs, result.row, result.column) <= 1e-12
    return seconds(functools.partial(hn.solve, payoffs, threads=1))


def against_highs(
    games: matrix_families.Games, each: float, mean: float, limit: float = 30.0
) -> Iterator[Row]:
    """A row for each game and one for their geometric mean, with these two targets.

    HiGHS is stopped after `limit` seconds, but not before it has lost by more than the target.
    """
    rows = []
    with threadpool_limits(1):
        for name, payoffs in games:
            ours = our_seconds(payoffs)
            theirs = faster_highs(payoffs, max(limit, 1.2 * each * ours))
            rows.append(race(name, ours, theirs.label, theirs.seconds, each))
            yield rows[-1]
    yield geometric_mean("geometric mean", rows, mean)


@benchmark
def six_families(seed: int) -> Iterator[Row]:
    return against_highs(matrix_families.built_in(seed), each=3, mean=20)


@benchmark
def six_families_quantecon(seed: int) -> Iterator[Row]:
    minmax(np.eye(2), PIVOTS)
    for name, payoffs in matrix_families.built_in(seed):
        answers, writable = [], payoffs.copy()
        theirs = seconds(lambda answers=answers, game=writable: answers.append(minmax(game, PIVOTS)))
        peer = f"QuantEcon (gap {relative_gap(payoffs, *answers[0][1:]):.0e})"
        yield race(name, our_seconds(payoffs), peer, theirs, 1)


@benchmark
def awkward_families(seed: int) -> Iterator[Row]:
    return against_highs(matrix_families.awkward(seed), each=10, mean=10)


@benchmark
def held_out_families(seed: int) -> Iterator[Row]:
    return against_highs(matrix_families.held_out(seed), each=10, mean=10)


@benchmark
def applied_100(seed: int) -> Iterator[Row]:
    return against_highs(matrix_families.applied(seed, 100), each=10, mean=10)


@benchmark
def applied_1000(seed: int) -> Iterator[Row]:
    return against_highs(matrix_families.applied(seed, 1000), each=10, mean=10, limit=3)


@benchmark
def applied_3000(seed: int) -> Iterator[Row]:
    return against_highs(matrix_families.applied(seed, 3000), each=10, mean=10, limit=3)
