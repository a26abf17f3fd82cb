"""Stacks, warm starts, and huge dense and sparse games, on all cores."""

import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse
from quantecon.optimize import minmax

import hannan as hn
from benchmarks.linear_programs import pdlp, relative_gap
from benchmarks.timing import Row, benchmark, race, seconds
from hannan import _parallel
from hannan.games.play import Play


def stacks(random: np.random.Generator) -> Iterator[Row]:
    minmax(np.eye(2))
    for n in (3, 10, 30):
        games = random.uniform(-1, 1, (100_000, n, n))
        assert hn.solve(games).converged.all()
        ours = seconds(lambda games=games: hn.solve(games))
        theirs = seconds(lambda games=games: [minmax(payoffs) for payoffs in games])
        yield race(f"100,000 games of {n} × {n}", ours, "QuantEcon in a loop", theirs, 2)


def warm_starts(random: np.random.Generator, trials: int = 24) -> Iterator[Row]:
    times = []
    for _ in range(trials):
        payoffs = random.uniform(-1, 1, (1001, 1001))
        earlier = hn.solve(payoffs[:-1, :-1])
        result = hn.solve(payoffs, start=earlier)
        assert relative_gap(payoffs, result.row, result.column) <= 1e-12
        warm = seconds(lambda payoffs=payoffs, earlier=earlier: hn.solve(payoffs, start=earlier), 0.03)
        cold = seconds(lambda payoffs=payoffs: hn.solve(payoffs), 0.03)
        times.append((warm, cold, result.row[-1] + result.column[-1] > 0))
    warm, cold, moved = np.array(times).T
    yield race("1000 × 1000 gains a row and a column, warm", warm.mean(), "cold", cold.mean(), 3)
    case = f"the {moved.sum():.0f} of those {trials} in which a new action is played"
    yield race(case, warm[moved > 0].mean(), "cold", cold[moved > 0].mean(), 3)


def memory(case: str, call: Callable[[], object], payoffs: np.ndarray, limit: float) -> Row:
    """Memory besides the matrix. Compiled code allocates none, so NumPy's own count is complete."""
    tracemalloc.start()
    call()
    extra = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    allowed = limit * payoffs.nbytes
    return Row(
        case, f"{extra / 1e6:.0f} MB", f"{limit:g} × the matrix: {allowed / 1e6:.0f} MB", allowed / extra, 1
    )


def against_pdlp(case: str, payoffs: Any, share: float, target: float | None) -> Row:
    tolerance = share * (payoffs.max() - payoffs.min())
    result = hn.solve(payoffs, tol=tolerance)
    assert relative_gap(payoffs, result.row, result.column) <= share
    ours = seconds(lambda: hn.solve(payoffs, tol=tolerance))
    theirs = pdlp(payoffs, share, _parallel.thread_count(None))
    return race(f"{case}, to {share:.0e}", ours, f"PDLP (gap {theirs.gap:.0e})", theirs.seconds, target)


def large(random: np.random.Generator) -> Iterator[Row]:
    payoffs = random.uniform(-1, 1, (3000, 3000))
    yield against_pdlp("dense 3000 × 3000", payoffs, 1e-4, 20)
    assert hn.solve(payoffs).converged
    yield race(
        "dense 3000 × 3000, exactly",
        seconds(lambda: hn.solve(payoffs)),
        "one thread",
        seconds(lambda: hn.solve(payoffs, threads=1)),
    )
    yield memory("extra memory for that", lambda: hn.solve(payoffs), payoffs, 3)


def huge(random: np.random.Generator, n: int = 20_000, rounds: int = 20) -> Iterator[Row]:
    payoffs = random.random((n, n), np.float32)
    assert hn.solve(payoffs, tol=1e-4).converged
    even = np.full(n, 1 / n, np.float32)
    pair = seconds(lambda: (payoffs @ even, even @ payoffs), 1.0)
    game = hn.game(payoffs)
    lesson = game.lesson(1e-4)
    play = Play(game, lesson.method, rounds, payoff=lesson.payoff, seats=lesson.seats)
    ours = seconds(lambda: play.advance(np.array([play.rounds + rounds]))) / rounds
    yield race("float32 20,000 × 20,000, a round", ours, "two BLAS products", pair, 1)
    whole = seconds(lambda: hn.solve(payoffs, tol=1e-4))
    yield race("that game to 1e-04", whole, "100 such pairs", 100 * pair)
    yield memory("extra memory for that", lambda: hn.solve(payoffs, tol=1e-4), payoffs, 0.2)


def sparse(random: np.random.Generator, n: int = 100_000, width: int = 20) -> Iterator[Row]:
    places = np.repeat(np.arange(n), width), random.integers(n, size=n * width)
    payoffs = scipy.sparse.csr_array((random.uniform(-1, 1, n * width), places), (n, n))
    yield against_pdlp("sparse 100,000 × 100,000", payoffs, 1e-4, 2)
    yield against_pdlp("sparse 100,000 × 100,000", payoffs, 1e-6, 2)


@benchmark
def rows(seed: int) -> Iterator[Row]:
    for part in (stacks, warm_starts, large, huge, sparse):
        yield from part(np.random.default_rng(seed))
