"""The memory that reading a CSV takes, at a usual size and at ten times that. Needs Linux."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.reading import forecast_table, scratch_file
from benchmarks.timing import Row, benchmark
from hannan.files.results import write_table

# The growth of a fresh process's peak, in kB, once the file's first lines have loaded the code.
SCRIPT = """
import pandas, hannan.files.tables
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
def read(path):
    return {call}
with open("table.csv") as whole, open("start.csv", "w") as start:
    start.writelines(whole.readline() for _ in range(3))
read("start.csv")
before = peak()
read("table.csv")
print(peak() - before)
"""


@benchmark
def peak(seed: int) -> Iterator[Row]:
    with scratch_file("table.csv") as path:
        for side in (1000, 3162):
            np.savetxt(path, np.random.default_rng(seed).normal(size=(side, side)), "%.6f", ",")
            yield _row(
                f"{side} x {side} game", path, "hannan.read_game(path)", "pandas.read_csv(path, header=None)"
            )
        for length in (100_000, 1_000_000):
            write_table(forecast_table(seed, length), path)
            calls = ("hannan.files.tables.read_table(path)", "pandas.read_csv(path, parse_dates=['time'])")
            yield _row(f"{length:,} x 10 forecasts", path, *calls)


def _row(case: str, path: Path, *calls: str) -> Row:
    ours, theirs = (
        int(subprocess.check_output([sys.executable, "-c", SCRIPT.format(call=call)], cwd=path.parent)) / 1000
        for call in calls
    )
    case = f"{case}, a file of {path.stat().st_size / 1e6:.0f} MB"
    return Row(case, f"{ours:.0f} MB", f"pandas: {theirs:.0f} MB", theirs / ours)
