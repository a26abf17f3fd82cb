"""A fit's two tables for people to read, as the command, a notebook and a report show them."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hannan._listing import Listing

if TYPE_CHECKING:
    from hannan.forecasts.fit import Fit


def comparison(fit: "Fit", summary: pd.DataFrame, most: int = 20) -> tuple[Listing, str]:
    """A summary with its experts in order of weight, and a sentence on any that are past the most shown."""
    rivals, experts = summary.iloc[: -len(fit.experts)], summary.iloc[-len(fit.experts) :]
    experts = experts[experts["rows"] > 0].sort_values("weight", ascending=False, kind="stable")
    rows = [*rivals[rivals["rows"] > 0].itertuples(), *experts.head(most).itertuples()]
    header = ["Forecast", *("RMSE" if name == "rmse" else name.capitalize() for name in summary.columns)]
    remark = (
        f"Of the {len(experts):,} experts, the {most} with most weight are shown."
        if len(experts) > most
        else ""
    )
    return Listing(header, rows), remark


def ahead(fit: "Fit", most: int) -> tuple[Listing, str]:
    """The last forecasts that have no outcome yet, with keys as text and no weights, and their caption."""
    waiting, keys = np.flatnonzero(np.isnan(fit.data.outcome) & ~np.isnan(fit.prediction)), fit.data.labels
    columns = {} if keys is None else dict(keys.iloc[waiting[-most:]].astype(str).items())
    figures = {name: values[waiting[-most:]] for name, values in fit.issued.items()}
    rows = list(zip(*columns.values(), *figures.values(), strict=True))
    which = f", the last {most} of {len(waiting):,}" if len(waiting) > most else ""
    header = [*columns, *figures]
    return Listing(header, rows, [".6g"] * len(header)), f"Rows with no outcome yet{which}"
