"""`plot` and `report` of a fit, beside the same panels drawn with Matplotlib and pandas."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import hannan as hn
from benchmarks.forecasts import LENGTHS, long_table
from benchmarks.pictures import races
from benchmarks.timing import Row, benchmark


def _losses(table: pd.DataFrame) -> pd.DataFrame:
    return table.filter(regex=r"^(prediction|m\d+)$").sub(table["y"], axis=0) ** 2


def _forecast(axes: Axes, table: pd.DataFrame) -> None:
    last = table.tail(120)
    axes.plot(last["ds"], last["y"], ".", label="y")
    axes.plot(last["ds"], last["prediction"], label="combination")
    axes.fill_between(last["ds"], last["lower"], last["upper"], alpha=0.3, label="bounds")


def _weights(axes: Axes, table: pd.DataFrame) -> None:
    weights = table.filter(like="weight_").iloc[:, :6]
    axes.stackplot(table["ds"], weights.T.to_numpy(), labels=weights.columns)


def _regret(axes: Axes, table: pd.DataFrame) -> None:
    losses = _losses(table)
    lead = losses.iloc[:, :6].sub(losses["prediction"], axis=0).cumsum()
    axes.plot(table["ds"], lead, label=list(lead.columns))


def _coverage(axes: Axes, table: pd.DataFrame) -> None:
    hits = table["y"].between(table["lower"], table["upper"])
    axes.plot(table["ds"], hits.rolling(len(table) // 10).mean(), label="lately")
    axes.plot(table["ds"], hits.expanding().mean(), label="so far")


def _figure(table: pd.DataFrame, *panels: Callable[[Axes, pd.DataFrame], None]) -> Figure:
    figure = Figure(figsize=(7, 0.4 + 1.85 * len(panels)), layout="constrained")
    for axes, draw in zip(figure.subplots(len(panels), squeeze=False).flat, panels, strict=True):
        draw(axes, table)
        axes.set_title(draw.__name__)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=7)
    return figure


@benchmark
def plots_and_reports(seed: int) -> Iterator[Row]:
    random = np.random.default_rng(seed)
    for length in LENGTHS:
        given = long_table(random, 1, length, 10)
        fit = hn.combine(given, level=90)
        table = given.join(fit.table.drop(columns=["unique_id", "ds", "y"]))
        overview = functools.partial(_figure, table, _forecast, _weights, _regret)
        each = [functools.partial(_figure, table, draw) for draw in (_forecast, _weights, _regret, _coverage)]
        yield from races(
            f"{length:,} rows", fit, overview, each, lambda t=table: _losses(t).mean().to_frame()
        )
