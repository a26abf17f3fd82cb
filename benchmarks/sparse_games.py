"""`solve` beside HiGHS on games that are nearly all zeros, one thread each."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import hannan as hn
from benchmarks.linear_programs import faster_highs, relative_gap
from benchmarks.matrices import against_highs, our_seconds
from benchmarks.sparse_families import BASIC, HELD_OUT, OTHERS, Family
from benchmarks.timing import Row, benchmark, race, seconds, spell

EVERY = BASIC | OTHERS | HELD_OUT
PEER_LIMIT = 10.0


def matrices(families: dict[str, Family], seed: int, n: int) -> Iterator[tuple[str, Any]]:
    for name, family in families.items():
        yield name, sparse.csr_array(family(np.random.default_rng(seed), n))


def arrays(families: dict[str, Family], seed: int) -> Iterator[tuple[str, Any]]:
    return ((name, payoffs.toarray()) for name, payoffs in matrices(families, seed, 1000))


@benchmark
def basic_arrays(seed: int) -> Iterator[Row]:
    return against_highs(arrays(BASIC, seed), 10, 10)


@benchmark
def other_arrays(seed: int) -> Iterator[Row]:
    return against_highs(arrays(OTHERS, seed), 10, 10)


@benchmark
def held_out_arrays(seed: int) -> Iterator[Row]:
    return against_highs(arrays(HELD_OUT, seed), 10, 10)


@benchmark
def hundred_actions(seed: int) -> Iterator[Row]:
    return against_highs(matrices(EVERY, seed, 100), 2, 2)


@benchmark
def thousand_actions(seed: int) -> Iterator[Row]:
    return against_highs(matrices(EVERY, seed, 1000), 2, 2)


@benchmark
def ten_thousand_actions(seed: int) -> Iterator[Row]:
    """Here `solve` may settle for a tolerance, which counts as a miss whatever its time."""
    with threadpool_limits(1):
        for name, payoffs in matrices(EVERY, seed, 10_000):
            solve = functools.partial(hn.solve, payoffs, threads=1)
            result, theirs = solve(), faster_highs(payoffs, PEER_LIMIT)
            gap = relative_gap(payoffs, result.row, result.column)
            if gap <= 1e-12:
                yield race(name, seconds(solve), theirs.label, theirs.seconds, 2)
            else:
                yield Row(name, f"only to {gap:.0e}", f"{theirs.label}: {spell(theirs.seconds)}", 0.0, 2)


@benchmark
def spread(seed: int) -> Iterator[Row]:
    """The usual and the slowest of many games of one family."""
    random, family = np.random.default_rng(seed), EVERY["six weights in a row"]
    games = [sparse.csr_array(family(random, 4000)) for _ in range(30)]
    with threadpool_limits(1):
        times = [our_seconds(payoffs) for payoffs in games]
        order = np.argsort(times)
        for name, at in (("the median", order[len(order) // 2]), ("the slowest", order[-1])):
            theirs = faster_highs(games[at], PEER_LIMIT)
            yield race(name, times[at], theirs.label, theirs.seconds, 2)
