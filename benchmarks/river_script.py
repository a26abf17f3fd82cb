"""Combine forecasts with river. `python -m benchmarks.river_script IN OUT` stands for the command."""

import sys
from collections.abc import Iterable
from typing import Any

import pandas as pd
from river import base, ensemble


class Column(base.Regressor):
    """The cheapest expert that river can be given: it looks its forecast up."""

    def __init__(self, key: Any) -> None:
        self.key = key

    def learn_one(self, x: Any, y: float) -> None:
        pass

    def predict_one(self, x: Any) -> float:
        return x[self.key]


def combine(y: Iterable[float], forecasts: Iterable[Any], experts: Iterable[Any]) -> list[float]:
    """By river's one call that both predicts and learns."""
    model = ensemble.EWARegressor([Column(key) for key in experts], learning_rate=0.01)
    return [model.learn_predict_one(x, outcome) for x, outcome in zip(forecasts, y, strict=True)]


def combine_series(y: list[float], forecasts: list[pd.Series]) -> list[float]:
    """Experts are matched by name, through the dicts that river takes."""
    return combine(y, (row.to_dict() for row in forecasts), forecasts[0].index)


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1], parse_dates=["ds"])
    issued = combine(table["y"].tolist(), table.iloc[:, 3:].to_numpy().tolist(), range(table.shape[1] - 3))
    table.assign(prediction=issued).to_csv(sys.argv[2])
