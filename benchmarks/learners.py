"""The base learners beside a plain NumPy loop of the same rule. Times are for one round."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import hannan as hn
from benchmarks import numpy_learners
from benchmarks.numpy_learners import OPTIMISTIC_RULES, RULES, RULES_ELSEWHERE, Maker
from benchmarks.timing import Row, benchmark, duel
from hannan import names
from hannan.domains import Domain

SHAPES = ((2000, 10), (500, 1000), (200, 10_000))  # Rounds and dimension.

DOMAINS: dict[str, Callable[[int], Domain]] = {
    "simplex": hn.Simplex,
    "ball": hn.Ball,
    "box": lambda d: hn.Box(-1, np.ones(d)),
    "reals": hn.Reals,
    "`ConvexSet`": lambda d: hn.ConvexSet(d, numpy_learners.to_ball, diameter=2),
}


def per_round(
    case: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int, target: float = 2
) -> Row:
    with threadpool_limits(1):
        return duel(case, ours, "NumPy", theirs, target, per=(rounds, rounds))


def tables(seed: int) -> list[np.ndarray]:
    return [np.random.default_rng(seed).uniform(size=shape) for shape in SHAPES]


def whole_run(name: str, plain: Maker, losses: np.ndarray, kind: str = "simplex", target: float = 2) -> Row:
    rounds, d = losses.shape
    recipe, domain = names.recipe(name), DOMAINS[kind](d)
    return per_round(
        f"{name}, {kind}, d = {d:,}",
        lambda: recipe.start(domain).run(losses),
        lambda: numpy_learners.run(plain(d), losses),
        rounds,
        target,
    )


@benchmark
def whole_runs(seed: int) -> Iterator[Row]:
    for losses in tables(seed):
        for name, plain in (RULES | OPTIMISTIC_RULES).items():
            yield whole_run(name, plain, losses, target=30 if losses.shape[1] == 10 else 2)


def _single_step(name: str, plain: Maker, losses: np.ndarray) -> Row:
    rounds, d = losses.shape
    learner, baseline = names.recipe(name).start(hn.Simplex(d)), plain(d)

    def ours() -> None:
        for g in losses:
            learner.predict()
            learner.update(g)

    def theirs() -> None:
        for g in losses:
            baseline.update(g)

    return per_round(f"{name}, d = {d:,}", ours, theirs, rounds)


@benchmark
def single_steps(seed: int) -> Iterator[Row]:
    for losses in tables(seed):
        yield from (_single_step(name, plain, losses) for name, plain in (RULES | OPTIMISTIC_RULES).items())


@benchmark
def other_domains(seed: int) -> Iterator[Row]:
    rules = RULES_ELSEWHERE | {("adagrad-norm", "`ConvexSet`"): RULES_ELSEWHERE["adagrad-norm", "ball"]}
    for (name, kind), plain in rules.items():
        yield from (whole_run(name, plain, losses - 0.5, kind) for losses in tables(seed))


def _sleeping(name: str, losses: np.ndarray, awake: np.ndarray) -> Row:
    rounds, d = losses.shape
    recipe = hn.Sleeping(names.recipe(name))
    return per_round(
        f"`Sleeping`, {name}, d = {d:,}",
        lambda: recipe.start(hn.Simplex(d)).run(losses, awake=awake),
        lambda: numpy_learners.run_sleeping(RULES[name](d), losses, awake),
        rounds,
    )


def _frame(losses: np.ndarray) -> Row:
    (rounds, d), frame = losses.shape, pd.DataFrame(losses)
    return per_round(
        f"a data frame, hedge, d = {d:,}",
        lambda: hn.Hedge().start(hn.Simplex(d)).run(frame),
        lambda: numpy_learners.run(RULES["hedge"](d), frame.to_numpy()),
        rounds,
    )


def squared_distance(goal: np.ndarray, x: np.ndarray) -> tuple[float, np.ndarray]:
    error = x - goal
    return error @ error / 2, error


def _functions(goals: np.ndarray) -> Row:
    (rounds, d), functions = goals.shape, [functools.partial(squared_distance, goal) for goal in goals]
    learner, baseline = hn.AdaGradNorm().start(hn.Simplex(d)), RULES["adagrad-norm"](d)

    def ours() -> None:
        for function in functions:
            learner.update(function)

    def theirs() -> None:
        for function in functions:
            baseline.update(function(baseline.x)[1])

    return per_round(f"loss functions, adagrad-norm, d = {d:,}", ours, theirs, rounds)


@benchmark
def other_feedback(seed: int) -> Iterator[Row]:
    for losses in tables(seed):
        awake = np.random.default_rng(seed + 1).random(losses.shape) < 0.7
        awake[:, 0] = True
        yield from (_sleeping(name, losses, awake) for name in ("rm+", "adahedge"))
        yield _frame(losses)
        yield _functions(losses)
