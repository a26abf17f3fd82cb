"""Arrange the panels of a tracking result into figures."""

import math

from matplotlib.lines import Line2D

from hannan.adaptive.learner import StronglyAdaptiveLearner
from hannan.reports import style, text
from hannan.reports.figure import PaperFigure
from hannan.reports.tracking import panels
from hannan.tracking.result import Entry, Tracking

_MOST_PANELS = 12
_TOP = 0.28  # Inches, with no heading.


def keepers(result: Tracking) -> list[Entry]:
    """The runs of learners that show their copies."""
    return [entry for entry in result.entries if isinstance(entry.learner, StronglyAdaptiveLearner)]


def overview(result: Tracking) -> PaperFigure:
    kinds = panels.regret_kinds(result)[:3]
    best_and_worst = list(dict.fromkeys([result.entries[0], result.entries[-1]]))
    maps = panels.weight_maps(result, best_and_worst)
    last = keepers(result)[:1]
    counts = [len(kinds), len(maps), len(last) + (not result.sleeps)]
    counts = [count for count in counts if count]
    figure = style.blank(1.9 * len(counts) + 0.7)
    cells = figure.add_gridspec(len(counts), 6)
    rows = [
        [figure.add_subplot(cells[row, 6 * k // count : 6 * (k + 1) // count]) for k in range(count)]
        for row, count in enumerate(counts)
    ]
    for axes in figure.axes:
        style.dress(axes)
    for axes, kind in zip(rows[0], kinds, strict=True):
        panels.regret(axes, result, kind)
    panels.weights(rows[1], result, maps)
    if last:
        panels.copies(rows[2][0], result, last[0])
    if not result.sleeps:
        panels.intervals(rows[2][-1], result)
    style.heading(figure, f"{text.label(result.title, 40)}: {result.setting}")
    return _with_legend(figure, result, bounds=not result.sleeps, top=0.55)


def regret(result: Tracking) -> PaperFigure:
    kinds = panels.regret_kinds(result)
    figure, axes = _grid(len(kinds), 2 if len(kinds) == 4 else len(kinds), 2.2)
    for panel, kind in zip(axes, kinds, strict=True):
        panels.regret(panel, result, kind)
    return _with_legend(figure, result)


def weights(result: Tracking) -> PaperFigure:
    maps = panels.weight_maps(result, result.entries)[:_MOST_PANELS]
    figure, axes = _grid(len(maps), min(len(maps), 2), 1.1 + 0.05 * min(len(result.experts), 20))
    panels.weights(axes, result, maps)
    style.place(figure, top=_TOP)
    return figure


def intervals(result: Tracking) -> PaperFigure:
    figure, (axes,) = _grid(1, 1, 3.0)
    panels.intervals(axes, result)
    return _with_legend(figure, result, bounds=True)


def copies(result: Tracking) -> PaperFigure:
    entries = keepers(result)[:_MOST_PANELS]
    figure, axes = _grid(len(entries), 1, 2.4)
    for panel, entry in zip(axes, entries, strict=True):
        panels.copies(panel, result, entry)
    style.place(figure, top=_TOP)
    return figure


def _grid(count: int, columns: int, height: float) -> tuple[PaperFigure, list]:
    rows = math.ceil(count / columns)
    figure, grid = style.panels(rows, columns, height=height * rows + 0.3)
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, list(grid.flat[:count])


def _with_legend(
    figure: PaperFigure, result: Tracking, *, bounds: bool = False, top: float = _TOP
) -> PaperFigure:
    handles = [Line2D([], [], color=colour, linewidth=style.LINE) for _, colour in panels.coloured(result)]
    labels = [text.label(entry.name, 44) for entry, _ in panels.coloured(result)]
    if bounds:
        handles.append(Line2D([], [], color=style.MUTED, linewidth=0.8, linestyle="--"))
        labels.append("proved bound")
    style.key(figure, handles, labels)
    style.place(figure, top=top, bottom=0.5 + style.key_height(labels))
    return figure
