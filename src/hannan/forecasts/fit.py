"""The result of combining, and how it compares with the alternatives."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hannan import _arguments
from hannan._vectors import Mask, Matrix, Vector
from hannan._wording import counted
from hannan.forecasts import losses
from hannan.forecasts.observations import Observations, Streams
from hannan.forecasts.options import Options
from hannan.forecasts.rows import Positions

if TYPE_CHECKING:
    import pandas as pd

SEGMENTS = 10


class Stretch(NamedTuple):
    """Consecutive rows of one series, by their positions in the table, on which an expert lost less."""

    rows: Positions
    expert: str
    regret: float


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """Combined forecasts. Every array has the rows in the order in which they were given.

    Attributes:
        prediction: Each row's weights times its forecasts; NaN if no expert is awake.
        lower: The lower bounds: −∞ while there are too few residuals, and NaN without a `level`.
        upper: The upper bounds.
        weights: A column for each of `experts`. A sleeper has 0.
    """

    data: Observations
    options: Options
    streams: Streams
    prediction: Vector
    lower: Vector
    upper: Vector
    weights: Matrix

    @property
    def experts(self) -> list[str]:
        return list(self.data.experts)

    @functools.cached_property
    def scored(self) -> Mask:
        """Which rows have both a forecast and an outcome."""
        return ~np.isnan(self.prediction - self.data.outcome)

    @property
    def loss(self) -> float:
        """The mean loss on the scored rows."""
        return _mean(self.losses_of(self.prediction)[self.scored])

    @property
    def coverage(self) -> float:
        """The share of outcomes within their bounds, among the scored rows whose bounds are finite."""
        outcome = self.data.outcome
        return _mean(
            ((self.lower <= outcome) & (outcome <= self.upper))[self.scored & np.isfinite(self.upper)]
        )

    @functools.cached_property
    def table(self) -> "pd.DataFrame":
        """The keys, the outcome, `prediction`, `lower` and `upper` with a level, and `weight_<expert>`."""
        import pandas as pd

        labels = (
            pd.DataFrame(index=range(len(self.prediction))) if self.data.labels is None else self.data.labels
        )
        results = {"prediction": self.prediction}
        if self.options.level is not None:
            results |= {"lower": self.lower, "upper": self.upper}
        weights = [f"weight_{name}" for name in self.experts]
        given = labels.assign(**{self.data.target: self.data.outcome})
        given = given.rename(columns={name: f"{name}_given" for name in (*results, *weights)})
        ours = pd.DataFrame(
            np.column_stack([*results.values(), self.weights]), labels.index, [*results, *weights]
        )
        return pd.concat([given, ours], axis=1)

    @property
    def ahead(self) -> "pd.DataFrame":
        """The forecasts that have no outcome yet, for a person to read: keys as text, and no weights."""
        keys = 0 if self.data.labels is None else self.data.labels.shape[1]
        rows = self.table[np.isnan(self.data.outcome) & ~np.isnan(self.prediction)]
        names = rows.columns[: -len(self.data.experts)].delete(keys)
        return rows[names].astype(dict.fromkeys(names[:keys], str))

    def losses_of(self, forecasts: Vector) -> Vector:
        """The loss of a forecast for each row, or of a column of them for each of several forecasters."""
        loss = self.options.loss_function
        return losses.values(loss, losses.errors(loss, forecasts.T, self.data.outcome)).T

    def summary(self, hindsight: bool = True, segments: int = SEGMENTS) -> "pd.DataFrame":
        """The combination beside each alternative, all on the scored rows.

        The columns are the mean `loss`; for the square loss its root, `rmse`; `relative`, the loss over the
        combination's on the same rows; the number of `rows`; and an expert's mean `weight`.

        Args:
            hindsight: Whether to add the best expert, convex mix and sequence of experts that could have been
                chosen for each series and horizon. The plain average stands in there for a sleeper.
            segments: The most stretches that the sequence may have, each with one expert.
        """
        import pandas as pd

        loss, scored = self.options.loss_function, self.scored
        errors = losses.errors(loss, self.data.forecasts[scored], self.data.outcome[scored, None])
        awake = np.count_nonzero(~np.isnan(errors), axis=1)
        ranked, rows = np.sort(errors, axis=1), np.arange(len(errors))
        average = np.nansum(errors, axis=1) / np.where(awake, awake, np.nan)
        rivals = {
            "combination": losses.errors(loss, self.prediction[scored], self.data.outcome[scored]),
            "plain average": average,
            "median": (ranked[rows, (awake - 1) // 2] + ranked[rows, awake // 2]) / 2,
        }
        if hindsight:
            filled = np.where(np.isnan(errors), average[:, None], errors)
            rivals |= self._in_hindsight(filled, _arguments.count(segments, "segments"))
        values = losses.values(loss, np.column_stack([*rivals.values(), errors]))
        included = ~np.isnan(values)
        totals, counts = np.nansum(values, axis=0), included.sum(axis=0)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            means, relative = totals / counts, totals / (values[:, 0] @ included)
            weight = np.append(np.full(len(rivals), np.nan), self.weights[scored].sum(axis=0) / len(errors))
        columns = {"loss": means} | ({"rmse": np.sqrt(means)} if loss.squared else {})
        names = [*rivals, *(f"{name} (expert)" if name in rivals else name for name in self.experts)]
        index = pd.Index(names, name="forecast")
        return pd.DataFrame(columns | {"relative": relative, "rows": counts, "weight": weight}, index)

    def _in_hindsight(self, errors: Matrix, segments: int) -> dict[str, Vector]:
        from hannan.forecasts import hindsight

        choices: dict[str, Callable[..., Vector]] = {
            "best expert in hindsight": hindsight.best_expert,
            "best convex mix in hindsight": hindsight.best_mix,
            "best switching in hindsight": functools.partial(hindsight.best_sequence, segments=segments),
        }
        results = {name: np.full(len(errors), np.nan) for name in choices}
        among_scored = np.cumsum(self.scored) - 1
        for rows in self.scored_streams():
            at = among_scored[rows]
            at = at[~np.isnan(errors[at, 0])]  # A repeated row may come without its forecasts.
            for name, choose in choices.items() if len(at) else ():
                results[name][at] = choose(self.options.loss_function, errors[at])
        return results

    def scored_streams(self) -> list[Positions]:
        """The scored rows, in order of time, of each series and horizon that has any."""
        streams = (self.streams[number] for number in range(len(self.streams)))
        return [rows for rows in (rows[self.scored[rows]] for rows in streams) if len(rows)]

    def worst_stretch(self) -> Stretch | None:
        """Where the combination fell furthest behind one expert, or None if it never did."""
        from hannan.forecasts import hindsight

        ours, theirs, worst = self.losses_of(self.prediction), self.losses_of(self.data.forecasts), None
        for rows in self.scored_streams():
            regret, start, stop, expert = hindsight.worst_stretch(ours[rows], theirs[rows])
            if regret > (worst.regret if worst else 0.0):
                worst = Stretch(rows[start:stop], self.data.experts[expert], regret)
        return worst

    def to_dict(self) -> dict[str, Any]:
        """What `hannan combine --json` prints."""
        result = {"loss": self.loss, "experts": self.experts, "prediction": self.prediction}
        if self.options.level is not None:
            result |= {"lower": self.lower, "upper": self.upper, "coverage": self.coverage}
        return result | (
            {} if self.data.columns is None else {"columns": dataclasses.asdict(self.data.columns)}
        )

    @property
    def headline(self) -> str:
        rows, experts, scored = len(self.prediction), len(self.experts), int(self.scored.sum())
        words = f"{counted(experts, 'expert')} on {counted(rows, 'row')}"
        words += f" of {len(self.data.keys):,} series" * (len(self.data.keys) > 1)
        words += f"; mean {self.options.loss} loss {self.loss:.6g} on the {scored:,} with an outcome" * (
            scored > 0
        )
        if not math.isnan(self.coverage):
            words += f"; {self.options.level:g}% bounds covered {self.coverage:.1%}"
        return words

    def __repr__(self) -> str:
        return f"<Fit of {self.headline}{'' if self.data.columns is None else f'; {self.data.columns}'}>"

    def _repr_html_(self) -> str:
        import html

        summary = self.summary(hindsight=False).to_html(na_rep="", max_rows=40)
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{summary}"


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan
