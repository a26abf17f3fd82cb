"""Solving game trees that are already built, beside CFR libraries and HiGHS."""

import concurrent.futures
import copy
import functools
import multiprocessing
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyspiel
from threadpoolctl import threadpool_limits

import hannan as hn
from benchmarks import tree_peers
from benchmarks.timing import Row, benchmark, geometric_mean, race, seconds, spell
from benchmarks.tree_peers import OPENSPIEL

GAP = 1e-3
LARGER = {
    "Leduc, 13 ranks": "leduc:ranks=13",
    "Goofspiel, 6 cards": "goofspiel:cards=6",
    "Liar's Dice, 7 sides": "liars-dice:sides=7",
}
MILLION = "liars-dice:sides=9"
PEER_LIMIT = 20.0


def first_solve(game: Any, tol: float | None = None) -> hn.Equilibrium:
    """A game remembers its dominated actions, so solve a copy that has yet to find them."""
    return hn.solve(copy.copy(game), tol=tol)


@benchmark
def approximate(seed: int) -> Iterator[Row]:
    with threadpool_limits(1):
        yield from _approximate()


@benchmark
def exact(seed: int) -> Iterator[Row]:
    with threadpool_limits(1):
        yield from _exact()


def _approximate() -> Iterator[Row]:
    found = []
    for case, name in OPENSPIEL.items():
        source = pyspiel.load_game(name)
        solve = functools.partial(first_solve, hn.game(source), GAP)
        assert solve().gap <= GAP
        ours, best, fastest = seconds(solve, 0.5), PEER_LIMIT, "none within the limit"
        for library in (tree_peers.noregret, tree_peers.liteefg):
            for solver in library(source):
                if (theirs := tree_peers.seconds_to(solver, GAP, best)) < best:
                    best, fastest = theirs, solver.name
        found.append(race(f"{case} to {GAP:g}", ours, fastest, best, target=20))
        yield found[-1]
        if case == "Leduc":
            solver = tree_peers.openspiel(source)
            theirs = min(tree_peers.seconds_to(solver, GAP, PEER_LIMIT, 1.1), PEER_LIMIT)
            yield race(f"{case} to {GAP:g}", ours, solver.name, theirs, target=20)
    yield geometric_mean(f"To {GAP:g}, geometric mean", found, target=100)


def _exact() -> Iterator[Row]:
    found = []
    for case, name in ({case: f"openspiel:{name}" for case, name in OPENSPIEL.items()} | LARGER).items():
        game: Any = hn.game(name)
        result, (theirs, value) = first_solve(game), tree_peers.highs(game, PEER_LIMIT)
        assert result.gap <= 1e-12 * np.ptp(game.payoff_limits)
        assert value is None or abs(result.value - value) < 1e-6
        peer = "HiGHS" if value is not None else "HiGHS, unfinished"
        found.append(
            race(f"{case}, exact", seconds(functools.partial(first_solve, game), 0.5), peer, theirs, target=1)
        )
        yield found[-1]
    yield geometric_mean("Exact, geometric mean", found, target=3)


@benchmark
def memory(seed: int) -> Iterator[Row]:
    """In a process of its own, whose peak memory is then this game's."""
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        sets, building, solving, peak = pool.submit(_solve_million).result()
    ours = f"{peak / 1e9:.2g} GB; {spell(building)} to build, {spell(solving)} to solve"
    yield Row(f"{sets:,} information sets to {GAP:g} of the range", ours, "4 GB", 4e9 / peak, target=1)


def _solve_million() -> tuple[int, float, float, float]:
    began = time.perf_counter()
    game: Any = hn.game(MILLION)
    built = time.perf_counter()
    assert hn.solve(game, tol=GAP * np.ptp(game.payoff_limits)).converged
    # getrusage would report the parent's peak if that were higher.
    peak = 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return sum(len(tree.parent) for tree in game.trees), built - began, time.perf_counter() - built, peak
