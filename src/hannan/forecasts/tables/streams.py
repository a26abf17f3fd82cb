"""Split a table's rows into streams: one for each series and horizon."""

import dataclasses

import numpy as np

from hannan._vectors import Vector
from hannan.forecasts.learning.rows import Positions
from hannan.forecasts.tables.observations import Key, Observations


@dataclasses.dataclass(frozen=True)
class Streams:
    """Stream s has the rows `order[starts[s]:starts[s + 1]]`, in order of time, and weights of its own."""

    order: Positions
    starts: Positions
    horizon: Positions | None

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, stream: int) -> Positions:
        return self.order[self.starts[stream] : self.starts[stream + 1]]

    def names(self, data: Observations) -> list[tuple[Key, int]]:
        """Each stream's series, and its horizon or 0."""
        firsts = self.order[self.starts[:-1]]
        series, horizons = (
            [0] * len(self) if part is None else part[firsts].tolist() for part in (data.series, self.horizon)
        )
        return [(data.keys[code], horizon) for code, horizon in zip(series, horizons, strict=True)]


def split(data: Observations, horizon: Positions | None) -> Streams:
    groups = [group for group in (horizon, data.series) if group is not None]
    if not groups and (data.time[1:] > data.time[:-1]).all():
        return Streams(np.arange(len(data.time)), np.array([0, len(data.time)]), None)
    groups = [group.astype(np.min_scalar_type(group.max())) for group in groups]  # Small keys sort fastest.
    order = np.lexsort([*([] if data.cutoff is None else [data.cutoff]), data.time, *groups])
    changes = np.zeros(len(order) - 1, bool)
    for group in groups:
        changes |= np.diff(group[order]) != 0
    return Streams(order, np.flatnonzero(np.concatenate([[True], changes, [True]])), horizon)


def horizons(
    series: Positions | None, time: Vector, cutoff: Vector, earlier: Positions | int = 0
) -> Positions:
    """How many steps ahead each row is, from 1. A row that has an earlier horizon above 0 keeps it.

    That is its rank among the times of its cutoff, since months and working days differ in length. Where a
    series has no more distances from cutoff to time than ranks, the distances decide: a row may be missing.
    """
    import pandas as pd

    rows = pd.DataFrame({"series": 0 if series is None else series, "cutoff": cutoff, "ahead": time - cutoff})
    rows["rank"] = rows.groupby(["series", "cutoff"], sort=False)["ahead"].rank("dense").clip(lower=earlier)
    rows["distance"] = rows.groupby("series", sort=False)["ahead"].rank("dense")
    most = rows.groupby("series", sort=False)[["rank", "distance"]].transform("max")
    found = np.where(most["rank"] == most["distance"], rows["distance"], rows["rank"]).astype(np.int64)
    return np.where(earlier, earlier, found)
