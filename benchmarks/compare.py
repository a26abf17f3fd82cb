"""`compare`, `plot` and `report` beside what a researcher would write with NumPy and Matplotlib."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import hannan as hn
from benchmarks import numpy_learners
from benchmarks.timing import Row, benchmark, race, seconds
from hannan.games.study.entrants import DEFAULT
from hannan.games.study.result import Study
from hannan.names import name_of

# The plain learners of the default study.
PAIRS = [pair for pair in numpy_learners.PAIRS if name_of(pair[0]) in DEFAULT]


def numpy_study(payoffs: np.ndarray, rounds: int) -> list[float]:
    """Only the final gaps: no curve, bound or time."""
    gaps = []
    for _, plain in PAIRS:
        row, column = numpy_learners.self_play(payoffs, *map(plain, payoffs.shape), rounds)
        gaps.append((payoffs @ column).max() - (row @ payoffs).min())
    return gaps


def plain_curves(study: Study, clocks: list[str]) -> Figure:
    """Three learners a panel with their bounds, in Matplotlib's own style. It draws no grey curves."""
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


def plain_bars(result: hn.Equilibrium) -> Figure:
    figure = Figure(figsize=(7, 3), layout="constrained")
    for axes, strategy in zip(figure.subplots(1, 2), (result.row, result.column), strict=True):
        axes.bar(np.arange(len(strategy)), strategy)
        axes.set(xlabel="action", ylabel="probability")
    return figure


def plain_page(path: Path, figures: list[Figure], table: str) -> None:
    stream = io.StringIO()
    for figure in figures:
        figure.savefig(stream, format="svg")
    path.write_text(table + stream.getvalue(), encoding="utf-8")


def _compare(payoffs: np.ndarray, rounds: int) -> Row:
    recipes = [recipe for recipe, _ in PAIRS]
    hn.compare(payoffs, recipes, 2)
    ours = seconds(lambda: hn.compare(payoffs, recipes, rounds))
    case = f"`compare`, 9 learners, {len(payoffs):,} actions, {rounds:,} rounds"
    return race(case, ours, "NumPy", seconds(lambda: numpy_study(payoffs, rounds)), 2)


def _command() -> Row:
    learners = [f"--learner={name_of(recipe)}" for recipe, _ in PAIRS]
    ours = ["-c", "from hannan.cli import main; main()", "compare", "blotto", *learners]
    script = "from benchmarks.compare import *; print(numpy_study(hn.game('blotto').matrix, 10_000))"

    def time(arguments: list[str]) -> float:
        return seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True))

    return race("`hannan compare blotto`, 9 learners", time(ours), "NumPy script", time(["-c", script]), 2)


def _study_pictures(study: Study, folder: Path) -> Iterator[Row]:
    for suffix in ("png", "pdf"):
        path = folder / f"study.{suffix}"
        hn.plot(study, path)  # The first use of a format imports its writer.
        ours = seconds(lambda path=path: hn.plot(study, path), 1)
        theirs = seconds(
            lambda path=path: plain_curves(study, ["round", "seconds"]).savefig(path, dpi=200), 1
        )
        yield race(f"`plot`, 18 curves, {suffix.upper()}", ours, "Matplotlib", theirs, 2)
    path = folder / "study.html"
    ours = seconds(lambda: hn.report(study, path), 1)
    theirs = seconds(
        lambda: plain_page(
            path, [plain_curves(study, [clock]) for clock in ("round", "seconds")], study.ranking.to_html()
        )
    )
    yield race("`report`, 18 curves", ours, "Matplotlib and pandas", theirs, 2)


def _game_pictures(payoffs: np.ndarray, folder: Path) -> Iterator[Row]:
    result, size = hn.solve(payoffs, tol=1e-3), "{:,} x {:,}".format(*payoffs.shape)
    picture, page = folder / "game.png", folder / "game.html"
    ours = seconds(lambda: hn.plot(result, picture), 0.5)
    theirs = seconds(lambda: plain_bars(result).savefig(picture, dpi=200), 0.5)
    yield race(f"`plot`, a solved game, {size}", ours, "Matplotlib", theirs, 2)
    ours = seconds(lambda: hn.report(result, page), 0.5)
    theirs = seconds(lambda: plain_page(page, [plain_bars(result)], result.table.to_html()), 0.5)
    yield race(f"`report`, a solved game, {size}", ours, "Matplotlib and pandas", theirs, 2)


@benchmark
def rows(seed: int) -> Iterator[Row]:
    uniform = np.random.default_rng(seed).uniform
    for actions, rounds in ((10, 10_000), (300, 10_000), (1000, 1000), (3000, 100)):
        yield _compare(uniform(-1, 1, (actions, actions)), rounds)
    yield _command()
    with tempfile.TemporaryDirectory() as folder:
        yield from _study_pictures(hn.compare(uniform(-1, 1, (50, 50))), Path(folder))
        for shape in ((5, 5), (500, 500), (5000, 500)):
            yield from _game_pictures(uniform(-1, 1, shape), Path(folder))
