"""Each function of `hn.regret` beside the same measure in NumPy, on runs with 10 experts."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

import hannan as hn
from benchmarks import numpy_regret
from benchmarks.timing import Row, benchmark, duel

ROUNDS = (1000, 100_000, 1_000_000)
# A baseline that loops over the rounds in Python is timed on this many, and scaled up.
LOOPED, MOST_LOOPED = ("switching", "switching_curve", "best_sequence"), 10_000


def arguments(seed: int, rounds: int) -> dict[str, tuple[Any, ...]]:
    """For each measure that has a baseline of its own name, what both take."""
    world = hn.scenario("piecewise", rounds=rounds, seed=seed)
    losses, leaders = world.losses, world.comparators
    points = hn.RegretMatchingPlus().start(hn.Simplex(10)).run(losses)
    awake = np.random.default_rng(seed).random(losses.shape) < 0.7
    awake[:, 0] = True
    drowsy = hn.CoinBetting().start(hn.Simplex(10)).run(losses, awake=awake)
    return {
        **dict.fromkeys(["static", "curve", "worst_interval", "worst_curve"], (points, losses)),
        "worst_by_length": (points, losses, [4**k for k in range(5)]),
        **dict.fromkeys(["switching", "switching_curve"], (points, losses, 10)),
        "best_sequence": (losses, 10),
        "dynamic": (points, losses, leaders),
        "sleeping": (drowsy, np.where(awake, losses, np.nan)),
        "loss_variation": (losses,),
        **dict.fromkeys(["segments", "path_length", "comparator_variation", "split"], (leaders,)),
    }


def _measure(name: str, given: tuple[Any, ...]) -> Row:
    rounds = len(given[0])
    timed = min(rounds, MOST_LOOPED) if name in LOOPED else rounds
    shorter = [value[:timed] if isinstance(value, np.ndarray) else value for value in given]
    return duel(
        f"`{name}`, {rounds:,} rounds",
        functools.partial(getattr(hn.regret, name), *given),
        "NumPy",
        functools.partial(getattr(numpy_regret, name), *shorter),
        per=(1, timed / rounds),
    )


def _interval(points: np.ndarray, losses: np.ndarray) -> Row:
    start, stop = len(losses) // 4, 3 * len(losses) // 4
    return duel(
        f"`interval`, half of {len(losses):,} rounds",
        lambda: hn.regret.interval(points, losses, start, stop),
        "NumPy",
        lambda: numpy_regret.static(points[start:stop], losses[start:stop]),
    )


def _bounds(losses: np.ndarray, leaders: np.ndarray) -> Row:
    learner = hn.RegretMatchingPlus().start(hn.Simplex(10))
    learner.run(losses, keep=False)
    return duel(
        f"`bounds` with `interval_constant`, {len(losses):,} rounds",
        lambda: hn.regret.bounds(learner, losses, leaders),
        "NumPy",
        lambda: numpy_regret.bounds(1.0, losses, leaders),
    )


@benchmark
def on_the_simplex(seed: int) -> Iterator[Row]:
    for rounds in ROUNDS:
        measures = arguments(seed, rounds)
        yield _interval(*measures["static"])
        yield from (_measure(name, given) for name, given in measures.items())
        yield _bounds(*measures["dynamic"][1:])


def _on_ball(name: str, seed: int, rounds: int) -> Row:
    ball, losses = hn.Ball(10), np.random.default_rng(seed).normal(size=(rounds, 10))
    points = hn.AdaGradNorm().start(ball).run(losses)
    return duel(
        f"`{name}`, {rounds:,} rounds",
        lambda: getattr(hn.regret, name)(points, losses, domain=ball),
        "NumPy",
        lambda: getattr(numpy_regret, f"{name}_on_ball")(points, losses),
    )


@benchmark
def on_the_ball(seed: int) -> Iterator[Row]:
    yield from (_on_ball("static", seed, rounds) for rounds in ROUNDS)
    yield from (_on_ball("worst_interval", seed, rounds) for rounds in (100, 1000, 10_000))
