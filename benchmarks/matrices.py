"""`solve` beside HiGHS and QuantEcon on games of a million entries, one thread each."""

import itertools
from collections.abc import Iterator

import numpy as np
import scipy.signal
from quantecon.optimize import minmax
from threadpoolctl import threadpool_limits

import hannan as hn
from benchmarks.linear_programs import faster_highs, relative_gap
from benchmarks.timing import Row, benchmark, geometric_mean, race, seconds

SIZE = 1000
# QuantEcon can cycle on ties, so it is stopped after this many pivots.
PIVOTS = 5_000


def main_families(seed: int) -> dict[str, np.ndarray]:
    return {
        "uniform": hn.game("uniform", seed=seed).matrix,
        "rank 20": hn.game("low-rank", seed=seed).matrix,
        "skill": hn.game("skill", seed=seed).matrix,
        "police and burglar": hn.game("police", seed=seed).matrix,
        "Blotto, 16 on 4": hn.game("blotto", soldiers=16).matrix,
        "Gaussian 4000 × 250": hn.game("gaussian", seed=seed).matrix,
    }


def other_families(seed: int, n: int = SIZE) -> dict[str, np.ndarray]:
    """Heavy-tailed, 0/1, degenerate and badly conditioned games."""
    random = np.random.default_rng(seed)
    normal, shape = random.standard_normal, (n, n)
    seekers, hiders = random.random((2, n, 2))
    ours, theirs = (
        np.array([split for split in itertools.product(range(total + 1), repeat=5) if sum(split) == total])
        for total in (10, 9)
    )
    rough = normal(shape)
    smooth = scipy.signal.lfilter([1], [1, -0.95], scipy.signal.lfilter([1], [1, -0.95], rough), axis=0)
    ternary = random.integers(-1, 2, (n // 2, n // 2))
    wins = np.triu(np.random.default_rng([seed, 1]).choice([-1.0, 1.0], shape), 1)
    bids, side = np.linspace(0, 1, n), round(n**0.5)
    return {
        "heavy tails, index 1.2": np.sign(normal(shape)) * random.random(shape) ** (-1 / 1.2),
        "0/1, one in five": (random.random(shape) < 0.2).astype(float),
        "0/1, hide and seek": (np.linalg.norm(seekers[:, None] - hiders, axis=2) < 0.2).astype(float),
        "ties, copies, dominated": np.block([[ternary, ternary + 1.0], [ternary, ternary]]),
        "weighted Blotto, 10 against 9": np.sign(ours[:, None] - theirs) @ np.arange(1.0, 6),
        "correlated rows and columns": smooth,
        "columns in six orders of units": normal(shape) * 10 ** random.uniform(-3, 3, n),
        "Kronecker product": np.kron(normal((side, side)), normal((side, side))),
        "all-pay contest": np.sign(bids[:, None] - bids) * 0.8 - bids[:, None] + bids,
        "random tournament": wins - wins.T,
        "Gaussian kernel": np.exp(-30 * (bids[:, None] - bids) ** 2),
        "common factors": (np.gcd.outer(np.arange(2, n + 2), np.arange(2, n + 2)) > 1).astype(float),
        "security, one guard": np.where(np.eye(n), random.random(n), -random.uniform(1, 10, n)),
        "0/1, 100 × 10,000": (random.random((n // 10, 10 * n)) < 0.5).astype(float),
    }


def against_highs(name: str, payoffs: np.ndarray, target: float | None) -> tuple[Row, float]:
    result = hn.solve(payoffs, threads=1)
    gap = relative_gap(payoffs, result.row, result.column)
    assert result.converged, name
    assert gap <= 1e-12, name
    ours, theirs = seconds(lambda: hn.solve(payoffs, threads=1)), faster_highs(payoffs)
    return race(name, ours, f"{theirs.peer} (gap {theirs.gap:.0e})", theirs.seconds, target), ours


def against_quantecon(name: str, payoffs: np.ndarray, ours: float) -> Row:
    answers = []
    theirs = seconds(lambda: answers.append(minmax(payoffs, PIVOTS)))
    return race(name, ours, f"QuantEcon (gap {relative_gap(payoffs, *answers[0][1:]):.0e})", theirs, 1)


@benchmark
def rows(seed: int) -> Iterator[Row]:
    minmax(np.eye(2), PIVOTS)
    with threadpool_limits(1):
        main = []
        for name, payoffs in main_families(seed).items():
            row, ours = against_highs(name, payoffs, 3)
            main.append(row)
            yield row
            yield against_quantecon(name, payoffs.copy(), ours)
        yield geometric_mean("the six against HiGHS, geometric mean", main, 20)
        others = []
        for name, payoffs in other_families(seed).items():
            others.append(against_highs(name, payoffs, 10)[0])
            yield others[-1]
        yield geometric_mean("other families, geometric mean", others, 10)
