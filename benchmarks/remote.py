"""A round on an operator, a cluster and a GPU, beside the bare pair of products there."""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from typing import Any

import dask.array
import numpy as np
from distributed import Client, LocalCluster
from scipy.sparse.linalg import aslinearoperator

import hannan as hn
from benchmarks.timing import Row, benchmark, race, seconds

ROUNDS = 30
SAME_PRODUCTS = 1 / 1.25  # The target where a round cannot but call the very products that it races.


def _round(case: str, payoffs: Any, pair: Callable[[], object], target: float = 2) -> Row:
    game = hn.game(payoffs)

    def play(rounds: int) -> float:
        return seconds(lambda: hn.self_play(game, "pcfr+", rounds=rounds), 0.5)

    play(1), pair()
    ours = (play(ROUNDS + 1) - play(1)) / ROUNDS  # Less the set-up and the certificate.
    theirs = seconds(lambda: [pair() for _ in range(ROUNDS)], 0.5) / ROUNDS
    return race(f"A round, {case}", ours, "two products", theirs, target)


def _on_a_gpu(seed: int, n: int = 50_000) -> Iterator[Row]:
    if importlib.util.find_spec("cupy") and (cupy := importlib.import_module("cupy")).is_available():
        payoffs = cupy.random.default_rng(seed).random((n, n), dtype=cupy.float32)
    elif (
        importlib.util.find_spec("torch") and (torch := importlib.import_module("torch")).cuda.is_available()
    ):
        payoffs = torch.rand((n, n), generator=torch.Generator("cuda").manual_seed(seed), device="cuda")
    else:
        print("No GPU was found, so its benchmark is left out.", file=sys.stderr)
        return
    x = payoffs[0] / n
    # Reading an entry waits for the device.
    yield _round(
        f"GPU, {n:,} × {n:,} float32", payoffs, lambda: float((payoffs @ x + x @ payoffs)[0]), SAME_PRODUCTS
    )


@benchmark
def rounds(seed: int) -> Iterator[Row]:
    n = 4000
    payoffs, x = np.random.default_rng(seed).uniform(-1, 1, (n, n)), np.full(n, 1 / n)
    operator = aslinearoperator(payoffs)
    yield _round(
        f"operator, {n:,} × {n:,}", operator, lambda: (operator.matvec(x), operator.rmatvec(x)), SAME_PRODUCTS
    )
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        for side in (400, n):
            blocks = (
                dask.array.random.default_rng(seed).random((side, side), chunks=(side // 2, side)).persist()
            )
            yield _round(
                f"Dask, 2 workers, {side:,} × {side:,}",
                blocks,
                lambda a=blocks, v=x[:side]: ((a @ v).compute(), (v @ a).compute()),
            )
    yield from _on_a_gpu(seed)
