"""Learning in a changing world: speed beside NumPy loops, growth with the run, and regret beside AdaHedge."""

import functools
import math
import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import hannan as hn
from benchmarks import numpy_adaptive, numpy_learners
from benchmarks.learners import DOMAINS, per_round, squared_distance, tables, whole_run
from benchmarks.timing import Row, benchmark, duel, race

_PROJECTIONS = {"simplex": numpy_learners.project, "ball": numpy_learners.to_ball}
_ROUNDS_OF_DESCENT = 2000


def _descend(losses: np.ndarray, project: Callable[[np.ndarray], np.ndarray]) -> None:
    x, points = project(np.zeros(losses.shape[1])), np.empty_like(losses)
    for t, g in enumerate(losses):
        points[t] = x
        x = project(x - g / math.sqrt(t + 1))


def _beside_one_descent(kind: str, losses: np.ndarray) -> Row:
    rounds, d = losses.shape
    return duel(
        f"{kind}, d = {d}, {rounds:,} rounds",
        lambda: hn.StronglyAdaptive().start(DOMAINS[kind](d)).run(losses),
        "NumPy OGD",
        lambda: _descend(losses[:_ROUNDS_OF_DESCENT], _PROJECTIONS[kind]),
        10,
        per=(rounds, _ROUNDS_OF_DESCENT),
    )


@benchmark
def beside_one_descent(seed: int) -> Iterator[Row]:
    for kind in _PROJECTIONS:
        for shape in ((10**4, 10), (10**5, 10), (10**6, 10), (20_000, 100)):
            yield _beside_one_descent(kind, np.random.default_rng(seed).random(shape) - 0.5)


def _steps(losses: np.ndarray) -> Iterator[Row]:
    """Given functions, the baseline asks at each copy's point too, but then takes its usual step."""
    rounds, d = losses.shape
    functions = [functools.partial(squared_distance, goal) for goal in losses]

    def by_gradient() -> None:
        learner = hn.StronglyAdaptive().start(hn.Simplex(d))
        for g in losses:
            learner.predict()
            learner.update(g)

    def by_function() -> None:
        learner = hn.StronglyAdaptive().start(hn.Simplex(d))
        for function in functions:
            learner.update(function)

    def plain(asks: bool) -> None:
        learner = numpy_adaptive.StronglyAdaptiveOnSimplex(d)
        for g, function in zip(losses, functions, strict=True):
            for point in learner.points[: learner.alive] if asks else ():
                function(point)
            learner.update(g)

    yield per_round(f"strongly-adaptive, one step, d = {d:,}", by_gradient, lambda: plain(False), rounds)
    yield per_round(f"strongly-adaptive, loss functions, d = {d:,}", by_function, lambda: plain(True), rounds)


@benchmark
def beside_the_same_rule(seed: int) -> Iterator[Row]:
    for losses in tables(seed):
        (rounds, d), centered = losses.shape, losses - 0.5
        norm = math.sqrt(d) / 2
        yield from (whole_run(name, plain, losses) for name, plain in numpy_adaptive.EXPERTS.items())
        ader = functools.partial(numpy_adaptive.Ader, norm=norm, horizon=rounds)
        yield whole_run("ader", ader, centered, "ball")
        on_ball = functools.partial(numpy_adaptive.StronglyAdaptiveOnBall, norm=norm)
        yield whole_run("strongly-adaptive", on_ball, centered, "ball")
        yield whole_run("strongly-adaptive", numpy_adaptive.StronglyAdaptiveOnSimplex, losses)
        yield from _steps(losses)


@benchmark
def growth(seed: int) -> Iterator[Row]:
    """The baseline is hannan itself, on a run a hundredth as long."""
    block = np.random.default_rng(seed).random((10**5, 10))

    def cost(blocks: int) -> tuple[float, int]:
        tracemalloc.start()
        learner, began = hn.StronglyAdaptive().start(hn.Simplex(10)), time.perf_counter()
        for _ in range(blocks):
            learner.run(block, keep=False)
        elapsed, (_, peak) = time.perf_counter() - began, tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return elapsed / (blocks * len(block)), peak

    (short, small), (long, large) = min(cost(1) for _ in range(5)), cost(100)
    yield race("time a round over 10⁷ rounds", long, "hannan over 10⁵", short, 1 / 1.6)
    sizes = f"{large / 1e3:.0f} kB", f"hannan over 10⁵: {small / 1e3:.0f} kB"
    yield Row("peak memory over 10⁷ rounds", *sizes, small / large)


@benchmark
def regrets(seed: int) -> Iterator[Row]:
    for rounds, limit in ((4000, 15), (400_000, 30)):
        ours = hn.track(hn.scenario("swap", rounds=rounds), "strongly-adaptive").table.worst_interval[0]
        yield Row(
            f"worst interval regret, swap, {rounds:,} rounds",
            f"{ours:.1f}",
            f"limit: {limit}",
            limit / ours,
            1,
        )

    def to_leaders(name: str, **parameters: int) -> tuple[float, float]:
        worlds = (hn.scenario(name, rounds=42_000, seed=seed + k, **parameters) for k in range(5))
        tables = pd.concat(hn.track(world, ["strongly-adaptive", "adahedge"], 1).table for world in worlds)
        means = tables.groupby("name").dynamic.mean()
        return means["strongly-adaptive"], means["adahedge"]

    for case, (ours, theirs), target in (
        ("a leader who changes every 2,000 rounds", to_leaders("piecewise", segments=21), 3),
        ("a leader who changes every 1,355 rounds", to_leaders("piecewise", segments=31), 3),
        ("drifting leaders", to_leaders("drifting"), 3),
    ):
        yield Row(f"regret to {case}", f"{ours:,.0f}", f"AdaHedge: {theirs:,.0f}", theirs / ours, target)
    ours, theirs = to_leaders("piecewise", segments=1)
    yield Row(
        "regret to a leader who stays",
        f"{ours:.1f}",
        f"2 × AdaHedge's {theirs:.1f} + 10",
        (2 * theirs + 10) / ours,
        1,
    )
