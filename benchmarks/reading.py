"""Reading and writing tables, beside pandas told exactly how each file is written."""

import contextlib
import functools
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import hannan as hn
from benchmarks.timing import Row, benchmark, duel
from hannan.files import results
from hannan.files.tables import read_numbers, read_table

# A large game may take 1.5 times the time of pandas.
LARGE_GAME_TARGET = 1 / 1.5
WORKBOOK_PEER = "pandas with calamine"


@contextlib.contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / name


def forecast_table(seed: int, length: int) -> pd.DataFrame:
    """Hourly times and nine columns of numbers, of which one in twenty is missing."""
    generator = np.random.default_rng(seed)
    values = generator.normal(100, 20, (length, 9)).round(3)
    values[generator.random(values.shape) < 0.05] = np.nan
    table = pd.DataFrame(values).add_prefix("model ")
    table.insert(0, "time", pd.date_range("1900", periods=length, freq="h"))
    return table


@benchmark
def games(seed: int) -> Iterator[Row]:
    payoffs = np.random.default_rng(seed).uniform(-1, 1, (2000, 2000))
    cases = [
        ("6 decimals", payoffs[:10, :10].round(6), False, "."),
        ("6 decimals", payoffs[:200, :200].round(6), False, "."),
        ("17 digits", payoffs, False, "."),
        ("whole numbers", np.round(9 * payoffs), False, "."),
        ("3 decimals, quoted labels", payoffs.round(3), True, "."),
        ("6 decimals, labels, decimal commas", payoffs.round(6), True, ","),
    ]
    with scratch_file("game.xlsx") as path:
        read: Callable[[], Any] = functools.partial(hn.read_game, path)
        for case, matrix, labelled, decimal in cases:
            size, separator = len(matrix), ";" if decimal == "," else ","
            names = [f"agent {number}" for number in range(size)]
            columns = ({"": names} if labelled else {}) | dict(zip(names, matrix.T, strict=True))
            csv.write_csv(
                pa.table(columns), path, csv.WriteOptions(include_header=labelled, delimiter=separator)
            )
            path.write_bytes(path.read_bytes().replace(b".", decimal.encode()))
            assert np.array_equal(read().matrix, matrix)
            layout = {"index_col": 0} if labelled else {"header": None}
            peer = functools.partial(pd.read_csv, path, sep=separator, decimal=decimal, **layout)
            yield duel(
                f"{size} x {size}, {case}", read, "pandas", peer, LARGE_GAME_TARGET if size == 2000 else 2
            )
        pd.DataFrame(payoffs[:200, :200]).to_excel(path)
        peer = functools.partial(pd.read_excel, path, engine="calamine", index_col=0)
        yield duel("200 x 200, workbook", read, WORKBOOK_PEER, peer)


@benchmark
def tables(seed: int) -> Iterator[Row]:
    with scratch_file("table.xlsx") as path:
        read = functools.partial(read_table, path)
        for length in (500, 100_000, 1_000_000):
            results.write_table(forecast_table(seed, length), path)
            peer = functools.partial(pd.read_csv, path, parse_dates=["time"])
            yield duel(f"{length:,} x 10 forecasts, CSV", read, "pandas", peer)
            losses = functools.partial(read_numbers, path, missing=True)
            peer = functools.partial(pd.read_csv, path, index_col=0)
            yield duel(f"{length:,} x 9 labelled losses, CSV", losses, "pandas", peer)
        forecast_table(seed, 100_000).to_parquet(path)
        yield duel("100,000 x 10 forecasts, Parquet", read, "pandas", lambda: pd.read_parquet(path))
        forecast_table(seed, 5000).to_excel(path, index=False)
        peer = functools.partial(pd.read_excel, path, engine="calamine")
        yield duel("5,000 x 10 forecasts, workbook", read, WORKBOOK_PEER, peer)


@benchmark
def writing(seed: int) -> Iterator[Row]:
    with scratch_file("table.csv") as path:
        for length in (500, 10_000, 100_000):
            table = forecast_table(seed, length)
            table.iloc[:, 1:] /= 3  # Results have all their digits.
            ours = functools.partial(results.write_table, table, path)
            yield duel(
                f"{length:,} x 10, CSV", ours, "pandas", functools.partial(table.to_csv, path, index=False)
            )
    numbers = table.iloc[:, 1].to_numpy()
    yield duel(
        "100,000 numbers, JSON",
        lambda: results.to_json(numbers),
        "json",
        lambda: json.dumps(numbers.tolist()),
    )
