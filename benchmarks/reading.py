"""Reading tables, beside pandas told exactly how each file is written."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import hannan as hn
from benchmarks.timing import Row, benchmark, race, seconds
from hannan.files.tables import read_table

# At most 1.5 times the time of pandas.
TARGET = 1 / 1.5


@benchmark
def rows(seed: int) -> Iterator[Row]:
    generator = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        yield from _games(generator, path)
        yield from _forecasts(generator, path)


def _games(generator: np.random.Generator, path: Path) -> Iterator[Row]:
    payoffs = generator.uniform(-1, 1, (2000, 2000))
    cases = [
        ("17 digits", payoffs, False, "."),
        ("whole numbers", np.round(9 * payoffs), False, "."),
        ("3 decimals, quoted labels", payoffs.round(3), True, "."),
        ("6 decimals, labels, decimal commas", payoffs.round(6), True, ","),
    ]
    for case, matrix, labelled, decimal in cases:
        names = [f"agent {number}" for number in range(len(matrix))]
        columns = ({"": names} if labelled else {}) | dict(zip(names, matrix.T, strict=True))
        separator = ";" if decimal == "," else ","
        csv.write_csv(pa.table(columns), path, csv.WriteOptions(include_header=labelled, delimiter=separator))
        path.write_bytes(path.read_bytes().replace(b".", decimal.encode()))
        layout = {"index_col": 0} if labelled else {"header": None}
        assert np.array_equal(hn.read_game(path).matrix, matrix)
        ours = seconds(lambda: hn.read_game(path), budget=0.6)
        theirs = seconds(functools.partial(pd.read_csv, path, sep=separator, decimal=decimal, **layout), 0.6)
        yield race(f"2000 x 2000, {case}", ours, "pandas", theirs, TARGET)


def _forecasts(generator: np.random.Generator, path: Path) -> Iterator[Row]:
    for length in (100_000, 1_000_000):
        values, gaps = generator.normal(100, 20, (9, length)).round(3), generator.random((9, length)) < 0.05
        columns = {f"model {at}": pa.array(values[at], mask=gaps[at]) for at in range(9)}
        times = np.datetime64("2000-01-01", "s") + 3600 * np.arange(length)
        csv.write_csv(pa.table({"time": times} | columns), path)
        ours = seconds(lambda: read_table(path), budget=2)
        theirs = seconds(lambda: pd.read_csv(path, parse_dates=["time"]), budget=2)
        yield race(f"{length:,} x 10 forecasts, with dates and gaps", ours, "pandas", theirs)
