"""The speed of combining forecasts through each interface, beside river's EWARegressor."""

import functools
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import hannan as hn
from benchmarks import river_script
from benchmarks.timing import Row, benchmark, duel, race, seconds

LENGTHS = (1000, 10_000, 100_000)
TARGETS = {(None, 10): 3, (None, 100): 5, ("mlpoly", 10): 30, ("mlpoly", 100): 30}
RIVER_ROWS = 1000  # Its time a row does not depend on the length.


def sample(random: np.random.Generator, length: int, experts: int) -> tuple[np.ndarray, np.ndarray]:
    y = random.normal(size=length)
    return y, y[:, None] + random.normal(size=(length, experts)) * random.uniform(0.5, 2, experts)


def long_table(random: np.random.Generator, series: int, length: int, experts: int) -> pd.DataFrame:
    y, forecasts = sample(random, series * length, experts)
    keys = {
        "unique_id": pd.Series([f"s{number:05}" for number in range(series)]).repeat(length).array,
        "ds": np.tile(pd.date_range("2020-01-01", periods=length, freq="h"), series),
    }
    return pd.DataFrame(keys | {"y": y} | {f"m{at}": forecasts[:, at] for at in range(experts)})


def with_horizons(table: pd.DataFrame) -> pd.DataFrame:
    """Each row forecast one, two and three steps ahead."""
    parts = [table.assign(cutoff=table["ds"] - pd.Timedelta(hours=steps)) for steps in (1, 2, 3)]
    return pd.concat(parts).sort_values(["unique_id", "cutoff", "ds"], ignore_index=True)


def _against_river(
    case: str, ours: Callable[[], object], rows: int, experts: int, seed: int, target: float = 2
) -> Row:
    y, forecasts = (part.tolist() for part in sample(np.random.default_rng(seed), RIVER_ROWS, experts))
    theirs = functools.partial(river_script.combine, y, forecasts, range(experts))
    return duel(case, ours, "river", theirs, target, per=(rows, RIVER_ROWS))


@benchmark
def whole_tables(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    for (learner, experts), target in TARGETS.items():
        for length in LENGTHS:
            ours = functools.partial(hn.combine, *sample(random, length, experts), learner=learner)
            case = f"{'`MLPoly`' if learner else 'Default'}, {experts} experts, {length:,} rows"
            yield _against_river(case, ours, length, experts, seed, target)
    frames = {f"{length:,} rows": long_table(random, 1, length, 10) for length in LENGTHS}
    frames["1,000 series of 100 rows"] = long_table(random, 1000, 100, 10)
    frames["300 such series at 3 horizons"] = with_horizons(long_table(random, 300, 100, 10))
    for case, frame in frames.items():
        ours = functools.partial(hn.combine, frame)
        yield _against_river(f"Data frame, 10 experts, {case}", ours, len(frame), 10, seed)


def _step_by_step(y: list[float], forecasts: Sequence[Any], times: Sequence[Any]) -> None:
    combiner = hn.Combiner()
    for outcome, row, time in zip(y, forecasts, times, strict=True):
        combiner.predict(row, time)
        combiner.update(outcome, time)


@benchmark
def single_rows(seed: int) -> Iterator[Row]:
    random, length = np.random.default_rng(seed), 4000
    untimed, dates = [None] * length, list(pd.date_range("2020", periods=length, freq="h").to_pydatetime())
    for experts in (10, 100):
        table = long_table(random, 1, length, experts)
        y, frame = table["y"].tolist(), table.filter(regex=r"^m\d")
        lists, series = frame.to_numpy().tolist(), [row for _, row in frame.iterrows()]
        cases: dict[str, Any] = {
            "a list": (lists, untimed),
            "an array": (frame.to_numpy(), untimed),
            "a dict": (frame.to_dict("records"), untimed),
            "a list and a date": (lists, dates),
        }
        for case, arguments in cases.items():
            ours = functools.partial(_step_by_step, y, *arguments)
            yield _against_river(f"{experts} experts, {case}", ours, length, experts, seed)
        yield duel(
            f"{experts} experts, a pandas series",
            functools.partial(_step_by_step, y, series, untimed),
            "river",
            functools.partial(river_script.combine_series, y[:RIVER_ROWS], series[:RIVER_ROWS]),
            per=(length, RIVER_ROWS),
        )


@benchmark
def many_series(seed: int) -> Iterator[Row]:
    table = long_table(np.random.default_rng(seed), 10_000, 1000, 5)
    hn.combine(table.head(2000))
    alone, spread = seconds(lambda: hn.combine(table, threads=1)), seconds(lambda: hn.combine(table))
    yield race("10,000 series of 1,000 rows, 5 experts", spread, "one thread", alone)
    tracemalloc.start()
    hn.combine(table)
    peak, size = tracemalloc.get_traced_memory()[1], table.memory_usage(deep=True).sum()
    tracemalloc.stop()
    yield Row("Its peak memory", f"{peak / 1e6:,.0f} MB", f"the table: {size / 1e6:,.0f} MB", size / peak)


def _next_day(case: str, table: pd.DataFrame, folder: Path) -> Row:
    made = table.get("cutoff", table["ds"])
    today, yesterday = table[made == made.max()], hn.Combiner()
    yesterday.combine(table[made < made.max()])
    yesterday.save(folder / "yesterday.state")

    def job() -> None:
        with hn.Combiner.resume(folder / "today.state") as combiner:
            combiner.combine(today)

    times = []
    for _ in range(5):
        shutil.copy(folder / "yesterday.state", folder / "today.state")
        times.append((seconds(job, 1e-9), seconds(lambda: hn.combine(table), 1e-9)))
    ours, theirs = np.min(times, axis=0)
    return race(case, ours, "all days anew", theirs, 2)


@benchmark
def daily_jobs(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        for series, days in ((100, 101), (1000, 101), (10_000, 101), (1000, 1001)):
            table = long_table(random, series, days, 5)
            yield _next_day(f"{series:,} series, day {days:,}", table, Path(folder))
        table = with_horizons(long_table(random, 1000, 101, 5))
        yield _next_day("1,000 series at 3 horizons, day 101", table, Path(folder))


@benchmark
def command(seed: int) -> Iterator[Row]:
    def python(*arguments: object) -> Callable[[], object]:
        line = [sys.executable, *map(str, arguments)]
        return functools.partial(subprocess.run, line, check=True, capture_output=True)

    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        ours = python("-m", "hannan", "combine", source, "--out", out)
        theirs = python("-m", "benchmarks.river_script", source, out)
        for length in LENGTHS:
            table = long_table(random, 1, length, 10)
            table.round(dict.fromkeys(table.columns[2:], 3)).to_csv(source, index=False)
            times = [(seconds(ours), seconds(theirs)) for _ in range(3)]
            best_ours, best_theirs = np.min(times, axis=0)
            yield race(f"10 experts, {length:,} rows", best_ours, "pandas and river", best_theirs, 2)
