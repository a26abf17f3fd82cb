"""Learning in a changing world: speed beside NumPy loops, growth with the run, and regret beside AdaHedge."""

import contextlib
import io
import math
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import hannan as hn
from benchmarks.numpy_learners import project
from benchmarks.timing import Row, benchmark, race, seconds, spell
from hannan.cli import main
from hannan.domains import Domain

Projection = Callable[[np.ndarray], np.ndarray]


def _warm(call: Callable[[], object], budget: float = 0.2) -> float:
    call()
    return seconds(call, budget)


def _descend(losses: np.ndarray, projection: Projection) -> None:
    x, points = projection(np.zeros(losses.shape[1])), np.empty_like(losses)
    for t, g in enumerate(losses):
        points[t] = x
        x = projection(x - g / math.sqrt(t + 1))


def _to_ball(y: np.ndarray) -> np.ndarray:
    return y / max(1.0, np.linalg.norm(y))


def _round(recipe: hn.Recipe, domain: Domain, losses: np.ndarray) -> float:
    recipe.start(domain).run(losses[:10])
    return seconds(lambda: recipe.start(domain).run(losses), max(0.2, len(losses) * 2e-6)) / len(losses)


def _learners(generator: np.random.Generator) -> Iterator[Row]:
    default, losses = hn.StronglyAdaptive(), generator.random((10**6, 10))

    def plain(table: np.ndarray, projection: Projection) -> float:
        return seconds(lambda: _descend(table[:5000], projection)) / 5000

    theirs = plain(losses, project)
    for rounds in (10**4, 10**5, 10**6):
        ours = _round(default, hn.Simplex(10), losses[:rounds])
        yield race(f"the default, simplex, d = 10, {rounds:,} rounds", ours, "NumPy OGD", theirs, 10)
    ours = _round(default, hn.Ball(10), losses[: 10**5] - 0.5)
    yield race("the default, ball, d = 10, 100,000 rounds", ours, "NumPy OGD", plain(losses - 0.5, _to_ball))
    wide = generator.random((20_000, 100))
    ours = _round(default, hn.Simplex(100), wide)
    yield race("the default, simplex, d = 100, 20,000 rounds", ours, "NumPy OGD", plain(wide, project))
    for recipe in (hn.AdaNormalHedge(), hn.CoinBetting(), hn.AdaptMLProd(), hn.Ader()):
        ours = _round(recipe, hn.Simplex(10), losses[: 10**5])
        yield race(f"`{recipe!r}`, simplex, d = 10", ours, "NumPy OGD", theirs, 2)

    learner = default.start(hn.Simplex(10))

    def step() -> None:
        for g in losses[:5000]:
            learner.predict()
            learner.update(g)

    yield race("the default, `predict` and `update`, d = 10", _warm(step) / 5000, "NumPy OGD", theirs, 2)


def _growth(generator: np.random.Generator) -> Iterator[Row]:
    """The ratios are of the short run to the long one, so 1/1.6 allows 1.6 times the cost."""
    block = generator.random((10**5, 10))

    def cost(blocks: int) -> tuple[float, int]:
        tracemalloc.start()
        learner, began = hn.StronglyAdaptive().start(hn.Simplex(10)), time.perf_counter()
        for _ in range(blocks):
            learner.run(block, keep=False)
        elapsed, (_, peak) = time.perf_counter() - began, tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return elapsed / (blocks * len(block)), peak

    (short, small), (long, large) = min(cost(1) for _ in range(5)), cost(100)
    yield race("time a round over 10⁷ rounds", long, "over 10⁵", short, 1 / 1.6)
    yield Row(
        "peak memory over 10⁷ rounds",
        f"{large / 1e3:.0f} kB",
        f"over 10⁵: {small / 1e3:.0f} kB",
        small / large,
    )


def _measures(generator: np.random.Generator) -> Iterator[Row]:
    losses = generator.random((10**6, 10))
    points = hn.StronglyAdaptive().start(hn.Simplex(10)).run(losses)

    def worst_by_numpy() -> float:
        sums = np.cumsum(np.einsum("ti,ti->t", points, losses)[:, None] - losses, axis=0)
        return (sums[1:] - np.minimum.accumulate(sums)[:-1]).max()

    def switching_by_numpy() -> None:
        table = np.zeros((10, 10))
        for g in losses[:10_000]:
            np.minimum(table[1:], table[:-1].min(axis=1, keepdims=True), out=table[1:])
            table += g

    worst = _warm(lambda: hn.regret.worst_interval(points, losses))
    yield race("`worst_interval`, 10⁶ rounds, d = 10", worst, "NumPy prefix sums", seconds(worst_by_numpy), 2)
    tenth = seconds(lambda: hn.regret.worst_interval(points[: 10**5], losses[: 10**5]))
    yield race("the same", worst, "10 × 10⁵ rounds", 10 * tenth)
    switching = _warm(lambda: hn.regret.switching(points, losses, 10))
    yield race(
        "`switching`, 10⁶ rounds, S = 10",
        switching,
        "100 × a NumPy loop of 10⁴",
        100 * seconds(switching_by_numpy),
        2,
    )
    yield race(
        "`switching`, S = 100",
        seconds(lambda: hn.regret.switching(points, losses, 100)),
        "10 × S = 10",
        10 * switching,
    )
    yield race(
        "`best_sequence`, S = 10",
        _warm(lambda: hn.regret.best_sequence(losses, 10)),
        "`switching`",
        switching,
    )


def _interfaces(seed: int) -> Iterator[Row]:
    """Each way in, on 200,000 rounds of 10 experts, beside ten times its cost on 20,000."""
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as name:
        for rounds in (100, 20_000, 200_000):
            for case, call in _calls(hn.scenario("drifting", rounds=rounds, seed=seed).losses, Path(name)):
                with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                    times.setdefault(case, []).append((_warm if rounds == 100 else seconds)(call, 0.01))
    for case, (small, usual, large) in times.items():
        ours = f"{spell(small)}, {spell(usual)}, {spell(large)}"
        yield Row(f"{case}, 100, 20,000 and 200,000 rounds", ours, "10 × the second", 10 * usual / large)


def _calls(losses: np.ndarray, folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    frame, result = pd.DataFrame(losses).add_prefix("expert_").reset_index(), hn.track(losses)
    frame.to_csv(folder / "losses.csv", index=False)
    yield "`track` on a frame", lambda: hn.track(frame)
    yield "`hannan track` on a CSV, after start-up", lambda: main(["track", str(folder / "losses.csv")])
    yield "`plot`", lambda: hn.plot(result, folder / "plot.png")
    yield "`report`", lambda: hn.report(result, folder / "report.html")


def _regrets(seed: int) -> Iterator[Row]:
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
        ("drifting leaders", to_leaders("drifting"), None),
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


@benchmark
def rows(seed: int) -> Iterator[Row]:
    generator = np.random.default_rng(seed)
    yield from _learners(generator)
    yield from _growth(generator)
    yield from _measures(generator)
    yield from _interfaces(seed)
    yield from _regrets(seed)
