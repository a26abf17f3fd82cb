"""Set a combination beside its experts, their average and median, and the best choices in hindsight."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hannan._vectors import Matrix, Vector
from hannan.forecasts.learning import losses

if TYPE_CHECKING:
    from hannan.forecasts.fit import Fit


def table(fit: "Fit", segments: int | None) -> pd.DataFrame:
    """See `Fit.summary`. Without segments there are no choices in hindsight."""
    loss, scored = fit.options.loss_function, np.flatnonzero(fit.scored)
    outcome = fit.data.outcome[scored]
    errors = losses.errors(loss, fit.data.forecasts.take(scored, axis=0), outcome[:, None])
    average, median = _middles(errors)
    rivals = {
        "combination": losses.errors(loss, fit.prediction[scored], outcome),
        "plain average": average,
        "median": median,
    }
    if segments is not None:
        rivals |= _in_hindsight(fit, np.where(np.isnan(errors), average[:, None], errors), segments)
    ours = losses.values(loss, rivals["combination"])
    figures = []
    for column in (*rivals.values(), *errors.T):
        included = ~np.isnan(column)
        figures.append((losses.values(loss, column[included]).sum(), ours[included].sum(), included.sum()))
    totals, our_totals, rows = map(np.array, zip(*figures, strict=True))
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        means, relative, weight = totals / rows, totals / our_totals, fit.scored @ fit.weights / len(scored)
    columns = {"loss": means} | ({"rmse": np.sqrt(means)} if loss.squared else {})
    columns |= {"relative": relative, "rows": rows, "weight": np.append(np.full(len(rivals), np.nan), weight)}
    names = [*rivals, *(f"{name} (expert)" if name in rivals else name for name in fit.experts)]
    return pd.DataFrame(columns, pd.Index(names, name="forecast"))


def _middles(errors: Matrix) -> tuple[Vector, Vector]:
    """Each row's mean and median over the awake, or NaN. NumPy's own are slower, and warn of such rows."""
    awake = ~np.isnan(errors)
    count, ranked, rows = np.einsum("ij->i", awake, dtype=np.int64), np.sort(errors), np.arange(len(errors))
    total = np.einsum("ij->i", np.where(awake, errors, 0.0))
    return total / np.where(count, count, np.nan), (
        ranked[rows, (count - 1) // 2] + ranked[rows, count // 2]
    ) / 2


def _in_hindsight(fit: "Fit", errors: Matrix, segments: int) -> dict[str, Vector]:
    from hannan.forecasts import hindsight

    choices: dict[str, Callable[..., Vector]] = {
        "best expert in hindsight": hindsight.best_expert,
        "best convex mix in hindsight": hindsight.best_mix,
        "best switching in hindsight": functools.partial(hindsight.best_sequence, segments=segments),
    }
    results = {name: np.full(len(errors), np.nan) for name in choices}
    among_scored = np.cumsum(fit.scored) - 1
    for rows in fit.scored_streams():
        at = among_scored[rows]
        at = at[~np.isnan(errors[at, 0])]  # A repeated row may come without its forecasts.
        if len(at):
            part = errors.take(at, axis=0)
            for name, choose in choices.items():
                results[name][at] = choose(fit.options.loss_function, part)
    return results
