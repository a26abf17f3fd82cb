"""The look that all plots share. It is set on each figure, never in the global settings."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

from hannan.reports import text
from hannan.reports.figure import PaperFigure

# Okabe and Ito's colours, which colour-blind readers tell apart, with black for their faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
INK, MUTED, FAINT, GRID = "#222222", "#6B6B6B", "#D0D0D0", "#ECECEC"
WIDTH = 7.0  # Inches: the text of a two-column paper.
SMALL, NORMAL, LARGE = 7.0, 8.0, 9.0  # Points.
LINE = 1.3


def blank(height: float, width: float = WIDTH) -> PaperFigure:
    no_engine: Any = "none"  # None would defer to the user's rcParams. Matplotlib's stubs lack this value.
    return PaperFigure(figsize=(width, height), layout=no_engine, facecolor="white")


def panels(
    rows: int = 1, columns: int = 1, *, height: float, width: float = WIDTH, **layout: Any
) -> tuple[PaperFigure, NDArray[Any]]:
    """A figure, and its styled axes as a 2-D array. `layout` goes to `Figure.subplots`."""
    figure = blank(height, width)
    grid = figure.subplots(rows, columns, squeeze=False, **layout)
    for axes in grid.flat:
        dress(axes)
    return figure, grid


def place(
    figure: PaperFigure,
    *,
    top: float = 0.55,
    bottom: float = 0.42,
    down: float = 0.62,
    right: float = 0.15,
    left: float | None = None,
    across: float | None = None,
) -> None:
    """Fix the margins and the gaps between panels, in inches. A layout engine would draw everything thrice.

    By default there is room for a heading, titles and labels of one line each. Unless `left` and `across`
    are given, the room at the sides of the panels fits the labels that their axes have by now.
    """
    width, height = figure.get_size_inches()
    cells: list[Any] = [axes.get_subplotspec() for axes in figure.axes]
    rows, columns = cells[0].get_gridspec().get_geometry()
    if left is None or across is None:
        right = max(right, *(_widest_label(axes.xaxis) / 2 + 0.04 for axes in figure.axes))
        needs = np.minimum([_room_for_labels(axes.yaxis) for axes in figure.axes], 0.4 * width)
        is_first = np.array([cell.is_first_col() for cell in cells])
        left = needs[is_first].max()
        across = min(needs[~is_first].max(initial=0) + 0.12, 0.9 * (width - left) / columns)
    figure.subplots_adjust(
        left=left / width,
        right=1 - right / width,
        top=1 - top / height,
        bottom=bottom / height,
        wspace=across * columns / (width - left - right - across * (columns - 1)),
        hspace=down * rows / (height - top - bottom - down * (rows - 1)),
    )
    for axes, cell in zip(figure.axes, cells, strict=True):
        room = axes.get_position().width * width + (right if cell.is_last_col() else across) - 0.08
        words = axes.get_title(loc="left")
        if (share := inches(words) * LARGE / SMALL / room) > 1:
            title(axes, words, LARGE / share)


def _room_for_labels(axis: Axis) -> float:
    return _widest_label(axis) + (0.32 if axis.label.get_text() else 0.14)


def _widest_label(axis: Axis) -> float:
    labels = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    return max(map(inches, labels), default=0.0)


def inches(label: str) -> float:
    """The width of a label in small type, as near as a margin needs."""
    font = findfont(FontProperties())
    # On a screen, letters are widened to whole pixels.
    return 1.05 * SMALL / 72 * sum(_ems(font, letter) for letter in label)


@functools.cache
def _ems(path: str, letter: str) -> float:
    font = get_font(path)
    if not font.get_char_index(ord(letter)):
        return 1.15  # It comes from another font, and may be wider than it is tall.
    font.set_size(1, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / 2**16


def heading(figure: PaperFigure, words: str) -> None:
    """A line over all the panels, in smaller type if it is too long for them."""
    size = min(LARGE, SMALL * 0.87 * figure.get_figwidth() / inches(words))  # Bold type is wider.
    line = figure.suptitle(words, x=0.01, ha="left", fontsize=size, fontweight="bold", color=INK)
    line.set_y(1 - 0.07 / figure.get_figheight())


def dress(axes: Axes) -> None:
    axes.set(facecolor="none", axisbelow=True)
    axes.set_prop_cycle(color=COLOURS)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.6)
    axes.tick_params(color=MUTED, labelcolor=INK, labelsize=SMALL, length=2.5, width=0.6, pad=2)
    axes.grid(True, color=GRID, linewidth=0.6)
    for axis in (axes.xaxis, axes.yaxis):
        axis.label.set(color=INK, fontsize=NORMAL)
        axis.set_major_formatter(_in_full)


def _in_full(value: float, _: float) -> str:
    """Matplotlib would take out a common factor, and set it where the title is."""
    return text.number(value, form="z,.9g")


def title(axes: Axes, words: str, size: float = LARGE) -> None:
    axes.set_title(words, loc="left", y=1.0, pad=4, fontsize=size, color=INK)


def legend(owner: Axes | PaperFigure, *entries: Sequence[Any], **options: Any) -> None:
    """`owner.legend` without a frame."""
    look = {"frameon": False, "fontsize": SMALL, "labelcolor": INK, "labelspacing": 0.3, "handletextpad": 0.5}
    owner.legend(*entries, **look | options)


def key(figure: PaperFigure, handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    """A legend at the foot of a figure."""
    look = {"loc": "lower center", "ncols": _key_columns(labels), "borderaxespad": 0.2, "columnspacing": 1.2}
    legend(figure, handles, labels, **look | options)


def key_height(labels: Sequence[str]) -> float:
    return 0.16 * math.ceil(len(labels) / _key_columns(labels))


def _key_columns(labels: Sequence[str]) -> int:
    widths = [0.38 + inches(label) for label in labels]
    return max(1, len(labels) if sum(widths) < WIDTH else int(WIDTH / max(widths)))


def decades(axis: Axis, low: float, high: float, most: int = 6) -> None:
    """Mark a logarithmic axis at powers of ten, in plain text: math text is slow to set."""
    first, last = math.ceil(math.log10(low)), math.floor(math.log10(high))
    stride = max(1, math.ceil((last - first + 1) / most))
    exponents = [exponent for exponent in range(first, last + 1) if exponent % stride == 0]
    marks = {10.0**exponent: text.power_of_ten(exponent) for exponent in exponents}
    if len(marks) < 2:
        steps = (step * 10.0**exponent for exponent in range(first - 1, last + 1) for step in (1, 2, 5))
        marks = {step: text.number(step) for step in steps if low <= step <= high}
    axis.set_major_locator(FixedLocator(list(marks)))
    axis.set_major_formatter(FixedFormatter(list(marks.values())))
    axis.set_minor_locator(NullLocator())


def thin(values: ArrayLike, most: int = 2000) -> NDArray[np.intp]:
    """The positions of at most `most` points that draw like the whole series: its ends, peaks and troughs.

    >>> thin([0, 1, 9, 1, 0, 1, -9, 1, 0, 0], most=6)
    array([0, 2, 5, 6, 9])
    """
    series = np.asarray(values, dtype=np.float64)
    if len(series) <= most:
        return np.arange(len(series))
    stretch = math.ceil(len(series) / (most // 2 - 1))
    stretches = np.pad(series, (0, -len(series) % stretch), mode="edge").reshape(-1, stretch)
    missing, starts = np.isnan(stretches), np.arange(0, len(series), stretch)
    troughs = starts + np.where(missing, np.inf, stretches).argmin(axis=1)
    peaks = starts + np.where(missing, -np.inf, stretches).argmax(axis=1)
    return np.unique(np.concatenate([[0, len(series) - 1], troughs, peaks]))
