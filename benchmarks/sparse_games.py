"""`solve` beside HiGHS on games that are nearly all zeros, one thread each."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.matrices import against_highs
from benchmarks.sparse_families import BASIC, HELD_OUT, OTHERS, Family
from benchmarks.timing import Row, benchmark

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
    return against_highs(matrices(EVERY, seed, 10_000), 2, 2, PEER_LIMIT)
