"""Plots and the page for combined forecasts. Where there are many series, the plots show the longest."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from hannan._listing import Listing
from hannan._vectors import Matrix, Vector
from hannan._wording import counted
from hannan.forecasts import clock
from hannan.forecasts.fit import SEGMENTS, Fit, Stretch
from hannan.reports import style, text, views
from hannan.reports.figure import PaperFigure
from hannan.reports.page import MAX_ROWS, Page, Picture, Section, Table

_NAMED_EXPERTS = 6
_RECENT_ROWS = 120
_POINTS = 400
_LATEST_FORECASTS = 24
_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1.0, 1.0)}


def figures(result: Any) -> views.Drawings:
    if not isinstance(result, Fit):
        raise views.not_a_result(result)
    shown = _Shown(result)
    panels = {"forecast": shown.forecast, "weights": shown.weights, "regret": shown.regret}
    overview = functools.partial(shown.figure, *panels.values())
    if result.options.level is not None:
        panels["coverage"] = shown.coverage
    return {"overview": overview} | {
        kind: functools.partial(shown.figure, draw) for kind, draw in panels.items()
    }


class _Shown:
    """The stream that is drawn, and the experts that have most weight in it."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.data = fit, fit.data
        self.rows = fit.streams[int(np.diff(fit.streams.starts).argmax())]
        self.named = np.sort(np.argsort(-fit.weights[self.rows].sum(axis=0), kind="stable")[:_NAMED_EXPERTS])
        self.labels = [text.label(self.data.experts[expert], 24) for expert in self.named]
        local = self.data.time[self.rows] + (0 if self.data.offset is None else self.data.offset[self.rows])
        self.time = local if self.data.kind == clock.NUMBERS else local.astype("datetime64[us]")

    def figure(self, *panels: Callable[[Axes], None]) -> PaperFigure:
        figure, grid = style.panels(len(panels), height=0.5 + 1.9 * len(panels))
        for axes, draw in zip(grid.flat, panels, strict=True):
            axes.yaxis.set_major_formatter(lambda value, _: text.number(value, form="z,.9g"))
            draw(axes)
            axes.margins(x=0)
            if self.data.kind != clock.NUMBERS:
                axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))
        if len(self.fit.streams) > 1:
            stream = text.label(_stream_name(self.fit, self.rows[0]), 60)
            style.heading(figure, f"{stream}: one of {len(self.fit.streams):,}, each with its own weights")
        return figure

    def forecast(self, axes: Axes) -> None:
        fit, rows, time = self.fit, self.rows[-_RECENT_ROWS:], self.time[-_RECENT_ROWS:]
        (outcome,) = axes.plot(time, self.data.outcome[rows], "o", ms=2, color=style.MUTED, zorder=3)
        (ours,) = axes.plot(
            time, fit.prediction[rows], color=style.INK, lw=style.LINE, marker="." * (len(rows) < 9)
        )
        handles, labels = [outcome, ours], [text.label(self.data.target, 24), "combination"]
        if fit.options.level is not None:
            band: Any = axes.fill_between(
                time, fit.lower[rows], fit.upper[rows], color=style.FAINT, alpha=0.7, lw=0
            )
            handles, labels = [*handles, band], [*labels, f"{fit.options.level:g}% bounds"]
        style.title(axes, "The combined forecast" + f", last {len(rows)} rows" * (len(rows) < len(self.rows)))
        style.legend(axes, handles, labels, **_BESIDE)

    def weights(self, axes: Axes) -> None:
        edges = np.unique(np.linspace(0, len(self.rows), _POINTS, endpoint=False).astype(int))
        sizes = np.diff(edges, append=len(self.rows))
        means = np.add.reduceat(self.fit.weights[self.rows], edges) / sizes[:, None]
        layers, labels = list(means[:, self.named].T), list(self.labels)
        if rest := len(self.data.experts) - len(self.named):
            layers.append(np.delete(means, self.named, axis=1).sum(axis=1))
            labels.append(counted(rest, "other"))
        colours = [*style.COLOURS[: len(self.named)], style.FAINT]
        areas = axes.stackplot(self.time[edges], *layers, colors=colours, lw=0)
        axes.set_ylim(0, 1)
        style.title(axes, "Weights")
        style.legend(axes, areas[::-1], labels[::-1], **_BESIDE)

    def regret(self, axes: Axes) -> None:
        fit, rows = self.fit, self.rows
        ours, theirs = fit.losses_of(fit.prediction)[rows], fit.losses_of(self.data.forecasts)[rows]
        lead: Matrix = np.nancumsum(theirs[:, self.named] - ours[:, None], axis=0)
        lines = [
            self._line(axes, curve, colour) for curve, colour in zip(lead.T, style.COLOURS, strict=False)
        ]
        axes.axhline(0, color=style.INK, lw=0.6)
        # The close rivals matter, so a hopeless expert leaves by the top.
        top = 2 * np.sort(np.abs(lead).max(axis=0))[(len(self.named) - 1) // 2]
        if 0 < top < lead.max():
            axes.set_ylim(min(1.1 * lead.min(), -0.05 * top), top)
        style.title(axes, "Each expert's total loss less the combination's")
        style.legend(axes, lines, self.labels, **_BESIDE)

    def coverage(self, axes: Axes) -> None:
        fit, rows, outcome = self.fit, self.rows, self.data.outcome[self.rows]
        included = fit.scored[rows] & np.isfinite(fit.upper[rows])
        hits, counts = (
            np.cumsum((fit.lower[rows] <= outcome) & (outcome <= fit.upper[rows]) & included),
            included.cumsum(),
        )
        span = max(50, len(rows) // 10)
        earlier = np.arange(len(rows)) - span
        recent_hits, recent = (
            total - np.where(earlier < 0, 0, total[np.maximum(earlier, 0)]) for total in (hits, counts)
        )
        lines = [
            self._line(axes, recent_hits / np.where(recent >= span // 2, recent, np.nan), style.COLOURS[0]),
            self._line(axes, hits / np.where(counts >= 10, counts, np.nan), style.INK),
            axes.axhline((fit.options.level or 0) / 100, color=style.COLOURS[1], lw=0.8, ls="--"),
        ]
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        style.title(axes, "Outcomes within their bounds")
        style.legend(axes, lines, [f"last {span:,} rows", "all so far", "aim"], **_BESIDE)

    def _line(self, axes: Axes, values: Vector, colour: str) -> Any:
        keep = style.thin(values, 2 * _POINTS)
        return axes.plot(self.time[keep], values[keep], color=colour, lw=style.LINE)[0]


def page(result: Any) -> Page:
    drawings, fit = figures(result), result
    summary, level = fit.summary(), fit.options.level
    facts: dict[str, Any] = {"Rows": len(fit.prediction), "Experts": len(fit.experts)}
    facts |= {"Series": len(fit.data.keys)} if len(fit.data.keys) > 1 else {}
    facts[f"Mean {fit.options.loss} loss"] = fit.loss
    facts |= {} if math.isnan(fit.coverage) else {f"Coverage of {level:g}% bounds": f"{fit.coverage:.1%}"}
    header = [
        name.upper() if name == "rmse" else name.capitalize() for name in ("forecast", *summary.columns)
    ]
    comparison = Table(
        Listing(header, list(summary.head(MAX_ROWS).itertuples())),
        "Relative is the loss over the combination's on the same rows. The choices in hindsight are made for "
        f"each series, knowing all its outcomes. Switching may use {SEGMENTS} stretches, and the plain "
        "average stands in for a sleeper.",
        bars=len(header) - 1,
        length=len(summary),
    )
    behind = "A rising line is an expert that does worse than the combination."
    sections = [
        Section(
            "Forecasts", [Picture(drawings["forecast"](), "The outcomes and their forecasts."), *_ahead(fit)]
        ),
        Section("Beside the alternatives", [comparison, Picture(drawings["regret"](), behind)]),
        Section(
            "Weights", [Picture(drawings["weights"](), "Each expert's share of the forecast over time.")]
        ),
        Section("The worst stretch", [_stretch_in_words(fit, fit.worst_stretch())]),
    ]
    if level is not None:
        caption = "Rows with infinite bounds, from too little history, do not count."
        sections.append(Section("Coverage", [Picture(drawings["coverage"](), caption)]))
    return Page("Combined forecasts", _finding(fit, summary), facts, sections)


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


def _ahead(fit: Fit) -> list[Table]:
    ahead = fit.ahead
    rows = list(ahead.tail(_LATEST_FORECASTS).itertuples(index=False))
    caption = "Rows with no outcome yet" + f": the last {len(rows)} of {len(ahead):,}" * (
        len(rows) < len(ahead)
    )
    return (
        [Table(Listing(list(ahead.columns), rows, [".6g"] * ahead.shape[1]), f"{caption}.")] if rows else []
    )


def _stream_name(fit: Fit, row: int) -> str:
    parts = list(fit.data.keys[0 if fit.data.series is None else fit.data.series[row]])
    return ", ".join(parts + ([] if fit.streams.horizon is None else [f"horizon {fit.streams.horizon[row]}"]))


def _stretch_in_words(fit: Fit, stretch: Stretch | None) -> str:
    if stretch is None:
        return "There is no run of rows on which an expert lost less than the combination."
    data, ends = fit.data, stretch.rows[[0, -1]]
    if data.columns is not None and data.columns.time is not None and data.labels is not None:
        first, last = data.labels[data.columns.time].iloc[ends].astype(str)
    else:
        first, last = (f"row {row:,}" for row in ends)
    where = f" of {text.plain(_stream_name(fit, ends[0]), 80)}" if len(fit.streams) > 1 else ""
    share = stretch.regret / (fit.loss * fit.scored.sum())
    return (
        f"From {first} to {last}{where}, on {counted(len(stretch.rows), 'row')}, the "
        f"combination lost {text.number(stretch.regret)} more than {text.plain(stretch.expert, 80)}. That is "
        f"{share:.1%} of its total loss, and on no run of rows did it fall further behind any expert."
    )
