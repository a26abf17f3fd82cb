"""Turn whatever stops a command into one short message and an exit status."""

import functools
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

import typer

from hannan.cli import learners, terminal

DONE, MISSED, BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 0, 1, 2, 130, 141


def guarded(command: Callable[..., int | None]) -> Callable[..., None]:
    """The command, ending in an exit status and never in a traceback for something that its user can mend."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            status = _run(functools.partial(command, **arguments), arguments.get("threads"))
        except KeyboardInterrupt:
            terminal.note("Interrupted.")
            status = INTERRUPTED
        except BrokenPipeError:
            _discard_output()
            status = CLOSED_PIPE
        except Exception as error:
            if (cause := _cause(error)) is None:
                raise
            terminal.note(f"Error: {cause}", style="red")
            _discard_output()
            status = BAD_INPUT
        raise typer.Exit(status)

    return run


def _run(command: Callable[[], int | None], most_threads: int | None) -> int:
    from hannan import _jit, _parallel

    notice = functools.partial(terminal.note, "Compiling. This takes a few seconds, and later runs skip it.")
    with warnings.catch_warnings(), _jit.when_compiling(notice), _parallel.limited(most_threads):
        warnings.showwarning = lambda message, *_, **__: terminal.note(f"Warning: {message}", style="yellow")
        status = command()
    sys.stdout.flush()
    return status or DONE


def _cause(error: Exception) -> str | None:
    """What a user can mend, or None for a fault of ours."""
    if place := learners.place_in_own_code(error):
        return f"{place}: {type(error).__name__}: {error}"
    if isinstance(error, MemoryError):
        return "there is not enough memory for this job"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, ValueError | OSError | ImportError) else None


def _discard_output() -> None:
    """Drop what standard output cannot take, or Python would fail on it again at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
