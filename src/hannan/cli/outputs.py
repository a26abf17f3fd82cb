"""Send a command's result to the terminal and to the files that were asked for."""

import dataclasses
import itertools
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import hannan
from hannan import _atomic
from hannan._listing import Listing
from hannan.cli import terminal

STANDARD_OUTPUT = Path("-")
_TABLES = (".csv", ".tsv", ".txt", ".parquet", "")
_SUFFIXES = {"out": (*_TABLES, ".json"), "weights": _TABLES, "plot": (".png", ".svg", ".pdf")}


@dataclasses.dataclass(frozen=True)
class Outputs:
    """The options --json, --out, --plot and --report, and `track`'s --weights."""

    json: bool = False
    out: Path | None = None
    plot: Path | None = None
    report: Path | None = None
    weights: Path | None = None

    def check(self, *inputs: _atomic.PathLike | None) -> None:
        """Refuse, before the work starts, a file that cannot be written or that is one of these inputs."""
        if self.json and self.out == STANDARD_OUTPUT:
            raise ValueError("--json and --out - cannot share standard output")
        if self.weights == STANDARD_OUTPUT:
            raise ValueError("--weights needs the name of a file")
        out = None if self.out == STANDARD_OUTPUT else self.out
        wanted = {"out": out, "plot": self.plot, "report": self.report, "weights": self.weights}
        files = {option: path for option, path in wanted.items() if path is not None}
        sources = ["/dev/stdin" if str(source) == "-" else source for source in inputs if source is not None]
        for option, path in files.items():
            _atomic.require_writable(path, sources)
            if option in _SUFFIXES and path.suffix.lower() not in _SUFFIXES[option]:
                known = ", ".join(filter(None, _SUFFIXES[option]))
                raise ValueError(f"--{option} cannot write {path}: end its name in one of {known}")
        for one, other in itertools.combinations(files, 2):
            if _atomic.same_file(files[one], files[other]):
                raise ValueError(f"--{one} and --{other} name the same file, {files[one]}")

    def deliver(
        self,
        result: Any,
        *,
        summary: Callable[[], Any],
        table: Callable[[], Any],
        display: Callable[[], Iterable[str | Listing]],
    ) -> None:
        """Print the result and write the files. A closed pipe costs no file, and a full disk no printout.

        Args:
            result: What `hannan.plot` and `hannan.report` draw.
            summary: Makes the JSON document.
            table: Makes the data frame for --out.
            display: Makes the tables and lines for a person to read.
        """
        from hannan.files import results

        try:
            if self.out == STANDARD_OUTPUT:
                results.write_csv(table(), sys.stdout.buffer)
            elif self.json:
                sys.stdout.write(results.to_json(summary()) + "\n")
            else:
                terminal.show(display())
            sys.stdout.flush()
        finally:
            self._write_files(result, summary, table)

    def _write_files(self, result: Any, summary: Callable[[], Any], table: Callable[[], Any]) -> None:
        from hannan.files import results

        if self.out is not None and self.out.suffix.lower() == ".json":
            _atomic.write(self.out, results.to_json(summary()) + "\n")
        elif self.out is not None and self.out != STANDARD_OUTPUT:
            results.write_table(table(), self.out)
        if self.weights is not None:
            results.write_table(result.weights, self.weights)
        if self.plot is not None:
            hannan.plot(result, self.plot)
        if self.report is not None:
            hannan.report(result, self.report)
