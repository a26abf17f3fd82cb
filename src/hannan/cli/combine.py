"""`hannan combine`: combine the forecasts in a table."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import hannan
from hannan._listing import Listing
from hannan.cli import options, terminal
from hannan.cli.outputs import Outputs

EXAMPLE = """hannan combine demand.csv --level 90 --out combined.csv --report combined.html
hannan combine prices.csv --target price --by market --block 1D
hannan combine today.csv --state demand.state --out tomorrow.csv"""

_MOST_FORECASTS = 12


def _text(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=description, show_default=False)


def command(
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="A file with a header, or - for standard input.")
    ],
    reading: options.TableReading,
    outputs: options.ResultOutputs,
    target: Annotated[str | None, _text("COLUMN", "The outcomes. By default y.")] = None,
    time: Annotated[str | None, _text("COLUMN", "The times. By default ds, or the only dates.")] = None,
    cutoff: Annotated[
        str | None, _text("COLUMN", "The last time whose outcome each row may know. By default cutoff.")
    ] = None,
    by: Annotated[
        list[str] | None, _text("COLUMN", "A key of the series; repeat for more. By default unique_id.")
    ] = None,
    expert: Annotated[
        list[str] | None, _text("COLUMN", "A column of forecasts; repeat for more. By default all the rest.")
    ] = None,
    loss: Annotated[
        str | None, _text("NAME", "square (the default), absolute, percentage or pinball.")
    ] = None,
    quantile: Annotated[float | None, _text("Q", "What the pinball loss aims at, such as 0.9.")] = None,
    delay: Annotated[
        str | None, _text("LAG", "Outcomes come this late: rows, or a duration like 2D.")
    ] = None,
    block: Annotated[
        str | None, _text("LAG", "Rows issued together: a count, or a duration like 1D.")
    ] = None,
    level: Annotated[float | None, _text("PERCENT", "Add bounds with this coverage, such as 90.")] = None,
    learner: Annotated[str | None, _text("NAME", "Such as mlpoly, in place of the default.")] = None,
    state: Annotated[
        Path | None,
        _text("FILE", "Resume from this file, if it exists, and save to it. It keeps the options."),
    ] = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Combine several forecasts into one that follows whichever are good now."""
    from hannan import _atomic, _parallel
    from hannan.forecasts.combine import combine_observations
    from hannan.forecasts.options import Options, Roles
    from hannan.forecasts.tables import columns, frames

    outputs.check(table, state)
    chosen = {
        "loss": loss,
        "quantile": quantile,
        "delay": delay,
        "block": block,
        "level": level,
        "learner": learner,
    }
    given: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    roles = Roles(target, time, cutoff, by or None, expert or None)
    if state is None:
        settings, read = Options(**given), _read(table, reading, by or [])
        found = columns.choose(read.frame, roles)
        terminal.note(f"Took as {found}.")
        data = frames.from_frame(read.frame, found, read.place, read.offsets)
        with _parallel.cluster(scheduler) as executor, terminal.progress("Combining"):
            fit = combine_observations(data, settings, threads, executor)
        _deliver(fit, outputs)
        return
    if scheduler is not None:
        raise ValueError("a job with --state runs where its file is; leave out --scheduler")
    _atomic.require_writable(state, [table])
    with hannan.Combiner.resume(state, **given) as combiner:
        read = _read(table, reading, by or combiner.by)
        fit = combiner.combine(read.frame, **roles._asdict(), place=read.place, offsets=read.offsets)
        terminal.note(f"Took as {fit.data.columns}.")
        _deliver(fit, outputs)  # Before the state is saved: a job that fails here can simply be run again.


def _read(table: str, reading: Any, keys: list[str]) -> Any:
    from hannan.files.tables import read_table

    read = read_table(table, reading, text=[*keys, "unique_id"])
    terminal.note(read.note)
    return read


def _deliver(fit: Any, outputs: Outputs) -> None:
    outputs.deliver(fit, summary=fit.to_dict, table=lambda: _for_a_file(fit), display=lambda: _display(fit))


def _for_a_file(fit: Any) -> Any:
    """Infinite bounds are left empty, since a spreadsheet would take -inf for a formula."""
    if fit.options.level is None:
        return fit.table
    finite = fit.upper < math.inf
    return fit.table.assign(**{name: fit.table[name].where(finite) for name in ("lower", "upper")})


def _display(fit: Any) -> Iterator[str | Listing]:
    from hannan.forecasts import listings

    yield f"Combined {fit.headline}."
    if fit.scored.any():
        yield from filter(None, listings.comparison(fit, fit.summary(hindsight=False)))
    ahead, caption = listings.ahead(fit, _MOST_FORECASTS)
    if ahead.rows:
        yield f"{caption}:"
        yield ahead
