"""Options and printing that several commands share. Results go to stdout, messages to stderr."""

import logging
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.base.errors import UsageError
from earwitness.base.files import check_output, walk
from earwitness.base.progress import visible
from earwitness.base.records import to_json
from earwitness.base.tables import Cell, write_table
from earwitness.base.types import PathLike

if TYPE_CHECKING:
    from earwitness.speaker.comparison import Matrix

PARTIAL = 3  # exit status of a batch that finished with some files refused

Out = Annotated[Path | None, typer.Option("--out", help="Write a CSV file; without it the table is printed.")]
Json = Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")]
WorkerCount = Annotated[int | None, typer.Option("--workers", min=1, help="Cores to use. [default: all]")]
Scheduler = Annotated[str | None, typer.Option("--scheduler", help="Run on the Dask cluster at this address.")]
Report = Annotated[Path | None, typer.Option("--report", help="Write a self-contained HTML report.")]
CaseNumber = Annotated[str, typer.Option("--case", help="Case number, for the report.")]
Examiner = Annotated[str, typer.Option("--examiner", help="Examiner's name, for the report.")]
Notes = Annotated[str, typer.Option("--notes", help="Case notes, for the report.")]
Description = Annotated[str, typer.Option("--population-description", help="Whom it stands for, for the report.")]
Players = Annotated[bool, typer.Option("--audio", help="Put audio players in the report.")]


def command_line() -> str:
    """Return the command as it was typed, for `report.page.CaseDetails`."""
    return shlex.join(["earwitness", *sys.argv[1:]])


def check_outputs(inputs: Iterable[PathLike | None], *others: Path | None, report: Path | None = None) -> None:
    """Refuse, before any work, outputs that clash with each other or with a file among or under the inputs."""
    targets = [path for path in (*others, report) if path]
    if len({path.resolve() for path in targets}) < len(targets):
        raise UsageError("two outputs name the same file")
    if report and report.suffix.lower() in (".pdf", ".docx"):
        raise UsageError(f"{report}: a report is HTML; name it .html, and print it to PDF from a browser")
    files = walk(filter(None, inputs), hidden=True)[0] if any(path.exists() for path in targets) else []
    for path in targets:
        check_output(path, inputs=files)


class Visible(logging.Formatter):
    """Does the same for the library's notes."""

    def format(self, record: logging.LogRecord) -> str:
        return visible(record.getMessage())


def say(*lines: str, err: bool = False) -> None:
    """Print each argument as one line."""
    typer.echo("\n".join(map(visible, lines)), err=err)


def say_json(result: object) -> None:
    """Print a result as one line of JSON."""
    typer.echo(to_json(result))


def say_table(columns: Sequence[str], rows: Sequence[Sequence[Cell]], out: Path | None = None) -> None:
    """Write a table to `out` as CSV, or else print it in aligned columns, with no cell cut short."""
    if out is not None:
        write_table(out, columns, rows)
        return
    lines = [list(columns), *(["" if cell is None else visible(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    say(*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def say_matrix(matrix: "Matrix") -> None:
    """Print a matrix of ratios, and what must be known to read it."""
    from earwitness.report.matrix import matrix_lines, matrix_table

    say_table(*matrix_table(matrix))
    say(*matrix_lines(matrix))


def finish_matrix(matrix: "Matrix") -> None:
    """End with status 1 where there is no ratio, and 3 where some speaker and some recording have none together."""
    if not matrix.comparisons:
        say(f"error: no ratio could be given: {matrix.cells[0].problem}", err=True)
        raise typer.Exit(1)
    pairs = len(matrix.known) * len(matrix.questioned)
    done = {(cell.known, cell.questioned) for cell in matrix.cells if cell.log10_lr is not None}
    finish_batch(pairs - len(done), pairs, "pairs of a speaker and a recording")


def finish_batch(refused: int, total: int, unit: str = "files") -> None:
    """End a batch with status 3, and a message, if part of it was refused."""
    if refused:
        say(f"{refused} of {total} {unit} were refused; each is listed with its cause.", err=True)
        raise typer.Exit(PARTIAL)
