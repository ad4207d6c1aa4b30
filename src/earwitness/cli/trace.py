"""The `trace` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earwitness.base.errors import AudioError
from earwitness.base.tables import Cell
from earwitness.cli import options, output

if TYPE_CHECKING:
    from earwitness.trace.findings import Trace

COLUMNS = ("file", "kind", "start_s", "end_s", "detail", "reference_s", "problem")
MORE_COLUMNS = ("sign", "other_s", "innocent", "on_untouched")
MAINS_HELP = "Date the hum against a table of time and grid frequency, a folder of them, or a recording from a socket."


def trace(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Recordings, or folders of them.")],
    mains: Annotated[Path | None, typer.Option(metavar="REFERENCE", help=MAINS_HELP)] = None,
    out: output.Out = None,
    report: output.Report = None,
    case: output.CaseNumber = "",
    examiner: output.Examiner = "",
    notes: output.Notes = "",
    track: options.Track = None,
    channel: options.Channel = None,
    format: options.Format = None,
    workers: output.WorkerCount = None,
    scheduler: output.Scheduler = None,
    as_json: output.Json = False,
) -> None:
    """Look for signs of where a recording came from, and of cuts, copies and earlier coding."""
    from earwitness.trace.history import trace_recording

    output.check_outputs([*paths, mains], out, report=report)
    found = trace_recording(
        paths, mains=mains, track=track, channel=channel, format=format, workers=workers, scheduler=scheduler
    )
    if out:
        output.say_table((*COLUMNS, *MORE_COLUMNS), [row for one in found.results for row in _rows(one)], out)
    if as_json:
        output.say_json(found)
    elif not out:
        from earwitness.report.trace_text import trace_lines

        output.say(*trace_lines(found))
    if report:
        from earwitness.report.page import CaseDetails
        from earwitness.report.trace import write_traces

        write_traces(found, report, CaseDetails(case, examiner, notes, output.command_line()))
    if len(found.results) == 1 and found.results[0].problem:
        raise AudioError(found.results[0].file, found.results[0].problem)
    output.finish_batch(sum(bool(one.problem) for one in found.results), len(found.results))


def _rows(one: "Trace") -> Iterator[tuple[Cell, ...]]:
    if one.problem:
        yield (one.file, *[None] * 5, one.problem, *[None] * len(MORE_COLUMNS))
    for each in one.findings:
        fields = vars(each) | {"file": one.file, "problem": ""}
        yield tuple(fields[column] for column in (*COLUMNS, *MORE_COLUMNS))
