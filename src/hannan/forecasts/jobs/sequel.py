"""Read a table that continues a job's earlier ones, with the columns' parts that those settled."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from hannan.forecasts.jobs.job import Job
from hannan.forecasts.jobs.ledger import Remarks
from hannan.forecasts.options import Roles, as_names
from hannan.forecasts.tables import clock, columns, frames
from hannan.forecasts.tables.observations import Observations, PlaceInColumn
from hannan.names import loosely, matching


def read(
    job: Job, table: Any, given: Roles, place: PlaceInColumn, offsets: Any
) -> tuple[Observations, Remarks]:
    """It may have only forecasts, and so lack the outcome; or only outcomes, and so lack the cutoff."""
    experts = job.roster.names
    frame = frames.as_frame(table)
    frame.columns = pd.Index(job.roster.respelt(frame.columns), dtype=object)
    roles = _as_before(frame, given, job.columns)
    lacks_outcome, lacks_cutoff = (
        job.columns.get(role) is not None and not matching(job.columns[role], frame.columns)
        for role in ("target", "cutoff")
    )
    if lacks_outcome:
        frame[roles.target] = np.nan
    chosen = columns.choose(frame, roles._replace(cutoff=None) if lacks_cutoff else roles, trusted=experts)
    if lacks_outcome and (newcomers := [name for name in chosen.experts if name not in experts]):
        raise ValueError(
            f"there is no column {roles.target!r}, and {newcomers[0]!r} is new; if that is the outcome, "
            f"rename it, and if it is an expert, add an empty {roles.target!r}"
        )
    if lacks_cutoff and chosen.experts:
        raise ValueError(
            f"forecasts need the column {roles.cutoff!r}, with the last time whose outcome each row may know"
        )
    data = frames.from_frame(frame, chosen, place, offsets, known={key for key, _ in job.streams})
    return _for_each_cutoff(job, data, chosen) if lacks_cutoff else (data, Remarks())


def roles_after(before: dict[str, Any], given: Roles, chosen: Any) -> dict[str, Any]:
    """What later tables go by. The experts are fixed only if a caller has named them."""
    experts = before.get("experts") if given.experts is None else list(chosen.experts)
    return Roles(chosen.target, chosen.time, chosen.cutoff, list(chosen.by), experts)._asdict()


def _as_before(frame: pd.DataFrame, given: Roles, before: dict[str, Any]) -> Roles:
    """Only the experts may change. Those that were named and are absent sleep."""
    roles = given._asdict()
    for role, earlier in before.items():
        if roles[role] is None:
            is_list_of_experts = role == "experts" and earlier is not None
            roles[role] = (
                [name for name in earlier if name in frame.columns] if is_list_of_experts else earlier
            )
        elif role != "experts" and _spelling(roles[role], role) != _spelling(earlier, role):
            raise ValueError(
                f"the earlier tables had {role}={earlier!r}, which conflicts with {role}={roles[role]!r}; "
                "leave the option out, or start a new state file"
            )
    return Roles(**roles)


def _spelling(value: Any, role: str) -> list[str]:
    return [loosely(name) for name in as_names(value, role)]


def _for_each_cutoff(job: Job, data: Observations, chosen: columns.Columns) -> tuple[Observations, Remarks]:
    """From outcomes, a row for each forecast on record for their series and time."""
    job.require_like(data.kind, data.keys[0], True)
    series, _, time, cutoff = job.on_record(data)
    is_near = np.isin(time, data.time)
    on_record = pd.DataFrame({"series": series[is_near], "time": time[is_near], "cutoff": cutoff[is_near]})
    outcomes = pd.DataFrame({"series": 0 if data.series is None else data.series, "time": data.time})
    matched = outcomes.reset_index().merge(on_record)
    if matched.empty:
        raise ValueError("no forecast is on record for any of these outcomes")
    rows, cutoff = matched["index"].to_numpy(), np.array(matched["cutoff"])
    name, settled = job.columns["cutoff"], data.take(rows)
    written = (
        cutoff
        if data.kind == clock.NUMBERS
        else pd.to_datetime(cutoff, unit="us", utc=data.kind == clock.INSTANTS)
    )
    settled = dataclasses.replace(
        settled,
        cutoff=cutoff,
        labels=pd.DataFrame(settled.labels).assign(**{name: written}),
        columns=dataclasses.replace(chosen, cutoff=name),
    )
    return settled, Remarks(unmatched=len(data.time) - len(set(rows)))
