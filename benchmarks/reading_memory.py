"""The memory that reading a CSV takes, at a usual size and at ten times that. Needs Linux."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import Row, benchmark

# The growth of a fresh process's peak, in kB, once a tiny file has loaded the code.
SCRIPT = """
import sys, hannan, pandas
read = {"hannan": hannan.read_game, "pandas": lambda path: pandas.read_csv(path, header=None)}[sys.argv[1]]
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
read("tiny.csv")
before = peak()
read("game.csv")
print(peak() - before)
"""


@benchmark
def rows(seed: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tiny.csv").write_text("3,-1\n-2,1\n")
        for side in (1000, 3162):
            np.savetxt(
                folder / "game.csv", np.random.default_rng(seed).normal(size=(side, side)), "%.6f", ","
            )
            ours, theirs = (
                int(subprocess.check_output([sys.executable, "-c", SCRIPT, reader], cwd=folder)) / 1000
                for reader in ("hannan", "pandas")
            )
            case = f"{side} x {side}, a file of {(folder / 'game.csv').stat().st_size / 1e6:.0f} MB"
            yield Row(case, f"{ours:.0f} MB", f"pandas: {theirs:.0f} MB", theirs / ours)
