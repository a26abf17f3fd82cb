"""`plot` and `report` beside what a researcher would write with Matplotlib and pandas."""

import functools
import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import hannan as hn
from benchmarks.timing import Row, benchmark, race, seconds

Drawing = Callable[[], Figure]


def _bars(result: hn.Equilibrium) -> Figure:
    figure = Figure(figsize=(7, 3), layout="constrained")
    for axes, strategy in zip(figure.subplots(1, 2), (result.row, result.column), strict=True):
        axes.bar(np.arange(len(strategy)), strategy)
        axes.set(xlabel="action", ylabel="probability")
    return figure


def _curves(study: Any, *clocks: str) -> Figure:
    """Three learners a panel with their bounds. It draws no grey curves."""
    figure = Figure(figsize=(7, 4.5 * len(clocks)), layout="constrained")
    learners = list(study.table.groupby("learner", sort=False))
    for clock, block in zip(clocks, figure.subplots(2 * len(clocks), 3).reshape(-1, 6), strict=True):
        for k, (name, curve) in enumerate(learners):
            (line,) = block[k // 3].loglog(curve[clock], curve.gap, label=name)
            block[k // 3].loglog(curve[clock], curve.bound, "--", color=line.get_color())
        for axes in block:
            axes.set(xlabel=clock, ylabel="gap")
            axes.legend(fontsize=6, loc="lower left")
    return figure


def _regrets(result: Any, maps: int) -> Figure:
    """Three kinds of regret, maps of weights, and the worst regret by length. It draws no copies."""
    losses, rounds = result.losses, len(result.losses)
    figure = Figure(figsize=(7, 6.4), layout="constrained")
    static, switching, interval, by_length, *others = figure.subplots(2 + maps // 3, 3).flat
    lengths = 2 ** np.arange(rounds.bit_length())
    for entry in result.entries:
        static.plot(hn.regret.curve(entry.points, losses), label=entry.name)
        switching.plot(hn.regret.curve(entry.points, losses, result.best_sequence))
        interval.plot(hn.regret.worst_curve(entry.points, losses))
        by_length.loglog(lengths, hn.regret.worst_by_length(entry.points, losses, lengths))
    weights = [result.best_sequence, *(entry.points for entry in result.entries)]
    for axes, points in zip(others, weights[:maps], strict=False):
        axes.imshow(points.T, aspect="auto")
    for spare in others[maps:]:
        spare.remove()
    for axes in figure.axes:
        axes.set(xlabel="round", title="title")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def _page(path: Path, drawings: Sequence[Drawing], table: Callable[[], Any]) -> None:
    stream = io.StringIO()
    for draw in drawings:
        draw().savefig(stream, format="svg")
    path.write_text(table().to_html() + stream.getvalue(), encoding="utf-8")


def races(
    case: str, result: Any, plot: Drawing, page: Sequence[Drawing], table: Callable[[], Any]
) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        png, html = Path(folder, "plot.png"), Path(folder, "report.html")
        hn.plot(result, png), hn.report(result, html)  # The first use of a format imports its writer.
        ours, theirs = (
            seconds(lambda: hn.plot(result, png), 1),
            seconds(lambda: plot().savefig(png, dpi=200), 1),
        )
        yield race(f"`plot`, {case}", ours, "Matplotlib", theirs, 2)
        ours, theirs = (
            seconds(lambda: hn.report(result, html), 1),
            seconds(lambda: _page(html, page, table), 1),
        )
        yield race(f"`report`, {case}", ours, "Matplotlib and pandas", theirs, 2)


@benchmark
def plots_and_reports(seed: int) -> Iterator[Row]:
    uniform = functools.partial(np.random.default_rng(seed).uniform, -1, 1)
    for shape in ((5, 5), (500, 500), (5000, 500)):
        solved = hn.solve(uniform(shape))
        bars = functools.partial(_bars, solved)
        yield from races(
            "a game of {:,} × {:,}".format(*shape), solved, bars, [bars], lambda s=solved: s.table
        )
    for rounds in (100, 10_000, 100_000):
        study = hn.compare(uniform((50, 50)), rounds=rounds)
        both = functools.partial(_curves, study, "round", "seconds")
        each = [functools.partial(_curves, study, clock) for clock in ("round", "seconds")]
        yield from races(f"a study of {rounds:,} rounds", study, both, each, lambda s=study: s.ranking)
    for rounds in (100, 20_000, 200_000):
        run = hn.track(hn.scenario("drifting", rounds=rounds, seed=seed))
        overview, whole = (functools.partial(_regrets, run, maps) for maps in (3, 7))
        yield from races(f"tracking of {rounds:,} rounds", run, overview, [whole], lambda r=run: r.table)
