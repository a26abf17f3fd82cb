"""Game trees beside CFR libraries, HiGHS, and a plain walk. Building is timed apart from solving."""

import concurrent.futures
import copy
import functools
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import hannan as hn
from benchmarks import tree_peers
from benchmarks.timing import Row, benchmark, geometric_mean, race, seconds, spell
from hannan.files import gambit

GAP = 1e-3
OPENSPIEL = {
    "Leduc": "leduc_poker",
    "Goofspiel, 5 cards": "goofspiel(num_cards=5,imp_info=True,points_order=descending)",
    "Liar's Dice": "liars_dice",
}
LARGER = {
    "Leduc, 13 ranks": "leduc:ranks=13",
    "Goofspiel, 6 cards": "goofspiel:cards=6",
    "Liar's Dice, 7 sides": "liars-dice:sides=7",
}
MILLION = "liars-dice:sides=9"
PEER_LIMIT = 20.0


@benchmark
def rows(seed: int) -> Iterator[Row]:
    hn.solve("leduc")
    with threadpool_limits(1):
        yield from building()
        yield from reading(seed)
        yield from approximate()
        yield from exact()
    yield million()


def first_solve(game: Any, tol: float | None = None) -> hn.Equilibrium:
    """A game remembers its dominated actions, so solve a copy that has yet to find them."""
    return hn.solve(copy.copy(game), tol=tol)


def building() -> Iterator[Row]:
    import pyspiel

    for case, name in OPENSPIEL.items():
        game = pyspiel.load_game(name)
        simultaneous = game.get_type().dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS
        root = (pyspiel.convert_to_turn_based(game) if simultaneous else game).new_initial_state()
        ours, walk = (
            seconds(functools.partial(hn.game, game), 1),
            seconds(functools.partial(tree_peers.plain_walk, root), 1),
        )
        yield race(f"Build {case} from OpenSpiel", ours, "plain walk", walk, target=1)


def reading(seed: int) -> Iterator[Row]:
    import pyspiel
    from open_spiel.python.algorithms.gambit import export_gambit

    def race_reader(case: str, text: str, peer: str, read: Callable[[str], object]) -> Row:
        return race(case, seconds(lambda: gambit.parse(text.encode(), case)), peer, seconds(lambda: read(text)))

    def read_and_walk(text: str) -> None:
        tree_peers.plain_walk(pyspiel.load_efg_game(text).new_initial_state())

    for case, name in (("Leduc", "leduc_poker"), ("Liar's Dice, 5 sides,", "liars_dice(dice_sides=5)")):
        text = export_gambit(pyspiel.load_game(name))
        yield race_reader(f"Build {case} from .efg", text, "OpenSpiel's reader, then a walk", read_and_walk)
    for size in (100, 320):
        payoffs = np.random.default_rng(seed).integers(-99, 100, size**2)
        text = f'NFG 1 R "" {{ "A" "B" }} {{ {size} {size} }}\n' + "".join(f"{p} {-p}\n" for p in payoffs)
        yield race_reader(
            f"Read {size} x {size} from .nfg", text, "OpenSpiel's reader", pyspiel.load_nfg_game
        )


def approximate() -> Iterator[Row]:
    import pyspiel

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
            yield race(
                f"{case} to {GAP:g}", ours, solver.name, tree_peers.seconds_to(solver, GAP, PEER_LIMIT, 1.1)
            )
    yield geometric_mean(f"To {GAP:g}, geometric mean", found, target=100)


def exact() -> Iterator[Row]:
    found = []
    for case, name in ({case: f"openspiel:{name}" for case, name in OPENSPIEL.items()} | LARGER).items():
        game = hn.game(name)
        result, (theirs, value) = first_solve(game), tree_peers.highs(game, PEER_LIMIT)
        assert result.gap <= 1e-12 * np.ptp(game.payoff_limits)
        assert value is None or abs(result.value - value) < 1e-6
        peer = "HiGHS" if value is not None else "HiGHS, unfinished"
        found.append(
            race(f"{case}, exact", seconds(functools.partial(first_solve, game), 0.5), peer, theirs, target=1)
        )
        yield found[-1]
    yield geometric_mean("Exact, geometric mean", found, target=3)


def million() -> Row:
    """In a process of its own, whose peak memory is then this game's."""
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        sets, building, solving, peak = pool.submit(_solve_million).result()
    ours = f"{peak / 1e9:.2g} GB; {spell(building)} to build, {spell(solving)} to solve"
    return Row(f"{sets:,} information sets to {GAP:g} of the range", ours, "4 GB", 4e9 / peak, target=1)


def _solve_million() -> tuple[int, float, float, float]:
    began = time.perf_counter()
    game = hn.game(MILLION)
    built = time.perf_counter()
    assert hn.solve(game, tol=GAP * np.ptp(game.payoff_limits)).converged
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return sum(len(tree.parent) for tree in game.trees), built - began, time.perf_counter() - built, peak
