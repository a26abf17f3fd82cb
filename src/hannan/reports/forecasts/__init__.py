"""Plots and the page for combined forecasts."""

import functools
import math
from typing import Any

from hannan._wording import counted
from hannan.forecasts import listings
from hannan.forecasts.fit import SEGMENTS, Fit, Stretch
from hannan.reports import text, views
from hannan.reports.forecasts.panels import Panels, stream_name
from hannan.reports.page import Page, PageTable, Picture, Section

_MOST_EXPERTS, _MOST_FORECASTS = 400, 24


def figures(result: Any) -> views.Drawings:
    if not isinstance(result, Fit):
        raise views.not_a_result(result)
    panels = Panels(result)
    kinds = {"forecast": panels.forecast, "weights": panels.weights, "regret": panels.regret}
    overview = functools.partial(panels.figure, *kinds.values())
    if result.options.level is not None:
        kinds["coverage"] = panels.coverage
    return {"overview": overview} | {
        kind: functools.partial(panels.figure, draw) for kind, draw in kinds.items()
    }


def page(result: Any) -> Page:
    drawings, fit, summary = figures(result), result, result.summary()

    def picture(kind: str, caption: str) -> Picture:
        return Picture(drawings[kind](), caption)

    ahead, caption = listings.ahead(fit, _MOST_FORECASTS)
    forecasts = picture("forecast", "The outcomes and their forecasts.")
    regret = picture("regret", "A rising line is an expert that does worse than the combination.")
    sections = [
        Section("Forecasts", [forecasts, PageTable(ahead, f"{caption}.")] if ahead.rows else [forecasts]),
        Section("Beside the alternatives", [_comparison(fit, summary), regret]),
        Section("Weights", [picture("weights", "Each expert's share of the forecast over time.")]),
        Section("The worst stretch", [_stretch_in_words(fit, fit.worst_stretch())]),
    ]
    if "coverage" in drawings:
        coverage = picture("coverage", "Rows with infinite bounds, from too little history, do not count.")
        sections.append(Section("Coverage", [coverage]))
    return Page("Combined forecasts", _finding(fit, summary), _facts(fit), sections)


def _facts(fit: Fit) -> dict[str, Any]:
    facts: dict[str, Any] = {"Rows": len(fit.prediction), "Experts": len(fit.experts)}
    if len(fit.data.keys) > 1:
        facts["Series"] = len(fit.data.keys)
    facts[f"Mean {fit.options.loss} loss"] = fit.loss
    if not math.isnan(fit.coverage):
        facts[f"Coverage of {fit.options.level:g}% bounds"] = f"{fit.coverage:.1%}"
    return facts


def _comparison(fit: Fit, summary: Any) -> PageTable:
    listing, remark = listings.comparison(fit, summary, _MOST_EXPERTS)
    caption = (
        "Relative is the loss over the combination's on the same rows. The choices in hindsight are made for "
        f"each series, knowing all its outcomes. Switching may use {SEGMENTS} stretches, and the plain "
        f"average stands in for a sleeper. {remark}"
    )
    return PageTable(listing, caption.strip(), bars=len(listing.header) - 1)


def _finding(fit: Fit, summary: Any) -> str:
    if not fit.scored.any():
        return "No row has both a forecast and an outcome yet."
    average, best = (
        text.number(summary["loss"][name]) for name in ("plain average", "best expert in hindsight")
    )
    return (
        f"The combination's mean {fit.options.loss} loss is {text.number(fit.loss)}, against {average} for "
        f"the plain average and {best} for the best expert in hindsight."
    )


def _stretch_in_words(fit: Fit, stretch: Stretch | None) -> str:
    if stretch is None:
        return "There is no run of rows on which an expert lost less than the combination."
    data, ends = fit.data, stretch.rows[[0, -1]]
    if data.columns is not None and data.columns.time is not None and data.labels is not None:
        first, last = data.labels[data.columns.time].iloc[ends].astype(str)
    else:
        first, last = (f"row {row:,}" for row in ends)
    where = f" of {text.plain(stream_name(fit, ends[0]), 80)}" if len(fit.streams) > 1 else ""
    share = stretch.regret / (fit.loss * fit.scored.sum())
    return (
        f"From {first} to {last}{where}, on {counted(len(stretch.rows), 'row')}, the "
        f"combination lost {text.number(stretch.regret)} more than {text.plain(stretch.expert, 80)}. That is "
        f"{share:.1%} of its total loss, and on no run of rows did it fall further behind any expert."
    )
