"""Whole commands on small inputs, warm and on their first run, beside a pandas and linprog script."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import Row, benchmark, race, seconds

SCRIPT = """
import sys
import numpy as np, pandas as pd
from scipy.optimize import linprog
A = pd.read_csv(sys.argv[1], header=None).to_numpy()
m, n = A.shape
result = linprog(
    np.r_[np.zeros(m), -1], np.c_[-A.T, np.ones(n)], np.zeros(n), [np.r_[np.ones(m), 0]], [1],
    bounds=[(0, None)] * m + [(None, None)],
)
print(-result.fun, result.x[:m], -result.ineqlin.marginals)
"""
# Each command, and the most times the script's time that it may take warm and on its first run.
COMMANDS: list[tuple[str, float | None, float]] = [
    ("solve game.csv", 2, 15),
    ("solve kuhn", None, 30),
    ("compare game.csv", None, 30),
    ("track losses.csv", None, 30),
    ("combine forecasts.csv", None, 30),
]


@benchmark
def rows(seed: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_inputs(folder, np.random.default_rng(seed))

        def time(*arguments: str, cache: str = "", budget: float = 1.2) -> float:
            environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"cache {cache}")}
            command = [sys.executable, *arguments]
            return seconds(
                lambda: subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True),
                budget,
            )

        script = time("-c", SCRIPT, "game.csv")
        yield race("hannan --help", time("-m", "hannan", "--help", budget=0.3), "script", script, 2)
        for command, warm, first in COMMANDS:
            arguments = ("-m", "hannan", *command.split())
            cold = time(*arguments, cache=command, budget=1e-9)
            yield race(f"hannan {command}, first run", cold, "script", script, 1 / first)
            yield race(
                f"hannan {command}", time(*arguments, cache=command), "script", script, warm and 1 / warm
            )


def _write_inputs(folder: Path, generator: np.random.Generator) -> None:
    np.savetxt(folder / "game.csv", generator.normal(size=(10, 10)), "%.4f", ",")
    np.savetxt(folder / "losses.csv", generator.random((500, 5)), "%.4f", ",")
    np.savetxt(
        folder / "forecasts.csv", generator.normal(size=(500, 4)), "%.4f", ",", header="y,a,b,c", comments=""
    )
