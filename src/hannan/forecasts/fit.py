"""The result of combining, and how it compares with the alternatives."""

import dataclasses
import functools
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hannan import _arguments
from hannan._vectors import Mask, Matrix, Vector
from hannan._wording import counted
from hannan.forecasts.learning import losses
from hannan.forecasts.learning.rows import Positions
from hannan.forecasts.options import Options
from hannan.forecasts.tables.observations import Observations
from hannan.forecasts.tables.streams import Streams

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

    @property
    def issued(self) -> dict[str, Vector]:
        """The `prediction`, and with a level its bounds."""
        bounds = {} if self.options.level is None else {"lower": self.lower, "upper": self.upper}
        return {"prediction": self.prediction} | bounds

    @functools.cached_property
    def scored(self) -> Mask:
        """Which rows have both a forecast and an outcome."""
        return ~np.isnan(self.prediction - self.data.outcome)

    @property
    def loss(self) -> float:
        """The mean loss on the scored rows."""
        return _mean(self.losses_of(self.prediction)[self.scored])

    @property
    def bounded(self) -> Mask:
        """Which of the scored rows have finite bounds."""
        return self.scored & np.isfinite(self.upper)

    @property
    def covered(self) -> Mask:
        """Which of the bounded rows have their outcome within the bounds."""
        return self.bounded & (self.lower <= self.data.outcome) & (self.data.outcome <= self.upper)

    @property
    def coverage(self) -> float:
        """The share of outcomes within their bounds, among the scored rows whose bounds are finite."""
        return _mean(self.covered[self.bounded])

    @functools.cached_property
    def table(self) -> "pd.DataFrame":
        """The keys, the outcome, `prediction`, `lower` and `upper` with a level, and `weight_<expert>`."""
        import pandas as pd

        labels = self.data.labels
        if labels is None:
            labels = pd.DataFrame(index=range(len(self.prediction)))
        results, weights = self.issued, [f"weight_{name}" for name in self.experts]
        given = labels.assign(**{self.data.target: self.data.outcome})
        given = given.rename(columns={name: f"{name}_given" for name in (*results, *weights)})
        ours = pd.DataFrame(
            np.column_stack([*results.values(), self.weights]), labels.index, [*results, *weights]
        )
        table = pd.concat([given, ours], axis=1)
        # pandas can neither sort nor merge by a name that both the index and a column have.
        return table.rename_axis([None if name in table else name for name in table.index.names])

    def losses_of(self, forecasts: np.ndarray, rows: Positions | slice = slice(None)) -> np.ndarray:
        """The loss of a forecast for each of some rows. Several forecasters go along a first axis."""
        loss = self.options.loss_function
        return losses.values(loss, losses.errors(loss, forecasts, self.data.outcome[rows]))

    def summary(self, hindsight: bool = True, segments: int = SEGMENTS) -> "pd.DataFrame":
        """The combination beside each alternative, all on the scored rows.

        The columns are the mean `loss`; for the square loss its root, `rmse`; `relative`, the loss over the
        combination's on the same rows; the number of `rows`; and an expert's mean `weight`.

        Args:
            hindsight: Whether to add the best expert, convex mix and sequence of experts that could have been
                chosen for each series and horizon. The plain average stands in there for a sleeper.
            segments: The most stretches that the sequence may have, each with one expert.
        """
        from hannan.forecasts import summary

        return summary.table(self, _arguments.count(segments, "segments") if hindsight else None)

    def scored_streams(self) -> list[Positions]:
        """The scored rows, in order of time, of each series and horizon that has any."""
        streams = (self.streams[number] for number in range(len(self.streams)))
        return [rows for rows in (rows[self.scored[rows]] for rows in streams) if len(rows)]

    def worst_stretch(self) -> Stretch | None:
        """Where the combination fell furthest behind one expert, or None if it never did."""
        from hannan.forecasts import hindsight

        ours, theirs, worst = self.losses_of(self.prediction), self.losses_of(self.data.forecasts.T).T, None
        for rows in self.scored_streams():
            regret, start, stop, expert = hindsight.worst_stretch(ours[rows], theirs[rows])
            if regret > (worst.regret if worst else 0.0):
                worst = Stretch(rows[start:stop], self.data.experts[expert], regret)
        return worst

    def to_dict(self) -> dict[str, Any]:
        """What `hannan combine --json` prints."""
        result: dict[str, Any] = {"loss": self.loss, "experts": self.experts, **self.issued}
        if self.options.level is not None:
            result["coverage"] = self.coverage
        if self.data.columns is not None:
            result["columns"] = dataclasses.asdict(self.data.columns)
        return result

    @property
    def headline(self) -> str:
        words = f"{counted(len(self.experts), 'expert')} on {counted(len(self.prediction), 'row')}"
        if len(self.data.keys) > 1:
            words += f" of {len(self.data.keys):,} series"
        if scored := self.scored.sum():
            words += f"; mean {self.options.loss} loss {self.loss:.6g} on the {scored:,} with an outcome"
        if not math.isnan(self.coverage):
            words += f"; {self.options.level:g}% bounds covered {self.coverage:.1%}"
        return words

    def __repr__(self) -> str:
        return f"<Fit of {self.headline}{'' if self.data.columns is None else f'; {self.data.columns}'}>"

    def _repr_html_(self) -> str:
        import html

        from hannan.forecasts import listings

        listing, remark = listings.comparison(self, self.summary(hindsight=False))
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{listing.html()}<p>{remark}</p>"


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan
