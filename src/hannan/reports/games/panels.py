"""Grids of panels on logarithmic axes, with their limits in common."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from hannan.reports import style
from hannan.reports.figure import PaperFigure

KEY_HEIGHT = 0.22  # Inches, for the line at the foot of a figure.
_COLUMNS = 3

Limits = tuple[float, float]


def frame(
    heading: str, panels: int, blocks: int, labels: Sequence[str] = ()
) -> tuple[PaperFigure, list[list[Axes]]]:
    """A figure with `blocks` blocks of panels: side by side if a block is one panel, else stacked.

    There is room under them for a legend with these labels.
    """
    columns = blocks if panels == 1 else 2 if panels == 4 else min(panels, _COLUMNS)
    rows_per_block = math.ceil(panels / columns)
    rows = 1 if panels == 1 else blocks * rows_per_block
    top, bottom, down = 0.52 if panels > 1 else 0.35, 0.4 + KEY_HEIGHT + style.key_height(labels), 0.56
    tall = 2.6 if rows == 1 and columns < _COLUMNS else 1.9 if rows <= 2 else 1.55
    figure, grid = style.panels(rows, columns, height=top + bottom + rows * tall + (rows - 1) * down)
    style.place(figure, left=0.64, right=0.22, top=top, bottom=bottom, across=0.14, down=down)
    style.heading(figure, heading)
    cells = grid.reshape(blocks, -1)
    for spare in cells[:, panels:].flat:
        spare.remove()
    return figure, [list(block[:panels]) for block in cells]


def scale(block: Sequence[Any], clock: str, across: Limits, up: Limits, measure: str = "Gap") -> None:
    for axes in block:
        axes.set(xscale="log", yscale="log", xlim=across, ylim=up)
        axes.set_xlabel(clock, labelpad=2)
        style.decades(axes.xaxis, *across)
        style.decades(axes.yaxis, *up, most=7)
        if axes.get_subplotspec().is_first_col():
            axes.set_ylabel(measure)
        else:
            axes.tick_params(labelleft=False, left=False)


def limits(series: Iterable[Any], room: float = 1.15) -> Limits:
    """The range of the positive values, with room at both ends and at least a power of ten wide."""
    values = np.concatenate([np.ravel(part) for part in series])
    low, high = float(values[values > 0].min()), float(values[values > 0].max())
    room = max(room, math.sqrt(10 * low / high))
    return low / room, high * room


def clear_the_legends(figure: PaperFigure) -> None:
    """Lower the bottom of all panels until no curve runs through the legend in its lower left corner."""
    low, high = np.log10(figure.axes[0].get_ylim())
    for axes in figure.axes:
        if (legend := axes.get_legend()) is None:
            continue
        names = [name.get_text() for name in legend.get_texts()]
        inches = np.array([0.4 + max(map(style.inches, names)), 0.1 + 0.135 * len(names)])
        width, height = inches / (axes.get_position().size * figure.get_size_inches())
        first, last = axes.get_xlim()
        points = np.vstack(
            [line.get_xydata() for line in axes.lines if line.get_transform() is axes.transData]
        )
        above_legend = (points[:, 0] <= first * (last / first) ** width) & (points[:, 1] > 0)
        lowest = np.log10(points[above_legend, 1].min(initial=np.inf))
        low = min(low, (lowest - height * high) / (1 - height))
    for axes in figure.axes:
        axes.set_ylim(10**low, 10**high)
        style.decades(axes.yaxis, 10**low, 10**high, most=7)
