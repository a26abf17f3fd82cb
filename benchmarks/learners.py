"""The base learners and `self_play`, beside a plain NumPy loop of the same rule. Times are for one round."""

from collections.abc import Callable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

import hannan as hn
from benchmarks import numpy_learners
from benchmarks.numpy_learners import PAIRS, Plain
from benchmarks.timing import Row, benchmark, geometric_mean, race, seconds
from hannan.names import name_of

Maker = Callable[[int], Plain]


def _race(
    case: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int, target: float
) -> Row:
    ours()
    return race(case, seconds(ours, 0.03) / rounds, "NumPy", seconds(theirs, 0.03) / rounds, target)


def _run(recipe: hn.Recipe, plain: Maker, losses: np.ndarray, target: float) -> Row:
    rounds, d = losses.shape
    return _race(
        f"`run`, d = {d:,}, {name_of(recipe)}",
        lambda: recipe.start(hn.Simplex(d)).run(losses),
        lambda: numpy_learners.run(plain(d), losses),
        rounds,
        target,
    )


def _step(recipe: hn.Recipe, plain: Maker, losses: np.ndarray) -> Row:
    rounds, d = losses.shape
    learner, baseline = recipe.start(hn.Simplex(d)), plain(d)

    def ours() -> None:
        for g in losses:
            learner.predict()
            learner.update(g)

    def theirs() -> None:
        for g in losses:
            baseline.update(g)

    return _race(f"one step, d = {d:,}, {name_of(recipe)}", ours, theirs, rounds, 1)


def _play(recipe: hn.Recipe, plain: Maker, payoffs: np.ndarray, rounds: int, target: float) -> Row:
    d = len(payoffs)
    return _race(
        f"`self_play`, {d} x {d}, {name_of(recipe)}",
        lambda: hn.self_play(payoffs, recipe, rounds=rounds),
        lambda: numpy_learners.self_play(payoffs, plain(d), plain(d), rounds),
        rounds,
        target,
    )


@benchmark
def rows(seed: int) -> Iterator[Row]:
    uniform = np.random.default_rng(seed).uniform
    with threadpool_limits(1):
        yield from (_run(*pair, uniform(size=(20_000, 10)), 30) for pair in PAIRS)
        wide = [_run(*pair, uniform(size=(200, 10_000)), 1) for pair in PAIRS]
        yield from wide
        yield geometric_mean("`run`, d = 10,000, geometric mean", wide, 2)
        for shape in ((1000, 10), (100, 10_000)):
            yield from (_step(*pair, uniform(size=shape)) for pair in PAIRS)
        yield from (_play(*pair, uniform(-1, 1, (10, 10)), 10_000, 30) for pair in PAIRS)
        yield from (_play(*pair, uniform(-1, 1, (1000, 1000)), 200, 1) for pair in PAIRS)
