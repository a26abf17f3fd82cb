"""The speed of combining forecasts, beside river's EWARegressor."""

import functools
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from river import base, ensemble

import hannan as hn
from benchmarks.timing import Row, benchmark, race, seconds

RIVER_ROWS = 1000
TARGETS = {(None, 10): 3, (None, 100): 5, ("mlpoly", 10): 30, ("mlpoly", 100): 30}

# What a river user would run in place of the command.
RIVER_SCRIPT = """
import sys, pandas as pd
from river import base, ensemble
class Column(base.Regressor):
    def __init__(self, at): self.at = at
    def learn_one(self, x, y): pass
    def predict_one(self, x): return x[self.at]
table = pd.read_csv(sys.argv[1], parse_dates=["ds"])
model, issued = ensemble.EWARegressor([Column(at) for at in range(10)], learning_rate=0.01), []
for x, y in zip(table.iloc[:, 3:].to_numpy().tolist(), table["y"].tolist()):
    issued.append(model.learn_predict_one(x, y))
table.assign(prediction=issued).to_csv(sys.argv[2])
"""


class Column(base.Regressor):
    """The cheapest expert that river can be given: it looks its forecast up."""

    def __init__(self, at: int) -> None:
        self.at = at

    def learn_one(self, x: list[float], y: float) -> None:
        pass

    def predict_one(self, x: list[float]) -> float:
        return x[self.at]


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


def river_row(random: np.random.Generator, experts: int) -> float:
    """River's seconds a row, which do not depend on the length, by its one call that predicts and learns."""
    y, forecasts = (part.tolist() for part in sample(random, RIVER_ROWS, experts))

    def run() -> None:
        model = ensemble.EWARegressor([Column(at) for at in range(experts)], learning_rate=0.01)
        for x, outcome in zip(forecasts, y, strict=True):
            model.learn_predict_one(x, outcome)

    return seconds(run) / RIVER_ROWS


def step_by_step(y: list[float], forecasts: np.ndarray) -> None:
    combiner = hn.Combiner()
    for x, outcome in zip(forecasts, y, strict=True):
        combiner.predict(x)
        combiner.update(outcome)


def plain_plot(table: pd.DataFrame, path: Path) -> None:
    figure = Figure()
    forecasts, weights = figure.subplots(2)
    forecasts.plot(table["ds"], table[["y", "prediction"]])
    weights.plot(table["ds"], table.filter(like="weight_"))
    figure.savefig(path)


@benchmark
def rows(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    for learner in (None, "mlpoly"):
        hn.combine(*sample(random, 100, 2), learner=learner)
    river = {experts: river_row(random, experts) for experts in (10, 100)}
    for (learner, experts), target in TARGETS.items():
        for length in (1000, 10_000, 100_000):
            ours = seconds(functools.partial(hn.combine, *sample(random, length, experts), learner=learner))
            case = f"{learner or 'default'}, {experts} experts, {length:,} rows, a row"
            yield race(case, ours / length, "river", river[experts], target)
    for experts in (10, 100):
        y, forecasts = sample(random, 5000, experts)
        step_by_step(y.tolist(), forecasts)  # Growing the learner compiles a kernel of its own.
        ours = seconds(functools.partial(step_by_step, y.tolist(), forecasts)) / len(y)
        yield race(f"Combiner, {experts} experts, predict and update", ours, "river", river[experts])
    for length in (1000, 10_000, 100_000):
        ours = seconds(functools.partial(hn.combine, long_table(random, 1, length, 10))) / length
        yield race(f"data frame, 10 experts, {length:,} rows, a row", ours, "river", river[10])
    yield from many_series(random)
    yield from files(random)


def many_series(random: np.random.Generator) -> Iterator[Row]:
    table = long_table(random, 10_000, 1000, 5)
    alone = seconds(lambda: hn.combine(table, threads=1))
    yield race(
        "10,000 series of 1,000 rows, 5 experts", seconds(lambda: hn.combine(table)), "one thread", alone
    )
    tracemalloc.start()
    hn.combine(table)
    peak, size = tracemalloc.get_traced_memory()[1], table.memory_usage(deep=True).sum()
    tracemalloc.stop()
    yield Row("its peak memory", f"{peak / 1e6:,.0f} MB", f"the table: {size / 1e6:,.0f} MB", size / peak)


def files(random: np.random.Generator) -> Iterator[Row]:
    def command(*arguments: object) -> float:
        line = [sys.executable, *map(str, arguments)]
        return seconds(lambda: subprocess.run(line, check=True, capture_output=True))

    with tempfile.TemporaryDirectory() as name:
        source, out, state = (Path(name) / file for file in ("table.csv", "out.csv", "state.json"))
        for length in (1000, 10_000, 100_000):
            table = long_table(random, 1, length, 10)
            table.round(dict.fromkeys(table.columns[2:], 3)).to_csv(source, index=False)
            ours = command("-m", "hannan", "combine", source, "--out", out)
            yield race(f"command, {length:,} rows", ours, "river", command("-c", RIVER_SCRIPT, source, out))
            fit = hn.combine(table, level=90)
            plain = seconds(functools.partial(plain_plot, fit.table, Path(name) / "plain.png"))
            for draw, file in ((hn.plot, "plot.png"), (hn.report, "report.html")):
                draw(hn.combine(table.head(20)), Path(name) / file)
                took = seconds(functools.partial(draw, fit, Path(name) / file))
                yield race(f"{file}, {length:,} rows", took, "a plain plot", plain)

        table = long_table(random, 1000, 101, 5)
        is_new = table["ds"] == table["ds"].max()
        with hn.Combiner.resume(state) as combiner:
            combiner.combine(table[~is_new])

        def next_day() -> None:
            with hn.Combiner.resume(state) as combiner:
                combiner.combine(table[is_new])

        rerun = seconds(lambda: hn.combine(table))
        yield race("a day's job on a state of 1,000 series", seconds(next_day), "all 101 days anew", rerun)
